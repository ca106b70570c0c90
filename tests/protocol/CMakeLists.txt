add_library(fm_test_line STATIC line.c)
target_link_libraries(fm_test_line PUBLIC fm_test_support nng)

fm_test(message)
fm_test(transport THREADED USES fm_test_line)
