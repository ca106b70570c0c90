/* A node's half of the algorithms for networks. */
#include "algorithms/averaging.h"
#include "algorithms/meme.h"

#include <string.h>

/* The local model's optimiser: its slots, and then the u64 count of its steps. */
static const char OPTIMIZER[] = "optimizer";

static size_t slot_bytes(const fm_training *training, const fm_network *network)
{
    return fm_optimizer_slots(training->optimizer) * fm_network_bytes(network);
}

static fm_status open_learner(fm_learner *learner, const fm_work *work, const fm_network *network,
                              fm_optimizer optimizer, fm_error *error)
{
    const fm_training *training = fm_setup_training(work->setup, work->node);
    optimizer.part = training->optimizer;
    optimizer.kernels = &work->setup->kernels;
    optimizer.size = network->size;
    optimizer.rate = work->rate;
    return fm_learner_open_to_train(learner, network, optimizer, training->clip,
                                    fm_course_batch_rows(work), error);
}

static fm_status open_local(fm_desk *desk, const fm_work *work, fm_error *error)
{
    const fm_network *network = fm_setup_blueprint(work->setup, work->node)->network;
    const size_t slots = slot_bytes(fm_setup_training(work->setup, work->node), network);

    const bool is_new = fm_state_read(work->state, FM_STATE_MODEL).size == 0;
    fm_optimizer optimizer = {0};
    FM_TRY(fm_setup_open_model(&optimizer.weights, work->state, work->setup, work->node, error));

    fm_buffer *memory = fm_state_edit(work->state, OPTIMIZER);
    if (is_new)
        FM_TRY(fm_buffer_zero(memory, slots + sizeof optimizer.step, error));
    FM_TRY(fm_state_expect(work->state, OPTIMIZER, slots + sizeof optimizer.step, error));

    optimizer.state = memory->data;
    memcpy(&optimizer.step, (char *)memory->data + slots, sizeof optimizer.step);
    if (optimizer.step > INT64_MAX)
        return FM_REFUSE(error, "the saved count of the optimiser's steps is damaged");
    return open_learner(&desk->local, work, network, optimizer, error);
}

static void close_local(const fm_desk *desk, const fm_work *work)
{
    const size_t *steps = &desk->local.optimizer.step;
    fm_buffer *memory = fm_state_edit(work->state, OPTIMIZER);
    memcpy((char *)memory->data + memory->size - sizeof *steps, steps, sizeof *steps);
}

/* With a new optimiser. */
static fm_status open_afresh(fm_desk *desk, const fm_work *work, const fm_network *network,
                             float *weights, fm_error *error)
{
    const size_t slots = slot_bytes(fm_setup_training(work->setup, work->node), network);
    FM_TRY(fm_buffer_zero(&desk->meme_state, slots, error));

    fm_optimizer optimizer = {.state = desk->meme_state.data};
    optimizer.weights = weights;
    return open_learner(&desk->meme, work, network, optimizer, error);
}

static fm_status score_rows(fm_desk *desk, fm_work *work, fm_rows rows, fm_role model,
                            fm_split split, fm_error *error)
{
    FM_TRY(fm_odds_open(&desk->odds, work->setup, rows.count, error));

    fm_tally tally = {0};
    while (tally.rows < rows.count) {
        if (*work->stop)
            return FM_STOP(error);
        fm_tally_add(&tally, fm_desk_judge(desk, &desk->odds, rows, tally.rows));
    }

    fm_score judged = fm_tally_score(tally, model, split);
    FM_TRY(fm_odds_measure(&judged, &desk->odds, error));
    fm_scores_add(&work->scores, judged);
    return FM_OK;
}

/* On the node's holdout, and if the experiment asks for it, on the test set. */
static fm_status score(fm_desk *desk, fm_work *work, fm_role model, const float *weights,
                       fm_error *error)
{
    const fm_experiment *experiment = work->setup->experiment;
    const fm_network *network = model == FM_MEME ? work->setup->global.network
                                                 : fm_setup_judged_network(work->setup, work->node);
    FM_TRY(fm_desk_open_to_judge(desk, work->setup, network, weights, error));

    if (experiment->data.holdout > 0)
        FM_TRY(score_rows(desk, work, work->share.holdout, model, FM_HOLDOUT, error));

    /* The aggregator tests the global model, once for all nodes. */
    if (experiment->eval.node_test && model != FM_GLOBAL)
        FM_TRY(score_rows(desk, work, (fm_rows){work->test, NULL, work->test->rows}, model, FM_TEST,
                          error));
    return FM_OK;
}

