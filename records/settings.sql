-- Run on every connection, once the file is known to be ours.

PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;

-- Debian's SQLite would write zeros over every model that a checkpoint replaces.
PRAGMA secure_delete = OFF;

PRAGMA journal_size_limit = 67108864;
