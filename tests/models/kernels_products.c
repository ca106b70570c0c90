/* Matrix products against their definition in doubles, and convolutions against the naive set. */
#include "models/kernels/sets.h"
#include "tests/models/trial.h"

/* A matrix whose lines may have gaps between them. The gaps hold NaN. */
static fm_matrix draw_matrix(size_t rows, size_t columns, bool transposed)
{
    const size_t lines = transposed ? columns : rows;
    const size_t length = transposed ? rows : columns;
    const size_t step = length + trial_draw(0, 1) * trial_draw(1, 20);
    const size_t count = (lines - 1) * step + length;

    float *values = trial_input(count);
    for (size_t at = 0; at < count; at++)
        values[at] = at % step < length ? values[at] : NAN;
    return transposed ? (fm_matrix){values, 1, step} : (fm_matrix){values, step, 1};
}

static double product_at(const fm_product *p, size_t i, size_t j)
{
    double sum = 0;
    for (size_t k = 0; k < p->depth; k++)
        sum += (double)p->a.at[i * p->a.row_step + k * p->a.column_step] *
               p->b.at[k * p->b.row_step + j * p->b.column_step];
    return sum;
}

static void try_product(size_t rows, size_t columns, size_t depth)
{
    static const float scales[] = {1, 1, -0.5F};
    static const float keeps[] = {0, 1, 0.75F};
    const size_t layout = trial_draw(0, 2);

    fm_product p = {rows, columns, depth, .c_step = columns + trial_draw(0, 1) * 5};
    p.a = draw_matrix(rows, depth, layout == 1);
    p.b = draw_matrix(depth, columns, layout == 2);
    p.scale = scales[trial_draw(0, 2)];
    p.keep = keeps[trial_draw(0, 2)];

    const size_t count = (rows - 1) * p.c_step + columns;
    float *before = trial_input(count);
    float *wanted = trial_output_from(before, count);
    for (size_t at = 0; at < count; at++) {
        if (at % p.c_step >= columns)
            continue;
        wanted[at] = (float)(p.scale * product_at(&p, at / p.c_step, at % p.c_step) +
                             (double)p.keep * before[at]);
        before[at] = p.keep == 0 ? NAN : before[at];
    }

    for (const fm_kernels *set = trial_sets; set->name; set++) {
        trial_describe(set, "%zu x %zu x %zu, layout %zu, scale %g, keep %g", rows, columns, depth,
                       layout, p.scale, p.keep);
        p.c = trial_output_from(before, count);
        set->products->multiply(&p);
        for (size_t at = 0; at < count; at++)
            expect(p.c[at], wanted[at], at % p.c_step < columns ? trial_tolerance(depth) : 0);
    }
    trial_end();
}

TEST(products_are_right_at_every_edge_of_a_tile)
{
    for (size_t rows = 1; rows <= 14; rows++)
        for (size_t columns = 1; columns <= 70; columns++)
            try_product(rows, columns, trial_draw(1, 40));
}

TEST(products_are_right_across_blocks)
{
    static const size_t depths[] = {127, 255, 256, 257, 513, 1023, 1024, 1025, 2100, 4099};
    for (size_t i = 0; i < 6 * FM_COUNT(depths); i++)
        try_product(trial_draw(1, 20), trial_draw(1, 70), depths[i % FM_COUNT(depths)]);

    for (size_t i = 0; i < 12; i++) {
        try_product(trial_draw(1, 13), trial_draw(200, 4500), trial_draw(1, 20));
        try_product(trial_draw(100, 600), trial_draw(1, 70), trial_draw(1, 70));
    }
}

static fm_conv complete(fm_conv c)
{
    const size_t least = c.kernel - fm_min(c.kernel, 2 * c.pad);
    c.height = fm_max(c.height, least);
    c.width = fm_max(c.width, least);
    c.out_height = (c.height + 2 * c.pad - c.kernel) / c.stride + 1;
    c.out_width = (c.width + 2 * c.pad - c.kernel) / c.stride + 1;
    return c;
}

typedef struct tensors {
    float *x;
    float *w;
    float *y;
} tensors;

static size_t x_count(const fm_conv *c)
{
    return c->in_channels * c->height * c->width * c->rows;
}

static size_t w_count(const fm_conv *c)
{
    return c->out_channels * c->in_channels * c->kernel * c->kernel;
}

static size_t y_count(const fm_conv *c)
{
    return c->out_channels * c->out_height * c->out_width * c->rows;
}

