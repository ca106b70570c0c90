/*
 * The aggregator's state machine. It does no I/O, and knows of time only what it is told.
 *
 * For each round it draws the nodes and sets the learning rate; runs the exchanges that the
 * algorithm asks for; in an evaluated round adds one in which nodes score their own models, and
 * tests the global model; after the last adds one for fine-tuning; and reports. An exchange ends
 * when it has the updates that it wants, or at its deadline, and a node that misses one is not
 * asked again in that round. Under asynchrony, a node whose training is not needed for that goes on
 * with it, and its update counts in a later round.
 *
 * A report depends on which updates counted, and not on the order in which tasks were taken or
 * updates came. Its seconds are left for the caller to fill in.
 */
#ifndef FM_AGGREGATOR_AGGREGATOR_H
#define FM_AGGREGATOR_AGGREGATOR_H

#include "aggregator/roster.h"
#include "protocol/message.h"

typedef struct fm_aggregator fm_aggregator;

/* Goes on from `context.state`, which is empty for a new run. Its tasks' keys carry `run`. */
FM_CHECKED fm_status fm_aggregator_create(fm_aggregator **out, uint64_t run, fm_roster roster,
                                          fm_aggregator_context context, fm_error *error);
void fm_aggregator_destroy(fm_aggregator *aggregator);
FM_DEFINE_CLEANUP(fm_aggregator, fm_aggregator_destroy)

/*
 * Lets `elapsed` seconds pass, and goes as far as it can without an update. If that ends a round,
 * it stops there and points `report` at its report, which lasts until the next call; also when the
 * round ends in failure. A round that fails for want of its quorum does not count as finished, and
 * the aggregator is then of no more use.
 */
FM_CHECKED fm_status fm_aggregator_advance(const fm_round_report **report,
                                           fm_aggregator *aggregator, double elapsed,
                                           fm_error *error);

/*
 * With secret noise, an advance stops once it has drawn that. The caller must then commit both the
 * epsilon and a checkpoint before the next advance, which lets the new model out: a crash could
 * otherwise show the same sum under two draws of noise.
 */
bool fm_aggregator_is_sealing(const fm_aggregator *aggregator);

/* Spent by the end of the round under way. */
double fm_aggregator_epsilon(const fm_aggregator *aggregator);

/*
 * Of the oldest task that the node should be at work on: the one that it has from an earlier round,
 * or else that of the exchange under way, or the last one.
 */
fm_task_key fm_aggregator_key(const fm_aggregator *aggregator, size_t node);

/* False if no task waits for a `served` node. The payload lasts until the next advance. */
bool fm_aggregator_take_task(fm_message *task, fm_aggregator *aggregator, fm_node_range served);

/* The same for one node, which also gets a task that is out already: it may have been lost. */
bool fm_aggregator_task_of(fm_message *task, fm_aggregator *aggregator, size_t node);

/* The node has left, and need not be waited for. */
void fm_aggregator_excuse(fm_aggregator *aggregator, size_t node);

/* What the round under way waits for. All zeros if it does not. */
typedef struct fm_wait {
    size_t round;
    size_t exchange;
    double seconds;  /* until its deadline */
    bool for_quorum; /* to draw from, so that any node would help */
} fm_wait;

fm_wait fm_aggregator_wait(const fm_aggregator *aggregator);
bool fm_aggregator_awaits(const fm_aggregator *aggregator, size_t node);

/* Whether it cost no update, but only the node's part in an evaluation. */
bool fm_rejection_is_of_score(const fm_rejection *rejection);

/* The most bytes that the payload of an honest update has. */
size_t fm_aggregator_largest_update(const fm_aggregator *aggregator, size_t node);

/* An update that answers no task that is out, such as a second copy or a late one, is dropped. */
FM_CHECKED fm_status fm_aggregator_receive(fm_aggregator *aggregator, const fm_message *update,
                                           fm_error *error);

/*
 * For hosts that send subtotals (fm_summing): the terms of the exchange under way, or none if they
 * may not. They may add only an update that is sound, and its sum must come before the last update.
 */
fm_bytes fm_aggregator_terms(const fm_aggregator *aggregator);
bool fm_aggregator_finds_sound(const fm_message *update, const fm_experiment *experiment);
void fm_aggregator_absorb(fm_aggregator *aggregator, fm_bytes sum);

size_t fm_aggregator_finished_rounds(const fm_aggregator *aggregator);

/* By eval.patience. No round is to follow the one that this became true in. */
bool fm_aggregator_is_out_of_patience(const fm_aggregator *aggregator);

/* Between rounds: makes `round` the next. Those before it count as finished. */
void fm_aggregator_skip_to(fm_aggregator *aggregator, size_t round);

/* The finished rounds, and the share of this round's nodes that have trained. */
double fm_aggregator_progress(const fm_aggregator *aggregator);

/* Between rounds, or while sealing: brings the state up to date, for a checkpoint. */
FM_CHECKED fm_status fm_aggregator_save(fm_aggregator *aggregator, fm_error *error);

/*
 * Of fm_state: further states that belong to a checkpoint, to be saved from FM_FIRST_ANNEX on. An
 * aggregator that goes on from one has them empty, for the caller to load before the first advance.
 */
fm_list fm_aggregator_annexes(const fm_aggregator *aggregator);

/* Of the global model, or the part of it that is shared. Empty if there is none. */
FM_CHECKED fm_status fm_aggregator_hash(fm_digest *digest, fm_aggregator *aggregator,
                                        fm_error *error);

#endif
