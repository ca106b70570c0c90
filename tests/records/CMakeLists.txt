fm_test(db THREADED)
fm_test(recorder)
