#include "algorithms/predictor.h"

#include "algorithms/desk.h"

struct fm_predictor {
    fm_classes classes;
    json_t *preprocessing;
    fm_encoding encoding;
    fm_list keep;
    fm_unseen unseen;
    fm_kernels kernels;
    fm_batch batch;
    fm_learner learner;
};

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

fm_status fm_predictor_create(fm_predictor **out, fm_network *network, const float *weights,
                              fm_model_notes notes, fm_error *error)
{
    FM_OWNED(fm_predictor) *predictor = NULL;
    FM_TRY(FM_NEW(predictor, 1, error));
    FM_TRY(fm_classes_read(&predictor->classes, notes.classes, error));
    FM_ASSERT(fm_max(predictor->classes.count, 1) == network->classes);
    predictor->preprocessing = json_incref(notes.preprocessing);
    if (predictor->classes.count == 0)
        FM_TRY_IN(
            fm_scale_read(&network->target, json_object_get(notes.preprocessing, "target"), error),
            error, "its target");
    predictor->classes.fixed_by = "the model's classes";

    fm_intake intake = {network->input, .kernels = &predictor->kernels};
    FM_TRY(read_preprocessing(&intake.normalize, &predictor->encoding, notes.preprocessing, error));
    FM_TRY(fm_kernels_choose(&predictor->kernels, error));

    /* The batches of a run's own evaluation, so that the same rows get the same score. */
    const size_t rows = fm_desk_judging_rows(network);
    FM_TRY(fm_batch_open_for(&predictor->batch, intake, rows, error));
    FM_TRY(fm_learner_open_to_judge(&predictor->learner, network, &predictor->kernels, weights,
                                    rows, error));

    *out = FM_MOVE(predictor);
    return FM_OK;
}

void fm_predictor_destroy(fm_predictor *predictor)
{
    if (!predictor)
        return;

    fm_classes_cleanup(&predictor->classes);
    json_decref(predictor->preprocessing);
    fm_batch_cleanup(&predictor->batch);
    fm_learner_cleanup(&predictor->learner);
    fm_free(predictor);
}

const fm_classes *fm_predictor_classes(const fm_predictor *predictor)
{
    return &predictor->classes;
}

void fm_predictor_keep(fm_predictor *predictor, fm_list columns)
{
    predictor->keep = columns;
}

/* The `data` of an experiment that reads `source` as the model's own data was read. */
static fm_status describe_source(fm_experiment **out, const fm_predictor *predictor,
                                 const char *source, fm_list assignments, fm_error *error)
{
    const json_t *stored = json_object_get(predictor->preprocessing, "reading");
    FM_OWNED(json_t) *object =
        json_pack("{so}", "data", json_is_object(stored) ? json_deep_copy(stored) : json_object());
    json_t *data = json_object_get(object, "data");
    if (json_object_set_new(data, "source", json_string("nodes")) != 0 ||
        json_object_set_new(
            data, "task", json_string(predictor->classes.count > 0 ? "classify" : "regress")) != 0)
        return FM_FAIL(error, "out of memory");

    FM_TRY(fm_experiment_edit(object, assignments, error));
    FM_TRY(fm_experiment_create_foreign(out, object, error));
    (*out)->data.source = source;
    (*out)->data.keep = predictor->keep;
    return FM_OK;
}

/* Reading has added the categories that the model has never seen, and now they go missing. */
static fm_status restore_columns(fm_unseen *unseen, fm_data *data, const json_t *list,
                                 fm_error *error)
{
    FM_OWNED(fm_columns) columns = {0};
    FM_TRY(fm_columns_read(&columns, list, error));

    for (size_t i = 0; i < columns.count; i++) {
        const fm_table_column *column = fm_columns_at(&data->columns, i);
        const fm_classes *known = fm_columns_at(&columns, i)->categories;
        if (known && column->categories->count > known->count)
            *unseen = (fm_unseen){unseen->count + column->categories->count - known->count,
                                  column->name, fm_classes_names(column->categories)[known->count]};
    }
    return fm_data_adopt_columns(data, &columns, error);
}

static fm_status refuse_shape(const char *source, const fm_dataset *rows, fm_shape shape,
                              fm_error *error)
{
    const fm_phrase resize =
        fm_phrase_of(", as with --set data.images.height=%zu --set data.images.width=%zu",
                     shape.height, shape.width);
    const bool can_resize = !shape.flat && !rows->shape.flat && rows->encoding == FM_PIXELS &&
                            rows->shape.channels == shape.channels;
    return FM_REFUSE(error, "%s has rows of %s, but the model takes %s; reshape them%s", source,
                     fm_shape_text(rows->shape).text, fm_shape_text(shape).text,
                     can_resize ? resize.text : "");
}

