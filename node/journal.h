/*
 * What makes a deployed node safe from a crash: before an update leaves, one durable commit holds
 * it together with the state that made it, and with its scores. For one thread.
 */
#ifndef FM_NODE_JOURNAL_H
#define FM_NODE_JOURNAL_H

#include "node/memo.h"
#include "node/store.h"

/* Starts with its first three fields, which it borrows. */
typedef struct fm_journal {
    fm_recorder *recorder;
    fm_store *store;
    size_t round; /* of the last commit */

    fm_state memos;          /* saved as node 0's */
    fm_round_report pending; /* the bytes and seconds of the tasks since the last commit */
} fm_journal;

FM_CHECKED fm_status fm_journal_open(fm_journal *journal, fm_error *error);
void fm_journal_cleanup(fm_journal *journal);

/* Counts a task towards the next commit. One that leaves nothing behind needs none of its own. */
void fm_journal_note(fm_journal *journal, const fm_message *task, const fm_message *update,
                     double seconds);

/* Of a task that has been noted. The node's state must be back in the store. */
FM_CHECKED fm_status fm_journal_commit(fm_journal *journal, const fm_message *task,
                                       const fm_message *update, bool keeps_update,
                                       fm_error *error);

#endif
