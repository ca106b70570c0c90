#include "cli/comparison.h"

#include "cli/print.h"
#include "cli/ranges.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A result of a run, and the key of its standard deviation. */
typedef struct measure {
    fm_column column;
    const char *spread;
} measure;

#define MEASURE(title, key, format) {title, key, format}, key "_sd"

static const measure measures[] = {
    {MEASURE("global", "global_accuracy", FM_AS_PERCENT)},
    {MEASURE("best", "best_global_accuracy", FM_AS_PERCENT)},
    {MEASURE("local", "local_accuracy", FM_AS_PERCENT)},
    {MEASURE("best", "best_local_accuracy", FM_AS_PERCENT)},
    {MEASURE("worst tenth", "worst_tenth_accuracy", FM_AS_PERCENT)},
    {MEASURE("global AUC", "global_auc", FM_AS_FIGURE)},
    {MEASURE("best", "best_global_auc", FM_AS_FIGURE)},
    {MEASURE("local AUC", "local_auc", FM_AS_FIGURE)},
    {MEASURE("best", "best_local_auc", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_auc", FM_AS_FIGURE)},
    {MEASURE("global RMSE", "global_rmse", FM_AS_FIGURE)},
    {MEASURE("best", "best_global_rmse", FM_AS_FIGURE)},
    {MEASURE("local RMSE", "local_rmse", FM_AS_FIGURE)},
    {MEASURE("best", "best_local_rmse", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_rmse", FM_AS_FIGURE)},
    {MEASURE("global NDCG", "global_ndcg", FM_AS_FIGURE)},
    {MEASURE("best", "best_global_ndcg", FM_AS_FIGURE)},
    {MEASURE("local NDCG", "local_ndcg", FM_AS_FIGURE)},
    {MEASURE("best", "best_local_ndcg", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_ndcg", FM_AS_FIGURE)},
    {MEASURE("global loss", "global_loss", FM_AS_FIGURE)},
    {MEASURE("best", "best_global_loss", FM_AS_FIGURE)},
    {MEASURE("local loss", "local_loss", FM_AS_FIGURE)},
    {MEASURE("best", "best_local_loss", FM_AS_FIGURE)},
    {MEASURE("worst tenth", "worst_tenth_loss", FM_AS_FIGURE)},
    {MEASURE("epsilon", "epsilon", FM_AS_FIGURE)},
    {MEASURE("staleness", "staleness", FM_AS_NUMBER)},
    {MEASURE("distance", "distance", FM_AS_NUMBER)},
    {MEASURE("time", "seconds", FM_AS_SECONDS)},
    {MEASURE("virtual", "virtual_seconds", FM_AS_SECONDS)},
    {MEASURE("traffic", "bytes", FM_AS_BYTES)},
    {MEASURE("between parties", "bytes_peer", FM_AS_BYTES)},
};

static const measure costs[] = {
    {MEASURE("in rounds", "target_rounds", FM_AS_COUNT)},
    {MEASURE("in time", "target_seconds", FM_AS_SECONDS)},
    {MEASURE("in virtual", "target_virtual_seconds", FM_AS_SECONDS)},
    {MEASURE("in traffic", "target_bytes", FM_AS_BYTES)},
};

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

static const fm_column name_column = {"name", "name", FM_AS_TEXT};
static const fm_column reached_column = {"reached target", "reached", FM_AS_COUNT};

fm_status fm_comparison_check_target(const fm_arguments *arguments, fm_criterion criterion,
                                     fm_error *error)
{
    const fm_aim *target = &arguments->target;
    const char *title = fm_criterion_title(criterion);
    if (fm_criterion_falls(criterion) && target->percent)
        return FM_REFUSE(error, "--target: these runs go by their %s, which is no percentage",
                         title);
    if (!fm_criterion_falls(criterion) && target->score > 1)
        return FM_REFUSE(error, "--target: an %s is at most 1; write 0.8 or 80%%", title);
    return FM_OK;
}

static bool set_number(json_t *row, const char *key, double value)
{
    return json_object_set_new(row, key, fm_json_number(value)) == 0;
}

/* Those of one measure. Only the run's own has a best, and the loss shows only if it is that. */
static bool set_scores(json_t *row, const json_t *run, fm_criterion criterion)
{
    const bool is_own = criterion == fm_query_criterion(run);
    const json_t *last = is_own || criterion != FM_BY_LOSS ? json_object_get(run, "last") : NULL;
    const json_t *best = is_own ? json_object_get(run, "best") : NULL;
    const char *name = fm_criterion_name(criterion);

    bool whole = set_number(row, fm_phrase_of("worst_tenth_%s", name).text,
                            is_own ? fm_json_real(last, "worst_tenth") : NAN);
    for (size_t local = 0; local < 2; local++) {
        const char *whose = local ? "local" : "global";
        const fm_phrase key = fm_phrase_of("%s_%s", whose, name);
        whole &= set_number(row, key.text, fm_json_real(last, key.text));
        whole &= set_number(row, fm_phrase_of("best_%s", key.text).text, fm_json_real(best, whose));
    }
    return whole;
}

static json_t *row_of(const json_t *run, json_t *settings)
{
    const size_t bytes = fm_json_count(run, "bytes_up") + fm_json_count(run, "bytes_down") +
                         fm_json_count(run, "bytes_peer");
    FM_OWNED(json_t) *row =
        json_pack("{sO sO sO sO sO sO sO sO sI sO}", "run", json_object_get(run, "run"), "name",
                  json_object_get(run, "name"), "status", json_object_get(run, "status"), "seed",
                  json_object_get(run, "seed"), "rounds_done", json_object_get(run, "rounds"),
                  "settings", settings, "seconds", json_object_get(run, "seconds"),
                  "virtual_seconds", json_object_get(run, "virtual_seconds"), "bytes",
                  (json_int_t)bytes, "bytes_peer", json_object_get(run, "bytes_peer"));

    bool whole = set_number(row, "epsilon", fm_json_real(run, "epsilon")) &&
                 set_number(row, "staleness", fm_json_real(run, "staleness")) &&
                 set_number(row, "distance", fm_json_real(run, "distance"));
    for (fm_criterion criterion = FM_BY_ACCURACY; criterion <= FM_BY_LOSS; criterion++)
        whole &= set_scores(row, run, criterion);
    return whole ? FM_MOVE(row) : NULL;
}

static fm_status add_costs(json_t *row, fm_db *db, const fm_aim *target, fm_error *error)
{
    FM_OWNED(json_t) *cost = NULL;
    FM_TRY(fm_query_cost(&cost, db, fm_json_count(row, "run"),
                         (fm_target){target->local, target->score}, error));

    const bool reached = fm_json_count(cost, "target_rounds") > 0;
    if (json_object_set(row, "reached", json_boolean(reached)) != 0 ||
        json_object_update(row, cost) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

fm_status fm_comparison_add(json_t *rows, fm_db *db, const json_t *run, json_t *settings,
                            const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(json_t) *row = run ? row_of(run, settings) : json_pack("{sO}", "settings", settings);
    if (json_array_append(rows, row) != 0)
        return FM_FAIL(error, "out of memory");
    if (!run || !arguments->target.given)
        return FM_OK;

    FM_TRY(fm_comparison_check_target(arguments, fm_query_criterion(run), error));
    return add_costs(row, db, &arguments->target, error);
}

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
    for (const measure *m = measures; m < measures + FM_COUNT(measures); m++) {
        const bool is_cost = m->column.format == FM_AS_SECONDS || m->column.format == FM_AS_BYTES;
        add_column(columns, m->column);
        if (spreads && !(is_cost && for_people))
            add_column(columns, (fm_column){m->spread, m->spread, FM_AS_SPREAD});
    }
    if (!arguments->target.given)
        return;

    add_column(columns, reached_column);
    for (const measure *m = costs; m < costs + FM_COUNT(costs); m++) {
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

static bool has_status(const json_t *row, const char *status)
{
    return strcmp(fm_json_string(row, "status"), status) == 0;
}

/* People need no column that says the same of all runs, unless it is that they are unfinished. */
static bool tells_people(const json_t *rows, const char *key)
{
    const bool finished =
        all_agree(rows, "status") && has_status(json_array_get(rows, 0), "finished");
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
    return print(rows, &columns, arguments, error);
}

/* A new array of arrays of the rows that have the same settings, in order of first appearance. */
static fm_status group_rows(json_t **out, const json_t *rows, fm_error *error)
{
    FM_OWNED(json_t) *groups = json_array();
    FM_OWNED(json_t) *by_settings = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        FM_OWNED(fm_buffer) text = {0};
        fm_json_print(&text, json_object_get(row, "settings"));
        FM_TRY(fm_buffer_check(&text, error));

        const char *key = fm_buffer_text(&text);
        if (!json_object_get(by_settings, key) &&
            (json_object_set_new(by_settings, key, json_array()) != 0 ||
             json_array_append(groups, json_object_get(by_settings, key)) != 0))
            return FM_FAIL(error, "out of memory");
        if (json_array_append(json_object_get(by_settings, key), row) != 0)
            return FM_FAIL(error, "out of memory");
    }

    *out = FM_MOVE(groups);
    return FM_OK;
}

/* A new object with a row for each seed: its last finished one, or else its last. */
static json_t *one_for_each_seed(const json_t *group)
{
    FM_OWNED(json_t) *seeds = json_object();
    for (size_t i = 0; i < json_array_size(group); i++) {
        json_t *row = json_array_get(group, i);
        const fm_phrase seed = json_object_get(row, "seed")
                                   ? fm_phrase_of("%zu", fm_json_count(row, "seed"))
                                   : fm_phrase_of("unbegun %zu", i);
        const bool beaten = has_status(json_object_get(seeds, seed.text), "finished") &&
                            !has_status(row, "finished");
        if (!beaten && json_object_set(seeds, seed.text, row) != 0)
            return NULL;
    }
    return FM_MOVE(seeds);
}

/* By Welford's method, over the finished runs that have a value. */
static bool set_mean(json_t *line, json_t *seeds, const measure *m)
{
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (void *at = json_object_iter(seeds); at; at = json_object_iter_next(seeds, at)) {
        const json_t *row = json_object_iter_value(at);
        const double value = fm_json_real(row, m->column.key);
        if (isnan(value) || !has_status(row, "finished"))
            continue;

        const double step = value - mean;
        count++;
        mean += step / count;
        squares += step * (value - mean);
    }
    return set_number(line, m->column.key, count > 0 ? mean : NAN) &&
           set_number(line, m->spread, count > 1 ? sqrt(squares / (count - 1)) : NAN);
}

/* A new object with the settings, and the members of mean_columns and reached_column. */
static json_t *count_runs(json_t *seeds, json_t *settings, bool has_target)
{
    FM_OWNED(fm_buffer) numbers = {0};
    json_int_t finished = 0;
    json_int_t failed = 0;
    json_int_t reached = 0;
    for (void *at = json_object_iter(seeds); at; at = json_object_iter_next(seeds, at)) {
        const json_t *row = json_object_iter_value(at);
        const size_t run = fm_json_count(row, "run");
        fm_buffer_append(&numbers, &run, run > 0 ? sizeof run : 0);
        finished += has_status(row, "finished");
        failed += has_status(row, "failed");
        reached += has_status(row, "finished") && json_is_true(json_object_get(row, "reached"));
    }

    FM_OWNED(fm_buffer) runs = {0};
    if (numbers.size > 0)
        qsort(numbers.data, numbers.size / sizeof(size_t), sizeof(size_t), fm_compare_sizes);
    fm_ranges_print(&runs, numbers.data, numbers.size / sizeof(size_t));
    if (numbers.failed || runs.failed)
        return NULL;

    return json_pack("{sO ss sI sI sI so*}", "settings", settings, "runs", fm_buffer_text(&runs),
                     "seeds", finished, "failed", failed, "unfinished",
                     (json_int_t)json_object_size(seeds) - finished - failed, "reached",
                     has_target ? json_integer(reached) : NULL);
}

/* Each name once, with commas between them. A run that has not begun has none. */
static bool set_names(json_t *line, const json_t *group)
{
    FM_OWNED(json_t) *seen = json_object();
    FM_OWNED(fm_buffer) names = {0};
    for (size_t i = 0; i < json_array_size(group); i++) {
        const char *name = fm_json_string(json_array_get(group, i), "name");
        if (!*name || json_object_get(seen, name))
            continue;

        fm_buffer_print(&names, "%s%s", names.size > 0 ? ", " : "", name);
        names.failed |= json_object_set(seen, name, json_true()) != 0;
    }
    return !names.failed &&
           json_object_set_new(line, "name", json_string(fm_buffer_text(&names))) == 0;
}

static json_t *line_of(const json_t *group, bool has_target)
{
    json_t *settings = json_object_get(json_array_get(group, 0), "settings");
    FM_OWNED(json_t) *seeds = one_for_each_seed(group);
    FM_OWNED(json_t) *line = seeds ? count_runs(seeds, settings, has_target) : NULL;

    bool whole = set_names(line, group);
    for (size_t i = 0; i < FM_COUNT(measures); i++)
        whole &= set_mean(line, seeds, &measures[i]);
    for (size_t i = 0; has_target && i < FM_COUNT(costs); i++)
        whole &= set_mean(line, seeds, &costs[i]);
    return whole ? FM_MOVE(line) : NULL;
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
    FM_OWNED(json_t) *groups = NULL;
    FM_TRY(group_rows(&groups, rows, error));

    FM_OWNED(json_t) *lines = json_array();
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (json_array_append_new(lines,
                                  line_of(json_array_get(groups, i), arguments->target.given)) != 0)
            return FM_FAIL(error, "out of memory");

    const bool for_people = fm_style_is_for_people(fm_arguments_style(arguments));
    FM_OWNED(fm_buffer) columns = {0};
    if (shows_names(lines, for_people))
        add_column(&columns, name_column);
    add_setting_columns(&columns, lines);
    for (const fm_column *c = mean_columns; c < mean_columns + FM_COUNT(mean_columns); c++) {
        const json_t *first = json_object_get(json_array_get(lines, 0), c->key);
        const bool all_zero =
            json_is_integer(first) && json_integer_value(first) == 0 && all_agree(lines, c->key);
        if (!for_people || !all_zero)
            add_column(&columns, *c);
    }
    add_measure_columns(&columns, arguments, true);
    return print(lines, &columns, arguments, error);
}
