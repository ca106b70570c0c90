/* The node's half: a worker's pull, training and push, and the way to a shard's tasks. */
#include "algorithms/averaging.h"
#include "algorithms/course.h"
#include "algorithms/mean.h"
#include "algorithms/routes/servers/settings.h"
#include "algorithms/routes/servers/shard.h"

typedef struct desk {
    void *training;
    fm_buffer model;
    fm_buffer letter;
    fm_buffer update;
    fm_shard_desk shard;
} desk;

static void destroy_desk(void *self)
{
    desk *d = self;
    if (!d)
        return;

    fm_averaging_node.destroy_desk(d->training);
    fm_buffer_cleanup(&d->model);
    fm_buffer_cleanup(&d->letter);
    fm_buffer_cleanup(&d->update);
    fm_shard_desk_cleanup(&d->shard);
    fm_free(d);
}

FM_DEFINE_CLEANUP(desk, destroy_desk)

static fm_status create_desk(void **out, fm_error *error)
{
    FM_OWNED(desk) *d = NULL;
    FM_TRY(FM_NEW(d, 1, error));
    FM_TRY(fm_averaging_node.create_desk(&d->training, error));

    *out = FM_MOVE(d);
    return FM_OK;
}

static fm_status pull_from(desk *d, fm_work *work, size_t shard, size_t slot, fm_error *error)
{
    const fm_portion *portion = fm_layout_held(fm_layout_of(work->setup), shard);
    const size_t party = fm_shard_party(work->setup->experiment, shard);
    fm_letter letter;
    FM_TRY(
        fm_work_fetch(&letter, &d->letter, work, (fm_box){party, party, slot}, work->round, error));

    /* By now the round has had its deadline, and the aggregator has found the shard missing too. */
    if (letter.stamp < work->round) {
        fm_error_set(error, "shard %zu has no model for round %zu", shard + 1, work->round);
        return FM_STOPPED;
    }

    if (letter.stamp > work->round)
        fm_reject(&work->fault, "", "late: shard %zu no longer has the model of round %zu",
                  shard + 1, work->round);
    else if (letter.contents.size == fm_portion_bytes(portion))
        fm_portion_paste(d->model.data, portion, letter.contents.data);
    else
        return FM_FAIL(error, "shard %zu sent %zu bytes, not %zu", shard + 1, letter.contents.size,
                       fm_portion_bytes(portion));
    return FM_OK;
}

static fm_status pull(desk *d, fm_work *work, fm_error *error)
{
    const fm_layout *layout = fm_layout_of(work->setup);
    const size_t slot = fm_get_u32(&(fm_reader){.rest = work->payload});
    if (work->payload.size != FM_WORKER_PAYLOAD_BYTES || slot >= work->setup->experiment->slots)
        return FM_FAIL(error, "the task does not say where to pull from");

    FM_TRY(fm_buffer_zero(&d->model, fm_sharing_bytes(&work->setup->sharing), error));
    for (size_t shard = 0; shard < layout->shards && !*work->fault.reason; shard++)
        if (fm_layout_serves(layout, shard, work->node))
            FM_TRY(pull_from(d, work, shard, slot, error));
    return FM_OK;
}

static fm_status push(desk *d, fm_work *work, const float *meme, fm_error *error)
{
    const fm_layout *layout = fm_layout_of(work->setup);
    for (size_t shard = 0; shard < layout->shards; shard++) {
        if (!fm_layout_serves(layout, shard, work->node))
            continue;

        const fm_box box = {fm_shard_party(work->setup->experiment, shard), .writer = work->node};
        FM_TRY(fm_portion_copy(&d->letter, fm_layout_held(layout, shard), meme, error));
        FM_TRY(fm_work_send(work, box, (fm_letter){work->round, fm_buffer_bytes(&d->letter)},
                            FM_BEFORE_RETURNING, error));
    }
    return FM_OK;
}

/* A meme that a shard would refuse is not pushed, so that the round can count on another. */
static fm_status train(desk *d, fm_work *work, fm_error *error)
{
    const fm_setup *setup = work->setup;
    FM_TRY(pull(d, work, error));
    if (*work->fault.reason)
        return FM_OK;

    work->payload = fm_buffer_bytes(&d->model);
    FM_TRY(fm_averaging_node.perform(d->training, work, error));

    const float *meme = work->update.data;
    if (meme && !*work->fault.reason &&
        fm_mean_would_admit(&work->fault, &setup->sharing, &setup->kernels, d->model.data, meme))
        FM_TRY(push(d, work, meme, error));

    fm_buffer_clear(&d->update);
    fm_put_u32(&d->update, fm_min(fm_course_of_round(work).task.steps, UINT32_MAX));
    work->update = fm_buffer_bytes(&d->update);
    return fm_buffer_check(&d->update, error);
}

static fm_status perform(void *self, fm_work *work, fm_error *error)
{
    desk *d = self;
    if (fm_experiment_is_shard(work->setup->experiment, work->node))
        return fm_shard_perform(&d->shard, work, error);
    return work->task == FM_TASK_TRAIN ? train(d, work, error)
                                       : fm_averaging_node.perform(d->training, work, error);
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    if (fm_experiment_is_shard(setup->experiment, member.node))
        return fm_shard_needs(setup, member.node);

    fm_needs total = fm_averaging_node.needs(setup, member);
    total.letter = fm_layout_of(setup)->largest_bytes;
    total.boxes = fm_layout_of(setup)->pull_bytes;
    total.desk += total.letter;
    total.update = FM_WORKER_PAYLOAD_BYTES;
    return total;
}

static const char *const events[] = {"seeded",  "merged",   "flushed", "settled",
                                     "adopted", "gathered", NULL};

const fm_node_half fm_servers_node = {create_desk, destroy_desk, perform, .needs = needs,
                                      .events = events};
