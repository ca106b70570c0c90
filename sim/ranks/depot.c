#include "sim/ranks/depot.h"

#include <limits.h>

/* Nodes never share a mark. Boxes may, which costs no more than a needless call. */
enum {
    MARK_BYTES_FOR_A_PARTY = 4,
    LEAST_MARK_BYTES = 4099,
};

static size_t bit_of(const fm_buffer *marks, size_t node)
{
    /* Odd, because the numbers of boxes differ mostly in their high bits. */
    return node % (marks->size * CHAR_BIT - 1);
}

static void mark(fm_buffer *marks, size_t node)
{
    const size_t bit = bit_of(marks, node);
    ((uint8_t *)marks->data)[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
}

static bool is_marked(const fm_buffer *marks, size_t node)
{
    const size_t bit = bit_of(marks, node);
    return ((const uint8_t *)marks->data)[bit / CHAR_BIT] & 1U << bit % CHAR_BIT;
}

fm_status fm_depot_mark(fm_buffer *marks, fm_recorder *recorder, size_t parties, fm_error *error)
{
    FM_OWNED(fm_buffer) saved = {0};
    FM_TRY(fm_recorder_list_saved(&saved, recorder, error));
    FM_TRY(fm_buffer_zero(marks, LEAST_MARK_BYTES + MARK_BYTES_FOR_A_PARTY * parties, error));

    const size_t *nodes = saved.data;
    for (size_t i = 0; i < saved.size / sizeof *nodes; i++)
        mark(marks, nodes[i]);
    return FM_OK;
}

/* Each part as its name and a blob, and then an empty name. */
static void put_parts(fm_buffer *body, const fm_state *state, bool only_changed)
{
    for (const fm_state_part *part = state->parts; part < state->parts + state->count; part++) {
        if (part->changed || !only_changed) {
            fm_put_text(body, part->name);
            fm_put_blob(body, fm_buffer_bytes(&part->contents));
        }
    }
    fm_put_text(body, "");
}

static fm_status get_parts(fm_state *state, fm_reader *reader, fm_error *error)
{
    for (;;) {
        char name[sizeof state->parts->name];
        fm_get_text(reader, name, sizeof name);
        FM_ASSERT(!reader->failed);
        if (!*name)
            return FM_OK;
        FM_TRY(fm_buffer_assign(fm_state_edit(state, name), fm_get_blob(reader), error));
    }
}

/* The states of one SAVE, which go into one transaction. */
typedef struct batch {
    size_t count;
    fm_state *states;
    fm_node_state *entries;
} batch;

static void batch_cleanup(batch *b)
{
    for (size_t i = 0; b->states && i < b->count; i++)
        fm_state_cleanup(&b->states[i]);
    fm_free(b->states);
    fm_free(b->entries);
}

static fm_status serve_save(fm_recorder *recorder, fm_reader reader, fm_error *error)
{
    FM_OWNED(batch) b = {.count = fm_get_u64(&reader)};
    FM_TRY(FM_NEW(b.states, b.count, error));
    FM_TRY(FM_NEW(b.entries, b.count, error));

    for (size_t i = 0; i < b.count; i++) {
        b.entries[i] = (fm_node_state){fm_get_u64(&reader), &b.states[i]};
        FM_TRY(get_parts(&b.states[i], &reader, error));
    }
    return fm_recorder_save(recorder, b.entries, b.count, error);
}

static fm_status serve_load(fm_buffer *answer, fm_recorder *recorder, fm_reader reader,
                            fm_error *error)
{
    FM_OWNED(fm_state) state = {0};
    FM_TRY(fm_recorder_load(recorder, &state, fm_get_u64(&reader), error));
    put_parts(answer, &state, false);
    return FM_OK;
}

fm_status fm_depot_serve(fm_cluster *cluster, fm_recorder *recorder, const fm_packet *call,
                         fm_error *error)
{
    FM_OWNED(fm_packet) *answer = NULL;
    FM_TRY(fm_packet_create(&answer, FM_PACKET_ANSWER, error));
    FM_TRY(call->kind == FM_PACKET_SAVE
               ? serve_save(recorder, fm_packet_read(call), error)
               : serve_load(&answer->body, recorder, fm_packet_read(call), error));
    return fm_cluster_answer(cluster, call, answer, error);
}

static fm_status save(void *context, const fm_node_state *states, size_t count, fm_error *error)
{
    fm_depot *depot = context;
    FM_OWNED(fm_packet) *call = NULL;
    FM_TRY(fm_packet_create(&call, FM_PACKET_SAVE, error));
    fm_put_u64(&call->body, count);
    for (size_t i = 0; i < count; i++) {
        fm_put_u64(&call->body, states[i].node);
        put_parts(&call->body, states[i].state, true);
    }

    FM_OWNED(fm_packet) *answer = NULL;
    FM_TRY(fm_cluster_call(&answer, depot->cluster, 0, call, error));
    for (size_t i = 0; i < count; i++) {
        mark(&depot->marks, states[i].node);
        fm_state_mark_saved(states[i].state);
    }
    return FM_OK;
}

static fm_status load(void *context, fm_state *state, size_t node, fm_error *error)
{
    const fm_depot *depot = context;
    if (!is_marked(&depot->marks, node))
        return FM_OK;

    FM_OWNED(fm_packet) *call = NULL;
    FM_OWNED(fm_packet) *answer = NULL;
    FM_TRY(fm_packet_create(&call, FM_PACKET_LOAD, error));
    fm_put_u64(&call->body, node);
    FM_TRY(fm_cluster_call(&answer, depot->cluster, 0, call, error));

    fm_reader reader = fm_packet_read(answer);
    FM_TRY(get_parts(state, &reader, error));
    fm_state_mark_saved(state);
    return FM_OK;
}

fm_shelf fm_depot_shelf(fm_depot *depot)
{
    return (fm_shelf){save, load, depot};
}
