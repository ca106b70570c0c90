#include "protocol/pem.h"

#include "base/file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/stat.h>

/* Room for the record of 400,000 certificates. */
static const size_t LARGEST_FILE = (size_t)256 << 20;

void fm_certificates_destroy(fm_certificates *certificates)
{
    sk_X509_pop_free(certificates, X509_free);
}

fm_path fm_path_in(const char *folder, const char *name)
{
    fm_path path;
    snprintf(path.text, sizeof path.text, "%s%s%s", folder,
             fm_text_ends_with(folder, "/") ? "" : "/", name);
    return path;
}

void fm_secret_cleanup(fm_secret *secret)
{
    if (secret->data)
        OPENSSL_cleanse(secret->data, secret->size);
    fm_buffer_cleanup(secret);
}

/* The stream borrows `text`. */
static fm_status open_text(BIO **out, fm_buffer *text, const char *path, fm_error *error)
{
    FM_TRY(fm_file_read(text, path, LARGEST_FILE, error));

    ERR_clear_error();
    *out = BIO_new_mem_buf(fm_buffer_text(text), (int)text->size);
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_pem_read_certificates(fm_certificates **out, fm_buffer *text, const char *path,
                                   fm_error *error)
{
    FM_OWNED(BIO) *stream = NULL;
    FM_TRY(open_text(&stream, text, path, error));

    FM_OWNED(fm_certificates) *all = sk_X509_new_null();
    if (!all)
        return FM_FAIL(error, "out of memory");

    for (;;) {
        FM_OWNED(X509) *next = PEM_read_bio_X509(stream, NULL, NULL, NULL);
        if (!next)
            break;
        if (!sk_X509_push(all, next))
            return FM_FAIL(error, "out of memory");
        (void)FM_MOVE(next);
    }

    /* That is how libcrypto says that the text has ended. */
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
        return FM_REFUSE(error, "%s holds a damaged certificate; copy the file again", path);

    *out = FM_MOVE(all);
    return FM_OK;
}

fm_status fm_pem_read_key(EVP_PKEY **out, fm_secret *text, const char *path, fm_error *error)
{
    struct stat found;
    if (stat(path, &found) == 0 && (found.st_mode & (S_IRWXG | S_IRWXO)))
        return FM_REFUSE(error, "%s is open to other users; close it with `chmod 600 %s`", path,
                         path);

    FM_OWNED(BIO) *stream = NULL;
    FM_TRY(open_text(&stream, text, path, error));

    /* With no password at all, libcrypto would ask the terminal for one. */
    char password[] = "";
    *out = PEM_read_bio_PrivateKey(stream, NULL, NULL, password);
    return *out ? FM_OK : FM_REFUSE(error, "%s is not a private key without a password", path);
}

fm_status fm_pem_read_crl(X509_CRL **out, const fm_certificates *authorities, const char *path,
                          fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    FM_OWNED(BIO) *stream = NULL;
    FM_TRY(open_text(&stream, &text, path, error));

    FM_OWNED(X509_CRL) *crl = PEM_read_bio_X509_CRL(stream, NULL, NULL, NULL);
    if (!crl)
        return FM_REFUSE(error, "%s is not a revocation list", path);

    for (int i = 0; i < sk_X509_num(authorities); i++) {
        if (X509_CRL_verify(crl, X509_get0_pubkey(sk_X509_value(authorities, i))) == 1) {
            *out = FM_MOVE(crl);
            return FM_OK;
        }
    }
    return FM_REFUSE(error, "%s is not signed by the authority in ca.pem", path);
}

fm_status fm_certificate_identity(fm_identity *identity, const X509 *certificate, fm_error *error)
{
    fm_phrase common_name;
    if (X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName,
                                  common_name.text, sizeof common_name.text) < 0)
        return FM_REFUSE(error, "the certificate has no common name");
    return fm_identity_parse(identity, common_name.text, error);
}

bool fm_certificate_is_aggregator(X509 *certificate)
{
    return X509_check_purpose(certificate, X509_PURPOSE_SSL_SERVER, 0) == 1 &&
           X509_check_purpose(certificate, X509_PURPOSE_SSL_CLIENT, 0) != 1;
}

uint64_t fm_crl_number(const X509_CRL *crl)
{
    FM_OWNED(ASN1_INTEGER) *field = X509_CRL_get_ext_d2i(crl, NID_crl_number, NULL, NULL);
    uint64_t number;
    return field && ASN1_INTEGER_get_uint64(&number, field) ? number : 0;
}

/* If it cannot tell, it says yes. */
bool fm_crl_has(X509_CRL *crl, uint64_t serial)
{
    FM_OWNED(ASN1_INTEGER) *wanted = ASN1_INTEGER_new();
    return !wanted || !ASN1_INTEGER_set_uint64(wanted, serial) ||
           X509_CRL_get0_by_serial(crl, NULL, wanted) == 1;
}

fm_phrase fm_pem_time(const ASN1_TIME *time)
{
    fm_phrase out = {"?"};
    struct tm parts;
    if (ASN1_TIME_to_tm(time, &parts))
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}
