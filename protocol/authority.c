#include "protocol/authority.h"

#include "base/file.h"
#include "protocol/sign.h"
#include "protocol/vault.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

FM_DEFINE_CLEANUP(DIR, closedir)

struct fm_authority {
    fm_vault vault;
    time_t now;
    fm_credential own;
    fm_buffer own_text; /* ca.pem */
    fm_certificates *issued;
    fm_buffer issued_text;
    X509_CRL *crl;
};

static fm_status write_key(const fm_vault *vault, const char *name, EVP_PKEY *key, fm_error *error)
{
    FM_OWNED(fm_secret) text = {0};
    fm_put_key(&text, key);
    return fm_vault_write_secret(vault, name, &text, error);
}

static fm_status write_certificate(const fm_vault *vault, const char *name, X509 *certificate,
                                   fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_put_certificate(&text, certificate);
    return fm_vault_write(vault, name, &text, error);
}

static fm_status write_crl(const fm_vault *vault, X509_CRL *crl, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_put_crl(&text, crl);
    return fm_vault_write(vault, "crl.pem", &text, error);
}

fm_status fm_authority_init(const char *folder, time_t now, size_t days, fm_error *error)
{
    FM_OWNED(fm_credential) own = {0};
    FM_OWNED(X509_CRL) *crl = X509_CRL_new();
    if (!crl)
        return FM_FAIL(error, "out of memory");
    FM_TRY(fm_sign_authority(&own, now, days, error));
    FM_TRY(fm_sign_crl(crl, &own, now, error));

    FM_OWNED(fm_vault) vault = {0};
    FM_TRY(fm_vault_make(&vault, folder, "for a new authority, name another with --ca", error));
    FM_TRY(write_key(&vault, "ca-key.pem", own.key, error));
    FM_TRY(write_crl(&vault, crl, error));
    FM_TRY(fm_vault_write(&vault, "issued.pem", &(fm_buffer){0}, error));
    FM_TRY(write_certificate(&vault, "ca.pem", own.certificate, error));
    vault.is_unfinished = false;
    return FM_OK;
}

static fm_status load(fm_authority *a, const char *folder, fm_error *error)
{
    FM_OWNED(fm_certificates) *own = NULL;
    FM_OWNED(fm_secret) key_text = {0};
    FM_TRY(fm_pem_read_certificates(&own, &a->own_text, fm_path_in(folder, "ca.pem").text, error));
    FM_TRY(fm_pem_read_key(&a->own.key, &key_text, fm_path_in(folder, "ca-key.pem").text, error));
    FM_TRY(fm_pem_read_crl(&a->crl, own, fm_path_in(folder, "crl.pem").text, error));

    a->own.certificate = sk_X509_shift(own);
    if (X509_check_private_key(a->own.certificate, a->own.key) != 1)
        return FM_REFUSE(error, "in %s, ca-key.pem is not the key of ca.pem", folder);
    return fm_pem_read_certificates(&a->issued, &a->issued_text,
                                    fm_path_in(folder, "issued.pem").text, error);
}

fm_status fm_authority_create(fm_authority **out, const char *folder, time_t now, fm_error *error)
{
    if (!fm_file_exists(fm_path_in(folder, "ca-key.pem").text) && errno != EACCES)
        return FM_REFUSE(error,
                         "there is no authority in %s; make one with `fedmeme certs init`, or name "
                         "its folder with --ca",
                         folder);

    FM_OWNED(fm_authority) *a = NULL;
    FM_TRY(FM_NEW(a, 1, error));
    a->now = now;
    FM_TRY(fm_vault_open(&a->vault, folder, error));
    FM_TRY(load(a, folder, error));

    *out = FM_MOVE(a);
    return FM_OK;
}

void fm_authority_destroy(fm_authority *authority)
{
    if (!authority)
        return;

    X509_CRL_free(authority->crl);
    fm_buffer_cleanup(&authority->issued_text);
    fm_certificates_destroy(authority->issued);
    fm_buffer_cleanup(&authority->own_text);
    fm_credential_cleanup(&authority->own);
    fm_vault_cleanup(&authority->vault);
    fm_free(authority);
}

static bool has_expired(const fm_authority *a, const X509 *certificate)
{
    return ASN1_TIME_cmp_time_t(X509_get0_notAfter(certificate), a->now) < 0;
}

static bool is_revoked(const fm_authority *a, X509 *certificate)
{
    return X509_CRL_get0_by_cert(a->crl, NULL, certificate) == 1;
}

