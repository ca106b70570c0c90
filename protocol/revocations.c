#include "protocol/revocations.h"

#include "base/file.h"
#include "protocol/pem.h"
#include "protocol/sign.h"

#include <string.h>
#include <sys/stat.h>

/* What changes when a file does. All zeros for one that is missing. */
typedef struct stamp {
    ino_t inode;
    off_t size;
    struct timespec changed;
} stamp;

struct fm_revocations {
    fm_path path;
    const char *copy; /* NULL if none is kept */
    stamp seen;
    fm_certificates *authorities;
    X509_CRL *crl;
};

static stamp stamp_of(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 ? (stamp){found.st_ino, found.st_size, found.st_ctim}
                                   : (stamp){0};
}

static bool is_same(stamp a, stamp b)
{
    return a.inode == b.inode && a.size == b.size && a.changed.tv_sec == b.changed.tv_sec &&
           a.changed.tv_nsec == b.changed.tv_nsec;
}

static size_t count_of(const fm_revocations *list)
{
    const int count = sk_X509_REVOKED_num(X509_CRL_get_REVOKED(list->crl));
    return count > 0 ? (size_t)count : 0;
}

static fm_status load(fm_revocations *list, fm_error *error)
{
    /* Taken first, so that a change during the read is seen next time. */
    list->seen = stamp_of(list->path.text);

    FM_OWNED(X509_CRL) *crl = NULL;
    FM_TRY(fm_pem_read_crl(&crl, list->authorities, list->path.text, error));
    if (list->crl && fm_crl_number(crl) < fm_crl_number(list->crl))
        return FM_REFUSE(error, "%s is older than the list in use", list->path.text);

    X509_CRL_free(list->crl);
    list->crl = FM_MOVE(crl);
    return FM_OK;
}

fm_status fm_revocations_create(fm_revocations **out, const char *folder, fm_error *error)
{
    FM_OWNED(fm_revocations) *list = NULL;
    FM_TRY(FM_NEW(list, 1, error));
    list->path = fm_path_in(folder, "crl.pem");

    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_pem_read_certificates(&list->authorities, &text, fm_path_in(folder, "ca.pem").text,
                                    error));

    fm_error cause;
    if (load(list, &cause) != FM_OK)
        return FM_REFUSE(error, "%s; copy crl.pem from the authority's folder", cause.message);

    *out = FM_MOVE(list);
    return FM_OK;
}

void fm_revocations_destroy(fm_revocations *list)
{
    if (!list)
        return;

    fm_certificates_destroy(list->authorities);
    X509_CRL_free(list->crl);
    fm_free(list);
}

static fm_status write_copy(const fm_revocations *list, fm_error *error)
{
    if (!list->copy || (count_of(list) == 0 && !fm_file_exists(list->copy)))
        return FM_OK;

    FM_OWNED(fm_buffer) text = {0};
    fm_put_crl(&text, list->crl);
    FM_TRY(fm_buffer_check(&text, error));
    return fm_file_write(list->copy, fm_buffer_bytes(&text), error);
}

static void tell_read(const fm_revocations *list, const char *path, fm_log log)
{
    fm_log_write(log, FM_INFO, "revocations", NULL, "read %s: %s revoked", path,
                 fm_text_amount(count_of(list), "certificate").text);
}

fm_status fm_revocations_keep(fm_revocations *list, const char *copy, fm_log log, fm_error *error)
{
    list->copy = copy;

    fm_error cause;
    FM_OWNED(X509_CRL) *kept = NULL;
    if (fm_file_exists(copy) && fm_pem_read_crl(&kept, list->authorities, copy, &cause) != FM_OK)
        fm_log_write(log, FM_WARNING, "revocations", NULL, "%s; %s takes its place", cause.message,
                     list->path.text);
    if (!kept || fm_crl_number(kept) <= fm_crl_number(list->crl)) {
        tell_read(list, list->path.text, log);
        return write_copy(list, error);
    }

    X509_CRL_free(list->crl);
    list->crl = FM_MOVE(kept);
    fm_log_write(log, FM_WARNING, "revocations", NULL,
                 "%s is older than the list that was last in use, and is ignored; copy crl.pem "
                 "from the authority's folder",
                 list->path.text);
    tell_read(list, copy, log);
    return FM_OK;
}

void fm_revocations_refresh(fm_revocations *list, fm_log log)
{
    if (is_same(stamp_of(list->path.text), list->seen))
        return;

    fm_error cause;
    if (load(list, &cause) != FM_OK) {
        fm_log_write(log, FM_WARNING, "revocations", NULL,
                     "%s; nothing changes until you copy crl.pem from the authority's folder",
                     cause.message);
        return;
    }

    if (write_copy(list, &cause) != FM_OK)
        fm_log_write(log, FM_WARNING, "revocations", NULL,
                     "%s; a restart would not notice an older list", cause.message);
    tell_read(list, list->path.text, log);
}

bool fm_revocations_has(const fm_revocations *list, uint64_t serial)
{
    return count_of(list) > 0 && (serial == 0 || fm_crl_has(list->crl, serial));
}
