/*
 * A task starts when its node is next online, and then takes
 *
 *     jitter * (latency + bits down / bandwidth + flops / speed + bits up / uplink + latency).
 *
 * Where a trace changes a rate on the way, the work that is left goes on at the new rate.
 */
#include "sim/world.h"

#include "sim/churn.h"
#include "sim/trace.h"

#include <math.h>

#define FLOPS_IN_GFLOP 1e9
#define BYTES_IN_MBIT 125e3

struct fm_world {
    const fm_experiment *experiment;
    const fm_devices *devices;
    fm_trace *trace;
};

fm_status fm_world_create(fm_world **out, const fm_experiment *experiment, fm_error *error)
{
    FM_OWNED(fm_world) *world = NULL;
    FM_TRY(FM_NEW(world, 1, error));
    world->experiment = experiment;
    world->devices = &experiment->devices;

    FM_TRY_IN(fm_trace_create(&world->trace, world->devices->trace, experiment->nodes, error),
              error, "devices.trace");

    *out = FM_MOVE(world);
    return FM_OK;
}

void fm_world_destroy(fm_world *world)
{
    if (!world)
        return;

    fm_trace_destroy(world->trace);
    fm_free(world);
}

fm_digest fm_world_digest(const fm_world *world)
{
    return fm_trace_digest(world->trace);
}

static fm_random stream(const fm_world *world, fm_purpose purpose, size_t node, size_t round)
{
    return fm_random_stream(world->experiment->seed, purpose, node, round);
}

/* Each trait has a stream of its own, so that setting one does not change the others. */
static double draw(const fm_world *world, size_t node, fm_device_trait trait,
                   const fm_distribution *distribution, double unset)
{
    if (!fm_distribution_is_set(distribution))
        return unset;

    const fm_random random = fm_random_branch(stream(world, FM_FOR_DEVICES, node, 0), trait);
    return fm_distribution_draw(distribution, random);
}

/* What the trace says of `trait`, and where it is silent, what the experiment says. */
static double trait_of(const fm_world *world, size_t node, const fm_conditions *traced,
                       fm_device_trait trait)
{
    if (!isnan(traced->traits[trait]))
        return traced->traits[trait];

    const fm_devices *devices = world->devices;
    switch (trait) {
    case FM_TRAIT_SPEED:
        return draw(world, node, trait, &devices->speed, INFINITY);
    case FM_TRAIT_BANDWIDTH:
        return draw(world, node, trait, &devices->bandwidth, INFINITY);
    case FM_TRAIT_UPLINK:
        return draw(world, node, trait, &devices->uplink,
                    trait_of(world, node, traced, FM_TRAIT_BANDWIDTH));
    case FM_TRAIT_LATENCY:
        return draw(world, node, trait, &devices->latency, 0);
    default:
        FM_ASSERT(trait == FM_TRAIT_DROPOUT);
        return devices->dropout;
    }
}

static double trait_at(const fm_world *world, size_t node, fm_device_trait trait, double time)
{
    const fm_conditions traced = fm_trace_at(world->trace, node, time);
    return trait_of(world, node, &traced, trait);
}

/* It ends at the node's next row at the latest, so the one after it may be of the same kind. */
static fm_spell spell_at(const fm_world *world, size_t node, double time)
{
    const fm_conditions traced = fm_trace_at(world->trace, node, time);
    if (!isnan(traced.traits[FM_TRAIT_ONLINE]))
        return (fm_spell){traced.traits[FM_TRAIT_ONLINE] != 0, traced.until};

    const fm_spell spell =
        fm_churn_at(world->devices->churn, stream(world, FM_FOR_CHURN, node, 0), time);
    return (fm_spell){spell.online, fmin(spell.until, traced.until)};
}

bool fm_world_is_online(const fm_world *world, size_t node, double now)
{
    FM_ASSERT(now >= 0);
    return spell_at(world, node, now).online;
}

/* The first moment from `time` on at which the node is `online`, or `limit` if that is sooner. */
static double first_time(const fm_world *world, size_t node, bool online, double time, double limit)
{
    while (time < limit) {
        const fm_spell spell = spell_at(world, node, time);
        if (spell.online == online)
            return time;
        time = spell.until;
    }
    return limit;
}

/* When `work` that starts at `time` is done, at the node's `rate` of it in a second. */
static double finish(const fm_world *world, size_t node, fm_device_trait rate, double work,
                     double time)
{
    while (work > 0 && isfinite(time)) {
        const fm_conditions traced = fm_trace_at(world->trace, node, time);
        const double pace = trait_of(world, node, &traced, rate);
        const double done = pace > 0 ? time + work / pace : INFINITY;
        if (done <= traced.until)
            return done;

        work -= pace * (traced.until - time);
        time = traced.until;
    }
    return time;
}

static bool drops_out(const fm_world *world, fm_errand errand, double now)
{
    fm_random random = stream(world, FM_FOR_DROPOUTS, errand.node, errand.round);
    return fm_random_uniform(&random) < trait_at(world, errand.node, FM_TRAIT_DROPOUT, now);
}

static double jitter_of(const fm_world *world, fm_errand errand)
{
    /* The branch past the traits' keeps this apart from them, even in a round 0. */
    const fm_random of_round =
        fm_random_branch(stream(world, FM_FOR_DEVICES, errand.node, errand.round), FM_TRAITS);
    fm_random random = fm_random_branch(of_round, errand.exchange);
    return exp(world->devices->jitter * fm_random_normal(&random));
}

double fm_world_arrival(const fm_world *world, fm_errand errand, double now)
{
    FM_ASSERT(now >= 0 && errand.flops >= 0);
    if (drops_out(world, errand, now))
        return INFINITY;

    const size_t node = errand.node;
    const double jitter = jitter_of(world, errand);
    const double mbit_down = (double)errand.bytes_down / BYTES_IN_MBIT;
    const double mbit_up = (double)errand.bytes_up / BYTES_IN_MBIT;
    const double start = first_time(world, node, true, now, INFINITY);

    double time = start + jitter * trait_at(world, node, FM_TRAIT_LATENCY, start);
    time = finish(world, node, FM_TRAIT_BANDWIDTH, jitter * mbit_down, time);
    time = finish(world, node, FM_TRAIT_SPEED, jitter * errand.flops / FLOPS_IN_GFLOP, time);
    time = finish(world, node, FM_TRAIT_UPLINK, jitter * mbit_up, time);
    time += jitter * trait_at(world, node, FM_TRAIT_LATENCY, time);

    const bool leaves_first = first_time(world, node, false, start, time) < time;
    return leaves_first ? INFINITY : time;
}
