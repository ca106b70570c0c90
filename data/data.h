/* An experiment's data, loaded: training rows, test rows and the classes that they share. */
#ifndef FM_DATA_DATA_H
#define FM_DATA_DATA_H

#include "base/hash.h"
#include "data/classes.h"
#include "data/dataset.h"
#include "data/settings.h"

typedef struct fm_data {
    fm_dataset train;
    fm_dataset test; /* may have no rows */
    size_t classes;  /* 0 in regression and ranking */
    fm_phrase *class_names;
    bool regression; /* labels are numbers, as in ranking too */
    bool ranking;
    fm_scale target;    /* of the label in regression */
    fm_columns columns; /* of a table; else none */
    fm_classes groups;  /* of the training rows, sorted; else none */
    fm_buffer origins;  /* from fm_data_load_test: pictures' paths or kept cells, with zeros */
    bool dealt;         /* its rows are in an order to keep, as `data split` writes them */
    bool test_is_share; /* its test rows are data.test_share of the source's */
    bool settled;       /* its categories and scales are the run's: see survey.h */
} fm_data;

/*
 * The classes are those of the settings, or else all the labels in the files, sorted. That includes
 * rows past the limits, so that a limit never changes the shape of a model.
 *
 * If the data is on nodes, `train` has no rows, and the shape of the test set, or none (of size 0).
 * There may then be fewer than two classes.
 */
FM_CHECKED fm_status fm_data_load(fm_data **out, const fm_data_settings *settings, fm_error *error);

/*
 * One node's own file, whole, as `train`. The classes are those that it holds, which may be one, or
 * with no rows, none. A table is read as `columns`, a list as from fm_columns_write, unless that is
 * NULL. Both it and `settings` may come from anyone: no path in them is opened, and their limits,
 * classes and partition do not apply. Nothing is fetched, not even `path`.
 */
FM_CHECKED fm_status fm_data_load_own(fm_data **out, const char *path,
                                      const fm_data_settings *settings, const json_t *columns,
                                      fm_error *error);

/* Refuses such a file if no settings could make it readable. It reads little of a large table. */
FM_CHECKED fm_status fm_data_probe(const char *path, fm_error *error);

/*
 * Rows to put to a trained model, as `test`: the test rows of the source, or all if it has none. A
 * table is read as `columns`. Labels are numbered by `classes`. If that is NULL, the rows need no
 * labels, and get 0, and neither weights nor queries are read. Either limit applies to them.
 */
FM_CHECKED fm_status fm_data_load_test(fm_data **out, const fm_data_settings *settings,
                                       const json_t *columns, fm_classes *classes, fm_error *error);

void fm_data_destroy(fm_data *data);
FM_DEFINE_CLEANUP(fm_data, fm_data_destroy)

/* For an aggregator, which has no use for them. Their shape and classes stay. */
void fm_data_drop_training(fm_data *data);

/* Makes `classes`, which must include its own, those of `data`. See also fm_data_relabel. */
FM_CHECKED fm_status fm_data_renumber(fm_data *data, const fm_classes *classes, fm_error *error);

/* Swaps its columns with `columns`, which must be alike. Categories that those lack go missing. */
FM_CHECKED fm_status fm_data_adopt_columns(fm_data *data, fm_columns *columns, fm_error *error);

/* Of the rows that were kept, with the names of their columns, classes and sites. */
FM_CHECKED fm_status fm_data_hash(fm_digest *digest, const fm_data *data, fm_error *error);

#endif
