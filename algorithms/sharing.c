#include "algorithms/sharing.h"

#include "base/text.h"

#include <string.h>

/* Less is not worth waking a thread for. */
static const size_t THREADED_FLOATS = 1 << 16;

static size_t padded(const fm_tensor *tensor)
{
    return fm_round_up(tensor->size, FM_ALIGNMENT / sizeof(float));
}

static fm_status find_head(size_t *layer, const fm_network *network, size_t head, fm_error *error)
{
    size_t found = 0;
    *layer = SIZE_MAX;
    for (size_t t = network->tensor_count; t-- > 0;) {
        if (network->tensors[t].layer == *layer)
            continue;
        if (found++ == head)
            return FM_OK;
        *layer = network->tensors[t].layer;
    }
    return FM_REFUSE(error,
                     "a private head of %zu leaves nothing to share, as the model has %s with "
                     "weights; choose a deeper model or a smaller head",
                     head, fm_text_amount(found, "layer").text);
}

fm_status fm_sharing_open(fm_sharing *sharing, fm_arena *arena, size_t tensors, size_t values,
                          fm_error *error)
{
    *sharing = (fm_sharing){0};
    FM_TRY(FM_ARENA_NEW(sharing->tensors, tensors, arena, error));
    FM_TRY(FM_ARENA_NEW(sharing->origins, tensors, arena, error));
    return FM_ARENA_NEW(sharing->spans, tensors + values / FM_SPAN_FLOATS, arena, error);
}

void fm_sharing_add(fm_sharing *sharing, const fm_tensor *original)
{
    fm_tensor *tensor = &sharing->tensors[sharing->tensor_count];
    *tensor = *original;
    tensor->offset = sharing->size;
    sharing->origins[sharing->tensor_count++] = original->offset;
    sharing->size += padded(tensor);
    *(tensor->statistic ? &sharing->statistics : &sharing->parameters) += tensor->size;

    for (size_t done = 0; done < tensor->size; done += FM_SPAN_FLOATS)
        sharing->spans[sharing->span_count++] =
            (fm_span){tensor, tensor->offset + done, fm_min(tensor->size - done, FM_SPAN_FLOATS)};
}

fm_status fm_sharing_make(fm_sharing *sharing, fm_arena *arena, const fm_network *network,
                          const fm_plan *plan, fm_error *error)
{
    const size_t count = network->tensor_count;
    FM_TRY(fm_sharing_open(sharing, arena, count, network->size, error));
    FM_TRY(find_head(&sharing->head_layer, network, plan->head, error));

    size_t of_that_kind = 0;
    for (const fm_tensor *tensor = network->tensors; tensor < network->tensors + count; tensor++) {
        if (plan->private_layer && strcmp(tensor->kind, plan->private_layer) == 0)
            of_that_kind++;
        else if (tensor->layer < sharing->head_layer)
            fm_sharing_add(sharing, tensor);
    }

    if (plan->private_layer && of_that_kind == 0)
        return FM_REFUSE(error, "it keeps %s layers private, and the model has none",
                         plan->private_layer);
    if (sharing->parameters == 0)
        return FM_REFUSE(error, "it keeps all layers of the model private");
    return FM_OK;
}

void fm_sharing_gather(float *shared, const fm_sharing *sharing, const float *weights)
{
    for (size_t t = 0; t < sharing->tensor_count; t++)
        memcpy(shared + sharing->tensors[t].offset, weights + sharing->origins[t],
               padded(&sharing->tensors[t]) * sizeof *weights);
}

void fm_sharing_scatter(float *weights, const fm_sharing *sharing, const float *shared)
{
    for (size_t t = 0; t < sharing->tensor_count; t++)
        memcpy(weights + sharing->origins[t], shared + sharing->tensors[t].offset,
               padded(&sharing->tensors[t]) * sizeof *weights);
}

double fm_sharing_gap(const fm_sharing *sharing, const float *a, const float *b)
{
    enum {
        LANES = 8
    };
    double lanes[LANES] = {0};

    for (const fm_span *span = sharing->spans; span < sharing->spans + sharing->span_count;
         span++) {
        const size_t end = span->tensor->statistic ? span->offset : span->offset + span->count;
        size_t i = span->offset;
        while (end - i >= LANES)
            for (size_t lane = 0; lane < LANES; lane++, i++)
                lanes[lane] += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        for (; i < end; i++)
            lanes[0] += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
    }

    for (size_t lane = 1; lane < LANES; lane++)
        lanes[0] += lanes[lane];
    return lanes[0];
}

bool fm_span_has_negative_variance(fm_span span, const float *model)
{
    if (!span.tensor->statistic || !fm_text_ends_with(span.tensor->name, "running_var"))
        return false;

    for (size_t i = span.offset; i < span.offset + span.count; i++)
        if (model[i] < 0)
            return true;
    return false;
}

void fm_sharing_run(const fm_sharing *sharing, fm_pool *pool, fm_job *job, void *context)
{
    fm_pool_run(sharing->size > THREADED_FLOATS ? pool : NULL, sharing->span_count, job, context);
}
