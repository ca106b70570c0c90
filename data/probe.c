/* What can be told of a node's file before an aggregator has said how to read it. */
#include "data/data.h"
#include "data/gather.h"
#include "data/lines.h"
#include "data/pictures/album.h"
#include "data/rows.h"

static fm_status probe_text(const char *path, fm_error *error)
{
    FM_OWNED(fm_lines) *lines = NULL;
    fm_line line;
    FM_TRY(fm_lines_create(&lines, path, error));
    FM_TRY(fm_lines_next(&line, lines, error));
    return line.text ? FM_OK : FM_REFUSE(error, "%s is empty", path);
}

static fm_status probe_pictures(const char *path, fm_error *error)
{
    FM_OWNED(fm_album) album = {0};
    FM_OWNED(fm_classes) classes = {0};
    return fm_album_open(&album, path, &classes, error);
}

/* Without labels, since what those may be depends on the task. */
static fm_status probe_arrays(fm_file_pair files, fm_error *error)
{
    const fm_data_settings unset = {0};
    FM_OWNED(fm_dataset) row = {0};
    FM_OWNED(fm_columns) columns = {0};
    return fm_gather_file(
        &row, (fm_excerpt){files, .limit = 1, .settings = &unset, .columns = &columns}, error);
}

fm_status fm_data_probe(const char *path, fm_error *error)
{
    FM_OWNED(fm_location) location = {.unlabelled = true};
    FM_TRY(fm_locate_source(&location, path, error));

    const char *file = location.train.images;
    const fm_data_format *format = fm_data_format_of(file);
    if (format == &fm_data_format_csv || format == &fm_data_format_libsvm)
        return probe_text(file, error);
    return format == &fm_data_format_pictures ? probe_pictures(file, error)
                                              : probe_arrays(location.train, error);
}
