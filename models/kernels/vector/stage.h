/*
 * Images staged for convolution, and the taps that read them.
 *
 * A staged image is a copy with its zero padding in place, laid out as
 *
 *     [lines][channels][phases][cells][rows]
 *
 * Pixel x of a padded line lies in phase x % stride, at cell x / stride. So whatever the stride,
 * the inputs that one tap of the kernel feeds to one line of outputs are contiguous, and no
 * convolution is ever unfolded into a matrix.
 */
#ifndef FM_MODELS_KERNELS_STAGE_H
#define FM_MODELS_KERNELS_STAGE_H

#include "models/kernels/vector/vector.h"

#define fm_stage_of_input FM_IN_SET(fm_stage_of_input)
#define fm_stage_of_gradient FM_IN_SET(fm_stage_of_gradient)
#define fm_stage_fill FM_IN_SET(fm_stage_fill)
#define fm_window_forward FM_IN_SET(fm_window_forward)
#define fm_window_backward FM_IN_SET(fm_window_backward)

typedef struct fm_stage {
    size_t channels; /* the image */
    size_t height;
    size_t width;
    size_t rows;
    size_t margin; /* zeros before it, in both directions */

    size_t lines;
    size_t stride;
    size_t phases;
    size_t cells;
    size_t channel_step;
    size_t line_step;
    size_t size; /* in floats */
} fm_stage;

fm_stage fm_stage_of_input(const fm_conv *conv);
fm_stage fm_stage_of_gradient(const fm_conv *conv);
void fm_stage_fill(float *staged, const fm_stage *stage, const float *image);

/* One tap along one axis. */
typedef struct fm_reach {
    size_t weight; /* its offset in a kernel */
    size_t source; /* the offset in the staged image of what it feeds to output 0 */
    size_t first;  /* outputs outside first .. end - 1 get only padding from it */
    size_t end;
} fm_reach;

typedef struct fm_axis {
    size_t outputs;
    size_t step; /* in the staged image, from one output's source to the next one's */
    size_t count;
    fm_reach taps[FM_LARGEST_KERNEL];
} fm_axis;

typedef struct fm_window {
    fm_axis y;
    fm_axis x;
} fm_window;

/* How the output is made from the staged input. */
void fm_window_forward(fm_window *window, const fm_conv *conv, const fm_stage *input);

/* How every stride-th pixel of dx, from (y, x) on, is made from the staged gradient. */
void fm_window_backward(fm_window *window, const fm_conv *conv, const fm_stage *gradient, size_t y,
                        size_t x);

#endif
