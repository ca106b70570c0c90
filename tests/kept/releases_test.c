/*
 * What each release has written opens, and goes on to the right result. A folder RELEASE/SCENE has
 * its files, and in session.txt commands with what they print (see keep.py).
 */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"

/* Last, as the kernels have a variable called `line`. */
#include "tests/protocol/line.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* Kernel sets differ in their last bits. A part of the state that is lost shows far sooner. */
static const double TOLERANCE = 1e-4;

/* Not the test's own, as a failed assertion skips the test's cleanup. */
static program daemons[4];
static size_t daemon_count;

static int leave(void **state)
{
    for (; daemon_count > 0; daemon_count--)
        program_cleanup(&daemons[daemon_count - 1]);
    return sandbox_leave(state);
}

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)text[*text == '-']);
}

static bool are_alike(const char *got, const char *wanted)
{
    while (*got && *wanted) {
        char *ends[2];
        if (starts_number(got) && starts_number(wanted)) {
            const double number = strtod(wanted, &ends[1]);
            if (fabs(strtod(got, &ends[0]) - number) > TOLERANCE * fmax(1, fabs(number)))
                return false;
            got = ends[0];
            wanted = ends[1];
        } else if (*got++ != *wanted++) {
            return false;
        }
    }
    return *got == *wanted;
}

static void await_daemons(void)
{
    for (size_t i = 0; i < daemon_count; i++)
        program_finish(&daemons[i], 0);
    for (; daemon_count > 0; daemon_count--)
        program_cleanup(&daemons[daemon_count - 1]);
}

/* `step` is a command's line, and then what it prints, if that is to be the same for ever. */
static void play_step(char *step)
{
    const char *shown = strchr(step, '\n') + 1;
    step[shown - step - 1] = '\0';

    const char *script = step;
    FM_OWNED(command) c = {0};
    require(read_command(&c, &script));
    if (command_starts_with(&c, "wait")) {
        await_daemons();
    } else if (c.in_background) {
        need_network();
        require(daemon_count < FM_COUNT(daemons));
        const fm_phrase log = fm_phrase_of("daemon-%zu.log", daemon_count);
        daemons[daemon_count] = (program){.errors_path = log.text};
        program_start_words(&daemons[daemon_count++], c.words);
    } else {
        FM_OWNED(program) p = {0};
        program_start_words(&p, c.words);
        program_finish(&p, 0);
        if (*shown && !are_alike(output_of(&p), shown))
            check_fail(__FILE__, __LINE__, "%s printed\n%s\nand not\n%s", step, output_of(&p),
                       shown);
    }
}

static void play_session(void)
{
    FM_OWNED(fm_buffer) session = {0};
    assert_ok(fm_file_read(&session, "session.txt", 1 << 20, &check_error));
    require(strncmp(session.data, "$ ", 2) == 0);

    for (char *step = session.data; step;) {
        char *end = strstr(step + 2, "\n$ ");
        if (end)
            *++end = '\0';
        play_step(step + 2);
        step = end;
    }
}

static void it_opens_and_goes_on(void **scene)
{
    copy_folder(*scene);
    play_session();
}

/* What the files will be to a release that has more keys: its defaults are not in them. */
static void it_goes_on_once_keys_have_been_added(void **scene)
{
    glob_t found;
    copy_folder(*scene);
    glob("*.db", 0, NULL, &found);
    glob("*/*.db", GLOB_APPEND, NULL, &found);
    require(found.gl_pathc > 0);

    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *changed = query_in(
            found.gl_pathv[i],
            "UPDATE runs SET config = json_remove(config, '$.eval', '$.local_model.layers[1].bias')"
            "WHERE json_extract(config, '$.local_model.layers[1].bias') RETURNING id");
        assert_string_not_equal(changed, "");
    }
    globfree(&found);
    play_session();
}

int main(void)
{
    glob_t scenes;
    if (glob(FM_TEST_SOURCE "/tests/kept/*/*", GLOB_ONLYDIR, NULL, &scenes) != 0)
        return 1;

    int failures = 0;
    for (size_t i = 0; i < scenes.gl_pathc; i++) {
        char *scene = scenes.gl_pathv[i];
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate_setup_teardown(it_opens_and_goes_on, sandbox_enter, leave,
                                                     scene),
            cmocka_unit_test_prestate_setup_teardown(it_goes_on_once_keys_have_been_added,
                                                     sandbox_enter, leave, scene),
        };
        print_message("%s\n", scene);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    globfree(&scenes);
    return failures;
}
