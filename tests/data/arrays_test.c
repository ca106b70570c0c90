/* Lone .npy files, from NumPy (see tests/fixtures/make_npz.py), CIFAR's batches, and EMNIST. */
#include "base/file.h"
#include "data/data.h"
#include "tests/support/sandbox.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void copy_array(const char *name, const char *to)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&path, "%s/tests/fixtures/npz/%s.npy", FM_TEST_SOURCE, name);
    assert_ok(fm_file_read(&file, fm_buffer_text(&path), SIZE_MAX, &check_error));
    write_bytes(to, fm_buffer_bytes(&file));
}

static fm_data *load(fm_data_settings settings)
{
    fm_data *data;
    assert_ok(fm_data_load(&data, &settings, &check_error));
    return data;
}

static fm_status try_load(const char *source, const char *label)
{
    FM_OWNED(fm_data) *data = NULL;
    return fm_data_load(&data, &(fm_data_settings){source, .label = label}, &check_error);
}

static const char *label_of(const fm_data *data, const fm_dataset *part, size_t row)
{
    return data->class_names[part->labels[row]].text;
}

TEST(an_array_finds_its_labels_by_its_name)
{
    static const char *const pairs[][2] = {{"x.npy", "y.npy"},
                                           {"X_a.npy", "y_a.npy"},
                                           {"xray-images.npy", "xray-labels.npy"},
                                           {"scans.npy", "scans_labels.npy"}};
    for (size_t i = 0; i < FM_COUNT(pairs); i++) {
        copy_array("values", pairs[i][0]);
        assert_refused(try_load(pairs[i][0], NULL), "it has no labels: save them beside it");
        copy_array("labels", pairs[i][1]);

        FM_OWNED(fm_data) *data = load((fm_data_settings){.source = pairs[i][0]});
        assert_string_equal(fm_shape_text(data->train.shape).text, "2x3x4");
        assert_string_equal(label_of(data, &data->train, 1), "2");
        for (size_t at = 0; at < 72; at++)
            assert_int_equal(((uint8_t *)data->train.values)[at], at);
    }
}

TEST(a_folder_of_arrays_has_a_training_part_and_a_test_part)
{
    copy_array("values", "x_train.npy");
    copy_array("labels", "y_train.npy");
    copy_array("values", "x_test.npy");
    copy_array("labels", "y_test.npy");
    FM_OWNED(fm_data) *data = load((fm_data_settings){".", .test_limit = 2});
    assert_int_equal(data->train.rows, 3);
    assert_int_equal(data->test.rows, 2);

    copy_array("values", "x_more.npy");
    copy_array("labels", "y_more.npy");
    assert_refused(try_load(".", NULL), "both ./x_more.npy and ./x_train.npy have labels");
}

TEST(only_a_whole_word_names_an_arrays_part)
{
    static const char *const names[] = {"latest_values", "Valid", "TEST-2"};
    for (size_t i = 0; i < FM_COUNT(names); i++) {
        copy_array("values", fm_phrase_of("%s.npy", names[i]).text);
        copy_array("labels", fm_phrase_of("%s_labels.npy", names[i]).text);
    }

    FM_OWNED(fm_data) *data = load((fm_data_settings){.source = "."});
    assert_int_equal(data->train.rows, 3);
    assert_int_equal(data->test.rows, 3);
}

TEST(a_column_may_hold_the_labels)
{
    copy_array("table", "t.npy");
    FM_OWNED(fm_data) *data = load((fm_data_settings){"t.npy", .label = "2"});
    assert_memory_equal(data->train.values, ((const float[]){0.5F, 1, 1.5F, 2, 2.5F, 3}), 24);
    assert_string_equal(label_of(data, &data->train, 2), "7");

    assert_refused(try_load("t.npy", NULL), "or give their column's place from 1 as data.label");
    assert_refused(try_load("t.npy", "4"), "data.label is 4, but it has 3 columns");
    assert_refused(try_load("t.npy", "1"), "t.npy: row 1 has the label 0.5");
    copy_array("labels", "t_labels.npy");
    assert_refused(try_load("t.npy", "2"), "both data.label and t_labels.npy give its labels");
}

TEST(an_array_refuses_to_ignore_a_column_wherever_its_labels_are)
{
    const char *first[] = {"1"};
    FM_OWNED(fm_data) *data = NULL;
    fm_data_settings settings = {"t.npy", .label = "2", .ignore = {1, first}};
    copy_array("table", "t.npy");
    assert_refused(fm_data_load(&data, &settings, &check_error), "are for CSV files");

    settings.label = NULL;
    copy_array("labels", "t_labels.npy");
    assert_refused(fm_data_load(&data, &settings, &check_error), "are for CSV files");
}

TEST(a_number_may_stand_for_a_missing_value_in_an_array)
{
    const char *missing[] = {"NA", "1.50"};
    copy_array("table", "t.npy");
    FM_OWNED(fm_data) *data =
        load((fm_data_settings){"t.npy", .label = "2", .missing = {2, missing}});

    const float *values = data->train.values;
    for (size_t i = 0; i < 6; i++)
        assert_true(i == 2 ? isnan(values[i]) : values[i] == 0.5F * (float)(i + 1));

    missing[1] = "7";
    copy_array("table", "x.npy");
    copy_array("labels", "y.npy");
    FM_OWNED(fm_data) *refused = NULL;
    assert_refused(
        fm_data_load(&refused, &(fm_data_settings){"x.npy", .missing = {2, missing}}, &check_error),
        "counts as missing");
}

