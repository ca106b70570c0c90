/*
 * Piles of rows, each shared out over the nodes in proportions drawn from Dirichlet(alpha). A pile
 * for each class skews the labels; one pile of all rows skews only the sizes.
 *
 * The usual way to give every node `min_rows` is to draw again until it holds, which need never
 * end. Here there is one draw, and nodes that fall short are topped up from the largest.
 */
#include "data/partitions/partitioner.h"

#include <math.h>
#include <stdlib.h>

/* One for each pile and node. So many take about 20 s. */
static const size_t MOST_DRAWS = 200000000;

typedef struct dirichlet_settings {
    double alpha;
    size_t min_rows;
    bool capped;
} dirichlet_settings;

#define ALPHA_OPTION                                \
    FM_OPTION(dirichlet_settings, alpha, real),     \
        .fallback = "0.5", .min = 1e-6, .max = 1e6, \
        .help = "the concentration: the smaller, the more skew"

#define MIN_ROWS_OPTION                               \
    FM_OPTION(dirichlet_settings, min_rows, count),   \
        .fallback = "0", .min = 0, .max = UINT32_MAX, \
        .help = "nodes with fewer rows are topped up from the largest nodes"

static const fm_option dirichlet_options[] = {
    {ALPHA_OPTION},
    {MIN_ROWS_OPTION},
    {FM_OPTION(dirichlet_settings, capped, flag), .fallback = "false",
     .help = "a node that has its even share of the rows gets none of the classes that follow, as "
             "in NIID-Bench and PFLlib"},
    {0},
};

static const fm_option quantity_options[] = {{ALPHA_OPTION}, {MIN_ROWS_OPTION}, {0}};

/* Nodes count from 0 in here. */
typedef struct dealer {
    size_t nodes;
    size_t rows;
    uint32_t *owner; /* [rows], in the order of the piles */
    uint32_t *held;  /* [nodes] */
    double *weights; /* [nodes] */
} dealer;

/* Draws a weight for each node, and returns their sum. */
static double draw_weights(dealer *deal, double alpha, size_t cap, fm_random *random)
{
    double largest = -INFINITY;
    for (size_t node = 0; node < deal->nodes; node++) {
        deal->weights[node] =
            deal->held[node] < cap ? fm_random_log_gamma(random, alpha) : -INFINITY;
        largest = fmax(largest, deal->weights[node]);
    }

    double total = 0;
    for (size_t node = 0; node < deal->nodes; node++) {
        deal->weights[node] = exp(deal->weights[node] - largest);
        total += deal->weights[node];
    }
    return total;
}

static void deal_pile(dealer *deal, size_t start, size_t end, const dirichlet_settings *settings,
                      fm_random *random)
{
    /* While any row is left, some node is below its even share. */
    const size_t cap =
        settings->capped && start < end ? fm_divide_up(deal->rows, deal->nodes) : SIZE_MAX;
    const double total = draw_weights(deal, settings->alpha, cap, random);

    double so_far = 0;
    size_t place = start;
    for (uint32_t node = 0; node < deal->nodes; node++) {
        so_far += deal->weights[node];
        const size_t cut = start + (size_t)llround(so_far / total * (double)(end - start));
        for (; place < cut; place++) {
            deal->owner[place] = node;
            deal->held[node]++;
        }
    }
    FM_ASSERT(place == end);
}

static size_t rows_above(const dealer *deal, size_t level)
{
    size_t rows = 0;
    for (size_t node = 0; node < deal->nodes; node++)
        rows += deal->held[node] - fm_min(deal->held[node], level);
    return rows;
}

/* The highest level such that cutting all nodes down to it frees enough rows for the short ones. */
static size_t find_level(const dealer *deal, size_t min_rows)
{
    const size_t lacking = deal->nodes * min_rows - (deal->rows - rows_above(deal, min_rows));

    size_t enough = min_rows;
    size_t too_high = deal->rows + 1;
    while (too_high - enough > 1) {
        const size_t level = (enough + too_high) / 2;
        if (rows_above(deal, level) >= lacking)
            enough = level;
        else
            too_high = level;
    }
    return enough;
}

