/* The figures are LightGBM 4.7's for these raw scores as `init_score`, and scikit-learn agrees. */
#include "models/measure.h"
#include "tests/support/check.h"

static const double RAW[] = {-1.5, 0.25, 0.25, 0.25, 2, -0.0, 0, -3};
static const float WEIGHTS[] = {1, 2, 0.5F, 3, 0, 1.5F, 1, 4};
static const uint32_t CLASSES[] = {0, 1, 1, 0, 1, 0, 1, 1};
static const uint32_t QUERIES[] = {7, 7, 7, 7, 2, 2, 9, 9};

static fm_score measured(const double *raw, fm_truth truth, size_t k)
{
    fm_score score = fm_score_none(FM_MEME, FM_HOLDOUT);
    assert_ok(fm_measure(&score, raw, &truth, k, &check_error));
    require(score.model == FM_MEME && score.split == FM_HOLDOUT);
    require(score.samples == truth.rows || isnan(score.loss));
    return score;
}

static const uint32_t *bits_of(const float numbers[8])
{
    static uint32_t bits[8];
    memcpy(bits, numbers, sizeof bits);
    return bits;
}

TEST(two_classes_have_log_loss_accuracy_and_auc_with_ties)
{
    fm_truth truth = {FM_GOAL_BINARY, 1, 8, .labels = CLASSES};
    fm_score score = measured(RAW, truth, 5);
    assert_near(score.loss, 0.842630157669486, 1e-14);
    assert_near(score.accuracy, 0.625, 0);
    assert_near(score.auc, 0.6333333333333333, 1e-15);
    require(isnan(score.ndcg) && score.weight == 0);

    truth.weights = WEIGHTS;
    score = measured(RAW, truth, 5);
    assert_near(score.loss, 1.3881767265393248, 1e-14);
    assert_near(score.accuracy, 1 - 0.6153846153846154, 1e-15);
    assert_near(score.auc, 0.28484848484848485, 1e-15);
    assert_near(score.weight, 13, 0);
    require(isnan(measured(RAW, truth, 0).auc));
}

TEST(one_class_has_no_auc_and_a_sure_mistake_a_bounded_loss)
{
    const fm_truth truth = {FM_GOAL_BINARY, 1, 2, .labels = CLASSES + 1};
    const fm_score score = measured((const double[]){-100, 1}, truth, 5);
    assert_near(score.loss, 17.42601904261165, 1e-8);
    require(isnan(score.auc));
}

TEST(auc_is_the_share_of_ordered_pairs_also_where_floats_cannot_tell)
{
    enum {
        ROWS = 600
    };
    double raw[ROWS];
    uint32_t labels[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        raw[i] = ((double)(i * 37 % 41) - 20) * (i % 2 ? 1e5 : 0.3) + (double)(i % 7) * 1e-10;
        labels[i] = i * i % 11 < 4;
    }

    double ordered = 0;
    double pairs = 0;
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < ROWS && labels[i]; j++) {
            pairs += !labels[j];
            ordered += !labels[j] * ((raw[i] > raw[j]) + 0.5 * (raw[i] == raw[j]));
        }
    }
    const fm_truth truth = {FM_GOAL_BINARY, 1, ROWS, .labels = labels};
    assert_near(measured(raw, truth, 1).auc, ordered / pairs, 0);
}

TEST(more_classes_have_log_loss_and_accuracy)
{
    const double raw[] = {2, 1, 0, 0, 0.5, -1, -1, 3, 2.5, 4, 0, 1};
    fm_truth truth = {FM_GOAL_MULTICLASS, 3, 4, .labels = (const uint32_t[]){0, 2, 1, 1}};
    assert_near(measured(raw, truth, 5).loss, 1.7657584248426672, 1e-14);
    assert_near(measured(raw, truth, 5).accuracy, 0.5, 0);
    require(isnan(measured(raw, truth, 5).auc));

    truth.weights = WEIGHTS;
    assert_near(measured(raw, truth, 5).loss, 2.6240346922009525, 1e-14);
    assert_near(measured(raw, truth, 5).accuracy, 1 - 0.7692307692307693, 1e-15);
}

TEST(regression_has_squared_error)
{
    fm_truth truth = {FM_GOAL_REGRESSION, 1, 8,
                      .labels = bits_of((const float[]){0, 0.5F, 1, 1.5F, 2, 2.5F, 3, 3.5F})};
    assert_near(fm_score_rmse(measured(RAW, truth, 5)), sqrt(7.7421875), 0);
    truth.weights = WEIGHTS;
    assert_near(measured(RAW, truth, 5).loss, 14.978365384615385, 1e-14);
}

TEST(ranking_has_ndcg_and_a_query_without_relevant_rows_scores_1)
{
    fm_truth truth = {FM_GOAL_RANKING, 1, 8,
                      .labels = bits_of((const float[]){0, 3, 1, 2, 0, 0, 1, 0}),
                      .queries = QUERIES};
    assert_near(measured(RAW, truth, 1).ndcg, 1, 0);
    assert_near(measured(RAW, truth, 2).ndcg, 0.9527010228868825, 1e-15);
    assert_near(measured(RAW, truth, 5).ndcg, 0.9907070732709772, 1e-15);
    assert_near(measured(RAW, truth, 5).weight, 3, 0);
    require(isnan(measured(RAW, truth, 0).ndcg) && isnan(measured(RAW, truth, 5).loss));

    /* LightGBM adds 1 for such a query whatever it weighs, here 0.75, and so comes to over 1. */
    truth.weights = WEIGHTS;
    assert_near(measured(RAW, truth, 2).ndcg, 1.003983074168934 - 0.25 / 4.875, 1e-15);
}

TEST(no_rows_no_weight_and_nan_have_no_measures)
{
    const fm_score scores[] = {
        measured(RAW, (fm_truth){FM_GOAL_BINARY, 1, 0, .labels = CLASSES}, 5),
        measured(RAW, (fm_truth){FM_GOAL_BINARY, 1, 1, .labels = CLASSES, .weights = WEIGHTS + 4},
                 5),
        measured((const double[]){1, NAN}, (fm_truth){FM_GOAL_BINARY, 1, 2, .labels = CLASSES}, 5),
    };
    for (size_t i = 0; i < FM_COUNT(scores); i++)
        require(isnan(scores[i].loss) && isnan(scores[i].accuracy) && isnan(scores[i].auc));

    /* Rows without a measure mean that the model has diverged. */
    require(scores[1].samples == 0 && scores[2].samples == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_classes_have_log_loss_accuracy_and_auc_with_ties),
        cmocka_unit_test(one_class_has_no_auc_and_a_sure_mistake_a_bounded_loss),
        cmocka_unit_test(auc_is_the_share_of_ordered_pairs_also_where_floats_cannot_tell),
        cmocka_unit_test(more_classes_have_log_loss_and_accuracy),
        cmocka_unit_test(regression_has_squared_error),
        cmocka_unit_test(ranking_has_ndcg_and_a_query_without_relevant_rows_scores_1),
        cmocka_unit_test(no_rows_no_weight_and_nan_have_no_measures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
