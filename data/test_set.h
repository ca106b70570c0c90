/* A test set for data whose files bring none. For this folder only. */
#ifndef FM_DATA_TEST_SET_H
#define FM_DATA_TEST_SET_H

#include "data/data.h"

/*
 * Unless there are test rows, moves training rows there: those of the group that the partition
 * names, or else a share drawn at random, of the rows or in ranking of the queries.
 */
FM_CHECKED fm_status fm_test_set_complete(fm_data *data, const fm_data_settings *settings,
                                          fm_error *error);

#endif
