#include "algorithms/appraisal.h"

#include "models/measure.h"

typedef struct class_count {
    size_t rows;
    size_t predicted;
    size_t correct;
} class_count;

static json_t *share_of(size_t part, size_t whole)
{
    return whole > 0 ? json_real((double)part / (double)whole) : json_null();
}

static json_t *write_counts(const class_count *counts, const fm_classes *classes)
{
    FM_OWNED(json_t) *list = json_array();
    for (size_t i = 0; i < classes->count; i++) {
        const class_count count = counts[i];
        json_t *entry =
            json_pack("{ss sI sI so so}", "class", fm_classes_names(classes)[i].text, "rows",
                      (json_int_t)count.rows, "predicted", (json_int_t)count.predicted, "precision",
                      share_of(count.correct, count.predicted), "recall",
                      share_of(count.correct, count.rows));
        if (json_array_append_new(list, entry) != 0)
            return NULL;
    }
    return FM_MOVE(list);
}

static size_t choice_of(const double *raw, size_t outputs)
{
    size_t best = outputs == 1 && *raw > 0;
    for (size_t i = 1; i < outputs; i++)
        best = raw[i] > raw[best] ? i : best;
    return best;
}

static json_t *count_classes(const double *raw, const fm_truth *truth, const fm_classes *classes,
                             fm_error *error)
{
    FM_OWNED_MEMORY class_count *counts = NULL;
    if (FM_NEW(counts, classes->count, error) != FM_OK)
        return NULL;

    for (size_t row = 0; row < truth->rows && classes->count > 0; row++) {
        const size_t label = fm_truth_class(truth, row);
        const size_t choice = choice_of(raw + row * truth->outputs, truth->outputs);
        counts[label].rows++;
        counts[label].correct += choice == label;
        counts[choice].predicted++;
    }
    return write_counts(counts, classes);
}

fm_status fm_appraise(json_t **out, fm_predictor *predictor, const fm_dataset *dataset,
                      fm_error *error)
{
    fm_truth truth = {fm_predictor_manner(predictor)->goal, .rows = dataset->rows,
                      .labels = dataset->labels, .weights = dataset->weights,
                      .queries = dataset->queries};
    FM_OWNED_MEMORY double *raw = NULL;
    FM_TRY(fm_predictor_pose(&truth.outputs, predictor, FM_ASK_GOAL, error));
    FM_TRY(FM_NEW(raw, fm_multiply(truth.rows, truth.outputs), error));

    fm_tally tally = {0};
    fm_reply reply;
    for (size_t first = 0; first < truth.rows; first += reply.rows) {
        FM_TRY(fm_predictor_answer(&reply, predictor, dataset, first, error));
        memcpy(raw + first * reply.width, reply.values, reply.rows * reply.width * sizeof *raw);
        fm_tally_add(&tally, reply.tally);
    }

    const size_t k = fm_predictor_latest(predictor)->k;
    fm_score score = fm_score_none(FM_GLOBAL, FM_TEST);
    FM_TRY(fm_measure(&score, raw, &truth, k, error));
    if (tally.rows > 0 && !truth.weights) {
        const fm_score tallied = fm_tally_score(tally, FM_GLOBAL, FM_TEST);
        score.loss = tallied.loss;
        score.accuracy = tallied.accuracy;
    }

    *out = json_pack("{sI so so so so so so so}", "rows", (json_int_t)truth.rows, "loss",
                     fm_json_number(score.loss), "accuracy", fm_json_number(score.accuracy), "auc",
                     fm_json_number(score.auc), "rmse", fm_json_number(fm_score_rmse(score)),
                     "ndcg", fm_json_number(score.ndcg), "k",
                     truth.goal == FM_GOAL_RANKING ? json_integer((json_int_t)k) : json_null(),
                     "classes", count_classes(raw, &truth, fm_predictor_classes(predictor), error));
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}
