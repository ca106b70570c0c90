#include "protocol/sign.h"

#include "protocol/url.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <string.h>

/* All is valid from this long before it was made, for clocks that are a day and a zone behind. */
enum {
    BACKDATED_DAYS = 2
};

FM_DEFINE_CLEANUP(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
FM_DEFINE_CLEANUP(X509_EXTENSION, X509_EXTENSION_free)
FM_DEFINE_CLEANUP(X509_REVOKED, X509_REVOKED_free)
FM_DEFINE_CLEANUP(ASN1_TIME, ASN1_TIME_free)

static fm_status check(bool done, const char *doing, fm_error *error)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    return done
               ? FM_OK
               : FM_FAIL(error, "libcrypto could not %s: %s", doing, reason ? reason : "no reason");
}

void fm_credential_cleanup(fm_credential *credential)
{
    X509_free(credential->certificate);
    EVP_PKEY_free(credential->key);
    *credential = (fm_credential){0};
}

static bool make_key(EVP_PKEY **out)
{
    FM_OWNED(EVP_PKEY_CTX) *maker = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
    return maker && EVP_PKEY_keygen_init(maker) > 0 &&
           EVP_PKEY_CTX_set_ec_paramgen_curve_nid(maker, NID_X9_62_prime256v1) > 0 &&
           EVP_PKEY_keygen(maker, out) > 0;
}

/* Random, so that a folder restored from a backup repeats none; and always of 16 digits. */
static bool draw_serial(uint64_t *serial)
{
    if (RAND_bytes((unsigned char *)serial, sizeof *serial) != 1)
        return false;

    *serial = *serial >> 2 | (uint64_t)1 << 62;
    return true;
}

/* A new key, and a certificate for it that still lacks its issuer, purpose and signature. */
static bool draft(fm_credential *made, const char *name, time_t now, size_t days)
{
    fm_identity identity = {0};
    snprintf(identity.name, sizeof identity.name, "%s", name);
    X509 *draft = made->certificate = X509_new();
    if (!draft || !make_key(&made->key) || !draw_serial(&identity.serial))
        return false;

    const int version_3 = 2;
    const fm_phrase common_name = fm_identity_text(&identity);
    return X509_set_version(draft, version_3) && X509_set_pubkey(draft, made->key) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(draft), identity.serial) &&
           X509_time_adj_ex(X509_getm_notBefore(draft), -BACKDATED_DAYS, 0, &now) &&
           X509_time_adj_ex(X509_getm_notAfter(draft), (int)days, 0, &now) &&
           X509_NAME_add_entry_by_NID(X509_get_subject_name(draft), NID_commonName, MBSTRING_UTF8,
                                      (const unsigned char *)common_name.text, -1, -1, 0);
}

/* `value` is as in openssl.cnf. */
static bool extend(X509 *draft, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, draft, NULL, NULL, 0);
    FM_OWNED(X509_EXTENSION) *extension = X509V3_EXT_nconf_nid(NULL, &context, kind, value);
    return extension && X509_add_ext(draft, extension, -1);
}

static bool seal(X509 *draft, const fm_credential *authority)
{
    X509 *issuer = authority->certificate;
    return X509_set_issuer_name(draft, X509_get_subject_name(issuer)) &&
           extend(draft, issuer, NID_subject_key_identifier, "hash") &&
           (draft == issuer || extend(draft, issuer, NID_authority_key_identifier, "keyid")) &&
           X509_sign(draft, authority->key, EVP_sha256()) > 0;
}

