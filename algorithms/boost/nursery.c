#include "algorithms/boost/question.h"

static const fm_boost_question *const first_questions[] = {
    [FM_LEARNER_DATA] = &fm_question_histograms,
    [FM_LEARNER_VOTING] = &fm_question_votes,
    [FM_LEARNER_FEATURE] = &fm_question_proposals,
};

void fm_nursery_cleanup(fm_nursery *n)
{
    fm_buffer *const buffers[] = {&n->members, &n->features,   &n->prior,
                                  &n->peaks,   &n->grown,      &n->strips,
                                  &n->votes,   &n->winners[0], &n->winners[1]};
    for (size_t i = 0; i < FM_COUNT(buffers); i++)
        fm_buffer_cleanup(buffers[i]);
    for (size_t i = 0; i < FM_SKETCHED_COLUMNS; i++)
        fm_sketch_cleanup(&n->sketches[i]);
    fm_grove_copy_cleanup(&n->draft);
    fm_sapling_cleanup(&n->sapling);
    fm_pantry_cleanup(&n->pantry);
}

size_t fm_nursery_rows(const fm_nursery *n)
{
    const bool are_copies = fm_boost_needs_all_rows(n->setup->experiment);
    const fm_member *members = n->members.data;

    size_t rows = 0;
    for (size_t i = 0; i < fm_nursery_members(n); i++)
        rows = are_copies ? fm_max(rows, members[i].rows) : rows + members[i].rows;
    return rows;
}

double fm_nursery_twin_rows(const fm_nursery *n, size_t twin, size_t rows)
{
    const fm_sapling *sapling = &n->sapling;
    const double bagged = (double)rows * sapling->search.settings->bagging_fraction;
    if (sapling->twins.count == 1)
        return twin == 0 ? bagged : 0;

    const fm_sum total = fm_sapling_total(sapling, sapling->twins.leaves[twin]);
    return bagged * (double)fm_sum_count(total, sapling->search.units) /
           (double)fm_sum_count(sapling->root, sapling->search.units);
}

static fm_status add_round(fm_nursery *n, fm_error *error)
{
    FM_TRY(fm_buffer_check(&n->grown, error));
    n->next = &fm_question_scores;
    return fm_grove_copy_grow(&n->draft, n->draft.version, fm_buffer_bytes(&n->grown), error);
}

fm_status fm_nursery_plant(fm_nursery *n, fm_error *error)
{
    const fm_experiment *experiment = n->setup->experiment;
    const fm_grove *grove = &n->draft.grove;
    if (n->output == grove->outputs)
        return add_round(n, error);

    const fm_slope peak = ((const fm_slope *)n->peaks.data)[n->output];
    const fm_search search = {fm_boosting_of(experiment), grove->features,
                              fm_units_for(fm_nursery_rows(n), peak)};
    n->root = (fm_sum){0};
    n->next = first_questions[fm_boost_of(experiment)->learner];
    FM_TRY(fm_sapling_plant(&n->sapling, search, error));
    return fm_order_draw(&n->strips, experiment, grove, n->output, error);
}

void fm_nursery_totals(fm_sum totals[2], fm_nursery *n)
{
    const fm_twins twins = n->sapling.twins;
    if (twins.count == 1)
        fm_sapling_set_root(&n->sapling, n->root);
    for (size_t twin = 0; twin < twins.count; twin++)
        totals[twin] = fm_sapling_total(&n->sapling, twins.leaves[twin]);
}

fm_status fm_nursery_grow(fm_nursery *n, fm_error *error)
{
    FM_TRY(fm_sapling_grow(&n->sapling, n->best, error));
    n->next = first_questions[fm_boost_of(n->setup->experiment)->learner];
    if (n->sapling.twins.count > 0)
        return FM_OK;

    if (!fm_sapling_write(&n->grown, &n->sapling, n->report->rate)) {
        n->report->has_diverged = true;
        return FM_FAIL(
            error,
            "round %zu: a leaf's value is not finite; lower lr.base, or raise model.lambda_l2",
            n->report->round);
    }

    n->output++;
    return fm_nursery_plant(n, error);
}
