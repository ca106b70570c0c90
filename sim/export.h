/* From a run's last checkpoint to a model file. Needs the database, and nothing else of the run. */
#ifndef FM_SIM_EXPORT_H
#define FM_SIM_EXPORT_H

#include "base/text.h"
#include "records/db.h"

typedef struct fm_export_request {
    size_t run;
    size_t node; /* 0 for the global model */
    bool best;
    const char *path;
} fm_export_request;

/* What was written. */
typedef struct fm_exported {
    size_t node; /* 0 also for a node whose own model is the global one */
    size_t round;
    size_t parameters;
    fm_phrase model;
    bool diverged; /* it holds values that are not finite */
} fm_exported;

FM_CHECKED fm_status fm_export(fm_exported *exported, fm_db *db, fm_export_request request,
                               fm_error *error);

#endif
