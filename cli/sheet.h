/*
 * Rows on their way to standard output, in any of the four styles. They leave as they come, but for
 * the first ones of a table or of Markdown, which are held until the columns' widths are known.
 */
#ifndef FM_CLI_SHEET_H
#define FM_CLI_SHEET_H

#include "base/bytes.h"

typedef enum fm_style {
    FM_STYLE_UNSET,
    FM_STYLE_TABLE,
    FM_STYLE_CSV,
    FM_STYLE_JSON, /* one line: an array with an object for each row */
    FM_STYLE_MARKDOWN,
} fm_style;

/* Those for people round their numbers. Those for programs are exact. */
static inline bool fm_style_is_for_people(fm_style style)
{
    return style == FM_STYLE_TABLE || style == FM_STYLE_MARKDOWN;
}

typedef enum fm_cell_kind {
    FM_CELL_NOTHING, /* its text is what people see in its place */
    FM_CELL_NUMBER,  /* its text is written as it is, and keeps to the right */
    FM_CELL_TEXT,
} fm_cell_kind;

/* Starts with its first three fields. Its first row holds the titles. */
typedef struct fm_sheet {
    fm_style style;
    size_t columns;
    size_t most_held; /* bytes */

    struct fm_sheet_column *layout;
    size_t cells;   /* so far, with the titles */
    size_t printed; /* cells */
    size_t owed;    /* spaces, which are written only if something follows them */
    fm_buffer held; /* cells, each with a zero byte after it; in JSON, the titles */
    fm_buffer line;
} fm_sheet;

/* Row by row, from left to right. */
FM_CHECKED fm_status fm_sheet_add(fm_sheet *sheet, fm_cell_kind kind, const char *text,
                                  fm_error *error);
FM_CHECKED fm_status fm_sheet_finish(fm_sheet *sheet, fm_error *error);
void fm_sheet_cleanup(fm_sheet *sheet);

#endif
