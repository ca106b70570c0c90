/* Threads, locks that end with their scope, and a pool for loops. */
#ifndef FM_BASE_THREAD_H
#define FM_BASE_THREAD_H

#include "base/memory.h"

#include <pthread.h>

/* Holds `mutex` until the end of the enclosing block. */
#define FM_LOCK(mutex)                                                              \
    __attribute__((cleanup(fm_lock_cleanup), unused)) pthread_mutex_t *const held = \
        fm_lock_take(mutex)

pthread_mutex_t *fm_lock_take(pthread_mutex_t *mutex);
void fm_lock_cleanup(pthread_mutex_t *const *held);

/* Wakes one thread that waits for something to change. A ring is kept until it is heard. */
typedef struct fm_bell {
    pthread_mutex_t mutex;
    pthread_cond_t rung;
    bool has_rung;
} fm_bell;

void fm_bell_init(fm_bell *bell);
void fm_bell_cleanup(fm_bell *bell);
void fm_bell_ring(fm_bell *bell);

/* Until it rings, for at most `seconds`. */
void fm_bell_await(fm_bell *bell, double seconds);

/* The processors that this process may run on. */
size_t fm_thread_processors(void);

/* Starts as {0}. */
typedef struct fm_thread {
    pthread_t handle;
    bool is_started;
} fm_thread;

FM_CHECKED fm_status fm_thread_start(fm_thread *thread, void *(*run)(void *), void *context,
                                     fm_error *error);

/* Waits for its end, if it was started and has not been joined. */
void fm_thread_join(fm_thread *thread);

/*
 * A job is one slice of a loop. `thread` is below the pool's size, and no two jobs run with the
 * same one at once, so it can index scratch. It must not decide a result.
 */
typedef void fm_job(void *context, size_t index, size_t thread);

typedef struct fm_pool fm_pool;

/* The thread that calls fm_pool_run counts as one of `threads`. */
FM_CHECKED fm_status fm_pool_create(fm_pool **out, size_t threads, fm_error *error);
void fm_pool_destroy(fm_pool *pool);
FM_DEFINE_CLEANUP(fm_pool, fm_pool_destroy)

/* 1 for NULL. */
size_t fm_pool_size(const fm_pool *pool);

/*
 * Runs `job` for every index below `count`, and returns when all are done. One caller at a time.
 * Without a pool, the caller runs them all.
 */
void fm_pool_run(fm_pool *pool, size_t count, fm_job *job, void *context);

#endif
