#include "models/network.h"

#include "models/layer.h"

#include <math.h>
#include <string.h>

enum {
    PADDED_TO = FM_ALIGNMENT / sizeof(float)
};

/* Of a network's weights, and of one row's activations: 2 GiB each. */
static const size_t MOST_FLOATS = (size_t)1 << 29;

static fm_status join(const char **joined, fm_builder *builder, const char *start, const char *end)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "%s%s%s", start, *start ? "." : "", end);
    FM_TRY(fm_buffer_check(&text, builder->error));
    return fm_arena_copy_text(joined, &builder->network->arena, text.data, builder->error);
}

fm_status fm_build_tensor(fm_builder *builder, fm_layer *layer, fm_tensor tensor)
{
    fm_network *network = builder->network;
    FM_ASSERT(layer->tensor_count < FM_COUNT(layer->tensor_at));

    tensor.size = 1;
    for (size_t i = 0; i < tensor.rank; i++)
        tensor.size = fm_multiply(tensor.size, tensor.dims[i]);
    if (tensor.size > MOST_FLOATS - network->size)
        return FM_REFUSE(builder->error, "this takes the model past the limit of %s parameters",
                         fm_text_count(MOST_FLOATS).text);

    FM_TRY(join(&tensor.name, builder, builder->prefix, tensor.name));
    tensor.offset = network->size;
    tensor.kind = layer->kind->kind.name;
    tensor.layer = builder->place;
    network->size += fm_round_up(tensor.size, PADDED_TO);
    network->parameters += tensor.statistic ? 0 : tensor.size;
    layer->tensor_at[layer->tensor_count++] = tensor.offset;

    fm_buffer_append(&network->tensor_list, &tensor, sizeof tensor);
    return fm_buffer_check(&network->tensor_list, builder->error);
}

fm_status fm_build_weights(fm_builder *builder, fm_layer *layer, fm_tensor weight, bool bias)
{
    double fan_in = 1;
    for (size_t i = 1; i < weight.rank; i++)
        fan_in *= (double)weight.dims[i];

    weight.name = "weight";
    weight.spread = (float)(1 / sqrt(fan_in));
    FM_TRY(fm_build_tensor(builder, layer, weight));
    if (!bias)
        return FM_OK;

    fm_build_slice(builder, weight.dims[0]);
    return fm_build_tensor(builder, layer,
                           (fm_tensor){"bias", 1, {weight.dims[0]}, .spread = weight.spread});
}

size_t fm_build_region(fm_builder *builder, size_t floats)
{
    const size_t at = builder->network->row_floats;
    builder->network->row_floats += fm_round_up(fm_min(floats, MOST_FLOATS + 1), PADDED_TO);
    return at;
}

void fm_build_slice(fm_builder *builder, size_t floats)
{
    builder->network->slice_floats = fm_max(builder->network->slice_floats, floats);
}

void fm_build_count_flops(fm_builder *builder, const fm_layer *layer, size_t terms)
{
    builder->network->flops += 2 * (double)terms * (layer->returns_gradient ? 3 : 2);
}

fm_status fm_build_require_image(fm_builder *builder, const fm_layer *layer)
{
    if (layer->in.flat)
        return FM_REFUSE(builder->error, "%s needs an image, but gets a flat row of %zu",
                         layer->kind->kind.name, layer->in.channels);
    return FM_OK;
}

static fm_status build_layer(fm_layer *layer, fm_builder *builder)
{
    const size_t size_before = builder->network->size;
    layer->out = layer->in;
    FM_TRY(layer->kind->build(layer, builder));

    layer->learns = builder->network->size > size_before;
    if (layer->kind->forward)
        layer->output_at = fm_build_region(builder, fm_shape_size(layer->out));
    if (builder->network->row_floats > MOST_FLOATS)
        return FM_REFUSE(builder->error, "this takes one row's activations past the limit of %s",
                         fm_text_bytes(MOST_FLOATS * sizeof(float)).text);
    return FM_OK;
}

static fm_status build_layer_at(fm_layer *layer, fm_builder *builder, size_t index)
{
    fm_builder inner = *builder;
    FM_TRY(join(&inner.prefix, builder, builder->prefix, fm_phrase_of("%zu", index).text));
    FM_TRY(join(&inner.path, builder, builder->path, fm_phrase_of("%zu", index).text));

    const fm_status status = build_layer(layer, &inner);
    if (status != FM_OK && !inner.located)
        fm_error_prefix(builder->error, "%s", inner.path);
    builder->located = status != FM_OK;
    return status;
}

/* Max pooling and ReLU commute, gradients included, and after the pool there is less to rectify. */
static size_t running_order(fm_list parts, size_t place)
{
    const fm_part *part = (const fm_part *)parts.items + place;
    const fm_kind *relu = &fm_layer_relu.kind;
    const fm_kind *maxpool = &fm_layer_maxpool.kind;

    if (part->kind == relu && place + 1 < parts.count && part[1].kind == maxpool)
        return place + 1;
    if (part->kind == maxpool && place > 0 && part[-1].kind == relu)
        return place - 1;
    return place;
}

