#include "models/loss.h"
#include "tests/support/check.h"

#include <math.h>

/* Two classes by two rows. */
typedef struct answer {
    float logits[4];
    float probabilities[4];
    float gradient[4];
    fm_tally tally;
} answer;

static const uint32_t LABELS[] = {1, 0};

static fm_output observe(answer *a)
{
    const fm_output output = {2, 2, a->logits, a->probabilities, .gradient = a->gradient};
    fm_loss_observe(&a->tally, &output, LABELS);
    return output;
}

/* Class 1 has 3/4 in the first row, and 9/10 in the second. */
static answer student_answer(void)
{
    return (answer){.logits = {0, 5, logf(3), 5 + logf(9)}};
}

static void assert_gradient(const answer *a, double first_row, double second_row)
{
    assert_near(a->gradient[2], first_row, 1e-6);
    assert_near(a->gradient[3], second_row, 1e-6);
    assert_near(a->gradient[0], -first_row, 1e-6);
    assert_near(a->gradient[1], -second_row, 1e-6);
}

TEST(scores_are_means_over_all_batches)
{
    answer a = student_answer();
    observe(&a);
    observe(&a);

    const fm_score score = fm_tally_score(a.tally, FM_MEME, FM_TEST);
    assert_near(score.loss, -(log(0.75) + log(0.1)) / 2, 1e-6);
    assert_near(score.accuracy, 0.5, 0);
    assert_int_equal(score.samples, 4);
}

TEST(huge_logits_do_not_overflow)
{
    answer a = {.logits = {1000, 3000, -1000, 0}};
    observe(&a);
    assert_near(a.tally.loss, 2000, 0);
    assert_near(a.probabilities[0], 1, 0);
}

TEST(a_tie_goes_to_the_first_class)
{
    answer a = {.logits = {0, 7, 1, 7}};
    observe(&a);
    assert_int_equal(a.tally.correct, 2);
}

TEST(no_rows_or_a_diverged_model_have_no_score)
{
    answer a = {.logits = {NAN, 1, 0, 0}};
    require(isnan(fm_tally_score(a.tally, FM_MEME, FM_TEST).loss));
    require(isnan(fm_tally_score(a.tally, FM_MEME, FM_TEST).accuracy));

    observe(&a);
    require(isnan(fm_tally_score(a.tally, FM_MEME, FM_TEST).accuracy));
}

TEST(cross_entropy_pulls_towards_the_label)
{
    answer a = student_answer();
    const fm_output output = observe(&a);
    fm_loss_supervise(&output, (fm_labels){.of = LABELS}, 0.4);
    assert_gradient(&a, 0.4 * (0.75 - 1) / 2, 0.4 * 0.9 / 2);
}

TEST(distillation_adds_a_pull_towards_the_teacher)
{
    answer a = student_answer();
    answer b = {.logits = {0, logf(4), 0, 0}};
    const fm_output student = observe(&a);
    const fm_output teacher = observe(&b);

    fm_loss_supervise(&student, (fm_labels){.of = LABELS}, 1);
    fm_loss_distill(&student, &teacher, 0.5, 1);
    assert_gradient(&a, (-0.25 + 0.5 * (0.75 - 0.5)) / 2, (0.9 + 0.5 * (0.9 - 0.2)) / 2);
    assert_gradient(&b, 0, 0);
}

TEST(a_temperature_of_two_takes_the_root_of_the_odds)
{
    answer a = student_answer();
    answer b = {.logits = {0, logf(4), 0, 0}};
    const fm_output student = observe(&a);
    const fm_output teacher = observe(&b);

    fm_loss_distill(&student, &teacher, 1, 2);
    assert_gradient(&a, sqrt(3) / (1 + sqrt(3)) - 0.5, 0.75 - 1.0 / 3);
}

TEST(a_diverged_teacher_of_no_weight_does_no_harm)
{
    answer a = student_answer();
    answer b = {.logits = {NAN, NAN, NAN, NAN}};
    const fm_output student = observe(&a);
    const fm_output teacher = observe(&b);

    fm_loss_distill(&student, &teacher, 0, 1);
    assert_gradient(&a, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_means_over_all_batches),
        cmocka_unit_test(huge_logits_do_not_overflow),
        cmocka_unit_test(a_tie_goes_to_the_first_class),
        cmocka_unit_test(no_rows_or_a_diverged_model_have_no_score),
        cmocka_unit_test(cross_entropy_pulls_towards_the_label),
        cmocka_unit_test(distillation_adds_a_pull_towards_the_teacher),
        cmocka_unit_test(a_temperature_of_two_takes_the_root_of_the_odds),
        cmocka_unit_test(a_diverged_teacher_of_no_weight_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
