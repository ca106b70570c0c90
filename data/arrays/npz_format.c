/* Data as an .npz file: which of its arrays are the values and the labels. */
#include "data/arrays/npz.h"
#include "data/arrays/npz_extras.h"
#include "data/format.h"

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

/* Places in the archive. */
typedef struct choice {
    size_t values;
    size_t labels;
} choice;

static bool choose_by_name(choice *chosen, fm_npz *npz, const naming *names, bool labelled)
{
    for (; names->values; names++) {
        *chosen = (choice){fm_npz_find(npz, names->values), fm_npz_find(npz, names->labels)};
        if (chosen->values != FM_NO_ARRAY && (chosen->labels != FM_NO_ARRAY || !labelled))
            return true;
    }
    return false;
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
    *chosen = (choice){0, FM_NO_ARRAY};
    if (count == 1 && !labelled && *fm_npz_name(npz, 0).text)
        return FM_OK;
    if (count != 2 || !*fm_npz_name(npz, 0).text || !*fm_npz_name(npz, 1).text)
        return refuse_names(npz, labelled, error);

    FM_OWNED(fm_npz_array) first = {0};
    FM_OWNED(fm_npz_array) second = {0};
    FM_TRY(fm_npz_array_open(&first, npz, 0, path, error));
    FM_TRY(fm_npz_array_open(&second, npz, 1, path, error));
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
    FM_TRY(fm_npy_read_values(dataset, &values->npy, values->source, error));
    return fm_npz_array_finish(values, error);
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
    FM_TRY(fm_npz_array_open(&values, npz, chosen.values, path, error));
    FM_TRY_IN(fm_npy_describe(dataset, &values.npy, excerpt->limit, error), error, "array %s",
              values.name.text);

    if (excerpt->classes) {
        FM_TRY(fm_npz_array_open(&labels, npz, chosen.labels, path, error));
        FM_TRY(check_labels(&labels, &values, error));
        FM_TRY_IN(take_labels(dataset, excerpt->classes, &labels, error), error, "array %s",
                  labels.name.text);
        FM_TRY(fm_npz_read_extras(dataset, npz, &values, excerpt, error));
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
