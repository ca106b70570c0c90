/* The files come from NumPy: tests/fixtures/make_npz.py says what is in them. */
#include "base/file.h"
#include "data/schema.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <string.h>
#include <unistd.h>

/* Lasts until the next call. */
static const char *fixture(const char *name)
{
    static char path[4096];
    snprintf(path, sizeof path, "%s/tests/fixtures/npz/%s.npz", FM_TEST_SOURCE, name);
    return path;
}

static fm_data *own(const char *name)
{
    fm_data *data;
    assert_ok(fm_data_probe(fixture(name), &check_error));
    assert_ok(fm_data_load_own(&data, fixture(name), &(fm_data_settings){0}, NULL, &check_error));
    return data;
}

static fm_status load(const char *path)
{
    FM_OWNED(fm_data) *data = NULL;
    return fm_data_load(&data, &(fm_data_settings){.source = path}, &check_error);
}

static void assert_counts_up(const fm_dataset *dataset, double first, double step)
{
    for (size_t i = 0; i < dataset->rows * fm_shape_size(dataset->shape); i++) {
        const float value = dataset->encoding == FM_PIXELS ? (float)((uint8_t *)dataset->values)[i]
                                                           : ((float *)dataset->values)[i];
        assert_near(value, first + step * (double)i, 0);
    }
}

static void assert_labels(const fm_data *data, const char *first, const char *second,
                          const char *third)
{
    assert_int_equal(data->train.rows, 3);
    assert_string_equal(data->class_names[data->train.labels[0]].text, first);
    assert_string_equal(data->class_names[data->train.labels[1]].text, second);
    assert_string_equal(data->class_names[data->train.labels[2]].text, third);
}

static void assert_usual(const char *name, const char *shape, fm_encoding encoding, double first,
                         double step)
{
    FM_OWNED(fm_data) *data = own(name);
    assert_string_equal(fm_shape_text(data->train.shape).text, shape);
    assert_int_equal(data->train.encoding, encoding);
    assert_counts_up(&data->train, first, step);
    assert_labels(data, "7", "2", "7");
    assert_int_equal(data->classes, 2);
    assert_int_equal(data->test.rows, 0);
}

TEST(packing_order_version_and_names_change_nothing)
{
    static const char *const names[] = {"plain",   "deflated", "fortran", "versions", "zip64",
                                        "capital", "sklearn",  "unnamed", "keras"};
    for (size_t i = 0; i < FM_COUNT(names); i++)
        assert_usual(names[i], "2x3x4", FM_PIXELS, 0, 1);
}

TEST(two_dimensions_are_flat_rows_and_three_are_images_of_one_channel)
{
    assert_usual("flat", "24", FM_PIXELS, 0, 1);
    assert_usual("grey", "1x6x4", FM_PIXELS, 0, 1);
}

TEST(images_with_their_channels_last_get_them_first)
{
    assert_usual("channels-last", "3x5x5", FM_PIXELS, 0, 1);
    assert_usual("channels-last-fortran", "3x5x5", FM_FLOATS, 0, 1);
}

TEST(every_type_but_uint8_becomes_floats_of_the_same_value)
{
    assert_usual("i1", "2x3x4", FM_FLOATS, -36, 1);
    assert_usual("i2-big", "2x3x4", FM_FLOATS, -36, 1);
    assert_usual("i8", "2x3x4", FM_FLOATS, -36, 1);
    assert_usual("u4", "2x3x4", FM_FLOATS, 0, 1);
    assert_usual("f2", "2x3x4", FM_FLOATS, -9, 0.25);
    assert_usual("f4", "2x3x4", FM_FLOATS, -9, 0.25);
    assert_usual("f4-big", "2x3x4", FM_FLOATS, -9, 0.25);
    assert_usual("f8-fortran", "2x3x4", FM_FLOATS, -9, 0.25);
}

TEST(labels_may_be_bools_negative_or_texts)
{
    FM_OWNED(fm_data) *bools = own("bools");
    assert_labels(bools, "1", "0", "1");
    assert_memory_equal(bools->train.values, ((const float[]){0, 1, 0}), 3 * sizeof(float));

    FM_OWNED(fm_data) *negative = own("negative");
    assert_labels(negative, "-1", "-9223372036854775808", "9223372036854775807");
    assert_memory_equal(negative->train.labels, ((const uint32_t[]){1, 0, 2}), 12);

    FM_OWNED(fm_data) *words = own("words");
    assert_labels(words, "é猫🐈", "a,\"b\"", "10");
    assert_memory_equal(words->train.labels, ((const uint32_t[]){2, 1, 0}), 12);
}

TEST(a_limit_keeps_the_first_rows_in_either_order)
{
    static const char *const names[] = {"deflated", "fortran", "u4"};
    for (size_t i = 0; i < FM_COUNT(names); i++) {
        FM_OWNED(fm_data) *data = NULL;
        assert_ok(
            fm_data_load(&data, &(fm_data_settings){fixture(names[i]), .limit = 1}, &check_error));
        assert_int_equal(data->train.rows, 1);
        assert_int_equal(data->classes, 2);
        assert_counts_up(&data->train, 0, 1);
    }
}

TEST(a_file_may_bring_its_own_test_set)
{
    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &(fm_data_settings){.source = fixture("keras")}, &check_error));
    assert_int_equal(data->train.rows, 3);
    assert_int_equal(data->test.rows, 2);
    assert_counts_up(&data->test, 24, 1);
    assert_string_equal(data->class_names[data->test.labels[1]].text, "9");

    FM_OWNED(fm_data) *asked = NULL;
    assert_ok(fm_data_load_test(&asked, &(fm_data_settings){.source = fixture("keras")}, NULL, NULL,
                                &check_error));
    assert_int_equal(asked->test.rows, 2);
}

