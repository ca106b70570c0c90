#include "algorithms/starter.h"

#include "algorithms/boost/dialect.h"
#include "data/inspection.h"
#include "data/schema.h"

#include <stdlib.h>

extern const char fm_embedded_recipes[];

enum {
    MOST_NODES = 10,
    NODE_ROWS = 100, /* fewer nodes are made if each would have less */
    SMALLEST_IMAGE = 16,
    LARGEST_SMALL_IMAGE = 40,
    SMALL_TABLE = 5000, /* rows */
    ROUND_STEPS = 150,  /* that a node should take */
    MOST_EPOCHS = 5,
    FEW_LEAVES = 8, /* of the trees for a small table */
    RARE = 5,       /* a class is so with under one in this many rows */
};

static bool wants_trees(const fm_data *data, json_t *given)
{
    return data->ranking || fm_schema_of(data).weighted || fm_dialect_applies(given);
}

/* Its key in recipes.json. */
static const char *recipe_for(const fm_data *data, json_t *given)
{
    if (wants_trees(data, given))
        return "trees";

    const fm_shape shape = data->train.shape;
    if (shape.flat || fm_min(shape.height, shape.width) < SMALLEST_IMAGE)
        return data->train.rows < SMALL_TABLE ? "few rows" : "many rows";
    return fm_max(shape.height, shape.width) <= LARGEST_SMALL_IMAGE ? "small images"
                                                                    : "large images";
}

static double rounded(double number)
{
    return strtod(fm_phrase_of("%.4g", number).text, NULL);
}

/* A table is standardised column by column, when it is run. */
static fm_status normalize(json_t *section, json_t *notes, const fm_data *data, fm_error *error)
{
    if (data->columns.count > 0 || json_object_get(section, "normalize"))
        return FM_OK;

    const fm_value_summary values = fm_inspect_values(&data->train);
    const double mean = values.sum / (double)values.count;
    const double std = sqrt(values.squares / (double)values.count - mean * mean);
    if (!(std > 1e-9 && std < 1e9 && fabs(mean) < 1e9))
        return FM_OK;

    if (json_object_set_new(section, "normalize",
                            fm_scale_write((fm_scale){rounded(mean), rounded(std)})) != 0)
        return FM_FAIL(error, "out of memory");
    return fm_guess_note(notes, error, "normalize", "by the training rows' mean %.4g and std %.4g",
                         mean, std);
}

/* Small nodes pass over their rows several times in a round. */
static bool set_epochs(json_t *train, const json_t *given, size_t rows)
{
    const size_t steps = fm_divide_up(rows, fm_json_count(train, "batch"));
    const bool has_steps = fm_json_count(json_object_get(given, "train"), "steps") > 0;
    const size_t epochs = has_steps ? 1 : fm_min(fm_divide_up(ROUND_STEPS, steps), MOST_EPOCHS);
    return json_object_set_new(train, "epochs", json_integer((json_int_t)epochs)) == 0;
}

