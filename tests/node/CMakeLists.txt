fm_test(node THREADED)
fm_test(store)
fm_test(host THREADED)
