#include "cli/results.h"

#include "cli/print.h"
#include "records/queries.h"

#include <math.h>

static fm_phrase result_of(const json_t *object, const char *key, fm_criterion criterion)
{
    const double value = fm_json_real(object, key);
    return criterion != FM_BY_ACCURACY && isfinite(value) ? fm_text_figure(value)
                                                          : fm_print_percent(value);
}

/* "84.31%", "RMSE 1.234", or with the others that there are, "AUC 0.9120 (accuracy 84.31%)". */
static fm_phrase last_result(const json_t *run, const char *whose)
{
    const json_t *last = json_object_get(run, "last");
    const fm_criterion own = fm_query_criterion(run);
    fm_phrase text = result_of(last, whose, own);
    if (own == FM_BY_NDCG)
        return fm_phrase_of(
            "NDCG@%zu %s",
            fm_json_count(json_object_get(json_object_get(run, "config"), "eval"), "k"), text.text);
    if (own != FM_BY_ACCURACY)
        text = fm_phrase_of("%s %s", fm_criterion_title(own), text.text);

    for (fm_criterion other = FM_BY_ACCURACY; other < FM_BY_LOSS; other++) {
        const fm_phrase key = fm_phrase_of("%s_%s", whose, fm_criterion_name(other));
        if (other != own && isfinite(fm_json_real(last, key.text)))
            text = fm_phrase_of("%s (%s %s)", text.text, fm_criterion_title(other),
                                result_of(last, key.text, other).text);
    }
    return text;
}

/* Of the nodes' best scores. One node, as in a peer's records, has none. */
static fm_phrase spread_of(const json_t *best, fm_criterion by)
{
    const size_t nodes = fm_json_count(best, "nodes");
    if (nodes == 1)
        return (fm_phrase){0};
    return fm_phrase_of(", with %s from %s to %s", fm_text_amount(nodes, "node").text,
                        result_of(best, "local_lowest", by).text,
                        result_of(best, "local_highest", by).text);
}

/* Nodes that were never drawn, hold nothing out or have diverged have no score. A peer knows only
 * its own. */
static fm_phrase coverage_of(const json_t *run)
{
    const size_t scored = fm_json_count(json_object_get(run, "last"), "nodes");
    const size_t diverged = fm_json_count(json_object_get(run, "last"), "diverged_nodes");
    const size_t all = fm_json_count(json_object_get(run, "config"), "nodes");
    if ((scored == 1 && diverged == 0) || scored >= all)
        return (fm_phrase){0};
    return fm_phrase_of(" of %s of the %s", fm_text_count(scored).text,
                        fm_text_amount(all, "node").text);
}

void fm_results_print_scores(FILE *stream, const json_t *run)
{
    const json_t *best = json_object_get(run, "best");
    const fm_criterion by = fm_query_criterion(run);

    if (isfinite(fm_json_real(best, "global")))
        fm_print_fact(stream, "global", "%s on the test set; best %s, in round %zu",
                      last_result(run, "global").text, result_of(best, "global", by).text,
                      fm_json_count(best, "global_round"));

    if (isfinite(fm_json_real(best, "local")))
        fm_print_fact(stream, "local", "%s on the holdouts%s; best %s%s",
                      last_result(run, "local").text, coverage_of(run).text,
                      result_of(best, "local", by).text, spread_of(best, by).text);

    const size_t diverged = fm_json_count(json_object_get(run, "last"), "diverged_nodes");
    if (diverged > 0)
        fm_print_fact(stream, "diverged", "%s, which the local scores leave out",
                      fm_text_amount(diverged, "node").text);

    if (fm_json_count(run, "out_of_patience"))
        fm_print_fact(stream, "ended early", "by eval.patience: no better %s since round %zu",
                      fm_criterion_title(by), fm_json_count(run, "best_round"));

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
