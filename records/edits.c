#include "records/edits.h"

#include "records/sql.h"

enum {
    /* The longest that emptying the log waits for readers, while it keeps writers out. */
    CHECKPOINT_MS = 200,
};

static fm_status check_exists(fm_db *db, size_t run, fm_error *error)
{
    size_t found;
    FM_TRY(fm_sql_integers(&found, 1, db, FM_SQL("has_run", FM_INTEGER(run)), error));
    return found > 0 ? FM_OK : FM_REFUSE(error, "there is no run %zu in %s", run, db->path);
}

static fm_status run_for_tags(fm_db *db, const char *statement, size_t run, fm_list tags,
                              fm_error *error)
{
    const char *const *items = tags.items;
    for (size_t i = 0; i < tags.count; i++)
        FM_TRY(fm_sql_run(db, FM_SQL(statement, FM_INTEGER(run), FM_TEXT(items[i])), error));
    return FM_OK;
}

fm_status fm_edit_annotate(fm_db *db, const size_t *runs, size_t count, fm_annotation annotation,
                           fm_error *error)
{
    if (!annotation.note && annotation.tags.count == 0 && annotation.untags.count == 0)
        return FM_OK;

    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING, error));

    for (size_t i = 0; i < count; i++) {
        const fm_sql note = FM_SQL("set_note", FM_INTEGER(runs[i]), FM_TEXT(annotation.note));
        FM_TRY(check_exists(db, runs[i], error));
        if (annotation.note)
            FM_TRY(fm_sql_run(db, note, error));
        FM_TRY(run_for_tags(db, "drop_tag", runs[i], annotation.untags, error));
        FM_TRY(run_for_tags(db, "add_tag", runs[i], annotation.tags, error));
    }
    return fm_transaction_commit(&transaction, error);
}

/* A process that claims the run after this finds it gone when it comes to reopen it. */
static fm_status check_idle(fm_db *db, size_t run, fm_error *error)
{
    FM_OWNED(fm_claim) claim = {0};
    FM_TRY(fm_db_claim(&claim, db, run, error));
    return claim.held ? FM_OK : FM_REFUSE(error, "run %zu is running; stop it first", run);
}

fm_status fm_edit_remove(fm_db *db, const size_t *runs, size_t count, fm_error *error)
{
    FM_LOCK(&db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, db, FM_WRITING, error));

    for (size_t i = 0; i < count; i++) {
        FM_TRY(check_exists(db, runs[i], error));
        FM_TRY(check_idle(db, runs[i], error));
    }
    for (size_t i = 0; i < count; i++)
        FM_TRY(fm_sql_run(db, FM_SQL("drop_run", FM_INTEGER(runs[i])), error));
    FM_TRY(fm_transaction_commit(&transaction, error));

    for (size_t i = 0; i < count; i++)
        FM_TRY(fm_db_remove_files(db, runs[i], error));
    return FM_OK;
}

/* VACUUM would lock out all runs while it copies the file, and need as much room again. */
fm_status fm_edit_shrink(size_t *freed_bytes, fm_db *db, fm_error *error)
{
    FM_LOCK(&db->mutex);
    *freed_bytes = 0;

    size_t spare;
    FM_TRY(fm_sql_integers(&spare, 1, db, FM_SQL_BARE("spare_bytes"), error));
    while (spare > 0) {
        size_t left;
        FM_TRY(fm_sql_run(db, FM_SQL_BARE("give_back_pages"), error));
        FM_TRY(fm_sql_integers(&left, 1, db, FM_SQL_BARE("spare_bytes"), error));
        if (left >= spare)
            break;

        *freed_bytes += spare - left;
        spare = left;

        /* SQLite keeps no queue of writers, so those that wait need a gap to get in. */
        sqlite3_sleep(2);
    }

    sqlite3_busy_timeout(db->connection, CHECKPOINT_MS);
    sqlite3_wal_checkpoint_v2(db->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->connection, FM_BUSY_MS);
    return FM_OK;
}
