#include "sim/export.h"

#include "base/file.h"
#include "models/trees/forest_grove.h"
#include "models/trees/forest_notes.h"
#include "sim/export_choice.h"

/* The keys of `data` that say what a file's cells mean, and not how one file was laid out. */
static json_t *write_table_reading(const json_t *run)
{
    const json_t *settings = json_object_get(json_object_get(run, "config"), "data");
    const char *label = fm_json_string(json_object_get(run, "data"), "label");
    const json_t *csv = json_object_get(settings, "csv");
    const char *encoding = fm_json_string(csv, "encoding");
    const char *decimal = fm_json_string(csv, "decimal");

    FM_OWNED(json_t) *stated = json_pack("{ss* ss*}", "encoding", *encoding ? encoding : NULL,
                                         "decimal", *decimal ? decimal : NULL);
    return json_pack("{ss* sO* sO*}", "label", *label ? label : NULL, "missing",
                     json_object_get(settings, "missing"), "csv",
                     json_object_size(stated) > 0 ? stated : NULL);
}

/* Pictures are resized only if training did so, but they always get the model's channels. */
static json_t *write_image_reading(const fm_setup *setup)
{
    const fm_shape shape = setup->schema.input;
    if (shape.flat || setup->schema.encoding != FM_PIXELS ||
        (shape.channels != 1 && shape.channels != 3))
        return NULL;

    const json_int_t channels = (json_int_t)shape.channels;
    if (setup->experiment->data.images.height == 0)
        return json_pack("{s{sI}}", "images", "channels", channels);
    return json_pack("{s{sI sI sI}}", "images", "height", (json_int_t)shape.height, "width",
                     (json_int_t)shape.width, "channels", channels);
}

static json_t *write_reading(const json_t *run, const fm_setup *setup)
{
    const fm_data_settings *settings = &setup->experiment->data;
    FM_OWNED(json_t) *reading =
        json_pack("{ss* ss*}", "weight", settings->weight, "query", settings->query);
    FM_OWNED(json_t) *more = json_object_get(json_object_get(run, "data"), "columns")
                                 ? write_table_reading(run)
                                 : write_image_reading(setup);
    json_object_update(reading, more);
    return json_object_size(reading) > 0 ? FM_MOVE(reading) : NULL;
}

/* With what both kinds of model say of their rows. It takes `preprocessing`, which has the rest. */
static fm_status write_notes(fm_export *model, json_t *preprocessing, fm_error *error)
{
    const json_t *data = json_object_get(model->run, "data");
    FM_OWNED(json_t) *common =
        json_pack("{sO* so*}", "columns", json_object_get(data, "columns"), "reading",
                  write_reading(model->run, model->archive.setup));

    model->learnt.notes = (fm_model_notes){
        json_object_get(data, "classes"),
        preprocessing,
        json_pack("{sI sI sI}", "run", (json_int_t)fm_json_count(model->run, "run"), "node",
                  (json_int_t)model->node, "round", (json_int_t)model->round),
    };
    return json_object_update(preprocessing, common) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status take_network(fm_export *model, const char *part, size_t owner, fm_error *error)
{
    const fm_setup *setup = model->archive.setup;
    const fm_state *state = &model->snapshot.state;
    fm_network *network = fm_setup_judged_network(setup, owner);
    FM_TRY(fm_state_expect(state, part, fm_network_bytes(network), error));

    model->learnt = (fm_learnt){network, .weights = fm_state_read(state, part).data};
    model->diverged = fm_network_diverged(network, &setup->kernels, model->learnt.weights) != NULL;

    const fm_scale *normalize = &setup->experiment->data.normalize;
    return write_notes(model,
                       json_pack("{sf sf sf sO*}", "divide",
                                 fm_encoding_divisor(setup->schema.encoding), "mean",
                                 normalize->mean, "std", normalize->std, "target",
                                 json_object_get(json_object_get(model->run, "data"), "target")),
                       error);
}

static fm_status take_forest(fm_export *model, const char *part, fm_error *error)
{
    const fm_setup *setup = model->archive.setup;
    fm_grove grove;
    FM_TRY(fm_grove_open(&grove, fm_state_read(&model->snapshot.state, part), error));

    FM_OWNED(fm_buffer) features = {0};
    json_t *columns = json_object_get(json_object_get(model->run, "data"), "columns");
    FM_TRY(fm_buffer_assign(&features,
                            (fm_bytes){grove.features, grove.columns * sizeof(fm_feature)}, error));
    FM_TRY(fm_features_adopt_codes(features.data, grove.columns, columns, error));
    grove.features = features.data;
    FM_TRY(fm_forest_from_grove(&model->forest, &grove, setup->goal, setup->experiment->lr.base,
                                error));

    model->learnt = (fm_learnt){.forest = &model->forest};
    FM_TRY(write_notes(model,
                       json_pack("{ss sb}", "input", fm_shape_text(fm_setup_input(setup)).text,
                                 "pixels", setup->schema.encoding == FM_PIXELS),
                       error));
    return fm_forest_annotate(&model->forest, model->learnt.notes, error);
}

fm_status fm_export_open(fm_export *model, fm_db *db, fm_export_request request, fm_error *error)
{
    FM_TRY(fm_query_check_state(db, request.run, error));
    FM_TRY(fm_query_run(&model->run, db, request.run, error));
    FM_TRY(fm_archive_open(&model->archive, model->run, error));

    const char *part;
    FM_TRY(fm_export_choose(&part, model, db, request, error));
    return fm_experiment_has_trees(model->archive.experiment)
               ? take_forest(model, part, error)
               : take_network(model, part, request.meme ? 0 : model->node, error);
}

void fm_export_cleanup(fm_export *model)
{
    json_decref(model->learnt.notes.preprocessing);
    json_decref(model->learnt.notes.origin);
    fm_forest_cleanup(&model->forest);
    fm_snapshot_cleanup(&model->snapshot);
    fm_archive_cleanup(&model->archive);
    json_decref(model->run);
}

/* Such a name would mislead, and may be that of the run's own data or experiment. */
static fm_status check_ending(const char *path, bool has_trees, fm_error *error)
{
    static const char *const foreign[] = {".pt",  ".pth", ".pkl", ".onnx", ".npz", ".npy",
                                          ".csv", ".tsv", ".gz",  ".json", NULL};

    if (fm_file_has_suffix(path, foreign) || (has_trees && fm_text_ends_with(path, ".safetensors")))
        return FM_REFUSE(error, "%s names another format: %s", path,
                         has_trees
                             ? "trees are written as LightGBM's text, so end it in .txt"
                             : "a network is written as safetensors, so end it in .safetensors");
    return FM_OK;
}

fm_status fm_export_write(const fm_export *model, const fm_db *db, const char *path,
                          fm_error *error)
{
    const fm_learnt learnt = model->learnt;
    FM_TRY(fm_db_check_output(db, path, error));
    FM_TRY(check_ending(path, learnt.forest != NULL, error));
    return learnt.forest
               ? fm_model_file_write_forest(path, learnt.forest, error)
               : fm_model_file_write(path, learnt.network, learnt.weights, learnt.notes, error);
}
