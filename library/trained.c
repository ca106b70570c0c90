#include "algorithms/predictor.h"
#include "data/schema.h"
#include "library/c_locale.h"
#include "library/cells.h"

#include <fedmeme/trained.h>

#include <math.h>

struct fm_trained {
    fm_model_file file;
    fm_predictor *predictor;
    const fm_columns *columns; /* of a table; else none */
    fm_signature signature;
    fm_arena arena;

    /* Of the latest prediction: */
    fm_buffer input;
    fm_buffer labels; /* all 0, since a data set must have some */
    fm_buffer values;
    fm_buffer classes;
    fm_answers answers;
};

FM_DEFINE_CLEANUP(fm_trained, fm_trained_destroy)

static fm_status list_names(const char *const **out, const fm_classes *names, fm_arena *arena,
                            fm_error *error)
{
    const char **texts;
    FM_TRY(FM_ARENA_NEW(texts, names->count, arena, error));
    for (size_t i = 0; i < names->count; i++)
        texts[i] = fm_classes_names(names)[i].text;
    *out = names->count > 0 ? texts : NULL;
    return FM_OK;
}

static fm_status read_signature(fm_trained *model, fm_error *error)
{
    const fm_manner *manner = fm_predictor_manner(model->predictor);
    const fm_shape shape = manner->input;
    model->columns = fm_predictor_columns(model->predictor);

    fm_signature *signature = &model->signature;
    *signature = (fm_signature){
        .takes_pixels = manner->encoding == FM_PIXELS,
        .row_size = model->columns->count > 0 ? model->columns->count : fm_shape_size(shape),
        .channels = shape.flat ? 0 : shape.channels,
        .height = shape.flat ? 0 : shape.height,
        .width = shape.flat ? 0 : shape.width,
    };

    FM_TRY(fm_predictor_pose(&signature->outputs, model->predictor, FM_ASK_VALUES, error));
    FM_TRY(list_names(&signature->column_names, &model->columns->names, &model->arena, error));
    return list_names(&signature->class_names, fm_predictor_classes(model->predictor),
                      &model->arena, error);
}

fm_status fm_trained_load(fm_trained **out, const char *path, fm_error *error)
{
    FM_IN_C_LOCALE();
    FM_OWNED(fm_trained) *model = NULL;
    FM_TRY(FM_NEW(model, 1, error));

    fm_model_file *file = &model->file;
    FM_TRY(fm_model_file_read(file, path, error));
    FM_TRY_IN(fm_predictor_create(&model->predictor, fm_model_file_learnt(file), error), error,
              "%s", path);
    FM_TRY_IN(read_signature(model, error), error, "%s", path);

    *out = FM_MOVE(model);
    return FM_OK;
}

void fm_trained_destroy(fm_trained *model)
{
    if (!model)
        return;

    fm_buffer_cleanup(&model->classes);
    fm_buffer_cleanup(&model->values);
    fm_buffer_cleanup(&model->labels);
    fm_buffer_cleanup(&model->input);
    fm_arena_cleanup(&model->arena);
    fm_predictor_destroy(model->predictor);
    fm_model_file_cleanup(&model->file);
    fm_free(model);
}

const fm_signature *fm_trained_signature(const fm_trained *model)
{
    return &model->signature;
}

static void keep_batch(fm_trained *model, const fm_reply *reply, size_t first)
{
    float *values = (float *)model->values.data + first * reply->width;
    for (size_t i = 0; i < reply->rows * reply->width; i++)
        values[i] = (float)reply->values[i];
    memcpy((size_t *)model->classes.data + first, reply->choices, reply->rows * sizeof(size_t));
}

