#include "data/guess.h"

#include "base/file.h"
#include "data/gather.h"
#include "data/picture.h"
#include "data/pictures/album.h"
#include "data/side_file.h"
#include "data/tables/uses.h"

#include <stdarg.h>

/* An array's whole labels are quantities if there are many, with few rows each. */
enum {
    FEWEST_DOUBTED_CLASSES = 20,
    FEWEST_CLASS_ROWS = 5,
};

/* In pixels. Larger pictures are resized, as they would train slowly. */
enum {
    LONGEST_SIDE = 128,
    NEW_SIDE = 64,
};

typedef struct guesser {
    json_t *section;
    json_t *notes;
    const char *folder;
    fm_error *error;

    fm_data_settings settings; /* the section, as it was last read */
    fm_arena arena;
    const char *path; /* of the first file */
    fm_traits traits;
    fm_use *uses; /* for each of those */
} guesser;

static void guesser_cleanup(guesser *g)
{
    fm_traits_cleanup(&g->traits);
    fm_arena_cleanup(&g->arena);
}

fm_status fm_guess_note(json_t *notes, fm_error *error, const char *subject, const char *format,
                        ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    return json_array_append_new(notes, json_pack("[so]", subject, fm_json_text(text))) == 0
               ? FM_OK
               : FM_FAIL(error, "out of memory");
}

static fm_status read_section(guesser *g)
{
    g->settings = (fm_data_settings){0};
    fm_reading reading = {&g->arena, g->folder, .error = g->error, .path = "data"};
    return fm_options_read(&g->settings, fm_data_options, g->section, &reading);
}

static bool is_given(const guesser *g, const char *key)
{
    const json_t *value = json_object_get(g->section, key);
    return value && !json_is_null(value);
}

/* Takes over `value`. */
static fm_status set(guesser *g, const char *key, json_t *value)
{
    return json_object_set_new(g->section, key, value) == 0 ? FM_OK
                                                            : FM_FAIL(g->error, "out of memory");
}

static fm_status set_task(guesser *g, fm_data_task task, const char *reason)
{
    const char *name = fm_task_names[task - 1];
    FM_TRY(set(g, "task", json_string(name)));
    return fm_guess_note(g->notes, g->error, "task", "%s: %s", name, reason);
}

/*
 * A folder has a file or folder for each node if one of them is named as the test set, or if it is
 * no data set by itself and holds only files.
 */
static fm_status guess_files(guesser *g, const json_t *partition_keys)
{
    const char *source = g->settings.source;
    FM_OWNED(fm_location) location = {0};
    FM_OWNED(fm_listing) listing = {0};
    if (is_given(g, "partition") || !fm_file_is_folder(source) ||
        (!partition_keys && fm_locate_source(&location, source, g->error) == FM_OK))
        return FM_OK;

    size_t sites = 0;
    bool has_test = false;
    FM_TRY(fm_file_list(&listing, source, g->error));
    for (size_t i = 0; i < listing.count; i++) {
        if (!partition_keys && fm_file_is_folder(listing.paths[i]))
            return FM_OK;
        sites += fm_gather_is_site(listing.paths[i], g->settings.test);
        has_test |= strncmp(fm_file_name(listing.paths[i]), "test.", strlen("test.")) == 0;
    }
    if (sites < 2)
        return FM_OK;

    has_test &= !g->settings.test && !json_object_get(partition_keys, "test");
    FM_TRY(set(g, "partition",
               json_pack("{ss ss*}", "kind", "files", "test", has_test ? "test" : NULL)));
    FM_TRY(fm_guess_note(g->notes, g->error, "partition", "one node for each file%s",
                         has_test ? ", but for the one called test" : ""));
    return read_section(g);
}

/* It stops at the first that is large or differs, so it decodes few large pictures. */
static fm_status guess_size(guesser *g, const char *folder)
{
    FM_OWNED(fm_album) album = {0};
    FM_OWNED(fm_picture) picture = {0};
    FM_TRY(fm_album_open(&album, folder, NULL, g->error));

    fm_shape first = {0};
    for (size_t i = 0; i < album.count; i++) {
        FM_TRY(fm_picture_read(&picture, fm_album_at(&album, i)->path, g->error));
        const fm_shape own = picture.shape;
        first = i == 0 ? own : first;
        const bool large = fm_max(own.height, own.width) > LONGEST_SIDE;
        if (!large && own.height == first.height && own.width == first.width)
            continue;

        FM_TRY(set(g, "images", json_pack("{si si}", "height", NEW_SIDE, "width", NEW_SIDE)));
        return fm_guess_note(g->notes, g->error, "images", "resized to %d by %d: they %s", NEW_SIDE,
                             NEW_SIDE, large ? "are large" : "differ in size");
    }
    return FM_OK;
}

