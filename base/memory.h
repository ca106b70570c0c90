/*
 * Allocation and ownership.
 *
 * There is one way of cleaning up: a local variable that owns something is declared with FM_OWNED
 * (or FM_OWNED_MEMORY), and is destroyed on every path out of its scope. FM_MOVE hands it on.
 *
 *     FM_OWNED(fm_pool) *pool = NULL;
 *     FM_TRY(fm_pool_create(&pool, threads, error));
 *     *out = FM_MOVE(pool);
 */
#ifndef FM_BASE_MEMORY_H
#define FM_BASE_MEMORY_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(size_t) == 8, "fedmeme needs a 64-bit machine");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "tensors are stored and sent as they lie");

/* Of every allocation: a cache line, and the widest vector. */
#define FM_ALIGNMENT ((size_t)64)

#define FM_COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))

#define FM_OWNED(type) __attribute__((cleanup(type##_cleanup))) type
#define FM_OWNED_MEMORY __attribute__((cleanup(fm_memory_cleanup)))
#define FM_MOVE(pointer) ((__typeof__(pointer))fm_memory_move(&(pointer)))

/* Lets a pointer to `type` be FM_OWNED. */
#define FM_DEFINE_CLEANUP(type, destroy)                                                \
    static inline __attribute__((unused)) void type##_cleanup(__typeof__(type) **owner) \
    {                                                                                   \
        if (*owner)                                                                     \
            destroy(*owner);                                                            \
    }

/* Points `pointer` at `count` zeroed elements, and yields a status. */
#define FM_NEW(pointer, count, error) \
    (((pointer) = fm_alloc(count, sizeof(__typeof__(*(pointer))), error)) ? FM_OK : FM_FAILED)

/* Zeroed and aligned. NULL, with `error` filled, if the size overflows or memory is short. */
void *fm_alloc(size_t count, size_t size, fm_error *error);
void fm_free(void *memory);

void fm_memory_cleanup(void *owner);
void *fm_memory_move(void *owner);

/* The bytes that this process may use: the machine's, or less under a container's limit. */
size_t fm_memory_limit(void);

static inline size_t fm_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t fm_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* For qsort and its kin. */
static inline int fm_compare(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

/* These three sort an array of their type into rising order. It must hold no NaN. */
static inline int fm_compare_sizes(const void *a, const void *b)
{
    return fm_compare(*(const size_t *)a, *(const size_t *)b);
}

static inline int fm_compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static inline int fm_compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline size_t fm_divide_up(size_t value, size_t divisor)
{
    FM_ASSERT(divisor > 0);
    return (value + divisor - 1) / divisor;
}

static inline size_t fm_round_up(size_t value, size_t multiple)
{
    return fm_divide_up(value, multiple) * multiple;
}

/* Where block `index` starts when `total` is cut into `blocks`, the first ones one longer. */
static inline size_t fm_block_start(size_t total, size_t blocks, size_t index)
{
    return index * (total / blocks) + fm_min(index, total % blocks);
}

/* The next step through `left` items, if they are to take few and even steps of at most `most`. */
static inline size_t fm_even_step(size_t left, size_t most)
{
    return left <= most ? left : fm_divide_up(left, fm_divide_up(left, most));
}

/* Rounded down, but not for want of the last bit: 0.29 of 100 is 29. */
static inline size_t fm_share_of(double share, size_t total)
{
    return (size_t)(share * (double)total * (1 + 1e-12));
}

/* a * b, or SIZE_MAX if that overflows: a size that every limit refuses. */
static inline size_t fm_multiply(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* Many allocations with one lifetime. Starts as {0}; not thread-safe. */
typedef struct fm_arena {
    struct fm_arena_block *blocks;
} fm_arena;

#define FM_ARENA_NEW(pointer, count, arena, error)                                     \
    (((pointer) = fm_arena_alloc(arena, count, sizeof(__typeof__(*(pointer))), error)) \
         ? FM_OK                                                                       \
         : FM_FAILED)

void *fm_arena_alloc(fm_arena *arena, size_t count, size_t size, fm_error *error);
FM_CHECKED fm_status fm_arena_copy_text(const char **copy, fm_arena *arena, const char *text,
                                        fm_error *error);
void fm_arena_cleanup(fm_arena *arena);

#endif
