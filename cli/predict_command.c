/* The two commands that put a model file to use. */
#include "algorithms/appraisal.h"
#include "base/file.h"
#include "cli/parse.h"
#include "cli/predictions.h"
#include "cli/print.h"
#include "cli/saved.h"

/* A predictor, and whichever of the two its model came from. Starts as {0}. */
typedef struct opened {
    fm_model_file file;
    fm_saved saved;
    fm_predictor *predictor;
} opened;

static void opened_cleanup(opened *o)
{
    fm_predictor_destroy(o->predictor);
    fm_saved_cleanup(&o->saved);
    fm_model_file_cleanup(&o->file);
}

static fm_status open_model(opened *o, const fm_arguments *arguments, fm_error *error)
{
    const char *path = arguments->operand;
    if (!path == !arguments->state)
        return FM_REFUSE(error, "give DATA, and either a MODEL file before it or --state DIR");

    if (!path) {
        FM_TRY(fm_saved_open(&o->saved, 0, arguments, error));
        if (arguments->output && fm_db_owns_file(o->saved.db, arguments->output))
            return FM_REFUSE(error, "%s is part of the node's state; write to another file",
                             arguments->output);
        return fm_predictor_create(&o->predictor, o->saved.model.learnt, error);
    }

    if (arguments->output && fm_file_same(arguments->output, path))
        return FM_REFUSE(error, "%s is the model; write to another file", arguments->output);
    FM_TRY(fm_model_file_read(&o->file, path, error));
    FM_TRY_IN(fm_predictor_create(&o->predictor, fm_model_file_learnt(&o->file), error), error,
              "%s", path);
    return FM_OK;
}

static fm_status run_predict(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(opened) model = {0};
    FM_TRY(open_model(&model, arguments, error));
    return fm_predictions_write(model.predictor, arguments->second_operand, arguments, error);
}

static const fm_column class_columns[] = {
    {"class", "class", FM_AS_TEXT},          {"rows", "rows", FM_AS_COUNT},
    {"predicted", "predicted", FM_AS_COUNT}, {"precision", "precision", FM_AS_PERCENT},
    {"recall", "recall", FM_AS_PERCENT},
};

static const fm_column regression_columns[] = {
    {"rows", "rows", FM_AS_COUNT},
    {"RMSE", "rmse", FM_AS_FIGURE},
};

static const fm_column ranking_columns[] = {
    {"rows", "rows", FM_AS_COUNT},
    {"k", "k", FM_AS_COUNT},
    {"NDCG", "ndcg", FM_AS_LOSS},
};

/* The table alone: a line for each class, or without classes just one. */
static fm_status print_sheet(json_t *result, fm_style style, fm_error *error)
{
    const json_t *classes = json_object_get(result, "classes");
    if (json_array_size(classes) > 0)
        return fm_print_rows(classes, class_columns, FM_COUNT(class_columns), style, error);

    FM_OWNED(json_t) *rows = json_pack("[O]", result);
    if (fm_json_count(result, "k") > 0)
        return fm_print_rows(rows, ranking_columns, FM_COUNT(ranking_columns), style, error);
    return fm_print_rows(rows, regression_columns, FM_COUNT(regression_columns), style, error);
}

static void print_evaluation(const json_t *result)
{
    const fm_phrase rows = fm_text_amount(fm_json_count(result, "rows"), "row");
    if (fm_json_count(result, "k") > 0) {
        printf("NDCG@%zu %.4f on %s.\n", fm_json_count(result, "k"), fm_json_real(result, "ndcg"),
               rows.text);
        return;
    }
    if (json_array_size(json_object_get(result, "classes")) == 0) {
        printf("RMSE %.6g on %s.\n", fm_json_real(result, "rmse"), rows.text);
        return;
    }

    const double loss = fm_json_real(result, "loss");
    const double auc = fm_json_real(result, "auc");
    printf("Accuracy %s%s and loss %s on %s.\n\n",
           fm_print_percent(fm_json_real(result, "accuracy")).text,
           isnan(auc) ? "" : fm_phrase_of(", AUC %.4f", auc).text,
           isfinite(loss) ? fm_print_number(loss, FM_AS_LOSS).text : "not finite", rows.text);
    fm_print_table(json_object_get(result, "classes"), class_columns, FM_COUNT(class_columns));
}

static fm_status run_eval(const fm_arguments *arguments, fm_error *error)
{
    const char *source = arguments->second_operand;
    FM_OWNED(opened) model = {0};
    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(open_model(&model, arguments, error));
    FM_TRY(fm_predictor_load(&data, model.predictor, source, arguments->set, true, error));
    if (data->test.rows == 0)
        return FM_REFUSE(error, "%s has no rows to score the model on", source);
    fm_predictions_warn(model.predictor);

    FM_OWNED(json_t) *result = NULL;
    FM_TRY(fm_appraise(&result, model.predictor, &data->test, error));
    const fm_style style = fm_arguments_style(arguments);
    if (style == FM_STYLE_JSON)
        return fm_print_json(result, error);
    if (style != FM_STYLE_TABLE)
        return print_sheet(result, style, error);

    print_evaluation(result);
    return FM_OK;
}

static const fm_flag set_flag = {
    "--set", .value = "KEY=VALUE", STORED_IN(set, another), .repeats = true,
    .help =
        "say how to read DATA, with a key under `data` such as data.csv.header=false; may repeat"};

static const fm_flag keep_flag = {
    "--keep", .value = "COLUMN", STORED_IN(keep, another), .repeats = true,
    .help = "copy this column of a CSV file, such as an id, to the output; may repeat"};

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
    .flags =
        (const fm_flag *const[]){&fm_flag_give, &keep_flag, &fm_flag_output, &fm_flag_model_state,
                                 &set_flag, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run_predict,
};

const fm_command fm_command_eval = {
    .name = "eval",
    .operand = "[MODEL] DATA",
    .summary = "score a model on labelled rows, also by class",
    .details = "Scores the file MODEL, which `fedmeme export` or LightGBM wrote, on the rows of "
               "DATA: loss and accuracy, with two classes AUC, and for each class precision and "
               "recall; in regression RMSE; in ranking NDCG, of as many rows as --set eval.k says. "
               "Labels are matched to the model's classes by name.\n\n"
               "DATA is a data set's name, a folder or a file. If it has a test part, only that is "
               "used. With --state, the model is a deployed node's own, from its latest run.",
    .examples = "  fedmeme eval global.safetensors fashion-mnist\n"
                "  fedmeme eval node-3.safetensors shares/test.npz --json\n",
    .flags = (const fm_flag *const[]){&fm_flag_format, &fm_flag_json, &fm_flag_model_state,
                                      &set_flag, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run_eval,
};
