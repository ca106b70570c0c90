/* A version in the state: its u64 number, padded; the model; the optimiser; a replica's books. */
#include "algorithms/routes/servers/shard.h"

#include "algorithms/merge.h"
#include "algorithms/routes/servers/replica.h"
#include "algorithms/server_optimizer.h"

#include <string.h>

static const char *const VERSIONS[] = {"even", "odd"};

void fm_shard_desk_cleanup(fm_shard_desk *desk)
{
    fm_buffer_cleanup(&desk->pushes);
    fm_buffer_cleanup(&desk->members);
    fm_buffer_cleanup(&desk->magnitudes);
    fm_buffer_cleanup(&desk->letter);
    fm_buffer_cleanup(&desk->start);
    fm_buffer_cleanup(&desk->values);
    fm_buffer_cleanup(&desk->step);
    fm_buffer_cleanup(&desk->vetoes);
    fm_buffer_cleanup(&desk->answer);
}

static size_t version_bytes(const fm_layout *layout, size_t index)
{
    return FM_ALIGNMENT +
           (1 + layout->optimizer_slots) * fm_portion_bytes(fm_layout_held(layout, index)) +
           (layout->replica ? fm_replica_book_bytes(layout, index) : 0);
}

static fm_status find_version(fm_bytes *version, const fm_shard *s, size_t number, fm_error *error)
{
    *version = fm_state_read(s->work->state, VERSIONS[number % 2]);
    if (version->size == version_bytes(s->layout, s->index) &&
        fm_get_u64(&(fm_reader){.rest = *version}) == number)
        return FM_OK;
    return FM_FAIL(error,
                   "its state has no model for round %zu; give it the state that it had then, or "
                   "start a new run",
                   number);
}

static void point_into(fm_shard *s, void *version)
{
    s->model = (float *)version + FM_ALIGNMENT / sizeof(float);
    s->optimizer = s->model + s->held->pieces.size;
    s->books = s->optimizer + s->layout->optimizer_slots * s->held->pieces.size;
}

/* Makes version `number` as a copy of `from`, or if that is empty, of zeros. */
static fm_status make_version(fm_shard *s, size_t number, fm_bytes from, fm_error *error)
{
    fm_buffer *version = fm_state_edit(s->work->state, VERSIONS[number % 2]);
    FM_TRY(from.size > 0 ? fm_buffer_assign(version, from, error)
                         : fm_buffer_zero(version, version_bytes(s->layout, s->index), error));
    memcpy(version->data, &number, sizeof number);
    point_into(s, version->data);
    return FM_OK;
}

static void find_magnitudes(float *magnitudes, const fm_shard *s)
{
    const fm_element_kernels *elements = s->work->setup->kernels.elements;
    for (size_t p = 0; p < s->held->pieces.tensor_count; p++) {
        const fm_tensor *piece = &s->held->pieces.tensors[p];
        magnitudes[s->held->wholes[p]] = elements->magnitude(s->model + piece->offset, piece->size);
    }
}

/* For the workers to pull; and answers the aggregator. */
static fm_status publish(const fm_shard *s, size_t number, fm_error *error)
{
    fm_work *work = s->work;
    const fm_letter letter = {number, {s->model, fm_portion_bytes(s->held)}};
    FM_TRY(fm_work_send(work, (fm_box){work->node, work->node, s->order.slot}, letter,
                        FM_BEFORE_RETURNING, error));

    fm_buffer *answer = &s->desk->answer;
    FM_TRY(fm_buffer_check(&s->desk->vetoes, error));
    FM_TRY(fm_buffer_zero(answer, fm_magnitude_bytes(work->setup), error));
    find_magnitudes(answer->data, s);
    fm_buffer_append(answer, s->desk->vetoes.data, s->desk->vetoes.size);
    return FM_OK;
}

static fm_status seed(fm_shard *s, fm_error *error)
{
    FM_TRY(make_version(s, s->work->round, (fm_bytes){0}, error));
    fm_portion_cut(s->model, s->held, s->order.floats.data);

    for (size_t p = 0; p < s->held->pieces.tensor_count; p++) {
        const fm_tensor *piece = &s->held->pieces.tensors[p];
        fm_server_optimizer_start(s->layout->optimizers[s->held->wholes[p]],
                                  s->optimizer + s->layout->optimizer_slots * piece->offset,
                                  piece->size);
    }
    if (s->layout->replica)
        fm_replica_start(s);
    return publish(s, s->work->round, error);
}

