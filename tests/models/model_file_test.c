/* Safetensors, and the model files made of them. */
#include "base/file.h"
#include "models/model_file.h"
#include "models/safetensors.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <math.h>
#include <string.h>

static const char ONE_TENSOR[] = "{'layers': [{'kind': 'dense', 'bias': false}]}";

/* A file for ONE_TENSOR with 2 features and 2 classes. `edit` is merged into its header. */
static void compose(fm_buffer *file, const char *dtype, fm_bytes data, const char *edit)
{
    FM_OWNED(json_t) *header = json_pack("{s{ss s[ii] s[ii]}}", "0.weight", "dtype", dtype, "shape",
                                         2, 2, "data_offsets", 0, (int)data.size);
    FM_OWNED(json_t) *changes = specimen_json(edit);
    json_object_update_recursive(header, changes);

    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, header);
    fm_put_u64(file, text.size);
    fm_buffer_append(file, text.data, text.size);
    fm_buffer_append(file, data.data, data.size);
}

static fm_status decode(float values[4], const char *dtype, fm_bytes data, const char *edit)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(specimen_build(&s, ONE_TENSOR, "2", 2));
    compose(&file, dtype, data, edit);

    FM_TRY(fm_safetensors_decode(s.weights, s.network, fm_buffer_bytes(&file), &check_error));
    memcpy(values, s.weights, 4 * sizeof *values);
    return FM_OK;
}

static void assert_decodes(const char *dtype, fm_bytes data, const float wanted[4])
{
    float got[4];
    assert_ok(decode(got, dtype, data, "{}"));
    assert_memory_equal(got, wanted, sizeof got);
}

TEST(every_float_type_is_read)
{
    assert_decodes("F16", (fm_bytes){(const uint16_t[]){0x3c01, 0xc000, 0x7bff, 0x0001}, 8},
                   (const float[]){1 + 0x1p-10F, -2, 65504, 0x1p-24F});
    assert_decodes("BF16", (fm_bytes){(const uint16_t[]){0x3f80, 0xc049, 0x7f00, 0x8000}, 8},
                   (const float[]){1, -3.140625F, 0x1p127F, -0.0F});
    assert_decodes("F64", (fm_bytes){(const double[]){0.1, -2, 1e38, 1e-300}, 32},
                   (const float[]){0.1F, -2, 1e38F, 0});
}

TEST(values_that_a_float_cannot_train_on_are_refused)
{
    const char *words = "tensor 0.weight: it holds a value that is not finite";
    float got[4];
    assert_refused(decode(got, "F32", (fm_bytes){(const float[4]){[3] = NAN}, 16}, "{}"), words);
    assert_refused(decode(got, "F64", (fm_bytes){(const double[4]){1e39}, 32}, "{}"), words);
    assert_refused(decode(got, "F16", (fm_bytes){(const uint16_t[4]){0xfc00}, 8}, "{}"), words);
    assert_refused(decode(got, "BF16", (fm_bytes){(const uint16_t[4]){0x7fc0}, 8}, "{}"), words);
}

static fm_status decode_edited(const char *edit)
{
    float got[4];
    return decode(got, "F32", (fm_bytes){(const float[4]){0}, 16}, edit);
}

TEST(a_header_that_does_not_fit_the_model_is_refused)
{
    assert_refused(decode_edited("{'0.weight': {'shape': [4, 1]}}"),
                   "tensor 0.weight: its shape is [4, 1], but the model needs [2, 2]");
    assert_refused(decode_edited("{'0.weight': {'shape': [4]}}"), "its shape is [4]");
    assert_refused(decode_edited("{'0.weight': {'dtype': 'I32'}}"), "its type is I32");
    assert_refused(decode_edited("{'0.weight': 3}"), "its entry in the header is broken");
    assert_refused(decode_edited("{'0.bias': {}}"), "no place for its tensor 0.bias");
    assert_ok(decode_edited("{'1.num_batches_tracked': {}}"));
}

TEST(offsets_cannot_lead_outside_the_file)
{
    assert_refused(decode_edited("{'0.weight': {'data_offsets': [-16, 0]}}"), "offsets");
    assert_refused(decode_edited("{'0.weight': {'data_offsets': [16, 0]}}"), "offsets");
    assert_refused(decode_edited("{'0.weight': {'data_offsets': [0, 12]}}"), "offsets");
    assert_refused(decode_edited("{'0.weight': {'data_offsets': [1, 17]}}"), "cut off");
    assert_refused(
        decode_edited("{'0.weight': {'data_offsets': [9223372036854775791, 9223372036854775807]}}"),
        "cut off");
}

