#include "cli/escape.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static const uint32_t REPLACEMENT = 0xfffd;

/* Unicode's Bidi_Control, and the separators of lines and paragraphs that lie among them. */
static bool reorders(uint32_t code)
{
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

fm_character fm_escape_next(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const fm_character broken = {.length = 1, .code = REPLACEMENT};

    const unsigned char *at = (const unsigned char *)text;
    if (*at < 0x80)
        return (fm_character){1, *at, true, *at >= ' ' && *at != 0x7f};
    if (*at < 0xc0 || *at >= 0xf8)
        return broken;

    const size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    uint32_t code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return broken;
        code = code << 6 | (at[i] & 0x3fU);
    }

    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return broken;
    return (fm_character){length, code, true, code >= 0xa0 && !reorders(code)};
}

bool fm_escape_is_utf8(const char *text)
{
    for (fm_character c; *text; text += c.length) {
        c = fm_escape_next(text);
        if (!c.valid)
            return false;
    }
    return true;
}

/* The program stays in the C locale, for its numbers' sake, and there wcwidth knows only ASCII. */
static size_t columns_of(fm_character c)
{
    if (c.length == 1 || !c.harmless)
        return 1;

    static _Thread_local locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    const locale_t before = uselocale(unicode);
    const int columns = wcwidth((wchar_t)c.code);
    uselocale(before);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t fm_escape_width(const char *text)
{
    size_t width = 0;
    for (fm_character c; *text; text += c.length) {
        c = fm_escape_next(text);
        width += columns_of(c);
    }
    return width;
}

void fm_escape_plain(fm_buffer *out, const char *text, size_t width)
{
    const bool cut = fm_escape_width(text) > width;
    size_t used = cut ? strlen("...") : 0;

    for (fm_character c; *text; text += c.length) {
        c = fm_escape_next(text);
        used += columns_of(c);
        if (used > width)
            break;
        fm_buffer_append(out, c.harmless ? text : "?", c.harmless ? c.length : 1);
    }
    fm_buffer_append(out, "...", cut ? strlen("...") : 0);
}

static bool is_decimal(const char *text)
{
    char *end;
    (void)strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789+-.eE")];
}

static bool is_formula(const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    return *text == '\t' || *text == '\r' || (first && strchr("=+-@", first) && !is_decimal(text));
}

/*
 * Spaces at the ends are quoted since some readers would drop them; semicolons and tabs since some
 * would start a new cell there; and an empty text to tell it from no value.
 */
void fm_escape_csv(fm_buffer *out, const char *text)
{
    const bool quoted =
        !*text || strpbrk(text, ",;\t\"\r\n") || *text == ' ' || text[strlen(text) - 1] == ' ';
    fm_buffer_append(out, "\"", quoted);
    fm_buffer_append(out, "'", is_formula(text));
    for (const char *at = text; *at; at++)
        fm_buffer_append(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    fm_buffer_append(out, "\"", quoted);
}

void fm_escape_markdown(fm_buffer *out, const char *text)
{
    fm_character c;
    for (const char *at = text; *at; at += c.length) {
        c = fm_escape_next(at);
        const char *instead = *at == '<'                     ? "&lt;"
                              : *at == '>'                   ? "&gt;"
                              : *at == '&'                   ? "&amp;"
                              : *at == '\n'                  ? "<br>"
                              : *at == '\r' && at[1] == '\n' ? ""
                              : !c.harmless                  ? "?"
                                                             : NULL;

        /* Within a word, as in weight_decay, an underscore marks nothing up. */
        const bool inside =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        fm_buffer_append(out, "\\", strchr("\\|`*[]~$", *at) || (*at == '_' && !inside));
        fm_buffer_append(out, instead ? instead : at, instead ? strlen(instead) : c.length);
    }
}

static size_t ordinary_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\')
        length++;
    return length;
}

void fm_escape_json_text(fm_buffer *out, const char *text)
{
    fm_buffer_append(out, "\"", 1);
    for (;;) {
        const size_t ordinary = ordinary_length(text);
        fm_buffer_append(out, text, ordinary);
        text += ordinary;
        if (!*text)
            break;

        const fm_character c = fm_escape_next(text);
        if (*text == '"' || *text == '\\' || *text == '\n')
            fm_buffer_print(out, "\\%c", *text == '\n' ? 'n' : *text);
        else if (c.harmless)
            fm_buffer_append(out, text, c.length);
        else
            fm_buffer_print(out, "\\u%04x", c.code);
        text += c.length;
    }
    fm_buffer_append(out, "\"", 1);
}

static void put(fm_buffer *out, const char *text)
{
    fm_buffer_append(out, text, strlen(text));
}

void fm_escape_real(fm_buffer *out, double value)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (digits == 17 || strtod(text, NULL) == value)
            break;
    }
    put(out, text);
    put(out, isfinite(value) && !strpbrk(text, ".e") ? ".0" : "");
}

static void put_members(fm_buffer *out, const json_t *value)
{
    /* Jansson has no way to walk through an object that is const. */
    union {
        const json_t *given;
        json_t *walked;
    } object = {value};

    const char *joint = "";
    for (void *at = json_object_iter(object.walked); at;
         at = json_object_iter_next(object.walked, at)) {
        put(out, joint);
        fm_escape_json_text(out, json_object_iter_key(at));
        put(out, ": ");
        fm_escape_json(out, json_object_iter_value(at));
        joint = ", ";
    }
}

void fm_escape_json(fm_buffer *out, const json_t *value)
{
    if (!value) {
        out->failed = true;
    } else if (json_is_object(value)) {
        put(out, "{");
        put_members(out, value);
        put(out, "}");
    } else if (json_is_array(value)) {
        put(out, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            put(out, i > 0 ? ", " : "");
            fm_escape_json(out, json_array_get(value, i));
        }
        put(out, "]");
    } else if (json_is_string(value)) {
        fm_escape_json_text(out, json_string_value(value));
    } else if (json_is_real(value)) {
        fm_escape_real(out, json_real_value(value));
    } else if (json_is_integer(value)) {
        fm_buffer_print(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else {
        put(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
    }
}
