fm_library(records
  SOURCES
    claim.c db.c queries.c recorder.c roll.c sql.c state_table.c
    edits.c
    inquiry.c
    standings.c
  EMBED schema.sql settings.sql statements.sql
  SOURCES report.c report_page.c shares.c
  EMBED report.sql page/frame.html page/style.css
    page/card.js page/chart.js page/drawing.js page/elements.js page/figures.js page/groups.js
    page/main.js page/numbers.js page/partition.js page/tables.js
  PRIVATE OpenSSL::Crypto
  USES fm_base
  PRIVATE SQLite::SQLite3)
