#include "algorithms/ramp.h"

const fm_option fm_ramp_options[] = {
    {FM_OPTION(fm_ramp, from, real), .required = true, .min = 0, .max = 1,
     .help = "the value in the first round"},
    {FM_OPTION(fm_ramp, to, real), .required = true, .min = 0, .max = 1,
     .help = "the value once the ramp is over"},
    {FM_OPTION(fm_ramp, rounds, count), .required = true, .min = 1, .max = 1e9,
     .help = "the rounds that the ramp takes"},
    {0},
};

static fm_status read_ramp(const fm_option *option, fm_reading *reading, json_t *value,
                           void *target)
{
    if (json_is_object(value))
        return fm_options_apply(target, fm_ramp_options, value, reading);

    const double share = json_number_value(value);
    if (!json_is_number(value) || share < 0 || share > 1)
        return fm_option_refuse(option, reading, value);
    *(fm_ramp *)target = (fm_ramp){.from = share, .to = share};
    return FM_OK;
}

static json_t *write_ramp(const fm_option *option, const void *source)
{
    (void)option;
    const fm_ramp *ramp = source;
    return ramp->rounds > 0 ? fm_options_write(fm_ramp_options, ramp) : json_real(ramp->to);
}

static void describe_ramp(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(
        out, "a number from 0 to 1, or a ramp such as {\"from\": 1, \"to\": 0.5, \"rounds\": 10}");
}

const fm_type fm_type_ramp = {read_ramp, write_ramp, describe_ramp};

double fm_ramp_at(const fm_ramp *ramp, size_t finished)
{
    if (finished >= ramp->rounds)
        return ramp->to;
    return ramp->from + (ramp->to - ramp->from) * (double)finished / (double)ramp->rounds;
}
