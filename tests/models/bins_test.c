/* Bins, histograms and first scores, by values that are worked out by hand. */
#include "models/trees/histogram.h"
#include "models/trees/prior.h"
#include "tests/support/check.h"

#include <float.h>
#include <string.h>

/* Of one column, whose values are dealt to so many nodes. */
static fm_feature feature_of(const float *values, size_t rows, size_t nodes, size_t bins,
                             bool is_categorical)
{
    FM_OWNED(fm_sketch) sketch = {0};
    FM_OWNED(fm_tallier) tallier = {0};
    while (!fm_sketch_is_done(&sketch)) {
        FM_OWNED(fm_buffer) question = {0};
        fm_sketch_ask(&question, &sketch);

        for (size_t node = nodes; node-- > 0;) {
            FM_OWNED(fm_buffer) answer = {0};
            const size_t first = fm_block_start(rows, nodes, node);
            const fm_inputs own = {values + first, .columns = 1,
                                   .rows = fm_block_start(rows, nodes, node + 1) - first};
            assert_ok(fm_sketch_answer(&answer, &tallier,
                                       &(fm_reader){.rest = fm_buffer_bytes(&question)}, &own, 0, 1,
                                       &check_error));
            fm_sketch_add(&sketch, &(fm_reader){.rest = fm_buffer_bytes(&answer)});
        }
        assert_ok(fm_sketch_close(&sketch, bins, is_categorical, &check_error));
        require(sketch.passes <= 4 + (is_categorical ? rows / 1024 : 0));
    }

    fm_feature feature;
    assert_ok(fm_feature_make(&feature, &sketch, is_categorical,
                              &(fm_boosting){.max_bin = bins, .min_data_in_bin = 1}, &check_error));
    require(fm_feature_is_sound(&feature));
    return feature;
}

TEST(few_values_get_a_bin_each_however_close_or_far)
{
    const float values[] = {1, nextafterf(1, 2), -0.0F, 0, FLT_MAX, -FLT_MAX, NAN, 3};
    const size_t bins[] = {2, 3, 1, 1, 5, 0, 6, 4};
    const fm_feature feature = feature_of(values, FM_COUNT(values), 3, 255, false);
    assert_int_equal(feature.bins, 7);
    for (size_t i = 0; i < FM_COUNT(values); i++)
        assert_int_equal(fm_feature_bin(&feature, values[i]), bins[i]);
}

TEST(many_values_fill_bins_evenly_and_alike_for_any_nodes)
{
    static float values[20000];
    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);

    /* Like dates in seconds, of which a first pass sees one cell; and over many powers of ten. */
    for (int spread = 0; spread < 2; spread++) {
        for (size_t i = 0; i < FM_COUNT(values); i++)
            values[i] = (float)(spread ? exp(9 * fm_random_normal(&random))
                                       : 1.7e9 + 1e6 * fm_random_uniform(&random));

        const fm_feature feature = feature_of(values, FM_COUNT(values), 1, 100, false);
        const fm_feature dealt = feature_of(values, FM_COUNT(values), 13, 100, false);
        assert_memory_equal(&feature, &dealt, sizeof feature);
        assert_in_range(feature.bins, 98, 100);

        size_t counts[100] = {0};
        for (size_t i = 0; i < FM_COUNT(values); i++)
            counts[fm_feature_bin(&feature, values[i])]++;
        for (size_t bin = 0; bin + 1 < feature.bins; bin++)
            assert_in_range(counts[bin], 100, 300);
    }
}

TEST(rare_and_unseen_categories_count_as_missing)
{
    const float values[] = {4, 4, 4, 9, 9, 2, 300, 300, NAN};
    const fm_feature feature = feature_of(values, FM_COUNT(values), 2, 4, true);
    const float asked[] = {4, 9, 300, 2, 5, NAN};
    for (size_t i = 0; i < FM_COUNT(asked); i++)
        assert_int_equal(fm_feature_bin(&feature, asked[i]), fm_min(i, 3));
}

TEST(the_commonest_categories_are_found_among_the_most_that_there_can_be)
{
    enum {
        CATEGORIES = 1 << 16
    };
    static const float common[] = {20001, 40002, CATEGORIES - 1};
    static float values[CATEGORIES + FM_COUNT(common)];
    for (size_t i = 0; i < CATEGORIES; i++)
        values[i] = (float)i;
    memcpy(values + CATEGORIES, common, sizeof common);

    const fm_feature feature = feature_of(values, FM_COUNT(values), 2, 4, true);
    assert_int_equal(feature.bins, 4);
    assert_memory_equal(feature.marks, common, sizeof common);
}

enum {
    ROWS = 300,
    COLUMNS = 2 * FM_BLOCK_COLUMNS + 3,
    BINS = 200,
};

