#include "cli/result_row.h"

#include <math.h>
#include <string.h>

#define MEASURE(title, key, format) {title, key, format}, key "_sd"

const fm_measure fm_measures[] = {
    {MEASURE("global", "global_accuracy", FM_AS_PERCENT)},
    {MEASURE("best round", "best_global_accuracy", FM_AS_PERCENT)},
    {MEASURE("local", "local_accuracy", FM_AS_PERCENT)},
    {MEASURE("nodes' best", "best_local_accuracy", FM_AS_PERCENT)},
    {MEASURE("worst tenth", "worst_tenth_accuracy", FM_AS_PERCENT)},
    {MEASURE("global AUC", "global_auc", FM_AS_FIGURE)},
    {MEASURE("best round", "best_global_auc", FM_AS_FIGURE)},
    {MEASURE("local AUC", "local_auc", FM_AS_FIGURE)},
    {MEASURE("nodes' best", "best_local_auc", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_auc", FM_AS_FIGURE)},
    {MEASURE("global RMSE", "global_rmse", FM_AS_FIGURE)},
    {MEASURE("best round", "best_global_rmse", FM_AS_FIGURE)},
    {MEASURE("local RMSE", "local_rmse", FM_AS_FIGURE)},
    {MEASURE("nodes' best", "best_local_rmse", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_rmse", FM_AS_FIGURE)},
    {MEASURE("global NDCG", "global_ndcg", FM_AS_FIGURE)},
    {MEASURE("best round", "best_global_ndcg", FM_AS_FIGURE)},
    {MEASURE("local NDCG", "local_ndcg", FM_AS_FIGURE)},
    {MEASURE("nodes' best", "best_local_ndcg", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_ndcg", FM_AS_FIGURE)},
    {MEASURE("global loss", "global_loss", FM_AS_FIGURE)},
    {MEASURE("best round", "best_global_loss", FM_AS_FIGURE)},
    {MEASURE("local loss", "local_loss", FM_AS_FIGURE)},
    {MEASURE("nodes' best", "best_local_loss", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_loss", FM_AS_FIGURE)},
    {MEASURE("epsilon", "epsilon", FM_AS_FIGURE)},
    {MEASURE("staleness", "staleness", FM_AS_NUMBER)},
    {MEASURE("distance", "distance", FM_AS_NUMBER)},
    {MEASURE("time", "seconds", FM_AS_SECONDS)},
    {MEASURE("virtual", "virtual_seconds", FM_AS_SECONDS)},
    {MEASURE("traffic", "bytes", FM_AS_BYTES)},
    {MEASURE("between parties", "bytes_peer", FM_AS_BYTES)},
    {.spread = NULL},
};

const fm_measure fm_target_costs[] = {
    {MEASURE("in rounds", "target_rounds", FM_AS_COUNT)},
    {MEASURE("in time", "target_seconds", FM_AS_SECONDS)},
    {MEASURE("in virtual", "target_virtual_seconds", FM_AS_SECONDS)},
    {MEASURE("in traffic", "target_bytes", FM_AS_BYTES)},
    {.spread = NULL},
};

fm_status fm_result_check_target(const fm_arguments *arguments, fm_criterion criterion,
                                 fm_error *error)
{
    const fm_aim *target = &arguments->target;
    const char *title = fm_criterion_title(criterion);
    if (fm_criterion_falls(criterion) && target->percent)
        return FM_REFUSE(error, "--target: these runs go by their %s, which is no percentage",
                         title);
    if (!fm_criterion_falls(criterion) && target->score > 1)
        return FM_REFUSE(error, "--target: an %s is at most 1; write 0.8 or 80%%", title);
    return FM_OK;
}

bool fm_result_set(json_t *row, const char *key, double value)
{
    return json_object_set_new(row, key, fm_json_number(value)) == 0;
}

/* Those of one measure. Only the run's own has a best, and the loss shows only if it is that. */
static bool set_scores(json_t *row, const json_t *run, fm_criterion criterion)
{
    const bool is_own = criterion == fm_query_criterion(run);
    const json_t *last = is_own || criterion != FM_BY_LOSS ? json_object_get(run, "last") : NULL;
    const json_t *best = is_own ? json_object_get(run, "best") : NULL;
    const char *name = fm_criterion_name(criterion);

    bool whole = fm_result_set(row, fm_phrase_of("worst_tenth_%s", name).text,
                               is_own ? fm_json_real(last, "worst_tenth") : NAN);
    for (size_t local = 0; local < 2; local++) {
        const char *whose = local ? "local" : "global";
        const fm_phrase key = fm_phrase_of("%s_%s", whose, name);
        whole &= fm_result_set(row, key.text, fm_json_real(last, key.text));
        whole &=
            fm_result_set(row, fm_phrase_of("best_%s", key.text).text, fm_json_real(best, whose));
    }
    return whole;
}

static json_t *row_of(const json_t *run, json_t *settings)
{
    const size_t bytes = fm_json_count(run, "bytes_up") + fm_json_count(run, "bytes_down") +
                         fm_json_count(run, "bytes_peer");
    FM_OWNED(json_t) *row = json_pack(
        "{sO sO sO sO sO sO sO sO sO sO sI sO}", "run", json_object_get(run, "run"), "name",
        json_object_get(run, "name"), "status", json_object_get(run, "status"), "seed",
        json_object_get(run, "seed"), "rounds_done", json_object_get(run, "rounds"),
        "diverged_nodes", json_object_get(json_object_get(run, "last"), "diverged_nodes"),
        "rejections", json_object_get(run, "rejections"), "settings", settings, "seconds",
        json_object_get(run, "seconds"), "virtual_seconds", json_object_get(run, "virtual_seconds"),
        "bytes", (json_int_t)bytes, "bytes_peer", json_object_get(run, "bytes_peer"));

    bool whole = fm_result_set(row, "epsilon", fm_json_real(run, "epsilon")) &&
                 fm_result_set(row, "staleness", fm_json_real(run, "staleness")) &&
                 fm_result_set(row, "distance", fm_json_real(run, "distance"));
    for (fm_criterion criterion = FM_BY_ACCURACY; criterion <= FM_BY_LOSS; criterion++)
        whole &= set_scores(row, run, criterion);
    return whole ? FM_MOVE(row) : NULL;
}

static fm_status add_costs(json_t *row, fm_db *db, const fm_aim *target, fm_error *error)
{
    FM_OWNED(json_t) *cost = NULL;
    FM_TRY(fm_query_cost(&cost, db, fm_json_count(row, "run"),
                         (fm_target){target->local, target->score}, error));

    const bool reached = fm_json_count(cost, "target_rounds") > 0;
    if (json_object_set(row, "reached", json_boolean(reached)) != 0 ||
        json_object_update(row, cost) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

fm_status fm_result_add(json_t *rows, fm_db *db, const json_t *run, json_t *settings,
                        const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(json_t) *row = run ? row_of(run, settings) : json_pack("{sO}", "settings", settings);
    if (json_array_append(rows, row) != 0)
        return FM_FAIL(error, "out of memory");
    if (!run || !arguments->target.given)
        return FM_OK;

    FM_TRY(fm_result_check_target(arguments, fm_query_criterion(run), error));
    return add_costs(row, db, &arguments->target, error);
}

bool fm_result_has_status(const json_t *row, const char *status)
{
    return strcmp(fm_json_string(row, "status"), status) == 0;
}
