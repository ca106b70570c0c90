#include "node/office/boxes.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"
#include "protocol/pieces.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

FM_DEFINE_CLEANUP(FILE, fclose)

typedef struct head {
    uint64_t stamp;
    uint64_t serial;
    uint64_t fingerprint;
    uint64_t size;
} head;

struct fm_boxes {
    fm_buffer path;
    int folder;
    pthread_mutex_t mutex; /* keeps a letter from coming between a look and a removal */
};

static bool sync_parent(int folder)
{
    const int parent = openat(folder, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool synced = parent >= 0 && fsync(parent) == 0;
    if (parent >= 0)
        close(parent);
    return synced;
}

fm_status fm_boxes_create(fm_boxes **out, const char *folder, fm_error *error)
{
    FM_OWNED(fm_boxes) *boxes = NULL;
    FM_TRY(FM_NEW(boxes, 1, error));
    pthread_mutex_init(&boxes->mutex, NULL);
    boxes->folder = -1;
    FM_TRY(fm_buffer_assign(&boxes->path, fm_bytes_of(folder), error));

    if (mkdir(folder, 0700) == 0 || errno == EEXIST)
        boxes->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (boxes->folder < 0 || !sync_parent(boxes->folder))
        return FM_FAIL(error, "cannot keep letters in %s: %s", folder, strerror(errno));

    *out = FM_MOVE(boxes);
    return FM_OK;
}

void fm_boxes_destroy(fm_boxes *boxes)
{
    if (!boxes)
        return;

    if (boxes->folder >= 0)
        close(boxes->folder);
    pthread_mutex_destroy(&boxes->mutex);
    fm_buffer_cleanup(&boxes->path);
    fm_free(boxes);
}

static fm_phrase name_of(fm_box box)
{
    return fm_phrase_of("%zu-%zu-%zu", box.office, box.writer, box.slot);
}

static fm_status complain(const fm_boxes *boxes, fm_box box, const char *doing, fm_error *error)
{
    return FM_FAIL(error, "cannot %s %s/%s: %s", doing, fm_buffer_text(&boxes->path),
                   name_of(box).text, strerror(errno));
}

fm_status fm_boxes_open(fm_envelope *envelope, const fm_boxes *boxes, fm_box box, fm_error *error)
{
    fm_envelope_cleanup(envelope);
    const int file = openat(boxes->folder, name_of(box).text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? FM_OK : complain(boxes, box, "read", error);

    head found;
    struct stat facts;
    if (read(file, &found, sizeof found) != sizeof found || fstat(file, &facts) != 0 ||
        (size_t)facts.st_size - sizeof found != found.size) {
        close(file);
        return FM_FAIL(error, "%s/%s is damaged; restore it, or remove it",
                       fm_buffer_text(&boxes->path), name_of(box).text);
    }

    *envelope = (fm_envelope){found.stamp, found.serial, found.fingerprint, found.size, true, file};
    return FM_OK;
}

void fm_envelope_cleanup(fm_envelope *envelope)
{
    if (envelope->is_open)
        close(envelope->file);
    *envelope = (fm_envelope){0};
}

fm_status fm_envelope_read(fm_buffer *room, const fm_envelope *envelope, size_t offset, size_t most,
                           fm_error *error)
{
    FM_ASSERT(offset <= envelope->size);
    FM_TRY(fm_buffer_resize(room, fm_min(envelope->size - offset, most), error));

    for (size_t done = 0; done < room->size;) {
        const ssize_t got = pread(envelope->file, (char *)room->data + done, room->size - done,
                                  (off_t)(sizeof(head) + offset + done));
        if (got <= 0)
            return FM_FAIL(error, "cannot read a letter: %s",
                           got < 0 ? strerror(errno) : "its file has been cut short");
        done += (size_t)got;
    }
    return FM_OK;
}

fm_status fm_boxes_stamp(size_t *stamp, const fm_boxes *boxes, fm_box box, fm_error *error)
{
    FM_OWNED(fm_envelope) envelope = {0};
    FM_TRY(fm_boxes_open(&envelope, boxes, box, error));
    *stamp = envelope.stamp;
    return FM_OK;
}

/* A damaged letter overtakes none. */
static bool is_overtaken(const fm_boxes *boxes, fm_box box, uint64_t serial)
{
    fm_error damage;
    FM_OWNED(fm_envelope) old = {0};
    return fm_boxes_open(&old, boxes, box, &damage) == FM_OK && old.is_open &&
           old.serial >> 32 == serial >> 32 && old.serial >= serial;
}

static bool write_draft(const fm_boxes *boxes, const char *name, head front, fm_bytes contents)
{
    const int number = openat(boxes->folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FM_OWNED(FILE) *file = number >= 0 ? fdopen(number, "wb") : NULL;
    if (!file && number >= 0)
        close(number);

    return file && fwrite(&front, sizeof front, 1, file) == 1 &&
           (contents.size == 0 || fwrite(contents.data, contents.size, 1, file) == 1) &&
           fflush(file) == 0 && fdatasync(number) == 0;
}

static bool replace(fm_boxes *boxes, const char *draft, fm_box box)
{
    FM_LOCK(&boxes->mutex);
    return renameat(boxes->folder, draft, boxes->folder, name_of(box).text) == 0;
}

fm_status fm_boxes_put(fm_boxes *boxes, fm_box box, fm_letter letter, uint64_t serial,
                       fm_error *error)
{
    if (is_overtaken(boxes, box, serial))
        return FM_OK;

    head front = {letter.stamp, serial, .size = letter.contents.size};
    if (front.size > FM_PIECE_BYTES)
        FM_TRY(fm_fingerprint(&front.fingerprint, letter.contents, error));

    /* One name for each box, so that crashes leave no heap of drafts. */
    const fm_phrase draft = fm_phrase_of(".%s", name_of(box).text);
    if (write_draft(boxes, draft.text, front, letter.contents) && replace(boxes, draft.text, box) &&
        fsync(boxes->folder) == 0)
        return FM_OK;

    const fm_status status = complain(boxes, box, "write", error);
    (void)unlinkat(boxes->folder, draft.text, 0);
    return status;
}

fm_status fm_boxes_remove(fm_boxes *boxes, fm_box box, uint64_t serial, fm_error *error)
{
    FM_LOCK(&boxes->mutex);
    FM_OWNED(fm_envelope) found = {0};
    FM_TRY(fm_boxes_open(&found, boxes, box, error));
    if (found.is_open && found.serial == serial &&
        unlinkat(boxes->folder, name_of(box).text, 0) != 0)
        return complain(boxes, box, "remove", error);
    return FM_OK;
}

/* False for the name of any other file. */
static bool read_name(fm_box *box, const char *name)
{
    size_t numbers[3];
    const char *rest = name;
    for (size_t i = 0; i < FM_COUNT(numbers); i++) {
        char *end;
        numbers[i] = strtoull(rest, &end, 10);
        rest = end + (*end == '-');
    }

    *box = (fm_box){numbers[0], numbers[1], numbers[2]};
    return strcmp(name_of(*box).text, name) == 0;
}

fm_status fm_boxes_list(fm_buffer *list, const fm_boxes *boxes, fm_error *error)
{
    FM_OWNED(fm_listing) files = {0};
    FM_TRY(fm_file_list(&files, boxes->path.data, error));
    for (size_t i = 0; i < files.count; i++) {
        fm_box box;
        if (read_name(&box, fm_file_name(files.paths[i])))
            fm_buffer_append(list, &box, sizeof box);
    }
    return fm_buffer_check(list, error);
}
