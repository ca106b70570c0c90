#include "algorithms/oracle.h"
#include "models/trees/forest_shap.h"

enum {
    MOST_ROWS = 256,
    MOST_VALUES = 1 << 20, /* of a batch, going in or coming out */
};

typedef struct ranger {
    fm_forest *forest;
    bool from_text; /* what the forest is prepared for */
    fm_shap *shap;
    fm_buffer rows;  /* pixels, as floats */
    fm_buffer found; /* scores or leaves */
} ranger;

static fm_status read_manner(fm_manner *manner, const json_t *preprocessing, size_t values,
                             const fm_columns *columns, fm_error *error)
{
    const bool has_pixels = json_is_true(json_object_get(preprocessing, "pixels"));
    manner->encoding = has_pixels ? FM_PIXELS : FM_FLOATS;
    if (!manner->is_foreign)
        FM_TRY_IN(fm_shape_parse(&manner->input, fm_json_string(preprocessing, "input"), error),
                  error, "its input");

    const bool is_table = manner->input.flat && !has_pixels;
    if (fm_shape_size(manner->input) != values || columns->count != (is_table ? values : 0))
        return FM_REFUSE(error, "its columns or its input do not fit its trees; export it again");
    return FM_OK;
}

static fm_status create(void **out, fm_manner *manner, fm_learnt model, const fm_columns *columns,
                        fm_error *error)
{
    ranger *r;
    FM_TRY(FM_NEW(r, 1, error));
    *out = r;

    const fm_forest *forest = r->forest = model.forest;
    *manner = (fm_manner){forest->goal, forest->outputs, fm_shape_flat(forest->columns),
                          .is_foreign = !forest->notes,
                          .label_place = forest->notes ? 0 : forest->label_index + 1};
    return read_manner(manner, model.notes.preprocessing, forest->columns, columns, error);
}

static void destroy(void *self)
{
    ranger *r = self;
    if (!r)
        return;

    fm_shap_destroy(r->shap);
    fm_buffer_cleanup(&r->rows);
    fm_buffer_cleanup(&r->found);
    fm_free(r);
}

static void expect_text(void *self, bool from_text)
{
    ranger *r = self;
    if (r->from_text != from_text)
        fm_forest_prepare(r->forest, from_text);
    r->from_text = from_text;
}

static size_t width_of(const fm_forest *forest, fm_question question)
{
    switch (question) {
    case FM_ASK_VALUES:
        return forest->goal == FM_GOAL_BINARY ? 2 : forest->outputs;
    case FM_ASK_LEAVES:
        return forest->tree_count;
    case FM_ASK_CONTRIBUTIONS:
        return forest->outputs * (forest->columns + 1);
    default:
        return forest->outputs;
    }
}

static fm_status pose(fm_reply *reply, void *self, fm_question question, fm_error *error)
{
    ranger *r = self;
    const fm_forest *forest = r->forest;
    if (question == FM_ASK_LEAVES && forest->tree_count == 0)
        return FM_REFUSE(error, "this model has no trees, and so no leaves");
    if (question == FM_ASK_CONTRIBUTIONS && !r->shap)
        FM_TRY(fm_shap_create(&r->shap, forest, error));

    reply->width = width_of(forest, question);
    reply->rows = fm_min(MOST_ROWS, fm_divide_up(MOST_VALUES, reply->width + forest->columns));
    reply->digits = 17;
    FM_TRY(fm_buffer_resize(&r->rows, reply->rows * forest->columns * sizeof(float), error));
    return fm_buffer_resize(&r->found, reply->rows * reply->width * sizeof(double), error);
}

static const float *rows_of(ranger *r, const fm_dataset *dataset, size_t first, size_t count)
{
    const size_t columns = r->forest->columns;
    if (dataset->encoding == FM_FLOATS)
        return (const float *)dataset->values + first * columns;

    const uint8_t *pixels = (const uint8_t *)dataset->values + first * columns;
    float *rows = r->rows.data;
    for (size_t i = 0; i < count * columns; i++)
        rows[i] = pixels[i];
    return rows;
}

/* The choice is made among the scores, since probabilities run out of digits. */
static size_t predict(double *values, const fm_forest *forest, const double *scores)
{
    if (forest->goal == FM_GOAL_BINARY) {
        values[0] = -*scores;
        values[1] = *scores;
        fm_forest_apply_link(&values[0], forest);
        fm_forest_apply_link(&values[1], forest);
        return *scores > 0;
    }

    size_t best = 0;
    for (size_t i = 0; i < forest->outputs; i++) {
        values[i] = scores[i];
        best = scores[i] > scores[best] ? i : best;
    }
    fm_forest_apply_link(values, forest);
    return best;
}

static void answer(fm_reply *reply, void *self, fm_question question, const fm_dataset *dataset,
                   size_t first)
{
    ranger *r = self;
    const fm_forest *forest = r->forest;
    const size_t width = reply->width;
    const size_t count = reply->rows = fm_min(reply->rows, dataset->rows - first);
    const float *rows = rows_of(r, dataset, first, count);

    switch (question) {
    case FM_ASK_VALUES:
        fm_forest_score(r->found.data, forest, rows, count);
        for (size_t row = 0; row < count; row++)
            reply->choices[row] = predict(reply->values + row * width, forest,
                                          (const double *)r->found.data + row * forest->outputs);
        break;
    case FM_ASK_SCORES:
    case FM_ASK_GOAL:
        fm_forest_score(reply->values, forest, rows, count);
        for (size_t row = 0; row < count && question == FM_ASK_GOAL; row++)
            fm_forest_meet_goal(reply->values + row * width, forest);
        break;
    case FM_ASK_LEAVES:
        fm_forest_find_leaves(r->found.data, forest, rows, count);
        for (size_t i = 0; i < count * width; i++)
            reply->values[i] = ((const uint32_t *)r->found.data)[i];
        break;
    case FM_ASK_CONTRIBUTIONS:
        for (size_t row = 0; row < count; row++)
            fm_shap_explain(reply->values + row * width, r->shap, rows + row * forest->columns);
        break;
    }
}

const fm_oracle fm_oracle_of_forests = {create, destroy, expect_text, pose, answer};
