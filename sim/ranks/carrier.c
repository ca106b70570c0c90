#include "sim/ranks/carrier.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "sim/ranks/pump.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

/* Seconds. A nap is a share of the lull so far, and so adds little to any wait. */
static const double NAP_SHARE = 0.1;
static const double SHORTEST_NAP = 20e-6;
static const double LONGEST_NAP = 2e-3;
static const double LONGEST_NAP_IN_TRANSFER = 100e-6;

/* Rank 0 and each other rank must hear from each other in one of so many beats. */
enum {
    BEATS_OF_PATIENCE = 20
};

typedef struct carrier {
    fm_cluster *cluster;
    const fm_fabric *fabric;
    fm_pump *pump;
    double last_move;

    double last_beat;
    size_t *missed; /* the beats in a row, for each rank */

    int request_told;
    bool failure_told;
    bool end_told;
    bool is_leaving; /* it has begun the barrier, and sends no more */
    fm_pending barrier;
    bool all_are_leaving;
} carrier;

static void carrier_cleanup(carrier *c)
{
    fm_pump_destroy(c->pump);
    fm_free(c->missed);
}

/* Whom a rank keeps in touch with: rank 0 with all others, and they with it. */
static bool is_partner(const carrier *c, size_t rank)
{
    return (rank == 0) != (c->fabric->rank == 0);
}

static fm_status tell_partners(carrier *c, fm_packet *packet, fm_error *error)
{
    FM_TRY(fm_buffer_check(&packet->body, error));
    for (size_t rank = 0; rank < c->fabric->size; rank++)
        if (is_partner(c, rank))
            FM_TRY(fm_pump_send(c->pump, rank, packet, error));
    return FM_OK;
}

static fm_status tell_plainly(carrier *c, fm_packet_kind kind, fm_error *error)
{
    FM_OWNED(fm_packet) *packet = NULL;
    FM_TRY(fm_packet_create(&packet, kind, error));
    return tell_partners(c, packet, error);
}

static fm_status tell_alarm(carrier *c, fm_error *error)
{
    const fm_alarm *alarm = c->cluster->options.alarm;
    c->request_told = alarm->request;

    FM_OWNED(fm_packet) *packet = NULL;
    FM_TRY(fm_packet_create(&packet, FM_PACKET_ALARM, error));
    fm_put_u64(&packet->body, (size_t)c->request_told);
    fm_put_u64(&packet->body, (size_t)alarm->signal);
    return tell_partners(c, packet, error);
}

static void take_alarm(fm_alarm *alarm, fm_reader reader)
{
    const int request = (int)fm_get_u64(&reader);
    atomic_compare_exchange_strong(&alarm->signal, &(int){0}, (int)fm_get_u64(&reader));
    if (request > alarm->request)
        alarm->request = request;
}

static fm_status tell_failure(carrier *c, fm_error *error)
{
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, HOST_NAME_MAX);
    fm_error cause = c->cluster->cause;
    fm_error_prefix(&cause, "rank %zu, on %s", c->fabric->rank, machine);
    c->failure_told = true;

    FM_OWNED(fm_packet) *packet = NULL;
    FM_TRY(fm_packet_create(&packet, FM_PACKET_FAILURE, error));
    fm_put_u64(&packet->body, c->cluster->status);
    fm_put_text(&packet->body, cause.message);
    return tell_partners(c, packet, error);
}

static void take_failure(fm_cluster *cluster, fm_reader reader)
{
    fm_error cause;
    const fm_status status = (fm_status)fm_get_u64(&reader);
    fm_get_text(&reader, cause.message, sizeof cause.message);
    fm_cluster_fail(cluster, status, &cause);
}

static fm_status take(carrier *c, fm_packet *packet, fm_error *error)
{
    c->missed[packet->from] = 0;
    c->last_move = fm_clock_now();

    if (packet->kind == FM_PACKET_FAILURE)
        take_failure(c->cluster, fm_packet_read(packet));
    else if (packet->kind == FM_PACKET_ALARM)
        take_alarm(c->cluster->options.alarm, fm_packet_read(packet));
    else if (packet->kind == FM_PACKET_END)
        fm_cluster_end(c->cluster);
    else if (packet->kind != FM_PACKET_BEAT)
        return fm_cluster_deliver(c->cluster, packet, error);
    return FM_OK;
}

