# AVX-512's tile shapes in plain C, so that they are tested on any processor.
# Compilers take long to split such vectors at -O3, and speed does not matter here.
fm_kernel_set(wide OPTIONS -DFM_LANES=16 -Wno-psabi -O1 -g1)

fm_test(kernels USES fm_set_wide)
target_sources(models_kernels_test PRIVATE
  kernels_elements.c kernels_pooling.c kernels_products.c kernels_steps.c trial.c)

fm_test(checkgrad)
fm_test(denormals)
fm_test(forest)
fm_test(learner)
fm_test(loss)
fm_test(measure)
fm_test(model_file)
fm_test(network)
fm_test(optimizer)
fm_test(bins)
