/*
 * Label skew as in NIID-Bench (Li et al., 2022): node i holds class i mod the classes and a few
 * others at random, and a class is shared evenly by the nodes that hold it.
 *
 * Two things are added, so that no row is dropped and no node holds fewer classes than was asked:
 * the classes that no node starts with are handed out before any is drawn, and a class goes to no
 * more nodes than it has rows. Where rows are so few that the draw runs out of classes, they are
 * dealt in turn instead, so that every request that can be met is.
 */
#include "data/partitions/partitioner.h"

#include <string.h>

typedef struct classes_settings {
    size_t per_node;
} classes_settings;

static const fm_option options[] = {
    {FM_OPTION(classes_settings, per_node, count), .fallback = "2", .min = 1,
     .max = FM_MOST_CLASSES, .help = "the classes that each node holds"},
    {0},
};

typedef struct pile {
    const uint32_t *rows;
    size_t size;
    size_t holders;
    size_t served; /* the holders that have had their part */
    size_t marked; /* one more than the last node that was seen to hold it */
} pile;

/* Nodes count from 0 in here. */
typedef struct dealer {
    size_t nodes;
    size_t per_node;
    size_t count;    /* of the classes that have rows */
    pile *piles;     /* [count] */
    uint32_t *hands; /* [nodes][per_node]: piles */
    uint32_t *held;  /* [nodes]: how much of its hand is filled */
    uint32_t *open;  /* [open_count]: the piles that may have a row for another node */
    size_t open_count;
} dealer;

static fm_status check_request(const dealer *deal, size_t rows, fm_error *error)
{
    if (deal->per_node > deal->count)
        return FM_REFUSE(error, "a node cannot hold %s, as the rows have only %zu; lower per_node",
                         fm_text_amount(deal->per_node, "class").text, deal->count);
    if (deal->nodes * deal->per_node < deal->count)
        return FM_REFUSE(error,
                         "%s with %s each cannot cover all %zu; raise nodes to %zu or per_node "
                         "to %zu",
                         fm_text_amount(deal->nodes, "node").text,
                         fm_text_amount(deal->per_node, "class").text, deal->count,
                         fm_divide_up(deal->count, deal->per_node),
                         fm_divide_up(deal->count, deal->nodes));
    if (deal->nodes * deal->per_node > rows)
        return FM_REFUSE(error, "%s cannot give %s %s each; lower nodes or per_node",
                         fm_text_amount(rows, "row").text, fm_text_amount(deal->nodes, "node").text,
                         fm_text_amount(deal->per_node, "class").text);

    size_t places = 0;
    for (size_t i = 0; i < deal->count; i++)
        places += fm_min(deal->piles[i].size, deal->nodes);
    if (places < deal->nodes * deal->per_node)
        return FM_REFUSE(error,
                         "the small classes have too few rows for %s to hold %s each; lower "
                         "nodes or per_node, or choose dirichlet",
                         fm_text_amount(deal->nodes, "node").text,
                         fm_text_amount(deal->per_node, "class").text);
    return FM_OK;
}

static bool is_spent(const pile *p)
{
    return p->holders == p->size;
}

static void give(dealer *deal, size_t node, size_t number)
{
    deal->hands[node * deal->per_node + deal->held[node]++] = (uint32_t)number;
    deal->piles[number].holders++;
}

static void cover(dealer *deal, fm_random *random)
{
    FM_ASSERT(deal->count > 0 && deal->nodes > 0);
    for (uint32_t i = 0; i < deal->count; i++)
        deal->open[i] = i;
    deal->open_count = deal->count;
    if (deal->count > deal->nodes)
        fm_random_shuffle(random, deal->open + deal->nodes, deal->count - deal->nodes);

    for (size_t i = 0; i < fm_max(deal->nodes, deal->count); i++)
        if (!is_spent(&deal->piles[deal->open[i % deal->count]]))
            give(deal, i % deal->nodes, deal->open[i % deal->count]);
}

