#include "sim/ranks/deputy.h"

#include "node/mailroom.h"
#include "sim/ranks/agenda.h"
#include "sim/ranks/depot.h"
#include "sim/ranks/forwarding.h"

/* In the order in which they are made. Must not be moved. */
typedef struct deputy {
    fm_cluster *cluster;
    fm_depot depot;
    fm_store *store;
    fm_mailroom *mailroom;
    fm_forwarding *forwarding;
    fm_agenda *agenda;
    fm_host *host;
    fm_packet *payload; /* the latest */
} deputy;

static void deputy_cleanup(deputy *d)
{
    if (d->agenda)
        fm_agenda_close(d->agenda);
    fm_packet_destroy(d->payload);
    fm_host_destroy(d->host);
    fm_agenda_destroy(d->agenda);
    fm_forwarding_destroy(d->forwarding);
    fm_mailroom_destroy(d->mailroom);
    fm_store_destroy(d->store);
    fm_buffer_cleanup(&d->depot.marks);
}

static fm_status open_store(deputy *d, size_t memory, fm_error *error)
{
    FM_OWNED(fm_packet) *word = NULL;
    FM_TRY(fm_cluster_await(&word, d->cluster, FM_FOR_DEPUTY, error));
    FM_ASSERT(word->kind == FM_PACKET_START);

    d->depot.cluster = d->cluster;
    FM_TRY(fm_buffer_assign(&d->depot.marks, fm_buffer_bytes(&word->body), error));
    return fm_store_create(&d->store, fm_depot_shelf(&d->depot), memory, error);
}

static fm_status start(deputy *d, const fm_sim_plan *plan, fm_error *error)
{
    const fm_run *run = plan->run;
    const size_t parties = fm_experiment_parties(run->experiment);
    const size_t threads = fm_min(run->threads, parties);

    FM_TRY(open_store(d, plan->memory, error));
    FM_TRY(fm_mailroom_create(&d->mailroom, d->store, run->experiment->nodes, error));
    FM_TRY(fm_forwarding_create(&d->forwarding, d->cluster, &plan->slices,
                                fm_mailroom_post(d->mailroom), error));
    FM_TRY(fm_agenda_create(
        &d->agenda, (fm_agenda_options){d->cluster, run->setup, plan->partition, d->store, threads},
        error));

    const fm_host_options options = {
        .messenger.courier.badge.served = {1, parties},
        .agent = fm_agenda_agent(d->agenda),
        .threads = threads,
        .setup = run->setup,
        .partition = plan->partition,
        .test = &run->data->test,
        .store = d->store,
        .post = fm_forwarding_post(d->forwarding),
    };
    return fm_host_create(&d->host, &options, error);
}

static fm_status checkpoint(const deputy *d, fm_error *error)
{
    FM_OWNED(fm_packet) *saved = NULL;
    FM_TRY(fm_store_save(d->store, error));
    FM_TRY(fm_packet_create(&saved, FM_PACKET_SAVED, error));
    return fm_cluster_send(d->cluster, 0, saved, error);
}

static fm_status take(deputy *d, fm_packet *packet, fm_error *error)
{
    switch (packet->kind) {
    case FM_PACKET_PAYLOAD:
        fm_packet_destroy(d->payload);
        d->payload = fm_packet_share(packet);
        return FM_OK;
    case FM_PACKET_TASKS:
        fm_forwarding_forget(d->forwarding);
        return fm_agenda_add(d->agenda, packet, d->payload, error);
    case FM_PACKET_FETCH:
        return fm_forwarding_serve(d->forwarding, packet, error);
    default:
        FM_ASSERT(packet->kind == FM_PACKET_CHECKPOINT);
        return checkpoint(d, error);
    }
}

static fm_status serve(deputy *d, fm_error *error)
{
    for (;;) {
        fm_host_news news;
        FM_TRY(fm_host_check(&news, d->host, error));

        FM_OWNED(fm_packet) *packet = NULL;
        FM_TRY(fm_cluster_receive(&packet, d->cluster, FM_FOR_DEPUTY, error));
        if (packet)
            FM_TRY(take(d, packet, error));
    }
}

void fm_deputy_serve(const fm_sim_plan *plan)
{
    fm_error error;
    FM_OWNED(deputy) d = {.cluster = plan->cluster};
    fm_status status = start(&d, plan, &error);
    if (status == FM_OK)
        status = serve(&d, &error);

    /* Before the threads are waited for, since this is what frees those that are in a call. */
    fm_cluster_fail(d.cluster, status, &error);
}
