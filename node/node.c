#include "node/node.h"

static const char PROGRESS[] = "progress";

/* What a node remembers, whatever the algorithm. */
typedef struct progress {
    size_t trained;    /* the last round that it trained in */
    double best_merit; /* on its holdout; -INFINITY until it has one */
    fm_plateau plateau;
} progress;

static bool keeps_best(const fm_experiment *experiment)
{
    return fm_experiment_has_own(experiment) && experiment->eval.node_best;
}

/* A node with nothing to remember leaves its state empty, and then costs no memory at all. */
static bool remembers(const fm_node *node)
{
    return node->state->count > 0 ||
           fm_schedule_watch(&node->setup->experiment->lr) == FM_WATCH_NODE;
}

static fm_status read_progress(progress *p, const fm_node *node, fm_error *error)
{
    const fm_state *state = node->state;
    *p = (progress){.best_merit = -INFINITY};
    fm_reader reader = {.rest = fm_state_read(state, PROGRESS)};
    if (state->count == 0)
        return FM_OK;

    p->trained = fm_get_u32(&reader);
    p->best_merit = fm_get_f64(&reader);
    fm_get_plateau(&reader, &p->plateau);

    const bool lost_model = fm_experiment_has_own(node->setup->experiment) &&
                            fm_state_read(state, FM_STATE_MODEL).size == 0;
    return reader.failed || lost_model ? FM_REFUSE(error, "its saved state is damaged") : FM_OK;
}

static fm_status write_progress(fm_state *state, const progress *p, fm_error *error)
{
    fm_buffer *buffer = fm_state_edit(state, PROGRESS);
    fm_buffer_clear(buffer);
    fm_put_u32(buffer, p->trained);
    fm_put_f64(buffer, p->best_merit);
    fm_put_plateau(buffer, &p->plateau);
    return fm_buffer_check(buffer, error);
}

static fm_status prepare(progress *p, fm_work *work, fm_error *error)
{
    const fm_experiment *experiment = work->setup->experiment;
    const bool trains = work->task == FM_TASK_TRAIN;

    /* After a crash of the aggregator, a relay's round may bring a node another meme. */
    const bool is_repeated = work->round == p->trained && !experiment->nodes_keep_memes;
    if (trains && (work->round == 0 || is_repeated))
        return FM_FAIL(error, "asked to train for round %zu, after round %zu", work->round,
                       p->trained);
    p->trained = trains ? work->round : p->trained;

    const bool has_own_rate = work->task == FM_TASK_TUNE && experiment->finetune.lr > 0;
    work->rate = fm_setup_training(work->setup, work->node)->lr_scale *
                 (has_own_rate ? experiment->finetune.lr
                               : fm_schedule_cut(&experiment->lr, &p->plateau, work->rate));

    /* An own model that is a meme changes with every global model that comes. */
    const bool changes_own = trains || experiment->plan.local == FM_NO_LOCAL;
    if (changes_own && keeps_best(experiment) && p->best_merit > -INFINITY)
        FM_TRY(fm_state_set_best_aside(work->state, error));
    return FM_OK;
}

static void after_evaluation(progress *p, const fm_work *work)
{
    const fm_experiment *experiment = work->setup->experiment;
    const fm_role own = fm_experiment_own_role(experiment);
    const fm_score *score = fm_scores_find(&work->scores, own, FM_HOLDOUT);
    if (!score)
        return;

    const double merit = fm_score_merit(*score, fm_experiment_criterion(experiment));
    if (keeps_best(experiment) && merit > p->best_merit) {
        p->best_merit = merit;
        fm_state_promote_model(work->state);
    }
    if (fm_schedule_watch(&experiment->lr) == FM_WATCH_NODE &&
        fm_experiment_evaluates_regularly(experiment, work->round))
        fm_schedule_observe(&experiment->lr, &p->plateau, work->round, *score);
}

static fm_status perform(fm_work *work, const fm_node *node, fm_error *error)
{
    const fm_experiment *experiment = node->setup->experiment;

    if (fm_experiment_is_shard(experiment, node->number))
        return fm_halves_of(experiment)->node->perform(node->desk, work, error);

    /* A node that has lost its state folder since it trained has no model to score. */
    if (work->task == FM_TASK_EVALUATE && fm_experiment_has_own(experiment) &&
        node->state->count == 0)
        return FM_OK;

    progress p;
    FM_TRY(read_progress(&p, node, error));
    FM_TRY(prepare(&p, work, error));
    FM_TRY(fm_halves_of(experiment)->node->perform(node->desk, work, error));
    if (work->task == FM_TASK_EVALUATE)
        after_evaluation(&p, work);
    return remembers(node) ? write_progress(node->state, &p, error) : FM_OK;
}

fm_status fm_node_step(fm_message *update, const fm_node *node, const fm_message *task,
                       fm_error *error)
{
    FM_ASSERT(task->type == FM_MESSAGE_TASK && task->to == node->number);

    fm_work work = {
        .setup = node->setup,
        .task = task->task,
        .node = node->number,
        .round = task->key.round,
        .rate = task->rate,
        .scores_meme = task->scores_meme,
        .payload = task->payload,
        .share = node->share,
        .test = node->test,
        .state = node->state,
        .stop = node->stop,
        .pool = node->pool,
        .post = node->post,
    };
    FM_TRY(perform(&work, node, error));

    *update = (fm_message){
        .type = FM_MESSAGE_UPDATE,
        .key = task->key,
        .task = task->task,
        .from = node->number,
        .to = task->from,
        .rate = work.rate,
        .bytes_peer = work.bytes_peer,
        .scores = work.scores,
        .fault = work.fault,
        .payload = work.update,
    };
    return FM_OK;
}
