/* A table from a CSV file: a look at its first rows, and then one pass over all. */
#include "base/bits.h"
#include "data/decimal.h"
#include "data/glossary.h"
#include "data/ranking.h"
#include "data/rows.h"
#include "data/sentinels.h"
#include "data/survey.h"
#include "data/tables/roles.h"
#include "data/tables/variety.h"
#include "data/weights.h"

#include <float.h>
#include <strings.h>

typedef struct reader {
    const fm_excerpt *excerpt;
    const char *path;
    fm_csv *csv;
    fm_heading heading;
    fm_roles roles;
    fm_glossary *glossaries; /* by field */
    fm_buffer blanks;        /* of size_t: the fields that must stay empty */
    fm_sentinels sentinels;
    fm_query_names queries;

    fm_decimals decimals;
    size_t doubt_line; /* of the first number whose mark may group thousands */
    size_t total_line; /* of the latest row, if it is the only one that is called a total */
    size_t totals;

    size_t rows; /* so far, kept or not */
    fm_stock kept;
} reader;

static void reader_cleanup(reader *r)
{
    for (size_t i = 0; r->glossaries && i < r->heading.width; i++)
        fm_glossary_cleanup(&r->glossaries[i]);
    fm_free(r->glossaries);
    fm_csv_destroy(r->csv);
    fm_heading_cleanup(&r->heading);
    fm_roles_cleanup(&r->roles);
    fm_buffer_cleanup(&r->blanks);
    fm_sentinels_cleanup(&r->sentinels);
    fm_query_names_cleanup(&r->queries);
    fm_stock_cleanup(&r->kept);
}

static fm_status prepare(reader *r, fm_error *error)
{
    const fm_excerpt *excerpt = r->excerpt;
    const fm_data_settings *settings = excerpt->settings;
    FM_TRY(FM_NEW(r->glossaries, r->heading.width, error));
    for (size_t field = 0; field < r->heading.width; field++) {
        const fm_field_role *role = &r->roles.of[field];
        fm_classes *names = role->kind == FM_LABEL ? excerpt->classes : excerpt->groups;
        r->glossaries[field] =
            (fm_glossary){names, settings, role->is_categorical, .labels = role->kind == FM_LABEL};
        if (role->kind == FM_BLANK)
            fm_buffer_append(&r->blanks, &field, sizeof field);
    }

    /* Semicolons are what spreadsheets use where the comma is the decimal mark. */
    r->decimals = (fm_decimals){fm_csv_stated_mark(&settings->csv), fm_csv_separator(r->csv) == ';',
                                .key = "data.csv.decimal"};
    r->kept.first = fm_table_of(excerpt->columns);
    r->kept.has_groups = excerpt->group != NULL;
    r->kept.has_weights = r->roles.weight != FM_NO_FIELD && fm_excerpt_takes_weights(excerpt);
    r->kept.has_queries = r->roles.query != FM_NO_FIELD && fm_excerpt_takes_queries(excerpt);
    FM_TRY(fm_stock_reserve(&r->kept, 0, 0, error));
    FM_TRY(fm_buffer_check(&r->blanks, error));
    return fm_sentinels_read(&r->sentinels, settings, error);
}

static fm_status refuse_number(const reader *r, size_t field, const char *text, fm_error *error)
{
    const char *advice = "correct it, or list it in data.missing, or the column in "
                         "data.categorical or data.ignore";
    if (field == r->roles.label)
        advice = r->excerpt->settings->task == FM_RANK
                     ? "data.task is \"rank\", so correct it or set data.label"
                     : "data.task is \"regress\", so correct it or set data.label";
    if (field == r->roles.weight)
        advice = "correct it, or set data.weight to another column";
    if (fm_decimal_parse(&(double){0}, &(fm_decimals){.mark = '.'}, text))
        advice = "to read it as one, set data.csv.decimal to \"point\"";
    else if (fm_decimal_parse(&(double){0}, &(fm_decimals){.mark = ','}, text))
        advice = "to read it as one, set data.csv.decimal to \"comma\"";
    return FM_REFUSE(error, "\"%.60s\" is not a plain number; %s", text, advice);
}

/* NaN if it is missing. */
static fm_status read_number(float *value, reader *r, size_t field, const char *text,
                             fm_error *error)
{
    double number;
    if (!fm_decimal_parse(&number, &r->decimals, text)) {
        *value = NAN;
        return fm_is_missing(text, r->excerpt->settings) ? FM_OK
                                                         : refuse_number(r, field, text, error);
    }

    number = fm_sentinels_screen(&r->sentinels, number);
    if (fabs(number) > FLT_MAX)
        return FM_REFUSE(error,
                         "%.60s is too large for a 32-bit float; correct it, or list it in "
                         "data.missing",
                         text);
    *value = (float)number;
    return FM_OK;
}

