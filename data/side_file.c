#include "data/side_file.h"

#include "base/file.h"
#include "base/text.h"
#include "data/decimal.h"
#include "data/lines.h"

#include <string.h>

bool fm_is_side_file(const char *path)
{
    return fm_text_ends_with(path, FM_WEIGHT_SUFFIX) || fm_text_ends_with(path, FM_QUERY_SUFFIX);
}

static fm_status take_line(fm_side_file *side, fm_line line, fm_status (*check)(double, fm_error *),
                           fm_error *error)
{
    while (line.length > 0 && strchr(" \t", line.text[line.length - 1]))
        line.text[--line.length] = '\0';
    const char *text = line.text + strspn(line.text, " \t");
    if (!*text)
        return FM_OK;

    double number;
    if (!fm_decimal_parse(&number, &(fm_decimals){.mark = '.'}, text) || strchr(text, ','))
        return FM_REFUSE(error, "expected one number, and not \"%.60s\"", text);
    FM_TRY(check(number, error));

    fm_buffer_append(&side->numbers, &number, sizeof number);
    side->count++;
    return fm_buffer_check(&side->numbers, error);
}

fm_status fm_side_file_read(fm_side_file *side, const char *rows_path, const char *suffix,
                            fm_status (*check)(double, fm_error *), fm_error *error)
{
    fm_buffer_print(&side->path, "%s%s", rows_path, suffix);
    FM_TRY(fm_buffer_check(&side->path, error));
    const char *path = fm_buffer_text(&side->path);
    if (!fm_file_exists(path)) {
        fm_buffer_clear(&side->path);
        return FM_OK;
    }

    FM_OWNED(fm_lines) *lines = NULL;
    FM_TRY(fm_lines_create(&lines, path, error));
    for (;;) {
        fm_line line;
        FM_TRY(fm_lines_next(&line, lines, error));
        if (!line.text)
            return FM_OK;
        FM_TRY_IN(take_line(side, line, check, error), error, "%s, line %zu", path, line.number);
    }
}

void fm_side_file_cleanup(fm_side_file *side)
{
    fm_buffer_cleanup(&side->path);
    fm_buffer_cleanup(&side->numbers);
}
