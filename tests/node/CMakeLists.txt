fm_test(node)
fm_test(store)
fm_test(host THREADED)
