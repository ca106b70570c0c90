/*
 * The learner "voting" (Meng et al., NeurIPS 2016): each node searches its own histograms of both
 * twins, and votes for its best columns. Only the histograms of the winners are then sent.
 *
 *     votes      an order, and u32 the number of voters
 *       answer   the root's total, and for each twin: u32 count, and so many of `vote`
 *     winners    an order, and for each twin: u32 count, and so many u32 places of strips, rising
 *       answer   for each twin, those strips packed
 */
#include "algorithms/boost/question.h"

#include <stdlib.h>
#include <string.h>

/* Sent as it lies. */
typedef struct vote {
    uint32_t place; /* among the tree's strips */
    float weight;
} vote;

static size_t top_k(const fm_setup *setup)
{
    return fm_min(fm_boost_of(setup->experiment)->top_k, setup->schema.values);
}

static size_t strip_count(const fm_nursery *n)
{
    return fm_strips_in(&n->strips).count;
}

static int heaviest_first(const void *a, const void *b)
{
    const vote *left = a;
    const vote *right = b;
    const int order = fm_compare_floats(&right->weight, &left->weight);
    return order != 0 ? order : fm_compare(left->place, right->place);
}

static int by_place(const void *a, const void *b)
{
    return fm_compare(((const vote *)a)->place, ((const vote *)b)->place);
}

static fm_status ask_votes(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    fm_put_order(question, &n->sapling, n->output);
    fm_put_u32(question, fm_nursery_members(n));
    FM_TRY(fm_buffer_resize(&n->votes, 2 * strip_count(n) * sizeof(vote), error));

    vote *tally = n->votes.data;
    for (size_t i = 0; i < 2 * strip_count(n); i++)
        tally[i] = (vote){(uint32_t)(i % strip_count(n)), 0};
    return FM_OK;
}

/* As in LightGBM, a gain weighs by the rows behind it. */
static fm_status cast_votes(fm_sitting *s, const fm_proposal *proposals, size_t count, size_t rows,
                            fm_error *error)
{
    FM_TRY(fm_buffer_resize(s->scratch, count * sizeof(vote), error));
    vote *votes = s->scratch->data;

    size_t cast = 0;
    for (size_t place = 0; place < count; place++)
        if (proposals[place].gain > 0)
            votes[cast++] = (vote){(uint32_t)place,
                                   (float)sqrt(fmin(proposals[place].gain * (double)rows, 1e76))};
    qsort(votes, cast, sizeof *votes, heaviest_first);

    cast = fm_min(cast, top_k(s->work->setup));
    fm_put_u32(s->answer, cast);
    fm_buffer_append(s->answer, votes, cast * sizeof *votes);
    return FM_OK;
}

static fm_status answer_votes(fm_sitting *s, fm_error *error)
{
    fm_order order;
    FM_TRY(fm_boost_cache_obey(&order, s->cache, &s->question, s->work, error));

    /* A node has only its share of the rows that a leaf needs. */
    const size_t voters = fm_max(fm_get_u32(&s->question), 1);
    fm_boosting own = *fm_boosting_of(s->work->setup->experiment);
    own.min_data_in_leaf /= voters;
    own.min_sum_hessian_in_leaf /= (double)voters;
    own.min_data_per_group = fm_divide_up(own.min_data_per_group, voters);
    own.min_gain_to_split = 0;

    fm_finding finding;
    const fm_strips strips = fm_strips_in(&s->cache->strips);
    FM_TRY(fm_boost_cache_search(&finding, s->cache, &order, strips, &own, s->work->pool, error));

    const fm_sum root = order.head.count == 0 ? finding.totals[0] : (fm_sum){0};
    FM_PUT(s->answer, root);
    for (size_t twin = 0; twin < order.head.twins.count; twin++)
        FM_TRY(cast_votes(
            s, (const fm_proposal *)s->cache->pantry.proposals.data + twin * strips.count,
            strips.count, fm_sum_count(finding.totals[twin], order.head.units), error));
    return FM_OK;
}

static void check_votes(const fm_nursery *n, fm_reader *answer)
{
    fm_get_bytes(answer, sizeof(fm_sum));
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++) {
        for (size_t left = fm_get_u32(answer); left > 0 && !answer->failed; left--) {
            vote v;
            FM_GET(answer, v);
            answer->failed |= v.place >= strip_count(n) || !(v.weight >= 0);
        }
    }
}

static void take_votes(fm_nursery *n, fm_reader *answer)
{
    fm_sum root;
    FM_GET(answer, root);
    n->root += root;

    for (size_t twin = 0; twin < n->sapling.twins.count; twin++) {
        vote *tally = (vote *)n->votes.data + twin * strip_count(n);
        for (size_t left = fm_get_u32(answer); left > 0; left--) {
            vote v;
            FM_GET(answer, v);
            tally[v.place].weight = fmaxf(tally[v.place].weight, v.weight);
        }
    }
}

/*
 * Places that are left go to columns without a vote: where each node has one class, none sees a
 * gain. Leaves the winners at the start of the twin's tally, in the order of their places.
 */
static fm_status elect(fm_nursery *n, size_t twin, fm_sum total, fm_error *error)
{
    const fm_strips strips = fm_strips_in(&n->strips);
    const size_t count = fm_search_has_room(&n->sapling.search, total)
                             ? fm_min(2 * top_k(n->setup), strips.count)
                             : 0;

    vote *tally = (vote *)n->votes.data + twin * strips.count;
    qsort(tally, strips.count, sizeof *tally, heaviest_first);
    qsort(tally, count, sizeof *tally, by_place);

    size_t start = 0;
    fm_buffer_clear(&n->winners[twin]);
    for (size_t i = 0; i < count; i++) {
        fm_strip strip = strips.items[tally[i].place];
        strip.start = start;
        start += strip.bins;
        FM_PUT(&n->winners[twin], strip);
    }
    return fm_buffer_check(&n->winners[twin], error);
}

