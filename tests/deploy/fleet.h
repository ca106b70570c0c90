/*
 * An aggregator and its nodes as real processes, on loopback. There is one fleet, and it ends with
 * its test, also a failed one. A member is HUB, the aggregator, or a node's number.
 *
 * Each member logs JSON to a file, and any line that is not JSON fails the test. A pattern is as
 * for the shell, and is matched against whole lines "EVENT: MESSAGE" or "EVENT PEER: MESSAGE".
 */
#ifndef FM_TESTS_FLEET_H
#define FM_TESTS_FLEET_H

#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

/* Last, as the kernels have a variable called `line`. */
#include "tests/protocol/line.h"

#include <signal.h>

#define deployed(test) cmocka_unit_test_setup_teardown(test, fleet_enter, fleet_leave)

/* A run that a test always finds at work. */
#define ENDLESS "rounds=1000000 "

/*
 * Seconds that a test sits out. A busy machine may make a healthy node miss a BRIEF lease or
 * deadline, so no test counts on that not happening. It keeps an AMPLE lease.
 */
#ifdef FM_SANITIZED
#define BRIEF "1"
#define AMPLE "4"
#else
#define BRIEF "0.3"
#define AMPLE "1.5"
#endif

enum {
    HUB = 0,
    NODES = 3,
    MOST_MEMBERS = 8,
    STOPPED = 128 + SIGTERM,
};

typedef enum transport {
    OVER_TCP,
    OVER_TLS,
    OVER_IPC,
} transport;

int fleet_enter(void **state);
int fleet_leave(void **state);

/*
 * Chooses the address, and for TLS makes ca/ with the bundles hub and node-N. Then as plan_run.
 * Skips the test if this nng is good only for the simulator.
 */
void fleet_open(transport over, const char *settings);

/* Writes fleet.json: the small experiment, among NODES nodes, with `settings`. Fills shares/. */
void plan_run(const char *settings);

/* Writes fleet.json alone. */
void write_experiment(const char *settings);

const char *fleet_url(void);

/* Runs any daemon as that member, with a new log. */
FM_PRINTF(2) void start_member(size_t member, const char *format, ...);

/* On fleet.json and runs.db. */
void start_hub(const char *flags);

/* As node-N, with its share, and the folder state-N. A flag may replace any of these. */
void start_node(size_t node, const char *flags);
void start_nodes(const char *flags);

/* With the same command as last time. */
void start_again(size_t member);

program *program_of(size_t member);
void signal_member(size_t member, int number);

/* Each waits for the member's end. All but the first require a status. */
int await_end(size_t member);
void finish_member(size_t member, int status);
void kill_member(size_t member);
void stop_member(size_t member);

/* The aggregator and its NODES nodes, which must all exit with 0. */
void finish_fleet(void);

size_t count_events(size_t member, const char *pattern);

/* Yields the message of the first line that matches. It lasts until the next call. */
const char *await_event(size_t member, const char *pattern);

/* It must exit with that status, and its last words must match. */
void await_failure(size_t member, int status, const char *pattern);

/* Until that condition in SQL holds, in runs.db. */
FM_PRINTF(1) void await_records(const char *format, ...);

/* Until a round ends that began after this call, and in which that many updates counted. */
void await_round_of(size_t participants);

/* Of the latest run. */
size_t committed_rounds(void);

#endif
