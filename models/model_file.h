/*
 * Model files, which say all that it takes to use them. A forest's is LightGBM's text
 * (trees/forest_text.h). A network's is safetensors, with this metadata:
 *
 *     fedmeme         the version of this format
 *     layers          JSON: the list of layers
 *     input           the shape of what the network takes: "784" or "1x28x28"
 *     classes         JSON: the class names, in the order of the outputs; none in regression
 *     preprocessing   JSON: {"divide", "mean", "std"}; a model sees (value / divide - mean) / std.
 *                     For a table also "columns", by which it is encoded first (data/columns.h),
 *                     and "reading", some keys of `data`. In regression also "target": the answer
 *                     is mean + std * output
 *     origin          JSON: {"run", "node", "round"}
 */
#ifndef FM_MODELS_MODEL_FILE_H
#define FM_MODELS_MODEL_FILE_H

#include "models/network.h"
#include "models/trees/forest.h"

typedef struct fm_model_notes {
    json_t *classes;
    json_t *preprocessing;
    json_t *origin;
} fm_model_notes;

/* A model of either kind, borrowed. */
typedef struct fm_learnt {
    fm_network *network; /* NULL for a forest */
    const float *weights;
    fm_forest *forest; /* NULL for a network */
    fm_model_notes notes;
} fm_learnt;

FM_CHECKED fm_status fm_model_file_write(const char *path, const fm_network *network,
                                         const float *weights, fm_model_notes notes,
                                         fm_error *error);

/* With the notes that it has. */
FM_CHECKED fm_status fm_model_file_write_forest(const char *path, const fm_forest *forest,
                                                fm_error *error);

/* Only the weights, so the file may be any safetensors file whose tensors fit. */
FM_CHECKED fm_status fm_model_file_read_weights(float *weights, const fm_network *network,
                                                const char *path, fm_error *error);

/* A model file, open. Starts as {0}, and must not be moved once it is read. */
typedef struct fm_model_file {
    fm_model model;
    fm_network *network; /* NULL for a forest */
    float *weights;
    fm_forest forest;
    fm_model_notes notes; /* but for the number of classes, unchecked; NULL where missing */
    fm_arena arena;
} fm_model_file;

FM_CHECKED fm_status fm_model_file_read(fm_model_file *file, const char *path, fm_error *error);
void fm_model_file_cleanup(fm_model_file *file);

static inline fm_learnt fm_model_file_learnt(fm_model_file *file)
{
    return (fm_learnt){file->network, file->weights, file->network ? NULL : &file->forest,
                       file->notes};
}

#endif
