#include "cli/command.h"
#include "cli/escape.h"
#include "cli/signals.h"
#include "records/inquiry.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_HELD = 1 << 20, /* bytes of the first rows, which decide the widths of a table */
    LONGEST_BLOB = 32,   /* that people are shown */
};

static void write_real(fm_buffer *cell, double value, fm_style style)
{
    if (isinf(value) && style == FM_STYLE_JSON)
        fm_buffer_print(cell, "%s9e999", value < 0 ? "-" : "");
    else if (fm_style_is_for_people(style))
        fm_buffer_print(cell, fabs(value) >= 1e6 && fabs(value) < 1e15 ? "%.0f" : "%.6g", value);
    else
        fm_escape_real(cell, value);
}

static void write_blob(fm_buffer *cell, fm_bytes blob, fm_style style)
{
    static const char digits[] = "0123456789abcdef";
    if (fm_style_is_for_people(style) && blob.size > LONGEST_BLOB) {
        fm_buffer_print(cell, "(%s)", fm_text_bytes(blob.size).text);
        return;
    }

    const uint8_t *bytes = blob.data;
    for (size_t i = 0; i < blob.size; i++)
        fm_buffer_append(cell, (const char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
}

/* A zero byte would end the cell early, so it becomes the replacement character. */
static void write_text(fm_buffer *cell, fm_bytes text)
{
    const char *end = (const char *)text.data + text.size;
    for (const char *at = text.data; at <= end; at += strlen(at) + 1)
        fm_buffer_print(cell, "%s%s", at == text.data ? "" : "\xef\xbf\xbd", at);
}

static fm_cell_kind write_datum(fm_buffer *cell, fm_datum datum, fm_style style)
{
    switch (datum.type) {
    case FM_DATUM_INTEGER:
        fm_buffer_print(cell, "%" PRId64, datum.integer);
        return FM_CELL_NUMBER;
    case FM_DATUM_REAL:
        write_real(cell, datum.real, style);
        return FM_CELL_NUMBER;
    case FM_DATUM_TEXT:
        write_text(cell, datum.bytes);
        return FM_CELL_TEXT;
    case FM_DATUM_BLOB:
        write_blob(cell, datum.bytes, style);
        return FM_CELL_TEXT;
    default:
        fm_buffer_print(cell, "-");
        return FM_CELL_NOTHING;
    }
}

static fm_status add_titles(fm_sheet *sheet, const fm_inquiry *inquiry, fm_error *error)
{
    for (size_t i = 0; i < sheet->columns; i++) {
        const char *title = fm_inquiry_title(inquiry, i);
        for (size_t j = 0; j < i && sheet->style == FM_STYLE_JSON; j++)
            if (strcmp(title, fm_inquiry_title(inquiry, j)) == 0)
                return FM_REFUSE(
                    error, "two columns are called \"%s\"; for JSON, rename one with AS", title);
        FM_TRY(fm_sheet_add(sheet, FM_CELL_TEXT, title, error));
    }
    return FM_OK;
}

static fm_status add_row(fm_sheet *sheet, fm_buffer *cell, const fm_inquiry *inquiry,
                         fm_error *error)
{
    for (size_t i = 0; i < sheet->columns; i++) {
        fm_buffer_clear(cell);
        const fm_cell_kind kind = write_datum(cell, fm_inquiry_datum(inquiry, i), sheet->style);
        FM_TRY(fm_buffer_check(cell, error));
        FM_TRY(fm_sheet_add(sheet, kind, fm_buffer_text(cell), error));
    }
    return FM_OK;
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_inquiry) *inquiry = NULL;
    FM_TRY(
        fm_inquiry_create(&inquiry, arguments->db, arguments->operand, fm_signals_catch(), error));

    /* A statement that fails at once has then printed nothing. */
    bool has_row;
    FM_TRY(fm_inquiry_step(&has_row, inquiry, error));

    FM_OWNED(fm_sheet) sheet = {fm_arguments_style(arguments), fm_inquiry_columns(inquiry),
                                .most_held = MOST_HELD};
    FM_OWNED(fm_buffer) cell = {0};
    FM_TRY(add_titles(&sheet, inquiry, error));
    while (has_row && !ferror(stdout)) {
        FM_TRY(add_row(&sheet, &cell, inquiry, error));
        FM_TRY(fm_inquiry_step(&has_row, inquiry, error));
    }
    return fm_sheet_finish(&sheet, error);
}

const fm_command fm_command_runs_sql = {
    .name = "runs sql",
    .operand = "SQL",
    .summary = "query the records with SQL, which can only read",
    .details = "Prints the rows of one SQLite statement. It can change nothing, and open no other "
               "file. The main tables are runs, tags, rounds, curves and metrics; `SELECT sql FROM "
               "sqlite_schema` describes them all.\n\n"
               "A table and Markdown round to six digits. CSV and JSON are exact.",
    .examples = "  fedmeme runs sql \"SELECT id, name, global_accuracy FROM runs\"\n"
                "  fedmeme runs sql \"SELECT * FROM curves WHERE run_id = 1\" --format csv\n",
    .flags =
        (const fm_flag *const[]){&fm_flag_db, &fm_flag_format, &fm_flag_json, &fm_flag_help, NULL},
    .run = run,
};
