#include "sim/ranks/tray.h"

#include "base/clock.h"

typedef struct fm_slip {
    fm_packet *packet;
    size_t label;
    TAILQ_ENTRY(fm_slip) place;
} fm_slip;

void fm_tray_open(fm_tray *tray)
{
    TAILQ_INIT(&tray->slips);

    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&tray->stirred, &attributes);
    pthread_condattr_destroy(&attributes);
}

void fm_tray_cleanup(fm_tray *tray)
{
    for (fm_slip *slip = TAILQ_FIRST(&tray->slips), *next; slip; slip = next) {
        next = TAILQ_NEXT(slip, place);
        fm_packet_destroy(slip->packet);
        fm_free(slip);
    }
    pthread_cond_destroy(&tray->stirred);
}

fm_status fm_tray_put(fm_tray *tray, fm_packet *packet, size_t label, fm_error *error)
{
    fm_slip *slip;
    FM_TRY(FM_NEW(slip, 1, error));
    *slip = (fm_slip){fm_packet_share(packet), .label = label};
    TAILQ_INSERT_TAIL(&tray->slips, slip, place);
    fm_tray_stir(tray);
    return FM_OK;
}

fm_packet *fm_tray_pick(fm_tray *tray, size_t label)
{
    fm_slip *slip = TAILQ_FIRST(&tray->slips);
    while (slip && slip->label != label)
        slip = TAILQ_NEXT(slip, place);
    if (!slip)
        return NULL;

    fm_packet *packet = slip->packet;
    TAILQ_REMOVE(&tray->slips, slip, place);
    fm_free(slip);
    return packet;
}

fm_packet *fm_tray_take(size_t *label, fm_tray *tray)
{
    *label = fm_tray_is_empty(tray) ? 0 : TAILQ_FIRST(&tray->slips)->label;
    return fm_tray_pick(tray, *label);
}

bool fm_tray_is_empty(const fm_tray *tray)
{
    return TAILQ_EMPTY(&tray->slips);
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
