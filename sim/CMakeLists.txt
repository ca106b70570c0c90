fm_library(sim
  SOURCES
    budget.c census.c churn.c export.c sim.c trace.c world.c
  USES fm_aggregator fm_node)
