/* The items of a NumPy array, as values or as labels. They pass through one small chunk. */
#include "base/bits.h"
#include "data/arrays/npy.h"
#include "data/format.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Hands out the items one by one. */
typedef struct cursor {
    const fm_npy *npy;
    fm_npy_source source;
    size_t unread; /* bytes of the source */
    size_t at;
    size_t end;
    uint8_t chunk[FM_NPY_WIDEST_ITEM];
} cursor;

static cursor cursor_over(const fm_npy *npy, fm_npy_source source)
{
    return (cursor){npy, source, .unread = fm_npy_count(npy) * npy->width};
}

static fm_status refill(cursor *items, fm_error *error)
{
    const size_t width = items->npy->width;
    items->at = 0;
    items->end = fm_min(items->unread, sizeof items->chunk / width * width);
    items->unread -= items->end;
    return items->source.read(items->chunk, items->source.context, items->end, error);
}

static fm_status next_item(const uint8_t **item, cursor *items, fm_error *error)
{
    if (items->at == items->end)
        FM_TRY(refill(items, error));
    *item = items->chunk + items->at;
    items->at += items->npy->width;
    return FM_OK;
}

static long double number_of(const uint8_t *item, const fm_npy *npy)
{
    FM_ASSERT(npy->width >= 1 && npy->width <= 8);
    const union {
        uint64_t bits;
        float as_float;
        double as_double;
    } value = {fm_bits_read(item, npy->width, npy->big_endian)};
    const uint64_t sign = (uint64_t)1 << (8 * npy->width - 1);

    switch (npy->kind) {
    case FM_NPY_BOOL:
        return value.bits != 0;
    case FM_NPY_SIGNED:
        return (int64_t)((value.bits ^ sign) - sign);
    case FM_NPY_FLOAT:
        return npy->width == 2   ? fm_float_from_half((uint16_t)value.bits)
               : npy->width == 4 ? value.as_float
                                 : value.as_double;
    default:
        return value.bits;
    }
}

static bool holds_texts(const fm_npy *npy)
{
    return npy->kind == FM_NPY_BYTES || npy->kind == FM_NPY_UNICODE;
}

/* As Keras, Pillow and OpenCV keep images: grey or in colour, and too large to be anything else. */
static bool has_channels_last(const fm_npy *npy)
{
    const size_t *sizes = npy->sizes;
    return npy->rank == 4 && sizes[1] > 4 && sizes[2] > 4 && (sizes[3] == 1 || sizes[3] == 3);
}

fm_status fm_npy_describe(fm_dataset *dataset, const fm_npy *npy, size_t limit, fm_error *error)
{
    if (holds_texts(npy))
        return FM_REFUSE(error, "it holds texts, and a model takes numbers");
    if (npy->sizes[0] > UINT32_MAX)
        return FM_REFUSE(error, "it has more than %s rows", fm_text_count(UINT32_MAX).text);

    const size_t *sizes = npy->sizes;
    const size_t turned[] = {sizes[0], sizes[3], sizes[1], sizes[2]};
    FM_TRY(
        fm_row_shape(&dataset->shape, has_channels_last(npy) ? turned : sizes, npy->rank, error));

    dataset->rows = fm_min(npy->sizes[0], limit);
    dataset->encoding = npy->kind == FM_NPY_UNSIGNED && npy->width == 1 ? FM_PIXELS : FM_FLOATS;

    const size_t needed = dataset->rows * (fm_dataset_row_bytes(dataset) + sizeof(uint32_t));
    if (needed > fm_memory_limit())
        return FM_REFUSE(error, "its rows need %s, and there is only %s of memory; use fewer",
                         fm_text_bytes(needed).text, fm_text_bytes(fm_memory_limit()).text);
    return FM_NEW(dataset->labels, dataset->rows, error);
}

/* In a table, NaN is a missing value. */
static bool is_fit(const fm_dataset *dataset, double value)
{
    return fabs(value) <= FLT_MAX || (isnan(value) && dataset->shape.flat);
}

static fm_status refuse_value(const fm_dataset *dataset, size_t place, double value,
                              fm_error *error)
{
    return FM_REFUSE(error,
                     "row %zu holds %g, which a model cannot take; fill it in or drop the row",
                     place / fm_shape_size(dataset->shape) + 1, value);
}

/* For items that lie in the file as they do in memory. */
static fm_status copy_values(fm_dataset *dataset, cursor *items, fm_error *error)
{
    const size_t size = dataset->rows * fm_dataset_row_bytes(dataset);
    FM_TRY(items->source.read(dataset->values, items->source.context, size, error));
    items->unread -= size;

    const float *floats = dataset->values;
    for (size_t i = 0; dataset->encoding == FM_FLOATS && i < size / sizeof(float); i++)
        if (!is_fit(dataset, floats[i]))
            return refuse_value(dataset, i, floats[i], error);
    return FM_OK;
}

static fm_status store_value(fm_dataset *dataset, size_t place, const uint8_t *item,
                             const fm_npy *npy, fm_error *error)
{
    if (dataset->encoding == FM_PIXELS) {
        ((uint8_t *)dataset->values)[place] = *item;
        return FM_OK;
    }

    const double value = (double)number_of(item, npy);
    if (!is_fit(dataset, value))
        return refuse_value(dataset, place, value, error);
    ((float *)dataset->values)[place] = (float)value;
    return FM_OK;
}

/* From the place of a value within a row in Fortran order, to its place in C order. */
static size_t place_in_c_order(fm_shape shape, size_t place)
{
    const size_t channel = place % shape.channels;
    const size_t y = place / shape.channels % shape.height;
    const size_t x = place / shape.channels / shape.height;
    return (channel * shape.height + y) * shape.width + x;
}

