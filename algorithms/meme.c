#include "algorithms/meme.h"

#include "algorithms/codec.h"
#include "algorithms/faulty.h"
#include "algorithms/mean.h"

#include <string.h>

static const char MEME[] = "meme"; /* if it has a private part, and is not the node's own model */
static const char MEMORY[] = "memory";

static size_t task_bytes(const fm_setup *setup)
{
    return fm_sharing_bytes(&setup->sharing) * (setup->experiment->plan.sends_guide ? 2 : 1);
}

/* The file `init` stays with the aggregator, so the private part starts from the seed. */
static fm_status open_kept(float **weights, const fm_work *work, fm_error *error)
{
    const bool is_new = fm_state_read(work->state, MEME).size == 0;
    FM_TRY(fm_state_floats(weights, work->state, MEME, work->setup->global.network->size, error));
    if (is_new)
        fm_setup_draw_global(*weights, work->setup);
    return FM_OK;
}

fm_status fm_meme_receive(float **weights, fm_desk *desk, const fm_work *work, fm_error *error)
{
    const fm_setup *setup = work->setup;
    const fm_plan *plan = &setup->experiment->plan;
    const size_t expected =
        work->task == FM_TASK_TRAIN ? task_bytes(setup) : fm_sharing_bytes(&setup->sharing);
    if (work->payload.size != expected)
        return FM_FAIL(error, "the task's model has %zu bytes, not %zu", work->payload.size,
                       expected);

    if (!fm_plan_keeps_private(plan))
        FM_TRY(fm_buffer_floats(weights, &desk->meme_weights, setup->sharing.size, error));
    else if (plan->local == FM_NO_LOCAL)
        FM_TRY(fm_setup_open_model(weights, work->state, setup, work->node, error));
    else
        FM_TRY(open_kept(weights, work, error));

    fm_sharing_scatter(*weights, &setup->sharing, work->payload.data);
    return FM_OK;
}

fm_status fm_meme_slice(fm_task *task, fm_desk *desk, const fm_work *work, float *weights,
                        fm_error *error)
{
    const fm_sharing *sharing = &work->setup->sharing;
    const fm_plan *plan = &work->setup->experiment->plan;
    const float *global = work->payload.data;

    float *memory = NULL;
    if (plan->has_memory)
        FM_TRY(fm_state_floats(&memory, work->state, MEMORY, sharing->size, error));
    if (plan->has_report)
        FM_TRY(fm_buffer_zero(&desk->report, fm_sharing_bytes(sharing), error));
    FM_TRY(fm_buffer_resize(&desk->slices, sharing->tensor_count * sizeof(fm_slice), error));

    fm_slice *slices = desk->slices.data;
    task->slices = slices;
    for (size_t t = 0; t < sharing->tensor_count; t++) {
        const size_t at = sharing->tensors[t].offset;
        if (!sharing->tensors[t].statistic)
            slices[task->slice_count++] = (fm_slice){
                .count = sharing->tensors[t].size,
                .weights = weights + sharing->origins[t],
                .global = global + at,
                .memory = memory ? memory + at : NULL,
                .guide = plan->sends_guide ? global + sharing->size + at : NULL,
                .report = plan->has_report ? (float *)desk->report.data + at : NULL,
            };
    }
    return FM_OK;
}

static size_t kept_bytes(const fm_setup *setup)
{
    return fm_plan_keeps_private(&setup->experiment->plan) ? fm_network_bytes(setup->global.network)
                                                           : 0;
}

fm_status fm_meme_save(fm_desk *desk, const fm_work *work, const float *weights, fm_error *error)
{
    const fm_bytes memory = fm_state_read(work->state, MEMORY);
    FM_TRY(fm_buffer_assign(&desk->undo, (fm_bytes){weights, kept_bytes(work->setup)}, error));
    fm_buffer_append(&desk->undo, memory.data, memory.size);
    return fm_buffer_check(&desk->undo, error);
}

static bool is_in_range(const fm_desk *desk, const fm_work *work, const float *weights)
{
    const fm_sharing *sharing = &work->setup->sharing;
    const fm_element_kernels *elements = work->setup->kernels.elements;

    for (size_t t = 0; t < sharing->tensor_count; t++) {
        const fm_tensor *tensor = &sharing->tensors[t];
        const float *global = (const float *)work->payload.data + tensor->offset;
        if (!(elements->distance(weights + sharing->origins[t], global, tensor->size) <=
              fm_mean_range(elements->magnitude(global, tensor->size), tensor->statistic)))
            return false;
    }
    return !work->setup->experiment->plan.has_report ||
           elements->magnitude(desk->report.data, sharing->size) <= fm_mean_range(0, false);
}

void fm_meme_undo_if_wild(const fm_desk *desk, const fm_work *work, float *weights)
{
    const bool feeds_back = fm_codec_of(work->setup->experiment->codec)->feeds_back;
    if ((desk->undo.size == 0 && !feeds_back) ||
        (!*work->fault.reason && is_in_range(desk, work, weights)))
        return;

    fm_update_forget(work->state);
    const size_t kept = kept_bytes(work->setup);
    if (kept > 0)
        memcpy(weights, desk->undo.data, kept);
    if (desk->undo.size > kept)
        memcpy(fm_state_edit(work->state, MEMORY)->data, (const char *)desk->undo.data + kept,
               desk->undo.size - kept);
}

fm_status fm_meme_send(fm_work *work, fm_desk *desk, const fm_task *task, float *weights,
                       fm_error *error)
{
    const fm_setup *setup = work->setup;
    const float *global = work->payload.data;

    float *shared = weights;
    if (fm_plan_keeps_private(&setup->experiment->plan)) {
        FM_TRY(fm_buffer_floats(&shared, &desk->outgoing, setup->sharing.size, error));
        fm_sharing_gather(shared, &setup->sharing, weights);
    }
    if (fm_work_is_faulty(work))
        fm_faulty_spoil_meme(setup->experiment->faulty, shared, global, &setup->sharing,
                             fm_work_stream(work, FM_FOR_FAULTS));

    fm_update update = {.report = desk->report.data, .meme = shared};
    memcpy(update.numbers, task->numbers, sizeof update.numbers);

    const fm_sender sender = {setup, global, work->state, fm_work_stream(work, FM_FOR_ROUNDING)};
    return fm_update_pack(&work->update, &desk->packer, &update, sender, error);
}

fm_needs fm_meme_needs(const fm_setup *setup)
{
    const fm_plan *plan = &setup->experiment->plan;
    const fm_codec *codec = fm_codec_of(setup->experiment->codec);
    const size_t whole = fm_network_bytes(setup->global.network);
    const size_t array = fm_sharing_bytes(&setup->sharing);

    fm_needs needs = {.task = task_bytes(setup), .update = fm_update_bytes(setup)};
    needs.desk = needs.task + needs.update + (fm_plan_keeps_private(plan) ? array : whole);
    needs.desk += plan->has_report ? array : 0;
    needs.desk += needs.update != array ? needs.update : 0;
    *(codec->feeds_back ? &needs.state : &needs.desk) += codec->encode ? array : 0;

    const size_t remembered = kept_bytes(setup) + (plan->has_memory ? array : 0);
    needs.state += remembered;
    needs.desk += remembered;
    return needs;
}