/* The running mean over all batches. A row counts as one sample, however often it came. */
static void score_training(fm_work *work, fm_role model, fm_tally tally)
{
    fm_score running = fm_tally_score(tally, model, FM_TRAIN);
    running.samples = fm_min(tally.rows, work->share.train.count);
    fm_scores_add(&work->scores, running);
}

static void check_finite(fm_work *work, const fm_learner *learner, const char *reason)
{
    const fm_pass *pass = &learner->pass;
    const fm_tensor *tensor = fm_network_diverged(pass->network, pass->kernels, pass->weights);
    if (tensor)
        fm_reject(&work->fault, tensor->name, "%s", reason);
}

static fm_status open_course(fm_course *course, fm_desk *desk, fm_error *error)
{
    const fm_work *work = course->work;
    const fm_plan *plan = &work->setup->experiment->plan;
    if (plan->local != FM_NO_LOCAL) {
        FM_TRY(open_local(desk, work, error));
        course->local = &desk->local;
    }
    if (!plan->has_meme)
        return FM_OK;

    float *weights;
    course->meme = &desk->meme;
    FM_TRY(fm_meme_receive(&weights, desk, work, error));
    FM_TRY(fm_meme_slice(&course->task, desk, work, weights, error));
    FM_TRY(fm_meme_save(desk, work, weights, error));
    return open_afresh(desk, work, work->setup->global.network, weights, error);
}

static fm_status close_meme(fm_course *course, fm_desk *desk, fm_work *work, fm_error *error)
{
    float *weights = desk->meme.optimizer.weights;
    score_training(work, FM_MEME, desk->meme.tally);
    check_finite(work, &desk->meme, "not finite");

    const bool has_trained = work->share.train.count > 0;
    const bool sends = has_trained && !*work->fault.reason;
    if (sends && course->algorithm->finish)
        course->algorithm->finish(&course->task);
    if (work->scores_meme && has_trained)
        FM_TRY(score(desk, work, FM_MEME, weights, error));
    if (sends)
        FM_TRY(fm_meme_send(work, desk, &course->task, weights, error));
    fm_meme_undo_if_wild(desk, work, weights);
    return FM_OK;
}

static fm_status train(fm_desk *desk, fm_work *work, fm_error *error)
{
    fm_course course = fm_course_of_round(work);
    FM_TRY(open_course(&course, desk, error));
    FM_TRY(fm_course_run(&course, desk, 0, course.task.steps, error));
    FM_TRY(fm_course_keep_place(&course, error));

    /* From before the run was extended. */
    if (fm_state_read(work->state, FM_STATE_TUNED).size > 0)
        fm_buffer_clear(fm_state_edit(work->state, FM_STATE_TUNED));

    if (course.local) {
        close_local(desk, work);
        check_finite(work, course.local, "not finite in the local model");
        score_training(work, FM_LOCAL, desk->local.tally);
    }
    return course.meme ? close_meme(&course, desk, work, error) : FM_OK;
}

/* The model that the node is judged by. */
static fm_status find_own(const float **weights, fm_desk *desk, const fm_work *work,
                          fm_error *error)
{
    float *made = NULL;
    const fm_network *network = fm_setup_judged_network(work->setup, work->node);
    if (work->setup->experiment->plan.local == FM_NO_LOCAL)
        FM_TRY(fm_meme_receive(&made, desk, work, error));
    else if (fm_state_read(work->state, FM_STATE_MODEL).size == 0)
        FM_TRY(open_local(desk, work, error));
    else
        FM_TRY(fm_state_expect(work->state, FM_STATE_MODEL, fm_network_bytes(network), error));

    *weights = made ? made : fm_state_read(work->state, FM_STATE_MODEL).data;
    return FM_OK;
}

