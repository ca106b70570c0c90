/*
 * The aggregator's half of the algorithms for networks. An update goes through the codec, the
 * checks and the merge; the merged step through the algorithm's hook and the server optimiser.
 */
#include "algorithms/asynchrony.h"
#include "algorithms/averaging.h"
#include "algorithms/codec.h"
#include "algorithms/extras.h"
#include "algorithms/merge.h"
#include "algorithms/referee.h"
#include "algorithms/server_optimizer.h"
#include "algorithms/subtotal.h"

static const char GUIDE[] = "guide";
static const char SERVER[] = "server";

typedef struct averager {
    fm_referee referee; /* first, for its hooks */
    fm_aggregator_context context;
    const fm_experiment *experiment;
    const fm_sharing *sharing;
    fm_merge *merge; /* NULL without a meme, and then the rest is empty too */
    fm_extras extras;
    fm_packer packer;

    /* In the state: */
    float *global;
    float *guide;
    float *server;

    fm_round round;
    fm_subtotal_terms terms;
    fm_buffer task;
    fm_outcome outcome;
    float *refreshed; /* under asynchrony */
    double *scratch;  /* [threads][2][FM_SPAN_FLOATS] */
} averager;

static void destroy(void *self)
{
    averager *a = self;
    if (!a)
        return;

    fm_merge_destroy(a->merge);
    fm_extras_cleanup(&a->extras);
    fm_packer_cleanup(&a->packer);
    fm_referee_cleanup(&a->referee);
    fm_buffer_cleanup(&a->task);
    fm_free(a->refreshed);
    fm_free(a->scratch);
    fm_free(a);
}

FM_DEFINE_CLEANUP(averager, destroy)

static fm_status open_array(float **array, averager *a, const char *name, size_t slots, bool is_new,
                            fm_error *error)
{
    const size_t count = slots * a->sharing->size;
    if (!is_new)
        FM_TRY(fm_state_expect(a->context.state, name, count * sizeof **array, error));
    return count > 0 ? fm_state_floats(array, a->context.state, name, count, error) : FM_OK;
}

/* Also marks them as changed. */
static fm_status open_arrays(averager *a, fm_error *error)
{
    const fm_part optimizer = a->experiment->server_optimizer;
    const bool is_new = fm_state_read(a->context.state, FM_STATE_MODEL).size == 0;

    FM_TRY(fm_setup_open_global(&a->global, a->context.state, a->context.setup, error));
    FM_TRY(open_array(&a->guide, a, GUIDE, a->experiment->plan.has_guide, is_new, error));
    FM_TRY(open_array(&a->server, a, SERVER, fm_server_optimizer_slots(optimizer), is_new, error));
    if (is_new)
        fm_server_optimizer_start(optimizer, a->server, a->sharing->size);
    return FM_OK;
}

static fm_status open_parts(averager *a, fm_error *error)
{
    FM_TRY(open_arrays(a, error));
    FM_TRY(fm_merge_create(&a->merge, a->context, error));
    FM_TRY(fm_extras_open(&a->extras, a->context, error));
    FM_TRY(fm_packer_open(&a->packer, a->context.setup, error));
    if (fm_asynchrony_is_on(a->experiment))
        FM_TRY(FM_NEW(a->refreshed, a->sharing->size, error));
    FM_TRY(FM_NEW(a->scratch, fm_pool_size(a->context.pool) * 2 * FM_SPAN_FLOATS, error));
    return fm_referee_open(&a->referee, a->context, a->global, error);
}

static fm_status create(void **self, fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(averager) *a = NULL;
    FM_TRY(FM_NEW(a, 1, error));
    *a = (averager){.context = context,
                    .experiment = context.setup->experiment,
                    .sharing = &context.setup->sharing};
    if (a->experiment->plan.has_meme)
        FM_TRY(open_parts(a, error));

    *self = FM_MOVE(a);
    return FM_OK;
}

static fm_status write_task(fm_bytes *payload, averager *a, fm_error *error)
{
    const size_t bytes = fm_sharing_bytes(a->sharing);
    *payload = (fm_bytes){a->global, bytes};
    if (!a->experiment->plan.sends_guide)
        return FM_OK;

    FM_TRY(fm_buffer_assign(&a->task, *payload, error));
    fm_buffer_append(&a->task, a->guide, bytes);
    *payload = fm_buffer_bytes(&a->task);
    return fm_buffer_check(&a->task, error);
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    averager *a = self;
    if (round->exchanges > 0)
        return FM_OK;

    *exchange = (fm_exchange){FM_TASK_TRAIN, round->members, .member_count = round->member_count};
    if (!a->merge)
        return FM_OK;

    a->round = *round;
    a->terms = (fm_subtotal_terms){fm_merge_bounds_of(a->experiment, round), round->member_count};
    FM_TRY(fm_merge_start(a->merge, a->global, round, error));
    FM_TRY(fm_extras_start(&a->extras, round, error));
    return write_task(&exchange->payload, a, error);
}

static size_t place_of(const averager *a, fm_member member)
{
    return fm_member_place(member, a->round.members, a->round.member_count);
}

