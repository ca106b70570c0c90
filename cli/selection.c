#include "cli/selection.h"

#include "algorithms/experiment.h"
#include "base/file.h"
#include "cli/parse.h"
#include "cli/ranges.h"
#include "records/queries.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static fm_status fm_parse_status(const fm_flag *flag, void *target, const char *text,
                                 fm_error *error)
{
    size_t place;
    FM_TRY(fm_flag_choose(&place, flag, text, "status", error));
    return fm_parse_another(flag, target, text, error);
}

const fm_flag fm_filter_status = {
    "--status",
    .value = "STATUS",
    STORED_IN(status, status),
    .repeats = true,
    .choices = (const char *const[]){"running", "finished", "interrupted", "failed", NULL},
    .help = "only runs that are running, finished, interrupted or failed; repeat to allow several"};

const fm_flag fm_filter_name = {
    "--name", .value = "PATTERN", STORED_IN(patterns, another), .repeats = true,
    .help = "only runs of this name, in which * and ? are wildcards; repeat to allow several"};

const fm_flag fm_filter_algorithm = {
    "--algorithm", .value = "NAME", STORED_IN(algorithm, another), .repeats = true,
    .help = "only runs of this algorithm; repeat to allow several"};

const fm_flag fm_filter_tag = {"--tag", .value = "TAG", STORED_IN(tag, another), .repeats = true,
                               .help = "only runs with this tag; repeat to require several"};

const fm_flag fm_filter_where = {
    "--where", .value = "KEY=VALUE", STORED_IN(where, another), .repeats = true,
    .help = "only runs with this setting, written as for --set; also with !=, <, <=, > or >=; "
            "repeat to require several"};

/* One --where. */
typedef struct condition {
    char key[256];
    char relation[3];
    const char *text;
    json_t *value;  /* NULL if the text is not JSON */
    bool key_found; /* in any run */
    fm_guess guess; /* at the part of the key where the deepest search ended */
    fm_phrase part;
} condition;

static void condition_cleanup(condition *c)
{
    json_decref(c->value);
}

static fm_status parse_condition(condition *c, const char *text, fm_error *error)
{
    const size_t length = strcspn(text, "=!<>");
    const char *relation = text + length;
    const size_t signs = !*relation ? 0 : relation[1] == '=' ? 2 : 1;
    if (length == 0 || length >= sizeof c->key || signs == 0 || (*relation == '!' && signs == 1))
        return FM_REFUSE(error, "expected KEY=VALUE, such as lr.base=0.01");

    memcpy(c->key, text, length);
    memcpy(c->relation, relation, signs);
    c->text = relation + signs;

    const fm_status parsed = fm_json_parse_text(&c->value, c->text, error);
    if (strpbrk(c->relation, "<>") && !json_is_number(c->value))
        return FM_REFUSE(error, "%s needs a number after it", c->relation);
    return *c->text == '{' || *c->text == '[' ? parsed : FM_OK;
}

/* NULL if the run has no such setting. `c` then learns of the names that it could have meant. */
static json_t *look_up(json_t *value, condition *c)
{
    char path[sizeof c->key];
    memcpy(path, c->key, sizeof path);

    for (char *rest = path; value && rest;) {
        const char *part = strsep(&rest, ".");
        json_t *parent = value;
        value = json_is_array(parent) && isdigit((unsigned char)*part)
                    ? json_array_get(parent, strtoull(part, NULL, 10))
                    : json_object_get(parent, part);
        if (value || c->guess.nearest)
            continue;

        c->part = fm_phrase_of("%s", part);
        c->guess.given = c->part.text;
        for (void *at = json_object_iter(parent); at; at = json_object_iter_next(parent, at))
            fm_guess_offer(&c->guess, json_object_iter_key(at));
    }
    return value;
}

