#include "data/settings.h"

#include "data/classes.h"
#include "data/fetch.h"
#include "data/locate.h"
#include "data/partition.h"

#include <math.h>
#include <string.h>

static const char ON_NODES[] = "nodes";

bool fm_data_is_on_nodes(const fm_data_settings *settings)
{
    return settings->source && strcmp(settings->source, ON_NODES) == 0;
}

bool fm_data_is_unweighted(const fm_data_settings *settings)
{
    return settings->weight && strcmp(settings->weight, "none") == 0;
}

/* A name stays as it is, as does a URL unless it is from the network; all else is a path. */
static fm_status read_source(const fm_option *option, fm_reading *reading, json_t *value,
                             void *target)
{
    const char *text = json_string_value(value);
    const bool named = text && (fm_locate_knows(text) || strcmp(text, ON_NODES) == 0);
    const bool is_url = text && fm_is_url(text) && !reading->foreign;

    /* An experiment is recorded with its run. */
    if (is_url && fm_url_has_login(text))
        return FM_REFUSE(reading->error, "a URL here may hold no name or password; get the file "
                                         "with `fedmeme data fetch URL -o FILE`, and name that");
    return (named || is_url ? &fm_type_text : &fm_type_path)->read(option, reading, value, target);
}

static json_t *write_text(const fm_option *option, const void *source)
{
    return fm_type_text.write(option, source);
}

static void describe_source(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a name, a path or a URL");
}

const fm_type fm_type_source = {read_source, write_text, describe_source};

/* A whole number stands for its digits, as it does among the labels of a file. */
static fm_status add_class(fm_classes *classes, const json_t *item, fm_error *error)
{
    if (json_is_string(item))
        return fm_classes_add(classes,
                              (fm_bytes){json_string_value(item), json_string_length(item)}, error);

    const double real = json_real_value(item);
    if (!json_is_number(item) || real != floor(real) || fabs(real) > 0x1p53)
        return FM_REFUSE(error, "a class must be a whole number or a text");

    const json_int_t whole = json_is_integer(item) ? json_integer_value(item) : (json_int_t)real;
    const fm_phrase name = fm_phrase_of("%" JSON_INTEGER_FORMAT, whole);
    return fm_classes_add(classes, fm_bytes_of(name.text), error);
}

static fm_status read_classes(const fm_option *option, fm_reading *reading, json_t *value,
                              void *target)
{
    if (json_array_size(value) < 2)
        return fm_option_refuse(option, reading, value);

    FM_OWNED(fm_classes) classes = {0};
    for (size_t i = 0; i < json_array_size(value); i++)
        FM_TRY(add_class(&classes, json_array_get(value, i), reading->error));
    FM_TRY(fm_classes_sort(&classes, reading->error));

    fm_phrase *names;
    FM_TRY(FM_ARENA_NEW(names, classes.count, reading->arena, reading->error));
    for (size_t i = 0; i < classes.count; i++)
        names[i] = fm_classes_names(&classes)[i];
    *(fm_list *)target = (fm_list){classes.count, names};
    return FM_OK;
}

static json_t *write_classes(const fm_option *option, const void *source)
{
    (void)option;
    const fm_list *names = source;
    return names->count > 0 ? fm_classes_write(names->items, names->count) : json_null();
}

static void describe_classes(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a list of two or more whole numbers or texts");
}

const fm_type fm_type_classes = {read_classes, write_classes, describe_classes};