/* With one file or folder for each node, it goes by the first. Only a CSV file has traits. */
static fm_status take_first_look(guesser *g)
{
    FM_OWNED(fm_location) location = {.may_fetch = true};
    FM_TRY(fm_gather_locate_first(&location, &g->settings, g->error));

    const char *path = location.train.values;
    FM_TRY(fm_arena_copy_text(&g->path, &g->arena, path, g->error));
    const fm_data_format *format = fm_data_format_of(path);
    if (format == &fm_data_format_pictures && !is_given(g, "images"))
        return guess_size(g, path);
    if (format != &fm_data_format_csv)
        return FM_OK;

    FM_TRY(fm_traits_read(&g->traits, path, &g->settings, g->error));
    return FM_ARENA_NEW(g->uses, g->traits.count, &g->arena, g->error);
}

/* Takes over `name`. */
static fm_status extend(guesser *g, const char *key, json_t *name)
{
    FM_OWNED(json_t) *item = name;
    if (!is_given(g, key))
        FM_TRY(set(g, key, json_array()));
    return json_array_append(json_object_get(g->section, key), item) == 0
               ? FM_OK
               : FM_FAIL(g->error, "out of memory");
}

static fm_status set_site(guesser *g, const char *column, const char *reason)
{
    FM_TRY(
        set(g, "partition", json_pack("{ss so}", "kind", "column", "name", fm_json_text(column))));
    return fm_guess_note(g->notes, g->error, "partition", "one node for each %s: %s", column,
                         reason);
}

/* Keys such as "test", which are for a partition whose kind is yet to be guessed. */
static json_t *take_partition_keys(guesser *g)
{
    json_t *keys = json_object_get(g->section, "partition");
    const bool names_sites = json_object_get(keys, "test") || json_object_get(keys, "only");
    if (!names_sites || json_object_get(keys, "kind"))
        return NULL;

    json_incref(keys);
    json_object_del(g->section, "partition");
    return keys;
}

static fm_status restore_partition_keys(guesser *g, json_t *keys)
{
    if (!is_given(g, "partition"))
        return FM_REFUSE(g->error,
                         "data.partition.%s names a site, and no column looks like the "
                         "sites'; name it with --site",
                         json_object_get(keys, "test") ? "test" : "only");
    return json_object_update(json_object_get(g->section, "partition"), keys) == 0
               ? FM_OK
               : FM_FAIL(g->error, "out of memory");
}

static fm_status take_hints(guesser *g, fm_hints hints)
{
    if (hints.site && is_given(g, "partition"))
        return FM_REFUSE(g->error, "give either --site or data.partition, and not both");

    if (hints.site)
        FM_TRY(set_site(g, hints.site, "as asked"));
    if (hints.label)
        FM_TRY(set(g, "label", fm_json_text(hints.label)));
    for (size_t i = 0; i < hints.ignore.count; i++)
        FM_TRY(extend(g, "ignore", fm_json_text(((const char *const *)hints.ignore.items)[i])));
    return read_section(g);
}

static fm_status write_label(guesser *g)
{
    for (size_t i = 0; i < g->traits.count; i++) {
        const fm_trait *trait = &g->traits.of[i];
        const char *name = trait->role.name.text;
        if (g->uses[i].kind == FM_USE_AS_LABEL) {
            FM_TRY(set(g, "label", json_string(name)));
            FM_TRY(fm_guess_note(g->notes, g->error, "label", "%s: %s", name, g->uses[i].reason));
        } else if (trait->role.kind == FM_LABEL) {
            FM_TRY(fm_guess_note(g->notes, g->error, "label", "%s: as asked", name));
        } else {
            continue;
        }

        const char *reason;
        const fm_data_task task = fm_uses_regresses(&reason, trait) ? FM_REGRESS : FM_CLASSIFY;
        return is_given(g, "task") ? FM_OK : set_task(g, task, reason);
    }
    return FM_REFUSE(g->error, "no column of %s looks like a label; name one with --label",
                     g->settings.source);
}

/* Puts a column under a key of the section, and takes over its name: `set` or `extend`. */
typedef fm_status putter(guesser *g, const char *key, json_t *name);

static fm_status write_uses(guesser *g, fm_use_kind kind, const char *key, putter *put)
{
    for (size_t i = 0; i < g->traits.count; i++) {
        const char *name = g->traits.of[i].role.name.text;
        if (g->uses[i].kind == kind) {
            FM_TRY(put(g, key, json_string(name)));
            FM_TRY(fm_guess_note(g->notes, g->error, key, "%s: %s", name, g->uses[i].reason));
        }
    }
    return FM_OK;
}

