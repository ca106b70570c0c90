fm_library(records
  SOURCES
    claim.c db.c edits.c inquiry.c queries.c recorder.c report.c report_page.c roll.c shares.c sql.c
    standings.c state_table.c
  EMBED
    report.sql schema.sql settings.sql statements.sql
    page/card.js page/chart.js page/drawing.js page/elements.js page/figures.js page/frame.html
    page/groups.js page/main.js page/numbers.js page/partition.js page/style.css page/tables.js
  USES fm_base
  PRIVATE OpenSSL::Crypto SQLite::SQLite3)
