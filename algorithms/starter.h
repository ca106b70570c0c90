/* A first experiment for some data, which runs and trains as it is. */
#ifndef FM_ALGORITHMS_STARTER_H
#define FM_ALGORITHMS_STARTER_H

#include "algorithms/experiment.h"
#include "data/guess.h"

typedef struct fm_starter_request {
    const char *source;
    const char *folder; /* where relative paths start; NULL leaves them as they are */
    const char *task;   /* NULL to guess it */
    fm_hints hints;
    fm_list assignments; /* of "KEY=VALUE"; they win over every guess */
} fm_starter_request;

/* Starts as {0}. */
typedef struct fm_starter {
    json_t *file;  /* the experiment as it is to be written */
    json_t *notes; /* what was chosen and why, as in guess.h */
    fm_experiment *experiment;
    fm_data *data;
} fm_starter;

FM_CHECKED fm_status fm_starter_make(fm_starter *starter, const fm_starter_request *request,
                                     fm_error *error);
void fm_starter_cleanup(fm_starter *starter);

#endif
