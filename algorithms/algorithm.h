/*
 * An algorithm, as the engine sees it: a half that runs on the aggregator, and one on each node.
 *
 * A round is a sequence of exchanges. For each, the aggregator's half names a kind of task, the
 * nodes that it is for and a payload; the node's half performs it; and the aggregator's half takes
 * in the updates, in whatever order they come. The engine addresses, counts, scores and records,
 * and knows nothing of what a payload holds.
 *
 * The algorithms for networks (fedmeme/algorithm.h) all have the halves of their route (route.h).
 *
 * Neither half does I/O but through the post that it is lent. What must outlast a task, it keeps in
 * the fm_state that it is given.
 */
#ifndef FM_ALGORITHMS_ALGORITHM_H
#define FM_ALGORITHMS_ALGORITHM_H

#include "algorithms/post.h"
#include "algorithms/setup.h"
#include "base/round_report.h"
#include "base/thread.h"
#include "data/partition.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The numbers travel on the wire. An algorithm numbers its further kinds from FM_TASK_OWN. */
enum {
    FM_TASK_NONE = 0,
    FM_TASK_TRAIN = 1,    /* changes the node's own model, and so calls for its evaluation */
    FM_TASK_EVALUATE = 2, /* the engine's; with the global model, if the node's own needs that */
    FM_TASK_TUNE = 3,     /* the engine's, after the last round; with the same payload */
    FM_TASK_OWN = 16,
};

typedef struct fm_member {
    size_t node; /* or a shard */
    size_t rows; /* for training */
} fm_member;

/* By node, for qsort and bsearch. */
static inline int fm_member_compare(const void *a, const void *b)
{
    return fm_compare(((const fm_member *)a)->node, ((const fm_member *)b)->node);
}

/* Among `count` members in rising order, of which it is one. */
static inline size_t fm_member_place(fm_member member, const fm_member *members, size_t count)
{
    const fm_member *found = bsearch(&member, members, count, sizeof member, fm_member_compare);
    FM_ASSERT(found);
    return (size_t)(found - members);
}

typedef struct fm_round {
    size_t number;
    const fm_member *members; /* those drawn that have missed no exchange, in rising order */
    size_t member_count;
    size_t exchanges; /* finished so far */
    bool is_skipped;  /* too few updates came, so none may count */

    double now; /* seconds on the aggregator's clock, which starts anew if a real one resumes */
    fm_list awaited;         /* of size_t: the earlier rounds with a task still out, rising */
    fm_round_report *report; /* for the half to fill in what only it knows */
    fm_buffer *rejections;   /* of fm_rejection: for those of its own, which cost no update */
} fm_round;

/* What a task takes of its node, for a virtual clock. */
typedef struct fm_cost {
    double flops;
    size_t bytes_down; /* besides its payload */
    size_t bytes_up;
} fm_cost;

/* Whom an exchange waits for. */
typedef enum fm_audience {
    FM_THE_DRAWN = 0, /* nodes, as the experiment's attendance has it; under asynchrony, to train */
    FM_THE_NEXT,      /* one of those that take turns; the quorum is of the turns in a round */
    FM_THE_SHARDS,    /* all of its members: the run cannot go on without one */
    FM_THE_MEASURED,  /* nodes, for the researcher alone: neither time nor bytes count */
} fm_audience;

/* Everything is borrowed until the exchange closes. */
typedef struct fm_exchange {
    size_t task;              /* FM_TASK_NONE ends the round */
    const fm_member *members; /* in rising order */
    size_t member_count;
    fm_bytes payload;
    fm_audience audience;
    size_t turns_left; /* after that of FM_THE_NEXT */
    size_t counted;    /* if it asks some nodes again: the others' updates, which its quorum has */

    /* NULL for the cost of a round's training, as the node's half needs it. */
    fm_cost (*cost)(const void *self, fm_member member);
    bool has_sequel; /* the next exchange is opened even if this one gets the round skipped */
} fm_exchange;

typedef struct fm_answer {
    fm_member from;
    fm_bytes payload;
    size_t staleness; /* the rounds that have ended since its task was set */
    fm_bytes task;    /* the payload of that */
    bool is_summed;   /* a subtotal has it, and the payload is what that left over */
} fm_answer;

/*
 * Where a merge only adds updates up, a host may do that for its own nodes, and send one subtotal.
 * The result has the same bits.
 */
typedef struct fm_summing {
    /* With the aggregator's half. The terms are empty if this exchange needs whole updates. */
    fm_bytes (*terms)(const void *half);
    void (*absorb)(void *half, fm_bytes sum);

    /* On a host. */
    fm_status (*create)(void **subtotal, const fm_setup *setup, fm_error *error);
    void (*destroy)(void *subtotal);

    /* Starts from nothing, and borrows the payload of the tasks until it is taken. */
    fm_status (*start)(void *subtotal, fm_bytes terms, fm_bytes task, fm_error *error);

    /* Leaves in `payload` what must still be sent: all of it, if the half has to judge it. */
    void (*add)(void *subtotal, fm_member from, fm_bytes *payload);

    /* Appends the sum. */
    void (*take)(void *subtotal, fm_buffer *sum);
} fm_summing;

