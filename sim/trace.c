#include "sim/trace.h"

#include "algorithms/devices.h"
#include "data/csv.h"
#include "data/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The columns are the traits, and then these. */
enum {
    TIME = FM_TRAITS,
    NODE,
    COLUMNS,
    UNNAMED = COLUMNS, /* as a spreadsheet leaves beside a table */
};

/* A rate may be 0 here, as in a measured outage: the work waits for the next row. */
static const struct {
    const char *name;
    double max;
} columns[COLUMNS] = {
    [FM_TRAIT_ONLINE] = {"online", 1},
    [FM_TRAIT_SPEED] = {"speed", FM_FASTEST_RATE},
    [FM_TRAIT_BANDWIDTH] = {"bandwidth", FM_FASTEST_RATE},
    [FM_TRAIT_UPLINK] = {"uplink", FM_FASTEST_RATE},
    [FM_TRAIT_LATENCY] = {"latency", FM_LONGEST_LATENCY},
    [FM_TRAIT_DROPOUT] = {"dropout", 1},
    [TIME] = {"time", 1e9},
    [NODE] = {"node", INFINITY},
};

typedef struct entry {
    double cells[COLUMNS]; /* NaN where empty */
    size_t line;
} entry;

struct fm_trace {
    fm_buffer entries; /* by node, and then by time */
    size_t count;
    fm_digest digest;
};

/* What a row is read by. */
typedef struct layout {
    size_t nodes;
    fm_buffer column_of; /* a byte for each field */
    fm_decimals decimals;
} layout;

static void layout_cleanup(layout *table)
{
    fm_buffer_cleanup(&table->column_of);
}

static size_t column_named(const char *name)
{
    for (size_t column = 0; column < COLUMNS; column++)
        if (strcasecmp(columns[column].name, name) == 0)
            return column;
    return UNNAMED;
}

static fm_status refuse_column(const char *name, fm_error *error)
{
    fm_guess guess = {.given = name};
    for (size_t column = 0; column < COLUMNS; column++)
        fm_guess_offer(&guess, columns[column].name);
    return FM_REFUSE_UNKNOWN(error, &guess, "column");
}

static fm_status read_header(layout *table, fm_csv_row row, fm_error *error)
{
    size_t known = 0;
    for (size_t i = 0; i < row.count; i++)
        known += column_named(row.fields[i]) != UNNAMED;
    if (known == 0)
        return FM_REFUSE(error, "the first row must name the columns, such as node,time,speed, "
                                "with no title or comment above it");

    bool named[COLUMNS + 1] = {0};
    for (size_t i = 0; i < row.count; i++) {
        const size_t column = column_named(row.fields[i]);
        if (column == UNNAMED && *row.fields[i])
            return refuse_column(row.fields[i], error);
        if (column != UNNAMED && named[column])
            return FM_REFUSE(error, "two columns are named \"%s\"; keep one", row.fields[i]);

        named[column] = true;
        fm_put_u8(&table->column_of, column);
    }

    if (!named[NODE])
        return FM_REFUSE(error, "there is no column \"node\"; add one that says whose each row is");
    return fm_buffer_check(&table->column_of, error);
}

static fm_status read_online(double *value, const char *text, fm_error *error)
{
    static const char *const words[][2] = {
        {"0", "1"},    {"0.0", "1.0"}, {"false", "true"},
        {"no", "yes"}, {"off", "on"},  {"offline", "online"},
    };
    for (size_t i = 0; i < FM_COUNT(words); i++) {
        const bool online = strcasecmp(text, words[i][1]) == 0;
        if (online || strcasecmp(text, words[i][0]) == 0) {
            *value = online;
            return FM_OK;
        }
    }
    return FM_REFUSE(error, "expected 1 or 0, true or false, or yes or no, not \"%.60s\"", text);
}

static fm_status read_cell(double *value, layout *table, size_t column, const char *text,
                           fm_error *error)
{
    if (column == FM_TRAIT_ONLINE)
        return read_online(value, text, error);
    FM_TRY(fm_decimal_read(value, &table->decimals, text, error));

    if (column == NODE && (*value < 1 || *value > (double)table->nodes || *value != floor(*value)))
        return FM_REFUSE(error, "there is no node %s; nodes count from 1 to %zu", text,
                         table->nodes);
    if (*value < 0 || *value > columns[column].max)
        return FM_REFUSE(error, "expected a number from 0 to %g, not %s", columns[column].max,
                         text);

    /* Dividing by -0 would turn the clock back. */
    *value = fabs(*value);
    return FM_OK;
}

