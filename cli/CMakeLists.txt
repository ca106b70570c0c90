add_executable(fedmeme
  bar.c command.c comparison.c consulting.c daemon_flags.c describe.c differences.c escape.c flags.c
  grid.c log.c main.c means.c outcome.c parse.c plot.c print.c progress.c ranges.c ranks.c
  records_flags.c result_row.c results.c saved.c selection.c sheet.c signals.c summary.c table.c

  aggregator_command.c
  certs_command.c
  check_command.c
  checkgrad_command.c
  complete_command.c completion.c
  data_command.c
  eval_command.c
  export_command.c
  fetch_command.c fetching.c
  importance_command.c
  init_command.c guessing.c
  inspect_command.c heat_map.c
  keys_command.c reference.c
  manual_command.c
  node_command.c shard_flags.c
  peer_command.c
  predict_command.c predictions.c
  report_command.c
  runs_command.c
  runs_compare_command.c
  runs_show_command.c
  runs_sql_command.c
  sim_command.c
  status_command.c
  sweep_command.c)
fm_embed(fedmeme manual_start.man manual_end.man)
target_link_libraries(fedmeme PRIVATE fm_peer fm_sim)
# A plugin finds what include/fedmeme/ declares in the program that loads it.
set_target_properties(fedmeme PROPERTIES
  ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(TARGET fedmeme-mpi)
  add_dependencies(fedmeme fedmeme-mpi)
endif()
