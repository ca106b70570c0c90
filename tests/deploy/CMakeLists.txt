add_library(fm_test_fleet STATIC fleet.c likeness.c)
target_link_libraries(fm_test_fleet PUBLIC fm_test_line)

foreach(name absence asynchrony boosting combinations crash drops identity likeness own_data parties privacy restart
             revocation servers stranger tables)
  fm_test(${name} USES fm_test_fleet)
endforeach()
fm_test(operations THREADED USES fm_test_fleet)
fm_test(patience USES fm_test_fleet)
fm_test(gossip USES fm_test_fleet)
fm_test(peers THREADED USES fm_test_fleet)
