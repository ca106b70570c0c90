/*
 * The revoked certificates, as crl.pem in a bundle lists them now. For one thread.
 *
 * mbedTLS could take the list, but only once, only for handshakes, and without saying that it was
 * the reason for a refusal.
 */
#ifndef FM_PROTOCOL_REVOCATIONS_H
#define FM_PROTOCOL_REVOCATIONS_H

#include "base/log.h"
#include "protocol/name.h"

typedef struct fm_revocations fm_revocations;

/* Refuses a bundle without a sound list: losing the file must not let the revoked back in. */
FM_CHECKED fm_status fm_revocations_create(fm_revocations **out, const char *folder,
                                           fm_error *error);
void fm_revocations_destroy(fm_revocations *list);
FM_DEFINE_CLEANUP(fm_revocations, fm_revocations_destroy)

/*
 * From now on keeps the newest list in the file `copy`, so that a restart cannot go back to an
 * older one either. Starts from that file if it is the newer, and logs which is in use. Borrows
 * `copy`.
 */
FM_CHECKED fm_status fm_revocations_keep(fm_revocations *list, const char *copy, fm_log log,
                                         fm_error *error);

/* Reads the file if it has changed. One that is missing, broken or older changes nothing. */
void fm_revocations_refresh(fm_revocations *list, fm_log log);

/* A certificate that does not show its serial might be any, so it counts if there are any. */
bool fm_revocations_has(const fm_revocations *list, uint64_t serial);

#endif
