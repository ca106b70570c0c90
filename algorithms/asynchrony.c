#include "algorithms/asynchrony.h"

#include <math.h>

/* The usual bound, over the staleness that equally fast nodes have. */
static const size_t USUAL_LAG = 10;

typedef struct discount_settings {
    double a;
    size_t b;
} discount_settings;

typedef struct discount {
    fm_kind kind;
    double (*weight)(const discount_settings *settings, size_t staleness);
} discount;

static const fm_option polynomial_options[] = {
    {FM_OPTION(discount_settings, a, real), .fallback = "0.5", .min = 0, .max = 100,
     .help = "the power"},
    {0},
};

static const fm_option hinge_options[] = {
    {FM_OPTION(discount_settings, a, real), .fallback = "10", .min = 0, .max = 1e6,
     .help = "how steeply the weight falls"},
    {FM_OPTION(discount_settings, b, count), .fallback = "4", .min = 0, .max = 1e6,
     .help = "the staleness that costs nothing"},
    {0},
};

static double weigh_constant(const discount_settings *settings, size_t staleness)
{
    (void)settings;
    (void)staleness;
    return 1;
}

static double weigh_polynomial(const discount_settings *settings, size_t staleness)
{
    return pow(1 + (double)staleness, -settings->a);
}

static double weigh_hinge(const discount_settings *settings, size_t staleness)
{
    return staleness <= settings->b ? 1 : 1 / (settings->a * (double)(staleness - settings->b) + 1);
}

static const discount constant = {
    {.name = "constant", .help = "A stale update counts in full."},
    weigh_constant,
};

static const discount polynomial = {
    {"polynomial", "The weight is (1 + staleness) ^ -a.", polynomial_options,
     .settings_size = sizeof(discount_settings)},
    weigh_polynomial,
};

static const discount hinge = {
    {"hinge", "The weight is 1 up to a staleness of b, and then 1 / (a * (staleness - b) + 1).",
     hinge_options, .settings_size = sizeof(discount_settings)},
    weigh_hinge,
};

static const fm_kind *const discounts[] = {&polynomial.kind, &hinge.kind, &constant.kind, NULL};
static const fm_family discount_family = {.noun = "staleness", .kinds = discounts};

typedef struct settings {
    size_t buffer;
    double alpha;
    fm_part staleness;
    size_t max_staleness;
} settings;

#define STALENESS_OPTION                                              \
    FM_OPTION(settings, staleness, part), FM_FAMILY(discount_family), \
        .fallback = "\"polynomial\"", .help = "what a stale update is multiplied by"

#define BOUND_OPTION                                                                      \
    FM_OPTION(settings, max_staleness, count),                                            \
        .min = 1, .max = 1e6,                                                             \
        .help = "a task is called off once its update would be staler; unset, ten times " \
                "`nodes_per_round` over the updates of a round"

static const fm_option fedbuff_options[] = {
    {FM_OPTION(settings, buffer, count), .min = 1, .max = 1e9,
     .help =
         "the updates that end a round; unset, 10, or half of `nodes_per_round` if that is less"},
    {STALENESS_OPTION},
    {BOUND_OPTION},
    {0},
};

static const fm_option fedasync_options[] = {
    {FM_OPTION(settings, alpha, real), .fallback = "0.6", .min = 0, .max = 1, .above_min = true,
     .help = "how far the global model moves towards a meme that is not stale"},
    {STALENESS_OPTION},
    {BOUND_OPTION},
    {0},
};

static const fm_kind none = {.name = "none", .help = "A round waits for its nodes."};

static const fm_kind fedbuff = {
    "fedbuff",
    "FedBuff: `nodes_per_round` nodes are at work, and a round merges the changes that the first "
    "few have made.",
    fedbuff_options,
    .settings_size = sizeof(settings),
};

static const fm_kind fedasync = {
    "fedasync",
    "FedAsync: `nodes_per_round` nodes are at work, and a round mixes the first meme that comes "
    "into the global model.",
    fedasync_options,
    .settings_size = sizeof(settings),
};

static const fm_kind *const kinds[] = {&none, &fedbuff, &fedasync, NULL};

const fm_family fm_asynchrony_family = {.noun = "asynchrony", .kinds = kinds};

