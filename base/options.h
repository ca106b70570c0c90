/*
 * Reading and writing settings by their option tables (fedmeme/options.h).
 *
 * Reading has two steps: defaults are filled in, and then the user's JSON is applied on top. Only
 * the keys that are given change, so the second step also serves to override settings for a node.
 */
#ifndef FM_BASE_OPTIONS_H
#define FM_BASE_OPTIONS_H

#include "base/json.h"

#include <fedmeme/options.h>

typedef struct fm_family {
    const char *noun;
    const fm_kind *const *kinds; /* ends with NULL */

    /* Optional. Adds to the refusal of a name that is none of them, or replaces it. */
    void (*hint)(const char *name, fm_error *error);
} fm_family;

/* The kinds that an option chooses among. Plugins need none, so this has no public name. */
#define FM_FAMILY(family) .reserved = {&(family)}

static inline const fm_family *fm_option_family(const fm_option *option)
{
    return option->reserved[0];
}

/* One kind with its settings. `kind` can be cast to its family's entry type. */
typedef struct fm_part {
    const fm_kind *kind;
    void *settings;
} fm_part;

/* A word that is no key, and the path of the key that is meant by it. */
typedef struct fm_synonym {
    const char *word;
    const char *path;
} fm_synonym;

/* The state of one read. */
typedef struct fm_reading {
    fm_arena *arena;            /* owns all that the settings point to */
    const char *folder;         /* where relative paths start; NULL leaves them as they are */
    bool foreign;               /* the JSON is from the network, and may hold no path */
    const fm_synonym *synonyms; /* optional; ends with {0} */
    const fm_option *options;   /* of the root */
    const void *root; /* the struct being filled, for types that look at earlier options */
    fm_error *error;
    char path[256]; /* of the value being read, and after a failure, of the one at fault */
    size_t depth;
} fm_reading;

struct fm_type {
    /* Checks `value`, which is not null, and stores it in `target`. */
    fm_status (*read)(const fm_option *option, fm_reading *reading, json_t *value, void *target);

    /* A new reference to JSON that reads back as `source`; NULL if memory is short. */
    json_t *(*write)(const fm_option *option, const void *source);

    /* Says what is allowed, such as "a whole number from 1 to 10". */
    void (*describe)(const fm_option *option, fm_buffer *out);
};

extern const fm_type fm_type_path;  /* const char *, made absolute */
extern const fm_type fm_type_maybe; /* an enum: 1 for true, 2 for false, 0 for unset */

/*
 * fm_part, from {"kind": name, ...} or the bare name. An object without a kind changes the
 * settings of the part that is already there.
 */
extern const fm_type fm_type_part;

/* Fills the zeroed `target` from `object`. The message of a failure starts with the key's path. */
FM_CHECKED fm_status fm_options_read(void *target, const fm_option *options, json_t *object,
                                     fm_reading *reading);

/* A new object with every option in it; NULL if memory is short. */
json_t *fm_options_write(const fm_option *options, const void *source);

/* For types defined elsewhere: the two steps of a read, and the refusal that uses `describe`. */
FM_CHECKED fm_status fm_options_fill(void *target, const fm_option *options, fm_reading *reading);
FM_CHECKED fm_status fm_options_apply(void *target, const fm_option *options, json_t *object,
                                      fm_reading *reading);
FM_CHECKED fm_status fm_option_refuse(const fm_option *option, fm_reading *reading, json_t *value);

/* Refuses the key at the end of the reading's path, which is not in `options`, with advice. */
FM_CHECKED fm_status fm_options_refuse_key(const fm_option *options, const char *key,
                                           fm_reading *reading);

/* Whether the number is in the option's range. */
bool fm_option_admits(const fm_option *option, double number);

#endif
