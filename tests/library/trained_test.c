/* Rows in memory must get the answers that `fedmeme predict` gives to the same rows in a file. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/rig.h"

#include <fedmeme/trained.h>

#include <stdlib.h>
#include <string.h>

FM_DEFINE_CLEANUP(fm_trained, fm_trained_destroy)

static fm_trained *train(const char *arguments)
{
    fm_trained *model;
    fedmeme(0, "sim %s --threads 1", arguments);
    fedmeme(0, "export 1 -o model");
    assert_ok(fm_trained_load(&model, "model", &check_error));
    return model;
}

static fm_trained *train_on_table(const char *settings)
{
    FM_OWNED(fm_buffer) csv = {0};
    fm_buffer_print(&csv, "age,ward,pulse,fate\n");
    for (size_t i = 0; i < 60; i++)
        fm_buffer_print(&csv, "%zu,%s,%zu,%zu\n", 20 + i, i % 3 ? "north" : "7", 60 + i * 7 % 31,
                        i / 20);
    write_text("table.csv", fm_buffer_text(&csv));
    write_text("table.json", "{\"data\": {\"source\": \"table.csv\", \"label\": \"fate\", "
                             "\"missing\": [\"?\", \"-99\"]}, \"model\": \"linear\", "
                             "\"nodes\": 2, \"rounds\": 2}");
    return train(fm_phrase_of("table.json %s", settings).text);
}

static void assert_as_program(const fm_answers *answers, size_t outputs, const char *arguments)
{
    const char *at = strchr(output_of(fedmeme(0, "predict model %s", arguments)), '\n');
    for (size_t i = 0; i < answers->rows * outputs; i++) {
        char *end;
        assert_near(answers->values[i], strtof(at + 1, &end), 0);
        at = end;
    }
    assert_string_equal(at, "\n");
}

TEST(pixels_get_the_programs_probabilities_over_several_batches)
{
    enum {
        ROWS = 700,
        IDX_HEADER = 16
    };
    FM_OWNED(fm_trained) *model = train("small.json --set data.normalize={'mean':0.3,'std':0.5}");
    const fm_signature *signature = fm_trained_signature(model);
    assert_true(signature->takes_pixels && !signature->column_names);
    assert_true(signature->channels == 1 && signature->height == 8 && signature->row_size == 64);
    assert_string_equal(signature->class_names[3], "3");

    const fm_answers *answers;
    FM_OWNED(fm_buffer) file = {0};
    write_quarters("more", 4, ROWS);
    assert_ok(fm_file_read(&file, "more/t10k-images-idx3-ubyte", SIZE_MAX, &check_error));
    const uint8_t *pixels = (const uint8_t *)file.data + IDX_HEADER;
    assert_ok(fm_trained_predict_pixels(&answers, model, pixels, ROWS, 64, &check_error));
    assert_as_program(answers, 4, "more --give probabilities");

    const char *labels = strchr(output_of(fedmeme(0, "predict model more")), '\n') + 1;
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(*signature->class_names[answers->classes[row]], labels[2 * row]);

    assert_ok(fm_trained_predict_pixels(&answers, model, NULL, 0, 64, &check_error));
    assert_int_equal(answers->rows, 0);
    assert_refused(fm_trained_predict_pixels(&answers, model, pixels, 1, 63, &check_error),
                   "rows of 64 values, not 63");
    assert_refused(fm_trained_predict_numbers(&answers, model, (float[64]){0}, 1, 64, &check_error),
                   "call fm_trained_predict_pixels");
}

static const char *const header[] = {"pulse", "note", "ward", "age"};

TEST(cells_are_matched_by_name_and_read_as_in_a_file)
{
    static const char *const cells[] = {
        "71.5",  "a", "north", "30", /* as they were in training */
        "80",    "b", "7.0",   "?",  /* another spelling, and a word for missing */
        "-99.0", "c", "south", "45", /* a number for missing, and a new category */
        NULL,    "d", "",      "5e1",
    };
    write_text("new.csv", "pulse,note,ward,age\n71.5,a,north,30\n80,b,7.0,?\n-99.0,c,south,45\n"
                          ",d,,5e1\n");

    const fm_answers *answers;
    FM_OWNED(fm_trained) *model = train_on_table("");
    assert_string_equal(fm_trained_signature(model)->column_names[1], "ward");
    assert_ok(fm_trained_predict_cells(&answers, model, header, cells, 4, 4, &check_error));
    assert_int_equal(answers->unseen, 1);
    assert_as_program(answers, 3, "new.csv --give probabilities");
}

TEST(cells_that_do_not_fit_are_refused_by_place)
{
    static const char *const twice[] = {"pulse", "age", "ward", "age"};
    static const char *const comma[] = {"1,500", "", "north", "30"};
    static const char *const nearly[] = {"70", "", "North", "30"};

    const fm_answers *answers;
    FM_OWNED(fm_trained) *model = train_on_table("");
    assert_refused(fm_trained_predict_cells(&answers, model, header, comma, 1, 3, &check_error),
                   "lacks the column \"age\"");
    assert_refused(fm_trained_predict_cells(&answers, model, twice, comma, 1, 4, &check_error),
                   "\"age\" twice");
    assert_refused(fm_trained_predict_cells(&answers, model, header, comma, 1, 4, &check_error),
                   "row 1, column \"pulse\": \"1,500\" is not a plain number");
    assert_refused(fm_trained_predict_cells(&answers, model, header, nearly, 1, 4, &check_error),
                   "\"North\" is nearly \"north\"");
    assert_refused(fm_trained_predict_numbers(&answers, model, (float[3]){0}, 1, 3, &check_error),
                   "call fm_trained_predict_cells");
    assert_refused(fm_trained_load(&(fm_trained *){NULL}, "table.csv", &check_error), "table.csv");
}

TEST(numbers_get_a_label_in_its_own_units)
{
    static const float numbers[] = {30, 71.5F, NAN, 80, 1, INFINITY};
    write_text("new.csv", "age,pulse\n30,71.5\n,80\n");

    const fm_answers *answers;
    FM_OWNED(fm_trained) *model =
        train_on_table("--set data.task=regress --set data.ignore=['ward']");
    assert_ok(fm_trained_predict_numbers(&answers, model, numbers, 2, 2, &check_error));
    assert_null(fm_trained_signature(model)->class_names);
    assert_null(answers->classes);
    assert_as_program(answers, 1, "new.csv");
    assert_refused(fm_trained_predict_numbers(&answers, model, numbers, 3, 2, &check_error),
                   "value 2 of row 3 is not finite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(pixels_get_the_programs_probabilities_over_several_batches),
        sandboxed(cells_are_matched_by_name_and_read_as_in_a_file),
        sandboxed(cells_that_do_not_fit_are_refused_by_place),
        sandboxed(numbers_get_a_label_in_its_own_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
