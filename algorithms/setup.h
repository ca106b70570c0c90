/* An experiment fitted to its data and to this machine. Read-only, and shared by all threads. */
#ifndef FM_ALGORITHMS_SETUP_H
#define FM_ALGORITHMS_SETUP_H

#include "algorithms/experiment.h"
#include "algorithms/sharing.h"
#include "base/state.h"
#include "data/schema.h"
#include "models/network.h"
#include "models/truth.h"

/* A network, and its first weights if a file gave them. */
typedef struct fm_blueprint {
    fm_network *network; /* NULL where the algorithm has no such model */
    float *start;
    uint64_t fingerprint; /* of `start` */
} fm_blueprint;

typedef struct fm_setup {
    const fm_experiment *experiment;
    fm_schema schema;
    fm_kernels kernels;
    fm_blueprint global;
    fm_sharing sharing;   /* of that; empty without a meme */
    fm_blueprint *locals; /* one for each profile */
    fm_goal goal;         /* of trees */
    const void *route;    /* what that has worked out, if anything */
    fm_arena arena;
} fm_setup;

/* Builds the networks, and refuses those that do not fit the data. Borrows `experiment`. */
FM_CHECKED fm_status fm_setup_create(fm_setup **out, const fm_experiment *experiment,
                                     fm_schema schema, fm_kernels kernels, fm_error *error);
void fm_setup_destroy(fm_setup *setup);
FM_DEFINE_CLEANUP(fm_setup, fm_setup_destroy)

/* Reads `init` and `local_init`, and hashes what they gave. Needed to train, and not to export. */
FM_CHECKED fm_status fm_setup_read_starts(fm_setup *setup, fm_digest *digest, fm_error *error);

/* Gives a node's local model, or for 0 the global one, first weights that were read elsewhere. */
FM_CHECKED fm_status fm_setup_set_start(fm_setup *setup, size_t node, fm_bytes weights,
                                        fm_error *error);

/* Of what its models take: a network has a table's categories spread out, and trees do not. */
static inline fm_shape fm_setup_input(const fm_setup *setup)
{
    return fm_experiment_has_trees(setup->experiment) && setup->schema.input.flat
               ? fm_shape_flat(setup->schema.values)
               : setup->schema.input;
}

/* Of a node's own model, or for node 0, of the global one. */
const fm_blueprint *fm_setup_blueprint(const fm_setup *setup, size_t node);

const fm_training *fm_setup_training(const fm_setup *setup, size_t node);

/* Of the model that a node is judged by: its own, or else the global one. */
fm_network *fm_setup_judged_network(const fm_setup *setup, size_t node);

/* Points `weights` at a node's own model in its state, which gets its first weights if need be. */
FM_CHECKED fm_status fm_setup_open_model(float **weights, fm_state *state, const fm_setup *setup,
                                         size_t node, fm_error *error);

/* The same for the aggregator's state, and the shared part of the global model. */
FM_CHECKED fm_status fm_setup_open_global(float **shared, fm_state *state, const fm_setup *setup,
                                          fm_error *error);

/* The first weights of the global model, as the seed has them. */
void fm_setup_draw_global(float *weights, const fm_setup *setup);

#endif