static void assert_sums_arrive(fm_strips strips, fm_leaf_rows leaf, fm_units units)
{
    static fm_sum built[COLUMNS * BINS];
    static fm_sum added[COLUMNS * BINS];
    memset(added, 0, sizeof added);
    fm_histogram_build(built, strips, leaf);

    FM_OWNED(fm_buffer) packed = {0};
    FM_OWNED(fm_buffer) direct = {0};
    assert_ok(fm_histogram_pack(&packed, built, strips, &check_error));
    assert_ok(fm_histogram_pack_leaf(&direct, strips, leaf, &check_error));
    assert_int_equal(direct.size, packed.size);
    assert_memory_equal(direct.data, packed.data, packed.size);
    fm_histogram_add(added, strips, &(fm_reader){.rest = fm_buffer_bytes(&packed)});

    for (const fm_strip *strip = strips.items; strip < strips.items + strips.count; strip++) {
        double gradients[BINS] = {0};
        size_t counts[BINS] = {0};
        const fm_binned_column column = fm_binned_at(leaf.binned, strip->column);
        for (size_t i = 0; i < leaf.count; i++) {
            gradients[column.first[leaf.rows[i] * column.stride]] +=
                leaf.slopes[leaf.rows[i]].gradient;
            counts[column.first[leaf.rows[i] * column.stride]]++;
        }
        for (size_t bin = 0; bin < BINS; bin++) {
            assert_int_equal(fm_sum_count(added[strip->start + bin], units), counts[bin]);
            assert_near(fm_sum_gradient(added[strip->start + bin], units), gradients[bin], 1e-10);
            assert_near(fm_sum_hessian(added[strip->start + bin], units),
                        0.25 * (double)counts[bin], 0);
        }
    }
}

TEST(packed_histograms_carry_the_plain_sums_of_few_or_many_rows_and_columns)
{
    static uint8_t bins[ROWS * COLUMNS];
    static fm_feature features[COLUMNS];
    fm_slope slopes[ROWS];
    uint32_t rows[ROWS];

    fm_random random = fm_random_stream(2, FM_FOR_CHECKING, 0, 0);
    for (size_t i = 0; i < sizeof bins; i++)
        bins[i] = (uint8_t)fm_random_below(&random, BINS);
    for (size_t i = 0; i < COLUMNS; i++)
        features[i].bins = BINS;
    for (uint32_t i = 0; i < ROWS; i++) {
        slopes[i] = (fm_slope){(float)(2 * fm_random_uniform(&random) - 1), 0.25F};
        rows[i] = ROWS - 1 - i;
    }

    const fm_binned binned = {ROWS, COLUMNS, {.data = bins}};
    const fm_units units = fm_units_for(ROWS, (fm_slope){1, 0.25F});
    const size_t counts[] = {0, 1, 40, ROWS};
    for (size_t i = 0; i < 2 * FM_COUNT(counts); i++) {
        FM_OWNED(fm_buffer) strips = {0};
        assert_ok(
            fm_strips_draw(&strips, features, COLUMNS, i % 2 ? 0.5 : 1, random, &check_error));
        assert_sums_arrive(
            fm_strips_in(&strips),
            (fm_leaf_rows){&binned, slopes, fm_rounding_of(units), rows, counts[i / 2]}, units);
    }
}

TEST(the_most_rows_at_the_peak_overflow_no_sum)
{
    const size_t counts[] = {1, 2, 4095, 4096, 8191, 1000000, FM_MOST_BOOSTED_ROWS};
    const fm_slope peak = {nextafterf(-4, 0), nextafterf(8, 0)};
    for (size_t i = 0; i < FM_COUNT(counts); i++) {
        const fm_units units = fm_units_for(counts[i], (fm_slope){-peak.gradient, peak.hessian});
        const fm_sum all = fm_sum_of(peak, fm_rounding_of(units)) * counts[i];
        assert_int_equal(fm_sum_count(all, units), counts[i]);
        assert_near(fm_sum_gradient(all, units) / (double)counts[i], -4, 1e-6);
        assert_near(fm_sum_hessian(all, units) / (double)counts[i], 8, 1e-6);
        assert_true(-(int64_t)all[0] < INT64_C(1) << FM_SUM_BITS);
    }
}

TEST(no_hessian_above_0_is_rounded_to_0)
{
    const fm_units units = fm_units_for(1000000, (fm_slope){1, 0.25F});
    const float shares[] = {0, 1e-9F, 0.5F, 0.6F, 1.4F, 1.6F};
    const double wanted[] = {0, 1, 1, 1, 1, 2};
    for (size_t i = 0; i < FM_COUNT(shares); i++) {
        const fm_slope slope = {1e-30F, shares[i] * (float)units.hessian};
        const fm_sum sum = fm_sum_of(slope, fm_rounding_of(units));
        assert_near(fm_sum_hessian(sum, units), wanted[i] * units.hessian, 0);
        assert_near(fm_sum_gradient(sum, units), 0, 0);
    }
}

TEST(a_mean_label_survives_what_doubles_would_cancel)
{
    const float numbers[] = {3e38F, 6, -3e38F, 0x1p-149F};
    const float weights[] = {1, 2, 1, 0x1p-149F};
    uint32_t labels[FM_COUNT(numbers)];
    memcpy(labels, numbers, sizeof labels);

    fm_exact_sum prior[2] = {0};
    fm_prior_add(prior,
                 &(fm_truth){FM_GOAL_REGRESSION, 1, 4, .labels = labels, .weights = weights});
    assert_near(fm_prior_start(prior, FM_GOAL_REGRESSION, 1, 0), 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_values_get_a_bin_each_however_close_or_far),
        cmocka_unit_test(many_values_fill_bins_evenly_and_alike_for_any_nodes),
        cmocka_unit_test(rare_and_unseen_categories_count_as_missing),
        cmocka_unit_test(the_commonest_categories_are_found_among_the_most_that_there_can_be),
        cmocka_unit_test(packed_histograms_carry_the_plain_sums_of_few_or_many_rows_and_columns),
        cmocka_unit_test(the_most_rows_at_the_peak_overflow_no_sum),
        cmocka_unit_test(no_hessian_above_0_is_rounded_to_0),
        cmocka_unit_test(a_mean_label_survives_what_doubles_would_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
