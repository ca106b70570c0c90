#include "data/survey.h"

#include "base/bits.h"
#include "data/schema.h"

#include <float.h>

typedef struct moments {
    double count;
    double mean;
    double squares; /* of the deviations from the mean */
} moments;

struct fm_survey {
    fm_columns columns; /* with the categories so far */
    bool regression;
    moments *all;  /* for each column, and then the label */
    moments *node; /* the same, of the node that is being added */
};

bool fm_survey_is_needed(const json_t *schema)
{
    return json_is_array(json_object_get(schema, "columns")) ||
           json_is_object(json_object_get(schema, "target"));
}

fm_status fm_survey_create(fm_survey **out, const json_t *schema, fm_error *error)
{
    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(FM_NEW(survey, 1, error));
    survey->regression = json_is_object(json_object_get(schema, "target")) &&
                         !json_is_true(json_object_get(schema, "ranking"));

    const json_t *columns = json_object_get(schema, "columns");
    if (json_is_array(columns))
        FM_TRY(fm_columns_read(&survey->columns, columns, error));
    FM_TRY(FM_NEW(survey->all, survey->columns.count + 1, error));
    FM_TRY(FM_NEW(survey->node, survey->columns.count + 1, error));

    *out = FM_MOVE(survey);
    return FM_OK;
}

void fm_survey_destroy(fm_survey *survey)
{
    if (!survey)
        return;

    fm_columns_cleanup(&survey->columns);
    fm_free(survey->all);
    fm_free(survey->node);
    fm_free(survey);
}

static void merge(moments *into, moments more)
{
    const double count = into->count + more.count;
    const double step = more.mean - into->mean;
    if (into->count == 0 || more.count == 0) {
        *into = into->count == 0 ? more : *into;
        return;
    }

    into->squares += more.squares + step * step * (into->count * more.count / count);
    into->mean += step * (more.count / count);
    into->count = count;
}

/* The same for one value, as Welford (1962) has it. */
static void add_value(moments *into, double value)
{
    const double step = value - into->mean;
    into->mean += step / ++into->count;
    into->squares += step * (value - into->mean);
}

static fm_status add_row(fm_survey *survey, const fm_dataset *dataset, size_t row, fm_error *error)
{
    const size_t count = survey->columns.count;
    for (size_t i = 0; i < count; i++) {
        fm_table_column *column = fm_columns_at(&survey->columns, i);
        float value = ((const float *)dataset->values)[row * count + i];
        if (isnan(value))
            continue;

        const fm_classes *own = fm_columns_at(dataset->columns, i)->categories;
        if (own)
            FM_TRY(
                fm_column_take(&value, column, fm_classes_names(own)[(size_t)value].text, error));
        else
            add_value(&survey->node[i], value);
    }

    if (survey->regression)
        add_value(&survey->node[count], fm_float_from_bits(dataset->labels[row]));
    return FM_OK;
}

fm_status fm_survey_add_rows(fm_survey *survey, fm_rows rows, fm_error *error)
{
    const size_t count = survey->columns.count + 1;
    memset(survey->node, 0, count * sizeof *survey->node);
    for (size_t place = 0; place < rows.count; place++) {
        fm_rows_prefetch(rows, fm_min(place + 8, rows.count - 1));
        FM_TRY(add_row(survey, rows.dataset, fm_rows_at(rows, place), error));
    }

    for (size_t i = 0; i < count; i++)
        merge(&survey->all[i], survey->node[i]);
    return FM_OK;
}

fm_status fm_survey_add_nodes(fm_survey *survey, const fm_partition *partition, size_t nodes,
                              fm_error *error)
{
    FM_OWNED(fm_buffer) scratch = {0};
    for (size_t node = 1; node <= nodes; node++) {
        fm_share share;
        FM_TRY(fm_partition_share(&share, &scratch, partition, node, error));
        FM_TRY(fm_survey_add_rows(survey, share.train, error));
    }
    return FM_OK;
}

/* NULL for a column of numbers, and for the label. */
static fm_classes *categories_at(const fm_survey *survey, size_t index)
{
    return index < survey->columns.count ? fm_columns_at(&survey->columns, index)->categories
                                         : NULL;
}

/* A list with a list for each column and for the label: of its categories, or of three numbers. */
json_t *fm_survey_write(const fm_survey *survey)
{
    FM_OWNED(json_t) *list = json_array();
    for (size_t i = 0; i <= survey->columns.count; i++) {
        const fm_classes *categories = categories_at(survey, i);
        const moments m = survey->all[i];
        json_t *item = categories
                           ? fm_classes_write(fm_classes_names(categories), categories->count)
                           : json_pack("[fff]", m.count, m.mean, m.squares);
        if (json_array_append_new(list, item) != 0)
            return NULL;
    }
    return FM_MOVE(list);
}

