/* What is different in nearly every row teaches nothing, and may tell who a row is about. */
#ifndef FM_DATA_TABLES_VARIETY_H
#define FM_DATA_TABLES_VARIETY_H

#include "data/tables/roles.h"

/* Refuses such categories or classes, once all `rows` of the file have been read. */
FM_CHECKED fm_status fm_variety_check(const fm_excerpt *excerpt, const fm_roles *roles, size_t rows,
                                      fm_error *error);

#endif
