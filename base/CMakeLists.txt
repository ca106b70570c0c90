set(stamp "${CMAKE_CURRENT_BINARY_DIR}/build.c")
add_custom_target(fm_stamp
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${stamp}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
          -DVERSION=${PROJECT_VERSION}
          "-DTOOLS=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}, $<CONFIG>"
          -P "${PROJECT_SOURCE_DIR}/cmake/Stamp.cmake"
  BYPRODUCTS "${stamp}"
  COMMENT "Naming the build"
  VERBATIM)

fm_library(base
  SOURCES
    bytes.c clock.c error.c file.c hash.c json.c json_layout.c late_library.c log.c memory.c
    options.c options_advice.c options_scalar.c random.c rejection.c round_report.c score.c shape.c
    state.c text.c thread.c "${stamp}"
  USES PkgConfig::JANSSON Threads::Threads m
  PRIVATE OpenSSL::Crypto ${CMAKE_DL_LIBS})
add_dependencies(fm_base fm_stamp)
