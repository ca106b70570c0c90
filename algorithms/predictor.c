#include "algorithms/predictor.h"

#include "algorithms/experiment.h"
#include "data/format.h"

struct fm_predictor {
    const fm_oracle *oracle;
    void *self; /* the oracle's */
    fm_manner manner;
    fm_classes classes;
    fm_columns columns;
    json_t *preprocessing;

    fm_list keep;
    fm_load_facts latest;

    fm_question question;
    fm_reply blank; /* what each reply to that starts as */
    fm_buffer values;
    fm_buffer choices;
};

fm_status fm_predictor_create(fm_predictor **out, fm_learnt model, fm_error *error)
{
    FM_OWNED(fm_predictor) *predictor = NULL;
    FM_TRY(FM_NEW(predictor, 1, error));
    predictor->oracle = model.forest ? &fm_oracle_of_forests : &fm_oracle_of_networks;
    predictor->preprocessing = json_incref(model.notes.preprocessing);
    FM_TRY(fm_classes_read(&predictor->classes, model.notes.classes, error));
    predictor->classes.fixed_by = "the model's classes";

    const json_t *columns = json_object_get(predictor->preprocessing, "columns");
    if (columns)
        FM_TRY(fm_columns_read(&predictor->columns, columns, error));
    FM_TRY(predictor->oracle->create(&predictor->self, &predictor->manner, model,
                                     &predictor->columns, error));
    if (predictor->manner.is_foreign)
        predictor->classes.fixed_by = "the model's classes, which count from 0 unless data.classes "
                                      "names them";

    *out = FM_MOVE(predictor);
    return FM_OK;
}

void fm_predictor_destroy(fm_predictor *predictor)
{
    if (!predictor)
        return;

    predictor->oracle->destroy(predictor->self);
    fm_classes_cleanup(&predictor->classes);
    fm_columns_cleanup(&predictor->columns);
    json_decref(predictor->preprocessing);
    fm_buffer_cleanup(&predictor->values);
    fm_buffer_cleanup(&predictor->choices);
    fm_free(predictor);
}

const fm_manner *fm_predictor_manner(const fm_predictor *predictor)
{
    return &predictor->manner;
}

const fm_classes *fm_predictor_classes(const fm_predictor *predictor)
{
    return &predictor->classes;
}

const fm_columns *fm_predictor_columns(const fm_predictor *predictor)
{
    return &predictor->columns;
}

void fm_predictor_expect_text(fm_predictor *predictor, bool from_text)
{
    if (predictor->oracle->expect_text)
        predictor->oracle->expect_text(predictor->self, from_text);
}

