/*
 * What nodes tell of their training rows, so that all can encode a table alike: for each column of
 * numbers, and for the label in regression, a count, a mean and a sum of squared deviations; and
 * for each other column, the categories that occur.
 *
 * Nodes are added one by one, by the formula of Chan, Golub and LeVeque (1979). Whether a node's
 * part comes as rows or as JSON, the same nodes in the same order give the same bits.
 */
#ifndef FM_DATA_SURVEY_H
#define FM_DATA_SURVEY_H

#include "data/partition.h"

enum {
    FM_MOST_ENCODED_CATEGORIES = 1000
};

typedef struct fm_survey fm_survey;

/* Whether data of this description (schema.h) needs one. */
bool fm_survey_is_needed(const json_t *schema);

FM_CHECKED fm_status fm_survey_create(fm_survey **out, const json_t *schema, fm_error *error);
void fm_survey_destroy(fm_survey *survey);
FM_DEFINE_CLEANUP(fm_survey, fm_survey_destroy)

/* One node's rows, of the data that the schema describes. */
FM_CHECKED fm_status fm_survey_add_rows(fm_survey *survey, fm_rows rows, fm_error *error);

/* The training rows of nodes 1 to `nodes`. */
FM_CHECKED fm_status fm_survey_add_nodes(fm_survey *survey, const fm_partition *partition,
                                         size_t nodes, fm_error *error);

/* A new value, for fm_survey_add_written; NULL if memory is short. */
json_t *fm_survey_write(const fm_survey *survey);

/* `written` may come from anyone. */
FM_CHECKED fm_status fm_survey_add_written(fm_survey *survey, const json_t *written,
                                           fm_error *error);

/* Refuses a column with more categories than can be encoded, as the next does too. */
FM_CHECKED fm_status fm_survey_check(const fm_survey *survey, fm_error *error);

/* Puts the outcome into `schema`, for fm_data_relabel. In regression the label is always scaled. */
FM_CHECKED fm_status fm_survey_conclude(json_t *schema, fm_survey *survey, bool standardize,
                                        fm_error *error);

/* All of it in one process, with the same bits as when deployed nodes each tell of their rows. */
FM_CHECKED fm_status fm_survey_settle(fm_data *data, const fm_partition *partition, size_t nodes,
                                      bool standardize, fm_error *error);

#endif
