/* Moving fm_state into and out of the table `state`. For this folder only, inside a transaction. */
#ifndef FM_RECORDS_STATE_TABLE_H
#define FM_RECORDS_STATE_TABLE_H

#include "base/state.h"
#include "records/sql.h"

/* Of every layout that the engine and the algorithms keep in a state. */
enum {
    FM_STATE_VERSION = 1
};

typedef struct fm_state_key {
    size_t run;
    size_t node;
    size_t checkpoint;
} fm_state_key;

/* Writes the parts that have changed. */
FM_CHECKED fm_status fm_state_table_write(fm_db *db, fm_state_key key, const fm_state *state,
                                          fm_error *error);

/* Fills the empty `state` with each part as it last was, up to that checkpoint. */
FM_CHECKED fm_status fm_state_table_read(fm_state *state, fm_db *db, fm_state_key key,
                                         fm_error *error);

#endif
