#include "algorithms/boost/cache.h"

#include <string.h>

static void destroy(void *contents)
{
    fm_boost_cache *cache = contents;
    fm_grove_copy_cleanup(&cache->copy);
    fm_scored_rows_cleanup(&cache->train);
    fm_scored_rows_cleanup(&cache->holdout);
    fm_buffer_cleanup(&cache->slopes);
    fm_buffer_cleanup(&cache->strips);
    fm_pantry_cleanup(&cache->pantry);
    fm_buffer_cleanup(&cache->is_shelved);
    fm_free(cache);
}

fm_status fm_boost_cache_open(fm_boost_cache **out, const fm_work *work, fm_error *error)
{
    fm_cache *kept = &work->state->cache;
    if (!kept->contents) {
        FM_TRY(FM_NEW(*out, 1, error));
        *kept = (fm_cache){*out, destroy};
    }
    *out = kept->contents;
    return FM_OK;
}

size_t fm_boost_cache_bytes(const fm_setup *setup, size_t rows)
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

    return sizeof(fm_boost_cache) + fm_grove_bytes(head, settings, experiment->rounds) +
           fm_scored_rows_bytes(setup, held) + rows * head.outputs * sizeof(fm_slope) +
           fm_pantry_bytes(searched, settings);
}

fm_status fm_boost_cache_slopes(const fm_slope **slopes, fm_boost_cache *cache, const fm_work *work,
                                fm_error *error)
{
    const fm_grove_copy *copy = &cache->copy;
    if (cache->sloped != copy->version.fingerprint) {
        const fm_truth *truth = &cache->train.truth;
        FM_TRY(fm_scored_rows_follow(&cache->train, copy, work->setup, work->share.train, error));
        FM_TRY(fm_buffer_resize(&cache->slopes, truth->outputs * truth->rows * sizeof **slopes,
                                error));
        FM_TRY(fm_slopes_find(cache->slopes.data, cache->train.board.scores.data, truth,
                              fm_boosting_of(work->setup->experiment), error));
        cache->sloped = copy->version.fingerprint;
    }
    *slopes = cache->slopes.data;
    return FM_OK;
}

static fm_status begin_tree(fm_boost_cache *cache, fm_tree_key tree, const fm_work *work,
                            fm_error *error)
{
    const fm_slope *slopes;
    FM_TRY(fm_boost_cache_slopes(&slopes, cache, work, error));
    cache->tree = tree;
    cache->newest = 0;
    return fm_order_draw(&cache->strips, work->setup->experiment, &cache->copy.grove, tree.output,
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
    return a.fingerprint == b.fingerprint && a.round == b.round && a.output == b.output &&
           a.units.gradient == b.units.gradient && a.units.hessian == b.units.hessian &&
           a.units.count_shift == b.units.count_shift;
}

fm_status fm_boost_cache_obey(fm_order *order, fm_boost_cache *cache, fm_reader *question,
                              const fm_work *work, fm_error *error)
{
    FM_TRY(fm_get_order(order, question, &cache->copy.grove, error));

    const fm_tree_key tree = {cache->copy.version.fingerprint, work->round, order->head.output,
                              order->head.units};
    if (cache->sloped != tree.fingerprint || !is_same_tree(tree, cache->tree))
        FM_TRY(begin_tree(cache, tree, work, error));
    return fm_placement_follow(&cache->train.board.placement, &cache->train.board.binned,
                               bag_of(work),
                               (fm_cuts){order->cuts, sizeof(fm_cut), order->head.count}, error);
}

fm_leaf_rows fm_boost_cache_leaf(const fm_boost_cache *cache, size_t leaf)
{
    const fm_placement *placement = &cache->train.board.placement;
    const fm_slope *slopes = cache->slopes.data;
    return (fm_leaf_rows){&cache->train.board.binned,
                          slopes + cache->tree.output * cache->train.truth.rows,
                          fm_rounding_of(cache->tree.units), fm_placement_rows(placement, leaf),
                          fm_placement_leaf(placement, leaf).count};
}

fm_status fm_boost_cache_shelve(fm_boost_cache *cache, const fm_order *order, fm_strips strips,
                                fm_error *error)
{
    const fm_twins twins = order->head.twins;
    const size_t leaves = order->head.count + 1;
    const bool goes_on = cache->newest > 0 && cache->newest <= leaves &&
                         strips.items == cache->shelved.items &&
                         strips.count == cache->shelved.count;
    if (goes_on && cache->newest == leaves)
        return FM_OK;

    if (!goes_on)
        FM_TRY(fm_buffer_zero(&cache->is_shelved, FM_MOST_LEAVES * sizeof(bool), error));
    FM_TRY(fm_pantry_prepare(&cache->pantry, twins, fm_strips_span(strips), error));

    bool *is_shelved = cache->is_shelved.data;
    const bool has_parent = leaves > 1 && is_shelved[order->cuts[leaves - 2].leaf];
    for (size_t twin = 0; twin < twins.count; twin++) {
        fm_sum *histogram = fm_pantry_at(&cache->pantry, twins.leaves[twin]);
        if (twin == 1 && has_parent)
            fm_histogram_subtract(histogram, fm_pantry_at(&cache->pantry, twins.leaves[0]),
                                  fm_strips_span(strips));
        else
            fm_histogram_build(histogram, strips, fm_boost_cache_leaf(cache, twins.leaves[twin]));
        is_shelved[twins.leaves[twin]] = true;
    }

    cache->shelved = strips;
    cache->newest = leaves;
    return FM_OK;
}

fm_status fm_boost_cache_search(fm_finding *finding, fm_boost_cache *cache, const fm_order *order,
                                fm_strips strips, const fm_boosting *settings, fm_pool *pool,
                                fm_error *error)
{
    const fm_search search = {settings, cache->copy.grove.features, order->head.units};
    fm_pantry_search terms = {&search, strips, order->head.twins, .pool = pool};
    FM_TRY(fm_boost_cache_shelve(cache, order, strips, error));

    *finding = (fm_finding){0};
    for (size_t twin = 0; twin < terms.twins.count; twin++) {
        const size_t leaf = terms.twins.leaves[twin];
        finding->totals[twin] = terms.totals[twin] =
            strips.count > 0 ? fm_histogram_total(fm_pantry_at(&cache->pantry, leaf), strips)
                             : fm_leaf_rows_total(fm_boost_cache_leaf(cache, leaf));
    }
    return fm_pantry_find(finding->best, &cache->pantry, &terms, error);
}