void fm_predictor_keep(fm_predictor *predictor, fm_list columns)
{
    predictor->keep = columns;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Those keys say what rows a run gets and how it scales them, and not how a file is read. */
static bool is_for_training(const char *assignment)
{
    static const char *const starts[] = {"data.source=",  "data.test=",     "data.test_share=",
                                         "data.holdout=", "data.normalize", "data.standardize="};
    for (size_t i = 0; i < FM_COUNT(starts); i++)
        if (starts_with(assignment, starts[i]))
            return true;
    return false;
}

static fm_status check_assignments(fm_list assignments, bool ranks, fm_error *error)
{
    const char *const *items = assignments.items;
    for (size_t i = 0; i < assignments.count; i++) {
        if (is_for_training(items[i]))
            return FM_REFUSE(error, "--set %s: that has no effect on a trained model; leave it out",
                             items[i]);
        if (!starts_with(items[i], "data.") && !(ranks && starts_with(items[i], "eval.k=")))
            return FM_REFUSE(error,
                             "--set %s: that has no effect on a trained model; only keys under "
                             "data have, and to score a ranking, eval.k",
                             items[i]);
    }
    return FM_OK;
}

/* The `data` of an experiment that reads `source` as the model's own data was read. */
static fm_status describe_source(fm_experiment **out, const fm_predictor *predictor,
                                 const char *source, fm_list assignments, bool labelled,
                                 fm_error *error)
{
    const bool ranks = labelled && predictor->manner.goal == FM_GOAL_RANKING;
    const char *task = predictor->classes.count > 0 ? "classify" : ranks ? "rank" : "regress";
    const json_t *stored = json_object_get(predictor->preprocessing, "reading");
    FM_OWNED(json_t) *object =
        json_pack("{so}", "data", json_is_object(stored) ? json_deep_copy(stored) : json_object());
    json_t *data = json_object_get(object, "data");
    if (json_object_set_new(data, "source", json_string("nodes")) != 0 ||
        json_object_set_new(data, "task", json_string(task)) != 0)
        return FM_FAIL(error, "out of memory");

    FM_TRY(check_assignments(assignments, ranks, error));
    FM_TRY(fm_experiment_edit(object, assignments, error));
    FM_TRY(fm_experiment_create_foreign(out, object, error));
    (*out)->data.source = source;
    (*out)->data.keep = predictor->keep;
    (*out)->data.foreign_label = predictor->manner.label_place;
    return FM_OK;
}

/* Another program's classes have only numbers. Sorted names are what scikit-learn numbered. */
static fm_status name_classes(fm_classes *classes, fm_list names, fm_error *error)
{
    if (names.count != classes->count)
        return FM_REFUSE(error, "data.classes: the model has %s, not %zu",
                         fm_text_amount(classes->count, "class").text, names.count);

    fm_classes_cleanup(classes);
    *classes = (fm_classes){.fixed_by = "data.classes"};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = ((const fm_phrase *)names.items)[i].text;
        FM_TRY(fm_classes_add(classes, fm_bytes_of(name), error));
    }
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

static fm_status check_rows(const fm_dataset *rows, const char *source, const fm_manner *manner,
                            fm_error *error)
{
    const fm_shape shape = rows->columns && manner->encodes_tables
                               ? fm_shape_flat(fm_columns_width(rows->columns))
                               : rows->shape;
    if (manner->is_foreign ? fm_shape_size(shape) != fm_shape_size(manner->input)
                           : !fm_shape_equal(shape, manner->input))
        return refuse_shape(source, rows, manner->input, error);

    /* Floats may run to 1 or to 255, and a wrong guess would give wrong answers in silence. */
    if (rows->encoding != manner->encoding && !manner->is_foreign)
        return FM_REFUSE(error, "%s holds %s, but the model was trained on %s; convert it", source,
                         fm_encoding_name(rows->encoding), fm_encoding_name(manner->encoding));
    return FM_OK;
}

fm_status fm_predictor_load(fm_data **out, fm_predictor *predictor, const char *source,
                            fm_list assignments, bool labelled, fm_error *error)
{
    FM_OWNED(fm_experiment) *reading = NULL;
    FM_TRY(describe_source(&reading, predictor, source, assignments, labelled, error));
    if (predictor->manner.is_foreign && reading->data.classes.count > 0)
        FM_TRY(name_classes(&predictor->classes, reading->data.classes, error));

    const json_t *columns = json_object_get(predictor->preprocessing, "columns");
    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(fm_data_load_test(&data, &reading->data, columns, labelled ? &predictor->classes : NULL,
                             error));

    predictor->latest = (fm_load_facts){.k = reading->eval.k};
    if (predictor->manner.is_foreign)
        predictor->latest.assumed_label = data->columns.label;
    if (labelled && fm_weight_column(&reading->data) && !data->test.weights)
        predictor->latest.missing_weight = fm_phrase_of("%s", fm_weight_column(&reading->data));
    if (data->test.columns && columns)
        FM_TRY(restore_columns(&predictor->latest.unseen, data, columns, error));
    FM_TRY(check_rows(&data->test, source, &predictor->manner, error));

    const fm_data_format *format = fm_data_format_of(source);
    fm_predictor_expect_text(predictor,
                             format == &fm_data_format_csv || format == &fm_data_format_libsvm);
    *out = FM_MOVE(data);
    return FM_OK;
}

const fm_load_facts *fm_predictor_latest(const fm_predictor *predictor)
{
    return &predictor->latest;
}

fm_status fm_predictor_pose(size_t *width, fm_predictor *predictor, fm_question question,
                            fm_error *error)
{
    fm_reply blank = {0};
    predictor->blank = blank;
    FM_TRY(predictor->oracle->pose(&blank, predictor->self, question, error));
    FM_TRY(fm_buffer_resize(&predictor->values, blank.rows * blank.width * sizeof(double), error));
    FM_TRY(fm_buffer_zero(&predictor->choices, blank.rows * sizeof(size_t), error));

    blank.values = predictor->values.data;
    blank.choices = predictor->choices.data;
    predictor->blank = blank;
    predictor->question = question;
    *width = blank.width;
    return FM_OK;
}

fm_status fm_predictor_answer(fm_reply *reply, fm_predictor *predictor, const fm_dataset *dataset,
                              size_t first, fm_error *error)
{
    FM_ASSERT(predictor->blank.rows > 0);
    *reply = predictor->blank;
    predictor->oracle->answer(reply, predictor->self, predictor->question, dataset, first);

    for (size_t i = 0; i < reply->rows * reply->width && predictor->question != FM_ASK_GOAL; i++)
        if (!isfinite(reply->values[i]))
            return FM_FAIL(error,
                           "the model's answer to row %zu is not finite; are its values on the "
                           "scale of the training data?",
                           first + i / reply->width + 1);
    return FM_OK;
}
