#include "library/cells.h"

#include "data/decimal.h"
#include "data/glossary.h"
#include "data/sentinels.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct reader {
    fm_cells cells;
    const fm_columns *columns;
    fm_data_settings settings; /* only `missing` */
    fm_sentinels sentinels;
    size_t *fields; /* for each column, one more than its place in a row */
    size_t unseen;
    json_t *usual; /* holds the words of `missing`, if they are the default ones */
    fm_arena arena;
} reader;

static void reader_cleanup(reader *r)
{
    fm_sentinels_cleanup(&r->sentinels);
    json_decref(r->usual);
    fm_arena_cleanup(&r->arena);
}

static bool parse_number(double *number, const char *text)
{
    return !strchr(text, ',') && fm_decimal_parse(number, &(fm_decimals){0}, text);
}

static fm_status read_missing(reader *r, const json_t *list, fm_error *error)
{
    const size_t count = json_array_size(list);
    const char **words;
    FM_TRY(FM_ARENA_NEW(words, count, &r->arena, error));
    r->settings.missing = (fm_list){count, words};

    for (size_t i = 0; i < count; i++) {
        words[i] = json_string_value(json_array_get(list, i));
        if (!words[i])
            return FM_REFUSE(error, "the model file's words for missing values are not all texts");
    }
    return fm_sentinels_read(&r->sentinels, &r->settings, error);
}

/* For a model that names none of its own. */
static fm_status read_usual_missing(reader *r, fm_error *error)
{
    const fm_option *option = fm_data_options;
    while (strcmp(option->name, "missing") != 0)
        option++;

    FM_TRY(fm_json_parse_text(&r->usual, option->fallback, error));
    return read_missing(r, r->usual, error);
}

static fm_status read_header(reader *r, fm_error *error)
{
    FM_OWNED(fm_buffer) name = {0};
    FM_TRY(FM_ARENA_NEW(r->fields, r->columns->count, &r->arena, error));
    for (size_t field = 0; field < r->cells.width; field++) {
        const char *text = r->cells.header[field];
        FM_TRY_IN(fm_name_decode(&name, text ? text : "", &r->settings, error), error,
                  "name %zu of the header", field + 1);

        size_t index;
        if (!fm_columns_find(&index, r->columns, fm_buffer_text(&name)))
            continue;
        if (r->fields[index] > 0)
            return FM_REFUSE(error, "the header has \"%s\" twice", fm_buffer_text(&name));
        r->fields[index] = field + 1;
    }

    for (size_t index = 0; index < r->columns->count; index++)
        if (r->fields[index] == 0)
            return FM_REFUSE(error, "the header lacks the column \"%s\", which the model takes",
                             fm_columns_at(r->columns, index)->name.text);
    return FM_OK;
}

static fm_status read_number(float *value, const reader *r, const char *text, fm_error *error)
{
    double number;
    if (!parse_number(&number, text) || fabs(number) > FLT_MAX)
        return FM_REFUSE(error, "\"%.60s\" is not a plain number that fits a 32-bit float", text);

    *value = (float)fm_sentinels_screen(&r->sentinels, number);
    return FM_OK;
}

/* A glossary adds what is new, so it works on a copy, which only a cell spelt otherwise needs. */
static fm_status read_category(float *value, reader *r, const fm_classes *known,
                               fm_glossary *glossary, const char *text, fm_error *error)
{
    uint32_t number;
    if (!fm_classes_find(&number, known, text)) {
        for (size_t i = glossary->names->count; i < known->count; i++) {
            const char *name = fm_classes_names(known)[i].text;
            FM_TRY(fm_classes_add(glossary->names, fm_bytes_of(name), error));
        }
        FM_TRY(fm_glossary_take(&number, glossary, text, error));
    }

    r->unseen += number >= known->count && number != FM_NO_NAME;
    *value = number < known->count ? (float)number : NAN;
    return FM_OK;
}

static fm_status read_column(float *values, reader *r, size_t index, fm_error *error)
{
    const fm_table_column *column = fm_columns_at(r->columns, index);
    FM_OWNED(fm_classes) names = {.noun = "category"};
    FM_OWNED(fm_glossary) glossary = {.names = &names, .settings = &r->settings};

    for (size_t row = 0; row < r->cells.rows; row++) {
        const char *text = r->cells.texts[row * r->cells.width + r->fields[index] - 1];
        float *value = &values[row * r->columns->count + index];
        *value = NAN;
        if (text && !fm_is_missing(text, &r->settings))
            FM_TRY_IN(column->categories
                          ? read_category(value, r, column->categories, &glossary, text, error)
                          : read_number(value, r, text, error),
                      error, "row %zu, column \"%s\"", row + 1, column->name.text);
    }
    return FM_OK;
}

fm_status fm_cells_read(float *values, size_t *unseen, fm_cells cells, const fm_columns *columns,
                        const json_t *preprocessing, fm_error *error)
{
    FM_OWNED(reader) r = {cells, .columns = columns};
    const json_t *missing = json_object_get(json_object_get(preprocessing, "reading"), "missing");
    FM_TRY(missing ? read_missing(&r, missing, error) : read_usual_missing(&r, error));
    FM_TRY(read_header(&r, error));

    for (size_t index = 0; index < columns->count; index++)
        FM_TRY(read_column(values, &r, index, error));
    *unseen += r.unseen;
    return FM_OK;
}
