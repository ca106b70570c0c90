#include "algorithms/batch.h"
#include "tests/support/check.h"

enum {
    FEATURES = 2 * 2 * 3,
    ROWS = 400,
};

/* Three rows of 2x2x3, in which the feature at place n of row r is 100 r + n + 1. */
typedef struct bench {
    uint8_t pixels[3][FEATURES];
    uint32_t labels[3];
    fm_dataset dataset;
    fm_experiment experiment;
    fm_setup setup;
    fm_batch batch;
} bench;

static void bench_open(bench *b, fm_scale normalize, size_t capacity)
{
    for (uint32_t row = 0; row < 3; row++) {
        b->labels[row] = 2 - row;
        for (uint32_t n = 0; n < FEATURES; n++)
            b->pixels[row][n] = (uint8_t)(100 * row + n + 1);
    }

    b->dataset =
        (fm_dataset){3, fm_shape_image(2, 2, 3), FM_PIXELS, b->pixels, .labels = b->labels};
    b->experiment.data.normalize = normalize;
    b->setup = (fm_setup){&b->experiment, .schema = {b->dataset.shape, FM_PIXELS, .classes = 3}};
    assert_ok(fm_kernels_choose(&b->setup.kernels, &check_error));
    assert_ok(fm_batch_open(&b->batch, &b->setup, capacity, &check_error));
}

static void bench_cleanup(bench *b)
{
    fm_batch_cleanup(&b->batch);
}

/* Augments row 0 many times, and counts the results that are `wanted`, as stored pixels. */
static double share_like(fm_augmentation augment, const int wanted[FEATURES])
{
    static const uint32_t row_zero[ROWS] = {0};
    FM_OWNED(bench) b = {0};
    bench_open(&b, (fm_scale){.mean = 1, .std = 1.0 / 255}, ROWS);
    fm_batch_fill(&b.batch, (fm_rows){&b.dataset, row_zero, ROWS}, 0, &augment,
                  fm_random_stream(1, FM_FOR_CHECKING, 0, 0));

    double count = 0;
    for (size_t row = 0; row < ROWS; row++) {
        bool same = true;
        for (size_t n = 0; n < FEATURES; n++)
            same &= lroundf(b.batch.input[n * ROWS + row]) + 255 == wanted[n];
        count += same;
    }
    return count / ROWS;
}

static const int PLAIN[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
static const int MIRRORED[] = {3, 2, 1, 6, 5, 4, 9, 8, 7, 12, 11, 10};

TEST(pixels_are_scaled_then_normalised_and_laid_out_by_feature)
{
    FM_OWNED(bench) b = {0};
    bench_open(&b, (fm_scale){.mean = 0.5, .std = 0.25}, 2);
    fm_batch_fill(&b.batch, (fm_rows){&b.dataset, (const uint32_t[]){2, 0, 1}, 3}, 0, NULL,
                  (fm_random){0});

    assert_int_equal(b.batch.rows, 2);
    assert_memory_equal(b.batch.labels, ((const uint32_t[]){0, 2}), 2 * sizeof(uint32_t));
    for (size_t n = 0; n < FEATURES; n++) {
        assert_near(b.batch.input[2 * n], (((double)n + 201) / 255 - 0.5) / 0.25, 1e-6);
        assert_near(b.batch.input[2 * n + 1], (((double)n + 1) / 255 - 0.5) / 0.25, 1e-6);
    }
}

TEST(a_last_batch_is_as_short_as_its_rows)
{
    FM_OWNED(bench) b = {0};
    bench_open(&b, (fm_scale){.std = 1}, 2);
    fm_batch_fill(&b.batch, (fm_rows){&b.dataset, NULL, 3}, 2, NULL, (fm_random){0});

    assert_int_equal(b.batch.rows, 1);
    assert_near(b.batch.input[3], 204.0 / 255, 1e-6);
}

TEST(a_flip_mirrors_half_of_the_rows)
{
    const fm_augmentation flip = {.flip = true};
    assert_near(share_like(flip, MIRRORED), 0.5, 0.1);
    assert_near(share_like(flip, MIRRORED) + share_like(flip, PLAIN), 1, 1e-12);
}

TEST(a_crop_shifts_all_channels_alike_and_pads_with_black)
{
    const fm_augmentation crop = {.crop = 1};
    const int down_and_right[] = {0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 7, 8};
    const int up_and_left[] = {5, 6, 0, 0, 0, 0, 11, 12, 0, 0, 0, 0};

    assert_near(share_like(crop, PLAIN), 1.0 / 9, 0.06);
    assert_near(share_like(crop, down_and_right), 1.0 / 9, 0.06);
    assert_near(share_like(crop, up_and_left), 1.0 / 9, 0.06);
    assert_near(share_like(crop, MIRRORED), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pixels_are_scaled_then_normalised_and_laid_out_by_feature),
        cmocka_unit_test(a_last_batch_is_as_short_as_its_rows),
        cmocka_unit_test(a_flip_mirrors_half_of_the_rows),
        cmocka_unit_test(a_crop_shifts_all_channels_alike_and_pads_with_black),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
