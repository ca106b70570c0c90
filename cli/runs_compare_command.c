#include "algorithms/experiment.h"
#include "cli/comparison.h"
#include "cli/differences.h"
#include "cli/parse.h"
#include "cli/selection.h"
#include "data/partition.h"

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

/* What a run reads from files, which may change while its settings stay. */
typedef struct input {
    const char *hash;
    json_t *(*settings_of)(json_t *config); /* a new value, with those that the hash depends on */
} input;

static json_t *data_settings_of(json_t *config)
{
    json_t *data = json_copy(json_object_get(config, "data"));
    json_object_del(data, "holdout");
    if (fm_partition_only_deals(fm_json_string(json_object_get(data, "partition"), "kind")))
        json_object_del(data, "partition");
    return data;
}

static json_t *init_settings_of(json_t *config)
{
    static const char *const keys[] = {"init",  "local_init",  "overrides",
                                       "model", "local_model", "algorithm"};
    json_t *settings = json_object();
    for (size_t i = 0; i < FM_COUNT(keys); i++)
        json_object_set(settings, keys[i], json_object_get(config, keys[i]));
    return settings;
}

static const input INPUTS[] = {{"data_sha256", data_settings_of},
                               {"init_sha256", init_settings_of}};

/* Whether two runs name the same files, and have read different things from them. */
static fm_status find_change(bool *changed, const json_t *runs, input in, fm_error *error)
{
    FM_OWNED(json_t) *hashes = json_object(); /* by settings */
    FM_OWNED(fm_buffer) key = {0};
    *changed = false;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        FM_OWNED(json_t) *settings = in.settings_of(json_object_get(run, "config"));
        fm_buffer_clear(&key);
        fm_json_print(&key, settings);
        FM_TRY(fm_buffer_check(&key, error));

        json_t *hash = json_object_get(run, in.hash);
        const json_t *earlier = json_object_get(hashes, key.data);
        *changed |= earlier && !json_equal(earlier, hash);
        if (json_object_set(hashes, key.data, hash) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

static fm_status add_hashes(json_t *settings, const json_t *runs, input in, fm_error *error)
{
    bool changed;
    FM_TRY(find_change(&changed, runs, in, error));
    for (size_t i = 0; changed && i < json_array_size(runs); i++) {
        const char *whole = fm_json_string(json_array_get(runs, i), in.hash);
        json_t *hash = fm_json_text(fm_phrase_of("%.*s", HASH_DIGITS, whole).text);
        if (json_object_set_new(json_array_get(settings, i), in.hash, hash) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

static fm_status find_differences(json_t **out, const json_t *runs, fm_error *error)
{
    FM_OWNED(json_t) *settings = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (json_array_append_new(settings, setting_of(json_array_get(runs, i))) != 0)
            return FM_FAIL(error, "out of memory");

    for (size_t i = 0; i < FM_COUNT(INPUTS); i++)
        FM_TRY(add_hashes(settings, runs, INPUTS[i], error));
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
