/*
 * Who is in a deployed run. A node is known by its name, and has one number for the whole run. It
 * holds a lease, which every request renews. No I/O, and times are the caller's.
 *
 * Shards are enrolled as nodes are, with the numbers after theirs.
 */
#ifndef FM_AGGREGATOR_REGISTRY_H
#define FM_AGGREGATOR_REGISTRY_H

#include "aggregator/roster.h"
#include "base/log.h"
#include "records/roll.h"

/* Starts with its first five fields, and with the enrolments of the run so far. */
typedef struct fm_registry {
    size_t nodes; /* the numbers that there are */
    double lease;
    bool begun; /* before the first round, the number of a node that has left is free again */
    fm_log log;
    size_t shards;
    fm_buffer enrolments; /* in rising order of node; their leases run from time 0 */
} fm_registry;

void fm_registry_cleanup(fm_registry *registry);

/* NULL if no one has that number, or name. It lasts until the next join. */
fm_enrolment *fm_registry_find(const fm_registry *registry, size_t node);
const fm_enrolment *fm_registry_find_name(const fm_registry *registry, const char *name);

/*
 * `applicant` has a name, a token, an address, rows, and the number that it asks for or 0. Refuses
 * the name of a live node with another token, another's number, and one node too many. Without TLS,
 * where names prove nothing, the number of one that is lost or has left may be asked for. `anew`
 * says that the number was last here with another state folder.
 *
 * A shard also has the last round that its folder holds. Once the run has begun, one that has lost
 * any of its state is refused: no one else has it.
 */
FM_CHECKED fm_status fm_registry_join(fm_enrolment **joined, bool *anew, fm_registry *registry,
                                      fm_enrolment applicant, double now, fm_error *error);

void fm_registry_hear(const fm_registry *registry, fm_enrolment *node, const char *address,
                      double now);
void fm_registry_mark(fm_enrolment *node, fm_standing standing);
void fm_registry_revoke(const fm_registry *registry, fm_enrolment *node);

/* Marks those whose lease has run out as lost. */
void fm_registry_expire(fm_registry *registry, double now);

static inline bool fm_enrolment_is_present(const fm_enrolment *node)
{
    return node->standing == FM_IDLE || node->standing == FM_WORKING;
}

static inline bool fm_enrolment_is_ready(const fm_enrolment *node)
{
    return node && fm_enrolment_is_present(node) && node->ready;
}

static inline bool fm_enrolment_has_left(const fm_enrolment *node)
{
    return node->standing == FM_LEFT || node->standing == FM_REVOKED ||
           node->standing == FM_FINISHED;
}

static inline fm_phrase fm_registry_title(const fm_registry *registry, size_t party)
{
    return fm_party_title(party, registry->nodes);
}

/* Of the nodes, but for the last two. */
typedef struct fm_census {
    size_t by_standing[FM_STANDINGS];
    size_t enrolled;
    size_t present;
    size_t ready; /* of the present */
    size_t shards_present;
    size_t shards_ready;
} fm_census;

fm_census fm_registry_census(const fm_registry *registry);

/* "shard 2", or "shards 2, 3, 5": the first few of those that are not ready. */
fm_phrase fm_registry_missing_shards(const fm_registry *registry);

/* Borrows the registry. */
fm_roster fm_registry_roster(const fm_registry *registry);

#endif
