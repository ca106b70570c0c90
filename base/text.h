/* Words for people: quantities, and guesses at what a mistyped name meant. */
#ifndef FM_BASE_TEXT_H
#define FM_BASE_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Returned by value, so that it can stand in an argument list: `fm_text_bytes(size).text`. */
typedef struct fm_phrase {
    char text[96];
} fm_phrase;

FM_PRINTF(1) fm_phrase fm_phrase_of(const char *format, ...);

fm_phrase fm_text_count(size_t count);                    /* 44,426 */
fm_phrase fm_text_amount(size_t count, const char *noun); /* 1 node, 1,000 nodes */
fm_phrase fm_text_bytes(size_t bytes);                    /* 1.5 MiB */
fm_phrase fm_text_seconds(double seconds);                /* 0.25 s, 3 min 20 s */
fm_phrase fm_text_figure(double value);                   /* 0.2500, 207.0, 985406, 1.2e+20 */

bool fm_text_ends_with(const char *text, const char *suffix);

/* `words` ends with NULL. `compare` is strcmp, or strcasecmp. */
bool fm_text_is_among(const char *text, const char *const *words,
                      int (*compare)(const char *, const char *));

/* A line without its newline. Start as {.rest = text}, and call fm_text_next_line for each. */
typedef struct fm_text_line {
    const char *start;
    int length; /* as "%.*s" takes it */
    const char *rest;
} fm_text_line;

/* False once there is none left. */
bool fm_text_next_line(fm_text_line *line);

/* Finds the known name nearest to `given`. Start as {.given = name}, and offer every known one. */
typedef struct fm_guess {
    const char *given;
    const char *nearest;
    size_t distance;
    char known[512];
} fm_guess;

void fm_guess_offer(fm_guess *guess, const char *name);

/* Says: unknown NOUN "given"; did you mean "nearest"? (known: a, b, c) */
void fm_guess_explain(const fm_guess *guess, const char *noun, fm_error *error);

#define FM_REFUSE_UNKNOWN(error, guess, noun) (fm_guess_explain(guess, noun, error), FM_INVALID)

#endif