static void mark_sparse_gradients(fm_stack *stack)
{
    bool sparse = false;
    for (size_t place = stack->count; place-- > 0;) {
        fm_layer *layer = &stack->layers[place];
        const bool thins = layer->kind == &fm_layer_maxpool && layer->out.width < layer->in.width;
        layer->sparse_dy = sparse;
        sparse = thins || (sparse && layer->kind->elementwise);
    }
}

/* `shape` goes in as the stack's input, and comes out as its output. */
static fm_status build_stack(fm_stack *stack, fm_shape *shape, fm_builder *builder, fm_list parts,
                             bool returns_gradient)
{
    stack->count = parts.count;
    FM_TRY(FM_ARENA_NEW(stack->layers, parts.count, &builder->network->arena, builder->error));

    size_t widest = 0;
    for (size_t place = 0; place < parts.count; place++) {
        const size_t index = running_order(parts, place);
        const fm_part *part = (const fm_part *)parts.items + index;

        fm_layer *layer = &stack->layers[place];
        *layer = (fm_layer){(const fm_layer_kind *)part->kind, part->settings, *shape,
                            .returns_gradient = returns_gradient};
        if (stack == &builder->network->stack)
            builder->place = place;
        FM_TRY(build_layer_at(layer, builder, index));

        widest = fm_max(widest, returns_gradient ? fm_shape_size(layer->in) : 0);
        returns_gradient |= layer->learns;
        *shape = layer->out;
    }

    mark_sparse_gradients(stack);
    stack->gradient_at[0] = fm_build_region(builder, widest);
    stack->gradient_at[1] = fm_build_region(builder, widest);
    return FM_OK;
}

fm_status fm_build_branch(fm_stack *stack, fm_shape *out, fm_builder *builder,
                          const fm_layer *parent, const char *key, fm_list layers)
{
    fm_builder inner = *builder;
    FM_TRY(join(&inner.prefix, builder, builder->prefix, key));
    FM_TRY(join(&inner.path, builder, builder->path, key));

    *out = parent->in;
    const fm_status status = build_stack(stack, out, &inner, layers, parent->returns_gradient);
    builder->located = inner.located;
    return status;
}

fm_status fm_network_create(fm_network **out, const fm_model *model, fm_shape input, size_t classes,
                            fm_error *error)
{
    if (fm_shape_size(input) > MOST_FLOATS)
        return FM_REFUSE(error, "layers: rows of %s are too large", fm_shape_text(input).text);

    FM_OWNED(fm_network) *network = NULL;
    FM_TRY(FM_NEW(network, 1, error));
    network->model = model;
    network->input = input;
    network->classes = classes;
    network->target = FM_UNSCALED;

    fm_builder builder = {network, error, .prefix = "", .path = "layers"};
    fm_shape output = input;
    FM_TRY(build_stack(&network->stack, &output, &builder, model->layers, false));

    if (!fm_shape_equal(output, fm_shape_flat(classes)))
        return FM_REFUSE(error,
                         "layers: the last layer gives %s, but the data has %zu classes; end with "
                         "%sa \"dense\" that has no \"out\"",
                         fm_shape_text(output).text, classes,
                         output.flat ? "" : "\"flatten\" and ");
    if (network->parameters == 0)
        return FM_REFUSE(error, "layers: no layer has weights, so there is nothing to train");

    network->tensors = network->tensor_list.data;
    network->tensor_count = network->tensor_list.size / sizeof(fm_tensor);
    *out = FM_MOVE(network);
    return FM_OK;
}

void fm_network_destroy(fm_network *network)
{
    if (!network)
        return;

    fm_arena_cleanup(&network->arena);
    fm_buffer_cleanup(&network->tensor_list);
    fm_free(network);
}

void fm_network_initialize(float *weights, const fm_network *network, fm_random random)
{
    memset(weights, 0, network->size * sizeof *weights);

    for (size_t t = 0; t < network->tensor_count; t++) {
        const fm_tensor *tensor = &network->tensors[t];
        fm_random stream = fm_random_branch(random, t);
        fm_random_fill(weights + tensor->offset, &stream, tensor->size, tensor->start,
                       tensor->spread);
    }
}

const fm_tensor *fm_network_diverged(const fm_network *network, const fm_kernels *kernels,
                                     const float *weights)
{
    for (size_t t = 0; t < network->tensor_count; t++) {
        const fm_tensor *tensor = &network->tensors[t];
        if (!isfinite(kernels->elements->magnitude(weights + tensor->offset, tensor->size)))
            return tensor;
    }
    return NULL;
}

fm_status fm_tensors_hash(fm_digest *digest, const fm_tensor *tensors, size_t count,
                          const float *weights, fm_error *error)
{
    FM_OWNED_MEMORY fm_bytes *pieces = NULL;
    FM_TRY(FM_NEW(pieces, count, error));

    for (size_t t = 0; t < count; t++)
        pieces[t] = (fm_bytes){weights + tensors[t].offset, tensors[t].size * sizeof *weights};
    return fm_hash(digest, pieces, count, error);
}
