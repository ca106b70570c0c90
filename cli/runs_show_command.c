#include "cli/parse.h"
#include "cli/plot.h"
#include "cli/results.h"
#include "cli/summary.h"
#include "records/queries.h"

#include <string.h>

enum {
    MOST_ROWS = 40, /* a longer table loses its middle */
    SCORE_LINES = 8,
    LOSS_LINES = 5,
};

static const fm_column round_columns[] = {
    {"round", "round", FM_AS_COUNT},
    {"lr", "lr", FM_AS_NUMBER},
    {"nodes", "participants", FM_AS_COUNT},
    {"loss", "train_loss", FM_AS_LOSS},
    {"local", "local_accuracy", FM_AS_PERCENT},
    {"meme", "meme_accuracy", FM_AS_PERCENT},
    {"global", "global_accuracy", FM_AS_PERCENT},
    {"local RMSE", "local_rmse", FM_AS_FIGURE},
    {"meme RMSE", "meme_rmse", FM_AS_FIGURE},
    {"global RMSE", "global_rmse", FM_AS_FIGURE},
    {"local AUC", "local_auc", FM_AS_FIGURE},
    {"global AUC", "global_auc", FM_AS_FIGURE},
    {"local NDCG", "local_ndcg", FM_AS_FIGURE},
    {"global NDCG", "global_ndcg", FM_AS_FIGURE},
    {"time", "seconds", FM_AS_SECONDS},
    {"virtual", "virtual_seconds", FM_AS_SECONDS},
    {"up", "bytes_up", FM_AS_BYTES},
    {"down", "bytes_down", FM_AS_BYTES},
    {"between", "bytes_peer", FM_AS_BYTES},
    {"epsilon", "epsilon", FM_AS_FIGURE},
    {"staleness", "staleness", FM_AS_NUMBER},
    {"distance", "distance", FM_AS_NUMBER},
};

static const fm_column node_columns[] = {
    {"node", "node", FM_AS_COUNT},
    {"name", "name", FM_AS_TEXT},
    {"holdout rows", "holdout_rows", FM_AS_COUNT},
    {"last", "accuracy", FM_AS_PERCENT},
    {"best", "best_accuracy", FM_AS_PERCENT},
    {"last RMSE", "rmse", FM_AS_FIGURE},
    {"best RMSE", "best_rmse", FM_AS_FIGURE},
    {"last AUC", "auc", FM_AS_FIGURE},
    {"best AUC", "best_auc", FM_AS_FIGURE},
    {"last NDCG", "ndcg", FM_AS_FIGURE},
    {"best NDCG", "best_ndcg", FM_AS_FIGURE},
    {"best loss", "best_loss", FM_AS_FIGURE},
    {"in round", "best_round", FM_AS_COUNT},
};

static const fm_column accuracy_curves[] = {
    {"local accuracy", "local_accuracy", FM_AS_PERCENT},
    {"meme accuracy", "meme_accuracy", FM_AS_PERCENT},
    {"global accuracy", "global_accuracy", FM_AS_PERCENT},
};

static const fm_column rmse_curves[] = {
    {"local RMSE", "local_rmse", FM_AS_FIGURE},
    {"meme RMSE", "meme_rmse", FM_AS_FIGURE},
    {"global RMSE", "global_rmse", FM_AS_FIGURE},
};

static const fm_column auc_curves[] = {
    {"local AUC", "local_auc", FM_AS_FIGURE},
    {"global AUC", "global_auc", FM_AS_FIGURE},
};

static const fm_column ndcg_curves[] = {
    {"local NDCG", "local_ndcg", FM_AS_FIGURE},
    {"global NDCG", "global_ndcg", FM_AS_FIGURE},
};

static const fm_column loss_curve = {"training loss", "train_loss", FM_AS_FIGURE};

static void print_abridged(const json_t *rows, const fm_column *columns, size_t count,
                           const char *remedy)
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
        printf("(the first and last %d of %s; %s has all)\n", MOST_ROWS / 2,
               fm_text_count(total).text, remedy);
}

