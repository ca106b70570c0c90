fm_library(sim
  SOURCES
    budget.c churn.c export.c export_choice.c shares.c sim.c trace.c world.c

    ranks/agenda.c ranks/briefing.c ranks/carrier.c ranks/chief.c ranks/cluster.c ranks/depot.c
    ranks/deputy.c ranks/dispatch.c ranks/forwarding.c ranks/launcher.c ranks/locality.c
    ranks/packet.c ranks/pump.c ranks/slices.c ranks/tray.c
  USES fm_aggregator fm_node
  PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(ranks/launcher.c PROPERTIES
  COMPILE_DEFINITIONS FM_MODULE_FOLDER="${bin_to_private}")

# Nothing links it: the program opens it once it finds that a launcher has started it.
if(MPI_C_FOUND)
  add_library(fedmeme-mpi MODULE ranks/mpi.c)
  target_link_libraries(fedmeme-mpi PRIVATE MPI::MPI_C)
  set_target_properties(fedmeme-mpi PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INSTALL_RPATH_USE_LINK_PATH ON)
endif()
