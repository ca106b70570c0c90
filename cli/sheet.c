#include "cli/sheet.h"

#include "cli/escape.h"
#include "cli/print.h"

#include <string.h>

enum {
    GAP = 2,
    WIDEST_PADDED = 60, /* a longer cell does not widen its whole column */
    NARROWEST_RULE = 3,
};

typedef struct fm_sheet_column {
    size_t width;
    bool left;
    size_t title; /* in JSON: where it starts in `held` */
} column;

static bool ends_row(const fm_sheet *sheet, size_t cell)
{
    return (cell + 1) % sheet->columns == 0;
}

static fm_status print_line(fm_sheet *sheet, fm_error *error)
{
    FM_TRY(fm_buffer_check(&sheet->line, error));
    fputs(fm_buffer_text(&sheet->line), stdout);
    fm_buffer_clear(&sheet->line);
    return FM_OK;
}

static void repeat(fm_buffer *line, char mark, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fm_buffer_append(line, &mark, 1);
}

static void put_rule(fm_sheet *sheet)
{
    for (size_t i = 0; i < sheet->columns; i++) {
        fm_buffer_print(&sheet->line, "| ");
        repeat(&sheet->line, '-', sheet->layout[i].width - 1);
        fm_buffer_print(&sheet->line, sheet->layout[i].left ? "- " : ": ");
    }
    fm_buffer_print(&sheet->line, "|\n");
}

static void put_aligned(fm_sheet *sheet, const char *text)
{
    const size_t cell = sheet->printed++;
    const column *c = &sheet->layout[cell % sheet->columns];
    const size_t spare = c->width - fm_min(fm_escape_width(text), c->width);
    const bool markdown = sheet->style == FM_STYLE_MARKDOWN;

    if (markdown) {
        fm_buffer_append(&sheet->line, "| ", 2);
        repeat(&sheet->line, ' ', c->left ? 0 : spare);
        fm_buffer_append(&sheet->line, text, strlen(text));
        repeat(&sheet->line, ' ', 1 + (c->left ? spare : 0));
    } else if (*text) {
        repeat(&sheet->line, ' ', sheet->owed + (c->left ? 0 : spare));
        fm_buffer_append(&sheet->line, text, strlen(text));
        sheet->owed = GAP + (c->left ? spare : 0);
    } else {
        sheet->owed += GAP + spare;
    }

    if (ends_row(sheet, cell)) {
        fm_buffer_print(&sheet->line, markdown ? "|\n" : "\n");
        sheet->owed = 0;
    }
    if (markdown && sheet->printed == sheet->columns)
        put_rule(sheet);
}

static fm_status release_held(fm_sheet *sheet, fm_error *error)
{
    FM_TRY(fm_buffer_check(&sheet->held, error));
    for (const char *at = sheet->held.data; sheet->printed < sheet->cells; at += strlen(at) + 1)
        put_aligned(sheet, at);
    fm_buffer_clear(&sheet->held);
    return print_line(sheet, error);
}

static fm_status add_for_people(fm_sheet *sheet, size_t cell, fm_cell_kind kind, const char *text,
                                fm_error *error)
{
    const size_t start = sheet->held.size;
    if (sheet->style == FM_STYLE_MARKDOWN)
        fm_escape_markdown(&sheet->held, text);
    else
        fm_escape_plain(&sheet->held, text, SIZE_MAX);
    fm_buffer_append(&sheet->held, "", 1);
    FM_TRY(fm_buffer_check(&sheet->held, error));

    if (sheet->printed == 0) {
        column *c = &sheet->layout[cell % sheet->columns];
        const size_t width = fm_escape_width(fm_buffer_text(&sheet->held) + start);
        const size_t least = sheet->style == FM_STYLE_MARKDOWN ? NARROWEST_RULE : 0;
        c->width = fm_max(fm_max(c->width, least), fm_min(width, WIDEST_PADDED));
        c->left |= kind == FM_CELL_TEXT && cell >= sheet->columns;
    }

    const bool due = sheet->printed > 0 || sheet->held.size > sheet->most_held;
    return ends_row(sheet, cell) && due ? release_held(sheet, error) : FM_OK;
}

static fm_status add_csv(fm_sheet *sheet, size_t cell, fm_cell_kind kind, const char *text,
                         fm_error *error)
{
    if (kind == FM_CELL_TEXT)
        fm_escape_csv(&sheet->line, text);
    else if (kind == FM_CELL_NUMBER)
        fm_buffer_append(&sheet->line, text, strlen(text));
    fm_buffer_append(&sheet->line, ends_row(sheet, cell) ? "\n" : ",", 1);
    if (!ends_row(sheet, cell))
        return FM_OK;

    FM_TRY(fm_buffer_check(&sheet->line, error));
    fm_print_csv(fm_buffer_text(&sheet->line));
    fm_buffer_clear(&sheet->line);
    return FM_OK;
}

static fm_status add_json(fm_sheet *sheet, size_t cell, fm_cell_kind kind, const char *text,
                          fm_error *error)
{
    column *c = &sheet->layout[cell % sheet->columns];
    if (cell < sheet->columns) {
        c->title = sheet->held.size;
        fm_escape_json_text(&sheet->held, text);
        fm_buffer_append(&sheet->held, ": ", sizeof ": ");
        return fm_buffer_check(&sheet->held, error);
    }

    const char *joint = cell == sheet->columns ? "[{" : c == sheet->layout ? ", {" : ", ";
    const char *title = fm_buffer_text(&sheet->held) + c->title;
    const char *literal = kind == FM_CELL_NUMBER ? text : "null";
    fm_buffer_append(&sheet->line, joint, strlen(joint));
    fm_buffer_append(&sheet->line, title, strlen(title));
    if (kind == FM_CELL_TEXT)
        fm_escape_json_text(&sheet->line, text);
    else
        fm_buffer_append(&sheet->line, literal, strlen(literal));

    fm_buffer_append(&sheet->line, "}", ends_row(sheet, cell));
    return ends_row(sheet, cell) ? print_line(sheet, error) : FM_OK;
}

fm_status fm_sheet_add(fm_sheet *sheet, fm_cell_kind kind, const char *text, fm_error *error)
{
    FM_ASSERT(sheet->columns > 0);
    if (!sheet->layout)
        FM_TRY(FM_NEW(sheet->layout, sheet->columns, error));

    const size_t cell = sheet->cells++;
    return sheet->style == FM_STYLE_CSV    ? add_csv(sheet, cell, kind, text, error)
           : sheet->style == FM_STYLE_JSON ? add_json(sheet, cell, kind, text, error)
                                           : add_for_people(sheet, cell, kind, text, error);
}

fm_status fm_sheet_finish(fm_sheet *sheet, fm_error *error)
{
    if (sheet->style == FM_STYLE_JSON)
        puts(sheet->cells > sheet->columns ? "]" : "[]");
    return fm_style_is_for_people(sheet->style) ? release_held(sheet, error) : FM_OK;
}

void fm_sheet_cleanup(fm_sheet *sheet)
{
    fm_free(sheet->layout);
    fm_buffer_cleanup(&sheet->held);
    fm_buffer_cleanup(&sheet->line);
}
