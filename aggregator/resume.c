#include "aggregator/resume.h"

#include "algorithms/plugin.h"
#include "base/text.h"

#include <string.h>

static fm_status read_candidate(fm_experiment **out, const json_t *candidate, fm_error *error)
{
    FM_OWNED(json_t) *config = NULL;
    FM_TRY(fm_json_parse_text(&config, fm_json_string(candidate, "config"), error));
    return fm_experiment_create(out, config, NULL, error);
}

fm_status fm_resume_find(size_t *run, const json_t *candidates, const json_t *wanted,
                         fm_resume_essence *essence, const void *context, fm_error *error)
{
    *run = 0;
    for (size_t i = 0; i < json_array_size(candidates) && *run == 0; i++) {
        const json_t *candidate = json_array_get(candidates, i);

        /* What this build cannot read is not the experiment that it has read. */
        FM_OWNED(fm_experiment) *experiment = NULL;
        const fm_status status = read_candidate(&experiment, candidate, error);
        if (status == FM_INVALID)
            continue;
        FM_TRY(status);

        FM_OWNED(json_t) *found = essence(experiment, context);
        if (!found || !wanted)
            return FM_FAIL(error, "out of memory");
        *run = json_equal(found, wanted) ? fm_json_count(candidate, "run") : 0;
    }
    return FM_OK;
}

fm_status fm_resume_check_run(const json_t *run, const char *mode, fm_error *error)
{
    const char *own = fm_json_string(run, "mode");
    if (strcmp(own, mode) != 0)
        return FM_REFUSE(error, "run %zu is one of `fedmeme %s`, and only that can go on with it",
                         fm_json_count(run, "run"),
                         strcmp(own, FM_SIMULATED) == 0  ? "sim"
                         : strcmp(own, FM_DEPLOYED) == 0 ? "aggregator"
                                                         : own);
    if (fm_json_count(run, "diverged"))
        return FM_REFUSE(error,
                         "run %zu diverged in round %zu, and cannot go on; start a new one, with a "
                         "lower lr.base or with train.clip",
                         fm_json_count(run, "run"), fm_json_count(run, "checkpoint_round"));
    return FM_OK;
}

/* The first key that differs, but for those that may; or NULL. */
static const char *forbidden_change(json_t *stored, json_t *edited)
{
    json_t *const sides[] = {edited, stored};
    for (size_t i = 0; i < FM_COUNT(sides); i++) {
        for (void *at = json_object_iter(sides[i]); at; at = json_object_iter_next(sides[i], at)) {
            const char *key = json_object_iter_key(at);
            if (strcmp(key, "rounds") != 0 && strcmp(key, "attendance") != 0 &&
                !json_equal(json_object_get(edited, key), json_object_get(stored, key)))
                return key;
        }
    }
    return NULL;
}

fm_status fm_resume_check_rounds(const json_t *run, size_t rounds, fm_error *error)
{
    const size_t saved = fm_json_count(run, "checkpoint_round");
    if (fm_json_count(run, "out_of_patience") &&
        rounds != fm_json_count(json_object_get(run, "config"), "rounds"))
        return FM_REFUSE(error,
                         "run %zu ended by eval.patience in round %zu, as it would with more "
                         "rounds; start a new one with more patience",
                         fm_json_count(run, "run"), saved);

    /* A run's last round is evaluated, so it cannot end on a round that it has passed. */
    const bool was_last = saved == fm_json_count(run, "finished_round") ||
                          saved == fm_json_count(json_object_get(run, "config"), "rounds");
    if (rounds > saved || (rounds == saved && was_last))
        return FM_OK;
    return FM_REFUSE(error, "run %zu has already done %s; set rounds above that",
                     fm_json_count(run, "run"), fm_text_amount(saved, "round").text);
}

/* A deployed round is committed once its noise is drawn, which is before it counts as finished. */
static fm_status check_spending(const json_t *run, const fm_experiment *experiment, fm_error *error)
{
    if (!fm_privacy_is_on(&experiment->privacy) ||
        strcmp(fm_json_string(run, "mode"), FM_DEPLOYED) != 0)
        return FM_OK;

    const double planned = fm_experiment_epsilon(experiment, experiment->rounds);
    const double with_next = fm_experiment_epsilon(experiment, experiment->rounds + 1);

    /* Halfway, as another machine may round otherwise. */
    if (fm_json_real(run, "epsilon") > (planned + with_next) / 2)
        return FM_REFUSE(error, "run %zu has already drawn the noise of round %zu; raise rounds",
                         fm_json_count(run, "run"), experiment->rounds + 1);
    return FM_OK;
}

