/*
 * Each line of released.txt is a promise, and must be among those that describe this build. New
 * ones may be added freely. This test leaves them all in present.txt in its build folder, which a
 * release copies over released.txt.
 */
#include "algorithms/experiment.h"
#include "base/file.h"
#include "models/trees/boosting.h"
#include "tests/support/orchard.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/surface/c_api.h"

#include <string.h>

static const char *next_line(const char *line)
{
    const char *end = line + strcspn(line, "\n");
    return *end ? end + 1 : end;
}

static int length_of(const char *line)
{
    return (int)strcspn(line, "\n");
}

static bool has_line(const fm_buffer *lines, const char *wanted)
{
    const size_t length = strcspn(wanted, "\n");
    for (const char *line = fm_buffer_text(lines); *line; line = next_line(line))
        if (strncmp(line, wanted, length) == 0 && line[length] == '\n')
            return true;
    return false;
}

static void list_flags(fm_buffer *lines, const char *command)
{
    const char *help = strstr(output_of(fedmeme(0, "%s --help", command)), "\nFlags:\n");
    require(help != NULL);

    for (const char *line = help; *line; line = next_line(line)) {
        if (strncmp(line, "  -", 3) != 0)
            continue;
        for (const char *flag = line + 2; *flag == '-';) {
            const size_t length = strcspn(flag, ", ");
            fm_buffer_print(lines, "flag %s %.*s\n", command, (int)length, flag);
            flag += length + (flag[length] == ',' ? 2 : 0);
        }
    }
}

/* A name ends at the two spaces before its summary. */
static void list_commands(fm_buffer *lines)
{
    FM_OWNED(fm_buffer) overview = {0};
    fm_buffer_print(&overview, "%s", output_of(fedmeme(0, "--help")));
    const char *heading = strstr(fm_buffer_text(&overview), "Commands:\n");
    require(heading != NULL);

    for (const char *line = next_line(heading); *line == ' '; line = next_line(line)) {
        const char *name = line + 2;
        const fm_phrase command = fm_phrase_of("%.*s", (int)(strstr(name, "  ") - name), name);
        fm_buffer_print(lines, "command %s\n", command.text);
        list_flags(lines, command.text);
    }
}

static void list_family(fm_buffer *lines, const fm_family *family);

/* With their defaults, which decide what a file that leaves them out computes. */
static void list_keys(fm_buffer *lines, const char *prefix, const fm_option *options)
{
    for (const fm_option *option = options; option && option->name; option++) {
        const fm_phrase key = fm_phrase_of("%s%s", prefix, option->name);
        fm_buffer_print(lines, "key %s%s%s\n", key.text, option->fallback ? " = " : "",
                        option->fallback ? option->fallback : "");
        for (const char *const *choice = option->choices; choice && *choice; choice++)
            fm_buffer_print(lines, "choice %s %s\n", key.text, *choice);

        const fm_option *value = option->item ? option->item : option;
        list_keys(lines, fm_phrase_of("%s.", key.text).text, value->members);
        if (fm_option_family(value))
            list_family(lines, fm_option_family(value));
    }
}

static void list_family(fm_buffer *lines, const fm_family *family)
{
    for (const fm_kind *const *kind = family->kinds; *kind; kind++) {
        const fm_phrase name = fm_phrase_of("%s:%s", family->noun, (*kind)->name);
        if (has_line(lines, fm_phrase_of("kind %s", name.text).text))
            continue;

        fm_buffer_print(lines, "kind %s\n", name.text);
        list_keys(lines, fm_phrase_of("%s.", name.text).text, (*kind)->options);
    }
}

static void list_columns(fm_buffer *lines)
{
    fm_buffer_print(lines, "%s\n",
                    query("SELECT group_concat('column ' || t.name || '.' || c.name, char(10)) "
                          "FROM sqlite_schema AS t, pragma_table_info(t.name) AS c "
                          "WHERE t.name NOT IN ('state', 'sqlite_sequence')"));
}

