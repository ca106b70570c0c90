/*
 * Under asynchrony: the nodes that still train for an earlier round, and the tasks that they have.
 *
 * All tasks of a round are alike but for their node, so each round's is kept once, as an edition.
 * Its payload is a state of its own, an annex, which is saved once however long it is needed.
 */
#ifndef FM_AGGREGATOR_LAGGARDS_H
#define FM_AGGREGATOR_LAGGARDS_H

#include "algorithms/algorithm.h"
#include "protocol/message.h"

typedef struct fm_edition {
    fm_task_key key; /* with no run */
    double rate;
    double set_at; /* on the aggregator's clock */
    fm_bytes payload;
} fm_edition;

typedef struct fm_laggard {
    fm_member member;
    size_t slot; /* of its edition */
    bool is_out; /* it has been given the task */
} fm_laggard;

/* Starts as {0}. */
typedef struct fm_laggards {
    fm_buffer nodes;    /* of fm_laggard, in rising order */
    fm_buffer editions; /* by slot; those that no laggard has are free */
    fm_buffer annexes;  /* of fm_state, by slot */
    fm_buffer rounds;
} fm_laggards;

void fm_laggards_cleanup(fm_laggards *laggards);

static inline size_t fm_laggards_count(const fm_laggards *laggards)
{
    return laggards->nodes.size / sizeof(fm_laggard);
}

/* NULL if the node is none. */
const fm_laggard *fm_laggards_find(const fm_laggards *laggards, size_t node);

fm_edition fm_laggards_edition(const fm_laggards *laggards, const fm_laggard *laggard);

/* Copies `edition` into a free slot. */
FM_CHECKED fm_status fm_laggards_shelve(size_t *slot, fm_laggards *laggards, fm_edition edition,
                                        fm_error *error);

/* The rounds of their tasks, as fm_round has them. They last until the next call. */
FM_CHECKED fm_status fm_laggards_rounds(fm_list *rounds, fm_laggards *laggards, fm_error *error);

/*
 * All but the annexes, which the second leaves empty. Times are kept only on a virtual clock: a
 * real one starts again from 0.
 */
void fm_put_laggards(fm_buffer *buffer, const fm_laggards *laggards, bool keeps_time);
FM_CHECKED fm_status fm_get_laggards(fm_reader *reader, fm_laggards *laggards, size_t nodes,
                                     fm_error *error);

/* Refuses annexes that are not as they were saved. */
FM_CHECKED fm_status fm_laggards_check(const fm_laggards *laggards, fm_error *error);

#endif
