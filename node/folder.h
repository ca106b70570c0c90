/*
 * A deployed node's state folder, which one process holds at a time:
 *
 *     identity.json   {"name", "token"}: the token tells this folder from any other
 *     node.db         records like any others, with one run for each that the node has served
 *     node.db-runN.files/   the letters of run N, if it has any
 *
 * The version of node.db is that of the folder, and a run's state_version that of its letters.
 */
#ifndef FM_NODE_FOLDER_H
#define FM_NODE_FOLDER_H

#include "base/text.h"
#include "records/db.h"

/* Starts as {0}. */
typedef struct fm_folder {
    const char *path;
    fm_phrase name;
    uint64_t token; /* the folder's, and this process's */
    fm_db *db;
    fm_claim claim;
} fm_folder;

/* With the folders above it. What a node has learnt from its rows is for its owner alone. */
FM_CHECKED fm_status fm_folder_make(const char *path, fm_error *error);

/* Makes it if need be. A new one is given `name`, or without that, one made from the host's. */
FM_CHECKED fm_status fm_folder_open(fm_folder *folder, const char *path, const char *name,
                                    fm_error *error);
void fm_folder_cleanup(fm_folder *folder);

/* Appends the path of its records. */
FM_CHECKED fm_status fm_folder_database(fm_buffer *database, const char *path, fm_error *error);

/* Opens its records to read them, also while a node is at work. */
FM_CHECKED fm_status fm_folder_read(fm_db **db, const char *path, fm_error *error);

#endif
