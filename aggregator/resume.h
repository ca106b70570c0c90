/* What may and may not have changed when a run goes on. `run` is as fm_query_run gave it. */
#ifndef FM_AGGREGATOR_RESUME_H
#define FM_AGGREGATOR_RESUME_H

#include "algorithms/experiment.h"
#include "records/recorder.h"

/* A new value with all of `experiment` that makes it the same run; NULL if memory is short. */
typedef json_t *fm_resume_essence(const fm_experiment *experiment, const void *context);

/*
 * The first of `candidates` (records/queries.h) whose experiment has the essence `wanted`, or 0.
 * Each is read anew, since an earlier release has recorded none of the keys that came later.
 */
FM_CHECKED fm_status fm_resume_find(size_t *run, const json_t *candidates, const json_t *wanted,
                                    fm_resume_essence *essence, const void *context,
                                    fm_error *error);

/* Refuses a run of another mode, or one that has diverged. */
FM_CHECKED fm_status fm_resume_check_run(const json_t *run, const char *mode, fm_error *error);

/*
 * The run's own experiment. Of its keys, `assignments` may change only `rounds` and `attendance`.
 */
FM_CHECKED fm_status fm_resume_experiment(fm_experiment **out, const json_t *run,
                                          fm_list assignments, fm_error *error);

/* The same, where the changes come as a whole experiment. */
FM_CHECKED fm_status fm_resume_as_asked(fm_experiment **out, const json_t *run,
                                        const fm_experiment *asked, fm_error *error);

/* Refuses to end it with a round that it has passed. */
FM_CHECKED fm_status fm_resume_check_rounds(const json_t *run, size_t rounds, fm_error *error);

/* Refuses other data or first weights, and adds a line to `warnings` for other arithmetic. */
FM_CHECKED fm_status fm_resume_check_inputs(fm_buffer *warnings, const json_t *run,
                                            const fm_run_facts *now, fm_error *error);

#endif
