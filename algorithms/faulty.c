#include "algorithms/faulty.h"

#include "base/bits.h"

#include <math.h>

typedef struct settings {
    double share;
    double scale;
} settings;

/* Running statistics are left alone. */
typedef struct fault {
    fm_kind kind;
    uint32_t (*label)(uint32_t label, fm_schema schema);
    double (*weight)(double weight, double global, double scale, fm_random *random);
} fault;

#define SHARE_OPTION                           \
    FM_OPTION(settings, share, real),          \
        .fallback = "0.2", .min = 0, .max = 1, \
        .help = "the share of the nodes that are faulty, from node 1 on, rounded down"

#define SCALE_OPTION(words) \
    FM_OPTION(settings, scale, real), .fallback = "1", .min = 0, .max = 1e9, .help = (words)

static const fm_option plain_options[] = {{SHARE_OPTION}, {0}};
static const fm_option sign_options[] = {
    {SHARE_OPTION}, {SCALE_OPTION("multiplies the change")}, {0}};
static const fm_option noise_options[] = {
    {SHARE_OPTION}, {SCALE_OPTION("the standard deviation")}, {0}};

static uint32_t flip_label(uint32_t label, fm_schema schema)
{
    const size_t classes = fm_schema_outputs(schema);
    return classes > 1
               ? (uint32_t)(classes - 1 - label)
               : fm_float_to_bits((float)(2 * schema.target.mean - fm_float_from_bits(label)));
}

static double flip_sign(double weight, double global, double scale, fm_random *random)
{
    (void)random;
    return global - scale * (weight - global);
}

static double add_noise(double weight, double global, double scale, fm_random *random)
{
    (void)global;
    return weight + scale * fm_random_normal(random);
}

static double make_nan(double weight, double global, double scale, fm_random *random)
{
    (void)weight;
    (void)global;
    (void)scale;
    (void)random;
    return NAN;
}

static const fault none = {
    .kind = {"none", "All nodes are honest.", .settings_size = sizeof(settings)}};

static const fault labels = {
    .kind = {"flip_labels",
             "They train with the order of the classes reversed, or in regression, with labels "
             "mirrored around their mean.",
             plain_options, .settings_size = sizeof(settings)},
    .label = flip_label,
};

static const fault sign = {
    .kind = {"flip_sign", "They send the opposite of their meme's change.", sign_options,
             .settings_size = sizeof(settings)},
    .weight = flip_sign,
};

static const fault noise = {
    .kind = {"noise", "They add Gaussian noise to their meme's parameters.", noise_options,
             .settings_size = sizeof(settings)},
    .weight = add_noise,
};

static const fault not_a_number = {
    .kind = {"nan", "They send NaN.", plain_options, .settings_size = sizeof(settings)},
    .weight = make_nan,
};

static const fm_kind *const kinds[] = {
    &none.kind, &labels.kind, &sign.kind, &noise.kind, &not_a_number.kind, NULL,
};

const fm_family fm_fault_family = {"fault", .kinds = kinds};

static const fault *fault_of(fm_part faulty)
{
    return (const fault *)faulty.kind;
}

bool fm_faulty_is_set(fm_part faulty)
{
    return ((const settings *)faulty.settings)->share > 0;
}

size_t fm_faulty_count(fm_part faulty, size_t nodes)
{
    return fm_share_of(((const settings *)faulty.settings)->share, nodes);
}

void fm_faulty_spoil_labels(fm_part faulty, uint32_t *batch, size_t rows, fm_schema schema)
{
    for (size_t row = 0; fault_of(faulty)->label && row < rows; row++)
        batch[row] = fault_of(faulty)->label(batch[row], schema);
}

bool fm_faulty_spoils_memes(fm_part faulty)
{
    return fault_of(faulty)->weight != NULL;
}

void fm_faulty_spoil_meme(fm_part faulty, float *meme, const float *global,
                          const fm_sharing *sharing, fm_random random)
{
    const double scale = ((const settings *)faulty.settings)->scale;
    if (!fm_faulty_spoils_memes(faulty))
        return;

    for (const fm_span *span = sharing->spans; span < sharing->spans + sharing->span_count; span++)
        for (size_t i = span->offset; !span->tensor->statistic && i < span->offset + span->count;
             i++)
            meme[i] = (float)fault_of(faulty)->weight(meme[i], global[i], scale, &random);
}
