/* SHA-256, by libcrypto. */
#ifndef FM_BASE_HASH_H
#define FM_BASE_HASH_H

#include "base/bytes.h"

typedef struct fm_digest {
    char hex[65];
} fm_digest;

/* The digest of `count` pieces laid end to end. */
FM_CHECKED fm_status fm_hash(fm_digest *digest, const fm_bytes *pieces, size_t count,
                             fm_error *error);

/* Of a file of any size. */
FM_CHECKED fm_status fm_hash_file(fm_digest *digest, const char *path, fm_error *error);

/*
 * The first 64 bits of the digest: enough to tell payloads apart, and no defence against forgery.
 */
FM_CHECKED fm_status fm_fingerprint(uint64_t *fingerprint, fm_bytes bytes, fm_error *error);

#endif
