#include "data/arrays/npz_extras.h"

#include "data/ranking.h"
#include "data/weights.h"

/* The weights or queries of the values, named as those are: w_test beside x_test. */
static size_t find_beside(fm_npz *npz, const char *values, const char *name)
{
    fm_phrase stem = fm_phrase_of("%s", name + (strncmp(name, "train_", 6) == 0 ? 6 : 0));
    if (fm_text_ends_with(stem.text, "_train"))
        stem.text[strlen(stem.text) - strlen("_train")] = '\0';

    const char *part = strcasestr(values, "test") ? "test" : "train";
    size_t found = strcmp(part, "train") == 0 ? fm_npz_find(npz, name) : FM_NO_ARRAY;
    if (found == FM_NO_ARRAY)
        found = fm_npz_find(npz, fm_phrase_of("%.80s_%s", stem.text, part).text);
    return found != FM_NO_ARRAY ? found
                                : fm_npz_find(npz, fm_phrase_of("%s_%.80s", part, stem.text).text);
}

/* The usual names serve also where another is stated, since `data split` writes the first. */
static size_t choose_beside(fm_npz *npz, const char *values, const char *stated,
                            const char *const *usual)
{
    size_t found = stated ? find_beside(npz, values, stated) : FM_NO_ARRAY;
    for (size_t i = 0; found == FM_NO_ARRAY && usual[i] && (i == 0 || !stated); i++)
        found = find_beside(npz, values, usual[i]);
    return found;
}

static fm_status take_weight(void *context, fm_npy_item item, fm_error *error)
{
    fm_dataset *dataset = context;
    if (item.text)
        return FM_REFUSE(error, "it holds texts, and weights are numbers");

    FM_TRY_IN(fm_weight_check((double)item.number, error), error, "row %zu", item.row + 1);
    if (item.row < dataset->rows)
        dataset->weights[item.row] = (float)item.number;
    return FM_OK;
}

static fm_status take_weights(fm_dataset *dataset, const fm_npz_array *array, size_t rows,
                              fm_error *error)
{
    if (array->npy.sizes[0] != rows || fm_npy_count(&array->npy) != rows)
        return FM_REFUSE(error, "expected one weight for each of %s, and found %s",
                         fm_text_amount(rows, "row").text,
                         fm_text_count(fm_npy_count(&array->npy)).text);

    FM_TRY(FM_NEW(dataset->weights, dataset->rows, error));
    return fm_npy_visit(&array->npy, array->source, take_weight, dataset, error);
}

typedef struct querying {
    fm_dataset *dataset;
    fm_query_names names;
    fm_buffer sizes; /* of double */
} querying;

static void querying_cleanup(querying *q)
{
    fm_query_names_cleanup(&q->names);
    fm_buffer_cleanup(&q->sizes);
}

static fm_status take_query(void *context, fm_npy_item item, fm_error *error)
{
    querying *q = context;
    if (item.row >= q->dataset->rows)
        return FM_OK;

    const fm_phrase number = item.text || isnan(item.number) ? fm_phrase_of("%s", "")
                                                             : fm_phrase_of("%.20Lg", item.number);
    FM_TRY_IN(fm_query_names_take(&q->dataset->queries[item.row], &q->names,
                                  item.text ? item.text : number.text, error),
              error, "row %zu", item.row + 1);
    return FM_OK;
}

static fm_status take_size(void *context, fm_npy_item item, fm_error *error)
{
    querying *q = context;
    const double size = item.text ? NAN : (double)item.number;
    FM_TRY(fm_query_size_check(size, error));
    fm_buffer_append(&q->sizes, &size, sizeof size);
    return fm_buffer_check(&q->sizes, error);
}

/* A name for each row, or if the array is shorter, a size for each query. */
static fm_status take_queries(fm_dataset *dataset, const fm_npz_array *array, size_t rows,
                              fm_error *error)
{
    const size_t count = array->npy.sizes[0];
    if (count > rows || fm_npy_count(&array->npy) != count)
        return FM_REFUSE(error, "expected a query for each of %s, or the size of each query",
                         fm_text_amount(rows, "row").text);

    FM_OWNED(querying) q = {.dataset = dataset};
    if (count == rows) {
        FM_TRY(FM_NEW(dataset->queries, dataset->rows, error));
        return fm_npy_visit(&array->npy, array->source, take_query, &q, error);
    }
    FM_TRY(fm_npy_visit(&array->npy, array->source, take_size, &q, error));
    return fm_queries_from_sizes(dataset, q.sizes.data, count, dataset->rows < rows, error);
}

/* A kind of array that may lie beside the values. */
typedef struct extra {
    const char *usual[4];
    fm_status (*take)(fm_dataset *dataset, const fm_npz_array *array, size_t rows, fm_error *error);
} extra;

static const extra WEIGHTS = {{"weight", "sample_weight"}, take_weights};
static const extra QUERIES = {{"query", "qid", "group"}, take_queries};

static fm_status read_extra(fm_dataset *dataset, fm_npz *npz, const fm_npz_array *values,
                            const extra *kind, const char *stated, const char *path,
                            fm_error *error)
{
    const size_t index = choose_beside(npz, values->name.text, stated, kind->usual);
    if (index == FM_NO_ARRAY)
        return FM_OK;

    FM_OWNED(fm_npz_array) array = {0};
    FM_TRY(fm_npz_array_open(&array, npz, index, path, error));
    FM_TRY_IN(kind->take(dataset, &array, values->npy.sizes[0], error), error, "array %s",
              array.name.text);
    FM_TRY_IN(fm_npz_array_finish(&array, error), error, "array %s", array.name.text);
    return FM_OK;
}

fm_status fm_npz_read_extras(fm_dataset *dataset, fm_npz *npz, const fm_npz_array *values,
                             const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    if (fm_excerpt_takes_weights(excerpt))
        FM_TRY(read_extra(dataset, npz, values, &WEIGHTS, excerpt->settings->weight, path, error));
    if (fm_excerpt_takes_queries(excerpt))
        FM_TRY(read_extra(dataset, npz, values, &QUERIES, excerpt->settings->query, path, error));
    return FM_OK;
}
