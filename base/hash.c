#include "base/hash.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FM_DEFINE_CLEANUP(EVP_MD_CTX, EVP_MD_CTX_free)
FM_DEFINE_CLEANUP(FILE, fclose)

/* `hashed` says whether every step before went well. */
static fm_status finish(fm_digest *digest, EVP_MD_CTX *context, bool hashed, fm_error *error)
{
    unsigned char raw[32];
    if (!hashed || !EVP_DigestFinal_ex(context, raw, NULL))
        return FM_FAIL(error, "libcrypto could not compute SHA-256");

    for (size_t i = 0; i < sizeof raw; i++)
        snprintf(digest->hex + 2 * i, 3, "%02x", raw[i]);
    return FM_OK;
}

fm_status fm_hash(fm_digest *digest, const fm_bytes *pieces, size_t count, fm_error *error)
{
    FM_OWNED(EVP_MD_CTX) *context = EVP_MD_CTX_new();
    bool hashed = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    for (size_t i = 0; i < count; i++)
        hashed = hashed && EVP_DigestUpdate(context, pieces[i].data, pieces[i].size);
    return finish(digest, context, hashed, error);
}

fm_status fm_hash_file(fm_digest *digest, const char *path, fm_error *error)
{
    FM_OWNED(FILE) *file = fopen(path, "rbe");
    if (!file)
        return FM_FAIL(error, "cannot open %s: %s", path, strerror(errno));

    FM_OWNED(EVP_MD_CTX) *context = EVP_MD_CTX_new();
    bool hashed = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    while (hashed && !feof(file)) {
        char chunk[1 << 16];
        hashed = EVP_DigestUpdate(context, chunk, fread(chunk, 1, sizeof chunk, file));
        if (ferror(file))
            return FM_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    }
    return finish(digest, context, hashed, error);
}

fm_status fm_fingerprint(uint64_t *fingerprint, fm_bytes bytes, fm_error *error)
{
    fm_digest digest;
    FM_TRY(fm_hash(&digest, &bytes, 1, error));

    digest.hex[2 * sizeof *fingerprint] = '\0';
    *fingerprint = strtoull(digest.hex, NULL, 16);
    return FM_OK;
}