static fm_status read_category(float *value, reader *r, size_t field, fm_classes *categories,
                               const char *text, fm_error *error)
{
    uint32_t number;
    r->glossaries[field].names = categories;
    FM_TRY(fm_glossary_take(&number, &r->glossaries[field], text, error));
    *value = number == FM_NO_NAME ? NAN : (float)number;

    if (categories->count > FM_MOST_ENCODED_CATEGORIES && !r->excerpt->test)
        return FM_REFUSE(error,
                         "it has more than the limit of %s; list it in data.ignore, or if it "
                         "holds numbers, its texts in data.missing",
                         fm_text_amount(FM_MOST_ENCODED_CATEGORIES, "category").text);
    return FM_OK;
}

static fm_status read_input(float *value, reader *r, size_t index, const char *text,
                            fm_error *error)
{
    const size_t field = r->roles.inputs[index];
    fm_table_column *column = fm_columns_at(r->excerpt->columns, index);
    fm_field_role *role = &r->roles.of[field];
    if (role->is_undecided && !fm_is_missing(text, r->excerpt->settings)) {
        role->is_undecided = false;
        if (!fm_decimal_resembles(text))
            FM_TRY(fm_column_make_categorical(column, error));
    }
    return column->categories ? read_category(value, r, field, column->categories, text, error)
                              : read_number(value, r, field, text, error);
}

/* The label or the group, which every row must have. */
static fm_status read_key(uint32_t *number, reader *r, size_t field, const char *text,
                          fm_error *error)
{
    if (field == r->roles.label && fm_data_has_numbers(r->excerpt->settings)) {
        float value;
        FM_TRY(read_number(&value, r, field, text, error));
        *number = isnan(value) ? FM_NO_NAME : fm_float_to_bits(value);
    } else {
        FM_TRY(fm_glossary_take(number, &r->glossaries[field], text, error));
    }

    const char *noun = field == r->roles.label ? "label" : "site";
    if (*number == FM_NO_NAME && *text)
        return FM_REFUSE(error,
                         "the %s is \"%.60s\", which counts as missing; drop the row, or set "
                         "data.missing without it",
                         noun, text);
    if (*number == FM_NO_NAME)
        return FM_REFUSE(error, "the %s is empty; fill it in or drop the row", noun);
    return FM_OK;
}

/* Byte for byte, unless the file's encoding is to be undone. */
static fm_status keep_cell(const fm_excerpt *excerpt, const char *text, fm_error *error)
{
    FM_OWNED(fm_buffer) decoded = {0};
    if (excerpt->settings->csv.encoding) {
        FM_TRY(fm_name_decode(&decoded, text, excerpt->settings, error));
        text = fm_buffer_text(&decoded);
    }
    fm_buffer_append(excerpt->origins, text, strlen(text) + 1);
    return fm_buffer_check(excerpt->origins, error);
}

/* Here and in the next, `*field` is left on the one that a failure is about. */
static fm_status read_extras(size_t *field, reader *r, fm_csv_row row, fm_error *error)
{
    fm_stock *kept = &r->kept;
    *field = r->roles.group;
    if (kept->has_groups)
        FM_TRY(read_key((uint32_t *)kept->groups.data + kept->rows, r, *field, row.fields[*field],
                        error));

    *field = r->roles.weight;
    if (kept->has_weights) {
        float *weight = (float *)kept->weights.data + kept->rows;
        FM_TRY(read_number(weight, r, *field, row.fields[*field], error));
        FM_TRY(fm_weight_check(*weight, error));
    }

    *field = r->roles.query;
    if (!kept->has_queries)
        return FM_OK;
    const char *query = row.fields[*field];
    return fm_query_names_take((uint32_t *)kept->queries.data + kept->rows, &r->queries,
                               fm_is_missing(query, r->excerpt->settings) ? "" : query, error);
}

static fm_status read_cells(size_t *field, reader *r, fm_csv_row row, fm_error *error)
{
    const fm_excerpt *excerpt = r->excerpt;
    const size_t place = r->kept.rows;
    uint32_t label = 0;
    *field = r->roles.label;
    if (excerpt->classes)
        FM_TRY(read_key(&label, r, *field, row.fields[*field], error));
    if (r->rows >= excerpt->limit)
        return FM_OK;

    ((uint32_t *)r->kept.labels.data)[place] = label;
    FM_TRY(read_extras(field, r, row, error));

    const size_t count = excerpt->columns->count;
    float *values = (float *)r->kept.values.data + place * count;
    for (size_t i = 0; i < count; i++) {
        *field = r->roles.inputs[i];
        FM_TRY(read_input(&values[i], r, i, row.fields[*field], error));
    }

    for (size_t i = 0; i < excerpt->settings->keep.count; i++) {
        *field = r->roles.kept[i];
        FM_TRY(keep_cell(excerpt, row.fields[*field], error));
    }

    const size_t *blanks = r->blanks.data;
    for (size_t i = 0; i < r->blanks.size / sizeof *blanks; i++) {
        *field = blanks[i];
        if (!fm_is_missing(row.fields[*field], excerpt->settings))
            return FM_REFUSE(error, "it has no name, and until here no values; empty it, or list "
                                    "it in data.ignore");
    }
    r->kept.rows++;
    return FM_OK;
}

