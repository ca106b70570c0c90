#include "data/arrays/npz_write.h"

#include "base/file.h"
#include "data/arrays/npz.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>

FM_DEFINE_CLEANUP(zip_source_t, zip_source_free)

/* Only if it reads back as the same name, which "007" would not. */
static bool read_whole(int64_t *value, const char *name)
{
    *value = strtoll(name, NULL, 10);
    return strcmp(fm_phrase_of("%lld", (long long)*value).text, name) == 0;
}

/* From UTF-8 that is known to be sound. Returns the number of characters. */
static size_t decode_utf8(uint32_t *codes, const char *name)
{
    size_t count = 0;
    for (const uint8_t *at = (const uint8_t *)name; *at; count++) {
        const unsigned lead_bits = *at < 0x80 ? 7 : *at < 0xe0 ? 5 : *at < 0xf0 ? 4 : 3;
        codes[count] = *at++ & ((1U << lead_bits) - 1);
        while ((*at & 0xc0) == 0x80)
            codes[count] = codes[count] << 6 | (*at++ & 0x3fU);
    }
    return count;
}

fm_status fm_npz_labels_encode(fm_npz_labels *labels, const fm_data *data, fm_error *error)
{
    if (data->regression) {
        *labels = (fm_npz_labels){.regression = true, .width = sizeof(float)};
        return FM_OK;
    }

    int64_t whole;
    uint32_t codes[sizeof(fm_phrase)];
    size_t longest = 0;
    for (size_t i = 0; i < data->classes; i++) {
        labels->texts |= !read_whole(&whole, data->class_names[i].text);
        longest = fm_max(longest, decode_utf8(codes, data->class_names[i].text));
    }

    labels->width = labels->texts ? longest * sizeof *codes : sizeof whole;
    FM_TRY(fm_buffer_zero(&labels->items, data->classes * labels->width, error));
    for (size_t i = 0; i < data->classes; i++) {
        void *item = (char *)labels->items.data + i * labels->width;
        if (labels->texts)
            decode_utf8(item, data->class_names[i].text);
        else
            read_whole(item, data->class_names[i].text);
    }
    return FM_OK;
}

void fm_npz_labels_cleanup(fm_npz_labels *labels)
{
    fm_buffer_cleanup(&labels->items);
}

size_t fm_npz_bytes(const fm_dataset *dataset, size_t rows, const fm_npz_labels *labels)
{
    const size_t headers = 1024;
    const size_t extras =
        (dataset->weights ? sizeof(float) : 0) + (dataset->queries ? sizeof(uint32_t) : 0);
    return headers + rows * (fm_dataset_row_bytes(dataset) + labels->width + extras);
}

/* Images of one channel get no dimension for it, as is usual in NumPy. */
static fm_npy header_of_values(fm_rows rows)
{
    const fm_shape shape = rows.dataset->shape;
    const bool pixels = rows.dataset->encoding == FM_PIXELS;
    fm_npy npy = {pixels ? FM_NPY_UNSIGNED : FM_NPY_FLOAT, pixels ? 1 : sizeof(float), .rank = 1,
                  .sizes = {rows.count}};

    if (shape.flat || shape.channels > 1)
        npy.sizes[npy.rank++] = shape.channels;
    if (!shape.flat) {
        npy.sizes[npy.rank++] = shape.height;
        npy.sizes[npy.rank++] = shape.width;
    }
    return npy;
}

/* Writes the header, and points `items` at the room after it. */
static fm_status start_array(char **items, fm_buffer *array, fm_npy npy, fm_error *error)
{
    fm_npy_put_header(array, &npy);
    FM_TRY(fm_buffer_check(array, error));

    const size_t header = array->size;
    FM_TRY(fm_buffer_resize(array, header + fm_npy_count(&npy) * npy.width, error));
    *items = (char *)array->data + header;
    return FM_OK;
}

static fm_status make_arrays(fm_buffer *x, fm_buffer *y, fm_rows rows, const fm_npz_labels *labels,
                             fm_error *error)
{
    const fm_npy header_of_labels = {labels->regression ? FM_NPY_FLOAT
                                     : labels->texts    ? FM_NPY_UNICODE
                                                        : FM_NPY_SIGNED,
                                     labels->width, .rank = 1, .sizes = {rows.count}};
    char *x_items;
    char *y_items;
    FM_TRY(start_array(&x_items, x, header_of_values(rows), error));
    FM_TRY(start_array(&y_items, y, header_of_labels, error));

    const char *values = rows.dataset->values;
    const char *classes = labels->items.data;
    const size_t row_bytes = fm_dataset_row_bytes(rows.dataset);
    for (size_t place = 0; place < rows.count; place++) {
        const size_t row = fm_rows_at(rows, place);
        memcpy(x_items + place * row_bytes, values + row * row_bytes, row_bytes);
        const uint32_t *label = &rows.dataset->labels[row];
        memcpy(y_items + place * labels->width,
               labels->regression ? (const char *)label : classes + *label * labels->width,
               labels->width);
    }
    return FM_OK;
}

