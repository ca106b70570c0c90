/* The products as their definitions read. Every other set is tested against these. */
#include "models/kernels/sets.h"

#include <string.h>

static float element(fm_matrix matrix, size_t row, size_t column)
{
    return matrix.at[row * matrix.row_step + column * matrix.column_step];
}

static void multiply(const fm_product *p)
{
    for (size_t i = 0; i < p->rows; i++) {
        for (size_t j = 0; j < p->columns; j++) {
            float sum = 0;
            for (size_t k = 0; k < p->depth; k++)
                sum += element(p->a, i, k) * element(p->b, k, j);

            float *c = &p->c[i * p->c_step + j];
            *c = p->scale * sum + (p->keep == 0 ? 0 : p->keep * *c);
        }
    }
}

/* One term of a convolution: y[out + r] += w[weight] * x[in + r] for every row r. */
typedef struct term {
    size_t out;
    size_t weight;
    size_t in;
} term;

/* The operand that is being computed is `result`; the other two are inputs. */
typedef struct operands {
    float *result;
    const float *y;
    const float *w;
    const float *x;
    size_t rows;
} operands;

typedef void visitor(const operands *on, term at);

static void visit_weight(const fm_conv *c, size_t weight, visitor *visit, const operands *on)
{
    const size_t kx = weight % c->kernel;
    const size_t ky = weight / c->kernel % c->kernel;
    const size_t in_channel = weight / c->kernel / c->kernel % c->in_channels;
    const size_t out_channel = weight / c->kernel / c->kernel / c->in_channels;

    for (size_t oy = 0; oy < c->out_height; oy++) {
        for (size_t ox = 0; ox < c->out_width; ox++) {
            /* In the padding before the image these wrap around, and so are past its end too. */
            const size_t iy = oy * c->stride + ky - c->pad;
            const size_t ix = ox * c->stride + kx - c->pad;
            if (iy >= c->height || ix >= c->width)
                continue;

            const size_t out = (out_channel * c->out_height + oy) * c->out_width + ox;
            const size_t in = (in_channel * c->height + iy) * c->width + ix;
            visit(on, (term){out * c->rows, weight, in * c->rows});
        }
    }
}

static size_t weight_count(const fm_conv *c)
{
    return c->out_channels * c->in_channels * c->kernel * c->kernel;
}

static void visit_terms(const fm_conv *c, visitor *visit, operands on)
{
    on.rows = c->rows;
    for (size_t weight = 0; weight < weight_count(c); weight++)
        visit_weight(c, weight, visit, &on);
}

static void add_to_output(const operands *on, term at)
{
    for (size_t r = 0; r < on->rows; r++)
        on->result[at.out + r] += on->w[at.weight] * on->x[at.in + r];
}

static void add_to_input(const operands *on, term at)
{
    for (size_t r = 0; r < on->rows; r++)
        on->result[at.in + r] += on->w[at.weight] * on->y[at.out + r];
}

static void add_to_weight(const operands *on, term at)
{
    float sum = 0;
    for (size_t r = 0; r < on->rows; r++)
        sum += on->y[at.out + r] * on->x[at.in + r];
    on->result[at.weight] += sum;
}

static size_t conv_scratch(const fm_conv *c)
{
    (void)c;
    return 0;
}

static void conv(float *y, const fm_conv *c, const float *x, const float *w, const float *bias,
                 float *scratch)
{
    (void)scratch;
    const size_t plane = c->out_height * c->out_width * c->rows;
    for (size_t i = 0; i < c->out_channels * plane; i++)
        y[i] = bias ? bias[i / plane] : 0;
    visit_terms(c, add_to_output, (operands){.result = y, .w = w, .x = x});
}

static void conv_gradients(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    (void)scratch;
    memset(flow.dw, 0, weight_count(c) * sizeof *flow.dw);
    visit_terms(c, add_to_weight, (operands){.result = flow.dw, .x = flow.x, .y = flow.dy});

    if (flow.dx) {
        memset(flow.dx, 0, c->in_channels * c->height * c->width * c->rows * sizeof *flow.dx);
        visit_terms(c, add_to_input, (operands){.result = flow.dx, .w = flow.w, .y = flow.dy});
    }
}

const fm_product_kernels fm_products_naive = {multiply, conv_scratch, conv, conv_gradients};
