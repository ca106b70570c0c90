#include "algorithms/mean.h"
#include "tests/support/check.h"

#include <string.h>

/* Weights that are cut into several spans, and running statistics. */
enum {
    WEIGHTS = 70001,
    STATISTICS_AT = 70016,
    SIZE = STATISTICS_AT + 16,
    UPDATES = 5,
};

static const fm_tensor tensors[] = {
    {"0.weight", .size = WEIGHTS},
    {"1.running_var", .offset = STATISTICS_AT, .size = 5, .statistic = true},
};

static const fm_network network = {.tensors = tensors, .tensor_count = 2, .size = SIZE};

typedef struct flat_model {
    _Alignas(FM_ALIGNMENT) float values[SIZE];
} flat_model;

static flat_model old;
static flat_model updates[UPDATES];
static flat_model merged;
static flat_model merged_again;

static const size_t IN_ORDER[UPDATES] = {0, 1, 2, 3, 4};
static const size_t ROWS[UPDATES] = {3, 1000, 17, 1, 250};

static void draw(flat_model *model, size_t number, float variance)
{
    fm_random random = fm_random_stream(number, FM_FOR_CHECKING, 0, 0);
    fm_random_fill(model->values, &random, WEIGHTS, 0, powf(10, 2 - (float)number));
    fm_random_fill(model->values + STATISTICS_AT, &random, 5, variance, variance);
}

static void draw_all(float variance)
{
    draw(&old, 3, 1);
    for (size_t i = 0; i < UPDATES; i++)
        draw(&updates[i], i, variance);
}

static fm_rejection add(fm_mean *mean, const flat_model *update, size_t weight)
{
    fm_rejection rejection = {0};
    if (fm_mean_admits(mean, &rejection, update->values))
        fm_mean_add(mean, update->values, weight, 1);
    return rejection;
}

typedef struct merger {
    fm_kernels kernels;
    fm_pool *pool;
    fm_arena arena;
    fm_sharing sharing;
    fm_mean *mean;
} merger;

static void merger_open(merger *m, const char *kernels, size_t threads)
{
    assert_ok(kernels ? fm_kernels_find(&m->kernels, kernels, &check_error)
                      : fm_kernels_choose(&m->kernels, &check_error));
    assert_ok(fm_pool_create(&m->pool, threads, &check_error));
    assert_ok(fm_sharing_make(&m->sharing, &m->arena, &network, &(fm_plan){0}, &check_error));
    assert_ok(fm_mean_create(&m->mean, &m->sharing, &m->kernels, m->pool, &check_error));
}

static void merger_cleanup(merger *m)
{
    fm_mean_destroy(m->mean);
    fm_arena_cleanup(&m->arena);
    fm_pool_destroy(m->pool);
}

static void finish(flat_model *model, const merger *m, size_t weight)
{
    static double step[FM_SPAN_FLOATS];
    for (size_t index = 0; index < m->sharing.span_count; index++) {
        const fm_span span = m->sharing.spans[index];
        fm_mean_read(step, m->mean, index, (double)weight);
        for (size_t i = 0; i < span.count; i++)
            model->values[span.offset + i] = (float)(model->values[span.offset + i] + step[i]);
    }
}

static void merge(flat_model *out, const merger *m, const size_t *order, const size_t *rows)
{
    size_t largest = 0;
    size_t total = 0;
    for (size_t i = 0; i < UPDATES; i++) {
        largest = fm_max(largest, rows[i]);
        total += rows[i];
    }

    *out = old;
    fm_mean_start(m->mean, out->values, largest, total);
    for (size_t i = 0; i < UPDATES; i++)
        assert_string_equal(add(m->mean, &updates[order[i]], rows[order[i]]).reason, "");
    finish(out, m, total);
}

/* To a float's last bit, or near zero, to `grain`. */
static void assert_exact_mean(const size_t *rows, double grain)
{
    FM_OWNED(merger) m = {0};
    merger_open(&m, NULL, 1);
    merge(&merged, &m, IN_ORDER, rows);

    for (size_t at = 0; at < SIZE; at++) {
        double sum = 0;
        double total = 0;
        for (size_t i = 0; i < UPDATES; i++) {
            sum += (double)updates[i].values[at] * (double)rows[i];
            total += (double)rows[i];
        }
        assert_near(merged.values[at], sum / total, fabs(sum / total) * 0x1p-23 + grain);
    }
}

