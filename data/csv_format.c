/* A table from a CSV file. */
#include "base/file.h"
#include "data/csv.h"
#include "data/decimal.h"
#include "data/format.h"

#include <stdlib.h>
#include <strings.h>

static const size_t NONE = SIZE_MAX;

/* The whole file, field by field. */
typedef struct sheet {
    fm_arena arena;
    fm_buffer cells; /* of const char *, the header's first */
    size_t width;
    size_t rows;
    size_t label;
    size_t group;
    size_t *fields; /* for each column */
} sheet;

static void sheet_cleanup(sheet *table)
{
    fm_arena_cleanup(&table->arena);
    fm_buffer_cleanup(&table->cells);
}

static const char *cell(const sheet *table, size_t row, size_t field)
{
    return ((const char **)table->cells.data)[row * table->width + field];
}

static bool is_missing(const char *text)
{
    return !*text || !strcasecmp(text, "na") || !strcasecmp(text, "nan") || !strcmp(text, "?");
}

static bool is_number(double *number, const char *text)
{
    fm_error unused;
    return fm_decimal_read(number, &(fm_decimals){0}, text, &unused) == FM_OK;
}

static fm_status read_cells(sheet *table, const char *path, fm_error *error)
{
    FM_OWNED(fm_csv) *csv = NULL;
    FM_TRY(fm_csv_create(&csv, path, (size_t)1 << 30, error));
    for (fm_csv_row row;; table->rows++) {
        FM_TRY(fm_csv_next(&row, csv, error));
        if (row.count == 0)
            break;
        table->width = row.count;
        for (size_t i = 0; i < row.count; i++) {
            const char *copy;
            FM_TRY(fm_arena_copy_text(&copy, &table->arena, row.fields[i], error));
            fm_buffer_append(&table->cells, &copy, sizeof copy);
        }
    }
    if (table->rows-- == 0)
        return FM_REFUSE(error, "%s is empty", path);
    return fm_buffer_check(&table->cells, error);
}

static fm_status find_field(size_t *field, const sheet *table, const char *name, fm_error *error)
{
    fm_guess guess = {.given = name};
    for (*field = 0; *field < table->width; ++*field) {
        if (strcmp(cell(table, 0, *field), name) == 0)
            return FM_OK;
        fm_guess_offer(&guess, cell(table, 0, *field));
    }
    *field = strtoull(name, NULL, 10) - 1;
    return *field < table->width ? FM_OK : FM_REFUSE_UNKNOWN(error, &guess, "column");
}

static bool is_listed(const sheet *table, size_t field, fm_list names)
{
    fm_error unused;
    for (size_t i = 0, found; i < names.count; i++)
        if (find_field(&found, table, ((const char **)names.items)[i], &unused) == FM_OK &&
            found == field)
            return true;
    return false;
}

static fm_status find_columns(sheet *table, const fm_excerpt *excerpt, fm_error *error)
{
    const fm_data_settings *settings = excerpt->settings;
    fm_columns *columns = excerpt->columns;
    table->label = table->width - 1;
    table->group = NONE;
    for (size_t i = 0; i < table->width; i++)
        for (const char *name = "label\0target\0class\0y\0"; *name; name += strlen(name) + 1)
            table->label = strcasecmp(cell(table, 0, i), name) ? table->label : i;
    if (settings->label && excerpt->classes)
        FM_TRY(find_field(&table->label, table, settings->label, error));
    if (excerpt->group)
        FM_TRY(find_field(&table->group, table, excerpt->group, error));
    if (excerpt->classes)
        columns->label = fm_phrase_of("%s", cell(table, 0, table->label));

    for (size_t i = columns->count ? table->width : 0; i < table->width; i++) {
        if (i == table->label || i == table->group || is_listed(table, i, settings->ignore))
            continue;
        bool categorical = is_listed(table, i, settings->categorical);
        for (size_t row = 1; row <= table->rows; row++)
            categorical |=
                !is_missing(cell(table, row, i)) && !is_number(&(double){0}, cell(table, row, i));
        FM_TRY(fm_columns_add(columns, cell(table, 0, i), categorical, error));
    }

    FM_TRY(FM_ARENA_NEW(table->fields, columns->count, &table->arena, error));
    for (size_t i = 0; i < columns->count; i++)
        FM_TRY(find_field(&table->fields[i], table, fm_columns_at(columns, i)->name.text, error));
    return FM_OK;
}

static fm_status take_row(fm_dataset *dataset, const sheet *table, size_t row,
                          const fm_excerpt *excerpt, fm_error *error)
{
    double number;
    for (size_t i = 0; i < excerpt->columns->count; i++) {
        fm_table_column *column = fm_columns_at(excerpt->columns, i);
        float *value = (float *)dataset->values + row * excerpt->columns->count + i;
        const char *text = cell(table, row + 1, table->fields[i]);
        if (is_missing(text)) {
            *value = NAN;
        } else if (column->categories) {
            FM_TRY(fm_column_take(value, column, text, error));
        } else {
            FM_TRY(fm_decimal_read(&number, &(fm_decimals){0}, text, error));
            *value = (float)number;
        }
    }
    if (excerpt->group)
        FM_TRY(fm_classes_take_text(&dataset->groups[row], excerpt->groups,
                                    cell(table, row + 1, table->group), row, error));
    if (!excerpt->classes)
        return FM_OK;

    const char *label = cell(table, row + 1, table->label);
    return is_number(&number, label)
               ? fm_classes_take_number(&dataset->labels[row], excerpt->classes, number, row, error)
               : fm_classes_take_text(&dataset->labels[row], excerpt->classes, label, row, error);
}

static fm_status read_table(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.images;
    FM_OWNED(sheet) table = {0};
    FM_TRY(read_cells(&table, path, error));
    FM_TRY_IN(find_columns(&table, excerpt, error), error, "%s", path);

    dataset->rows = fm_min(table.rows, excerpt->limit);
    dataset->shape = fm_shape_flat(excerpt->columns->count);
    dataset->encoding = FM_FLOATS;
    dataset->columns = excerpt->columns;
    dataset->values = fm_alloc(table.rows, fm_dataset_row_bytes(dataset), error);
    if (!dataset->values)
        return FM_FAILED;
    FM_TRY(FM_NEW(dataset->labels, table.rows, error));
    if (excerpt->group)
        FM_TRY(FM_NEW(dataset->groups, table.rows, error));

    for (size_t row = 0; row < table.rows; row++)
        FM_TRY_IN(take_row(dataset, &table, row, excerpt, error), error, "%s", path);
    return FM_OK;
}

const fm_data_format fm_data_format_csv = {.suffix = ".csv", .read = read_table};
