/*
 * The aggregator's state machine. It does no I/O, and reads no clock.
 *
 * For each round it draws the nodes and sets the learning rate; runs the exchanges that the
 * algorithm asks for; in an evaluated round adds one in which nodes score their own models, and
 * tests the global model; and reports. Nothing in a report depends on the order in which tasks were
 * taken or updates came. Its seconds are left for the caller to fill in.
 */
#ifndef FM_AGGREGATOR_AGGREGATOR_H
#define FM_AGGREGATOR_AGGREGATOR_H

#include "algorithms/algorithm.h"
#include "protocol/message.h"

/* What the aggregator is told about a node: how many rows it trains on. */
typedef struct fm_roster {
    size_t (*rows)(const void *context, size_t node);
    const void *context;
} fm_roster;

typedef struct fm_aggregator fm_aggregator;

/* Goes on from `context.state`, which is empty for a new run. */
FM_CHECKED fm_status fm_aggregator_create(fm_aggregator **out, size_t run, fm_roster roster,
                                          fm_aggregator_context context, fm_error *error);
void fm_aggregator_destroy(fm_aggregator *aggregator);
FM_DEFINE_CLEANUP(fm_aggregator, fm_aggregator_destroy)

/*
 * Goes as far as it can without an update. If that ends a round, it stops there and points `report`
 * at its report, which lasts until the next call; also when the round ends in failure.
 */
FM_CHECKED fm_status fm_aggregator_advance(const fm_round_report **report,
                                           fm_aggregator *aggregator, fm_error *error);

/* False if no task waits for a `served` node. The payload lasts until the next advance. */
bool fm_aggregator_take_task(fm_message *task, fm_aggregator *aggregator, fm_node_range served);

/* An update that answers no task that is out, such as a second copy, is dropped. */
FM_CHECKED fm_status fm_aggregator_receive(fm_aggregator *aggregator, const fm_message *update,
                                           fm_error *error);

size_t fm_aggregator_finished_rounds(const fm_aggregator *aggregator);

/* The finished rounds, and the share of this round's nodes that have trained. */
double fm_aggregator_progress(const fm_aggregator *aggregator);

/* Between rounds: brings the state up to date, for a checkpoint. */
FM_CHECKED fm_status fm_aggregator_save(fm_aggregator *aggregator, fm_error *error);

/* Of the global model. Empty if there is none. */
FM_CHECKED fm_status fm_aggregator_hash(fm_digest *digest, fm_aggregator *aggregator,
                                        fm_error *error);

#endif