/* Each of the three from the other two, and each with scratch that nothing has used. */
static tensors convolve(const fm_product_kernels *products, const fm_conv *c, tensors in,
                        const float *bias)
{
    const size_t scratch = products->conv_scratch(c);
    const tensors out = {trial_output(x_count(c)), trial_output(w_count(c)),
                         trial_output(y_count(c))};

    products->conv(out.y, c, in.x, in.w, bias, trial_output(scratch));
    products->conv_gradients(c, (fm_conv_flow){out.x, out.w, in.y, in.x, in.w},
                             trial_output(scratch));

    /* A first layer wants no dx, and that must not change its dw. */
    float *alone = trial_output(w_count(c));
    products->conv_gradients(c, (fm_conv_flow){NULL, alone, in.y, in.x, in.w},
                             trial_output(scratch));
    assert_memory_equal(alone, out.w, w_count(c) * sizeof *alone);
    return out;
}

/* The hint that dy is sparse may be right, quite wrong, or more than right. */
static void thin_out(float *dy, size_t count)
{
    static const size_t kept_of_eight[] = {1, 2, 8, 0};
    const size_t kept = kept_of_eight[trial_draw(0, 6) % 4];
    for (size_t at = 0; at < count; at++)
        dy[at] = trial_draw(1, 8) <= kept ? dy[at] : 0;
}

static void try_conv(fm_conv shape)
{
    const fm_conv c = complete(shape);
    const size_t taps = c.kernel * c.kernel;

    tensors in;
    in.x = trial_input(x_count(&c));
    in.w = trial_input(w_count(&c));
    in.y = trial_input(y_count(&c));
    if (c.sparse_dy)
        thin_out(in.y, y_count(&c));
    const float *bias = trial_draw(0, 1) ? trial_input(c.out_channels) : NULL;
    const tensors wanted = convolve(&fm_products_naive, &c, in, bias);

    for (const fm_kernels *set = trial_sets; set->name; set++) {
        if (set->products == &fm_products_naive)
            continue;
        trial_describe(
            set, "%zux%zux%zu to %zu channels, kernel %zu, stride %zu, pad %zu, %zu rows",
            c.in_channels, c.height, c.width, c.out_channels, c.kernel, c.stride, c.pad, c.rows);

        const tensors got = convolve(set->products, &c, in, bias);
        for (size_t at = 0; at < y_count(&c); at++)
            expect(got.y[at], wanted.y[at], trial_tolerance(c.in_channels * taps));
        for (size_t at = 0; at < x_count(&c); at++)
            expect(got.x[at], wanted.x[at], trial_tolerance(c.out_channels * taps));
        for (size_t at = 0; at < w_count(&c); at++)
            expect(got.w[at], wanted.w[at], trial_tolerance(c.out_height * c.out_width * c.rows));
    }
    trial_end();
}

TEST(the_naive_convolution_matches_a_sum_worked_by_hand)
{
    const fm_conv c = {1, 2, 2, 1, 2, 2, .kernel = 2, .stride = 2, .pad = 1, .rows = 1};
    const tensors in = {(float[]){1, 2, 3, 4}, (float[]){10, 20, 30, 40}, (float[]){5, 6, 7, 8}};

    /* Each window meets one pixel, with the tap that lies opposite. */
    const tensors got = convolve(&fm_products_naive, &c, in, (const float[]){0.5F});
    assert_memory_equal(got.y, ((float[]){40.5F, 60.5F, 60.5F, 40.5F}), 4 * sizeof(float));
    assert_memory_equal(got.x, ((float[]){200, 180, 140, 80}), 4 * sizeof(float));
    assert_memory_equal(got.w, ((float[]){32, 21, 12, 5}), 4 * sizeof(float));
    trial_end();
}

static fm_conv draw_conv(void)
{
    fm_conv c = {0};
    c.in_channels = trial_draw(1, 9);
    c.out_channels = trial_draw(1, 14);
    c.height = trial_draw(1, 9);
    c.width = trial_draw(1, 11);
    c.kernel = trial_draw(1, 7);
    c.stride = trial_draw(0, 1) ? 1 : trial_draw(2, 4);
    c.pad = trial_draw(0, 4) ? trial_draw(0, c.kernel / 2) : trial_draw(0, c.kernel + 2);
    c.rows = trial_draw(1, 20);
    return c;
}

TEST(convolutions_are_right_for_any_kernel_stride_pad_and_batch)
{
    for (size_t i = 0; i < 280; i++) {
        fm_conv c = draw_conv();
        c.rows = i % 2 ? c.rows : i / 2 % 70 + 1;
        try_conv(c);
    }
}

