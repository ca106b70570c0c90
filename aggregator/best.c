#include "aggregator/best.h"

bool fm_best_has_global(const fm_experiment *experiment, const fm_aggregator_context *context)
{
    return fm_plan_has_global(&experiment->plan) &&
           fm_experiment_shows_memes(experiment, context->is_deployed);
}

fm_judge fm_best_judge(const fm_experiment *experiment, const fm_aggregator_context *context)
{
    if (experiment->eval.on)
        return experiment->eval.on;
    if (fm_best_has_global(experiment, context) && context->test->rows > 0)
        return FM_THE_TEST_SET;
    return experiment->data.holdout > 0 && !fm_privacy_is_on(&experiment->privacy) ? FM_THE_HOLDOUTS
                                                                                   : FM_NO_JUDGE;
}

static bool has_both_classes(const fm_dataset *dataset)
{
    bool seen[2] = {false, false};
    for (size_t row = 0; row < dataset->rows; row++)
        seen[dataset->labels[row] != dataset->labels[0]] |=
            !dataset->weights || dataset->weights[row] > 0;
    return seen[0] && seen[1];
}

static fm_status check_test(const fm_experiment *experiment, const fm_aggregator_context *context,
                            fm_error *error)
{
    if (!fm_best_has_global(experiment, context))
        return FM_REFUSE(error, "eval.on: this run has no global model to test; choose holdout");
    if (context->test->rows == 0)
        return FM_REFUSE(error, "eval.on: there is no test set; name one with data.test");
    if (experiment->eval.metric == FM_BY_AUC && !has_both_classes(context->test))
        return FM_REFUSE(error, "eval.metric: the test set has only one class, and so no auc; "
                                "choose another metric or test set");
    return FM_OK;
}

fm_status fm_best_check(const fm_experiment *experiment, const fm_aggregator_context *context,
                        fm_error *error)
{
    const fm_evaluation *eval = &experiment->eval;
    const char *key = eval->on ? "eval.on" : "eval.patience";
    if (eval->patience > 0 && context->is_in_peer)
        return FM_REFUSE(error, "eval.patience: a peer sees only its own scores, so peers would "
                                "not agree when to end; leave it out");
    if (fm_best_judge(experiment, context) == FM_THE_TEST_SET)
        return check_test(experiment, context, error);
    if (!eval->on && eval->patience == 0)
        return FM_OK;

    if (fm_privacy_is_on(&experiment->privacy))
        return FM_REFUSE(error,
                         "%s: privacy does not cover holdout scores, so they must not steer the "
                         "run; go by a test set",
                         key);
    if (experiment->data.holdout == 0)
        return FM_REFUSE(error, "%s: there is %s to go by; set data.holdout above 0", key,
                         eval->on ? "no holdout"
                                  : "neither a global model's test score nor a holdout");
    return FM_OK;
}

bool fm_best_observe(fm_best *best, const fm_experiment *experiment, size_t round, fm_score score)
{
    const double merit = fm_score_merit(score, fm_experiment_criterion(experiment));
    if (!isfinite(merit))
        return false;

    if (fm_experiment_evaluates_regularly(experiment, round)) {
        const bool improves = !best->has_mark || merit > best->mark;
        best->has_mark = true;
        best->mark = improves ? merit : best->mark;
        best->stale = improves ? 0 : best->stale + 1;
    }

    if (best->round > 0 && merit <= best->merit)
        return false;
    best->round = round;
    best->merit = merit;
    return true;
}

void fm_put_best(fm_buffer *buffer, const fm_best *best)
{
    fm_put_u32(buffer, best->round);
    fm_put_f64(buffer, best->merit);
    fm_put_u8(buffer, best->has_mark);
    fm_put_f64(buffer, best->mark);
    fm_put_u32(buffer, best->stale);
}

void fm_get_best(fm_reader *reader, fm_best *best)
{
    best->round = fm_get_u32(reader);
    best->merit = fm_get_f64(reader);
    best->has_mark = fm_get_u8(reader) != 0;
    best->mark = fm_get_f64(reader);
    best->stale = fm_get_counter(reader);
}
