#include "algorithms/mean.h"

#include <math.h>
#include <string.h>

enum {
    WEIGHT_RANGE_BITS = 12,
    STATISTIC_RANGE_BITS = 22,
    TERM_BITS = 50, /* the kernel that accumulates takes terms below 2^51 */
    SUM_BITS = 62,

    SLICE_FLOATS = 1 << 16, /* less is not worth waking a thread for */
};

/* A part of one tensor. */
typedef struct piece {
    const fm_tensor *tensor;
    size_t offset;
    size_t count;
    double range;
    double scale; /* a power of two: what a difference of 1 becomes */
    float found;  /* by the last look at it: a magnitude or a distance */
} piece;

typedef void piece_job(const fm_mean *mean, piece *part);

struct fm_mean {
    const fm_network *network;
    const fm_element_kernels *elements;
    fm_pool *pool;
    piece *pieces;
    size_t piece_count;
    int64_t *sums; /* all zero between merges */

    float *model;
    size_t largest;
    size_t allowed; /* the total weight that the scales leave room for */
    size_t added;

    /* Of the pass that is under way: */
    piece_job *job;
    const float *update;
    size_t weight;
};

fm_status fm_mean_create(fm_mean **out, const fm_network *network, const fm_kernels *kernels,
                         fm_pool *pool, fm_error *error)
{
    FM_OWNED(fm_mean) *mean = NULL;
    FM_TRY(FM_NEW(mean, 1, error));
    *mean = (fm_mean){network, kernels->elements, .pool = pool};
    FM_TRY(FM_NEW(mean->sums, network->size, error));
    FM_TRY(FM_NEW(mean->pieces, network->tensor_count + network->size / SLICE_FLOATS, error));

    for (size_t t = 0; t < network->tensor_count; t++) {
        const fm_tensor *tensor = &network->tensors[t];
        for (size_t done = 0; done < tensor->size; done += SLICE_FLOATS)
            mean->pieces[mean->piece_count++] = (piece){
                tensor, tensor->offset + done, .count = fm_min(tensor->size - done, SLICE_FLOATS)};
    }

    *out = FM_MOVE(mean);
    return FM_OK;
}

void fm_mean_destroy(fm_mean *mean)
{
    if (!mean)
        return;

    fm_free(mean->pieces);
    fm_free(mean->sums);
    fm_free(mean);
}

static void run_piece(void *context, size_t index, size_t thread)
{
    (void)thread;
    const fm_mean *mean = context;
    mean->job(mean, &mean->pieces[index]);
}

static void for_each_piece(fm_mean *mean, piece_job *job)
{
    mean->job = job;
    fm_pool_run(mean->network->size > SLICE_FLOATS ? mean->pool : NULL, mean->piece_count,
                run_piece, mean);
}

static void find_magnitude(const fm_mean *mean, piece *part)
{
    part->found = mean->elements->magnitude(mean->model + part->offset, part->count);
}

/* The least n for which 2^n is above `value`, and no less than 0. */
static int bits_above(double value)
{
    return value < 1 ? 0 : ilogb(value) + 1;
}

void fm_mean_start(fm_mean *mean, float *model, size_t largest, size_t total)
{
    FM_ASSERT(mean->added == 0);
    mean->model = model;
    mean->largest = largest;
    mean->allowed = total;
    for_each_piece(mean, find_magnitude);

    const int spare_bits =
        (int)fmin(TERM_BITS - bits_above((double)largest), SUM_BITS - bits_above((double)total));

    const piece *const end = mean->pieces + mean->piece_count;
    for (piece *first = mean->pieces, *next; first < end; first = next) {
        float magnitude = 0;
        for (next = first; next < end && next->tensor == first->tensor; next++)
            magnitude = fmaxf(magnitude, next->found);

        const int range_bits =
            bits_above(magnitude) +
            (first->tensor->statistic ? STATISTIC_RANGE_BITS : WEIGHT_RANGE_BITS);
        for (piece *part = first; part < next; part++) {
            part->range = ldexp(1, range_bits);
            part->scale = ldexp(1, spare_bits - range_bits);
        }
    }
}

static void find_distance(const fm_mean *mean, piece *part)
{
    part->found = mean->elements->distance(mean->update + part->offset, mean->model + part->offset,
                                           part->count);
}

static void accumulate(const fm_mean *mean, piece *part)
{
    mean->elements->accumulate(mean->sums + part->offset, mean->update + part->offset,
                               mean->model + part->offset, part->count,
                               part->scale * (double)mean->weight);
}

void fm_mean_add(fm_mean *mean, fm_rejection *rejection, fm_bytes update, size_t weight)
{
    FM_ASSERT(weight <= mean->largest && mean->added + weight <= mean->allowed);
    if (update.size != fm_network_bytes(mean->network)) {
        fm_reject(rejection, "", "misshapen: %zu bytes, not %zu", update.size,
                  fm_network_bytes(mean->network));
        return;
    }

    mean->update = update.data;
    mean->weight = weight;
    for_each_piece(mean, find_distance);

    for (const piece *part = mean->pieces; part < mean->pieces + mean->piece_count; part++) {
        if (!isfinite(part->found))
            fm_reject(rejection, part->tensor->name, "not finite");
        else if (part->found > part->range)
            fm_reject(rejection, part->tensor->name,
                      "out of range: moved by %.3g, past the limit of %.3g", part->found,
                      part->range);
        else
            continue;
        return;
    }

    for_each_piece(mean, accumulate);
    mean->added += weight;
}

static void settle(const fm_mean *mean, piece *part)
{
    const double unit = 1 / (part->scale * (double)mean->added);
    for (size_t i = part->offset; i < part->offset + part->count; i++) {
        mean->model[i] = (float)(mean->model[i] + (double)mean->sums[i] * unit);
        mean->sums[i] = 0;
    }
}

void fm_mean_finish(fm_mean *mean)
{
    if (mean->added > 0)
        for_each_piece(mean, settle);
    mean->added = 0;
}

void fm_mean_abandon(fm_mean *mean)
{
    memset(mean->sums, 0, mean->network->size * sizeof *mean->sums);
    mean->added = 0;
}
