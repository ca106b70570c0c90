#include "base/thread.h"
#include "tests/support/check.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 7,
    MOST_JOBS = 40,
};

/* The plain members are for ThreadSanitizer to watch. */
typedef struct ledger {
    size_t threads;
    size_t runs[MOST_JOBS];
    size_t scratch[MOST_THREADS];
    atomic_bool busy[MOST_THREADS];
    atomic_bool clashed;
} ledger;

static void note_run(void *context, size_t index, size_t thread)
{
    ledger *book = context;
    if (thread >= book->threads || atomic_exchange(&book->busy[thread], true)) {
        book->clashed = true;
        return;
    }

    sched_yield();
    book->runs[index]++;
    book->scratch[thread]++;
    book->busy[thread] = false;
}

TEST(each_job_runs_once_with_a_thread_number_to_itself)
{
    for (size_t threads = 1; threads <= MOST_THREADS; threads += 2) {
        FM_OWNED(fm_pool) *pool = NULL;
        assert_ok(fm_pool_create(&pool, threads, &check_error));
        assert_int_equal(fm_pool_size(pool), threads);

        for (size_t count = 0; count <= MOST_JOBS; count += 1 + count / 4) {
            ledger book = {.threads = threads};
            fm_pool_run(pool, count, note_run, &book);

            assert_false(book.clashed);
            for (size_t i = 0; i < MOST_JOBS; i++)
                assert_int_equal(book.runs[i], i < count);
        }
    }
}

typedef struct meeting {
    pthread_barrier_t barrier;
    pthread_mutex_t mutex;
    unsigned present; /* a bit for each thread */
} meeting;

static void meet(void *context, size_t index, size_t thread)
{
    (void)index;
    meeting *m = context;
    pthread_barrier_wait(&m->barrier);

    FM_LOCK(&m->mutex);
    m->present |= 1U << thread;
}

TEST(all_threads_work_at_once_in_every_run)
{
    FM_OWNED(fm_pool) *pool = NULL;
    meeting m = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    assert_ok(fm_pool_create(&pool, 4, &check_error));
    require(pthread_barrier_init(&m.barrier, NULL, 4) == 0);

    for (size_t run = 0; run < 50; run++) {
        m.present = 0;
        fm_pool_run(pool, 4, meet, &m);
        assert_int_equal(m.present, 0xf);
    }
    pthread_barrier_destroy(&m.barrier);
}

TEST(without_a_pool_the_caller_runs_each_job_as_thread_0)
{
    ledger book = {.threads = 1};
    fm_pool_run(NULL, 0, note_run, &book);
    fm_pool_run(NULL, 3, note_run, &book);
    assert_false(book.clashed);
    assert_memory_equal(book.runs, ((size_t[]){1, 1, 1, 0}), 4 * sizeof(size_t));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_runs_once_with_a_thread_number_to_itself),
        cmocka_unit_test(all_threads_work_at_once_in_every_run),
        cmocka_unit_test(without_a_pool_the_caller_runs_each_job_as_thread_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
