#include "data/columns.h"

#include <math.h>
#include <string.h>

void fm_columns_cleanup(fm_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        fm_classes *categories = fm_columns_at(columns, i)->categories;
        if (categories)
            fm_classes_cleanup(categories);
        fm_free(categories);
    }
    fm_classes_cleanup(&columns->names);
    fm_buffer_cleanup(&columns->items);
    *columns = (fm_columns){0};
}

fm_status fm_column_make_categorical(fm_table_column *column, fm_error *error)
{
    FM_TRY(FM_NEW(column->categories, 1, error));
    column->categories->noun = "category";
    return FM_OK;
}

fm_status fm_columns_add(fm_columns *columns, const char *name, bool categorical, fm_error *error)
{
    columns->names.noun = "column";
    FM_TRY(fm_classes_add(&columns->names, fm_bytes_of(name), error));

    const fm_table_column column = {fm_phrase_of("%s", name), .scale = FM_UNSCALED};
    fm_buffer_append(&columns->items, &column, sizeof column);
    FM_TRY(fm_buffer_check(&columns->items, error));
    columns->count++;
    return categorical
               ? fm_column_make_categorical(fm_columns_at(columns, columns->count - 1), error)
               : FM_OK;
}

bool fm_columns_find(size_t *index, const fm_columns *columns, const char *name)
{
    uint32_t number;
    const bool found = fm_classes_find(&number, &columns->names, name);
    *index = number;
    return found;
}

fm_status fm_column_take(float *value, fm_table_column *column, const char *category,
                         fm_error *error)
{
    uint32_t number;
    if (!fm_classes_find(&number, column->categories, category)) {
        number = (uint32_t)column->categories->count;
        FM_TRY_IN(fm_classes_add(column->categories, fm_bytes_of(category), error), error,
                  "column \"%s\"", column->name.text);
    }
    *value = (float)number;
    return FM_OK;
}

static json_t *write_column(const fm_table_column *column, bool whole)
{
    const fm_classes *categories = column->categories;
    if (categories)
        return json_pack(
            "{ss so}", "name", column->name.text, "categories",
            fm_classes_write(fm_classes_names(categories), whole ? categories->count : 0));

    const fm_scale scale = whole ? column->scale : FM_UNSCALED;
    return json_pack("{ss sf sf}", "name", column->name.text, "mean", scale.mean, "std", scale.std);
}

json_t *fm_columns_write(const fm_columns *columns, bool whole)
{
    FM_OWNED(json_t) *list = json_array();
    for (size_t i = 0; i < columns->count; i++)
        if (json_array_append_new(list, write_column(fm_columns_at(columns, i), whole)) != 0)
            return NULL;
    return FM_MOVE(list);
}

fm_status fm_columns_read(fm_columns *columns, const json_t *list, fm_error *error)
{
    if (json_array_size(list) == 0)
        return FM_REFUSE(error, "it lists no columns");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *categories = json_object_get(item, "categories");
        FM_TRY(fm_columns_add(columns, fm_json_string(item, "name"), categories != NULL, error));

        fm_table_column *column = fm_columns_at(columns, columns->count - 1);
        FM_TRY(categories ? fm_classes_read(column->categories, categories, error)
                          : fm_scale_read(&column->scale, item, error));
    }
    return FM_OK;
}

size_t fm_columns_width(const fm_columns *columns)
{
    size_t width = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const fm_classes *categories = fm_columns_at(columns, i)->categories;
        width += categories ? categories->count : 1;
    }
    return width;
}

void fm_columns_encode(float *input, const fm_columns *columns, const float *row)
{
    for (size_t i = 0; i < columns->count; i++) {
        const fm_table_column *column = fm_columns_at(columns, i);
        if (!column->categories) {
            *input++ =
                isnan(row[i]) ? 0 : (float)((row[i] - column->scale.mean) / column->scale.std);
            continue;
        }

        memset(input, 0, column->categories->count * sizeof *input);
        if (!isnan(row[i]))
            input[(size_t)row[i]] = 1;
        input += column->categories->count;
    }
}