bool fm_asynchrony_is_on(const fm_experiment *experiment)
{
    return experiment->asynchrony.kind != &none;
}

static const settings *settings_of(const fm_experiment *experiment)
{
    return experiment->asynchrony.settings;
}

size_t fm_asynchrony_buffer(const fm_experiment *experiment)
{
    return fm_asynchrony_is_on(experiment) ? settings_of(experiment)->buffer
                                           : experiment->nodes_per_round;
}

size_t fm_asynchrony_bound(const fm_experiment *experiment)
{
    return fm_asynchrony_is_on(experiment) ? settings_of(experiment)->max_staleness : 0;
}

size_t fm_asynchrony_versions(const fm_experiment *experiment)
{
    return fm_min(fm_asynchrony_bound(experiment) + 1, experiment->nodes_per_round);
}

static fm_status check_company(const fm_experiment *experiment, fm_error *error)
{
    const fm_plan *plan = &experiment->plan;
    const char *algorithm = experiment->algorithm.kind->name;
    if (!fm_plan_shares_memes(plan))
        return FM_REFUSE(error, "asynchrony: under %s there are no memes to merge; leave it out",
                         algorithm);
    if (fm_plan_has_extras(plan))
        return FM_REFUSE(error,
                         "asynchrony: %s corrects for nodes that all start from one model, and "
                         "here they do not; choose another algorithm",
                         algorithm);
    if (fm_privacy_is_on(&experiment->privacy))
        return FM_REFUSE(error, "asynchrony: privacy counts on nodes being drawn by chance, and "
                                "here their speed decides; leave one of the two out");
    if (experiment->attendance.extra > 0)
        return FM_REFUSE(error, "attendance.extra: under asynchrony the slowest nodes hold up no "
                                "round anyway; leave it out");
    return FM_OK;
}

fm_status fm_asynchrony_settle(fm_experiment *experiment, fm_error *error)
{
    if (!fm_asynchrony_is_on(experiment))
        return FM_OK;
    FM_TRY(check_company(experiment, error));

    settings *s = experiment->asynchrony.settings;
    const size_t working = experiment->nodes_per_round;
    if (s->buffer == 0)
        s->buffer = experiment->asynchrony.kind == &fedasync ? 1 : fm_min(10, (working + 1) / 2);
    if (s->max_staleness == 0)
        s->max_staleness = fm_min(USUAL_LAG * fm_divide_up(working, s->buffer), 1000000);

    const size_t quorum = experiment->attendance.quorum;
    if (s->buffer > working)
        return FM_REFUSE(error,
                         "asynchrony.buffer: a node counts once in a round, so %s cannot fill a "
                         "buffer of %zu; lower it",
                         fm_text_amount(working, "node").text, s->buffer);
    if (quorum != FM_QUORUM_ALL && quorum > s->buffer)
        return FM_REFUSE(error, "attendance.quorum: %zu is more than the %s of a round", quorum,
                         fm_text_amount(s->buffer, "update").text);
    return FM_OK;
}

static void move(float *room, fm_stale_meme stale, const float *from, const fm_tensor *tensor,
                 float weight)
{
    for (size_t i = tensor->offset; i < tensor->offset + tensor->size; i++)
        room[i] = stale.global[i] + weight * (stale.meme[i] - from[i]);
}

const float *fm_asynchrony_refresh(float *room, const fm_experiment *experiment,
                                   const fm_sharing *sharing, fm_stale_meme stale)
{
    if (!fm_asynchrony_is_on(experiment))
        return stale.meme;

    const settings *s = settings_of(experiment);
    const bool mixes = experiment->asynchrony.kind == &fedasync;
    const double weight =
        (mixes ? s->alpha : 1) *
        ((const discount *)s->staleness.kind)->weight(s->staleness.settings, stale.staleness);
    if (stale.staleness == 0 && weight == 1)
        return stale.meme;

    /* Statistics are always mixed: an old change could take a variance below 0. */
    for (const fm_tensor *t = sharing->tensors; t < sharing->tensors + sharing->tensor_count; t++)
        move(room, stale, mixes || t->statistic ? stale.global : stale.start, t, (float)weight);
    return room;
}
