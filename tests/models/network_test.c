#include "tests/support/specimen.h"

#include <math.h>
#include <string.h>

static size_t parameters_of(const char *model, const char *input)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, model, input, 10));
    return s.network->parameters;
}

TEST(the_zoo_has_the_published_parameter_counts)
{
    assert_int_equal(parameters_of("'linear'", "1x28x28"), 7850);
    assert_int_equal(parameters_of("'mlp'", "1x28x28"), 199210);
    assert_int_equal(parameters_of("'lenet5'", "1x28x28"), 44426);
    assert_int_equal(parameters_of("'lenet5'", "3x32x32"), 62006);
    assert_int_equal(parameters_of("'cnn'", "1x28x28"), 582026);
    assert_int_equal(parameters_of("'resnet18'", "3x32x32"), 11173962);
    assert_int_equal(parameters_of("'resnet18-gn'", "3x32x32"), 11173962);
}

static void assert_tensors(const char *model, const char *wanted)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_buffer) list = {0};
    assert_ok(specimen_build(&s, model, "1x28x28", 10));

    for (size_t t = 0; t < s.network->tensor_count; t++) {
        const fm_tensor *tensor = &s.network->tensors[t];
        fm_buffer_print(&list, "%s%s%s", t ? " " : "", tensor->statistic ? "~" : "", tensor->name);
        for (size_t i = 0; i < tensor->rank; i++)
            fm_buffer_print(&list, "%c%zu", i ? 'x' : ':', tensor->dims[i]);
        assert_int_equal(tensor->offset % 16, 0);
    }
    assert_string_equal(fm_buffer_text(&list), wanted);
}

TEST(tensors_have_the_names_and_shapes_of_a_state_dict)
{
    assert_tensors("'linear'", "1.weight:10x784 1.bias:10");
    assert_tensors("'mlp'", "1.weight:200x784 1.bias:200 3.weight:200x200 3.bias:200 "
                            "5.weight:10x200 5.bias:10");
    assert_tensors("'lenet5'", "0.weight:6x1x5x5 0.bias:6 3.weight:16x6x5x5 3.bias:16 "
                               "7.weight:120x256 7.bias:120 9.weight:84x120 9.bias:84 "
                               "11.weight:10x84 11.bias:10");
    assert_tensors("'cnn'", "0.weight:32x1x5x5 0.bias:32 3.weight:64x32x5x5 3.bias:64 "
                            "7.weight:512x1024 7.bias:512 9.weight:10x512 9.bias:10");
}

TEST(branches_nest_their_names_and_statistics_are_marked)
{
    assert_tensors(
        "{'layers': [{'kind': 'residual', 'body': ['relu', 'batchnorm'], 'shortcut':"
        " [{'kind': 'conv', 'out': 1, 'kernel': 1, 'bias': false}]}, 'flatten', 'dense']}",
        "0.body.1.weight:1 0.body.1.bias:1 ~0.body.1.running_mean:1 "
        "~0.body.1.running_var:1 0.shortcut.0.weight:1x1x1x1 2.weight:10x784 2.bias:10");
}

static void assert_model_refused(const char *model, const char *start)
{
    FM_OWNED(specimen) s = {0};
    assert_refused(specimen_build(&s, model, "3x8x6", 4), start);
    assert_ptr_equal(strstr(check_error.message, start), check_error.message);
}

static void assert_layers_refused(const char *layers, const char *start)
{
    FM_OWNED(fm_buffer) model = {0};
    fm_buffer_print(&model, "{'layers': [%s]}", layers);
    assert_model_refused(fm_buffer_text(&model), start);
}

TEST(a_layer_that_does_not_fit_is_refused_by_its_path)
{
    assert_layers_refused("'relu', 'dense'", "layers.1: dense needs a flat row");
    assert_layers_refused("{'kind': 'conv', 'out': 2, 'kernel': 7}",
                          "layers.0: a kernel of 7 does not fit the image of 3x8x6");
    assert_layers_refused("'maxpool', 'avgpool', 'relu', 'maxpool'",
                          "layers.3: a window of 2 does not fit the image of 3x2x1");
    assert_layers_refused("'flatten', 'global_avgpool'", "layers.1: global_avgpool needs an image");
    assert_layers_refused("{'kind': 'groupnorm', 'groups': 2}", "layers.0: 3 channels do not fall");
    assert_layers_refused("'tanh', {'kind': 'residual', 'body': ['maxpool']}",
                          "layers.1: the body gives 3x4x3 and the shortcut 3x8x6");
    assert_layers_refused("{'kind': 'residual', 'body': ['relu'], 'shortcut': ['tanh', 'dense']}",
                          "layers.0.shortcut.1: dense needs a flat row");
}

TEST(a_model_must_learn_and_end_in_the_classes)
{
    assert_layers_refused("'flatten', {'kind': 'dense', 'out': 5}",
                          "layers: the last layer gives 5, but the data has 4 classes");
    assert_layers_refused("'batchnorm'", "layers: the last layer gives 3x8x6");

    FM_OWNED(specimen) s = {0};
    assert_refused(specimen_build(&s, "{'layers': ['relu']}", "4", 4), "nothing to train");
}

