#include "aggregator/vigil.h"

bool fm_vigil_has_global(const fm_experiment *experiment, const fm_aggregator_context *context)
{
    return fm_plan_has_global(&experiment->plan) &&
           fm_experiment_shows_memes(experiment, context->is_deployed);
}

fm_judge fm_vigil_judge(const fm_experiment *experiment, const fm_aggregator_context *context)
{
    if (experiment->eval.on)
        return experiment->eval.on;
    if (fm_vigil_has_global(experiment, context) && context->test->rows > 0)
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
    if (!fm_vigil_has_global(experiment, context))
        return FM_REFUSE(error, "eval.on: this run has no global model to test; choose holdout");
    if (context->test->rows == 0)
        return FM_REFUSE(error, "eval.on: there is no test set; name one with data.test");
    if (experiment->eval.metric == FM_BY_AUC && !has_both_classes(context->test))
        return FM_REFUSE(error, "eval.metric: the test set has only one class, and so no auc; "
                                "choose another metric or test set");
    return FM_OK;
}

fm_status fm_vigil_check(const fm_experiment *experiment, const fm_aggregator_context *context,
                         fm_error *error)
{
    const fm_evaluation *eval = &experiment->eval;
    const char *key = eval->on ? "eval.on" : "eval.patience";
    if (eval->patience > 0 && context->is_in_peer)
        return FM_REFUSE(error, "eval.patience: a peer sees only its own scores, so peers would "
                                "not agree when to end; leave it out");
    if (fm_vigil_judge(experiment, context) == FM_THE_TEST_SET)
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

bool fm_vigil_observe(fm_vigil *vigil, const fm_experiment *experiment, size_t round,
                      fm_score score)
{
    const double merit = fm_score_merit(score, fm_experiment_criterion(experiment));
    if (!isfinite(merit))
        return false;

    if (fm_experiment_evaluates_regularly(experiment, round)) {
        const bool improves = !vigil->has_mark || merit > vigil->mark;
        vigil->has_mark = true;
        vigil->mark = improves ? merit : vigil->mark;
        vigil->stale = improves ? 0 : vigil->stale + 1;
    }

    if (vigil->best_round > 0 && merit <= vigil->best_merit)
        return false;
    vigil->best_round = round;
    vigil->best_merit = merit;
    return true;
}

void fm_put_vigil(fm_buffer *buffer, const fm_vigil *vigil)
{
    fm_put_u32(buffer, vigil->best_round);
    fm_put_f64(buffer, vigil->best_merit);
    fm_put_u8(buffer, vigil->has_mark);
    fm_put_f64(buffer, vigil->mark);
    fm_put_u32(buffer, vigil->stale);
}

void fm_get_vigil(fm_reader *reader, fm_vigil *vigil)
{
    vigil->best_round = fm_get_u32(reader);
    vigil->best_merit = fm_get_f64(reader);
    vigil->has_mark = fm_get_u8(reader) != 0;
    vigil->mark = fm_get_f64(reader);
    vigil->stale = fm_get_u32(reader);
}
