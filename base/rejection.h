/* Why an update was left out of a merge. */
#ifndef FM_BASE_REJECTION_H
#define FM_BASE_REJECTION_H

#include "base/error.h"

#include <stddef.h>

/* An empty reason means that it was not left out. */
typedef struct fm_rejection {
    size_t node;
    char tensor[128];
    char reason[256];
} fm_rejection;

FM_PRINTF(3) void fm_reject(fm_rejection *rejection, const char *tensor, const char *format, ...);

#endif
