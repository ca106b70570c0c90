#include "data/split.h"

#include "base/file.h"
#include "data/arrays/npz_write.h"
#include "data/locate.h"
#include "data/partition.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

FM_DEFINE_CLEANUP(DIR, closedir)

/* Files are numbered like nodes, and the test set is file 0. */
typedef struct splitter {
    fm_split_request request;
    const fm_data *data;
    fm_partition *partition;
    fm_npz_labels labels;
    size_t first_file;
    bool *written; /* by class */
    fm_buffer path;
} splitter;

static void splitter_cleanup(splitter *s)
{
    fm_partition_destroy(s->partition);
    fm_npz_labels_cleanup(&s->labels);
    fm_free(s->written);
    fm_buffer_cleanup(&s->path);
}

static fm_phrase name_of(size_t file)
{
    return file == 0 ? fm_phrase_of("test.npz") : fm_phrase_of("node-%zu.npz", file);
}

/* The reverse of name_of. */
static bool number_of(size_t *file, const char *name)
{
    *file = strtoull(name + strcspn(name, "0123456789"), NULL, 10);
    return strcmp(name_of(*file).text, name) == 0;
}

static fm_status set_path(splitter *s, size_t file, fm_error *error)
{
    fm_buffer_clear(&s->path);
    fm_buffer_print(&s->path, "%s/%s", s->request.folder, name_of(file).text);
    return fm_buffer_check(&s->path, error);
}

static fm_status make_folder(const char *folder, fm_error *error)
{
    if (mkdir(folder, ACCESSPERMS) == 0)
        return FM_OK;

    const int cause = errno;
    if (fm_file_is_folder(folder))
        return FM_OK;
    return FM_REFUSE(error, "cannot make the folder %s: %s", folder, strerror(cause));
}

/* Of the files in the folder that are named like ours, some will be replaced, and some be left. */
static fm_status survey_folder(fm_split_report *report, splitter *s, fm_error *error)
{
    const fm_data_settings *settings = s->request.settings;
    FM_OWNED(fm_location) inputs = {0};
    const bool by_file = fm_data_is_by_file(settings);
    if (by_file && fm_file_same(settings->source, s->request.folder))
        return FM_REFUSE(error, "%s is the experiment's own data; write to another folder",
                         s->request.folder);
    FM_TRY(fm_locate(&inputs, by_file ? NULL : settings->source, settings->test, error));

    FM_OWNED(DIR) *folder = opendir(s->request.folder);
    if (!folder)
        return FM_REFUSE(error, "cannot open %s: %s", s->request.folder, strerror(errno));

    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        size_t file;
        if (!number_of(&file, entry->d_name))
            continue;

        FM_TRY(set_path(s, file, error));
        const bool replaced = file >= s->first_file && file <= s->request.nodes;
        const bool is_input = fm_location_holds(&inputs, s->path.data);
        if (replaced && is_input)
            return FM_REFUSE(error, "%s is the experiment's own data; write to another folder",
                             fm_buffer_text(&s->path));
        if (!replaced && !is_input) {
            report->stale_files++;
            report->stale_name = name_of(file);
        }
    }
    return FM_OK;
}

static size_t rows_of(const splitter *s, size_t file)
{
    if (file == 0)
        return s->data->test.rows;

    const fm_share_size size = fm_partition_size(s->partition, file);
    return size.train + size.holdout;
}

static fm_status check_room(const splitter *s, fm_error *error)
{
    const size_t disk_block = 4096;
    const size_t room = fm_file_room(s->request.folder);

    size_t needed = 0;
    for (size_t file = s->first_file; file <= s->request.nodes; file++) {
        needed +=
            fm_round_up(fm_npz_bytes(&s->data->train, rows_of(s, file), &s->labels), disk_block);
        if (needed > room)
            return FM_FAIL(error,
                           "the disk of %s has %s free, which would run out at %s; make room, or "
                           "split among fewer nodes or rows",
                           s->request.folder, fm_text_bytes(room).text, name_of(file).text);
    }
    return FM_OK;
}

static fm_status write_file(splitter *s, size_t file, fm_error *error)
{
    FM_OWNED(fm_buffer) indices = {0};
    fm_rows rows = {&s->data->test, NULL, rows_of(s, file)};
    if (file > 0) {
        fm_share share;
        FM_TRY(fm_partition_share(&share, &indices, s->partition, file, error));
        rows = (fm_rows){share.train.dataset, share.train.indices, rows.count};
    }

    for (size_t place = 0; place < rows.count && !s->data->regression; place++)
        s->written[rows.dataset->labels[fm_rows_at(rows, place)]] = true;
    FM_TRY(set_path(s, file, error));
    return fm_npz_write(s->path.data, rows, &s->labels, error);
}

fm_status fm_data_split(fm_split_report *report, fm_split_request request, fm_error *error)
{
    FM_OWNED(splitter) s = {request, .data = request.data};
    FM_TRY(fm_partition_create(&s.partition, s.data, request.settings, request.nodes, request.seed,
                               error));
    FM_TRY(fm_npz_labels_encode(&s.labels, s.data, error));
    FM_TRY(FM_NEW(s.written, s.data->classes, error));
    s.first_file = s.data->test.rows > 0 ? 0 : 1;

    *report = (fm_split_report){.test_rows = s.data->test.rows};
    FM_TRY(make_folder(request.folder, error));
    FM_TRY(survey_folder(report, &s, error));
    FM_TRY(check_room(&s, error));

    for (size_t file = s.first_file; file <= request.nodes; file++) {
        FM_TRY(write_file(&s, file, error));
        report->rows += file > 0 ? rows_of(&s, file) : 0;
    }
    for (size_t i = 0; i < s.data->classes; i++)
        report->absent_classes += !s.written[i];
    return FM_OK;
}
