/* The words that may stand at the end of a command line, for a shell to choose from. */
#ifndef FM_CLI_COMPLETION_H
#define FM_CLI_COMPLETION_H

#include "base/json.h"

typedef struct fm_completion {
    const char *const *earlier; /* the words before the last, after the program's name */
    size_t count;
    const char *word; /* the last, as far as it is typed */

    json_t *offers; /* whole words, each with what it means */
    bool files;     /* whether the shell should add the names of files */
    bool folders;   /* or of folders */
    bool failed;    /* memory was short */
} fm_completion;

/* Offers `text` in place of `rest`, an end of the word, if it starts so. `help` may be NULL. */
void fm_completion_offer(fm_completion *completion, const char *rest, const char *text,
                         const char *help);

/* The same with each of `choices`, which ends with NULL, and with the public data sets. */
void fm_completion_offer_choices(fm_completion *completion, const char *rest,
                                 const char *const *choices);
void fm_completion_offer_data(fm_completion *completion, const char *rest);

/* Where `rest` is the start of KEY=VALUE: the next part of an experiment's key, or its values. */
void fm_completion_offer_setting(fm_completion *completion, const char *rest);

#endif
