add_library(fm_test_scarcity OBJECT scarcity.c)
target_link_libraries(fm_test_scarcity PUBLIC fm_test_support)
target_link_options(fm_test_scarcity INTERFACE LINKER:--wrap=calloc)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_library(fm_test_fuzz STATIC fuzz.c ${targets})
target_link_libraries(fm_test_fuzz PUBLIC fm_test_door fm_test_line fm_peer)

add_library(scarce_json MODULE scarce_json.c)
target_link_libraries(scarce_json PRIVATE PkgConfig::JANSSON)

fm_test(allocations USES fm_test_scarcity)
add_dependencies(fuzz_allocations_test scarce_json)
target_compile_definitions(fuzz_allocations_test PRIVATE
  FM_TEST_SCARCE_JSON="$<TARGET_FILE:scarce_json>")

fm_test(mutations USES fm_test_fuzz fm_test_scarcity)

# Without libFuzzer it is only compiled, so that the compilers and the linter still see it.
add_library(fm_test_fuzzer OBJECT fuzzer.c)
target_link_libraries(fm_test_fuzzer PUBLIC fm_test_fuzz)
if(FEDMEME_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fm_test_fuzzer fm_test_scarcity)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
