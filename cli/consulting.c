#include "cli/consulting.h"

#include "base/file.h"
#include "cli/parse.h"
#include "cli/print.h"

const fm_flag fm_flag_set_reading = {
    "--set", .value = "KEY=VALUE", STORED_IN(set, another), .repeats = true,
    .help =
        "say how to read DATA, with a key under `data` such as data.csv.header=false; may repeat"};

void fm_consulted_cleanup(fm_consulted *model)
{
    fm_predictor_destroy(model->predictor);
    fm_saved_cleanup(&model->saved);
    fm_model_file_cleanup(&model->file);
}

fm_status fm_consulted_read(fm_model_file *file, const char *path, fm_error *error)
{
    if (*path && !path[strspn(path, "0123456789")] && !fm_file_exists(path))
        return FM_REFUSE(error, "MODEL is a file; `fedmeme export %s -o FILE` writes that run's",
                         path);
    return fm_model_file_read(file, path, error);
}

fm_status fm_consulted_open(fm_consulted *model, const fm_arguments *arguments, fm_error *error)
{
    const char *path = arguments->operand;
    if (!path == !arguments->state)
        return FM_REFUSE(error, "give DATA, and either a MODEL file before it or --state DIR");

    if (!path) {
        FM_TRY(fm_saved_open(&model->saved, 0, arguments, error));
        if (arguments->output)
            FM_TRY(fm_db_check_output(model->saved.db, arguments->output, error));
        return fm_predictor_create(&model->predictor, model->saved.model.learnt, error);
    }

    if (arguments->output && fm_file_same(arguments->output, path))
        return FM_REFUSE(error, "%s is the model; write to another file", arguments->output);
    FM_TRY(fm_consulted_read(&model->file, path, error));
    FM_TRY_IN(fm_predictor_create(&model->predictor, fm_model_file_learnt(&model->file), error),
              error, "%s", path);
    return FM_OK;
}

void fm_consulted_warn(const fm_predictor *predictor)
{
    fm_phrase label = fm_predictor_latest(predictor)->assumed_label;
    fm_print_make_plain(label.text);
    if (*label.text)
        fprintf(stderr,
                "Note: the columns go by their places, and column %s is taken for the label, as "
                "LightGBM does; to name another, use --set data.label=N.\n",
                label.text);

    fm_phrase weight = fm_predictor_latest(predictor)->missing_weight;
    fm_print_make_plain(weight.text);
    if (*weight.text)
        fprintf(stderr, "Note: the data lacks the weights \"%s\", so all rows count the same.\n",
                weight.text);

    fm_unseen unseen = fm_predictor_latest(predictor)->unseen;
    fm_print_make_plain(unseen.category.text);
    fm_print_make_plain(unseen.column.text);
    if (unseen.count > 0)
        fprintf(stderr,
                "Warning: the data has %s that the model has never seen and takes as missing, such "
                "as \"%s\" in the column \"%s\".\n",
                fm_text_amount(unseen.count, "category").text, unseen.category.text,
                unseen.column.text);
}