static fm_status check_kind(const fm_table_column *own, const fm_table_column *wanted,
                            fm_error *error)
{
    if (!own->categories == !wanted->categories)
        return FM_OK;
    return FM_REFUSE(error,
                     "the column \"%.60s\" holds %s here, and %s elsewhere; if it has categories, "
                     "list it in data.categorical",
                     own->name.text, own->categories ? "categories" : "numbers",
                     own->categories ? "numbers" : "categories");
}

fm_status fm_columns_check_alike(const fm_columns *own, const fm_columns *wanted, fm_error *error)
{
    if (own->count != wanted->count)
        return FM_REFUSE(error, "the data has %s, and the run takes %zu",
                         fm_text_amount(own->count, "column").text, wanted->count);

    for (size_t i = 0; i < own->count; i++) {
        const fm_table_column *column = fm_columns_at(own, i);
        if (strcmp(column->name.text, fm_columns_at(wanted, i)->name.text) != 0)
            return FM_REFUSE(error, "the data has the column \"%.60s\" where the run has \"%.60s\"",
                             column->name.text, fm_columns_at(wanted, i)->name.text);
        FM_TRY(check_kind(column, fm_columns_at(wanted, i), error));
    }
    return FM_OK;
}

/* Where a column of the new row comes from, and for each of its old categories, the new one. */
typedef struct origin {
    size_t column;
    float *categories;
} origin;

static fm_status find_origin(origin *found, fm_arena *arena, const fm_columns *from,
                             fm_table_column *to, bool adds, fm_error *error)
{
    if (!fm_columns_find(&found->column, from, to->name.text))
        return FM_REFUSE(error, "it has no column \"%s\"", to->name.text);

    const fm_table_column *old = fm_columns_at(from, found->column);
    FM_TRY(check_kind(old, to, error));
    if (!old->categories)
        return FM_OK;

    FM_TRY(FM_ARENA_NEW(found->categories, old->categories->count + 1, arena, error));
    for (size_t i = 0; i < old->categories->count; i++) {
        uint32_t number;
        const char *name = fm_classes_names(old->categories)[i].text;
        if (adds)
            FM_TRY(fm_column_take(&found->categories[i], to, name, error));
        else
            found->categories[i] =
                fm_classes_find(&number, to->categories, name) ? (float)number : NAN;
    }
    return FM_OK;
}

static fm_status convert_row(float *to, const float *row, const origin *origins, size_t count,
                             const fm_columns *from, fm_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const float value = row[origins[i].column];
        const fm_table_column *old = fm_columns_at(from, origins[i].column);
        to[i] = value;
        if (!origins[i].categories || isnan(value))
            continue;

        if (!(value >= 0 && value < (float)old->categories->count) || value != floorf(value))
            return FM_REFUSE(error, "the column \"%s\" has no category number %g", old->name.text,
                             value);
        to[i] = origins[i].categories[(size_t)value];
    }
    return FM_OK;
}

fm_status fm_columns_convert(float *rows, size_t count, const fm_columns *from, fm_columns *to,
                             bool adds, fm_error *error)
{
    FM_OWNED(fm_arena) arena = {0};
    origin *origins;
    float *converted;
    FM_TRY(FM_ARENA_NEW(origins, to->count, &arena, error));
    FM_TRY(FM_ARENA_NEW(converted, to->count, &arena, error));
    for (size_t i = 0; i < to->count; i++)
        FM_TRY(find_origin(&origins[i], &arena, from, fm_columns_at(to, i), adds, error));

    for (size_t row = 0; row < count; row++) {
        FM_TRY_IN(convert_row(converted, rows + row * from->count, origins, to->count, from, error),
                  error, "row %zu", row + 1);
        memcpy(rows + row * to->count, converted, to->count * sizeof *rows);
    }
    return FM_OK;
}
