/* The aggregator's half of the algorithms for networks. */
#include "algorithms/averaging.h"
#include "algorithms/desk.h"
#include "algorithms/mean.h"

typedef struct averager {
    fm_aggregator_context context;
    const fm_network *network; /* NULL without a global model, and then so is the rest */
    float *global;
    fm_mean *mean;
    fm_desk *desks;    /* for testing: one for each thread */
    fm_tally *tallies; /* one for each batch of the test set */
    size_t batches;
} averager;

static void destroy(void *self)
{
    averager *a = self;
    if (!a)
        return;

    for (size_t i = 0; a->desks && i < fm_pool_size(a->context.pool); i++)
        fm_desk_cleanup(&a->desks[i]);
    fm_mean_destroy(a->mean);
    fm_free(a->desks);
    fm_free(a->tallies);
    fm_free(a);
}

FM_DEFINE_CLEANUP(averager, destroy)

static fm_status open_global(averager *a, fm_error *error)
{
    const fm_aggregator_context *context = &a->context;
    FM_TRY(fm_setup_open_model(&a->global, context->state, context->setup, 0, error));
    FM_TRY(fm_mean_create(&a->mean, a->network, &context->setup->kernels, context->pool, error));

    a->batches = fm_divide_up(context->test->rows, fm_desk_judging_rows(a->network));
    FM_TRY(FM_NEW(a->tallies, a->batches, error));
    FM_TRY(FM_NEW(a->desks, fm_pool_size(context->pool), error));

    for (size_t i = 0; a->batches > 0 && i < fm_pool_size(context->pool); i++)
        FM_TRY(fm_desk_open_to_judge(&a->desks[i], context->setup, a->network, a->global, error));
    return FM_OK;
}

static fm_status create(void **self, fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(averager) *a = NULL;
    FM_TRY(FM_NEW(a, 1, error));
    a->context = context;
    a->network = context.setup->global.network;
    if (a->network)
        FM_TRY(open_global(a, error));

    *self = FM_MOVE(a);
    return FM_OK;
}

static size_t weight_of(const averager *a, fm_member member)
{
    return fm_rules_of(a->context.setup)->weighs_by_rows ? member.rows : member.rows > 0;
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    (void)error;
    averager *a = self;
    if (round->exchanges > 0)
        return FM_OK;

    *exchange = (fm_exchange){FM_TASK_TRAIN, round->members, round->member_count,
                              fm_state_read(a->context.state, FM_STATE_MODEL)};
    if (!a->network)
        return FM_OK;

    size_t largest = 0;
    size_t total = 0;
    for (size_t i = 0; i < round->member_count; i++) {
        largest = fm_max(largest, weight_of(a, round->members[i]));
        total += weight_of(a, round->members[i]);
    }
    fm_mean_start(a->mean, fm_state_edit(a->context.state, FM_STATE_MODEL)->data, largest, total);
    return FM_OK;
}

static void accept_update(void *self, fm_rejection *rejection, fm_member from, fm_bytes payload)
{
    averager *a = self;
    if (a->network && from.rows > 0)
        fm_mean_add(a->mean, rejection, payload, weight_of(a, from));
}

static fm_status close_exchange(void *self, fm_error *error)
{
    (void)error;
    averager *a = self;
    if (a->network)
        fm_mean_finish(a->mean);
    return FM_OK;
}

static void abandon(void *self)
{
    averager *a = self;
    if (a->network)
        fm_mean_abandon(a->mean);
}

static void test_batch(void *self, size_t index, size_t thread)
{
    averager *a = self;
    const fm_rows rows = {a->context.test, NULL, a->context.test->rows};
    a->tallies[index] =
        fm_desk_judge(&a->desks[thread], rows, index * fm_desk_judging_rows(a->network));
}

static fm_score test(void *self)
{
    averager *a = self;
    fm_pool_run(a->context.pool, a->batches, test_batch, a);

    fm_tally tally = {0};
    for (size_t i = 0; i < a->batches; i++)
        fm_tally_add(&tally, a->tallies[i]);
    return fm_tally_score(tally, FM_GLOBAL, FM_TEST);
}

static fm_status hash(void *self, fm_digest *digest, fm_error *error)
{
    const averager *a = self;
    return fm_network_hash(digest, a->network, a->global, error);
}

/* The model, the best one, the 64-bit sums, and the desks. */
static size_t memory(const fm_setup *setup, size_t threads)
{
    const fm_network *network = setup->global.network;
    return network ? 4 * fm_network_bytes(network) + threads * fm_desk_judging_bytes(setup, network)
                   : 0;
}

const fm_aggregator_half fm_averaging_aggregator = {
    create, destroy, open_exchange, accept_update, close_exchange, test, hash, memory, abandon,
};
