#include "aggregator/queue.h"

#include <stdlib.h>

typedef enum stage {
    WAITING = 0,
    OUT,
    DONE,
} stage;

typedef struct turn {
    double flops;
    size_t member;
} turn;

static int longest_first(const void *a, const void *b)
{
    const turn *left = a;
    const turn *right = b;
    if (left->flops != right->flops)
        return left->flops > right->flops ? -1 : 1;
    return fm_compare(left->member, right->member);
}

fm_status fm_queue_open(fm_queue *queue, const fm_member *members, size_t count,
                        const fm_setup *setup, fm_error *error)
{
    FM_TRY(fm_buffer_resize(&queue->order, count * sizeof(turn), error));
    FM_TRY(fm_buffer_zero(&queue->stages, count * sizeof(stage), error));
    queue->members = members;
    queue->count = count;
    queue->done = 0;
    queue->first_waiting = 0;

    const fm_node_half *half = fm_algorithm_of(setup->experiment)->node;
    turn *order = queue->order.data;
    for (size_t i = 0; i < count; i++)
        order[i] = (turn){half->needs(setup, members[i]).flops, i};
    qsort(order, count, sizeof *order, longest_first);
    return FM_OK;
}

void fm_queue_cleanup(fm_queue *queue)
{
    fm_buffer_cleanup(&queue->order);
    fm_buffer_cleanup(&queue->stages);
}

const fm_member *fm_queue_take(fm_queue *queue, fm_node_range served)
{
    const turn *order = queue->order.data;
    stage *stages = queue->stages.data;
    while (queue->first_waiting < queue->count &&
           stages[order[queue->first_waiting].member] != WAITING)
        queue->first_waiting++;

    for (size_t i = queue->first_waiting; i < queue->count; i++) {
        const size_t member = order[i].member;
        if (stages[member] == WAITING && fm_node_range_has(served, queue->members[member].node)) {
            stages[member] = OUT;
            return &queue->members[member];
        }
    }
    return NULL;
}

const fm_member *fm_queue_finish(fm_queue *queue, size_t node)
{
    if (queue->count == 0)
        return NULL;

    stage *stages = queue->stages.data;
    const fm_member *member = bsearch(&(fm_member){.node = node}, queue->members, queue->count,
                                      sizeof *member, fm_member_compare);
    if (!member || stages[member - queue->members] != OUT)
        return NULL;

    stages[member - queue->members] = DONE;
    queue->done++;
    return member;
}
