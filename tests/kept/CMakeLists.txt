fm_test(releases USES fm_test_line)
fm_test(newer USES fm_test_line)
