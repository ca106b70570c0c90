pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(fm_test_support STATIC ${support})
target_link_libraries(fm_test_support PUBLIC fm_sim PkgConfig::CMOCKA SQLite::SQLite3 ZLIB::ZLIB)
target_compile_definitions(fm_test_support PUBLIC
  FM_TEST_EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>
  FM_TEST_SOURCE="${PROJECT_SOURCE_DIR}"
  FM_TEST_PROGRAM="$<TARGET_FILE:fedmeme>")
add_dependencies(fm_test_support fedmeme)

add_custom_target(threaded_tests)

# fm_test(NAME [THREADED] [USES target...])
#
# The test FOLDER.NAME, from NAME_test.c. The threaded ones also run under ThreadSanitizer.
function(fm_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "THREADED" "" "USES")
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  set(target ${folder}_${name}_test)

  add_executable(${target} ${name}_test.c)
  target_link_libraries(${target} PRIVATE fm_test_support ${arg_USES})
  add_test(NAME ${folder}.${name} COMMAND ${target})
  set_tests_properties(${folder}.${name} PROPERTIES ENVIRONMENT FEDMEME_OFFLINE=1)
  if(arg_THREADED)
    set_tests_properties(${folder}.${name} PROPERTIES LABELS threaded)
    add_dependencies(threaded_tests ${target})
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
  get_filename_component(folder "${file}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
