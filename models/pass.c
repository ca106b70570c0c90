#include "models/pass.h"

#include "models/denormals.h"
#include "models/layer.h"

static size_t stack_scratch(const fm_stack *stack, const fm_kernels *kernels, size_t rows)
{
    size_t most = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const fm_layer *layer = &stack->layers[i];
        if (layer->kind->scratch)
            most = fm_max(most, layer->kind->scratch(layer, kernels, rows));
        for (size_t branch = 0; branch < layer->branch_count; branch++)
            most = fm_max(most, stack_scratch(&layer->branches[branch], kernels, rows));
    }
    return most;
}

size_t fm_workspace_bytes(const fm_network *network, const fm_kernels *kernels, size_t rows)
{
    const size_t scratch = stack_scratch(&network->stack, kernels, rows);
    return (network->row_floats * rows + scratch + network->slice_floats) * sizeof(float);
}

void fm_workspace_cleanup(fm_workspace *workspace)
{
    fm_buffer_cleanup(&workspace->regions);
    fm_buffer_cleanup(&workspace->scratch);
    fm_buffer_cleanup(&workspace->slice);
}

fm_status fm_pass_open(fm_pass *pass, fm_workspace *workspace, const fm_network *network,
                       const fm_kernels *kernels, const float *weights, size_t capacity,
                       fm_error *error)
{
    *pass = (fm_pass){network, kernels, weights, .capacity = capacity, .end_weight = network->size};
    const size_t scratch = stack_scratch(&network->stack, kernels, capacity);

    FM_TRY(fm_buffer_floats(&pass->regions, &workspace->regions, network->row_floats * capacity,
                            error));
    FM_TRY(fm_buffer_floats(&pass->scratch, &workspace->scratch, scratch, error));
    return fm_buffer_floats(&pass->slice, &workspace->slice, network->slice_floats, error);
}

static size_t weights_before(const fm_network *network, size_t layer)
{
    for (size_t t = 0; t < network->tensor_count; t++)
        if (network->tensors[t].layer >= layer)
            return network->tensors[t].offset;
    return network->size;
}

void fm_pass_confine(fm_pass *pass, size_t first, size_t end)
{
    FM_ASSERT(first < end && end <= pass->network->stack.count);
    pass->first_layer = first;
    pass->first_weight = weights_before(pass->network, first);
    pass->end_weight = weights_before(pass->network, end);
}

const float *fm_stack_forward(const fm_stack *stack, const fm_pass *pass, const float *x)
{
    for (size_t i = 0; i < stack->count; i++) {
        const fm_layer *layer = &stack->layers[i];
        if (!layer->kind->forward)
            continue;

        float *y = fm_pass_region(pass, layer->output_at);
        if (pass->anchor && layer->kind->forward_anchored)
            layer->kind->forward_anchored(layer, pass, y, x);
        else
            layer->kind->forward(layer, pass, y, x);
        x = y;
    }
    return x;
}

static const float *input_of(const fm_stack *stack, const fm_pass *pass, size_t index,
                             const float *stack_input)
{
    while (index-- > 0)
        if (stack->layers[index].kind->forward)
            return fm_pass_region(pass, stack->layers[index].output_at);
    return stack_input;
}

const float *fm_stack_backward(const fm_stack *stack, const fm_pass *pass, const float *x,
                               const float *dy)
{
    size_t side = 0;
    for (size_t i = stack->count; i-- > 0;) {
        const fm_layer *layer = &stack->layers[i];
        if (!layer->kind->backward || !(layer->learns || layer->returns_gradient))
            continue;

        const fm_flow flow = {
            .x = input_of(stack, pass, i, x),
            .y = fm_pass_region(pass, layer->output_at),
            .dy = dy,
            .dx = layer->returns_gradient ? fm_pass_region(pass, stack->gradient_at[side]) : NULL,
        };
        layer->kind->backward(layer, pass, flow);
        dy = flow.dx;
        side ^= 1;
    }
    return dy;
}

const float *fm_pass_forward(fm_pass *pass, const float *input, size_t rows)
{
    FM_ASSERT(rows >= 1 && rows <= pass->capacity);
    FM_FLUSH_DENORMALS;

    pass->rows = rows;
    pass->input = input;
    return fm_stack_forward(&pass->network->stack, pass, input);
}

void fm_pass_backward(const fm_pass *pass, const float *gradient)
{
    FM_ASSERT(pass->training && (pass->gradient || pass->optimizer));
    FM_FLUSH_DENORMALS;

    fm_stack stack = pass->network->stack;
    const float *input = input_of(&stack, pass, pass->first_layer, pass->input);
    stack.layers += pass->first_layer;
    stack.count -= pass->first_layer;
    fm_stack_backward(&stack, pass, input, gradient);
}

void fm_pass_learn(const fm_pass *pass, size_t offset, size_t count)
{
    if (!fm_pass_learns(pass, offset))
        return;

    if (pass->steering.steer)
        pass->steering.steer(pass->steering.context, offset, count, fm_pass_slice(pass, offset));
    if (!pass->gradient)
        fm_optimizer_apply(pass->optimizer, offset, count, pass->slice);
}

void fm_pass_learn_product(const fm_pass *pass, size_t offset, fm_product product)
{
    if (!fm_pass_learns(pass, offset))
        return;
    product.c_step = product.columns;

    /* A step that is linear in the gradient can be the product's own last operation. */
    if (!pass->gradient && !pass->steering.steer &&
        fm_optimizer_is_linear(pass->optimizer, &product.keep, &product.scale)) {
        product.c = pass->optimizer->weights + offset;
        pass->kernels->products->multiply(&product);
        return;
    }

    product.c = fm_pass_slice(pass, offset);
    product.scale = 1;
    product.keep = 0;
    pass->kernels->products->multiply(&product);
    fm_pass_learn(pass, offset, product.rows * product.columns);
}

void fm_layer_learn_bias(const fm_layer *layer, const fm_pass *pass, size_t index, const float *dy)
{
    if (index >= layer->tensor_count)
        return;

    const size_t plane = layer->out.height * layer->out.width * pass->rows;
    float *gradient = fm_pass_slice(pass, layer->tensor_at[index]);
    for (size_t channel = 0; channel < layer->out.channels; channel++)
        gradient[channel] = pass->kernels->elements->sum(dy + channel * plane, plane);
    fm_pass_learn(pass, layer->tensor_at[index], layer->out.channels);
}
