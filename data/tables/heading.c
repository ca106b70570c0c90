#include "data/tables/heading.h"

#include "data/decimal.h"
#include "data/glossary.h"

#include <strings.h>

enum {
    TOP_ROWS = 100,
    SAMPLE_ROWS = 1000,
    SAMPLE_CELLS = 1 << 20,
};

typedef enum verdict {
    SURELY_HEADER,
    HEADER, /* nothing speaks against it */
    DATA,
    UNCLEAR,
} verdict;

/* The lines where the table may start. */
typedef struct starts {
    size_t cautious; /* past what can be no row of it: comments and lone phrases */
    size_t bold;     /* past all that does not look like one */
} starts;

typedef struct outline {
    size_t line;
    size_t count;
    bool is_comment;
    bool is_phrase; /* a text, and nothing in any other field */
} outline;

void fm_heading_cleanup(fm_heading *heading)
{
    fm_arena_cleanup(&heading->arena);
}

static outline outline_of(fm_csv_row row)
{
    const char *first = row.fields[0];
    outline o = {row.line, row.count, *first == '#', *first && !fm_decimal_resembles(first)};
    for (size_t i = 1; i < row.count; i++)
        o.is_phrase = o.is_phrase && !*row.fields[i];
    return o;
}

/* Of equally common ones, the last. */
static size_t commonest_width(const outline *rows, size_t count)
{
    size_t width = 0;
    for (size_t i = 0, most = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < count; j++)
            alike += rows[j].count == rows[i].count;
        if (alike >= most) {
            most = alike;
            width = rows[i].count;
        }
    }
    return width;
}

static fm_status find_starts(starts *found, fm_csv *csv, fm_error *error)
{
    outline rows[TOP_ROWS];
    size_t count = 0;
    for (; count < TOP_ROWS; count++) {
        fm_csv_row row;
        FM_TRY(fm_csv_next_any(&row, csv, error));
        if (row.count == 0)
            break;
        rows[count] = outline_of(row);
    }

    const size_t width = commonest_width(rows, count);
    *found = (starts){0};
    for (size_t i = 0; i < count && !found->bold; i++) {
        const outline row = rows[i];
        const bool is_remark = row.is_comment || (row.is_phrase && row.count == 1);
        if (!found->cautious && (row.count == width || !is_remark))
            found->cautious = row.line;
        if (row.count == width && (width == 1 || !row.is_phrase))
            found->bold = row.line;
    }
    return FM_OK;
}

static void tally(fm_csv_field *field, const char *text, const fm_data_settings *settings)
{
    if (fm_is_missing(text, settings))
        return;

    const bool is_number = fm_decimal_resembles(text);
    field->numbers += is_number;
    field->texts += !is_number;
    field->recurs |= !is_number && strcmp(text, field->first) == 0;
}

/* Takes the row at `line` as the first, and counts what lies below it. */
static fm_status sample(fm_heading *heading, fm_csv *csv, size_t line, const fm_excerpt *excerpt,
                        fm_error *error)
{
    fm_csv_row row;
    FM_TRY(fm_csv_restart(csv, line, error));
    FM_TRY(fm_csv_next(&row, csv, error));
    if (row.count == 0)
        return FM_REFUSE(error, "%s is empty", excerpt->files.values);

    heading->line = row.line;
    heading->width = row.count;
    FM_TRY(FM_ARENA_NEW(heading->fields, row.count, &heading->arena, error));
    for (size_t i = 0; i < row.count; i++)
        FM_TRY(
            fm_arena_copy_text(&heading->fields[i].first, &heading->arena, row.fields[i], error));

    const size_t rows = fm_min(SAMPLE_ROWS, SAMPLE_CELLS / row.count);
    for (size_t done = 0; done < rows && row.count > 0; done++) {
        FM_TRY(fm_csv_next(&row, csv, error));
        for (size_t i = 0; i < row.count; i++)
            tally(&heading->fields[i], row.fields[i], excerpt->settings);
    }
    return FM_OK;
}

