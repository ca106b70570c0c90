#include "models/checkgrad.h"

#include "base/bits.h"
#include "models/loss.h"
#include "models/pass.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    DIRECTIONS = 3
};

/* Shares of a tensor's typical size to try. Curvature spoils one step, and rounding another. */
static const double STEPS[] = {0.03, 0.003, 0.3, 0.0003};

typedef struct checker {
    const fm_network *network;
    const float *base;
    size_t rows;
    float *input;
    uint32_t *labels;
    float *moved; /* the weights, with one tensor off its base */
    float *direction;
    fm_pass anchor; /* at the base; holds the gradient */
    fm_pass probe;
    double rounding; /* how far floats may move the loss */
    fm_workspace workspaces[2];
    fm_arena arena;
} checker;

static void checker_cleanup(checker *c)
{
    fm_workspace_cleanup(&c->workspaces[0]);
    fm_workspace_cleanup(&c->workspaces[1]);
    fm_arena_cleanup(&c->arena);
}

/* Cross-entropy or squared error, in doubles and apart from the code under test. */
static double loss_of(const checker *c, const float *logits)
{
    double loss = 0;
    for (size_t row = 0; row < c->rows; row++) {
        if (c->network->classes == 1) {
            loss += pow((double)logits[row] - fm_float_from_bits(c->labels[row]), 2);
            continue;
        }
        const double right = logits[c->labels[row] * c->rows + row];
        double sum = 0;
        for (size_t label = 0; label < c->network->classes; label++)
            sum += exp(logits[label * c->rows + row] - right);
        loss += log(sum);
    }
    return loss / (double)c->rows;
}

static double loss_at(checker *c, const fm_tensor *tensor, double step)
{
    for (size_t i = 0; i < tensor->size; i++)
        c->moved[tensor->offset + i] =
            (float)(c->base[tensor->offset + i] + step * c->direction[i]);
    return loss_of(c, fm_pass_forward(&c->probe, c->input, c->rows));
}

/* The five-point stencil, whose error falls with the fourth power of the step. */
static double slope(checker *c, const fm_tensor *tensor, double step)
{
    const double near = loss_at(c, tensor, step / 2) - loss_at(c, tensor, -step / 2);
    const double far = loss_at(c, tensor, step) - loss_at(c, tensor, -step);
    return (8 * near - far) / (6 * step);
}

static double dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* The root mean square of the slopes' errors, which estimates the norm of the gradient's error. */
static double error_at(checker *c, const fm_tensor *tensor, double step, fm_random random)
{
    double squares = 0;
    for (size_t n = 0; n < DIRECTIONS; n++) {
        for (size_t i = 0; i < tensor->size; i++)
            c->direction[i] = fm_random_bits(&random) >> 63 ? 1.0F : -1.0F;

        const double predicted =
            dot(c->anchor.gradient + tensor->offset, c->direction, tensor->size);
        squares += pow(slope(c, tensor, step) - predicted, 2);
    }
    return sqrt(squares / DIRECTIONS);
}

static fm_gradient_check check_tensor(checker *c, const fm_tensor *tensor, fm_random random)
{
    const float *values = c->base + tensor->offset;
    const float *gradient = c->anchor.gradient + tensor->offset;
    const double size = sqrt(dot(values, values, tensor->size) / (double)tensor->size);
    const double typical = size > 0 ? size : 1;

    /* A gradient can be truly zero, as for a bias before BatchNorm. Then there is only rounding. */
    const double measurable = c->rounding / (typical * FM_CHECKGRAD_TOLERANCE);

    fm_gradient_check check = {tensor, sqrt(dot(gradient, gradient, tensor->size)), INFINITY};
    for (size_t i = 0; i < FM_COUNT(STEPS) && !(check.mismatch < FM_CHECKGRAD_TOLERANCE / 4); i++) {
        const double mismatch =
            error_at(c, tensor, STEPS[i] * typical, random) / fmax(check.norm, measurable);
        check.mismatch = fmin(check.mismatch, mismatch);
    }

    memcpy(c->moved + tensor->offset, values, tensor->size * sizeof *values);
    return check;
}

static fm_status find_gradient(checker *c, fm_error *error)
{
    const size_t count = c->network->classes * c->rows;
    fm_output output = {.classes = c->network->classes, .rows = c->rows, .target = FM_UNSCALED};
    FM_TRY(FM_ARENA_NEW(output.probabilities, count, &c->arena, error));
    FM_TRY(FM_ARENA_NEW(output.gradient, count, &c->arena, error));
    FM_TRY(FM_ARENA_NEW(c->anchor.gradient, c->network->size, &c->arena, error));

    fm_tally tally = {0};
    output.logits = fm_pass_forward(&c->anchor, c->input, c->rows);
    fm_loss_observe(&tally, &output, c->labels);
    fm_loss_supervise(&output, (fm_labels){.of = c->labels}, 1);
    fm_pass_backward(&c->anchor, output.gradient);

    c->rounding = 32 * FLT_EPSILON * c->anchor.kernels->elements->magnitude(output.logits, count);
    return FM_OK;
}

static fm_status prepare(checker *c, const fm_kernels *kernels, fm_random random, fm_error *error)
{
    const fm_network *network = c->network;
    const size_t inputs = fm_shape_size(network->input) * c->rows;
    FM_TRY(FM_ARENA_NEW(c->input, inputs, &c->arena, error));
    FM_TRY(FM_ARENA_NEW(c->labels, c->rows, &c->arena, error));
    FM_TRY(FM_ARENA_NEW(c->moved, network->size, &c->arena, error));
    FM_TRY(FM_ARENA_NEW(c->direction, network->size, &c->arena, error));

    memcpy(c->moved, c->base, network->size * sizeof *c->base);
    fm_random_fill(c->input, &random, inputs, 0, 1);
    for (size_t row = 0; row < c->rows; row++)
        c->labels[row] = (uint32_t)fm_random_below(&random, network->classes);

    FM_TRY(fm_pass_open(&c->anchor, &c->workspaces[0], network, kernels, c->base, c->rows, error));
    FM_TRY(fm_pass_open(&c->probe, &c->workspaces[1], network, kernels, c->moved, c->rows, error));
    c->anchor.training = c->probe.training = true;
    c->anchor.random = c->probe.random = random;
    c->probe.anchor = &c->anchor;
    return find_gradient(c, error);
}

fm_status fm_checkgrad(const fm_network *network, const fm_kernels *kernels, const float *weights,
                       size_t rows, uint64_t seed, fm_gradient_listener *listener, void *context,
                       fm_error *error)
{
    FM_OWNED(checker) c = {network, weights, .rows = rows};
    FM_TRY(prepare(&c, kernels, fm_random_stream(seed, FM_FOR_CHECKING, 0, 0), error));

    size_t wrong = 0;
    for (size_t t = 0; t < network->tensor_count; t++) {
        if (network->tensors[t].statistic)
            continue;

        const fm_gradient_check check =
            check_tensor(&c, &network->tensors[t], fm_random_stream(seed, FM_FOR_CHECKING, 1, t));
        wrong += check.mismatch > FM_CHECKGRAD_TOLERANCE ? 1 : 0;
        listener(context, &check);
    }

    if (wrong > 0)
        return FM_FAIL(error, "the gradient of %s does not match finite differences",
                       fm_text_amount(wrong, "tensor").text);
    return FM_OK;
}
