/* Roles (roles.h) while they are being assigned: looking fields up, and giving each its one. */
#ifndef FM_DATA_TABLES_CASTING_H
#define FM_DATA_TABLES_CASTING_H

#include "data/tables/roles.h"

typedef struct fm_casting {
    fm_roles *roles;
    const fm_heading *heading;
    const fm_excerpt *excerpt;
    size_t width; /* less the blank fields at the end */
} fm_casting;

/* From 1, or 0 if `name` is no place. */
size_t fm_field_place(const char *name);

/* Whether they came from a file without names. */
bool fm_columns_are_places(const fm_columns *columns);

/* Takes its name from the heading. Each field needs this first, in their order. */
FM_CHECKED fm_status fm_casting_name(fm_casting *c, size_t field, fm_error *error);

/* By its name, or one with the same gist, or if `by_place`, its place. It may not be there. */
FM_CHECKED fm_status fm_casting_search(size_t *field, const fm_casting *c, const char *name,
                                       bool by_place, fm_error *error);

/* In any of those ways. */
FM_CHECKED fm_status fm_casting_find(size_t *field, const fm_casting *c, const char *name,
                                     bool required, fm_error *error);
FM_CHECKED fm_status fm_casting_refuse_absent(const fm_casting *c, const char *name,
                                              fm_error *error);

/* Passes over FM_NO_FIELD, and refuses a second role. */
FM_CHECKED fm_status fm_casting_give(fm_casting *c, size_t field, fm_role_kind kind,
                                     fm_error *error);

/* As the settings or the known columns have it; or NULL. */
const char *fm_casting_label_name(const fm_casting *c);

/* One without a role that is called "label" or the like. It may not be there. */
FM_CHECKED fm_status fm_casting_find_named_label(size_t *field, const fm_casting *c,
                                                 fm_error *error);

/* Without a name, it guesses. */
FM_CHECKED fm_status fm_casting_give_label(fm_casting *c, const char *name, fm_error *error);

/* In matching.c: the inputs and the label, where the excerpt has its columns already. */
FM_CHECKED fm_status fm_casting_match(fm_casting *c, fm_error *error);

#endif