static void write_model(specimen *s, const char *path)
{
    assert_ok(specimen_build(s,
                             "{'layers': [{'kind': 'conv', 'out': 2, 'kernel': 2, 'stride': 3},"
                             " {'kind': 'residual', 'body': ['batchnorm']}, 'flatten', 'dense']}",
                             "1x5x4", 3));

    FM_OWNED(json_t) *classes = specimen_json("['cat', 'dog', 'eel']");
    FM_OWNED(json_t) *preprocessing = specimen_json("{'divide': 255, 'mean': 0.1, 'std': 1}");
    FM_OWNED(json_t) *origin = specimen_json("{'run': 1, 'node': 0, 'round': 2}");
    assert_ok(fm_model_file_write(path, s->network, s->weights,
                                  (fm_model_notes){classes, preprocessing, origin}, &check_error));
}

static fm_status read_model(const char *path)
{
    FM_OWNED(fm_model_file) file = {0};
    return fm_model_file_read(&file, path, &check_error);
}

TEST(a_model_file_reads_back_by_itself)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_model_file) file = {0};
    write_model(&s, "model");
    assert_ok(fm_model_file_read(&file, "model", &check_error));

    FM_OWNED(json_t) *written = fm_model_write_layers(&s.model);
    FM_OWNED(json_t) *read = fm_model_write_layers(&file.model);
    assert_true(json_equal(read, written));
    assert_string_equal(fm_shape_text(file.network->input).text, "1x5x4");
    assert_int_equal(file.network->classes, 3);
    assert_memory_equal(file.weights, s.weights, fm_network_bytes(s.network));
}

TEST(the_data_is_aligned_and_packed_and_the_metadata_is_text)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_buffer) file = {0};
    write_model(&s, "model");
    assert_ok(fm_file_read(&file, "model", SIZE_MAX, &check_error));

    const size_t header = fm_get_u64(&(fm_reader){.rest = fm_buffer_bytes(&file)});
    const size_t floats = (8 + 2) + 4 * 2 + (12 + 3);
    assert_int_equal(header % 8, 0);
    assert_int_equal(file.size, 8 + header + floats * sizeof(float));

    FM_OWNED(json_t) *metadata = NULL;
    assert_ok(fm_safetensors_metadata(&metadata, fm_buffer_bytes(&file), &check_error));
    assert_string_equal(fm_json_string(metadata, "classes"), "[\"cat\", \"dog\", \"eel\"]");
    assert_contains(fm_json_string(metadata, "preprocessing"), "\"mean\": 0.1,");
}

TEST(a_file_cut_off_at_any_length_is_refused)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(fm_buffer) file = {0};
    write_model(&s, "model");
    assert_ok(fm_file_read(&file, "model", SIZE_MAX, &check_error));

    for (size_t size = 0; size < file.size; size++) {
        const char *words = size <= 8 ? "not a safetensors file" : "cut off";
        write_bytes("short", (fm_bytes){file.data, size});
        assert_refused(read_model("short"), words);
        assert_refused(fm_model_file_read_weights(s.weights, s.network, "short", &check_error),
                       words);
        assert_contains(check_error.message, "short: ");
    }
}

TEST(weights_of_another_model_are_refused)
{
    FM_OWNED(specimen) s = {0};
    FM_OWNED(specimen) other = {0};
    write_model(&s, "model");
    assert_ok(specimen_build(&other, "'linear'", "1x5x4", 3));
    assert_refused(fm_model_file_read_weights(other.weights, other.network, "model", &check_error),
                   "model: it lacks the tensor 1.weight");
}

static fm_status read_described(const char *version, const char *layers, const char *input)
{
    FM_OWNED(fm_buffer) edit = {0};
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&edit,
                    "{'__metadata__': {%s, 'layers': '%s', 'input': '%s', 'classes': '[0,1]'}}",
                    version, layers, input);
    compose(&file, "F32", (fm_bytes){(const float[4]){0}, 16}, fm_buffer_text(&edit));
    write_bytes("model", fm_buffer_bytes(&file));
    return read_model("model");
}

TEST(metadata_that_is_newer_foreign_or_wrong_is_refused)
{
    const char *layers = "[{\\'kind\\': \\'dense\\', \\'bias\\': false}]";
    assert_ok(read_described("'fedmeme': '1'", layers, "2"));
    assert_refused(read_described("'fedmeme': '2'", layers, "2"), "version 2");
    assert_refused(read_described("'format': 'pt'", layers, "2"), "does not say what its layers");
    assert_refused(read_described("'fedmeme': '1'", "[", "2"), "broken JSON");
    assert_refused(read_described("'fedmeme': '1'", layers, "2x2"), "is not a shape");
    assert_refused(read_described("'fedmeme': '1'", layers, "200000000"),
                   "too short for its layers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(every_float_type_is_read),
        sandboxed(values_that_a_float_cannot_train_on_are_refused),
        sandboxed(a_header_that_does_not_fit_the_model_is_refused),
        sandboxed(offsets_cannot_lead_outside_the_file),
        sandboxed(a_model_file_reads_back_by_itself),
        sandboxed(the_data_is_aligned_and_packed_and_the_metadata_is_text),
        sandboxed(a_file_cut_off_at_any_length_is_refused),
        sandboxed(weights_of_another_model_are_refused),
        sandboxed(metadata_that_is_newer_foreign_or_wrong_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
