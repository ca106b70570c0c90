#include "algorithms/distribution.h"

#include <math.h>

/* Looser than any option's own range, which is checked once the kind has been read. */
#define LARGEST 1e15

typedef struct law_kind {
    fm_kind kind;
    double (*draw)(const void *settings, fm_random *random);

    /* Those of its settings that are in the option's unit, as a list of double. */
    fm_list (*values)(void *settings);
} law_kind;

typedef struct lognormal_settings {
    double median;
    double sigma;
} lognormal_settings;

static const fm_option lognormal_options[] = {
    {FM_OPTION(lognormal_settings, median, real), .required = true, .min = 0, .max = LARGEST,
     .above_min = true, .help = "half of the draws are below it"},
    {FM_OPTION(lognormal_settings, sigma, real), .fallback = "0.5", .min = 0, .max = 10,
     .help = "the standard deviation of the natural logarithm; at 0.5, 19 draws in 20 are within a "
             "factor of 2.7 of the median"},
    {0},
};

static double lognormal_draw(const void *settings, fm_random *random)
{
    const lognormal_settings *law = settings;
    return law->median * exp(law->sigma * fm_random_normal(random));
}

static fm_list lognormal_values(void *settings)
{
    return (fm_list){1, &((lognormal_settings *)settings)->median};
}

static const law_kind lognormal = {
    .kind = {.name = "lognormal",
             .help = "Most draws are near the median, and a few are many times above or below it.",
             .options = lognormal_options,
             .settings_size = sizeof(lognormal_settings)},
    .draw = lognormal_draw,
    .values = lognormal_values,
};

typedef struct uniform_settings {
    double ends[2];
} uniform_settings;

static const fm_option uniform_options[] = {
    {"min", &fm_type_real, offsetof(uniform_settings, ends[0]), .required = true, .min = 0,
     .max = LARGEST, .help = "the lowest value"},
    {"max", &fm_type_real, offsetof(uniform_settings, ends[1]), .required = true, .min = 0,
     .max = LARGEST, .help = "the highest value"},
    {0},
};

static fm_status uniform_check(const void *settings, fm_error *error)
{
    const double *ends = ((const uniform_settings *)settings)->ends;
    if (ends[0] > ends[1])
        return FM_REFUSE(error, "min is %g, which is above max, %g; swap them", ends[0], ends[1]);
    return FM_OK;
}

static double uniform_draw(const void *settings, fm_random *random)
{
    const double *ends = ((const uniform_settings *)settings)->ends;
    return ends[0] + (ends[1] - ends[0]) * fm_random_uniform(random);
}

static fm_list uniform_values(void *settings)
{
    return (fm_list){2, ((uniform_settings *)settings)->ends};
}

static const law_kind uniform = {
    .kind = {.name = "uniform",
             .help = "Every value from `min` to `max` is as likely as any other.",
             .options = uniform_options,
             .settings_size = sizeof(uniform_settings),
             .check = uniform_check},
    .draw = uniform_draw,
    .values = uniform_values,
};

typedef struct exponential_settings {
    double mean;
} exponential_settings;

static const fm_option exponential_options[] = {
    {FM_OPTION(exponential_settings, mean, real), .required = true, .min = 0, .max = LARGEST,
     .above_min = true, .help = "the mean of the draws"},
    {0},
};

static double exponential_draw(const void *settings, fm_random *random)
{
    return ((const exponential_settings *)settings)->mean * -log(fm_random_uniform(random));
}

static fm_list exponential_values(void *settings)
{
    return (fm_list){1, &((exponential_settings *)settings)->mean};
}

static const law_kind exponential = {
    .kind = {.name = "exponential",
             .help = "Small values are the likeliest, and 1 draw in 20 is over 3 times the mean.",
             .options = exponential_options,
             .settings_size = sizeof(exponential_settings)},
    .draw = exponential_draw,
    .values = exponential_values,
};

typedef struct choice_settings {
    fm_list values;
} choice_settings;

static const fm_option value_option = {.type = &fm_type_real, .min = 0, .max = LARGEST};

static const fm_option choice_options[] = {
    {FM_OPTION(choice_settings, values, list), .required = true, .item = &value_option,
     .item_size = sizeof(double), .help = "what to choose from; repeat one to make it likelier"},
    {0},
};

static fm_status choice_check(const void *settings, fm_error *error)
{
    if (((const choice_settings *)settings)->values.count == 0)
        return FM_REFUSE(error, "values is empty; list at least one number");
    return FM_OK;
}

static double choice_draw(const void *settings, fm_random *random)
{
    const fm_list values = ((const choice_settings *)settings)->values;
    return ((const double *)values.items)[fm_random_below(random, values.count)];
}

static fm_list choice_values(void *settings)
{
    return ((choice_settings *)settings)->values;
}

static const law_kind choice = {
    .kind = {.name = "choice",
             .help = "One of a few values, such as the speeds of three makes of phone.",
             .options = choice_options,
             .settings_size = sizeof(choice_settings),
             .check = choice_check},
    .draw = choice_draw,
    .values = choice_values,
};

static const fm_kind *const kinds[] = {
    &lognormal.kind, &uniform.kind, &exponential.kind, &choice.kind, NULL,
};

const fm_family fm_distribution_family = {"distribution", .kinds = kinds};

/* A tail is cut off in silence, but a value that someone wrote is not. */
static fm_status check_values(const fm_option *option, fm_part law, fm_error *error)
{
    const fm_list values = ((const law_kind *)law.kind)->values(law.settings);
    for (size_t i = 0; i < values.count; i++) {
        const double value = ((const double *)values.items)[i];
        if (!fm_option_admits(option, value))
            return FM_REFUSE(error, "expected a distribution of numbers from %g to %g, not of %g",
                             option->min, option->max, value);
    }
    return FM_OK;
}

static fm_status read_distribution(const fm_option *option, fm_reading *reading, json_t *value,
                                   void *target)
{
    fm_distribution *distribution = target;
    if (json_is_number(value)) {
        const double number = json_number_value(value);
        if (!fm_option_admits(option, number))
            return fm_option_refuse(option, reading, value);
        *distribution = (fm_distribution){.min = number, .max = number};
        return FM_OK;
    }

    FM_TRY(fm_type_part.read(option, reading, value, &distribution->law));
    distribution->min = option->min;
    distribution->max = option->max;
    return check_values(option, distribution->law, reading->error);
}

static json_t *write_distribution(const fm_option *option, const void *source)
{
    const fm_distribution *distribution = source;
    if (distribution->law.kind)
        return fm_type_part.write(option, &distribution->law);
    return fm_distribution_is_set(distribution) ? json_real(distribution->max) : json_null();
}

static void describe_distribution(const fm_option *option, fm_buffer *out)
{
    fm_type_real.describe(option, out);
    fm_buffer_print(out, ", or ");
    fm_type_part.describe(option, out);
}

const fm_type fm_type_distribution = {read_distribution, write_distribution, describe_distribution};

double fm_distribution_draw(const fm_distribution *distribution, fm_random random)
{
    const law_kind *kind = (const law_kind *)distribution->law.kind;
    if (!kind)
        return distribution->max;

    const double drawn = kind->draw(distribution->law.settings, &random);
    return fmin(fmax(drawn, distribution->min), distribution->max);
}
