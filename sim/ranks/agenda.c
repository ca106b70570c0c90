#include "sim/ranks/agenda.h"

#include "aggregator/aggregator.h"
#include "base/clock.h"

#include <sys/queue.h>

/* While there is more to do, updates are held back until they are this many or this old. */
static const size_t BUNDLE_BYTES = (size_t)256 << 10;
static const double BUNDLE_SECONDS = 0.05;

/* What a task borrows, for as long as a thread has it. */
typedef struct seat {
    fm_packet *tasks;
    fm_packet *payload;
    fm_bytes terms;
} seat;

/* Tasks that came together. */
typedef struct order {
    seat seat;
    fm_reader waiting;
    STAILQ_ENTRY(order) place;
} order;

struct fm_agenda {
    fm_agenda_options options;
    const fm_summing *summing;

    pthread_mutex_t mutex;
    pthread_cond_t added;
    STAILQ_HEAD(orders, order) orders; /* each has a task waiting */
    seat *seats;
    size_t working;
    bool is_closed;

    void *subtotal;    /* made when first needed */
    fm_packet *summed; /* the payload that it was started with; NULL while it holds nothing */
    fm_packet *bundle; /* of updates; NULL while there are none */
    double last_sent;
    fm_buffer head;
};

static void clear_seat(seat *s)
{
    fm_packet_destroy(s->tasks);
    fm_packet_destroy(s->payload);
    *s = (seat){0};
}

static void drop_first_order(fm_agenda *agenda)
{
    order *first = STAILQ_FIRST(&agenda->orders);
    STAILQ_REMOVE_HEAD(&agenda->orders, place);
    clear_seat(&first->seat);
    fm_free(first);
}

FM_DEFINE_CLEANUP(fm_agenda, fm_agenda_destroy)

fm_status fm_agenda_create(fm_agenda **out, fm_agenda_options options, fm_error *error)
{
    FM_OWNED(fm_agenda) *agenda = NULL;
    FM_TRY(FM_NEW(agenda, 1, error));
    agenda->options = options;
    agenda->summing = fm_halves_of(options.setup->experiment)->aggregator->summing;
    pthread_mutex_init(&agenda->mutex, NULL);
    pthread_cond_init(&agenda->added, NULL);
    STAILQ_INIT(&agenda->orders);
    FM_TRY(FM_NEW(agenda->seats, options.threads, error));

    *out = FM_MOVE(agenda);
    return FM_OK;
}

void fm_agenda_destroy(fm_agenda *agenda)
{
    if (!agenda)
        return;

    while (!STAILQ_EMPTY(&agenda->orders))
        drop_first_order(agenda);
    for (size_t i = 0; agenda->seats && i < agenda->options.threads; i++)
        clear_seat(&agenda->seats[i]);
    fm_free(agenda->seats);

    if (agenda->subtotal)
        agenda->summing->destroy(agenda->subtotal);
    fm_packet_destroy(agenda->summed);
    fm_packet_destroy(agenda->bundle);
    fm_buffer_cleanup(&agenda->head);

    pthread_cond_destroy(&agenda->added);
    pthread_mutex_destroy(&agenda->mutex);
    fm_free(agenda);
}

fm_status fm_agenda_add(fm_agenda *agenda, fm_packet *tasks, fm_packet *payload, fm_error *error)
{
    order *added;
    FM_TRY(FM_NEW(added, 1, error));
    added->waiting = fm_packet_read(tasks);
    added->seat =
        (seat){fm_packet_share(tasks), fm_packet_share(payload), fm_get_blob(&added->waiting)};

    FM_LOCK(&agenda->mutex);
    STAILQ_INSERT_TAIL(&agenda->orders, added, place);
    pthread_cond_broadcast(&agenda->added);
    return FM_OK;
}

void fm_agenda_close(fm_agenda *agenda)
{
    FM_LOCK(&agenda->mutex);
    agenda->is_closed = true;
    pthread_cond_broadcast(&agenda->added);
}

