#include "cli/comparison.h"

#include "cli/means.h"

#include <string.h>

static const fm_column run_columns[] = {
    {"run", "run", FM_AS_COUNT},
    {"name", "name", FM_AS_TEXT},
    {"status", "status", FM_AS_TEXT},
    {"seed", "seed", FM_AS_COUNT},
    {"rounds done", "rounds_done", FM_AS_COUNT},
};

static const fm_column mean_columns[] = {
    {"runs", "runs", FM_AS_TEXT},
    {"seeds", "seeds", FM_AS_COUNT},
    {"failed", "failed", FM_AS_COUNT},
    {"unfinished", "unfinished", FM_AS_COUNT},
};

/* What the scores leave out. */
static const fm_column omission_columns[] = {
    {"diverged nodes", "diverged_nodes", FM_AS_COUNT},
    {"rejected", "rejections", FM_AS_COUNT},
};

static const fm_column name_column = {"name", "name", FM_AS_TEXT};
static const fm_column reached_column = {"reached target", "reached", FM_AS_COUNT};

static void add_column(fm_buffer *columns, fm_column column)
{
    fm_buffer_append(columns, &column, sizeof column);
}

/* In the order in which the keys first appear. They are borrowed from `rows`. */
static void add_setting_columns(fm_buffer *columns, const json_t *rows)
{
    FM_OWNED(json_t) *seen = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *settings = json_object_get(json_array_get(rows, i), "settings");
        for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
            const char *key = json_object_iter_key(at);
            if (!json_object_get(seen, key))
                add_column(columns, (fm_column){key, key, FM_AS_SETTING});
            columns->failed |= json_object_set(seen, key, json_true()) != 0;
        }
    }
}

/* People get no spread of what a whole run cost: the table is wide enough. */
static void add_measure_columns(fm_buffer *columns, const fm_arguments *arguments, bool spreads)
{
    const bool for_people = fm_style_is_for_people(fm_arguments_style(arguments));
    for (const fm_measure *m = fm_measures; m->spread; m++) {
        const bool is_cost = m->column.format == FM_AS_SECONDS || m->column.format == FM_AS_BYTES;
        add_column(columns, m->column);
        if (spreads && !(is_cost && for_people))
            add_column(columns, (fm_column){m->spread, m->spread, FM_AS_SPREAD});
    }
    if (!arguments->target.given)
        return;

    add_column(columns, reached_column);
    for (const fm_measure *m = fm_target_costs; m->spread; m++) {
        add_column(columns, m->column);
        if (spreads)
            add_column(columns, (fm_column){m->spread, m->spread, FM_AS_SPREAD});
    }
}

static fm_status print(const json_t *rows, const fm_buffer *columns, const fm_arguments *arguments,
                       fm_error *error)
{
    FM_TRY(fm_buffer_check(columns, error));
    return fm_print_rows(rows, columns->data, columns->size / sizeof(fm_column),
                         fm_arguments_style(arguments), error);
}

static bool all_agree(const json_t *rows, const char *key)
{
    const json_t *first = json_object_get(json_array_get(rows, 0), key);
    for (size_t i = 1; i < json_array_size(rows); i++)
        if (!json_equal(first, json_object_get(json_array_get(rows, i), key)))
            return false;
    return true;
}

/* People need none that is 0 throughout. */
static void add_count_columns(fm_buffer *columns, const fm_column *counts, size_t count,
                              const json_t *rows, bool for_people)
{
    for (const fm_column *c = counts; c < counts + count; c++) {
        const json_t *first = json_object_get(json_array_get(rows, 0), c->key);
        const bool all_zero =
            json_is_integer(first) && json_integer_value(first) == 0 && all_agree(rows, c->key);
        if (!for_people || !all_zero)
            add_column(columns, *c);
    }
}

/* People need no column that says the same of all runs, unless it is that they are unfinished. */
static bool tells_people(const json_t *rows, const char *key)
{
    const bool finished =
        all_agree(rows, "status") && fm_result_has_status(json_array_get(rows, 0), "finished");
    if (strcmp(key, "status") == 0 || strcmp(key, "rounds_done") == 0)
        return !finished;
    return strcmp(key, "run") == 0 || !all_agree(rows, key);
}

fm_status fm_comparison_print_runs(json_t *rows, const fm_arguments *arguments, fm_error *error)
{
    const bool for_people = fm_style_is_for_people(fm_arguments_style(arguments));
    FM_OWNED(fm_buffer) columns = {0};
    for (size_t i = 0; i < FM_COUNT(run_columns); i++)
        if (!for_people || tells_people(rows, run_columns[i].key))
            add_column(&columns, run_columns[i]);

    add_setting_columns(&columns, rows);
    add_measure_columns(&columns, arguments, false);
    add_count_columns(&columns, omission_columns, FM_COUNT(omission_columns), rows, for_people);
    return print(rows, &columns, arguments, error);
}

/* Not twice, as a sweep may have them among its settings; and to people only where they differ. */
static bool shows_names(const json_t *lines, bool for_people)
{
    const json_t *first = json_array_get(lines, 0);
    if (json_object_get(json_object_get(first, "settings"), "name"))
        return false;

    bool differ = false;
    for (size_t i = 1; i < json_array_size(lines); i++) {
        const char *name = fm_json_string(json_array_get(lines, i), "name");
        differ |= *name && strcmp(name, fm_json_string(first, "name")) != 0;
    }
    return differ || !for_people;
}

fm_status fm_comparison_print_means(const json_t *rows, const fm_arguments *arguments,
                                    fm_error *error)
{
    FM_OWNED(json_t) *lines = NULL;
    FM_TRY(fm_means_create(&lines, rows, arguments->target.given, error));

    const bool for_people = fm_style_is_for_people(fm_arguments_style(arguments));
    FM_OWNED(fm_buffer) columns = {0};
    if (shows_names(lines, for_people))
        add_column(&columns, name_column);
    add_setting_columns(&columns, lines);
    add_count_columns(&columns, mean_columns, FM_COUNT(mean_columns), lines, for_people);
    add_measure_columns(&columns, arguments, true);
    add_count_columns(&columns, omission_columns, FM_COUNT(omission_columns), lines, for_people);
    return print(lines, &columns, arguments, error);
}
