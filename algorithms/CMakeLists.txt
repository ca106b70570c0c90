fm_library(algorithms
  SOURCES
    json_schema.c starter.c
    algorithm.c archive.c attendance.c averaging_aggregator.c averaging_node.c batch.c desk.c
    devices.c distribution.c experiment.c experiment_options.c fedavg.c fml.c local.c mean.c
    predictor.c ramp.c schedule.c setup.c terms.c
  EMBED recipes.json
  USES fm_base fm_data fm_models)
