/* Making keys, certificates and revocation lists, in memory: P-256, with SHA-256. */
#ifndef FM_PROTOCOL_SIGN_H
#define FM_PROTOCOL_SIGN_H

#include "base/options.h"
#include "protocol/pem.h"

/* A certificate with its key. Starts as {0}. */
typedef struct fm_credential {
    X509 *certificate;
    EVP_PKEY *key;
} fm_credential;

void fm_credential_cleanup(fm_credential *credential);

FM_CHECKED fm_status fm_sign_authority(fm_credential *made, time_t now, size_t days,
                                       fm_error *error);

/* An aggregator's if there are `hosts`, and otherwise a node's. It never outlasts `authority`. */
FM_CHECKED fm_status fm_sign_member(fm_credential *made, const fm_credential *authority,
                                    const char *name, fm_list hosts, time_t now, size_t days,
                                    fm_error *error);

/* Leaves `crl` to be signed again. */
FM_CHECKED fm_status fm_crl_add(X509_CRL *crl, X509 *certificate, time_t now, fm_error *error);

/* Gives it the next number too. */
FM_CHECKED fm_status fm_sign_crl(X509_CRL *crl, const fm_credential *authority, time_t now,
                                 fm_error *error);

/* Each appends PEM. A failure is remembered in the buffer, as a lack of memory is. */
void fm_put_certificate(fm_buffer *text, X509 *certificate);
void fm_put_key(fm_secret *text, EVP_PKEY *key);
void fm_put_crl(fm_buffer *text, X509_CRL *crl);

#endif
