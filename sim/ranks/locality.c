#include "sim/ranks/locality.h"

#include <unistd.h>

/* In updates: a subtotal and its packet, both in 64 bits. */
enum {
    SUBTOTAL_UPDATES = 4
};

size_t fm_locality_threads(const fm_cluster *cluster)
{
    return fm_max(fm_thread_processors() / fm_cluster_fabric(cluster)->locality.rivals, 1);
}

/* Left to itself, mpirun binds each of two ranks to one core, however many there are. */
static void warn(fm_buffer *warnings, const fm_sim_plan *plan, const fm_fabric *fabric)
{
    const size_t threads = plan->run->threads;
    const size_t online = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    if (fabric->locality.processors < online && threads > fm_thread_processors())
        fm_buffer_print(warnings,
                        "rank 0 has %zu threads, and is bound to %s; give mpirun --bind-to none, "
                        "or srun --cpus-per-task\n",
                        threads, fm_text_amount(fm_thread_processors(), "processor").text);
    else if (2 * fabric->locality.processors <= online)
        fm_buffer_print(warnings,
                        "the ranks on the first machine are bound to %zu of its %zu processors; "
                        "to use all, give mpirun --bind-to none, or srun --cpus-per-task\n",
                        fabric->locality.processors, online);

    const size_t nodes = plan->run->experiment->nodes;
    if (fabric->size > nodes)
        fm_buffer_print(warnings, "there are %zu ranks for %s, so some will be idle\n",
                        fabric->size, fm_text_amount(nodes, "node").text);
}

static fm_budget budget_of(const fm_sim_plan *plan, const fm_fabric *fabric)
{
    const fm_setup *setup = plan->run->setup;
    const fm_halves *halves = fm_halves_of(setup->experiment);
    const fm_needs needs = halves->node->needs(setup, (fm_member){1, 1});
    const double share =
        (double)fm_slices_size(&plan->slices, fabric->rank) / (double)setup->experiment->nodes;

    fm_budget budget = fm_budget_of(plan);
    budget.state = fm_share_of(share, budget.state);
    budget.working += needs.task + SUBTOTAL_UPDATES * needs.update;
    if (fabric->rank > 0)
        budget.working -= budget.aggregator;
    return budget;
}

fm_status fm_locality_fit(fm_sim_plan *plan, fm_buffer *warnings, fm_room machine, fm_error *error)
{
    const fm_fabric *fabric = fm_cluster_fabric(plan->cluster);
    FM_TRY(fm_slices_cut(&plan->slices, fabric->size, plan->run->setup, plan->partition, error));
    warn(warnings, plan, fabric);

    const size_t neighbours = fabric->locality.neighbours;
    const fm_room own = {machine.memory / neighbours, machine.disk};
    const fm_status status =
        fm_budget_fit(&plan->memory, warnings, budget_of(plan, fabric), own, error);
    if (status != FM_OK && neighbours > 1)
        fm_error_prefix(error, "for each of the %zu ranks on one machine", neighbours);
    return status;
}
