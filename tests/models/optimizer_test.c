/* Two steps from a weight of 1 at a rate of 0.1, with gradients of 2 and -1, worked by hand. */
#include "models/optimizer.h"
#include "tests/support/specimen.h"

#include <math.h>

static const fm_option options[] = {
    {.name = "optimizer", .type = &fm_type_part, FM_FAMILY(fm_optimizer_family)},
    {0},
};

static fm_status read_optimizer(fm_part *part, fm_arena *arena, const char *text)
{
    return specimen_options(part, options, arena, fm_phrase_of("{'optimizer': %s}", text).text);
}

static void assert_steps(const char *text, size_t slots, double first, double second)
{
    FM_OWNED(fm_arena) arena = {0};
    float weights[3] = {1, 1, 1};
    fm_optimizer optimizer = {.kernels = specimen_kernels(), .weights = weights, .size = 3};
    optimizer.rate = 0.1;

    assert_ok(read_optimizer(&optimizer.part, &arena, text));
    assert_int_equal(fm_optimizer_slots(optimizer.part), slots);
    assert_ok(FM_ARENA_NEW(optimizer.state, slots * 3, &arena, &check_error));

    const float gradients[] = {2, -1};
    const double wanted[] = {first, second};
    for (size_t i = 0; i < 2; i++) {
        optimizer.step++;
        fm_optimizer_apply(&optimizer, 2, 1, &gradients[i]);
        fm_optimizer_apply(&optimizer, 1, 1, &gradients[i]);

        assert_near(weights[0], 1, 0);
        assert_near(weights[1], wanted[i], 2e-7);
        assert_near(weights[2], wanted[i], 2e-7);
    }
}

TEST(sgd_adds_the_decay_to_the_gradient)
{
    assert_steps("'sgd'", 0, 0.8, 0.9);
    assert_steps("{'kind': 'sgd', 'weight_decay': 0.5}", 0, 0.75, 0.8125);
}

TEST(momentum_starts_from_the_first_gradient)
{
    assert_steps("{'kind': 'sgd', 'momentum': 0.9}", 1, 0.8, 0.72);
    assert_steps("{'kind': 'sgd', 'momentum': 0.9, 'nesterov': true}", 1, 0.62, 0.648);
}

/* After the second step, with the default betas. */
static double adam_direction(double first, double second)
{
    return (0.9 * first + second) / 1.9 / sqrt((0.999 * first * first + second * second) / 1.999);
}

TEST(adam_corrects_its_bias)
{
    assert_steps("'adam'", 2, 0.9, 0.9 - 0.1 * adam_direction(2, -1));
    assert_steps("{'kind': 'adam', 'weight_decay': 0.5}", 2, 0.9,
                 0.9 - 0.1 * adam_direction(2.5, -0.55));
    assert_steps("{'kind': 'adam', 'betas': [0, 0], 'eps': 1}", 2, 1 - 0.2 / 3, 1.05 - 0.2 / 3);
}

TEST(adamw_decays_apart_from_the_gradient)
{
    assert_steps("'adamw'", 2, 0.899, 0.899 * 0.999 - 0.1 * adam_direction(2, -1));
}

TEST(settings_that_are_wrong_together_are_refused)
{
    FM_OWNED(fm_arena) arena = {0};
    assert_refused(read_optimizer(&(fm_part){0}, &arena, "{'kind': 'sgd', 'nesterov': true}"),
                   "optimizer: nesterov needs a momentum");
    assert_refused(read_optimizer(&(fm_part){0}, &arena, "{'kind': 'adam', 'betas': [0.9]}"),
                   "betas needs 2 numbers, not 1");
    assert_refused(read_optimizer(&(fm_part){0}, &arena, "{'kind': 'adamw', 'betas': [0.9, 1]}"),
                   "optimizer.betas.1: expected a number at least 0 and below 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sgd_adds_the_decay_to_the_gradient),
        cmocka_unit_test(momentum_starts_from_the_first_gradient),
        cmocka_unit_test(adam_corrects_its_bias),
        cmocka_unit_test(adamw_decays_apart_from_the_gradient),
        cmocka_unit_test(settings_that_are_wrong_together_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
