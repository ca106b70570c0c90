#include "cli/predictions.h"

#include "base/file.h"
#include "cli/escape.h"
#include "cli/print.h"
#include "data/locate.h"

#include <string.h>

typedef enum answer_kind {
    LABELS,
    PROBABILITIES,
    SCORES,
} answer_kind;

static fm_status parse_kind(answer_kind *kind, const char *word, fm_error *error)
{
    static const char *const words[] = {"labels", "probabilities", "scores"};
    fm_guess guess = {.given = word};
    for (*kind = LABELS; *kind <= SCORES; (*kind)++) {
        if (strcmp(words[*kind], word) == 0)
            return FM_OK;
        fm_guess_offer(&guess, words[*kind]);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, "choice");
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
    return FM_OK;
}

static void put_header(fm_buffer *csv, const fm_classes *classes, answer_kind kind)
{
    const bool by_class = kind != LABELS && classes->count > 0;
    for (size_t i = 0; i < (by_class ? classes->count : 1); i++) {
        fm_buffer_append(csv, ",", i > 0);
        fm_escape_csv(csv, by_class         ? fm_classes_names(classes)[i].text
                           : kind == LABELS ? "label"
                                            : "score");
    }
    fm_buffer_append(csv, "\n", 1);
}

/* Nine digits bring back any float exactly. */
static void put_row(fm_buffer *csv, const fm_output *answer, size_t row, const fm_classes *classes,
                    answer_kind kind)
{
    if (kind == LABELS && classes->count > 0) {
        fm_escape_csv(csv, fm_classes_names(classes)[fm_output_choice(answer, row)].text);
    } else {
        const float *values = kind == SCORES ? answer->logits : answer->probabilities;
        for (size_t i = 0; i < answer->classes; i++)
            fm_buffer_print(csv, "%s%.9g", i > 0 ? "," : "", values[i * answer->rows + row]);
    }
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
        fm_print_make_plain(origin->next);
        put_cell(csv, origin->next);
        origin->next += strlen(origin->next) + 1;
    }
}

static fm_status put_batch(fm_buffer *csv, const fm_output *answer, size_t first, origins *origin,
                           const fm_classes *classes, answer_kind kind, fm_error *error)
{
    for (size_t row = 0; row < answer->rows; row++) {
        FM_TRY(fm_predictor_check_answer(answer, row, first, error));
        put_origin(csv, origin);
        put_row(csv, answer, row, classes, kind);
    }
    return fm_buffer_check(csv, error);
}

/* False if nobody takes the output any more. Why is told when the program ends. */
static bool print_so_far(fm_buffer *csv)
{
    fm_print_csv(fm_buffer_text(csv));
    fm_buffer_clear(csv);
    return !ferror(stdout);
}

void fm_predictions_warn(const fm_predictor *predictor)
{
    fm_unseen unseen = fm_predictor_unseen(predictor);
    fm_print_make_plain(unseen.category.text);
    fm_print_make_plain(unseen.column.text);
    if (unseen.count > 0)
        fprintf(stderr,
                "Warning: the data has %s that the model has never seen and takes as missing, such "
                "as \"%s\" in the column \"%s\".\n",
                fm_text_amount(unseen.count, "category").text, unseen.category.text,
                unseen.column.text);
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
        return FM_REFUSE(error, "--give: this model regresses, and so has no probabilities");

    FM_OWNED(fm_data) *data = NULL;
    fm_predictor_keep(predictor, arguments->keep);
    FM_TRY(fm_predictor_load(&data, predictor, source, arguments->set, false, error));
    fm_predictions_warn(predictor);

    FM_OWNED(fm_buffer) csv = {0};
    origins origin = name_origins(&csv, data, arguments->keep);
    put_header(&csv, classes, kind);
    FM_TRY(fm_buffer_check(&csv, error));

    /* A file is written whole or not at all; standard output gets each batch as it comes. */
    for (size_t first = 0; (arguments->output || print_so_far(&csv)) && first < data->test.rows;) {
        const fm_output *answer = fm_predictor_answer(predictor, &data->test, first);
        FM_TRY(put_batch(&csv, answer, first, &origin, classes, kind, error));
        first += answer->rows;
    }
    return arguments->output ? fm_file_write(arguments->output, fm_buffer_bytes(&csv), error)
                             : FM_OK;
}
