/* The aggregator's side of a deployed run, with requests made by hand. */
#ifndef FM_TESTS_DOOR_H
#define FM_TESTS_DOOR_H

#include "aggregator/switchboard.h"
#include "tests/support/rig.h"

enum {
    DOOR_LEASE = 60,
    DOOR_PIECE_BYTES = 400,
};

/* Starts as {0}, and must not be moved. It has one upload slot. */
typedef struct door {
    rig rig;
    fm_reception reception;
    fm_switchboard board;
    size_t commits;
    fm_buffer wire; /* of the last answer */

    /* For a test to set: */
    fm_caller caller;
    double now;
    bool disk_is_full;
} door;

/* The data is open, with no shape or class yet. */
void door_open(door *d, const char *settings);

/* The data is the rig's. */
void door_settle(door *d);

/* Opens and settles, lets all nodes join as n1, n2 and so on, and begins round 1. */
void door_begin(door *d, const char *settings);
void door_cleanup(door *d);

/* With the badge of `node`, whose token is its number. */
fm_message door_request(const door *d, fm_message_type type, size_t node);

/* The answer is of no type if the request is held. Its payload lasts until the next answer. */
FM_CHECKED fm_status door_send(door *d, fm_message request);
fm_message door_dispatch(door *d);
fm_message door_ask(door *d, fm_message request);

/* The node has 24 rows like the rig's, but for what `data` says, in which ' stands for ". */
fm_message door_join(door *d, const char *name, size_t node, const char *data);

#define assert_answer(answer, wanted, words)           \
    do {                                               \
        const fm_message answered = (answer);          \
        assert_int_equal(answered.type, wanted);       \
        assert_contains(answered.fault.reason, words); \
    } while (0)

#endif