/* A shuffle of the open piles that stops when the hand is full, so no draw is ever repeated. */
static bool fill_hand(dealer *deal, size_t node, fm_random *random)
{
    for (size_t i = 0; i < deal->held[node]; i++)
        deal->piles[deal->hands[node * deal->per_node + i]].marked = node + 1;

    for (size_t place = 0; deal->held[node] < deal->per_node;) {
        if (place == deal->open_count)
            return false;

        uint32_t *drawn = &deal->open[place + fm_random_below(random, deal->open_count - place)];
        const uint32_t number = *drawn;
        if (is_spent(&deal->piles[number])) {
            *drawn = deal->open[--deal->open_count];
            continue;
        }

        *drawn = deal->open[place];
        deal->open[place++] = number;
        if (deal->piles[number].marked != node + 1)
            give(deal, node, number);
    }
    return true;
}

/* The classes gain holders evenly, and go round the nodes. None has enough to come round twice. */
static void deal_in_turn(dealer *deal, fm_random *random)
{
    FM_ASSERT(deal->nodes > 0);
    for (uint32_t i = 0; i < deal->count; i++) {
        deal->open[i] = i;
        deal->piles[i].holders = 0;
    }
    fm_random_shuffle(random, deal->open, deal->count);

    size_t left = deal->nodes * deal->per_node;
    for (size_t open = deal->count, kept = 0; left > 0; open = kept, kept = 0)
        for (size_t i = 0; i < open && left > 0; i++, left--) {
            pile *p = &deal->piles[deal->open[i]];
            if (++p->holders < fm_min(p->size, deal->nodes))
                deal->open[kept++] = deal->open[i];
        }

    for (size_t number = 0, turn = 0; number < deal->count; number++)
        for (size_t i = 0; i < deal->piles[number].holders; i++, turn++)
            deal->hands[turn % deal->nodes * deal->per_node + turn / deal->nodes] =
                (uint32_t)number;
}

static void share_out(fm_partition *partition, dealer *deal)
{
    size_t dealt = 0;
    for (size_t i = 0; i < deal->nodes * deal->per_node; i++) {
        pile *p = &deal->piles[deal->hands[i]];
        const size_t start = fm_block_start(p->size, p->holders, p->served++);
        const size_t size = fm_block_start(p->size, p->holders, p->served) - start;

        memcpy(partition->order + dealt, p->rows + start, size * sizeof *p->rows);
        dealt += size;
        partition->starts[i / deal->per_node + 1] = (uint32_t)dealt;
    }
}

static fm_status prepare(fm_partition *partition, fm_random *random, fm_error *error)
{
    const fm_data *data = partition->data;
    dealer deal = {.nodes = partition->nodes,
                   .per_node = ((const classes_settings *)partition->settings)->per_node};

    FM_OWNED(fm_arena) arena = {0};
    FM_OWNED(fm_piles) sorted = {0};
    FM_TRY(fm_piles_sort(&sorted, data, random, error));
    FM_TRY(FM_ARENA_NEW(deal.piles, data->classes, &arena, error));
    for (size_t label = 0, start = 0; label < data->classes; start = sorted.ends[label++])
        if (sorted.ends[label] > start)
            deal.piles[deal.count++] =
                (pile){sorted.rows + start, .size = sorted.ends[label] - start};
    FM_TRY(check_request(&deal, data->train.rows, error));

    FM_TRY(FM_ARENA_NEW(deal.hands, deal.nodes * deal.per_node, &arena, error));
    FM_TRY(FM_ARENA_NEW(deal.held, deal.nodes, &arena, error));
    FM_TRY(FM_ARENA_NEW(deal.open, deal.count, &arena, error));
    cover(&deal, random);
    size_t filled = 0;
    while (filled < deal.nodes && fill_hand(&deal, filled, random))
        filled++;
    if (filled < deal.nodes)
        deal_in_turn(&deal, random);

    FM_TRY(fm_deal_start(partition, error));
    share_out(partition, &deal);
    fm_deal_mix(partition, random);
    return FM_OK;
}

const fm_partitioner fm_partitioner_classes = {
    .kind = {.name = "classes",
             .help = "Each node holds a few classes, the first in turn and the others at random. A "
                     "class is shared evenly by the nodes that hold it.",
             .options = options,
             .settings_size = sizeof(classes_settings)},
    .prepare = prepare,
};
