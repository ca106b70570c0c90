#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

fm_phrase fm_phrase_of(const char *format, ...)
{
    fm_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

fm_phrase fm_text_count(size_t count)
{
    if (count < 1000)
        return fm_phrase_of("%zu", count);
    return fm_phrase_of("%s,%03zu", fm_text_count(count / 1000).text, count % 1000);
}

fm_phrase fm_text_amount(size_t count, const char *noun)
{
    const bool in_y = count != 1 && fm_text_ends_with(noun, "ry");
    const char *plural = in_y ? "ies" : fm_text_ends_with(noun, "s") ? "es" : "s";
    return fm_phrase_of("%s %.*s%s", fm_text_count(count).text, (int)strlen(noun) - in_y, noun,
                        count == 1 ? "" : plural);
}

fm_phrase fm_text_bytes(size_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    return fm_phrase_of("%.*f %s", unit > 0 && value < 100, value, units[unit]);
}

fm_phrase fm_text_seconds(double seconds)
{
    if (seconds < 59.95)
        return fm_phrase_of("%.*f s", seconds < 9.995 ? 2 : 1, seconds);

    const long whole = lround(seconds);
    if (whole < 3600)
        return fm_phrase_of("%ld min %02ld s", whole / 60, whole % 60);
    return fm_phrase_of("%ld h %02ld min", whole / 3600, whole / 60 % 60);
}

fm_phrase fm_text_figure(double value)
{
    if (value >= 1e9)
        return fm_phrase_of("%.4g", value);
    return fm_phrase_of(value >= 999.95 ? "%.0f" : "%#.4g", value);
}

bool fm_text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool fm_text_is_among(const char *text, const char *const *words,
                      int (*compare)(const char *, const char *))
{
    while (*words && compare(text, *words) != 0)
        words++;
    return *words != NULL;
}

bool fm_text_next_line(fm_text_line *line)
{
    const char *end = strchrnul(line->rest, '\n');
    *line = (fm_text_line){line->rest, (int)(end - line->rest), *end ? end + 1 : end};
    return *line->start != '\0';
}

/* Levenshtein's distance over the first letters of each name, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 64
    };
    const size_t a_length = strnlen(a, LONGEST);
    const size_t b_length = strnlen(b, LONGEST);

    size_t row[LONGEST + 1] = {0};
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;

    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            const bool differs = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            const size_t replaced = diagonal + differs;
            diagonal = row[j + 1];
            row[j + 1] = fm_min(replaced, fm_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

void fm_guess_offer(fm_guess *guess, const char *name)
{
    const size_t used = strlen(guess->known);
    snprintf(guess->known + used, sizeof guess->known - used, "%s%s", used ? ", " : "", name);

    /* "batch_size" is many edits from "batch", and still surely means it. */
    const bool overlaps = strlen(name) > 2 && strlen(guess->given) > 2 &&
                          (strcasestr(guess->given, name) || strcasestr(name, guess->given));
    const size_t edits = edit_distance(guess->given, name);
    const size_t distance = overlaps ? fm_min(edits, 2) : edits;

    if (!guess->nearest || distance < guess->distance) {
        guess->nearest = name;
        guess->distance = distance;
    }
}

void fm_guess_explain(const fm_guess *guess, const char *noun, fm_error *error)
{
    if (guess->nearest)
        fm_error_set(error, "unknown %s \"%.80s\"; did you mean \"%s\"? (known: %s)", noun,
                     guess->given, guess->nearest, guess->known);
    else
        fm_error_set(error, "unknown %s \"%.80s\"; there are none here", noun, guess->given);
}
