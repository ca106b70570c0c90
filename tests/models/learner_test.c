/* What differs between training and judging: dropout, BatchNorm, and the step itself. */
#include "models/learner.h"
#include "tests/support/specimen.h"

#include <math.h>
#include <string.h>

enum {
    ROWS = 5000
};

static const uint32_t LABELS[ROWS];

static void open_to_train(fm_learner *learner, specimen *s, double clip, size_t rows)
{
    static const fm_option options[] = {
        {FM_OPTION(fm_optimizer, part, part), FM_FAMILY(fm_optimizer_family)},
        {0},
    };
    fm_optimizer sgd = {.kernels = specimen_kernels(), .weights = s->weights, .rate = 1};
    sgd.size = s->network->size;
    assert_ok(specimen_options(&sgd, options, &s->arena, "{'part': 'sgd'}"));
    assert_ok(fm_learner_open_to_train(learner, s->network, sgd, clip, rows, &check_error));
}

static void open_to_judge(fm_learner *learner, const specimen *s, size_t rows)
{
    assert_ok(fm_learner_open_to_judge(learner, s->network, specimen_kernels(), s->weights, rows,
                                       &check_error));
}

static const float *answer(fm_learner *learner, const float *input, size_t rows, uint64_t key)
{
    fm_learner_forward(learner, input, LABELS, rows, (fm_random){.key = key});
    return learner->output.logits;
}

/* Builds a model that ends in `layers`, and gives them two features of 1 for each row. */
static const float *build_on_ones(specimen *s, const char *layers)
{
    FM_OWNED(fm_buffer) model = {0};
    fm_buffer_print(&model, "{'layers': ['dense', %s]}", layers);
    assert_ok(specimen_build(s, fm_buffer_text(&model), "1", 2));

    specimen_values(s, "0.bias")[0] = specimen_values(s, "0.bias")[1] = 1;
    return specimen_floats(s, ROWS);
}

static double share_equal(const float *logits, float value)
{
    double count = 0;
    for (size_t i = 0; i < (size_t)2 * ROWS; i++)
        count += logits[i] == value;
    return count / (2 * ROWS);
}

TEST(dropout_drops_its_share_and_scales_the_rest_only_in_training)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_learner) learner = {0};
    const float *input = build_on_ones(&s, "{'kind': 'dropout', 'p': 0.2}");

    open_to_train(&learner, &s, 0, ROWS);
    const float *logits = answer(&learner, input, ROWS, 1);
    assert_near(share_equal(logits, 0), 0.2, 0.016);
    assert_near(share_equal(logits, 0) + share_equal(logits, 1.25F), 1, 1e-12);

    open_to_judge(&learner, &s, ROWS);
    assert_near(share_equal(answer(&learner, input, ROWS, 1), 1), 1, 0);
}

TEST(each_dropout_layer_draws_its_own_mask_from_the_stream)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_learner) learner = {0};
    const float *input = build_on_ones(&s, "'dropout', 'dropout'");
    open_to_train(&learner, &s, 0, ROWS);

    float first[2 * ROWS];
    memcpy(first, answer(&learner, input, ROWS, 1), sizeof first);
    assert_near(share_equal(first, 4), 0.25, 0.018);
    assert_memory_not_equal(answer(&learner, input, ROWS, 2), first, sizeof first);
    assert_memory_equal(answer(&learner, input, ROWS, 1), first, sizeof first);
}

TEST(batchnorm_uses_the_biased_variance_and_remembers_the_unbiased)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_learner) learner = {0};
    assert_ok(specimen_build(&s, "{'layers': ['batchnorm']}", "2", 2));
    open_to_train(&learner, &s, 0, 2);

    /* The second feature would lose its variance in a mean of squares. */
    const float *logits = answer(&learner, (const float[]){1, 5, 100001, 99999}, 2, 0);
    assert_near(logits[0], -2 / sqrt(4 + 1e-5), 2e-7);
    assert_near(logits[2], 1 / sqrt(1 + 1e-5), 2e-7);
    assert_near(specimen_values(&s, "0.running_mean")[0], 0.3, 1e-7);
    assert_near(specimen_values(&s, "0.running_var")[0], 0.9 + 0.8, 2e-7);

    open_to_judge(&learner, &s, 2);
    assert_near(answer(&learner, (const float[]){1, 5, 0, 0}, 2, 0)[0], 0.7 / sqrt(1.70001), 2e-7);
    assert_near(specimen_values(&s, "0.running_mean")[0], 0.3, 1e-7);
}

TEST(batchnorm_takes_the_running_statistics_for_a_batch_of_one_row)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_learner) learner = {0};
    assert_ok(specimen_build(&s, "{'layers': ['batchnorm']}", "2", 2));
    specimen_values(&s, "0.running_mean")[0] = 1;
    specimen_values(&s, "0.running_var")[0] = 4;

    const float input[] = {5, 2};
    open_to_train(&learner, &s, 0, 8);
    assert_near(answer(&learner, input, 1, 0)[0], 2, 1e-5);
    fm_loss_supervise(&learner.output, (fm_labels){.of = LABELS}, 1);
    fm_learner_step(&learner);

    /* Both logits are 2, so the first has a gradient of -1/2. */
    assert_near(specimen_values(&s, "0.weight")[0], 2, 1e-5);
    assert_near(specimen_values(&s, "0.bias")[0], 0.5, 1e-5);
    assert_near(specimen_values(&s, "0.running_mean")[0], 1, 0);
    assert_near(specimen_values(&s, "0.running_var")[0], 4, 0);
}

/* From zero weights, the gradient is x/2 for two weights and 1/2 for two biases. */
static double length_of_step(float x, double clip)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_learner) learner = {0};
    assert_ok(specimen_build(&s, "'linear'", "1", 2));
    memset(s.weights, 0, fm_network_bytes(s.network));

    open_to_train(&learner, &s, clip, 1);
    answer(&learner, &x, 1, 0);
    fm_loss_supervise(&learner.output, (fm_labels){.of = LABELS}, 1);
    fm_learner_step(&learner);

    double squares = 0;
    for (size_t i = 0; i < s.network->size; i++)
        squares += (double)s.weights[i] * s.weights[i];
    return sqrt(squares);
}

TEST(clipping_shortens_only_a_gradient_that_is_longer)
{
    assert_near(length_of_step(7, 0), 5, 1e-6);
    assert_near(length_of_step(7, 6), 5, 1e-6);
    assert_near(length_of_step(7, 2), 2, 1e-6);
    assert_near(length_of_step(1e30F, 2), 2, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dropout_drops_its_share_and_scales_the_rest_only_in_training),
        cmocka_unit_test(each_dropout_layer_draws_its_own_mask_from_the_stream),
        cmocka_unit_test(batchnorm_uses_the_biased_variance_and_remembers_the_unbiased),
        cmocka_unit_test(batchnorm_takes_the_running_statistics_for_a_batch_of_one_row),
        cmocka_unit_test(clipping_shortens_only_a_gradient_that_is_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
