/*
 * An order is: u32 slot, u32 is_last, u64 allowance, u64 size and so many bytes of floats; and to
 * its end, for each push: u32 node, u32 rows, u32 round, u32 slot.
 */
#include "algorithms/routes/servers/orders.h"

enum {
    HEAD_BYTES = 24,
    PUSH_BYTES = 16,
};

fm_status fm_shard_order_write(fm_buffer *out, const fm_shard_order *order, fm_error *error)
{
    fm_buffer_clear(out);
    fm_put_u32(out, order->slot);
    fm_put_u32(out, order->is_last);
    fm_put_u64(out, order->allowance);
    fm_put_u64(out, order->floats.size);
    fm_buffer_append(out, order->floats.data, order->floats.size);

    const fm_push *pushes = order->pushes.items;
    for (size_t i = 0; i < order->pushes.count; i++) {
        fm_put_u32(out, pushes[i].member.node);
        fm_put_u32(out, pushes[i].member.rows);
        fm_put_u32(out, pushes[i].round);
        fm_put_u32(out, pushes[i].slot);
    }
    return fm_buffer_check(out, error);
}

static void get_push(fm_reader *reader, fm_push *push, const fm_work *work)
{
    const fm_experiment *experiment = work->setup->experiment;
    push->member.node = fm_get_u32(reader);
    push->member.rows = fm_get_u32(reader);
    push->round = fm_get_u32(reader);
    push->slot = fm_get_u32(reader);
    reader->failed |= push->member.node == 0 || push->member.node > experiment->nodes ||
                      push->round > work->round || push->slot >= experiment->slots;
}

fm_status fm_shard_order_read(fm_shard_order *order, fm_buffer *pushes, const fm_work *work,
                              fm_error *error)
{
    const fm_setup *setup = work->setup;
    fm_reader reader = {.rest = work->payload};
    order->slot = fm_get_u32(&reader);
    order->is_last = fm_get_u32(&reader) != 0;
    order->allowance = fm_get_u64(&reader);
    order->floats = fm_get_bytes(&reader, fm_get_u64(&reader));

    const size_t count = reader.rest.size / PUSH_BYTES;
    FM_TRY(fm_buffer_zero(pushes, count * sizeof(fm_push), error));
    order->pushes = (fm_list){count, pushes->data};
    for (size_t i = 0; i < count; i++)
        get_push(&reader, (fm_push *)pushes->data + i, work);

    const size_t floats = work->task == FM_TASK_SEED    ? fm_sharing_bytes(&setup->sharing)
                          : work->task == FM_TASK_MERGE ? fm_magnitude_bytes(setup)
                                                        : 0;
    if (reader.failed || reader.rest.size > 0 || order->floats.size != floats ||
        order->slot >= setup->experiment->slots)
        return FM_FAIL(error, "the aggregator's order for round %zu does not fit the experiment",
                       work->round);
    return FM_OK;
}

size_t fm_shard_order_most_bytes(const fm_setup *setup)
{
    return HEAD_BYTES + fm_sharing_bytes(&setup->sharing) +
           PUSH_BYTES * fm_most_pushes(setup->experiment);
}

void fm_put_veto(fm_buffer *buffer, const fm_rejection *veto)
{
    fm_put_u32(buffer, veto->node);
    fm_put_text(buffer, veto->tensor);
    fm_put_text(buffer, veto->reason);
}

void fm_get_veto(fm_reader *reader, fm_rejection *veto)
{
    veto->node = fm_get_u32(reader);
    fm_get_text(reader, veto->tensor, sizeof veto->tensor);
    fm_get_text(reader, veto->reason, sizeof veto->reason);
}
