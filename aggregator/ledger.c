#include "aggregator/ledger.h"

#include <stdlib.h>
#include <string.h>

void fm_ledger_open(fm_ledger *ledger, size_t round, double rate)
{
    ledger->report =
        (fm_round_report){.round = round, .rate = rate, .staleness = NAN, .distance = NAN};
    fm_buffer_clear(&ledger->metrics);
    fm_buffer_clear(&ledger->rejections);
}

void fm_ledger_add_metric(fm_ledger *ledger, fm_metric metric)
{
    fm_buffer_append(&ledger->metrics, &metric, sizeof metric);
}

void fm_ledger_add_rejection(fm_ledger *ledger, const fm_rejection *rejection)
{
    fm_buffer_append(&ledger->rejections, rejection, sizeof *rejection);
}

static size_t rank_of(const fm_metric *metric)
{
    return (metric->node * FM_ROLES + metric->score.model) * FM_SPLITS + metric->score.split;
}

static int by_rank(const void *a, const void *b)
{
    return fm_compare(rank_of(a), rank_of(b));
}

static int by_node(const void *a, const void *b)
{
    const fm_rejection *left = a;
    const fm_rejection *right = b;
    return left->node != right->node ? fm_compare(left->node, right->node)
                                     : strcmp(left->reason, right->reason);
}

fm_status fm_ledger_close(fm_ledger *ledger, fm_error *error)
{
    fm_round_report *report = &ledger->report;
    FM_TRY(fm_buffer_check(&ledger->metrics, error));
    FM_TRY(fm_buffer_check(&ledger->rejections, error));

    report->metric_count = ledger->metrics.size / sizeof(fm_metric);
    report->rejection_count = ledger->rejections.size / sizeof(fm_rejection);
    if (report->metric_count > 0)
        qsort(ledger->metrics.data, report->metric_count, sizeof(fm_metric), by_rank);
    if (report->rejection_count > 0)
        qsort(ledger->rejections.data, report->rejection_count, sizeof(fm_rejection), by_node);

    report->metrics = ledger->metrics.data;
    report->rejections = ledger->rejections.data;
    return FM_OK;
}

void fm_ledger_cleanup(fm_ledger *ledger)
{
    fm_buffer_cleanup(&ledger->metrics);
    fm_buffer_cleanup(&ledger->rejections);
}

void fm_put_ledger(fm_buffer *buffer, const fm_ledger *ledger)
{
    fm_put_u32(buffer, ledger->report.participants);
    fm_put_u64(buffer, ledger->report.bytes_up);
    fm_put_u64(buffer, ledger->report.bytes_down);

    const fm_metric *metrics = ledger->metrics.data;
    fm_put_u32(buffer, ledger->metrics.size / sizeof *metrics);
    for (size_t i = 0; i < ledger->metrics.size / sizeof *metrics; i++) {
        fm_put_u32(buffer, metrics[i].node);
        fm_put_f64(buffer, metrics[i].rate);
        fm_put_scores(buffer, &(fm_scores){1, {metrics[i].score}});
    }

    const fm_rejection *rejections = ledger->rejections.data;
    fm_put_u32(buffer, ledger->rejections.size / sizeof *rejections);
    for (size_t i = 0; i < ledger->rejections.size / sizeof *rejections; i++) {
        fm_put_u32(buffer, rejections[i].node);
        fm_put_text(buffer, rejections[i].tensor);
        fm_put_text(buffer, rejections[i].reason);
    }
}

void fm_get_ledger(fm_reader *reader, fm_ledger *ledger)
{
    ledger->report.participants = fm_get_counter(reader);
    ledger->report.bytes_up = fm_get_u64(reader);
    ledger->report.bytes_down = fm_get_u64(reader);

    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--) {
        fm_scores scores = {0};
        const size_t node = fm_get_u32(reader);
        const double rate = fm_get_f64(reader);
        fm_get_scores(reader, &scores);
        fm_ledger_add_metric(ledger, (fm_metric){node, rate, scores.items[0]});
    }

    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--) {
        fm_rejection rejection = {.node = fm_get_u32(reader)};
        fm_get_text(reader, rejection.tensor, sizeof rejection.tensor);
        fm_get_text(reader, rejection.reason, sizeof rejection.reason);
        fm_ledger_add_rejection(ledger, &rejection);
    }
}
