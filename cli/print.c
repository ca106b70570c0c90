#include "cli/print.h"

#include "cli/escape.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_WIDTH = 100,
    LABEL_WIDTH = 13,
};

static void print_harmless(FILE *stream, const char *text, bool keep_lines)
{
    for (fm_character c; *text; text += c.length) {
        c = fm_escape_next(text);
        if (c.harmless || (keep_lines && *text == '\n'))
            fwrite(text, 1, c.length, stream);
        else
            fputc('?', stream);
    }
}

void fm_print_plain(FILE *stream, const char *text)
{
    print_harmless(stream, text, false);
}

void fm_print_make_plain(char *text)
{
    for (fm_character c; *text; text += c.length) {
        c = fm_escape_next(text);
        if (!c.harmless)
            memset(text, '?', c.length);
    }
}

void fm_print_csv(const char *lines)
{
    /* Asked once, since this may be called for each of a million rows. */
    static _Thread_local int terminal = -1;
    if (terminal < 0)
        terminal = isatty(STDOUT_FILENO);

    if (terminal)
        print_harmless(stdout, lines, true);
    else
        fputs(lines, stdout);
}

void fm_print_wrapped(const char *text, size_t indent)
{
    for (size_t column = indent; *text;) {
        const size_t length = strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }

        column += (size_t)printf("%s%.*s", column > indent ? " " : "", (int)length, text);
        text += length;
        if (*text == '\n') {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    printf("\n");
}

void fm_print_fact(FILE *stream, const char *label, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fprintf(stream, "  %-*s ", LABEL_WIDTH, label);
    fm_print_plain(stream, text);
    fputc('\n', stream);
}

fm_status fm_print_json(const json_t *value, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_escape_json(&text, value);
    FM_TRY(fm_buffer_check(&text, error));
    puts(text.data);
    return FM_OK;
}

fm_phrase fm_print_percent(double share)
{
    return isfinite(share) ? fm_phrase_of("%.2f%%", 100 * share) : fm_phrase_of("-");
}

void fm_print_quoted(fm_buffer *out, const char *word)
{
    static const char safe[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+./";
    const char *quote = word[strspn(word, safe)] ? "'" : "";

    fm_buffer_print(out, "%s", quote);
    for (const char *at = word; *at; at++)
        fm_buffer_append(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    fm_buffer_print(out, "%s", quote);
}