static fm_status describe(json_t **row, const fm_authority *a, X509 *certificate, fm_error *error)
{
    fm_identity identity;
    FM_TRY(fm_certificate_identity(&identity, certificate, error));

    const char *status = has_expired(a, certificate) ? "expired" : "valid";
    *row = json_pack("{ss ss ss ss ss}", "name", identity.name, "role",
                     fm_certificate_is_aggregator(certificate) ? "aggregator" : "node", "serial",
                     fm_phrase_of("%016" PRIx64, identity.serial).text, "status",
                     is_revoked(a, certificate) ? "revoked" : status, "expires_at",
                     fm_pem_time(X509_get0_notAfter(certificate)).text);
    return *row ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status add_row(json_t *rows, const fm_authority *a, X509 *certificate, fm_error *error)
{
    FM_OWNED(json_t) *row = NULL;
    FM_TRY(describe(&row, a, certificate, error));
    return json_array_append(rows, row) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_authority_list(json_t **rows, fm_authority *authority, fm_error *error)
{
    FM_OWNED(json_t) *all = json_array();
    for (int i = 0; i < sk_X509_num(authority->issued); i++)
        FM_TRY(add_row(all, authority, sk_X509_value(authority->issued, i), error));

    *rows = FM_MOVE(all);
    return *rows ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status record(fm_authority *a, X509 *certificate, fm_error *error)
{
    if (!sk_X509_push(a->issued, certificate))
        return FM_FAIL(error, "out of memory");
    X509_up_ref(certificate);

    fm_put_certificate(&a->issued_text, certificate);
    return fm_vault_write(&a->vault, "issued.pem", &a->issued_text, error);
}

static fm_status deliver(fm_authority *a, const fm_credential *made, const char *folder,
                         fm_error *error)
{
    FM_OWNED(fm_vault) bundle = {0};
    FM_TRY(fm_vault_make(&bundle, folder, "move it away, or name another folder with -o", error));

    /* On record first, so that no crash leaves a certificate that cannot be revoked. */
    FM_TRY(record(a, made->certificate, error));
    FM_TRY(write_key(&bundle, "key.pem", made->key, error));
    FM_TRY(fm_vault_write(&bundle, "ca.pem", &a->own_text, error));
    FM_TRY(write_crl(&bundle, a->crl, error));
    FM_TRY(write_certificate(&bundle, "cert.pem", made->certificate, error));
    bundle.is_unfinished = false;
    return FM_OK;
}

fm_status fm_authority_issue(json_t **issued, fm_authority *authority, fm_issue_request request,
                             fm_error *error)
{
    const X509 *own = authority->own.certificate;
    if (has_expired(authority, own))
        return FM_REFUSE(error, "the authority in %s expired at %s; make a new one with --ca",
                         authority->vault.path, fm_pem_time(X509_get0_notAfter(own)).text);

    FM_OWNED(fm_credential) made = {0};
    FM_TRY(fm_sign_member(&made, &authority->own, request.name, request.hosts, authority->now,
                          request.days, error));

    const fm_path inside = fm_path_in(authority->vault.path, request.name);
    const char *folder = request.folder ? request.folder : inside.text;
    FM_TRY(deliver(authority, &made, folder, error));

    FM_OWNED(json_t) *row = NULL;
    FM_TRY(describe(&row, authority, made.certificate, error));
    if (json_object_set_new(row, "folder", fm_json_text(folder)) != 0)
        return FM_FAIL(error, "out of memory");

    *issued = FM_MOVE(row);
    return FM_OK;
}

/* Also those that have expired: a connection that is open outlasts its certificate. */
static fm_status strike(json_t *revoked, fm_authority *a, const char *name, fm_error *error)
{
    bool known = false;
    for (int i = 0; i < sk_X509_num(a->issued); i++) {
        X509 *certificate = sk_X509_value(a->issued, i);
        fm_identity identity;
        FM_TRY(fm_certificate_identity(&identity, certificate, error));
        if (strcmp(identity.name, name) != 0)
            continue;

        known = true;
        if (!is_revoked(a, certificate)) {
            FM_TRY(fm_crl_add(a->crl, certificate, a->now, error));
            FM_TRY(add_row(revoked, a, certificate, error));
        }
    }

    return known ? FM_OK
                 : FM_REFUSE(error, "%s has issued nothing to \"%s\"; see `fedmeme certs list`",
                             a->vault.path, name);
}

static bool is_our_bundle(const fm_authority *a, const char *folder)
{
    FM_OWNED(fm_certificates) *chain = NULL;
    FM_OWNED(fm_buffer) text = {0};
    fm_error ignored;
    if (fm_pem_read_certificates(&chain, &text, fm_path_in(folder, "cert.pem").text, &ignored) !=
        FM_OK)
        return false;

    X509 *first = sk_X509_value(chain, 0);
    return first && X509_check_issued(a->own.certificate, first) == X509_V_OK;
}

static fm_status spread_crl(json_t *updated, const fm_authority *a, fm_error *error)
{
    FM_OWNED(DIR) *folder = opendir(a->vault.path);
    if (!folder)
        return FM_FAIL(error, "cannot read %s: %s", a->vault.path, strerror(errno));

    for (const struct dirent *entry; (entry = readdir(folder));) {
        const fm_path path = fm_path_in(a->vault.path, entry->d_name);
        if (strcmp(entry->d_name, "..") == 0 || fm_file_same(path.text, a->vault.path) ||
            !is_our_bundle(a, path.text))
            continue;

        FM_OWNED(fm_vault) bundle = {0};
        FM_TRY(fm_vault_open(&bundle, path.text, error));
        FM_TRY(write_crl(&bundle, a->crl, error));
        if (json_array_append_new(updated, fm_json_text(path.text)) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

fm_status fm_authority_revoke(json_t **report, fm_authority *authority, const char *name,
                              fm_error *error)
{
    FM_OWNED(json_t) *done = json_pack("{s[] s[]}", "revoked", "updated");
    if (!done)
        return FM_FAIL(error, "out of memory");

    json_t *revoked = json_object_get(done, "revoked");
    FM_TRY(strike(revoked, authority, name, error));
    if (json_array_size(revoked) > 0) {
        FM_TRY(fm_sign_crl(authority->crl, &authority->own, authority->now, error));
        FM_TRY(write_crl(&authority->vault, authority->crl, error));
    }
    FM_TRY(spread_crl(json_object_get(done, "updated"), authority, error));

    *report = FM_MOVE(done);
    return FM_OK;
}