static bool unpack(fm_update *update, averager *a, fm_rejection *rejection, fm_answer answer)
{
    const fm_setup *setup = a->context.setup;
    const float *start = answer.task.data;
    if (answer.payload.size != fm_update_bytes(setup)) {
        fm_reject(rejection, "", "misshapen: %zu bytes, not %zu", answer.payload.size,
                  fm_update_bytes(setup));
        return false;
    }
    if (!fm_update_unpack(update, &a->packer, setup, start, answer.payload)) {
        fm_reject(rejection, "", "misshapen: not what %s writes", a->experiment->codec.kind->name);
        return false;
    }

    const fm_stale_meme stale = {update->meme, start, a->global, answer.staleness};
    update->meme = fm_asynchrony_refresh(a->refreshed, a->experiment, a->sharing, stale);
    return true;
}

static void count_summed(averager *a, fm_answer answer)
{
    fm_merge_count(a->merge, place_of(a, answer.from));
    fm_extras_count(&a->extras, place_of(a, answer.from), answer.payload.data);
}

static void accept_update(void *self, fm_rejection *rejection, fm_answer answer)
{
    averager *a = self;
    if (answer.is_summed) {
        count_summed(a, answer);
        return;
    }

    fm_update update;
    double factor;
    if (a->merge && answer.from.rows > 0 && unpack(&update, a, rejection, answer) &&
        fm_merge_admits(a->merge, rejection, update.meme) &&
        fm_extras_admit(&factor, &a->extras, rejection, &update)) {
        fm_merge_add(a->merge, place_of(a, answer.from), update.meme, factor);
        fm_extras_add(&a->extras, place_of(a, answer.from), &update);
    }
}

/* What a stale update is worth depends on the round that it comes in, which no host knows. */
static fm_bytes subtotal_terms(const void *self)
{
    const averager *a = self;
    return a->merge && fm_merge_only_sums(a->experiment) && !fm_asynchrony_is_on(a->experiment)
               ? (fm_bytes){&a->terms, sizeof a->terms}
               : (fm_bytes){0};
}

static void absorb(void *self, fm_bytes sum)
{
    averager *a = self;
    fm_reader sums = {.rest = sum};
    fm_merge_absorb(a->merge, &sums);
    fm_extras_absorb(&a->extras, &sums);
}

static void conclude(const averager *a, size_t index, double *step)
{
    const fm_span span = a->sharing->spans[index];
    double *report = a->extras.reports ? step + FM_SPAN_FLOATS : NULL;
    if (report)
        fm_mean_read(report, a->extras.reports, index, (double)a->extras.count);

    fm_algorithm_of(a->experiment)
        ->conclude(&a->outcome,
                   (fm_merged){span.count, step, a->global + span.offset,
                               a->guide ? a->guide + span.offset : NULL, .report = report});
}

static void move_span(void *self, size_t index, size_t thread)
{
    const averager *a = self;
    const fm_span span = a->sharing->spans[index];
    double *step = a->scratch + thread * 2 * FM_SPAN_FLOATS;
    fm_merge_read(step, a->merge, index, thread);

    if (!span.tensor->statistic) {
        if (fm_algorithm_of(a->experiment)->conclude)
            conclude(a, index, step);
        fm_server_optimizer_apply(a->experiment->server_optimizer, step, span.count,
                                  a->server ? a->server + span.offset : NULL, a->sharing->size);
    }

    float *global = a->global + span.offset;
    for (size_t i = 0; i < span.count; i++)
        global[i] = (float)(global[i] + step[i]);
}

static fm_status close_exchange(void *self, fm_error *error)
{
    averager *a = self;
    if (!a->merge || !fm_merge_finish(a->merge))
        return FM_OK;

    a->outcome = fm_extras_finish(&a->extras);
    FM_TRY(open_arrays(a, error));
    fm_sharing_run(a->sharing, a->context.pool, move_span, a);

    if (isfinite(a->context.setup->kernels.elements->magnitude(a->global, a->sharing->size)))
        return FM_OK;

    a->round.report->has_diverged = true;
    return FM_FAIL(error,
                   "round %zu: the merged step leaves the global model not finite; lower "
                   "server_optimizer.lr",
                   a->outcome.round);
}

static size_t memory(const fm_setup *setup, size_t threads)
{
    const fm_experiment *experiment = setup->experiment;
    const fm_plan *plan = &experiment->plan;
    if (!plan->has_meme)
        return 0;

    /* The model and the best one; for reports, 64-bit sums and zeros; a change and its meme. */
    size_t arrays = 2 + fm_server_optimizer_slots(experiment->server_optimizer);
    arrays +=
        (plan->has_guide ? 1U : 0) + (plan->sends_guide ? 2U : 0) + (plan->has_report ? 3U : 0);
    arrays += fm_codec_of(experiment->codec)->decode ? 2 : 0;
    arrays += fm_asynchrony_is_on(experiment) ? 1 + fm_asynchrony_versions(experiment) : 0;
    return arrays * fm_sharing_bytes(&setup->sharing) + fm_merge_bytes(setup) +
           fm_referee_bytes(setup, threads);
}

static const fm_summing summing = {
    .terms = subtotal_terms,
    .absorb = absorb,
    .create = fm_subtotal_create,
    .destroy = fm_subtotal_destroy,
    .start = fm_subtotal_start,
    .add = fm_subtotal_add,
    .take = fm_subtotal_take,
};

const fm_aggregator_half fm_averaging_aggregator = {
    .create = create,
    .destroy = destroy,
    .open = open_exchange,
    .accept = accept_update,
    .close = close_exchange,
    .test = fm_referee_test,
    .hash = fm_referee_hash,
    .memory = memory,
    .summing = &summing,
};
