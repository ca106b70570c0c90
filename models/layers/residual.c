/* y = body(x) + shortcut(x) */
#include "models/layer.h"

enum {
    BODY,
    SHORTCUT,
    BRANCHES,
};

typedef struct residual_settings {
    fm_list body;
    fm_list shortcut;
} residual_settings;

static const fm_option options[] = {
    {FM_OPTION(residual_settings, body, list), .required = true, .item = &fm_layer_option,
     .item_size = sizeof(fm_part), .help = "the layers of the main branch"},
    {FM_OPTION(residual_settings, shortcut, list), .fallback = "[]", .item = &fm_layer_option,
     .item_size = sizeof(fm_part), .help = "the layers of the other; with none, it is the input"},
    {0},
};

static fm_status build(fm_layer *layer, fm_builder *builder)
{
    const residual_settings *settings = layer->settings;
    FM_TRY(FM_ARENA_NEW(layer->branches, BRANCHES, &builder->network->arena, builder->error));
    layer->branch_count = BRANCHES;

    fm_shape other;
    FM_TRY(fm_build_branch(&layer->branches[BODY], &layer->out, builder, layer, "body",
                           settings->body));
    FM_TRY(fm_build_branch(&layer->branches[SHORTCUT], &other, builder, layer, "shortcut",
                           settings->shortcut));

    if (!fm_shape_equal(layer->out, other))
        return FM_REFUSE(builder->error,
                         "the body gives %s and the shortcut %s, so they cannot be added",
                         fm_shape_text(layer->out).text, fm_shape_text(other).text);
    return FM_OK;
}

static void forward(const fm_layer *layer, const fm_pass *pass, float *y, const float *x)
{
    const float *body = fm_stack_forward(&layer->branches[BODY], pass, x);
    const float *shortcut = fm_stack_forward(&layer->branches[SHORTCUT], pass, x);
    pass->kernels->elements->add(y, body, shortcut, fm_layer_outputs(layer, pass));
}

static void backward(const fm_layer *layer, const fm_pass *pass, fm_flow flow)
{
    const float *body = fm_stack_backward(&layer->branches[BODY], pass, flow.x, flow.dy);
    const float *shortcut = fm_stack_backward(&layer->branches[SHORTCUT], pass, flow.x, flow.dy);
    if (flow.dx)
        pass->kernels->elements->add(flow.dx, body, shortcut, fm_layer_inputs(layer, pass));
}

const fm_layer_kind fm_layer_residual = {
    .kind = {.name = "residual",
             .help = "Adds what two lists of layers make of the same input.",
             .options = options,
             .settings_size = sizeof(residual_settings)},
    .build = build,
    .forward = forward,
    .backward = backward,
};
