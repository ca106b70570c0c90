#include "data/rows.h"

#include <string.h>

void fm_dataset_cleanup(fm_dataset *dataset)
{
    fm_free(FM_MOVE(dataset->values));
    fm_free(FM_MOVE(dataset->labels));
    fm_free(FM_MOVE(dataset->weights));
    fm_free(FM_MOVE(dataset->queries));
    fm_free(FM_MOVE(dataset->groups));
    dataset->rows = 0;
}

fm_status fm_dataset_cut(fm_dataset *dataset, size_t limit, fm_error *error)
{
    if (dataset->rows <= limit)
        return FM_OK;

    size_t rows = limit;
    while (rows > 0 && !fm_dataset_starts_query(dataset, rows))
        rows--;
    dataset->rows = rows;
    return rows > 0 ? FM_OK
                    : FM_REFUSE(error,
                                "the first query has more rows than the limit of %zu, and is never "
                                "cut; raise that",
                                limit);
}

static void copy_row(fm_dataset *to, size_t place, const fm_dataset *from, size_t row)
{
    const size_t bytes = fm_dataset_row_bytes(from);
    memmove((char *)to->values + place * bytes, (const char *)from->values + row * bytes, bytes);
    to->labels[place] = from->labels[row];
    if (to->weights && from->weights)
        to->weights[place] = from->weights[row];
    if (to->queries && from->queries)
        to->queries[place] = from->queries[row];
    if (to->groups)
        to->groups[place] = from->groups[row];
}

fm_status fm_dataset_move(fm_dataset *to, fm_dataset *from, const bool *moves, fm_error *error)
{
    size_t moving = 0;
    for (size_t row = 0; row < from->rows; row++)
        moving += moves[row];

    *to = (fm_dataset){.shape = from->shape, .encoding = from->encoding, .columns = from->columns};
    FM_TRY(FM_NEW(to->labels, moving, error));
    if (from->weights)
        FM_TRY(FM_NEW(to->weights, moving, error));
    if (from->queries)
        FM_TRY(FM_NEW(to->queries, moving, error));
    to->values = fm_alloc(moving, fm_dataset_row_bytes(from), error);
    if (!to->values)
        return FM_FAILED;

    size_t kept = 0;
    for (size_t row = 0; row < from->rows; row++)
        copy_row(moves[row] ? to : from, moves[row] ? to->rows++ : kept++, from, row);
    from->rows = kept;
    return FM_OK;
}

void fm_dataset_keep(fm_dataset *dataset, const bool *stays)
{
    size_t kept = 0;
    for (size_t row = 0; row < dataset->rows; row++)
        if (stays[row])
            copy_row(dataset, kept++, dataset, row);
    dataset->rows = kept;
}

/* Where only some parts have weights, the rows of the others weigh 1. */
static fm_status add_weights(fm_stock *stock, const fm_dataset *part, fm_error *error)
{
    const float one = 1;
    stock->has_weights |= part->weights != NULL;
    const size_t plain = stock->rows + (part->weights ? 0 : part->rows);
    for (size_t row = stock->weights.size / sizeof one; stock->has_weights && row < plain; row++)
        fm_buffer_append(&stock->weights, &one, sizeof one);

    if (part->weights)
        fm_buffer_append(&stock->weights, part->weights, part->rows * sizeof one);
    return fm_buffer_check(&stock->weights, error);
}

static fm_status add_queries(fm_stock *stock, const fm_dataset *part, fm_error *error)
{
    const uint32_t *earlier = stock->queries.data;
    const uint32_t first = stock->queries.size > 0 ? earlier[stock->rows - 1] + 1 : 0;
    for (size_t row = 0; part->queries && row < part->rows; row++)
        fm_buffer_append(&stock->queries, &(uint32_t){first + part->queries[row]}, sizeof first);
    return fm_buffer_check(&stock->queries, error);
}

fm_status fm_stock_add(fm_stock *stock, const fm_dataset *part, uint32_t group, fm_error *error)
{
    if (fm_shape_size(stock->first.shape) == 0)
        stock->first = (fm_dataset){
            .shape = part->shape, .encoding = part->encoding, .columns = part->columns};
    if (!fm_shape_equal(part->shape, stock->first.shape) || part->encoding != stock->first.encoding)
        return FM_REFUSE(error, "it has rows of %s in %s, and those before it %s in %s%s",
                         fm_shape_text(part->shape).text, fm_encoding_name(part->encoding),
                         fm_shape_text(stock->first.shape).text,
                         fm_encoding_name(stock->first.encoding),
                         part->shape.flat ? "" : "; data.images can give images one shape");
    if (part->rows > UINT32_MAX - stock->rows)
        return FM_REFUSE(error, "with it there are over %s rows", fm_text_count(UINT32_MAX).text);

    FM_TRY(add_weights(stock, part, error));
    FM_TRY(add_queries(stock, part, error));
    fm_buffer_append(&stock->values, part->values, part->rows * fm_dataset_row_bytes(part));
    fm_buffer_append(&stock->labels, part->labels, part->rows * sizeof *part->labels);
    for (size_t row = 0; row < part->rows; row++)
        fm_buffer_append(&stock->groups, &group, sizeof group);
    stock->rows += part->rows;

    FM_TRY(fm_buffer_check(&stock->values, error));
    FM_TRY(fm_buffer_check(&stock->labels, error));
    return fm_buffer_check(&stock->groups, error);
}

fm_status fm_stock_reserve(fm_stock *stock, size_t needed, size_t wanted, fm_error *error)
{
    const size_t row_bytes = fm_dataset_row_bytes(&stock->first);
    const size_t memory = fm_memory_limit();

    /* A buffer that grows takes at least half as much again, and the test set is a copy. */
    const size_t most = fm_min(memory / 3 * 2 / (row_bytes + 2 * sizeof(uint32_t)), UINT32_MAX);
    if (needed > most)
        return FM_REFUSE(error,
                         "only %s of %s fit in the %s of memory here; set data.limit, or use fewer "
                         "columns",
                         fm_text_amount(most, "row").text, fm_text_bytes(row_bytes).text,
                         fm_text_bytes(memory).text);

    const size_t rows = fm_min(wanted, most);
    FM_TRY(fm_buffer_resize(&stock->values, rows * row_bytes, error));
    FM_TRY(fm_buffer_resize(&stock->labels, rows * sizeof(uint32_t), error));
    if (stock->has_weights)
        FM_TRY(fm_buffer_resize(&stock->weights, rows * sizeof(float), error));
    if (stock->has_queries)
        FM_TRY(fm_buffer_resize(&stock->queries, rows * sizeof(uint32_t), error));
    return stock->has_groups ? fm_buffer_resize(&stock->groups, rows * sizeof(uint32_t), error)
                             : FM_OK;
}

void fm_stock_take(fm_dataset *dataset, fm_stock *stock)
{
    *dataset = stock->first;
    dataset->rows = stock->rows;
    dataset->values = FM_MOVE(stock->values.data);
    dataset->labels = FM_MOVE(stock->labels.data);
    dataset->weights = FM_MOVE(stock->weights.data);
    dataset->queries = FM_MOVE(stock->queries.data);
    dataset->groups = FM_MOVE(stock->groups.data);
}

void fm_stock_cleanup(fm_stock *stock)
{
    fm_buffer_cleanup(&stock->values);
    fm_buffer_cleanup(&stock->labels);
    fm_buffer_cleanup(&stock->groups);
    fm_buffer_cleanup(&stock->weights);
    fm_buffer_cleanup(&stock->queries);
}
