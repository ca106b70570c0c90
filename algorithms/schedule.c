#include "algorithms/schedule.h"

#include <math.h>

typedef struct decay_kind {
    fm_kind kind;
    double (*rate)(const fm_schedule *schedule, size_t finished);
} decay_kind;

static double constant_rate(const fm_schedule *schedule, size_t finished)
{
    (void)finished;
    return schedule->base;
}

static const decay_kind constant = {
    .kind = {.name = "constant", .help = "The rate stays at `base`."},
    .rate = constant_rate,
};

typedef struct step_settings {
    size_t every;
    double factor;
} step_settings;

static const fm_option step_options[] = {
    {FM_OPTION(step_settings, every, count), .fallback = "10", .min = 1, .max = 1e9,
     .help = "the rounds between cuts"},
    {FM_OPTION(step_settings, factor, real), .fallback = "0.1", .min = 0, .max = 1,
     .above_min = true, .help = "what a cut multiplies the rate by"},
    {0},
};

static double step_rate(const fm_schedule *schedule, size_t finished)
{
    const step_settings *settings = schedule->decay.settings;
    const size_t cuts = finished / settings->every;
    return schedule->base * pow(settings->factor, (double)cuts);
}

static const decay_kind step = {
    .kind = {.name = "step",
             .help = "Cuts the rate at even intervals, counted from the first round.",
             .options = step_options,
             .settings_size = sizeof(step_settings)},
    .rate = step_rate,
};

typedef struct milestones_settings {
    fm_list after;
    double factor;
    size_t stop;
} milestones_settings;

static const fm_option milestone_option = {.type = &fm_type_count, .min = 0, .max = 1e9};

static const fm_option milestones_options[] = {
    {FM_OPTION(milestones_settings, after, list), .required = true, .item = &milestone_option,
     .item_size = sizeof(size_t), .help = "the rounds after which the rate is cut"},
    {FM_OPTION(milestones_settings, factor, real), .fallback = "0.1", .min = 0, .max = 1,
     .above_min = true, .help = "what a cut multiplies the rate by"},
    {FM_OPTION(milestones_settings, stop, count), .min = 1, .max = 1e9,
     .help = "milestones from this round on are ignored"},
    {0},
};

static double milestones_rate(const fm_schedule *schedule, size_t finished)
{
    const milestones_settings *settings = schedule->decay.settings;
    const size_t *after = settings->after.items;

    size_t cuts = 0;
    for (size_t i = 0; i < settings->after.count; i++)
        cuts += after[i] <= finished && (settings->stop == 0 || after[i] < settings->stop);
    return schedule->base * pow(settings->factor, (double)cuts);
}

static const decay_kind milestones = {
    .kind = {.name = "milestones",
             .help = "Cuts the rate after the rounds that are listed.",
             .options = milestones_options,
             .settings_size = sizeof(milestones_settings)},
    .rate = milestones_rate,
};

typedef struct cosine_settings {
    size_t rounds;
    double floor;
} cosine_settings;

static const fm_option cosine_options[] = {
    {FM_OPTION(cosine_settings, rounds, count), .min = 1, .max = 1e9,
     .help = "the round after which the rate is at its floor; unset, the run's last"},
    {FM_OPTION(cosine_settings, floor, real), .fallback = "0", .min = 0, .max = 1e6,
     .help = "the lowest rate"},
    {0},
};

static double cosine_rate(const fm_schedule *schedule, size_t finished)
{
    const cosine_settings *settings = schedule->decay.settings;
    const double floor = fmin(settings->floor, schedule->base);
    if (finished >= settings->rounds)
        return floor;

    const size_t warm = schedule->warmup.rounds;
    const double progress = (double)(finished - warm) / (double)(settings->rounds - warm);
    return floor + (schedule->base - floor) * (1 + cos(M_PI * progress)) / 2;
}

static const decay_kind cosine = {
    .kind = {.name = "cosine",
             .help = "Half a cosine from `base`, where the warm-up ends, down to `floor`.",
             .options = cosine_options,
             .settings_size = sizeof(cosine_settings)},
    .rate = cosine_rate,
};

typedef struct plateau_settings {
    fm_watch on;
    fm_criterion metric;
    double factor;
    size_t patience;
    double threshold;
    double floor;
} plateau_settings;

static const char *const watches[] = {"test", "holdout", "node", NULL};

static const fm_option plateau_options[] = {
    {FM_OPTION(plateau_settings, on, choice), .choices = watches,
     .help = "what to watch: the global model on the test set; the nodes' own models on their "
             "holdouts, pooled; or each node by itself, with a rate of its own. Unset, \"holdout\" "
             "if there is one, else \"test\""},
    {FM_OPTION(plateau_settings, metric, choice), .choices = fm_criterion_names,
     .help = "the score that should improve; unset, as `eval.metric`"},
    {FM_OPTION(plateau_settings, factor, real), .fallback = "0.1", .min = 0, .max = 1,
     .above_min = true, .help = "what a cut multiplies the rate by"},
    {FM_OPTION(plateau_settings, patience, count), .fallback = "10", .min = 0, .max = 1e9,
     .help = "the evaluations without improvement that are let pass"},
    {FM_OPTION(plateau_settings, threshold, real), .fallback = "0.0001", .min = 0, .max = 1,
     .below_max = true, .help = "the share of the best score by which an improvement must beat it"},
    {FM_OPTION(plateau_settings, floor, real), .fallback = "0", .min = 0, .max = 1e6,
     .help = "the lowest rate"},
    {0},
};

