/*
 * Reads commands as a shell would, and runs none. It knows quotes, comments, continued lines and
 * variables, which it sets in the environment. It goes through a `for` loop once, with the first
 * value, and passes over what a command's output is redirected to and over any command with $(...).
 */
#ifndef FM_TESTS_SHELL_H
#define FM_TESTS_SHELL_H

#include "tests/support/check.h"

enum {
    MOST_COMMAND_WORDS = 64
};

/* Starts as {0}. */
typedef struct command {
    char *words[MOST_COMMAND_WORDS]; /* ends with NULL */
    size_t count;
    bool in_background;
    fm_arena arena;
} command;

/* Replaces `c` with the next command of `*script`, and moves that past it. False at the end. */
bool read_command(command *c, const char **script);

void command_add(command *c, const char *word);

/* Whether it has `words` from its first on, as in "fedmeme runs show". */
bool command_starts_with(const command *c, const char *words);

void command_cleanup(command *c);

#endif
