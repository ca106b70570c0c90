/* Not by libcsv, which counts no lines and finds no separator: that is most of the work here. */
#include "data/csv.h"

#include "base/bytes.h"
#include "base/text.h"
#include "data/lines.h"

#include <string.h>

enum {
    TRIED_ROWS = 100
};

struct fm_csv {
    const char *path;
    fm_lines *lines;
    char separator;
    size_t top;        /* the first line that is not skipped */
    size_t width;      /* the fields of the first row; 0 before it */
    size_t first_line; /* of that row */

    /* The row. Its fields are cut out of its text where they stand. */
    size_t line;
    fm_buffer text;
    size_t at;
    uint32_t *starts;
    const char **fields;
};

static bool is_space(char letter, char separator)
{
    return (letter == ' ' || letter == '\t') && (letter != separator || letter == ' ');
}

static size_t skip_spaces(const char *text, size_t at, char separator)
{
    while (is_space(text[at], separator))
        at++;
    return at;
}

/* For a quoted field that goes on in the next line. */
static fm_status add_line(fm_csv *csv, fm_error *error)
{
    fm_line line;
    FM_TRY(fm_lines_next(&line, csv->lines, error));
    if (!line.text || csv->text.size + line.length > FM_LONGEST_LINE)
        return FM_REFUSE(error, "%s, line %zu: a quote is opened and never closed", csv->path,
                         csv->line);

    fm_buffer_append(&csv->text, "\n", 1);
    fm_buffer_append(&csv->text, line.text, line.length);
    return fm_buffer_check(&csv->text, error);
}

/* Moves the field onto its opening quote, up to `*end`. Two quotes in a row stand for one. */
static fm_status read_quoted(size_t *end, fm_csv *csv, fm_error *error)
{
    char *text = csv->text.data;
    size_t to = csv->at;
    size_t at = to + 1;
    for (; text[at] != '"' || text[at + 1] == '"'; at++) {
        if (text[at] == '\0') {
            FM_TRY(add_line(csv, error));
            text = csv->text.data;
        }
        at += text[at] == '"';
        text[to++] = text[at];
    }

    *end = to;
    csv->at = csv->separator == ' ' ? at + 1 : skip_spaces(text, at + 1, csv->separator);
    if (text[csv->at] != csv->separator && text[csv->at] != '\0')
        return FM_REFUSE(error,
                         "%s, line %zu: a field goes on after its closing quote; write a quote "
                         "inside a field as two",
                         csv->path, csv->line);
    return FM_OK;
}

/* Leaves `at` on what ends the field, and the field trimmed between `*start` and `*end`. */
static fm_status read_field(size_t *start, size_t *end, fm_csv *csv, fm_error *error)
{
    const char separator = csv->separator;
    const char *text = csv->text.data;
    *start = csv->at = skip_spaces(text, csv->at, separator);

    if (text[*start] == '"') {
        FM_TRY(read_quoted(end, csv, error));
        text = csv->text.data;
        while (*start < *end && is_space(text[*start], separator))
            ++*start;
    } else {
        /* NumPy puts "# " before the first name of a header. */
        const size_t lead =
            separator == ' ' && strncmp(text + *start, "# ", 2) == 0 && *start == 0 ? 2 : 0;
        *end = csv->at = (size_t)(strchrnul(text + *start + lead, separator) - text);
    }

    while (*end > *start && is_space(text[*end - 1], separator))
        --*end;
    if (*end - *start > FM_LONGEST_FIELD)
        return FM_REFUSE(error, "%s, line %zu: a field is longer than the limit of %s", csv->path,
                         csv->line, fm_text_bytes(FM_LONGEST_FIELD).text);
    return FM_OK;
}

/* Of the line in `text`. A row with nothing in it has none. */
static fm_status read_fields(fm_csv_row *row, fm_csv *csv, fm_error *error)
{
    size_t fields = 0;
    size_t letters = 0;
    csv->at = 0;
    for (bool more = true; more; csv->at++) {
        if (fields == FM_MOST_FIELDS)
            return FM_REFUSE(error, "%s, line %zu: it has more than the limit of %s", csv->path,
                             csv->line, fm_text_amount(FM_MOST_FIELDS, "column").text);
        size_t start;
        size_t end;
        FM_TRY(read_field(&start, &end, csv, error));

        char *text = csv->text.data;
        more = text[csv->separator == ' ' ? skip_spaces(text, csv->at, ' ') : csv->at] != '\0';
        text[end] = '\0';
        csv->starts[fields++] = (uint32_t)start;
        letters += end - start;
    }

    for (size_t i = 0; i < fields; i++)
        csv->fields[i] = (const char *)csv->text.data + csv->starts[i];
    row->count = letters > 0 ? fields : 0;
    row->hollows += letters == 0 && fields > 1;
    return FM_OK;
}

