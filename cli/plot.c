#include "cli/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LABEL_WIDTH = 9,
    CELLS = 70, /* across all panels, each with its axis and a gap */
    MOST_LINES = 16,
    MOST_CURVES = 4,
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
};

/* Past this ratio of the largest value to the least, the scale is logarithmic. */
static const double WIDE_RANGE = 100;

typedef struct plot {
    const fm_column *curves[MOST_CURVES];
    size_t panels;
    size_t width; /* of a panel, in cells */
    size_t lines;
    size_t first_round;
    size_t last_round;
    double low;
    double high;
    bool logarithmic;
    uint8_t cells[MOST_CURVES][MOST_LINES][CELLS];
} plot;

typedef struct dot {
    long x;
    long y; /* from the top */
} dot;

static void add_curve(plot *p, const json_t *rounds, const fm_column *curve)
{
    bool has_value = false;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const double value = fm_json_real(json_array_get(rounds, i), curve->key);
        has_value |= !isnan(value);
        p->low = fmin(p->low, value);
        p->high = fmax(p->high, value);
    }
    if (has_value)
        p->curves[p->panels++] = curve;
}

/* From 0 at the bottom to 1 at the top. A flat curve lies in the middle. */
static double height_of(const plot *p, double value)
{
    const double height = p->logarithmic ? log(value / p->low) / log(p->high / p->low)
                                         : (value - p->low) / (p->high - p->low);
    return isfinite(height) ? height : 0.5;
}

static dot place(const plot *p, size_t round, double value)
{
    const double along =
        (double)(round - p->first_round) / (double)(p->last_round - p->first_round);
    return (dot){lround(along * (double)(p->width * DOTS_ACROSS - 1)),
                 lround((1 - height_of(p, value)) * (double)(p->lines * DOTS_DOWN - 1))};
}

static void draw_line(plot *p, size_t panel, dot from, dot to)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};

    const size_t steps = fm_max((size_t)labs(to.x - from.x), (size_t)labs(to.y - from.y));
    for (size_t step = 0; step <= steps; step++) {
        const double share = steps > 0 ? (double)step / (double)steps : 0;
        const long x = from.x + lround(share * (double)(to.x - from.x));
        const long y = from.y + lround(share * (double)(to.y - from.y));
        p->cells[panel][y / DOTS_DOWN][x / DOTS_ACROSS] |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
    }
}

static void draw_curve(plot *p, size_t panel, const json_t *rounds)
{
    dot before = {-1, -1};
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *row = json_array_get(rounds, i);
        const double value = fm_json_real(row, p->curves[panel]->key);
        const size_t round = fm_json_count(row, "round");
        if (isnan(value) || round < p->first_round || round > p->last_round)
            continue;

        const dot next = place(p, round, value);
        draw_line(p, panel, before.x < 0 ? next : before, next);
        before = next;
    }
}

static void print_titles(const plot *p)
{
    printf("\n%*s", LABEL_WIDTH, "");
    for (size_t panel = 0; panel < p->panels; panel++) {
        const bool last = panel + 1 == p->panels;
        printf("  %-*s", last ? 0 : (int)p->width, p->curves[panel]->title);
    }
    printf("%s\n", p->logarithmic ? " (log scale)" : "");
}

static void print_line(const plot *p, size_t line)
{
    const bool labelled = line == 0 || line + 1 == p->lines;
    const fm_phrase label = fm_print_number(line == 0 ? p->high : p->low, p->curves[0]->format);
    printf("%*s", LABEL_WIDTH, labelled ? label.text : "");

    size_t owed = 0;
    for (size_t panel = 0; panel < p->panels; panel++) {
        printf("%*s %s", (int)owed, "", labelled ? "┤" : "│");
        owed = 0;
        for (size_t i = 0; i < p->width; i++) {
            /* U+2800 plus the dots, in UTF-8. */
            const uint8_t dots = p->cells[panel][line][i];
            if (dots)
                printf("%*s\xe2%c%c", (int)owed, "", 0xa0 | dots >> 6, 0x80 | (dots & 0x3f));
            owed = dots ? 0 : owed + 1;
        }
    }
    printf("\n");
}

static void print_axes(const plot *p)
{
    printf("%*s", LABEL_WIDTH, "");
    for (size_t panel = 0; panel < p->panels; panel++) {
        printf(" └");
        for (size_t i = 0; i < p->width; i++)
            printf("─");
    }

    const fm_phrase first = fm_phrase_of("%zu", p->first_round);
    printf("\n%*s", LABEL_WIDTH, "round");
    for (size_t panel = 0; panel < p->panels; panel++)
        printf("  %s%*zu", first.text, (int)p->width - (int)strlen(first.text), p->last_round);
    printf("\n");
}

void fm_plot_print(const json_t *rounds, const fm_column *curves, size_t count, size_t lines)
{
    FM_ASSERT(count <= MOST_CURVES && lines > 1 && lines <= MOST_LINES);
    plot p = {
        .lines = lines,
        .first_round = fm_json_count(json_array_get(rounds, 0), "round"),
        .last_round = fm_json_count(json_array_get(rounds, json_array_size(rounds) - 1), "round"),
        .low = NAN,
        .high = NAN,
    };
    for (size_t i = 0; i < count; i++)
        add_curve(&p, rounds, &curves[i]);
    if (p.panels == 0 || p.last_round <= p.first_round)
        return;

    p.width = CELLS / p.panels - 2;
    p.logarithmic = curves->format != FM_AS_PERCENT && p.low > 0 && p.high > WIDE_RANGE * p.low;
    for (size_t panel = 0; panel < p.panels; panel++)
        draw_curve(&p, panel, rounds);

    print_titles(&p);
    for (size_t line = 0; line < lines; line++)
        print_line(&p, line);
    print_axes(&p);
}
