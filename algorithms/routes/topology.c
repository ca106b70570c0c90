/* The topologies by name. Most are a formula; the others are wired once, and looked up. */
#include "algorithms/routes/topology.h"

#include "algorithms/routes/wiring.h"

#include <string.h>

typedef struct settings {
    size_t width;
    size_t degree;
    double rewire;
    fm_list edges;
    fm_wiring wiring;
} settings;

/* The graph of one round. */
typedef struct graph {
    const settings *settings;
    size_t nodes;
    fm_random random;
} graph;

typedef struct topology {
    fm_kind kind;
    void (*find)(fm_neighbours *neighbours, const graph *g);
    fm_status (*settle)(settings *s, fm_experiment *experiment, fm_error *error);
} topology;

/* In a small graph, two ways may lead to one node, or back to the node itself. */
static void add(fm_neighbours *neighbours, size_t other)
{
    uint32_t *few = neighbours->few;
    size_t place = 0;
    while (place < neighbours->count && few[place] < other)
        place++;
    if (other == neighbours->node || (place < neighbours->count && few[place] == other))
        return;

    memmove(few + place + 1, few + place, (neighbours->count++ - place) * sizeof *few);
    few[place] = (uint32_t)other;
}

static void find_in_ring(fm_neighbours *neighbours, const graph *g)
{
    add(neighbours, neighbours->node % g->nodes + 1);
    add(neighbours, neighbours->node > 1 ? neighbours->node - 1 : g->nodes);
}

static void find_in_line(fm_neighbours *neighbours, const graph *g)
{
    add(neighbours, fm_min(neighbours->node + 1, g->nodes));
    add(neighbours, fm_max(neighbours->node - 1, 1));
}

static void find_all(fm_neighbours *neighbours, const graph *g)
{
    neighbours->are_all = true;
    neighbours->count = g->nodes - 1;
}

static void find_in_star(fm_neighbours *neighbours, const graph *g)
{
    if (neighbours->node == 1)
        find_all(neighbours, g);
    else
        add(neighbours, 1);
}

static void find_in_torus(fm_neighbours *neighbours, const graph *g)
{
    const size_t width = g->settings->width;
    const size_t place = neighbours->node - 1;
    const size_t first_of_row = place - place % width + 1;

    add(neighbours, first_of_row + (place + 1) % width);
    add(neighbours, first_of_row + (place + width - 1) % width);
    add(neighbours, (place + width) % g->nodes + 1);
    add(neighbours, (place + g->nodes - width) % g->nodes + 1);
}

/* Each pairing seats the nodes at random, two by two. */
static void find_partners(fm_neighbours *neighbours, const graph *g)
{
    for (size_t pairing = 0; pairing < g->settings->degree; pairing++) {
        const fm_random seating = fm_random_branch(g->random, pairing);
        const size_t opposite = fm_random_permute(seating, neighbours->node - 1, g->nodes) ^ 1;
        if (opposite < g->nodes)
            add(neighbours, fm_random_unpermute(seating, opposite, g->nodes) + 1);
    }
}

static void find_wired(fm_neighbours *neighbours, const graph *g)
{
    neighbours->listed = fm_wiring_of(&neighbours->count, &g->settings->wiring, neighbours->node);
}

static fm_status settle_torus(settings *s, fm_experiment *experiment, fm_error *error)
{
    if (s->width == 0)
        for (s->width = (size_t)sqrt((double)experiment->nodes); experiment->nodes % s->width != 0;)
            s->width--;
    if (experiment->nodes % s->width != 0)
        return FM_REFUSE(error, "%s do not fill rows of %zu; choose a width that divides them",
                         fm_text_amount(experiment->nodes, "node").text, s->width);
    return FM_OK;
}

static fm_status check_degree(const settings *s, size_t nodes, fm_error *error)
{
    if (s->degree >= nodes)
        return FM_REFUSE(error, "among %s none can have %s; lower the degree",
                         fm_text_amount(nodes, "node").text,
                         fm_text_amount(s->degree, "neighbour").text);
    return FM_OK;
}

static fm_wiring_draft draft_of(const settings *s, const fm_experiment *experiment)
{
    return (fm_wiring_draft){experiment->nodes, s->degree,
                             fm_random_stream(experiment->seed, FM_FOR_TOPOLOGY, 0, 0)};
}

static fm_status settle_regular(settings *s, fm_experiment *experiment, fm_error *error)
{
    FM_TRY(check_degree(s, experiment->nodes, error));
    if (s->degree % 2 == 1 && experiment->nodes % 2 == 1)
        return FM_REFUSE(error,
                         "an edge has two ends, so %zu nodes cannot each have %s; make one of "
                         "the numbers even",
                         experiment->nodes, fm_text_amount(s->degree, "neighbour").text);
    return fm_wiring_draw_regular(&s->wiring, &experiment->arena, draft_of(s, experiment), error);
}

