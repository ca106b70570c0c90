#include "data/decimal.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    POINT,
    COMMA,
    MOST_DIGITS = 19, /* that 64 bits always hold */
};

static const char DIGITS[] = "0123456789";

/* A number taken apart. */
typedef struct numeral {
    bool negative;
    uint64_t digits; /* of no use if there are over MOST_DIGITS */
    size_t before;   /* digits before the mark */
    size_t after;
    const char *mark; /* NULL if there is none */
    long exponent;
    bool has_exponent;
} numeral;

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static size_t scan_digits(uint64_t *digits, const char *text)
{
    size_t count = 0;
    uint64_t value = *digits;
    for (; is_digit(text[count]); count++)
        value = 10 * value + (uint64_t)(text[count] - '0');
    *digits = value;
    return count;
}

static inline __attribute__((always_inline)) bool scan(numeral *n, const char *at)
{
    *n = (numeral){.negative = *at == '-'};
    at += *at == '-' || *at == '+';
    at += n->before = scan_digits(&n->digits, at);
    if (*at == '.' || *at == ',') {
        n->mark = at++;
        at += n->after = scan_digits(&n->digits, at);
    }

    if (*at == 'e' || *at == 'E') {
        const bool down = at[1] == '-';
        at += 1 + (down || at[1] == '+');
        uint64_t size = 0;
        const size_t count = scan_digits(&size, at);
        if (count == 0 || count > 4)
            return false;
        at += count;
        n->exponent = down ? -(long)size : (long)size;
        n->has_exponent = true;
    }
    return *at == '\0' && n->before + n->after > 0;
}

/* NaN if it is too long. */
static double ask_strtod(const char *text)
{
    char copy[512];
    if (strlen(text) >= sizeof copy)
        return NAN;

    memcpy(copy, text, strlen(text) + 1);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    return strtod(copy, NULL);
}

/* Clinger's fast path (1990): a product or quotient of two exact numbers is rounded only once. */
static double value_of(const numeral *n, const char *text)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

    const long power = n->exponent - (long)n->after;
    const size_t size = (size_t)labs(power);
    if (n->before + n->after > MOST_DIGITS || size >= FM_COUNT(tens))
        return ask_strtod(text);

    double value;
    if (n->digits < (uint64_t)1 << 53) {
        const double digits = (double)(int64_t)n->digits;
        value = power > 0 ? digits * tens[size] : digits / tens[size];
    } else {
        const long double digits = (long double)n->digits;
        value = (double)(power > 0 ? digits * tens[size] : digits / tens[size]);
    }
    return value * (1 - 2 * n->negative);
}

static void note_mark(fm_decimals *seen, const numeral *n, const char *text)
{
    /* Whether it stands where it would in a whole number from 1,000 to 999,999. */
    const bool may_group = n->after == 3 && n->before >= 1 && n->before <= 3 && !n->has_exponent &&
                           *(n->mark - n->before) != '0';

    fm_phrase *example = &(may_group ? seen->doubtful : seen->sure)[*n->mark == ','];
    if (!*example->text) {
        *example = fm_phrase_of("%s", text);
        seen->has_doubts |= may_group;
    }
}

/* The length of what parts thousands at `at`, or 0: the other mark, a space or an apostrophe. */
static size_t grouping_at(const char *at, char mark)
{
    const char *const partings[] = {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f"};
    for (size_t i = 0; i < FM_COUNT(partings); i++) {
        const size_t length = strlen(partings[i]);
        if (strncmp(at, partings[i], length) == 0 && strspn(at + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

/* Drops what parts thousands. False if nothing does. */
static bool ungroup(fm_phrase *plain, const char *text, char mark)
{
    const size_t sign = *text == '-' || *text == '+';
    const size_t lead = strspn(text + sign, DIGITS);
    if (lead < 1 || lead > 3 || text[sign] == '0' || strlen(text) >= sizeof plain->text)
        return false;

    const char *at = text + sign + lead;
    char *to = mempcpy(plain->text, text, sign + lead);
    for (size_t length; (length = grouping_at(at, mark)) > 0; at += length + 3)
        to = mempcpy(to, at + length, 3);
    memcpy(to, at, strlen(at) + 1);
    return at > text + sign + lead;
}

static bool parse_grouped(double *number, fm_decimals *seen, const char *text)
{
    fm_phrase plain;
    return ungroup(&plain, text, seen->mark) && fm_decimal_parse(number, seen, plain.text);
}

bool fm_decimal_parse(double *number, fm_decimals *seen, const char *text)
{
    numeral n;
    if (!scan(&n, text) || (seen->mark && n.mark && *n.mark != seen->mark))
        return seen->mark && parse_grouped(number, seen, text);

    if (n.mark && !seen->mark)
        note_mark(seen, &n, text);
    *number = value_of(&n, text);
    return isfinite(*number);
}

fm_status fm_decimals_check(const fm_decimals *seen, fm_error *error)
{
    static const char *const marks[] = {[POINT] = "point", [COMMA] = "comma"};
    for (size_t mark = POINT; mark <= COMMA; mark++) {
        const char *text = seen->doubtful[mark].text;
        const char *other = seen->sure[!mark].text;
        const bool needs_support = mark == COMMA || seen->doubts_points;
        if (!*text || (!*other && (*seen->sure[mark].text || !needs_support)))
            continue;

        double number = 0;
        fm_decimal_parse(&number, &(fm_decimals){0}, text);
        const fm_phrase advice = seen->key
                                     ? fm_phrase_of("set %s to \"point\" or \"comma\"", seen->key)
                                     : fm_phrase_of("write %.4f or %.0f", number, number * 1000);
        if (*other)
            return FM_REFUSE(error,
                             "\"%s\" has a decimal %s, so the %s in \"%s\" may mark thousands; %s",
                             other, marks[!mark], marks[mark], text, advice.text);
        return FM_REFUSE(error, "the %s in \"%s\" may mark decimals or thousands; %s", marks[mark],
                         text, advice.text);
    }
    return FM_OK;
}

fm_status fm_decimal_read(double *number, fm_decimals *seen, const char *text, fm_error *error)
{
    if (!fm_decimal_parse(number, seen, text))
        return FM_REFUSE(error, "expected a plain number, such as 1200 or 0.5, not \"%.60s\"",
                         text);
    return fm_decimals_check(seen, error);
}

/* Past any of `pieces`, which ends with NULL, in any order and number. */
static const char *skip_pieces(const char *at, const char *const *pieces)
{
    for (const char *const *piece = pieces; *piece;) {
        const bool found = strncmp(at, *piece, strlen(*piece)) == 0;
        at += found ? strlen(*piece) : 0;
        piece = found ? pieces : piece + 1;
    }
    return at;
}

bool fm_decimal_resembles(const char *text)
{
    static const char *const leads[] = {"+",      "-",      "\u2212", "(", "$",
                                        "\u20ac", "\u00a3", "\u00a5", " ", NULL};
    static const char *const partings[] = {".", ",", " ", "'", "\u00a0", "\u202f", NULL};

    numeral n;
    if (scan(&n, text))
        return true;

    const char *start = skip_pieces(text, leads);
    const char *end = start;
    while (is_digit(*end))
        end = skip_pieces(end + strspn(end, DIGITS), partings);

    /* Not "10-19", "1st" or "65+", which are what categories are called. */
    const bool bare = start == text && end == start + strspn(start, DIGITS);
    return end > start && !strpbrk(end, DIGITS) && (!bare || *end == '%' || *end == '-');
}
