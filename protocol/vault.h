/* A folder that holds a key: for its owner alone, and for one process at a time. */
#ifndef FM_PROTOCOL_VAULT_H
#define FM_PROTOCOL_VAULT_H

#include "base/bytes.h"

/* Starts as {0}. `path` is borrowed. */
typedef struct fm_vault {
    const char *path; /* NULL until it is open */
    int folder;
    bool is_unfinished;
} fm_vault;

/* Waits for whoever has it open. */
FM_CHECKED fm_status fm_vault_open(fm_vault *vault, const char *path, fm_error *error);

/*
 * Makes the folder, or takes one that is empty. `advice` ends the refusal of any other. Until the
 * caller clears `is_unfinished`, cleaning up empties it again, so that the next try can take it.
 */
FM_CHECKED fm_status fm_vault_make(fm_vault *vault, const char *path, const char *advice,
                                   fm_error *error);
void fm_vault_cleanup(fm_vault *vault);

/* Each refuses a buffer that has failed, and returns once the file is on the disk. */
FM_CHECKED fm_status fm_vault_write(const fm_vault *vault, const char *name, const fm_buffer *text,
                                    fm_error *error);

/* The file must be new. No one else can read it at any moment. */
FM_CHECKED fm_status fm_vault_write_secret(const fm_vault *vault, const char *name,
                                           const fm_buffer *text, fm_error *error);

#endif