TEST(it_agrees_with_a_mean_in_double_precision)
{
    draw_all(1);
    assert_exact_mean(ROWS, 1e-10);
}

TEST(there_is_room_for_huge_row_counts_and_variances)
{
    draw_all(1e6F);
    assert_exact_mean((const size_t[]){4000000000, 1, 4000000000, 123456789, 2}, 1e-10);
}

TEST(neither_order_nor_threads_change_a_bit)
{
    FM_OWNED(merger) alone = {0};
    FM_OWNED(merger) together = {0};
    merger_open(&alone, NULL, 1);
    merger_open(&together, NULL, 3);
    draw_all(1);
    merge(&merged, &alone, IN_ORDER, ROWS);

    static const size_t orders[][UPDATES] = {{4, 3, 2, 1, 0}, {2, 0, 4, 1, 3}, {1, 4, 0, 3, 2}};
    for (size_t i = 0; i < FM_COUNT(orders); i++) {
        merge(&merged_again, &together, orders[i], ROWS);
        assert_memory_equal(&merged_again, &merged, sizeof merged);
    }
}

TEST(every_kernel_set_gives_the_same_bits)
{
    FM_OWNED(merger) naive = {0};
    merger_open(&naive, "naive", 1);
    draw_all(1);
    merge(&merged, &naive, IN_ORDER, ROWS);

    for (size_t i = 0; fm_kernels_name(i); i++) {
        FM_OWNED(merger) m = {0};
        if (fm_kernels_find(&m.kernels, fm_kernels_name(i), &check_error) != FM_OK)
            continue;

        merger_open(&m, fm_kernels_name(i), 1);
        merge(&merged_again, &m, IN_ORDER, ROWS);
        assert_memory_equal(&merged_again, &merged, sizeof merged);
    }
}

TEST(a_rejected_update_is_named_and_leaves_no_trace)
{
    static const struct {
        size_t at;
        float value;
        const char *tensor;
        const char *reason;
    } flaws[] = {
        {0, NAN, "0.weight", "not finite"},
        {WEIGHTS - 1, -INFINITY, "0.weight", "not finite"},
        {WEIGHTS - 1, 5000, "0.weight", "out of range"},
        {STATISTICS_AT + 4, NAN, "1.running_var", "not finite"},
        {STATISTICS_AT + 4, 1e30F, "1.running_var", "out of range"},
        {STATISTICS_AT + 4, -1, "1.running_var", "a variance below 0"},
    };
    FM_OWNED(merger) m = {0};
    merger_open(&m, NULL, 2);

    for (size_t i = 0; i < FM_COUNT(flaws); i++) {
        draw_all(1);
        updates[1].values[flaws[i].at] = flaws[i].value;
        merged = old;
        fm_mean_start(m.mean, merged.values, 1, 2);

        const fm_rejection rejection = add(m.mean, &updates[1], 1);
        assert_string_equal(rejection.tensor, flaws[i].tensor);
        assert_contains(rejection.reason, flaws[i].reason);

        add(m.mean, &old, 1);
        finish(&merged, &m, 1);
        assert_memory_equal(&merged, &old, sizeof old);
    }
}

TEST(a_factor_shrinks_the_change_of_parameters_and_not_of_statistics)
{
    FM_OWNED(merger) m = {0};
    merger_open(&m, NULL, 1);
    merged = updates[0] = (flat_model){0};
    updates[0].values[0] = updates[0].values[STATISTICS_AT] = 8;

    fm_mean_start(m.mean, merged.values, 1, 1);
    fm_mean_add(m.mean, updates[0].values, 1, 0.25);
    finish(&merged, &m, 1);
    assert_near(merged.values[0], 2, 0);
    assert_near(merged.values[STATISTICS_AT], 8, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_mean_in_double_precision),
        cmocka_unit_test(there_is_room_for_huge_row_counts_and_variances),
        cmocka_unit_test(neither_order_nor_threads_change_a_bit),
        cmocka_unit_test(every_kernel_set_gives_the_same_bits),
        cmocka_unit_test(a_rejected_update_is_named_and_leaves_no_trace),
        cmocka_unit_test(a_factor_shrinks_the_change_of_parameters_and_not_of_statistics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
