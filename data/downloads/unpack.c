#include "data/downloads/unpack.h"

#include "base/file.h"
#include "base/late_library.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(archive_read_new) F(archive_read_free) F(archive_read_support_filter_gzip) \
    F(archive_read_support_format_tar) F(archive_read_support_format_zip) \
    F(archive_read_open_filename) F(archive_read_next_header) F(archive_read_data) \
    F(archive_error_string) F(archive_entry_pathname) F(archive_entry_filetype) \
    F(archive_entry_hardlink) F(archive_entry_size) F(archive_entry_size_is_set)
/* clang-format on */

FM_LATE_LIBRARY("libarchive.so.13", "libarchive13", FUNCTIONS, NULL);
FM_DEFINE_CLEANUP(FILE, fclose)

enum {
    MOST_WANTED = 64,
    CHUNK = 1 << 16,
    HEADER_BYTES = 512, /* what any member counts for, so that empty ones cannot go on for ever */
};

typedef struct unpacker {
    fm_unpacking request;
    struct archive *archive;
    size_t unpacked;
    fm_buffer drafts[MOST_WANTED]; /* where each wanted member is written, once it is met */
} unpacker;

static void unpacker_cleanup(unpacker *u)
{
    if (u->archive)
        late.archive_read_free(u->archive);
    for (size_t i = 0; i < MOST_WANTED; i++) {
        if (u->drafts[i].size > 0)
            unlink(u->drafts[i].data);
        fm_buffer_cleanup(&u->drafts[i]);
    }
}

static fm_status refuse_archive(const unpacker *u, fm_error *error)
{
    const char *cause = late.archive_error_string(u->archive);
    return FM_REFUSE(error, "it is damaged, or neither tar.gz nor zip (%s)", cause ? cause : "?");
}

static fm_status fail_to_write(const char *path, fm_error *error)
{
    return FM_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

static fm_status check_room(const unpacker *u, size_t more, fm_error *error)
{
    if (more <= u->request.most_bytes - u->unpacked)
        return FM_OK;
    return FM_REFUSE(error, "it unpacks to more than the limit of %s",
                     fm_text_bytes(u->request.most_bytes).text);
}

/* With no `file`, only counts: what is skipped must be inflated too, and may be as large. */
static fm_status copy_member(unpacker *u, struct archive_entry *entry, FILE *file, fm_error *error)
{
    const bool claims = late.archive_entry_size_is_set(entry);
    const size_t claimed = claims ? (size_t)late.archive_entry_size(entry) : 0;
    FM_TRY(check_room(u, claimed, error));

    for (size_t copied = 0;;) {
        if (u->request.stop && *u->request.stop != 0)
            return FM_STOP(error);

        char chunk[CHUNK];
        const la_ssize_t got = late.archive_read_data(u->archive, chunk, sizeof chunk);
        if (got <= 0)
            return got == 0 ? FM_OK : refuse_archive(u, error);

        FM_TRY(check_room(u, (size_t)got, error));
        u->unpacked += (size_t)got;
        copied += (size_t)got;
        if (claims && copied > claimed)
            return FM_REFUSE(error, "a member unpacks to more than the %s that it claims",
                             fm_text_bytes(claimed).text);
        if (file && fwrite(chunk, (size_t)got, 1, file) != 1)
            return fail_to_write(u->request.folder, error);
    }
}

static fm_status keep_member(unpacker *u, struct archive_entry *entry, size_t index,
                             fm_error *error)
{
    const char *name = u->request.members[index];
    fm_buffer *draft = &u->drafts[index];
    if (draft->size > 0)
        return FM_REFUSE(error, "it holds %s twice", name);
    if (late.archive_entry_filetype(entry) != AE_IFREG || late.archive_entry_hardlink(entry))
        return FM_REFUSE(error, "its %s is not a regular file", name);

    fm_buffer_print(draft, "%s/%s.partial", u->request.folder, name);
    FM_TRY(fm_buffer_check(draft, error));
    FM_OWNED(FILE) *file = fopen(draft->data, "wbe");
    if (!file)
        return fail_to_write(draft->data, error);

    FM_TRY(copy_member(u, entry, file, error));
    return fflush(file) == 0 && fsync(fileno(file)) == 0 ? FM_OK
                                                         : fail_to_write(draft->data, error);
}

static fm_status take_member(unpacker *u, struct archive_entry *entry, fm_error *error)
{
    FM_TRY(check_room(u, HEADER_BYTES, error));
    u->unpacked += HEADER_BYTES;

    const char *path = late.archive_entry_pathname(entry);
    for (size_t i = 0; path && u->request.members[i]; i++) {
        FM_ASSERT(i < MOST_WANTED);
        if (strcmp(fm_file_name(path), u->request.members[i]) == 0)
            return keep_member(u, entry, i, error);
    }
    return copy_member(u, entry, NULL, error);
}

static fm_status read_archive(unpacker *u, fm_error *error)
{
    u->archive = late.archive_read_new();
    if (!u->archive)
        return FM_FAIL(error, "out of memory");
    if (late.archive_read_support_filter_gzip(u->archive) != ARCHIVE_OK ||
        late.archive_read_support_format_tar(u->archive) != ARCHIVE_OK ||
        late.archive_read_support_format_zip(u->archive) != ARCHIVE_OK ||
        late.archive_read_open_filename(u->archive, u->request.archive, CHUNK) != ARCHIVE_OK)
        return refuse_archive(u, error);

    for (;;) {
        struct archive_entry *entry;
        const int outcome = late.archive_read_next_header(u->archive, &entry);
        if (outcome == ARCHIVE_EOF)
            break;

        /* A warning is about a name or an owner, such as one in another character set. */
        if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
            return refuse_archive(u, error);
        FM_TRY(take_member(u, entry, error));
    }

    for (size_t i = 0; u->request.members[i]; i++)
        if (u->drafts[i].size == 0)
            return FM_REFUSE(error, "it has no %s", u->request.members[i]);
    return FM_OK;
}

fm_status fm_unpack(fm_unpacking request, fm_error *error)
{
    FM_TRY(fm_late_library_load(&library, error));
    FM_OWNED(unpacker) u = {.request = request};
    FM_TRY_IN(read_archive(&u, error), error, "%s", request.archive);

    for (size_t i = 0; request.members[i]; i++) {
        FM_OWNED(fm_buffer) path = {0};
        fm_buffer_print(&path, "%s/%s", request.folder, request.members[i]);
        FM_TRY(fm_buffer_check(&path, error));
        if (rename(u.drafts[i].data, path.data) != 0)
            return fail_to_write(path.data, error);
    }
    return FM_OK;
}