static fm_status conclude_votes(fm_nursery *n, fm_error *error)
{
    fm_sum totals[2];
    fm_nursery_totals(totals, n);
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++)
        FM_TRY(elect(n, twin, totals[twin], error));

    n->next = &fm_question_winners;
    return FM_OK;
}

static size_t votes_bytes(const fm_setup *setup)
{
    return sizeof(fm_sum) + 2 * (sizeof(uint32_t) + top_k(setup) * sizeof(vote));
}

static fm_cost cost_of_votes(const fm_nursery *n, size_t rows)
{
    const fm_strips strips = fm_strips_in(&n->strips);
    return (fm_cost){FM_ROW_FLOPS * fm_nursery_twin_rows(n, 0, rows) * (double)strips.count +
                         (double)(FM_BIN_FLOPS * fm_strips_span(strips) * n->sapling.twins.count),
                     .bytes_up = votes_bytes(n->setup)};
}

static fm_needs needs_of_votes(const fm_setup *setup, size_t rows)
{
    (void)rows;
    return (fm_needs){.task = fm_order_bytes(fm_boosting_of(setup->experiment)) + sizeof(uint32_t),
                      .update = votes_bytes(setup)};
}

const fm_boost_question fm_question_votes = {
    FM_ASK_VOTES,
    .is_about_a_split = true,
    .ask = ask_votes,
    .answer = answer_votes,
    .check = check_votes,
    .take = take_votes,
    .conclude = conclude_votes,
    .cost = cost_of_votes,
    .needs = needs_of_votes,
};

/* The aggregator's pantry has a shelf for each twin, with its winners end to end. */
static fm_status ask_winners(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    fm_put_order(question, &n->sapling, n->output);
    for (uint32_t twin = 0; twin < n->sapling.twins.count; twin++) {
        const fm_strips winners = fm_strips_in(&n->winners[twin]);
        const vote *tally = (const vote *)n->votes.data + twin * strip_count(n);
        fm_put_u32(question, winners.count);
        for (size_t i = 0; i < winners.count; i++)
            fm_put_u32(question, tally[i].place);

        FM_TRY(
            fm_pantry_prepare(&n->pantry, (fm_twins){1, {twin}}, fm_strips_span(winners), error));
        memset(fm_pantry_at(&n->pantry, twin), 0, fm_strips_span(winners) * sizeof(fm_sum));
    }
    return FM_OK;
}

static fm_status answer_winners(fm_sitting *s, fm_error *error)
{
    fm_order order;
    FM_TRY(fm_boost_cache_obey(&order, s->cache, &s->question, s->work, error));
    const fm_strips strips = fm_strips_in(&s->cache->strips);
    FM_TRY(fm_boost_cache_shelve(s->cache, &order, strips, error));

    for (size_t twin = 0; twin < order.head.twins.count; twin++) {
        const fm_sum *histogram = fm_pantry_at(&s->cache->pantry, order.head.twins.leaves[twin]);
        for (size_t left = fm_get_u32(&s->question), least = 0; left > 0; left--) {
            const size_t place = fm_get_u32(&s->question);
            if (place < least || place >= strips.count)
                return FM_REFUSE(error, "the list of the columns that have won is malformed");

            least = place + 1;
            FM_TRY(fm_histogram_pack(s->answer, histogram + strips.items[place].start,
                                     fm_strips_from(strips, place, place + 1), error));
        }
    }
    return FM_OK;
}

static void check_winners(const fm_nursery *n, fm_reader *answer)
{
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++)
        fm_histogram_check(fm_strips_in(&n->winners[twin]), answer);
}

static void take_winners(fm_nursery *n, fm_reader *answer)
{
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++)
        fm_histogram_add(fm_pantry_at(&n->pantry, twin), fm_strips_in(&n->winners[twin]), answer);
}

static fm_status conclude_winners(fm_nursery *n, fm_error *error)
{
    fm_sum totals[2];
    fm_nursery_totals(totals, n);

    for (uint32_t twin = 0; twin < n->sapling.twins.count; twin++) {
        const fm_pantry_search terms = {&n->sapling.search,
                                        fm_strips_in(&n->winners[twin]),
                                        {1, {twin}},
                                        .totals = {totals[twin]}};
        fm_proposal best[2];
        FM_TRY(fm_pantry_find(best, &n->pantry, &terms, error));
        n->best[twin] = best[0];
    }
    return fm_nursery_grow(n, error);
}

static fm_cost cost_of_winners(const fm_nursery *n, size_t rows)
{
    fm_cost cost = {0};
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++)
        cost.bytes_up += fm_histogram_likely_bytes(fm_strips_in(&n->winners[twin]),
                                                   fm_nursery_twin_rows(n, twin, rows));
    return cost;
}

static fm_needs needs_of_winners(const fm_setup *setup, size_t rows)
{
    (void)rows;
    const fm_boosting *settings = fm_boosting_of(setup->experiment);
    const size_t winners = 2 * fm_min(2 * top_k(setup), setup->schema.values);
    return (fm_needs){.task = fm_order_bytes(settings) + (2 + winners) * sizeof(uint32_t),
                      .update = winners * fm_histogram_packed_bytes(settings->max_bin)};
}

const fm_boost_question fm_question_winners = {
    FM_ASK_WINNERS,
    .is_about_a_split = true,
    .ask = ask_winners,
    .answer = answer_winners,
    .check = check_winners,
    .take = take_winners,
    .conclude = conclude_winners,
    .cost = cost_of_winners,
    .needs = needs_of_winners,
};
