fm_library(sim
  SOURCES
    archive.c budget.c export.c resume.c sim.c
  USES fm_aggregator fm_node)
