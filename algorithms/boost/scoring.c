/* The questions that open and close a round: for the largest gradients, and for the new scores. */
#include "algorithms/boost/question.h"

/* Of one output of one row, with its exponential. */
static const double SCORE_FLOPS = 50;

/* The answer is an fm_slope for each output. */
static size_t peak_bytes(const fm_setup *setup)
{
    return fm_boost_head(setup).outputs * sizeof(fm_slope);
}

static fm_status ask_peaks(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    (void)question;
    return fm_buffer_zero(&n->peaks, peak_bytes(n->setup), error);
}

static fm_status answer_peaks(fm_sitting *s, fm_error *error)
{
    const size_t rows = s->work->share.train.count;
    const fm_slope *slopes;
    FM_TRY(fm_boost_cache_slopes(&slopes, s->cache, s->work, error));

    for (size_t output = 0; output < s->cache->copy.grove.outputs; output++) {
        const fm_slope peak = fm_slopes_peak(slopes + output * rows, rows);
        FM_PUT(s->answer, peak);
        if (!isfinite(peak.gradient) || !isfinite(peak.hessian))
            fm_reject(&s->work->fault, "", "not finite: a gradient is beyond the range of a float");
    }
    return FM_OK;
}

static void check_peaks(const fm_nursery *n, fm_reader *answer)
{
    for (size_t output = 0; output < n->draft.grove.outputs; output++) {
        fm_slope peak;
        FM_GET(answer, peak);
        answer->failed |= !isfinite(peak.gradient) || !isfinite(peak.hessian);
    }
}

static void take_peaks(fm_nursery *n, fm_reader *answer)
{
    for (fm_slope *peak = n->peaks.data; answer->rest.size > 0; peak++) {
        fm_slope both[2] = {*peak};
        FM_GET(answer, both[1]);
        *peak = fm_slopes_peak(both, 2);
    }
}

static fm_status conclude_peaks(fm_nursery *n, fm_error *error)
{
    fm_buffer_clear(&n->grown);
    n->output = 0;
    return fm_nursery_plant(n, error);
}

static fm_cost cost_of_scores(const fm_nursery *n, size_t rows)
{
    return (fm_cost){SCORE_FLOPS * (double)(rows * n->draft.grove.outputs),
                     .bytes_up = peak_bytes(n->setup)};
}

static fm_needs needs_of_scores(const fm_setup *setup, size_t rows)
{
    (void)rows;
    return (fm_needs){.update = peak_bytes(setup)};
}

const fm_boost_question fm_question_peaks = {
    FM_ASK_PEAKS,           .ask = ask_peaks,         .answer = answer_peaks,
    .check = check_peaks,   .take = take_peaks,       .conclude = conclude_peaks,
    .cost = cost_of_scores, .needs = needs_of_scores,
};

static fm_status answer_scores(fm_sitting *s, fm_error *error)
{
    fm_work *work = s->work;
    fm_score score = fm_score_none(FM_MEME, FM_TRAIN);
    FM_TRY(fm_scored_rows_follow(&s->cache->train, &s->cache->copy, work->setup, work->share.train,
                                 error));
    FM_TRY(fm_scored_rows_score(&score, &s->cache->train, work->setup, error));
    fm_scores_add(&work->scores, score);
    return FM_OK;
}

static fm_status conclude_scores(fm_nursery *n, fm_error *error)
{
    (void)error;
    n->next = NULL;
    return FM_OK;
}

const fm_boost_question fm_question_scores = {
    FM_ASK_NEW_SCORES,      .answer = answer_scores,  .conclude = conclude_scores,
    .cost = cost_of_scores, .needs = needs_of_scores,
};
