fm_test(message)
fm_test(transport THREADED)
