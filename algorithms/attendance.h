/* The `attendance` section of an experiment: how long a round waits, and for how many. */
#ifndef FM_ALGORITHMS_ATTENDANCE_H
#define FM_ALGORITHMS_ATTENDANCE_H

#include "base/options.h"

/* A quorum of all that a round wants. The draw then takes no account of who is there. */
#define FM_QUORUM_ALL SIZE_MAX

typedef enum fm_if_short {
    FM_STOP_RUN = 1,
    FM_SKIP_ROUND,
} fm_if_short;

typedef struct fm_attendance {
    double deadline;
    size_t quorum;
    size_t extra;
    fm_if_short if_short;
} fm_attendance;

extern const fm_type fm_type_quorum;
extern const fm_option fm_attendance_options[];

FM_CHECKED fm_status fm_attendance_check(const fm_attendance *attendance, size_t nodes,
                                         size_t nodes_per_round, fm_error *error);

#endif