static fm_status merge(fm_shard *s, fm_error *error)
{
    const size_t round = s->work->round;
    fm_bytes old;
    FM_TRY(find_version(&old, s, round, error));
    FM_TRY(make_version(s, round + 1, old, error));
    FM_TRY(fm_shard_merge(s, error));

    const float *before = (const float *)old.data + FM_ALIGNMENT / sizeof(float);
    if (s->layout->replica)
        FM_TRY(fm_replica_reconcile(s, before, error));
    return publish(s, round + 1, error);
}

/* The version that this round's merge has made. */
static fm_status open_merged(fm_shard *s, fm_error *error)
{
    const size_t number = s->work->round + 1;
    fm_bytes version;
    FM_TRY(find_version(&version, s, number, error));
    point_into(s, fm_state_edit(s->work->state, VERSIONS[number % 2])->data);
    return FM_OK;
}

static fm_status drain(fm_shard *s, fm_error *error)
{
    FM_TRY(open_merged(s, error));
    FM_TRY(fm_replica_drain(s, error));
    return publish(s, s->work->round + 1, error);
}

static fm_status gather(fm_shard *s, fm_error *error)
{
    FM_TRY(open_merged(s, error));
    if (s->layout->replica)
        FM_TRY(fm_replica_combine(&s->desk->answer, s, error));
    fm_buffer_append(&s->desk->answer, s->model, fm_portion_bytes(s->held));
    return FM_OK;
}

static fm_status obey(fm_shard *s, fm_error *error)
{
    const size_t task = s->work->task;
    if (task == FM_TASK_SEED)
        return seed(s, error);
    if (task == FM_TASK_MERGE)
        return merge(s, error);
    if (task == FM_TASK_GATHER)
        return gather(s, error);
    if (task >= FM_TASK_FLUSH && task <= FM_TASK_ADOPT && s->layout->replica)
        return drain(s, error);
    return FM_FAIL(error, "a shard has no task of kind %zu", task);
}

fm_status fm_shard_perform(fm_shard_desk *desk, fm_work *work, fm_error *error)
{
    const fm_layout *layout = fm_layout_of(work->setup);
    const size_t index = work->node - fm_shard_party(work->setup->experiment, 0);
    fm_shard s = {work, desk, layout, index, .held = fm_layout_held(layout, index)};
    fm_buffer_clear(&desk->vetoes);
    fm_buffer_clear(&desk->answer);

    FM_TRY(fm_shard_order_read(&s.order, &desk->pushes, work, error));
    FM_TRY(obey(&s, error));
    work->update = fm_buffer_bytes(&desk->answer);
    return fm_buffer_check(&desk->answer, error);
}

fm_needs fm_shard_needs(const fm_setup *setup, size_t party)
{
    const fm_layout *layout = fm_layout_of(setup);
    const size_t index = party - fm_shard_party(setup->experiment, 0);
    const size_t held = fm_portion_bytes(fm_layout_held(layout, index));
    const size_t owned = layout->replica ? fm_portion_bytes(&layout->owned[index]) : 0;
    const size_t vetoes = fm_most_pushes(setup->experiment) * (sizeof(fm_rejection) + sizeof party);

    fm_setup of_portion = *setup;
    of_portion.sharing = fm_layout_held(layout, index)->pieces;

    fm_needs needs = {
        .state = FM_COUNT(VERSIONS) * version_bytes(layout, index),
        .task = fm_shard_order_most_bytes(setup),
        .update = fm_max(owned + held, fm_magnitude_bytes(setup) + vetoes),
        .letter = held + sizeof(uint64_t),
        .boxes = setup->experiment->slots * held +
                 (layout->replica ? fm_replica_drain_bytes(layout) : 0),
    };

    /* A push, the version that it started from, and what it is worth now. */
    needs.desk = needs.task + needs.update + 3 * held + fm_merge_bytes(&of_portion);
    return needs;
}
