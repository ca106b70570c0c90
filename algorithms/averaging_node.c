/* A node's half of the algorithms for networks. */
#include "algorithms/averaging.h"
#include "algorithms/desk.h"

#include <stdio.h>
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
                                    fm_desk_batch_rows(work), error);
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
    return open_learner(&desk->local, work, network, optimizer, error);
}

static void close_local(const fm_desk *desk, const fm_work *work)
{
    const size_t *steps = &desk->local.optimizer.step;
    fm_buffer *memory = fm_state_edit(work->state, OPTIMIZER);
    memcpy((char *)memory->data + memory->size - sizeof *steps, steps, sizeof *steps);
}

/* Copies the global model out of the task, to where it is aligned and may change. */
static fm_status receive_global(fm_desk *desk, const fm_work *work, fm_error *error)
{
    const size_t expected = fm_network_bytes(work->setup->global.network);
    if (work->payload.size != expected)
        return FM_FAIL(error, "the task's model has %zu bytes, not %zu", work->payload.size,
                       expected);
    return fm_buffer_assign(&desk->meme_weights, work->payload, error);
}

static fm_status open_meme(fm_desk *desk, const fm_work *work, fm_error *error)
{
    const fm_network *network = work->setup->global.network;
    const size_t slots = slot_bytes(fm_setup_training(work->setup, work->node), network);
    FM_TRY(receive_global(desk, work, error));
    FM_TRY(fm_buffer_zero(&desk->meme_state, slots, error));

    const fm_optimizer optimizer = {.weights = desk->meme_weights.data,
                                    .state = desk->meme_state.data};
    return open_learner(&desk->meme, work, network, optimizer, error);
}

static fm_status score_rows(fm_desk *desk, fm_work *work, fm_rows rows, fm_role model,
                            fm_split split, fm_error *error)
{
    fm_tally tally = {0};
    while (tally.rows < rows.count) {
        if (*work->stop)
            return FM_STOP(error);
        fm_tally_add(&tally, fm_desk_judge(desk, rows, tally.rows));
    }
    fm_scores_add(&work->scores, fm_tally_score(tally, model, split));
    return FM_OK;
}

/* On the node's holdout, and if the experiment asks for it, on the test set. */
static fm_status score(fm_desk *desk, fm_work *work, fm_role model, const float *weights,
                       fm_error *error)
{
    const fm_experiment *experiment = work->setup->experiment;
    const fm_network *network =
        fm_setup_blueprint(work->setup, model == FM_LOCAL ? work->node : 0)->network;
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
    running.samples = work->share.train.count;
    fm_scores_add(&work->scores, running);
}

/* The aggregator checks the meme, but never sees the local model. */
static void check_local(const fm_desk *desk, fm_work *work)
{
    const fm_pass *pass = &desk->local.pass;
    const fm_tensor *tensor = fm_network_diverged(pass->network, pass->kernels, pass->weights);
    if (tensor)
        fm_reject(&work->fault, tensor->name, "not finite in the local model");
}

static fm_status train(fm_desk *desk, fm_work *work, fm_error *error)
{
    const fm_algorithm *algorithm = fm_algorithm_of(work->setup->experiment);
    if (algorithm->has_local)
        FM_TRY(open_local(desk, work, error));
    if (algorithm->has_global)
        FM_TRY(open_meme(desk, work, error));

    FM_TRY(fm_desk_train(desk, work, 0, fm_desk_steps(work), error));

    if (algorithm->has_local) {
        close_local(desk, work);
        check_local(desk, work);
        score_training(work, FM_LOCAL, desk->local.tally);
    }
    if (!algorithm->has_global)
        return FM_OK;

    score_training(work, FM_MEME, desk->meme.tally);
    if (work->share.train.count > 0)
        work->update = fm_buffer_bytes(&desk->meme_weights);
    return work->scores_meme ? score(desk, work, FM_MEME, desk->meme_weights.data, error) : FM_OK;
}

static fm_status evaluate(fm_desk *desk, fm_work *work, fm_error *error)
{
    if (!fm_algorithm_of(work->setup->experiment)->has_local) {
        FM_TRY(receive_global(desk, work, error));
        return score(desk, work, FM_GLOBAL, desk->meme_weights.data, error);
    }

    const fm_network *network = fm_setup_blueprint(work->setup, work->node)->network;
    FM_TRY(fm_state_expect(work->state, FM_STATE_MODEL, fm_network_bytes(network), error));
    return score(desk, work, FM_LOCAL, fm_state_read(work->state, FM_STATE_MODEL).data, error);
}

static fm_status perform(void *desk, fm_work *work, fm_error *error)
{
    switch (work->task) {
    case FM_TASK_TRAIN:
        return train(desk, work, error);
    case FM_TASK_EVALUATE:
        return evaluate(desk, work, error);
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

/* Adds what training `network` takes, and returns the bytes of its weights and optimiser. */
static size_t add_needs(fm_needs *needs, const fm_setup *setup, fm_member member,
                        const fm_network *network)
{
    if (!network)
        return 0;

    const fm_training *training = fm_setup_training(setup, member.node);
    const size_t rows = fm_min(training->batch, fm_max(member.rows, 1));
    const size_t to_train =
        fm_batch_bytes(setup, rows) + fm_workspace_bytes(network, &setup->kernels, rows);

    needs->desk += fm_max(to_train, fm_desk_judging_bytes(setup, network));
    needs->desk += training->clip > 0 ? fm_network_bytes(network) : 0;
    needs->flops += network->flops * (double)member.rows * (double)training->epochs;
    return fm_network_bytes(network) + slot_bytes(training, network);
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    fm_needs total = {0};
    const size_t meme = add_needs(&total, setup, member, setup->global.network);
    const size_t local =
        add_needs(&total, setup, member, fm_setup_blueprint(setup, member.node)->network);

    /* The task and the update are in memory too. */
    total.payload = setup->global.network ? fm_network_bytes(setup->global.network) : 0;
    total.desk += meme + 2 * total.payload;
    total.state = local;
    return total;
}

const fm_node_half fm_averaging_node = {create_desk, destroy_desk, perform, needs};
