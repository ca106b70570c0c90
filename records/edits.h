/* What users may change in the records. Each edit is made to all its runs, or none. Thread-safe. */
#ifndef FM_RECORDS_EDITS_H
#define FM_RECORDS_EDITS_H

#include "base/options.h"
#include "records/db.h"

typedef struct fm_annotation {
    const char *note; /* NULL leaves it as it is, and "" removes it */
    fm_list tags;     /* of const char *, to add */
    fm_list untags;   /* and to take away */
} fm_annotation;

FM_CHECKED fm_status fm_edit_annotate(fm_db *db, const size_t *runs, size_t count,
                                      fm_annotation annotation, fm_error *error);

/* Refuses a run that a process is at work on. The numbers are never used again. */
FM_CHECKED fm_status fm_edit_remove(fm_db *db, const size_t *runs, size_t count, fm_error *error);

/*
 * Gives the free room in the file back to the disk, in steps so short that runs can go on writing.
 * If another process is in the way, the file shrinks once that has moved on.
 */
FM_CHECKED fm_status fm_edit_shrink(size_t *freed_bytes, fm_db *db, fm_error *error);

#endif
