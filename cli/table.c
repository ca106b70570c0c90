#include "cli/table.h"

#include "cli/escape.h"
#include "cli/print.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST_TEXT = 40,
};

/* NULL if there is none, or it is null, or an empty list of words. */
static const json_t *value_of(const json_t *row, const fm_column *column)
{
    const json_t *holder = column->format == FM_AS_SETTING ? json_object_get(row, "settings") : row;
    const json_t *value = json_object_get(holder, column->key);
    const bool no_words =
        column->format == FM_AS_TEXT && json_is_array(value) && json_array_size(value) == 0;
    return json_is_null(value) || no_words ? NULL : value;
}

fm_phrase fm_print_number(double number, fm_format format)
{
    switch (format) {
    case FM_AS_COUNT:
        return fm_phrase_of("%.*f", number != floor(number), number);
    case FM_AS_LOSS:
        return fm_phrase_of(number < 1e4 ? "%.4f" : "%.3g", number);
    case FM_AS_FIGURE:
        return fm_text_figure(number);
    case FM_AS_PERCENT:
        return fm_print_percent(number);
    case FM_AS_SECONDS:
        return fm_text_seconds(number);
    case FM_AS_BYTES:
        return fm_text_bytes((size_t)fmin(fmax(number, 0), 0x1p62));
    default:
        return fm_phrase_of(fabs(number) >= 9999.5 && fabs(number) < 1e9 ? "%.0f" : "%.4g", number);
    }
}

/* In full: a string as it is, a list of words with commas between them, and all else as JSON. */
static void spell(fm_buffer *out, const json_t *value, fm_format format)
{
    if (json_is_string(value)) {
        fm_buffer_print(out, "%s", json_string_value(value));
    } else if (format == FM_AS_TEXT && json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            fm_buffer_append(out, ",", i > 0);
            spell(out, json_array_get(value, i), format);
        }
    } else {
        fm_escape_json(out, value);
    }
}

/* A figure's spread has as many decimals as the figure. */
static fm_phrase spread_text(double spread, const char *mean, fm_format format)
{
    if (format != FM_AS_FIGURE || strchr(mean, 'e'))
        return fm_print_number(spread, format);

    const char *point = strchr(mean, '.');
    return fm_phrase_of("%.*f", point ? (int)strlen(point + 1) : 0, spread);
}

static bool is_spread(const fm_column *column)
{
    return column->format == FM_AS_SPREAD;
}

/* `spread` is the column that goes with this one, or NULL. */
static fm_cell_kind write_cell(fm_buffer *out, const json_t *row, const fm_column *column,
                               const fm_column *spread, fm_style style)
{
    const json_t *value = value_of(row, column);
    const fm_format format = column->format;
    if (!value) {
        fm_buffer_print(out, "-");
        return FM_CELL_NOTHING;
    }

    if (!fm_style_is_for_people(style) || (format == FM_AS_SETTING && json_is_number(value))) {
        spell(out, value, format);
    } else if (json_is_boolean(value) && format == FM_AS_COUNT) {
        fm_buffer_print(out, "%s", json_is_true(value) ? "yes" : "no");
    } else if (json_is_integer(value) && format == FM_AS_COUNT) {
        fm_escape_json(out, value);
    } else if (json_is_number(value)) {
        const fm_phrase number = fm_print_number(json_number_value(value), format);
        fm_buffer_print(out, "%s", number.text);
        if (spread && value_of(row, spread))
            fm_buffer_print(out, " ± %s",
                            spread_text(fm_json_real(row, spread->key), number.text, format).text);
    } else if (format == FM_AS_MINUTE || format == FM_AS_SECOND) {
        fm_buffer_print(out, "%.*s", format == FM_AS_MINUTE ? 16 : 19,
                        fm_json_string(row, column->key));
    } else {
        FM_OWNED(fm_buffer) whole = {0};
        spell(&whole, value, format);
        if (style == FM_STYLE_TABLE && format != FM_AS_SETTING && format != FM_AS_NAME)
            fm_escape_plain(out, fm_buffer_text(&whole), WIDEST_TEXT);
        else
            fm_buffer_append(out, whole.data, whole.size);
        out->failed |= whole.failed;
    }
    return json_is_number(value) ? FM_CELL_NUMBER : FM_CELL_TEXT;
}

static bool is_shown(const json_t *rows, const fm_column *column, fm_style style)
{
    if (!fm_style_is_for_people(style))
        return true;

    for (size_t i = 0; i < json_array_size(rows) && !is_spread(column); i++)
        if (value_of(json_array_get(rows, i), column))
            return true;
    return false;
}

static fm_status add_row(fm_sheet *sheet, const json_t *row, const fm_column *columns,
                         const bool *shown, size_t count, fm_error *error)
{
    FM_OWNED(fm_buffer) cell = {0};
    for (size_t i = 0; i < count; i++) {
        if (!shown[i])
            continue;

        const fm_column *spread =
            i + 1 < count && is_spread(&columns[i + 1]) ? &columns[i + 1] : NULL;
        fm_buffer_clear(&cell);
        const fm_cell_kind kind = write_cell(&cell, row, &columns[i], spread, sheet->style);
        FM_TRY(fm_buffer_check(&cell, error));
        FM_TRY(fm_sheet_add(sheet, kind, fm_buffer_text(&cell), error));
    }
    return FM_OK;
}

fm_status fm_print_rows(const json_t *rows, const fm_column *columns, size_t count, fm_style style,
                        fm_error *error)
{
    if (style == FM_STYLE_JSON)
        return fm_print_json(rows, error);

    FM_OWNED(fm_sheet) sheet = {style, .most_held = SIZE_MAX};
    FM_OWNED_MEMORY bool *shown = NULL;
    FM_TRY(FM_NEW(shown, count, error));
    for (size_t i = 0; i < count; i++) {
        shown[i] = is_shown(rows, &columns[i], style);
        sheet.columns += shown[i];
    }

    for (size_t i = 0; i < count; i++) {
        const char *title = fm_style_is_for_people(style) ? columns[i].title : columns[i].key;
        if (shown[i])
            FM_TRY(fm_sheet_add(&sheet, FM_CELL_TEXT, title, error));
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        FM_TRY(add_row(&sheet, json_array_get(rows, i), columns, shown, count, error));
    return fm_sheet_finish(&sheet, error);
}

void fm_print_table(const json_t *rows, const fm_column *columns, size_t count)
{
    fm_error error;
    if (fm_print_rows(rows, columns, count, FM_STYLE_TABLE, &error) != FM_OK)
        printf("(%s)\n", error.message);
}
