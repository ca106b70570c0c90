/* What parameter servers keep, as the experiment names it in route.tables. */
#ifndef FM_ALGORITHMS_ROUTES_SERVERS_TABLES_H
#define FM_ALGORITHMS_ROUTES_SERVERS_TABLES_H

#include "algorithms/experiment.h"
#include "algorithms/sharing.h"

extern const fm_family fm_table_family;
extern const fm_kind fm_table_dense;
extern const fm_kind fm_table_barrier;
extern const fm_kind fm_table_global_step;

typedef struct fm_dense {
    fm_list tensors;          /* of patterns */
    fm_part server_optimizer; /* without a kind if it is unset */
} fm_dense;

/* `tables` is a list of fm_part. */
size_t fm_tables_count(fm_list tables, const fm_kind *kind);

/* NULL if that table is of another kind. */
const fm_dense *fm_tables_dense(fm_list tables, size_t index);

/* Refuses tables that are missing, or contradict each other or the experiment. */
FM_CHECKED fm_status fm_tables_check(fm_list tables, const fm_experiment *experiment,
                                     fm_error *error);

/* Gives each shared tensor the index of its table. Refuses one that has none, or two. */
FM_CHECKED fm_status fm_tables_assign(size_t *table_of, fm_list tables, const fm_sharing *sharing,
                                      fm_error *error);

#endif
