#include "algorithms/boost/field.h"

#include <string.h>

static void destroy(void *contents)
{
    fm_field *field = contents;
    fm_copy_cleanup(&field->copy);
    fm_patch_cleanup(&field->train);
    fm_patch_cleanup(&field->holdout);
    fm_buffer_cleanup(&field->slopes);
    fm_buffer_cleanup(&field->strips);
    fm_pantry_cleanup(&field->pantry);
    fm_buffer_cleanup(&field->is_shelved);
    fm_free(field);
}

fm_status fm_field_open(fm_field **out, const fm_work *work, fm_error *error)
{
    fm_cache *cache = &work->state->cache;
    if (!cache->contents) {
        FM_TRY(FM_NEW(*out, 1, error));
        *cache = (fm_cache){*out, destroy};
    }
    *out = cache->contents;
    return FM_OK;
}

size_t fm_field_bytes(const fm_setup *setup, size_t rows)
{
    const fm_experiment *experiment = setup->experiment;
    const fm_boosting *settings = fm_boosting_of(experiment);
    const fm_grove_head head = fm_boost_head(setup);

    const fm_tree_learner learner = fm_boost_of(experiment)->learner;
    const size_t searched = learner == FM_LEARNER_DATA ? 0
                            : learner == FM_LEARNER_VOTING
                                ? head.columns
                                : fm_divide_up(head.columns, experiment->nodes_per_round);
    const size_t held = (size_t)((double)rows / (1 - experiment->data.holdout));

    return sizeof(fm_field) + fm_grove_bytes(head, settings, experiment->rounds) +
           fm_patch_bytes(setup, held) + rows * head.outputs * sizeof(fm_slope) +
           fm_pantry_bytes(searched, settings);
}

fm_status fm_field_slopes(const fm_slope **slopes, fm_field *field, const fm_work *work,
                          fm_error *error)
{
    const fm_copy *copy = &field->copy;
    if (field->sloped != copy->version.fingerprint) {
        const fm_truth *truth = &field->train.truth;
        FM_TRY(fm_patch_follow(&field->train, copy, work->setup, work->share.train, error));
        FM_TRY(fm_buffer_resize(&field->slopes, truth->outputs * truth->rows * sizeof **slopes,
                                error));
        FM_TRY(fm_slopes_find(field->slopes.data, field->train.board.scores.data, truth,
                              fm_boosting_of(work->setup->experiment), error));
        field->sloped = copy->version.fingerprint;
    }
    *slopes = field->slopes.data;
    return FM_OK;
}

static fm_status begin_tree(fm_field *field, fm_tree_key tree, const fm_work *work, fm_error *error)
{
    const fm_slope *slopes;
    FM_TRY(fm_field_slopes(&slopes, field, work, error));
    field->tree = tree;
    field->newest = 0;
    return fm_order_draw(&field->strips, work->setup->experiment, &field->copy.grove, tree.output,
                         error);
}

/* Where all nodes have the same rows, they draw the same. */
static fm_bag bag_of(const fm_work *work)
{
    const fm_experiment *experiment = work->setup->experiment;
    const fm_boosting *settings = fm_boosting_of(experiment);
    if (settings->bagging_fraction == 1)
        return FM_ALL_ROWS;

    const size_t node = fm_boost_needs_all_rows(experiment) ? 0 : work->node;
    return (fm_bag){settings->bagging_fraction,
                    fm_random_stream(experiment->seed, FM_FOR_BAGGING, node,
                                     (work->round - 1) / settings->bagging_freq)};
}

static bool is_same_tree(fm_tree_key a, fm_tree_key b)
{
    return a.fingerprint == b.fingerprint && a.output == b.output &&
           a.units.gradient == b.units.gradient && a.units.hessian == b.units.hessian &&
           a.units.count_shift == b.units.count_shift;
}

fm_status fm_field_obey(fm_order *order, fm_field *field, fm_reader *question, const fm_work *work,
                        fm_error *error)
{
    FM_TRY(fm_get_order(order, question, &field->copy.grove, error));

    const fm_tree_key tree = {field->copy.version.fingerprint, order->head.output,
                              order->head.units};
    if (field->sloped != tree.fingerprint || !is_same_tree(tree, field->tree))
        FM_TRY(begin_tree(field, tree, work, error));
    return fm_placement_follow(&field->train.board.placement, &field->train.board.binned,
                               bag_of(work),
                               (fm_cuts){order->cuts, sizeof(fm_cut), order->head.count}, error);
}

fm_leaf_rows fm_field_leaf(const fm_field *field, size_t leaf)
{
    const fm_placement *placement = &field->train.board.placement;
    const fm_slope *slopes = field->slopes.data;
    return (fm_leaf_rows){&field->train.board.binned,
                          slopes + field->tree.output * field->train.truth.rows,
                          fm_rounding_of(field->tree.units), fm_placement_rows(placement, leaf),
                          fm_placement_leaf(placement, leaf).count};
}

fm_status fm_field_shelve(fm_field *field, const fm_order *order, fm_strips strips, fm_error *error)
{
    const fm_twins twins = order->head.twins;
    const size_t leaves = order->head.count + 1;
    const bool goes_on = field->newest > 0 && field->newest <= leaves &&
                         strips.items == field->shelved.items &&
                         strips.count == field->shelved.count;
    if (goes_on && field->newest == leaves)
        return FM_OK;

    if (!goes_on)
        FM_TRY(fm_buffer_zero(&field->is_shelved, FM_MOST_LEAVES * sizeof(bool), error));
    FM_TRY(fm_pantry_prepare(&field->pantry, twins, fm_strips_span(strips), error));

    bool *is_shelved = field->is_shelved.data;
    const bool has_parent = leaves > 1 && is_shelved[order->cuts[leaves - 2].leaf];
    for (size_t twin = 0; twin < twins.count; twin++) {
        fm_sum *histogram = fm_pantry_at(&field->pantry, twins.leaves[twin]);
        if (twin == 1 && has_parent)
            fm_histogram_subtract(histogram, fm_pantry_at(&field->pantry, twins.leaves[0]),
                                  fm_strips_span(strips));
        else
            fm_histogram_build(histogram, strips, fm_field_leaf(field, twins.leaves[twin]));
        is_shelved[twins.leaves[twin]] = true;
    }

    field->shelved = strips;
    field->newest = leaves;
    return FM_OK;
}

fm_status fm_field_search(fm_finding *finding, fm_field *field, const fm_order *order,
                          fm_strips strips, const fm_boosting *settings, fm_pool *pool,
                          fm_error *error)
{
    const fm_search search = {settings, field->copy.grove.features, order->head.units};
    fm_pantry_search terms = {&search, strips, order->head.twins, .pool = pool};
    FM_TRY(fm_field_shelve(field, order, strips, error));

    *finding = (fm_finding){0};
    for (size_t twin = 0; twin < terms.twins.count; twin++) {
        const size_t leaf = terms.twins.leaves[twin];
        finding->totals[twin] = terms.totals[twin] =
            strips.count > 0 ? fm_histogram_total(fm_pantry_at(&field->pantry, leaf), strips)
                             : fm_leaf_rows_total(fm_field_leaf(field, leaf));
    }
    return fm_pantry_find(finding->best, &field->pantry, &terms, error);
}
