/* Data as an .npz file: which of its arrays are the values, labels, weights and queries. */
#include "data/arrays/npz.h"
#include "data/format.h"
#include "data/ranking.h"
#include "data/weights.h"

#include <strings.h>

/* The names that arrays usually go by, in any case. The first that a file has are taken. */
typedef struct naming {
    const char *values;
    const char *labels;
} naming;

static const naming training_names[] = {
    {"x", "y"},           {"x_train", "y_train"},           {"train_x", "train_y"},
    {"images", "labels"}, {"train_images", "train_labels"}, {"data", "target"},
    {"data", "labels"},   {"features", "labels"},           {0},
};

static const naming test_names[] = {
    {"x_test", "y_test"},
    {"test_x", "test_y"},
    {"test_images", "test_labels"},
    {0},
};

static const size_t NONE = SIZE_MAX;

/* Places in the archive. */
typedef struct choice {
    size_t values;
    size_t labels;
} choice;

/* NONE also if there are two, such as x and X: to pick one would be a guess. */
static size_t find_array(fm_npz *npz, const char *name)
{
    size_t found = NONE;
    for (size_t i = 0; i < fm_npz_count(npz); i++) {
        if (strcasecmp(fm_npz_name(npz, i).text, name) != 0)
            continue;
        if (found != NONE)
            return NONE;
        found = i;
    }
    return found;
}

static bool choose_by_name(choice *chosen, fm_npz *npz, const naming *names, bool labelled)
{
    for (; names->values; names++) {
        *chosen = (choice){find_array(npz, names->values), find_array(npz, names->labels)};
        if (chosen->values != NONE && (chosen->labels != NONE || !labelled))
            return true;
    }
    return false;
}

static fm_status open_array(fm_npz_array *array, fm_npz *npz, size_t index, const char *path,
                            fm_error *error)
{
    FM_TRY_IN(fm_npz_array_open(array, npz, index, path, error), error, "array %s",
              array->name.text);
    return FM_OK;
}

static fm_status refuse_names(fm_npz *npz, bool labelled, fm_error *error)
{
    enum {
        MOST_SHOWN = 8
    };
    FM_OWNED(fm_buffer) names = {0};
    for (size_t i = 0; i < fm_npz_count(npz) && i < MOST_SHOWN; i++)
        if (*fm_npz_name(npz, i).text)
            fm_buffer_print(&names, "%s%s", names.size > 0 ? ", " : "", fm_npz_name(npz, i).text);
    if (names.size == 0 && fm_npz_count(npz) > 0)
        return FM_REFUSE(error, "it is a zip archive, and not from numpy.savez; if it holds "
                                "pictures or other data, unpack it");

    return FM_REFUSE(error,
                     "expected %s, and found %s%s; save it with numpy.savez(file, x=values%s)",
                     labelled ? "the arrays x and y" : "the array x",
                     names.size > 0 ? fm_buffer_text(&names) : "no arrays",
                     fm_npz_count(npz) > MOST_SHOWN ? ", ..." : "", labelled ? ", y=labels" : "");
}

/* Without known names: of two arrays, the labels are the only one with one dimension. */
static fm_status choose_by_rank(choice *chosen, fm_npz *npz, const char *path, bool labelled,
                                fm_error *error)
{
    const size_t count = fm_npz_count(npz);
    *chosen = (choice){0, NONE};
    if (count == 1 && !labelled && *fm_npz_name(npz, 0).text)
        return FM_OK;
    if (count != 2 || !*fm_npz_name(npz, 0).text || !*fm_npz_name(npz, 1).text)
        return refuse_names(npz, labelled, error);

    FM_OWNED(fm_npz_array) first = {0};
    FM_OWNED(fm_npz_array) second = {0};
    FM_TRY(open_array(&first, npz, 0, path, error));
    FM_TRY(open_array(&second, npz, 1, path, error));
    if ((first.npy.rank == 1) == (second.npy.rank == 1))
        return refuse_names(npz, labelled, error);

    *chosen = first.npy.rank == 1 ? (choice){1, 0} : (choice){0, 1};
    return FM_OK;
}

static fm_status choose(choice *chosen, fm_npz *npz, const fm_excerpt *excerpt, fm_error *error)
{
    const bool labelled = excerpt->classes != NULL;
    if (excerpt->test && choose_by_name(chosen, npz, test_names, labelled))
        return FM_OK;
    if (choose_by_name(chosen, npz, training_names, labelled))
        return FM_OK;
    return choose_by_rank(chosen, npz, excerpt->files.values, labelled, error);
}

static fm_status check_labels(const fm_npz_array *labels, const fm_npz_array *values,
                              fm_error *error)
{
    const size_t rows = labels->npy.sizes[0];
    if (rows != values->npy.sizes[0])
        return FM_REFUSE(error, "array %s has %s, but array %s has %s", values->name.text,
                         fm_text_amount(values->npy.sizes[0], "row").text, labels->name.text,
                         fm_text_amount(rows, "label").text);
    if (fm_npy_count(&labels->npy) != rows)
        return FM_REFUSE(error,
                         "array %s: expected one label a row, and found %zu values; if they are "
                         "one-hot, save their argmax(1)",
                         labels->name.text, fm_npy_count(&labels->npy) / rows);
    return FM_OK;
}

static fm_status take_labels(fm_dataset *dataset, fm_classes *classes, const fm_npz_array *labels,
                             fm_error *error)
{
    FM_TRY(fm_npy_read_labels(dataset, classes, &labels->npy, labels->source, error));
    return fm_npz_array_finish(labels, error);
}

