/*
 * From the texts in a table's cells to names: of columns, classes, categories and groups.
 *
 * What no person would tell apart is one name: an accent as one character or two, a no-break space
 * and a space, 7 and 7.0, TRUE and true. What only may be the same, as "Male" and "male", is
 * refused.
 */
#ifndef FM_DATA_GLOSSARY_H
#define FM_DATA_GLOSSARY_H

#include "data/classes.h"
#include "data/settings.h"

/* Whether `text` is empty or, in any case, one of `data.missing`. */
bool fm_is_missing(const char *text, const fm_data_settings *settings);

/* Replaces `name` with `text` as composed UTF-8. What is not UTF-8 needs `data.csv.encoding`. */
FM_CHECKED fm_status fm_name_decode(fm_buffer *name, const char *text,
                                    const fm_data_settings *settings, fm_error *error);

/* What is the same for names that differ only in case, width, spaces, "_" or a last full stop. */
fm_phrase fm_name_gist(const char *name);

/* The cells of one column. Starts as {0} but for its first four fields, which it borrows. */
typedef struct fm_glossary {
    fm_classes *names; /* takes each new one */
    const fm_data_settings *settings;
    bool literal; /* the column is in data.categorical, so no name is refused as a likely slip */
    bool labels;  /* so a fraction is one such slip */

    json_t *numbers; /* by the text of a cell */
    json_t *gists;   /* the names, by their gists */
} fm_glossary;

#define FM_NO_NAME UINT32_MAX

/* The number of the name that `text` stands for, or FM_NO_NAME if it is missing. */
FM_CHECKED fm_status fm_glossary_take(uint32_t *number, fm_glossary *glossary, const char *text,
                                      fm_error *error);
void fm_glossary_cleanup(fm_glossary *glossary);

#endif
