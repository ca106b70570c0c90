#include "algorithms/routes/edges.h"

#include "data/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LAST_NODE = 1e9;
static const char BLANKS[] = " \t,;";

static fm_status add_edge(fm_buffer *edges, double from, double to, fm_error *error)
{
    if (from != floor(from) || to != floor(to) || fmin(from, to) < 1 || fmax(from, to) > LAST_NODE)
        return FM_REFUSE(error, "expected the numbers of two nodes, which count from 1");
    if (from == to)
        return FM_REFUSE(error, "node %.0f cannot be its own neighbour", from);

    fm_buffer_append(edges, &(fm_edge){(uint32_t)from, (uint32_t)to}, sizeof(fm_edge));
    return fm_buffer_check(edges, error);
}

static fm_status read_pairs(fm_buffer *edges, const json_t *pairs, fm_error *error)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const double to =
            json_array_size(pair) == 2 ? json_number_value(json_array_get(pair, 1)) : 0;
        FM_TRY_IN(add_edge(edges, json_number_value(json_array_get(pair, 0)), to, error), error,
                  "edge %zu", i + 1);
    }
    return FM_OK;
}

/* 0 where there is none. */
static double next_number(char **text)
{
    const double number = (double)strtoll(*text, text, 10);
    *text += strspn(*text, BLANKS);
    return number;
}

/* A "#" starts a comment, and a first line without digits is a header. */
static fm_status read_line(void *edges, fm_line line, fm_error *error)
{
    line.text[strcspn(line.text, "#")] = '\0';
    char *rest = line.text + strspn(line.text, BLANKS);
    if (!*rest || (line.number == 1 && !strpbrk(rest, "0123456789")))
        return FM_OK;

    const double from = next_number(&rest);
    const double to = next_number(&rest);
    return add_edge(edges, from, *rest ? 0 : to, error);
}

static fm_status read_edges(const fm_option *option, fm_reading *reading, json_t *value,
                            void *target)
{
    FM_OWNED(fm_buffer) edges = {0};
    if (json_is_array(value)) {
        FM_TRY(read_pairs(&edges, value, reading->error));
    } else if (json_is_string(value)) {
        const char *path;
        FM_TRY(fm_type_path.read(option, reading, value, &path));
        FM_TRY(fm_lines_visit(path, read_line, &edges, reading->error));
    } else {
        return fm_option_refuse(option, reading, value);
    }

    fm_edge *items;
    const size_t count = edges.size / sizeof *items;
    FM_TRY(FM_ARENA_NEW(items, count, reading->arena, reading->error));
    memcpy(items, fm_buffer_text(&edges), edges.size);
    *(fm_list *)target = (fm_list){count, items};
    return FM_OK;
}

static json_t *write_edges(const fm_option *option, const void *source)
{
    (void)option;
    const fm_list *list = source;
    const fm_edge *edges = list->items;

    FM_OWNED(json_t) *pairs = json_array();
    for (size_t i = 0; i < list->count; i++)
        if (json_array_append_new(pairs, json_pack("[ii]", (int)edges[i].from, (int)edges[i].to)) !=
            0)
            return NULL;
    return FM_MOVE(pairs);
}

static void describe_edges(const fm_option *option, fm_buffer *out)
{
    (void)option;
    fm_buffer_print(out, "a list of pairs of nodes, or a path");
}

const fm_type fm_type_edges = {read_edges, write_edges, describe_edges};
