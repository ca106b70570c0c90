fm_test(text)
