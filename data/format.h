/* What a format of data files implements. A new one is one file, and one line in format.c. */
#ifndef FM_DATA_FORMAT_H
#define FM_DATA_FORMAT_H

#include "data/classes.h"
#include "data/dataset.h"
#include "data/locate.h"
#include "data/settings.h"

/* What to read. */
typedef struct fm_excerpt {
    fm_file_pair files;
    bool test;           /* of a file that holds both, the test rows and not the training rows */
    size_t channels;     /* of the training images, which test pictures are to match; or 0 */
    size_t limit;        /* the rows to keep, the first ones */
    fm_classes *classes; /* takes the labels of all rows, kept or not; NULL to read none */
    const fm_data_settings *settings; /* may come from a peer, so no path in it is to be opened */

    /*
     * For formats with named columns, which point the data set at this. If it is empty they fill
     * it. If not, they read just its columns, found by name and each as the kind that it is, and
     * add any new categories. Flat rows of floats from other formats are matched to it afterwards.
     */
    fm_columns *columns;
    const char *group;  /* if set, this column is no input, and fills the data set's `groups` */
    fm_classes *groups; /* takes the values of that column */
    fm_buffer *origins; /* if set, takes each row's path or kept cells, each with its zero */
} fm_excerpt;

typedef struct fm_data_format {
    const char *name; /* for people */
    const char *suffix;
    const char *magic;  /* how its files start, whatever their names */
    bool holds_queries; /* it may, and only a reading shows whether it does */
    bool is_dealt;      /* a node keeps its rows in their order, as `data split` writes this */

    /* Optional: whether a file or folder is of this format, where suffix and magic cannot tell. */
    bool (*claims)(const char *path);

    /* Labels that are not read are 0. The caller frees `dataset`, also after a failure. */
    fm_status (*read)(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error);

    /* Optional: puts the path of a second file, which has the labels, in the empty `labels`. */
    fm_status (*find_labels)(fm_buffer *labels, const char *path, fm_error *error);

    /* For fm_data_probe, where even one row cannot be read without the settings; else NULL. */
    fm_status (*probe)(const char *path, fm_error *error);

    /* Optional: whether the file has test rows besides its training rows. */
    bool (*holds_test)(const char *path);

    /* Optional, for arrays: fills the empty `columns` if the file says what its are. */
    fm_status (*read_columns)(fm_columns *columns, const char *path, fm_error *error);
} fm_data_format;

extern const fm_data_format fm_data_format_cifar;
extern const fm_data_format fm_data_format_pictures;
extern const fm_data_format fm_data_format_npy;
extern const fm_data_format fm_data_format_csv;
extern const fm_data_format fm_data_format_idx;
extern const fm_data_format fm_data_format_npz;
extern const fm_data_format fm_data_format_libsvm;

/* Never NULL: what nothing else claims is taken for IDX, whose files go by many names. */
const fm_data_format *fm_data_format_of(const char *path);

/* Whether its rows are the test part of a file that has training rows too. */
bool fm_excerpt_is_second_part(const fm_excerpt *excerpt);

/* Whether `path` ends in `suffix`, in any case, and with or without ".gz" after it. */
bool fm_is_named_as(const char *path, const char *suffix);

/* As rank.train and rank.test are. Such a table has its label first, unless a header says. */
bool fm_is_named_for_lightgbm(const char *path);

/* The probe of formats that are text. */
FM_CHECKED fm_status fm_probe_text(const char *path, fm_error *error);

/* For formats that take every column as numbers: refuses settings that ask for more. */
FM_CHECKED fm_status fm_refuse_csv_keys(const fm_data_settings *settings, fm_error *error);

/*
 * For formats that hold arrays of 1 to 4 dimensions, the first of which counts rows: the shape of
 * a row. Refuses one that no model can take, and images that seem to have their channels last.
 */
FM_CHECKED fm_status fm_row_shape(fm_shape *shape, const size_t *sizes, size_t rank,
                                  fm_error *error);

#endif
