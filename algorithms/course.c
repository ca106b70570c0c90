#include "algorithms/course.h"

#include "algorithms/faulty.h"

/* Under train.steps: the u64 count of the batches that the node has trained on. */
static const char PLACE[] = "place";

static const fm_training *training_of(const fm_work *work)
{
    return fm_setup_training(work->setup, work->node);
}

size_t fm_course_batch_rows(const fm_work *work)
{
    return fm_min(training_of(work)->batch, fm_max(work->share.train.count, 1));
}

static size_t steps_per_epoch(const fm_work *work)
{
    return fm_divide_up(work->share.train.count, training_of(work)->batch);
}

size_t fm_course_steps(const fm_training *training, size_t rows)
{
    const size_t per_epoch = fm_divide_up(rows, training->batch);
    return training->steps > 0 && rows > 0 ? training->steps : training->epochs * per_epoch;
}

double fm_course_epochs(const fm_training *training, size_t rows)
{
    const size_t per_epoch = fm_divide_up(rows, training->batch);
    return (double)fm_course_steps(training, rows) / (double)fm_max(per_epoch, 1);
}

static fm_random stream_for(const fm_work *work, fm_purpose purpose, size_t index)
{
    return fm_random_branch(fm_work_stream(work, purpose), index);
}

static fm_task task_of(const fm_work *work, size_t steps)
{
    return (fm_task){
        .settings = work->setup->experiment->algorithm.settings,
        .seed = work->setup->experiment->seed,
        .node = work->node,
        .round = work->round,
        .rows = work->share.train.count,
        .steps = steps,
        .rate = work->rate,
        .reach = fm_optimizer_reach(training_of(work)->optimizer, steps),
    };
}

fm_course fm_course_of_round(const fm_work *work)
{
    const fm_experiment *experiment = work->setup->experiment;
    const size_t head_steps = experiment->plan.head_epochs * steps_per_epoch(work);
    size_t steps = fm_course_steps(training_of(work), work->share.train.count);

    fm_random random = fm_work_stream(work, FM_FOR_STRAGGLING);
    if (steps > 0 && fm_random_uniform(&random) < training_of(work)->stragglers)
        steps = 1 + fm_random_below(&random, steps);
    return (fm_course){work,
                       fm_algorithm_of(experiment),
                       task_of(work, head_steps + steps),
                       .head_steps = head_steps,
                       .goes_on = training_of(work)->steps > 0,
                       .place = fm_state_count(work->state, PLACE)};
}

fm_status fm_course_keep_place(const fm_course *course, fm_error *error)
{
    if (!course->goes_on)
        return FM_OK;

    return fm_state_set_count(course->work->state, PLACE, course->place + course->task.steps,
                              error);
}

fm_course fm_course_of_tuning(const fm_work *work)
{
    static const fm_algorithm no_hooks;
    const size_t epochs = work->setup->experiment->finetune.epochs;
    return (fm_course){work, &no_hooks, .task = task_of(work, epochs * steps_per_epoch(work))};
}

/* The part of a slice that lies at `offset` in the meme. Empty if that is private. */
static fm_slice slice_at(const fm_course *course, size_t offset, size_t count)
{
    const float *weights = course->meme->optimizer.weights + offset;
    const fm_task *task = &course->task;

    for (const fm_slice *s = task->slices; s < task->slices + task->slice_count; s++) {
        if (weights < s->weights || weights >= s->weights + s->count)
            continue;

        const ptrdiff_t at = weights - s->weights;
        return (fm_slice){
            .count = count,
            .weights = s->weights + at,
            .global = s->global + at,
            .memory = s->memory ? s->memory + at : NULL,
            .guide = s->guide ? s->guide + at : NULL,
            .report = s->report ? s->report + at : NULL,
        };
    }
    return (fm_slice){0};
}

static void steer_meme(const void *context, size_t offset, size_t count, float *gradient)
{
    const fm_course *course = context;
    const fm_slice slice = slice_at(course, offset, count);
    if (slice.count > 0)
        course->algorithm->steer_meme(&course->task, slice, gradient);
}

static void steer_local(const void *context, size_t offset, size_t count, float *gradient)
{
    const fm_course *course = context;
    fm_slice slice = slice_at(course, offset, count);
    slice.weights = course->local->optimizer.weights + offset;
    if (slice.count > 0)
        course->algorithm->steer_local(&course->task, slice, gradient);
}

static void hook_up_steering(const fm_course *course)
{
    if (course->algorithm->steer_meme && course->meme)
        course->meme->pass.steering = (fm_steering){steer_meme, course};
    if (course->algorithm->steer_local &&
        course->work->setup->experiment->plan.local == FM_TWIN_LOCAL)
        course->local->pass.steering = (fm_steering){steer_local, course};
}

