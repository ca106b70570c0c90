add_executable(fedmeme
  checkgrad_command.c command.c export_command.c flags.c keys_command.c main.c print.c progress.c
  runs_command.c signals.c sim_command.c summary.c)
target_link_libraries(fedmeme PRIVATE fm_sim)
set_target_properties(fedmeme PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
