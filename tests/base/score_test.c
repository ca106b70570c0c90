#include "base/round_report.h"
#include "base/score.h"
#include "tests/support/check.h"

#include <math.h>

/* A meme's holdout score: a loss of 1.5 and an accuracy of 0.5 on 7 rows. */
#define SCORE "\2\1\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\xe0\x3f\7\0\0\0"

static bool decodes(fm_scores *scores, const void *data, size_t size)
{
    fm_reader reader = {.rest = {data, size}};
    fm_get_scores(&reader, scores);
    return !reader.failed;
}

TEST(scores_travel_in_the_documented_layout)
{
    fm_scores scores = {0};
    FM_OWNED(fm_buffer) wire = {0};
    fm_scores_add(&scores, plain_score(FM_MEME, FM_HOLDOUT, 1.5, 0.5, 7));
    fm_put_scores(&wire, &scores);
    assert_int_equal(wire.size, 23);
    assert_memory_equal(wire.data, "\1" SCORE, 23);

    fm_scores received = {0};
    assert_true(decodes(&received, wire.data, wire.size));
    assert_null(fm_scores_find(&received, FM_MEME, FM_TRAIN));
    assert_null(fm_scores_find(&received, FM_LOCAL, FM_HOLDOUT));

    const fm_score *score = fm_scores_find(&received, FM_MEME, FM_HOLDOUT);
    require(score != NULL);
    assert_near(score->loss, 1.5, 0);
    assert_near(score->accuracy, 0.5, 0);
    assert_int_equal(score->samples, 7);
}

TEST(short_repeated_or_unknown_scores_fail_the_reader)
{
    fm_scores scores;
    for (size_t size = 0; size < 23; size++)
        assert_false(decodes(&scores, "\1" SCORE, size));
    assert_false(decodes(&scores, "\2" SCORE SCORE, 45));
    assert_false(decodes(&scores, (const uint8_t[23]){1, FM_ROLES, 0}, 23));
    assert_false(decodes(&scores, (const uint8_t[23]){1, 0, FM_SPLITS}, 23));
}

TEST(pooling_weighs_by_rows_and_passes_over_undefined_scores)
{
    const fm_metric metrics[] = {
        {1, .score = plain_score(FM_LOCAL, FM_HOLDOUT, 1, 0.5, 10)},
        {1, .score = plain_score(FM_LOCAL, FM_TRAIN, 9, 0, 99)},
        {1, .score = plain_score(FM_MEME, FM_HOLDOUT, 9, 0, 99)},
        {2, .score = plain_score(FM_LOCAL, FM_HOLDOUT, 3, 1, 30)},
        {3, .score = plain_score(FM_LOCAL, FM_HOLDOUT, NAN, NAN, 5)},
    };
    const fm_round_report report = {.metrics = metrics, .metric_count = FM_COUNT(metrics)};

    const fm_score pooled = fm_round_pool(&report, FM_LOCAL, FM_HOLDOUT);
    assert_near(pooled.loss, 2.5, 0);
    assert_near(pooled.accuracy, 0.875, 0);
    assert_int_equal(pooled.samples, 40);
    require(isnan(fm_round_pool(&report, FM_GLOBAL, FM_TEST).accuracy));
}

TEST(auc_ndcg_and_weight_travel_only_where_there_are_any)
{
    fm_scores scores = {2,
                        {plain_score(FM_MEME, FM_TEST, 1, 0.5, 7),
                         {FM_GLOBAL, FM_HOLDOUT, 1, 0.5, 7, 0.75, 0.25, 3.5}}};
    FM_OWNED(fm_buffer) wire = {0};
    fm_put_scores(&wire, &scores);
    assert_int_equal(wire.size, 1 + 22 + 46);
    assert_int_equal(fm_scores_size(&scores), wire.size);

    fm_scores got;
    assert_true(decodes(&got, wire.data, wire.size));
    require(isnan(got.items[0].auc) && isnan(got.items[0].ndcg) && got.items[0].weight == 0);
    assert_memory_equal(&got.items[1], &scores.items[1], sizeof(fm_score));
}

TEST(pooling_goes_by_weight_and_takes_the_auc_of_those_that_have_one)
{
    fm_score_sum sum = {0};
    fm_score_sum_add(&sum, (fm_score){FM_GLOBAL, FM_HOLDOUT, 1, 0.25, 10, 0.75, NAN, 1.5});
    fm_score_sum_add(&sum, (fm_score){FM_GLOBAL, FM_HOLDOUT, 3, 1, 10, NAN, NAN, 0.5});

    const fm_score pooled = fm_score_sum_mean(&sum, FM_GLOBAL, FM_HOLDOUT);
    assert_near(pooled.loss, 1.5, 0);
    assert_near(pooled.accuracy, 0.4375, 0);
    assert_near(pooled.auc, 0.75, 0);
    require(isnan(pooled.ndcg) && pooled.samples == 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_travel_in_the_documented_layout),
        cmocka_unit_test(short_repeated_or_unknown_scores_fail_the_reader),
        cmocka_unit_test(pooling_weighs_by_rows_and_passes_over_undefined_scores),
        cmocka_unit_test(auc_ndcg_and_weight_travel_only_where_there_are_any),
        cmocka_unit_test(pooling_goes_by_weight_and_takes_the_auc_of_those_that_have_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