/* The rest's turn starts as with a new optimiser: its state is still zero. */
static void take_turns(const fm_course *course, size_t step)
{
    fm_learner *meme = course->meme;
    const size_t head = course->work->setup->sharing.head_layer;
    if (step < course->head_steps)
        fm_pass_confine(&meme->pass, head, meme->pass.network->stack.count);
    else
        fm_pass_confine(&meme->pass, 0, head);

    if (step == course->head_steps)
        meme->optimizer.step = 0;
}

/* An epoch that spans rounds has one order in all of them. */
static void order_rows(uint32_t *order, const fm_course *course, size_t epoch)
{
    const fm_work *work = course->work;
    const fm_rows rows = work->share.train;
    for (size_t place = 0; place < rows.count; place++)
        order[place] = (uint32_t)fm_rows_at(rows, place);

    const fm_random of_node = fm_random_stream(work->setup->experiment->seed, FM_FOR_SHUFFLING,
                                               work->node, course->goes_on ? 0 : work->round);
    fm_random random = fm_random_branch(of_node, epoch);
    if (training_of(work)->shuffle)
        fm_random_shuffle(&random, order, rows.count);
}

/* The lesser of x and 1 - x, for x from Beta(alpha, alpha) (Zhang et al., arXiv 1710.09412). */
static double draw_mix(double alpha, fm_random random)
{
    const double one = fm_random_log_gamma(&random, alpha);
    const double other = fm_random_log_gamma(&random, alpha);
    return 1 / (1 + exp(fabs(one - other)));
}

static fm_labels fill_batch(fm_batch *batch, const fm_course *course, fm_rows ordered, size_t step)
{
    const fm_work *work = course->work;
    const size_t first = (course->place + step) % steps_per_epoch(work) * batch->capacity;
    const fm_augmentation *augment = &training_of(work)->augment;
    fm_batch_fill(batch, ordered, first, augment, stream_for(work, FM_FOR_AUGMENTING, step));
    if (fm_work_is_faulty(work))
        fm_faulty_spoil_labels(work->setup->experiment->faulty, batch->labels, batch->rows,
                               work->setup->schema);

    fm_labels labels = {.of = batch->labels};
    if (augment->mixup > 0) {
        labels.mixed = draw_mix(augment->mixup, stream_for(work, FM_FOR_MIXING, step));
        fm_batch_mix(batch, (float)labels.mixed);
    }
    return labels;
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
    if (!learner)
        return NULL;

    all->learners[all->count] = learner;
    all->dropout[all->count++] = dropout;
    return &learner->output;
}

static void answer_one(void *context, size_t index, size_t thread)
{
    (void)thread;
    const pupils *all = context;
    fm_learner_forward(all->learners[index], all->batch->input, all->batch->labels,
                       all->batch->rows, all->dropout[index]);
}

/* The last to answer learns first, while its activations are still in cache. */
static void step_one(void *context, size_t index, size_t thread)
{
    (void)thread;
    const pupils *all = context;
    fm_learner_step(all->learners[all->count - 1 - index]);
}

static void take_step(const fm_course *course, const fm_batch *batch, fm_labels labels, size_t step)
{
    const fm_work *work = course->work;
    const fm_algorithm *algorithm = course->algorithm;

    pupils all = {.batch = batch};
    fm_lesson lesson = {.labels = labels};
    lesson.local = enrol(&all, course->local, stream_for(work, FM_FOR_LOCAL_DROPOUT, step));
    lesson.meme = enrol(&all, course->meme, stream_for(work, FM_FOR_MEME_DROPOUT, step));
    fm_pool_run(work->pool, all.count, answer_one, &all);

    if (algorithm->teach)
        algorithm->teach(&course->task, &lesson);
    else
        for (size_t i = 0; i < all.count; i++)
            fm_loss_supervise(&all.learners[i]->output, labels, 1);

    fm_pool_run(work->pool, all.count, step_one, &all);
    if (algorithm->after_step)
        algorithm->after_step(&course->task);
}

fm_status fm_course_run(fm_course *course, fm_desk *desk, size_t first, size_t end, fm_error *error)
{
    FM_ASSERT(end <= course->task.steps);
    const fm_work *work = course->work;
    const size_t per_epoch = steps_per_epoch(work);

    fm_rows ordered = work->share.train;
    FM_TRY(fm_batch_open(&desk->batch, work->setup, fm_course_batch_rows(work), error));
    FM_TRY(fm_buffer_resize(&desk->order, ordered.count * sizeof(uint32_t), error));
    ordered.indices = desk->order.data;
    hook_up_steering(course);

    for (size_t step = first; step < end; step++) {
        if (*work->stop)
            return FM_STOP(error);
        if (step == first || (course->place + step) % per_epoch == 0)
            order_rows(desk->order.data, course, (course->place + step) / per_epoch);
        if (course->head_steps > 0)
            take_turns(course, step);

        course->task.step = step;
        take_step(course, &desk->batch, fill_batch(&desk->batch, course, ordered, step), step);
    }
    return FM_OK;
}
