/* The Markdown files of the manual, and their blocks of code. */
#ifndef FM_TESTS_PAGES_H
#define FM_TESTS_PAGES_H

#include "base/bytes.h"
#include "tests/support/check.h"

/* Runs `test` in a sandbox for each page, with its path as the state. Yields how many failed. */
int test_each_page(CMUnitTestFunction test);

void read_page(fm_buffer *page, const char *path);

/* Ends the next block of code in `language` where it stands, and moves `*rest` past it. */
const char *next_block(char **rest, const char *language);

#endif
