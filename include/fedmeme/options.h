/*
 * Option tables. A setting's name, type, default, range and help are declared once, next to the
 * struct that receives it. Checking, --set, the recorded config and `fedmeme keys` follow from
 * that.
 */
#ifndef FEDMEME_OPTIONS_H
#define FEDMEME_OPTIONS_H

#include <fedmeme/api.h>
#include <fedmeme/status.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct fm_type fm_type;
typedef struct fm_option fm_option;

/* A table is an array of these that ends with {0}. */
struct fm_option {
    const char *name;
    const fm_type *type;
    size_t offset;
    size_t size; /* of the field there; 0 if it is not known */
    const char *help;
    const char *fallback; /* the default as JSON; without one the target stays zero, for "unset" */
    bool required;

    bool above_min; /* numbers: whether the ends of the range are themselves out */
    bool below_max;
    double min; /* numbers: the range, which each must have */
    double max;
    const char *const *choices; /* choice: ends with NULL */
    const fm_option *members;   /* group: its table */
    const fm_option *item;      /* list */
    size_t item_size;

    const void *reserved[4]; /* leave it zero */
};

/* The start of an entry whose key is the name of the field that receives it. */
#define FM_OPTION(owner, field, type_name)                                          \
    .name = #field, .type = &fm_type_##type_name, .offset = offsetof(owner, field), \
    .size = sizeof(__typeof__(((owner *)0)->field))

typedef struct fm_list {
    size_t count;
    void *items;
} fm_list;

/* A share from 0 to 1 that is either a number, or moves in a line over the first rounds. */
typedef struct fm_ramp {
    double from;
    double to;
    size_t rounds; /* 0 for a plain number */
} fm_ramp;

/* Its value in the round that follows `finished` rounds. */
FM_API double fm_ramp_at(const fm_ramp *ramp, size_t finished);

FM_API const fm_type fm_type_flag;   /* bool */
FM_API const fm_type fm_type_count;  /* size_t */
FM_API const fm_type fm_type_real;   /* double */
FM_API const fm_type fm_type_text;   /* const char * */
FM_API const fm_type fm_type_choice; /* an enum: 1 for the first choice, 0 for unset */
FM_API const fm_type fm_type_group;  /* a struct, from an object */
FM_API const fm_type fm_type_list;   /* fm_list */
FM_API const fm_type fm_type_ramp;   /* fm_ramp */

/* The start of every entry in a table of things looked up by name: algorithms, layers, ... */
typedef struct fm_kind {
    const char *name;
    const char *help;
    const fm_option *options; /* NULL if it has none */
    size_t settings_size;

    /* Optional: says in `error` why settings that are each in range are FM_INVALID together. */
    fm_status (*check)(const void *settings, fm_error *error);

    const void *reserved[4]; /* leave it zero */
} fm_kind;

#endif
