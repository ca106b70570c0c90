/* What each field of a CSV file's rows is for: an input, the label, and so on, or nothing. */
#ifndef FM_DATA_TABLES_ROLES_H
#define FM_DATA_TABLES_ROLES_H

#include "data/tables/heading.h"

#define FM_NO_FIELD SIZE_MAX

typedef enum fm_role_kind {
    FM_UNUSED,
    FM_INPUT,
    FM_LABEL,
    FM_GROUP,
    FM_WEIGHT,
    FM_QUERY,
    FM_IGNORED,
    FM_BLANK, /* it has no name and seems empty, and must stay so */
} fm_role_kind;

typedef struct fm_field_role {
    fm_role_kind kind;
    fm_phrase name; /* its place, from "1", if the file gives none */
    bool is_named;
    bool is_categorical; /* by data.categorical */
    bool is_undecided;   /* an input that has had no value yet, and so may be of either kind */
} fm_field_role;

/* Starts as {0}. */
typedef struct fm_roles {
    fm_field_role *of; /* by field */
    size_t *inputs;    /* the field of each of the excerpt's columns */
    size_t *kept;      /* and of each that the settings keep */
    size_t label;
    size_t group;
    size_t weight;
    size_t query;
    bool inferred; /* the columns are this file's own, and were not given */

    json_t *by_name; /* a field, or -1 if there are several */
    json_t *by_gist;
    fm_arena arena;
} fm_roles;

/*
 * Opens the excerpt's file, and leaves `*csv` before the first row of data. Fills the excerpt's
 * columns, if they are empty. The caller cleans up all three, also after a failure.
 */
FM_CHECKED fm_status fm_roles_read(fm_roles *roles, fm_heading *heading, fm_csv **csv,
                                   const fm_excerpt *excerpt, fm_error *error);
void fm_roles_cleanup(fm_roles *roles);

#endif
