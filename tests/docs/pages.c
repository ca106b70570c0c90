#include "tests/docs/pages.h"

#include "base/file.h"
#include "base/text.h"
#include "tests/support/sandbox.h"

#include <glob.h>
#include <string.h>

int test_each_page(CMUnitTestFunction test)
{
    glob_t pages;
    if (glob(FM_TEST_SOURCE "/{.,docs}/*.md", GLOB_BRACE, NULL, &pages) != 0)
        return 1;

    int failures = 0;
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        char *path = pages.gl_pathv[i];
        const struct CMUnitTest tests[] = {
            {fm_file_name(path), test, sandbox_enter, sandbox_leave, path}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    globfree(&pages);
    return failures;
}

void read_page(fm_buffer *page, const char *path)
{
    assert_ok(fm_file_read(page, path, 1 << 20, &check_error));
}

const char *next_block(char **rest, const char *language)
{
    const fm_phrase fence = fm_phrase_of("```%s\n", language);
    char *start = strstr(*rest, fence.text);
    if (!start)
        return NULL;

    start += strlen(fence.text);
    char *end = strstr(start, "```");
    require(end != NULL);
    *end = '\0';
    *rest = end + 1;
    return start;
}
