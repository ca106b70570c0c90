/* The aggregator's side of an exchange: tasks go out, and updates come in. */
#include "aggregator/machine.h"

#include <float.h>

static fm_task_key key_of(const fm_aggregator *a, fm_edition edition)
{
    edition.key.run = a->run;
    return edition.key;
}

fm_task_key fm_aggregator_key(const fm_aggregator *a, size_t node)
{
    const fm_laggard *laggard = fm_laggards_find(&a->laggards, node);
    if (laggard)
        return key_of(a, fm_laggards_edition(&a->laggards, laggard));
    return (fm_task_key){a->run, a->round.number, .exchange = a->round.exchanges};
}

static bool nodes_have_scores(const fm_experiment *experiment)
{
    return experiment->data.holdout > 0 || experiment->eval.node_test;
}

/*
 * Unless every node is sure to train again first, an evaluation may want this meme. Asynchronous
 * rounds are many and short, and do without.
 */
static bool wants_meme_scores(const fm_aggregator *a)
{
    return a->exchange.task == FM_TASK_TRAIN && nodes_have_scores(a->experiment) &&
           (fm_experiment_evaluates(a->experiment, a->round.number) ||
            (a->experiment->nodes_per_round < a->experiment->nodes && !a->lineup.carries_over));
}

static fm_message task_for(const fm_aggregator *a, size_t node)
{
    const fm_edition edition = fm_queue_edition(&a->queue, node);
    return (fm_message){
        .type = FM_MESSAGE_TASK,
        .key = key_of(a, edition),
        .task = a->exchange.task,
        .to = node,
        .rate = edition.rate,
        .scores_meme = wants_meme_scores(a),
        .payload = edition.payload,
    };
}

static bool is_open(const fm_aggregator *a)
{
    return a->phase >= FM_EXCHANGING;
}

bool fm_aggregator_take_task(fm_message *task, fm_aggregator *a, fm_node_range served)
{
    const fm_member *member = is_open(a) ? fm_queue_take(&a->queue, served) : NULL;
    if (!member)
        return false;

    *task = task_for(a, member->node);
    if (a->exchange.audience != FM_THE_MEASURED)
        a->ledger.report.bytes_down += fm_message_size(task);
    return true;
}

bool fm_aggregator_task_of(fm_message *task, fm_aggregator *a, size_t node)
{
    if (!is_open(a))
        return false;

    fm_queue_excuse(&a->queue, node, false);
    if (!fm_queue_is_out(&a->queue, node))
        return fm_aggregator_take_task(task, a, (fm_node_range){node, 1});

    *task = task_for(a, node);
    return true;
}

void fm_aggregator_excuse(fm_aggregator *a, size_t node)
{
    if (is_open(a))
        fm_queue_excuse(&a->queue, node, true);
}

fm_wait fm_aggregator_wait(const fm_aggregator *a)
{
    if (a->phase < FM_GATHERING)
        return (fm_wait){0};

    const double deadline =
        is_open(a) ? a->queue.terms.deadline : a->began + a->experiment->attendance.deadline;
    return (fm_wait){a->round.number, a->round.exchanges, deadline - a->now, !is_open(a)};
}

bool fm_aggregator_awaits(const fm_aggregator *a, size_t node)
{
    return is_open(a) ? fm_queue_awaits(&a->queue, node) : a->phase == FM_GATHERING;
}

size_t fm_aggregator_largest_update(const fm_aggregator *a, size_t node)
{
    const bool is_shard = fm_experiment_is_shard(a->experiment, node);
    const fm_member member = {node, is_shard ? 0 : a->roster.rows(a->roster.context, node)};
    return fm_halves_of(a->experiment)->node->needs(a->context.setup, member).update;
}

static bool is_share(double value)
{
    return isnan(value) || (value >= 0 && value <= 1);
}

static bool is_in_range(const fm_score *score)
{
    return (isnan(score->loss) || score->loss >= 0) && is_share(score->accuracy) &&
           is_share(score->auc) && is_share(score->ndcg) && score->weight >= 0 &&
           score->weight <= (double)score->samples * FLT_MAX;
}

static bool fits_task(const fm_score *score, fm_data_task task)
{
    if (task != FM_CLASSIFY && !(isnan(score->accuracy) && isnan(score->auc)))
        return false;
    if (task == FM_RANK)
        return isnan(score->loss);
    return isnan(score->ndcg) &&
           (task == FM_REGRESS || isfinite(score->loss) == isfinite(score->accuracy));
}

