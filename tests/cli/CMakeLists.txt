fm_test(usage)
fm_test(complete)
fm_test(starting)
fm_test(sim)
fm_test(bad_input)
fm_test(signals)
fm_test(ranking)
fm_test(runs)
fm_test(sweep)
fm_test(predict)
fm_test(forest)
fm_test(report USES fm_test_line)
fm_test(tables)
fm_test(certs)

fm_test(mpi)
add_dependencies(cli_mpi_test libfedmeme)
target_compile_definitions(cli_mpi_test PRIVATE
  FM_TEST_BUILD="${PROJECT_BINARY_DIR}"
  FM_TEST_CMAKE="${CMAKE_COMMAND}"
  FM_TEST_MPIEXEC="$<$<TARGET_EXISTS:fedmeme-mpi>:${MPIEXEC_EXECUTABLE}>")
