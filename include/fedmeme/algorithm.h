/*
 * An algorithm for networks: a plan of what nodes hold and send, and a few hooks. fedmeme's own are
 * written against this header alone, and so is a plugin (docs/extending.md).
 *
 * In a round, each node that is drawn copies the global model into its meme and trains. The
 * aggregator merges the memes into one step, which the server optimiser takes.
 *
 * Hooks run on many threads at once. They keep nothing between calls but in the arrays that they
 * are given, and then a run repeats, resumes and deploys to the same bits. Any hook may be NULL.
 *
 * A plugin that is built against one release loads in every later one. So a struct here grows only
 * into its `reserved` member, which a plugin leaves zero, or if it has none, at its end. Initialise
 * members by name.
 */
#ifndef FEDMEME_ALGORITHM_H
#define FEDMEME_ALGORITHM_H

#include <fedmeme/loss.h>
#include <fedmeme/options.h>

enum {
    FM_PLUGIN_VERSION = 1, /* rises with each new member; an earlier fedmeme refuses the plugin */
    FM_NUMBERS = 4,
};

typedef enum fm_local_kind {
    FM_NO_LOCAL,
    FM_ANY_LOCAL,  /* the experiment's `local_model` */
    FM_TWIN_LOCAL, /* with the global model's layers and first weights */
} fm_local_kind;

/* Starts as {0}. An "array" has a float for each shared parameter, and starts as zeros. */
typedef struct fm_plan {
    bool has_meme;
    fm_local_kind local;
    bool weighs_by_rows; /* in the mean, unless the experiment says otherwise */
    bool pools_rows;     /* node 1 trains on the rows of all, which only a simulation can do */

    /* The private part of the meme, which stays on its node from round to round: */
    size_t head;               /* the last so many layers that have weights */
    const char *private_layer; /* all layers of this kind */
    size_t head_epochs; /* if any, the head learns alone for these, and then the rest without it */

    bool has_memory;  /* each node keeps an array */
    bool has_guide;   /* the aggregator keeps an array */
    bool sends_guide; /* and sends it with each task */
    bool has_report;  /* each node sends an array with its meme */
    size_t numbers;   /* and so many numbers, up to FM_NUMBERS */
} fm_plan;

/*
 * A run of shared parameters on a node, and the same run of each array that the plan has. Running
 * statistics are in no slice: they are simply averaged.
 */
typedef struct fm_slice {
    size_t count;
    float *weights;
    const float *global; /* as it came */
    float *memory;
    const float *guide;
    float *report;
    const void *reserved[2];
} fm_slice;

/* One node's training in one round. */
typedef struct fm_task {
    const void *settings; /* the algorithm's */
    size_t seed;          /* the experiment's, for a hook that draws random numbers */
    size_t node;
    size_t round; /* from 1 */
    size_t rows;
    size_t steps;
    size_t step; /* the one under way, from 0 */
    double rate;
    double reach; /* how far those steps carry a weight whose gradient is 1, in units of the rate */

    const fm_slice *slices; /* all of the meme's */
    size_t slice_count;
    double numbers[FM_NUMBERS]; /* for `finish` to set */
} fm_task;

/* What a node's models made of one batch. */
typedef struct fm_lesson {
    fm_labels labels;
    const fm_output *local; /* NULL where the plan has no such model */
    const fm_output *meme;
} fm_lesson;

/* What a round's updates came to. */
typedef struct fm_outcome {
    const void *settings;
    size_t round;
    double turnout;             /* the share of all nodes whose updates counted */
    double numbers[FM_NUMBERS]; /* means, weighted as that of the memes */
} fm_outcome;

/* A run of shared parameters on the aggregator. */
typedef struct fm_merged {
    size_t count;
    double *step; /* from the global model to the merged memes */
    const float *global;
    float *guide;
    const double *report; /* the plain mean, as `turnout` counts nodes and not rows */
    const void *reserved[2];
} fm_merged;

typedef struct fm_algorithm {
    fm_kind kind;
    void (*plan)(fm_plan *plan, const void *settings); /* required */

    /* Fills in the gradient of each model's loss. By default each learns from the labels alone. */
    void (*teach)(const fm_task *task, const fm_lesson *lesson);

    /* Change a gradient before it is clipped and stepped: the meme's, and a twin local model's. */
    void (*steer_meme)(const fm_task *task, fm_slice slice, float *gradient);
    void (*steer_local)(const fm_task *task, fm_slice slice, float *gradient);

    void (*after_step)(const fm_task *task);

    /* After the last step, unless the node has no rows or its meme is not finite. */
    void (*finish)(fm_task *task);

    /* From a node's numbers: the share of its change, from 0 to 1, that goes into the mean. */
    double (*weigh)(const void *settings, const double *numbers);

    /* Changes the step and the guide, in a round in which something was merged. */
    void (*conclude)(const fm_outcome *outcome, fm_merged merged);

    const void *reserved[8];
} fm_algorithm;

typedef struct fm_plugin {
    unsigned version;
    const fm_algorithm *algorithm;
} fm_plugin;

/* A plugin has this once, at file scope: FM_PLUGIN(my_algorithm); */
#define FM_PLUGIN(algorithm)                \
    FM_API const fm_plugin fm_plugin_entry; \
    const fm_plugin fm_plugin_entry = {FM_PLUGIN_VERSION, &(algorithm)}

/*
 * Each makes an algorithm known by its name, until the process ends. Call them before any
 * experiment is read, and from one thread. The algorithm is borrowed for good.
 */
FM_API fm_status fm_plugin_load(const char *path, fm_error *error);
FM_API fm_status fm_plugin_add(const fm_plugin *plugin, fm_error *error);

/* For an algorithm that is part of the program. */
static inline fm_status fm_algorithm_add(const fm_algorithm *algorithm, fm_error *error)
{
    const fm_plugin plugin = {FM_PLUGIN_VERSION, algorithm};
    return fm_plugin_add(&plugin, error);
}

#endif
