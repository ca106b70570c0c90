#include "algorithms/merge.h"

#include "algorithms/mean.h"
#include "algorithms/merge_rule.h"
#include "algorithms/panel.h"

#include <math.h>

struct fm_merge {
    fm_aggregator_context context;
    const fm_experiment *experiment;
    const fm_sharing *sharing;
    const fm_merge_rule *rule;
    fm_mean *mean;
    fm_panel panel;

    const float *global;
    fm_round round;
    size_t added; /* weight */
};

static bool holds_memes(const fm_merge_rule *rule)
{
    return rule->reduce || rule->choose;
}

fm_status fm_merge_create(fm_merge **out, fm_aggregator_context context, fm_error *error)
{
    const fm_setup *setup = context.setup;
    FM_TRY(FM_NEW(*out, 1, error));
    **out = (fm_merge){context, setup->experiment, &setup->sharing,
                       fm_merge_rule_of(setup->experiment->merge),
                       .panel = {&setup->sharing, .pool = context.pool}};
    return fm_mean_create(&(*out)->mean, &setup->sharing, &setup->kernels, context.pool, error);
}

void fm_merge_destroy(fm_merge *merge)
{
    if (!merge)
        return;

    fm_mean_destroy(merge->mean);
    fm_panel_cleanup(&merge->panel);
    fm_free(merge);
}

size_t fm_merge_bytes(const fm_setup *setup)
{
    const fm_experiment *experiment = setup->experiment;
    const fm_merge_rule *rule = fm_merge_rule_of(experiment->merge);
    const size_t members = experiment->nodes_per_round + experiment->attendance.extra;
    return setup->sharing.size * sizeof(int64_t) +
           (holds_memes(rule) ? fm_panel_bytes(&setup->sharing, members, rule->choose != NULL) : 0);
}

size_t fm_merge_weight(const fm_experiment *experiment, fm_member member)
{
    const fm_merge_rule *rule = fm_merge_rule_of(experiment->merge);
    const fm_weights weights = rule->weights && !fm_privacy_is_on(&experiment->privacy)
                                   ? rule->weights(experiment->merge.settings)
                                   : FM_EQUALLY;
    const bool by_rows =
        weights == FM_BY_ALGORITHM ? experiment->plan.weighs_by_rows : weights == FM_BY_ROWS;
    return by_rows ? member.rows : member.rows > 0;
}

fm_merge_bounds fm_merge_bounds_of(const fm_experiment *experiment, const fm_round *round)
{
    fm_merge_bounds bounds = {0};
    for (size_t i = 0; i < round->member_count; i++) {
        const size_t weight = fm_merge_weight(experiment, round->members[i]);
        bounds.largest = fm_max(bounds.largest, weight);
        bounds.total += weight;
    }
    return bounds;
}

void fm_merge_agree(fm_merge *merge, const float *magnitudes)
{
    fm_mean_agree(merge->mean, magnitudes);
}

fm_status fm_merge_start(fm_merge *merge, const float *global, const fm_round *round,
                         fm_error *error)
{
    merge->global = global;
    merge->round = *round;
    merge->added = 0;

    const fm_merge_bounds bounds = fm_merge_bounds_of(merge->experiment, round);
    fm_mean_start(merge->mean, global, bounds.largest, bounds.total);
    return holds_memes(merge->rule) ? fm_panel_open(&merge->panel, round->member_count,
                                                    merge->rule->choose != NULL, error)
                                    : FM_OK;
}

bool fm_merge_admits(fm_merge *merge, fm_rejection *rejection, const float *meme)
{
    return fm_mean_admits(merge->mean, rejection, meme);
}

double fm_merge_clipping(const fm_setup *setup, const float *meme, const float *global)
{
    const fm_experiment *experiment = setup->experiment;
    const fm_merge_rule *rule = fm_merge_rule_of(experiment->merge);
    const double norm =
        rule->norm ? rule->norm(experiment->merge.settings) : experiment->privacy.clip;
    return norm > 0 ? fmin(1, norm / sqrt(fm_sharing_gap(&setup->sharing, meme, global))) : 1;
}

void fm_merge_add(fm_merge *merge, size_t place, const float *meme, double factor)
{
    const size_t weight = fm_merge_weight(merge->experiment, merge->round.members[place]);
    merge->added += weight;
    if (holds_memes(merge->rule))
        fm_panel_seat(&merge->panel, place, meme);
    else
        fm_mean_add(merge->mean, meme, weight,
                    factor * fm_merge_clipping(merge->context.setup, meme, merge->global));
}

bool fm_merge_only_sums(const fm_experiment *experiment)
{
    return !holds_memes(fm_merge_rule_of(experiment->merge));
}

void fm_merge_count(fm_merge *merge, size_t place)
{
    merge->added += fm_merge_weight(merge->experiment, merge->round.members[place]);
}

void fm_merge_absorb(fm_merge *merge, fm_reader *sums)
{
    fm_mean_absorb(merge->mean, sums);
}

bool fm_merge_finish(fm_merge *merge)
{
    if (merge->added == 0)
        return fm_privacy_is_on(&merge->experiment->privacy);

    fm_panel *panel = &merge->panel;
    if (holds_memes(merge->rule))
        fm_panel_close(panel);
    if (merge->rule->choose) {
        fm_panel_measure(panel);
        merge->added = merge->rule->choose(merge->experiment->merge.settings, panel->order,
                                           panel->distances, panel->count);
        for (size_t i = 0; i < merge->added; i++)
            fm_mean_add(merge->mean, panel->memes[panel->order[i]], 1, 1);
    }
    return true;
}

static void read_reduced(double *step, const fm_merge *merge, fm_span span, size_t thread)
{
    const fm_panel *panel = &merge->panel;
    for (size_t i = 0; i < span.count; i++) {
        const float *sorted = fm_panel_sort(panel, span.offset + i, thread);
        step[i] = merge->rule->reduce(merge->experiment->merge.settings, sorted, panel->count) -
                  merge->global[span.offset + i];
    }
}

/*
 * The sum is divided by the number of nodes that a round has on average. The number that it had
 * would be one more thing to hide (McMahan et al., arXiv 1710.06963).
 */
static void read_noised(double *step, const fm_merge *merge, size_t span)
{
    const fm_experiment *experiment = merge->experiment;
    const double expected = (double)experiment->nodes_per_round;
    const double deviation = experiment->privacy.noise * experiment->privacy.clip / expected;

    fm_entropy entropy = {0};
    fm_random random = fm_random_branch(
        fm_random_stream(experiment->seed, FM_FOR_NOISE, 0, merge->round.number), span);
    random.entropy = merge->context.is_deployed ? &entropy : NULL;

    fm_mean_read(step, merge->mean, span, expected);
    for (size_t i = 0; i < merge->sharing->spans[span].count; i++)
        step[i] += deviation * fm_random_normal(&random);
}

void fm_merge_read(double *step, const fm_merge *merge, size_t span, size_t thread)
{
    if (merge->rule->reduce)
        read_reduced(step, merge, merge->sharing->spans[span], thread);
    else if (fm_privacy_is_on(&merge->experiment->privacy))
        read_noised(step, merge, span);
    else
        fm_mean_read(step, merge->mean, span, (double)merge->added);
}
