/* The table `shares`: how many rows of each class a simulated run's nodes hold. Thread-safe. */
#ifndef FM_RECORDS_SHARES_H
#define FM_RECORDS_SHARES_H

#include "records/db.h"

/* The first nodes tell what a partition is like, and 100,000 would hold up the start of a run. */
enum {
    FM_MOST_SHARE_NODES = 1000,
    FM_MOST_SHARE_CLASSES = 100,
};

typedef struct fm_share_tally {
    const char *name; /* of the node's group; NULL for none */

    /* Training and holdout rows together. The last counts those of later classes, or of none. */
    size_t rows[FM_MOST_SHARE_CLASSES + 1];
} fm_share_tally;

/* `tallies` are those of nodes 1 to `count`. */
FM_CHECKED fm_status fm_shares_write(fm_db *db, size_t run, const fm_share_tally *tallies,
                                     size_t count, fm_error *error);

#endif