TEST(weights_beside_a_file_with_both_parts_are_for_its_training_rows)
{
    require(symlink(fixture("keras"), "both.npz") == 0);
    write_text("both.npz.weight", "2\n3\n4\n");

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &(fm_data_settings){.source = "both.npz"}, &check_error));
    assert_memory_equal(data->train.weights, ((const float[]){2, 3, 4}), 3 * sizeof(float));
    assert_null(data->test.weights);
}

TEST(only_a_node_may_have_no_rows)
{
    FM_OWNED(fm_data) *data = own("empty");
    FM_OWNED(json_t) *described = fm_schema_write(data);
    FM_OWNED(json_t) *wanted = specimen_json(
        "{'input': '2x3x4', 'pixels': true, 'classes': [], 'train_rows': 0, 'test_rows': 0}");
    assert_true(json_equal(described, wanted));
    assert_refused(load(fixture("empty")), "empty.npz has no rows");
}

TEST(only_rows_to_predict_need_no_labels)
{
    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load_test(&data, &(fm_data_settings){.source = fixture("unlabelled")}, NULL,
                                NULL, &check_error));
    assert_int_equal(data->test.rows, 3);
    assert_counts_up(&data->test, 0, 1);
    assert_refused(load(fixture("unlabelled")), "expected the arrays x and y, and found rows;");
}

TEST(what_cannot_be_read_is_refused_with_file_and_cause)
{
    static const char *const cases[][2] = {
        {"unknown", "expected the arrays x and y, and found a, b;"},
        {"pickled", "array y: it holds pickled Python objects"},
        {"complex", "array x: its dtype <c8 cannot be read"},
        {"fields", "array x: it has named fields"},
        {"rank5", "array x: it has 5 dimensions"},
        {"channels-unclear", "array x: its rows of 5x5x4 seem to have channels last"},
        {"one-hot", "array y: expected one label a row, and found 3"},
        {"short", "array x has 3 rows, but array y has 2 labels"},
        {"nan", "array x: row 2 holds nan"},
        {"huge", "array x: row 3 holds 1e+39"},
        {"fraction", "array y: row 1 has the label 3.5"},
        {"escape", "array y: the label of row 3: a class name must be UTF-8 without control"},
        {"lying-header", "array x: its header promises 72,000,000,000 bytes"},
        {"overfull", "array x: it unpacks to more than it claims"},
        {"lying-size", "array x: it claims 3"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_refused(load(fixture(cases[i][0])),
                       fm_phrase_of("%s.npz: %s", cases[i][0], cases[i][1]).text);
}

TEST(a_file_is_known_by_its_content_whatever_its_name)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, fixture("plain"), SIZE_MAX, &check_error));
    write_bytes("rows.bin", fm_buffer_bytes(&file));
    assert_ok(load("rows.bin"));

    write_text("rows.npz", "x,y\n1,2\n");
    assert_refused(load("rows.npz"), "rows.npz: it is cut off, or not a file from numpy.savez");
}

TEST(damage_past_the_limit_is_found_by_the_checksum)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, fixture("plain"), SIZE_MAX, &check_error));
    char *last_row = memmem(file.data, file.size, "\100\101\102", 3);
    require(last_row);
    *last_row = 0;
    write_bytes("bad.npz", fm_buffer_bytes(&file));

    FM_OWNED(fm_data) *data = NULL;
    assert_refused(fm_data_load(&data, &(fm_data_settings){"bad.npz", .limit = 1}, &check_error),
                   "bad.npz: array x: it is damaged: its checksum is wrong");
}

static void assert_never_misread(const char *name)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, fixture(name), SIZE_MAX, &check_error));

    for (size_t at = 0; at < file.size; at++) {
        write_bytes("bad.npz", (fm_bytes){file.data, at});
        assert_refused(load("bad.npz"), "bad.npz: ");

        ((uint8_t *)file.data)[at] ^= 0x11;
        write_bytes("bad.npz", fm_buffer_bytes(&file));
        ((uint8_t *)file.data)[at] ^= 0x11;

        FM_OWNED(fm_data) *data = NULL;
        const fm_status status =
            fm_data_load(&data, &(fm_data_settings){.source = "bad.npz"}, &check_error);
        if (status != FM_OK) {
            assert_refused(status, "bad.npz: ");
        } else {
            assert_counts_up(&data->train, 0, 1);
            assert_labels(data, "7", "2", "7");
        }
    }
}

TEST(a_file_that_is_cut_or_changed_anywhere_is_never_misread)
{
    assert_never_misread("zip64");
    assert_never_misread("deflated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(packing_order_version_and_names_change_nothing),
        sandboxed(two_dimensions_are_flat_rows_and_three_are_images_of_one_channel),
        sandboxed(images_with_their_channels_last_get_them_first),
        sandboxed(every_type_but_uint8_becomes_floats_of_the_same_value),
        sandboxed(labels_may_be_bools_negative_or_texts),
        sandboxed(a_limit_keeps_the_first_rows_in_either_order),
        sandboxed(a_file_may_bring_its_own_test_set),
        sandboxed(weights_beside_a_file_with_both_parts_are_for_its_training_rows),
        sandboxed(only_a_node_may_have_no_rows),
        sandboxed(only_rows_to_predict_need_no_labels),
        sandboxed(what_cannot_be_read_is_refused_with_file_and_cause),
        sandboxed(a_file_is_known_by_its_content_whatever_its_name),
        sandboxed(damage_past_the_limit_is_found_by_the_checksum),
        sandboxed(a_file_that_is_cut_or_changed_anywhere_is_never_misread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
