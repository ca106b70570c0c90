/* The routes by name. A new one is a folder's worth in routes/, and two lines here. */
#include "algorithms/route.h"

#include "algorithms/averaging.h"
#include "algorithms/routes/gossip.h"
#include "algorithms/routes/relay.h"
#include "algorithms/routes/servers/settings.h"

const fm_route fm_route_aggregator = {
    .kind = {.name = "aggregator", .help = "The aggregator merges the memes into a global model."},
    .halves = {&fm_averaging_aggregator, &fm_averaging_node},
};

static const fm_kind *const kinds[] = {
    &fm_route_aggregator.kind, &fm_route_gossip.kind,  &fm_route_relay.kind,
    &fm_route_servers.kind,    &fm_route_hogwild.kind, NULL,
};

const fm_family fm_route_family = {.noun = "route", .kinds = kinds};
