/* A part is cut into chunks, because SQLite copies a value whole and limits it to a gigabyte. */
#include "records/state_table.h"

#include <string.h>

static const size_t CHUNK_BYTES = (size_t)1 << 20;

static fm_status write_part(fm_db *db, fm_state_key key, const fm_state_part *part, fm_error *error)
{
    const fm_value run = FM_INTEGER(key.run);
    const fm_value node = FM_INTEGER(key.node);
    const fm_value name = FM_TEXT(part->name);
    const fm_value checkpoint = FM_INTEGER(key.checkpoint);
    FM_TRY(fm_sql_run(db, FM_SQL("drop_part", run, node, name, checkpoint), error));

    /* An empty part has one empty chunk, which hides what earlier checkpoints hold. */
    const char *data = fm_buffer_text(&part->contents);
    const size_t size = part->contents.size;
    for (size_t start = 0; start < fm_max(size, 1); start += CHUNK_BYTES) {
        const fm_bytes chunk = {data + start, fm_min(size - start, CHUNK_BYTES)};
        FM_TRY(fm_sql_run(
            db, FM_SQL("add_chunk", run, node, name, checkpoint, FM_INTEGER(start), FM_BLOB(chunk)),
            error));
    }
    return FM_OK;
}

fm_status fm_state_table_write(fm_db *db, fm_state_key key, const fm_state *state, fm_error *error)
{
    for (size_t i = 0; i < state->count; i++)
        if (state->parts[i].changed)
            FM_TRY(write_part(db, key, &state->parts[i], error));
    return FM_OK;
}

typedef struct loading {
    fm_db *db;
    fm_state *state;
    size_t end; /* where the next chunk must end; 0 between parts */
} loading;

/* A part's chunks come last to first, so that the first row tells its size. */
static fm_status read_chunk(void *context, sqlite3_stmt *row, fm_error *error)
{
    loading *load = context;
    const char *name = (const char *)sqlite3_column_text(row, 0);
    const size_t start = (size_t)sqlite3_column_int64(row, 1);
    const void *data = sqlite3_column_blob(row, 2);
    const size_t size = (size_t)sqlite3_column_bytes(row, 2);
    if (!name || (!data && size > 0))
        return FM_FAIL(error, "out of memory");

    const bool starts_part = load->end == 0;
    const bool fits = starts_part ? fm_state_has_room(load->state, name) && start <= (size_t)1 << 40
                                  : start + size == load->end &&
                                        fm_state_read(load->state, name).size > load->end;
    if (!fits)
        return fm_sql_check(load->db, SQLITE_CORRUPT, error);

    fm_buffer *contents = fm_state_edit(load->state, name);
    if (starts_part)
        FM_TRY(fm_buffer_resize(contents, start + size, error));
    if (size > 0)
        memcpy((char *)contents->data + start, data, size);
    load->end = start;
    return FM_OK;
}

fm_status fm_state_table_read(fm_state *state, fm_db *db, fm_state_key key, fm_error *error)
{
    loading load = {db, state, 0};
    const fm_sql sql =
        FM_SQL("read_state", FM_INTEGER(key.run), FM_INTEGER(key.node), FM_INTEGER(key.checkpoint));
    FM_TRY(fm_sql_each(db, sql, read_chunk, &load, error));

    fm_state_mark_saved(state);
    return fm_sql_check(db, load.end == 0 ? SQLITE_OK : SQLITE_CORRUPT, error);
}
