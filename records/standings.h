/*
 * Each node's last and best score, found in one pass over a run's metrics. The view `best` says the
 * same, and takes several times as long because it sorts. For this folder only.
 */
#ifndef FM_RECORDS_STANDINGS_H
#define FM_RECORDS_STANDINGS_H

#include "base/score.h"
#include "records/sql.h"

/* Starts with only its criterion set. */
typedef struct fm_standings {
    fm_buffer nodes; /* node 0, and those that have had a score, in order */
    size_t folded;   /* while they are read: how many are in order */
    fm_criterion criterion;
} fm_standings;

FM_CHECKED fm_status fm_standings_read(fm_standings *standings, fm_db *db, size_t run,
                                       fm_error *error);
void fm_standings_cleanup(fm_standings *standings);

/*
 * Gives `run` two objects of scores by the criterion:
 *
 *     "last": global, local, worst_tenth, nodes, diverged_nodes
 *     "best": global_round, global, local, local_lowest, local_highest, nodes
 *
 * "last" also has the others, as global_accuracy, local_auc and so on.
 * "local" pools the nodes by their weight. The worst tenth is rounded up, and its mean is plain.
 */
FM_CHECKED fm_status fm_standings_summarize(json_t *run, const fm_standings *standings,
                                            fm_error *error);

/*
 * A new array with an object for each node that has had a score or has diverged: node,
 * holdout_rows, best_round, and for each criterion such as auc and best_auc. All but the run's own
 * have a best of null.
 */
FM_CHECKED fm_status fm_standings_list(json_t **out, const fm_standings *standings,
                                       fm_error *error);

#endif