/* Of weights or queries. It stays empty if `all` is NULL. */
static fm_status make_extra(fm_buffer *array, fm_rows rows, const void *all, fm_npy_kind kind,
                            fm_error *error)
{
    const size_t width = 4;
    if (!all)
        return FM_OK;

    char *items;
    FM_TRY(
        start_array(&items, array, (fm_npy){kind, width, .rank = 1, .sizes = {rows.count}}, error));
    for (size_t place = 0; place < rows.count; place++)
        memcpy(items + place * width, (const char *)all + fm_rows_at(rows, place) * width, width);
    return FM_OK;
}

/* Leaves out an empty `array`, and borrows any other until the archive is closed. */
static bool add_member(fm_npz *npz, const char *name, const fm_buffer *array)
{
    if (array->size == 0)
        return true;

    zip_source_t *source = zip_source_buffer(npz, array->data, array->size, 0);
    const zip_int64_t index = source ? zip_file_add(npz, name, source, 0) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }

    /* Neither the clock nor the version of zlib is to decide a byte. This is 1 January 1980. */
    const zip_uint16_t noon = 12 << 11;
    const zip_uint16_t first_day = 1 << 5 | 1;
    return zip_set_file_compression(npz, (size_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_dostime(npz, (size_t)index, noon, first_day, 0) == 0;
}

/* All of this happens in memory, so that is the only thing that can fail. */
static fm_status pack(zip_source_t *archive, fm_rows rows, const fm_npz_labels *labels,
                      fm_error *error)
{
    FM_OWNED(fm_buffer) x = {0};
    FM_OWNED(fm_buffer) y = {0};
    FM_OWNED(fm_buffer) columns = {0};
    FM_OWNED(fm_buffer) weights = {0};
    FM_OWNED(fm_buffer) queries = {0};
    FM_TRY(make_arrays(&x, &y, rows, labels, error));
    FM_TRY(make_extra(&weights, rows, rows.dataset->weights, FM_NPY_FLOAT, error));
    FM_TRY(make_extra(&queries, rows, rows.dataset->queries, FM_NPY_UNSIGNED, error));
    if (rows.dataset->columns) {
        FM_OWNED(json_t) *list = fm_columns_write(rows.dataset->columns, true);
        fm_json_print(&columns, list);
        FM_TRY(fm_buffer_check(&columns, error));
    }

    fm_npz *npz = zip_open_from_source(archive, ZIP_TRUNCATE, NULL);
    if (!npz)
        return FM_FAIL(error, "out of memory");

    /* Closing and discarding both let go of the source, which the caller still owns. */
    zip_source_keep(archive);
    if (add_member(npz, "x.npy", &x) && add_member(npz, "y.npy", &y) &&
        add_member(npz, "weight.npy", &weights) && add_member(npz, "query.npy", &queries) &&
        add_member(npz, FM_NPZ_COLUMNS, &columns) && zip_close(npz) == 0)
        return FM_OK;

    fm_npz_close(npz);
    return FM_FAIL(error, "out of memory");
}

static fm_status copy_out(fm_buffer *file, zip_source_t *archive, fm_error *error)
{
    zip_stat_t packed;
    if (zip_source_stat(archive, &packed) != 0 || zip_source_open(archive) != 0)
        return FM_FAIL(error, "out of memory");

    FM_TRY(fm_buffer_resize(file, packed.size, error));
    if (zip_source_read(archive, file->data, file->size) != (zip_int64_t)file->size)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

/* By way of memory, because libzip would rename its file into place before it is on the disk. */
fm_status fm_npz_write(const char *path, fm_rows rows, const fm_npz_labels *labels, fm_error *error)
{
    FM_OWNED(zip_source_t) *archive = zip_source_buffer_create(NULL, 0, 0, NULL);
    if (!archive)
        return FM_FAIL(error, "out of memory");

    FM_OWNED(fm_buffer) file = {0};
    FM_TRY(pack(archive, rows, labels, error));
    FM_TRY(copy_out(&file, archive, error));
    return fm_file_write(path, fm_buffer_bytes(&file), error);
}
