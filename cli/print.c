#include "cli/print.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    LINE_WIDTH = 100,
    LABEL_WIDTH = 13,
    WIDEST_TEXT = 40,
    MOST_COLUMNS = 16,
};

/* The bytes of the control character that `text` starts with, or 0. */
static size_t control_length(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        return 2;
    return *at < ' ' || *at == 0x7f;
}

void fm_print_plain(FILE *stream, const char *text)
{
    for (; *text; text += fm_max(control_length(text), 1))
        fputc(control_length(text) > 0 ? '?' : *text, stream);
}

void fm_print_make_plain(char *text)
{
    for (; *text; text++)
        memset(text, '?', control_length(text));
}

void fm_print_wrapped(const char *text, size_t indent)
{
    for (size_t column = indent; *text;) {
        const size_t length = strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }

        column += (size_t)printf("%s%.*s", column > indent ? " " : "", (int)length, text);
        text += length;
        if (*text == '\n') {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    printf("\n");
}

void fm_print_fact(FILE *stream, const char *label, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fprintf(stream, "  %-*s ", LABEL_WIDTH, label);
    fm_print_plain(stream, text);
    fputc('\n', stream);
}

fm_status fm_print_json(const json_t *value, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, value);
    FM_TRY(fm_buffer_check(&text, error));
    puts(text.data);
    return FM_OK;
}

fm_phrase fm_print_percent(double share)
{
    return isfinite(share) ? fm_phrase_of("%.2f%%", 100 * share) : fm_phrase_of("-");
}

void fm_print_quoted(fm_buffer *out, const char *word)
{
    static const char safe[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+./";
    const char *quote = word[strspn(word, safe)] ? "'" : "";

    fm_buffer_print(out, "%s", quote);
    for (const char *at = word; *at; at++)
        fm_buffer_append(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    fm_buffer_print(out, "%s", quote);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += !continues_character(*text);
    return count;
}

static fm_phrase shortened(const char *text)
{
    if (strlen(text) <= WIDEST_TEXT)
        return fm_phrase_of("%s", text);

    int length = WIDEST_TEXT - 3;
    while (length > 0 && continues_character(text[length]))
        length--;
    return fm_phrase_of("%.*s...", length, text);
}

static bool is_null(const json_t *row, const fm_column *column)
{
    const json_t *value = json_object_get(row, column->key);
    return !value || json_is_null(value);
}

static fm_phrase cell(const json_t *row, const fm_column *column)
{
    if (is_null(row, column))
        return fm_phrase_of("-");

    const double number = fm_json_real(row, column->key);
    switch (column->format) {
    case FM_AS_TEXT:
        return shortened(fm_json_string(row, column->key));
    case FM_AS_MINUTE:
        return fm_phrase_of("%.16s", fm_json_string(row, column->key));
    case FM_AS_SECOND:
        return fm_phrase_of("%.19s", fm_json_string(row, column->key));
    case FM_AS_COUNT:
        return fm_phrase_of("%zu", fm_json_count(row, column->key));
    case FM_AS_LOSS:
        return fm_phrase_of(number < 1e4 ? "%.4f" : "%.3g", number);
    case FM_AS_PERCENT:
        return fm_print_percent(number);
    case FM_AS_SECONDS:
        return fm_text_seconds(number);
    default:
        return fm_phrase_of("%.4g", number);
    }
}

/* 0 for a column that has nothing to show. */
static size_t width_of(const json_t *rows, const fm_column *column)
{
    size_t width = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!is_null(json_array_get(rows, i), column))
            width = fm_max(width, characters(cell(json_array_get(rows, i), column).text));
    return width > 0 ? fm_max(width, strlen(column->title)) : 0;
}

/* Prints the titles if `row` is NULL. Texts keep to the left, and all else to the right. */
static void print_row(const json_t *row, const fm_column *columns, const size_t *widths,
                      size_t count)
{
    size_t owed = 0;
    for (size_t i = 0; i < count; i++) {
        if (widths[i] == 0)
            continue;

        const fm_phrase text = row ? cell(row, &columns[i]) : fm_phrase_of("%s", columns[i].title);
        const size_t spare = widths[i] - characters(text.text);
        const bool left = columns[i].format == FM_AS_TEXT || columns[i].format >= FM_AS_MINUTE;

        printf("%*s", (int)(owed + (left ? 0 : spare)), "");
        fm_print_plain(stdout, text.text);
        owed = 2 + (left ? spare : 0);
    }
    printf("\n");
}

void fm_print_table(const json_t *rows, const fm_column *columns, size_t count)
{
    FM_ASSERT(count <= MOST_COLUMNS);

    size_t widths[MOST_COLUMNS];
    for (size_t i = 0; i < count; i++)
        widths[i] = width_of(rows, &columns[i]);

    print_row(NULL, columns, widths, count);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(json_array_get(rows, i), columns, widths, count);
}
