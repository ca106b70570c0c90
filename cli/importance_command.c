#include "cli/consulting.h"
#include "cli/print.h"
#include "cli/table.h"
#include "models/model_file.h"

#include <stdlib.h>

static const fm_column columns[] = {
    {"column", "column", FM_AS_NAME},
    {"splits", "splits", FM_AS_COUNT},
    {"gain", "gain", FM_AS_FIGURE},
    {"share of gain", "share", FM_AS_PERCENT},
};

static int most_gainful_first(const void *a, const void *b)
{
    const fm_importance *left = a;
    const fm_importance *right = b;
    const int order = fm_compare_doubles(&right->gain, &left->gain);
    return order != 0 ? order : fm_compare(left->column, right->column);
}

/* The notes spell a column's name as its table does. */
static json_t *write_rows(const fm_importance *importances, const fm_model_file *file)
{
    const fm_forest *forest = &file->forest;
    const json_t *described = json_object_get(file->notes.preprocessing, "columns");
    double total = 0;
    for (size_t i = 0; i < forest->columns; i++)
        total += importances[i].gain;

    FM_OWNED(json_t) *rows = json_array();
    for (size_t i = 0; i < forest->columns; i++) {
        const fm_importance one = importances[i];
        const char *name = fm_json_string(json_array_get(described, one.column), "name");
        json_t *row = json_pack("{so sI so so}", "column",
                                fm_json_text(*name ? name : forest->names[one.column]), "splits",
                                (json_int_t)one.splits, "gain", fm_json_number(one.gain), "share",
                                fm_json_number(total > 0 ? one.gain / total : NAN));
        if (json_array_append_new(rows, row) != 0)
            return NULL;
    }
    return FM_MOVE(rows);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_model_file) file = {0};
    FM_TRY(fm_consulted_read(&file, arguments->operand, error));
    if (file.network)
        return FM_REFUSE(error, "%s is a network, and only trees tell how important a column is",
                         arguments->operand);

    FM_OWNED_MEMORY fm_importance *importances = NULL;
    FM_TRY(FM_NEW(importances, file.forest.columns, error));
    fm_forest_weigh_columns(importances, &file.forest);
    qsort(importances, file.forest.columns, sizeof *importances, most_gainful_first);

    FM_OWNED(json_t) *rows = write_rows(importances, &file);
    if (!rows)
        return FM_FAIL(error, "out of memory");
    return fm_print_rows(rows, columns, FM_COUNT(columns), fm_arguments_style(arguments), error);
}

const fm_command fm_command_importance = {
    .name = "importance",
    .operand = "MODEL",
    .summary = "show how much a model's trees use each column",
    .details = "Lists the columns of the trees in MODEL, which `fedmeme export` or LightGBM wrote, "
               "with the number of splits on each and the sum of what those gained in training. "
               "The column that gained most comes first.",
    .examples = "  fedmeme importance trees.txt\n"
                "  fedmeme importance trees.txt --format csv\n",
    .flags = (const fm_flag *const[]){&fm_flag_format, &fm_flag_json, &fm_flag_help, NULL},
    .run = run,
};
