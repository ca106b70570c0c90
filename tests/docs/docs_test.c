/* The manual and the ready experiments say what the program does. */
#include "algorithms/setup.h"
#include "base/file.h"
#include "tests/docs/pages.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"

#include <glob.h>
#include <string.h>

static void assert_fits_fashion_mnist(const char *path)
{
    const fm_schema schema = {fm_shape_image(1, 28, 28), FM_PIXELS, .classes = 10};
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_setup) *setup = NULL;
    assert_ok(fm_experiment_load(&experiment, path, (fm_list){0}, &check_error));
    assert_ok(fm_setup_create(&setup, experiment, schema, (fm_kernels){0}, &check_error));
}

TEST(the_page_of_keys_is_what_the_program_prints)
{
    FM_OWNED(fm_buffer) page = {0};
    read_page(&page, FM_TEST_SOURCE "/docs/keys.md");
    assert_string_equal(fm_buffer_text(&page), output_of(fedmeme(0, "keys")));
}

TEST(the_schema_for_editors_is_what_the_program_prints)
{
    FM_OWNED(fm_buffer) page = {0};
    read_page(&page, FM_TEST_SOURCE "/docs/experiment.schema.json");
    assert_string_equal(fm_buffer_text(&page), output_of(fedmeme(0, "keys --json")));
}

TEST(the_ready_experiments_are_valid)
{
    glob_t found;
    require(glob(FM_TEST_SOURCE "/experiments/*.json", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_fits_fashion_mnist(found.gl_pathv[i]);
    globfree(&found);
}

static void assert_experiments_fit(const char *path)
{
    FM_OWNED(fm_buffer) page = {0};
    read_page(&page, path);

    char *rest = page.data;
    size_t count = 0;
    for (const char *experiment; (experiment = next_block(&rest, "json")) != NULL; count++) {
        write_text("guide.json", experiment);
        assert_fits_fashion_mnist("guide.json");
    }
    assert_int_not_equal(count, 0);
}

TEST(the_experiments_in_the_guides_are_valid)
{
    assert_experiments_fit(FM_TEST_SOURCE "/README.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/simulating.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/data.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/deploying.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/privacy.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/gossip.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/asynchrony.md");
    assert_experiments_fit(FM_TEST_SOURCE "/docs/servers.md");
}

static void copy_without(fm_buffer *out, fm_bytes text, const char *dropped)
{
    fm_buffer_clear(out);
    for (const char *at = text.data; at < (const char *)text.data + text.size; at++)
        fm_buffer_append(out, at, !strchr(dropped, *at));
}

/* Times and scores differ from machine to machine, as does what stands for "...". */
static void assert_shown(const char *block, const char *printed, bool trained)
{
    const char *dropped = trained ? "0123456789 " : "";
    FM_OWNED(fm_buffer) all = {0};
    FM_OWNED(fm_buffer) shown = {0};
    copy_without(&all, fm_bytes_of(printed), dropped);
    for (const char *line = strchr(block, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
        copy_without(&shown, (fm_bytes){line, strcspn(line, "\n")}, dropped);
        if (strncmp(line, "...", 3) != 0)
            assert_contains(fm_buffer_text(&all), fm_buffer_text(&shown));
    }
}

/* In each block of a session, the first line is a command and the others are what it prints. */
TEST(the_first_steps_print_what_the_guide_shows)
{
    FM_OWNED(fm_buffer) page = {0};
    read_page(&page, FM_TEST_SOURCE "/docs/visits.csv");
    write_text("visits.csv", page.data);

    read_page(&page, FM_TEST_SOURCE "/docs/starting.md");
    char *rest = strstr(page.data, "`new.csv`");
    require(rest != NULL);
    write_text("new.csv", next_block(&rest, "csv"));

    read_page(&page, FM_TEST_SOURCE "/docs/starting.md");
    rest = page.data;
    bool trained = false;
    for (const char *block; (block = next_block(&rest, "console")) != NULL;) {
        require(strncmp(block, "$ fedmeme ", strlen("$ fedmeme ")) == 0);
        const char *line = block + strlen("$ fedmeme ");
        const program *p = fedmeme(0, "%.*s", (int)strcspn(line, "\n"), line);

        FM_OWNED(fm_buffer) printed = {0};
        fm_buffer_print(&printed, "%s%s", errors_of(p), output_of(p));
        trained |= strncmp(line, "sim ", 4) == 0;
        assert_shown(block, fm_buffer_text(&printed), trained);
    }
    assert_rows("SELECT count(*), count(DISTINCT algorithm) FROM runs WHERE status = 'finished'",
                "13|4");
    assert_true(fm_file_exists("report.html"));
}

TEST(the_queries_in_the_guide_find_rows)
{
    write_quarters("quarters", 80, 20);
    write_text("small.json", "{\"data\": {\"source\": \"quarters\"}, \"rounds\": 2}");
    fedmeme(0, "sim small.json");

    FM_OWNED(fm_buffer) page = {0};
    read_page(&page, FM_TEST_SOURCE "/docs/records.md");

    char *rest = page.data;
    size_t count = 0;
    for (const char *sql; (sql = next_block(&rest, "sql")) != NULL; count++)
        assert_string_not_equal(query("%s", sql), "");
    assert_int_not_equal(count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(the_page_of_keys_is_what_the_program_prints),
        sandboxed(the_schema_for_editors_is_what_the_program_prints),
        cmocka_unit_test(the_ready_experiments_are_valid),
        sandboxed(the_experiments_in_the_guides_are_valid),
        sandboxed(the_first_steps_print_what_the_guide_shows),
        sandboxed(the_queries_in_the_guide_find_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
