#include "algorithms/extras.h"

#include "algorithms/merge.h"

fm_status fm_extras_open(fm_extras *extras, fm_aggregator_context context, fm_error *error)
{
    const fm_setup *setup = context.setup;
    extras->experiment = setup->experiment;
    if (!setup->experiment->plan.has_report)
        return FM_OK;

    FM_TRY(FM_NEW(extras->zeros, setup->sharing.size, error));
    return fm_mean_create(&extras->reports, &setup->sharing, &setup->kernels, context.pool, error);
}

void fm_extras_cleanup(fm_extras *extras)
{
    fm_mean_destroy(extras->reports);
    fm_free(extras->zeros);
    fm_buffer_cleanup(&extras->terms);
}

fm_status fm_extras_start(fm_extras *extras, const fm_round *round, fm_error *error)
{
    extras->round = *round;
    extras->weight = 0;
    extras->count = 0;

    if (extras->reports)
        fm_mean_start(extras->reports, extras->zeros, 1, round->member_count);
    const size_t terms = round->member_count * extras->experiment->plan.numbers;
    return fm_buffer_zero(&extras->terms, terms * sizeof(double), error);
}

static double factor_of(const fm_extras *extras, const fm_update *update)
{
    const fm_algorithm *algorithm = fm_algorithm_of(extras->experiment);
    return algorithm->weigh
               ? algorithm->weigh(extras->experiment->algorithm.settings, update->numbers)
               : 1;
}

bool fm_extras_admit(double *factor, fm_extras *extras, fm_rejection *rejection,
                     const fm_update *update)
{
    for (size_t i = 0; i < FM_NUMBERS; i++) {
        if (!isfinite(update->numbers[i])) {
            fm_reject(rejection, "", "not finite: a number that came with the meme");
            return false;
        }
    }

    *factor = factor_of(extras, update);
    if (!(*factor >= 0 && *factor <= 1)) {
        fm_reject(rejection, "", "out of range: its numbers weigh it by %.3g, not by 0 to 1",
                  *factor);
        return false;
    }
    return !extras->reports || fm_mean_admits(extras->reports, rejection, update->report);
}

void fm_extras_count(fm_extras *extras, size_t place, const double *numbers)
{
    const size_t count = extras->experiment->plan.numbers;
    const size_t weight = fm_merge_weight(extras->experiment, extras->round.members[place]);
    extras->weight += weight;
    extras->count++;

    for (size_t i = 0; i < count; i++)
        ((double *)extras->terms.data)[place * count + i] = (double)weight * numbers[i];
}

void fm_extras_add(fm_extras *extras, size_t place, const fm_update *update)
{
    fm_extras_count(extras, place, update->numbers);
    if (extras->reports)
        fm_mean_add(extras->reports, update->report, 1, 1);
}

void fm_extras_absorb(fm_extras *extras, fm_reader *sums)
{
    if (extras->reports)
        fm_mean_absorb(extras->reports, sums);
}

fm_outcome fm_extras_finish(const fm_extras *extras)
{
    const fm_experiment *experiment = extras->experiment;
    const size_t numbers = experiment->plan.numbers;

    /* Under privacy the true turnout is a secret. */
    fm_outcome outcome = {experiment->algorithm.settings, extras->round.number,
                          .turnout = fm_privacy_is_on(&experiment->privacy)
                                         ? fm_experiment_chance(experiment)
                                         : (double)extras->count / (double)experiment->nodes};

    for (size_t place = 0; place < extras->round.member_count; place++)
        for (size_t i = 0; i < numbers; i++)
            outcome.numbers[i] +=
                ((const double *)extras->terms.data)[place * numbers + i] / (double)extras->weight;
    return outcome;
}
