#include "data/settings.h"

#include "data/locate.h"
#include "data/partition.h"

/* The name of a data set stays as it is; anything else is a path. */
static fm_status read_source(const fm_option *option, fm_reading *reading, json_t *value,
                             void *target)
{
    const bool named = json_is_string(value) && fm_locate_knows(json_string_value(value));
    return (named ? &fm_type_text : &fm_type_path)->read(option, reading, value, target);
}

static json_t *write_source(const fm_option *option, const void *source)
{
    return fm_type_text.write(option, source);
}

static void describe_source(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a name or a path");
}

static const fm_type fm_type_source = {read_source, write_source, describe_source};

static const fm_option normalize_options[] = {
    {FM_OPTION(fm_normalization, mean, real), .fallback = "0", .min = -1e9, .max = 1e9,
     .help = "subtracted from every value, after pixels are scaled to 0..1"},
    {FM_OPTION(fm_normalization, std, real), .fallback = "1", .min = 1e-9, .max = 1e9,
     .help = "what every value is then divided by"},
    {0},
};

static const char *const tasks[] = {"classify", NULL};

const fm_option fm_data_options[] = {
    {FM_OPTION(fm_data_settings, source, source), .required = true,
     .help =
         "\"fashion-mnist\", a folder of IDX files named like MNIST's, or one IDX file of images"},
    {FM_OPTION(fm_data_settings, test, path),
     .help = "an IDX file of test images; a data set or a folder brings its own"},
    {FM_OPTION(fm_data_settings, task, choice), .fallback = "\"classify\"", .choices = tasks,
     .help = "what the models learn"},
    {FM_OPTION(fm_data_settings, limit, count), .min = 1, .max = UINT32_MAX,
     .help = "keep only this many training rows, the first ones"},
    {FM_OPTION(fm_data_settings, test_limit, count), .min = 1, .max = UINT32_MAX,
     .help = "keep only this many test rows, the first ones"},
    {FM_OPTION(fm_data_settings, normalize, group), .members = normalize_options},
    {FM_OPTION(fm_data_settings, partition, part), .fallback = "\"iid\"",
     .family = &fm_partition_family, .help = "how the training rows are dealt to the nodes"},
    {FM_OPTION(fm_data_settings, holdout, real), .fallback = "0.2", .min = 0, .max = 1,
     .below_max = true,
     .help = "the share of a node's rows, the last ones and rounded down, kept for evaluation"},
    {0},
};
