/* A trained network or forest put to use on the rows of a file. It belongs to one thread. */
#ifndef FM_ALGORITHMS_PREDICTOR_H
#define FM_ALGORITHMS_PREDICTOR_H

#include "algorithms/oracle.h"
#include "data/data.h"

typedef struct fm_predictor fm_predictor;

/* Borrows the model, which it may adjust. It checks the notes, and keeps what it needs of them. */
FM_CHECKED fm_status fm_predictor_create(fm_predictor **out, fm_learnt model, fm_error *error);
void fm_predictor_destroy(fm_predictor *predictor);
FM_DEFINE_CLEANUP(fm_predictor, fm_predictor_destroy)

const fm_manner *fm_predictor_manner(const fm_predictor *predictor);

/* In the order of their probabilities. None in regression and ranking. */
const fm_classes *fm_predictor_classes(const fm_predictor *predictor);

/* None unless it is of a table. */
const fm_columns *fm_predictor_columns(const fm_predictor *predictor);

/* For rows that it has not loaded itself: whether their floats were read from decimals. */
void fm_predictor_expect_text(fm_predictor *predictor, bool from_text);

/* Borrows the names of columns, whose cells later loads copy to the data's `origins`. */
void fm_predictor_keep(fm_predictor *predictor, fm_list columns);

/*
 * Loads `source` as fm_data_load_test does, and refuses rows unlike those that the model was
 * trained on. If `labelled`, each label must be the name of one of its classes. `assignments` set
 * keys of `data`, to say how to read it, and `eval.k`.
 */
FM_CHECKED fm_status fm_predictor_load(fm_data **out, fm_predictor *predictor, const char *source,
                                       fm_list assignments, bool labelled, fm_error *error);

/* The categories that the model has never seen, and one of them. */
typedef struct fm_unseen {
    size_t count;
    fm_phrase column;
    fm_phrase category;
} fm_unseen;

typedef struct fm_load_facts {
    fm_unseen unseen;
    fm_phrase assumed_label;  /* the column that was taken for it by its place alone; or empty */
    fm_phrase missing_weight; /* the column of weights that labelled rows lack; or empty */
    size_t k;
} fm_load_facts;

const fm_load_facts *fm_predictor_latest(const fm_predictor *predictor);

/* Sets what the next answers are to, and gives how many values they have for a row. */
FM_CHECKED fm_status fm_predictor_pose(size_t *width, fm_predictor *predictor, fm_question question,
                                       fm_error *error);

/*
 * For the one batch of `dataset` that starts at row `first`. The reply lasts until the next. Fails
 * if a value is not finite.
 */
FM_CHECKED fm_status fm_predictor_answer(fm_reply *reply, fm_predictor *predictor,
                                         const fm_dataset *dataset, size_t first, fm_error *error);

#endif
