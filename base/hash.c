#include "base/hash.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

FM_DEFINE_CLEANUP(EVP_MD_CTX, EVP_MD_CTX_free)

fm_status fm_hash(fm_digest *digest, const fm_bytes *pieces, size_t count, fm_error *error)
{
    FM_OWNED(EVP_MD_CTX) *context = EVP_MD_CTX_new();
    bool hashed = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    for (size_t i = 0; i < count; i++)
        hashed = hashed && EVP_DigestUpdate(context, pieces[i].data, pieces[i].size);

    unsigned char raw[32];
    if (!hashed || !EVP_DigestFinal_ex(context, raw, NULL))
        return FM_FAIL(error, "libcrypto could not compute SHA-256");

    for (size_t i = 0; i < sizeof raw; i++)
        snprintf(digest->hex + 2 * i, 3, "%02x", raw[i]);
    return FM_OK;
}

fm_status fm_fingerprint(uint64_t *fingerprint, fm_bytes bytes, fm_error *error)
{
    fm_digest digest;
    FM_TRY(fm_hash(&digest, &bytes, 1, error));

    digest.hex[2 * sizeof *fingerprint] = '\0';
    *fingerprint = strtoull(digest.hex, NULL, 16);
    return FM_OK;
}
