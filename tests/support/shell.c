#include "tests/support/shell.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

static const char ENDS[] = "\n;&|";

/* The length of what starts at `at` and cannot end a command. */
static size_t unit_at(const char *at)
{
    if (*at != '\'' && *at != '"')
        return *at == '\\' && at[1] ? 2 : 1;

    size_t length = 1;
    while (at[length] != *at) {
        require(at[length] != '\0');
        length += *at == '"' && at[length] == '\\' ? 2 : 1;
    }
    return length + 1;
}

/* Yields where the command ends. */
static const char *copy_command(fm_buffer *text, const char *start)
{
    const char *at = start;
    while (*at && !strchr(ENDS, *at)) {
        if (*at == '#' && (at == start || at[-1] == ' '))
            return at + strcspn(at, "\n");
        if (*at == '>')
            return at + strcspn(at, ENDS);

        const size_t length = unit_at(at);
        if (strncmp(at, "\\\n", 2) != 0)
            fm_buffer_append(text, at, length);
        at += length;
    }
    return at;
}

static void expand(command *c, const char *text)
{
    wordexp_t found = {0};
    const int code = wordexp(text, &found, WRDE_NOCMD | WRDE_UNDEF);
    if (code == WRDE_CMDSUB)
        return;
    if (code != 0)
        check_fail(__FILE__, __LINE__, "a shell cannot read this: %s", text);

    for (size_t i = 0; i < found.we_wordc; i++)
        command_add(c, found.we_wordv[i]);
    wordfree(&found);
}

/* Whether it only sets a variable, or is a part of a loop. */
static bool take_as_syntax(command *c)
{
    char *equals = c->count == 1 ? strchr(c->words[0], '=') : NULL;
    if (equals) {
        *equals = '\0';
        setenv(c->words[0], equals + 1, 1);
    } else if (c->count > 3 && command_starts_with(c, "for")) {
        setenv(c->words[1], c->words[3], 1);
    } else {
        return c->count == 0 || command_starts_with(c, "do") || command_starts_with(c, "done");
    }
    return true;
}

bool read_command(command *c, const char **script)
{
    while (**script) {
        FM_OWNED(fm_buffer) text = {0};
        const char *end = copy_command(&text, *script);
        *script = end + strspn(end, ENDS);

        command_cleanup(c);
        c->in_background = end[0] == '&' && end[1] != '&';
        expand(c, fm_buffer_text(&text));
        if (!take_as_syntax(c))
            return true;
    }
    return false;
}

void command_add(command *c, const char *word)
{
    char *copy;
    require(c->count + 1 < MOST_COMMAND_WORDS);
    assert_ok(FM_ARENA_NEW(copy, strlen(word) + 1, &c->arena, &check_error));
    c->words[c->count++] = memcpy(copy, word, strlen(word) + 1);
}

bool command_starts_with(const command *c, const char *words)
{
    for (size_t i = 0; *words; i++) {
        const size_t length = strcspn(words, " ");
        if (i == c->count || strlen(c->words[i]) != length ||
            strncmp(c->words[i], words, length) != 0)
            return false;
        words += length + (words[length] == ' ');
    }
    return true;
}

void command_cleanup(command *c)
{
    fm_arena_cleanup(&c->arena);
    *c = (command){0};
}
