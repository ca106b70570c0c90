/* A trained model put to use on the rows of a file. It belongs to one thread. */
#ifndef FM_ALGORITHMS_PREDICTOR_H
#define FM_ALGORITHMS_PREDICTOR_H

#include "data/data.h"
#include "models/loss.h"
#include "models/model_file.h"

typedef struct fm_predictor fm_predictor;

/*
 * Borrows `weights` and `network`, whose target it sets. It checks the `notes`, and keeps what it
 * needs of them.
 */
FM_CHECKED fm_status fm_predictor_create(fm_predictor **out, fm_network *network,
                                         const float *weights, fm_model_notes notes,
                                         fm_error *error);
void fm_predictor_destroy(fm_predictor *predictor);
FM_DEFINE_CLEANUP(fm_predictor, fm_predictor_destroy)

/* In the order of the model's outputs. None in regression. */
const fm_classes *fm_predictor_classes(const fm_predictor *predictor);

/* Borrows the names of columns, whose cells later loads copy to the data's `origins`. */
void fm_predictor_keep(fm_predictor *predictor, fm_list columns);

/*
 * Loads `source` as fm_data_load_test does, and refuses rows unlike those that the model was
 * trained on. If `labelled`, each label must be the name of one of its classes. `assignments` set
 * keys of `data`, to say how to read it.
 */
FM_CHECKED fm_status fm_predictor_load(fm_data **out, fm_predictor *predictor, const char *source,
                                       fm_list assignments, bool labelled, fm_error *error);

/* The categories in the latest load that the model has never seen, and one of them. */
typedef struct fm_unseen {
    size_t count;
    fm_phrase column;
    fm_phrase category;
} fm_unseen;

fm_unseen fm_predictor_unseen(const fm_predictor *predictor);

/* The answer to the one batch of `dataset` that starts at row `first`. It lasts until the next. */
const fm_output *fm_predictor_answer(fm_predictor *predictor, const fm_dataset *dataset,
                                     size_t first);

/* Fails if `row` of the answer to the batch that starts at `first` is not finite. */
FM_CHECKED fm_status fm_predictor_check_answer(const fm_output *answer, size_t row, size_t first,
                                               fm_error *error);

/*
 * A new {"rows", "loss", "accuracy", "rmse", "classes": [{"class", "rows", "predicted",
 * "precision", "recall"}, ...]} for labelled rows. What would be a share of nothing, or is not
 * finite, is null.
 */
FM_CHECKED fm_status fm_predictor_evaluate(json_t **out, fm_predictor *predictor,
                                           const fm_dataset *dataset, fm_error *error);

#endif