static fm_status read_entry(entry *out, layout *table, fm_csv_row row, fm_error *error)
{
    *out = (entry){.line = row.line};
    for (size_t trait = 0; trait < FM_TRAITS; trait++)
        out->cells[trait] = NAN;

    for (size_t i = 0; i < row.count; i++) {
        const size_t column = ((const uint8_t *)table->column_of.data)[i];
        const char *text = row.fields[i];

        if (!*text && (column == NODE || column == TIME))
            return FM_REFUSE(error, "%s is empty; every row needs its own", columns[column].name);
        if (!*text)
            continue;
        if (column == UNNAMED)
            return FM_REFUSE(error, "column %zu holds \"%.60s\" and has no name; name or remove it",
                             i + 1, text);
        FM_TRY_IN(read_cell(&out->cells[column], table, column, text, error), error, "%s",
                  columns[column].name);
    }
    return FM_OK;
}

static fm_status read_entries(fm_trace *trace, const char *path, size_t nodes, fm_error *error)
{
    FM_OWNED(fm_csv) *csv = NULL;
    FM_TRY(fm_csv_create(&csv, path, (fm_csv_options){0}, error));

    FM_OWNED(layout) table = {.nodes = nodes};
    fm_csv_row row;
    FM_TRY(fm_csv_next(&row, csv, error));
    FM_TRY_IN(read_header(&table, row, error), error, "%s, line %zu", path, row.line);

    FM_TRY(fm_csv_next(&row, csv, error));
    for (; row.count > 0; trace->count++) {
        entry read;
        FM_TRY_IN(read_entry(&read, &table, row, error), error, "%s, line %zu", path, row.line);
        fm_buffer_append(&trace->entries, &read, sizeof read);
        FM_TRY(fm_csv_next(&row, csv, error));
    }

    if (trace->count == 0)
        return FM_REFUSE(error, "%s has no rows below its header; add some, or leave it out", path);
    return fm_buffer_check(&trace->entries, error);
}

static bool is_after(const entry *one, double node, double time)
{
    return one->cells[NODE] != node ? one->cells[NODE] > node : one->cells[TIME] > time;
}

static int by_node_and_time(const void *a, const void *b)
{
    const entry *one = a;
    const entry *other = b;
    const int order = is_after(one, other->cells[NODE], other->cells[TIME]) -
                      is_after(other, one->cells[NODE], one->cells[TIME]);
    return order ? order : fm_compare(one->line, other->line);
}

/* Sorts the entries and fills their empty cells, so that one search answers any question. */
static fm_status settle(fm_trace *trace, const char *path, fm_error *error)
{
    entry *entries = trace->entries.data;
    qsort(entries, trace->count, sizeof *entries, by_node_and_time);

    for (size_t i = 1; i < trace->count; i++) {
        const entry *before = &entries[i - 1];
        double *cells = entries[i].cells;
        if (cells[NODE] != before->cells[NODE])
            continue;
        if (cells[TIME] == before->cells[TIME])
            return FM_REFUSE(error,
                             "%s, line %zu: node %.0f already has a row for time %.15g, on line "
                             "%zu; merge the two",
                             path, entries[i].line, cells[NODE], cells[TIME], before->line);

        for (size_t trait = 0; trait < FM_TRAITS; trait++)
            if (isnan(cells[trait]))
                cells[trait] = before->cells[trait];
    }

    /* Where a row stood is no part of what it says. */
    for (size_t i = 0; i < trace->count; i++)
        entries[i].line = 0;
    const fm_bytes said = fm_buffer_bytes(&trace->entries);
    return fm_hash(&trace->digest, &said, 1, error);
}

fm_status fm_trace_create(fm_trace **out, const char *path, size_t nodes, fm_error *error)
{
    FM_OWNED(fm_trace) *trace = NULL;
    FM_TRY(FM_NEW(trace, 1, error));
    if (path) {
        FM_TRY(read_entries(trace, path, nodes, error));
        FM_TRY(settle(trace, path, error));
    }

    *out = FM_MOVE(trace);
    return FM_OK;
}

void fm_trace_destroy(fm_trace *trace)
{
    if (!trace)
        return;

    fm_buffer_cleanup(&trace->entries);
    fm_free(trace);
}

fm_digest fm_trace_digest(const fm_trace *trace)
{
    return trace->digest;
}

fm_conditions fm_trace_at(const fm_trace *trace, size_t node, double time)
{
    const entry *entries = trace->entries.data;
    size_t next = 0;
    for (size_t end = trace->count; next < end;) {
        const size_t middle = next + (end - next) / 2;
        if (is_after(&entries[middle], (double)node, time))
            end = middle;
        else
            next = middle + 1;
    }

    const bool has_begun = next > 0 && entries[next - 1].cells[NODE] == (double)node;
    const bool goes_on = next < trace->count && entries[next].cells[NODE] == (double)node;

    fm_conditions conditions = {.until = goes_on ? entries[next].cells[TIME] : INFINITY};
    for (size_t trait = 0; trait < FM_TRAITS; trait++)
        conditions.traits[trait] = has_begun ? entries[next - 1].cells[trait] : NAN;
    return conditions;
}
