/*
 * The post of a party in an aggregator's run: its office, with the aggregator's registry as the
 * directory. In a run that sends no letters there is none, and no port is open.
 */
#ifndef FM_NODE_MAIL_H
#define FM_NODE_MAIL_H

#include "algorithms/experiment.h"
#include "node/daemon.h"
#include "protocol/messenger.h"

/* Tries `listen` and `advertise`, ahead of any run. `name` gets its certificate's. */
FM_CHECKED fm_status fm_mail_check(fm_phrase *name, const fm_node_daemon_options *options,
                                   fm_error *error);

/* Starts as {0}, and must not be moved. */
typedef struct fm_mail {
    fm_office *office;
    fm_url_text url; /* to make known; empty if it does not listen */

    fm_link_options aggregator;
    fm_badge badge;
    fm_buffer folder;
} fm_mail;

/* Refuses a run that this daemon has no part in, or that it lacks an address for. */
FM_CHECKED fm_status fm_mail_check_run(const fm_node_daemon_options *options,
                                       const fm_experiment *experiment, fm_error *error);

/* Before the party joins. */
FM_CHECKED fm_status fm_mail_listen(fm_mail *mail, const fm_node_daemon_options *options,
                                    const fm_experiment *experiment, fm_error *error);

/* Once it has, and `folder` is set. `messenger` is one that it asks the aggregator with. */
FM_CHECKED fm_status fm_mail_open(fm_mail *mail, const fm_messenger *messenger, const char *uuid,
                                  const fm_experiment *experiment, size_t largest, fm_error *error);

void fm_mail_cleanup(fm_mail *mail);

#endif
