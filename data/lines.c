#include "data/lines.h"

#include "base/bytes.h"
#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    CHUNK = 1 << 16,

    /* Tables pack by 3 to 50 times, and runs of one byte by 1,000. */
    MOST_INFLATION = 300,
    ANY_INFLATION_UP_TO = 32 << 20,
};

struct fm_lines {
    const char *path;
    gzFile file;
    size_t file_size;
    size_t unpacked;
    iconv_t utf16; /* NULL for any other text */

    char chunk[CHUNK];
    size_t carried; /* bytes at its start: a UTF-16 character that the last chunk cut in two */
    bool after_cr;
    bool ended;

    fm_buffer window; /* text whose lines all end in LF */
    size_t at;
    size_t number; /* of the line at `at` */
};

fm_status fm_lines_create(fm_lines **out, const char *path, fm_error *error)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return FM_REFUSE(error, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FM_REFUSE(error, "%s is not a plain file; save the table as one", path);
    if ((size_t)facts.st_size > FM_LARGEST_TEXT)
        return FM_REFUSE(error, "%s has %s, and the limit is %s", path,
                         fm_text_bytes((size_t)facts.st_size).text,
                         fm_text_bytes(FM_LARGEST_TEXT).text);

    FM_OWNED(fm_lines) *lines = NULL;
    FM_TRY(FM_NEW(lines, 1, error));
    lines->path = path;
    lines->file_size = (size_t)facts.st_size;
    lines->number = 1;
    lines->file = gzopen(path, "rbe");
    if (!lines->file)
        return FM_REFUSE(error, "cannot open %s: %s", path, strerror(errno));

    FM_TRY(fm_buffer_resize(&lines->window, 0, error));
    *out = FM_MOVE(lines);
    return FM_OK;
}

static void close_converter(fm_lines *lines)
{
    if (lines->utf16)
        iconv_close(FM_MOVE(lines->utf16));
}

void fm_lines_destroy(fm_lines *lines)
{
    if (!lines)
        return;

    if (lines->file)
        gzclose(lines->file);
    close_converter(lines);
    fm_buffer_cleanup(&lines->window);
    fm_free(lines);
}

static fm_status read_chunk(size_t *size, fm_lines *lines, fm_error *error)
{
    const size_t got =
        gzfread(lines->chunk + lines->carried, 1, CHUNK - lines->carried, lines->file);
    *size = lines->carried + got;
    lines->unpacked += got;
    lines->ended = *size < CHUNK;

    int code;
    gzerror(lines->file, &code);
    if (code == Z_ERRNO)
        return FM_REFUSE(error, "cannot read %s: %s", lines->path, strerror(errno));
    if (code == Z_MEM_ERROR)
        return FM_FAIL(error, "out of memory");
    if (code != Z_OK)
        return FM_REFUSE(error, "%s is %s; get the file again", lines->path,
                         code == Z_BUF_ERROR ? "cut off" : "damaged");

    const size_t packed = (size_t)gzoffset(lines->file);
    if (lines->unpacked > fm_min(ANY_INFLATION_UP_TO + MOST_INFLATION * packed, FM_LARGEST_TEXT))
        return FM_REFUSE(error,
                         "%s unpacks to over %d times its size, or to over %s; if that is as it "
                         "should be, unpack it first",
                         lines->path, MOST_INFLATION, fm_text_bytes(FM_LARGEST_TEXT).text);
    return FM_OK;
}

