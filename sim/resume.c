#include "sim/resume.h"

#include "base/text.h"
#include "records/queries.h"

#include <string.h>

static fm_status check_only_rounds_differ(json_t *stored, json_t *edited, fm_error *error)
{
    for (void *at = json_object_iter(edited); at; at = json_object_iter_next(edited, at)) {
        const char *key = json_object_iter_key(at);
        if (strcmp(key, "rounds") != 0 &&
            !json_equal(json_object_iter_value(at), json_object_get(stored, key)))
            return FM_REFUSE(error,
                             "--set may change only rounds when a run is resumed, and not %s; "
                             "start a new run for that",
                             key);
    }
    return FM_OK;
}

static fm_status check_rounds(const json_t *run, size_t rounds, fm_error *error)
{
    /* A run's last round is evaluated, so it cannot end on a round that it has passed. */
    const size_t saved = fm_json_count(run, "checkpoint_round");
    if (rounds > saved || (rounds == saved && saved == fm_json_count(run, "finished_round")))
        return FM_OK;
    return FM_REFUSE(error, "run %zu has already done %s; set rounds above that",
                     fm_json_count(run, "run"), fm_text_amount(saved, "round").text);
}

fm_status fm_resume_experiment(fm_experiment **out, const json_t *run, fm_list assignments,
                               fm_error *error)
{
    FM_TRY(fm_query_check_state(run, error));

    json_t *stored = json_object_get(run, "config");
    FM_OWNED(json_t) *edited = json_deep_copy(stored);
    if (!edited)
        return FM_FAIL(error, "out of memory");
    FM_TRY(fm_experiment_edit(edited, assignments, error));

    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_TRY(fm_experiment_create(&experiment, edited, NULL, error));

    /* Filled in, since an edit may spell the same setting in another way. */
    FM_OWNED(json_t) *filled = fm_experiment_write(experiment);
    if (!filled)
        return FM_FAIL(error, "out of memory");
    FM_TRY(check_only_rounds_differ(stored, filled, error));
    FM_TRY(check_rounds(run, experiment->rounds, error));

    *out = FM_MOVE(experiment);
    return FM_OK;
}

fm_status fm_resume_check(fm_buffer *warnings, const json_t *run, const fm_run_facts *now,
                          fm_error *error)
{
    const size_t number = fm_json_count(run, "run");
    if (strcmp(fm_json_string(run, "data_sha256"), now->data_sha256) != 0)
        return FM_REFUSE(error,
                         "the data has changed since run %zu began; restore it, or start a new run",
                         number);
    if (strcmp(fm_json_string(run, "init_sha256"), now->init_sha256) != 0)
        return FM_REFUSE(
            error,
            "init or local_init has changed since run %zu began; restore it, or start a new run",
            number);

    const char *const facts[][2] = {{"kernels", now->kernels}, {"build", now->build}};
    for (size_t i = 0; i < FM_COUNT(facts); i++) {
        const char *before = fm_json_string(run, facts[i][0]);
        if (strcmp(before, facts[i][1]) != 0)
            fm_buffer_print(warnings,
                            "the run began with %s %s and goes on with %s, so its last bits may "
                            "differ from an unbroken run's\n",
                            facts[i][0], before, facts[i][1]);
    }
    return FM_OK;
}