static fm_status read_column(const fm_option *option, fm_reading *reading, json_t *value,
                             void *target)
{
    if (!json_is_integer(value))
        return fm_type_text.read(option, reading, value, target);

    const fm_phrase digits = fm_phrase_of("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return fm_arena_copy_text(target, reading->arena, digits.text, reading->error);
}

static void describe_column(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a name or a whole number");
}

const fm_type fm_type_column = {read_column, write_text, describe_column};
static const fm_option column_option = {.type = &fm_type_column};

static const fm_option names_option = {
    .type = &fm_type_list, .item = &column_option, .item_size = sizeof(const char *)};

static fm_status read_sites(const fm_option *option, fm_reading *reading, json_t *value,
                            void *target)
{
    if (json_array_size(value) > 0)
        return fm_type_list.read(&names_option, reading, value, target);
    if (!json_is_string(value) && !json_is_integer(value))
        return fm_option_refuse(option, reading, value);

    const char **name;
    FM_TRY(FM_ARENA_NEW(name, 1, reading->arena, reading->error));
    *(fm_list *)target = (fm_list){1, name};
    return read_column(&column_option, reading, value, name);
}

static json_t *write_sites(const fm_option *option, const void *source)
{
    (void)option;
    const fm_list *names = source;
    if (names->count == 1)
        return write_text(&column_option, names->items);
    return names->count > 0 ? fm_type_list.write(&names_option, names) : json_null();
}

static void describe_sites(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a name or a whole number, or a list of one or more");
}

const fm_type fm_type_sites = {read_sites, write_sites, describe_sites};

static const fm_option normalize_options[] = {
    {FM_OPTION(fm_scale, mean, real), .fallback = "0", .min = -1e9, .max = 1e9,
     .help = "subtracted from every value, after pixels are scaled to 0..1 or a table is encoded"},
    {FM_OPTION(fm_scale, std, real), .fallback = "1", .min = 1e-9, .max = 1e9,
     .help = "what every value is then divided by"},
    {0},
};

static const fm_option image_options[] = {
    {FM_OPTION(fm_image_settings, height, count), .min = 1, .max = 4096,
     .help = "resize every image to this many pixels; unset, all must have one size"},
    {FM_OPTION(fm_image_settings, width, count), .min = 1, .max = 4096,
     .help = "given together with the height"},
    {FM_OPTION(fm_image_settings, channels, count), .min = 1, .max = 3,
     .help = "convert every image to grey (1) or colour (3); unset, colour if any is"},
    {0},
};

const char *const fm_task_names[] = {"classify", "regress", "rank", NULL};

const fm_option fm_data_options[] = {
    {FM_OPTION(fm_data_settings, source, source), .required = true,
     .help = "a public data set such as \"fashion-mnist\" or \"cifar-10\", a file, a folder, a "
             "URL, or \"nodes\" if only deployed nodes have the rows"},
    {FM_OPTION(fm_data_settings, test, source),
     .help = "test rows, named as the source is, in place of any that the source brings"},
    {FM_OPTION(fm_data_settings, classes, classes),
     .help = "the classes, in any order; by default all the labels in the data"},
    {FM_OPTION(fm_data_settings, task, choice), .fallback = "\"classify\"",
     .choices = fm_task_names,
     .help =
         "whether a label is a class, a number, or a row's relevance to its query, from 0 to 30"},
    {FM_OPTION(fm_data_settings, label, column),
     .help = "a table's label column, by name or by its place from 1; unset, the one called label, "
             "target, class or y, or else the last; in a .train or .test file without a header, "
             "the first"},
    {FM_OPTION(fm_data_settings, weight, column),
     .help = "the column or array with each row's weight, for trees; unset, those in FILE.weight "
             "or in an array called weight, if any; \"none\" for no weights"},
    {FM_OPTION(fm_data_settings, query, column),
     .help = "in ranking, the column or array with each row's query; unset, LibSVM's qid, an array "
             "called query, qid or group, or the sizes in FILE.query"},
    {FM_OPTION(fm_data_settings, ignore, list), .fallback = "[]", .item = &column_option,
     .item_size = sizeof(const char *), .help = "the columns to leave out"},
    {FM_OPTION(fm_data_settings, categorical, list), .fallback = "[]", .item = &column_option,
     .item_size = sizeof(const char *),
     .help = "the columns that hold categories although they look like numbers"},
    {FM_OPTION(fm_data_settings, missing, list), .item = &column_option,
     .fallback = "[\"NA\", \"N/A\", \"#N/A\", \"NaN\", \"null\", \"?\"]",
     .item_size = sizeof(const char *),
     .help = "the texts, in any case, and the numbers that stand for a missing value, as an empty "
             "cell does"},
    {FM_OPTION(fm_data_settings, csv, group), .members = fm_csv_keys},
    {FM_OPTION(fm_data_settings, highest_index, count), .min = 1, .max = FM_MOST_COLUMNS,
     .help = "of a LibSVM table's columns; unset, the highest in the first file"},
    {FM_OPTION(fm_data_settings, standardize, flag), .fallback = "true",
     .help = "bring a table's numbers to mean 0 and standard deviation 1 over all training rows"},
    {FM_OPTION(fm_data_settings, test_share, real), .fallback = "0.2", .min = 0, .max = 1,
     .below_max = true,
     .help = "where there is no test set, the share of the rows that becomes one; the same rows "
             "for every seed"},
    {FM_OPTION(fm_data_settings, limit, count), .min = 1, .max = UINT32_MAX,
     .help = "read only this many rows of the source, the first ones; any test_share is taken from "
             "those"},
    {FM_OPTION(fm_data_settings, test_limit, count), .min = 1, .max = UINT32_MAX,
     .help = "keep only this many test rows, the first ones"},
    {FM_OPTION(fm_data_settings, images, group), .members = image_options},
    {FM_OPTION(fm_data_settings, normalize, group), .members = normalize_options},
    {FM_OPTION(fm_data_settings, partition, part), .fallback = "\"iid\"",
     FM_FAMILY(fm_partition_family), .help = "how the training rows are dealt to the nodes"},
    {FM_OPTION(fm_data_settings, holdout, real), .fallback = "0.2", .min = 0, .max = 1,
     .below_max = true,
     .help = "the share of a node's rows, the last ones and rounded down, kept for evaluation"},
    {0},
};
