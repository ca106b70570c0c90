/* What may and may not have changed when a run goes on. `run` is as fm_query_run gave it. */
#ifndef FM_AGGREGATOR_RESUME_H
#define FM_AGGREGATOR_RESUME_H

#include "algorithms/experiment.h"
#include "records/recorder.h"

/* Refuses a run of another mode, or one whose saved state this build cannot read. */
FM_CHECKED fm_status fm_resume_check_run(const json_t *run, const char *mode, fm_error *error);

/*
 * The run's own experiment. Of its keys, `assignments` may change only `rounds` and `attendance`.
 */
FM_CHECKED fm_status fm_resume_experiment(fm_experiment **out, const json_t *run,
                                          fm_list assignments, fm_error *error);

/* Refuses to end it with a round that it has passed. */
FM_CHECKED fm_status fm_resume_check_rounds(const json_t *run, size_t rounds, fm_error *error);

/* Refuses other data or first weights, and adds a line to `warnings` for other arithmetic. */
FM_CHECKED fm_status fm_resume_check_inputs(fm_buffer *warnings, const json_t *run,
                                            const fm_run_facts *now, fm_error *error);

#endif
