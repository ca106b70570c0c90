/*
 * The queries of a ranking, while they are being loaded and dealt. For this folder only.
 *
 * A query's rows follow each other, and a data set's queries have rising numbers.
 */
#ifndef FM_DATA_RANKING_H
#define FM_DATA_RANKING_H

#include "data/format.h"

enum {
    FM_RELEVANCES = 31
};

static inline bool fm_excerpt_takes_queries(const fm_excerpt *excerpt)
{
    return excerpt->classes && excerpt->settings->task == FM_RANK;
}

/* Numbers queries as their names come. Starts as {0}. */
typedef struct fm_query_names {
    json_t *seen;
    fm_buffer latest;
} fm_query_names;

/* Refuses an empty name, and one that comes back after another. */
FM_CHECKED fm_status fm_query_names_take(uint32_t *number, fm_query_names *names, const char *name,
                                         fm_error *error);
void fm_query_names_cleanup(fm_query_names *names);

FM_CHECKED fm_status fm_query_size_check(double size, fm_error *error);

/* Gives the rows queries of these checked sizes, which may go on past the rows if `has_more`. */
FM_CHECKED fm_status fm_queries_from_sizes(fm_dataset *dataset, const double *sizes, size_t count,
                                           bool has_more, fm_error *error);

/*
 * After the format's reader: if that found no queries, takes those of FILE.query. Refuses rows
 * without queries, a label that is no relevance, and a query that two sites have.
 */
FM_CHECKED fm_status fm_queries_complete(fm_dataset *dataset, const fm_excerpt *excerpt,
                                         fm_error *error);

#endif
