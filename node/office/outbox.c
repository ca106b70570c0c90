#include "node/office/outbox.h"

#include "protocol/pieces.h"

#include <string.h>

/* Seconds between looks, with letters that could not go, and with none. */
static const double RETRY_EVERY = 0.02;
static const double TIDY_EVERY = 1;

struct fm_outbox {
    const fm_fittings *fittings;
    fm_links *links;
    fm_thread thread;
    atomic_bool closing;
    fm_bell work;

    pthread_mutex_t mutex;
    fm_buffer queue; /* of fm_box, oldest first */
};

static size_t count_of(const fm_buffer *boxes)
{
    return boxes->size / sizeof(fm_box);
}

static fm_status enqueue(fm_outbox *outbox, fm_box box, fm_error *error)
{
    FM_LOCK(&outbox->mutex);
    const fm_box *queue = outbox->queue.data;
    for (size_t i = 0; i < count_of(&outbox->queue); i++)
        if (fm_box_same(queue[i], box))
            return FM_OK;

    fm_buffer_append(&outbox->queue, &box, sizeof box);
    return fm_buffer_check(&outbox->queue, error);
}

/* The oldest whose office is worth a try. If there is none, `pause` says when to look again. */
static bool dequeue(fm_box *box, double *pause, fm_outbox *outbox)
{
    FM_LOCK(&outbox->mutex);
    fm_box *queue = outbox->queue.data;
    const size_t count = count_of(&outbox->queue);
    *pause = count > 0 ? RETRY_EVERY : TIDY_EVERY;

    for (size_t i = 0; i < count; i++) {
        if (fm_contacts_rest(outbox->fittings->contacts, queue[i].office) > 0)
            continue;

        *box = queue[i];
        memmove(&queue[i], &queue[i + 1], (count - i - 1) * sizeof *queue);
        outbox->queue.size -= sizeof *queue;
        return true;
    }
    return false;
}

/* Fails only by a fault at this end. */
static fm_status deliver(fm_outbox *outbox, fm_box box, fm_error *error)
{
    fm_boxes *boxes = outbox->fittings->boxes;
    FM_OWNED(fm_envelope) envelope = {0};
    FM_OWNED(fm_buffer) contents = {0};
    FM_TRY(fm_boxes_open(&envelope, boxes, box, error));
    if (!envelope.is_open)
        return FM_OK;
    FM_TRY(fm_envelope_read(&contents, &envelope, 0, SIZE_MAX, error));

    size_t stamp;
    const fm_call call = {
        .type = FM_MESSAGE_LETTER,
        .slip = {box, envelope.stamp, .serial = envelope.serial, .delivery = FM_IN_BACKGROUND},
        .contents = fm_buffer_bytes(&contents),
        .timeout = FM_CALL_SECONDS,
        .stop = &outbox->closing,
    };
    return fm_links_call(&stamp, outbox->links, &call, error) == FM_OK
               ? fm_boxes_remove(boxes, box, envelope.serial, error)
               : enqueue(outbox, box, error);
}

static void *work(void *context)
{
    fm_outbox *outbox = context;
    while (!outbox->closing) {
        fm_box box;
        double pause;
        fm_error error;
        if (!dequeue(&box, &pause, outbox))
            fm_bell_await(&outbox->work, pause);
        else if (deliver(outbox, box, &error) != FM_OK)
            fm_log_write(outbox->fittings->premises.log, FM_ERROR, "office", NULL,
                         "a letter to %s cannot go: %s",
                         fm_fittings_title(outbox->fittings, box.office).text, error.message);
        fm_links_tidy(outbox->links);
    }
    return NULL;
}

static fm_status find_leftovers(fm_outbox *outbox, fm_error *error)
{
    const fm_fittings *fittings = outbox->fittings;
    FM_OWNED(fm_buffer) list = {0};
    FM_TRY(fm_boxes_list(&list, fittings->boxes, error));

    const fm_box *all = list.data;
    for (size_t i = 0; i < count_of(&list); i++)
        if (all[i].office != fittings->terms.party && fm_fittings_has_box(fittings, all[i]))
            FM_TRY(enqueue(outbox, all[i], error));
    return FM_OK;
}

FM_DEFINE_CLEANUP(fm_outbox, fm_outbox_destroy)

fm_status fm_outbox_create(fm_outbox **out, const fm_fittings *fittings, fm_links *links,
                           fm_error *error)
{
    FM_OWNED(fm_outbox) *outbox = NULL;
    FM_TRY(FM_NEW(outbox, 1, error));
    outbox->fittings = fittings;
    outbox->links = links;
    fm_bell_init(&outbox->work);
    pthread_mutex_init(&outbox->mutex, NULL);

    FM_TRY(find_leftovers(outbox, error));
    FM_TRY(fm_thread_start(&outbox->thread, work, outbox, error));
    *out = FM_MOVE(outbox);
    return FM_OK;
}

void fm_outbox_destroy(fm_outbox *outbox)
{
    if (!outbox)
        return;

    outbox->closing = true;
    fm_bell_ring(&outbox->work);
    fm_thread_join(&outbox->thread);

    fm_bell_cleanup(&outbox->work);
    pthread_mutex_destroy(&outbox->mutex);
    fm_buffer_cleanup(&outbox->queue);
    fm_free(outbox);
}

fm_status fm_outbox_add(fm_outbox *outbox, fm_box box, fm_letter letter, uint64_t serial,
                        fm_error *error)
{
    FM_TRY(fm_boxes_put(outbox->fittings->boxes, box, letter, serial, error));
    FM_TRY(enqueue(outbox, box, error));
    fm_bell_ring(&outbox->work);
    return FM_OK;
}
