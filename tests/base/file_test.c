#include "base/file.h"
#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static fm_status put(const char *path, const char *text)
{
    return fm_file_write(path, fm_bytes_of(text), &check_error);
}

static void assert_holds(const char *path, const char *text)
{
    FM_OWNED(fm_buffer) contents = {0};
    assert_ok(fm_file_read(&contents, path, SIZE_MAX, &check_error));
    assert_string_equal(fm_buffer_text(&contents), text);
}

static size_t files_here(void)
{
    glob_t found;
    require(glob("*", 0, NULL, &found) == 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static mode_t mode_of(const char *path)
{
    struct stat found;
    require(lstat(path, &found) == 0);
    return found.st_mode;
}

TEST(a_file_is_read_whole_up_to_the_limit)
{
    static char large[200000];
    for (size_t i = 0; i < sizeof large; i++)
        large[i] = (char)(i % 113);
    write_bytes("file", (fm_bytes){large, sizeof large});

    FM_OWNED(fm_buffer) contents = {0};
    assert_refused(fm_file_read(&contents, "file", sizeof large - 1, &check_error), "the limit");
    assert_ok(fm_file_read(&contents, "file", sizeof large, &check_error));
    assert_int_equal(contents.size, sizeof large);
    assert_memory_equal(contents.data, large, sizeof large);
}

TEST(a_path_that_cannot_be_used_is_bad_input)
{
    FM_OWNED(fm_buffer) contents = {0};
    assert_refused(fm_file_read(&contents, "gone", 9, &check_error), "cannot open gone");
    assert_refused(fm_file_read(&contents, ".", 9, &check_error), "cannot read .");
    assert_refused(put("gone/file", "text"), "cannot write gone/file: ");
    assert_refused(put(".", "text"), "cannot write .");
}

TEST(a_write_replaces_the_file_and_leaves_nothing_beside_it)
{
    assert_ok(put("file", "a long old text"));
    assert_ok(put("file", "new"));
    assert_holds("file", "new");
    assert_ok(fm_file_write("file", (fm_bytes){0}, &check_error));
    assert_holds("file", "");
    assert_int_equal(files_here(), 1);
}

TEST(a_write_that_fails_half_way_leaves_the_old_file)
{
    struct rlimit usual;
    write_text("file", "old");
    require(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    signal(SIGXFSZ, SIG_IGN);

    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max}) == 0);
    const fm_status status = put("file", "more than five bytes");
    require(setrlimit(RLIMIT_FSIZE, &usual) == 0);

    assert_failed(status, "cannot write file: File too large");
    assert_holds("file", "old");
    assert_int_equal(files_here(), 1);
}

TEST(a_pipe_is_fed_and_a_full_device_is_a_failure)
{
    /* The pipe comes first: code that replaced it would replace the device too. */
    char got[8] = {0};
    require(mkfifo("pipe", 0600) == 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(put("pipe", "text"));
    require(read(reader, got, sizeof got) == 4);
    close(reader);
    assert_string_equal(got, "text");

    if (!fm_file_exists("/dev/full"))
        skip();
    assert_failed(put("/dev/full", "text"), "cannot write /dev/full: No space left");
}

TEST(a_write_goes_through_a_link)
{
    write_text("file", "old");
    require(symlink("file", "link") == 0);
    assert_ok(put("link", "new"));
    assert_holds("file", "new");
    assert_true(S_ISLNK(mode_of("link")));
}

TEST(a_private_file_stays_private_when_it_is_replaced)
{
    umask(022);
    assert_ok(put("file", "old"));
    assert_int_equal(mode_of("file") & 0777, 0644);

    require(chmod("file", 0600) == 0);
    assert_ok(put("file", "new"));
    assert_int_equal(mode_of("file") & 0777, 0600);
}

TEST(paths_are_compared_by_where_they_lead)
{
    write_text("a", "");
    write_text("b", "");
    assert_true(fm_file_same("a", "./a"));
    assert_false(fm_file_same("a", "b"));
    assert_false(fm_file_same("gone", "gone"));

    FM_OWNED(fm_buffer) folder = {0};
    assert_ok(fm_file_folder(&folder, "unborn", &check_error));
    assert_int_equal(fm_buffer_text(&folder)[0], '/');
    assert_true(fm_file_same(fm_buffer_text(&folder), "."));
    assert_refused(fm_file_folder(&folder, "gone/a", &check_error), "the folder of gone/a");
}

TEST(a_relative_path_leads_from_the_folder_to_the_file)
{
    static const char *const cases[][3] = {
        {"ab/x.csv", "a", "../ab/x.csv"},
        {"a/b/x.csv", "a", "./b/x.csv"},
        {"x.csv", "a/b", "../../x.csv"},
        {"a", "a/b", "../"},
        {"a/", "a", "./"},
    };
    require(mkdir("a", 0777) == 0 && mkdir("a/b", 0777) == 0 && mkdir("ab", 0777) == 0);
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_buffer) path = {0};
        assert_ok(fm_file_relative(&path, cases[i][0], cases[i][1], &check_error));
        assert_string_equal(fm_buffer_text(&path), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_relative_path_leads_from_the_folder_to_the_file),
        sandboxed(a_file_is_read_whole_up_to_the_limit),
        sandboxed(a_path_that_cannot_be_used_is_bad_input),
        sandboxed(a_write_replaces_the_file_and_leaves_nothing_beside_it),
        sandboxed(a_write_that_fails_half_way_leaves_the_old_file),
        sandboxed(a_pipe_is_fed_and_a_full_device_is_a_failure),
        sandboxed(a_write_goes_through_a_link),
        sandboxed(a_private_file_stays_private_when_it_is_replaced),
        sandboxed(paths_are_compared_by_where_they_lead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
