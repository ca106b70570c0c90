#include "algorithms/mean.h"

#include <math.h>
#include <string.h>

enum {
    WEIGHT_RANGE_BITS = 12,
    STATISTIC_RANGE_BITS = 22,
    TERM_BITS = 50, /* the kernel that accumulates takes terms below 2^51 */
    SUM_BITS = 62,
};

/* Of one span. */
typedef struct gauge {
    double range;
    double scale; /* a power of two: what a difference of 1 becomes */
    float found;  /* by the last look at it: a magnitude or a distance */
} gauge;

struct fm_mean {
    const fm_sharing *sharing;
    const fm_element_kernels *elements;
    fm_pool *pool;
    gauge *gauges;
    int64_t *sums;
    const float *agreed; /* NULL unless the tensors are pieces */

    const float *model;
    size_t largest;
    size_t allowed; /* the weight that the scales still leave room for */

    /* Of the pass that is under way: */
    const float *update;
    size_t weight;
    double factor;
};

fm_status fm_mean_create(fm_mean **out, const fm_sharing *sharing, const fm_kernels *kernels,
                         fm_pool *pool, fm_error *error)
{
    FM_OWNED(fm_mean) *mean = NULL;
    FM_TRY(FM_NEW(mean, 1, error));
    *mean = (fm_mean){sharing, kernels->elements, .pool = pool};
    FM_TRY(FM_NEW(mean->sums, sharing->size, error));
    FM_TRY(FM_NEW(mean->gauges, sharing->span_count, error));

    *out = FM_MOVE(mean);
    return FM_OK;
}

void fm_mean_destroy(fm_mean *mean)
{
    if (!mean)
        return;

    fm_free(mean->gauges);
    fm_free(mean->sums);
    fm_free(mean);
}

static void start_span(void *context, size_t index, size_t thread)
{
    (void)thread;
    const fm_mean *mean = context;
    const fm_span span = mean->sharing->spans[index];
    mean->gauges[index].found = mean->elements->magnitude(mean->model + span.offset, span.count);
    memset(mean->sums + span.offset, 0, span.count * sizeof *mean->sums);
}

/* The least n for which 2^n is above `value`, and no less than 0. */
static int bits_above(double value)
{
    return value < 1 ? 0 : ilogb(value) + 1;
}

static int range_bits_of(float magnitude, bool statistic)
{
    return bits_above(magnitude) + (statistic ? STATISTIC_RANGE_BITS : WEIGHT_RANGE_BITS);
}

double fm_mean_range(float magnitude, bool statistic)
{
    return ldexp(1, range_bits_of(magnitude, statistic));
}

void fm_mean_agree(fm_mean *mean, const float *magnitudes)
{
    mean->agreed = magnitudes;
}

void fm_mean_start(fm_mean *mean, const float *model, size_t largest, size_t total)
{
    mean->model = model;
    mean->largest = largest;
    mean->allowed = total;
    fm_sharing_run(mean->sharing, mean->pool, start_span, mean);

    const int spare_bits =
        (int)fmin(TERM_BITS - bits_above((double)largest), SUM_BITS - bits_above((double)total));

    const fm_span *spans = mean->sharing->spans;
    for (size_t first = 0, next; first < mean->sharing->span_count; first = next) {
        const fm_tensor *tensor = spans[first].tensor;
        float magnitude = mean->agreed ? mean->agreed[tensor - mean->sharing->tensors] : 0;
        for (next = first; next < mean->sharing->span_count && spans[next].tensor == tensor; next++)
            magnitude = fmaxf(magnitude, mean->gauges[next].found);

        const int range_bits = range_bits_of(magnitude, tensor->statistic);
        for (size_t i = first; i < next; i++)
            mean->gauges[i] =
                (gauge){ldexp(1, range_bits), .scale = ldexp(1, spare_bits - range_bits)};
    }
}

static void find_distance(void *context, size_t index, size_t thread)
{
    (void)thread;
    const fm_mean *mean = context;
    const fm_span span = mean->sharing->spans[index];
    mean->gauges[index].found =
        mean->elements->distance(mean->update + span.offset, mean->model + span.offset, span.count);
}

static bool admits_span(fm_rejection *rejection, fm_span span, const gauge *g, const float *update)
{
    if (!isfinite(g->found))
        fm_reject(rejection, span.tensor->name, "not finite");
    else if (g->found > g->range)
        fm_reject(rejection, span.tensor->name,
                  "out of range: moved by %.3g, past the limit of %.3g", g->found, g->range);
    else if (fm_span_has_negative_variance(span, update))
        fm_reject(rejection, span.tensor->name, "out of range: a variance below 0");
    else
        return true;
    return false;
}

bool fm_mean_admits(fm_mean *mean, fm_rejection *rejection, const float *update)
{
    mean->update = update;
    fm_sharing_run(mean->sharing, mean->pool, find_distance, mean);

    for (size_t i = 0; i < mean->sharing->span_count; i++)
        if (!admits_span(rejection, mean->sharing->spans[i], &mean->gauges[i], update))
            return false;
    return true;
}

bool fm_mean_would_admit(fm_rejection *rejection, const fm_sharing *sharing,
                         const fm_kernels *kernels, const float *model, const float *update)
{
    const fm_element_kernels *elements = kernels->elements;
    gauge g = {0};
    for (size_t i = 0; i < sharing->span_count; i++) {
        const fm_span span = sharing->spans[i];
        if (span.offset == span.tensor->offset)
            g.range = fm_mean_range(elements->magnitude(model + span.offset, span.tensor->size),
                                    span.tensor->statistic);

        g.found = elements->distance(update + span.offset, model + span.offset, span.count);
        if (!admits_span(rejection, span, &g, update))
            return false;
    }
    return true;
}

static void accumulate(void *context, size_t index, size_t thread)
{
    (void)thread;
    const fm_mean *mean = context;
    const fm_span span = mean->sharing->spans[index];
    const double weight = (double)mean->weight * (span.tensor->statistic ? 1 : mean->factor);
    mean->elements->accumulate(mean->sums + span.offset, mean->update + span.offset,
                               mean->model + span.offset, span.count,
                               mean->gauges[index].scale * weight);
}

void fm_mean_add(fm_mean *mean, const float *update, size_t weight, double factor)
{
    FM_ASSERT(weight <= mean->largest && weight <= mean->allowed && factor >= 0 && factor <= 1);
    mean->allowed -= weight;
    mean->update = update;
    mean->weight = weight;
    mean->factor = factor;
    fm_sharing_run(mean->sharing, mean->pool, accumulate, mean);
}

fm_bytes fm_mean_sums(const fm_mean *mean)
{
    return (fm_bytes){mean->sums, mean->sharing->size * sizeof *mean->sums};
}

void fm_mean_absorb(fm_mean *mean, fm_reader *sums)
{
    const size_t count = mean->sharing->size;
    const int64_t *others = fm_get_bytes(sums, count * sizeof *others).data;
    FM_ASSERT(!sums->failed);

    for (size_t i = 0; i < count; i++)
        mean->sums[i] += others[i];
}

void fm_mean_read(double *step, const fm_mean *mean, size_t span, double divisor)
{
    const int64_t *sums = mean->sums + mean->sharing->spans[span].offset;
    const double unit = 1 / (mean->gauges[span].scale * divisor);
    for (size_t i = 0; i < mean->sharing->spans[span].count; i++)
        step[i] = (double)sums[i] * unit;
}