TEST(an_array_that_is_cut_or_has_the_wrong_labels_is_refused)
{
    copy_array("values", "x.npy");
    copy_array("table", "y.npy");
    assert_refused(try_load("x.npy", NULL), "y.npy: expected one label a row, and found 3");

    copy_array("labels", "y.npy");
    for (off_t size = 128 + 72; size-- > 0;) {
        require(truncate("x.npy", size) == 0);
        assert_refused(try_load("x.npy", NULL), "x.npy: ");
    }
}

/* Row n has the label `first` + n, and its ith byte of pixels is (i + label) % 251. */
static void write_batch(const char *path, size_t label_bytes, size_t first, size_t rows)
{
    FM_OWNED(fm_buffer) file = {0};
    for (size_t label = first; label < first + rows; label++) {
        fm_buffer_append(&file, "\23", label_bytes - 1);
        fm_put_u8(&file, label);
        for (size_t i = 0; i < 3072; i++)
            fm_put_u8(&file, (i + label) % 251);
    }
    write_bytes(path, fm_buffer_bytes(&file));
}

static void assert_record(const fm_dataset *part, size_t row, size_t label)
{
    assert_string_equal(fm_shape_text(part->shape).text, "3x32x32");
    for (size_t i = 0; i < 3072; i++)
        assert_int_equal(((uint8_t *)part->values)[row * 3072 + i], (i + label) % 251);
}

TEST(cifar_10_is_five_batches_and_a_test_batch_with_named_classes)
{
    for (size_t i = 0; i < 5; i++)
        write_batch(fm_phrase_of("data_batch_%zu.bin", i + 1).text, 1, 2 * i, 2);
    write_batch("test_batch.bin", 1, 3, 1);
    write_text("batches.meta.txt",
               "\xef\xbb\xbfj\r\ni\r\nh\r\ng\r\nf\r\ne\r\n d \r\nc\r\nb\r\na\r\n\r\n");

    FM_OWNED(fm_data) *data = load((fm_data_settings){".", .limit = 7});
    assert_int_equal(data->classes, 10);
    assert_int_equal(data->train.rows, 7);
    assert_record(&data->train, 6, 6);
    assert_string_equal(label_of(data, &data->train, 6), "d");
    assert_string_equal(label_of(data, &data->train, 0), "j");
    assert_int_equal(data->test.rows, 1);
    assert_record(&data->test, 0, 3);

    write_batch("data_batch_4.bin", 1, 9, 2);
    assert_refused(try_load(".", NULL), "data_batch_4.bin: row 2 has the label 10");
    require(truncate("data_batch_4.bin", 3074) == 0);
    assert_refused(try_load(".", NULL), "data_batch_4.bin is cut off");
    require(unlink("data_batch_4.bin") == 0);
    assert_refused(try_load(".", NULL), "there is no file ./data_batch_4.bin");
    write_text("batches.meta.txt", "a\nb\n");
    assert_refused(try_load(".", NULL), "batches.meta.txt: it has 2 names, and CIFAR-10 has 10");
}

TEST(a_lone_batch_is_told_by_its_size_and_cifar_100_has_its_fine_labels)
{
    write_batch("train.bin", 1, 8, 2);
    write_batch("mine.bin", 2, 98, 2);
    FM_OWNED(fm_data) *ten = load((fm_data_settings){.source = "train.bin"});
    FM_OWNED(fm_data) *hundred = load((fm_data_settings){.source = "mine.bin"});
    assert_record(&ten->train, 1, 9);
    assert_record(&hundred->train, 1, 99);
    assert_string_equal(label_of(hundred, &hundred->train, 1), "99");
}

TEST(emnist_is_turned_upright)
{
    static const uint8_t images[2 * 28 * 28] = {[28 * 28 + 5] = 9};
    require(mkdir("emnist", 0777) == 0 && mkdir("emnist/gzip", 0777) == 0);
    for (size_t i = 0; i < 2; i++) {
        const fm_phrase start = fm_phrase_of("emnist/gzip/emnist-letters-%s", i ? "test" : "train");
        write_idx(fm_phrase_of("%s-images-idx3-ubyte.gz", start.text).text,
                  (const size_t[]){2, 28, 28}, 3, images);
        write_idx(fm_phrase_of("%s-labels-idx1-ubyte.gz", start.text).text, (const size_t[]){2}, 1,
                  (const uint8_t[]){1, 26});
    }

    setenv("FEDMEME_DATA", ".", 1);
    FM_OWNED(fm_data) *data = load((fm_data_settings){.source = "emnist-letters"});
    assert_int_equal(data->classes, 2);
    assert_int_equal(((uint8_t *)data->test.values)[28 * 28 + 5 * 28], 9);
    assert_int_equal(((uint8_t *)data->test.values)[28 * 28 + 5], 0);
    assert_refused(try_load("emnist-digits", NULL), "has no emnist-digits-train-images");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(an_array_finds_its_labels_by_its_name),
        sandboxed(a_folder_of_arrays_has_a_training_part_and_a_test_part),
        sandboxed(only_a_whole_word_names_an_arrays_part),
        sandboxed(a_column_may_hold_the_labels),
        sandboxed(an_array_refuses_to_ignore_a_column_wherever_its_labels_are),
        sandboxed(a_number_may_stand_for_a_missing_value_in_an_array),
        sandboxed(an_array_that_is_cut_or_has_the_wrong_labels_is_refused),
        sandboxed(cifar_10_is_five_batches_and_a_test_batch_with_named_classes),
        sandboxed(a_lone_batch_is_told_by_its_size_and_cifar_100_has_its_fine_labels),
        sandboxed(emnist_is_turned_upright),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
