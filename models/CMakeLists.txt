fm_library(models
  SOURCES
    checkgrad.c denormals.c kernels/choose.c kernels/naive.c kernels/openblas.c
    layers/activation.c layers/conv.c layers/dense.c layers/norm.c layers/pool.c
    layers/residual.c learner.c loss.c model.c model_file.c network.c optimizer.c pass.c
    measure.c safetensors.c
    trees/bins.c trees/boosting.c trees/grove.c trees/histogram.c trees/lambdarank.c
    trees/objective.c trees/pantry.c trees/placement.c trees/prior.c
    trees/sapling.c trees/scoreboard.c trees/search.c trees/sketch.c
    trees/forest.c trees/forest_grove.c trees/forest_lists.c trees/forest_notes.c
    trees/forest_objective.c trees/forest_read.c trees/forest_shap.c trees/forest_write.c
  EMBED zoo.json
  USES fm_base
  PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(fm_models SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})

fm_kernel_set(portable ELEMENTS_ONLY OPTIONS -DFM_LANES=4)
target_sources(fm_models PRIVATE $<TARGET_OBJECTS:fm_set_portable>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  fm_kernel_set(avx2 OPTIONS -mavx2 -mfma)
  fm_kernel_set(avx512 OPTIONS -mfma -mavx512f -mavx512vl -mavx512dq -mavx512bw
                               -mprefer-vector-width=512)
  target_sources(fm_models PRIVATE $<TARGET_OBJECTS:fm_set_avx2> $<TARGET_OBJECTS:fm_set_avx512>)
endif()
