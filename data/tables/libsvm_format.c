/*
 * A table from a LibSVM or SVMlight file, whose lines are
 *
 *     LABEL [qid:QUERY] INDEX:VALUE ... [# comment]
 *
 * A column is named by its index, and what a line leaves out is 0. The query is no input: it is for
 * ranking, and for the rows' groups if those are asked for as the column "qid". One pass finds the
 * size of the table, and a second fills it.
 */
#include "base/bits.h"
#include "data/decimal.h"
#include "data/format.h"
#include "data/glossary.h"
#include "data/lines.h"
#include "data/ranking.h"
#include "data/rows.h"
#include "data/sentinels.h"

#include <float.h>
#include <stdlib.h>

static const char SPACES[] = " \t";

/* A line, cut up as far as it has been read. */
typedef struct entry {
    const char *label; /* NULL if the line has none */
    const char *query;
    char *rest;
    size_t pairs; /* so far */
    size_t index; /* of the latest */
    const char *value;
} entry;

typedef struct reader {
    const fm_excerpt *excerpt;
    fm_lines *lines;
    size_t rows;
    size_t lowest; /* index: 0 or 1 */
    size_t highest;
    fm_decimals decimals;
    fm_sentinels sentinels;
    fm_glossary labels;
    fm_glossary sites;
    fm_query_names queries;
    fm_stock kept;
} reader;

static void reader_cleanup(reader *r)
{
    fm_lines_destroy(r->lines);
    fm_sentinels_cleanup(&r->sentinels);
    fm_glossary_cleanup(&r->labels);
    fm_glossary_cleanup(&r->sites);
    fm_query_names_cleanup(&r->queries);
    fm_stock_cleanup(&r->kept);
}

/* `rest` is never left on a space. */
static char *cut_word(entry *e)
{
    char *word = e->rest;
    char *end = word + strcspn(word, SPACES);
    e->rest = end + strspn(end, SPACES);
    *end = '\0';
    return word;
}

/* False for a line with nothing in it. */
static bool open_entry(entry *e, char *line)
{
    *strchrnul(line, '#') = '\0';
    *e = (entry){.rest = line + strspn(line, SPACES)};
    if (!*e->rest)
        return false;

    if (e->rest[strcspn(e->rest, " \t:")] != ':')
        e->label = cut_word(e);
    if (strncmp(e->rest, "qid:", strlen("qid:")) == 0)
        e->query = cut_word(e) + strlen("qid:");
    return true;
}

static fm_status next_pair(entry *e, fm_error *error)
{
    const char *word = cut_word(e);
    const size_t digits = strspn(word, "0123456789");
    if (digits == 0 || word[digits] != ':' || !word[digits + 1])
        return FM_REFUSE(error, "expected INDEX:VALUE, such as 3:0.5, not \"%.60s\"", word);

    const size_t index = strtoull(word, NULL, 10);
    if (e->pairs++ > 0 && index <= e->index)
        return FM_REFUSE(error, "index %zu follows %zu; each must be larger than the last", index,
                         e->index);
    e->index = index;
    e->value = word + digits + 1;
    return FM_OK;
}

static fm_status measure(reader *r, entry *e, fm_error *error)
{
    r->kept.has_queries |= e->query && fm_excerpt_takes_queries(r->excerpt);
    while (*e->rest) {
        FM_TRY(next_pair(e, error));
        r->lowest = fm_min(r->lowest, e->index);
        r->highest = fm_max(r->highest, e->index);
    }
    if (r->highest - r->lowest >= FM_MOST_COLUMNS && r->highest > 0)
        return FM_REFUSE(error, "it has the index %zu, and the limit is %s", r->highest,
                         fm_text_amount(FM_MOST_COLUMNS, "column").text);
    return FM_OK;
}

