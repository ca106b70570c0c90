#include "base/thread.h"

#include "base/clock.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

struct fm_pool {
    pthread_mutex_t mutex;
    pthread_cond_t posted;
    pthread_cond_t finished;
    fm_thread *helpers;
    size_t helper_count;

    /* Under the mutex: */
    size_t numbered; /* helpers that have taken a thread number */
    bool closing;
    fm_job *job;
    void *context;
    size_t count;
    size_t started;
    size_t done;
};

pthread_mutex_t *fm_lock_take(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

void fm_lock_cleanup(pthread_mutex_t *const *held)
{
    pthread_mutex_unlock(*held);
}

void fm_bell_init(fm_bell *bell)
{
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&bell->rung, &steady);
    pthread_condattr_destroy(&steady);

    pthread_mutex_init(&bell->mutex, NULL);
    bell->has_rung = false;
}

void fm_bell_cleanup(fm_bell *bell)
{
    pthread_cond_destroy(&bell->rung);
    pthread_mutex_destroy(&bell->mutex);
}

void fm_bell_ring(fm_bell *bell)
{
    FM_LOCK(&bell->mutex);
    bell->has_rung = true;
    pthread_cond_signal(&bell->rung);
}

void fm_bell_await(fm_bell *bell, double seconds)
{
    const double end = fm_clock_now() + seconds;
    const time_t whole = (time_t)end;
    const struct timespec until = {whole, (long)((end - (double)whole) * 1e9)};

    FM_LOCK(&bell->mutex);
    for (int code = 0; !bell->has_rung && code == 0;)
        code = pthread_cond_timedwait(&bell->rung, &bell->mutex, &until);
    bell->has_rung = false;
}

size_t fm_thread_processors(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
    return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

fm_status fm_thread_start(fm_thread *thread, void *(*run)(void *), void *context, fm_error *error)
{
    const int code = pthread_create(&thread->handle, NULL, run, context);
    if (code != 0)
        return FM_FAIL(error, "could not start a thread: %s; try fewer --threads", strerror(code));

    thread->is_started = true;
    return FM_OK;
}

void fm_thread_join(fm_thread *thread)
{
    if (thread->is_started)
        pthread_join(thread->handle, NULL);
    thread->is_started = false;
}

/* Runs jobs until none is left to start. Called with the mutex, and drops it during each job. */
static void drain(fm_pool *pool, size_t thread)
{
    while (pool->started < pool->count) {
        const size_t index = pool->started++;

        pthread_mutex_unlock(&pool->mutex);
        pool->job(pool->context, index, thread);
        pthread_mutex_lock(&pool->mutex);

        if (++pool->done == pool->count)
            pthread_cond_signal(&pool->finished);
    }
}

static void *help(void *context)
{
    fm_pool *pool = context;
    FM_LOCK(&pool->mutex);

    const size_t thread = ++pool->numbered;
    while (!pool->closing) {
        if (pool->started < pool->count)
            drain(pool, thread);
        else
            pthread_cond_wait(&pool->posted, &pool->mutex);
    }
    return NULL;
}

fm_status fm_pool_create(fm_pool **out, size_t threads, fm_error *error)
{
    FM_ASSERT(threads > 0);

    FM_OWNED(fm_pool) *pool = NULL;
    FM_TRY(FM_NEW(pool, 1, error));
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);

    FM_TRY(FM_NEW(pool->helpers, threads - 1, error));
    for (; pool->helper_count < threads - 1; pool->helper_count++)
        FM_TRY(fm_thread_start(&pool->helpers[pool->helper_count], help, pool, error));

    *out = FM_MOVE(pool);
    return FM_OK;
}

void fm_pool_destroy(fm_pool *pool)
{
    if (!pool)
        return;

    {
        FM_LOCK(&pool->mutex);
        pool->closing = true;
        pthread_cond_broadcast(&pool->posted);
    }
    for (size_t i = 0; i < pool->helper_count; i++)
        fm_thread_join(&pool->helpers[i]);

    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->mutex);
    fm_free(pool->helpers);
    fm_free(pool);
}

size_t fm_pool_size(const fm_pool *pool)
{
    return pool ? pool->helper_count + 1 : 1;
}

void fm_pool_run(fm_pool *pool, size_t count, fm_job *job, void *context)
{
    if (!pool) {
        for (size_t index = 0; index < count; index++)
            job(context, index, 0);
        return;
    }

    FM_LOCK(&pool->mutex);
    pool->job = job;
    pool->context = context;
    pool->count = count;
    pool->started = 0;
    pool->done = 0;
    for (size_t woken = 1; woken < fm_min(count, fm_pool_size(pool)); woken++)
        pthread_cond_signal(&pool->posted);

    drain(pool, 0);
    while (pool->done < count)
        pthread_cond_wait(&pool->finished, &pool->mutex);
}
