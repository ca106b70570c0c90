#include "cli/predictions.h"

#include "base/file.h"
#include "cli/consulting.h"
#include "cli/escape.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "data/locate.h"

#include <string.h>

/* In the order of the choices of --give. */
typedef enum answer_kind {
    LABELS,
    PROBABILITIES,
    SCORES,
    LEAVES,
    CONTRIBUTIONS,
} answer_kind;

static fm_status parse_kind(answer_kind *kind, const char *word, fm_error *error)
{
    size_t place;
    FM_TRY(fm_flag_choose(&place, &fm_flag_give, word, "choice", error));
    *kind = (answer_kind)place;
    return FM_OK;
}

static fm_status check_output(const char *output, const char *source, fm_error *error)
{
    FM_OWNED(fm_location) inputs = {0};
    fm_error unused;
    if (fm_locate_source(&inputs, source, &unused) != FM_OK) {
        /* Its labels may be all that is missing, or it has yet to be fetched. */
        inputs.unlabelled = true;
        inputs.may_fetch = true;
        FM_TRY(fm_locate_source(&inputs, source, error));
    }

    if (fm_location_holds(&inputs, output))
        return FM_REFUSE(error, "%s is part of the data; write to another file", output);
    return fm_db_check_output(NULL, output, error);
}

static fm_question question_for(answer_kind kind)
{
    return kind == SCORES          ? FM_ASK_SCORES
           : kind == LEAVES        ? FM_ASK_LEAVES
           : kind == CONTRIBUTIONS ? FM_ASK_CONTRIBUTIONS
                                   : FM_ASK_VALUES;
}

/* Pixels go by LightGBM's names. With several outputs, the class comes first. */
static void name_contribution(fm_buffer *title, const fm_predictor *predictor, size_t index,
                              size_t width)
{
    const fm_columns *columns = fm_predictor_columns(predictor);
    const size_t each = fm_divide_up(width, fm_predictor_manner(predictor)->outputs);
    const size_t column = index % each;

    if (each < width)
        fm_buffer_print(
            title, "%s:", fm_classes_names(fm_predictor_classes(predictor))[index / each].text);
    if (column + 1 == each)
        fm_buffer_print(title, "(expected)");
    else if (columns->count > 0)
        fm_buffer_print(title, "%s", fm_columns_at(columns, column)->name.text);
    else
        fm_buffer_print(title, "Column_%zu", column);
}

static void put_header(fm_buffer *csv, const fm_predictor *predictor, answer_kind kind,
                       size_t width)
{
    const fm_classes *classes = fm_predictor_classes(predictor);
    const bool has_labels =
        kind == LABELS && fm_predictor_manner(predictor)->goal != FM_GOAL_RANKING;
    FM_OWNED(fm_buffer) title = {0};

    for (size_t i = 0; i < (kind == LABELS ? 1 : width); i++) {
        fm_buffer_clear(&title);
        if (kind == LEAVES)
            fm_buffer_print(&title, "tree_%zu", i);
        else if (kind == CONTRIBUTIONS)
            name_contribution(&title, predictor, i, width);
        else
            fm_buffer_print(&title, "%s",
                            has_labels  ? "label"
                            : width > 1 ? fm_classes_names(classes)[i].text
                                        : "score");

        csv->failed |= title.failed;
        fm_buffer_append(csv, ",", i > 0);
        fm_escape_csv(csv, fm_buffer_text(&title));
    }
    fm_buffer_append(csv, "\n", 1);
}

/* With many columns most contributions are 0, and printf would take most of the time. */
static void put_values(fm_buffer *csv, const double *values, size_t count, int digits)
{
    for (size_t i = 0; i < count; i++) {
        fm_buffer_append(csv, ",", i > 0);
        if (values[i] == 0)
            fm_buffer_append(csv, "0", 1);
        else
            fm_buffer_print(csv, "%.*g", digits, values[i]);
    }
}

static void put_row(fm_buffer *csv, const fm_reply *reply, size_t row, const fm_classes *classes,
                    answer_kind kind)
{
    if (kind == LABELS && classes->count > 0)
        fm_escape_csv(csv, fm_classes_names(classes)[reply->choices[row]].text);
    else
        put_values(csv, reply->values + row * reply->width, reply->width, reply->digits);
    fm_buffer_append(csv, "\n", 1);
}

/* What tells the rows apart: a picture's path, or the cells of --keep. */
typedef struct origins {
    char *next;
    size_t per_row;
} origins;

static void put_cell(fm_buffer *csv, const char *text)
{
    fm_escape_csv(csv, text);
    fm_buffer_append(csv, ",", 1);
}

/* Starts the header. */
static origins name_origins(fm_buffer *csv, const fm_data *data, fm_list keep)
{
    const bool are_files = keep.count == 0 && data->origins.data;
    if (are_files)
        put_cell(csv, "file");
    for (size_t i = 0; i < keep.count; i++)
        put_cell(csv, ((const char *const *)keep.items)[i]);
    return (origins){data->origins.data, are_files ? 1 : keep.count};
}

/* Starts a row. */
static void put_origin(fm_buffer *csv, origins *origin)
{
    for (size_t i = 0; i < origin->per_row; i++) {
        put_cell(csv, origin->next);
        origin->next += strlen(origin->next) + 1;
    }
}

/* False if nobody takes the output any more. Why is told when the program ends. */
static bool print_so_far(fm_buffer *csv)
{
    fm_print_csv(fm_buffer_text(csv));
    fm_buffer_clear(csv);
    return !ferror(stdout);
}

fm_status fm_predictions_write(fm_predictor *predictor, const char *source,
                               const fm_arguments *arguments, fm_error *error)
{
    answer_kind kind;
    FM_TRY_IN(parse_kind(&kind, arguments->give, error), error, "--give");
    if (arguments->output)
        FM_TRY(check_output(arguments->output, source, error));

    const fm_classes *classes = fm_predictor_classes(predictor);
    if (kind == PROBABILITIES && classes->count == 0)
        return FM_REFUSE(error, "--give: this model %s, and so has no probabilities",
                         fm_predictor_manner(predictor)->goal == FM_GOAL_RANKING ? "ranks"
                                                                                 : "regresses");
    size_t width;
    FM_TRY_IN(fm_predictor_pose(&width, predictor, question_for(kind), error), error, "--give");

    FM_OWNED(fm_data) *data = NULL;
    fm_predictor_keep(predictor, arguments->keep);
    FM_TRY(fm_predictor_load(&data, predictor, source, arguments->set, false, error));
    fm_consulted_warn(predictor);

    FM_OWNED(fm_buffer) csv = {0};
    origins origin = name_origins(&csv, data, arguments->keep);
    put_header(&csv, predictor, kind, width);
    FM_TRY(fm_buffer_check(&csv, error));

    /* A file is written whole or not at all; standard output gets each batch as it comes. */
    for (size_t first = 0; (arguments->output || print_so_far(&csv)) && first < data->test.rows;) {
        fm_reply reply;
        FM_TRY(fm_predictor_answer(&reply, predictor, &data->test, first, error));
        for (size_t row = 0; row < reply.rows; row++) {
            put_origin(&csv, &origin);
            put_row(&csv, &reply, row, classes, kind);
        }
        FM_TRY(fm_buffer_check(&csv, error));
        first += reply.rows;
    }
    return arguments->output ? fm_file_write(arguments->output, fm_buffer_bytes(&csv), error)
                             : FM_OK;
}
