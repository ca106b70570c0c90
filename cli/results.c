#include "cli/results.h"

#include "cli/print.h"
#include "records/queries.h"

#include <math.h>

/* An accuracy, or in regression an RMSE. */
static fm_phrase result_of(const json_t *object, const char *key, bool regression)
{
    const double value = fm_json_real(object, key);
    return regression && isfinite(value) ? fm_text_figure(value) : fm_print_percent(value);
}

void fm_results_print_scores(FILE *stream, const json_t *run)
{
    const json_t *last = json_object_get(run, "last");
    const json_t *best = json_object_get(run, "best");
    const bool rmse = fm_query_regresses(run);

    if (isfinite(fm_json_real(best, "global")))
        fm_print_fact(stream, "global", "%s%s on the test set; best %s, in round %zu",
                      rmse ? "RMSE " : "", result_of(last, "global", rmse).text,
                      result_of(best, "global", rmse).text, fm_json_count(best, "global_round"));

    if (isfinite(fm_json_real(best, "local")))
        fm_print_fact(stream, "local", "%s%s on the holdouts; best %s, with %s from %s to %s",
                      rmse ? "RMSE " : "", result_of(last, "local", rmse).text,
                      result_of(best, "local", rmse).text,
                      fm_text_amount(fm_json_count(best, "nodes"), "node").text,
                      result_of(best, "local_lowest", rmse).text,
                      result_of(best, "local_highest", rmse).text);

    if (isfinite(fm_json_real(run, "epsilon")))
        fm_print_fact(
            stream, "epsilon", "%.4g, at a delta of %g", fm_json_real(run, "epsilon"),
            fm_json_real(json_object_get(json_object_get(run, "config"), "privacy"), "delta"));

    if (isfinite(fm_json_real(run, "staleness")))
        fm_print_fact(stream, "staleness", "%.4g rounds, as the mean of the updates that counted",
                      fm_json_real(run, "staleness"));

    if (isfinite(fm_json_real(run, "distance")))
        fm_print_fact(stream, "distance", "%.4g between the models, at the end",
                      fm_json_real(run, "distance"));

    if (fm_json_count(run, "rejections") > 0)
        fm_print_fact(stream, "rejected", "%s; the table `rejections` says why",
                      fm_text_amount(fm_json_count(run, "rejections"), "update").text);
}

void fm_results_print_traffic(FILE *stream, const json_t *run)
{
    const size_t peer = fm_json_count(run, "bytes_peer");
    fm_print_fact(
        stream, "traffic", "%s up, %s down%s", fm_text_bytes(fm_json_count(run, "bytes_up")).text,
        fm_text_bytes(fm_json_count(run, "bytes_down")).text,
        peer > 0 ? fm_phrase_of(", %s between parties", fm_text_bytes(peer).text).text : "");
}

void fm_results_print(FILE *stream, const json_t *run)
{
    fm_results_print_scores(stream, run);
    if (*fm_json_string(run, "model_sha256"))
        fm_print_fact(stream, "model_sha256", "%s", fm_json_string(run, "model_sha256"));
}
