/* The kernels that make one pass over memory, against their formulas in doubles. */
#include "tests/models/trial.h"

enum {
    LONGEST = 150 /* over two rounds of the widest unrolled loop */
};

typedef void attempt(const fm_element_kernels *elements, size_t count);

static void at_every_length(attempt *try_length)
{
    for (const fm_kernels *set = trial_sets; set->name; set++) {
        for (size_t count = 1; count <= LONGEST; count++) {
            trial_describe(set, "%zu floats", count);
            try_length(set->elements, count);
            trial_end();
        }
    }
}

static void try_widen(const fm_element_kernels *elements, size_t count)
{
    uint8_t *x = fm_alloc(count, 1, &check_error);
    require(x != NULL);
    for (size_t i = 0; i < count; i++)
        x[i] = (uint8_t)trial_draw(0, 255);

    float *y = trial_output(count);
    elements->widen(y, x, count, 0.125F, -3);
    for (size_t i = 0; i < count; i++)
        expect(y[i], x[i] / 8.0 - 3, 0);
    fm_free(x);
}

TEST(widen_scales_and_shifts_unsigned_bytes)
{
    at_every_length(try_widen);
}

static void try_arithmetic(const fm_element_kernels *elements, size_t count)
{
    const float *a = trial_input(count);
    const float *b = trial_input(count);
    float *scaled = trial_output(count);
    float *added = trial_output(count);
    float *in_place = trial_output_from(a, count);

    elements->affine(scaled, a, count, -1.5F, 0.25F);
    elements->add(added, a, b, count);
    elements->affine(in_place, in_place, count, 2, 0);
    elements->add(in_place, in_place, b, count);

    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        expect(scaled[i], -1.5 * a[i] + 0.25, 2 * FLT_EPSILON);
        expect(added[i], a[i] + b[i], 0);
        expect(in_place[i], 2 * a[i] + b[i], 0);
        sum += a[i];
    }
    expect(elements->sum(a, count), sum, trial_tolerance(count));
}

TEST(affine_add_and_sum_follow_their_formulas)
{
    at_every_length(try_arithmetic);
}

static void try_transpose(const fm_element_kernels *elements, size_t count)
{
    const size_t height = count % 37 + 1;
    const size_t width = trial_draw(1, 40);
    const size_t x_step = width + trial_draw(0, 3);
    const size_t y_step = height + trial_draw(0, 3);
    const size_t size = (width - 1) * y_step + height;
    const float *x = trial_input((height - 1) * x_step + width);
    float *y = trial_output(size);

    elements->transpose(y, y_step, x, x_step, height, width);
    for (size_t at = 0; at < size; at++)
        expect(y[at], at % y_step < height ? x[at % y_step * x_step + at / y_step] : NAN, 0);
}

TEST(transpose_leaves_the_gaps_between_lines_alone)
{
    at_every_length(try_transpose);
}

static void try_relu(const fm_element_kernels *elements, size_t count)
{
    float *x = trial_input(count);
    const float *dy = trial_input(count);
    float *y = trial_output(count);
    float *dx = trial_output(count);

    x[trial_draw(0, count - 1)] = 0;
    elements->relu(y, x, count);
    elements->relu_gradient(dx, dy, y, count);
    for (size_t i = 0; i < count; i++) {
        expect(y[i], fmaxf(x[i], 0), 0);
        expect(dx[i], x[i] > 0 ? dy[i] : 0, 0);
    }

    x[count - 1] = NAN;
    elements->relu(y, x, count);
    expect(y[count - 1], NAN, 0);
}

TEST(relu_is_flat_at_zero_and_lets_nan_through)
{
    at_every_length(try_relu);
}

static void try_tanh(const fm_element_kernels *elements, size_t count)
{
    static const float odd_ones[] = {0, 1e-20F, 1e30F, INFINITY, -INFINITY, NAN};
    float *x = trial_input(count);
    const float *dy = trial_input(count);
    float *y = trial_output(count);
    float *dx = trial_output(count);

    for (size_t i = 0; i < count; i++)
        x[i] = ldexpf(x[i], (int)trial_draw(0, 14) - 8);
    x[trial_draw(0, count - 1)] = odd_ones[count % FM_COUNT(odd_ones)];

    elements->tanh(y, x, count);
    elements->tanh_gradient(dx, dy, y, count);
    for (size_t i = 0; i < count; i++) {
        const double wanted = tanh((double)x[i]);
        expect(y[i], wanted, 3 * FLT_EPSILON * fabs(wanted));
        expect(dx[i], dy[i] * (1 - (double)y[i] * y[i]), FLT_EPSILON);
    }
}

