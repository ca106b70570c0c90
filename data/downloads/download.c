#include "data/downloads/download.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "data/downloads/transfer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* In a round each URL gets one try. A round is in vain if the file gets no longer than it was. */
enum {
    MOST_VAIN_ROUNDS = 5,
    MOST_ROUNDS = 100,
};

typedef struct job {
    const fm_download *download;
    const fm_fetcher *fetcher;
    fm_buffer partial;
    fm_buffer version;
    bool given_up[FM_MOST_MIRRORS];
} job;

/* Leaves behind only what a later call can go on from. */
static void job_cleanup(job *j)
{
    if (fm_file_size(fm_buffer_text(&j->partial)) == 0) {
        unlink(fm_buffer_text(&j->partial));
        unlink(fm_buffer_text(&j->version));
    }
    fm_buffer_cleanup(&j->partial);
    fm_buffer_cleanup(&j->version);
}

static bool has_checksum(const char *path, const char *sha256)
{
    fm_digest digest;
    fm_error unused;
    return fm_hash_file(&digest, path, &unused) == FM_OK && strcasecmp(digest.hex, sha256) == 0;
}

bool fm_download_is_done(const fm_download *download)
{
    return download->sha256 ? has_checksum(download->path, download->sha256)
                            : fm_file_exists(download->path);
}

static fm_status verify(fm_transfer *transfer, const char *sha256, fm_error *error)
{
    fm_digest digest;
    FM_TRY(fm_hash_file(&digest, transfer->path, error));
    if (strcasecmp(digest.hex, sha256) == 0)
        return FM_OK;

    /* The bytes from before may be the wrong ones, so this URL gets a try from the start. */
    transfer->fault = transfer->resumed ? FM_FAULT_PASSING : FM_FAULT_LASTING;
    unlink(transfer->path);
    return FM_FAIL(error, "its SHA-256 is %s and not %s, so it was thrown away", digest.hex,
                   sha256);
}

static fm_status try_url(fm_fault *fault, const job *j, const char *url, fm_error *error)
{
    const char *sha256 = j->download->sha256;
    fm_transfer transfer = {.url = url,
                            .path = j->partial.data,
                            .most_bytes = j->download->most_bytes,
                            .checked = sha256 != NULL,
                            .fetcher = j->fetcher,
                            .version_path = j->version.data};
    fm_log_write(j->fetcher->log, FM_INFO, "fetching", NULL, "Fetching %s", url);

    fm_status status = fm_transfer_run(&transfer, error);
    if (status == FM_OK && sha256)
        status = verify(&transfer, sha256, error);
    *fault = transfer.fault;
    return status;
}

/* On failure, `fault` is the most hopeful one of the round. */
static fm_status try_each_url(fm_fault *fault, job *j, fm_error *error)
{
    bool hope = false;
    for (size_t i = 0; i < FM_MOST_MIRRORS && j->download->urls[i]; i++) {
        if (j->given_up[i])
            continue;

        const fm_status status = try_url(fault, j, j->download->urls[i], error);
        if (status == FM_OK || *fault == FM_FAULT_HERE)
            return status;

        fm_log_write(j->fetcher->log, FM_WARNING, "outage", NULL, "That failed: %s",
                     error->message);
        fm_error_prefix(error, "cannot fetch %s", j->download->urls[i]);
        j->given_up[i] = *fault == FM_FAULT_LASTING;
        hope |= !j->given_up[i];
    }
    *fault = hope ? FM_FAULT_PASSING : FM_FAULT_LASTING;
    return hope ? FM_FAILED : FM_INVALID;
}

static fm_status complete(job *j, fm_error *error)
{
    size_t longest = fm_file_size(j->partial.data);
    for (size_t round = 1, vain = 0;; round++) {
        fm_fault fault;
        const fm_status status = try_each_url(&fault, j, error);
        if (status == FM_OK || fault != FM_FAULT_PASSING)
            return status;

        const size_t size = fm_file_size(j->partial.data);
        vain = size > longest ? 0 : vain + 1;
        longest = fm_max(longest, size);
        if (vain == MOST_VAIN_ROUNDS || round == MOST_ROUNDS)
            return status;

        const double pause = j->fetcher->pause * (1 << (vain > 0 ? vain - 1 : 0));
        fm_log_write(j->fetcher->log, FM_INFO, "waiting", NULL, "Trying again in %s",
                     fm_text_seconds(pause).text);
        FM_TRY(fm_clock_sleep(pause, j->fetcher->stop, error));
    }
}

fm_status fm_download_run(const fm_download *download, const fm_fetcher *fetcher, fm_error *error)
{
    FM_OWNED(job) j = {.download = download, .fetcher = fetcher};
    fm_buffer_print(&j.partial, "%s.partial", download->path);
    fm_buffer_print(&j.version, "%s.partial-version", download->path);
    FM_TRY(fm_buffer_check(&j.partial, error));
    FM_TRY(fm_buffer_check(&j.version, error));

    /* An earlier process may have ended between the last byte and the renaming. */
    if (!download->sha256 || !has_checksum(j.partial.data, download->sha256))
        FM_TRY(complete(&j, error));

    if (rename(j.partial.data, download->path) != 0)
        return FM_FAIL(error, "cannot write %s: %s", download->path, strerror(errno));
    return FM_OK;
}
