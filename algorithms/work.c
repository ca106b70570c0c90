/* What a task does through its host. */
#include "algorithms/algorithm.h"

fm_status fm_work_send(fm_work *work, fm_box box, fm_letter letter, fm_delivery delivery,
                       fm_error *error)
{
    FM_ASSERT(box.writer == work->node && box.slot < work->setup->experiment->slots);
    FM_TRY(work->post.send(work->post.context, box, letter, delivery, error));
    work->bytes_peer += box.office != work->node ? letter.contents.size : 0;
    return FM_OK;
}

fm_status fm_work_fetch(fm_letter *letter, fm_buffer *room, fm_work *work, fm_box box, size_t least,
                        fm_error *error)
{
    FM_ASSERT(box.slot < work->setup->experiment->slots);
    FM_TRY(work->post.fetch(work->post.context, letter, room, box, least, error));
    work->bytes_peer += box.office != work->node ? letter->contents.size : 0;
    return FM_OK;
}
