/* Max and average pooling, with the rows of the batch in the lanes. */
#include "models/kernels/vector/parts.h"

/* One vector of one output pixel, and the corner of its window. */
typedef struct spot {
    size_t out;
    size_t in;
    size_t lanes;
    size_t size; /* of the window */
    size_t line; /* the floats in a line of the input */
    size_t rows;
} spot;

/* `result` is the array being made, and `given` the one that it is made from. */
typedef struct operands {
    float *result;
    const float *given;
    float *picks_out;
    const float *picks;
} operands;

typedef void pooler(operands on, spot at);

FM_INLINE void visit_sized(const fm_pooling *pooling, size_t size, pooler *pool, operands on)
{
    const fm_pooling p = *pooling;
    spot at = {.size = size, .line = p.width * p.rows, .rows = p.rows};
    size_t out = 0;

    for (size_t channel = 0; channel < p.channels; channel++) {
        for (size_t y = 0; y + size <= p.height; y += size) {
            for (size_t x = 0; x + size <= p.width; x += size, out += p.rows) {
                at.in = (channel * p.height + y) * at.line + x * p.rows;
                at.out = out;
                at.lanes = FM_LANES;
                for (size_t n = p.rows / FM_LANES; n > 0; n--) {
                    pool(on, at);
                    at.in += FM_LANES;
                    at.out += FM_LANES;
                }

                at.lanes = p.rows % FM_LANES;
                if (at.lanes > 0)
                    pool(on, at);
            }
        }
    }
}

/* Nearly every pool is 2 x 2, and knowing it lets the compiler unroll the window. */
FM_INLINE void visit(const fm_pooling *pooling, pooler *pool, operands on)
{
    if (pooling->size == 2)
        visit_sized(pooling, 2, pool, on);
    else
        visit_sized(pooling, pooling->size, pool, on);
}

FM_INLINE size_t place_of(spot at, size_t tap)
{
    return at.in + tap / at.size * at.line + tap % at.size * at.rows;
}

/* A NaN wins, as in PyTorch, so that divergence shows. */
FM_INLINE void take_max(operands on, spot at)
{
    fm_vector best = fm_vector_load(on.given + at.in, at.lanes);
    fm_vector pick = {0};
    for (size_t tap = 1; tap < at.size * at.size; tap++) {
        const fm_vector value = fm_vector_load(on.given + place_of(at, tap), at.lanes);
        const fm_mask is_number = value <= __builtin_inff();
        const fm_mask wins = (value > best) | ~is_number;
        best = fm_vector_select(wins, value, best);
        pick = fm_vector_select(wins, fm_vector_of((float)(int)tap), pick);
    }

    fm_vector_store(on.result + at.out, best, at.lanes);
    if (on.picks_out)
        fm_vector_store(on.picks_out + at.out, pick, at.lanes);
}

FM_INLINE void route_to_max(operands on, spot at)
{
    const fm_vector gradient = fm_vector_load(on.given + at.out, at.lanes);
    const fm_vector pick = fm_vector_load(on.picks + at.out, at.lanes);
    for (size_t tap = 0; tap < at.size * at.size; tap++)
        fm_vector_store(on.result + place_of(at, tap),
                        fm_vector_select(pick == (float)(int)tap, gradient, fm_vector_of(0)),
                        at.lanes);
}

FM_INLINE void take_mean(operands on, spot at)
{
    fm_vector sum = {0};
    for (size_t tap = 0; tap < at.size * at.size; tap++)
        sum += fm_vector_load(on.given + place_of(at, tap), at.lanes);
    fm_vector_store(on.result + at.out, sum / (float)(at.size * at.size), at.lanes);
}

FM_INLINE void spread_evenly(operands on, spot at)
{
    const fm_vector gradient = fm_vector_load(on.given + at.out, at.lanes);
    const fm_vector share = gradient / (float)(at.size * at.size);
    for (size_t tap = 0; tap < at.size * at.size; tap++)
        fm_vector_store(on.result + place_of(at, tap), share, at.lanes);
}

static void clear_leftovers(float *dx, const fm_pooling *p)
{
    if (p->height % p->size != 0 || p->width % p->size != 0)
        memset(dx, 0, p->channels * p->height * p->width * p->rows * sizeof *dx);
}

void fm_maxpool(float *y, float *picks, const fm_pooling *pooling, const float *x)
{
    visit(pooling, take_max, (operands){.result = y, .given = x, .picks_out = picks});
}

void fm_maxpool_gradient(float *dx, const fm_pooling *pooling, const float *dy, const float *picks)
{
    clear_leftovers(dx, pooling);
    visit(pooling, route_to_max, (operands){.result = dx, .given = dy, .picks = picks});
}

void fm_avgpool(float *y, const fm_pooling *pooling, const float *x)
{
    visit(pooling, take_mean, (operands){.result = y, .given = x});
}

void fm_avgpool_gradient(float *dx, const fm_pooling *pooling, const float *dy)
{
    clear_leftovers(dx, pooling);
    visit(pooling, spread_evenly, (operands){.result = dx, .given = dy});
}
