#include "algorithms/boost/news.h"

#include "base/hash.h"

#include <string.h>

fm_status fm_copy_settle(fm_copy *copy, fm_error *error)
{
    const fm_bytes bytes = fm_buffer_bytes(&copy->bytes);
    FM_TRY(fm_buffer_check(&copy->bytes, error));
    FM_TRY(fm_grove_open(&copy->grove, bytes, error));

    copy->version.size = bytes.size;
    return fm_fingerprint(&copy->version.fingerprint, bytes, error);
}

fm_status fm_copy_assign(fm_copy *copy, fm_bytes grove, fm_error *error)
{
    if (grove.size > 0 && grove.size == copy->bytes.size &&
        memcmp(grove.data, copy->bytes.data, grove.size) == 0)
        return FM_OK;

    FM_TRY(fm_buffer_assign(&copy->bytes, grove, error));
    return fm_copy_settle(copy, error);
}

static bool starts_with(const fm_buffer *bytes, fm_version version)
{
    fm_error unhashed;
    uint64_t fingerprint;
    return version.size <= bytes->size &&
           fm_fingerprint(&fingerprint, (fm_bytes){bytes->data, version.size}, &unhashed) ==
               FM_OK &&
           fingerprint == version.fingerprint;
}

size_t fm_copy_known(const fm_copy *copy, fm_version version)
{
    return starts_with(&copy->bytes, version) ? version.size : 0;
}

void fm_put_news(fm_buffer *task, const fm_copy *copy, size_t known)
{
    FM_PUT(task, copy->version);
    fm_put_u64(task, copy->bytes.size - known);
    fm_buffer_append(task, (const char *)copy->bytes.data + known, copy->bytes.size - known);
}

fm_status fm_get_news(bool *is_enough, fm_copy *copy, fm_reader *task, fm_error *error)
{
    fm_version version;
    FM_GET(task, version);
    const fm_bytes last = fm_get_bytes(task, fm_get_u64(task));
    if (task->failed || last.size > version.size || version.size == 0)
        return FM_REFUSE(error, "the news of the trees is malformed");

    const size_t known = version.size - last.size;
    *is_enough =
        version.size == copy->version.size && version.fingerprint == copy->version.fingerprint;
    if (*is_enough || known > copy->bytes.size)
        return FM_OK;

    /* What it has may be of a round that was given up, so the old bytes stay until the new fit. */
    FM_OWNED(fm_buffer) joined = {0};
    fm_buffer_append(&joined, copy->bytes.data, known);
    fm_buffer_append(&joined, last.data, last.size);
    FM_TRY(fm_buffer_check(&joined, error));

    *is_enough = starts_with(&joined, version);
    return *is_enough ? fm_copy_assign(copy, fm_buffer_bytes(&joined), error) : FM_OK;
}
