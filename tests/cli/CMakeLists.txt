fm_test(usage)
fm_test(sim)
fm_test(bad_input)
fm_test(signals)
