/*
 * The learner "feature": every node has all rows, and searches its share of the columns. The
 * question is an order, u32 count, and the u32 numbers of the nodes that share; the answer is an
 * fm_finding.
 */
#include "algorithms/boost/question.h"

static bool is_same_sum(fm_sum a, fm_sum b)
{
    return a[0] == b[0] && a[1] == b[1];
}

static fm_status ask(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    (void)error;
    fm_put_order(question, &n->sapling, n->output);
    fm_put_u32(question, fm_nursery_members(n));
    for (size_t i = 0; i < fm_nursery_members(n); i++)
        fm_put_u32(question, ((const fm_member *)n->members.data)[i].node);

    n->best[0] = n->best[1] = (fm_proposal){0};
    n->rows_differ = false;
    return FM_OK;
}

static fm_status answer(fm_sitting *s, fm_error *error)
{
    fm_order order;
    FM_TRY(fm_boost_cache_obey(&order, s->cache, &s->question, s->work, error));

    const size_t count = fm_get_u32(&s->question);
    size_t own = 0;
    while (own < count && !s->question.failed && fm_get_u32(&s->question) != s->work->node)
        own++;
    if (own == count || s->question.failed)
        return FM_REFUSE(error, "it is asked to search, and has no share of the columns");

    const fm_strips all = fm_strips_in(&s->cache->strips);
    const fm_strips share = fm_strips_from(all, fm_block_start(all.count, count, own),
                                           fm_block_start(all.count, count, own + 1));
    fm_finding finding;
    FM_TRY(fm_boost_cache_search(&finding, s->cache, &order, share,
                                 fm_boosting_of(s->work->setup->experiment), s->work->pool, error));
    FM_PUT(s->answer, finding);
    return FM_OK;
}

/* Whether `left` is some of the rows of `total`, and not all. */
static bool parts_rows(fm_sum left, fm_sum total, fm_units units)
{
    const size_t rows = fm_sum_count(left, units);
    return rows > 0 && rows < fm_sum_count(total, units) &&
           fm_sum_hessian(left, units) <= fm_sum_hessian(total, units);
}

static bool is_sound(const fm_proposal *proposal, fm_sum total, const fm_nursery *n)
{
    const fm_grove *grove = &n->draft.grove;
    const fm_cut *cut = &proposal->cut;
    if (proposal->gain == 0)
        return true;

    return proposal->gain > 0 && isfinite(proposal->gain) && proposal->l2 >= 0 &&
           isfinite(proposal->l2) && cut->column < grove->columns &&
           fm_cut_is_sound(cut, &grove->features[cut->column]) &&
           parts_rows(proposal->left, total, n->sapling.search.units);
}

static void check(const fm_nursery *n, fm_reader *answer)
{
    fm_finding finding;
    FM_GET(answer, finding);
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++)
        answer->failed |= !is_sound(&finding.best[twin], finding.totals[twin], n);
}

static void take(fm_nursery *n, fm_reader *answer)
{
    fm_finding finding;
    FM_GET(answer, finding);
    if (n->sapling.twins.count == 1 && n->answers == 0)
        n->root = finding.totals[0];

    fm_sum totals[2];
    fm_nursery_totals(totals, n);
    for (size_t twin = 0; twin < n->sapling.twins.count; twin++) {
        n->rows_differ |= !is_same_sum(finding.totals[twin], totals[twin]);
        if (fm_proposal_beats(&finding.best[twin], &n->best[twin]))
            n->best[twin] = finding.best[twin];
    }
}

static fm_status conclude(fm_nursery *n, fm_error *error)
{
    if (n->rows_differ)
        return FM_FAIL(error, "algorithm.learner: under feature all nodes need the same rows, and "
                              "theirs differ; give each the same file, or use the learner data");
    return fm_nursery_grow(n, error);
}

static fm_cost cost(const fm_nursery *n, size_t rows)
{
    const fm_strips strips = fm_strips_in(&n->strips);
    const double flops = FM_ROW_FLOPS * fm_nursery_twin_rows(n, 0, rows) * (double)strips.count +
                         (double)(FM_BIN_FLOPS * fm_strips_span(strips) * n->sapling.twins.count);
    return (fm_cost){flops / (double)fm_nursery_members(n), .bytes_up = sizeof(fm_finding)};
}

static fm_needs needs(const fm_setup *setup, size_t rows)
{
    (void)rows;
    const fm_experiment *experiment = setup->experiment;
    return (fm_needs){.task = fm_order_bytes(fm_boosting_of(experiment)) +
                              (1 + experiment->nodes) * sizeof(uint32_t),
                      .update = sizeof(fm_finding)};
}

const fm_boost_question fm_question_proposals = {
    FM_ASK_PROPOSALS, .is_about_a_split = true, .is_dealt_out = true, .ask = ask,
    .answer = answer, .check = check,           .take = take,         .conclude = conclude,
    .cost = cost,     .needs = needs,
};
