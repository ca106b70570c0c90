#include "base/memory.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef FM_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* No machine has more. */
static const size_t LARGEST_BLOCK = (size_t)1 << 40;

static const size_t HUGE_PAGE = (size_t)2 << 20;

/* Takes up one FM_ALIGNMENT in front of the caller's bytes. */
struct fm_arena_block {
    struct fm_arena_block *next;
};

/* A hint, which spares large models and data most of their page faults and TLB misses. */
static void ask_for_huge_pages(uint8_t *block, size_t bytes)
{
    const size_t lead = fm_round_up((uintptr_t)block, HUGE_PAGE) - (uintptr_t)block;
    madvise(block + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/*
 * Aligned by hand, with the distance back to the block in the byte before. glibc's posix_memalign
 * cannot reuse a freed block of the same size, which left a third of a paging run's heap in holes.
 */
void *fm_alloc(size_t count, size_t size, fm_error *error)
{
    const size_t bytes = fm_multiply(count, size);
    uint8_t *block = bytes < LARGEST_BLOCK ? calloc(bytes + FM_ALIGNMENT, 1) : NULL;
    if (!block) {
        fm_error_set(error, "out of memory: could not allocate %s", fm_text_bytes(bytes).text);
        return NULL;
    }

    if (bytes >= 2 * HUGE_PAGE)
        ask_for_huge_pages(block, bytes);

    const size_t lead = FM_ALIGNMENT - (uintptr_t)block % FM_ALIGNMENT;
    block[lead - 1] = (uint8_t)lead;
    ASAN_POISON_MEMORY_REGION(block, lead);
    ASAN_POISON_MEMORY_REGION(block + lead + bytes, FM_ALIGNMENT - lead);
    return block + lead;
}

void fm_free(void *memory)
{
    if (!memory)
        return;

    uint8_t *start = memory;
    ASAN_UNPOISON_MEMORY_REGION(start - 1, 1);
    free(start - start[-1]);
}

void *fm_memory_move(void *owner)
{
    void *const nothing = NULL;
    void *memory;
    memcpy(&memory, owner, sizeof memory);
    memcpy(owner, &nothing, sizeof nothing);
    return memory;
}

void fm_memory_cleanup(void *owner)
{
    fm_free(fm_memory_move(owner));
}

/* The number in a control group's file; SIZE_MAX if there is no file or it says "max". */
static size_t read_limit(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;

    char line[32];
    const size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX;
}

size_t fm_memory_limit(void)
{
    const size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t container = fm_min(read_limit("/sys/fs/cgroup/memory.max"),
                                    read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
    return fm_min(machine, container);
}

void *fm_arena_alloc(fm_arena *arena, size_t count, size_t size, fm_error *error)
{
    const size_t bytes = fm_min(fm_multiply(count, size), PTRDIFF_MAX);
    struct fm_arena_block *block = fm_alloc(FM_ALIGNMENT + bytes, 1, error);
    if (!block)
        return NULL;

    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block + FM_ALIGNMENT;
}

fm_status fm_arena_copy_text(const char **copy, fm_arena *arena, const char *text, fm_error *error)
{
    const size_t size = strlen(text) + 1;
    char *room;
    FM_TRY(FM_ARENA_NEW(room, size, arena, error));
    *copy = memcpy(room, text, size);
    return FM_OK;
}

void fm_arena_cleanup(fm_arena *arena)
{
    while (arena->blocks) {
        struct fm_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        fm_free(block);
    }
}
