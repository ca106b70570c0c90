/*
 * The aggregator's half. It leads through the exchanges of orders.h, and is the barrier and the
 * global step. Its own global model is only a copy, from the last evaluation.
 */
#include "algorithms/referee.h"
#include "algorithms/routes/servers/replica.h"
#include "algorithms/routes/servers/settings.h"
#include "algorithms/routes/servers/turnout.h"

#include <string.h>

static const char PROGRESS[] = "servers";
static const char MAGNITUDES[] = "magnitudes";

/* As it lies in the state. */
typedef struct progress {
    size_t finished;
    size_t global_step;
    size_t versions[]; /* by slot */
} progress;

typedef struct coordinator {
    fm_referee referee; /* first, for its hooks */
    fm_aggregator_context context;
    const fm_experiment *experiment;
    const fm_layout *layout;
    fm_member *shards;

    /* In the state: */
    float *global;
    progress *progress;
    float *magnitudes; /* by tensor, of the latest version */

    /* Of the round: */
    fm_round round;
    size_t task;
    size_t next_slot;
    fm_turnout turnout;
    bool merges_again;
    fm_buffer payload;
    float *reported;  /* magnitudes */
    float *replicas;  /* [shards][shared size], if there are any */
    size_t misshapen; /* a shard whose answer was, from 1 */
} coordinator;

static void destroy(void *self)
{
    coordinator *c = self;
    if (!c)
        return;

    fm_referee_cleanup(&c->referee);
    fm_turnout_cleanup(&c->turnout);
    fm_buffer_cleanup(&c->payload);
    fm_free(c->shards);
    fm_free(c->reported);
    fm_free(c->replicas);
    fm_free(c);
}

FM_DEFINE_CLEANUP(coordinator, destroy)

/* Also marks it as changed. */
static fm_status open_progress(coordinator *c, bool is_new, fm_error *error)
{
    fm_state *state = c->context.state;
    const size_t size = sizeof(progress) + c->experiment->slots * sizeof(size_t);
    if (is_new)
        FM_TRY(fm_buffer_zero(fm_state_edit(state, PROGRESS), size, error));
    FM_TRY(fm_state_expect(state, PROGRESS, size, error));

    c->progress = fm_state_edit(state, PROGRESS)->data;
    return fm_state_floats(&c->magnitudes, state, MAGNITUDES,
                           c->context.setup->sharing.tensor_count, error);
}

/* Opens the global model, as that of the shards after `round`. */
static fm_status date_global(coordinator *c, size_t round, fm_error *error)
{
    FM_TRY(fm_state_set_count(c->context.state, FM_STATE_AS_OF, round, error));
    return fm_setup_open_global(&c->global, c->context.state, c->context.setup, error);
}

static fm_status create(void **self, fm_aggregator_context context, fm_error *error)
{
    const fm_setup *setup = context.setup;
    const fm_layout *layout = fm_layout_of(setup);
    FM_OWNED(coordinator) *c = NULL;
    FM_TRY(FM_NEW(c, 1, error));
    *c = (coordinator){.context = context,
                       .experiment = setup->experiment,
                       .layout = layout,
                       .turnout = {.setup = setup}};

    FM_TRY(FM_NEW(c->shards, layout->shards, error));
    for (size_t shard = 0; shard < layout->shards; shard++)
        c->shards[shard].node = fm_shard_party(c->experiment, shard);
    FM_TRY(FM_NEW(c->reported, setup->sharing.tensor_count, error));
    if (layout->replica)
        FM_TRY(FM_NEW(c->replicas, layout->shards * setup->sharing.size, error));

    FM_TRY(open_progress(c, fm_state_read(context.state, FM_STATE_MODEL).size == 0, error));
    FM_TRY(date_global(c, fm_state_count(context.state, FM_STATE_AS_OF), error));
    FM_TRY(fm_referee_open(&c->referee, context, c->global, error));

    *self = FM_MOVE(c);
    return FM_OK;
}

static size_t slot_of(const coordinator *c, size_t version)
{
    size_t slot = 0;
    while (slot < c->experiment->slots && c->progress->versions[slot] != version)
        slot++;
    return slot;
}

static bool is_needed(size_t version, const fm_round *round)
{
    for (size_t i = 0; i < round->awaited.count; i++)
        if (((const size_t *)round->awaited.items)[i] == version)
            return true;
    return version == round->number;
}

