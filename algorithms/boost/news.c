#include "algorithms/boost/news.h"

#include "base/hash.h"

#include <string.h>

void fm_grove_copy_cleanup(fm_grove_copy *copy)
{
    fm_buffer_cleanup(&copy->bytes);
    fm_buffer_cleanup(&copy->history);
}

/* How many versions of the history are no longer than `size`. */
static size_t count_up_to(const fm_grove_copy *copy, size_t size)
{
    const fm_version *history = copy->history.data;
    size_t count = copy->history.size / sizeof *history;
    while (count > 0 && history[count - 1].size > size)
        count--;
    return count;
}

bool fm_grove_copy_has(const fm_grove_copy *copy, fm_version version)
{
    const size_t count = count_up_to(copy, version.size);
    const fm_version own =
        count > 0 ? ((const fm_version *)copy->history.data)[count - 1] : (fm_version){0};
    return own.size == version.size && own.fingerprint == version.fingerprint;
}

static fm_status add_version(fm_grove_copy *copy, size_t size, fm_error *error)
{
    const fm_bytes added = {(const char *)copy->bytes.data + copy->version.size,
                            size - copy->version.size};
    uint64_t links[2] = {copy->version.fingerprint};
    FM_TRY(fm_fingerprint(&links[1], added, error));
    FM_TRY(fm_fingerprint(&copy->version.fingerprint, (fm_bytes){links, sizeof links}, error));

    copy->version.size = size;
    FM_PUT(&copy->history, copy->version);
    return fm_buffer_check(&copy->history, error);
}

fm_status fm_grove_copy_grow(fm_grove_copy *copy, fm_version from, fm_bytes more, fm_error *error)
{
    const bool only_adds = from.size > 0 && from.size == copy->version.size;
    copy->history.size = count_up_to(copy, from.size) * sizeof from;
    copy->version = from;
    copy->bytes.size = from.size;
    fm_buffer_append(&copy->bytes, more.data, more.size);
    FM_TRY(fm_buffer_check(&copy->bytes, error));
    FM_TRY((only_adds ? fm_grove_extend : fm_grove_open)(&copy->grove,
                                                         fm_buffer_bytes(&copy->bytes), error));

    if (from.size == 0)
        FM_TRY(add_version(copy, copy->grove.trees_at, error));
    for (size_t end = copy->version.size; fm_grove_next(&copy->grove, &end);)
        FM_TRY(add_version(copy, end, error));
    return FM_OK;
}

fm_status fm_grove_copy_assign(fm_grove_copy *copy, fm_bytes grove, fm_error *error)
{
    const size_t size = copy->version.size;
    if (size == 0 || size > grove.size || memcmp(copy->bytes.data, grove.data, size) != 0)
        return fm_grove_copy_grow(copy, (fm_version){0}, grove, error);
    return fm_grove_copy_grow(
        copy, copy->version, (fm_bytes){(const char *)grove.data + size, grove.size - size}, error);
}

void fm_put_news(fm_buffer *task, const fm_grove_copy *copy, fm_version known)
{
    const fm_version from = fm_grove_copy_has(copy, known) ? known : (fm_version){0};
    FM_PUT(task, from);
    fm_put_u64(task, copy->bytes.size - from.size);
    fm_buffer_append(task, (const char *)copy->bytes.data + from.size,
                     copy->bytes.size - from.size);
}

fm_status fm_get_news(bool *is_enough, fm_grove_copy *copy, fm_reader *task, fm_error *error)
{
    fm_version from;
    FM_GET(task, from);
    const fm_bytes more = fm_get_bytes(task, fm_get_u64(task));
    if (task->failed)
        return FM_REFUSE(error, "the news of the trees is malformed");

    *is_enough = fm_grove_copy_has(copy, from);
    return *is_enough ? fm_grove_copy_grow(copy, from, more, error) : FM_OK;
}
