/* Who a caller says it is, in its request to join (reception.h), and where its office is. */
#ifndef FM_AGGREGATOR_APPLICANT_H
#define FM_AGGREGATOR_APPLICANT_H

#include "algorithms/experiment.h"
#include "protocol/transport.h"
#include "records/roll.h"

/*
 * As fm_registry_join takes it. An office on a wildcard address gets the host that the caller is
 * seen at. If that is the aggregator's own, the wildcard stays, and stands for it.
 */
FM_CHECKED fm_status fm_applicant_read(fm_enrolment *applicant, const json_t *form,
                                       const fm_message *request, const fm_caller *caller,
                                       const fm_experiment *experiment, fm_error *error);

/* The name in the certificate of one that is enrolled under `name`. */
fm_phrase fm_applicant_holder(const char *name);

/* With TLS, a caller is who its certificate says, and no one else. */
FM_CHECKED fm_status fm_applicant_check_name(const fm_caller *caller, const char *name,
                                             fm_error *error);

#endif
