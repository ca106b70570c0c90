#include "sim/ranks/tray.h"

#include "base/clock.h"

typedef struct fm_tray_item {
    fm_packet *packet;
    size_t label;
    TAILQ_ENTRY(fm_tray_item) place;
} fm_tray_item;

void fm_tray_open(fm_tray *tray)
{
    TAILQ_INIT(&tray->items);

    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&tray->stirred, &attributes);
    pthread_condattr_destroy(&attributes);
}

void fm_tray_cleanup(fm_tray *tray)
{
    for (fm_tray_item *item = TAILQ_FIRST(&tray->items), *next; item; item = next) {
        next = TAILQ_NEXT(item, place);
        fm_packet_destroy(item->packet);
        fm_free(item);
    }
    pthread_cond_destroy(&tray->stirred);
}

fm_status fm_tray_put(fm_tray *tray, fm_packet *packet, size_t label, fm_error *error)
{
    fm_tray_item *item;
    FM_TRY(FM_NEW(item, 1, error));
    *item = (fm_tray_item){fm_packet_share(packet), .label = label};
    TAILQ_INSERT_TAIL(&tray->items, item, place);
    fm_tray_stir(tray);
    return FM_OK;
}

fm_packet *fm_tray_pick(fm_tray *tray, size_t label)
{
    fm_tray_item *item = TAILQ_FIRST(&tray->items);
    while (item && item->label != label)
        item = TAILQ_NEXT(item, place);
    if (!item)
        return NULL;

    fm_packet *packet = item->packet;
    TAILQ_REMOVE(&tray->items, item, place);
    fm_free(item);
    return packet;
}

fm_packet *fm_tray_take(size_t *label, fm_tray *tray)
{
    *label = fm_tray_is_empty(tray) ? 0 : TAILQ_FIRST(&tray->items)->label;
    return fm_tray_pick(tray, *label);
}

bool fm_tray_is_empty(const fm_tray *tray)
{
    return TAILQ_EMPTY(&tray->items);
}

void fm_tray_wait(fm_tray *tray, pthread_mutex_t *mutex, double seconds)
{
    const double until = fm_clock_now() + seconds;
    const struct timespec time = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    pthread_cond_timedwait(&tray->stirred, mutex, &time);
}

void fm_tray_stir(fm_tray *tray)
{
    pthread_cond_broadcast(&tray->stirred);
}
