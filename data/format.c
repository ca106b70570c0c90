#include "data/format.h"

#include "data/lines.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const fm_data_format *const formats[] = {
    &fm_data_format_npy,    &fm_data_format_npz, &fm_data_format_cifar, &fm_data_format_pictures,
    &fm_data_format_libsvm, &fm_data_format_csv, &fm_data_format_idx,
};

/* Takes nothing from a pipe, and does not wait for one. */
static bool starts_with(const char *path, const char *magic)
{
    char start[16];
    const size_t length = strlen(magic);
    FM_ASSERT(length <= sizeof start);

    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;

    const bool whole = pread(file, start, length, 0) == (ssize_t)length;
    close(file);
    return whole && memcmp(start, magic, length) == 0;
}

const fm_data_format *fm_data_format_of(const char *path)
{
    for (size_t i = 0; i < FM_COUNT(formats); i++) {
        const fm_data_format *format = formats[i];
        if (format->claims && format->claims(path))
            return format;
        if ((format->suffix && fm_text_ends_with(path, format->suffix)) ||
            (format->magic && starts_with(path, format->magic)))
            return format;
    }
    return &fm_data_format_idx;
}

bool fm_excerpt_is_second_part(const fm_excerpt *excerpt)
{
    const char *path = excerpt->files.values;
    const fm_data_format *format = excerpt->test ? fm_data_format_of(path) : NULL;
    return format && format->holds_test && format->holds_test(path);
}

bool fm_is_named_as(const char *path, const char *suffix)
{
    const size_t end = strlen(path) - (fm_text_ends_with(path, ".gz") ? strlen(".gz") : 0);
    const size_t length = strlen(suffix);
    return end >= length && strncasecmp(path + end - length, suffix, length) == 0;
}

bool fm_is_named_for_lightgbm(const char *path)
{
    return fm_is_named_as(path, ".train") || fm_is_named_as(path, ".test") ||
           fm_is_named_as(path, ".valid");
}

fm_status fm_probe_text(const char *path, fm_error *error)
{
    FM_OWNED(fm_lines) *lines = NULL;
    fm_line line;
    FM_TRY(fm_lines_create(&lines, path, error));
    FM_TRY(fm_lines_next(&line, lines, error));
    return line.text ? FM_OK : FM_REFUSE(error, "%s is empty", path);
}

fm_status fm_refuse_csv_keys(const fm_data_settings *settings, fm_error *error)
{
    if (settings->ignore.count + settings->categorical.count > 0)
        return FM_REFUSE(error, "data.ignore and data.categorical are for CSV files; save it as "
                                "one, or leave them out");
    return FM_OK;
}

fm_status fm_row_shape(fm_shape *shape, const size_t *sizes, size_t rank, fm_error *error)
{
    FM_ASSERT(rank >= 1 && rank <= 4);
    *shape = rank <= 2   ? fm_shape_flat(rank == 2 ? sizes[1] : 1)
             : rank == 3 ? fm_shape_image(1, sizes[1], sizes[2])
                         : fm_shape_image(sizes[1], sizes[2], sizes[3]);

    if (fm_shape_size(*shape) == 0)
        return FM_REFUSE(error, "its rows hold no values");
    if (fm_shape_size(*shape) > FM_MOST_ROW_VALUES)
        return FM_REFUSE(error, "its rows of %s are over the limit of %s values",
                         fm_shape_text(*shape).text, fm_text_count(FM_MOST_ROW_VALUES).text);
    if (rank == 4 && sizes[3] <= 4 && sizes[1] > 4)
        return FM_REFUSE(error,
                         "its rows of %s seem to have channels last; store them first, as with "
                         "NumPy's x.transpose(0, 3, 1, 2)",
                         fm_shape_text(*shape).text);
    return FM_OK;
}
