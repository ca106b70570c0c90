#include "data/schema.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <string.h>

static const fm_data_settings BOTH = {.source = "a-images", .test = "b-images"};

/* Rows of 2 pixels. Each character of `labels` is the label of one. */
static void write_part(const char *part, const char *pixels, const char *labels)
{
    write_idx(fm_phrase_of("%s-images", part).text, (const size_t[]){strlen(pixels) / 2, 2}, 2,
              (const uint8_t *)pixels);
    write_idx(fm_phrase_of("%s-labels", part).text, (const size_t[]){strlen(labels)}, 1,
              (const uint8_t *)labels);
}

static fm_status load(fm_data_settings settings)
{
    FM_OWNED(fm_data) *data = NULL;
    return fm_data_load(&data, &settings, &check_error);
}

TEST(classes_are_sorted_as_numbers_and_include_rows_past_the_limits)
{
    write_part("a", "aabbccdd", "\144\11\144\12");
    write_part("b", "eeff", "\12\2");

    FM_OWNED(fm_data) *data = NULL;
    const fm_data_settings settings = {BOTH.source, BOTH.test, .limit = 2, .test_limit = 1};
    assert_ok(fm_data_load(&data, &settings, &check_error));
    assert_memory_equal(data->train.values, "aabb", 4);
    assert_memory_equal(data->train.labels, ((const uint32_t[]){3, 1}), 2 * sizeof(uint32_t));
    assert_int_equal(data->test.labels[0], 2);

    FM_OWNED(json_t) *described = fm_schema_write(data);
    FM_OWNED(json_t) *wanted =
        specimen_json("{'input': '2', 'pixels': true, 'train_rows': 2,"
                      " 'test_rows': 1, 'classes': ['2', '9', '10', '100']}");
    assert_true(json_equal(described, wanted));
}

TEST(a_limit_past_the_end_keeps_all_rows)
{
    FM_OWNED(fm_data) *data = NULL;
    write_part("a", "aabb", "01");
    assert_ok(fm_data_load(&data, &(fm_data_settings){"a-images", .limit = 9}, &check_error));
    assert_int_equal(data->train.rows, 2);
    assert_int_equal(data->test.rows, 0);
}

TEST(labels_must_be_one_whole_number_for_each_row)
{
    const fm_data_settings settings = {.source = "a-images", .limit = 1};
    write_part("a", "aabb", "012");
    assert_refused(load(settings), "a-images has 2 rows, but a-labels has 3 labels");

    write_idx("a-labels", (const size_t[]){2, 2}, 2, (const uint8_t[]){0, 1, 1, 0});
    assert_refused(load(settings), "a-labels: expected one label a row");

    write_bytes("a-labels", (fm_bytes){"\0\0\x09\1\0\0\0\2\1\xff", 10});
    assert_ok(load(settings));
    write_bytes("a-labels", (fm_bytes){"\0\0\x0d\1\0\0\0\2\x3f\xc0\0\0\0\0\0\0", 16});
    assert_refused(load(settings), "row 1 has the label 1.5");
    write_bytes("a-labels", (fm_bytes){"\0\0\x0c\1\0\0\0\2\1\0\0\0\0\0\0\0", 16});
    assert_refused(load(settings), "a-labels: row 1 has the label 16777216");

    write_part("a", "aabb", "77");
    assert_refused(load(settings), "all rows have one label");
}

TEST(test_rows_must_be_like_the_training_rows)
{
    write_part("a", "aabb", "01");
    write_part("b", "cc", "0");
    write_idx("b-images", (const size_t[]){1, 1, 2}, 3, (const uint8_t *)"cc");
    assert_refused(load(BOTH), "b-images has rows of 1x1x2, but the training rows are 2");

    write_bytes("b-images", (fm_bytes){"\0\0\x09\2\0\0\0\1\0\0\0\2xy", 14});
    assert_refused(load(BOTH), "their scales differ");
}

static fm_digest hash_of(fm_data_settings settings)
{
    fm_digest digest;
    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &settings, &check_error));
    assert_ok(fm_data_hash(&digest, data, &check_error));
    return digest;
}

