#include "aggregator/ledger.h"

#include <stdlib.h>
#include <string.h>

void fm_ledger_open(fm_ledger *ledger, size_t round, double rate)
{
    ledger->report = (fm_round_report){.round = round, .rate = rate};
    fm_buffer_clear(&ledger->metrics);
    fm_buffer_clear(&ledger->rejections);
}

void fm_ledger_add_metric(fm_ledger *ledger, fm_metric metric)
{
    fm_buffer_append(&ledger->metrics, &metric, sizeof metric);
    ledger->report.metric_count++;
}

void fm_ledger_add_rejection(fm_ledger *ledger, const fm_rejection *rejection)
{
    fm_buffer_append(&ledger->rejections, rejection, sizeof *rejection);
    ledger->report.rejection_count++;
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