/* By the tasks that are out before any has come in, since the round may have to be run again. */
static size_t free_slot(const coordinator *c, const fm_round *round)
{
    size_t slot = 0;
    while (is_needed(c->progress->versions[slot], round)) {
        slot++;
        FM_ASSERT(slot < c->experiment->slots);
    }
    return slot;
}

static fm_cost cost_of_training(const void *self, fm_member member)
{
    const coordinator *c = self;
    const fm_needs needs = fm_servers_node.needs(c->context.setup, member);
    return (fm_cost){needs.flops, c->layout->pull_bytes, c->layout->pull_bytes + needs.update};
}

static fm_status open_training(fm_exchange *exchange, coordinator *c, fm_error *error)
{
    const fm_round *round = &c->round;
    c->next_slot = free_slot(c, round);
    FM_TRY(fm_turnout_open(&c->turnout, round, error));

    fm_buffer_clear(&c->payload);
    fm_put_u32(&c->payload, slot_of(c, round->number));
    *exchange = (fm_exchange){FM_TASK_TRAIN,
                              round->members,
                              round->member_count,
                              fm_buffer_bytes(&c->payload),
                              .cost = cost_of_training,
                              .has_sequel = true};
    return fm_buffer_check(&c->payload, error);
}

static bool is_last(const coordinator *c)
{
    return c->round.number == c->experiment->rounds;
}

static fm_status open_order(fm_exchange *exchange, coordinator *c, fm_error *error)
{
    const fm_setup *setup = c->context.setup;
    fm_shard_order order = {c->next_slot, .is_last = is_last(c)};
    if (c->task == FM_TASK_SEED) {
        order.floats = (fm_bytes){c->global, fm_sharing_bytes(&setup->sharing)};
        c->progress->versions[order.slot] = c->round.number;
    } else if (c->task == FM_TASK_MERGE) {
        order.floats = (fm_bytes){c->magnitudes, fm_magnitude_bytes(setup)};
        order.pushes = fm_turnout_pushes(&c->turnout);
        order.allowance = c->layout->replica ? fm_replica_allowance(setup, c->round.number) : 0;
    }

    if (c->task == FM_TASK_GATHER)
        FM_TRY(date_global(c, c->round.number, error));
    memset(c->reported, 0, fm_magnitude_bytes(setup));

    FM_TRY(fm_shard_order_write(&c->payload, &order, error));
    *exchange = (fm_exchange){c->task, c->shards, c->layout->shards, fm_buffer_bytes(&c->payload),
                              .audience = FM_THE_SHARDS};
    return FM_OK;
}

static size_t next_task(const coordinator *c)
{
    if (c->round.exchanges == 0)
        return c->round.number == 1 ? FM_TASK_SEED : FM_TASK_TRAIN;
    if (c->task == FM_TASK_SEED)
        return FM_TASK_TRAIN;
    if (c->task == FM_TASK_TRAIN || c->merges_again)
        return FM_TASK_MERGE;
    if (c->task == FM_TASK_GATHER)
        return FM_TASK_NONE;
    if (c->layout->replica && is_last(c))
        return c->task + 1; /* through the drain, and on to gather */
    return fm_experiment_evaluates(c->experiment, c->round.number) ? FM_TASK_GATHER : FM_TASK_NONE;
}

static fm_status end_round(coordinator *c, fm_error *error)
{
    FM_TRY(open_progress(c, false, error));
    c->progress->finished = c->round.number;
    c->progress->versions[c->next_slot] = c->round.number + 1;
    if (c->experiment->counts_steps)
        c->progress->global_step += fm_turnout_steps(&c->turnout);
    c->round.report->global_step = c->progress->global_step;
    return FM_OK;
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    coordinator *c = self;
    c->round = *round;
    if (round->is_skipped)
        fm_turnout_clear(&c->turnout);

    c->task = next_task(c);
    return c->task == FM_TASK_NONE    ? end_round(c, error)
           : c->task == FM_TASK_TRAIN ? open_training(exchange, c, error)
                                      : open_order(exchange, c, error);
}