static void print_annotations(const json_t *run)
{
    const json_t *tags = json_object_get(run, "tags");
    FM_OWNED(fm_buffer) line = {0};
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *tag = json_string_value(json_array_get(tags, i));
        fm_buffer_print(&line, "%s%s", i > 0 ? ", " : "", tag ? tag : "?");
    }
    if (line.size > 0)
        fm_print_fact(stdout, "tags", "%s", fm_buffer_text(&line));

    const char *label = "note";
    for (const char *at = fm_json_string(run, "note"); *at; label = "") {
        const size_t length = strcspn(at, "\r\n");
        fm_print_fact(stdout, label, "%.*s", (int)length, at);
        at += length + strspn(at + length, "\r\n");
    }
}

static fm_status print_facts(const json_t *run, fm_error *error)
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
    print_annotations(run);

    FM_TRY(fm_summarize_settings(run, error));
    fm_results_print_traffic(stdout, run);
    fm_print_fact(stdout, "build", "%s, %s kernels", fm_json_string(run, "build"),
                  fm_json_string(run, "kernels"));
    fm_print_fact(stdout, "data_sha256", "%s", fm_json_string(run, "data_sha256"));
    fm_results_print(stdout, run);
    return FM_OK;
}

static void explain_tuning(const json_t *run)
{
    const json_t *nodes = json_object_get(run, "by_node");
    const size_t rounds = fm_json_count(run, "rounds");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        if (fm_json_count(json_array_get(nodes, i), "best_round") > rounds) {
            printf("(Round %zu is the fine-tuning.)\n", rounds + 1);
            return;
        }
    }
}

static fm_status print_run(const json_t *run, fm_error *error)
{
    FM_TRY(print_facts(run, error));

    const json_t *rounds = json_object_get(run, "by_round");
    fm_plot_print(rounds, accuracy_curves, FM_COUNT(accuracy_curves), SCORE_LINES);
    fm_plot_print(rounds, rmse_curves, FM_COUNT(rmse_curves), SCORE_LINES);
    fm_plot_print(rounds, auc_curves, FM_COUNT(auc_curves), SCORE_LINES);
    fm_plot_print(rounds, ndcg_curves, FM_COUNT(ndcg_curves), SCORE_LINES);
    fm_plot_print(rounds, &loss_curve, 1, LOSS_LINES);

    print_abridged(rounds, round_columns, FM_COUNT(round_columns), "--format csv");
    print_abridged(json_object_get(run, "by_node"), node_columns, FM_COUNT(node_columns),
                   "--nodes");
    explain_tuning(run);
    return FM_OK;
}

static fm_status show(const fm_arguments *arguments, fm_error *error)
{
    size_t number;
    FM_TRY(fm_arguments_run(&number, arguments, error));

    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(json_t) *run = NULL;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(fm_query_run_in_full(&run, db, number, error));

    const fm_style style = fm_arguments_style(arguments);
    const json_t *nodes = json_object_get(run, "by_node");
    if (arguments->by_node && json_array_size(nodes) == 0)
        fprintf(stderr, "No node has a score: that takes a data.holdout, and an evaluated round in "
                        "which an update counted.\n");
    if (arguments->by_node)
        return fm_print_rows(nodes, node_columns, FM_COUNT(node_columns), style, error);
    if (style == FM_STYLE_TABLE)
        return print_run(run, error);
    if (style == FM_STYLE_JSON)
        return fm_print_json(run, error);
    return fm_print_rows(json_object_get(run, "by_round"), round_columns, FM_COUNT(round_columns),
                         style, error);
}

static const fm_flag nodes_flag = {"--nodes", STORED_IN(by_node, switch),
                                   .help = "only the table of nodes, in full"};

const fm_command fm_command_runs_show = {
    .name = "runs show",
    .operand = "RUN",
    .summary = "show a run's settings, curves, rounds and nodes",
    .details =
        "Shows one run, also while it is running. In the table of rounds, \"loss\" is the training "
        "loss of the nodes' local models, or without those of their memes; \"local\" and \"meme\" "
        "are on the holdouts of the nodes that were evaluated, pooled; and \"global\" is on the "
        "test set.\n\n"
        "CSV and Markdown are the table of rounds alone, in full. JSON has everything.",
    .examples = "  fedmeme runs show 1\n"
                "  fedmeme runs show 1 --format csv > rounds.csv\n",
    .flags = (const fm_flag *const[]){&nodes_flag, &fm_flag_db, &fm_flag_format, &fm_flag_json,
                                      &fm_flag_plugin, &fm_flag_help, NULL},
    .run = show,
};
