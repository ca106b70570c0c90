#include "node/memo.h"

#include "algorithms/algorithm.h"

/* For each update: its u64 size, and the message as on the wire. */
static const char UPDATES[] = "updates";

static bool read_next(fm_message *update, fm_reader *reader)
{
    fm_error unreadable;
    const fm_bytes wire = fm_get_bytes(reader, fm_get_u64(reader));
    return !reader->failed && fm_message_decode(update, wire, &unreadable) == FM_OK;
}

bool fm_memo_recall(fm_message *update, const fm_state *memos, fm_task_key key)
{
    for (fm_reader reader = {.rest = fm_state_read(memos, UPDATES)}; read_next(update, &reader);)
        if (fm_task_key_same(update->key, key))
            return true;
    return false;
}

/* What was made for this exchange or a later one belongs to a try that has been given up. */
static bool may_be_asked_again(const fm_message *old, const fm_message *latest)
{
    const bool is_last_training = old->task == FM_TASK_TRAIN && latest->task != FM_TASK_TRAIN;
    return fm_task_key_before(old->key, latest->key) &&
           (old->key.round == latest->key.round || is_last_training);
}

fm_status fm_memo_add(fm_state *memos, const fm_message *update, fm_error *error)
{
    fm_buffer *updates = fm_state_edit(memos, UPDATES);
    fm_reader reader = {.rest = fm_buffer_bytes(updates)};

    size_t kept = 0;
    for (fm_message old; read_next(&old, &reader) && may_be_asked_again(&old, update);)
        kept = updates->size - reader.rest.size;

    FM_TRY(fm_buffer_resize(updates, kept, error));
    fm_put_u64(updates, fm_message_size(update));
    return fm_message_append(updates, update, error);
}
