/* The header of a NumPy array, in and out. */
#include "data/arrays/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    LONGEST_HEADER = 10000, /* as in NumPy */
};

size_t fm_npy_count(const fm_npy *npy)
{
    size_t count = 1;
    for (size_t i = 0; i < npy->rank; i++)
        count = fm_multiply(count, npy->sizes[i]);
    return count;
}

/* The text from the value of `key` on; empty if there is no such key. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";

    const char *after = found + strlen(key);
    after += strspn(after, "'\" ");
    return *after == ':' ? after + 1 + strspn(after + 1, " ") : "";
}

static bool is_readable(fm_npy_kind kind, size_t width)
{
    switch (kind) {
    case FM_NPY_BOOL:
        return width == 1;
    case FM_NPY_SIGNED:
    case FM_NPY_UNSIGNED:
        return width == 1 || width == 2 || width == 4 || width == 8;
    case FM_NPY_FLOAT:
        return width == 2 || width == 4 || width == 8;
    case FM_NPY_BYTES:
    case FM_NPY_UNICODE:
        return width > 0 && width <= FM_NPY_WIDEST_ITEM;
    }
    return false;
}

/* Such as '<f4': the byte order, the kind, and the width in bytes or characters. */
static fm_status parse_type(fm_npy *npy, const char *text, fm_error *error)
{
    if (*text == '[')
        return FM_REFUSE(error, "it has named fields; save a plain array of numbers");

    const size_t length = *text == '\'' || *text == '"' ? strcspn(text + 1, "'\"") : 0;
    if (length < 2 || !strchr("<>|=", text[1]))
        return FM_REFUSE(error, "its header is damaged: it gives no dtype");
    if (text[2] == 'O')
        return FM_REFUSE(error, "it holds pickled Python objects, which are never loaded; convert "
                                "it first, as with astype(str) or astype(\"float32\")");

    char *end;
    npy->big_endian = text[1] == '>';
    npy->kind = (fm_npy_kind)text[2];
    npy->width = fm_multiply(strtoull(text + 3, &end, 10), npy->kind == FM_NPY_UNICODE ? 4 : 1);
    if (end != text + 1 + length || !is_readable(npy->kind, npy->width))
        return FM_REFUSE(error,
                         "its dtype %.*s cannot be read; convert it, as with astype(\"float32\")",
                         (int)fm_min(length, 16), text + 1);
    return FM_OK;
}

/* Such as (100, 784) or (100,). Python 2 wrote (100L, 784L). */
static fm_status parse_shape(fm_npy *npy, const char *text, fm_error *error)
{
    size_t rank = 0;
    const char *at = *text == '(' ? text + 1 + strspn(text + 1, " ") : "";
    for (; isdigit((unsigned char)*at); rank++) {
        char *end;
        const size_t size = strtoull(at, &end, 10);
        if (rank < FM_COUNT(npy->sizes))
            npy->sizes[rank] = size;
        at = end + strspn(end, "L, ");
    }

    if (*at != ')')
        return FM_REFUSE(error, "its header is damaged: it gives no shape");
    if (rank == 0 || rank > FM_COUNT(npy->sizes))
        return FM_REFUSE(error, "it has %zu dimensions; expected 1 to 4, the first for rows", rank);
    npy->rank = rank;
    return FM_OK;
}

static fm_status parse_header(fm_npy *npy, const char *header, fm_error *error)
{
    *npy = (fm_npy){0};
    FM_TRY(parse_type(npy, value_of(header, "descr"), error));
    FM_TRY(parse_shape(npy, value_of(header, "shape"), error));

    const char *order = value_of(header, "fortran_order");
    npy->fortran_order = strncmp(order, "True", strlen("True")) == 0;
    if (!npy->fortran_order && strncmp(order, "False", strlen("False")) != 0)
        return FM_REFUSE(error, "its header is damaged: it gives no order");
    return FM_OK;
}

fm_status fm_npy_read_header(fm_npy *npy, fm_npy_source source, fm_error *error)
{
    uint8_t start[MAGIC_SIZE + 2];
    FM_TRY(source.read(start, source.context, sizeof start, error));
    if (memcmp(start, MAGIC, MAGIC_SIZE) != 0)
        return FM_REFUSE(error, "it is not a NumPy array");

    const unsigned version = start[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return FM_REFUSE(error, "its format is version %u, and only 1 to 3 can be read", version);

    size_t length = 0;
    const size_t length_size = version == 1 ? 2 : 4;
    FM_TRY(source.read(&length, source.context, length_size, error));
    const size_t items_at = sizeof start + length_size + length;
    if (length > LONGEST_HEADER || items_at > source.size)
        return FM_REFUSE(error, "its header is damaged: it claims %s", fm_text_bytes(length).text);

    char header[LONGEST_HEADER + 1];
    FM_TRY(source.read(header, source.context, length, error));
    header[length] = '\0';
    FM_TRY(parse_header(npy, header, error));

    const size_t promised = fm_multiply(fm_npy_count(npy), npy->width);
    if (promised != source.size - items_at)
        return FM_REFUSE(error, "its header promises %s bytes, but it holds %s; save it again",
                         fm_text_count(promised).text, fm_text_count(source.size - items_at).text);
    return FM_OK;
}

void fm_npy_put_header(fm_buffer *out, const fm_npy *npy)
{
    /* Items start on a multiple of 64 bytes, and no shape that we write needs more than two. */
    enum {
        LENGTH = 128 - MAGIC_SIZE - 4
    };
    fm_buffer_append(out, MAGIC, MAGIC_SIZE);
    fm_buffer_append(out, (const uint8_t[]){1, 0, LENGTH, 0}, 4);

    const size_t end = out->size + LENGTH - 1;
    fm_buffer_print(out, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                    npy->width == 1 ? '|' : '<', npy->kind,
                    npy->kind == FM_NPY_UNICODE ? npy->width / 4 : npy->width);
    for (size_t i = 0; i < npy->rank; i++)
        fm_buffer_print(out, "%s%zu", i > 0 ? ", " : "", npy->sizes[i]);
    fm_buffer_print(out, "%s), }", npy->rank == 1 ? "," : "");

    FM_ASSERT(out->size <= end);
    fm_buffer_print(out, "%*s\n", (int)(end - out->size), "");
}
