#include "sim/budget.h"

#include <math.h>

enum {
    BYTES_PER_MEMBER = 512, /* of the aggregator's tables, for each node in a round */
    RECORD_BYTES = 48, /* of a row of metrics, of which each node in a round has one at least */
    LOG_BYTES =
        16 << 20, /* of the database's log, besides the largest state that goes through it */
};

static size_t saturate(double bytes)
{
    return bytes < 0x1p62 ? (size_t)bytes : (size_t)1 << 62;
}

static size_t data_bytes(const fm_dataset *dataset)
{
    return dataset->rows * (fm_dataset_row_bytes(dataset) + sizeof *dataset->labels);
}

/* The chance that a given node is drawn at least once in the rounds that are left. */
static double chance_to_train(const fm_sim_plan *plan)
{
    const fm_experiment *experiment = plan->setup->experiment;
    const double each_round = (double)experiment->nodes_per_round / (double)experiment->nodes;
    return 1 - pow(1 - each_round, (double)(experiment->rounds - plan->finished));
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
    for (size_t node = 1; node <= plan->setup->experiment->nodes; node++)
        most = fm_max(most, fm_partition_size(plan->partition, node).train);
    return most;
}

fm_budget fm_budget_of(const fm_sim_plan *plan)
{
    const fm_experiment *experiment = plan->setup->experiment;
    const fm_algorithm *algorithm = fm_algorithm_of(experiment);
    const size_t rows = most_rows(plan);

    size_t busiest = 0;
    size_t largest = 0;
    double state = 0;
    for (size_t profile = 0; profile < fm_experiment_profiles(experiment); profile++) {
        const size_t node = node_with(experiment, profile);
        if (node == 0)
            continue;

        const size_t count = profile > 0 ? fm_experiment_profile(experiment, profile)->nodes.count
                                         : experiment->nodes - experiment->overridden.count;
        const fm_needs needs = algorithm->node->needs(plan->setup, (fm_member){node, rows});
        busiest = fm_max(busiest, needs.desk + needs.state);
        largest = fm_max(largest, needs.state);
        state += (double)needs.state * (double)count * chance_to_train(plan);
    }

    const size_t workers = fm_min(plan->threads, experiment->nodes);
    const size_t global = algorithm->has_global ? fm_network_bytes(plan->setup->global.network) : 0;
    const double checkpoint = plan->finished < experiment->rounds ? state + (double)global : 0;
    const double most_log = LOG_BYTES + 2 * (double)fm_max(global, largest);
    const double log = fmin(checkpoint, most_log);
    const double records = (double)(experiment->rounds - plan->finished) *
                           (double)experiment->nodes_per_round * RECORD_BYTES;
    return (fm_budget){
        .working =
            saturate((double)(data_bytes(&plan->data->train) + data_bytes(&plan->data->test)) +
                     (double)algorithm->aggregator->memory(plan->setup, plan->threads) +
                     (double)experiment->nodes_per_round * BYTES_PER_MEMBER +
                     (double)workers * (double)busiest),
        .state = saturate(state),
        .disk_least = saturate(checkpoint + log + records),
        .disk_most =
            saturate(checkpoint * (experiment->eval.node_best ? 4 : 2) + most_log + records),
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
                         "this run needs %s on the disk, and the database's has %s free; "
                         "free some space, name another with --db, or train fewer nodes",
                         fm_text_bytes(budget.disk_least).text, fm_text_bytes(room.disk).text);
    if (budget.disk_most > room.disk)
        fm_buffer_print(warnings, "this run may need up to %s on the disk, and %s is free\n",
                        fm_text_bytes(budget.disk_most).text, fm_text_bytes(room.disk).text);
    return FM_OK;
}