/* Scores are the node's word, but one that cannot be true would spoil every mean that it is in. */
static const char *flaw_in(const fm_scores *scores, const fm_experiment *experiment)
{
    for (const fm_score *score = scores->items; score < scores->items + scores->count; score++) {
        if (!is_in_range(score) || !fits_task(score, experiment->data.task))
            return "out of range: a loss below 0, a share outside 0 to 1, or another task's score";
        if (score->split == FM_TEST && (score->model == FM_GLOBAL || !experiment->eval.node_test))
            return "misshapen: a score on the test set, which was not asked for";
    }
    return NULL;
}

static void take_evaluation(fm_aggregator *a, const fm_message *update)
{
    const fm_role asked = a->phase == FM_TUNING ? FM_TUNED : fm_experiment_own_role(a->experiment);
    for (size_t i = 0; i < update->scores.count; i++) {
        const fm_score score = update->scores.items[i];
        if (score.model == asked && score.split != FM_TRAIN)
            fm_ledger_add_metric(&a->ledger, (fm_metric){update->from, NAN, score});
    }
}

static fm_status take_training(fm_aggregator *a, fm_member member, const fm_message *update,
                               bool accepted, fm_error *error)
{
    a->trained++;
    a->ledger.report.participants += accepted && member.rows > 0;

    for (size_t i = 0; i < update->scores.count; i++)
        if (update->scores.items[i].split == FM_TRAIN)
            fm_ledger_add_metric(&a->ledger,
                                 (fm_metric){member.node, update->rate, update->scores.items[i]});

    /* Scored or not, an own model that is a meme gets the merged layers by being evaluated. */
    const fm_plan *plan = &a->experiment->plan;
    const bool owns_meme = fm_plan_keeps_private(plan) && plan->local == FM_NO_LOCAL;
    if (!nodes_have_scores(a->experiment) && !owns_meme)
        return FM_OK;
    return fm_backlog_add(&a->backlog, member, a->round.number, &update->scores, error);
}

fm_status fm_aggregator_receive(fm_aggregator *a, const fm_message *update, fm_error *error)
{
    const fm_edition edition = fm_queue_edition(&a->queue, update->from);
    const size_t staleness = a->round.number - edition.key.round;
    const bool current = is_open(a) && update->key.run == a->run &&
                         update->key.round == edition.key.round &&
                         update->key.exchange == edition.key.exchange;
    const fm_member *member = current ? fm_queue_finish(&a->queue, update->from) : NULL;
    if (!member)
        return FM_OK;
    if (a->exchange.audience != FM_THE_MEASURED) {
        a->ledger.report.bytes_up += fm_message_size(update) + update->summed;
        a->ledger.report.bytes_peer += update->bytes_peer;
    }
    if (a->exchange.audience == FM_THE_SHARDS)
        a->ledger.report.bytes_shards += update->bytes_peer;

    fm_rejection rejection = update->fault;
    rejection.node = member->node;
    const char *flaw = flaw_in(&update->scores, a->experiment);
    if (flaw)
        fm_reject(&rejection, "", "%s", flaw);
    if (!*rejection.reason && a->phase == FM_EXCHANGING)
        a->algorithm->accept(a->half, &rejection,
                             (fm_answer){*member, update->payload, staleness, edition.payload,
                                         .is_summed = update->summed > 0});

    const bool counts = !*rejection.reason;
    if (counts)
        fm_queue_count(&a->queue);
    else
        fm_ledger_add_rejection(&a->ledger, &rejection);
    if (counts && member->rows > 0) {
        a->merged++;
        a->staleness += staleness;
    }

    if (!flaw && a->exchange.task == FM_TASK_TRAIN)
        return take_training(a, *member, update, counts, error);
    if (counts && a->phase >= FM_EVALUATING)
        take_evaluation(a, update);
    return FM_OK;
}

fm_bytes fm_aggregator_terms(const fm_aggregator *a)
{
    const fm_summing *summing = a->algorithm->summing;
    return summing && a->phase == FM_EXCHANGING ? summing->terms(a->half) : (fm_bytes){0};
}

bool fm_aggregator_finds_sound(const fm_message *update, const fm_experiment *experiment)
{
    return !*update->fault.reason && !flaw_in(&update->scores, experiment);
}

void fm_aggregator_absorb(fm_aggregator *a, fm_bytes sum)
{
    FM_ASSERT(fm_aggregator_terms(a).size > 0);
    a->algorithm->summing->absorb(a->half, sum);
}
