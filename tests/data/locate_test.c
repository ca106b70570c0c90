#include "data/locate.h"
#include "tests/support/sandbox.h"

#include <stdlib.h>
#include <sys/stat.h>

static fm_status locate(const char *source, const char *test)
{
    FM_OWNED(fm_location) location = {0};
    return fm_locate(&location, source, test, &check_error);
}

TEST(a_folder_may_mix_gzipped_and_renamed_files)
{
    write_text("train-images-idx3-ubyte.gz", "");
    write_text("train-labels-idx1-ubyte", "");
    write_text("t10k-images.idx3-ubyte", "");
    write_text("t10k-labels.idx1-ubyte.gz", "");

    FM_OWNED(fm_location) found = {0};
    assert_ok(fm_locate(&found, ".", NULL, &check_error));
    assert_string_equal(found.train.values, "./train-images-idx3-ubyte.gz");
    assert_string_equal(found.train.labels, "./train-labels-idx1-ubyte");
    assert_string_equal(found.test.values, "./t10k-images.idx3-ubyte");
    assert_string_equal(found.test.labels, "./t10k-labels.idx1-ubyte.gz");
}

TEST(a_folder_needs_no_test_part)
{
    FM_OWNED(fm_location) found = {0};
    write_quarters("set", 4, 0);
    assert_ok(fm_locate(&found, "set", NULL, &check_error));
    assert_null(found.test.values);
}

TEST(labels_are_found_by_the_name_of_the_file_and_not_of_its_folder)
{
    require(mkdir("images-idx3", 0777) == 0);
    write_text("images-idx3/my-images.idx", "");
    write_text("images-idx3/my-labels.idx", "");
    write_text("images.idx4", "");
    write_text("labels.idx1", "");

    FM_OWNED(fm_location) found = {0};
    assert_ok(fm_locate(&found, "images-idx3/my-images.idx", "images.idx4", &check_error));
    assert_string_equal(found.train.labels, "images-idx3/my-labels.idx");
    assert_string_equal(found.test.labels, "labels.idx1");
}

TEST(a_named_set_is_looked_for_where_the_environment_says)
{
    setenv("FEDMEME_DATA", "home", 1);
    FM_OWNED(fm_location) found = {0};
    require(mkdir("home", 0777) == 0);
    write_quarters("home/fashion-mnist", 4, 0);
    assert_refused(locate("fashion-mnist", NULL), "home/fashion-mnist lacks the test files");

    write_quarters("home/fashion-mnist", 4, 4);
    assert_ok(fm_locate(&found, "fashion-mnist", NULL, &check_error));
    assert_string_equal(found.test.labels, "home/fashion-mnist/t10k-labels-idx1-ubyte");
}

TEST(what_is_missing_is_named_with_its_key)
{
    write_text("pixels.idx", "");
    write_text("images.idx", "");
    assert_refused(locate(".", NULL), "data.source: the folder . has no train-images");
    assert_refused(locate("fashion_mnist", NULL), "did you mean \"fashion-mnist\"?");
    assert_refused(locate("emnist", NULL), "name one, such as emnist-balanced");
    assert_refused(locate("gone.idx", NULL), "data.source: there is no file gone.idx");
    assert_refused(locate("pixels.idx", NULL), "cannot tell where the labels of pixels.idx are");
    assert_refused(locate("images.idx", NULL), "there is no file labels.idx, with the labels of");

    write_text("labels.idx", "");
    assert_refused(locate("images.idx", "gone.idx"), "data.test: there is no file gone.idx");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_folder_may_mix_gzipped_and_renamed_files),
        sandboxed(a_folder_needs_no_test_part),
        sandboxed(labels_are_found_by_the_name_of_the_file_and_not_of_its_folder),
        sandboxed(a_named_set_is_looked_for_where_the_environment_says),
        sandboxed(what_is_missing_is_named_with_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
