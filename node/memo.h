/*
 * The updates that a node has made in its latest round, so that a task asked twice is done once. An
 * aggregator commits each round, so that is as far back as it can ask; but under asynchrony, a
 * round may count training for an earlier one, so the last training is kept too.
 */
#ifndef FM_NODE_MEMO_H
#define FM_NODE_MEMO_H

#include "base/state.h"
#include "protocol/message.h"

/* The update's payload lasts until the memos next change. */
bool fm_memo_recall(fm_message *update, const fm_state *memos, fm_task_key key);

FM_CHECKED fm_status fm_memo_add(fm_state *memos, const fm_message *update, fm_error *error);

#endif
