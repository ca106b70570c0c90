/* The reference of experiment keys, made from the option tables, in the markup of a caller. */
#ifndef FM_CLI_REFERENCE_H
#define FM_CLI_REFERENCE_H

#include "base/options.h"

/* All but `refer` print to standard output. In their texts, code stands between backticks. */
typedef struct fm_reference_style {
    void (*refer)(fm_buffer *out, const char *noun); /* to the heading of that family */
    void (*paragraph)(const char *text);
    void (*heading)(const char *noun);
    void (*start_table)(void);
    void (*key)(const char *path, const fm_option *option, const char *allowed);
    void (*end_table)(void); /* optional */
} fm_reference_style;

FM_CHECKED fm_status fm_reference_print(const fm_reference_style *style, fm_error *error);

#endif
