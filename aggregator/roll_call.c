#include "aggregator/roll_call.h"

static void tell_news(const fm_registry *registry, fm_roll_call call, fm_census now,
                      fm_census before)
{
    if (now.ready != before.ready)
        fm_log_write(registry->log, FM_INFO, "ready", NULL, "%zu of %s", now.ready,
                     fm_text_amount(call.nodes, "node").text);
    if (now.shards_ready != before.shards_ready)
        fm_log_write(registry->log, FM_INFO, "ready", NULL, "%zu of %s", now.shards_ready,
                     fm_text_amount(registry->shards, "shard").text);
}

static fm_status give_up(const fm_registry *registry, fm_roll_call call, fm_census census,
                         fm_error *error)
{
    const fm_phrase waited = fm_text_seconds(call.patience);
    if (census.shards_ready < registry->shards)
        return FM_FAIL(error, "after %s, the run still lacks %s; use `fedmeme shard`, or --shards",
                       waited.text, fm_registry_missing_shards(registry).text);
    return FM_FAIL(error, "after %s, %zu of %s have joined; start the others, or use --min-nodes",
                   waited.text, census.ready, fm_text_amount(call.nodes, "node").text);
}

fm_status fm_roll_call_await(fm_server *server, fm_roll_call call, fm_error *error)
{
    fm_registry *registry = &server->board.reception->registry;
    const fm_phrase shards =
        fm_phrase_of(", and for %s", fm_text_amount(registry->shards, "shard").text);
    fm_log_write(registry->log, FM_INFO, "waiting", NULL, "for %s, for up to %s%s",
                 fm_text_amount(call.nodes, "node").text,
                 fm_text_seconds(call.under_way ? registry->lease : call.patience).text,
                 registry->shards > 0 ? shards.text : "");

    size_t named = SIZE_MAX; /* how many shards were ready when the others were last named */
    for (fm_census census = {0};;) {
        const bool has_nodes =
            census.ready >= call.nodes || (call.under_way && server->now > registry->lease);
        if (has_nodes && census.shards_ready == registry->shards)
            break;
        if (server->now > call.patience && (has_nodes || !call.under_way))
            return give_up(registry, call, census, error);

        if (has_nodes && named != census.shards_ready) {
            fm_log_write(registry->log, FM_INFO, "waiting", NULL, "for %s",
                         fm_registry_missing_shards(registry).text);
            named = census.shards_ready;
        }

        FM_TRY(fm_server_turn(server, error));
        const fm_census before = census;
        census = fm_registry_census(registry);
        tell_news(registry, call, census, before);
    }

    fm_registry_expire(registry, server->now);
    return FM_OK;
}
