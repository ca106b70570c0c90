/* The kernels of this folder that reach their tables from another file. */
#ifndef FM_MODELS_KERNELS_PARTS_H
#define FM_MODELS_KERNELS_PARTS_H

#include "models/kernels/vector/vector.h"

#define fm_direct_scratch FM_IN_SET(fm_direct_scratch)
#define fm_direct_forward FM_IN_SET(fm_direct_forward)
#define fm_direct_input_gradient FM_IN_SET(fm_direct_input_gradient)
#define fm_direct_weight_gradient FM_IN_SET(fm_direct_weight_gradient)
#define fm_sparse_suits FM_IN_SET(fm_sparse_suits)
#define fm_sparse_scratch FM_IN_SET(fm_sparse_scratch)
#define fm_sparse_gradients FM_IN_SET(fm_sparse_gradients)
#define fm_winograd_suits FM_IN_SET(fm_winograd_suits)
#define fm_winograd_scratch FM_IN_SET(fm_winograd_scratch)
#define fm_winograd_forward FM_IN_SET(fm_winograd_forward)
#define fm_winograd_gradients FM_IN_SET(fm_winograd_gradients)
#define fm_multiply_matrices FM_IN_SET(fm_multiply_matrices)
#define fm_transpose FM_IN_SET(fm_transpose)
#define fm_maxpool FM_IN_SET(fm_maxpool)
#define fm_maxpool_gradient FM_IN_SET(fm_maxpool_gradient)
#define fm_avgpool FM_IN_SET(fm_avgpool)
#define fm_avgpool_gradient FM_IN_SET(fm_avgpool_gradient)

size_t fm_direct_scratch(const fm_conv *conv);
void fm_direct_forward(float *y, const fm_conv *conv, const float *x, const float *w,
                       const float *bias, float *scratch);
void fm_direct_input_gradient(float *dx, const fm_conv *conv, const float *dy, const float *w,
                              float *scratch);
void fm_direct_weight_gradient(float *dw, const fm_conv *conv, const float *dy, const float *x,
                               float *scratch);

bool fm_sparse_suits(const fm_conv *conv);
size_t fm_sparse_scratch(const fm_conv *conv);
void fm_sparse_gradients(const fm_conv *conv, fm_conv_flow flow, float *scratch);

bool fm_winograd_suits(const fm_conv *conv);
size_t fm_winograd_scratch(const fm_conv *conv);
void fm_winograd_forward(float *y, const fm_conv *conv, const float *x, const float *w,
                         const float *bias, float *scratch);
void fm_winograd_gradients(const fm_conv *conv, fm_conv_flow flow, float *scratch);

void fm_multiply_matrices(const fm_product *product);
void fm_transpose(float *y, size_t y_step, const float *x, size_t x_step, size_t height,
                  size_t width);

void fm_maxpool(float *y, float *picks, const fm_pooling *pooling, const float *x);
void fm_maxpool_gradient(float *dx, const fm_pooling *pooling, const float *dy, const float *picks);
void fm_avgpool(float *y, const fm_pooling *pooling, const float *x);
void fm_avgpool_gradient(float *dx, const fm_pooling *pooling, const float *dy);

#endif
