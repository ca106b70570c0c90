#include "models/trees/sketch.h"

#include "base/bits.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_BITS = 16, /* the whole line is cut by sign, exponent and 7 bits more */
    LATER_BITS = 6,
    MOST_RANGES = 1 << (FIRST_BITS - LATER_BITS),
    MOST_PARTS = 1 << FIRST_BITS,
    GATHERED_COLUMNS = 8, /* at once, from rows that lie far apart */
    CELLS_IN_A_BIN = 2,   /* at least, unless one value fills a cell */
};

static const uint32_t SIGN = 1U << 31;

typedef struct range {
    uint32_t low;
    uint32_t high;
} range;

typedef struct part {
    size_t number;
    fm_cell cell;
} part;

typedef struct tally {
    uint32_t low;
    uint32_t high;
    uint32_t count;
} tally;

/* The ranges of a pass. */
typedef struct grid {
    const range *ranges;
    size_t count;
    unsigned bits; /* each is cut into 2^bits parts */
} grid;

static const range WHOLE_LINE = {0, UINT32_MAX};

static uint32_t key_of(float value)
{
    const uint32_t bits = fm_float_to_bits(value + 0.0F);
    return bits & SIGN ? ~bits : bits | SIGN;
}

float fm_sketch_value(uint32_t key)
{
    return fm_float_from_bits(key & SIGN ? key & ~SIGN : ~key);
}

static grid grid_of(const range *ranges, size_t count)
{
    const bool is_first = count == 1 && ranges->high == WHOLE_LINE.high;
    return (grid){ranges, count, is_first ? FIRST_BITS : LATER_BITS};
}

static grid open_grid(const fm_sketch *sketch)
{
    if (sketch->passes == 0)
        return grid_of(&WHOLE_LINE, 1);
    return grid_of(sketch->ranges.data, fm_min(sketch->ranges.size / sizeof(range), MOST_RANGES));
}

/* SIZE_MAX for a key in no range. */
static inline size_t part_of(grid g, uint32_t key)
{
    size_t at = 0;
    for (size_t left = g.count; left > 1; left -= left / 2)
        at += g.ranges[at + left / 2].low <= key ? left / 2 : 0;
    if (g.count == 0 || key < g.ranges[at].low || key > g.ranges[at].high)
        return SIZE_MAX;

    const unsigned width = 32 - (unsigned)__builtin_clz((g.ranges[at].high - g.ranges[at].low) | 1);
    return at << g.bits | (key - g.ranges[at].low) >> (width > g.bits ? width - g.bits : 0);
}

void fm_sketch_cleanup(fm_sketch *sketch)
{
    fm_buffer_cleanup(&sketch->cells);
    fm_buffer_cleanup(&sketch->ranges);
    fm_buffer_cleanup(&sketch->parts);
    *sketch = (fm_sketch){0};
}

void fm_sketch_ask(fm_buffer *question, const fm_sketch *sketch)
{
    const grid g = open_grid(sketch);
    fm_put_u32(question, g.count);
    fm_buffer_append(question, g.ranges, g.count * sizeof(range));
}

static part read_part(fm_reader *reader, grid g)
{
    fm_cell cell;
    cell.low = (uint32_t)fm_get_u32(reader);
    cell.high = (uint32_t)fm_get_u32(reader);
    cell.count = fm_get_u32(reader);
    return (part){part_of(g, cell.low), cell};
}

/* The key that -0 would have is no value's, and would give two bins one mark. */
static bool is_a_value(uint32_t key, size_t categories)
{
    const float value = fm_sketch_value(key);
    if (!isfinite(value) || key_of(value) != key)
        return false;
    return categories == FM_NO_CATEGORIES ||
           (value >= 0 && value < (float)categories && value == floorf(value));
}

