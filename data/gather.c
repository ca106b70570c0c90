#include "data/gather.h"

#include "base/bits.h"
#include "base/file.h"
#include "data/arrays/siblings.h"
#include "data/decimal.h"
#include "data/pictures/images.h"
#include "data/ranking.h"
#include "data/rows.h"
#include "data/sentinels.h"
#include "data/side_file.h"
#include "data/weights.h"

#include <string.h>

/* An array's columns have no names. They are taken to be the wanted ones, if they can be. */
static fm_status name_by_place(fm_columns *own, size_t count, const fm_columns *wanted,
                               fm_error *error)
{
    if (wanted->count > 0 && wanted->count != count)
        return FM_REFUSE(error, "it has rows of %zu values, where %zu are expected", count,
                         wanted->count);
    if (count > FM_MOST_COLUMNS)
        return FM_REFUSE(error, "it has %s, and the limit is %s",
                         fm_text_amount(count, "column").text, fm_text_count(FM_MOST_COLUMNS).text);

    for (size_t i = 0; i < count; i++) {
        const fm_phrase name =
            wanted->count > 0 ? fm_columns_at(wanted, i)->name : fm_phrase_of("%zu", i + 1);
        FM_TRY(fm_columns_add(own, name.text, false, error));
    }
    return FM_OK;
}

static fm_status check_labels(const fm_dataset *dataset, const fm_classes *classes,
                              const fm_sentinels *sentinels, fm_error *error)
{
    for (size_t row = 0; classes && sentinels->count > 0 && row < dataset->rows; row++) {
        const uint32_t label = dataset->labels[row];
        float value = fm_float_from_bits(label);
        if (!classes->regression) {
            double number;
            const char *name = fm_classes_names(classes)[label].text;
            value = fm_decimal_parse(&number, &(fm_decimals){.mark = '.'}, name) ? (float)number
                                                                                 : INFINITY;
        }

        fm_sentinels_screen_floats(sentinels, &value, 1);
        if (isnan(value))
            return FM_REFUSE(error,
                             "the label of row %zu counts as missing; drop the row, or set "
                             "data.missing without it",
                             row + 1);
    }
    return FM_OK;
}

/* Not for an array that names its columns, since `data split` wrote that from a table once read. */
static fm_status take_as_cells(fm_columns *own, fm_dataset *dataset, const fm_excerpt *excerpt,
                               fm_error *error)
{
    const size_t count = dataset->shape.channels;
    if (excerpt->columns->count == 0)
        FM_TRY(fm_refuse_csv_keys(excerpt->settings, error));

    FM_OWNED(fm_sentinels) sentinels = {0};
    FM_TRY(fm_sentinels_read(&sentinels, excerpt->settings, error));
    FM_TRY(check_labels(dataset, excerpt->classes, &sentinels, error));
    fm_sentinels_screen_floats(&sentinels, dataset->values, dataset->rows * count);
    return name_by_place(own, count, excerpt->columns, error);
}

static bool share_a_name(const fm_columns *own, const fm_columns *wanted)
{
    size_t unused;
    for (size_t i = 0; i < own->count; i++)
        if (fm_columns_find(&unused, wanted, fm_columns_at(own, i)->name.text))
            return true;
    return false;
}

static fm_status check_none_ignored(const fm_columns *own, fm_list ignore, fm_error *error)
{
    size_t unused;
    const char *const *names = ignore.items;
    for (size_t i = 0; i < ignore.count; i++)
        if (fm_columns_find(&unused, own, names[i]))
            return FM_REFUSE(
                error,
                "data.ignore cannot drop \"%s\" from an array; split the table again without it",
                names[i]);
    return FM_OK;
}

static fm_status make_table(fm_dataset *dataset, const fm_data_format *format,
                            const fm_excerpt *excerpt, fm_error *error)
{
    fm_columns *wanted = excerpt->columns;
    const size_t count = dataset->shape.channels;

    FM_OWNED(fm_columns) own = {0};
    if (format->read_columns)
        FM_TRY(format->read_columns(&own, excerpt->files.values, error));
    if (excerpt->settings->foreign_label > 0 && !share_a_name(&own, wanted))
        fm_columns_cleanup(&own);
    if (wanted->count == 0)
        FM_TRY(check_none_ignored(&own, excerpt->settings->ignore, error));
    if (own.count == 0)
        FM_TRY(take_as_cells(&own, dataset, excerpt, error));
    if (own.count != count)
        return FM_REFUSE(error, "it names %s, and its rows have %zu",
                         fm_text_amount(own.count, "column").text, count);

    for (size_t i = wanted->count > 0 ? count : 0; i < count; i++) {
        const fm_table_column *column = fm_columns_at(&own, i);
        FM_TRY(fm_columns_add(wanted, column->name.text, column->categories != NULL, error));
    }

    dataset->shape = fm_shape_flat(wanted->count);
    return fm_columns_convert(dataset->values, dataset->rows, &own, wanted, true, error);
}