TEST(convolutions_are_right_across_blocks)
{
    /* in_channels, height, width, out_channels, kernel, stride, pad, rows */
    static const size_t shapes[][8] = {
        {300, 2, 3, 170, 1, 1, 0, 3}, {170, 3, 2, 300, 1, 2, 0, 5}, {30, 4, 4, 170, 3, 2, 1, 2},
        {170, 3, 4, 31, 3, 2, 1, 3},  {23, 6, 7, 90, 5, 1, 0, 4},   {2, 3, 70, 3, 3, 1, 1, 67},
        {1, 4, 33, 7, 2, 1, 0, 33},   {3, 40, 5, 5, 3, 1, 1, 9},    {1, 28, 28, 6, 5, 1, 0, 32},
        {2, 34, 33, 7, 32, 1, 1, 3},  {2, 9, 5, 3, 32, 5, 20, 2},   {3, 40, 35, 2, 3, 32, 32, 3},
        {2, 23, 25, 7, 11, 4, 2, 7},  {5, 1, 1, 7, 1, 3, 1, 17},    {4, 8, 8, 85, 1, 1, 0, 17},
    };
    for (size_t i = 0; i < FM_COUNT(shapes); i++) {
        const size_t *s = shapes[i];
        try_conv((fm_conv){s[0], s[1], s[2], s[3], .kernel = s[4], .stride = s[5], .pad = s[6],
                           .rows = s[7]});
    }
}

TEST(three_by_three_convolutions_are_right_with_many_channels)
{
    /* in_channels, height, width, out_channels, pad, rows */
    static const size_t shapes[][6] = {
        {32, 8, 8, 32, 1, 16},  {64, 4, 4, 64, 1, 32},  {130, 4, 4, 129, 1, 3},
        {33, 7, 5, 47, 1, 10},  {128, 2, 2, 96, 1, 17}, {65, 1, 1, 130, 1, 33},
        {48, 6, 9, 35, 0, 7},   {37, 3, 4, 70, 2, 5},   {64, 7, 7, 64, 1, 1},
        {40, 1, 6, 32, 1, 70},  {32, 3, 3, 100, 0, 24}, {34, 2, 3, 33, 4, 9},
        {32, 12, 13, 33, 1, 4}, {33, 3, 3, 32, 1, 131},
    };
    for (size_t i = 0; i < FM_COUNT(shapes); i++) {
        const size_t *s = shapes[i];
        try_conv(
            (fm_conv){s[0], s[1], s[2], s[3], .kernel = 3, .stride = 1, .pad = s[4], .rows = s[5]});
    }
}

TEST(gradients_are_right_when_dy_is_said_to_be_sparse)
{
    for (size_t i = 0; i < 90; i++) {
        fm_conv c = draw_conv();
        c.in_channels = trial_draw(3, 40);
        c.out_channels = trial_draw(1, 6);
        c.sparse_dy = true;
        try_conv(c);
    }

    /* in_channels, height, width, out_channels, kernel, stride, pad, rows */
    static const size_t shapes[][8] = {
        {6, 12, 12, 16, 5, 1, 0, 32}, {32, 12, 12, 9, 5, 1, 0, 3}, {17, 40, 30, 3, 3, 1, 1, 2},
        {20, 31, 70, 2, 3, 2, 1, 3},  {130, 2, 2, 5, 1, 1, 0, 70}, {48, 4, 4, 40, 3, 1, 1, 21},
    };
    for (size_t i = 0; i < FM_COUNT(shapes); i++) {
        const size_t *s = shapes[i];
        try_conv((fm_conv){s[0], s[1], s[2], s[3], .kernel = s[4], .stride = s[5], .pad = s[6],
                           .rows = s[7], .sparse_dy = true});
    }
}

TEST(scratch_never_shrinks_as_rows_grow)
{
    for (size_t i = 0; i < 200; i++) {
        fm_conv c = draw_conv();
        if (i % 2) {
            c.in_channels = trial_draw(16, 512);
            c.out_channels = trial_draw(16, 512);
            c.kernel = 3;
            c.stride = 1;
        }
        c.sparse_dy = i % 3 == 0;
        c = complete(c);

        for (const fm_kernels *set = trial_sets; set->name; set++) {
            size_t before = 0;
            for (c.rows = 1; c.rows <= 130; c.rows++) {
                assert_in_range(set->products->conv_scratch(&c), before, SIZE_MAX);
                before = set->products->conv_scratch(&c);
            }
        }
    }
}

int try_products(void)
{
    const struct CMUnitTest products[] = {
        trial_test(products_are_right_at_every_edge_of_a_tile),
        trial_test(products_are_right_across_blocks),
        trial_test(the_naive_convolution_matches_a_sum_worked_by_hand),
        trial_test(convolutions_are_right_for_any_kernel_stride_pad_and_batch),
        trial_test(convolutions_are_right_across_blocks),
        trial_test(three_by_three_convolutions_are_right_with_many_channels),
        trial_test(gradients_are_right_when_dy_is_said_to_be_sparse),
        trial_test(scratch_never_shrinks_as_rows_grow),
    };
    return cmocka_run_group_tests(products, NULL, NULL);
}
