/* Data as a lone .npy file, with its labels in a second one or in one of its columns. */
#include "data/arrays/npy.h"
#include "data/arrays/siblings.h"
#include "data/format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* An open file with its header read. Starts as {0}. */
typedef struct array {
    fm_npy npy;
    fm_npy_source source;
} array;

static void array_cleanup(array *a)
{
    if (a->source.context)
        fclose(a->source.context);
}

static fm_status read_file(void *into, void *context, size_t size, fm_error *error)
{
    if (fread(into, 1, size, context) == size)
        return FM_OK;
    return ferror(context) ? FM_REFUSE(error, "cannot read it: %s", strerror(errno))
                           : FM_REFUSE(error, "the file is cut off; get it again");
}

static fm_status open_array(array *a, const char *path, fm_error *error)
{
    struct stat found = {0};
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return FM_REFUSE(error, "not a regular file");

    a->source = (fm_npy_source){read_file, fopen(path, "rbe"), (size_t)found.st_size};
    if (!a->source.context)
        return FM_REFUSE(error, "cannot open it: %s", strerror(errno));
    return fm_npy_read_header(&a->npy, a->source, error);
}

static fm_status read_labels(fm_dataset *dataset, const fm_excerpt *excerpt, size_t rows,
                             fm_error *error)
{
    FM_OWNED(array) labels = {0};
    FM_TRY(open_array(&labels, excerpt->files.labels, error));
    if (labels.npy.sizes[0] != rows)
        return FM_REFUSE(error, "it has %s, but %s has %s",
                         fm_text_amount(labels.npy.sizes[0], "label").text, excerpt->files.values,
                         fm_text_amount(rows, "row").text);
    return fm_npy_read_labels(dataset, excerpt->classes, &labels.npy, labels.source, error);
}

/* The place of the labels among the columns, from 1; or 0 if no column holds them. */
static fm_status find_label_column(size_t *place, const fm_npy *npy, const fm_excerpt *excerpt,
                                   fm_error *error)
{
    const char *label = excerpt->settings->label;
    const bool is_place = label && *label && !label[strspn(label, "0123456789")];

    /* Rows for a trained model may have lost the column of labels that its own data had. */
    const bool only_inputs = npy->sizes[1] == excerpt->columns->count;
    *place = 0;
    if (npy->rank != 2 || !is_place || only_inputs) {
        if (!excerpt->classes || excerpt->files.labels)
            return FM_OK;
        return FM_REFUSE(error,
                         "it has no labels: save them beside it, as y.npy for x.npy or "
                         "NAME_labels.npy for NAME.npy%s",
                         npy->rank == 2 && !only_inputs
                             ? ", or give their column's place from 1 as data.label"
                             : "");
    }

    if (excerpt->files.labels)
        return FM_REFUSE(error, "both data.label and %s give its labels; leave out one of the two",
                         excerpt->files.labels);
    *place = strtoull(label, NULL, 10);
    if (*place < 1 || *place > npy->sizes[1] || npy->sizes[1] < 2)
        return FM_REFUSE(error, "data.label is %s, but it has %s, and one must be left as input",
                         label, fm_text_amount(npy->sizes[1], "column").text);
    return FM_OK;
}

static fm_status take_label(fm_dataset *dataset, fm_classes *classes, size_t row, size_t column,
                            fm_error *error)
{
    const size_t at = row * dataset->shape.channels + column;
    const float label = dataset->encoding == FM_PIXELS ? (float)((uint8_t *)dataset->values)[at]
                                                       : ((float *)dataset->values)[at];
    return fm_classes_take_float(&dataset->labels[row], classes, label, row, error);
}

/* Moves one column, counted from 0, out of the values and into the labels. */
static fm_status take_column(fm_dataset *dataset, fm_classes *classes, size_t column,
                             fm_error *error)
{
    const size_t row_bytes = fm_dataset_row_bytes(dataset);
    const size_t width = row_bytes / dataset->shape.channels;
    const size_t before = column * width;

    for (size_t row = 0; row < dataset->rows; row++) {
        if (classes)
            FM_TRY(take_label(dataset, classes, row, column, error));

        const char *from = (char *)dataset->values + row * row_bytes;
        char *to = (char *)dataset->values + row * (row_bytes - width);
        memmove(to, from, before);
        memmove(to + before, from + before + width, row_bytes - before - width);
    }
    dataset->shape.channels--;
    return FM_OK;
}

/* As in a CSV file without a header, the inputs go by their places in the file. */
static fm_status name_columns(const fm_excerpt *excerpt, size_t count, size_t label,
                              fm_error *error)
{
    fm_columns *columns = excerpt->columns;
    FM_TRY(fm_refuse_csv_keys(excerpt->settings, error));
    for (size_t place = 1; place <= count; place++)
        if (place != label)
            FM_TRY(fm_columns_add(columns, fm_phrase_of("%zu", place).text, false, error));
    columns->label = fm_phrase_of("%zu", label);
    return FM_OK;
}

static fm_status read_values(fm_dataset *dataset, size_t *label, array *values,
                             const fm_excerpt *excerpt, fm_error *error)
{
    FM_TRY(open_array(values, excerpt->files.values, error));
    FM_TRY(find_label_column(label, &values->npy, excerpt, error));

    /* The labels of rows past the limit count too. */
    FM_TRY(fm_npy_describe(dataset, &values->npy, *label ? SIZE_MAX : excerpt->limit, error));
    FM_TRY(fm_npy_read_values(dataset, &values->npy, values->source, error));
    if (*label == 0)
        return FM_OK;

    FM_TRY(take_column(dataset, excerpt->classes, *label - 1, error));
    dataset->rows = fm_min(dataset->rows, excerpt->limit);
    if (dataset->encoding == FM_FLOATS && excerpt->columns->count == 0)
        FM_TRY(name_columns(excerpt, values->npy.sizes[1], *label, error));
    return FM_OK;
}

static fm_status read_npy(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const fm_file_pair files = excerpt->files;
    FM_OWNED(array) values = {0};
    size_t label;
    FM_TRY_IN(read_values(dataset, &label, &values, excerpt, error), error, "%s", files.values);
    if (excerpt->classes && label == 0)
        FM_TRY_IN(read_labels(dataset, excerpt, values.npy.sizes[0], error), error, "%s",
                  files.labels);
    return FM_OK;
}

const fm_data_format fm_data_format_npy = {
    .name = "NumPy array",
    .suffix = ".npy",
    .magic = "\x93NUMPY",
    .read = read_npy,
    .find_labels = fm_find_npy_labels,
};
