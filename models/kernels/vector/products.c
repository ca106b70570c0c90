/* A set's table of products, and which algorithm each shape of convolution gets. */
#include "models/kernels/vector/parts.h"

static size_t conv_scratch(const fm_conv *c)
{
    return fm_max(fm_direct_scratch(c), fm_max(fm_winograd_scratch(c), fm_sparse_scratch(c)));
}

static void conv(float *y, const fm_conv *c, const float *x, const float *w, const float *bias,
                 float *scratch)
{
    if (fm_winograd_suits(c))
        fm_winograd_forward(y, c, x, w, bias, scratch);
    else
        fm_direct_forward(y, c, x, w, bias, scratch);
}

static void conv_gradients(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    if (fm_sparse_suits(c)) {
        fm_sparse_gradients(c, flow, scratch);
    } else if (fm_winograd_suits(c)) {
        fm_winograd_gradients(c, flow, scratch);
    } else {
        if (flow.dx)
            fm_direct_input_gradient(flow.dx, c, flow.dy, flow.w, scratch);
        fm_direct_weight_gradient(flow.dw, c, flow.dy, flow.x, scratch);
    }
}

const fm_product_kernels FM_IN_SET(fm_products) = {fm_multiply_matrices, conv_scratch, conv,
                                                   conv_gradients};
