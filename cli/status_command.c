#include "base/file.h"
#include "cli/command.h"
#include "cli/print.h"
#include "cli/table.h"
#include "records/queries.h"
#include "records/recorder.h"

#include <string.h>

static const fm_column columns[] = {
    {"node", "node", FM_AS_COUNT},
    {"name", "name", FM_AS_NAME},
    {"status", "status", FM_AS_TEXT},
    {"silent for", "silent_seconds", FM_AS_SECONDS},
    {"last heard (UTC)", "heard_at", FM_AS_SECOND},
    {"rows", "train_rows", FM_AS_COUNT},
    {"last round", "last_round", FM_AS_COUNT},
    {"rejected", "rejections", FM_AS_COUNT},
    {"address", "address", FM_AS_TEXT},
    {"listens at", "url", FM_AS_TEXT},
};

static const fm_column shard_columns[] = {
    {"shard", "shard", FM_AS_COUNT},
    {"name", "name", FM_AS_NAME},
    {"status", "status", FM_AS_TEXT},
    {"silent for", "silent_seconds", FM_AS_SECONDS},
    {"last heard (UTC)", "heard_at", FM_AS_SECOND},
    {"last round", "last_round", FM_AS_COUNT},
    {"listens at", "url", FM_AS_TEXT},
};

static bool any_listens(const json_t *nodes)
{
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (*fm_json_string(json_array_get(nodes, i), "url"))
            return true;
    return false;
}

static void print_parties(json_t *nodes, json_t *shards)
{
    if (json_array_size(nodes) > 0) {
        printf("\n");
        fm_print_table(nodes, columns, FM_COUNT(columns) - !any_listens(nodes));
    }
    if (json_array_size(shards) > 0) {
        printf("\n");
        fm_print_table(shards, shard_columns, FM_COUNT(shard_columns));
    }
}

static fm_status find_run(json_t **run, fm_db *db, const fm_arguments *arguments, fm_error *error)
{
    size_t number;
    FM_TRY(arguments->operand ? fm_arguments_run(&number, arguments, error)
                              : fm_query_last_run(&number, db, FM_DEPLOYED, error));
    if (number == 0)
        return FM_REFUSE(error,
                         "%s has no run of an aggregator; name its database with --db, or see what "
                         "this one has with `fedmeme runs list --db %s`",
                         arguments->db, arguments->db);

    FM_TRY(fm_query_run(run, db, number, error));
    if (strcmp(fm_json_string(*run, "mode"), FM_DEPLOYED) != 0)
        return FM_REFUSE(error, "run %zu is not an aggregator's; `fedmeme runs show` shows it",
                         number);
    return FM_OK;
}

/* "3 of 4 nodes have joined", and of a live run, how many are there if some are not. */
static void print_attendance(const json_t *nodes, size_t planned, bool is_running)
{
    size_t here = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const char *status = fm_json_string(json_array_get(nodes, i), "status");
        here += strcmp(status, "idle") == 0 || strcmp(status, "working") == 0;
    }

    printf("%zu of %s have joined", json_array_size(nodes), fm_text_amount(planned, "node").text);
    if (is_running && here < json_array_size(nodes))
        printf(", and %zu %s here", here, here == 1 ? "is" : "are");
    printf(".\n");
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    if (!fm_file_exists(arguments->db))
        return FM_REFUSE(error,
                         "there is no database %s; name the aggregator's with --db, which under "
                         "systemd is /var/lib/fedmeme/aggregator/runs.db",
                         arguments->db);

    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(json_t) *found = NULL;
    FM_OWNED(json_t) *nodes = NULL;
    FM_OWNED(json_t) *shards = NULL;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(find_run(&found, db, arguments, error));
    FM_TRY(fm_query_registry(&nodes, db, fm_json_count(found, "run"), "node", error));
    FM_TRY(fm_query_registry(&shards, db, fm_json_count(found, "run"), "shard", error));

    const json_t *config = json_object_get(found, "config");
    if (arguments->json) {
        FM_OWNED(json_t) *status = json_pack(
            "{sO sO sO sO sO sO sO}", "run", json_object_get(found, "run"), "status",
            json_object_get(found, "status"), "rounds", json_object_get(found, "checkpoint_round"),
            "planned_rounds", json_object_get(config, "rounds"), "planned_nodes",
            json_object_get(config, "nodes"), "nodes", nodes, "shards", shards);
        return fm_print_json(status, error);
    }

    const char *status = fm_json_string(found, "status");
    printf("Run %zu: ", fm_json_count(found, "run"));
    fm_print_plain(stdout, fm_json_string(found, "name"));
    printf(", %s, after %zu of %s; ", status, fm_json_count(found, "checkpoint_round"),
           fm_text_amount(fm_json_count(config, "rounds"), "round").text);
    print_attendance(nodes, fm_json_count(config, "nodes"), strcmp(status, "running") == 0);

    if (strcmp(status, "running") != 0 && strcmp(status, "finished") != 0)
        printf("No aggregator is running it, so its nodes are shown as they were last seen.\n");
    print_parties(nodes, shards);
    return FM_OK;
}

const fm_command fm_command_status = {
    .name = "status",
    .operand = "[RUN]",
    .summary = "list a deployed run's nodes, and when each was last heard",
    .details = "Lists the nodes and shards of RUN, by default the latest of an aggregator, from "
               "its database, which is at most a second behind. A node is idle, working, lost (its "
               "lease has run out), left, revoked, or finished.",
    .examples = "  fedmeme status\n"
                "  fedmeme status 2 --db /var/lib/fedmeme/aggregator/runs.db --json\n",
    .flags = (const fm_flag *const[]){&fm_flag_db, &fm_flag_json, &fm_flag_help, NULL},
    .run = run,
};
