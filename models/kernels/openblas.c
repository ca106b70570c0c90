/*
 * The products by OpenBLAS, for processors that have no set of their own.
 *
 * The library is loaded when the set is chosen and not linked: it starts a thread for each
 * processor as it loads, which the other sets should not pay for.
 *
 * A convolution is unfolded into a matrix [in_channels * kernel * kernel][lines * out_width *
 * rows], a band of output lines at a time.
 */
#include "base/late_library.h"
#include "base/thread.h"
#include "models/kernels/sets.h"

#include <cblas.h>
#include <string.h>

/* A band grows until it has this many columns, enough to repay OpenBLAS's packing. */
enum {
    BAND_COLUMNS = 512
};

/* clang-format off */
#define FUNCTIONS(F) \
    F(cblas_sgemm) F(openblas_set_num_threads) F(openblas_get_parallel) F(openblas_get_corename)
/* clang-format on */

static bool start(void);
FM_LATE_LIBRARY("libopenblas.so.0", "libopenblas0-pthread", FUNCTIONS, start);

/* Debian's serial build gives wrong results when two threads are inside it. */
static bool is_serial;
static pthread_mutex_t serial_turn = PTHREAD_MUTEX_INITIALIZER;

static bool start(void)
{
    late.openblas_set_num_threads(1);
    is_serial = late.openblas_get_parallel() == 0;
    return true;
}

fm_status fm_openblas_load(const char **core, fm_error *error)
{
    FM_TRY(fm_late_library_load(&library, error));
    *core = late.openblas_get_corename();
    return FM_OK;
}

/* A matrix of one column has two steps of 1, and only one reading of it satisfies BLAS. */
static bool lies_by_rows(fm_matrix matrix, size_t columns)
{
    return matrix.column_step == 1 && matrix.row_step >= columns;
}

static void call_sgemm(const fm_product *p)
{
    const bool a_by_rows = lies_by_rows(p->a, p->depth);
    const bool b_by_rows = lies_by_rows(p->b, p->columns);
    late.cblas_sgemm(
        CblasRowMajor, a_by_rows ? CblasNoTrans : CblasTrans, b_by_rows ? CblasNoTrans : CblasTrans,
        (blasint)p->rows, (blasint)p->columns, (blasint)p->depth, p->scale, p->a.at,
        (blasint)(a_by_rows ? p->a.row_step : p->a.column_step), p->b.at,
        (blasint)(b_by_rows ? p->b.row_step : p->b.column_step), p->keep, p->c, (blasint)p->c_step);
}

static void multiply(const fm_product *p)
{
    if (is_serial) {
        FM_LOCK(&serial_turn);
        call_sgemm(p);
    } else {
        call_sgemm(p);
    }
}

typedef struct band {
    size_t first_line;
    size_t lines;
    size_t start; /* of its first column, in a plane of the output */
    size_t columns;
    size_t depth; /* the rows of the unfolded matrix */
    size_t plane; /* the floats in one channel of the output */
} band;

/* Start with {0}. */
static bool next_band(band *b, const fm_conv *c)
{
    const size_t line = c->out_width * c->rows;
    b->first_line += b->lines;
    b->lines = fm_min(fm_divide_up(BAND_COLUMNS, line), c->out_height - b->first_line);
    b->start = b->first_line * line;
    b->columns = b->lines * line;
    b->depth = c->in_channels * c->kernel * c->kernel;
    b->plane = c->out_height * line;
    return b->lines > 0;
}

static size_t conv_scratch(const fm_conv *c)
{
    return c->in_channels * c->kernel * c->kernel * (BAND_COLUMNS + c->out_width * c->rows);
}

/* A run of floats that the unfolded matrix and the image have in common. */
typedef struct run {
    size_t unfolded;
    size_t image;
    size_t count;
} run;

/* Either `to` is the unfolded matrix and `from` the image, or the other way round. */
typedef void mover(float *to, const float *from, run at);

static void move_band(float *to, const float *from, const fm_conv *c, const band *b, mover *move)
{
    for (size_t k = 0; k < b->depth; k++) {
        const size_t kx = k % c->kernel;
        const size_t ky = k / c->kernel % c->kernel;
        const size_t channel = k / c->kernel / c->kernel;

        for (size_t line = 0; line < b->lines; line++) {
            const size_t iy = (b->first_line + line) * c->stride + ky - c->pad;
            for (size_t ox = 0, pixels; iy < c->height && ox < c->out_width; ox += pixels) {
                const size_t ix = ox * c->stride + kx - c->pad;
                pixels = 1;
                if (ix >= c->width)
                    continue;

                if (c->stride == 1)
                    pixels = fm_min(c->out_width - ox, c->width - ix);
                move(to, from,
                     (run){k * b->columns + (line * c->out_width + ox) * c->rows,
                           ((channel * c->height + iy) * c->width + ix) * c->rows,
                           pixels * c->rows});
            }
        }
    }
}

static void copy_out(float *unfolded, const float *x, run at)
{
    memcpy(unfolded + at.unfolded, x + at.image, at.count * sizeof *x);
}

static void add_back(float *dx, const float *unfolded, run at)
{
    fm_elements_portable.add(dx + at.image, dx + at.image, unfolded + at.unfolded, at.count);
}

static void unfold(float *unfolded, const fm_conv *c, const band *b, const float *x)
{
    if (c->pad > 0)
        memset(unfolded, 0, b->depth * b->columns * sizeof *unfolded);
    move_band(unfolded, x, c, b, copy_out);
}

static void conv(float *y, const fm_conv *c, const float *x, const float *w, const float *bias,
                 float *scratch)
{
    for (band b = {0}; next_band(&b, c);) {
        unfold(scratch, c, &b, x);
        multiply(&(fm_product){c->out_channels, b.columns, b.depth, .a = {w, b.depth, 1},
                               .b = {scratch, b.columns, 1}, .c = y + b.start, .c_step = b.plane,
                               .scale = 1});

        for (size_t channel = 0; bias && channel < c->out_channels; channel++) {
            float *out = y + channel * b.plane + b.start;
            fm_elements_portable.affine(out, out, b.columns, 1, bias[channel]);
        }
    }
}

static void conv_gradients(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    if (flow.dx)
        memset(flow.dx, 0, c->in_channels * c->height * c->width * c->rows * sizeof *flow.dx);

    for (band b = {0}; next_band(&b, c);) {
        const fm_matrix dy = {flow.dy + b.start, b.plane, 1};
        unfold(scratch, c, &b, flow.x);
        multiply(&(fm_product){c->out_channels, b.depth, b.columns, .a = dy,
                               .b = {scratch, 1, b.columns}, .c = flow.dw, .c_step = b.depth,
                               .scale = 1, .keep = b.first_line == 0 ? 0.0F : 1.0F});
        if (!flow.dx)
            continue;

        multiply(&(fm_product){b.depth, b.columns, c->out_channels, .a = {flow.w, 1, b.depth},
                               .b = dy, .c = scratch, .c_step = b.columns, .scale = 1});
        move_band(flow.dx, scratch, c, &b, add_back);
    }
}

const fm_product_kernels fm_products_openblas = {multiply, conv_scratch, conv, conv_gradients};
