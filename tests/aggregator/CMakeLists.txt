fm_test(aggregator)
fm_test(exchanges)
fm_test(pace)
fm_test(switchboard THREADED USES nng)
