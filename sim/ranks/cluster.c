#include "sim/ranks/carrier.h"

#include "base/thread.h"

/* Seconds. */
static const double TICK = 0.05;

static void destroy(fm_cluster *cluster)
{
    for (size_t i = 0; i < FM_TRAYS; i++)
        fm_tray_cleanup(&cluster->trays[i]);
    pthread_mutex_destroy(&cluster->mutex);
    fm_free(cluster);
}

FM_DEFINE_CLEANUP(fm_cluster, destroy)

fm_status fm_cluster_create(fm_cluster **out, fm_cluster_options options, fm_error *error)
{
    FM_OWNED(fm_cluster) *cluster = NULL;
    FM_TRY(FM_NEW(cluster, 1, error));
    cluster->options = options;
    pthread_mutex_init(&cluster->mutex, NULL);
    for (size_t i = 0; i < FM_TRAYS; i++)
        fm_tray_open(&cluster->trays[i]);
    FM_TRY(fm_thread_start(&cluster->carrier, fm_carrier_run, cluster, error));

    *out = FM_MOVE(cluster);
    return FM_OK;
}

static void say_closing(fm_cluster *cluster)
{
    FM_LOCK(&cluster->mutex);
    cluster->is_closing = true;
    fm_tray_stir(&cluster->trays[FM_OUTBOX]);
}

fm_status fm_cluster_close(fm_cluster *cluster, fm_error *error)
{
    if (cluster->options.fabric.rank == 0)
        fm_cluster_end(cluster);
    fm_cluster_fail(cluster, FM_FAILED, &(fm_error){"it left before the run had ended"});
    say_closing(cluster);
    fm_thread_join(&cluster->carrier);

    const fm_status outcome = cluster->outcome;
    if (outcome != FM_OK)
        *error = cluster->loss;
    destroy(cluster);
    return outcome;
}

const fm_fabric *fm_cluster_fabric(const fm_cluster *cluster)
{
    return &cluster->options.fabric;
}

void fm_cluster_fail(fm_cluster *cluster, fm_status status, const fm_error *cause)
{
    FM_LOCK(&cluster->mutex);
    if (cluster->status != FM_OK || status == FM_OK)
        return;

    cluster->status = status;
    cluster->cause = *cause;
    for (size_t i = 0; i < FM_TRAYS; i++)
        fm_tray_stir(&cluster->trays[i]);
}

static void say_ended(fm_cluster *cluster)
{
    FM_LOCK(&cluster->mutex);
    cluster->has_ended = true;
}

void fm_cluster_end(fm_cluster *cluster)
{
    say_ended(cluster);
    fm_cluster_fail(cluster, FM_STOPPED, &(fm_error){"the run has ended"});
}

/* Under the mutex. */
static fm_status check(const fm_cluster *cluster, fm_error *error)
{
    if (cluster->status != FM_OK)
        *error = cluster->cause;
    return cluster->status;
}

fm_status fm_cluster_deliver(fm_cluster *cluster, fm_packet *packet, fm_error *error)
{
    const size_t tray = packet->kind == FM_PACKET_ANSWER  ? FM_ANSWERS
                        : packet->kind >= FM_PACKET_READY ? FM_FOR_CHIEF
                                                          : FM_FOR_DEPUTY;
    FM_LOCK(&cluster->mutex);
    return fm_tray_put(&cluster->trays[tray], packet, packet->call, error);
}

fm_status fm_cluster_send(fm_cluster *cluster, size_t to, fm_packet *packet, fm_error *error)
{
    FM_TRY(fm_buffer_check(&packet->body, error));
    if (to == cluster->options.fabric.rank) {
        packet->from = to;
        return fm_cluster_deliver(cluster, packet, error);
    }

    FM_LOCK(&cluster->mutex);
    return fm_tray_put(&cluster->trays[FM_OUTBOX], packet, to, error);
}

fm_status fm_cluster_spread(fm_cluster *cluster, size_t first, fm_packet *packet, fm_error *error)
{
    for (size_t to = first; to < cluster->options.fabric.size; to++)
        FM_TRY(fm_cluster_send(cluster, to, packet, error));
    return FM_OK;
}

fm_status fm_cluster_receive(fm_packet **packet, fm_cluster *cluster, fm_recipient recipient,
                             fm_error *error)
{
    fm_tray *tray = &cluster->trays[recipient];
    FM_LOCK(&cluster->mutex);
    if (cluster->status == FM_OK && fm_tray_is_empty(tray))
        fm_tray_wait(tray, &cluster->mutex, TICK);
    FM_TRY(check(cluster, error));

    size_t call;
    *packet = fm_tray_take(&call, tray);
    return FM_OK;
}

fm_status fm_cluster_await(fm_packet **packet, fm_cluster *cluster, fm_recipient recipient,
                           fm_error *error)
{
    for (*packet = NULL; !*packet;)
        FM_TRY(fm_cluster_receive(packet, cluster, recipient, error));
    return FM_OK;
}

static size_t next_call(fm_cluster *cluster)
{
    FM_LOCK(&cluster->mutex);
    return ++cluster->calls;
}

fm_status fm_cluster_call(fm_packet **answer, fm_cluster *cluster, size_t to, fm_packet *call,
                          fm_error *error)
{
    call->call = next_call(cluster);
    FM_TRY(fm_cluster_send(cluster, to, call, error));

    FM_LOCK(&cluster->mutex);
    while (!(*answer = fm_tray_pick(&cluster->trays[FM_ANSWERS], call->call))) {
        FM_TRY(check(cluster, error));
        fm_tray_wait(&cluster->trays[FM_ANSWERS], &cluster->mutex, TICK);
    }
    return FM_OK;
}

fm_status fm_cluster_answer(fm_cluster *cluster, const fm_packet *call, fm_packet *answer,
                            fm_error *error)
{
    answer->call = call->call;
    return fm_cluster_send(cluster, call->from, answer, error);
}
