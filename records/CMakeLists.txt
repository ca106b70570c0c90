fm_library(records
  SOURCES
    claim.c db.c queries.c recorder.c roll.c sql.c state_table.c
    edits.c
    inquiry.c
    standings.c
  EMBED schema.sql settings.sql statements.sql
  USES fm_base
  PRIVATE SQLite::SQLite3)
