/* The seeds are fixed. Tolerances are about four standard errors. */
#include "base/random.h"
#include "tests/support/check.h"

#include <math.h>

enum {
    DRAWS = 60000
};

TEST(the_bits_are_those_of_the_reference_splitmix64)
{
    fm_random random = {.key = 1234567};
    assert_int_equal(fm_random_bits(&random), 6457827717110365317U);
    assert_int_equal(fm_random_bits(&random), 3203168211198807973U);
    assert_int_equal(fm_random_bits(&random), 9817491932198370423U);
    assert_int_equal(fm_random_bits(&(fm_random){0}), 0xe220a8397b1dcdaf);
}

TEST(streams_differ_by_each_key_and_by_the_order_of_keys)
{
    uint64_t firsts[256];
    for (size_t i = 0; i < FM_COUNT(firsts); i++) {
        fm_random random =
            fm_random_stream(i & 3, (fm_purpose)(1 + (i >> 2 & 3)), i >> 4 & 3, i >> 6);
        firsts[i] = fm_random_bits(&random);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_int_not_equal(firsts[i], firsts[earlier]);
    }
}

TEST(a_branch_does_not_depend_on_what_was_drawn)
{
    fm_random random = {.key = 5};
    fm_random before = fm_random_branch(random, 3);
    fm_random_bits(&random);
    fm_random after = fm_random_branch(random, 3);
    assert_int_equal(fm_random_bits(&before), fm_random_bits(&after));
}

static void assert_even(const size_t *counts, size_t cells)
{
    const double mean = (double)DRAWS / (double)cells;
    for (size_t i = 0; i < cells; i++)
        assert_near((double)counts[i], mean, 4 * sqrt(mean));
}

TEST(below_is_unbiased_even_for_a_huge_bound)
{
    fm_random random = {.key = 1};
    size_t small[7] = {0};
    size_t thirds[3] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        small[fm_random_below(&random, 7)]++;
        thirds[fm_random_below(&random, (size_t)3 << 62) >> 62]++;
    }
    assert_even(small, 7);
    assert_even(thirds, 3);
}

TEST(uniform_draws_and_fills_cover_their_range_evenly)
{
    static float values[DRAWS + 2];
    fm_random random = {.key = 2};
    fm_random_fill(values, &random, DRAWS + 1, 15, 5);
    assert_near(values[DRAWS], 15, 5);
    assert_near(values[DRAWS + 1], 0, 0);

    size_t drawn[10] = {0};
    size_t neighbours[4] = {0};
    size_t filled[10] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        require(values[i] >= 10 && values[i] < 20);
        filled[(size_t)values[i] - 10]++;
        neighbours[2 * (values[i] > 15) + (values[i + 1] > 15)]++;
        drawn[(size_t)(10 * fm_random_uniform(&random))]++;
    }
    assert_even(drawn, 10);
    assert_even(filled, 10);
    assert_even(neighbours, 4);
}

TEST(normal_draws_have_the_first_four_moments)
{
    fm_random random = {.key = 3};
    double moments[4] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        const double x = fm_random_normal(&random);
        for (size_t n = 0; n < 4; n++)
            moments[n] += pow(x, (double)n + 1) / DRAWS;
    }
    assert_near(moments[0], 0, 0.017);
    assert_near(moments[1], 1, 0.024);
    assert_near(moments[2], 0, 0.064);
    assert_near(moments[3], 3, 0.16);
}

TEST(gamma_draws_have_their_shape_as_mean_and_variance)
{
    static const double shapes[] = {0.05, 0.5, 1, 2.5, 100};
    fm_random random = {.key = 4};

    for (const double *shape = shapes; shape < shapes + FM_COUNT(shapes); shape++) {
        double mean = 0;
        double variance = 0;
        for (size_t i = 0; i < DRAWS; i++) {
            const double x = exp(fm_random_log_gamma(&random, *shape));
            mean += x / DRAWS;
            variance += pow(x - *shape, 2) / DRAWS;
        }
        assert_near(mean, *shape, 4 * sqrt(*shape / DRAWS));
        assert_near(variance, *shape, 4 * sqrt((2 * *shape + 6) * *shape / DRAWS));
    }
}

TEST(the_logarithm_of_a_tiny_gamma_draw_does_not_underflow)
{
    fm_random random = {.key = 5};
    double mean = 0;
    for (size_t i = 0; i < DRAWS; i++)
        mean += fm_random_log_gamma(&random, 1e-6) / DRAWS;
    assert_near(mean, -1e6, 4e6 / sqrt(DRAWS));
}

/* Numbers the ordered pairs of distinct numbers below `bound`. */
static size_t pair_number(const uint32_t *pair, size_t bound)
{
    require(pair[0] != pair[1] && pair[0] < bound && pair[1] < bound);
    return pair[0] * (bound - 1) + pair[1] - (pair[1] > pair[0]);
}

TEST(a_shuffle_makes_every_order_equally_likely)
{
    fm_random random = {.key = 6};
    size_t orders[6] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        uint32_t items[] = {0, 1, 2};
        fm_random_shuffle(&random, items, 3);
        orders[pair_number(items, 3)]++;
    }
    assert_even(orders, 6);
}

TEST(choose_makes_every_ordered_choice_equally_likely)
{
    fm_random random = {.key = 7};
    size_t pairs[10 * 9] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        uint32_t chosen[2];
        assert_ok(fm_random_choose(chosen, &random, 2, 10, &check_error));
        pairs[pair_number(chosen, 10)]++;
    }
    assert_even(pairs, FM_COUNT(pairs));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bits_are_those_of_the_reference_splitmix64),
        cmocka_unit_test(streams_differ_by_each_key_and_by_the_order_of_keys),
        cmocka_unit_test(a_branch_does_not_depend_on_what_was_drawn),
        cmocka_unit_test(below_is_unbiased_even_for_a_huge_bound),
        cmocka_unit_test(uniform_draws_and_fills_cover_their_range_evenly),
        cmocka_unit_test(normal_draws_have_the_first_four_moments),
        cmocka_unit_test(gamma_draws_have_their_shape_as_mean_and_variance),
        cmocka_unit_test(the_logarithm_of_a_tiny_gamma_draw_does_not_underflow),
        cmocka_unit_test(a_shuffle_makes_every_order_equally_likely),
        cmocka_unit_test(choose_makes_every_ordered_choice_equally_likely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