TEST(a_model_too_large_is_refused_before_memory_is_spent)
{
    assert_layers_refused("'flatten', {'kind': 'dense', 'out': 1e8}",
                          "layers.1: this takes the model past the limit");
    assert_layers_refused("{'kind': 'conv', 'out': 1e6, 'kernel': 1, 'pad': 32}",
                          "layers.0: this takes one row's activations past the limit");
}

TEST(a_mistyped_model_gets_its_path_and_the_nearest_name)
{
    assert_model_refused("'lenet'", "model: unknown model \"lenet\"; did you mean \"lenet5\"?");
    assert_model_refused("7", "model: expected a name in the zoo");
    assert_layers_refused("", "model: a model needs layers");
    assert_layers_refused("'flatten', 'dence'",
                          "model.layers.1: unknown layer \"dence\"; did you mean \"dense\"?");
    assert_layers_refused("{'kind': 'residual', 'body': [{'kind': 'conv', 'out': 3}]}",
                          "model.layers.0.body.0.kernel: this key is required");
}

static void assert_uniform(const specimen *s, const char *name, double fan_in)
{
    const float *values = specimen_values(s, name);
    const double count = (double)specimen_tensor(s, name)->size;

    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < specimen_tensor(s, name)->size; i++) {
        const double scaled = values[i] * sqrt(fan_in);
        assert_near(scaled, 0, 1 + 1e-6);
        sum += scaled;
        squares += scaled * scaled;
    }

    /* Four standard errors. */
    assert_near(sum / count, 0, 4 * sqrt(1.0 / 3 / count));
    assert_near(squares / count, 1.0 / 3, 4 * sqrt(4.0 / 45 / count));
}

TEST(weights_start_uniform_within_one_over_the_root_of_the_fan_in)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "'cnn'", "1x28x28", 10));

    assert_uniform(&s, "0.weight", 25);
    assert_uniform(&s, "3.weight", 32 * 25);
    assert_uniform(&s, "3.bias", 32 * 25);
    assert_uniform(&s, "7.weight", 1024);
    assert_uniform(&s, "7.bias", 1024);
    assert_memory_not_equal(specimen_values(&s, "7.weight"), specimen_values(&s, "7.bias"), 16);
}

TEST(batchnorm_starts_as_the_identity_with_zeros_between_its_tensors)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "{'layers': ['batchnorm']}", "2", 2));
    assert_int_equal(s.network->size, 64);

    const float wanted[64] = {[0] = 1, 1, [48] = 1, 1};
    memset(s.weights, 0xff, sizeof wanted);
    fm_network_initialize(s.weights, s.network, (fm_random){0});
    for (size_t i = 0; i < FM_COUNT(wanted); i++)
        assert_near(s.weights[i], wanted[i], 0);
}

TEST(divergence_names_the_first_tensor_that_is_not_finite)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "'lenet5'", "1x28x28", 10));
    assert_null(fm_network_diverged(s.network, specimen_kernels(), s.weights));

    specimen_values(&s, "11.bias")[0] = NAN;
    specimen_values(&s, "3.bias")[15] = -INFINITY;
    assert_ptr_equal(fm_network_diverged(s.network, specimen_kernels(), s.weights),
                     specimen_tensor(&s, "3.bias"));
}

TEST(the_hash_covers_the_tensors_and_not_the_padding)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "'linear'", "1", 2));
    memcpy(specimen_values(&s, "1.weight"), (const float[]){1, 2, 99}, 3 * sizeof(float));
    memcpy(specimen_values(&s, "1.bias"), (const float[]){3, 4, 99}, 3 * sizeof(float));

    fm_digest got;
    fm_digest wanted;
    const float packed[] = {1, 2, 3, 4};
    assert_ok(fm_tensors_hash(&got, s.network->tensors, s.network->tensor_count, s.weights,
                              &check_error));
    assert_ok(fm_hash(&wanted, &(fm_bytes){packed, sizeof packed}, 1, &check_error));
    assert_string_equal(got.hex, wanted.hex);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_zoo_has_the_published_parameter_counts),
        cmocka_unit_test(tensors_have_the_names_and_shapes_of_a_state_dict),
        cmocka_unit_test(branches_nest_their_names_and_statistics_are_marked),
        cmocka_unit_test(a_layer_that_does_not_fit_is_refused_by_its_path),
        cmocka_unit_test(a_model_must_learn_and_end_in_the_classes),
        cmocka_unit_test(a_model_too_large_is_refused_before_memory_is_spent),
        cmocka_unit_test(a_mistyped_model_gets_its_path_and_the_nearest_name),
        cmocka_unit_test(weights_start_uniform_within_one_over_the_root_of_the_fan_in),
        cmocka_unit_test(batchnorm_starts_as_the_identity_with_zeros_between_its_tensors),
        cmocka_unit_test(divergence_names_the_first_tensor_that_is_not_finite),
        cmocka_unit_test(the_hash_covers_the_tensors_and_not_the_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
