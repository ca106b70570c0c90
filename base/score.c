#include "base/score.h"

#include <string.h>

static const size_t HAS_MORE = 0x80;

const char *const fm_criterion_names[] = {"accuracy", "auc", "rmse", "ndcg", "loss", NULL};

fm_criterion fm_criterion_named(const char *name)
{
    for (fm_criterion criterion = FM_BY_ACCURACY; criterion <= FM_BY_LOSS; criterion++)
        if (strcmp(name, fm_criterion_name(criterion)) == 0)
            return criterion;
    return FM_BY_ACCURACY;
}

const char *fm_criterion_title(fm_criterion criterion)
{
    static const char *const titles[] = {"accuracy", "AUC", "RMSE", "NDCG", "loss"};
    return titles[criterion - 1];
}

double fm_score_value(fm_score score, fm_criterion criterion)
{
    switch (criterion) {
    case FM_BY_ACCURACY:
        return score.accuracy;
    case FM_BY_AUC:
        return score.auc;
    case FM_BY_RMSE:
        return fm_score_rmse(score);
    case FM_BY_NDCG:
        return score.ndcg;
    default:
        return score.loss;
    }
}

fm_phrase fm_score_text(fm_score score)
{
    if (isfinite(score.ndcg))
        return fm_phrase_of("ndcg %.4f", score.ndcg);
    if (isfinite(score.auc))
        return fm_phrase_of("%.2f%% auc %.4f", 100 * score.accuracy, score.auc);
    if (isfinite(score.accuracy))
        return fm_phrase_of("%.2f%%", 100 * score.accuracy);
    return isfinite(score.loss) ? fm_phrase_of("rmse %s", fm_text_figure(fm_score_rmse(score)).text)
                                : fm_phrase_of("-");
}

static void add_term(struct fm_weighted_sum *to, double term, double weight)
{
    if (isfinite(term)) {
        to->sum += term;
        to->weight += weight;
    }
}

static double mean_of(struct fm_weighted_sum terms)
{
    return terms.weight > 0 ? terms.sum / terms.weight : NAN;
}

void fm_score_sum_add(fm_score_sum *sum, fm_score score)
{
    if (!isfinite(score.loss) && !isfinite(score.accuracy) && !isfinite(score.ndcg))
        return;

    /* Without weights the right answers are a whole number, so 80 of 100 come to exactly 0.8. */
    const double weight = score.weight > 0 ? score.weight : (double)score.samples;
    const double right = score.accuracy * weight;
    add_term(&sum->accuracy, score.weight > 0 ? right : round(right), weight);
    add_term(&sum->loss, score.loss * weight, weight);
    add_term(&sum->auc, score.auc * weight, weight);
    add_term(&sum->ndcg, score.ndcg * weight, weight);
    sum->samples += score.samples;
    sum->weight += score.weight > 0 ? weight : 0;
}

fm_score fm_score_sum_mean(const fm_score_sum *sum, fm_role model, fm_split split)
{
    return (fm_score){
        .model = model,
        .split = split,
        .loss = mean_of(sum->loss),
        .accuracy = mean_of(sum->accuracy),
        .samples = sum->samples,
        .auc = mean_of(sum->auc),
        .ndcg = mean_of(sum->ndcg),
        .weight = sum->weight,
    };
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

static bool has_more(const fm_score *score)
{
    return !isnan(score->auc) || !isnan(score->ndcg) || score->weight != 0;
}

size_t fm_scores_size(const fm_scores *scores)
{
    size_t size = 1;
    for (size_t i = 0; i < scores->count; i++)
        size += 2 + 4 + (has_more(&scores->items[i]) ? 5 : 2) * sizeof(double);
    return size;
}

void fm_put_scores(fm_buffer *buffer, const fm_scores *scores)
{
    fm_put_u8(buffer, scores->count);
    for (const fm_score *score = scores->items; score < scores->items + scores->count; score++) {
        fm_put_u8(buffer, score->model);
        fm_put_u8(buffer, score->split | (has_more(score) ? HAS_MORE : 0));
        fm_put_f64(buffer, score->loss);
        fm_put_f64(buffer, score->accuracy);
        fm_put_u32(buffer, score->samples);
        if (has_more(score)) {
            fm_put_f64(buffer, score->auc);
            fm_put_f64(buffer, score->ndcg);
            fm_put_f64(buffer, score->weight);
        }
    }
}

void fm_get_scores(fm_reader *reader, fm_scores *scores)
{
    scores->count = 0;
    for (size_t left = fm_get_u8(reader); left > 0 && !reader->failed; left--) {
        const size_t model = fm_get_u8(reader);
        const size_t marked = fm_get_u8(reader);
        const size_t split = marked & ~HAS_MORE;
        fm_score score = fm_score_none((fm_role)model, (fm_split)split);
        score.loss = fm_get_f64(reader);
        score.accuracy = fm_get_f64(reader);
        score.samples = fm_get_u32(reader);
        if (marked & HAS_MORE) {
            score.auc = fm_get_f64(reader);
            score.ndcg = fm_get_f64(reader);
            score.weight = fm_get_f64(reader);
        }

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
