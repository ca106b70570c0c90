/* How the labels are spread over the nodes: see inspection.h. */
#include "base/bits.h"
#include "data/inspection.h"

#include <stdlib.h>

enum {
    RANGES = 6, /* of the label in regression */
    MOST_SURVEYED_NODES = 100000,
    MOST_SURVEYED_ROWS = 20000000, /* binds only where nodes share rows */
    MOST_COUNTS = 5000000,
};

/* In here a range of the label counts as a class. */
typedef struct spread {
    fm_spread_request request;
    size_t classes;
    size_t per_bin;
    float tops[RANGES]; /* the highest label of each range */
    size_t *overall;    /* [classes]: rows */
    size_t *own;        /* [classes]: one node's; all 0 between nodes */
    fm_buffer scratch;
    fm_arena arena;
} spread;

static void spread_cleanup(spread *s)
{
    fm_buffer_cleanup(&s->scratch);
    fm_arena_cleanup(&s->arena);
}

static fm_status find_ranges(spread *s, fm_error *error)
{
    const fm_dataset *train = &s->request.data->train;
    FM_OWNED_MEMORY float *labels = NULL;
    FM_TRY(FM_NEW(labels, train->rows, error));
    memcpy(labels, train->labels, train->rows * sizeof *labels);
    qsort(labels, train->rows, sizeof *labels, fm_compare_floats);

    for (size_t i = 1; i <= RANGES && train->rows > 0; i++) {
        const float top = labels[fm_block_start(train->rows, RANGES, i) - 1];
        if (s->classes == 0 || top > s->tops[s->classes - 1])
            s->tops[s->classes++] = top;
    }
    return FM_OK;
}

static size_t class_of(const spread *s, size_t row)
{
    const uint32_t label = s->request.data->train.labels[row];
    if (!s->request.data->regression)
        return label;

    size_t range = 0;
    while (range + 1 < s->classes && fm_float_from_bits(label) > s->tops[range])
        range++;
    return range;
}

static fm_status begin(spread *s, fm_error *error)
{
    const fm_data *data = s->request.data;
    s->classes = data->classes;
    if (data->regression)
        FM_TRY(find_ranges(s, error));
    s->per_bin = fm_max(fm_divide_up(s->classes, fm_min(s->request.most_bins, FM_MOST_CLASSES)), 1);

    FM_TRY(FM_ARENA_NEW(s->overall, s->classes, &s->arena, error));
    FM_TRY(FM_ARENA_NEW(s->own, s->classes, &s->arena, error));
    for (size_t row = 0; row < data->train.rows; row++)
        s->overall[class_of(s, row)]++;
    return FM_OK;
}

/* The node in `place` of `count` that are spaced evenly. */
static size_t pick(const spread *s, size_t place, size_t count)
{
    return 1 + place * (s->request.nodes - 1) / fm_max(count - 1, 1);
}

static fm_status rows_of(fm_rows *rows, spread *s, size_t node, fm_error *error)
{
    fm_share share;
    FM_TRY(fm_partition_share(&share, &s->scratch, s->request.partition, node, error));
    *rows = share.train;
    rows->count += share.holdout.count;
    return FM_OK;
}

/* How many of the rows would have to change class for an even mix. Costs by rows, not classes. */
static double misplaced(size_t *held, spread *s, fm_rows rows)
{
    for (size_t i = 0; i < rows.count; i++)
        s->own[class_of(s, fm_rows_at(rows, i))]++;

    const double share = (double)rows.count / (double)s->request.data->train.rows;
    double excess = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t label = class_of(s, fm_rows_at(rows, i));
        excess += fmax((double)s->own[label] - share * (double)s->overall[label], 0);
        *held += s->own[label] > 0;
        s->own[label] = 0;
    }
    return excess;
}

static json_t *write_quantiles(size_t *values, size_t count)
{
    qsort(values, count, sizeof *values, fm_compare_sizes);
    return json_pack("{sI sI sI}", "min", (json_int_t)values[0], "median",
                     (json_int_t)values[(count - 1) / 2], "max", (json_int_t)values[count - 1]);
}

