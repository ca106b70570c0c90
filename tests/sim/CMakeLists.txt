fm_test(auc THREADED)
fm_test(asynchrony THREADED)
fm_test(combinations THREADED)
fm_test(determinism THREADED)
fm_test(devices THREADED)
fm_test(gossip THREADED)
fm_test(metrics)
fm_test(patience THREADED)
fm_test(resume THREADED)
fm_test(export)
fm_test(rules)
fm_test(budget)
fm_test(servers THREADED)
fm_test(stop THREADED)
fm_test(world)

fm_test(ranks THREADED)
target_sources(sim_ranks_test PRIVATE ranks/loopback.c)

fm_test(faults)
target_sources(sim_faults_test PRIVATE
  faults/aggregator_process.c faults/audit.c faults/network.c faults/node_process.c
  faults/weather.c)

fm_test(boosting THREADED)
