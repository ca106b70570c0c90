#include "algorithms/ramp.h"
#include "tests/support/rig.h"

/* The arguments for a list of numbers: where they are, and how many. */
#define NUMBERS(...) (const double[]){__VA_ARGS__}, FM_COUNT(((const double[]){__VA_ARGS__}))

static void assert_rates(const char *settings, const double *rates, size_t count)
{
    FM_OWNED(fm_experiment) *e = NULL;
    assert_ok(load_experiment(&e, settings));
    for (size_t finished = 0; finished < count; finished++)
        assert_near(fm_schedule_rate(&e->lr, finished), rates[finished], 1e-12);
}

/* The rate after each of `scores`, which stand for both the loss and the accuracy. */
static fm_phrase rates_after(const char *settings, const double *scores, size_t count)
{
    FM_OWNED(fm_buffer) all = {0};
    FM_OWNED(fm_experiment) *e = NULL;
    fm_buffer_print(&all, "lr.decay={'kind':'plateau','factor':0.5,'patience':0} %s", settings);
    assert_ok(load_experiment(&e, fm_buffer_text(&all)));

    fm_plateau plateau = {0};
    fm_phrase rates = {0};
    for (size_t i = 0; i < count; i++) {
        const fm_score score = plain_score(FM_GLOBAL, FM_TEST, scores[i], scores[i], 1);
        fm_schedule_observe(&e->lr, &plateau, i + 1, score);
        rates = fm_phrase_of("%s%s%g", rates.text, i > 0 ? " " : "",
                             fm_schedule_cut(&e->lr, &plateau, 8));
    }
    return rates;
}

TEST(a_warm_up_rises_in_a_line_to_the_base)
{
    assert_rates("lr={'base':1,'warmup':{'rounds':4,'from':0.2}}",
                 NUMBERS(0.2, 0.4, 0.6, 0.8, 1, 1));
}

TEST(steps_count_from_the_first_round)
{
    assert_rates("lr={'base':8,'decay':{'kind':'step','every':2,'factor':0.5}}",
                 NUMBERS(8, 8, 4, 4, 2));
    assert_rates("lr={'base':9,'warmup':{'rounds':3,'from':0},"
                 "'decay':{'kind':'step','every':2,'factor':0.5}}",
                 NUMBERS(0, 3, 6, 4.5, 2.25));
}

TEST(milestones_from_the_stop_on_are_ignored)
{
    assert_rates("lr={'base':8,'decay':{'kind':'milestones','after':[3,1,4],'factor':0.5}}",
                 NUMBERS(8, 4, 4, 2, 1, 1));
    assert_rates(
        "lr={'base':8,'decay':{'kind':'milestones','after':[1,3,4],'factor':0.5,'stop':4}}",
        NUMBERS(8, 4, 4, 2, 2, 2));
}

TEST(a_cosine_runs_from_the_warm_up_to_its_floor)
{
    assert_rates("rounds=3 lr={'base':4,'decay':'cosine'}", NUMBERS(4, 3, 1, 0, 0));
    assert_rates("lr={'base':5,'warmup':{'rounds':1,'from':0},"
                 "'decay':{'kind':'cosine','rounds':4,'floor':1}}",
                 NUMBERS(0, 5, 4, 2, 1, 1));
}

TEST(accuracy_should_rise_and_loss_fall)
{
    assert_string_equal(rates_after("", NUMBERS(0.1, 0.2, 0.3, 0.25)).text, "8 8 8 4");
    assert_string_equal(rates_after("lr.decay.metric=loss", NUMBERS(3, 4, 5, 2)).text, "8 4 2 2");
}

TEST(a_plateau_goes_by_the_measures_of_eval_metric_and_by_default_by_that)
{
    assert_string_equal(rates_after("eval.metric=loss", NUMBERS(3, 4, 5, 2)).text, "8 4 2 2");
    assert_string_equal(
        rates_after("eval.metric=loss lr.decay.metric=accuracy", NUMBERS(3, 4, 5, 2)).text,
        "8 8 8 4");

    FM_OWNED(fm_experiment) *e = NULL;
    assert_refused(
        load_experiment(&e, "data.task=regress lr.decay={'kind':'plateau','metric':'accuracy'}"),
        "lr.decay.metric: regression has no accuracy");
}

TEST(patience_starts_again_after_a_cut_and_after_an_improvement)
{
    const fm_phrase rates = rates_after("lr.decay.patience=1", NUMBERS(5, 5, 5, 5, 6, 6, 6));
    assert_string_equal(rates.text, "8 8 4 4 4 4 2");
}

TEST(an_improvement_must_beat_the_best_by_the_threshold)
{
    assert_string_equal(rates_after("lr.decay.threshold=0.1", NUMBERS(0.5, 0.54, 0.56)).text,
                        "8 4 4");
    assert_string_equal(
        rates_after("lr.decay.threshold=0.1 lr.decay.metric=loss", NUMBERS(2, 1.85, 1.75)).text,
        "8 4 4");
}

TEST(cuts_end_at_the_floor_which_never_raises_a_rate)
{
    assert_string_equal(rates_after("lr.decay.floor=3", NUMBERS(1, 1, 1, 1)).text, "8 4 3 3");
    assert_string_equal(rates_after("lr.decay.floor=20", NUMBERS(1, 1)).text, "8 8");
}

TEST(scores_of_the_warm_up_and_undefined_ones_do_not_count)
{
    assert_string_equal(rates_after("lr.warmup.rounds=2", NUMBERS(9, 1, 2, NAN, 3, 3)).text,
                        "8 8 8 8 8 4");
}

TEST(a_ramp_moves_in_a_line_and_then_stays)
{
    const fm_ramp ramp = {.from = 1, .to = 0.5, .rounds = 4};
    assert_near(fm_ramp_at(&ramp, 0), 1, 0);
    assert_near(fm_ramp_at(&ramp, 1), 0.875, 0);
    assert_near(fm_ramp_at(&ramp, 4), 0.5, 0);
    assert_near(fm_ramp_at(&ramp, 9), 0.5, 0);
    assert_near(fm_ramp_at(&(fm_ramp){.from = 0.3, .to = 0.3}, 0), 0.3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_warm_up_rises_in_a_line_to_the_base),
        rigged(steps_count_from_the_first_round),
        rigged(milestones_from_the_stop_on_are_ignored),
        rigged(a_cosine_runs_from_the_warm_up_to_its_floor),
        rigged(accuracy_should_rise_and_loss_fall),
        rigged(a_plateau_goes_by_the_measures_of_eval_metric_and_by_default_by_that),
        rigged(patience_starts_again_after_a_cut_and_after_an_improvement),
        rigged(an_improvement_must_beat_the_best_by_the_threshold),
        rigged(cuts_end_at_the_floor_which_never_raises_a_rate),
        rigged(scores_of_the_warm_up_and_undefined_ones_do_not_count),
        rigged(a_ramp_moves_in_a_line_and_then_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