static fm_status evaluate(fm_desk *desk, fm_work *work, fm_error *error)
{
    const float *weights;
    FM_TRY(find_own(&weights, desk, work, error));
    return score(desk, work, fm_experiment_own_role(work->setup->experiment), weights, error);
}

/* On a copy, so that a run that is extended goes on as if this had not happened. */
static fm_status tune(fm_desk *desk, fm_work *work, fm_error *error)
{
    const float *own;
    const fm_network *network = fm_setup_judged_network(work->setup, work->node);
    fm_buffer *tuned = fm_state_edit(work->state, FM_STATE_TUNED);
    FM_TRY(find_own(&own, desk, work, error));
    FM_TRY(fm_buffer_assign(tuned, (fm_bytes){own, fm_network_bytes(network)}, error));

    fm_course course = fm_course_of_tuning(work);
    course.meme = &desk->meme;
    FM_TRY(open_afresh(desk, work, network, tuned->data, error));
    FM_TRY(fm_course_run(&course, desk, 0, course.task.steps, error));

    check_finite(work, course.meme, "not finite in the tuned model");
    return score(desk, work, FM_TUNED, tuned->data, error);
}

static fm_status perform(void *desk, fm_work *work, fm_error *error)
{
    FM_ASSERT(desk);
    switch (work->task) {
    case FM_TASK_TRAIN:
        return train(desk, work, error);
    case FM_TASK_EVALUATE:
        return evaluate(desk, work, error);
    case FM_TASK_TUNE:
        return tune(desk, work, error);
    default:
        return FM_FAIL(error, "this algorithm has no task of kind %zu", work->task);
    }
}

static fm_status create_desk(void **out, fm_error *error)
{
    *out = fm_alloc(1, sizeof(fm_desk), error);
    return *out ? FM_OK : FM_FAILED;
}

static void destroy_desk(void *desk)
{
    if (desk)
        fm_desk_cleanup(desk);
    fm_free(desk);
}

/* Adds what training `network` takes, and returns the bytes of its optimiser. */
static size_t add_needs(fm_needs *needs, const fm_setup *setup, fm_member member,
                        const fm_network *network)
{
    const fm_training *training = fm_setup_training(setup, member.node);
    const double epochs =
        fm_course_epochs(training, member.rows) + (double)setup->experiment->plan.head_epochs;
    const size_t rows = fm_min(training->batch, fm_max(member.rows, 1));
    const size_t to_train =
        fm_batch_bytes(setup, rows) + fm_workspace_bytes(network, &setup->kernels, rows);

    needs->desk += fm_max(to_train, fm_desk_judging_bytes(setup, network));
    needs->desk += training->clip > 0 ? fm_network_bytes(network) : 0;
    needs->flops += network->flops * (double)member.rows * epochs;
    return slot_bytes(training, network);
}

/* The most that a node scores at once. Its holdout follows from the rows that it trains on. */
static size_t scored_rows(const fm_setup *setup, fm_member member)
{
    const double holdout = setup->experiment->data.holdout;
    const double held = fmin((double)member.rows * holdout / (1 - holdout), UINT32_MAX);
    return fm_max((size_t)held, setup->experiment->eval.node_test ? setup->schema.test_rows : 0);
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    const fm_experiment *experiment = setup->experiment;
    const fm_network *own = fm_setup_judged_network(setup, member.node);

    fm_needs total = {0};
    if (experiment->plan.has_meme) {
        total = fm_meme_needs(setup);
        const size_t optimizer = add_needs(&total, setup, member, setup->global.network);
        total.desk += optimizer;
    }
    if (experiment->plan.local != FM_NO_LOCAL) {
        const size_t optimizer = add_needs(&total, setup, member, own);
        total.state += fm_network_bytes(own) + optimizer;
    }
    if (experiment->finetune.epochs > 0) {
        fm_needs tuning = {0};
        total.desk += add_needs(&tuning, setup, member, own);
        total.desk += tuning.desk;
        total.state += fm_network_bytes(own);
    }
    total.desk += fm_odds_bytes(setup, scored_rows(setup, member));
    return total;
}

const fm_node_half fm_averaging_node = {create_desk, destroy_desk, perform, .needs = needs};
