#include "records/shares.h"

#include "records/sql.h"

static fm_status write_node(fm_db *db, size_t run, size_t node, const fm_share_tally *tally,
                            fm_error *error)
{
    for (size_t place = 0; place < FM_COUNT(tally->rows); place++) {
        const size_t class = place < FM_MOST_SHARE_CLASSES ? place + 1 : 0;
        if (tally->rows[place] > 0)
            FM_TRY(
                fm_sql_run(db,
                           FM_SQL("add_share", FM_INTEGER(run), FM_INTEGER(node), FM_INTEGER(class),
                                  FM_INTEGER(tally->rows[place]), FM_TEXT(tally->name)),
                           error));
    }
    return FM_OK;
}

fm_status fm_shares_write(fm_db *db, size_t run, const fm_share_tally *tallies, size_t count,
                          fm_error *error)
{
    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING, error));

    for (size_t i = 0; i < count; i++)
        FM_TRY(write_node(db, run, i + 1, &tallies[i], error));
    return fm_transaction_commit(&transaction, error);
}
