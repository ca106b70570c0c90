/* What a compiled program or plugin relies on, besides the symbols. */
#ifndef FM_TESTS_C_API_H
#define FM_TESTS_C_API_H

#include "base/bytes.h"

/* Adds a line for each public member's place, each size that is fixed, and each constant. */
void list_c_api(fm_buffer *lines);

#endif
