/*
 * Option tables. Each setting's name, type, default, range and help are declared once, next to the
 * struct that receives it; reading, checking, writing back and the reference all follow from that.
 *
 * Reading has two steps: defaults are filled in, and then the user's JSON is applied on top. Only
 * the keys that are given change, so the second step also serves to override settings for a node.
 */
#ifndef FM_BASE_OPTIONS_H
#define FM_BASE_OPTIONS_H

#include "base/json.h"

typedef struct fm_option fm_option;

/* The start of every entry in a table of things looked up by name: layers, optimisers, ... */
typedef struct fm_kind {
    const char *name;
    const char *help;
    const fm_option *options; /* NULL if it has none */
    size_t settings_size;

    /* Optional: refuses settings that are each in range, and wrong together. */
    fm_status (*check)(const void *settings, fm_error *error);
} fm_kind;

typedef struct fm_family {
    const char *noun;
    const fm_kind *const *kinds; /* ends with NULL */
} fm_family;

/* One kind with its settings. `kind` can be cast to its family's entry type. */
typedef struct fm_part {
    const fm_kind *kind;
    void *settings;
} fm_part;

typedef struct fm_list {
    size_t count;
    void *items;
} fm_list;

/* The state of one read. */
typedef struct fm_reading {
    fm_arena *arena;    /* owns all that the settings point to */
    const char *folder; /* where relative paths start; NULL leaves them as they are */
    bool foreign;       /* the JSON is from the network, and may hold no path */
    const void *root;   /* the struct being filled, for types that look at earlier options */
    fm_error *error;
    char path[256]; /* of the value being read, and after a failure, of the one at fault */
    size_t depth;
} fm_reading;

typedef struct fm_type {
    /* Checks `value`, which is not null, and stores it in `target`. */
    fm_status (*read)(const fm_option *option, fm_reading *reading, json_t *value, void *target);

    /* A new reference to JSON that reads back as `source`; NULL if memory is short. */
    json_t *(*write)(const fm_option *option, const void *source);

    /* Says what is allowed, such as "a whole number from 1 to 10". */
    void (*describe)(const fm_option *option, fm_buffer *out);
} fm_type;

/* A table is an array of these that ends with {0}. */
struct fm_option {
    const char *name;
    const fm_type *type;
    size_t offset;
    const char *help;
    const char *fallback; /* the default as JSON; without one the target stays zero, for "unset" */
    bool required;

    bool above_min; /* numbers: whether the ends of the range are themselves out */
    bool below_max;
    double min; /* numbers: the range */
    double max;
    const char *const *choices; /* choice: ends with NULL */
    const fm_option *members;   /* group: its table */
    const fm_family *family;    /* part */
    const fm_option *item;      /* list */
    size_t item_size;
};

/* The start of an entry whose key is the name of the field that receives it. */
#define FM_OPTION(owner, field, type_name) \
    .name = #field, .type = &fm_type_##type_name, .offset = offsetof(owner, field)

extern const fm_type fm_type_flag;   /* bool */
extern const fm_type fm_type_count;  /* size_t */
extern const fm_type fm_type_real;   /* double */
extern const fm_type fm_type_text;   /* const char * */
extern const fm_type fm_type_path;   /* const char *, made absolute */
extern const fm_type fm_type_choice; /* an enum: 1 for the first choice, 0 for unset */
extern const fm_type fm_type_group;  /* a struct, from an object */
extern const fm_type fm_type_list;   /* fm_list */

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

#endif