static fm_status read_rows(fm_dataset *dataset, const fm_data_format *format, fm_excerpt excerpt,
                           fm_error *error)
{
    /* One row more tells whether the limit falls inside a query. */
    const size_t limit = excerpt.limit;
    excerpt.limit += limit < SIZE_MAX && fm_excerpt_takes_queries(&excerpt);
    FM_TRY(format->read(dataset, &excerpt, error));
    FM_TRY(fm_weights_complete(dataset, &excerpt, error));
    FM_TRY(fm_queries_complete(dataset, &excerpt, error));
    FM_TRY_IN(fm_dataset_cut(dataset, limit, error), error, "%s", excerpt.files.values);
    return FM_OK;
}

fm_status fm_gather_file(fm_dataset *dataset, fm_excerpt excerpt, fm_error *error)
{
    const char *path = excerpt.files.values;
    const fm_data_format *format = fm_data_format_of(path);
    excerpt.limit = excerpt.limit ? excerpt.limit : SIZE_MAX;
    if (excerpt.settings->keep.count > 0 && format != &fm_data_format_csv)
        return FM_REFUSE(error, "--keep is for CSV files, and %s is none; leave it out", path);
    FM_TRY(fm_image_settings_check(excerpt.settings->images, error));
    FM_TRY(read_rows(dataset, format, excerpt, error));
    FM_TRY_IN(fm_images_conform(dataset, excerpt.settings->images, error), error, "%s", path);

    if (excerpt.group && !dataset->groups)
        return FM_REFUSE(error, "data.partition: %s has no named columns to deal its rows by",
                         path);
    if (dataset->columns || !dataset->shape.flat || dataset->encoding != FM_FLOATS)
        return FM_OK;

    FM_TRY_IN(make_table(dataset, format, &excerpt, error), error, "%s", path);
    dataset->columns = excerpt.columns;
    return FM_OK;
}

/* "site-a.csv.gz" is site-a, and a folder keeps its whole name. */
static fm_bytes group_name(const char *path)
{
    const char *name = fm_file_name(path);
    size_t length = strlen(name) - (fm_text_ends_with(name, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', length);
    return (fm_bytes){name, fm_file_is_folder(path) ? strlen(name)
                            : dot                   ? (size_t)(dot - name)
                                                    : length};
}

/* Those that fedmeme writes, as it does when it is run in that folder. */
static bool is_own_file(const char *path)
{
    static const char *const suffixes[] = {".json", ".db",   ".db-wal",      ".db-shm",
                                           ".lock", ".html", ".safetensors", NULL};
    return fm_file_has_suffix(path, suffixes) && !fm_file_is_folder(path);
}

static bool is_note(const char *path)
{
    static const char *const notes[] = {"readme", "license", "licence", NULL};
    const char *name = fm_file_name(path);
    return fm_text_is_among(fm_phrase_of("%.*s", (int)strcspn(name, "."), name).text, notes,
                            strcasecmp);
}

bool fm_gather_is_site(const char *path, const char *test)
{
    return !is_note(path) && !is_own_file(path) && !fm_is_npy_labels(path) &&
           !fm_is_side_file(path) && !(test && fm_file_same(path, test));
}

static fm_status gather_member(fm_stock *stock, const char *path, fm_excerpt excerpt,
                               fm_error *error)
{
    FM_OWNED(fm_location) location = {0};
    FM_OWNED(fm_dataset) part = {0};
    FM_TRY(fm_locate_source(&location, path, error));
    excerpt.files = location.train;
    FM_TRY(fm_gather_file(&part, excerpt, error));

    const uint32_t group = (uint32_t)excerpt.groups->count;
    FM_TRY_IN(fm_classes_add(excerpt.groups, group_name(path), error), error, "%s", path);
    FM_TRY_IN(fm_stock_add(stock, &part, group, error), error, "%s", path);
    return FM_OK;
}

fm_status fm_gather_folder(fm_dataset *dataset, const char *folder, fm_excerpt excerpt,
                           fm_error *error)
{
    FM_OWNED(fm_listing) listing = {0};
    FM_TRY_IN(fm_file_list(&listing, folder, error), error,
              "data.source, with one file or folder for each node");

    FM_OWNED(fm_stock) stock = {0};
    const char *test = excerpt.settings->test;
    for (size_t i = 0; i < listing.count; i++)
        if (fm_gather_is_site(listing.paths[i], test))
            FM_TRY(gather_member(&stock, listing.paths[i], excerpt, error));

    fm_stock_take(dataset, &stock);
    return dataset->rows > 0 ? FM_OK : FM_REFUSE(error, "the folder %s has no rows", folder);
}

fm_status fm_gather_locate_first(fm_location *location, const fm_data_settings *settings,
                                 fm_error *error)
{
    FM_OWNED(fm_listing) listing = {0};
    if (fm_data_is_by_file(settings))
        FM_TRY(fm_file_list(&listing, settings->source, error));
    for (size_t i = 0; i < listing.count; i++)
        if (fm_gather_is_site(listing.paths[i], settings->test))
            return fm_locate_source(location, listing.paths[i], error);
    return fm_locate_source(location, settings->source, error);
}