fm_status fm_sign_authority(fm_credential *made, time_t now, size_t days, fm_error *error)
{
    FM_TRY(check(draft(made, "fedmeme-ca", now, days), "make a key", error));

    X509 *own = made->certificate;
    return check(extend(own, own, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
                     extend(own, own, NID_key_usage, "critical,keyCertSign,cRLSign") &&
                     seal(own, made),
                 "sign a certificate", error);
}

static fm_status put_host(fm_buffer *names, const char *host, fm_error *error)
{
    /* A host is what a URL can hold. An IPv6 address may come with its brackets or without. */
    fm_url_text address;
    snprintf(address.text, sizeof address.text,
             strchr(host, ':') && host[0] != '[' ? "[%s]:1" : "%s:1", host);

    fm_url url = {.scheme = FM_SCHEME_TLS};
    fm_error ignored;
    if (fm_url_parse_address(&url, address.text, &ignored) != FM_OK || fm_url_is_wildcard(&url))
        return FM_REFUSE(error,
                         "--host \"%s\": expected what nodes dial, without a port, such as "
                         "fl.example.org or 192.0.2.1",
                         host);

    /* An address goes in as a name too, since mbedTLS before 3.5 looks at nothing else. */
    struct in_addr numeric;
    fm_buffer_print(names, ",DNS:%s", url.place);
    if (strchr(url.place, ':') || inet_pton(AF_INET, url.place, &numeric) == 1)
        fm_buffer_print(names, ",IP:%s", url.place);
    return fm_buffer_check(names, error);
}

fm_status fm_sign_member(fm_credential *made, const fm_credential *authority, const char *name,
                         fm_list hosts, time_t now, size_t days, fm_error *error)
{
    FM_TRY(fm_name_check(name, error));
    FM_OWNED(fm_buffer) names = {0};
    fm_buffer_print(&names, "DNS:%s", FM_OFFICE_HOST);
    FM_TRY(fm_buffer_check(&names, error));
    for (size_t i = 0; i < hosts.count; i++)
        FM_TRY(put_host(&names, ((const char *const *)hosts.items)[i], error));

    FM_TRY(check(draft(made, name, now, days), "make a key", error));
    X509 *own = made->certificate;
    X509 *issuer = authority->certificate;
    const ASN1_TIME *last = X509_get0_notAfter(issuer);
    const bool outlasts = ASN1_TIME_compare(X509_get0_notAfter(own), last) > 0;

    /* Neither kind can stand in for the other: one may not dial, and one names no real host. */
    const char *purposes = hosts.count > 0 ? "serverAuth" : "serverAuth,clientAuth";
    return check((!outlasts || X509_set1_notAfter(own, last)) &&
                     extend(own, issuer, NID_basic_constraints, "critical,CA:FALSE") &&
                     extend(own, issuer, NID_key_usage, "critical,digitalSignature") &&
                     extend(own, issuer, NID_ext_key_usage, purposes) &&
                     extend(own, issuer, NID_subject_alt_name, names.data) && seal(own, authority),
                 "sign a certificate", error);
}

fm_status fm_crl_add(X509_CRL *crl, X509 *certificate, time_t now, fm_error *error)
{
    FM_OWNED(X509_REVOKED) *entry = X509_REVOKED_new();
    FM_OWNED(ASN1_TIME) *when = ASN1_TIME_set(NULL, now);
    FM_TRY(check(entry && when && X509_REVOKED_set_revocationDate(entry, when) &&
                     X509_REVOKED_set_serialNumber(entry, X509_get_serialNumber(certificate)) &&
                     X509_CRL_add0_revoked(crl, entry),
                 "add to a revocation list", error));

    (void)FM_MOVE(entry);
    return FM_OK;
}

/* It stays valid as long as its authority does: no one is there to renew it. */
fm_status fm_sign_crl(X509_CRL *crl, const fm_credential *authority, time_t now, fm_error *error)
{
    const int version_2 = 1;
    FM_OWNED(ASN1_TIME) *since = ASN1_TIME_adj(NULL, now, -BACKDATED_DAYS, 0);
    FM_OWNED(ASN1_INTEGER) *number = ASN1_INTEGER_new();
    return check(since && number && X509_CRL_set_version(crl, version_2) &&
                     ASN1_INTEGER_set_uint64(number, fm_crl_number(crl) + 1) &&
                     X509_CRL_add1_ext_i2d(crl, NID_crl_number, number, 0, X509V3_ADD_REPLACE) &&
                     X509_CRL_set_issuer_name(crl, X509_get_subject_name(authority->certificate)) &&
                     X509_CRL_set1_lastUpdate(crl, since) &&
                     X509_CRL_set1_nextUpdate(crl, X509_get0_notAfter(authority->certificate)) &&
                     X509_CRL_sort(crl) && X509_CRL_sign(crl, authority->key, EVP_sha256()) > 0,
                 "sign a revocation list", error);
}

static void put_stream(fm_buffer *text, BIO *stream, bool written)
{
    char *data = NULL;
    const long size = written ? BIO_get_mem_data(stream, &data) : 0;
    if (size > 0)
        fm_buffer_append(text, data, (size_t)size);
    else
        text->failed = true;
}

void fm_put_certificate(fm_buffer *text, X509 *certificate)
{
    FM_OWNED(BIO) *stream = BIO_new(BIO_s_mem());
    put_stream(text, stream, stream && PEM_write_bio_X509(stream, certificate));
}

void fm_put_key(fm_secret *text, EVP_PKEY *key)
{
    FM_OWNED(BIO) *stream = BIO_new(BIO_s_secmem());
    put_stream(text, stream,
               stream && PEM_write_bio_PrivateKey(stream, key, NULL, NULL, 0, NULL, NULL));
}

void fm_put_crl(fm_buffer *text, X509_CRL *crl)
{
    FM_OWNED(BIO) *stream = BIO_new(BIO_s_mem());
    put_stream(text, stream, stream && PEM_write_bio_X509_CRL(stream, crl));
}
