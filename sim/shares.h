/* Counting the rows of each class that the nodes hold, for the records. */
#ifndef FM_SIM_SHARES_H
#define FM_SIM_SHARES_H

#include "aggregator/run.h"
#include "data/partition.h"

/* For a run that has been recorded. Does nothing for a resumed one. */
FM_CHECKED fm_status fm_shares_record(const fm_run *run, const fm_partition *partition,
                                      fm_error *error);

#endif
