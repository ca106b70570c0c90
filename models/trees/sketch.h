/*
 * How the values of a column are spread over all nodes, closely enough to place its bins.
 *
 * The line of floats is cut into cells. Nodes give each cell's count, least value and greatest
 * value, and those merge exactly. Cells that are too coarse are cut again, for up to four passes,
 * or more where a column has over 18,000 categories. So the outcome depends on the values alone,
 * and not on who holds them.
 *
 *     a question    u32 count; for each range of keys to cut, rising: u32 low, u32 high
 *     its answer    u32 missing, u32 count; for each cell with values: u32 low, u32 high, u32 count
 */
#ifndef FM_MODELS_TREES_SKETCH_H
#define FM_MODELS_TREES_SKETCH_H

#include "base/bytes.h"
#include "models/trees/inputs.h"

/* Keys are in the order of their floats, and both zeros have one. */
typedef struct fm_cell {
    uint32_t low;
    uint32_t high;
    uint64_t count;
} fm_cell;

float fm_sketch_value(uint32_t key);

/* Of one column. Starts as {0}. */
typedef struct fm_sketch {
    size_t passes; /* finished */
    size_t missing;
    fm_buffer cells;  /* of fm_cell: those that are fine enough; rising once no range is open */
    fm_buffer ranges; /* that are open, rising; a pass cuts as many as a question holds */
    fm_buffer parts;  /* of those, from the answers so far */
    size_t merged;    /* how many parts there were when they were last merged */
} fm_sketch;

void fm_sketch_cleanup(fm_sketch *sketch);

static inline bool fm_sketch_is_done(const fm_sketch *sketch)
{
    return sketch->passes > 0 && sketch->ranges.size == 0;
}

void fm_sketch_ask(fm_buffer *question, const fm_sketch *sketch);

#define FM_NO_CATEGORIES SIZE_MAX

/*
 * The first reads past an answer, and fails `reader` if it does not fit the question or a column
 * with so many categories; the second takes it in.
 */
void fm_sketch_check(const fm_sketch *sketch, size_t categories, fm_reader *reader);
void fm_sketch_add(fm_sketch *sketch, fm_reader *reader);

/* Ends a pass. With `is_exact`, every value gets a cell of its own. */
FM_CHECKED fm_status fm_sketch_close(fm_sketch *sketch, size_t bins, bool is_exact,
                                     fm_error *error);

/* A node's scratch. Starts as {0}. */
typedef struct fm_tallier {
    fm_buffer tallies; /* all zero between calls */
    fm_buffer used;
} fm_tallier;

void fm_tallier_cleanup(fm_tallier *tallier);

/* Reads a question for each of the columns from `first` to before `end`, and appends its answer. */
FM_CHECKED fm_status fm_sketch_answer(fm_buffer *answer, fm_tallier *tallier, fm_reader *question,
                                      const fm_inputs *inputs, size_t first, size_t end,
                                      fm_error *error);

/* Bounds on both, for a column of so many rows. */
size_t fm_sketch_question_bytes(void);
size_t fm_sketch_answer_bytes(size_t rows);

#endif
