#include "tests/fuzz/scarcity.h"

#include "base/thread.h"
#include "tests/support/check.h"

#include <execinfo.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEPTH = 16,
    MOST_CHAINS = 1 << 16,
};

typedef struct chain {
    void *frames[DEPTH];
    int count;
} chain;

static atomic_size_t largest_block = SIZE_MAX;
static atomic_int watched;
static sqlite3_mem_methods sqlite_own;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t made;
static size_t doomed;
static chain culprit;
static size_t novel[MOST_CHAINS];
static size_t novel_count;
static bool seen[MOST_CHAINS * 64]; /* by a hash, so a few chains pass for others */

static chain trace(void)
{
    chain calls;
    calls.count = backtrace(calls.frames, DEPTH);
    return calls;
}

static void note_chain(void)
{
    const chain calls = trace();
    uint64_t hash = 0;
    for (int i = 0; i < calls.count; i++)
        hash = (hash ^ (uintptr_t)calls.frames[i]) * 0x9e3779b97f4a7c15;

    bool *known = &seen[(hash >> 32) % FM_COUNT(seen)];
    if (!*known && novel_count < MOST_CHAINS)
        novel[novel_count++] = made;
    *known = true;
}

static bool is_denied(allocator whose)
{
    if (watched != (int)whose)
        return false;

    FM_LOCK(&mutex);
    made++;
    if (doomed == 0)
        note_chain();
    if (made == doomed)
        culprit = trace();
    return made == doomed;
}

/* The names are the linker's. */
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *scarce_calloc(size_t count, size_t size) __asm__("__wrap_calloc");

void *scarce_calloc(size_t count, size_t size)
{
    return fm_multiply(count, size) > largest_block || is_denied(OURS) ? NULL
                                                                       : real_calloc(count, size);
}

static void *sqlite_malloc(int size)
{
    return is_denied(SQLITE) ? NULL : sqlite_own.xMalloc(size);
}

static void *sqlite_realloc(void *memory, int size)
{
    return is_denied(SQLITE) ? NULL : sqlite_own.xRealloc(memory, size);
}

void scarcity_limit_blocks(size_t bytes)
{
    largest_block = bytes;
}

void scarcity_install(void)
{
    require(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own) == SQLITE_OK);
    sqlite3_mem_methods scarce = sqlite_own;
    scarce.xMalloc = sqlite_malloc;
    scarce.xRealloc = sqlite_realloc;
    require(sqlite3_config(SQLITE_CONFIG_MALLOC, &scarce) == SQLITE_OK);
}

void scarcity_begin(allocator whose, size_t nth)
{
    FM_LOCK(&mutex);
    made = 0;
    doomed = nth;
    if (nth == 0) {
        novel_count = 0;
        memset(seen, 0, sizeof seen);
    }
    watched = (int)whose;
}

bool scarcity_end(void)
{
    FM_LOCK(&mutex);
    watched = 0;
    return doomed > 0 && made >= doomed;
}

fm_bytes scarcity_novel(void)
{
    return (fm_bytes){novel, novel_count * sizeof *novel};
}

void scarcity_print_culprit(void)
{
    backtrace_symbols_fd(culprit.frames, culprit.count, STDERR_FILENO);
}
