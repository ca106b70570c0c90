#include "data/ranking.h"

#include "base/bits.h"
#include "data/side_file.h"

fm_status fm_query_names_take(uint32_t *number, fm_query_names *names, const char *name,
                              fm_error *error)
{
    if (!*name)
        return FM_REFUSE(error, "the row has no query; fill it in or drop the row");

    if (strcmp(name, fm_buffer_text(&names->latest)) != 0) {
        if (json_object_get(names->seen, name))
            return FM_REFUSE(error,
                             "the query \"%.60s\" comes back after other queries; sort the rows by "
                             "their queries, or if it is another one, rename it",
                             name);

        names->seen = names->seen ? names->seen : json_object();
        if (json_object_set_nocheck(names->seen, name, json_true()) != 0)
            return FM_FAIL(error, "out of memory");
        FM_TRY(fm_buffer_assign(&names->latest, fm_bytes_of(name), error));
    }
    *number = (uint32_t)json_object_size(names->seen) - 1;
    return FM_OK;
}

void fm_query_names_cleanup(fm_query_names *names)
{
    json_decref(names->seen);
    fm_buffer_cleanup(&names->latest);
}

fm_status fm_query_size_check(double size, fm_error *error)
{
    if (size >= 0 && size <= UINT32_MAX && size == floor(size))
        return FM_OK;
    return FM_REFUSE(error, "expected the number of rows in a query, and not %g", size);
}

fm_status fm_queries_from_sizes(fm_dataset *dataset, const double *sizes, size_t count,
                                bool has_more, fm_error *error)
{
    FM_TRY(FM_NEW(dataset->queries, dataset->rows, error));
    size_t total = 0;
    uint32_t query = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t end = total + (size_t)sizes[i];
        for (size_t row = total; row < fm_min(end, dataset->rows); row++)
            dataset->queries[row] = query;
        query += end > total;
        total = end;
    }

    if (total < dataset->rows || (total > dataset->rows && !has_more))
        return FM_REFUSE(error,
                         "its queries add up to %s, but the data has %s%s; give the number of rows "
                         "in each query, in their order",
                         fm_text_amount(total, "row").text, has_more ? "at least " : "",
                         fm_text_count(dataset->rows).text);
    return FM_OK;
}

static fm_status read_beside(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    if (fm_excerpt_is_second_part(excerpt))
        return FM_REFUSE(error, "the test rows of %s have no queries; add an array query_test",
                         path);

    FM_OWNED(fm_side_file) side = {0};
    FM_TRY(fm_side_file_read(&side, path, FM_QUERY_SUFFIX, fm_query_size_check, error));
    if (side.path.size == 0 && dataset->rows > 0)
        return FM_REFUSE(error,
                         "%s has no queries, which ranking needs; name their column in data.query, "
                         "or put their sizes in %s" FM_QUERY_SUFFIX,
                         path, path);

    FM_TRY_IN(fm_queries_from_sizes(dataset, side.numbers.data, side.count,
                                    dataset->rows == excerpt->limit, error),
              error, "%s", fm_buffer_text(&side.path));
    return FM_OK;
}

static fm_status check_row(const fm_dataset *dataset, size_t row, fm_error *error)
{
    const float label = fm_float_from_bits(dataset->labels[row]);
    if (!(label >= 0 && label < FM_RELEVANCES && label == floorf(label)))
        return FM_REFUSE(error, "the label is %g, and a relevance is a whole number from 0 to %d",
                         label, FM_RELEVANCES - 1);

    if (row > 0 && dataset->groups && dataset->queries[row] == dataset->queries[row - 1] &&
        dataset->groups[row] != dataset->groups[row - 1])
        return FM_REFUSE(error, "its query has rows at two sites, and cannot be split over nodes; "
                                "correct it, or choose another data.partition");
    return FM_OK;
}

fm_status fm_queries_complete(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    if (!fm_excerpt_takes_queries(excerpt))
        return FM_OK;
    if (!dataset->queries)
        FM_TRY(read_beside(dataset, excerpt, error));

    for (size_t row = 0; row < dataset->rows; row++)
        FM_TRY_IN(check_row(dataset, row, error), error, "%s, row %zu", excerpt->files.values,
                  row + 1);
    return FM_OK;
}
