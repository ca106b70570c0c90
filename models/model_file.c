#include "models/model_file.h"

#include "base/file.h"
#include "models/safetensors.h"
#include "models/trees/forest_notes.h"
#include "models/trees/forest_text.h"

#include <string.h>

static const char VERSION[] = "1";

/* The largest network, in doubles, and room for a header. */
static const size_t LARGEST_FILE = (size_t)5 << 30;

/* Metadata holds only strings, so JSON goes in as its text. */
static json_t *as_text(const json_t *value)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, value);
    return text.failed ? NULL : json_string(text.data);
}

fm_status fm_model_file_write(const char *path, const fm_network *network, const float *weights,
                              fm_model_notes notes, fm_error *error)
{
    FM_OWNED(json_t) *model = fm_model_write_layers(network->model);
    FM_OWNED(json_t) *metadata =
        json_pack("{ss ss so ss so so so}", "format", "pt", "fedmeme", VERSION, "layers",
                  as_text(json_object_get(model, "layers")), "input",
                  fm_shape_text(network->input).text, "classes", as_text(notes.classes),
                  "preprocessing", as_text(notes.preprocessing), "origin", as_text(notes.origin));
    if (!metadata)
        return FM_FAIL(error, "out of memory");

    FM_OWNED(fm_buffer) file = {0};
    FM_TRY(fm_safetensors_encode(&file, network, weights, metadata, error));
    return fm_file_write(path, fm_buffer_bytes(&file), error);
}

fm_status fm_model_file_write_forest(const char *path, const fm_forest *forest, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_forest_write(&text, forest, error));
    return fm_file_write(path, fm_buffer_bytes(&text), error);
}

/* A file of PyTorch's has none. */
static fm_status check_version(const json_t *metadata, fm_error *error)
{
    const char *version = json_string_value(json_object_get(metadata, "fedmeme"));
    if (version && strcmp(version, VERSION) != 0)
        return FM_REFUSE(error,
                         "its format is version %s, and this fedmeme reads version %s; upgrade",
                         version, VERSION);
    return FM_OK;
}

static fm_status decode_weights(float *weights, const fm_network *network, fm_bytes contents,
                                fm_error *error)
{
    FM_OWNED(json_t) *metadata = NULL;
    FM_TRY(fm_safetensors_metadata(&metadata, contents, error));
    FM_TRY(check_version(metadata, error));
    return fm_safetensors_decode(weights, network, contents, error);
}

fm_status fm_model_file_read_weights(float *weights, const fm_network *network, const char *path,
                                     fm_error *error)
{
    FM_OWNED(fm_buffer) contents = {0};
    FM_TRY(fm_file_read(&contents, path, LARGEST_FILE, error));
    FM_TRY_IN(decode_weights(weights, network, fm_buffer_bytes(&contents), error), error, "%s",
              path);
    return FM_OK;
}

static fm_status build_network(fm_model_file *file, json_t *metadata, fm_error *error)
{
    FM_TRY(check_version(metadata, error));

    const char *version;
    const char *layers_text;
    const char *input_text;
    const char *classes_text;
    if (json_unpack(metadata, "{ss ss ss ss}", "fedmeme", &version, "layers", &layers_text, "input",
                    &input_text, "classes", &classes_text) != 0)
        return FM_REFUSE(
            error, "it does not say what its layers are; fedmeme export writes files that do");

    FM_OWNED(json_t) *layers = NULL;
    fm_shape input;
    FM_TRY(fm_json_parse_text(&layers, layers_text, error));
    FM_TRY(fm_json_parse_text(&file->notes.classes, classes_text, error));
    FM_TRY(fm_shape_parse(&input, input_text, error));

    const size_t classes = json_array_size(file->notes.classes);
    if (!json_is_array(file->notes.classes) || classes == 1)
        return FM_REFUSE(error, "it must name two classes or more, or none for regression");

    FM_OWNED(json_t) *model = json_pack("{sO}", "layers", layers);
    FM_TRY(fm_model_read(&file->model, &file->arena, model, error));
    return fm_network_create(&file->network, &file->model, input, fm_max(classes, 1), error);
}

static fm_status read_note(json_t **note, const json_t *metadata, const char *key, fm_error *error)
{
    const char *text = json_string_value(json_object_get(metadata, key));
    if (text)
        FM_TRY_IN(fm_json_parse_text(note, text, error), error, "%s", key);
    return FM_OK;
}

static fm_status decode_network(fm_model_file *file, fm_bytes contents, fm_error *error)
{
    FM_OWNED(json_t) *metadata = NULL;
    FM_TRY(fm_safetensors_metadata(&metadata, contents, error));
    FM_TRY(build_network(file, metadata, error));
    FM_TRY(read_note(&file->notes.preprocessing, metadata, "preprocessing", error));
    FM_TRY(read_note(&file->notes.origin, metadata, "origin", error));

    /* At the narrowest, a parameter takes two bytes. */
    if (file->network->parameters > contents.size / 2)
        return FM_REFUSE(error, "the file is cut off: it is too short for its layers");

    FM_TRY(FM_ARENA_NEW(file->weights, file->network->size, &file->arena, error));
    return fm_safetensors_decode(file->weights, file->network, contents, error);
}

static fm_status decode(fm_model_file *file, fm_bytes contents, fm_error *error)
{
    if (!fm_forest_is_text(contents))
        return decode_network(file, contents, error);

    FM_TRY(fm_forest_read(&file->forest, contents, error));
    return fm_forest_notes(&file->notes, &file->forest, error);
}

fm_status fm_model_file_read(fm_model_file *file, const char *path, fm_error *error)
{
    FM_OWNED(fm_buffer) contents = {0};
    FM_TRY(fm_file_read(&contents, path, LARGEST_FILE, error));
    FM_TRY_IN(decode(file, fm_buffer_bytes(&contents), error), error, "%s", path);
    return FM_OK;
}

void fm_model_file_cleanup(fm_model_file *file)
{
    fm_network_destroy(file->network);
    fm_forest_cleanup(&file->forest);
    json_decref(file->notes.classes);
    json_decref(file->notes.preprocessing);
    json_decref(file->notes.origin);
    fm_arena_cleanup(&file->arena);
}
