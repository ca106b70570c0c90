/* Model files, and the answers that they give. */
#include "algorithms/predictor.h"
#include "base/file.h"
#include "models/trees/forest_text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/orchard.h"
#include "tests/support/records.h"

#include <string.h>

#define FEW "nodes=1 rounds=2 data.limit=60 "

enum {
    ROWS = 3,
    MOST_VALUES = 1 << 12,
};

static void ask_everything(fm_predictor *predictor, const fm_dataset *rows)
{
    for (fm_question question = FM_ASK_VALUES; question <= FM_ASK_CONTRIBUTIONS; question++) {
        size_t width;
        fm_reply reply;
        if (went_well(fm_predictor_pose(&width, predictor, question, &check_error)) &&
            went_well(fm_predictor_answer(&reply, predictor, rows, 0, &check_error)))
            require(reply.rows > 0 && reply.width == width);
    }
}

/* Rows of the model's own shape, as libfedmeme is given them. */
static void ask_of_made_rows(fm_predictor *predictor)
{
    const fm_manner *manner = fm_predictor_manner(predictor);
    const fm_columns *columns = fm_predictor_columns(predictor);
    const size_t size = columns->count > 0 ? columns->count : fm_shape_size(manner->input);
    if (size > MOST_VALUES)
        return;

    uint32_t labels[ROWS] = {0};
    fm_dataset rows = {ROWS, fm_shape_flat(size), manner->encoding, .labels = labels,
                       .columns = columns->count > 0 ? columns : NULL};
    FM_OWNED_MEMORY float *values = fm_alloc(ROWS, fm_dataset_row_bytes(&rows), &check_error);
    require(values != NULL);
    for (size_t i = 0; i < columns->count && rows.encoding == FM_FLOATS; i++) {
        values[i] = NAN;
        values[size + i] = fm_columns_at(columns, i)->categories ? NAN : (float)i - 2.5F;
    }
    rows.values = values;
    ask_everything(predictor, &rows);
}

static bool use(const char *path)
{
    FM_OWNED(fm_model_file) file = {0};
    FM_OWNED(fm_predictor) *predictor = NULL;
    if (!went_well(fm_model_file_read(&file, path, &check_error)) ||
        !went_well(fm_predictor_create(&predictor, fm_model_file_learnt(&file), &check_error)))
        return false;

    ask_of_made_rows(predictor);
    FM_OWNED(fm_data) *data = NULL;
    if (went_well(fm_predictor_load(&data, predictor, "few.csv", (fm_list){0}, true, &check_error)))
        ask_everything(predictor, &data->test);
    return true;
}

static void write_tables(void)
{
    orchard_write();
    write_text("few.csv", "sun,rain,age,soil,year,note,kind,mass\n"
                          "1000,2,,clay,2020,,crab,1\n999,0,9,rock,2020,,table,2\n");
}

static void train(const char *settings)
{
    simulate(settings);
    const fm_export_request request = {.run = (size_t)query_number("SELECT max(id) FROM runs")};
    assert_ok(export_model("runs.db", request, "model"));
}

static void sow_network(const char *settings)
{
    FM_OWNED(fm_buffer) file = {0};
    train(settings);
    assert_ok(fm_file_read(&file, "model", 1 << 20, &check_error));

    fm_reader reader = {.rest = fm_buffer_bytes(&file)};
    seed_bytes(fm_get_bytes(&reader, fm_get_u64(&reader)));
    seed_text(AND);
    seed_bytes(reader.rest);
    sow();
}

/* One layer, whose weight and bias have those types, and end at those bytes. */
#define BY_HAND(weight, bias, middle, end)                                                     \
    "{\"__metadata__\":{\"fedmeme\":\"1\",\"layers\":\"[\\\"dense\\\"]\",\"input\":\"2\","     \
    "\"classes\":\"[]\",\"preprocessing\":\"{\\\"divide\\\":255,\\\"mean\\\":0,\\\"std\\\":1," \
    "\\\"target\\\":{\\\"mean\\\":0,\\\"std\\\":1}}\"},"                                       \
    "\"0.weight\":{\"dtype\":\"" weight "\",\"shape\":[1,2],\"data_offsets\":[0," middle "]}," \
    "\"0.bias\":{\"dtype\":\"" bias "\",\"shape\":[1],\"data_offsets\":[" middle "," end "]}}"

static void open_networks(void)
{
    write_tables();
    write_quarters("quarters", 8, 4);
    sow_network(FEW "lr.base=0.01 model={'layers':[{'kind':'dense','out':2},'relu','dense']}");
    sow_network(FEW MASSES "lr.base=0.01 model=linear");
    sow_network(FEW
                "data={'source':'./quarters'} model={'layers':[{'kind':'conv','out':2,'kernel':3,"
                "'stride':2},'batchnorm','relu','maxpool','flatten','dropout','dense']}");
    seed_file("model");
    sow();
    sow_network(FEW
                "data={'source':'./quarters'} model={'layers':[{'kind':'residual','body':['tanh']},"
                "{'kind':'groupnorm','groups':1},'avgpool','global_avgpool','flatten','dense']}");

    sow_text(BY_HAND("F16", "BF16", "4", "6") AND "ababab");
    sow_text(BY_HAND("F64", "F32", "16", "20") AND "a0a0a0a0a0a0a0a0a0a0");
}

/* A whole file; or its header and its tensors, and then the header's length is made to fit. */
static bool take_networks(fm_bytes input)
{
    FM_OWNED(fm_buffer) file = {0};
    const fm_bytes header = fuzz_part(&input);
    if (input.size > 0)
        fm_put_u64(&file, header.size);
    fm_buffer_append(&file, header.data, header.size);
    fm_buffer_append(&file, input.data, input.size);

    fuzz_file("model", &(fm_bytes){file.data, file.size});
    return use("model");
}

const fuzz_target fuzz_networks = {"networks", open_networks, .take = take_networks};

static void open_forests(void)
{
    static const char *const theirs[] = {"binary", "forest", "leaf", "ova", "pandas", "zeros"};
    for (size_t i = 0; i < FM_COUNT(theirs); i++) {
        seed_file(fm_phrase_of("trees/theirs-%s.txt", theirs[i]).text);
        sow();
    }

    static const char *const tasks[] = {"rounds=1", MASSES, TWO_CLASSES};
    write_tables();
    for (size_t i = 0; i < FM_COUNT(tasks); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, FEW "model.num_leaves=4 model.min_data_in_leaf=2 %s", tasks[i]);
        train(fm_buffer_text(&settings));
        seed_file("model");
        sow();
    }
}

static bool take_forests(fm_bytes input)
{
    FM_OWNED(fm_forest) forest = {0};
    FM_OWNED(fm_buffer) text = {0};
    FM_OWNED_MEMORY void *exact = fuzz_copy(input);
    if (!went_well(fm_forest_read(&forest, (fm_bytes){exact, input.size}, &check_error)))
        return false;
    went_well(fm_forest_write(&text, &forest, &check_error));

    fuzz_file("model", &input);
    return use("model");
}

const fuzz_target fuzz_forests = {"forests", open_forests, .take = take_forests};
