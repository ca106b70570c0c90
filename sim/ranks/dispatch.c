#include "sim/ranks/dispatch.h"

/* The tasks that have one key, and so one payload. Only asynchronous rounds have several. */
typedef struct lot {
    struct lot *next;
    fm_task_key key;
    fm_bytes payload;
    size_t ranks;
    fm_packet *tasks[]; /* for each rank; NULL if it has none */
} lot;

static void lots_destroy(lot *first)
{
    for (lot *next; first; first = next) {
        next = first->next;
        for (size_t rank = 0; rank < first->ranks; rank++)
            fm_packet_destroy(first->tasks[rank]);
        fm_free(first);
    }
}

FM_DEFINE_CLEANUP(lot, lots_destroy)

fm_status fm_dispatch_open(fm_dispatch *dispatch, fm_cluster *cluster, const fm_slices *slices,
                           fm_error *error)
{
    *dispatch = (fm_dispatch){cluster, .slices = slices};
    return FM_NEW(dispatch->held, slices->ranks, error);
}

void fm_dispatch_cleanup(fm_dispatch *dispatch)
{
    fm_free(dispatch->held);
    fm_buffer_cleanup(&dispatch->head);
}

/* Adds it to the list if it is new. NULL if there is no memory. */
static lot *lot_of(lot **list, const fm_message *task, size_t ranks, fm_error *error)
{
    while (*list && !fm_task_key_same((*list)->key, task->key))
        list = &(*list)->next;

    if (!*list && (*list = fm_alloc(1, sizeof **list + ranks * sizeof(fm_packet *), error))) {
        (*list)->key = task->key;
        (*list)->payload = task->payload;
        (*list)->ranks = ranks;
    }
    return *list;
}

static fm_status sort_in(lot **lots, fm_dispatch *dispatch, fm_message *task, fm_bytes terms,
                         fm_error *error)
{
    lot *own = lot_of(lots, task, dispatch->slices->ranks, error);
    if (!own)
        return FM_FAILED;
    FM_ASSERT(own->payload.data == task->payload.data);

    fm_packet **tasks = &own->tasks[fm_slices_owner(dispatch->slices, task->to)];
    if (!*tasks) {
        FM_TRY(fm_packet_create(tasks, FM_PACKET_TASKS, error));
        fm_put_blob(&(*tasks)->body, terms);
    }

    task->payload = (fm_bytes){0};
    FM_TRY(fm_message_encode_head(&dispatch->head, task, error));
    fm_put_blob(&(*tasks)->body, fm_buffer_bytes(&dispatch->head));
    return FM_OK;
}

/* Rank 0 last, so that the others' packets are on their way before its own threads get busy. */
static fm_status send_lot(fm_dispatch *dispatch, const lot *sent, fm_error *error)
{
    FM_OWNED(fm_packet) *payload = NULL;
    FM_TRY(fm_packet_create(&payload, FM_PACKET_PAYLOAD, error));
    FM_TRY(fm_buffer_assign(&payload->body, sent->payload, error));

    for (size_t rank = sent->ranks; rank-- > 0;) {
        if (!sent->tasks[rank])
            continue;
        if (!fm_task_key_same(dispatch->held[rank], sent->key))
            FM_TRY(fm_cluster_send(dispatch->cluster, rank, payload, error));
        dispatch->held[rank] = sent->key;
        FM_TRY(fm_cluster_send(dispatch->cluster, rank, sent->tasks[rank], error));
    }
    return FM_OK;
}

fm_status fm_dispatch_tasks(fm_dispatch *dispatch, fm_aggregator *aggregator, fm_error *error)
{
    const fm_node_range all = {1, SIZE_MAX};
    const fm_bytes terms = fm_aggregator_terms(aggregator);

    FM_OWNED(lot) *lots = NULL;
    for (fm_message task; fm_aggregator_take_task(&task, aggregator, all);)
        FM_TRY(sort_in(&lots, dispatch, &task, terms, error));

    for (const lot *next = lots; next; next = next->next)
        FM_TRY(send_lot(dispatch, next, error));
    return FM_OK;
}
