#include "algorithms/desk.h"

#include "algorithms/averaging.h"

#include <string.h>

void fm_desk_cleanup(fm_desk *desk)
{
    fm_batch_cleanup(&desk->batch);
    fm_learner_cleanup(&desk->local);
    fm_learner_cleanup(&desk->meme);
    fm_buffer_cleanup(&desk->meme_weights);
    fm_buffer_cleanup(&desk->meme_state);
    fm_buffer_cleanup(&desk->order);
}

size_t fm_desk_batch_rows(const fm_work *work)
{
    const size_t batch = fm_setup_training(work->setup, work->node)->batch;
    return fm_min(batch, fm_max(work->share.train.count, 1));
}

static size_t steps_per_epoch(const fm_work *work)
{
    return fm_divide_up(work->share.train.count, fm_desk_batch_rows(work));
}

size_t fm_desk_steps(const fm_work *work)
{
    return fm_setup_training(work->setup, work->node)->epochs * steps_per_epoch(work);
}

static fm_random stream_for(const fm_work *work, fm_purpose purpose, size_t index)
{
    const size_t seed = work->setup->experiment->seed;
    return fm_random_branch(fm_random_stream(seed, purpose, work->node, work->round), index);
}

static void order_rows(uint32_t *order, const fm_work *work, size_t epoch)
{
    const fm_rows rows = work->share.train;
    for (size_t place = 0; place < rows.count; place++)
        order[place] = (uint32_t)fm_rows_at(rows, place);

    fm_random random = stream_for(work, FM_FOR_SHUFFLING, epoch);
    if (fm_setup_training(work->setup, work->node)->shuffle)
        fm_random_shuffle(&random, order, rows.count);
}

static void answer(fm_learner *learner, const fm_batch *batch, fm_random random)
{
    fm_learner_forward(learner, batch->input, batch->labels, batch->rows, random);
}

/* The one or two models that learn from a batch. They meet only in the lesson. */
typedef struct pupils {
    const fm_batch *batch;
    size_t count;
    fm_learner *learners[2];
    fm_random dropout[2];
} pupils;

static const fm_output *enrol(pupils *all, fm_learner *learner, fm_random dropout)
{
    all->learners[all->count] = learner;
    all->dropout[all->count++] = dropout;
    return &learner->output;
}

static void answer_one(void *context, size_t index, size_t thread)
{
    (void)thread;
    const pupils *all = context;
    answer(all->learners[index], all->batch, all->dropout[index]);
}

/* The last to answer learns first, while its activations are still in cache. */
static void step_one(void *context, size_t index, size_t thread)
{
    (void)thread;
    const pupils *all = context;
    fm_learner_step(all->learners[all->count - 1 - index]);
}

static void take_step(fm_desk *desk, const fm_work *work, size_t step)
{
    const fm_experiment *experiment = work->setup->experiment;
    const fm_algorithm *algorithm = fm_algorithm_of(experiment);

    pupils all = {.batch = &desk->batch};
    fm_lesson lesson = {experiment->algorithm.settings, work->round - 1,
                        .labels = desk->batch.labels};
    if (algorithm->has_local)
        lesson.local = enrol(&all, &desk->local, stream_for(work, FM_FOR_LOCAL_DROPOUT, step));
    if (algorithm->has_global)
        lesson.meme = enrol(&all, &desk->meme, stream_for(work, FM_FOR_MEME_DROPOUT, step));

    fm_pool_run(work->pool, all.count, answer_one, &all);
    fm_rules_of(work->setup)->teach(&lesson);
    fm_pool_run(work->pool, all.count, step_one, &all);
}

fm_status fm_desk_train(fm_desk *desk, const fm_work *work, size_t first, size_t end,
                        fm_error *error)
{
    FM_ASSERT(end <= fm_desk_steps(work));
    const fm_augmentation *augment = &fm_setup_training(work->setup, work->node)->augment;
    const size_t per_epoch = steps_per_epoch(work);

    fm_rows ordered = work->share.train;
    FM_TRY(fm_batch_open(&desk->batch, work->setup, fm_desk_batch_rows(work), error));
    FM_TRY(fm_buffer_resize(&desk->order, ordered.count * sizeof(uint32_t), error));
    ordered.indices = desk->order.data;

    for (size_t step = first; step < end; step++) {
        if (*work->stop)
            return FM_STOP(error);
        if (step == first || step % per_epoch == 0)
            order_rows(desk->order.data, work, step / per_epoch);

        fm_batch_fill(&desk->batch, ordered, step % per_epoch * desk->batch.capacity, augment,
                      stream_for(work, FM_FOR_AUGMENTING, step));
        take_step(desk, work, step);
    }
    return FM_OK;
}

/* Whole vectors of rows, and more of them while the activations stay near the L2 cache. */
size_t fm_desk_judging_rows(const fm_network *network)
{
    const size_t cache_floats = (size_t)1 << 19;
    size_t rows = 64;
    while (rows > 16 && rows * network->row_floats > cache_floats)
        rows /= 2;
    return rows;
}

size_t fm_desk_judging_bytes(const fm_setup *setup, const fm_network *network)
{
    const size_t rows = fm_desk_judging_rows(network);
    return fm_batch_bytes(setup, rows) + fm_workspace_bytes(network, &setup->kernels, rows);
}

fm_status fm_desk_open_to_judge(fm_desk *desk, const fm_setup *setup, const fm_network *network,
                                const float *weights, fm_error *error)
{
    const size_t rows = fm_desk_judging_rows(network);
    FM_TRY(fm_batch_open(&desk->batch, setup, rows, error));
    return fm_learner_open_to_judge(&desk->meme, network, &setup->kernels, weights, rows, error);
}

fm_tally fm_desk_judge(fm_desk *desk, fm_rows rows, size_t first)
{
    const fm_random unused = {0};
    desk->meme.tally = (fm_tally){0};
    fm_batch_fill(&desk->batch, rows, first, NULL, unused);
    answer(&desk->meme, &desk->batch, unused);
    return desk->meme.tally;
}
