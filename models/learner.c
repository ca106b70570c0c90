#include "models/learner.h"

#include "models/denormals.h"

#include <math.h>

void fm_learner_cleanup(fm_learner *learner)
{
    fm_workspace_cleanup(&learner->workspace);
    fm_buffer_cleanup(&learner->probabilities);
    fm_buffer_cleanup(&learner->output_gradient);
    fm_buffer_cleanup(&learner->gradient);
}

fm_status fm_learner_open_to_judge(fm_learner *learner, const fm_network *network,
                                   const fm_kernels *kernels, const float *weights, size_t capacity,
                                   fm_error *error)
{
    learner->tally = (fm_tally){0};
    learner->output = (fm_output){.classes = network->classes, .target = network->target};

    FM_TRY(fm_buffer_floats(&learner->output.probabilities, &learner->probabilities,
                            network->classes * capacity, error));
    return fm_pass_open(&learner->pass, &learner->workspace, network, kernels, weights, capacity,
                        error);
}

fm_status fm_learner_open_to_train(fm_learner *learner, const fm_network *network,
                                   fm_optimizer optimizer, double clip, size_t capacity,
                                   fm_error *error)
{
    FM_TRY(fm_learner_open_to_judge(learner, network, optimizer.kernels, optimizer.weights,
                                    capacity, error));
    FM_TRY(fm_buffer_floats(&learner->output.gradient, &learner->output_gradient,
                            network->classes * capacity, error));

    learner->optimizer = optimizer;
    learner->clip = clip;
    learner->pass.training = true;
    learner->pass.statistics = optimizer.weights;
    learner->pass.optimizer = &learner->optimizer;

    /* No weight can be stepped before the whole norm is known. */
    if (clip > 0)
        FM_TRY(fm_buffer_floats(&learner->pass.gradient, &learner->gradient, network->size, error));
    return FM_OK;
}

void fm_learner_forward(fm_learner *learner, const float *input, const uint32_t *labels,
                        size_t rows, fm_random random)
{
    learner->pass.random = random;
    learner->output.rows = rows;
    learner->output.logits = fm_pass_forward(&learner->pass, input, rows);
    fm_loss_observe(&learner->tally, &learner->output, labels);
}

/* In doubles: the gradients that clipping is for are those whose squares overflow a float. */
static double sum_of_squares(const float *x, size_t count)
{
    enum {
        LANES = 8
    };
    double lanes[LANES] = {0};

    size_t i = 0;
    while (count - i >= LANES)
        for (size_t lane = 0; lane < LANES; lane++, i++)
            lanes[lane] += (double)x[i] * x[i];

    double sum = 0;
    for (; i < count; i++)
        sum += (double)x[i] * x[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static bool is_stepped(const fm_pass *pass, const fm_tensor *tensor)
{
    return !tensor->statistic && fm_pass_learns(pass, tensor->offset);
}

static void step_clipped(fm_learner *learner)
{
    FM_FLUSH_DENORMALS;
    const fm_pass *pass = &learner->pass;
    const fm_tensor *const end = pass->network->tensors + pass->network->tensor_count;

    double squares = 0;
    for (const fm_tensor *tensor = pass->network->tensors; tensor < end; tensor++)
        if (is_stepped(pass, tensor))
            squares += sum_of_squares(pass->gradient + tensor->offset, tensor->size);
    const double scale = learner->clip / (sqrt(squares) + 1e-6);

    for (const fm_tensor *tensor = pass->network->tensors; tensor < end; tensor++) {
        if (!is_stepped(pass, tensor))
            continue;

        float *gradient = pass->gradient + tensor->offset;
        if (scale < 1)
            pass->kernels->elements->affine(gradient, gradient, tensor->size, (float)scale, 0);
        fm_optimizer_apply(&learner->optimizer, tensor->offset, tensor->size, gradient);
    }
}

void fm_learner_step(fm_learner *learner)
{
    learner->optimizer.step++;
    fm_pass_backward(&learner->pass, learner->output.gradient);
    if (learner->clip > 0)
        step_clipped(learner);
}