/* Leaves in `payload` what must still be sent. */
static fm_status add_to_subtotal(fm_bytes *payload, fm_agenda *agenda, const seat *s, size_t node,
                                 fm_error *error)
{
    const fm_summing *summing = agenda->summing;
    if (!agenda->subtotal)
        FM_TRY(summing->create(&agenda->subtotal, agenda->options.setup, error));
    if (!agenda->summed) {
        FM_TRY(
            summing->start(agenda->subtotal, s->terms, fm_buffer_bytes(&s->payload->body), error));
        agenda->summed = fm_packet_share(s->payload);
    }

    FM_ASSERT(agenda->summed == s->payload);
    const fm_member member = {node, fm_partition_size(agenda->options.partition, node).train};
    summing->add(agenda->subtotal, member, payload);
    return FM_OK;
}

static fm_status add_to_bundle(fm_agenda *agenda, const seat *s, const fm_message *update,
                               fm_error *error)
{
    fm_message rest = *update;
    if (s->terms.size > 0 && fm_aggregator_finds_sound(update, agenda->options.setup->experiment))
        FM_TRY(add_to_subtotal(&rest.payload, agenda, s, update->from, error));

    if (!agenda->bundle)
        FM_TRY(fm_packet_create(&agenda->bundle, FM_PACKET_UPDATES, error));
    FM_TRY(fm_message_encode_head(&agenda->head, &rest, error));
    fm_put_u64(&agenda->bundle->body, update->payload.size - rest.payload.size);
    fm_put_blob_of(&agenda->bundle->body, fm_buffer_bytes(&agenda->head), rest.payload);
    return FM_OK;
}

static fm_status send_subtotal(fm_agenda *agenda, fm_error *error)
{
    FM_OWNED(fm_packet) *packet = NULL;
    FM_TRY(fm_packet_create(&packet, FM_PACKET_SUBTOTAL, error));
    agenda->summing->take(agenda->subtotal, &packet->body);
    fm_packet_destroy(FM_MOVE(agenda->summed));
    return fm_cluster_send(agenda->options.cluster, 0, packet, error);
}

static fm_status send_bundle(fm_agenda *agenda, fm_error *error)
{
    FM_OWNED(fm_packet) *bundle = FM_MOVE(agenda->bundle);
    fm_put_u64(&bundle->body, fm_store_unsaved_bytes(agenda->options.store));
    agenda->last_sent = fm_clock_now();
    return fm_cluster_send(agenda->options.cluster, 0, bundle, error);
}

static fm_status take_update(fm_agenda *agenda, seat *s, const fm_message *update, fm_error *error)
{
    FM_TRY(add_to_bundle(agenda, s, update, error));
    clear_seat(s);
    agenda->working--;

    const bool is_dry = STAILQ_EMPTY(&agenda->orders);
    if (is_dry && agenda->working == 0 && agenda->summed)
        FM_TRY(send_subtotal(agenda, error));

    const bool is_due = is_dry || agenda->bundle->body.size >= BUNDLE_BYTES ||
                        fm_clock_now() - agenda->last_sent >= BUNDLE_SECONDS;
    return is_due ? send_bundle(agenda, error) : FM_OK;
}

static fm_status give_task(fm_message *task, fm_agenda *agenda, seat *s, fm_error *error)
{
    order *first = STAILQ_FIRST(&agenda->orders);
    FM_TRY(fm_message_decode(task, fm_get_blob(&first->waiting), error));
    *s = (seat){fm_packet_share(first->seat.tasks), fm_packet_share(first->seat.payload),
                first->seat.terms};
    task->payload = fm_buffer_bytes(&s->payload->body);
    agenda->working++;

    if (first->waiting.rest.size == 0)
        drop_first_order(agenda);
    return FM_OK;
}

static fm_status ask(void *context, fm_message *answer, const fm_message *request, size_t thread,
                     fm_error *error)
{
    fm_agenda *agenda = context;
    seat *s = &agenda->seats[thread];
    FM_LOCK(&agenda->mutex);
    if (request->type == FM_MESSAGE_UPDATE)
        FM_TRY(take_update(agenda, s, request, error));

    while (!agenda->is_closed && STAILQ_EMPTY(&agenda->orders))
        pthread_cond_wait(&agenda->added, &agenda->mutex);
    *answer = (fm_message){.type = FM_MESSAGE_END};
    return agenda->is_closed ? FM_OK : give_task(answer, agenda, s, error);
}

fm_agent fm_agenda_agent(fm_agenda *agenda)
{
    return (fm_agent){ask, agenda};
}
