/* A new, empty working folder for each test, and files to put in it. */
#ifndef FM_TESTS_SANDBOX_H
#define FM_TESTS_SANDBOX_H

#include "base/bytes.h"
#include "tests/support/check.h"

#define sandboxed(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

int sandbox_enter(void **state);
int sandbox_leave(void **state);

void write_text(const char *path, const char *text);

/* A path that ends in ".gz" is gzipped. */
void write_bytes(const char *path, fm_bytes bytes);

/* Copies what is in `source` into the working folder. A file that ends in ".gz" is unpacked. */
void copy_folder(const char *source);

/* An IDX file of unsigned bytes. */
void write_idx(const char *path, const size_t *dims, size_t rank, const uint8_t *values);

/*
 * Makes `folder` a data set of 1x8x8 images in 4 classes, always the same for the same sizes. Row n
 * is of class n % 4, and has that quarter of the image brighter than the noise around it: easy
 * enough to learn in a few steps, and hard enough that accuracies differ.
 */
void write_quarters(const char *folder, size_t train_rows, size_t test_rows);

/*
 * A table to rank, always the same: qid, sample_weight, the inputs a and b, and a relevance from 0
 * to 3 that follows `a` through noise. Query n has 3 + n % 5 rows.
 */
void write_searches(const char *path, size_t queries);

#endif
