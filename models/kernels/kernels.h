/*
 * The arithmetic of training, as tables of functions: one table for each kernel set.
 *
 * Weights lie as PyTorch lays them. Activations lie with the rows of the batch innermost, as
 * [channels][height][width][rows]. A line of an image is then one run of width * rows floats, so
 * vectors stay full however few the channels and however odd the batch size.
 *
 * Kernels keep no state, allocate nothing, and touch nothing outside the sizes they are given.
 * What they compute depends on the set and the shapes alone.
 */
#ifndef FM_MODELS_KERNELS_H
#define FM_MODELS_KERNELS_H

#include "base/memory.h"
#include "base/text.h"

/* Element (i, j) is at[i * row_step + j * column_step]. One of the steps is 1. */
typedef struct fm_matrix {
    const float *at;
    size_t row_step;
    size_t column_step;
} fm_matrix;

/* c = scale * a b + keep * c. With keep 0, c is not read. `a` and `b` are not both transposed. */
typedef struct fm_product {
    size_t rows;
    size_t columns;
    size_t depth;
    fm_matrix a; /* rows x depth */
    fm_matrix b; /* depth x columns */
    float *c;
    size_t c_step;
    float scale;
    float keep;
} fm_product;

enum {
    FM_LARGEST_KERNEL = 32
};

/* x is [in_channels][height][width][rows], and w is [out_channels][in_channels][kernel][kernel]. */
typedef struct fm_conv {
    size_t in_channels;
    size_t height;
    size_t width;
    size_t out_channels;
    size_t out_height;
    size_t out_width;
    size_t kernel;
    size_t stride;
    size_t pad;
    size_t rows;
    bool sparse_dy; /* most of dy will be zeros; a hint, so that any dy gives the right result */
} fm_conv;

/* The arrays of a convolution's way back. */
typedef struct fm_conv_flow {
    float *dx; /* NULL if it is not wanted */
    float *dw;
    const float *dy;
    const float *x;
    const float *w;
} fm_conv_flow;

/* Where the time goes. `scratch` is aligned, and holds conv_scratch floats. `bias` may be NULL. */
typedef struct fm_product_kernels {
    void (*multiply)(const fm_product *product);
    size_t (*conv_scratch)(const fm_conv *conv); /* never shrinks as rows grow */
    void (*conv)(float *y, const fm_conv *conv, const float *x, const float *w, const float *bias,
                 float *scratch);
    void (*conv_gradients)(const fm_conv *conv, fm_conv_flow flow, float *scratch);
} fm_product_kernels;

/* Windows of size x size that do not overlap. What is left over at the far edges is dropped. */
typedef struct fm_pooling {
    size_t channels;
    size_t height;
    size_t width;
    size_t size;
    size_t rows;
} fm_pooling;

/* Two [lines][rows] arrays, with a centre for each row: what normalisation works on. */
typedef struct fm_centred {
    size_t lines;
    size_t rows;
    const float *a;
    const float *b;
    const float *a_centre;
    const float *b_centre;
} fm_centred;

typedef struct fm_sgd_step {
    float rate;
    float momentum;
    float weight_decay;
    bool nesterov;
} fm_sgd_step;

typedef struct fm_adam_step {
    float rate;      /* over the bias correction of the mean */
    float root_gain; /* one over the root of the bias correction of the squares */
    float mean_gain; /* 1 - beta1 */
    float square_gain;
    float eps;
    float weight_decay; /* Adam's, added to the gradient */
    float shrink;       /* AdamW's, multiplying the weight */
} fm_adam_step;

/* One pass over memory each. Outputs come first, and overlap no input unless it says so. */
typedef struct fm_element_kernels {
    /* y = scale * x + shift; for `affine`, y may be x */
    void (*widen)(float *y, const uint8_t *x, size_t count, float scale, float shift);
    void (*affine)(float *y, const float *x, size_t count, float scale, float shift);
    void (*add)(float *y, const float *a, const float *b, size_t count); /* y may be a */
    float (*sum)(const float *x, size_t count);

    /* y[j][i] = x[i][j] for i below height and j below width */
    void (*transpose)(float *y, size_t y_step, const float *x, size_t x_step, size_t height,
                      size_t width);

    void (*relu)(float *y, const float *x, size_t count);
    void (*relu_gradient)(float *dx, const float *dy, const float *y, size_t count);
    void (*tanh)(float *y, const float *x, size_t count);
    void (*tanh_gradient)(float *dx, const float *dy, const float *y, size_t count);

    /* `picks` is shaped like y: the place in its window of each first maximum. It may be NULL. */
    void (*maxpool)(float *y, float *picks, const fm_pooling *pooling, const float *x);
    void (*maxpool_gradient)(float *dx, const fm_pooling *pooling, const float *dy,
                             const float *picks);
    void (*avgpool)(float *y, const fm_pooling *pooling, const float *x);
    void (*avgpool_gradient)(float *dx, const fm_pooling *pooling, const float *dy);

    /* For each row, with a and b less their centres: sums = sum of a, products = sum of a * b. */
    void (*moments)(float *sums, float *products, const fm_centred *in);

    /* For each row, with a and b less their centres: y = a_gain * a + b_gain * b + shift. */
    void (*combine)(float *y, const fm_centred *in, const float *a_gain, const float *b_gain,
                    const float *shift);

    /* `velocity` is not touched without momentum. */
    void (*sgd)(float *w, float *velocity, const float *g, size_t count, fm_sgd_step step);
    void (*adam)(float *w, float *mean, float *square, const float *g, size_t count,
                 fm_adam_step step);

    /* The largest |x|, and the largest |x - base|. Not finite if any term is not. */
    float (*magnitude)(const float *x, size_t count);
    float (*distance)(const float *x, const float *base, size_t count);

    /* sums += round((x - base) * factor), for terms below 2^51: the same bits in every set. */
    void (*accumulate)(int64_t *sums, const float *x, const float *base, size_t count,
                       double factor);
} fm_element_kernels;

typedef struct fm_kernels {
    const char *name;
    const char *variant; /* for a set whose bits depend on more than its name; otherwise NULL */
    const fm_product_kernels *products;
    const fm_element_kernels *elements;
} fm_kernels;

/* The names of the sets in this build, fastest first, and then NULL. */
const char *fm_kernels_name(size_t index);

/* Refuses a set that this machine cannot run. Thread-safe. */
FM_CHECKED fm_status fm_kernels_find(fm_kernels *kernels, const char *name, fm_error *error);

/* The set that FEDMEME_KERNELS names, or else the fastest that this processor can run. */
FM_CHECKED fm_status fm_kernels_choose(fm_kernels *kernels, fm_error *error);

/* "avx2", or "openblas (Haswell)" */
fm_phrase fm_kernels_title(const fm_kernels *kernels);

/* At least `floats`, and an odd number of cache lines: rows so far apart spread over all sets. */
static inline size_t fm_kernels_pitch(size_t floats)
{
    const size_t line = FM_ALIGNMENT / sizeof(float);
    return (fm_divide_up(floats, line) | 1) * line;
}

#endif
