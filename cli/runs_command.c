#include "cli/command.h"
#include "cli/print.h"
#include "cli/summary.h"
#include "records/queries.h"

/* Longer tables lose their middle; --json has it all. */
enum {
    MOST_ROWS = 40
};

static const fm_column run_columns[] = {
    {"run", "run", FM_AS_COUNT},
    {"name", "name", FM_AS_TEXT},
    {"status", "status", FM_AS_TEXT},
    {"algorithm", "algorithm", FM_AS_TEXT},
    {"seed", "seed", FM_AS_COUNT},
    {"nodes", "nodes", FM_AS_COUNT},
    {"rounds", "rounds", FM_AS_COUNT},
    {"global", "global_accuracy", FM_AS_PERCENT},
    {"local", "local_accuracy", FM_AS_PERCENT},
    {"time", "seconds", FM_AS_SECONDS},
    {"started (UTC)", "started_at", FM_AS_MINUTE},
};

static const fm_column round_columns[] = {
    {"round", "round", FM_AS_COUNT},
    {"lr", "lr", FM_AS_NUMBER},
    {"nodes", "participants", FM_AS_COUNT},
    {"loss", "train_loss", FM_AS_LOSS},
    {"local", "local_accuracy", FM_AS_PERCENT},
    {"meme", "meme_accuracy", FM_AS_PERCENT},
    {"global", "global_accuracy", FM_AS_PERCENT},
    {"time", "seconds", FM_AS_SECONDS},
    {"virtual", "virtual_seconds", FM_AS_SECONDS},
};

static const fm_column node_columns[] = {
    {"node", "node", FM_AS_COUNT},           {"holdout rows", "holdout_rows", FM_AS_COUNT},
    {"last", "accuracy", FM_AS_PERCENT},     {"best", "best_accuracy", FM_AS_PERCENT},
    {"in round", "best_round", FM_AS_COUNT},
};

static fm_status list(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(json_t) *runs = NULL;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(fm_query_runs(&runs, db, error));

    if (arguments->json)
        return fm_print_json(runs, error);
    if (json_array_size(runs) > 0)
        fm_print_table(runs, run_columns, FM_COUNT(run_columns));
    return FM_OK;
}

const fm_command fm_command_runs_list = {
    .name = "runs list",
    .summary = "list the recorded runs",
    .details =
        "Lists the runs in a database. \"global\" is the last global model's accuracy on the test "
        "set, and \"local\" that of the nodes' own models on their holdouts, pooled.",
    .examples = "  fedmeme runs list\n"
                "  fedmeme runs list --db other.db --json\n",
    .flags = (const fm_flag *const[]){&fm_flag_db, &fm_flag_json, &fm_flag_help, NULL},
    .run = list,
};

static void print_abridged(const json_t *rows, const fm_column *columns, size_t count)
{
    const size_t total = json_array_size(rows);
    if (total == 0)
        return;

    FM_OWNED(json_t) *shown = json_array();
    for (size_t i = 0; i < total; i++)
        if (i < MOST_ROWS / 2 || i + MOST_ROWS / 2 >= total)
            json_array_append(shown, json_array_get(rows, i));

    printf("\n");
    fm_print_table(shown, columns, count);
    if (total > MOST_ROWS)
        printf("(the first and last %d of %s; --json has all)\n", MOST_ROWS / 2,
               fm_text_count(total).text);
}

static fm_status print_run(const json_t *run, fm_error *error)
{
    printf("Run %zu: ", fm_json_count(run, "run"));
    fm_print_plain(stdout, fm_json_string(run, "name"));
    printf("\n");

    fm_print_fact(
        stdout, "status", "%s after %s, in %s; started %.19s UTC", fm_json_string(run, "status"),
        fm_text_amount(fm_json_count(run, "rounds"), "round").text,
        fm_text_seconds(fm_json_real(run, "seconds")).text, fm_json_string(run, "started_at"));
    if (*fm_json_string(run, "error"))
        fm_print_fact(stdout, "error", "%s", fm_json_string(run, "error"));
    if (fm_json_count(run, "checkpoint_round") < fm_json_count(run, "rounds"))
        fm_print_fact(stdout, "checkpoint", "after round %zu",
                      fm_json_count(run, "checkpoint_round"));

    FM_TRY(fm_summarize_settings(run, error));
    fm_print_fact(stdout, "traffic", "%s up, %s down",
                  fm_text_bytes(fm_json_count(run, "bytes_up")).text,
                  fm_text_bytes(fm_json_count(run, "bytes_down")).text);
    fm_print_fact(stdout, "build", "%s, %s kernels", fm_json_string(run, "build"),
                  fm_json_string(run, "kernels"));
    fm_print_fact(stdout, "data_sha256", "%s", fm_json_string(run, "data_sha256"));
    fm_summarize_results(stdout, run);

    print_abridged(json_object_get(run, "by_round"), round_columns, FM_COUNT(round_columns));
    print_abridged(json_object_get(run, "by_node"), node_columns, FM_COUNT(node_columns));
    return FM_OK;
}

static fm_status show(const fm_arguments *arguments, fm_error *error)
{
    size_t number;
    FM_TRY(fm_arguments_run(&number, arguments, error));

    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(json_t) *run = NULL;
    FM_OWNED(json_t) *rounds = NULL;
    FM_OWNED(json_t) *nodes = NULL;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(fm_query_run(&run, db, number, error));
    FM_TRY(fm_query_rounds(&rounds, db, number, error));
    FM_TRY(fm_query_nodes(&nodes, db, number, error));

    if (json_object_set(run, "by_round", rounds) != 0 ||
        json_object_set(run, "by_node", nodes) != 0)
        return FM_FAIL(error, "out of memory");
    return arguments->json ? fm_print_json(run, error) : print_run(run, error);
}

const fm_command fm_command_runs_show = {
    .name = "runs show",
    .operand = "RUN",
    .summary = "show a run's settings, rounds and nodes",
    .details =
        "Shows one run, also while it is running. In the table of rounds, \"loss\" is the training "
        "loss of the nodes' local models, or without those of their memes; \"local\" and \"meme\" "
        "are "
        "accuracies on the holdouts of the nodes that were evaluated, pooled; and \"global\" is on "
        "the test set.",
    .examples = "  fedmeme runs show 1\n"
                "  fedmeme runs show 1 --json\n",
    .flags = (const fm_flag *const[]){&fm_flag_db, &fm_flag_json, &fm_flag_help, NULL},
    .run = show,
};
