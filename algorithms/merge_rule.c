#include "algorithms/merge_rule.h"

#include <math.h>
#include <stdlib.h>

typedef struct mean_settings {
    fm_weights weights;
} mean_settings;

static const char *const weightings[] = {"rows", "equal", NULL};

static const fm_option mean_options[] = {
    {FM_OPTION(mean_settings, weights, choice), .choices = weightings,
     .help = "what a meme counts by; unset, as the algorithm has it"},
    {0},
};

static fm_weights mean_weights(const void *settings)
{
    return ((const mean_settings *)settings)->weights;
}

const fm_merge_rule fm_merge_rule_mean = {
    .kind = {"mean", "The mean of the memes.", mean_options,
             .settings_size = sizeof(mean_settings)},
    .weights = mean_weights,
};

typedef struct clip_settings {
    double norm;
} clip_settings;

static const fm_option clip_options[] = {
    {FM_OPTION(clip_settings, norm, real), .fallback = "1", .min = 0, .max = 1e9, .above_min = true,
     .help = "the largest Euclidean norm of a meme's change"},
    {0},
};

static double clip_norm(const void *settings)
{
    return ((const clip_settings *)settings)->norm;
}

static const fm_merge_rule clip = {
    .kind = {"clip",
             "The plain mean, with large changes scaled down (Sun et al., arXiv 1911.07963).",
             clip_options, .settings_size = sizeof(clip_settings)},
    .norm = clip_norm,
};

static double middle_of(const void *settings, const float *sorted, size_t count)
{
    (void)settings;
    return ((double)sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* The median of two is their mean. */
static size_t median_fewest(const void *settings)
{
    (void)settings;
    return 3;
}

static const fm_merge_rule median = {
    .kind = {"median", .help = "The median of each value (Yin et al., arXiv 1803.01498)."},
    .fewest = median_fewest,
    .reduce = middle_of,
};

typedef struct trimmed_settings {
    double beta;
} trimmed_settings;

static const fm_option trimmed_options[] = {
    {FM_OPTION(trimmed_settings, beta, real), .fallback = "0.2", .min = 0, .max = 0.5,
     .below_max = true, .help = "the share of the memes that is cut from each end, rounded down"},
    {0},
};

/* Of fewer, it would cut none. */
static size_t trimmed_fewest(const void *settings)
{
    const double beta = ((const trimmed_settings *)settings)->beta;
    if (beta == 0)
        return 1;

    const size_t about = (size_t)fmin(1 / beta, UINT32_MAX);
    return about + (fm_share_of(beta, about) == 0);
}

static double trimmed_mean_of(const void *settings, const float *sorted, size_t count)
{
    const size_t cut =
        fm_min(fm_share_of(((const trimmed_settings *)settings)->beta, count), (count - 1) / 2);
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += sorted[i];
    return sum / (double)(count - 2 * cut);
}

static const fm_merge_rule trimmed_mean = {
    .kind = {"trimmed_mean",
             "The mean of each value without its extremes (Yin et al., arXiv 1803.01498).",
             trimmed_options, .settings_size = sizeof(trimmed_settings)},
    .fewest = trimmed_fewest,
    .reduce = trimmed_mean_of,
};

typedef struct krum_settings {
    size_t f;
    size_t m;
} krum_settings;

#define FAULTY_OPTION                                                          \
    FM_OPTION(krum_settings, f, count), .fallback = "1", .min = 0, .max = 1e9, \
                                        .help = "how many nodes of a round may be faulty"

static const fm_option krum_options[] = {{FAULTY_OPTION}, {0}};

static const fm_option multi_krum_options[] = {
    {FAULTY_OPTION},
    {FM_OPTION(krum_settings, m, count), .min = 1, .max = 1e9,
     .help = "how many memes are averaged; unset, all but `f`"},
    {0},
};

static size_t krum_fewest(const void *settings)
{
    const krum_settings *krum = settings;
    return fm_max(2 * krum->f + 3, krum->m + krum->f);
}

/* A meme's score is the sum of its squared distances to the nearest count - f - 2 others. */
static void rank_by_krum(size_t f, size_t *order, double *distances, size_t count)
{
    const size_t nearest = fm_min(count > f + 2 ? count - f - 2 : 1, count - 1);
    for (size_t i = 0; i < count; i++) {
        /* Its distance to itself comes first, and makes way for its score. */
        double *row = distances + i * count;
        qsort(row, count, sizeof *row, fm_compare_doubles);
        for (size_t j = 1; j <= nearest; j++)
            row[0] += row[j];

        size_t place = i;
        for (; place > 0 && distances[order[place - 1] * count] > row[0]; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
}

static size_t choose_one(const void *settings, size_t *order, double *distances, size_t count)
{
    rank_by_krum(((const krum_settings *)settings)->f, order, distances, count);
    return 1;
}

static size_t choose_several(const void *settings, size_t *order, double *distances, size_t count)
{
    const krum_settings *krum = settings;
    const size_t honest = count > krum->f ? count - krum->f : 1;
    rank_by_krum(krum->f, order, distances, count);
    return krum->m > 0 ? fm_min(krum->m, honest) : honest;
}

static const fm_merge_rule krum = {
    .kind = {"krum", "The one meme that lies closest to its neighbours (Blanchard et al., 2017).",
             krum_options, .settings_size = sizeof(krum_settings)},
    .fewest = krum_fewest,
    .choose = choose_one,
};

static const fm_merge_rule multi_krum = {
    .kind = {"multi_krum", "The plain mean of the memes that `krum` ranks first.",
             multi_krum_options, .settings_size = sizeof(krum_settings)},
    .fewest = krum_fewest,
    .choose = choose_several,
};

static const fm_kind *const kinds[] = {
    &fm_merge_rule_mean.kind, &clip.kind, &median.kind, &trimmed_mean.kind, &krum.kind,
    &multi_krum.kind,         NULL,
};

const fm_family fm_merge_family = {"merge", .kinds = kinds};
