#include "tests/sim/ranks/loopback.h"

#include "base/thread.h"

#include <string.h>

/* Any other handle is a send's: its place in its lane, and the rank that it is for. */
static const uint64_t RECEIVE = UINT64_MAX;
static const uint64_t BARRIER = UINT64_MAX - 1;

static fm_pending start_send(void *context, size_t to, const void *data, size_t size)
{
    const plug *p = context;
    lane *out = &p->loopback->lanes[p->rank][to];
    FM_LOCK(&p->loopback->mutex);
    FM_ASSERT(size <= LARGEST_TRANSFER && out->sent - out->taken < MOST_UNDER_WAY);

    out->data[out->sent % MOST_UNDER_WAY] = data;
    out->sizes[out->sent % MOST_UNDER_WAY] = size;
    out->bytes += size;
    return (fm_pending){out->sent++ * MOST_RANKS + to};
}

static fm_pending start_receive(void *context, size_t from, void *data, size_t size)
{
    plug *p = context;
    FM_ASSERT(!p->data);
    *p = (plug){p->loopback, p->rank, from, data, size};
    return (fm_pending){RECEIVE};
}

static fm_pending start_barrier(void *context)
{
    const plug *p = context;
    FM_LOCK(&p->loopback->mutex);
    p->loopback->at_barrier++;
    return (fm_pending){BARRIER};
}

static bool has_waiting(const plug *p, size_t from)
{
    const lane *in = &p->loopback->lanes[from][p->rank];
    return !p->loopback->is_cut && in->taken < in->sent;
}

static bool take(plug *p)
{
    if (!has_waiting(p, p->from))
        return false;

    lane *in = &p->loopback->lanes[p->from][p->rank];
    const size_t place = in->taken++ % MOST_UNDER_WAY;
    FM_ASSERT(in->sizes[place] == p->size);
    memcpy(FM_MOVE(p->data), in->data[place], p->size);
    return true;
}

static bool is_done(void *context, fm_pending transfer)
{
    plug *p = context;
    const loopback *l = p->loopback;
    FM_LOCK(&p->loopback->mutex);
    if (transfer.handle == RECEIVE)
        return take(p);
    if (transfer.handle == BARRIER)
        return !l->is_cut && l->at_barrier == l->size;
    return l->lanes[p->rank][transfer.handle % MOST_RANKS].taken > transfer.handle / MOST_RANKS;
}

static bool probe(void *context, size_t *from)
{
    const plug *p = context;
    FM_LOCK(&p->loopback->mutex);
    for (*from = 0; *from < p->loopback->size; ++*from)
        if (has_waiting(p, *from))
            return true;
    return false;
}

fm_fabric loopback_fabric(loopback *l, size_t rank)
{
    l->plugs[rank] = (plug){l, .rank = rank};
    return (fm_fabric){
        .rank = rank,
        .size = l->size,
        .locality = {l->size, l->size, fm_thread_processors()},
        .largest_transfer = LARGEST_TRANSFER,
        .send = start_send,
        .receive = start_receive,
        .barrier = start_barrier,
        .is_done = is_done,
        .probe = probe,
        .context = &l->plugs[rank],
    };
}
