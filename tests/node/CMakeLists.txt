fm_test(node THREADED)
fm_test(store)
fm_test(host THREADED)
fm_test(office THREADED USES fm_test_line)