TEST(the_hash_follows_every_pixel_and_label)
{
    static const char *const variants[][4] = {
        {"aabb", "01", "cc", "0"}, {"aabx", "01", "cc", "0"}, {"aabb", "10", "cc", "0"},
        {"aabb", "01", "cx", "0"}, {"aabb", "01", "cc", "1"}, {"aa", "0", "bbcc", "10"},
    };
    fm_digest digests[FM_COUNT(variants)];

    for (size_t i = 0; i < FM_COUNT(variants); i++) {
        write_part("a", variants[i][0], variants[i][1]);
        write_part("b", variants[i][2], variants[i][3]);
        digests[i] = hash_of(BOTH);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(digests[i].hex, digests[earlier].hex);
    }
}

TEST(the_hash_ignores_packing_names_and_rows_past_the_limit)
{
    write_part("a", "aabb", "01");
    write_idx("c-images.gz", (const size_t[]){3, 2}, 2, (const uint8_t *)"aabbcc");
    write_idx("c-labels.gz", (const size_t[]){3}, 1, (const uint8_t *)"011");

    const fm_digest plain = hash_of((fm_data_settings){.source = "a-images"});
    const fm_digest packed = hash_of((fm_data_settings){"c-images.gz", .limit = 2});
    assert_string_equal(plain.hex, packed.hex);
}

TEST(a_schema_is_read_whole_or_refused)
{
    fm_schema schema;
    FM_OWNED(json_t) *object =
        specimen_json("{'input': '3x2x1', 'pixels': false, 'classes': ['0', '1']}");
    assert_ok(fm_schema_read(&schema, object, &check_error));
    assert_true(fm_shape_equal(schema.input, fm_shape_image(3, 2, 1)));
    assert_int_equal(schema.encoding, FM_FLOATS);
    assert_int_equal(schema.classes, 2);

    json_object_del(object, "pixels");
    assert_refused(fm_schema_read(&schema, object, &check_error), "damaged");
}

static fm_status load_rotated(fm_data **data, const char *keys)
{
    FM_OWNED(fm_arena) arena = {0};
    FM_OWNED(fm_buffer) text = {0};
    fm_data_settings settings = {0};
    fm_buffer_print(
        &text, "{'source': 'a-images', 'test': 'b-images', 'partition': {'kind': 'rotated', %s}}",
        keys);
    FM_TRY(specimen_options(&settings, fm_data_options, &arena, fm_buffer_text(&text)));
    return fm_data_load(data, &settings, &check_error);
}

TEST(rotated_turns_each_domain_and_the_test_set_by_its_own_angle)
{
    static const uint8_t image[] = {10, 20, 30, 40, 50, 60, 70, 80, 250};
    static const uint8_t by_90[] = {30, 60, 250, 20, 50, 80, 10, 40, 70};
    static const uint8_t by_30[] = {10, 29, 31, 26, 50, 143, 32, 71, 90}; /* scipy.ndimage.rotate */

    uint8_t three[3][9];
    for (size_t i = 0; i < 3; i++)
        memcpy(three[i], image, 9);
    for (const char *part = "ab"; *part; part++) {
        write_idx(fm_phrase_of("%c-images", *part).text, (const size_t[]){3, 3, 3}, 3,
                  (const uint8_t *)three);
        write_idx(fm_phrase_of("%c-labels", *part).text, (const size_t[]){3}, 1,
                  (const uint8_t[]){0, 1, 1});
    }

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(load_rotated(&data, "'angles': [0, 90], 'test': [30]"));
    for (size_t row = 0; row < 3; row++) {
        assert_memory_equal((uint8_t *)data->train.values + 9 * row, row == 1 ? by_90 : image, 9);
        assert_memory_equal((uint8_t *)data->test.values + 9 * row, by_30, 9);
    }

    assert_refused(load_rotated(&data, "'angles': []"), "give one for each domain");
    write_part("a", "aabb", "\1\2");
    write_part("b", "aabb", "\1\2");
    assert_refused(load_rotated(&data, "'angles': [0]"), "only images");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(rotated_turns_each_domain_and_the_test_set_by_its_own_angle),
        sandboxed(classes_are_sorted_as_numbers_and_include_rows_past_the_limits),
        sandboxed(a_limit_past_the_end_keeps_all_rows),
        sandboxed(labels_must_be_one_whole_number_for_each_row),
        sandboxed(test_rows_must_be_like_the_training_rows),
        sandboxed(the_hash_follows_every_pixel_and_label),
        sandboxed(the_hash_ignores_packing_names_and_rows_past_the_limit),
        sandboxed(a_schema_is_read_whole_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
