#include "data/arrays/idx.h"

#include "base/bits.h"
#include "data/format.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

typedef enum value_type {
    UNSIGNED_BYTE = 0x08,
    SIGNED_BYTE = 0x09,
    SHORT = 0x0b,
    INT = 0x0c,
    FLOAT = 0x0d,
    DOUBLE = 0x0e,
} value_type;

enum {
    CHUNK = 1 << 18,
    MOST_INFLATION = 1032, /* deflate cannot pack tighter */
};

typedef struct gzFile_s stream;
FM_DEFINE_CLEANUP(stream, gzclose)

/* 0 for an unknown type. */
static size_t width_of(value_type type)
{
    switch (type) {
    case UNSIGNED_BYTE:
    case SIGNED_BYTE:
        return 1;
    case SHORT:
        return 2;
    case INT:
    case FLOAT:
        return 4;
    case DOUBLE:
        return 8;
    }
    return 0;
}

static double decode(const uint8_t *bytes, value_type type)
{
    const union {
        uint64_t bits;
        int8_t as_byte;
        int16_t as_short;
        int32_t as_int;
        float as_float;
        double as_double;
    } value = {fm_bits_read(bytes, width_of(type), true)};

    switch (type) {
    case SIGNED_BYTE:
        return value.as_byte;
    case SHORT:
        return value.as_short;
    case INT:
        return value.as_int;
    case FLOAT:
        return value.as_float;
    default:
        return value.as_double;
    }
}

static fm_status refuse_stream(stream *file, fm_error *error)
{
    int code;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        return FM_REFUSE(error, "cannot read it: %s", strerror(errno));
    if (code == Z_DATA_ERROR)
        return FM_REFUSE(error, "its compressed data is damaged; get the file again");
    if (code == Z_MEM_ERROR)
        return FM_FAIL(error, "out of memory");
    return FM_REFUSE(error, "the file is cut off; get it again");
}

static fm_status read_exactly(void *into, stream *file, size_t size, fm_error *error)
{
    return gzfread(into, 1, size, file) == size ? FM_OK : refuse_stream(file, error);
}

static fm_status read_header(fm_idx *idx, value_type *type, stream *file, fm_error *error)
{
    uint8_t magic[4];
    FM_TRY(read_exactly(magic, file, sizeof magic, error));

    const size_t rank = magic[3];
    *type = magic[2];
    if (magic[0] != 0 || magic[1] != 0 || width_of(*type) == 0 || rank < 1 || rank > 4)
        return FM_REFUSE(error, "not an IDX file of 1 to 4 dimensions");

    size_t sizes[4] = {0};
    for (size_t i = 0; i < rank; i++) {
        uint8_t size[4];
        FM_TRY(read_exactly(size, file, sizeof size, error));
        sizes[i] = fm_bits_read(size, sizeof size, true);
    }

    idx->rows = sizes[0];
    idx->encoding = *type == UNSIGNED_BYTE ? FM_PIXELS : FM_FLOATS;
    return fm_row_shape(&idx->shape, sizes, rank, error);
}

/* Refuses a header that promises more than the file can hold, before memory is spent on it. */
static fm_status check_promise(stream *file, const char *path, size_t promised, fm_error *error)
{
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode))
        return FM_REFUSE(error, "not a regular file");
    if (promised > fm_multiply((size_t)found.st_size, gzdirect(file) ? 1 : MOST_INFLATION))
        return FM_REFUSE(error, "the file is cut off: its header promises %s; get it again",
                         fm_text_bytes(promised).text);
    return FM_OK;
}

static fm_status read_floats(fm_idx *idx, stream *file, value_type type, size_t count,
                             fm_error *error)
{
    const size_t width = width_of(type);
    FM_TRY(fm_buffer_resize(&idx->values, fm_multiply(count, sizeof(float)), error));
    float *values = idx->values.data;

    for (size_t done = 0; done < count;) {
        uint8_t chunk[1 << 14];
        const size_t now = fm_min(count - done, sizeof chunk / sizeof(double));
        FM_TRY(read_exactly(chunk, file, now * width, error));

        for (size_t i = 0; i < now; i++, done++) {
            const double value = decode(chunk + i * width, type);
            if (!(fabs(value) <= FLT_MAX))
                return FM_REFUSE(error, "row %zu holds %g, which cannot be trained on",
                                 done / fm_shape_size(idx->shape) + 1, value);
            values[done] = (float)value;
        }
    }
    return FM_OK;
}

static fm_status read_to_end(stream *file, size_t expected, fm_error *error)
{
    FM_OWNED_MEMORY uint8_t *chunk = NULL;
    FM_TRY(FM_NEW(chunk, CHUNK, error));
    for (size_t left = expected; left > 0; left -= fm_min(left, CHUNK))
        FM_TRY(read_exactly(chunk, file, fm_min(left, CHUNK), error));

    /* Once zlib has met the end of the file it reads no more, and so would not miss a checksum. */
    gzclearerr(file);
    const bool more = gzgetc(file) >= 0;
    int code;
    gzerror(file, &code);
    if (code != Z_OK)
        return refuse_stream(file, error);
    return more ? FM_REFUSE(error, "the file holds more than its header says") : FM_OK;
}

static fm_status read_stream(fm_idx *idx, stream *file, const char *path, size_t limit,
                             fm_error *error)
{
    value_type type;
    gzbuffer(file, CHUNK / 2);
    FM_TRY(read_header(idx, &type, file, error));

    const size_t row_size = fm_shape_size(idx->shape);
    const size_t total = fm_multiply(idx->rows, row_size);
    FM_TRY(check_promise(file, path, fm_multiply(total, width_of(type)), error));

    const size_t kept = fm_min(idx->rows, limit) * row_size;
    if (idx->encoding == FM_PIXELS) {
        FM_TRY(fm_buffer_resize(&idx->values, kept, error));
        FM_TRY(read_exactly(idx->values.data, file, kept, error));
    } else {
        FM_TRY(read_floats(idx, file, type, kept, error));
    }
    return read_to_end(file, (total - kept) * width_of(type), error);
}

fm_status fm_idx_read(fm_idx *idx, const char *path, size_t limit, fm_error *error)
{
    FM_OWNED(stream) *file = gzopen(path, "rbe");
    if (!file)
        return FM_REFUSE(error, "cannot open %s: %s", path, strerror(errno));

    FM_TRY_IN(read_stream(idx, file, path, limit, error), error, "%s", path);
    return FM_OK;
}

void fm_idx_cleanup(fm_idx *idx)
{
    fm_buffer_cleanup(&idx->values);
}
