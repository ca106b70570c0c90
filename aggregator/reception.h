/*
 * The door of a deployed run, as a state machine: it makes the offer, lets nodes join and leave,
 * and tells who each later request is from.
 *
 *     OFFER     {"uuid", "run", "lease", "experiment", "data", "columns", "label", "plugin_sha256"}
 *     JOIN      {"name", "data", "url"}, with the number that the node asks for in `to`
 *     WELCOME   {"override", "start", "first_meme", "anew"}, with its number in `to`
 *     ADDRESS   {"name", "url"}, of the party in the `to` of a LOOK_UP
 *
 * A shard has no "data", and sends "shard": {"round", "lodger"}. That is the last round in its
 * state folder, and if it runs inside another daemon, which of that one's it is. It then has the
 * name and certificate of that daemon, and is enrolled as NAME/LODGER.
 *
 * While the data is open (agreement.h), the offer's "data" is null, and a node adds a "survey" to
 * its own if that needs one. "columns" and "label" then say how to read a table, if they are known.
 */
#ifndef FM_AGGREGATOR_RECEPTION_H
#define FM_AGGREGATOR_RECEPTION_H

#include "aggregator/agreement.h"
#include "protocol/pieces.h"
#include "protocol/refusals.h"
#include "protocol/transport.h"

/* Starts with the fields up to `context`. It owns the registry and `data`, and borrows the rest. */
typedef struct fm_reception {
    fm_registry registry;
    const fm_experiment *experiment;
    json_t *data; /* the agreement */
    const char *uuid;
    size_t run;
    size_t piece_bytes;

    /* Makes the registry and `data` last. It is called before a node is told anything of them. */
    fm_status (*commit)(void *context, fm_error *error);
    void *context;

    const fm_setup *setup; /* NULL while the data is open */
    fm_buffer offer;
    uint64_t stamp; /* the offer's fingerprint, which every later request must carry */
    bool ended;
    fm_refusals refusals;
    fm_buffer answer;
} fm_reception;

/* Makes the offer, or with the `setup` of the data as it has been settled, makes it again. */
FM_CHECKED fm_status fm_reception_open(fm_reception *reception, const fm_setup *setup,
                                       fm_error *error);
void fm_reception_cleanup(fm_reception *reception);

typedef struct fm_visit {
    const fm_caller *caller;
    const fm_message *request;
    double now;

    /* The outcome: */
    fm_enrolment *node; /* who it is from; NULL if that is not known */
    fm_message answer; /* of no type if the request is for the rounds; lasts until the next visit */
} fm_visit;

/* Fails only if the aggregator must stop. */
FM_CHECKED fm_status fm_reception_take(fm_reception *reception, fm_visit *visit, fm_error *error);

/* Whether to tell it that the run has ended. A shard stays until the last node has left. */
bool fm_reception_dismisses(const fm_reception *reception, const fm_enrolment *node);

/* Counts and logs that the caller is turned away, and answers it with a REFUSAL or a BUSY. */
void fm_reception_turn_away(fm_reception *reception, fm_visit *visit, fm_message_type type,
                            const char *reason);

/* Ends the leases that have run out, and brings the log up to date. */
void fm_reception_tend(fm_reception *reception, double now);

#endif
