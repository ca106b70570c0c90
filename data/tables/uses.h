/* Guesses at what a table's columns are for, from their names and their values. */
#ifndef FM_DATA_TABLES_USES_H
#define FM_DATA_TABLES_USES_H

#include "data/tables/traits.h"

typedef enum fm_use_kind {
    FM_USE_AS_SET, /* an input, or what the settings make of it */
    FM_USE_AS_CATEGORIES,
    FM_USE_NOT,
    FM_USE_AS_SITE, /* from here on, each is for one column */
    FM_USE_AS_LABEL,
    FM_USE_AS_WEIGHT,
    FM_USE_AS_QUERY,
} fm_use_kind;

typedef struct fm_use {
    fm_use_kind kind;
    const char *reason; /* a clause, such as "it is the last column" */
} fm_use;

/* What is left to guess. */
typedef struct fm_open_uses {
    bool label;
    bool site;
    bool weight;
    bool query;
    bool label_first; /* as LightGBM has it */
} fm_open_uses;

/* Fills the zeroed `uses`, one for each column. It may find no label, and no site. */
void fm_uses_guess(fm_use *uses, const fm_traits *traits, fm_open_uses open);

/* Whether a label is better taken as a number than as a class, and why. */
bool fm_uses_regresses(const char **reason, const fm_trait *label);

#endif
