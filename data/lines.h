/*
 * The lines of a text file, in constant memory.
 *
 * The file may be gzipped, and may be UTF-16 with a byte order mark, which becomes UTF-8. Other
 * bytes pass as they are. Lines end in LF, CRLF or CR. Every message names the file.
 */
#ifndef FM_DATA_LINES_H
#define FM_DATA_LINES_H

#include "base/memory.h"

#define FM_LARGEST_TEXT ((size_t)64 << 30)
#define FM_LONGEST_LINE ((size_t)16 << 20)

typedef struct fm_lines fm_lines;

typedef struct fm_line {
    char *text; /* without its end; NULL past the last line. The caller may write to it */
    size_t length;
    size_t number; /* from 1 */
} fm_line;

/* Borrows `path`. Refuses a pipe, which cannot be read twice. */
FM_CHECKED fm_status fm_lines_create(fm_lines **out, const char *path, fm_error *error);
void fm_lines_destroy(fm_lines *lines);
FM_DEFINE_CLEANUP(fm_lines, fm_lines_destroy)

/* The line lasts until the next call. */
FM_CHECKED fm_status fm_lines_next(fm_line *line, fm_lines *lines, fm_error *error);

/* Hands each line of a file to `take`, and says of a failure at which it came. */
typedef fm_status fm_line_taker(void *context, fm_line line, fm_error *error);
FM_CHECKED fm_status fm_lines_visit(const char *path, fm_line_taker *take, void *context,
                                    fm_error *error);

/* Makes line `number` the next. */
FM_CHECKED fm_status fm_lines_seek(fm_lines *lines, size_t number, fm_error *error);

/* Roughly the share of the file that has been read, from 0 to 1. */
double fm_lines_progress(const fm_lines *lines);

#endif