static fm_status settle_small_world(settings *s, fm_experiment *experiment, fm_error *error)
{
    FM_TRY(check_degree(s, experiment->nodes, error));
    if (s->degree % 2 == 1)
        return FM_REFUSE(error, "a node starts with as many neighbours on its left as on its "
                                "right, so the degree must be even");
    return fm_wiring_draw_small_world(&s->wiring, &experiment->arena, draft_of(s, experiment),
                                      s->rewire, error);
}

static fm_status settle_edges(settings *s, fm_experiment *experiment, fm_error *error)
{
    return fm_wiring_make(&s->wiring, &experiment->arena, experiment->nodes, s->edges, error);
}

static const fm_option torus_options[] = {
    {FM_OPTION(settings, width, count), .min = 1, .max = 1e9,
     .help = "the nodes in a row; unset, what comes nearest to a square"},
    {0},
};

static const fm_option regular_options[] = {
    {FM_OPTION(settings, degree, count), .fallback = "4", .min = 1, .max = 100,
     .help = "the neighbours of each node"},
    {0},
};

static const fm_option small_world_options[] = {
    {FM_OPTION(settings, degree, count), .fallback = "4", .min = 2, .max = 100,
     .help = "the neighbours of each node before rewiring; an even number"},
    {FM_OPTION(settings, rewire, real), .fallback = "0.1", .min = 0, .max = 1,
     .help = "the chance that one end of an edge is moved to a random node"},
    {0},
};

static const fm_option random_options[] = {
    {FM_OPTION(settings, degree, count), .fallback = "2", .min = 1, .max = FM_FEW_NEIGHBOURS,
     .help = "how often the nodes are paired off in a round, and so the most neighbours of each"},
    {0},
};

static const fm_option edges_options[] = {
    {FM_OPTION(settings, edges, edges), .required = true,
     .help = "pairs of nodes, such as [[1, 2], [2, 3]], or a text file with a pair on each line"},
    {0},
};

#define TOPOLOGY(name, help, options, ...) \
    &(const topology){{name, help, options, .settings_size = sizeof(settings)}, __VA_ARGS__}.kind

static const fm_kind *const kinds[] = {
    TOPOLOGY("ring", "Each node has the one before it and the one after it, in a circle.", NULL,
             .find = find_in_ring),
    TOPOLOGY("line", "A ring without the edge from the last node to the first.", NULL,
             .find = find_in_line),
    TOPOLOGY("star", "Node 1 has all others, and they have only node 1.", NULL,
             .find = find_in_star),
    TOPOLOGY("torus", "A grid, filled row by row, that wraps around in both directions.",
             torus_options, find_in_torus, settle_torus),
    TOPOLOGY("complete", "Each node has all others.", NULL, .find = find_all),
    TOPOLOGY("regular", "A random graph in which all nodes have the same number of neighbours.",
             regular_options, find_wired, settle_regular),
    TOPOLOGY("small_world", "Watts and Strogatz: a thick ring, with some edges moved at random.",
             small_world_options, find_wired, settle_small_world),
    TOPOLOGY("random", "A fresh random graph in each round.", random_options,
             .find = find_partners),
    TOPOLOGY("edges", "A graph of your own.", edges_options, find_wired, settle_edges),
    NULL,
};

const fm_family fm_topology_family = {.noun = "topology", .kinds = kinds};

fm_status fm_topology_settle(fm_part part, fm_experiment *experiment, fm_error *error)
{
    const topology *t = (const topology *)part.kind;
    return t->settle ? t->settle(part.settings, experiment, error) : FM_OK;
}

fm_neighbours fm_topology_neighbours(fm_part part, const fm_experiment *experiment, size_t node,
                                     size_t round)
{
    FM_ASSERT(node >= 1 && node <= experiment->nodes);
    const graph g = {part.settings, experiment->nodes,
                     fm_random_stream(experiment->seed, FM_FOR_TOPOLOGY, 0, round)};

    fm_neighbours neighbours = {.node = node};
    ((const topology *)part.kind)->find(&neighbours, &g);
    return neighbours;
}

bool fm_topology_is_fresh(fm_part part)
{
    return ((const topology *)part.kind)->find == find_partners;
}

/* Those that are a formula are connected. */
fm_status fm_topology_warn(fm_buffer *warnings, fm_part part, fm_error *error)
{
    const settings *s = part.settings;
    size_t count = 1;
    FM_OWNED(fm_buffer) parts = {0};
    if (s->wiring.nodes > 0)
        FM_TRY(fm_wiring_describe_parts(&count, &parts, &s->wiring, error));

    if (count > 1)
        fm_buffer_print(warnings,
                        "route.topology: the graph is not connected, and no meme will cross "
                        "between its %s parts: %s\n",
                        fm_text_count(count).text, fm_buffer_text(&parts));
    return FM_OK;
}
