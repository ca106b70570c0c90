#include "cli/ranks.h"

#include "cli/signals.h"
#include "data/fetcher.h"
#include "sim/ranks/launcher.h"

/* Seconds. Ranks answer each other whatever they are doing, so a silent one is gone. */
static const double PATIENCE = 300;

static const fm_fabric_module *module;
static fm_cluster *cluster;

fm_status fm_ranks_join(const fm_command *command, fm_error *error)
{
    if (fm_launcher_ranks() == 1)
        return FM_OK;
    if (command != &fm_command_sim)
        return FM_REFUSE(error,
                         "only `sim` spreads over ranks, and `%s` would run %zu times; start it "
                         "without the launcher, or set FEDMEME_MPI=0 if that is what you want",
                         command->name, fm_launcher_ranks());

    fm_fabric fabric;
    FM_TRY(fm_launcher_join(&fabric, &module, error));
    if (fabric.rank > 0) {
        fm_fetcher_usual()->log = (fm_log){0};
        fm_fetcher_usual()->progress = NULL;
    }
    return fm_cluster_create(&cluster, (fm_cluster_options){fabric, fm_signals_alarm(), PATIENCE},
                             error);
}

fm_cluster *fm_ranks_cluster(void)
{
    return cluster;
}

fm_status fm_ranks_pass_on(fm_status status, const fm_error *error)
{
    if (!cluster || fm_cluster_fabric(cluster)->rank == 0)
        return status;

    fm_cluster_fail(cluster, status, error);
    return FM_OK;
}

fm_status fm_ranks_leave(fm_error *error)
{
    if (!cluster)
        return FM_OK;

    FM_TRY(fm_cluster_close(FM_MOVE(cluster), error));
    module->leave();
    return FM_OK;
}
