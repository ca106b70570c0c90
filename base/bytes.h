/* Runs of bytes: a borrowed view, a growing buffer, and a reader that cannot overrun. */
#ifndef FM_BASE_BYTES_H
#define FM_BASE_BYTES_H

#include "base/memory.h"

#include <string.h>

typedef struct fm_bytes {
    const void *data;
    size_t size;
} fm_bytes;

/* Without its NUL. */
static inline fm_bytes fm_bytes_of(const char *text)
{
    return (fm_bytes){text, strlen(text)};
}

/*
 * Starts as {0}. Its data is aligned and followed by a zero byte, so it can hold floats or text.
 * An append that finds no memory is remembered: write everything, then ask fm_buffer_check.
 */
typedef struct fm_buffer {
    void *data;
    size_t size;
    size_t capacity;
    bool failed;
} fm_buffer;

void fm_buffer_append(fm_buffer *buffer, const void *data, size_t size);
FM_PRINTF(2) void fm_buffer_print(fm_buffer *buffer, const char *format, ...);
FM_CHECKED fm_status fm_buffer_check(const fm_buffer *buffer, fm_error *error);

/* Keeps the bytes that fit. New bytes hold anything. Never gives memory back. */
FM_CHECKED fm_status fm_buffer_resize(fm_buffer *buffer, size_t size, fm_error *error);

/* Uses the buffer as scratch: points `floats` at room for `count`, which holds anything. */
FM_CHECKED fm_status fm_buffer_floats(float **floats, fm_buffer *buffer, size_t count,
                                      fm_error *error);

/* Replaces the contents with `size` zeros. */
FM_CHECKED fm_status fm_buffer_zero(fm_buffer *buffer, size_t size, fm_error *error);

/* Replaces the contents. */
FM_CHECKED fm_status fm_buffer_assign(fm_buffer *buffer, fm_bytes bytes, fm_error *error);

void fm_buffer_clear(fm_buffer *buffer);
void fm_buffer_cleanup(fm_buffer *buffer);

static inline fm_bytes fm_buffer_bytes(const fm_buffer *buffer)
{
    return (fm_bytes){buffer->data, buffer->size};
}

static inline const char *fm_buffer_text(const fm_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

/* Numbers are little-endian. A text is its u32 length and its bytes. */
void fm_put_u8(fm_buffer *buffer, size_t value);
void fm_put_u32(fm_buffer *buffer, size_t value);
void fm_put_u64(fm_buffer *buffer, size_t value);
void fm_put_f64(fm_buffer *buffer, double value);
void fm_put_text(fm_buffer *buffer, const char *text);

/* Reading past the end yields zeros and sets `failed`: read everything, then look at it. */
typedef struct fm_reader {
    fm_bytes rest;
    bool failed;
} fm_reader;

fm_bytes fm_get_bytes(fm_reader *reader, size_t size);
size_t fm_get_u8(fm_reader *reader);
size_t fm_get_u32(fm_reader *reader);
size_t fm_get_u64(fm_reader *reader);
double fm_get_f64(fm_reader *reader);

/* A u32 that is counted on from there. One too large to leave room for that fails the reader. */
size_t fm_get_counter(fm_reader *reader);

void fm_get_copy(fm_reader *reader, void *target, size_t size);

/* For a struct that is sent as it lies. */
#define FM_PUT(buffer, source) fm_buffer_append(buffer, &(source), sizeof(source))
#define FM_GET(reader, target) fm_get_copy(reader, &(target), sizeof(target))

/* Fails if the text and its zero byte do not fit in `capacity`. */
void fm_get_text(fm_reader *reader, char *text, size_t capacity);

#endif
