# Only for the project's warnings and linters. Each file says how a user builds it.
add_library(fm_examples OBJECT feddyn.c train_and_predict.c)
