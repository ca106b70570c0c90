#include "algorithms/desk.h"
#include "algorithms/oracle.h"

typedef struct judge {
    size_t outputs;
    size_t most_rows;
    fm_kernels kernels;
    fm_batch batch;
    fm_learner learner;
} judge;

static fm_status read_preprocessing(fm_scale *normalize, fm_encoding *encoding,
                                    const json_t *preprocessing, fm_error *error)
{
    const double divide = fm_json_real(preprocessing, "divide");
    *encoding = divide == fm_encoding_divisor(FM_PIXELS) ? FM_PIXELS : FM_FLOATS;
    normalize->mean = fm_json_real(preprocessing, "mean");
    normalize->std = fm_json_real(preprocessing, "std");

    if (divide != fm_encoding_divisor(*encoding) || isnan(normalize->mean) || !(normalize->std > 0))
        return FM_REFUSE(error,
                         "its preprocessing must have a divide of 1 or 255, a mean, and a std "
                         "above 0; fedmeme export writes files that do");
    return FM_OK;
}

static fm_status create(void **out, fm_manner *manner, fm_learnt model, const fm_columns *columns,
                        fm_error *error)
{
    judge *j;
    FM_TRY(FM_NEW(j, 1, error));
    *out = j;

    fm_network *network = model.network;
    const json_t *preprocessing = model.notes.preprocessing;
    FM_ASSERT(fm_max(json_array_size(model.notes.classes), 1) == network->classes);
    *manner = (fm_manner){network->classes == 1   ? FM_GOAL_REGRESSION
                          : network->classes == 2 ? FM_GOAL_BINARY
                                                  : FM_GOAL_MULTICLASS,
                          network->classes, network->input, .encodes_tables = true};
    if (manner->goal == FM_GOAL_REGRESSION)
        FM_TRY_IN(fm_scale_read(&network->target, json_object_get(preprocessing, "target"), error),
                  error, "its target");

    fm_intake intake = {network->input, .kernels = &j->kernels};
    FM_TRY(read_preprocessing(&intake.normalize, &manner->encoding, preprocessing, error));
    if (columns->count > 0 &&
        (manner->encoding == FM_PIXELS ||
         !fm_shape_equal(fm_shape_flat(fm_columns_width(columns)), network->input)))
        return FM_REFUSE(error, "its columns do not fit its input; export it again");

    /* The batches of a run's own evaluation, so that the same rows get the same score. */
    j->outputs = network->classes;
    j->most_rows = fm_desk_judging_rows(network);
    FM_TRY(fm_kernels_choose(&j->kernels, error));
    FM_TRY(fm_batch_open_for(&j->batch, intake, j->most_rows, error));
    return fm_learner_open_to_judge(&j->learner, network, &j->kernels, model.weights, j->most_rows,
                                    error);
}

static void destroy(void *self)
{
    judge *j = self;
    if (!j)
        return;

    fm_batch_cleanup(&j->batch);
    fm_learner_cleanup(&j->learner);
    fm_free(j);
}

static fm_status pose(fm_reply *reply, void *self, fm_question question, fm_error *error)
{
    const judge *j = self;
    if (question == FM_ASK_LEAVES || question == FM_ASK_CONTRIBUTIONS)
        return FM_REFUSE(error, "this model is a network, and only trees have %s",
                         question == FM_ASK_LEAVES ? "leaves" : "contributions");

    reply->rows = j->most_rows;
    reply->width = question == FM_ASK_GOAL && j->outputs == 2 ? 1 : j->outputs;
    reply->digits = 9;
    return FM_OK;
}

static void answer(fm_reply *reply, void *self, fm_question question, const fm_dataset *dataset,
                   size_t first)
{
    judge *j = self;
    const fm_random unused = {0};
    fm_batch_fill(&j->batch, (fm_rows){dataset, NULL, dataset->rows}, first, NULL, unused);
    j->learner.tally = (fm_tally){0};
    fm_learner_forward(&j->learner, j->batch.input, j->batch.labels, j->batch.rows, unused);

    const fm_output *output = &j->learner.output;
    const bool is_raw =
        question == FM_ASK_SCORES || (question == FM_ASK_GOAL && !fm_output_regresses(output));
    const float *values = is_raw ? output->logits : output->probabilities;
    const size_t rows = reply->rows = output->rows;
    reply->tally = j->learner.tally;

    for (size_t row = 0; row < rows; row++) {
        reply->choices[row] = fm_output_choice(output, row);
        if (reply->width < output->classes)
            reply->values[row] = fm_output_odds(output, row);
        else
            for (size_t i = 0; i < reply->width; i++)
                reply->values[row * reply->width + i] = values[i * rows + row];
    }
}

const fm_oracle fm_oracle_of_networks = {create, destroy, .pose = pose, .answer = answer};
