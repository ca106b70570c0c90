#include "base/score.h"

#include <stdarg.h>
#include <stdio.h>

void fm_reject(fm_rejection *rejection, const char *tensor, const char *format, ...)
{
    snprintf(rejection->tensor, sizeof rejection->tensor, "%s", tensor);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rejection->reason, sizeof rejection->reason, format, arguments);
    va_end(arguments);
}

fm_phrase fm_score_text(fm_score score)
{
    if (isfinite(score.accuracy))
        return fm_phrase_of("%.2f%%", 100 * score.accuracy);
    return isfinite(score.loss) ? fm_phrase_of("rmse %s", fm_text_figure(fm_score_rmse(score)).text)
                                : fm_phrase_of("-");
}

void fm_scores_add(fm_scores *scores, fm_score score)
{
    FM_ASSERT(!fm_scores_find(scores, score.model, score.split));
    scores->items[scores->count++] = score;
}

const fm_score *fm_scores_find(const fm_scores *scores, fm_role model, fm_split split)
{
    for (size_t i = 0; i < scores->count; i++)
        if (scores->items[i].model == model && scores->items[i].split == split)
            return &scores->items[i];
    return NULL;
}

void fm_put_scores(fm_buffer *buffer, const fm_scores *scores)
{
    fm_put_u8(buffer, scores->count);
    for (const fm_score *score = scores->items; score < scores->items + scores->count; score++) {
        fm_put_u8(buffer, score->model);
        fm_put_u8(buffer, score->split);
        fm_put_f64(buffer, score->loss);
        fm_put_f64(buffer, score->accuracy);
        fm_put_u32(buffer, score->samples);
    }
}

void fm_get_scores(fm_reader *reader, fm_scores *scores)
{
    scores->count = 0;
    for (size_t left = fm_get_u8(reader); left > 0 && !reader->failed; left--) {
        const size_t model = fm_get_u8(reader);
        const size_t split = fm_get_u8(reader);
        fm_score score = {.model = (fm_role)model, .split = (fm_split)split};
        score.loss = fm_get_f64(reader);
        score.accuracy = fm_get_f64(reader);
        score.samples = fm_get_u32(reader);

        if (model >= FM_ROLES || split >= FM_SPLITS ||
            fm_scores_find(scores, score.model, score.split))
            reader->failed = true;
        else
            fm_scores_add(scores, score);
    }
}

const char *fm_role_name(fm_role role)
{
    static const char *const names[FM_ROLES] = {"global", "local", "meme", "tuned"};
    return names[role];
}

const char *fm_split_name(fm_split split)
{
    static const char *const names[FM_SPLITS] = {"train", "holdout", "test"};
    return names[split];
}

fm_score fm_round_pool(const fm_round_report *report, fm_role model, fm_split split)
{
    fm_score pooled = {.model = model, .split = split};
    for (size_t i = 0; i < report->metric_count; i++) {
        const fm_score *score = &report->metrics[i].score;
        if (score->model != model || score->split != split || !isfinite(score->loss))
            continue;

        pooled.loss += score->loss * (double)score->samples;
        pooled.accuracy += score->accuracy * (double)score->samples;
        pooled.samples += score->samples;
    }

    const double rows = pooled.samples ? (double)pooled.samples : NAN;
    pooled.loss /= rows;
    pooled.accuracy /= rows;
    return pooled;
}