/* Whether the settings or the model call a column so. */
static bool is_known_name(const char *text, const fm_excerpt *excerpt)
{
    size_t unused;
    const char *label = excerpt->settings->label;
    return (label && strcasecmp(text, label) == 0) ||
           (excerpt->group && strcasecmp(text, excerpt->group) == 0) ||
           fm_columns_find(&unused, excerpt->columns, text);
}

/* What the first row has. */
typedef struct evidence {
    size_t texts;
    size_t names;     /* texts that stand above numbers, or are known as names */
    size_t recurring; /* texts that are found again below */
    size_t strays;    /* texts that are not, among many */
    size_t numbers;
    size_t fractions;
    size_t steps; /* numbers that are one more than the last, as in 0, 1, 2 or 2023, 2024 */
} evidence;

static evidence weigh(const fm_heading *heading, const fm_excerpt *excerpt)
{
    evidence e = {0};
    double last = NAN;
    for (size_t i = 0; i < heading->width; i++) {
        const fm_csv_field *field = &heading->fields[i];
        if (fm_is_missing(field->first, excerpt->settings))
            continue;

        double number;
        if (fm_decimal_parse(&number, &(fm_decimals){0}, field->first)) {
            e.numbers++;
            e.fractions += strpbrk(field->first, ".,") != NULL;
            e.steps += number == last + 1 && !strpbrk(field->first, ".,");
            last = number;
        } else if (!fm_decimal_resembles(field->first)) {
            e.texts++;
            e.names += field->numbers > field->texts || is_known_name(field->first, excerpt);
            e.recurring += field->recurs;
            e.strays += !field->recurs && field->texts >= 20;
        }
    }
    return e;
}

static verdict judge(evidence e)
{
    if (e.names > 0)
        return e.fractions > 0 || (e.numbers > 0 && e.recurring > 0) ? UNCLEAR : SURELY_HEADER;
    if (e.numbers > 0) {
        const bool counts_up = e.steps + 1 == e.numbers && e.numbers + e.texts >= 3 && e.steps > 0;
        return (counts_up || e.strays > 0) && e.recurring == 0 ? UNCLEAR : DATA;
    }
    if (e.recurring == 0)
        return e.texts > 0 ? HEADER : DATA;
    return 2 * e.recurring > e.texts ? DATA : UNCLEAR;
}

/* Any title is passed over only for a sure header, lest a broken row be taken for a title. */
static fm_status find_first_row(verdict *found, fm_heading *heading, fm_csv *csv,
                                const fm_excerpt *excerpt, fm_error *error)
{
    const fm_csv_settings *settings = &excerpt->settings->csv;
    starts at = {0};
    if (settings->skip == 0)
        FM_TRY(find_starts(&at, csv, error));

    if (at.bold > at.cautious && settings->header != FM_CSV_NO_HEADER) {
        FM_TRY(sample(heading, csv, at.bold, excerpt, error));
        *found = judge(weigh(heading, excerpt));
        if (*found == SURELY_HEADER)
            return FM_OK;
    }

    const fm_status status = sample(heading, csv, at.cautious, excerpt, error);
    if (status == FM_INVALID && at.bold > at.cautious) {
        const fm_error cause = *error;
        return FM_REFUSE(error, "%s; or if the table starts further down, set data.csv.skip",
                         cause.message);
    }
    FM_TRY(status);
    *found = judge(weigh(heading, excerpt));
    return FM_OK;
}

fm_status fm_heading_read(fm_heading *heading, fm_csv *csv, const fm_excerpt *excerpt,
                          fm_error *error)
{
    verdict found;
    FM_TRY(find_first_row(&found, heading, csv, excerpt, error));

    const fm_csv_header stated = excerpt->settings->csv.header;
    if (!stated && found == UNCLEAR)
        return FM_REFUSE(error,
                         "%s, line %zu: this row may be a header or data; set data.csv.header to "
                         "true or false",
                         excerpt->files.values, heading->line);
    heading->has_header = stated ? stated == FM_CSV_HEADER : found != DATA;

    FM_TRY(fm_csv_restart(csv, heading->line, error));
    if (heading->has_header)
        return fm_csv_next(&(fm_csv_row){0}, csv, error);

    for (size_t i = 0; i < heading->width; i++)
        tally(&heading->fields[i], heading->fields[i].first, excerpt->settings);
    return FM_OK;
}
