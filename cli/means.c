#include "cli/means.h"

#include "cli/ranges.h"
#include "cli/result_row.h"

#include <math.h>
#include <stdlib.h>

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
        const bool beaten = fm_result_has_status(json_object_get(seeds, seed.text), "finished") &&
                            !fm_result_has_status(row, "finished");
        if (!beaten && json_object_set(seeds, seed.text, row) != 0)
            return NULL;
    }
    return FM_MOVE(seeds);
}

/* By Welford's method, over the finished runs that have a value. */
static bool set_mean(json_t *line, json_t *seeds, const fm_measure *m)
{
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (void *at = json_object_iter(seeds); at; at = json_object_iter_next(seeds, at)) {
        const json_t *row = json_object_iter_value(at);
        const double value = fm_json_real(row, m->column.key);
        if (isnan(value) || !fm_result_has_status(row, "finished"))
            continue;

        const double step = value - mean;
        count++;
        mean += step / count;
        squares += step * (value - mean);
    }
    return fm_result_set(line, m->column.key, count > 0 ? mean : NAN) &&
           fm_result_set(line, m->spread, count > 1 ? sqrt(squares / (count - 1)) : NAN);
}

/* Over the finished runs. */
static bool set_total(json_t *line, json_t *seeds, const char *key)
{
    size_t total = 0;
    for (void *at = json_object_iter(seeds); at; at = json_object_iter_next(seeds, at))
        if (fm_result_has_status(json_object_iter_value(at), "finished"))
            total += fm_json_count(json_object_iter_value(at), key);
    return json_object_set_new(line, key, json_integer((json_int_t)total)) == 0;
}

/* A new object with the settings and the counts. */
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
        finished += fm_result_has_status(row, "finished");
        failed += fm_result_has_status(row, "failed");
        reached +=
            fm_result_has_status(row, "finished") && json_is_true(json_object_get(row, "reached"));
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

    bool whole = set_names(line, group) && set_total(line, seeds, "diverged_nodes") &&
                 set_total(line, seeds, "rejections");
    for (const fm_measure *m = fm_measures; m->spread; m++)
        whole &= set_mean(line, seeds, m);
    for (const fm_measure *m = fm_target_costs; has_target && m->spread; m++)
        whole &= set_mean(line, seeds, m);
    return whole ? FM_MOVE(line) : NULL;
}

fm_status fm_means_create(json_t **out, const json_t *rows, bool has_target, fm_error *error)
{
    FM_OWNED(json_t) *groups = NULL;
    FM_TRY(group_rows(&groups, rows, error));

    FM_OWNED(json_t) *lines = json_array();
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (json_array_append_new(lines, line_of(json_array_get(groups, i), has_target)) != 0)
            return FM_FAIL(error, "out of memory");

    *out = FM_MOVE(lines);
    return FM_OK;
}
