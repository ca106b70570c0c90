/* Not by libcsv, which counts no lines and finds no separator: that is most of the work here. */
#include "data/csv.h"

#include "base/file.h"
#include "base/text.h"

#include <iconv.h>
#include <string.h>

struct fm_csv {
    const char *path;
    fm_buffer text;
    const char *at; /* in `text`, whose lines all end in LF */
    size_t line;    /* of `at` */
    char separator;
    size_t width; /* the fields of the first row; 0 before it */

    fm_buffer letters; /* the row's fields, each with a zero byte after it */
    fm_buffer fields;  /* of const char *, into `letters` */
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static fm_status convert_utf16(fm_csv *csv, fm_error *error)
{
    /* Two bytes become at most three. */
    FM_OWNED(fm_buffer) converted = {0};
    FM_TRY(fm_buffer_resize(&converted, csv->text.size / 2 * 3, error));

    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return FM_REFUSE(error, "%s is UTF-16, which this system cannot read; save it as UTF-8",
                         csv->path);

    char *from = csv->text.data;
    char *to = converted.data;
    size_t left = csv->text.size;
    size_t room = converted.size;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);

    if (left > 0)
        return FM_REFUSE(error, "%s starts as UTF-16 and then is not; save it as UTF-8", csv->path);
    return fm_buffer_assign(&csv->text, (fm_bytes){converted.data, converted.size - room}, error);
}

static void unify_line_ends(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

static fm_status read_text(fm_csv *csv, size_t limit, fm_error *error)
{
    FM_TRY(fm_file_read(&csv->text, csv->path, limit, error));
    if (starts_with(csv->text.data, "\xff\xfe") || starts_with(csv->text.data, "\xfe\xff"))
        FM_TRY(convert_utf16(csv, error));

    char *text = csv->text.data;
    if (strlen(text) != csv->text.size)
        return FM_REFUSE(error, "%s is not plain text; save it as CSV, in UTF-8", csv->path);
    unify_line_ends(text);

    static const char mark[] = "\xef\xbb\xbf";
    csv->at = text + (starts_with(text, mark) ? strlen(mark) : 0);
    return FM_OK;
}

/* How often `wanted` stands outside quotes in the first row that holds anything. */
static size_t count_in_first_row(const char *text, char wanted)
{
    const char *at = text + strspn(text, " \t\n,;");
    while (at > text && at[-1] != '\n')
        at--;

    size_t count = 0;
    for (bool quoted = false; *at && (quoted || *at != '\n'); at++) {
        quoted ^= *at == '"';
        count += !quoted && *at == wanted;
    }
    return count;
}

static void find_separator(fm_csv *csv)
{
    const char *named = starts_with(csv->at, "sep=") ? csv->at + strlen("sep=") : "";
    if (named[0] && named[1] == '\n') {
        csv->separator = named[0];
        csv->at = named + 2;
        csv->line++;
        return;
    }

    csv->separator = ',';
    for (const char *other = ";\t"; *other; other++)
        if (count_in_first_row(csv->at, *other) > count_in_first_row(csv->at, csv->separator))
            csv->separator = *other;
}

fm_status fm_csv_create(fm_csv **out, const char *path, size_t limit, fm_error *error)
{
    FM_OWNED(fm_csv) *csv = NULL;
    FM_TRY(FM_NEW(csv, 1, error));
    csv->path = path;
    csv->line = 1;

    FM_TRY(read_text(csv, limit, error));
    find_separator(csv);

    *out = FM_MOVE(csv);
    return FM_OK;
}

void fm_csv_destroy(fm_csv *csv)
{
    if (!csv)
        return;

    fm_buffer_cleanup(&csv->text);
    fm_buffer_cleanup(&csv->letters);
    fm_buffer_cleanup(&csv->fields);
    fm_free(csv);
}

static bool is_space(const fm_csv *csv, char letter)
{
    return (letter == ' ' || letter == '\t') && letter != csv->separator;
}

static void skip_spaces(fm_csv *csv)
{
    while (is_space(csv, *csv->at))
        csv->at++;
}

static bool at_end_of_field(const fm_csv *csv)
{
    return *csv->at == csv->separator || *csv->at == '\n' || *csv->at == '\0';
}

static void read_bare_field(fm_csv *csv)
{
    const char *start = csv->at;
    while (!at_end_of_field(csv))
        csv->at++;

    const char *end = csv->at;
    while (end > start && is_space(csv, end[-1]))
        end--;
    fm_buffer_append(&csv->letters, start, (size_t)(end - start));
}

/* Two quotes in a row stand for one. */
static fm_status read_quoted_field(fm_csv *csv, fm_error *error)
{
    for (csv->at++; csv->at[0] != '"' || csv->at[1] == '"'; csv->at++) {
        if (*csv->at == '\0')
            return FM_REFUSE(error, "a quote is opened and never closed");
        csv->at += *csv->at == '"';
        csv->line += *csv->at == '\n';
        fm_buffer_append(&csv->letters, csv->at, 1);
    }

    csv->at++;
    skip_spaces(csv);
    if (!at_end_of_field(csv))
        return FM_REFUSE(error, "a field goes on after its closing quote; write a quote inside a "
                                "field as two");
    return FM_OK;
}

/* Fills `letters` from one row, which may be blank. */
static fm_status read_fields(size_t *count, fm_csv *csv, fm_error *error)
{
    fm_buffer_clear(&csv->letters);
    *count = 0;

    for (bool more = true; more; ++*count) {
        skip_spaces(csv);
        if (*csv->at == '"')
            FM_TRY(read_quoted_field(csv, error));
        else
            read_bare_field(csv);
        fm_put_u8(&csv->letters, 0);

        more = *csv->at == csv->separator;
        csv->line += *csv->at == '\n';
        csv->at += *csv->at != '\0';
    }
    return fm_buffer_check(&csv->letters, error);
}

/* Even an empty field too many is refused: it may have been pushed there by a decimal comma. */
static fm_status check_width(fm_csv *csv, size_t count, fm_error *error)
{
    if (csv->width == 0)
        csv->width = count;
    if (count == csv->width)
        return FM_OK;

    const char *advice = "give every row the same fields, even if they are empty";
    if (count > csv->width && csv->separator == ',')
        advice = "if a number has a decimal comma, write it with a point";
    return FM_REFUSE(error, "this row has %s, and the first has %zu; %s",
                     fm_text_amount(count, "field").text, csv->width, advice);
}

static fm_status list_fields(fm_csv *csv, fm_error *error)
{
    FM_TRY(fm_buffer_resize(&csv->fields, csv->width * sizeof(const char *), error));

    const char **fields = csv->fields.data;
    const char *field = csv->letters.data;
    for (size_t i = 0; i < csv->width; i++) {
        fields[i] = field;
        field += strlen(field) + 1;
    }
    return FM_OK;
}

fm_status fm_csv_next(fm_csv_row *row, fm_csv *csv, fm_error *error)
{
    while (*csv->at) {
        const size_t line = csv->line;
        size_t count;
        FM_TRY_IN(read_fields(&count, csv, error), error, "%s, line %zu", csv->path, line);

        const bool blank = csv->letters.size == count;
        if (blank)
            continue;

        FM_TRY_IN(check_width(csv, count, error), error, "%s, line %zu", csv->path, line);
        FM_TRY(list_fields(csv, error));
        *row = (fm_csv_row){line, count, csv->fields.data};
        return FM_OK;
    }

    *row = (fm_csv_row){.line = csv->line};
    return FM_OK;
}
