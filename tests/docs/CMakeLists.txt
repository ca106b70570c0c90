fm_test(docs)