/* Of a list, those of its first item. Experiments and their settings are listed as keys. */
static void list_members(fm_buffer *lines, const char *prefix, json_t *value)
{
    json_t *object = json_is_array(value) ? json_array_get(value, 0) : value;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        fm_buffer_print(lines, "%s%s\n", prefix, name);
        if (strcmp(name, "config") != 0 && strcmp(name, "experiment") != 0 &&
            strcmp(name, "settings") != 0)
            list_members(lines, fm_phrase_of("%s%s.", prefix, name).text,
                         json_object_iter_value(at));
    }
}

static void list_fields(fm_buffer *lines, const char *command, const char *arguments)
{
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "%s %s --json", command, arguments));
    list_members(lines, fm_phrase_of("field %s ", command).text, result);
}

static void list_results(fm_buffer *lines)
{
    list_fields(lines, "check", "small.json");
    list_fields(lines, "data inspect", "small.json");
    list_fields(lines, "sim", "small.json --set data.holdout=0.2");
    list_fields(lines, "runs list", "");
    list_fields(lines, "runs show", "1");
    list_fields(lines, "runs compare", "1 --target 0.1");
    list_fields(lines, "runs compare --mean", "1 --target 0.1");

    fedmeme(0, "export 1 -o trees.txt");
    list_fields(lines, "eval", "trees.txt test.csv");
    list_fields(lines, "importance", "trees.txt");

    fedmeme(0, "certs init");
    fedmeme(0, "certs issue ward");
    list_fields(lines, "certs list", "");
}

/* Leaves out those of the toolchain. */
static void list_symbols(fm_buffer *lines, const char *title, const char *path)
{
    FM_OWNED(program) nm = {.launcher = FM_TEST_NM};
    program_start(&nm, "-DP --defined-only %s", path);
    program_finish(&nm, 0);

    for (const char *line = output_of(&nm); *line; line = next_line(line))
        if (strncmp(line, "fm_", 3) == 0)
            fm_buffer_print(lines, "symbol %s %.*s\n", title, (int)strcspn(line, " "), line);
}

static void list_surface(fm_buffer *lines)
{
    list_commands(lines);
    list_keys(lines, "", fm_experiment_options);
    list_family(lines, fm_option_family(&fm_layer_option));
    list_family(lines, &fm_boosting_family);
    list_results(lines);
    list_columns(lines);
    list_symbols(lines, "libfedmeme", FM_TEST_LIBRARY);
    list_symbols(lines, "fedmeme", FM_TEST_PROGRAM);
    list_c_api(lines);
}

TEST(all_that_was_released_is_still_there)
{
    FM_OWNED(fm_buffer) present = {0};
    list_surface(&present);
    write_text(FM_TEST_PRESENT, fm_buffer_text(&present));

    FM_OWNED(fm_buffer) released = {0};
    assert_ok(fm_file_read(&released, FM_TEST_SOURCE "/tests/surface/released.txt", 1 << 20,
                           &check_error));
    require(released.size > 0);

    FM_OWNED(fm_buffer) gone = {0};
    for (const char *line = fm_buffer_text(&released); *line; line = next_line(line))
        if (!has_line(&present, line))
            fm_buffer_print(&gone, "%.*s\n", length_of(line), line);
    assert_string_equal(fm_buffer_text(&gone), "");
}

/* tests/library/installed_test.c holds the library to what the headers declare. */
TEST(the_program_exports_only_what_the_library_does)
{
    FM_OWNED(fm_buffer) library = {0};
    FM_OWNED(fm_buffer) own = {0};
    list_symbols(&library, "", FM_TEST_LIBRARY);
    list_symbols(&own, "", FM_TEST_PROGRAM);
    require(own.size > 0);

    for (const char *line = fm_buffer_text(&own); *line; line = next_line(line))
        if (!has_line(&library, line))
            fail_msg("the program alone exports the %.*s", length_of(line), line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        wooded(all_that_was_released_is_still_there),
        sandboxed(the_program_exports_only_what_the_library_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
