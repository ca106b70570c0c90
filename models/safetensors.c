#include "models/safetensors.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const char METADATA[] = "__metadata__";

static json_t *shape_of(const fm_tensor *tensor)
{
    FM_OWNED(json_t) *shape = json_array();
    for (size_t i = 0; i < tensor->rank; i++)
        if (json_array_append_new(shape, json_integer((json_int_t)tensor->dims[i])) != 0)
            return NULL;
    return FM_MOVE(shape);
}

static json_t *header_of(const fm_network *network, json_t *metadata)
{
    FM_OWNED(json_t) *header = json_pack("{sO}", METADATA, metadata);
    json_int_t start = 0;

    for (size_t t = 0; t < network->tensor_count; t++) {
        const fm_tensor *tensor = &network->tensors[t];
        const json_int_t end = start + (json_int_t)(tensor->size * sizeof(float));
        json_t *entry = json_pack("{ss so s[II]}", "dtype", "F32", "shape", shape_of(tensor),
                                  "data_offsets", start, end);
        if (json_object_set_new(header, tensor->name, entry) != 0)
            return NULL;
        start = end;
    }
    return FM_MOVE(header);
}

fm_status fm_safetensors_encode(fm_buffer *file, const fm_network *network, const float *weights,
                                json_t *metadata, fm_error *error)
{
    FM_OWNED(json_t) *header = header_of(network, metadata);
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, header);

    /* Spaces bring the data to a multiple of 8, so that a reader can map it. */
    fm_buffer_print(&text, "%*s", (int)(fm_round_up(text.size, 8) - text.size), "");
    FM_TRY(fm_buffer_check(&text, error));

    fm_buffer_clear(file);
    fm_put_u64(file, text.size);
    fm_buffer_append(file, text.data, text.size);
    for (size_t t = 0; t < network->tensor_count; t++)
        fm_buffer_append(file, weights + network->tensors[t].offset,
                         network->tensors[t].size * sizeof *weights);
    return fm_buffer_check(file, error);
}

static double from_f64(const void *bytes)
{
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static double from_f32(const void *bytes)
{
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static double from_bf16(const void *bytes)
{
    const uint8_t *high = bytes;
    return from_f32((const uint8_t[]){0, 0, high[0], high[1]});
}

static double from_f16(const void *bytes)
{
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return fm_float_from_half(bits);
}

static const struct dtype {
    const char *name;
    size_t width;
    double (*read)(const void *bytes);
} dtypes[] = {
    {"F32", 4, from_f32},
    {"F64", 8, from_f64},
    {"F16", 2, from_f16},
    {"BF16", 2, from_bf16},
};

static const struct dtype *find_dtype(const char *name)
{
    for (size_t i = 0; i < FM_COUNT(dtypes); i++)
        if (strcmp(dtypes[i].name, name) == 0)
            return &dtypes[i];
    return NULL;
}

static fm_status split(json_t **header, fm_bytes *data, fm_bytes file, fm_error *error)
{
    fm_reader reader = {.rest = file};
    const size_t length = fm_get_u64(&reader);
    if (reader.rest.size == 0 || *(const char *)reader.rest.data != '{')
        return FM_REFUSE(error, "not a safetensors file; in Python, write one with "
                                "safetensors.torch.save_file(model.state_dict(), path)");

    const fm_bytes text = fm_get_bytes(&reader, length);
    if (reader.failed)
        return FM_REFUSE(error, "the file is cut off in its header");

    *data = reader.rest;
    FM_TRY_IN(fm_json_parse(header, text, error), error, "its header");
    return FM_OK;
}

static fm_status check_shape(const fm_tensor *tensor, json_t *found, fm_error *error)
{
    FM_OWNED(json_t) *wanted = shape_of(tensor);
    if (json_equal(found, wanted))
        return FM_OK;

    FM_OWNED(fm_buffer) shapes = {0};
    fm_json_print(&shapes, found);
    fm_buffer_print(&shapes, ", but the model needs ");
    fm_json_print(&shapes, wanted);
    return FM_REFUSE(error, "its shape is %s", fm_buffer_text(&shapes));
}

static fm_status decode_tensor(float *values, const fm_tensor *tensor, json_t *entry, fm_bytes data,
                               fm_error *error)
{
    const char *type_name;
    json_t *shape;
    json_int_t start;
    json_int_t end;
    if (json_unpack(entry, "{ss so s[II!]}", "dtype", &type_name, "shape", &shape, "data_offsets",
                    &start, &end) != 0)
        return FM_REFUSE(error, "its entry in the header is broken");

    const struct dtype *type = find_dtype(type_name);
    if (!type)
        return FM_REFUSE(error, "its type is %s; expected F32, F64, F16 or BF16", type_name);
    FM_TRY(check_shape(tensor, shape, error));
    if (start < 0 || end < start || (size_t)(end - start) != tensor->size * type->width)
        return FM_REFUSE(error, "its offsets do not match its shape");
    if ((size_t)end > data.size)
        return FM_REFUSE(error, "the file is cut off before its end");

    const char *bytes = (const char *)data.data + start;
    for (size_t i = 0; i < tensor->size; i++) {
        const double value = type->read(bytes + i * type->width);
        if (!(fabs(value) <= FLT_MAX))
            return FM_REFUSE(error, "it holds a value that is not finite");
        values[i] = (float)value;
    }
    return FM_OK;
}

fm_status fm_safetensors_decode(float *weights, const fm_network *network, fm_bytes file,
                                fm_error *error)
{
    FM_OWNED(json_t) *header = NULL;
    fm_bytes data;
    FM_TRY(split(&header, &data, file, error));
    memset(weights, 0, network->size * sizeof *weights);

    for (size_t t = 0; t < network->tensor_count; t++) {
        const fm_tensor *tensor = &network->tensors[t];
        json_t *entry = json_object_get(header, tensor->name);
        if (!entry)
            return FM_REFUSE(error, "it lacks the tensor %s; is it from another model?",
                             tensor->name);

        FM_TRY_IN(decode_tensor(weights + tensor->offset, tensor, entry, data, error), error,
                  "tensor %s", tensor->name);
        json_object_del(header, tensor->name);
    }

    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, METADATA) != 0 && !fm_text_ends_with(name, ".num_batches_tracked"))
            return FM_REFUSE(error, "the model has no place for its tensor %s", name);
    }
    return FM_OK;
}

fm_status fm_safetensors_metadata(json_t **metadata, fm_bytes file, fm_error *error)
{
    FM_OWNED(json_t) *header = NULL;
    fm_bytes data;
    FM_TRY(split(&header, &data, file, error));

    json_t *found = json_object_get(header, METADATA);
    *metadata = json_is_object(found) ? json_incref(found) : json_object();
    return *metadata ? FM_OK : FM_FAIL(error, "out of memory");
}
