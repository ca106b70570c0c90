/* A fabric among threads, so that a whole cluster can run in one process, under the sanitizers. */
#ifndef FM_TESTS_LOOPBACK_H
#define FM_TESTS_LOOPBACK_H

#include "sim/ranks/fabric.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_RANKS = 5,
    LARGEST_TRANSFER = 1000, /* so that most packets are cut, as those over a gigabyte are on MPI */
    MOST_UNDER_WAY = 1024,
};

/* What one rank has sent to another. A send is done once it has been taken. */
typedef struct lane {
    size_t sent;
    size_t taken;
    size_t bytes;
    const void *data[MOST_UNDER_WAY];
    size_t sizes[MOST_UNDER_WAY];
} lane;

typedef struct plug {
    struct loopback *loopback;
    size_t rank;
    size_t from; /* the one receive that is under way */
    void *data;
    size_t size;
} plug;

/* Starts as {0}, with its size and its mutex. */
typedef struct loopback {
    size_t size;
    pthread_mutex_t mutex;
    atomic_bool is_cut; /* nothing arrives any more */
    size_t at_barrier;
    plug plugs[MOST_RANKS];
    lane lanes[MOST_RANKS][MOST_RANKS]; /* [from][to] */
} loopback;

fm_fabric loopback_fabric(loopback *l, size_t rank);

#endif
