/* The optimisers' kernels, against the formulas in the documentation of torch.optim. */
#include "tests/models/trial.h"

static void try_sgd(const fm_element_kernels *elements, size_t count, fm_sgd_step step)
{
    const float *g = trial_input(count);
    const float *old_w = trial_input(count);
    const float *old_velocity = trial_input(count);
    float *w = trial_output_from(old_w, count);
    float *velocity = step.momentum > 0 ? trial_output_from(old_velocity, count) : NULL;
    elements->sgd(w, velocity, g, count, step);

    for (size_t i = 0; i < count; i++) {
        const double gradient = g[i] + (double)step.weight_decay * old_w[i];
        const double moving = (double)step.momentum * old_velocity[i] + gradient;
        const double change = step.nesterov ? gradient + step.momentum * moving : moving;

        expect(w[i], old_w[i] - step.rate * change, 2 * FLT_EPSILON);
        if (velocity)
            expect(velocity[i], moving, 2 * FLT_EPSILON);
    }
    trial_end();
}

TEST(sgd_steps_with_and_without_momentum)
{
    static const fm_sgd_step steps[] = {
        {0.1F, 0, 0, false},
        {0.1F, 0, 0.01F, false},
        {0.1F, 0.9F, 0.01F, false},
        {0.1F, 0.9F, 0.01F, true},
    };
    for (const fm_kernels *set = trial_sets; set->name; set++) {
        for (size_t count = 1; count <= 70; count++) {
            for (size_t i = 0; i < FM_COUNT(steps); i++) {
                trial_describe(set, "%zu floats, variant %zu", count, i);
                try_sgd(set->elements, count, steps[i]);
            }
        }
    }
}

static void try_adam(const fm_element_kernels *elements, size_t count, fm_adam_step step)
{
    const float *g = trial_input(count);
    const float *old_w = trial_input(count);
    const float *old_mean = trial_input(count);
    float *old_square = trial_input(count);
    for (size_t i = 0; i < count; i++)
        old_square[i] = 0.05F + fabsf(old_square[i]);

    float *w = trial_output_from(old_w, count);
    float *mean = trial_output_from(old_mean, count);
    float *square = trial_output_from(old_square, count);
    elements->adam(w, mean, square, g, count, step);

    for (size_t i = 0; i < count; i++) {
        const double gradient = g[i] + (double)step.weight_decay * old_w[i];
        const double m = (1.0 - step.mean_gain) * old_mean[i] + step.mean_gain * gradient;
        const double v =
            (1.0 - step.square_gain) * old_square[i] + step.square_gain * gradient * gradient;
        const double change = m / (sqrt(v) * step.root_gain + step.eps);

        expect(mean[i], m, FLT_EPSILON);
        expect(square[i], v, FLT_EPSILON);
        expect(w[i], (double)step.shrink * old_w[i] - step.rate * change, 2 * FLT_EPSILON);
    }
    trial_end();
}

TEST(adam_steps_with_either_kind_of_decay)
{
    for (const fm_kernels *set = trial_sets; set->name; set++) {
        for (size_t count = 1; count <= 70; count++) {
            trial_describe(set, "%zu floats", count);
            try_adam(set->elements, count, (fm_adam_step){0.1F, 3, 0.1F, 0.01F, 0.01F, 0.05F, 1});
            try_adam(set->elements, count, (fm_adam_step){0.1F, 3, 0.2F, 0.05F, 1e-8F, 0, 0.99F});
        }
    }
}

int try_steps(void)
{
    const struct CMUnitTest steps[] = {
        trial_test(sgd_steps_with_and_without_momentum),
        trial_test(adam_steps_with_either_kind_of_decay),
    };
    return cmocka_run_group_tests(steps, NULL, NULL);
}
