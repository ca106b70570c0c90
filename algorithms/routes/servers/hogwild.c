/* The route `hogwild`: its keys, and what goes with them. */
#include "algorithms/asynchrony.h"
#include "algorithms/merge.h"
#include "algorithms/routes/servers/replica.h"
#include "algorithms/routes/servers/settings.h"
#include "algorithms/routes/servers/tables.h"

static const char *const deltas[] = {"mean", "sum", NULL};

static const fm_option options[] = {
    {FM_OPTION(fm_hogwild, groups, count), .fallback = "2", .min = 2, .max = FM_MOST_SHARDS,
     .help = "how many replicas there are, each on a shard; nodes are dealt to them in turn"},
    {FM_OPTION(fm_hogwild, budget, count), .min = 1, .max = 1e15,
     .help = "the bytes that all shards together may send each other for each round; what is not "
             "spent is saved up. Unset, without limit"},
    {FM_OPTION(fm_hogwild, deltas, choice), .fallback = "\"mean\"", .choices = deltas,
     .help = "how a slice's owner combines the groups' changes; their sum overshoots unless they "
             "reconcile often, or the rate is low"},
    {0},
};

static fm_status settle(fm_experiment *experiment, fm_error *error)
{
    const size_t groups = fm_hogwild_of(experiment)->groups;
    FM_TRY(fm_servers_settle(experiment, groups, error));

    if (groups > experiment->nodes)
        return FM_REFUSE(error, "route.groups: %s cannot make %zu groups; lower it",
                         fm_text_amount(experiment->nodes, "node").text, groups);
    if (!fm_asynchrony_is_on(experiment))
        return FM_REFUSE(error, "asynchrony: under hogwild no group waits for another, so this "
                                "must say when a push counts; set it, as to \"fedbuff\"");
    if (experiment->eval.patience > 0)
        return FM_REFUSE(error, "eval.patience: hogwild spreads its exchanges between the groups "
                                "over all rounds, so it cannot end early; leave it out");
    if (!fm_merge_only_sums(experiment))
        return FM_REFUSE(error,
                         "merge: %s compares a round's memes, and each group sees only its own; "
                         "choose mean or clip",
                         experiment->merge.kind->name);
    return FM_OK;
}

static fm_status fit(fm_setup *setup, fm_error *error)
{
    const fm_experiment *experiment = setup->experiment;
    fm_dense all = {0};
    FM_TRY(fm_layout_make(setup, (fm_list){1, &(fm_part){&fm_table_dense, &all}}, error));

    const fm_hogwild *hogwild = fm_hogwild_of(experiment);
    const size_t drain = fm_replica_drain_bytes(fm_layout_of(setup));
    const size_t least = hogwild->groups * fm_divide_up(drain, experiment->rounds);
    if (hogwild->budget > 0 && hogwild->budget < least)
        return FM_REFUSE(error,
                         "route.budget: in %s it does not cover the %s by which the replicas agree "
                         "at the end; raise it to %zu or more",
                         fm_text_amount(experiment->rounds, "round").text,
                         fm_text_bytes(hogwild->groups * drain).text, least);
    return FM_OK;
}

const fm_route fm_route_hogwild = {
    .kind = {"hogwild",
             "Distributed Hogwild: groups of nodes each train a replica on a shard, and the shards "
             "reconcile in the background.",
             options, .settings_size = sizeof(fm_hogwild)},
    .halves = {&fm_servers_aggregator, &fm_servers_node},
    .shards_dial = true,
    .settle = settle,
    .fit = fit,
};