fm_status fm_predictor_load(fm_data **out, fm_predictor *predictor, const char *source,
                            fm_list assignments, bool labelled, fm_error *error)
{
    const json_t *columns = json_object_get(predictor->preprocessing, "columns");
    FM_OWNED(fm_experiment) *reading = NULL;
    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(describe_source(&reading, predictor, source, assignments, error));
    FM_TRY(fm_data_load_test(&data, &reading->data, columns, labelled ? &predictor->classes : NULL,
                             error));

    predictor->unseen = (fm_unseen){0};
    const bool is_table = data->test.columns != NULL;
    if (is_table && columns)
        FM_TRY(restore_columns(&predictor->unseen, data, columns, error));

    const fm_shape shape = predictor->batch.intake.shape;
    if (!fm_shape_equal(
            is_table ? fm_shape_flat(fm_columns_width(&data->columns)) : data->test.shape, shape))
        return refuse_shape(source, &data->test, shape, error);

    /* Floats may run to 1 or to 255, and a wrong guess would give wrong answers in silence. */
    if (data->test.encoding != predictor->encoding)
        return FM_REFUSE(error, "%s holds %s, but the model was trained on %s; convert it", source,
                         fm_encoding_name(data->test.encoding),
                         fm_encoding_name(predictor->encoding));

    *out = FM_MOVE(data);
    return FM_OK;
}

fm_unseen fm_predictor_unseen(const fm_predictor *predictor)
{
    return predictor->unseen;
}

const fm_output *fm_predictor_answer(fm_predictor *predictor, const fm_dataset *dataset,
                                     size_t first)
{
    const fm_random unused = {0};
    fm_batch *batch = &predictor->batch;
    fm_batch_fill(batch, (fm_rows){dataset, NULL, dataset->rows}, first, NULL, unused);

    predictor->learner.tally = (fm_tally){0};
    fm_learner_forward(&predictor->learner, batch->input, batch->labels, batch->rows, unused);
    return &predictor->learner.output;
}

/* A score that overflows leaves no probability of its row a number. */
fm_status fm_predictor_check_answer(const fm_output *answer, size_t row, size_t first,
                                    fm_error *error)
{
    if (!isfinite(answer->probabilities[row]))
        return FM_FAIL(error,
                       "the model's answer to row %zu is not finite; are its values on the "
                       "scale of the training data?",
                       first + row + 1);
    return FM_OK;
}

typedef struct class_count {
    size_t rows;
    size_t predicted;
    size_t correct;
} class_count;

static json_t *share_of(size_t part, size_t whole)
{
    return whole > 0 ? json_real((double)part / (double)whole) : json_null();
}

static json_t *write_counts(const class_count *counts, const fm_classes *classes)
{
    FM_OWNED(json_t) *list = json_array();
    for (size_t i = 0; i < classes->count; i++) {
        const class_count count = counts[i];
        json_t *entry =
            json_pack("{ss sI sI so so}", "class", fm_classes_names(classes)[i].text, "rows",
                      (json_int_t)count.rows, "predicted", (json_int_t)count.predicted, "precision",
                      share_of(count.correct, count.predicted), "recall",
                      share_of(count.correct, count.rows));
        if (json_array_append_new(list, entry) != 0)
            return NULL;
    }
    return FM_MOVE(list);
}

fm_status fm_predictor_evaluate(json_t **out, fm_predictor *predictor, const fm_dataset *dataset,
                                fm_error *error)
{
    FM_OWNED_MEMORY class_count *counts = NULL;
    FM_TRY(FM_NEW(counts, predictor->classes.count, error));

    fm_tally tally = {0};
    while (tally.rows < dataset->rows) {
        const fm_output *answer = fm_predictor_answer(predictor, dataset, tally.rows);
        for (size_t row = 0; row < answer->rows && !fm_output_regresses(answer); row++) {
            const size_t label = predictor->batch.labels[row];
            const size_t choice = fm_output_choice(answer, row);
            counts[label].rows++;
            counts[label].correct += choice == label;
            counts[choice].predicted++;
        }
        fm_tally_add(&tally, predictor->learner.tally);
    }

    const fm_score score = fm_tally_score(tally, FM_GLOBAL, FM_TEST);
    *out = json_pack("{sI so so so so}", "rows", (json_int_t)score.samples, "loss",
                     fm_json_number(score.loss), "accuracy", fm_json_number(score.accuracy), "rmse",
                     fm_json_number(fm_score_rmse(score)), "classes",
                     write_counts(counts, &predictor->classes));
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}
