#include "sim/ranks/forwarding.h"

/* The answer to an earlier call. */
typedef struct copy {
    fm_box box;
    fm_packet *answer;
} copy;

struct fm_forwarding {
    fm_cluster *cluster;
    const fm_slices *slices;
    fm_post own;

    pthread_mutex_t mutex; /* never held in a call, which another rank's deputy must answer */
    fm_buffer copies;
};

fm_status fm_forwarding_create(fm_forwarding **out, fm_cluster *cluster, const fm_slices *slices,
                               fm_post own, fm_error *error)
{
    FM_TRY(FM_NEW(*out, 1, error));
    **out = (fm_forwarding){cluster, slices, .own = own};
    pthread_mutex_init(&(*out)->mutex, NULL);
    return FM_OK;
}

void fm_forwarding_forget(fm_forwarding *forwarding)
{
    FM_LOCK(&forwarding->mutex);
    const copy *copies = forwarding->copies.data;
    for (size_t i = 0; i < forwarding->copies.size / sizeof *copies; i++)
        fm_packet_destroy(copies[i].answer);
    fm_buffer_clear(&forwarding->copies);
}

void fm_forwarding_destroy(fm_forwarding *forwarding)
{
    if (!forwarding)
        return;

    fm_forwarding_forget(forwarding);
    fm_buffer_cleanup(&forwarding->copies);
    pthread_mutex_destroy(&forwarding->mutex);
    fm_free(forwarding);
}

static bool keeps(const fm_forwarding *forwarding, fm_box box)
{
    return fm_slices_owner(forwarding->slices, box.writer) ==
           fm_cluster_fabric(forwarding->cluster)->rank;
}

static fm_status send_letter(void *context, fm_box box, fm_letter letter, fm_delivery delivery,
                             fm_error *error)
{
    const fm_forwarding *forwarding = context;
    FM_ASSERT(keeps(forwarding, box));
    return forwarding->own.send(forwarding->own.context, box, letter, delivery, error);
}

static bool is_for_all(const fm_forwarding *forwarding, fm_box box)
{
    return box.office == box.writer && box.writer > forwarding->slices->nodes;
}

/* Shared, or NULL. */
static fm_packet *recall(fm_forwarding *forwarding, fm_box box)
{
    FM_LOCK(&forwarding->mutex);
    const copy *copies = forwarding->copies.data;
    for (size_t i = 0; i < forwarding->copies.size / sizeof *copies; i++)
        if (copies[i].box.writer == box.writer && copies[i].box.slot == box.slot)
            return fm_packet_share(copies[i].answer);
    return NULL;
}

static fm_status remember(fm_forwarding *forwarding, fm_box box, fm_packet *answer, fm_error *error)
{
    FM_LOCK(&forwarding->mutex);
    fm_buffer_append(&forwarding->copies, &(copy){box, answer}, sizeof(copy));
    FM_TRY(fm_buffer_check(&forwarding->copies, error));
    fm_packet_share(answer);
    return FM_OK;
}

static fm_status call_for(fm_packet **answer, fm_forwarding *forwarding, fm_box box, size_t least,
                          fm_error *error)
{
    FM_OWNED(fm_packet) *call = NULL;
    FM_TRY(fm_packet_create(&call, FM_PACKET_FETCH, error));
    fm_put_u64(&call->body, box.office);
    fm_put_u64(&call->body, box.writer);
    fm_put_u64(&call->body, box.slot);
    fm_put_u64(&call->body, least);

    FM_TRY(fm_cluster_call(answer, forwarding->cluster,
                           fm_slices_owner(forwarding->slices, box.writer), call, error));
    return is_for_all(forwarding, box) ? remember(forwarding, box, *answer, error) : FM_OK;
}

static fm_status fetch_letter(void *context, fm_letter *letter, fm_buffer *room, fm_box box,
                              size_t least, fm_error *error)
{
    fm_forwarding *forwarding = context;
    if (keeps(forwarding, box))
        return forwarding->own.fetch(forwarding->own.context, letter, room, box, least, error);

    FM_OWNED(fm_packet) *answer = is_for_all(forwarding, box) ? recall(forwarding, box) : NULL;
    if (!answer)
        FM_TRY(call_for(&answer, forwarding, box, least, error));

    fm_reader reader = fm_packet_read(answer);
    const size_t stamp = fm_get_u64(&reader);
    FM_TRY(fm_buffer_assign(room, fm_get_blob(&reader), error));
    *letter = (fm_letter){stamp, fm_buffer_bytes(room)};
    return FM_OK;
}

fm_post fm_forwarding_post(fm_forwarding *forwarding)
{
    return (fm_post){send_letter, fetch_letter, .context = forwarding};
}

fm_status fm_forwarding_serve(const fm_forwarding *forwarding, const fm_packet *call,
                              fm_error *error)
{
    fm_reader reader = fm_packet_read(call);
    fm_box box;
    box.office = fm_get_u64(&reader);
    box.writer = fm_get_u64(&reader);
    box.slot = fm_get_u64(&reader);
    const size_t least = fm_get_u64(&reader);

    fm_letter letter;
    FM_OWNED(fm_buffer) room = {0};
    FM_TRY(forwarding->own.fetch(forwarding->own.context, &letter, &room, box, least, error));

    FM_OWNED(fm_packet) *answer = NULL;
    FM_TRY(fm_packet_create(&answer, FM_PACKET_ANSWER, error));
    fm_put_u64(&answer->body, letter.stamp);
    fm_put_blob(&answer->body, letter.contents);
    return fm_cluster_answer(forwarding->cluster, call, answer, error);
}