static fm_status take_values(fm_dataset *dataset, const fm_npz_array *values, fm_error *error)
{
    dataset->values = fm_alloc(dataset->rows, fm_dataset_row_bytes(dataset), error);
    if (!dataset->values)
        return FM_FAILED;

    FM_TRY(fm_npy_read_values(dataset, &values->npy, values->source, error));
    return fm_npz_array_finish(values, error);
}

/* The weights or queries of the values, named as those are: w_test beside x_test. */
static size_t find_beside(fm_npz *npz, const char *values, const char *name)
{
    fm_phrase stem = fm_phrase_of("%s", name + (strncmp(name, "train_", 6) == 0 ? 6 : 0));
    if (fm_text_ends_with(stem.text, "_train"))
        stem.text[strlen(stem.text) - strlen("_train")] = '\0';

    const char *part = strcasestr(values, "test") ? "test" : "train";
    size_t found = strcmp(part, "train") == 0 ? find_array(npz, name) : NONE;
    if (found == NONE)
        found = find_array(npz, fm_phrase_of("%.80s_%s", stem.text, part).text);
    return found != NONE ? found : find_array(npz, fm_phrase_of("%s_%.80s", part, stem.text).text);
}

/* The usual names serve also where another is stated, since `data split` writes the first. */
static size_t choose_beside(fm_npz *npz, const char *values, const char *stated,
                            const char *const *usual)
{
    size_t found = stated ? find_beside(npz, values, stated) : NONE;
    for (size_t i = 0; found == NONE && usual[i] && (i == 0 || !stated); i++)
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

static fm_status read_asides(fm_dataset *dataset, fm_npz *npz, const fm_npz_array *values,
                             const fm_excerpt *excerpt, fm_error *error)
{
    const struct {
        bool is_wanted;
        const char *stated;
        const char *usual[4];
        fm_status (*take)(fm_dataset *, const fm_npz_array *, size_t, fm_error *);
    } asides[] = {
        {fm_excerpt_takes_weights(excerpt),
         excerpt->settings->weight,
         {"weight", "sample_weight"},
         take_weights},
        {fm_excerpt_takes_queries(excerpt),
         excerpt->settings->query,
         {"query", "qid", "group"},
         take_queries},
    };

    for (size_t i = 0; i < FM_COUNT(asides); i++) {
        const size_t index =
            choose_beside(npz, values->name.text, asides[i].stated, asides[i].usual);
        if (!asides[i].is_wanted || index == NONE)
            continue;

        FM_OWNED(fm_npz_array) array = {0};
        FM_TRY(open_array(&array, npz, index, excerpt->files.values, error));
        FM_TRY_IN(asides[i].take(dataset, &array, values->npy.sizes[0], error), error, "array %s",
                  array.name.text);
        FM_TRY_IN(fm_npz_array_finish(&array, error), error, "array %s", array.name.text);
    }
    return FM_OK;
}

/* The values come last, so that all else is refused before their memory and time are spent. */
static fm_status read_arrays(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    FM_OWNED(fm_npz) *npz = NULL;
    choice chosen;
    FM_TRY(fm_npz_open(&npz, path, error));
    FM_TRY(choose(&chosen, npz, excerpt, error));

    FM_OWNED(fm_npz_array) values = {0};
    FM_OWNED(fm_npz_array) labels = {0};
    FM_TRY(open_array(&values, npz, chosen.values, path, error));
    FM_TRY_IN(fm_npy_describe(dataset, &values.npy, excerpt->limit, error), error, "array %s",
              values.name.text);
    FM_TRY(FM_NEW(dataset->labels, dataset->rows, error));

    if (excerpt->classes) {
        FM_TRY(open_array(&labels, npz, chosen.labels, path, error));
        FM_TRY(check_labels(&labels, &values, error));
        FM_TRY_IN(take_labels(dataset, excerpt->classes, &labels, error), error, "array %s",
                  labels.name.text);
        FM_TRY(read_asides(dataset, npz, &values, excerpt, error));
    }
    FM_TRY_IN(take_values(dataset, &values, error), error, "array %s", values.name.text);
    return FM_OK;
}

static fm_status read_file(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    FM_TRY_IN(read_arrays(dataset, excerpt, error), error, "%s", excerpt->files.values);
    return FM_OK;
}

/* What is wrong with a file that does not open is told when it is read. */
static bool holds_test(const char *path)
{
    FM_OWNED(fm_npz) *npz = NULL;
    fm_error unused;
    choice chosen;
    return fm_npz_open(&npz, path, &unused) == FM_OK &&
           choose_by_name(&chosen, npz, training_names, true) &&
           choose_by_name(&chosen, npz, test_names, true);
}

static fm_status read_columns(fm_columns *columns, const char *path, fm_error *error)
{
    const size_t limit = 16 << 20;
    FM_OWNED(fm_npz) *npz = NULL;
    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_npz_open(&npz, path, error));
    FM_TRY(fm_npz_read_member(&text, npz, FM_NPZ_COLUMNS, limit, error));
    if (text.size == 0)
        return FM_OK;

    FM_OWNED(json_t) *list = NULL;
    FM_TRY_IN(fm_json_parse(&list, fm_buffer_bytes(&text), error), error, FM_NPZ_COLUMNS);
    FM_TRY_IN(fm_columns_read(columns, list, error), error, FM_NPZ_COLUMNS);
    return FM_OK;
}

const fm_data_format fm_data_format_npz = {
    .name = "NumPy archive",
    .suffix = ".npz",
    .magic = "PK\3\4",
    .holds_queries = true,
    .is_dealt = true,
    .read = read_file,
    .holds_test = holds_test,
    .read_columns = read_columns,
};