fm_status fm_csv_next_any(fm_csv_row *row, fm_csv *csv, fm_error *error)
{
    *row = (fm_csv_row){.fields = csv->fields};
    for (;;) {
        fm_line line;
        FM_TRY(fm_lines_next(&line, csv->lines, error));
        row->line = line.number;
        if (!line.text)
            return FM_OK;

        csv->line = line.number;
        FM_TRY(fm_buffer_assign(&csv->text, (fm_bytes){line.text, line.length}, error));
        FM_TRY(read_fields(row, csv, error));
        if (row->count > 0)
            return FM_OK;
    }
}

/* Even an empty field too many is refused: it may have been pushed there by a decimal comma. */
fm_status fm_csv_next(fm_csv_row *row, fm_csv *csv, fm_error *error)
{
    FM_TRY(fm_csv_next_any(row, csv, error));
    if (csv->width == 0) {
        csv->width = row->count;
        csv->first_line = row->line;
    }
    if (row->count == csv->width || row->count == 0)
        return FM_OK;

    const char *advice = "give every row the same fields, even if they are empty";
    if (row->count > csv->width && csv->separator == ',')
        advice = "put quotes around a field with a comma in it, such as a decimal comma";
    return FM_REFUSE(error, "%s, line %zu: this row has %s, and line %zu has %zu; %s", csv->path,
                     row->line, fm_text_amount(row->count, "field").text, csv->first_line,
                     csv->width, advice);
}

fm_status fm_csv_restart(fm_csv *csv, size_t line, fm_error *error)
{
    csv->width = 0;
    return fm_lines_seek(csv->lines, fm_max(line, csv->top), error);
}

/* How many of the first rows the separator parts, or 0 if under half. Faults are told later. */
static fm_status try_separator(size_t *parted, fm_csv *csv, fm_error *error)
{
    FM_TRY(fm_csv_restart(csv, 0, error));

    size_t rows = 0;
    fm_csv_row row;
    fm_error unused;
    for (*parted = 0; rows < TRIED_ROWS; rows++) {
        const bool broken = fm_csv_next_any(&row, csv, &unused) != FM_OK;
        if (broken || row.count == 0)
            break;
        *parted += row.count > 1;
    }
    *parted = 2 * *parted >= rows ? *parted : 0;
    return FM_OK;
}

/* Of two that part as many rows the comma loses, as it may be a decimal one. */
static fm_status find_separator(fm_csv *csv, fm_error *error)
{
    char best = ',';
    size_t most = 0;
    for (const char *next = "\t;|, "; *next && (*next != ' ' || most == 0); next++) {
        size_t parted;
        csv->separator = *next;
        FM_TRY(try_separator(&parted, csv, error));
        if (parted > most) {
            best = *next;
            most = parted;
        }
    }
    csv->separator = best;
    return FM_OK;
}

fm_status fm_csv_create(fm_csv **out, const char *path, fm_csv_options options, fm_error *error)
{
    FM_OWNED(fm_csv) *csv = NULL;
    FM_TRY(FM_NEW(csv, 1, error));
    *csv = (fm_csv){path, .separator = options.separator, .top = options.skip + 1};
    FM_TRY(FM_NEW(csv->starts, FM_MOST_FIELDS, error));
    FM_TRY(FM_NEW(csv->fields, FM_MOST_FIELDS, error));
    FM_TRY(fm_lines_create(&csv->lines, path, error));

    fm_line first;
    FM_TRY(fm_lines_next(&first, csv->lines, error));
    if (first.length == strlen("sep=;") && strncmp(first.text, "sep=", strlen("sep=")) == 0) {
        csv->top = fm_max(csv->top, 2);
        if (!csv->separator)
            csv->separator = first.text[first.length - 1];
    }
    if (!csv->separator)
        FM_TRY(find_separator(csv, error));
    FM_TRY(fm_csv_restart(csv, 0, error));

    *out = FM_MOVE(csv);
    return FM_OK;
}

void fm_csv_destroy(fm_csv *csv)
{
    if (!csv)
        return;

    fm_lines_destroy(csv->lines);
    fm_buffer_cleanup(&csv->text);
    fm_free(csv->starts);
    fm_free(csv->fields);
    fm_free(csv);
}

char fm_csv_separator(const fm_csv *csv)
{
    return csv->separator;
}

double fm_csv_progress(const fm_csv *csv)
{
    return fm_lines_progress(csv->lines);
}
