/* A round's report in the making. Entries come in any order, and are read in one. */
#ifndef FM_AGGREGATOR_LEDGER_H
#define FM_AGGREGATOR_LEDGER_H

#include "base/round_report.h"

/* Starts as {0}. */
typedef struct fm_ledger {
    fm_round_report report; /* its arrays and their counts are filled in by fm_ledger_close */
    fm_buffer metrics;
    fm_buffer rejections;
} fm_ledger;

void fm_ledger_open(fm_ledger *ledger, size_t round, double rate);
void fm_ledger_add_metric(fm_ledger *ledger, fm_metric metric);
void fm_ledger_add_rejection(fm_ledger *ledger, const fm_rejection *rejection);
FM_CHECKED fm_status fm_ledger_close(fm_ledger *ledger, fm_error *error);
void fm_ledger_cleanup(fm_ledger *ledger);

/* The entries and counts of one that is open. */
void fm_put_ledger(fm_buffer *buffer, const fm_ledger *ledger);
void fm_get_ledger(fm_reader *reader, fm_ledger *ledger);

#endif
