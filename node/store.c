#include "node/store.h"

#include "base/thread.h"

#include <search.h>
#include <sys/queue.h>

/* What one transaction saves: enough to repay it, and little for other writers to wait on. */
enum {
    BATCH_BYTES = 8 << 20,
    BATCH_STATES = 256,
};

typedef struct resident {
    fm_state state; /* first, so that a lent state leads back to its resident */
    size_t node;
    bool lent;
    TAILQ_ENTRY(resident) place;
} resident;

struct fm_store {
    pthread_mutex_t mutex;
    fm_shelf shelf;
    size_t budget;

    void *by_node;                        /* a tsearch tree of all residents */
    TAILQ_HEAD(residents, resident) idle; /* those not on loan, longest idle first */
    size_t loans;
    size_t bytes; /* of the idle ones, as is the next */
    size_t unsaved;
};

static int by_node(const void *a, const void *b)
{
    return fm_compare(((const resident *)a)->node, ((const resident *)b)->node);
}

static void resident_destroy(void *item)
{
    fm_state_cleanup(&((resident *)item)->state);
    fm_free(item);
}

FM_DEFINE_CLEANUP(resident, resident_destroy)

static size_t bytes_of(const resident *r)
{
    return sizeof *r + fm_state_bytes(&r->state);
}

static fm_status save_to_records(void *recorder, const fm_node_state *states, size_t count,
                                 fm_error *error)
{
    return fm_recorder_save(recorder, states, count, error);
}

static fm_status load_from_records(void *recorder, fm_state *state, size_t node, fm_error *error)
{
    return fm_recorder_load(recorder, state, node, error);
}

fm_shelf fm_shelf_of(fm_recorder *recorder)
{
    return (fm_shelf){save_to_records, load_from_records, recorder};
}

fm_status fm_store_create(fm_store **out, fm_shelf shelf, size_t budget, fm_error *error)
{
    fm_store *store;
    FM_TRY(FM_NEW(store, 1, error));
    pthread_mutex_init(&store->mutex, NULL);
    store->shelf = shelf;
    store->budget = budget;
    TAILQ_INIT(&store->idle);

    *out = store;
    return FM_OK;
}

void fm_store_destroy(fm_store *store)
{
    if (!store)
        return;

    tdestroy(store->by_node, resident_destroy);
    pthread_mutex_destroy(&store->mutex);
    fm_free(store);
}

static void leave_idle(fm_store *store, resident *r)
{
    TAILQ_REMOVE(&store->idle, r, place);
    store->bytes -= bytes_of(r);
    store->unsaved -= fm_state_unsaved_bytes(&r->state);
}

static void let_go(fm_store *store, resident *r)
{
    tdelete(r, &store->by_node, by_node);
    resident_destroy(r);
}

static fm_status admit(resident **out, fm_store *store, size_t node, fm_error *error)
{
    FM_OWNED(resident) *r = NULL;
    FM_TRY(FM_NEW(r, 1, error));
    r->node = node;
    FM_TRY(store->shelf.load(store->shelf.context, &r->state, node, error));
    if (!tsearch(r, &store->by_node, by_node))
        return FM_FAIL(error, "out of memory");

    *out = FM_MOVE(r);
    return FM_OK;
}

fm_status fm_store_lend(fm_state **state, fm_store *store, size_t node, fm_error *error)
{
    FM_LOCK(&store->mutex);
    resident *const *found = tfind(&(resident){.node = node}, &store->by_node, by_node);
    resident *r = found ? *found : NULL;

    if (r && r->lent)
        return FM_FAIL(error, "given a task while it has one");
    if (r)
        leave_idle(store, r);
    else
        FM_TRY(admit(&r, store, node, error));

    r->lent = true;
    store->loans++;
    *state = &r->state;
    return FM_OK;
}

/* Saves a batch of the residents from `*next` on, and moves `*next` past them. */
static fm_status save_batch(fm_store *store, resident **next, fm_error *error)
{
    fm_node_state batch[BATCH_STATES];
    size_t count = 0;
    size_t bytes = 0;

    for (; *next && count < BATCH_STATES && bytes < BATCH_BYTES; *next = TAILQ_NEXT(*next, place)) {
        const size_t unsaved = fm_state_unsaved_bytes(&(*next)->state);
        if (unsaved > 0)
            batch[count++] = (fm_node_state){(*next)->node, &(*next)->state};
        bytes += unsaved;
    }

    FM_TRY(store->shelf.save(store->shelf.context, batch, count, error));
    store->unsaved -= bytes;
    return FM_OK;
}

static fm_status keep_to_budget(fm_store *store, fm_error *error)
{
    while (store->bytes > store->budget) {
        resident *oldest = TAILQ_FIRST(&store->idle);
        resident *next = oldest;
        if (fm_state_unsaved_bytes(&oldest->state) > 0)
            FM_TRY(save_batch(store, &next, error));

        leave_idle(store, oldest);
        let_go(store, oldest);
    }
    return FM_OK;
}

fm_status fm_store_give_back(fm_store *store, fm_state *state, fm_error *error)
{
    FM_LOCK(&store->mutex);
    resident *r = (resident *)state;
    FM_ASSERT(r->lent);
    r->lent = false;
    store->loans--;

    if (state->count == 0 && !state->cache.contents) {
        let_go(store, r);
        return FM_OK;
    }

    TAILQ_INSERT_TAIL(&store->idle, r, place);
    store->bytes += bytes_of(r);
    store->unsaved += fm_state_unsaved_bytes(state);
    return keep_to_budget(store, error);
}

void fm_store_discard(fm_store *store, fm_state *state)
{
    FM_LOCK(&store->mutex);
    resident *r = (resident *)state;
    FM_ASSERT(r->lent);
    store->loans--;
    let_go(store, r);
}

size_t fm_store_bytes(fm_store *store)
{
    FM_LOCK(&store->mutex);
    return store->bytes;
}

size_t fm_store_unsaved_bytes(fm_store *store)
{
    FM_LOCK(&store->mutex);
    return store->unsaved;
}

fm_status fm_store_save(fm_store *store, fm_error *error)
{
    FM_LOCK(&store->mutex);
    FM_ASSERT(store->loans == 0);

    for (resident *next = TAILQ_FIRST(&store->idle); next && store->unsaved > 0;)
        FM_TRY(save_batch(store, &next, error));
    return FM_OK;
}
