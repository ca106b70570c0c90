/* A first look at every column of a CSV file, before it is known which of them can be read. */
#ifndef FM_DATA_TABLES_TRAITS_H
#define FM_DATA_TABLES_TRAITS_H

#include "data/tables/roles.h"

typedef struct fm_trait {
    fm_field_role role; /* by the settings alone */
    size_t present;     /* values, as are the next three */
    size_t texts;
    size_t dates;
    size_t counted; /* those that were compared: no fractions, and none once too many differ */
    size_t distinct;
    size_t distinct_texts;
    bool fractions; /* some numbers are not plain whole ones */
    bool measured;  /* some are plain and not whole, which no code is */
    bool jumps;     /* some value is not one more than the last */
    bool long_text; /* some text can be no category */
} fm_trait;

/* Starts as {0}. */
typedef struct fm_traits {
    size_t rows;
    size_t count;
    fm_trait *of;
} fm_traits;

/* No column gets the role of the label unless the settings name it. */
FM_CHECKED fm_status fm_traits_read(fm_traits *traits, const char *path,
                                    const fm_data_settings *settings, fm_error *error);
void fm_traits_cleanup(fm_traits *traits);

#endif
