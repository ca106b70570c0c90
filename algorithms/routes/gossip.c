/* The route of gossip, and the aggregator's half: it calls the steps, and keeps the records. */
#include "algorithms/routes/gossip.h"

#include "algorithms/routes/custody.h"

enum {
    FLOPS_TO_MIX = 6 /* one weight of one neighbour, and to measure its distance */
};

typedef enum step {
    TRAINING = 0,
    MIXING,
    SHOWING,
    DONE,
} step;

typedef struct caller {
    fm_onlooker onlooker;
    const fm_setup *setup;
    step step;
    fm_buffer roll;
    fm_buffer squares; /* of double: each member's, to be added up in the members' order */
    size_t terms;
} caller;

static void destroy(void *self)
{
    caller *c = self;
    if (!c)
        return;

    fm_onlooker_cleanup(&c->onlooker);
    fm_buffer_cleanup(&c->roll);
    fm_buffer_cleanup(&c->squares);
    fm_free(c);
}

FM_DEFINE_CLEANUP(caller, destroy)

static fm_status create(void **self, fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(caller) *c = NULL;
    FM_TRY(FM_NEW(c, 1, error));
    c->setup = context.setup;
    FM_TRY(fm_onlooker_open(&c->onlooker, context, error));

    *self = FM_MOVE(c);
    return FM_OK;
}

static fm_cost cost_of_training(const void *self, fm_member member)
{
    return (fm_cost){.flops = fm_custody_needs(((const caller *)self)->setup, member).flops};
}

/* A node fetches a meme from each neighbour that is there, and each fetches one from it. */
static fm_cost cost_of_mixing(const void *self, fm_member member)
{
    const caller *c = self;
    const fm_neighbours neighbours =
        fm_gossip_neighbours(c->setup->experiment, member.node, c->onlooker.round.number);

    size_t there = 0;
    for (size_t i = 0; i < neighbours.count; i++)
        there += fm_gossip_roll_has(fm_buffer_bytes(&c->roll), fm_neighbour(&neighbours, i));

    const size_t bytes = there * fm_sharing_bytes(&c->setup->sharing);
    return (fm_cost){(double)(FLOPS_TO_MIX * there * c->setup->sharing.size), bytes, bytes};
}

static fm_status open_mixing(caller *c, fm_exchange *exchange, const fm_round *round,
                             fm_error *error)
{
    const fm_experiment *experiment = c->setup->experiment;
    const bool knows_of_gaps =
        round->member_count < experiment->nodes && !c->onlooker.context.is_in_peer;
    FM_TRY(fm_buffer_zero(&c->roll, knows_of_gaps ? fm_gossip_roll_bytes(experiment) : 0, error));

    uint8_t *roll = c->roll.data;
    for (size_t i = 0; knows_of_gaps && i < round->member_count; i++)
        roll[round->members[i].node / 8] |= (uint8_t)(1U << round->members[i].node % 8);

    *exchange = (fm_exchange){FM_TASK_MIX,
                              round->members,
                              round->member_count,
                              fm_buffer_bytes(&c->roll),
                              .cost = cost_of_mixing,
                              .has_sequel = true};
    c->terms = 0;
    return fm_buffer_zero(&c->squares, round->member_count * sizeof(double), error);
}

/* In a round that is skipped nodes do not mix, but what they have is still measured. */
static step step_after(step last, const fm_round *round)
{
    if (round->exchanges == 0)
        return TRAINING;
    if (last == TRAINING && !round->is_skipped)
        return MIXING;
    return last < SHOWING ? SHOWING : DONE;
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    caller *c = self;
    c->onlooker.round = *round;
    c->step = step_after(c->step, round);
    fm_buffer_clear(&c->onlooker.heard);

    if (c->step == TRAINING)
        *exchange = (fm_exchange){FM_TASK_TRAIN, round->members, round->member_count,
                                  .cost = cost_of_training, .has_sequel = true};
    else if (c->step == MIXING)
        FM_TRY(open_mixing(c, exchange, round, error));
    else if (c->step == SHOWING)
        *exchange = fm_onlooker_ask(&c->onlooker, round->members, round->member_count);
    return FM_OK;
}

static void accept_mixing(caller *c, fm_rejection *rejection, fm_answer answer)
{
    fm_reader reader = {.rest = answer.payload};
    const double squares = fm_get_f64(&reader);
    const size_t terms = fm_get_u32(&reader);
    if (!isfinite(squares) || squares < 0 || terms >= c->setup->experiment->nodes ||
        !fm_complaints_hear(&c->onlooker.heard, c->setup, answer.from.node, reader)) {
        fm_reject(rejection, "", "misshapen: not an account of mixing");
        return;
    }

    const fm_round *round = &c->onlooker.round;
    const size_t place = fm_member_place(answer.from, round->members, round->member_count);
    ((double *)c->squares.data)[place] = squares;
    c->terms += terms;
}

static void accept_update(void *self, fm_rejection *rejection, fm_answer answer)
{
    caller *c = self;
    if (c->step == MIXING)
        accept_mixing(c, rejection, answer);
    else if (c->step == SHOWING)
        fm_onlooker_accept(&c->onlooker, rejection, answer.payload);
}

static fm_status close_exchange(void *self, fm_error *error)
{
    caller *c = self;
    const fm_round *round = &c->onlooker.round;
    if (c->step != MIXING)
        return c->step == SHOWING ? fm_onlooker_close(&c->onlooker, error) : FM_OK;

    double squares = 0;
    for (size_t i = 0; i < round->member_count; i++)
        squares += ((const double *)c->squares.data)[i];
    round->report->distance = c->terms > 0 ? sqrt(squares / (double)c->terms) : NAN;
    return fm_complaints_record(round->rejections, &c->onlooker.heard, c->setup, error);
}

static const fm_aggregator_half half = {
    .create = create,
    .destroy = destroy,
    .open = open_exchange,
    .accept = accept_update,
    .close = close_exchange,
    .test = fm_referee_test,
    .hash = fm_referee_hash,
    .memory = fm_onlooker_memory,
};

static fm_status settle(fm_experiment *experiment, fm_error *error)
{
    const fm_gossip_settings *settings = fm_gossip_of(experiment);
    FM_TRY(fm_custody_settle(experiment, error));
    if (settings->start == FM_START_APART && experiment->init)
        return FM_REFUSE(error, "route.start: `init` gives all nodes the same first weights, so "
                                "they cannot be different; leave one of the two out");

    FM_TRY_IN(fm_topology_settle(settings->topology, experiment, error), error,
              "route.topology (%s)", settings->topology.kind->name);
    return FM_OK;
}

static fm_status warn(fm_buffer *warnings, const fm_experiment *experiment, fm_error *error)
{
    return fm_topology_warn(warnings, fm_gossip_of(experiment)->topology, error);
}

static const char *const starts[] = {"same", "different", NULL};

static const fm_option options[] = {
    {FM_OPTION(fm_gossip_settings, topology, part), .fallback = "\"ring\"",
     FM_FAMILY(fm_topology_family), .help = "who is whose neighbour"},
    {FM_OPTION(fm_gossip_settings, start, choice), .fallback = "\"same\"", .choices = starts,
     .help = "whether the nodes' memes have the same first weights"},
    {0},
};

const fm_route fm_route_gossip = {
    .kind = {.name = "gossip",
             .help = "Each node keeps a meme of its own, and mixes it with its neighbours'.",
             .options = options,
             .settings_size = sizeof(fm_gossip_settings)},
    .halves = {&half, &fm_gossip_node},
    .nodes_listen = true,
    .plan = fm_custody_plan,
    .settle = settle,
    .warn = warn,
};
