/*
 * The learner "data": nodes send the histogram of the smaller twin, and the aggregator searches the
 * sums. The question is an order, and the answer is the root's total, or else zero, and the packed
 * strips. Answers add up to an answer, and that is all that a host's subtotal is.
 */
#include "algorithms/boost/question.h"

#include <string.h>

/* It is cleared when it is first needed, by which time the nodes are at work. */
static fm_sum *smaller(fm_nursery *n)
{
    fm_sum *histogram = fm_pantry_at(&n->pantry, n->sapling.twins.leaves[0]);
    if (!n->is_cleared)
        memset(histogram, 0, fm_strips_span(fm_strips_in(&n->strips)) * sizeof *histogram);
    n->is_cleared = true;
    return histogram;
}

static fm_status ask(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    const size_t bins = fm_strips_span(fm_strips_in(&n->strips));
    fm_put_order(question, &n->sapling, n->output);
    n->is_cleared = false;
    return fm_pantry_prepare(&n->pantry, n->sapling.twins, bins, error);
}

static fm_status answer(fm_sitting *s, fm_error *error)
{
    fm_order order;
    FM_TRY(fm_boost_cache_obey(&order, s->cache, &s->question, s->work, error));

    const fm_leaf_rows leaf = fm_boost_cache_leaf(s->cache, order.head.twins.leaves[0]);
    const fm_sum root = order.head.count == 0 ? fm_leaf_rows_total(leaf) : (fm_sum){0};
    FM_PUT(s->answer, root);
    return fm_histogram_pack_leaf(s->answer, fm_strips_in(&s->cache->strips), leaf, error);
}

static void check_sums(fm_strips strips, fm_reader *answer)
{
    fm_get_bytes(answer, sizeof(fm_sum));
    fm_histogram_check(strips, answer);
}

static void add_sums(fm_sum *root, fm_sum *histogram, fm_strips strips, fm_reader *answer)
{
    fm_sum total;
    FM_GET(answer, total);
    *root += total;
    fm_histogram_add(histogram, strips, answer);
}

static void check(const fm_nursery *n, fm_reader *answer)
{
    check_sums(fm_strips_in(&n->strips), answer);
}

static void take(fm_nursery *n, fm_reader *answer)
{
    add_sums(&n->root, smaller(n), fm_strips_in(&n->strips), answer);
}

static fm_status conclude(fm_nursery *n, fm_error *error)
{
    fm_pantry_search terms = {&n->sapling.search, fm_strips_in(&n->strips), n->sapling.twins,
                              .subtracts = true, .pool = n->pool};
    fm_nursery_totals(terms.totals, n);
    FM_TRY(fm_pantry_find(n->best, &n->pantry, &terms, error));
    return fm_nursery_grow(n, error);
}

static fm_cost cost(const fm_nursery *n, size_t rows)
{
    const fm_strips strips = fm_strips_in(&n->strips);
    const double twin = fm_nursery_twin_rows(n, 0, rows);
    return (fm_cost){FM_ROW_FLOPS * twin * (double)strips.count,
                     .bytes_up = fm_histogram_likely_bytes(strips, twin)};
}

static fm_needs needs(const fm_setup *setup, size_t rows)
{
    (void)rows;
    const fm_boosting *settings = fm_boosting_of(setup->experiment);
    return (fm_needs){.task = fm_order_bytes(settings),
                      .update = sizeof(fm_sum) + setup->schema.values *
                                                     fm_histogram_packed_bytes(settings->max_bin)};
}

const fm_boost_question fm_question_histograms = {
    FM_ASK_HISTOGRAMS, .is_about_a_split = true, .ask = ask,   .answer = answer, .check = check,
    .take = take,      .conclude = conclude,     .cost = cost, .needs = needs,
};

/* A host's sum of its own nodes' answers. Its terms are the strips. */
typedef struct subtotal {
    fm_buffer strips;
    fm_sum root;
    fm_buffer histogram;
} subtotal;

/* The aggregator's half starts with its nursery. */
static fm_bytes terms_of(const void *half)
{
    const fm_nursery *n = half;
    return n->next == &fm_question_histograms ? fm_buffer_bytes(&n->strips) : (fm_bytes){0};
}

static void absorb(void *half, fm_bytes sum)
{
    take(half, &(fm_reader){.rest = sum});
}

static fm_status create_subtotal(void **out, const fm_setup *setup, fm_error *error)
{
    (void)setup;
    subtotal *s;
    FM_TRY(FM_NEW(s, 1, error));
    *out = s;
    return FM_OK;
}

static void destroy_subtotal(void *self)
{
    subtotal *s = self;
    if (!s)
        return;

    fm_buffer_cleanup(&s->strips);
    fm_buffer_cleanup(&s->histogram);
    fm_free(s);
}

static fm_status start_subtotal(void *self, fm_bytes terms, fm_bytes task, fm_error *error)
{
    (void)task;
    subtotal *s = self;
    s->root = (fm_sum){0};
    FM_TRY(fm_buffer_assign(&s->strips, terms, error));
    return fm_buffer_zero(&s->histogram, fm_strips_span(fm_strips_in(&s->strips)) * sizeof(fm_sum),
                          error);
}

static void add_to_subtotal(void *self, fm_member from, fm_bytes *payload)
{
    (void)from;
    subtotal *s = self;
    fm_reader sums = {.rest = *payload};
    if (fm_get_u8(&sums) != FM_UP_TO_DATE)
        return;

    fm_reader checked = sums;
    check_sums(fm_strips_in(&s->strips), &checked);
    if (checked.failed || checked.rest.size > 0)
        return;

    add_sums(&s->root, s->histogram.data, fm_strips_in(&s->strips), &sums);
    payload->size = 0;
}

static void take_subtotal(void *self, fm_buffer *sum)
{
    const subtotal *s = self;
    fm_error no_memory;
    FM_PUT(sum, s->root);
    sum->failed |=
        fm_histogram_pack(sum, s->histogram.data, fm_strips_in(&s->strips), &no_memory) != FM_OK;
}

const fm_summing fm_histogram_summing = {
    terms_of,       absorb,          create_subtotal, destroy_subtotal,
    start_subtotal, add_to_subtotal, take_subtotal,
};
