#include "algorithms/experiment.h"
#include "cli/comparison.h"
#include "cli/differences.h"
#include "cli/parse.h"
#include "cli/selection.h"

#include <string.h>

enum {
    HASH_DIGITS = 8
};

/* A new object with all that makes the run's setting: not its name or seed, but how it ran. */
static json_t *setting_of(const json_t *run)
{
    FM_OWNED(json_t) *config = json_copy(json_object_get(run, "config"));
    json_object_del(config, "name");
    json_object_del(config, "seed");
    return json_object_set(config, "mode", json_object_get(run, "mode")) == 0 ? FM_MOVE(config)
                                                                              : NULL;
}

/* Whether some file changed between two runs that name the same data. */
static bool data_has_changed(const json_t *runs)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const json_t *data = json_object_get(json_object_get(run, "config"), "data");
        for (size_t j = i; j-- > 0;) {
            const json_t *other = json_array_get(runs, j);
            if (!json_equal(data, json_object_get(json_object_get(other, "config"), "data")))
                continue;
            if (strcmp(fm_json_string(run, "data_sha256"), fm_json_string(other, "data_sha256")) !=
                0)
                return true;
            break;
        }
    }
    return false;
}

static fm_status find_differences(json_t **out, const json_t *runs, fm_error *error)
{
    const bool changed = data_has_changed(runs);
    FM_OWNED(json_t) *settings = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const fm_phrase hash =
            fm_phrase_of("%.*s", HASH_DIGITS, fm_json_string(run, "data_sha256"));

        FM_OWNED(json_t) *setting = setting_of(run);
        if ((changed &&
             json_object_set_new(setting, "data_sha256", fm_json_text(hash.text)) != 0) ||
            json_array_append(settings, setting) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return fm_differences_find(out, settings, error);
}

/* So that runs of different releases do not differ in the keys that only one has recorded. */
static fm_status refresh_config(json_t *run, fm_error *error)
{
    json_t *config;
    FM_TRY(fm_experiment_refresh(&config, json_object_get(run, "config"), error));
    return json_object_set_new(run, "config", config) == 0 ? FM_OK
                                                           : FM_FAIL(error, "out of memory");
}

static fm_status read_runs(json_t **out, fm_db *db, const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_selection) selection = {0};
    FM_TRY(fm_selection_choose(&selection, db, arguments, error));
    if (selection.count == 0)
        return FM_REFUSE(error, "no run in %s matches; `fedmeme runs list` shows them",
                         arguments->db);

    FM_OWNED(json_t) *runs = json_array();
    for (size_t i = 0; i < selection.count; i++) {
        json_t *run;
        FM_TRY(fm_query_run(&run, db, selection.runs[i], error));
        if (json_array_append_new(runs, run) != 0)
            return FM_FAIL(error, "out of memory");
        FM_TRY(refresh_config(run, error));
    }

    *out = FM_MOVE(runs);
    return FM_OK;
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(json_t) *runs = NULL;
    FM_OWNED(json_t) *differences = NULL;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(read_runs(&runs, db, arguments, error));
    FM_TRY(find_differences(&differences, runs, error));

    FM_OWNED(json_t) *rows = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++)
        FM_TRY(fm_result_add(rows, db, json_array_get(runs, i), json_array_get(differences, i),
                             arguments, error));
    return arguments->mean ? fm_comparison_print_means(rows, arguments, error)
                           : fm_comparison_print_runs(rows, arguments, error);
}

static const fm_flag mean_flag = {
    "--mean", STORED_IN(mean, switch),
    .help = "a line for each setting, with the mean and standard deviation over its seeds"};

const fm_command fm_command_runs_compare = {
    .name = "runs compare",
    .operand = "[RUN]...",
    .summary = "set runs side by side, with the settings that differ",
    .details = "Shows the settings in which runs differ, and their last and best accuracies, "
               "AUCs, RMSEs or NDCGs. \"global\" is on the test set, and \"local\" is of the "
               "nodes' own models on their holdouts, pooled. \"worst tenth\" is the mean of the "
               "tenth of the nodes that ended worst.\n\n" FM_SELECTION_HELP,
    .examples = "  fedmeme runs compare 1 2\n"
                "  fedmeme runs compare --tag paper --mean --target 80% --format markdown\n",
    .flags = (const fm_flag *const[]){&mean_flag, &fm_flag_target, FM_SELECTION_FLAGS, &fm_flag_db,
                                      &fm_flag_format, &fm_flag_json, &fm_flag_help, NULL},
    .run = run,
};