static void take_report(coordinator *c, fm_reader *reader, size_t shard)
{
    const fm_setup *setup = c->context.setup;
    const float *magnitudes = fm_get_bytes(reader, fm_magnitude_bytes(setup)).data;
    for (size_t t = 0; !reader->failed && t < setup->sharing.tensor_count; t++)
        c->reported[t] = fmaxf(c->reported[t], isnan(magnitudes[t]) ? INFINITY : magnitudes[t]);

    if (c->task == FM_TASK_MERGE)
        fm_turnout_hear(&c->turnout, reader, shard);
}

static void take_model(coordinator *c, fm_reader *reader, size_t shard)
{
    const fm_portion *owned = &c->layout->owned[shard];
    const fm_portion *replica = c->layout->replica;
    const fm_bytes values = fm_get_bytes(reader, fm_portion_bytes(owned));
    const fm_bytes whole = fm_get_bytes(reader, replica ? fm_portion_bytes(replica) : 0);
    if (reader->failed)
        return;

    fm_portion_paste(c->global, owned, values.data);
    if (replica)
        memcpy(c->replicas + shard * replica->pieces.size, whole.data, whole.size);
}

/* A shard's answer is never rejected: the run cannot do without it, and so ends. */
static void accept_update(void *self, fm_rejection *rejection, fm_answer answer)
{
    coordinator *c = self;
    if (c->task == FM_TASK_TRAIN) {
        fm_turnout_add(&c->turnout, rejection, answer, c->round.number);
        return;
    }

    const size_t shard = answer.from.node - fm_shard_party(c->experiment, 0);
    fm_reader reader = {.rest = answer.payload};
    (c->task == FM_TASK_GATHER ? take_model : take_report)(c, &reader, shard);
    if (reader.failed || reader.rest.size > 0)
        c->misshapen = shard + 1;
}

/* The root mean square over all pairs. */
static double distance_of_replicas(const coordinator *c)
{
    const fm_sharing *sharing = &c->context.setup->sharing;
    double squares = 0;
    for (size_t one = 0; one < c->layout->shards; one++)
        for (size_t other = 0; other < one; other++)
            squares += fm_sharing_gap(sharing, c->replicas + one * sharing->size,
                                      c->replicas + other * sharing->size);
    return sqrt(2 * squares / (double)(c->layout->shards * (c->layout->shards - 1)));
}

static fm_status keep_magnitudes(coordinator *c, fm_error *error)
{
    const fm_sharing *sharing = &c->context.setup->sharing;
    for (size_t t = 0; t < sharing->tensor_count; t++) {
        c->magnitudes[t] = c->reported[t];
        c->round.report->has_diverged = !isfinite(c->reported[t]);
        if (c->round.report->has_diverged)
            return FM_FAIL(error,
                           "round %zu: the merged step leaves %s not finite; lower "
                           "server_optimizer.lr",
                           c->round.number, sharing->tensors[t].name);
    }
    return FM_OK;
}

static fm_status close_exchange(void *self, fm_error *error)
{
    coordinator *c = self;
    if (c->misshapen > 0)
        return FM_FAIL(error, "round %zu: the answer of shard %zu does not fit the experiment",
                       c->round.number, c->misshapen);

    if (c->task == FM_TASK_GATHER && c->layout->replica)
        c->round.report->distance = distance_of_replicas(c);
    if (c->task == FM_TASK_TRAIN || c->task == FM_TASK_GATHER)
        return FM_OK;

    FM_TRY(fm_turnout_strike(&c->merges_again, &c->turnout, &c->round, error));
    return c->merges_again ? FM_OK : keep_magnitudes(c, error);
}

/* The model, the best one and the first order; and the replicas. */
static size_t memory(const fm_setup *setup, size_t threads)
{
    const fm_layout *layout = fm_layout_of(setup);
    return (3 + (layout->replica ? layout->shards : 0)) * fm_sharing_bytes(&setup->sharing) +
           fm_referee_bytes(setup, threads);
}

static size_t position(const void *self)
{
    const coordinator *c = self;
    return c->experiment->counts_steps ? c->progress->global_step : c->progress->finished;
}

const fm_aggregator_half fm_servers_aggregator = {
    .create = create,
    .destroy = destroy,
    .open = open_exchange,
    .accept = accept_update,
    .close = close_exchange,
    .test = fm_referee_test,
    .hash = fm_referee_hash,
    .memory = memory,
    .position = position,
};
