-- Run on every connection, once the file is known to be ours.

PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;

-- Debian's SQLite would write zeros over every model that a checkpoint replaces.
PRAGMA secure_delete = OFF;

-- The log is emptied into the file at 8 MiB, and cut back to twice that.
PRAGMA wal_autocheckpoint = 256;
PRAGMA journal_size_limit = 16777216;