/* Rows move in the order of their classes, so that a node that is topped up stays skewed. */
static void top_up(dealer *deal, size_t min_rows)
{
    const size_t level = find_level(deal, min_rows);

    size_t place = 0;
    for (uint32_t node = 0; node < deal->nodes; node++) {
        for (; deal->held[node] < min_rows; place++) {
            FM_ASSERT(place < deal->rows);
            uint32_t *owner = &deal->owner[place];
            if (deal->held[*owner] > level) {
                deal->held[*owner]--;
                deal->held[node]++;
                *owner = node;
            }
        }
    }
}

static void gather(fm_partition *partition, dealer *deal, const fm_piles *piles)
{
    for (size_t node = 0; node < deal->nodes; node++)
        partition->starts[node + 1] = partition->starts[node] + deal->held[node];

    for (size_t place = 0; place < deal->rows; place++) {
        const uint32_t node = deal->owner[place];
        partition->order[partition->starts[node] + --deal->held[node]] = piles->rows[place];
    }
}

static fm_status deal_piles(fm_partition *partition, const fm_piles *piles, size_t count,
                            fm_random *random, fm_error *error)
{
    const dirichlet_settings *settings = partition->settings;
    dealer deal = {.nodes = partition->nodes, .rows = partition->data->train.rows};
    if (deal.nodes * settings->min_rows > deal.rows)
        return FM_REFUSE(error, "%s cannot give %s %s each; lower nodes or min_rows",
                         fm_text_amount(deal.rows, "row").text,
                         fm_text_amount(deal.nodes, "node").text,
                         fm_text_count(settings->min_rows).text);
    if (deal.nodes * count > MOST_DRAWS)
        return FM_REFUSE(
            error, "%s would take %s, and the limit is %s; lower nodes, or choose sample",
            fm_text_amount(deal.nodes, "node").text,
            fm_text_amount(deal.nodes * count, "draw").text, fm_text_count(MOST_DRAWS).text);

    FM_OWNED(fm_arena) arena = {0};
    FM_TRY(FM_ARENA_NEW(deal.owner, deal.rows, &arena, error));
    FM_TRY(FM_ARENA_NEW(deal.held, deal.nodes, &arena, error));
    FM_TRY(FM_ARENA_NEW(deal.weights, deal.nodes, &arena, error));
    FM_TRY(fm_deal_start(partition, error));

    for (size_t pile = 0, start = 0; pile < count; start = piles->ends[pile++])
        deal_pile(&deal, start, piles->ends[pile], settings, random);
    top_up(&deal, settings->min_rows);

    gather(partition, &deal, piles);
    fm_deal_mix(partition, random);
    return FM_OK;
}

static fm_status prepare_dirichlet(fm_partition *partition, fm_random *random, fm_error *error)
{
    FM_OWNED(fm_piles) piles = {0};
    FM_TRY(fm_piles_sort(&piles, partition->data, random, error));
    return deal_piles(partition, &piles, partition->data->classes, random, error);
}

static fm_status prepare_quantity(fm_partition *partition, fm_random *random, fm_error *error)
{
    size_t count = partition->data->train.rows;
    FM_OWNED_MEMORY uint32_t *rows = NULL;
    FM_TRY(FM_NEW(rows, count, error));
    for (uint32_t row = 0; row < count; row++)
        rows[row] = row;

    fm_random_shuffle(random, rows, count);
    return deal_piles(partition, &(fm_piles){rows, &count}, 1, random, error);
}

const fm_partitioner fm_partitioner_dirichlet = {
    .kind = {.name = "dirichlet",
             .help =
                 "Shares out each class over the nodes in proportions drawn from Dirichlet(alpha).",
             .options = dirichlet_options,
             .settings_size = sizeof(dirichlet_settings)},
    .prepare = prepare_dirichlet,
};

const fm_partitioner fm_partitioner_quantity = {
    .kind = {.name = "quantity",
             .help =
                 "Blocks after a shuffle, with sizes in proportions drawn from Dirichlet(alpha).",
             .options = quantity_options,
             .settings_size = sizeof(dirichlet_settings)},
    .prepare = prepare_quantity,
};