void fm_sketch_check(const fm_sketch *sketch, size_t categories, fm_reader *reader)
{
    const grid g = open_grid(sketch);
    fm_get_u32(reader);
    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--) {
        const part p = read_part(reader, g);
        reader->failed |= p.number == SIZE_MAX || p.number != part_of(g, p.cell.high) ||
                          p.cell.low > p.cell.high || p.cell.count == 0 ||
                          !is_a_value(p.cell.low, categories) ||
                          !is_a_value(p.cell.high, categories);
    }
}

static int by_number(const void *a, const void *b)
{
    return fm_compare(((const part *)a)->number, ((const part *)b)->number);
}

static void merge_parts(fm_sketch *sketch)
{
    part *parts = sketch->parts.data;
    const size_t count = sketch->parts.size / sizeof *parts;
    if (count > 0)
        qsort(parts, count, sizeof *parts, by_number);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || parts[kept - 1].number != parts[i].number) {
            parts[kept++] = parts[i];
            continue;
        }

        fm_cell *cell = &parts[kept - 1].cell;
        cell->low = (uint32_t)fm_min(cell->low, parts[i].cell.low);
        cell->high = (uint32_t)fm_max(cell->high, parts[i].cell.high);
        cell->count += parts[i].cell.count;
    }
    sketch->parts.size = kept * sizeof *parts;
    sketch->merged = kept;
}

void fm_sketch_add(fm_sketch *sketch, fm_reader *reader)
{
    const grid g = open_grid(sketch);
    const size_t missing = fm_get_u32(reader);
    sketch->missing += sketch->passes == 0 ? missing : 0;

    for (size_t left = fm_get_u32(reader); left > 0; left--) {
        const part p = read_part(reader, g);
        fm_buffer_append(&sketch->parts, &p, sizeof p);
    }
    if (sketch->parts.size / sizeof(part) > 2 * sketch->merged)
        merge_parts(sketch);
}

static int by_low(const void *a, const void *b)
{
    return fm_compare(((const fm_cell *)a)->low, ((const fm_cell *)b)->low);
}

static size_t rows_in(const fm_sketch *sketch)
{
    const fm_cell *cells = sketch->cells.data;
    const part *parts = sketch->parts.data;

    size_t rows = 0;
    for (size_t i = 0; i < sketch->cells.size / sizeof *cells; i++)
        rows += cells[i].count;
    for (size_t i = 0; i < sketch->merged; i++)
        rows += parts[i].cell.count;
    return rows;
}

fm_status fm_sketch_close(fm_sketch *sketch, size_t bins, bool is_exact, fm_error *error)
{
    FM_TRY(fm_buffer_check(&sketch->parts, error));
    merge_parts(sketch);

    /* With few cells, each value may still get a bin to itself. */
    const size_t known = sketch->cells.size / sizeof(fm_cell) + sketch->merged;
    const size_t coarse = is_exact || known <= bins ? 0 : rows_in(sketch) / (CELLS_IN_A_BIN * bins);

    const size_t asked = sketch->passes == 0 ? 0 : open_grid(sketch).count;
    FM_OWNED(fm_buffer) before = sketch->ranges;
    sketch->ranges = (fm_buffer){0};
    for (size_t i = 0; i < sketch->merged; i++) {
        const fm_cell cell = ((const part *)sketch->parts.data)[i].cell;
        if (cell.low < cell.high && cell.count > coarse)
            fm_buffer_append(&sketch->ranges, &(range){cell.low, cell.high}, sizeof(range));
        else
            fm_buffer_append(&sketch->cells, &cell, sizeof cell);
    }

    /* Those that the question had no room for. */
    for (size_t i = asked; i < before.size / sizeof(range); i++)
        fm_buffer_append(&sketch->ranges, (const range *)before.data + i, sizeof(range));

    fm_buffer_cleanup(&sketch->parts);
    sketch->merged = 0;
    sketch->passes++;
    FM_TRY(fm_buffer_check(&sketch->ranges, error));
    FM_TRY(fm_buffer_check(&sketch->cells, error));
    if (sketch->cells.size > 0)
        qsort(sketch->cells.data, sketch->cells.size / sizeof(fm_cell), sizeof(fm_cell), by_low);
    return FM_OK;
}

