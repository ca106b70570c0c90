#include "sim/ranks/forwarding.h"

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

static fm_status fetch_letter(void *context, fm_letter *letter, fm_buffer *room, fm_box box,
                              size_t least, fm_error *error)
{
    const fm_forwarding *forwarding = context;
    if (keeps(forwarding, box))
        return forwarding->own.fetch(forwarding->own.context, letter, room, box, least, error);

    FM_OWNED(fm_packet) *call = NULL;
    FM_TRY(fm_packet_create(&call, FM_PACKET_FETCH, error));
    fm_put_u64(&call->body, box.office);
    fm_put_u64(&call->body, box.writer);
    fm_put_u64(&call->body, box.slot);
    fm_put_u64(&call->body, least);

    FM_OWNED(fm_packet) *answer = NULL;
    FM_TRY(fm_cluster_call(&answer, forwarding->cluster,
                           fm_slices_owner(forwarding->slices, box.writer), call, error));

    fm_reader reader = fm_packet_read(answer);
    const size_t stamp = fm_get_u64(&reader);
    FM_TRY(fm_buffer_assign(room, fm_get_blob(&reader), error));
    *letter = (fm_letter){stamp, fm_buffer_bytes(room)};
    return FM_OK;
}

fm_post fm_forwarding_post(fm_forwarding *forwarding)
{
    return (fm_post){send_letter, fetch_letter, forwarding};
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
