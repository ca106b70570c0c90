/*
 * The real program, as a child process. Its arguments come from a printf format, and are split as
 * the settings of rig.h are. A wait that passes its deadline kills the child and fails the test.
 */
#ifndef FM_TESTS_PROGRAM_H
#define FM_TESTS_PROGRAM_H

#include "base/json.h"
#include "tests/support/check.h"

#include <sys/types.h>

/* Starts as {0}, or with some of its first five fields. */
typedef struct program {
    size_t file_limit;       /* the bytes past which no file can grow, as on a full disk */
    const char *output_path; /* takes standard output */
    const char *errors_path; /* takes standard error, so that no one need read it */
    bool on_terminal;        /* for standard error */
    const char *launcher;    /* words in place of its name, of which the first is a path */

    pid_t pid;         /* 0 once it has ended */
    int pipes[2];      /* from standard output and error; -1 at their end */
    int status;        /* its exit status, or minus the signal that killed it */
    size_t peak_bytes; /* resident, once it has ended */
    fm_buffer printed[2];
} program;

FM_PRINTF(2) void program_start(program *p, const char *format, ...);

/* With words as they are, of which the first is its name. NULL ends them. */
void program_start_words(program *p, char *const *words);

/* Reads until standard error holds `words`. */
void program_await(program *p, const char *words);

void program_signal(const program *p, int number);

/* Never waits. Its status is still to be collected, by one of the next two. */
bool program_has_ended(const program *p);

/* Reads to the end, and requires that status. */
void program_finish(program *p, int status);

/* Reads to the end, and leaves the status to the caller. */
void program_wait(program *p);

/* Kills it if it still runs. */
void program_cleanup(program *p);

const char *output_of(const program *p);
const char *errors_of(const program *p);

/* The last line of standard output, parsed: a new value. */
json_t *json_of(const program *p);

/* Runs it to the end, and requires that status. The result lasts until the next call. */
FM_PRINTF(2) const program *fedmeme(int status, const char *format, ...);

/* It must exit with 2, print no result, and say one line that holds `words`. */
void assert_usage_error(const char *arguments, const char *words);

#endif