void fm_tallier_cleanup(fm_tallier *tallier)
{
    fm_buffer_cleanup(&tallier->tallies);
    fm_buffer_cleanup(&tallier->used);
}

/* Into [count][rows]. */
static void gather(float *values, const fm_inputs *inputs, size_t first, size_t count)
{
    for (size_t row = 0; row < inputs->rows; row++)
        for (size_t i = 0; i < count; i++)
            values[i * inputs->rows + row] = fm_inputs_at(inputs, row, first + i);
}

/* Returns how many parts have a value. */
static size_t count_values(size_t *missing, fm_tallier *tallier, grid g, const float *values,
                           size_t count)
{
    tally *tallies = tallier->tallies.data;
    uint32_t *used = tallier->used.data;

    size_t used_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i])) {
            ++*missing;
            continue;
        }

        const uint32_t key = key_of(values[i]);
        const size_t number = part_of(g, key);
        if (number == SIZE_MAX)
            continue;

        tally *t = &tallies[number];
        if (t->count++ == 0) {
            used[used_count++] = (uint32_t)number;
            t->low = key;
        }
        t->low = t->low < key ? t->low : key;
        t->high = t->high > key ? t->high : key;
    }
    return used_count;
}

static int by_part_number(const void *a, const void *b)
{
    return fm_compare(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void answer_one(fm_buffer *answer, fm_tallier *tallier, grid g, const float *values,
                       size_t count)
{
    size_t missing = 0;
    const size_t used = count_values(&missing, tallier, g, values, g.count > 0 ? count : 0);
    fm_put_u32(answer, missing);
    fm_put_u32(answer, used);

    /* Sorted, or their order would tell which rows come first. */
    uint32_t *numbers = tallier->used.data;
    qsort(numbers, used, sizeof *numbers, by_part_number);
    for (size_t i = 0; i < used; i++) {
        tally *t = (tally *)tallier->tallies.data + numbers[i];
        fm_buffer_append(answer, t, sizeof *t);
        *t = (tally){0};
    }
}

fm_status fm_sketch_answer(fm_buffer *answer, fm_tallier *tallier, fm_reader *question,
                           const fm_inputs *inputs, size_t first, size_t end, fm_error *error)
{
    float *values;
    FM_OWNED(fm_buffer) gathered = {0};
    FM_TRY(fm_buffer_floats(&values, &gathered, GATHERED_COLUMNS * inputs->rows, error));
    FM_TRY(fm_buffer_resize(&tallier->used, MOST_PARTS * sizeof(uint32_t), error));
    if (tallier->tallies.size == 0)
        FM_TRY(fm_buffer_zero(&tallier->tallies, MOST_PARTS * sizeof(tally), error));

    for (size_t column = first, from = first, to = first; column < end; column++) {
        const size_t ranges = fm_get_u32(question);
        const fm_bytes listed = fm_get_bytes(question, ranges * sizeof(range));
        if (question->failed || ranges > MOST_RANGES)
            return FM_REFUSE(error, "the question about its columns is malformed");

        if (ranges > 0 && column >= to) {
            from = column;
            to = fm_min(column + GATHERED_COLUMNS, end);
            gather(values, inputs, from, to - from);
        }
        answer_one(answer, tallier, grid_of(listed.data, ranges),
                   ranges > 0 ? values + (column - from) * inputs->rows : NULL, inputs->rows);
    }
    return FM_OK;
}

size_t fm_sketch_question_bytes(void)
{
    return sizeof(uint32_t) + MOST_RANGES * sizeof(range);
}

size_t fm_sketch_answer_bytes(size_t rows)
{
    return 2 * sizeof(uint32_t) + fm_min(rows, MOST_PARTS) * sizeof(tally);
}
