fm_test(released)
target_sources(surface_released_test PRIVATE c_api.c)
add_dependencies(surface_released_test libfedmeme)
target_compile_definitions(surface_released_test PRIVATE
  FM_TEST_LIBRARY="$<TARGET_FILE:libfedmeme>"
  FM_TEST_NM="${CMAKE_NM}"
  FM_TEST_PRESENT="${CMAKE_CURRENT_BINARY_DIR}/present.txt")
