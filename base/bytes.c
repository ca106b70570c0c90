#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

fm_status fm_buffer_resize(fm_buffer *buffer, size_t size, fm_error *error)
{
    if (size >= buffer->capacity) {
        const size_t capacity = fm_max(fm_min(size, PTRDIFF_MAX) + 1, buffer->capacity / 2 * 3);
        char *data;
        FM_TRY(FM_NEW(data, capacity, error));

        if (buffer->size > 0)
            memcpy(data, buffer->data, buffer->size);
        fm_free(buffer->data);
        buffer->data = data;
        buffer->capacity = capacity;
    }

    buffer->size = size;
    ((char *)buffer->data)[size] = '\0';
    return FM_OK;
}

fm_status fm_buffer_floats(float **floats, fm_buffer *buffer, size_t count, fm_error *error)
{
    const size_t size = fm_multiply(count, sizeof(float));
    if (size >= buffer->capacity)
        fm_buffer_cleanup(buffer);

    FM_TRY(fm_buffer_resize(buffer, size, error));
    *floats = buffer->data;
    return FM_OK;
}

fm_status fm_buffer_zero(fm_buffer *buffer, size_t size, fm_error *error)
{
    fm_buffer_clear(buffer);
    FM_TRY(fm_buffer_resize(buffer, size, error));
    memset(buffer->data, 0, size);
    return FM_OK;
}

/* Room for `size` more bytes, or NULL. */
static char *extend(fm_buffer *buffer, size_t size)
{
    const size_t end = buffer->size;
    fm_error error;
    if (buffer->failed || fm_buffer_resize(buffer, end + size, &error) != FM_OK) {
        buffer->failed = true;
        return NULL;
    }
    return (char *)buffer->data + end;
}

void fm_buffer_append(fm_buffer *buffer, const void *data, size_t size)
{
    char *room = extend(buffer, size);
    if (room && size > 0)
        memcpy(room, data, size);
}

void fm_buffer_print(fm_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    FM_ASSERT(length >= 0);

    char *room = extend(buffer, (size_t)length);
    if (!room)
        return;

    va_start(arguments, format);
    vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

fm_status fm_buffer_check(const fm_buffer *buffer, fm_error *error)
{
    return buffer->failed ? FM_FAIL(error, "out of memory") : FM_OK;
}

fm_status fm_buffer_assign(fm_buffer *buffer, fm_bytes bytes, fm_error *error)
{
    fm_buffer_clear(buffer);
    fm_buffer_append(buffer, bytes.data, bytes.size);
    return fm_buffer_check(buffer, error);
}

void fm_buffer_clear(fm_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
    if (buffer->data)
        *(char *)buffer->data = '\0';
}

void fm_buffer_cleanup(fm_buffer *buffer)
{
    fm_free(buffer->data);
    *buffer = (fm_buffer){0};
}

void fm_put_u8(fm_buffer *buffer, size_t value)
{
    FM_ASSERT(value <= UINT8_MAX);
    fm_buffer_append(buffer, &value, 1);
}

void fm_put_u32(fm_buffer *buffer, size_t value)
{
    FM_ASSERT(value <= UINT32_MAX);
    fm_buffer_append(buffer, &value, 4);
}

void fm_put_u64(fm_buffer *buffer, size_t value)
{
    fm_buffer_append(buffer, &value, 8);
}

void fm_put_f64(fm_buffer *buffer, double value)
{
    fm_buffer_append(buffer, &value, 8);
}

void fm_put_text(fm_buffer *buffer, const char *text)
{
    fm_put_u32(buffer, strlen(text));
    fm_buffer_append(buffer, text, strlen(text));
}

fm_bytes fm_get_bytes(fm_reader *reader, size_t size)
{
    if (size > reader->rest.size)
        reader->failed = true;
    if (reader->failed || size == 0)
        return (fm_bytes){0};

    const char *data = reader->rest.data;
    reader->rest = (fm_bytes){data + size, reader->rest.size - size};
    return (fm_bytes){data, size};
}

void fm_get_copy(fm_reader *reader, void *target, size_t size)
{
    const fm_bytes bytes = fm_get_bytes(reader, size);
    if (bytes.data)
        memcpy(target, bytes.data, size);
    else
        memset(target, 0, size);
}

static size_t get_unsigned(fm_reader *reader, size_t size)
{
    size_t value = 0;
    fm_get_copy(reader, &value, size);
    return value;
}

size_t fm_get_u8(fm_reader *reader)
{
    return get_unsigned(reader, 1);
}

size_t fm_get_u32(fm_reader *reader)
{
    return get_unsigned(reader, 4);
}

size_t fm_get_counter(fm_reader *reader)
{
    const size_t count = fm_get_u32(reader);
    reader->failed |= count > INT32_MAX;
    return reader->failed ? 0 : count;
}

size_t fm_get_u64(fm_reader *reader)
{
    return get_unsigned(reader, 8);
}

double fm_get_f64(fm_reader *reader)
{
    const size_t bits = fm_get_u64(reader);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void fm_get_text(fm_reader *reader, char *text, size_t capacity)
{
    const size_t length = fm_get_u32(reader);
    if (length >= capacity)
        reader->failed = true;

    const fm_bytes bytes = fm_get_bytes(reader, length);
    if (bytes.data)
        memcpy(text, bytes.data, bytes.size);
    text[bytes.size] = '\0';
}
