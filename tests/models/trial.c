#include "tests/models/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARD = 128, /* floats on each side */
    MOST_ARRAYS = 64,
};

static const float GUARD_VALUE = -7777.25F;

typedef struct array {
    float *memory;
    size_t count;
    size_t guard;
} array;

fm_kernels trial_sets[8];

static array arrays[MOST_ARRAYS];
static size_t array_count;
static fm_random stream;
static char description[256];

static void release(void)
{
    while (array_count > 0)
        fm_free(arrays[--array_count].memory);
}

int trial_start(void **state)
{
    (void)state;
    release();
    stream = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    return 0;
}

size_t trial_draw(size_t low, size_t high)
{
    return low + fm_random_below(&stream, high - low + 1);
}

static float *allocate(size_t count, size_t guard)
{
    float *memory = fm_alloc(count + 2 * guard, sizeof *memory, &check_error);
    require(memory && array_count < MOST_ARRAYS);
    arrays[array_count++] = (array){memory, count, guard};

    for (size_t i = 0; i < guard; i++)
        memory[i] = memory[guard + count + i] = GUARD_VALUE;
    return memory + guard;
}

float *trial_input(size_t count)
{
    /* Kernels may not count on the alignment of their operands. */
    const size_t skew = trial_draw(0, 3);
    float *values = allocate(skew + count, 0) + skew;
    fm_random_fill(values, &stream, count, 0, 1);
    return values;
}

float *trial_output(size_t count)
{
    float *values = allocate(count, GUARD);
    memset(values, 0xff, count * sizeof *values);
    return values;
}

float *trial_output_from(const float *values, size_t count)
{
    return memcpy(allocate(count, GUARD), values, count * sizeof *values);
}

void trial_describe(const fm_kernels *set, const char *format, ...)
{
    const int used = snprintf(description, sizeof description, "%s, ", set->name);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description + used, sizeof description - (size_t)used, format, arguments);
    va_end(arguments);
}

void trial_end(void)
{
    for (const array *a = arrays; a < arrays + array_count; a++)
        for (size_t i = 0; i < a->guard; i++)
            if (a->memory[i] != GUARD_VALUE || a->memory[a->guard + a->count + i] != GUARD_VALUE)
                check_fail(__FILE__, __LINE__, "%s: a write outside array %td, of %zu floats",
                           description, a - arrays, a->count);
    release();
}

void trial_expect(double got, double wanted, double tolerance, const char *file, int line)
{
    if (isnan(wanted) ? !isnan(got) : !(got == wanted || fabs(got - wanted) <= tolerance))
        check_fail(file, line, "%s: %.9g is not within %g of %.9g", description, got, tolerance,
                   wanted);
}
