/* The `data` section of an experiment. */
#ifndef FM_DATA_SETTINGS_H
#define FM_DATA_SETTINGS_H

#include "base/options.h"
#include "base/scale.h"
#include "data/csv_settings.h"

typedef enum fm_data_task {
    FM_CLASSIFY = 1,
    FM_REGRESS,
    FM_RANK,
} fm_data_task;

/* Each is 0 where the images themselves decide. */
typedef struct fm_image_settings {
    size_t height;
    size_t width;
    size_t channels;
} fm_image_settings;

typedef struct fm_data_settings {
    const char *source;
    const char *test;
    fm_data_task task;
    size_t limit;
    size_t test_limit;
    double test_share;
    const char *label;
    const char *weight; /* see fm_weight_column */
    const char *query;
    fm_list ignore; /* of const char *, as are the next two */
    fm_list categorical;
    fm_list missing;
    fm_csv_settings csv;
    size_t highest_index;
    bool standardize;
    fm_image_settings images;
    fm_scale normalize; /* with pixels first scaled to 0..1 */
    fm_part partition;
    double holdout;
    fm_list classes; /* of fm_phrase, sorted; none if the labels decide */

    /* No key sets the rest. */
    fm_list keep;           /* of const char *: columns to copy to fm_data's `origins` */
    bool gives_all_to_each; /* node, whatever the partition, since the algorithm needs that */

    /*
     * If it is not 0, the columns are of a model that LightGBM wrote. They go by their places where
     * a file has none of their names, and the label is then in this place, from 1.
     */
    size_t foreign_label;
} fm_data_settings;

extern const fm_option fm_data_options[];

/* const char *: a name, or a whole number as its digits. */
extern const fm_type fm_type_column;

extern const char *const fm_task_names[]; /* ends with NULL */

extern const fm_type fm_type_source;  /* const char *: a name, or a path made absolute */
extern const fm_type fm_type_sites;   /* fm_list of const char *, from one name or a list */
extern const fm_type fm_type_classes; /* fm_list of fm_phrase, sorted */

/* The settings of the partitions that the data itself gives. */
typedef struct fm_grouping {
    const char *column; /* NULL for one group a file */
    const char *test;
    fm_list only; /* of const char *; empty for all */
} fm_grouping;

/* NULL for any other partition. */
const fm_grouping *fm_partition_grouping(const fm_data_settings *settings);

/* The column that the partition goes by; or NULL. */
static inline const char *fm_group_column(const fm_data_settings *settings)
{
    const fm_grouping *grouping = fm_partition_grouping(settings);
    return grouping ? grouping->column : NULL;
}

/* Whether the partition takes the source as a folder with a file or folder for each node. */
static inline bool fm_data_is_by_file(const fm_data_settings *settings)
{
    return fm_partition_grouping(settings) && !fm_group_column(settings);
}

/* Whether data.weight is "none", so that no weights are looked for anywhere. */
bool fm_data_is_unweighted(const fm_data_settings *settings);

/* The column or array that data.weight names; or NULL. */
static inline const char *fm_weight_column(const fm_data_settings *settings)
{
    return fm_data_is_unweighted(settings) ? NULL : settings->weight;
}

/* Whether labels are numbers, and not classes. */
static inline bool fm_data_has_numbers(const fm_data_settings *settings)
{
    return settings->task == FM_REGRESS || settings->task == FM_RANK;
}

/* Whether the source is "nodes": only deployed nodes have the training rows. */
bool fm_data_is_on_nodes(const fm_data_settings *settings);

#endif
