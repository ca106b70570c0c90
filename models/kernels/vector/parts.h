/* The kernels of this folder that reach their tables from another file. */
#ifndef FM_MODELS_KERNELS_PARTS_H
#define FM_MODELS_KERNELS_PARTS_H

#include "models/kernels/vector/vector.h"

#define fm_conv_scratch FM_IN_SET(fm_conv_scratch)
#define fm_conv_forward FM_IN_SET(fm_conv_forward)
#define fm_conv_input_gradient FM_IN_SET(fm_conv_input_gradient)
#define fm_conv_weight_gradient FM_IN_SET(fm_conv_weight_gradient)
#define fm_maxpool FM_IN_SET(fm_maxpool)
#define fm_maxpool_gradient FM_IN_SET(fm_maxpool_gradient)
#define fm_avgpool FM_IN_SET(fm_avgpool)
#define fm_avgpool_gradient FM_IN_SET(fm_avgpool_gradient)

size_t fm_conv_scratch(const fm_conv *conv);
void fm_conv_forward(float *y, const fm_conv *conv, const float *x, const float *w,
                     const float *bias, float *scratch);
void fm_conv_input_gradient(float *dx, const fm_conv *conv, const float *dy, const float *w,
                            float *scratch);
void fm_conv_weight_gradient(float *dw, const fm_conv *conv, const float *dy, const float *x,
                             float *scratch);

void fm_maxpool(float *y, float *picks, const fm_pooling *pooling, const float *x);
void fm_maxpool_gradient(float *dx, const fm_pooling *pooling, const float *dy, const float *picks);
void fm_avgpool(float *y, const fm_pooling *pooling, const float *x);
void fm_avgpool_gradient(float *dx, const fm_pooling *pooling, const float *dy);

#endif