/* As in an experiment, a string stands for its kind, and an object need not have every key. */
static bool is_like(const json_t *setting, json_t *wanted)
{
    if (json_is_number(setting) && json_is_number(wanted))
        return json_number_value(setting) == json_number_value(wanted);
    if (json_is_object(setting) && json_is_string(wanted))
        return json_equal(json_object_get(setting, "kind"), wanted);

    bool alike = true;
    if (json_is_object(setting) && json_is_object(wanted)) {
        for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at))
            alike &= is_like(json_object_get(setting, json_object_iter_key(at)),
                             json_object_iter_value(at));
        return alike;
    }
    if (json_is_array(setting) && json_is_array(wanted)) {
        for (size_t i = 0; i < fm_max(json_array_size(setting), json_array_size(wanted)); i++)
            alike &= is_like(json_array_get(setting, i), json_array_get(wanted, i));
        return alike;
    }
    return json_equal(setting, wanted);
}

/* A path is recorded from the root, and may be asked for from here. */
static bool is_same_file(const json_t *setting, const char *path)
{
    const char *recorded = json_string_value(setting);
    return recorded && *recorded == '/' && fm_file_same(recorded, path);
}

static bool holds(const condition *c, const json_t *setting)
{
    if (strpbrk(c->relation, "<>")) {
        const double excess = json_number_value(setting) - json_number_value(c->value);
        return json_is_number(setting) && strchr(c->relation, excess < 0   ? '<'
                                                              : excess > 0 ? '>'
                                                                           : '=');
    }

    FM_OWNED(json_t) *bare = json_string(c->text);
    return (is_like(setting, c->value) || is_like(setting, bare) ||
            is_same_file(setting, c->text)) != (*c->relation == '!');
}

/* Clears `chosen` for the runs whose configs fail the condition. */
static fm_status apply_condition(bool *chosen, fm_selection *selection, const json_t *configs,
                                 const char *text, fm_error *error)
{
    FM_OWNED(condition) c = {0};
    FM_TRY(parse_condition(&c, text, error));

    bool fails_any = false;
    for (size_t i = 0; i < json_array_size(configs); i++) {
        json_t *setting = look_up(json_array_get(configs, i), &c);
        if (json_object_size(setting) > 0 && json_is_number(c.value) &&
            !json_object_get(setting, "kind"))
            return FM_REFUSE(error, "%s has keys of its own, such as %s.%s", c.key, c.key,
                             json_object_iter_key(json_object_iter(setting)));

        const bool passes = setting && holds(&c, setting);
        c.key_found |= setting != NULL;
        fails_any |= setting && !passes;
        chosen[i] &= passes;
    }
    if (*c.relation == '!' && !fails_any)
        selection->idle_exception = text;
    if (!c.key_found && json_array_size(configs) > 0)
        return FM_REFUSE_UNKNOWN(error, &c.guess, "key");
    return FM_OK;
}

