/* An experiment file, read and checked. Read-only from then on. */
#ifndef FM_ALGORITHMS_EXPERIMENT_H
#define FM_ALGORITHMS_EXPERIMENT_H

#include "algorithms/attendance.h"
#include "algorithms/devices.h"
#include "algorithms/privacy.h"
#include "algorithms/schedule.h"
#include "base/score.h"
#include "data/data.h"
#include "models/model.h"

#include <fedmeme/algorithm.h>

typedef struct fm_augmentation {
    size_t crop;
    bool flip;
    double mixup;
} fm_augmentation;

typedef struct fm_training {
    size_t epochs;
    size_t steps; /* if above 0, in place of the epochs */
    size_t batch;
    bool shuffle;
    fm_part optimizer;
    double clip;
    double lr_scale;
    double stragglers;
    fm_augmentation augment;
} fm_training;

/* The settings that may differ from node to node. */
typedef struct fm_profile {
    fm_list nodes; /* of size_t; none for the profile of all other nodes */
    fm_model local_model;
    const char *local_init;
    fm_training train;
} fm_profile;

/* Whose scores the best round goes by. */
typedef enum fm_judge {
    FM_NO_JUDGE,
    FM_THE_TEST_SET,
    FM_THE_HOLDOUTS,
} fm_judge;

typedef struct fm_evaluation {
    size_t every;
    bool node_test;
    bool node_best;
    size_t k;
    fm_criterion metric; /* 0 if unset; see fm_experiment_criterion */
    fm_judge on;         /* 0 if unset; see aggregator/best.h */
    size_t patience;
} fm_evaluation;

typedef struct fm_tuning {
    size_t epochs;
    double lr;
} fm_tuning;

typedef struct fm_experiment {
    const char *name;
    size_t seed;
    size_t nodes;
    size_t nodes_per_round;
    size_t rounds;
    fm_attendance attendance;
    fm_data_settings data;
    fm_part algorithm;
    fm_part route;
    fm_part asynchrony;
    fm_part merge;
    fm_part server_optimizer;
    fm_part codec;
    fm_privacy privacy;
    fm_model model;
    const char *init;
    fm_profile common;
    fm_list overrides; /* of fm_profile */
    fm_schedule lr;
    fm_tuning finetune;
    fm_evaluation eval;
    fm_devices devices;
    fm_part faulty;

    fm_plan plan;             /* the algorithm's */
    bool nodes_keep_memes;    /* from round to round, as under gossip */
    size_t shards;            /* the parties that are not nodes; see post.h */
    size_t slots;             /* of a writer at one office; 0 if nothing goes by post */
    bool counts_steps;        /* `lr` does, of all nodes, in place of rounds */
    fm_accountant accountant; /* under privacy */
    size_t rounds_asked;      /* before privacy.budget had its say */
    fm_list overridden;       /* each node in an override with its profile's number, sorted */
    fm_buffer passed_over;    /* a warning line for each key that was dropped unread */
    fm_arena arena;
} fm_experiment;

extern const fm_option fm_experiment_options[];
extern const fm_option fm_override_options[];

/* Relative paths in `object` start at `folder`. */
FM_CHECKED fm_status fm_experiment_create(fm_experiment **out, json_t *object, const char *folder,
                                          fm_error *error);

/* For an `object` from the network: refuses any path in it. */
FM_CHECKED fm_status fm_experiment_create_foreign(fm_experiment **out, json_t *object,
                                                  fm_error *error);

/*
 * Applies `assignments`, a list of "KEY=VALUE", to `object`. Short paths come first, so that a
 * value for train.optimizer does not undo one for train.optimizer.weight_decay.
 */
FM_CHECKED fm_status fm_experiment_edit(json_t *object, fm_list assignments, fm_error *error);

/* Reads the file, edits it, and creates the experiment. Its name defaults to the file's. */
FM_CHECKED fm_status fm_experiment_load(fm_experiment **out, const char *path, fm_list assignments,
                                        fm_error *error);

/*
 * Where the partition goes by a column or by file and `nodes` is unset, it is 0 until this has
 * counted them, and so is what follows from it.
 */
FM_CHECKED fm_status fm_experiment_load_data(fm_data **out, fm_experiment *experiment,
                                             fm_error *error);

