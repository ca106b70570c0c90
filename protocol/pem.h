/* Certificates, keys and revocation lists: reading them from PEM files, and what they say. */
#ifndef FM_PROTOCOL_PEM_H
#define FM_PROTOCOL_PEM_H

#include "base/bytes.h"
#include "protocol/name.h"

#include <limits.h>
#include <openssl/x509v3.h>

typedef STACK_OF(X509) fm_certificates;
void fm_certificates_destroy(fm_certificates *certificates);

FM_DEFINE_CLEANUP(fm_certificates, fm_certificates_destroy)
FM_DEFINE_CLEANUP(X509, X509_free)
FM_DEFINE_CLEANUP(X509_CRL, X509_CRL_free)
FM_DEFINE_CLEANUP(EVP_PKEY, EVP_PKEY_free)
FM_DEFINE_CLEANUP(BIO, BIO_free)
FM_DEFINE_CLEANUP(ASN1_INTEGER, ASN1_INTEGER_free)

/* Returned by value, as a phrase is. A path that does not fit stays too long for the system. */
typedef struct fm_path {
    char text[PATH_MAX + 1];
} fm_path;

fm_path fm_path_in(const char *folder, const char *name);

/* A buffer that is wiped before it is freed. */
typedef fm_buffer fm_secret;
void fm_secret_cleanup(fm_secret *secret);

/* Each also leaves the file's contents in `text`. The list of certificates may be empty. */
FM_CHECKED fm_status fm_pem_read_certificates(fm_certificates **out, fm_buffer *text,
                                              const char *path, fm_error *error);

/* Refuses a key that anyone but its owner can read. */
FM_CHECKED fm_status fm_pem_read_key(EVP_PKEY **out, fm_secret *text, const char *path,
                                     fm_error *error);

/* Refuses a list that none of `authorities` has signed. */
FM_CHECKED fm_status fm_pem_read_crl(X509_CRL **out, const fm_certificates *authorities,
                                     const char *path, fm_error *error);

FM_CHECKED fm_status fm_certificate_identity(fm_identity *identity, const X509 *certificate,
                                             fm_error *error);
bool fm_certificate_is_aggregator(X509 *certificate);

/* Each new list of an authority has a higher one. 0 if it has none. */
uint64_t fm_crl_number(const X509_CRL *crl);
bool fm_crl_has(X509_CRL *crl, uint64_t serial);

/* "2030-01-31T12:00:00Z" */
fm_phrase fm_pem_time(const ASN1_TIME *time);

#endif
