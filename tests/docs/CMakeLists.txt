add_library(fm_test_pages STATIC pages.c)
target_link_libraries(fm_test_pages PUBLIC fm_test_support)

fm_test(docs USES fm_test_pages)
fm_test(links USES fm_test_pages)
fm_test(commands USES fm_test_pages)

add_dependencies(docs_commands_test feddyn)
target_compile_definitions(docs_commands_test PRIVATE FM_TEST_PLUGIN="$<TARGET_FILE:feddyn>")
