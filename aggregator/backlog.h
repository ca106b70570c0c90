/*
 * The nodes that have trained since they were last evaluated.
 *
 * A meme lasts only for its task, so it is scored then, and its scores wait here with the node
 * until the next evaluated round. Only a node's latest training counts.
 */
#ifndef FM_AGGREGATOR_BACKLOG_H
#define FM_AGGREGATOR_BACKLOG_H

#include "algorithms/algorithm.h"

typedef struct fm_backlog_entry {
    fm_member member;
    size_t round;
    size_t held_count;
    fm_score held[FM_SPLITS - 1];
} fm_backlog_entry;

/* Starts as {0}. */
typedef struct fm_backlog {
    fm_buffer entries;
    size_t settled; /* how many entries there were when it was last tidied */
} fm_backlog;

/* Holds back those of `scores` that are the meme's, and not of training. */
FM_CHECKED fm_status fm_backlog_add(fm_backlog *backlog, fm_member member, size_t round,
                                    const fm_scores *scores, fm_error *error);

/* One entry for each node, in rising order. They last until the backlog next changes. */
const fm_backlog_entry *fm_backlog_list(fm_backlog *backlog, size_t *count);

/* Forgets all nodes but those that `stays` is true of. */
void fm_backlog_keep(fm_backlog *backlog, bool (*stays)(const void *context, size_t node),
                     const void *context);
void fm_backlog_cleanup(fm_backlog *backlog);

void fm_put_backlog(fm_buffer *buffer, fm_backlog *backlog);
FM_CHECKED fm_status fm_get_backlog(fm_reader *reader, fm_backlog *backlog, size_t nodes,
                                    fm_error *error);

#endif
