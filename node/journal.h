/*
 * What makes a deployed node safe from a crash: before an update leaves, one durable commit holds
 * it together with the state that made it, and with its scores. The log is told of each. For one
 * thread.
 */
#ifndef FM_NODE_JOURNAL_H
#define FM_NODE_JOURNAL_H

#include "algorithms/experiment.h"
#include "base/log.h"
#include "node/memo.h"
#include "node/store.h"

/* Starts with the fields up to `round`, and borrows what they point to. */
typedef struct fm_journal {
    const fm_experiment *experiment;
    fm_recorder *recorder;
    fm_store *store;
    fm_log log;
    size_t round; /* of the last commit */

    fm_state memos;          /* saved as node 0's */
    fm_round_report pending; /* the bytes and seconds of the tasks since the last commit */
} fm_journal;

FM_CHECKED fm_status fm_journal_open(fm_journal *journal, fm_error *error);
void fm_journal_cleanup(fm_journal *journal);

/* Before a task: whether it has been done already, and then `update` is the one to send again. */
bool fm_journal_recall(fm_message *update, const fm_journal *journal, const fm_message *task);

/*
 * After it, with the node's state back in the store: commits it. One that leaves nothing behind is
 * only counted towards the next commit.
 */
FM_CHECKED fm_status fm_journal_add(fm_journal *journal, const fm_message *task,
                                    const fm_message *update, double seconds, fm_error *error);

#endif