/* In C order the file has one run of items. In Fortran order it has one for each place in a row. */
static fm_status convert_values(fm_dataset *dataset, cursor *items, fm_error *error)
{
    const fm_npy *npy = items->npy;
    const size_t row_size = fm_shape_size(dataset->shape);
    const size_t kept = dataset->rows * row_size;
    const size_t runs = npy->fortran_order ? row_size : 1;
    const size_t length = npy->fortran_order ? npy->sizes[0] : kept;
    const fm_shape shape = dataset->shape;
    const fm_shape stored =
        has_channels_last(npy) ? fm_shape_image(shape.height, shape.width, shape.channels) : shape;

    for (size_t run = 0; run < runs && length > 0; run++) {
        size_t place = place_in_c_order(stored, run);
        for (size_t i = 0; i < length; i++, place += runs) {
            const uint8_t *item;
            FM_TRY(next_item(&item, items, error));
            if (place < kept)
                FM_TRY(store_value(dataset, place, item, npy, error));
        }
    }
    return FM_OK;
}

static fm_status put_channels_first(fm_dataset *dataset, fm_error *error)
{
    const size_t row_bytes = fm_dataset_row_bytes(dataset);
    const size_t width = row_bytes / fm_shape_size(dataset->shape);
    const size_t channels = dataset->shape.channels;
    FM_OWNED_MEMORY uint8_t *stored = NULL;
    FM_TRY(FM_NEW(stored, row_bytes, error));

    uint8_t *to = dataset->values;
    for (size_t row = 0; row < dataset->rows; row++) {
        memcpy(stored, to, row_bytes);
        for (size_t c = 0; c < channels; c++)
            for (size_t at = c * width; at < row_bytes; at += channels * width, to += width)
                memcpy(to, stored + at, width);
    }
    return FM_OK;
}

fm_status fm_npy_read_values(fm_dataset *dataset, const fm_npy *npy, fm_npy_source source,
                             fm_error *error)
{
    dataset->values = fm_alloc(dataset->rows, fm_dataset_row_bytes(dataset), error);
    if (!dataset->values)
        return FM_FAILED;

    const bool native = dataset->encoding == FM_PIXELS ||
                        (npy->kind == FM_NPY_FLOAT && npy->width == 4 && !npy->big_endian);
    cursor items = cursor_over(npy, source);
    if (native && !npy->fortran_order)
        FM_TRY(copy_values(dataset, &items, error));
    else
        FM_TRY(convert_values(dataset, &items, error));

    while (items.unread > 0)
        FM_TRY(refill(&items, error));
    return has_channels_last(npy) ? put_channels_first(dataset, error) : FM_OK;
}

/* What is no character comes out as bytes that are no UTF-8, which no class name may hold. */
static void put_utf8(fm_buffer *text, uint64_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

    fm_put_u8(text, code > 0x10ffff ? 0xff : leads[more] | code >> 6 * more);
    for (unsigned i = more; i-- > 0;)
        fm_put_u8(text, 0x80 | (code >> 6 * i & 0x3f));
}

static fm_status text_of(fm_buffer *text, const uint8_t *item, const fm_npy *npy, fm_error *error)
{
    const size_t step = npy->kind == FM_NPY_UNICODE ? 4 : 1;
    size_t end = npy->width;
    while (end > 0 && fm_bits_read(item + end - step, step, false) == 0)
        end -= step;

    fm_buffer_clear(text);
    for (size_t at = 0; at < end; at += step) {
        const uint64_t code = fm_bits_read(item + at, step, npy->big_endian);
        if (code == 0)
            fm_put_u8(text, 0x7f); /* a zero would cut the label short; this has it refused */
        else if (npy->kind == FM_NPY_BYTES)
            fm_put_u8(text, code);
        else
            put_utf8(text, code);
    }
    return fm_buffer_check(text, error);
}

fm_status fm_npy_visit(const fm_npy *npy, fm_npy_source source,
                       fm_status (*visit)(void *, fm_npy_item, fm_error *), void *context,
                       fm_error *error)
{
    FM_ASSERT(fm_npy_count(npy) == npy->sizes[0]);
    FM_OWNED(fm_buffer) text = {0};
    cursor items = cursor_over(npy, source);

    for (size_t row = 0; row < npy->sizes[0]; row++) {
        const uint8_t *bytes;
        fm_npy_item item = {.row = row};
        FM_TRY(next_item(&bytes, &items, error));
        if (holds_texts(npy)) {
            FM_TRY(text_of(&text, bytes, npy, error));
            item.text = fm_buffer_text(&text);
        } else {
            item.number = number_of(bytes, npy);
        }
        FM_TRY(visit(context, item, error));
    }
    return FM_OK;
}

typedef struct labelling {
    fm_dataset *dataset;
    fm_classes *classes;
} labelling;

static fm_status take_label(void *context, fm_npy_item item, fm_error *error)
{
    const labelling *l = context;
    uint32_t number;
    FM_TRY(item.text ? fm_classes_take_text(&number, l->classes, item.text, item.row, error)
                     : fm_classes_take_number(&number, l->classes, item.number, item.row, error));
    if (item.row < l->dataset->rows)
        l->dataset->labels[item.row] = number;
    return FM_OK;
}

fm_status fm_npy_read_labels(fm_dataset *dataset, fm_classes *classes, const fm_npy *npy,
                             fm_npy_source source, fm_error *error)
{
    if (fm_npy_count(npy) != npy->sizes[0])
        return FM_REFUSE(error,
                         "expected one label a row, and found %zu values; if they are one-hot, "
                         "save their argmax(1)",
                         fm_npy_count(npy) / npy->sizes[0]);
    return fm_npy_visit(npy, source, take_label, &(labelling){dataset, classes}, error);
}