static fm_status read_number(float *value, reader *r, const char *text, fm_error *error)
{
    double number;
    const bool is_number = fm_decimal_parse(&number, &r->decimals, text) && !strchr(text, ',');
    number = is_number ? fm_sentinels_screen(&r->sentinels, number) : NAN;
    if (is_number ? fabs(number) > FLT_MAX : !fm_is_missing(text, r->excerpt->settings))
        return FM_REFUSE(error, "\"%.60s\" is not a number that a 32-bit float holds", text);
    *value = (float)number;
    return FM_OK;
}

static fm_status read_label(uint32_t *label, reader *r, const char *text, fm_error *error)
{
    if (text && strchr(text, ','))
        return FM_REFUSE(error, "the row has the labels %.60s, and can have only one", text);

    *label = FM_NO_NAME;
    if (text && r->excerpt->classes->regression) {
        float value;
        FM_TRY(read_number(&value, r, text, error));
        *label = isnan(value) ? FM_NO_NAME : fm_float_to_bits(value);
    } else if (text) {
        FM_TRY(fm_glossary_take(label, &r->labels, text, error));
    }
    return *label == FM_NO_NAME ? FM_REFUSE(error, "the row has no label") : FM_OK;
}

static fm_status fill(reader *r, entry *e, fm_error *error)
{
    const fm_excerpt *excerpt = r->excerpt;
    uint32_t label = 0;
    if (excerpt->classes)
        FM_TRY(read_label(&label, r, e->label, error));
    if (r->rows >= excerpt->limit)
        return FM_OK;
    if (r->rows == fm_stock_room(&r->kept))
        return FM_REFUSE(error, "the file has grown while it was being read");

    const size_t place = r->kept.rows++;
    ((uint32_t *)r->kept.labels.data)[place] = label;
    if (excerpt->group) {
        uint32_t *group = (uint32_t *)r->kept.groups.data + place;
        FM_TRY(fm_glossary_take(group, &r->sites, e->query ? e->query : "", error));
        if (*group == FM_NO_NAME)
            return FM_REFUSE(error, "the row has no qid");
    }
    if (r->kept.has_queries)
        FM_TRY(fm_query_names_take((uint32_t *)r->kept.queries.data + place, &r->queries,
                                   e->query ? e->query : "", error));

    const size_t count = excerpt->columns->count;
    float *values = (float *)r->kept.values.data + place * count;
    const float left_out = (float)fm_sentinels_screen(&r->sentinels, 0);
    for (size_t i = 0; i < count; i++)
        values[i] = left_out;
    while (*e->rest) {
        FM_TRY(next_pair(e, error));
        if (e->index - r->lowest < count)
            FM_TRY(read_number(&values[e->index - r->lowest], r, e->value, error));
    }
    return FM_OK;
}

static fm_status pass(reader *r, fm_status (*visit)(reader *, entry *, fm_error *), fm_error *error)
{
    FM_TRY(fm_lines_seek(r->lines, 1, error));
    for (r->rows = 0;;) {
        fm_line line;
        entry e;
        FM_TRY(fm_lines_next(&line, r->lines, error));
        if (!line.text)
            return FM_OK;
        if (!open_entry(&e, line.text))
            continue;

        FM_TRY_IN(visit(r, &e, error), error, "%s, line %zu", r->excerpt->files.values,
                  line.number);
        r->rows++;
    }
}

static fm_status name_columns(reader *r, fm_error *error)
{
    const size_t stated = r->excerpt->settings->highest_index;
    FM_TRY(fm_refuse_csv_keys(r->excerpt->settings, error));

    for (size_t index = r->lowest; index <= (stated ? stated : r->highest); index++)
        FM_TRY(fm_columns_add(r->excerpt->columns, fm_phrase_of("%zu", index).text, false, error));
    return r->excerpt->columns->count > 0 ? FM_OK : FM_REFUSE(error, "it has no INDEX:VALUE");
}

