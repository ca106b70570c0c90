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

typedef struct reading {
    fm_side_file *side;
    fm_status (*check)(double, fm_error *);
} reading;

static fm_status take_line(void *context, fm_line line, fm_error *error)
{
    const reading *r = context;
    while (line.length > 0 && strchr(" \t", line.text[line.length - 1]))
        line.text[--line.length] = '\0';
    const char *text = line.text + strspn(line.text, " \t");
    if (!*text)
        return FM_OK;

    double number;
    if (!fm_decimal_parse(&number, &(fm_decimals){.mark = '.'}, text) || strchr(text, ','))
        return FM_REFUSE(error, "expected one number, and not \"%.60s\"", text);
    FM_TRY(r->check(number, error));

    FM_PUT(&r->side->numbers, number);
    r->side->count++;
    return fm_buffer_check(&r->side->numbers, error);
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

    return fm_lines_visit(path, take_line, &(reading){side, check}, error);
}

void fm_side_file_cleanup(fm_side_file *side)
{
    fm_buffer_cleanup(&side->path);
    fm_buffer_cleanup(&side->numbers);
}