static fm_status write_site(guesser *g)
{
    for (size_t i = 0; i < g->traits.count; i++)
        if (g->uses[i].kind == FM_USE_AS_SITE)
            return set_site(g, g->traits.of[i].role.name.text, g->uses[i].reason);
    return FM_OK;
}

static fm_status guess_ranking(guesser *g)
{
    if (is_given(g, "task"))
        return FM_OK;
    if (is_given(g, "query"))
        return set_task(g, FM_RANK, "the rows have queries");

    FM_OWNED(fm_buffer) sizes = {0};
    fm_buffer_print(&sizes, "%s" FM_QUERY_SUFFIX, g->path);
    FM_TRY(fm_buffer_check(&sizes, g->error));
    return fm_file_exists(sizes.data) ? set_task(g, FM_RANK, "a .query file lies beside the rows")
                                      : FM_OK;
}

static fm_status guess_columns(guesser *g, bool ignores, bool categorizes)
{
    if (g->traits.count == 0)
        return guess_ranking(g);

    const fm_open_uses open = {
        .label = !g->settings.label,
        .site = !is_given(g, "partition"),
        .weight = !g->settings.weight,
        .query = !g->settings.query && (!is_given(g, "task") || g->settings.task == FM_RANK),
        .label_first = fm_is_named_for_lightgbm(g->path),
    };
    fm_uses_guess(g->uses, &g->traits, open);
    FM_TRY(write_uses(g, FM_USE_AS_QUERY, "query", set));
    FM_TRY(write_uses(g, FM_USE_AS_WEIGHT, "weight", set));
    FM_TRY(guess_ranking(g));
    FM_TRY(write_label(g));
    if (ignores)
        FM_TRY(write_uses(g, FM_USE_NOT, "ignore", extend));
    if (categorizes)
        FM_TRY(write_uses(g, FM_USE_AS_CATEGORIES, "categorical", extend));
    return write_site(g);
}

static bool labels_vary(const fm_dataset *dataset)
{
    for (size_t row = 1; row < dataset->rows; row++)
        if (dataset->labels[row] != dataset->labels[0])
            return true;
    return false;
}

static bool loads_as_ranking(fm_data **out, const guesser *g)
{
    if (is_given(g, "task") || !fm_data_format_of(g->path)->holds_queries)
        return false;

    fm_error unused;
    fm_data_settings settings = g->settings;
    settings.task = FM_RANK;
    return fm_data_load(out, &settings, &unused) == FM_OK;
}

/* Labels that lie apart from the values are classes if they load as such, and enough rows agree. */
static fm_status load(fm_data **out, guesser *g)
{
    FM_TRY(read_section(g));
    if (loads_as_ranking(out, g))
        return set_task(g, FM_RANK, "the rows have queries");

    FM_OWNED(fm_data) *data = NULL;
    const fm_status status = fm_data_load(&data, &g->settings, g->error);
    const bool doubtful =
        status == FM_INVALID || (data && data->classes > FEWEST_DOUBTED_CLASSES &&
                                 data->classes * FEWEST_CLASS_ROWS > data->train.rows);

    fm_error unused;
    FM_OWNED(fm_data) *numbers = NULL;
    g->settings.task = FM_REGRESS;
    if (doubtful && !is_given(g, "task") &&
        fm_data_load(&numbers, &g->settings, &unused) == FM_OK && labels_vary(&numbers->train)) {
        FM_TRY(set_task(g, FM_REGRESS, "the labels are numbers that make no classes"));
        *out = FM_MOVE(numbers);
        return FM_OK;
    }

    FM_TRY(status);
    if (!is_given(g, "task"))
        FM_TRY(set_task(g, FM_CLASSIFY, "the labels are classes"));
    *out = FM_MOVE(data);
    return FM_OK;
}

fm_status fm_guess_data(fm_data **out, json_t *section, json_t *notes, const char *folder,
                        fm_hints hints, fm_error *error)
{
    FM_OWNED(guesser) g = {section, notes, folder, .error = error};
    FM_OWNED(json_t) *partition_keys = take_partition_keys(&g);
    FM_TRY(read_section(&g));
    if (fm_data_is_on_nodes(&g.settings))
        return FM_REFUSE(error, "\"nodes\" has no rows to look at; name one node's file instead");

    const bool ignores = !is_given(&g, "ignore");
    FM_TRY(take_hints(&g, hints));
    FM_TRY(guess_files(&g, partition_keys));
    FM_TRY(take_first_look(&g));
    FM_TRY(guess_columns(&g, ignores, !is_given(&g, "categorical")));
    if (hints.label && g.traits.count == 0)
        return FM_REFUSE(error, "%s has its labels apart from its columns; leave out --label",
                         g.settings.source);
    if (partition_keys)
        FM_TRY(restore_partition_keys(&g, partition_keys));
    return load(out, &g);
}