TEST(tanh_is_within_three_epsilons_at_any_size)
{
    at_every_length(try_tanh);
}

static fm_centred draw_centred(size_t rows)
{
    fm_centred in = {.lines = trial_draw(1, 20), .rows = rows};
    in.a = trial_input(in.lines * rows);
    in.b = trial_input(in.lines * rows);
    in.a_centre = trial_input(rows);
    in.b_centre = trial_input(rows);
    return in;
}

static void try_moments(const fm_element_kernels *elements, size_t rows)
{
    const fm_centred in = draw_centred(rows);
    float *sums = trial_output(rows);
    float *products = trial_output(rows);
    elements->moments(sums, products, &in);

    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        double product = 0;
        for (size_t at = row; at < in.lines * rows; at += rows) {
            const double a = (double)in.a[at] - in.a_centre[row];
            sum += a;
            product += a * ((double)in.b[at] - in.b_centre[row]);
        }

        /* Terms reach 4, and being off centre, do not cancel. */
        expect(sums[row], sum, 4 * trial_tolerance(in.lines));
        expect(products[row], product, 4 * trial_tolerance(in.lines));
    }
}

TEST(moments_are_taken_about_each_rows_centre)
{
    at_every_length(try_moments);
}

static void try_combine(const fm_element_kernels *elements, size_t rows)
{
    const fm_centred in = draw_centred(rows);
    const float *a_gain = trial_input(rows);
    const float *b_gain = trial_input(rows);
    const float *shift = trial_input(rows);
    float *y = trial_output(in.lines * rows);
    elements->combine(y, &in, a_gain, b_gain, shift);

    for (size_t row = 0; row < rows; row++) {
        for (size_t at = row; at < in.lines * rows; at += rows) {
            const double a = (double)in.a[at] - in.a_centre[row];
            const double b = (double)in.b[at] - in.b_centre[row];
            expect(y[at], a_gain[row] * a + b_gain[row] * b + shift[row], 6 * FLT_EPSILON);
        }
    }
}

TEST(combine_uses_each_rows_own_gains)
{
    at_every_length(try_combine);
}

static void try_extremes(const fm_element_kernels *elements, size_t count)
{
    float *x = trial_input(count);
    const float *base = trial_input(count);

    float magnitude = 0;
    float distance = 0;
    for (size_t i = 0; i < count; i++) {
        magnitude = fmaxf(magnitude, fabsf(x[i]));
        distance = fmaxf(distance, fabsf(x[i] - base[i]));
    }
    expect(elements->magnitude(x, count), magnitude, 0);
    expect(elements->distance(x, base, count), distance, 0);

    x[count % 3 ? trial_draw(0, count - 1) : count - 1] = count % 2 ? NAN : -INFINITY;
    require(!isfinite(elements->magnitude(x, count)));
    require(!isfinite(elements->distance(x, base, count)));
}

TEST(magnitude_and_distance_miss_nothing_that_is_not_finite)
{
    at_every_length(try_extremes);
}

static void try_accumulate(const fm_element_kernels *elements, size_t count)
{
    /* Inputs differ by multiples of 2^-23, so the small factor makes half of the terms ties. */
    const double factor = count % 2 ? 0x1.7p49 : 0x1p22;
    const float *x = trial_input(count);
    const float *base = trial_input(count);

    int64_t sums[LONGEST + 1];
    for (size_t i = 0; i <= LONGEST; i++)
        sums[i] = INT64_MAX / 2;

    elements->accumulate(sums, x, base, count, factor);
    for (size_t i = 0; i <= LONGEST; i++)
        expect((double)(sums[i] - INT64_MAX / 2),
               i < count ? rint(((double)x[i] - base[i]) * factor) : 0, 0);
}

TEST(accumulate_rounds_exactly_and_ties_to_even)
{
    at_every_length(try_accumulate);
}

int try_elements(void)
{
    const struct CMUnitTest elements[] = {
        trial_test(widen_scales_and_shifts_unsigned_bytes),
        trial_test(affine_add_and_sum_follow_their_formulas),
        trial_test(transpose_leaves_the_gaps_between_lines_alone),
        trial_test(relu_is_flat_at_zero_and_lets_nan_through),
        trial_test(tanh_is_within_three_epsilons_at_any_size),
        trial_test(moments_are_taken_about_each_rows_centre),
        trial_test(combine_uses_each_rows_own_gains),
        trial_test(magnitude_and_distance_miss_nothing_that_is_not_finite),
        trial_test(accumulate_rounds_exactly_and_ties_to_even),
    };
    return cmocka_run_group_tests(elements, NULL, NULL);
}
