/* The tables that kernel sets are put together from. */
#ifndef FM_MODELS_KERNELS_SETS_H
#define FM_MODELS_KERNELS_SETS_H

#include "models/kernels/kernels.h"

/* The files in vector/, compiled once for each of these. */
extern const fm_product_kernels fm_products_avx512;
extern const fm_element_kernels fm_elements_avx512;
extern const fm_product_kernels fm_products_avx2;
extern const fm_element_kernels fm_elements_avx2;
extern const fm_element_kernels fm_elements_portable;

extern const fm_product_kernels fm_products_naive;
extern const fm_product_kernels fm_products_openblas;

/* Loads the library on first use, and names the kernels that it chose for this processor. */
FM_CHECKED fm_status fm_openblas_load(const char **core, fm_error *error);

#endif
