/*
 * A line for each node, and a cell for each bin, shaded by its share of the node's rows. A few bins
 * make a table, with their names above and the counts beside the shades. Many make a strip.
 */
#include "cli/heat_map.h"

#include "cli/print.h"
#include "cli/table.h"

#include <math.h>
#include <string.h>

enum {
    LINE_WIDTH = 100,
    MOST_TABLE_BINS = 12,
    TICK = 10, /* columns of the terminal */
};

/* Each reaches up to a part of the largest share on the map, so faint maps keep their contrast. */
static const struct {
    const char *glyph;
    double reach;
} shades[] = {{"·", 0.05}, {"░", 0.25}, {"▒", 0.5}, {"▓", 0.75}, {"█", 1}};

typedef struct heat_map {
    const json_t *nodes;
    const json_t *titles;
    size_t bins;
    double top;    /* the largest share */
    int digits;    /* of the largest count */
    size_t margin; /* the width of what stands before a table's cells */
} heat_map;

static size_t count_at(const json_t *node, size_t bin)
{
    return (size_t)json_integer_value(json_array_get(json_object_get(node, "counts"), bin));
}

static double share_at(const json_t *node, size_t bin)
{
    return (double)count_at(node, bin) / (double)fm_max(fm_json_count(node, "rows"), 1);
}

static const char *title_at(const heat_map *map, size_t bin)
{
    return json_string_value(json_array_get(map->titles, bin));
}

static heat_map measure(const json_t *spread)
{
    heat_map map = {json_object_get(spread, "listed"), .titles = json_object_get(spread, "bins")};
    map.bins = json_array_size(map.titles);

    size_t most = 0;
    size_t longest = 0;
    for (size_t i = 0; i < json_array_size(map.nodes); i++) {
        const json_t *node = json_array_get(map.nodes, i);
        longest = fm_max(longest, strlen(fm_json_string(node, "site")));
        for (size_t bin = 0; bin < map.bins; bin++) {
            map.top = fmax(map.top, share_at(node, bin));
            most = fm_max(most, count_at(node, bin));
        }
    }
    map.digits = snprintf(NULL, 0, "%zu", most);
    map.margin = strlen("node  rows ") + (longest > 0 ? fm_max(longest, strlen("site")) + 2 : 0);
    return map;
}

static const char *shade_at(const heat_map *map, const json_t *node, size_t bin)
{
    size_t shade = 0;
    while (shade + 1 < FM_COUNT(shades) && share_at(node, bin) > shades[shade].reach * map->top)
        shade++;
    return count_at(node, bin) > 0 ? shades[shade].glyph : " ";
}

static bool fits_as_table(const heat_map *map, bool named)
{
    size_t width = map->margin;
    for (size_t bin = 0; bin < map->bins; bin++)
        width += 2 + fm_max(named ? strlen(title_at(map, bin)) : 0, 2 + (size_t)map->digits);
    return map->bins <= MOST_TABLE_BINS && width <= LINE_WIDTH;
}

static json_t *table_row(const heat_map *map, json_t *node, const fm_phrase *keys)
{
    FM_OWNED(json_t) *row = json_copy(node);
    for (size_t bin = 0; bin < map->bins; bin++) {
        const char *shade = shade_at(map, node, bin);
        json_t *cell = json_sprintf("%s%s%*zu", shade, shade, map->digits, count_at(node, bin));
        if (json_object_set_new(row, keys[bin].text, cell) != 0)
            return NULL;
    }
    return FM_MOVE(row);
}

static fm_status print_table(const heat_map *map, bool named, fm_error *error)
{
    fm_column columns[3 + MOST_TABLE_BINS] = {
        {"node", "node", FM_AS_COUNT}, {"site", "site", FM_AS_NAME}, {"rows", "rows", FM_AS_COUNT}};
    fm_phrase keys[MOST_TABLE_BINS];
    for (size_t bin = 0; bin < map->bins; bin++) {
        keys[bin] = fm_phrase_of("#%zu", bin + 1);
        columns[3 + bin] =
            (fm_column){named ? title_at(map, bin) : keys[bin].text, keys[bin].text, FM_AS_TEXT};
    }

    FM_OWNED(json_t) *rows = json_array();
    for (size_t i = 0; i < json_array_size(map->nodes); i++)
        if (json_array_append_new(rows, table_row(map, json_array_get(map->nodes, i), keys)) != 0)
            return FM_FAIL(error, "out of memory");
    fm_print_table(rows, columns, 3 + map->bins);
    return FM_OK;
}

static void print_strip(const heat_map *map, size_t nodes, size_t classes)
{
    const size_t cell = map->bins * 2 <= FM_HEAT_MAP_BINS ? 2 : 1;
    const size_t per_bin = fm_max(fm_divide_up(classes, FM_HEAT_MAP_BINS), 1);
    const int node_width = (int)fm_max((size_t)snprintf(NULL, 0, "%zu", nodes), strlen("node"));
    const int rows_width = (int)fm_max((size_t)map->digits + 2, strlen("rows"));

    printf("%*s  %*s  ", node_width, "node", rows_width, "rows");
    for (size_t bin = 0; bin < map->bins; bin += TICK / cell)
        printf("#%-*zu", bin + TICK / cell < map->bins ? TICK - 1 : 0, bin * per_bin + 1);
    printf("\n");

    for (size_t i = 0; i < json_array_size(map->nodes); i++) {
        const json_t *node = json_array_get(map->nodes, i);
        printf("%*zu  %*zu |", node_width, fm_json_count(node, "node"), rows_width,
               fm_json_count(node, "rows"));
        for (size_t place = 0; place < map->bins * cell; place++)
            fputs(shade_at(map, node, place / cell), stdout);

        printf("|%s", *fm_json_string(node, "site") ? " " : "");
        fm_print_plain(stdout, fm_json_string(node, "site"));
        printf("\n");
    }
}

static void print_legend(const heat_map *map, bool named, size_t classes)
{
    printf("Share of a node's rows, up to:");
    for (size_t i = 0; i < FM_COUNT(shades); i++)
        printf("  %s %.3g%%", shades[i].glyph, 100 * shades[i].reach * map->top);
    printf("\n");

    if (!named && classes > 0)
        printf("#N is class N in sorted order%s.\n",
               classes > map->bins ? fm_phrase_of(", and a cell holds %zu classes",
                                                  fm_divide_up(classes, FM_HEAT_MAP_BINS))
                                         .text
                                   : "");
    for (size_t bin = 0; !named && classes == 0 && bin < map->bins; bin++)
        printf("#%zu %s%s", bin + 1, title_at(map, bin), bin + 1 < map->bins ? ", " : ".\n");
}

fm_status fm_heat_map_print(const json_t *spread, size_t classes, fm_error *error)
{
    heat_map map = measure(spread);
    const bool named = fits_as_table(&map, true);

    /* A space between a shade and its count, where there is room. */
    heat_map spaced = map;
    spaced.digits++;
    if (fits_as_table(&spaced, named))
        map = spaced;

    if (fits_as_table(&map, false))
        FM_TRY(print_table(&map, named, error));
    else
        print_strip(&map, fm_json_count(spread, "count"), classes);

    print_legend(&map, named, classes);
    return FM_OK;
}
