#include "node/mailroom.h"

#include "base/thread.h"

enum {
    LOCKS = 61 /* a prime, so that keys which differ only in their high bits spread over them */
};

static const char STAMP[] = "stamp";
static const char CONTENTS[] = "letter";

struct fm_mailroom {
    fm_store *store;
    size_t nodes;
    pthread_mutex_t locks[LOCKS]; /* the store lends a box to one thread at a time */
};

fm_status fm_mailroom_create(fm_mailroom **out, fm_store *store, size_t nodes, fm_error *error)
{
    FM_TRY(FM_NEW(*out, 1, error));
    (*out)->store = store;
    (*out)->nodes = nodes;
    for (size_t i = 0; i < LOCKS; i++)
        pthread_mutex_init(&(*out)->locks[i], NULL);
    return FM_OK;
}

void fm_mailroom_destroy(fm_mailroom *mailroom)
{
    for (size_t i = 0; mailroom && i < LOCKS; i++)
        pthread_mutex_destroy(&mailroom->locks[i]);
    fm_free(mailroom);
}

/* What the store knows a box by. Parties are numbered below 2^31, and this is not. */
static size_t key_of(const fm_mailroom *mailroom, fm_box box)
{
    const size_t shard = box.office == box.writer ? 0 : box.office - mailroom->nodes;
    FM_ASSERT(box.writer > 0 && shard <= FM_MOST_SHARDS && box.slot < FM_MOST_SLOTS);
    return (box.writer * 2 * FM_MOST_SHARDS + shard) * FM_MOST_SLOTS + box.slot;
}

static fm_status put_letter(fm_state *box, fm_letter letter, fm_error *error)
{
    FM_TRY(fm_state_set_count(box, STAMP, letter.stamp, error));
    return fm_buffer_assign(fm_state_edit(box, CONTENTS), letter.contents, error);
}

static fm_status hand_back(fm_store *store, fm_state *box, fm_status status, fm_error *error)
{
    if (status == FM_OK)
        return fm_store_give_back(store, box, error);

    fm_store_discard(store, box);
    return status;
}

static fm_status send_letter(void *context, fm_box box, fm_letter letter, fm_delivery delivery,
                             fm_error *error)
{
    (void)delivery;
    fm_mailroom *mailroom = context;
    const size_t key = key_of(mailroom, box);
    FM_LOCK(&mailroom->locks[key % LOCKS]);

    fm_state *state;
    FM_TRY(fm_store_lend(&state, mailroom->store, key, error));
    return hand_back(mailroom->store, state, put_letter(state, letter, error), error);
}

static fm_status fetch_letter(void *context, fm_letter *letter, fm_buffer *room, fm_box box,
                              size_t least, fm_error *error)
{
    (void)least;
    fm_mailroom *mailroom = context;
    const size_t key = key_of(mailroom, box);
    FM_LOCK(&mailroom->locks[key % LOCKS]);

    fm_state *state;
    FM_TRY(fm_store_lend(&state, mailroom->store, key, error));
    const fm_status status = fm_buffer_assign(room, fm_state_read(state, CONTENTS), error);
    *letter = (fm_letter){fm_state_count(state, STAMP), fm_buffer_bytes(room)};
    return hand_back(mailroom->store, state, status, error);
}

fm_post fm_mailroom_post(fm_mailroom *mailroom)
{
    return (fm_post){send_letter, fetch_letter, .context = mailroom};
}