static size_t nodes_to_survey(const spread *s)
{
    const size_t count = fm_min(s->request.nodes, MOST_SURVEYED_NODES);
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        const fm_share_size size = fm_partition_size(s->request.partition, pick(s, i, count));
        rows += size.train + size.holdout;
    }

    const size_t most = fm_max(s->request.data->train.rows, MOST_SURVEYED_ROWS);
    return rows <= most ? count : fm_divide_up(count * most, rows);
}

static fm_status survey(json_t **out, spread *s, fm_error *error)
{
    const size_t count = nodes_to_survey(s);
    size_t *sizes;
    size_t *held;
    FM_TRY(FM_ARENA_NEW(sizes, count, &s->arena, error));
    FM_TRY(FM_ARENA_NEW(held, count, &s->arena, error));

    size_t total = 0;
    size_t empty = 0;
    double excess = 0;
    for (size_t i = 0; i < count; i++) {
        fm_rows rows;
        FM_TRY(rows_of(&rows, s, pick(s, i, count), error));
        excess += misplaced(&held[i], s, rows);
        sizes[i] = rows.count;
        total += rows.count;
        empty += rows.count == 0;
    }

    *out = json_pack("{sI sI so so sI sf s[] s[]}", "count", (json_int_t)s->request.nodes,
                     "surveyed", (json_int_t)count, "rows", write_quantiles(sizes, count),
                     "classes", write_quantiles(held, count), "empty", (json_int_t)empty, "skew",
                     excess / (double)fm_max(total, 1), "bins", "listed");
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}

static json_t *write_title(const spread *s, size_t first)
{
    if (s->request.data->regression)
        return json_sprintf("to %.*g", fabsf(s->tops[first]) < 1000 ? 4 : 7, s->tops[first]);

    const fm_phrase *names = s->request.data->class_names;
    const size_t last = fm_min(first + s->per_bin, s->classes) - 1;
    return last > first ? json_sprintf("%s to %s", names[first].text, names[last].text)
                        : json_string(names[first].text);
}

static json_t *write_node(spread *s, size_t node, fm_rows rows)
{
    for (size_t i = 0; i < rows.count; i++)
        s->own[class_of(s, fm_rows_at(rows, i)) / s->per_bin]++;

    FM_OWNED(json_t) *counts = json_array();
    for (size_t bin = 0; bin * s->per_bin < s->classes; s->own[bin++] = 0)
        if (json_array_append_new(counts, json_integer((json_int_t)s->own[bin])) != 0)
            return NULL;

    const fm_classes *groups = &s->request.data->groups;
    const char *group =
        groups->count == s->request.nodes ? fm_classes_names(groups)[node - 1].text : NULL;
    return json_pack("{sI ss? sI sO}", "node", (json_int_t)node, "site", group, "rows",
                     (json_int_t)rows.count, "counts", counts);
}

static fm_status list_nodes(json_t *report, spread *s, fm_error *error)
{
    const size_t count = fm_min(s->request.nodes, s->request.most_listed);
    const size_t bins = fm_divide_up(s->classes, s->per_bin);
    if (count * bins > MOST_COUNTS)
        return FM_REFUSE(error, "%s by %s are over the limit of %s counts; list fewer nodes",
                         fm_text_amount(count, "node").text, fm_text_amount(bins, "class").text,
                         fm_text_count(MOST_COUNTS).text);

    for (size_t first = 0; first < s->classes; first += s->per_bin)
        if (json_array_append_new(json_object_get(report, "bins"), write_title(s, first)) != 0)
            return FM_FAIL(error, "out of memory");

    for (size_t i = 0; i < count; i++) {
        const size_t node = pick(s, i, count);
        fm_rows rows;
        FM_TRY(rows_of(&rows, s, node, error));
        if (json_array_append_new(json_object_get(report, "listed"), write_node(s, node, rows)))
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

fm_status fm_inspect_spread(json_t **out, fm_spread_request request, fm_error *error)
{
    FM_OWNED(spread) s = {.request = request};
    FM_OWNED(json_t) *report = NULL;
    FM_TRY(begin(&s, error));
    FM_TRY(survey(&report, &s, error));
    FM_TRY(list_nodes(report, &s, error));

    *out = FM_MOVE(report);
    return FM_OK;
}