/* With its mode, and the keys that have been added since it was recorded. */
static fm_status add_config(json_t *configs, const json_t *run, fm_error *error)
{
    FM_OWNED(json_t) *recorded = NULL;
    FM_OWNED(json_t) *config = NULL;
    FM_TRY(fm_json_parse_text(&recorded, fm_json_string(run, "config"), error));
    FM_TRY(fm_experiment_refresh(&config, recorded, error));
    if (json_object_set(config, "mode", json_object_get(run, "mode")) != 0 ||
        json_array_append(configs, config) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static fm_status apply_conditions(bool *chosen, fm_selection *selection, const json_t *catalog,
                                  fm_list where, fm_error *error)
{
    FM_OWNED(json_t) *configs = json_array();
    for (size_t i = 0; where.count > 0 && i < json_array_size(catalog); i++) {
        const json_t *run = json_array_get(catalog, i);
        FM_TRY_IN(add_config(configs, run, error), error, "the config of run %zu",
                  fm_json_count(run, "run"));
    }

    const char *const *texts = where.items;
    for (size_t i = 0; i < where.count; i++)
        FM_TRY_IN(apply_condition(chosen, selection, configs, texts[i], error), error, "--where %s",
                  texts[i]);
    return FM_OK;
}

static fm_status apply_numbers(bool *chosen, const json_t *catalog, const fm_arguments *arguments,
                               fm_error *error)
{
    FM_OWNED(fm_buffer) buffer = {0};
    const char *const *words = arguments->operands.items;
    for (size_t i = 0; i < arguments->operands.count; i++)
        FM_TRY_IN(fm_ranges_parse(&buffer, words[i], error), error, "RUN");

    const fm_range *ranges = buffer.data;
    for (size_t r = 0; r < buffer.size / sizeof *ranges; r++) {
        const fm_range range = ranges[r];
        bool found = false;
        for (size_t i = 0; i < json_array_size(catalog); i++) {
            const size_t run = fm_json_count(json_array_get(catalog, i), "run");
            if (run >= range.first && run <= range.last)
                chosen[i] = found = true;
        }
        if (!found)
            return FM_REFUSE(
                error, "there is no run %zu%s in %s; `fedmeme runs list` shows them", range.first,
                range.last > range.first ? fm_phrase_of(" to %zu", range.last).text : "",
                arguments->db);
    }
    return FM_OK;
}

static bool allows(fm_list allowed, const char *text)
{
    const char *const *items = allowed.items;
    for (size_t i = 0; i < allowed.count; i++)
        if (strcmp(items[i], text) == 0)
            return true;
    return allowed.count == 0;
}

/* A name such as "fml[2]" is not matched by itself as a pattern. */
static bool fits_any(fm_list patterns, const char *name)
{
    const char *const *items = patterns.items;
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(items[i], name, 0) == 0)
            return true;
    return allows(patterns, name);
}

static bool has_tag(const json_t *tags, const char *tag)
{
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *own = json_string_value(json_array_get(tags, i));
        if (own && strcmp(own, tag) == 0)
            return true;
    }
    return false;
}

static bool passes_filters(const json_t *run, const fm_arguments *arguments)
{
    const char *const *tags = arguments->tag.items;
    for (size_t i = 0; i < arguments->tag.count; i++)
        if (!has_tag(json_object_get(run, "tags"), tags[i]))
            return false;

    return fits_any(arguments->patterns, fm_json_string(run, "name")) &&
           allows(arguments->status, fm_json_string(run, "status")) &&
           allows(arguments->algorithm, fm_json_string(run, "algorithm"));
}

fm_status fm_selection_choose(fm_selection *selection, fm_db *db, const fm_arguments *arguments,
                              fm_error *error)
{
    FM_OWNED(json_t) *catalog = NULL;
    FM_TRY(fm_query_catalog(&catalog, db, error));
    selection->total = json_array_size(catalog);

    FM_OWNED_MEMORY bool *chosen = NULL;
    FM_TRY(FM_NEW(chosen, selection->total, error));
    for (size_t i = 0; i < selection->total; i++)
        chosen[i] = arguments->operands.count == 0;
    FM_TRY(apply_numbers(chosen, catalog, arguments, error));
    FM_TRY(apply_conditions(chosen, selection, catalog, arguments->where, error));

    FM_TRY(FM_NEW(selection->runs, selection->total, error));
    for (size_t i = 0; i < selection->total; i++) {
        const json_t *run = json_array_get(catalog, i);
        if (chosen[i] && passes_filters(run, arguments))
            selection->runs[selection->count++] = fm_json_count(run, "run");
    }
    return FM_OK;
}

void fm_selection_cleanup(fm_selection *selection)
{
    fm_free(selection->runs);
}

bool fm_selection_has_filters(const fm_arguments *arguments)
{
    return arguments->patterns.count > 0 || arguments->status.count > 0 ||
           arguments->algorithm.count > 0 || arguments->tag.count > 0 || arguments->where.count > 0;
}
