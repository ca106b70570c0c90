/* Max and average pooling, against a plain walk over each window. */
#include "tests/models/trial.h"

typedef void attempt(const fm_element_kernels *elements, const fm_pooling *p);

static void at_many_shapes(attempt *try_shape)
{
    for (const fm_kernels *set = trial_sets; set->name; set++) {
        for (size_t i = 0; i < 140; i++) {
            fm_pooling p = {.size = i % 2 ? 2 : trial_draw(1, 5), .rows = i / 2 + 1};
            p.channels = trial_draw(1, 3);
            p.height = p.size + trial_draw(0, 6);
            p.width = p.size + trial_draw(0, 6);

            trial_describe(set, "%zux%zux%zu, size %zu, %zu rows", p.channels, p.height, p.width,
                           p.size, p.rows);
            try_shape(set->elements, &p);
            trial_end();
        }
    }
}

static size_t inputs(const fm_pooling *p)
{
    return p->channels * p->height * p->width * p->rows;
}

static size_t outputs(const fm_pooling *p)
{
    return p->channels * (p->height / p->size) * (p->width / p->size) * p->rows;
}

/* Where in x the window of output `at` has its place `tap`. */
static size_t source(const fm_pooling *p, size_t at, size_t tap)
{
    const size_t pixel = at / p->rows;
    const size_t line = pixel / (p->width / p->size);
    const size_t channel = line / (p->height / p->size);
    const size_t y = line % (p->height / p->size) * p->size + tap / p->size;
    const size_t x = pixel % (p->width / p->size) * p->size + tap % p->size;
    return ((channel * p->height + y) * p->width + x) * p->rows + at % p->rows;
}

static float *zeros(size_t count)
{
    float *values = trial_output(count);
    for (size_t i = 0; i < count; i++)
        values[i] = 0;
    return values;
}

static void try_max(const fm_element_kernels *elements, const fm_pooling *p)
{
    /* With few values, many windows have a tie. */
    float *x = trial_input(inputs(p));
    for (size_t at = 0; at < inputs(p); at++)
        x[at] = roundf(3 * x[at]);

    const float *dy = trial_input(outputs(p));
    float *y = trial_output(outputs(p));
    float *y_alone = trial_output(outputs(p));
    float *picks = trial_output(outputs(p));
    float *dx = trial_output(inputs(p));
    elements->maxpool(y, picks, p, x);
    elements->maxpool(y_alone, NULL, p, x);
    elements->maxpool_gradient(dx, p, dy, picks);

    float *wanted_dx = zeros(inputs(p));
    for (size_t at = 0; at < outputs(p); at++) {
        size_t best = 0;
        for (size_t tap = 1; tap < p->size * p->size; tap++)
            best = x[source(p, at, tap)] > x[source(p, at, best)] ? tap : best;

        expect(picks[at], (double)best, 0);
        expect(y[at], x[source(p, at, best)], 0);
        expect(y_alone[at], y[at], 0);
        wanted_dx[source(p, at, best)] = dy[at];
    }
    for (size_t at = 0; at < inputs(p); at++)
        expect(dx[at], wanted_dx[at], 0);
}

TEST(maxpool_takes_and_routes_to_the_first_maximum)
{
    at_many_shapes(try_max);
}

static void try_max_of_nan(const fm_element_kernels *elements, const fm_pooling *p)
{
    const size_t at = trial_draw(0, outputs(p) - 1);
    float *x = trial_input(inputs(p));
    float *y = trial_output(outputs(p));

    x[source(p, at, trial_draw(0, p->size * p->size - 1))] = NAN;
    elements->maxpool(y, NULL, p, x);
    expect(y[at], NAN, 0);
}

TEST(maxpool_does_not_hide_a_nan)
{
    at_many_shapes(try_max_of_nan);
}

static void try_average(const fm_element_kernels *elements, const fm_pooling *p)
{
    const size_t taps = p->size * p->size;
    const float *x = trial_input(inputs(p));
    const float *dy = trial_input(outputs(p));
    float *y = trial_output(outputs(p));
    float *dx = trial_output(inputs(p));
    elements->avgpool(y, p, x);
    elements->avgpool_gradient(dx, p, dy);

    float *wanted_dx = zeros(inputs(p));
    for (size_t at = 0; at < outputs(p); at++) {
        double sum = 0;
        for (size_t tap = 0; tap < taps; tap++) {
            sum += x[source(p, at, tap)];
            wanted_dx[source(p, at, tap)] = dy[at] / (float)taps;
        }
        expect(y[at], sum / (double)taps, 2 * FLT_EPSILON);
    }
    for (size_t at = 0; at < inputs(p); at++)
        expect(dx[at], wanted_dx[at], FLT_EPSILON * fabsf(wanted_dx[at]));
}

TEST(avgpool_spreads_evenly_and_drops_the_far_edges)
{
    at_many_shapes(try_average);
}

int try_pooling(void)
{
    const struct CMUnitTest pooling[] = {
        trial_test(maxpool_takes_and_routes_to_the_first_maximum),
        trial_test(maxpool_does_not_hide_a_nan),
        trial_test(avgpool_spreads_evenly_and_drops_the_far_edges),
    };
    return cmocka_run_group_tests(pooling, NULL, NULL);
}
