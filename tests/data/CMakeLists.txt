fm_test(data)
fm_test(idx)
fm_test(locate)
fm_test(partition)