/* With every default filled in, since the same setting can be spelt in several ways. */
static fm_status read_config(fm_experiment **out, json_t **filled, const json_t *run,
                             fm_list assignments, fm_error *error)
{
    FM_OWNED(json_t) *config = json_deep_copy(json_object_get(run, "config"));
    if (!config)
        return FM_FAIL(error, "out of memory");
    FM_TRY(fm_experiment_edit(config, assignments, error));
    FM_TRY(fm_experiment_create(out, config, NULL, error));

    *filled = fm_experiment_write(*out);
    return *filled ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_resume_experiment(fm_experiment **out, const json_t *run, fm_list assignments,
                               fm_error *error)
{
    FM_OWNED(fm_experiment) *stored = NULL;
    FM_OWNED(fm_experiment) *edited = NULL;
    FM_OWNED(json_t) *before = NULL;
    FM_OWNED(json_t) *after = NULL;
    FM_TRY(read_config(&stored, &before, run, (fm_list){0}, error));
    FM_TRY(read_config(&edited, &after, run, assignments, error));

    const char *key = forbidden_change(before, after);
    if (key)
        return FM_REFUSE(error,
                         "--set may change only rounds and attendance.* when a run is resumed, and "
                         "not %s; start a new run for that",
                         key);
    FM_TRY(fm_resume_check_rounds(run, edited->rounds, error));
    FM_TRY(check_spending(run, edited, error));

    *out = FM_MOVE(edited);
    return FM_OK;
}

/* A decay that ends with the run stays where it first ended, as it does under --resume. */
static void keep_end_of_decay(json_t *asked, const json_t *stored)
{
    json_t *end = json_object_get(json_object_get(json_object_get(asked, "lr"), "decay"), "rounds");
    const size_t first =
        fm_json_count(json_object_get(json_object_get(stored, "lr"), "decay"), "rounds");
    if (first > 0 && json_equal(end, json_object_get(asked, "rounds")))
        json_integer_set(end, (json_int_t)first);
}

fm_status fm_resume_as_asked(fm_experiment **out, const json_t *run, const fm_experiment *asked,
                             fm_error *error)
{
    FM_OWNED(fm_experiment) *stored = NULL;
    FM_OWNED(json_t) *before = NULL;
    FM_TRY(read_config(&stored, &before, run, (fm_list){0}, error));

    FM_OWNED(json_t) *after = fm_experiment_write(asked);
    if (!after)
        return FM_FAIL(error, "out of memory");
    keep_end_of_decay(after, before);

    const char *key = forbidden_change(before, after);
    if (key)
        return FM_REFUSE(error,
                         "--continue: the experiment differs from that of run %zu in %s, and only "
                         "rounds and attendance.* may; for a new run, give it another name than "
                         "\"%s\"",
                         fm_json_count(run, "run"), key, asked->name);

    FM_OWNED(fm_experiment) *edited = NULL;
    FM_TRY(fm_experiment_create(&edited, after, NULL, error));
    FM_TRY(fm_resume_check_rounds(run, edited->rounds, error));
    FM_TRY(check_spending(run, edited, error));

    *out = FM_MOVE(edited);
    return FM_OK;
}

fm_status fm_resume_check_inputs(fm_buffer *warnings, const json_t *run, const fm_run_facts *now,
                                 fm_error *error)
{
    const size_t number = fm_json_count(run, "run");
    if (strcmp(fm_json_string(run, "data_sha256"), now->data_sha256) != 0)
        return FM_REFUSE(error,
                         "the data has changed since run %zu began; restore it, or start a new run",
                         number);
    if (strcmp(fm_json_string(run, "init_sha256"), now->init_sha256) != 0)
        return FM_REFUSE(error,
                         "init, local_init or devices.trace has changed since run %zu began; "
                         "restore it, or start a new run",
                         number);

    if (fm_plugin_differs(fm_json_string(run, "build"), now->build)) {
        fm_buffer_print(warnings,
                        "the plugin of %s has changed since the run began; if it now computes "
                        "something else, start a new run\n",
                        now->algorithm);
        return FM_OK;
    }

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
