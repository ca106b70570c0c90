/* The route of the relay, and the aggregator's half: it says whose turn it is. */
#include "algorithms/routes/relay.h"

#include "algorithms/routes/custody.h"
#include "algorithms/routes/onlooker.h"

static const char TRAIL[] = "trail";

typedef enum order {
    FIXED = 1,
    SHUFFLED,
} order;

typedef struct settings {
    order order;
} settings;

typedef struct steward {
    fm_onlooker onlooker;
    const fm_setup *setup;
    fm_buffer runners; /* of fm_member: the round's that have rows, in their order */
    size_t turn; /* among those; after the last the meme is shown, and then the round is over */
    fm_member next;
    fm_trail trail; /* of the exchange under way; the one for the next is in the state */
} steward;

static void destroy(void *self)
{
    steward *s = self;
    if (!s)
        return;

    fm_onlooker_cleanup(&s->onlooker);
    fm_buffer_cleanup(&s->runners);
    fm_free(s);
}

FM_DEFINE_CLEANUP(steward, destroy)

static fm_status create(void **self, fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(steward) *s = NULL;
    FM_TRY(FM_NEW(s, 1, error));
    s->setup = context.setup;
    if (context.state->count == 0)
        FM_TRY(fm_buffer_zero(fm_state_edit(context.state, TRAIL), sizeof(fm_holder), error));
    FM_TRY(fm_onlooker_open(&s->onlooker, context, error));

    *self = FM_MOVE(s);
    return FM_OK;
}

size_t fm_relay_holder(const fm_state *state, const fm_experiment *experiment)
{
    fm_trail trail;
    return fm_trail_read(&trail, fm_state_read(state, TRAIL), experiment) ? trail.holders[0].node
                                                                          : 0;
}

static size_t runner_count(const steward *s)
{
    return s->runners.size / sizeof(fm_member);
}

static fm_status line_up(steward *s, const fm_round *round, fm_error *error)
{
    const fm_experiment *experiment = s->setup->experiment;
    FM_OWNED_MEMORY uint32_t *places = NULL;
    FM_TRY(FM_NEW(places, round->member_count, error));
    for (size_t i = 0; i < round->member_count; i++)
        places[i] = (uint32_t)i;

    fm_random random = fm_random_stream(experiment->seed, FM_FOR_TOPOLOGY, 0, round->number);
    if (((const settings *)experiment->route.settings)->order == SHUFFLED)
        fm_random_shuffle(&random, places, round->member_count);

    fm_buffer_clear(&s->runners);
    for (size_t i = 0; i < round->member_count; i++)
        if (round->members[places[i]].rows > 0)
            fm_buffer_append(&s->runners, &round->members[places[i]], sizeof(fm_member));
    return fm_buffer_check(&s->runners, error);
}

/* The meme comes in once, unless it is there already, and goes out once. */
static fm_cost cost_of_turn(const void *self, fm_member member)
{
    const steward *s = self;
    const fm_needs needs = fm_custody_needs(s->setup, member);
    const size_t holder = s->trail.holders[0].node;
    return (fm_cost){needs.flops, holder == 0 || holder == member.node ? 0 : needs.letter,
                     needs.letter};
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    steward *s = self;
    s->onlooker.round = *round;
    if (round->exchanges == 0)
        FM_TRY(line_up(s, round, error));
    if (!fm_trail_read(&s->trail, fm_state_read(s->onlooker.context.state, TRAIL),
                       s->setup->experiment))
        return FM_REFUSE(error, "the run's checkpoint is damaged");

    /* A round that is skipped has no more turns, but the meme is still measured. */
    s->turn = round->exchanges == 0 ? 0 : s->turn + 1;
    if (round->is_skipped)
        s->turn = fm_max(s->turn, runner_count(s));

    if (s->turn < runner_count(s)) {
        s->next = ((const fm_member *)s->runners.data)[s->turn];
        *exchange = (fm_exchange){FM_TASK_TRAIN,
                                  &s->next,
                                  1,
                                  .audience = FM_THE_NEXT,
                                  .turns_left = runner_count(s) - s->turn - 1,
                                  .cost = cost_of_turn,
                                  .has_sequel = true};
    } else if (s->turn == runner_count(s) && s->trail.holders[0].node != 0) {
        s->next = (fm_member){.node = s->trail.holders[0].node};
        *exchange = fm_onlooker_ask(&s->onlooker, &s->next, 1);
    }
    exchange->payload = fm_trail_bytes(&s->trail);
    return FM_OK;
}

/* The first weights stay on the trail only until a node has found another's meme sound. */
static fm_trail trail_after(const fm_trail *before, size_t source, fm_holder latest)
{
    fm_trail after = {1, {latest}};
    for (size_t i = source; i < before->count && after.count < FM_TRAIL_LENGTH; i++)
        if (before->holders[i].node != latest.node && (before->holders[i].node != 0 || i == source))
            after.holders[after.count++] = before->holders[i];
    return after;
}

static bool is_showing(const steward *s)
{
    return s->turn == runner_count(s);
}

static void accept_update(void *self, fm_rejection *rejection, fm_answer answer)
{
    steward *s = self;
    if (is_showing(s)) {
        fm_onlooker_accept(&s->onlooker, rejection, answer.payload);
        return;
    }

    fm_reader reader = {.rest = answer.payload};
    const size_t source = fm_get_u8(&reader);
    if (source >= s->trail.count ||
        !fm_complaints_hear(&s->onlooker.heard, s->setup, answer.from.node, reader)) {
        fm_reject(rejection, "", "misshapen: not an account of a turn");
        return;
    }

    const fm_holder latest = {(uint32_t)answer.from.node, (uint32_t)s->onlooker.round.number};
    const fm_trail after = trail_after(&s->trail, source, latest);
    fm_buffer *kept = fm_state_edit(s->onlooker.context.state, TRAIL);
    fm_buffer_clear(kept);
    fm_buffer_append(kept, after.holders, fm_trail_bytes(&after).size);
}

static fm_status close_exchange(void *self, fm_error *error)
{
    steward *s = self;
    fm_onlooker *onlooker = &s->onlooker;
    if (is_showing(s))
        return fm_onlooker_close(onlooker, error);

    FM_TRY(fm_buffer_check(fm_state_edit(onlooker->context.state, TRAIL), error));
    return fm_complaints_record(onlooker->round.rejections, &onlooker->heard, s->setup, error);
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
    if (experiment->attendance.extra > 0)
        return FM_REFUSE(error, "attendance.extra: in a relay nodes train one after another, so "
                                "none is the slowest; leave it out");
    return fm_custody_settle(experiment, error);
}

static const char *const orders[] = {"fixed", "shuffled", NULL};

static const fm_option options[] = {
    {FM_OPTION(settings, order, choice), .fallback = "\"fixed\"", .choices = orders,
     .help = "whether nodes take their turns by number, or in a new order in each round"},
    {0},
};

const fm_route fm_route_relay = {
    .kind = {.name = "relay",
             .help = "One meme goes from node to node, and is never averaged.",
             .options = options,
             .settings_size = sizeof(settings)},
    .halves = {&half, &fm_relay_node},
    .nodes_listen = true,
    .plan = fm_custody_plan,
    .settle = settle,
};
