#include "cli/consulting.h"
#include "cli/parse.h"
#include "cli/predictions.h"

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_consulted) model = {0};
    FM_TRY(fm_consulted_open(&model, arguments, error));
    return fm_predictions_write(model.predictor, arguments->second_operand, arguments, error);
}

static const fm_flag keep_flag = {
    "--keep", .value = "COLUMN", STORED_IN(keep, another), .repeats = true,
    .help = "copy this column of a CSV file, such as an id, to the output; may repeat"};

static const fm_flag output_flag = {"--output", "-o", .value = "FILE", STORED_IN(output, outlet),
                                    .help = "the file to write, in place of standard output"};

const fm_command fm_command_predict = {
    .name = "predict",
    .operand = "[MODEL] DATA",
    .summary = "give a model's answer to each row, as CSV",
    .details =
        "Puts the rows of DATA to the file MODEL, which `fedmeme export` or LightGBM wrote, "
        "and prints CSV: a header, and a line for each row. Probabilities and scores have a "
        "column for each class, though trees give two classes one score. Pictures are named "
        "in a column of their own.\n\n"
        "DATA is a data set's name, a folder or a file, and needs no labels. If it has a "
        "test part, only that is used. A table's columns are matched by name, or for a model "
        "of LightGBM's whose names it lacks, by place. With --state, the model is a deployed "
        "node's own, from its latest run.",
    .examples = "  fedmeme predict global.safetensors new.csv --keep id\n"
                "  fedmeme predict global.safetensors fashion-mnist --give probabilities -o p.csv\n"
                "  fedmeme predict trees.txt new.csv --give contributions\n",
    .flags = (const fm_flag *const[]){&fm_flag_give, &keep_flag, &output_flag, &fm_flag_model_state,
                                      &fm_flag_set_reading, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
