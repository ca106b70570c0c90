add_executable(peak EXCLUDE_FROM_ALL peak.c)
target_compile_options(peak PRIVATE -ffp-contract=fast)
set_target_properties(peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
