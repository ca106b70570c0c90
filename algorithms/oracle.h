/* What a kind of model implements, to be put to use by a predictor. */
#ifndef FM_ALGORITHMS_ORACLE_H
#define FM_ALGORITHMS_ORACLE_H

#include "data/dataset.h"
#include "models/loss.h"
#include "models/model_file.h"

/* What a model takes and gives. */
typedef struct fm_manner {
    fm_goal goal;
    size_t outputs; /* its raw scores for a row */
    fm_shape input;
    fm_encoding encoding;
    bool encodes_tables; /* so `input` is of a table's row once it is encoded */

    /* Another program wrote it, so all that is known of a row is how many values it has. */
    bool is_foreign;
    size_t label_place; /* then: where that program expects a file's label, from 1 */
} fm_manner;

typedef enum fm_question {
    FM_ASK_VALUES,        /* a probability for each class, or else the one value; and the choices */
    FM_ASK_SCORES,        /* the raw outputs */
    FM_ASK_GOAL,          /* those as models/truth.h has them; they need not be finite */
    FM_ASK_LEAVES,        /* the number of one in each tree */
    FM_ASK_CONTRIBUTIONS, /* for each output, those of the columns and then the expected score */
} fm_question;

/* To one batch of rows. */
typedef struct fm_reply {
    size_t rows;
    size_t width;
    double *values;  /* [rows][width] */
    size_t *choices; /* [rows]: the likeliest class, where there are classes */
    int digits;      /* that bring back a value exactly */
    fm_tally tally;  /* as a run would have summed it, if that differs from fm_measure; else none */
} fm_reply;

/* Each function but the first takes what that has made. */
typedef struct fm_oracle {
    /* Borrows the model, and `columns`, which are none unless it is of a table. */
    fm_status (*create)(void **out, fm_manner *manner, fm_learnt model, const fm_columns *columns,
                        fm_error *error);
    void (*destroy)(void *self); /* takes NULL, or what a failure has left */

    /* Optional: whether the floats to come were read from decimals. */
    void (*expect_text)(void *self, bool from_text);

    /* Sets the width, the digits and the most rows of the replies, or refuses the question. */
    fm_status (*pose)(fm_reply *reply, void *self, fm_question question, fm_error *error);

    /* Fills in the rest, for the batch that starts at `first`. It may lower the rows. */
    void (*answer)(fm_reply *reply, void *self, fm_question question, const fm_dataset *dataset,
                   size_t first);
} fm_oracle;

extern const fm_oracle fm_oracle_of_networks;
extern const fm_oracle fm_oracle_of_forests;

#endif
