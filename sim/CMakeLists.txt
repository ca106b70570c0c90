fm_library(sim
  SOURCES
    archive.c budget.c churn.c export.c resume.c sim.c trace.c world.c
  USES fm_aggregator fm_node)
