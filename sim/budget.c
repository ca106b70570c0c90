#include "sim/budget.h"

#include <math.h>

enum {
    MEMBER_BYTES = 512,   /* of the aggregator's tables, for each node in a round */
    RECORD_BYTES = 48,    /* of a row of metrics; each node in a round has one at least */
    LOG_BYTES = 16 << 20, /* of the database's log, besides the state that passes through it */
};

/* What the nodes take, in bytes. */
typedef struct census {
    double busiest; /* one node at work */
    double largest; /* one node's state */
    double state;   /* of all that can be expected to train */
    double cache;
} census;

static size_t saturate(double bytes)
{
    return bytes < 0x1p62 ? (size_t)bytes : (size_t)1 << 62;
}

static size_t data_bytes(const fm_dataset *dataset)
{
    return dataset->rows * (fm_dataset_row_bytes(dataset) + sizeof *dataset->labels);
}

/* The chance that a given node is drawn or tuned at least once in the rounds that are left. */
static double chance_to_train(const fm_sim_plan *plan)
{
    const fm_experiment *experiment = plan->run->experiment;
    const double each_round =
        experiment->finetune.epochs > 0 ? 1 : fm_experiment_chance(experiment);
    return 1 - pow(1 - each_round, (double)(experiment->rounds - plan->run->finished));
}

/* A node that has `profile`; 0 if there is none. */
static size_t node_with(const fm_experiment *experiment, size_t profile)
{
    const fm_list nodes = fm_experiment_profile(experiment, profile)->nodes;
    if (profile > 0)
        return nodes.count > 0 ? *(const size_t *)nodes.items : 0;

    for (size_t node = 1; node <= experiment->nodes; node++)
        if (fm_experiment_profile_of(experiment, node) == 0)
            return node;
    return 0;
}

static size_t most_rows(const fm_sim_plan *plan)
{
    size_t most = 0;
    for (size_t node = 1; node <= plan->run->experiment->nodes; node++)
        most = fm_max(most, fm_partition_size(plan->partition, node).train);
    return most;
}

/* Adds `count` parties, of which each has these needs. */
static void count_in(census *nodes, fm_needs needs, double count)
{
    nodes->busiest = fmax(nodes->busiest, (double)(needs.desk + needs.state));
    nodes->largest = fmax(nodes->largest, (double)needs.state);
    nodes->state += (double)(needs.state + needs.boxes) * count;
}

/* Caches follow the rows, and so differ too much for the largest to stand for all. */
static double cache_bytes(const fm_sim_plan *plan, const fm_node_half *half)
{
    double bytes = 0;
    for (size_t node = 1; node <= plan->run->experiment->nodes; node++) {
        const fm_member member = {node, fm_partition_size(plan->partition, node).train};
        const size_t cache = half->needs(plan->run->setup, member).cache;
        if (cache == 0)
            return 0;
        bytes += (double)cache;
    }
    return bytes * chance_to_train(plan);
}

static census take_census(const fm_sim_plan *plan)
{
    const fm_experiment *experiment = plan->run->experiment;
    const fm_node_half *half = fm_halves_of(experiment)->node;
    const size_t rows = most_rows(plan);

    census nodes = {.cache = cache_bytes(plan, half)};
    for (size_t profile = 0; profile < fm_experiment_profiles(experiment); profile++) {
        const size_t node = node_with(experiment, profile);
        if (node == 0)
            continue;

        const size_t count = profile > 0 ? fm_experiment_profile(experiment, profile)->nodes.count
                                         : experiment->nodes - experiment->overridden.count;
        count_in(&nodes, half->needs(plan->run->setup, (fm_member){node, rows}),
                 (double)count * chance_to_train(plan));
    }

    for (size_t shard = experiment->nodes + 1; shard <= fm_experiment_parties(experiment); shard++)
        count_in(&nodes, half->needs(plan->run->setup, (fm_member){.node = shard}), 1);
    return nodes;
}

static size_t aggregator_bytes(const fm_run *run)
{
    return fm_halves_of(run->experiment)->aggregator->memory(run->setup, run->threads) +
           run->experiment->nodes_per_round * MEMBER_BYTES;
}

static double working_bytes(const fm_sim_plan *plan, census nodes)
{
    const size_t data = data_bytes(&plan->run->data->train) + data_bytes(&plan->run->data->test);
    const size_t workers = fm_min(plan->run->threads, fm_experiment_parties(plan->run->experiment));
    return (double)(data + aggregator_bytes(plan->run)) + (double)workers * nodes.busiest +
           nodes.cache;
}

fm_budget fm_budget_of(const fm_sim_plan *plan)
{
    const fm_experiment *experiment = plan->run->experiment;
    const fm_network *network = plan->run->setup->global.network;
    const census nodes = take_census(plan);

    const double rounds = (double)(experiment->rounds - plan->run->finished);
    const double global = network && rounds > 0 ? (double)fm_network_bytes(network) : 0;
    const double checkpoint = nodes.state + global;
    const double log = LOG_BYTES + 2 * fmax(global, nodes.largest);
    const double records = rounds * (double)experiment->nodes_per_round * RECORD_BYTES;

    return (fm_budget){
        .working = saturate(working_bytes(plan, nodes)),
        .aggregator = saturate((double)aggregator_bytes(plan->run)),
        .state = saturate(nodes.state),
        .disk_least = saturate(checkpoint + fmin(checkpoint, log) + records),
        .disk_most = saturate(checkpoint * (experiment->eval.node_best ? 4 : 2) + log + records),
    };
}

fm_status fm_budget_fit(size_t *memory, fm_buffer *warnings, fm_budget budget, fm_room room,
                        fm_error *error)
{
    if (budget.working > room.memory)
        return FM_REFUSE(
            error,
            "this run needs %s of memory, and the machine has %s; use fewer --threads, "
            "a smaller train.batch or a smaller model",
            fm_text_bytes(budget.working).text, fm_text_bytes(room.memory).text);

    const size_t left = room.memory - budget.working;
    if (*memory == 0)
        *memory = left / 2;
    if (fm_min(*memory, budget.state) > left)
        return FM_REFUSE(error,
                         "--memory %s is more than the %s that the machine has left for the nodes' "
                         "%s of state; lower it",
                         fm_text_bytes(*memory).text, fm_text_bytes(left).text,
                         fm_text_bytes(budget.state).text);

    if (budget.disk_least > room.disk)
        return FM_REFUSE(error,
                         "this run needs %s on the disk of its database, and %s is free; "
                         "free some space, use another with --db, or train fewer nodes",
                         fm_text_bytes(budget.disk_least).text, fm_text_bytes(room.disk).text);
    if (budget.disk_most > room.disk)
        fm_buffer_print(warnings, "this run may need up to %s on the disk, and %s is free\n",
                        fm_text_bytes(budget.disk_most).text, fm_text_bytes(room.disk).text);
    return FM_OK;
}