static const decay_kind on_plateau = {
    .kind = {.name = "plateau",
             .help =
                 "Cuts the rate when a score stops improving, as PyTorch's `ReduceLROnPlateau`.",
             .options = plateau_options,
             .settings_size = sizeof(plateau_settings)},
    .rate = constant_rate,
};

static const fm_kind *const kinds[] = {
    &constant.kind, &step.kind, &milestones.kind, &cosine.kind, &on_plateau.kind, NULL,
};

static const fm_family decay_family = {"decay", .kinds = kinds};

static const fm_option warmup_options[] = {
    {FM_OPTION(fm_warmup, rounds, count), .fallback = "0", .min = 0, .max = 1e9,
     .help = "the rounds over which the rate rises in a line to `base`"},
    {FM_OPTION(fm_warmup, from, real), .fallback = "1e-7", .min = 0, .max = 1e6,
     .help = "the rate of the first of them"},
    {0},
};

const fm_option fm_schedule_options[] = {
    {FM_OPTION(fm_schedule, base, real), .fallback = "0.01", .min = 0, .max = 1e6,
     .help = "the learning rate after the warm-up, before any decay"},
    {FM_OPTION(fm_schedule, warmup, group), .members = warmup_options},
    {FM_OPTION(fm_schedule, decay, part), .fallback = "\"constant\"", FM_FAMILY(decay_family),
     .help = "how the rate falls after the warm-up"},
    {0},
};

static plateau_settings *plateau_of(const fm_schedule *schedule)
{
    return schedule->decay.kind == &on_plateau.kind ? schedule->decay.settings : NULL;
}

void fm_schedule_complete(fm_schedule *schedule, size_t rounds, bool has_holdout,
                          fm_criterion criterion)
{
    cosine_settings *curve = schedule->decay.kind == &cosine.kind ? schedule->decay.settings : NULL;
    if (curve && curve->rounds == 0)
        curve->rounds = rounds;

    plateau_settings *plateau = plateau_of(schedule);
    if (plateau && plateau->on == FM_WATCH_NOTHING)
        plateau->on = has_holdout ? FM_WATCH_HOLDOUT : FM_WATCH_TEST;
    if (plateau && !plateau->metric)
        plateau->metric = criterion;
}

bool fm_schedule_lacks_end(const fm_schedule *schedule)
{
    return schedule->decay.kind == &cosine.kind &&
           ((const cosine_settings *)schedule->decay.settings)->rounds == 0;
}

fm_watch fm_schedule_watch(const fm_schedule *schedule)
{
    return plateau_of(schedule) ? plateau_of(schedule)->on : FM_WATCH_NOTHING;
}

fm_criterion fm_schedule_criterion(const fm_schedule *schedule)
{
    return plateau_of(schedule) ? plateau_of(schedule)->metric : 0;
}

double fm_schedule_rate(const fm_schedule *schedule, size_t finished)
{
    const fm_warmup *warmup = &schedule->warmup;
    if (finished < warmup->rounds)
        return warmup->from +
               (schedule->base - warmup->from) * (double)finished / (double)warmup->rounds;
    return ((const decay_kind *)schedule->decay.kind)->rate(schedule, finished);
}

double fm_schedule_cut(const fm_schedule *schedule, const fm_plateau *plateau, double rate)
{
    const plateau_settings *settings = plateau_of(schedule);
    if (!settings)
        return rate;
    return fmax(rate * pow(settings->factor, (double)plateau->cuts), fmin(rate, settings->floor));
}

void fm_schedule_observe(const fm_schedule *schedule, fm_plateau *plateau, size_t round,
                         fm_score score)
{
    const plateau_settings *settings = plateau_of(schedule);
    if (!settings || round <= schedule->warmup.rounds)
        return;

    const double value = fm_score_value(score, settings->metric);
    if (!isfinite(value))
        return;

    const bool rises = !fm_criterion_falls(settings->metric);
    const bool improved = rises ? value > plateau->best * (1 + settings->threshold)
                                : value < plateau->best * (1 - settings->threshold);

    if (improved || !plateau->started) {
        *plateau = (fm_plateau){.started = true, .best = value, .cuts = plateau->cuts};
    } else if (++plateau->stale > settings->patience) {
        plateau->stale = 0;
        plateau->cuts++;
    }
}

void fm_put_plateau(fm_buffer *buffer, const fm_plateau *plateau)
{
    fm_put_u8(buffer, plateau->started);
    fm_put_f64(buffer, plateau->best);
    fm_put_u32(buffer, plateau->stale);
    fm_put_u32(buffer, plateau->cuts);
}

void fm_get_plateau(fm_reader *reader, fm_plateau *plateau)
{
    plateau->started = fm_get_u8(reader) != 0;
    plateau->best = fm_get_f64(reader);
    plateau->stale = fm_get_counter(reader);
    plateau->cuts = fm_get_counter(reader);
}