/* All of it outlives the half. */
typedef struct fm_aggregator_context {
    const fm_setup *setup;
    fm_state *state; /* empty, or from a checkpoint; FM_STATE_MODEL is the global model */
    const fm_dataset *test;
    fm_pool *pool;
    bool is_deployed; /* privacy then draws from the system's generator, and not from the seed */
    bool is_in_peer;  /* its rounds have that one node, and it knows nothing of the others */
} fm_aggregator_context;

typedef struct fm_aggregator_half {
    fm_status (*create)(void **self, fm_aggregator_context context, fm_error *error);
    void (*destroy)(void *self);

    fm_status (*open)(void *self, fm_exchange *exchange, const fm_round *round, fm_error *error);

    /* At most once for each member. Takes in all of the update, or none of it and says why. */
    void (*accept)(void *self, fm_rejection *rejection, fm_answer answer);

    /*
     * Left out if too few updates came. The round then ends, and the next must not count them. A
     * failure that no resume would mend sets the report's `has_diverged`.
     */
    fm_status (*close)(void *self, fm_error *error);

    /* Only for a plan with a global model, and for one with a meme. */
    fm_status (*test)(void *self, fm_score *score, fm_error *error);
    fm_status (*hash)(void *self, fm_digest *digest, fm_error *error);

    size_t (*memory)(const fm_setup *setup, size_t threads);

    /* Optional: how far the rate's schedule has come, where that is not the finished rounds. */
    size_t (*position)(const void *self);

    const fm_summing *summing; /* optional */
} fm_aggregator_half;

/* One task on one node. */
typedef struct fm_work {
    const fm_setup *setup;
    size_t task;
    size_t node;
    size_t round;
    double rate;
    bool scores_meme; /* the meme does not last, so it is scored straight after training */
    fm_bytes payload;
    fm_share share;
    const fm_dataset *test;
    fm_state *state;         /* FM_STATE_MODEL is the local model */
    const atomic_bool *stop; /* long work looks at it often, and gives up with FM_STOPPED */
    fm_pool *pool;           /* threads that this task has to itself, or NULL */
    fm_post post;            /* for the two functions below */

    /* The outcome: */
    fm_bytes update; /* may point into the desk */
    size_t bytes_peer;
    fm_scores scores;
    fm_rejection fault; /* the node's own finding that its training failed */
} fm_work;

static inline fm_random fm_work_stream(const fm_work *work, fm_purpose purpose)
{
    return fm_random_stream(work->setup->experiment->seed, purpose, work->node, work->round);
}

/* As in post.h. They count what goes to another party's office, or comes from one. */
FM_CHECKED fm_status fm_work_send(fm_work *work, fm_box box, fm_letter letter, fm_delivery delivery,
                                  fm_error *error);
FM_CHECKED fm_status fm_work_fetch(fm_letter *letter, fm_buffer *room, fm_work *work, fm_box box,
                                   size_t least, fm_error *error);

/* What one party takes, at most. */
typedef struct fm_needs {
    size_t desk;  /* bytes while it works */
    size_t state; /* bytes from then on */
    size_t cache; /* the same, but never on the disk */
    size_t task;  /* bytes of its payload */
    size_t update;
    size_t letter; /* bytes of any one that it sends or gets */
    size_t boxes;  /* bytes of all that it has sent, and that the post keeps */
    double flops;  /* to train for a round */
} fm_needs;

/* A desk is one thread's scratch. It serves any node, and carries nothing from task to task. */
typedef struct fm_node_half {
    fm_status (*create_desk)(void **desk, fm_error *error);
    void (*destroy_desk)(void *desk);
    fm_status (*perform)(void *desk, fm_work *work, fm_error *error);
    fm_needs (*needs)(const fm_setup *setup, fm_member member);
    bool is_stateless; /* a task can be done any number of times, so no update need be kept */

    /* Optional: the event that each of its own tasks is logged as, from FM_TASK_OWN on. */
    const char *const *events; /* ends with NULL */
} fm_node_half;

typedef struct fm_halves {
    const fm_aggregator_half *aggregator;
    const fm_node_half *node;
} fm_halves;

/* For an fm_algorithm that brings its own. A plugin cannot, so they have no public name. */
#define FM_OWN_HALVES(halves) .reserved = {&(halves)}

static inline const fm_halves *fm_algorithm_halves(const fm_algorithm *algorithm)
{
    return algorithm->reserved[0];
}

extern const fm_family fm_algorithm_family;

static inline const fm_algorithm *fm_algorithm_of(const fm_experiment *experiment)
{
    return (const fm_algorithm *)experiment->algorithm.kind;
}

/* Whether the experiment's algorithm has a part of its own in each merge, on the aggregator. */
bool fm_algorithm_corrects_merges(const fm_experiment *experiment);

bool fm_algorithm_is_known(const char *name);

/* Adds one that has been checked. `plugin` is the digest of its file, or empty if it has none. */
FM_CHECKED fm_status fm_algorithm_enter(const fm_algorithm *algorithm, fm_digest plugin,
                                        fm_error *error);
fm_digest fm_algorithm_plugin(const fm_experiment *experiment);

/* An algorithm that brings none has the route's. */
const fm_halves *fm_halves_of(const fm_experiment *experiment);

#endif