static bool repeats_header(const fm_heading *heading, fm_csv_row row)
{
    for (size_t i = 0; heading->has_header && i < row.count; i++)
        if (strcmp(row.fields[i], heading->fields[i].first) != 0)
            return false;
    return heading->has_header;
}

static void note_total(reader *r, fm_csv_row row)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    r->total_line = 0;
    for (size_t i = 0; i < FM_COUNT(words) && *row.fields[0] > '9'; i++)
        if (strcasecmp(row.fields[0], words[i]) == 0 && r->totals++ == 0)
            r->total_line = row.line;
}

static fm_status read_row(reader *r, fm_csv_row row, fm_error *error)
{
    if (repeats_header(&r->heading, row))
        return FM_REFUSE(error, "%s, line %zu: this row repeats the header; remove it", r->path,
                         row.line);
    note_total(r, row);

    if (r->rows < r->excerpt->limit && r->kept.rows == fm_stock_room(&r->kept)) {
        /* Room for all that seems to be coming, so that hardly any row is copied. */
        const double expected = (double)r->rows / fmax(fm_csv_progress(r->csv), 1e-9);
        const size_t rows = fm_max((size_t)fmin(1.1 * expected, 0x1p40), 2 * r->rows + 64);
        FM_TRY_IN(fm_stock_reserve(&r->kept, r->rows + 1, fm_min(rows, r->excerpt->limit), error),
                  error, "%s, line %zu", r->path, row.line);
    }

    size_t field;
    FM_TRY_IN(read_cells(&field, r, row, error), error, "%s, line %zu, column \"%s\"", r->path,
              row.line, r->roles.of[field].name.text);
    if (r->decimals.has_doubts && r->doubt_line == 0)
        r->doubt_line = row.line;
    r->rows++;
    return FM_OK;
}

/*
 * Where rows to predict have nothing but inputs, bare separators may be a row with all values
 * missing. It gets an answer, or the later ones would move up.
 */
static fm_status read_hollows(reader *r, fm_csv_row next, fm_error *error)
{
    FM_OWNED_MEMORY const char **fields = NULL;
    FM_TRY(FM_NEW(fields, next.count, error));
    for (size_t i = 0; i < next.count; i++)
        fields[i] = "";

    for (size_t i = 0; i < next.hollows; i++)
        FM_TRY(read_row(r, (fm_csv_row){next.line, next.count, .fields = fields}, error));
    return FM_OK;
}

static fm_status read_table(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    FM_OWNED(reader) r = {excerpt, .path = excerpt->files.values};
    FM_TRY(fm_roles_read(&r.roles, &r.heading, &r.csv, excerpt, error));
    FM_TRY(prepare(&r, error));

    for (;;) {
        fm_csv_row row;
        FM_TRY(fm_csv_next(&row, r.csv, error));
        if (row.count == 0)
            break;
        if (row.hollows > 0 && !excerpt->classes && row.count == excerpt->columns->count)
            FM_TRY(read_hollows(&r, row, error));
        FM_TRY(read_row(&r, row, error));
    }

    if (r.total_line > 0)
        return FM_REFUSE(error, "%s, line %zu: the last row seems to be a total; remove it", r.path,
                         r.total_line);
    FM_TRY_IN(fm_decimals_check(&r.decimals, error), error, "%s, from line %zu", r.path,
              r.doubt_line);
    if (r.roles.inferred && !excerpt->test)
        FM_TRY_IN(fm_variety_check(excerpt, &r.roles, r.rows, error), error, "%s", r.path);

    fm_stock_take(dataset, &r.kept);
    return FM_OK;
}

static bool claims(const char *path)
{
    static const char *const suffixes[] = {".csv", ".tsv", ".tab", ".psv", ".txt", ".data", ".dat"};
    for (size_t i = 0; i < FM_COUNT(suffixes); i++)
        if (fm_is_named_as(path, suffixes[i]))
            return true;
    return fm_is_named_for_lightgbm(path);
}

const fm_data_format fm_data_format_csv = {
    .name = "CSV", .claims = claims, .read = read_table, .probe = fm_probe_text};