static fm_status follow_recipe(fm_starter *starter, json_t *given, size_t nodes, fm_error *error)
{
    FM_OWNED(json_t) *recipes = NULL;
    FM_TRY(fm_json_parse_text(&recipes, fm_embedded_recipes, error));
    json_t *recipe = json_object_get(recipes, recipe_for(starter->data, given));
    if (!json_object_get(given, "model"))
        FM_TRY(
            fm_guess_note(starter->notes, error, "model", "%s", fm_json_string(recipe, "about")));
    json_object_del(recipe, "about");

    json_t *train = json_object_get(recipe, "train");
    if ((train && !set_epochs(train, given, fm_divide_up(starter->data->train.rows, nodes))) ||
        json_object_update(starter->file, recipe) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static size_t rows_of_second_class(const fm_dataset *dataset)
{
    size_t rows = 0;
    for (size_t row = 0; row < dataset->rows; row++)
        rows += dataset->labels[row] == 1;
    return rows;
}

/* Where one of two classes is rare, the most accurate model may be one that never names it. */
static fm_status choose_metric(fm_starter *starter, const json_t *given, fm_error *error)
{
    const fm_data *data = starter->data;
    if (data->classes != 2 || json_object_get(json_object_get(given, "eval"), "metric"))
        return FM_OK;

    const size_t rows = data->train.rows;
    const size_t seconds = rows_of_second_class(&data->train);
    const size_t fewer = fm_min(seconds, rows - seconds);
    if (fewer * RARE >= rows)
        return FM_OK;

    const size_t tested = rows_of_second_class(&data->test);
    const bool has_auc = data->test.rows == 0 || (tested > 0 && tested < data->test.rows);
    const char *metric = fm_criterion_name(has_auc ? FM_BY_AUC : FM_BY_LOSS);
    if (json_object_set_new(starter->file, "eval", json_pack("{ss}", "metric", metric)) != 0)
        return FM_FAIL(error, "out of memory");
    return fm_guess_note(starter->notes, error, "metric",
                         "%s: only %.2g%% of the rows are %s, so accuracy would favour a model "
                         "that never says so",
                         metric, 100 * (double)fewer / (double)rows,
                         data->class_names[fewer == seconds].text);
}

/* After the user's edits, since those may name the model. Any setting of theirs leaves it alone. */
static fm_status size_trees(fm_starter *starter, fm_error *error)
{
    const json_t *model = json_object_get(starter->file, "model");
    if (!json_is_string(model) || !fm_model_names_trees(model) ||
        starter->data->train.rows >= SMALL_TABLE)
        return FM_OK;

    json_t *small = json_pack("{sO si}", "kind", model, "num_leaves", FEW_LEAVES);
    if (json_object_set_new(starter->file, "model", small) != 0)
        return FM_FAIL(error, "out of memory");
    return fm_guess_note(starter->notes, error, "trees",
                         "of %d leaves, for a few thousand rows or fewer", FEW_LEAVES);
}

static fm_status compose(fm_starter *starter, json_t *given, fm_error *error)
{
    const fm_data *data = starter->data;
    json_t *section = json_object_get(given, "data");
    if (!wants_trees(data, given))
        FM_TRY(normalize(section, starter->notes, data, error));

    const bool grouped = data->groups.count > 0;
    size_t nodes = fm_json_count(given, "nodes");
    if (nodes == 0)
        nodes = grouped ? data->groups.count
                        : fm_min(fm_max(data->train.rows / NODE_ROWS, 2), MOST_NODES);

    if (!json_object_get(section, "partition")) {
        if (json_object_set_new(section, "partition", json_string("iid")) != 0)
            return FM_FAIL(error, "out of memory");
        FM_TRY(fm_guess_note(starter->notes, error, "partition", "%s, with rows dealt at random",
                             fm_text_amount(nodes, "node").text));
    }

    starter->file = json_pack("{sO so* ss}", "data", section, "nodes",
                              grouped ? NULL : json_integer((json_int_t)nodes), "algorithm", "fml");
    FM_TRY(follow_recipe(starter, given, nodes, error));
    return choose_metric(starter, given, error);
}

/* Those for `data` are in it already, and the guesses have built on them. */
static fm_status edit(json_t *file, fm_list assignments, fm_error *error)
{
    FM_OWNED(json_t) *section = json_deep_copy(json_object_get(file, "data"));
    FM_TRY(fm_experiment_edit(file, assignments, error));
    return json_object_set(file, "data", section) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_starter_make(fm_starter *starter, const fm_starter_request *request, fm_error *error)
{
    starter->notes = json_array();
    FM_OWNED(json_t) *given =
        json_pack("{s{ss ss*}}", "data", "source", request->source, "task", request->task);
    if (!given)
        return FM_REFUSE(error, "an experiment is in UTF-8, and %s is not; rename it",
                         request->source);

    FM_TRY(fm_experiment_edit(given, request->assignments, error));
    FM_TRY(fm_guess_data(&starter->data, json_object_get(given, "data"), starter->notes,
                         request->folder, request->hints, error));
    FM_TRY(compose(starter, given, error));
    FM_TRY(edit(starter->file, request->assignments, error));
    FM_TRY(size_trees(starter, error));

    FM_TRY(fm_experiment_create(&starter->experiment, starter->file, request->folder, error));
    return fm_experiment_count_nodes(starter->experiment, starter->data, error);
}

void fm_starter_cleanup(fm_starter *starter)
{
    json_decref(starter->file);
    json_decref(starter->notes);
    fm_experiment_destroy(starter->experiment);
    fm_data_destroy(starter->data);
}
