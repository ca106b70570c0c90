/* The questions that come once, before the first tree: for the bins, and for the first scores. */
#include "algorithms/boost/question.h"
#include "models/trees/prior.h"

/* Of looking at one value. */
static const double VALUE_FLOPS = 20;

static size_t first_column(const fm_nursery *n)
{
    return n->features.size / sizeof(fm_feature);
}

static size_t open_columns(const fm_nursery *n)
{
    return fm_min(FM_SKETCHED_COLUMNS, n->setup->schema.values - first_column(n));
}

static size_t categories_of(const fm_setup *setup, size_t column)
{
    const fm_columns *columns = setup->schema.columns;
    const fm_classes *categories = columns ? fm_columns_at(columns, column)->categories : NULL;
    return categories ? categories->count : FM_NO_CATEGORIES;
}

static bool is_categorical(const fm_setup *setup, size_t column)
{
    return categories_of(setup, column) != FM_NO_CATEGORIES;
}

/* u32 the first column, u32 count, and a question for each (sketch.h). */
static fm_status ask_sketch(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    (void)error;
    fm_put_u32(question, first_column(n));
    fm_put_u32(question, open_columns(n));
    for (size_t i = 0; i < open_columns(n); i++)
        fm_sketch_ask(question, &n->sketches[i]);
    return FM_OK;
}

static fm_status answer_sketch(fm_sitting *s, fm_error *error)
{
    const fm_inputs inputs = fm_boost_inputs(s->work->share.train);
    const size_t first = fm_get_u32(&s->question);
    const size_t count = fm_get_u32(&s->question);
    if (count > FM_SKETCHED_COLUMNS || first + count > inputs.columns)
        return FM_REFUSE(error, "it is asked about columns that it does not have");

    return fm_sketch_answer(s->answer, s->tallier, &s->question, &inputs, first, first + count,
                            error);
}

static void check_sketch(const fm_nursery *n, fm_reader *answer)
{
    for (size_t i = 0; i < open_columns(n); i++)
        fm_sketch_check(&n->sketches[i], categories_of(n->setup, first_column(n) + i), answer);
}

static void take_sketch(fm_nursery *n, fm_reader *answer)
{
    for (size_t i = 0; i < open_columns(n); i++)
        fm_sketch_add(&n->sketches[i], answer);
}

static fm_status conclude_sketch(fm_nursery *n, fm_error *error)
{
    const fm_boosting *settings = fm_boosting_of(n->setup->experiment);
    const size_t first = first_column(n);
    const size_t count = open_columns(n);

    bool are_done = true;
    for (size_t i = 0; i < count; i++) {
        FM_TRY(fm_sketch_close(&n->sketches[i], settings->max_bin,
                               is_categorical(n->setup, first + i), error));
        are_done &= fm_sketch_is_done(&n->sketches[i]);
    }

    for (size_t i = 0; are_done && i < count; i++) {
        fm_feature feature;
        FM_TRY(fm_feature_make(&feature, &n->sketches[i], is_categorical(n->setup, first + i),
                               settings, error));
        FM_PUT(&n->features, feature);
        fm_sketch_cleanup(&n->sketches[i]);
    }
    n->next = open_columns(n) > 0 ? &fm_question_sketch : &fm_question_prior;
    return fm_buffer_check(&n->features, error);
}

static fm_cost cost_of_sketch(const fm_nursery *n, size_t rows)
{
    const size_t cells = fm_min(rows, 2 * fm_boosting_of(n->setup->experiment)->max_bin);
    return (fm_cost){VALUE_FLOPS * (double)(rows * open_columns(n)),
                     .bytes_up = open_columns(n) * fm_sketch_answer_bytes(cells)};
}

static fm_needs needs_of_sketch(const fm_setup *setup, size_t rows)
{
    const size_t columns = fm_min(FM_SKETCHED_COLUMNS, setup->schema.values);
    return (fm_needs){.task = 2 * sizeof(uint32_t) + columns * fm_sketch_question_bytes(),
                      .update = columns * fm_sketch_answer_bytes(rows)};
}

const fm_boost_question fm_question_sketch = {
    FM_ASK_SKETCH,          .ask = ask_sketch,        .answer = answer_sketch,
    .check = check_sketch,  .take = take_sketch,      .conclude = conclude_sketch,
    .cost = cost_of_sketch, .needs = needs_of_sketch,
};

/* The answer is a prior as it lies. */
static size_t prior_bytes(const fm_setup *setup)
{
    return (fm_boost_head(setup).outputs + 1) * sizeof(fm_exact_sum);
}

static fm_status ask_prior(fm_buffer *question, fm_nursery *n, fm_error *error)
{
    (void)question;
    return fm_buffer_zero(&n->prior, prior_bytes(n->setup), error);
}

static fm_status answer_prior(fm_sitting *s, fm_error *error)
{
    fm_scored_rows *train = &s->cache->train;
    FM_TRY(fm_scored_rows_open(train, s->work->setup, s->work->share.train, error));
    FM_TRY(fm_buffer_zero(s->scratch, prior_bytes(s->work->setup), error));
    fm_prior_add(s->scratch->data, &train->truth);
    fm_buffer_append(s->answer, s->scratch->data, s->scratch->size);
    return FM_OK;
}

static void check_prior(const fm_nursery *n, fm_reader *answer)
{
    fm_get_bytes(answer, n->prior.size);
}

static void take_prior(fm_nursery *n, fm_reader *answer)
{
    for (fm_exact_sum *sum = n->prior.data; answer->rest.size > 0; sum++) {
        fm_exact_sum given;
        FM_GET(answer, given);
        fm_exact_sum_merge(sum, &given);
    }
}

static fm_status conclude_prior(fm_nursery *n, fm_error *error)
{
    const fm_grove_head head = fm_boost_head(n->setup);
    FM_OWNED(fm_buffer) grove = {0};
    FM_PUT(&grove, head);
    fm_buffer_append(&grove, n->features.data, n->features.size);
    fm_buffer_cleanup(&n->features);

    const bool from_average = fm_boosting_of(n->setup->experiment)->boost_from_average;
    for (size_t output = 0; output < head.outputs; output++)
        fm_put_f64(&grove, from_average
                               ? fm_prior_start(n->prior.data, n->setup->goal, head.outputs, output)
                               : 0);

    n->next = &fm_question_peaks;
    FM_TRY(fm_buffer_check(&grove, error));
    return fm_grove_copy_assign(&n->draft, fm_buffer_bytes(&grove), error);
}

static fm_cost cost_of_prior(const fm_nursery *n, size_t rows)
{
    return (fm_cost){VALUE_FLOPS * (double)rows, .bytes_up = prior_bytes(n->setup)};
}

static fm_needs needs_of_prior(const fm_setup *setup, size_t rows)
{
    (void)rows;
    return (fm_needs){.update = prior_bytes(setup)};
}

const fm_boost_question fm_question_prior = {
    FM_ASK_PRIOR,       .ask = ask_prior,           .answer = answer_prior, .check = check_prior,
    .take = take_prior, .conclude = conclude_prior, .cost = cost_of_prior,  .needs = needs_of_prior,
};
