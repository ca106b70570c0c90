#include "cli/outcome.h"

#include "cli/print.h"
#include "cli/results.h"
#include "records/edits.h"
#include "records/queries.h"

#include <string.h>

fm_status fm_outcome_request(fm_run_request *request, const fm_arguments *arguments,
                             const fm_command *command, fm_error *error)
{
    if (!arguments->operand == !arguments->resume)
        return FM_REFUSE(error,
                         "give either an EXPERIMENT file or --resume RUN; see `fedmeme %s --help`",
                         command->name);

    *request = (fm_run_request){arguments->operand, arguments->resume, arguments->set,
                                .db = arguments->db, .threads = arguments->threads};
    return FM_OK;
}

fm_status fm_outcome_annotate(fm_db *db, size_t run, const fm_arguments *arguments, fm_error *error)
{
    const fm_annotation annotation = {arguments->note, .tags = arguments->add_tag};
    return fm_edit_annotate(db, &run, 1, annotation, error);
}

static fm_status print_json(const json_t *run, const char *status, double seconds, fm_error *error)
{
    static const char *const copied[] = {
        "virtual_seconds", "global_accuracy", "local_accuracy", "global_rmse", "local_rmse",
        "global_auc",      "local_auc",       "global_ndcg",    "local_ndcg",  "epsilon",
        "staleness",       "distance",        "bytes_up",       "bytes_down",  "bytes_peer",
        "model_sha256",    "best_round"};

    FM_OWNED(json_t) *result =
        json_pack("{sO ss sO sf}", "run", json_object_get(run, "run"), "status", status, "rounds",
                  json_object_get(run, "rounds"), "seconds", seconds);
    for (size_t i = 0; i < FM_COUNT(copied); i++)
        if (json_object_set(result, copied[i], json_object_get(run, copied[i])) != 0)
            return FM_FAIL(error, "out of memory");
    return fm_print_json(result, error);
}

static void print_text(FILE *stream, const json_t *run, const char *status, double seconds)
{
    const double virtual_seconds = fm_json_real(run, "virtual_seconds");
    fprintf(
        stream, "Run %zu %s after %s, in %s%s.\n", fm_json_count(run, "run"), status,
        fm_text_amount(fm_json_count(run, "rounds"), "round").text, fm_text_seconds(seconds).text,
        isfinite(virtual_seconds)
            ? fm_phrase_of("; %s on the virtual clock", fm_text_seconds(virtual_seconds).text).text
            : "");
    if (fm_json_count(run, "bytes_peer") > 0)
        fm_results_print_traffic(stream, run);
    fm_results_print(stream, run);
}

static fm_status print_result(const fm_run *run, fm_status outcome, double seconds,
                              const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(json_t) *record = NULL;
    FM_TRY(fm_query_run(&record, run->db, fm_recorder_run(run->recorder), error));

    const char *status = outcome == FM_OK        ? "finished"
                         : outcome == FM_STOPPED ? "interrupted"
                                                 : "failed";
    if (!arguments->log_json)
        fprintf(stderr, "\n");
    if (!arguments->json || !arguments->log_json)
        print_text(arguments->json ? stderr : stdout, record, status, seconds);
    return arguments->json ? print_json(record, status, seconds, error) : FM_OK;
}

static void explain_resume(const fm_run *run, fm_list plugins, fm_error *error)
{
    FM_OWNED(fm_buffer) flag = {0};
    if (strcmp(run->request.db, fm_flag_db.fallback) != 0) {
        fm_buffer_print(&flag, " --db ");
        fm_print_quoted(&flag, run->request.db);
    }
    for (size_t i = 0; i < plugins.count; i++) {
        fm_buffer_print(&flag, " --plugin ");
        fm_print_quoted(&flag, ((const char *const *)plugins.items)[i]);
    }
    fm_error_set(error, "stopped; to go on: fedmeme sim --resume %zu%s",
                 fm_recorder_run(run->recorder), fm_buffer_text(&flag));
}

fm_status fm_outcome_tell(const fm_run *run, fm_status outcome, double seconds,
                          const fm_arguments *arguments, fm_error *error)
{
    if (outcome == FM_OK)
        return print_result(run, outcome, seconds, arguments, error);

    if (outcome == FM_STOPPED && strcmp(run->mode, FM_SIMULATED) == 0)
        explain_resume(run, arguments->plugin, error);

    /* Why the run failed matters more than why its result cannot be shown. */
    fm_error unshown;
    (void)print_result(run, outcome, seconds, arguments, &unshown);
    return outcome;
}
