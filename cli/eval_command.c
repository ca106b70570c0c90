#include "algorithms/appraisal.h"
#include "cli/consulting.h"
#include "cli/print.h"
#include "cli/table.h"

static const fm_column class_columns[] = {
    {"class", "class", FM_AS_NAME},          {"rows", "rows", FM_AS_COUNT},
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

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    const char *source = arguments->second_operand;
    FM_OWNED(fm_consulted) model = {0};
    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(fm_consulted_open(&model, arguments, error));
    FM_TRY(fm_predictor_load(&data, model.predictor, source, arguments->set, true, error));
    if (data->test.rows == 0)
        return FM_REFUSE(error, "%s has no rows to score the model on", source);
    fm_consulted_warn(model.predictor);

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
                                      &fm_flag_set_reading, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
