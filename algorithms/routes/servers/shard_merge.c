/* Pushes go through the aggregator's own merge and server optimiser, fitted to a portion. */
#include "algorithms/asynchrony.h"
#include "algorithms/merge.h"
#include "algorithms/routes/servers/shard.h"
#include "algorithms/server_optimizer.h"

static bool is_for(const fm_shard *s, const fm_push *push)
{
    return push->round > 0 && fm_layout_serves(s->layout, s->index, push->member.node);
}

/* With all of the round's members, and the magnitudes of whole tensors: these fix the scales. */
static fm_status start_merge(fm_merge *merge, const fm_shard *s, fm_error *error)
{
    const fm_list pushes = s->order.pushes;
    FM_TRY(fm_buffer_resize(&s->desk->members, pushes.count * sizeof(fm_member), error));
    fm_member *members = s->desk->members.data;
    for (size_t i = 0; i < pushes.count; i++)
        members[i] = ((const fm_push *)pushes.items)[i].member;

    float *magnitudes;
    const size_t pieces = s->held->pieces.tensor_count;
    FM_TRY(fm_buffer_floats(&magnitudes, &s->desk->magnitudes, pieces, error));
    for (size_t p = 0; p < pieces; p++)
        magnitudes[p] = ((const float *)s->order.floats.data)[s->held->wholes[p]];

    const fm_round round = {s->work->round, members, .member_count = pushes.count};
    fm_merge_agree(merge, magnitudes);
    return fm_merge_start(merge, s->model, &round, error);
}

/* NULL unless the box has a whole portion with that stamp. It is here, so there is no waiting. */
static fm_status find(const float **values, fm_buffer *room, const fm_shard *s, fm_box box,
                      size_t stamp, fm_error *error)
{
    fm_letter letter;
    FM_TRY(fm_work_fetch(&letter, room, s->work, box, 0, error));
    const bool fits = letter.stamp == stamp && letter.contents.size == fm_portion_bytes(s->held);
    *values = fits ? letter.contents.data : NULL;
    return FM_OK;
}

/* As the merge should take it; NULL if it is not to be had. */
static fm_status find_meme(const float **meme, const fm_shard *s, const fm_push *push,
                           fm_error *error)
{
    const size_t self = s->work->node;
    fm_stale_meme stale = {
        .start = s->model, .global = s->model, .staleness = s->work->round - push->round};
    FM_TRY(find(&stale.meme, &s->desk->letter, s, (fm_box){self, .writer = push->member.node},
                push->round, error));
    if (stale.staleness > 0)
        FM_TRY(find(&stale.start, &s->desk->start, s, (fm_box){self, self, push->slot}, push->round,
                    error));

    float *room;
    FM_TRY(fm_buffer_floats(&room, &s->desk->values, s->held->pieces.size, error));
    *meme = stale.meme && stale.start
                ? fm_asynchrony_refresh(room, s->work->setup->experiment, &s->held->pieces, stale)
                : NULL;
    return FM_OK;
}

static fm_status add(fm_merge *merge, const fm_shard *s, size_t place, fm_error *error)
{
    const fm_push *push = (const fm_push *)s->order.pushes.items + place;
    const float *meme;
    FM_TRY(find_meme(&meme, s, push, error));

    fm_rejection veto = {.node = push->member.node};
    if (!meme)
        fm_reject(&veto, "", "misshapen: shard %zu has no whole push of round %zu", s->index + 1,
                  push->round);
    if (meme && fm_merge_admits(merge, &veto, meme))
        fm_merge_add(merge, place, meme, 1);
    else
        fm_put_veto(&s->desk->vetoes, &veto);
    return FM_OK;
}

static void move_span(const fm_shard *s, const fm_merge *merge, size_t index, double *step)
{
    const fm_sharing *pieces = &s->held->pieces;
    const fm_span span = pieces->spans[index];
    const fm_tensor *piece = span.tensor;
    float *state = s->optimizer + s->layout->optimizer_slots * piece->offset;

    fm_merge_read(step, merge, index, 0);
    if (!piece->statistic)
        fm_server_optimizer_apply(s->layout->optimizers[s->held->wholes[piece - pieces->tensors]],
                                  step, span.count, state + (span.offset - piece->offset),
                                  piece->size);

    float *model = s->model + span.offset;
    for (size_t i = 0; i < span.count; i++)
        model[i] = (float)(model[i] + step[i]);
}

fm_status fm_shard_merge(const fm_shard *s, fm_error *error)
{
    const fm_push *pushes = s->order.pushes.items;
    size_t first = 0;
    while (first < s->order.pushes.count && !is_for(s, &pushes[first]))
        first++;
    if (first == s->order.pushes.count)
        return FM_OK;

    fm_setup of_portion = *s->work->setup;
    of_portion.sharing = s->held->pieces;

    FM_OWNED(fm_merge) *merge = NULL;
    FM_TRY(fm_merge_create(&merge, (fm_aggregator_context){&of_portion, .pool = s->work->pool},
                           error));
    FM_TRY(start_merge(merge, s, error));
    for (size_t place = first; place < s->order.pushes.count; place++)
        if (is_for(s, &pushes[place]))
            FM_TRY(add(merge, s, place, error));
    if (!fm_merge_finish(merge))
        return FM_OK;

    FM_TRY(fm_buffer_resize(&s->desk->step, FM_SPAN_FLOATS * sizeof(double), error));
    for (size_t span = 0; span < s->held->pieces.span_count; span++)
        move_span(s, merge, span, s->desk->step.data);
    return FM_OK;
}
