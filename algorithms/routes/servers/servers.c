/* The route `servers`: its keys, and what goes with them. */
#include "algorithms/asynchrony.h"
#include "algorithms/codec.h"
#include "algorithms/merge_rule.h"
#include "algorithms/routes/servers/layout.h"
#include "algorithms/routes/servers/settings.h"
#include "algorithms/routes/servers/tables.h"

static const double MOST_STEPS = 1e9; /* that a schedule's options take */

typedef struct settings {
    size_t shards;
    fm_list tables;
} settings;

static const fm_option table_option = {.type = &fm_type_part, FM_FAMILY(fm_table_family)};

static const fm_option options[] = {
    {FM_OPTION(settings, shards, count), .fallback = "1", .min = 1, .max = FM_MOST_SHARDS,
     .help = "how many servers the model is cut for"},
    {FM_OPTION(settings, tables, list), .fallback = "[\"dense\", \"barrier\"]",
     .item = &table_option, .item_size = sizeof(fm_part),
     .help = "what they keep; without a barrier, `asynchrony` says when a push counts"},
    {0},
};

static fm_status check_algorithm(const fm_experiment *experiment, fm_error *error)
{
    const fm_algorithm *algorithm = fm_algorithm_of(experiment);
    if (!fm_plan_shares_memes(&experiment->plan) || fm_algorithm_halves(algorithm))
        return FM_REFUSE(error, "route: under %s there are no memes to push; leave it out",
                         algorithm->kind.name);
    if (fm_algorithm_corrects_merges(experiment))
        return FM_REFUSE(error,
                         "route: %s has a step of its own on the aggregator, which no meme "
                         "reaches here; choose another algorithm",
                         algorithm->kind.name);
    return FM_OK;
}

fm_status fm_servers_settle(fm_experiment *experiment, size_t shards, fm_error *error)
{
    FM_TRY(check_algorithm(experiment, error));
    if (fm_codec_of(experiment->codec)->encode)
        return FM_REFUSE(error, "codec: it encodes whole memes for the aggregator, and shards take "
                                "pushes as they are; leave it out");
    if (fm_privacy_is_on(&experiment->privacy))
        return FM_REFUSE(error, "privacy: it clips whole memes on the aggregator, which none "
                                "reaches here; leave it or route out");

    /* For the versions that tasks still need, this round's, and the next. */
    experiment->shards = shards;
    experiment->slots = fm_asynchrony_versions(experiment) + 2;
    return FM_OK;
}

static void plan(fm_experiment *experiment)
{
    const settings *s = experiment->route.settings;
    experiment->counts_steps = fm_tables_count(s->tables, &fm_table_global_step) > 0;
}

static fm_status settle_schedule(fm_experiment *experiment, fm_error *error)
{
    fm_schedule *schedule = &experiment->lr;
    if (fm_schedule_watch(schedule) != FM_WATCH_NOTHING && schedule->warmup.rounds > 0)
        return FM_REFUSE(error, "lr.warmup: under a global_step it counts steps, and the plateau "
                                "that follows it counts rounds; leave one of the three out");

    const double steps = (double)experiment->rounds * (double)fm_asynchrony_buffer(experiment) *
                         (double)experiment->common.train.steps;
    fm_schedule_complete(schedule, (size_t)fmin(steps, MOST_STEPS), experiment->data.holdout > 0,
                         fm_experiment_criterion(experiment));
    if (fm_schedule_lacks_end(schedule))
        return FM_REFUSE(error, "lr.decay.rounds: under a global_step this is the step at which "
                                "the rate is at its floor; give it, or set train.steps");
    return FM_OK;
}

static fm_status settle(fm_experiment *experiment, fm_error *error)
{
    const settings *s = experiment->route.settings;
    FM_TRY(fm_servers_settle(experiment, s->shards, error));
    FM_TRY(fm_tables_check(s->tables, experiment, error));

    const fm_merge_rule *rule = fm_merge_rule_of(experiment->merge);
    if (rule->norm || rule->choose)
        return FM_REFUSE(error,
                         "merge: %s measures whole memes, and a shard sees only its slices; "
                         "choose mean, median or trimmed_mean",
                         rule->kind.name);
    return experiment->counts_steps ? settle_schedule(experiment, error) : FM_OK;
}

static fm_status fit(fm_setup *setup, fm_error *error)
{
    return fm_layout_make(setup, ((const settings *)setup->experiment->route.settings)->tables,
                          error);
}

const fm_route fm_route_servers = {
    .kind = {"servers",
             "Parameter servers: shards hold the model, and nodes pull it from them and push to "
             "them.",
             options, .settings_size = sizeof(settings)},
    .halves = {&fm_servers_aggregator, &fm_servers_node},
    .plan = plan,
    .settle = settle,
    .fit = fit,
};
