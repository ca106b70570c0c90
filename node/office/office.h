/*
 * The post between daemons (algorithms/post.h). A party's office keeps its boxes on disk, serves
 * them on a port of its own, and dials the offices of the others.
 *
 *     task --> office ---> links ---------------> another's counter ---> its boxes
 *                |  \       ^    \
 *                |   outbox-+     contacts --> directory
 *                v  /               ^
 *              boxes <--------- counter <-------- another's links
 *
 * The counter and the outbox each have a thread. A daemon makes an office for each run:
 *
 *     fm_office_create(&office, &premises, error);    listens, so that its URL can be made known
 *     fm_office_open(office, &terms, error);          serves
 *     node.post = fm_office_post(office, stop);       before each task
 *
 * No fault of another party's is a failure here. It is logged, and costs time:
 *
 * - All the fetches of one task together wait for at most `patience`, for offices that do not
 *   answer and for letters that have not come. After that each gets only a quick try.
 * - So does a party that has been missed, until it is heard from: it answers or calls again after a
 *   silence, or shows a higher stamp than it ever has.
 * - A shard that does not answer is tried until it does, or until the task is called off.
 */
#ifndef FM_NODE_OFFICE_OFFICE_H
#define FM_NODE_OFFICE_OFFICE_H

#include "algorithms/post.h"
#include "node/office/directory.h"
#include "protocol/transport.h"

/* A limit of 0 is the default: as the aggregator's, or for the rate, none. */
typedef struct fm_office_limits {
    size_t most_connections;
    size_t most_uploads;
    size_t most_rate;
} fm_office_limits;

/* All of it is borrowed for the office's lifetime, as are the terms. */
typedef struct fm_office_premises {
    const char *listen; /* NULL for a party that only dials out */
    fm_security security;
    fm_office_limits limits;
    size_t nodes;
    size_t shards;
    fm_log log;
} fm_office_premises;

typedef struct fm_office_terms {
    uint64_t run; /* a fingerprint that all its parties have, and that lasts as long as it does */
    size_t party; /* whose office it is */
    fm_directory directory;
    const char *folder;  /* for this run's letters alone; see fm_db_files */
    size_t slots;        /* the experiment's */
    size_t largest;      /* of a letter, as in fm_needs */
    double patience;     /* seconds */
    size_t public_slots; /* the first so many can be read by a party of another run too */
} fm_office_terms;

typedef struct fm_office fm_office;

FM_CHECKED fm_status fm_office_create(fm_office **out, const fm_office_premises *premises,
                                      fm_error *error);

/* No task may be under way. What the outbox still holds goes when the office next opens. */
void fm_office_destroy(fm_office *office);
FM_DEFINE_CLEANUP(fm_office, fm_office_destroy)

/* With the port that was bound; NULL if it does not listen. */
const char *fm_office_url(const fm_office *office);

/* The name in the certificate that it listens with, or else empty. */
const char *fm_office_name(const fm_office *office);

/* The most memory that letters of that size take in it. */
size_t fm_office_memory(const fm_office *office, size_t party, size_t largest);

/* Once. */
FM_CHECKED fm_status fm_office_open(fm_office *office, const fm_office_terms *terms,
                                    fm_error *error);

/* For one task, which `*stop` calls off, and for one thread. Its patience starts afresh. */
fm_post fm_office_post(fm_office *office, const atomic_bool *stop);

typedef struct fm_look {
    fm_box box;
    size_t least; /* a stamp to wait for, */
    double hold;  /* for so many seconds at most */
} fm_look;

/*
 * One try at a node's box, which takes no patience and is held against no one. `stamp` is 0 if its
 * office does not answer. The letter goes into `room`, unless that is NULL. It has the stop of the
 * last fm_office_post.
 */
FM_CHECKED fm_status fm_office_look(size_t *stamp, fm_buffer *room, fm_office *office, fm_look look,
                                    fm_error *error);

/* Whether a wait for that party has run out, and it has not been heard from since. */
bool fm_office_has_missed(const fm_office *office, size_t party);

/*
 * For a party that is about to go, where no aggregator says when all are done: goes on serving
 * until `reader` has collected a letter with a stamp of `least` or more. It waits as a fetch does,
 * within the patience and the stop of the last fm_office_post, and fails only with FM_STOPPED.
 */
FM_CHECKED fm_status fm_office_await_reader(fm_office *office, size_t reader, size_t least,
                                            fm_error *error);

#endif
