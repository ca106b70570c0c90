/* What a run came to, in a few lines. `run` is as fm_query_run gave it. */
#ifndef FM_CLI_RESULTS_H
#define FM_CLI_RESULTS_H

#include "base/json.h"

#include <stdio.h>

void fm_results_print_traffic(FILE *stream, const json_t *run);

/* Its last and best scores, and where it has them: epsilon, staleness, distance and rejections. */
void fm_results_print_scores(FILE *stream, const json_t *run);

/* Those, and the hash of its model. */
void fm_results_print(FILE *stream, const json_t *run);

#endif
