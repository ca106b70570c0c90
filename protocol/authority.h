/*
 * A certificate authority, kept in a folder:
 *
 *     ca.pem       its certificate
 *     ca-key.pem   its key, which no other host needs
 *     issued.pem   every certificate that it has issued, oldest first
 *     crl.pem      those that it has revoked
 *
 * What it issues is a bundle: a folder with ca.pem, cert.pem, key.pem and crl.pem. No key or
 * certificate is ever replaced.
 */
#ifndef FM_PROTOCOL_AUTHORITY_H
#define FM_PROTOCOL_AUTHORITY_H

#include "base/json.h"
#include "base/options.h"

#include <time.h>

/* Makes a new one, in a folder that is new or empty. */
FM_CHECKED fm_status fm_authority_init(const char *folder, time_t now, size_t days,
                                       fm_error *error);

/* For one thread. After a failure it is good only for destroying. */
typedef struct fm_authority fm_authority;

/* Waits for any other user of the folder, and keeps them out for its lifetime. Borrows `folder`. */
FM_CHECKED fm_status fm_authority_create(fm_authority **out, const char *folder, time_t now,
                                         fm_error *error);
void fm_authority_destroy(fm_authority *authority);
FM_DEFINE_CLEANUP(fm_authority, fm_authority_destroy)

typedef struct fm_issue_request {
    const char *name;
    fm_list hosts; /* of const char *; any make it an aggregator's */
    size_t days;
    const char *folder; /* new or empty; NULL for the name's own, in the authority's */
} fm_issue_request;

/* `issued` becomes its row of fm_authority_list, with the bundle's "folder". */
FM_CHECKED fm_status fm_authority_issue(json_t **issued, fm_authority *authority,
                                        fm_issue_request request, fm_error *error);

/*
 * Revokes every certificate of that name, and brings crl.pem up to date in the bundles that lie in
 * the authority's folder. Doing it twice does no harm. `report` has "revoked", the rows
 * of those that were not before, and "updated", the paths of those bundles.
 */
FM_CHECKED fm_status fm_authority_revoke(json_t **report, fm_authority *authority, const char *name,
                                         fm_error *error);

/* Rows of name, role (node, aggregator), serial, status (valid, expired, revoked), expires_at. */
FM_CHECKED fm_status fm_authority_list(json_t **rows, fm_authority *authority, fm_error *error);

#endif