/* Gives the length of the byte order mark that the first chunk starts with. */
static fm_status read_mark(size_t *length, fm_lines *lines, size_t size, fm_error *error)
{
    const bool little = size >= 2 && memcmp(lines->chunk, "\xff\xfe", 2) == 0;
    const bool big = size >= 2 && memcmp(lines->chunk, "\xfe\xff", 2) == 0;
    if (!little && !big) {
        *length = size >= 3 && memcmp(lines->chunk, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        return FM_OK;
    }

    iconv_t converter = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
    if ((intptr_t)converter == -1)
        return FM_REFUSE(error, "%s is UTF-16, which this system cannot read; save it as UTF-8",
                         lines->path);
    lines->utf16 = converter;
    *length = 2;
    return FM_OK;
}

static fm_status append_utf16(fm_lines *lines, char *from, size_t left, fm_error *error)
{
    /* Two bytes become at most three. */
    size_t room = left / 2 * 3;
    FM_TRY(fm_buffer_resize(&lines->window, lines->window.size + room, error));

    char *to = (char *)lines->window.data + lines->window.size - room;
    const bool whole = iconv(lines->utf16, &from, &left, &to, &room) != (size_t)-1;
    if (!whole && (errno != EINVAL || lines->ended))
        return FM_REFUSE(error, "%s starts as UTF-16 and then is not; save it as UTF-8",
                         lines->path);

    memmove(lines->chunk, from, left);
    lines->carried = left;
    return fm_buffer_resize(&lines->window, lines->window.size - room, error);
}

/* Turns CR and CRLF into LF, and gives the new size. */
static size_t unify_line_ends(fm_lines *lines, char *text, size_t size)
{
    const char *end = text + size;
    const char *from = text + (lines->after_cr && *text == '\n');
    lines->after_cr = size > 0 && end[-1] == '\r';

    char *to = text;
    for (const char *cr; (cr = memchr(from, '\r', (size_t)(end - from))) != NULL;) {
        memmove(to, from, (size_t)(cr - from));
        to += cr - from;
        *to++ = '\n';
        from = cr + 1 + (cr[1] == '\n');
    }
    memmove(to, from, (size_t)(end - from));
    return (size_t)(to - text + (end - from));
}

/* Drops the lines that have been handed out, and adds one more chunk. */
static fm_status refill(fm_lines *lines, fm_error *error)
{
    fm_buffer *window = &lines->window;
    window->size -= lines->at;
    memmove(window->data, (char *)window->data + lines->at, window->size);
    lines->at = 0;

    const size_t kept = window->size;
    const bool first = lines->unpacked == 0;
    size_t size;
    size_t mark = 0;
    FM_TRY(read_chunk(&size, lines, error));
    if (first)
        FM_TRY(read_mark(&mark, lines, size, error));

    if (lines->utf16)
        FM_TRY(append_utf16(lines, lines->chunk + mark, size - mark, error));
    else
        fm_buffer_append(window, lines->chunk + mark, size - mark);
    FM_TRY(fm_buffer_check(window, error));

    const size_t added = unify_line_ends(lines, (char *)window->data + kept, window->size - kept);
    return fm_buffer_resize(window, kept + added, error);
}

fm_status fm_lines_next(fm_line *line, fm_lines *lines, fm_error *error)
{
    char *start;
    size_t length = 0;
    for (;;) {
        start = (char *)lines->window.data + lines->at;
        length = (size_t)(strchrnul(start + length, '\n') - start);
        if (length > FM_LONGEST_LINE)
            return FM_REFUSE(error, "%s, line %zu: it is longer than the limit of %s", lines->path,
                             lines->number, fm_text_bytes(FM_LONGEST_LINE).text);
        if (lines->at + length < lines->window.size || lines->ended)
            break;
        FM_TRY(refill(lines, error));
    }

    const size_t left = lines->window.size - lines->at;
    if (length < left && start[length] == '\0')
        return FM_REFUSE(error,
                         "%s is not plain text: line %zu holds a zero byte; save it as CSV, in "
                         "UTF-8",
                         lines->path, lines->number);

    start[length] = '\0';
    *line = (fm_line){left > 0 ? start : NULL, length, lines->number};
    lines->at += fm_min(length + 1, left);
    lines->number += left > 0;
    return FM_OK;
}

fm_status fm_lines_seek(fm_lines *lines, size_t number, fm_error *error)
{
    if (gzrewind(lines->file) != 0)
        return FM_REFUSE(error, "cannot read %s: %s", lines->path, strerror(errno));

    close_converter(lines);
    fm_buffer_clear(&lines->window);
    lines->unpacked = lines->carried = lines->at = 0;
    lines->after_cr = lines->ended = false;
    lines->number = 1;

    while (lines->number < number) {
        fm_line line;
        FM_TRY(fm_lines_next(&line, lines, error));
        if (!line.text)
            break;
    }
    return FM_OK;
}

double fm_lines_progress(const fm_lines *lines)
{
    return (double)gzoffset(lines->file) / (double)fm_max(lines->file_size, 1);
}

fm_status fm_lines_visit(const char *path, fm_line_taker *take, void *context, fm_error *error)
{
    FM_OWNED(fm_lines) *lines = NULL;
    FM_TRY(fm_lines_create(&lines, path, error));
    for (;;) {
        fm_line line;
        FM_TRY(fm_lines_next(&line, lines, error));
        if (!line.text)
            return FM_OK;
        FM_TRY_IN(take(context, line, error), error, "%s, line %zu", path, line.number);
    }
}
