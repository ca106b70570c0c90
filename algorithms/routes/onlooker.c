#include "algorithms/routes/onlooker.h"

#include <string.h>

fm_status fm_onlooker_open(fm_onlooker *onlooker, fm_aggregator_context context, fm_error *error)
{
    const fm_setup *setup = context.setup;
    onlooker->context = context;
    if (context.is_deployed)
        return FM_OK;

    FM_TRY(fm_setup_open_global(&onlooker->global, context.state, setup, error));
    FM_TRY(FM_NEW(onlooker->zeros, setup->sharing.size, error));
    FM_TRY(fm_mean_create(&onlooker->mean, &setup->sharing, &setup->kernels, context.pool, error));
    return fm_referee_open(&onlooker->referee, context, onlooker->global, error);
}

void fm_onlooker_cleanup(fm_onlooker *onlooker)
{
    fm_referee_cleanup(&onlooker->referee);
    fm_mean_destroy(onlooker->mean);
    fm_free(onlooker->zeros);
    fm_buffer_cleanup(&onlooker->heard);
}

static fm_cost no_cost(const void *self, fm_member member)
{
    (void)self, (void)member;
    return (fm_cost){0};
}

fm_exchange fm_onlooker_ask(fm_onlooker *onlooker, const fm_member *members, size_t count)
{
    if (!onlooker->global ||
        !fm_experiment_evaluates(onlooker->context.setup->experiment, onlooker->round.number))
        return (fm_exchange){0};

    /* Not around the last mean, or its bits would depend on which rounds were evaluated. */
    fm_mean_start(onlooker->mean, onlooker->zeros, 1, count);
    onlooker->asked = count;
    onlooker->shown = 0;
    return (fm_exchange){FM_TASK_SHOW, members, count, .audience = FM_THE_MEASURED,
                         .cost = no_cost};
}

void fm_onlooker_accept(fm_onlooker *onlooker, fm_rejection *rejection, fm_bytes meme)
{
    if (meme.size != fm_sharing_bytes(&onlooker->context.setup->sharing)) {
        fm_reject(rejection, "", "misshapen: it has no meme to show");
        return;
    }
    if (!fm_mean_admits(onlooker->mean, rejection, meme.data))
        return;

    /* Fixed point would round away the last bits of small weights. */
    if (onlooker->asked == 1)
        memcpy(onlooker->global, meme.data, meme.size);
    else
        fm_mean_add(onlooker->mean, meme.data, 1, 1);
    onlooker->shown++;
}

fm_status fm_onlooker_close(fm_onlooker *onlooker, fm_error *error)
{
    const fm_aggregator_context *context = &onlooker->context;
    const fm_sharing *sharing = &context->setup->sharing;
    FM_TRY(fm_setup_open_global(&onlooker->global, context->state, context->setup, error));
    if (onlooker->asked == 1 || onlooker->shown == 0)
        return FM_OK;

    FM_OWNED_MEMORY double *values = NULL;
    FM_TRY(FM_NEW(values, FM_SPAN_FLOATS, error));
    for (size_t index = 0; index < sharing->span_count; index++) {
        fm_mean_read(values, onlooker->mean, index, (double)onlooker->shown);
        for (size_t i = 0; i < sharing->spans[index].count; i++)
            onlooker->global[sharing->spans[index].offset + i] = (float)values[i];
    }
    return FM_OK;
}

/* The model and the best one, zeros, and 64-bit sums. */
size_t fm_onlooker_memory(const fm_setup *setup, size_t threads)
{
    return 5 * fm_sharing_bytes(&setup->sharing) + fm_referee_bytes(setup, threads);
}
