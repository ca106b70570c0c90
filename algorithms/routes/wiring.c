#include "algorithms/routes/wiring.h"

#include "base/text.h"

#include <stdlib.h>

enum {
    MOST_ITEMS = 1 << 24, /* nodes, or edges: a deployed node draws what a stranger asks for */
    SWITCHES = 8,         /* tried for each edge of a regular graph */
    TRIES = 100,          /* to find a node that is no neighbour yet */
    MOST_NAMED = 6,       /* parts, and nodes of each */
};

static fm_status check_size(size_t nodes, size_t edges, fm_error *error)
{
    if (fm_max(nodes, edges) > MOST_ITEMS)
        return FM_REFUSE(error,
                         "this kind is held in memory, with at most %s nodes and as many edges; "
                         "\"random\" and \"torus\" have no limit",
                         fm_text_count(MOST_ITEMS).text);
    return FM_OK;
}

static int by_number(const void *a, const void *b)
{
    return fm_compare(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Sorts each list, and closes it up where a neighbour comes twice. */
static void tidy(uint32_t *ends, uint32_t *lists, size_t nodes)
{
    uint32_t kept = 0;
    for (size_t node = 1, next = 0; node <= nodes; node++) {
        qsort(lists + next, ends[node] - next, sizeof *lists, by_number);
        for (; next < ends[node]; next++)
            if (kept == ends[node - 1] || lists[kept - 1] != lists[next])
                lists[kept++] = lists[next];
        ends[node] = kept;
    }
}

fm_status fm_wiring_make(fm_wiring *wiring, fm_arena *arena, size_t nodes, fm_list edges,
                         fm_error *error)
{
    uint32_t *ends;
    uint32_t *lists;
    FM_TRY(check_size(nodes, edges.count, error));
    FM_TRY(FM_ARENA_NEW(ends, nodes + 2, arena, error));
    FM_TRY(FM_ARENA_NEW(lists, 2 * edges.count, arena, error));

    /* Counted one place on and summed, these are the starts; filling moves each to its end. */
    const fm_edge *items = edges.items;
    for (size_t i = 0; i < edges.count; i++) {
        if (fm_max(items[i].from, items[i].to) > nodes)
            return FM_REFUSE(error, "edge %zu: there is no node %zu; nodes count from 1 to %zu",
                             i + 1, fm_max(items[i].from, items[i].to), nodes);
        ends[items[i].from + 1]++;
        ends[items[i].to + 1]++;
    }
    for (size_t node = 1; node <= nodes; node++)
        ends[node] += ends[node - 1];
    for (size_t i = 0; i < edges.count; i++) {
        lists[ends[items[i].from]++] = items[i].to;
        lists[ends[items[i].to]++] = items[i].from;
    }

    tidy(ends, lists, nodes);
    *wiring = (fm_wiring){nodes, ends, lists};
    return FM_OK;
}

/*
 * A ring in which edge number `step * nodes + node - 1` goes from `node` to the one `step + 1`
 * further on; for an odd degree, half of the nodes also have the opposite one. Only the far ends
 * are ever moved, so a node's own edges are always found at these places.
 */
typedef struct lattice {
    size_t nodes;
    size_t count;
    fm_edge *edges;
} lattice;

static void lattice_cleanup(lattice *l)
{
    fm_free(l->edges);
}

static fm_status open_lattice(lattice *l, fm_wiring_draft draft, fm_error *error)
{
    *l = (lattice){draft.nodes, .count = draft.nodes * draft.degree / 2};
    FM_TRY(check_size(l->nodes, l->count, error));
    FM_TRY(FM_NEW(l->edges, l->count, error));

    for (size_t i = 0; i < l->count; i++) {
        const size_t step = i / l->nodes;
        const size_t reach = step < draft.degree / 2 ? step + 1 : l->nodes / 2;
        l->edges[i] =
            (fm_edge){(uint32_t)(i % l->nodes + 1), (uint32_t)((i + reach) % l->nodes + 1)};
    }
    return FM_OK;
}

static bool leads_to(const lattice *l, size_t from, size_t to)
{
    for (size_t i = from - 1; i < l->count; i += l->nodes)
        if (l->edges[i].to == to)
            return true;
    return false;
}

static bool can_join(const lattice *l, size_t a, size_t b)
{
    return a != b && !leads_to(l, a, b) && !leads_to(l, b, a);
}

/* Two edges that swap their far ends leave every degree as it was. */
fm_status fm_wiring_draw_regular(fm_wiring *wiring, fm_arena *arena, fm_wiring_draft draft,
                                 fm_error *error)
{
    FM_OWNED(lattice) l = {0};
    FM_TRY(open_lattice(&l, draft, error));

    for (size_t i = 0; i < SWITCHES * l.count; i++) {
        fm_edge *one = &l.edges[i % l.count];
        fm_edge *other = &l.edges[fm_random_below(&draft.random, l.count)];
        if (can_join(&l, one->from, other->to) && can_join(&l, other->from, one->to)) {
            const uint32_t far = one->to;
            one->to = other->to;
            other->to = far;
        }
    }
    return fm_wiring_make(wiring, arena, l.nodes, (fm_list){l.count, l.edges}, error);
}

fm_status fm_wiring_draw_small_world(fm_wiring *wiring, fm_arena *arena, fm_wiring_draft draft,
                                     double rewire, fm_error *error)
{
    FM_OWNED(lattice) l = {0};
    FM_TRY(open_lattice(&l, draft, error));

    for (fm_edge *edge = l.edges; edge < l.edges + l.count; edge++) {
        bool stays = fm_random_uniform(&draft.random) >= rewire;
        for (size_t i = 0; i < TRIES && !stays; i++) {
            const size_t far = fm_random_below(&draft.random, l.nodes) + 1;
            stays = can_join(&l, edge->from, far);
            edge->to = stays ? (uint32_t)far : edge->to;
        }
    }
    return fm_wiring_make(wiring, arena, l.nodes, (fm_list){l.count, l.edges}, error);
}

/* Fills `part` with all that can be reached from `first`, and returns how many they are. */
static size_t explore(uint32_t *part, bool *seen, const fm_wiring *wiring, size_t first)
{
    size_t size = 1;
    part[0] = (uint32_t)first;
    seen[first] = true;

    for (size_t done = 0; done < size; done++) {
        size_t count;
        const uint32_t *list = fm_wiring_of(&count, wiring, part[done]);
        for (size_t i = 0; i < count; i++) {
            if (!seen[list[i]])
                part[size++] = list[i];
            seen[list[i]] = true;
        }
    }
    return size;
}

static void name_part(fm_buffer *text, uint32_t *part, size_t size)
{
    qsort(part, size, sizeof *part, by_number);
    fm_buffer_print(text, "%s{%u", text->size > 0 ? ", " : "", part[0]);
    for (size_t i = 1; i < fm_min(size, MOST_NAMED); i++)
        fm_buffer_print(text, ", %u", part[i]);
    if (size > MOST_NAMED)
        fm_buffer_print(text, " and %s more", fm_text_count(size - MOST_NAMED).text);
    fm_buffer_print(text, "}");
}

fm_status fm_wiring_describe_parts(size_t *count, fm_buffer *text, const fm_wiring *wiring,
                                   fm_error *error)
{
    FM_OWNED_MEMORY uint32_t *part = NULL;
    FM_OWNED_MEMORY bool *seen = NULL;
    FM_TRY(FM_NEW(part, wiring->nodes, error));
    FM_TRY(FM_NEW(seen, wiring->nodes + 1, error));

    *count = 0;
    for (size_t node = 1; node <= wiring->nodes; node++) {
        if (seen[node])
            continue;

        const size_t size = explore(part, seen, wiring, node);
        if (++*count <= MOST_NAMED)
            name_part(text, part, size);
    }
    fm_buffer_print(text, "%s", *count > MOST_NAMED ? ", ..." : "");
    return fm_buffer_check(text, error);
}