/* To the rows in `model->input`. */
static fm_status answer_all(const fm_answers **out, fm_trained *model, size_t rows, size_t unseen,
                            fm_error *error)
{
    const fm_signature *signature = &model->signature;
    FM_TRY(fm_buffer_zero(&model->labels, fm_multiply(rows, sizeof(uint32_t)), error));
    FM_TRY(fm_buffer_resize(&model->classes, fm_multiply(rows, sizeof(size_t)), error));
    FM_TRY(fm_buffer_resize(&model->values, fm_multiply(rows, signature->outputs * sizeof(float)),
                            error));

    const fm_dataset dataset = {
        .rows = rows,
        .shape = fm_shape_flat(signature->row_size),
        .encoding = signature->takes_pixels ? FM_PIXELS : FM_FLOATS,
        .values = model->input.data,
        .labels = model->labels.data,
        .columns = signature->column_names ? model->columns : NULL,
    };
    for (size_t first = 0; first < rows;) {
        fm_reply reply;
        FM_TRY(fm_predictor_answer(&reply, model->predictor, &dataset, first, error));
        keep_batch(model, &reply, first);
        first += reply.rows;
    }

    model->answers = (fm_answers){rows, model->values.data,
                                  signature->class_names ? model->classes.data : NULL, unseen};
    *out = &model->answers;
    return FM_OK;
}

static bool has_categories(const fm_trained *model)
{
    for (size_t i = 0; i < model->columns->count; i++)
        if (fm_columns_at(model->columns, i)->categories)
            return true;
    return false;
}

static fm_status refuse_kind(const fm_trained *model, fm_error *error)
{
    const char *kind = model->signature.takes_pixels ? "pixels"
                       : has_categories(model)       ? "cells"
                                                     : "numbers";
    return FM_REFUSE(error, "this model takes %s; call fm_trained_predict_%s", kind, kind);
}

static fm_status take_rows(fm_trained *model, const void *values, size_t rows, size_t row_size,
                           fm_error *error)
{
    const fm_signature *signature = &model->signature;
    if (row_size != signature->row_size)
        return FM_REFUSE(error, "this model takes rows of %zu values, not %zu", signature->row_size,
                         row_size);

    const size_t row_bytes = row_size * (signature->takes_pixels ? 1 : sizeof(float));
    return fm_buffer_assign(&model->input, (fm_bytes){values, fm_multiply(rows, row_bytes)}, error);
}

fm_status fm_trained_predict_pixels(const fm_answers **out, fm_trained *model,
                                    const uint8_t *pixels, size_t rows, size_t row_size,
                                    fm_error *error)
{
    if (!model->signature.takes_pixels)
        return refuse_kind(model, error);

    FM_TRY(take_rows(model, pixels, rows, row_size, error));
    return answer_all(out, model, rows, 0, error);
}

fm_status fm_trained_predict_numbers(const fm_answers **out, fm_trained *model,
                                     const float *numbers, size_t rows, size_t row_size,
                                     fm_error *error)
{
    if (model->signature.takes_pixels || has_categories(model))
        return refuse_kind(model, error);

    FM_TRY(take_rows(model, numbers, rows, row_size, error));
    for (size_t i = 0; i < rows * row_size; i++)
        if (isinf(numbers[i]) || (isnan(numbers[i]) && !model->signature.column_names))
            return FM_REFUSE(error, "value %zu of row %zu is not finite", i % row_size + 1,
                             i / row_size + 1);

    FM_IN_C_LOCALE();
    fm_predictor_expect_text(model->predictor, false);
    return answer_all(out, model, rows, 0, error);
}

fm_status fm_trained_predict_cells(const fm_answers **out, fm_trained *model,
                                   const char *const *header, const char *const *cells, size_t rows,
                                   size_t row_size, fm_error *error)
{
    if (!model->signature.column_names)
        return refuse_kind(model, error);

    FM_IN_C_LOCALE();
    size_t unseen = 0;
    FM_TRY(fm_buffer_resize(&model->input, fm_multiply(rows, model->columns->count * sizeof(float)),
                            error));
    FM_TRY(fm_cells_read(model->input.data, &unseen, (fm_cells){header, cells, rows, row_size},
                         model->columns, model->file.notes.preprocessing, error));
    fm_predictor_expect_text(model->predictor, true);
    return answer_all(out, model, rows, unseen, error);
}
