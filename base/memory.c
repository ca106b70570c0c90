#include "base/memory.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Takes up one FM_ALIGNMENT in front of the caller's bytes. */
struct fm_arena_block {
    struct fm_arena_block *next;
};

void *fm_alloc(size_t count, size_t size, fm_error *error)
{
    const size_t bytes = fm_max(fm_multiply(count, size), 1);

    void *memory = NULL;
    if (bytes > PTRDIFF_MAX || posix_memalign(&memory, FM_ALIGNMENT, bytes) != 0) {
        fm_error_set(error, "out of memory: could not allocate %s", fm_text_bytes(bytes).text);
        return NULL;
    }
    return memset(memory, 0, bytes);
}

void fm_free(void *memory)
{
    free(memory);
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
