/*
 * A deployed node's part in one run: from the aggregator's offer to all that a host needs. No word
 * of the aggregator's is trusted: the node opens only its own files, and works out what the run
 * would take before it takes any of it.
 */
#ifndef FM_NODE_ENGAGEMENT_H
#define FM_NODE_ENGAGEMENT_H

#include "algorithms/algorithm.h"
#include "node/daemon.h"
#include "node/folder.h"
#include "node/holding.h"
#include "node/journal.h"
#include "node/mail.h"

/* Starts with its first three fields. The functions below fill in the rest, in their order. */
typedef struct fm_engagement {
    const fm_node_daemon_options *options;
    fm_folder *folder;
    size_t memory;

    json_t *offer;
    double lease;
    fm_holding holding; /* empty for a shard */
    json_t *record;     /* of the run in the folder; NULL if it has none */
    size_t remembered;  /* the number that the node has trained under, or 0 */
    size_t wanted;      /* the one to ask for, or 0 */
    fm_mail mail;

    size_t node;
    fm_experiment *experiment;
    fm_setup *setup;
    fm_needs needs;

    fm_recorder *recorder;
    fm_store *store;
    fm_journal journal;
} fm_engagement;

/* Reads the offer and the node's own data, and writes the request to join. */
FM_CHECKED fm_status fm_engagement_apply(fm_buffer *form, fm_engagement *engagement, fm_bytes offer,
                                         fm_error *error);

/* Whether the offer says what the data is. Until it does, a node can only join and wait. */
bool fm_engagement_is_settled(const fm_engagement *engagement);

/* Builds the networks of that node, and refuses a run that does not fit it. */
FM_CHECKED fm_status fm_engagement_set_up(fm_engagement *engagement, size_t node, json_t *override,
                                          fm_error *error);

/* Adds the run to the folder, or goes on with it, and opens the office. */
FM_CHECKED fm_status fm_engagement_record(fm_engagement *engagement, const fm_messenger *messenger,
                                          fm_error *error);

void fm_engagement_cleanup(fm_engagement *engagement);

#endif