/* In test rows a higher index is dropped: it was 0 in all training rows, so no model knows it. */
static fm_status check_columns(reader *r, fm_error *error)
{
    const fm_columns *columns = r->excerpt->columns;
    const bool is_foreign = r->excerpt->settings->foreign_label > 0;

    /* To LightGBM an index is a column's number from 0, but scikit-learn drops an unused 0. */
    const size_t lowest = is_foreign ? r->lowest == 1 && r->highest == columns->count
                                     : strcmp(fm_columns_at(columns, 0)->name.text, "0") != 0;
    for (size_t i = 0; i < columns->count; i++) {
        const fm_table_column *column = fm_columns_at(columns, i);
        if (column->categories ||
            (!is_foreign && strcmp(column->name.text, fm_phrase_of("%zu", lowest + i).text) != 0))
            return FM_REFUSE(error, "a LibSVM file cannot give the column \"%s\"; use CSV",
                             column->name.text);
    }

    if (r->lowest < lowest)
        return FM_REFUSE(error, "its indices count from 0, and those of the training data from 1");
    if (r->highest >= lowest + columns->count && !r->excerpt->test)
        return FM_REFUSE(error,
                         "it has the index %zu, and the columns end at %zu; set data.highest_index "
                         "to the highest in any file",
                         r->highest, lowest + columns->count - 1);
    r->lowest = lowest;
    return FM_OK;
}

static fm_status read_table(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    if (excerpt->group && strcmp(excerpt->group, "qid") != 0)
        return FM_REFUSE(error, "data.partition: the rows of %s can be dealt only by \"qid\"",
                         path);

    FM_OWNED(reader) r = {excerpt, .lowest = 1,
                          .labels = {excerpt->classes, excerpt->settings, .labels = true},
                          .sites = {excerpt->groups, .settings = excerpt->settings}};
    FM_TRY(fm_sentinels_read(&r.sentinels, excerpt->settings, error));
    FM_TRY(fm_lines_create(&r.lines, path, error));
    FM_TRY(pass(&r, measure, error));
    if (excerpt->columns->count == 0)
        FM_TRY_IN(name_columns(&r, error), error, "%s", path);
    FM_TRY_IN(check_columns(&r, error), error, "%s", path);

    const size_t rows = fm_min(r.rows, excerpt->limit);
    r.kept.first = fm_table_of(excerpt->columns);
    r.kept.has_groups = excerpt->group != NULL;
    FM_TRY_IN(fm_stock_reserve(&r.kept, rows, rows, error), error, "%s", path);
    FM_TRY(pass(&r, fill, error));

    fm_stock_take(dataset, &r.kept);
    return FM_OK;
}

/* These files go by any name, so the first line that has a pair decides. */
static bool claims(const char *path)
{
    if (fm_is_named_as(path, ".svm") || fm_is_named_as(path, ".libsvm"))
        return true;

    FM_OWNED(fm_lines) *lines = NULL;
    fm_error unused;
    if (fm_lines_create(&lines, path, &unused) != FM_OK)
        return false;

    fm_line line;
    while (fm_lines_next(&line, lines, &unused) == FM_OK && line.text && line.number <= 100) {
        /* As "7,2020 10:30" is a row of CSV. */
        if (fm_is_named_as(path, ".csv") && strpbrk(line.text, ",;|\t"))
            return false;

        entry e;
        if (!open_entry(&e, line.text) || !*e.rest)
            continue;

        double number;
        while (*e.rest)
            if (next_pair(&e, &unused) != FM_OK ||
                (e.pairs == 1 && !fm_decimal_parse(&number, &(fm_decimals){.mark = '.'}, e.value)))
                return false;
        return !e.label || fm_decimal_resembles(e.label);
    }
    return false;
}

const fm_data_format fm_data_format_libsvm = {
    .name = "LibSVM",
    .holds_queries = true,
    .claims = claims,
    .read = read_table,
    .probe = fm_probe_text,
};