/* Silence is counted in beats and not by the clock, so that a job may be suspended for a night. */
static fm_status beat(carrier *c, fm_error *error)
{
    const double patience = c->cluster->options.patience;
    if (fm_clock_now() - c->last_beat < patience / BEATS_OF_PATIENCE)
        return FM_OK;
    c->last_beat = fm_clock_now();

    for (size_t rank = 0; rank < c->fabric->size; rank++)
        if (is_partner(c, rank) && ++c->missed[rank] > BEATS_OF_PATIENCE)
            return FM_FAIL(error,
                           "rank %zu has been silent for %s; look at its machine, and go on with "
                           "--resume",
                           rank, fm_text_seconds(patience).text);
    return c->is_leaving ? FM_OK : tell_plainly(c, FM_PACKET_BEAT, error);
}

/* What the other threads have said, at one moment. */
typedef struct news {
    bool has_failed;
    bool has_ended;
    bool is_closing;
} news;

static news news_of(fm_cluster *cluster)
{
    FM_LOCK(&cluster->mutex);
    return (news){cluster->status != FM_OK && !cluster->has_ended, cluster->has_ended,
                  cluster->is_closing};
}

static fm_status tell_news(carrier *c, news latest, fm_error *error)
{
    if (c->fabric->rank == 0) {
        const bool is_due = latest.has_ended && !c->end_told;
        c->end_told = latest.has_ended;
        return is_due ? tell_plainly(c, FM_PACKET_END, error) : FM_OK;
    }

    if (c->cluster->options.alarm->request > c->request_told)
        FM_TRY(tell_alarm(c, error));
    return latest.has_failed && !c->failure_told ? tell_failure(c, error) : FM_OK;
}

static fm_packet *next_to_send(size_t *to, fm_cluster *cluster)
{
    FM_LOCK(&cluster->mutex);
    return fm_tray_take(to, &cluster->trays[FM_OUTBOX]);
}

static fm_status empty_outbox(carrier *c, fm_error *error)
{
    for (;;) {
        size_t to;
        FM_OWNED(fm_packet) *packet = next_to_send(&to, c->cluster);
        if (!packet)
            return FM_OK;

        FM_TRY(fm_pump_send(c->pump, to, packet, error));
        c->last_move = fm_clock_now();
    }
}

/* All that a rank has sent is being received when it begins the barrier, so none is left. */
static fm_status send_what_is_due(carrier *c, fm_error *error)
{
    const news latest = news_of(c->cluster);
    FM_TRY(tell_news(c, latest, error));
    FM_TRY(empty_outbox(c, error));

    c->is_leaving = latest.has_ended && latest.is_closing && fm_pump_is_idle(c->pump);
    if (c->is_leaving)
        c->barrier = c->fabric->barrier(c->fabric->context);
    return FM_OK;
}

static void nap(const carrier *c)
{
    const double longest = fm_pump_is_idle(c->pump) ? LONGEST_NAP : LONGEST_NAP_IN_TRANSFER;
    const double seconds =
        fmin(fmax(NAP_SHARE * (fm_clock_now() - c->last_move), SHORTEST_NAP), longest);

    fm_tray *outbox = &c->cluster->trays[FM_OUTBOX];
    FM_LOCK(&c->cluster->mutex);
    if (fm_tray_is_empty(outbox))
        fm_tray_wait(outbox, &c->cluster->mutex, seconds);
}

static fm_status turn(carrier *c, fm_error *error)
{
    if (!c->is_leaving)
        FM_TRY(send_what_is_due(c, error));
    else if (!c->all_are_leaving)
        c->all_are_leaving = c->fabric->is_done(c->fabric->context, c->barrier);
    FM_TRY(beat(c, error));

    FM_OWNED(fm_packet) *packet = NULL;
    FM_TRY(fm_pump_turn(&packet, c->pump, error));
    if (packet)
        return take(c, packet, error);

    nap(c);
    return FM_OK;
}

static fm_status carry(fm_cluster *cluster, fm_error *error)
{
    FM_OWNED(carrier) c = {cluster, &cluster->options.fabric, .last_beat = fm_clock_now()};
    FM_TRY(fm_pump_create(&c.pump, *c.fabric, error));
    FM_TRY(FM_NEW(c.missed, c.fabric->size, error));

    while (!c.all_are_leaving || !fm_pump_is_idle(c.pump))
        FM_TRY(turn(&c, error));
    return FM_OK;
}

void *fm_carrier_run(void *cluster)
{
    fm_cluster *own = cluster;
    own->outcome = carry(own, &own->loss);
    fm_cluster_fail(own, own->outcome, &own->loss);
    return NULL;
}