/* The counting alone, for data that is loaded already. */
FM_CHECKED fm_status fm_experiment_count_nodes(fm_experiment *experiment, const fm_data *data,
                                               fm_error *error);

void fm_experiment_destroy(fm_experiment *experiment);
FM_DEFINE_CLEANUP(fm_experiment, fm_experiment_destroy)

/* A new object with every default filled in, which reads back as the same experiment. */
json_t *fm_experiment_write(const fm_experiment *experiment);

/*
 * A recorded config as this build would write it, with the keys that have been added since at their
 * defaults. One that it cannot read, as for want of a plugin, comes back as it is.
 */
FM_CHECKED fm_status fm_experiment_refresh(json_t **out, json_t *config, fm_error *error);

/* Profile 0 is the common one, and profile n is override n - 1. */
size_t fm_experiment_profiles(const fm_experiment *experiment);
size_t fm_experiment_profile_of(const fm_experiment *experiment, size_t node);
const fm_profile *fm_experiment_profile(const fm_experiment *experiment, size_t number);

/* The path of a profile's key, for messages. */
fm_phrase fm_profile_key(size_t number, const char *key);

static inline bool fm_experiment_has_trees(const fm_experiment *experiment)
{
    return experiment->model.trees.kind != NULL;
}

/* Whether a part of the meme stays on its node. */
static inline bool fm_plan_keeps_private(const fm_plan *plan)
{
    return plan->head > 0 || plan->private_layer;
}

/* Whether there are memes of several nodes, to be merged or passed on. */
static inline bool fm_plan_shares_memes(const fm_plan *plan)
{
    return plan->has_meme && !plan->pools_rows;
}

/* Whether nodes send more than their memes; see extras.h. */
static inline bool fm_plan_has_extras(const fm_plan *plan)
{
    return plan->has_report || plan->numbers > 0;
}

/* Whether what the aggregator holds is a whole model, which can be tested and exported. */
static inline bool fm_plan_has_global(const fm_plan *plan)
{
    return plan->has_meme && !fm_plan_keeps_private(plan);
}

/* Where nodes keep their memes, the aggregator sees them only in a simulation. */
static inline bool fm_experiment_shows_memes(const fm_experiment *experiment, bool is_deployed)
{
    return experiment->plan.has_meme && !(experiment->nodes_keep_memes && is_deployed);
}

/* Whether a node keeps a model of its own: a local one, or else its meme or a part of that. */
static inline bool fm_experiment_has_own(const fm_experiment *experiment)
{
    const fm_plan *plan = &experiment->plan;
    return plan->local != FM_NO_LOCAL || fm_plan_keeps_private(plan) ||
           experiment->nodes_keep_memes;
}

/* What a node's own model is recorded as. Without one, it is the global model. */
static inline fm_role fm_experiment_own_role(const fm_experiment *experiment)
{
    return fm_experiment_has_own(experiment) ? FM_LOCAL : FM_GLOBAL;
}

static inline size_t fm_experiment_parties(const fm_experiment *experiment)
{
    return experiment->nodes + experiment->shards;
}

static inline bool fm_experiment_is_shard(const fm_experiment *experiment, size_t party)
{
    return party > experiment->nodes;
}

/* What the best model is chosen by. */
static inline fm_criterion fm_experiment_criterion(const fm_experiment *experiment)
{
    if (experiment->eval.metric)
        return experiment->eval.metric;
    return experiment->data.task == FM_RANK      ? FM_BY_NDCG
           : experiment->data.task == FM_REGRESS ? FM_BY_RMSE
                                                 : FM_BY_ACCURACY;
}

/* Spent after so many rounds; 0 without privacy. */
double fm_experiment_epsilon(const fm_experiment *experiment, size_t rounds);

/* The chance of each node to be drawn for a round. */
static inline double fm_experiment_chance(const fm_experiment *experiment)
{
    return (double)experiment->nodes_per_round / (double)experiment->nodes;
}

/*
 * The last round is evaluated as well as the regular ones. Schedules follow only the regular ones,
 * so that a run that is extended ends like one that was longer from the start.
 */
static inline bool fm_experiment_evaluates_regularly(const fm_experiment *experiment, size_t round)
{
    return round % experiment->eval.every == 0;
}

static inline bool fm_experiment_evaluates(const fm_experiment *experiment, size_t round)
{
    return fm_experiment_evaluates_regularly(experiment, round) || round == experiment->rounds;
}

#endif
