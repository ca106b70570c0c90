#include "tests/sim/faults/weather.h"

static const struct {
    const char *name;
    double most; /* the highest chance: for each message, tick or commit */
} events[EVENTS] = {
    [LOSS] = {"loss", 0.12},
    [DUPLICATE] = {"duplicate", 0.3},
    [DELAY] = {"delay", 0.1},
    [PARTITION] = {"partition", 0.004},
    [NODE_CRASH] = {"node crash", 0.004},
    [NODE_CRASH_BEFORE_COMMIT] = {"node crash before its commit", 0.15},
    [NODE_CRASH_AFTER_COMMIT] = {"node crash after its commit", 0.15},
    [NODE_PAUSE] = {"node pause", 0.004},
    [SLOW_TASK] = {"slow task", 0.2},
    [NODE_LEAVE] = {"clean leave", 0.004},
    [AGGREGATOR_CRASH] = {"aggregator crash", 0.008},
    [AGGREGATOR_CRASH_BEFORE_COMMIT] = {"aggregator crash before a round's commit", 0.5},
    [AGGREGATOR_PAUSE] = {"aggregator pause", 0.004},
    [REORDERING] = {.name = "reordering"},
    [NO_UPLOAD_SLOT] = {.name = "no upload slot"},
    [LEASE_LOST] = {.name = "lease lost"},
    [TASK_ASKED_AGAIN] = {.name = "task asked again"},
    [TASK_GIVEN_UP] = {.name = "task given up"},
    [UPDATE_LATE] = {.name = "update late"},
    [UPDATE_STALE] = {.name = "update stale"},
    [ROUND_SKIPPED] = {.name = "round skipped"},
    [ROUND_SHORT] = {.name = "run stopped by a short round"},
    [END_AFTER_CALM] = {.name = "run ended after the faults"},
};

const char *event_name(event what)
{
    return events[what].name;
}

/* A seed leaves some faults out, since one that is frequent can hide what a rare one would do. */
weather weather_of(uint64_t seed, size_t counts[EVENTS])
{
    weather w = {fm_random_stream(seed, FM_FOR_CHECKING, 0, 0), .counts = counts};
    w.calm = 1 + fm_random_below(&w.random, LONGEST_STORM);
    for (event fault = 0; fault < FAULTS; fault++)
        if (fm_random_below(&w.random, 3) > 0)
            w.chances[fault] = events[fault].most * fm_random_uniform(&w.random);
    return w;
}

bool weather_strikes(weather *w, event fault, size_t node)
{
    if (w->now >= w->calm || fm_random_uniform(&w->random) >= w->chances[fault])
        return false;

    w->counts[fault]++;
    w->troubled[node] = fm_max(w->troubled[node], w->now);
    return true;
}

size_t weather_outage(weather *w, size_t node)
{
    /* Short ones are the more common. */
    const size_t longest = 1 + fm_random_below(&w->random, LONGEST_OUTAGE);
    const size_t end = fm_min(w->now + 1 + fm_random_below(&w->random, longest), w->calm);
    w->troubled[node] = fm_max(w->troubled[node], end);
    return end;
}
