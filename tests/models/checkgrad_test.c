/* Every layer's gradient passes the check, and gradients that are slightly off do not. */
#include "models/checkgrad.h"
#include "tests/support/specimen.h"

#include <math.h>

typedef struct findings {
    size_t checked;
    fm_buffer wrong; /* names, each followed by a space */
} findings;

static void note(void *context, const fm_gradient_check *check)
{
    findings *found = context;
    found->checked++;
    if (!(check->mismatch <= FM_CHECKGRAD_TOLERANCE))
        fm_buffer_print(&found->wrong, "%s ", check->tensor->name);
}

/* `layers` come between a convolution, which makes them return a gradient, and a dense layer. */
static void assert_wrong(const char *wanted, const char *layers, const fm_kernels *kernels,
                         size_t rows)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_buffer) model = {0};
    fm_buffer_print(&model,
                    "{'layers': [{'kind': 'conv', 'out': 4, 'kernel': 2}, %s, 'flatten', 'dense']}",
                    layers);
    assert_ok(specimen_build(&s, fm_buffer_text(&model), "2x8x6", 3));

    /* Normalisation starts with weights of 1, which would hide a missing factor. */
    size_t trained = 0;
    fm_random random = {.key = rows};
    for (size_t t = 0; t < s.network->tensor_count; t++) {
        const fm_tensor *tensor = &s.network->tensors[t];
        trained += !tensor->statistic;
        if (tensor->spread == 0)
            fm_random_fill(s.weights + tensor->offset, &random, tensor->size, tensor->start, 0.5F);
    }

    findings found = {0};
    const fm_status status =
        fm_checkgrad(s.network, kernels, s.weights, rows, 1, note, &found, &check_error);
    FM_OWNED(fm_buffer) wrong = found.wrong;
    assert_string_equal(fm_buffer_text(&wrong), wanted);
    assert_int_equal(found.checked, trained);
    assert_status(status, *wanted ? FM_FAILED : FM_OK, "does not match finite differences");
}

/* One row, a batch that leaves vectors part empty, and one that fills them. */
static void assert_right(const char *layers)
{
    assert_wrong("", layers, specimen_kernels(), 1);
    assert_wrong("", layers, specimen_kernels(), 5);
    assert_wrong("", layers, specimen_kernels(), 16);
}

TEST(products_have_the_right_gradients)
{
    assert_right("{'kind': 'conv', 'out': 5, 'kernel': 3, 'pad': 1}");
    assert_right("{'kind': 'conv', 'out': 3, 'kernel': 3, 'stride': 2, 'pad': 2, 'bias': false}");
    assert_right("'flatten', {'kind': 'dense', 'out': 7, 'bias': false}");
}

TEST(a_dense_layer_of_several_slices_has_the_right_gradients)
{
    assert_wrong("", "'flatten', {'kind': 'dense', 'out': 250}", specimen_kernels(), 3);
}

TEST(activations_have_the_right_gradients)
{
    assert_right("'relu'");
    assert_right("'tanh'");
    assert_right("{'kind': 'dropout', 'p': 0.3}");
}

TEST(pools_have_the_right_gradients)
{
    assert_right("'relu', 'maxpool'");
    assert_right("{'kind': 'maxpool', 'size': 3}");
    assert_right("'avgpool'");
    assert_right("'global_avgpool'");
}

TEST(normalisation_has_the_right_gradients)
{
    assert_right("'batchnorm'");
    assert_right("'flatten', {'kind': 'dense', 'out': 6}, 'batchnorm'");
    assert_right("{'kind': 'groupnorm', 'groups': 2}");
    assert_right("'flatten', {'kind': 'groupnorm', 'groups': 5}");
}

TEST(residual_blocks_have_the_right_gradients)
{
    assert_right("{'kind': 'residual', 'body': [{'kind': 'conv', 'out': 4, 'kernel': 1}, 'tanh']}");
    assert_right("{'kind': 'residual', 'body': [{'kind': 'conv', 'out': 2, 'kernel': 2, 'stride':"
                 " 2}], 'shortcut': [{'kind': 'conv', 'out': 2, 'kernel': 1}, 'avgpool']}");
    assert_right("{'kind': 'residual', 'body': [{'kind': 'residual', 'body': ['tanh']}, 'relu']}");
    assert_right("'flatten', {'kind': 'residual', 'body': ['flatten']}");
}

static const char TWO_CONVOLUTIONS[] = "'tanh', {'kind': 'conv', 'out': 3, 'kernel': 3}";

static fm_kernels honest;
static fm_product_kernels products;
static fm_element_kernels elements;

/* A copy of the naive set, for a test to spoil. */
static fm_kernels spoilable(void)
{
    assert_ok(fm_kernels_find(&honest, "naive", &check_error));
    products = *honest.products;
    elements = *honest.elements;
    return (fm_kernels){"spoilt", NULL, &products, &elements};
}

static void weight_gradient_too_large(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    honest.products->conv_gradients(c, flow, scratch);
    for (size_t i = 0; i < c->out_channels * c->in_channels * c->kernel * c->kernel; i++)
        flow.dw[i] *= 1.01F;
}

TEST(a_weight_gradient_one_percent_off_is_caught)
{
    const fm_kernels kernels = spoilable();
    assert_wrong("", TWO_CONVOLUTIONS, &kernels, 4);

    products.conv_gradients = weight_gradient_too_large;
    assert_wrong("0.weight 2.weight ", TWO_CONVOLUTIONS, &kernels, 4);
}

static float last_element;

static void weight_gradient_with_a_hole(const fm_conv *c, fm_conv_flow flow, float *scratch)
{
    honest.products->conv_gradients(c, flow, scratch);
    if (c->kernel == 3)
        flow.dw[c->out_channels * c->in_channels * 9 - 1] = last_element;
}

TEST(one_element_that_is_dropped_or_nan_is_caught)
{
    const fm_kernels kernels = spoilable();
    products.conv_gradients = weight_gradient_with_a_hole;

    last_element = 0;
    assert_wrong("2.weight ", TWO_CONVOLUTIONS, &kernels, 4);
    last_element = NAN;
    assert_wrong("2.weight ", TWO_CONVOLUTIONS, &kernels, 4);
}

static void tanh_gradient_too_small(float *dx, const float *dy, const float *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dx[i] = 0.99F * dy[i] * (1 - y[i] * y[i]);
}

TEST(a_wrong_input_gradient_shows_in_the_tensors_before_it)
{
    const fm_kernels kernels = spoilable();
    elements.tanh_gradient = tanh_gradient_too_small;
    assert_wrong("0.weight 0.bias ", TWO_CONVOLUTIONS, &kernels, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_have_the_right_gradients),
        cmocka_unit_test(a_dense_layer_of_several_slices_has_the_right_gradients),
        cmocka_unit_test(activations_have_the_right_gradients),
        cmocka_unit_test(pools_have_the_right_gradients),
        cmocka_unit_test(normalisation_has_the_right_gradients),
        cmocka_unit_test(residual_blocks_have_the_right_gradients),
        cmocka_unit_test(a_weight_gradient_one_percent_off_is_caught),
        cmocka_unit_test(one_element_that_is_dropped_or_nan_is_caught),
        cmocka_unit_test(a_wrong_input_gradient_shows_in_the_tensors_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
