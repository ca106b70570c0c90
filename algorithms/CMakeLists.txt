fm_library(algorithms
  SOURCES
    algorithm.c archive.c asynchrony.c attendance.c averaging_aggregator.c averaging_node.c batch.c
    codec.c combination.c course.c desk.c devices.c distribution.c experiment.c
    experiment_options.c extras.c faulty.c idle_keys.c json_schema.c mean.c meme.c merge.c
    merge_rule.c odds.c panel.c plugin.c privacy.c ramp.c referee.c route.c schedule.c
    server_optimizer.c setup.c sharing.c starter.c subtotal.c terms.c update.c vetting.c work.c

    appraisal.c oracle_forest.c oracle_network.c predictor.c

    boost/aggregator.c boost/binning.c boost/boost.c boost/cache.c boost/dialect.c boost/news.c
    boost/node.c boost/nursery.c boost/order.c boost/proposing.c boost/scored_rows.c
    boost/scoring.c boost/summing.c boost/voting.c

    routes/servers/coordinator.c routes/servers/hogwild.c routes/servers/layout.c
    routes/servers/orders.c routes/servers/replica.c routes/servers/servers.c
    routes/servers/shard.c routes/servers/shard_merge.c routes/servers/tables.c
    routes/servers/turnout.c routes/servers/worker.c

    rules/centralized.c rules/ditto.c rules/fedavg.c rules/fedbn.c rules/fednova.c rules/fedper.c
    rules/fedprox.c rules/fedrep.c rules/fml.c rules/local.c rules/scaffold.c

    routes/complaints.c routes/custody.c routes/edges.c routes/gossip.c routes/gossip_node.c
    routes/onlooker.c routes/relay.c routes/relay_node.c routes/topology.c routes/wiring.c
  EMBED recipes.json
  USES fm_base fm_data fm_models
  PRIVATE ${CMAKE_DL_LIBS})
