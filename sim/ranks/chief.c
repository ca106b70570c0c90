#include "sim/ranks/chief.h"

#include "sim/ranks/depot.h"
#include "sim/ranks/deputy.h"
#include "sim/ranks/dispatch.h"

struct fm_chief {
    const fm_sim_plan *plan;
    fm_dispatch dispatch;
    size_t *unsaved; /* bytes, as each rank last said */
    size_t saving;   /* the ranks that have yet to save for a checkpoint */
    fm_thread deputy;
};

static void *run_deputy(void *chief)
{
    fm_deputy_serve(((const fm_chief *)chief)->plan);
    return NULL;
}

fm_status fm_chief_create(fm_chief **out, const fm_sim_plan *plan, fm_error *error)
{
    const fm_run *run = plan->run;
    FM_OWNED(fm_chief) *chief = NULL;
    FM_TRY(FM_NEW(chief, 1, error));
    chief->plan = plan;
    FM_TRY(fm_dispatch_open(&chief->dispatch, plan->cluster, &plan->slices, error));
    FM_TRY(FM_NEW(chief->unsaved, plan->slices.ranks, error));

    FM_OWNED(fm_packet) *start = NULL;
    FM_TRY(fm_packet_create(&start, FM_PACKET_START, error));
    FM_TRY(
        fm_depot_mark(&start->body, run->recorder, fm_experiment_parties(run->experiment), error));
    FM_TRY(fm_cluster_spread(plan->cluster, 0, start, error));

    FM_TRY(fm_thread_start(&chief->deputy, run_deputy, chief, error));

    *out = FM_MOVE(chief);
    return FM_OK;
}

void fm_chief_destroy(fm_chief *chief)
{
    if (!chief)
        return;

    fm_cluster_end(chief->plan->cluster);
    fm_thread_join(&chief->deputy);
    fm_dispatch_cleanup(&chief->dispatch);
    fm_free(chief->unsaved);
    fm_free(chief);
}

static fm_status take_updates(fm_chief *chief, const fm_packet *packet, fm_error *error)
{
    fm_reader reader = fm_packet_read(packet);
    while (reader.rest.size > sizeof(uint64_t)) {
        const size_t summed = fm_get_u64(&reader);
        fm_message update;
        FM_TRY(fm_message_decode(&update, fm_get_blob(&reader), error));
        update.summed = summed;
        FM_TRY(fm_aggregator_receive(chief->plan->run->aggregator, &update, error));
    }

    chief->unsaved[packet->from] = fm_get_u64(&reader);
    return FM_OK;
}

/* Takes one packet, if one comes soon. */
static fm_status listen_to_ranks(fm_chief *chief, fm_error *error)
{
    const fm_sim_plan *plan = chief->plan;
    FM_OWNED(fm_packet) *packet = NULL;
    FM_TRY(fm_cluster_receive(&packet, plan->cluster, FM_FOR_CHIEF, error));
    if (!packet)
        return FM_OK;

    switch (packet->kind) {
    case FM_PACKET_UPDATES:
        return take_updates(chief, packet, error);
    case FM_PACKET_SUBTOTAL:
        fm_aggregator_absorb(plan->run->aggregator, fm_buffer_bytes(&packet->body));
        return FM_OK;
    case FM_PACKET_SAVED:
        chief->unsaved[packet->from] = 0;
        chief->saving--;
        return FM_OK;
    default:
        FM_ASSERT(packet->kind == FM_PACKET_SAVE || packet->kind == FM_PACKET_LOAD);
        return fm_depot_serve(plan->cluster, plan->run->recorder, packet, error);
    }
}

static fm_status tend(void *context, fm_error *error)
{
    fm_chief *chief = context;
    FM_TRY(fm_dispatch_tasks(&chief->dispatch, chief->plan->run->aggregator, error));
    return listen_to_ranks(chief, error);
}

static fm_status save_ranks(void *context, fm_error *error)
{
    fm_chief *chief = context;
    FM_OWNED(fm_packet) *order = NULL;
    FM_TRY(fm_packet_create(&order, FM_PACKET_CHECKPOINT, error));
    FM_TRY(fm_cluster_spread(chief->plan->cluster, 0, order, error));

    for (chief->saving = chief->plan->slices.ranks; chief->saving > 0;)
        FM_TRY(listen_to_ranks(chief, error));
    return FM_OK;
}

static size_t unsaved_bytes(void *context)
{
    const fm_chief *chief = context;
    size_t bytes = 0;
    for (size_t rank = 0; rank < chief->plan->slices.ranks; rank++)
        bytes += chief->unsaved[rank];
    return bytes;
}

fm_keeper fm_chief_keeper(fm_chief *chief)
{
    return (fm_keeper){tend, save_ranks, unsaved_bytes, chief};
}
