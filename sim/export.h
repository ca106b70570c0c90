/* A model from a run's last checkpoint. Needs the database, and nothing else of the run. */
#ifndef FM_SIM_EXPORT_H
#define FM_SIM_EXPORT_H

#include "algorithms/archive.h"
#include "models/model_file.h"
#include "records/queries.h"

typedef struct fm_export_request {
    size_t run;
    size_t node; /* 0 for the global model, or in a node's own records, for that node's */
    bool best;
    bool meme; /* the one that the node keeps, as under gossip, and not its own model */
} fm_export_request;

/* Starts as {0}, and must not be moved once it is open. */
typedef struct fm_export {
    fm_learnt learnt;
    size_t node;    /* 0 also for a node whose own model is the global one */
    bool stands_in; /* for such a node's */
    size_t round;
    bool is_tuned;
    bool diverged; /* it holds values that are not finite */

    json_t *run;
    fm_archive archive;
    fm_snapshot snapshot;
    fm_forest forest;
} fm_export;

FM_CHECKED fm_status fm_export_open(fm_export *model, fm_db *db, fm_export_request request,
                                    fm_error *error);
void fm_export_cleanup(fm_export *model);

/* Refuses to write over a database, or under a name that promises another format. */
FM_CHECKED fm_status fm_export_write(const fm_export *model, const fm_db *db, const char *path,
                                     fm_error *error);

#endif