static fm_status add_categories(fm_table_column *column, const json_t *list, fm_error *error)
{
    FM_OWNED(fm_classes) theirs = {.noun = "category"};
    FM_TRY(fm_classes_read(&theirs, list, error));
    for (size_t i = 0; i < theirs.count; i++) {
        float unused;
        FM_TRY(fm_column_take(&unused, column, fm_classes_names(&theirs)[i].text, error));
    }
    return FM_OK;
}

static fm_status add_moments(moments *into, json_t *list, fm_error *error)
{
    moments m;
    if (json_unpack(list, "[FFF!]", &m.count, &m.mean, &m.squares) != 0 || m.count < 0 ||
        m.count > UINT32_MAX || fabs(m.mean) > FLT_MAX || m.squares < 0 || m.squares > 1e90)
        return FM_REFUSE(error, "the statistics of its data are damaged");
    merge(into, m);
    return FM_OK;
}

fm_status fm_survey_add_written(fm_survey *survey, const json_t *written, fm_error *error)
{
    if (json_array_size(written) != survey->columns.count + 1)
        return FM_REFUSE(error, "the statistics of its data are damaged");

    for (size_t i = 0; i <= survey->columns.count; i++) {
        json_t *item = json_array_get(written, i);
        FM_TRY(categories_at(survey, i)
                   ? add_categories(fm_columns_at(&survey->columns, i), item, error)
                   : add_moments(&survey->all[i], item, error));
    }
    return FM_OK;
}

/* No weight has learnt what to make of such a column, so any value in it is to come to nothing. */
static const fm_scale NEVER_SEEN = {0, 1e30};

/* What never varies keeps its size. */
static fm_scale scale_of(moments m)
{
    const double std = m.count > 0 ? sqrt(m.squares / m.count) : 0;
    return (fm_scale){m.mean, std > 0 ? std : 1};
}

fm_status fm_survey_check(const fm_survey *survey, fm_error *error)
{
    for (size_t i = 0; i < survey->columns.count; i++) {
        const fm_table_column *column = fm_columns_at(&survey->columns, i);
        if (column->categories && column->categories->count > FM_MOST_ENCODED_CATEGORIES)
            return FM_REFUSE(error,
                             "the column \"%s\" has %s categories, and the limit is %s; if it is "
                             "an identifier or free text, list it in data.ignore",
                             column->name.text, fm_text_count(column->categories->count).text,
                             fm_text_count(FM_MOST_ENCODED_CATEGORIES).text);
    }
    return FM_OK;
}

fm_status fm_survey_conclude(json_t *schema, fm_survey *survey, bool standardize, fm_error *error)
{
    fm_columns *columns = &survey->columns;
    FM_TRY(fm_survey_check(survey, error));
    for (size_t i = 0; i < columns->count; i++) {
        fm_table_column *column = fm_columns_at(columns, i);
        if (column->categories)
            FM_TRY(fm_classes_sort(column->categories, error));
        else if (survey->all[i].count == 0)
            column->scale = NEVER_SEEN;
        else if (standardize)
            column->scale = scale_of(survey->all[i]);
    }
    if (columns->count > 0 && fm_columns_width(columns) == 0)
        return FM_REFUSE(error, "no column has a value in any training row");

    bool failed = columns->count > 0 &&
                  json_object_set_new(schema, "columns", fm_columns_write(columns, true)) != 0;
    failed |= survey->regression &&
              json_object_set_new(schema, "target",
                                  fm_scale_write(scale_of(survey->all[columns->count]))) != 0;
    return failed ? FM_FAIL(error, "out of memory") : FM_OK;
}

fm_status fm_survey_settle(fm_data *data, const fm_partition *partition, size_t nodes,
                           bool standardize, fm_error *error)
{
    FM_OWNED(json_t) *schema = fm_schema_write(data);
    if (!fm_survey_is_needed(schema))
        return schema ? FM_OK : FM_FAIL(error, "out of memory");

    FM_OWNED(fm_survey) *survey = NULL;
    FM_TRY(fm_survey_create(&survey, schema, error));
    FM_TRY(fm_survey_add_nodes(survey, partition, nodes, error));
    FM_TRY(fm_survey_conclude(schema, survey, standardize, error));
    return fm_data_relabel(data, schema, error);
}
