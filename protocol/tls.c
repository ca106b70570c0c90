#include "protocol/tls.h"

#include "base/file.h"
#include "protocol/pem.h"
#include "protocol/wire.h"

/* Under its own name, its cleanup would clash with a function of libcrypto's. */
typedef X509_STORE_CTX verifier;
FM_DEFINE_CLEANUP(verifier, X509_STORE_CTX_free)

typedef struct bundle {
    fm_buffer ca_text;
    fm_buffer cert_text;
    fm_secret key_text;
    fm_certificates *authorities;
    fm_certificates *chain;
    EVP_PKEY *key;
} bundle;

static void bundle_cleanup(bundle *b)
{
    fm_buffer_cleanup(&b->ca_text);
    fm_buffer_cleanup(&b->cert_text);
    fm_secret_cleanup(&b->key_text);
    fm_certificates_destroy(b->authorities);
    fm_certificates_destroy(b->chain);
    EVP_PKEY_free(b->key);
}

static fm_status read_some(fm_certificates **out, fm_buffer *text, const char *path,
                           fm_error *error)
{
    FM_TRY(fm_pem_read_certificates(out, text, path, error));
    return sk_X509_num(*out) > 0 ? FM_OK : FM_REFUSE(error, "%s holds no certificate", path);
}

static fm_status read_bundle(bundle *b, const char *folder, fm_error *error)
{
    const fm_path cert = fm_path_in(folder, "cert.pem");
    if (!fm_file_exists(cert.text))
        return FM_REFUSE(error, "cannot find %s; --certs takes a folder from `fedmeme certs issue`",
                         cert.text);

    FM_TRY(read_some(&b->chain, &b->cert_text, cert.text, error));
    FM_TRY(read_some(&b->authorities, &b->ca_text, fm_path_in(folder, "ca.pem").text, error));
    return fm_pem_read_key(&b->key, &b->key_text, fm_path_in(folder, "key.pem").text, error);
}

static fm_status check_signature(const bundle *b, X509 *own, fm_error *error)
{
    FM_OWNED(verifier) *check = X509_STORE_CTX_new();
    if (!check || !X509_STORE_CTX_init(check, NULL, own, b->chain))
        return FM_FAIL(error, "out of memory");

    X509_STORE_CTX_set0_trusted_stack(check, b->authorities);
    if (X509_verify_cert(check) == 1)
        return FM_OK;

    const int code = X509_STORE_CTX_get_error(check);
    const X509 *culprit = X509_STORE_CTX_get_current_cert(check);
    const char *file = X509_STORE_CTX_get_error_depth(check) == 0 ? "cert.pem" : "ca.pem";
    if (code == X509_V_ERR_CERT_HAS_EXPIRED)
        return FM_REFUSE(error, "%s expired at %s; get a new one from `fedmeme certs`", file,
                         fm_pem_time(X509_get0_notAfter(culprit)).text);
    if (code == X509_V_ERR_CERT_NOT_YET_VALID)
        return FM_REFUSE(error, "%s is not valid before %s; is this host's clock right?", file,
                         fm_pem_time(X509_get0_notBefore(culprit)).text);
    return FM_REFUSE(error, "cert.pem is not signed by ca.pem (%s); copy the whole folder again",
                     X509_verify_cert_error_string(code));
}

static fm_status check_bundle(fm_identity *identity, const bundle *b, bool serves, const char *host,
                              fm_error *error)
{
    X509 *own = sk_X509_value(b->chain, 0);
    if (X509_check_private_key(own, b->key) != 1)
        return FM_REFUSE(error, "key.pem is not the key of cert.pem; copy the whole folder again");
    FM_TRY(check_signature(b, own, error));

    if (serves && host && X509_check_host(own, host, 0, 0, NULL) != 1)
        return FM_REFUSE(error, "this certificate is not one to listen with; get a new one from "
                                "`fedmeme certs issue`");
    if (serves && !host && !fm_certificate_is_aggregator(own))
        return FM_REFUSE(error, "this is a node's certificate; an aggregator's comes from "
                                "`fedmeme certs issue NAME --host HOST`");
    if (!serves && X509_check_purpose(own, X509_PURPOSE_SSL_CLIENT, 0) != 1)
        return FM_REFUSE(error, "this is an aggregator's certificate; a node's comes from "
                                "`fedmeme certs issue NAME`, without --host");
    return fm_certificate_identity(identity, own, error);
}

static int configure(nng_tls_config *config, const bundle *b, const char *server)
{
    /*
     * Not 1.3: for that, mbedTLS keeps its keys in one table for the process, which it does not
     * lock unless it was built to, and nng runs handshakes on several threads at once.
     */
    int code = nng_tls_config_version(config, NNG_TLS_1_2, NNG_TLS_1_2);
    if (code == 0)
        code = nng_tls_config_auth_mode(config, NNG_TLS_AUTH_MODE_REQUIRED);
    if (code == 0)
        code = nng_tls_config_ca_chain(config, b->ca_text.data, NULL);
    if (code == 0)
        code = nng_tls_config_own_cert(config, b->cert_text.data, b->key_text.data, NULL);
    if (code == 0 && server)
        code = nng_tls_config_server_name(config, server);
    return code;
}

fm_status fm_tls_load(fm_tls *tls, const char *folder, nng_tls_mode end, const char *host,
                      fm_error *error)
{
    const bool serves = end == NNG_TLS_MODE_SERVER;
    FM_OWNED(bundle) b = {0};
    FM_TRY(read_bundle(&b, folder, error));
    FM_TRY_IN(check_bundle(&tls->own, &b, serves, host, error), error, "%s", folder);

    const int code = nng_tls_config_alloc(&tls->config, end);
    if (code == NNG_ENOTSUP)
        return FM_REFUSE(error, "this nng was built without TLS; conda-forge's nng 1.11 has it");
    FM_TRY(fm_wire_check(code, "set up TLS", error));
    return fm_wire_check(configure(tls->config, &b, serves ? NULL : host), "set up TLS", error);
}

void fm_tls_cleanup(fm_tls *tls)
{
    if (tls->config)
        nng_tls_config_free(tls->config);
    *tls = (fm_tls){0};
}
