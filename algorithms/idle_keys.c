#include "algorithms/idle_keys.h"

#include "algorithms/boost/boost.h"

/* A key, and when it has no effect. Without a group it is at the top. */
typedef struct rule {
    const char *group;
    const char *key;
    bool applies;
    const char *when;
} rule;

static json_t *group_of(json_t *config, const rule *r)
{
    return r->group ? json_object_get(config, r->group) : config;
}

/* Some defaults follow other keys, so only reading the experiment again can tell what they are. */
static fm_status write_without(json_t **out, const json_t *config, const rule *rules, size_t count,
                               fm_error *error)
{
    FM_OWNED(json_t) *plain = json_deep_copy(config);
    if (!plain)
        return FM_FAIL(error, "out of memory");
    for (const rule *r = rules; r < rules + count; r++)
        if (r->applies)
            json_object_del(group_of(plain, r), r->key);

    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_TRY(fm_experiment_create(&experiment, plain, NULL, error));
    *out = fm_experiment_write(experiment);
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status warn_by(fm_buffer *warnings, const fm_experiment *experiment, const rule *rules,
                         size_t count, fm_error *error)
{
    FM_OWNED(json_t) *config = fm_experiment_write(experiment);
    FM_OWNED(json_t) *plain = NULL;
    FM_TRY(write_without(&plain, config, rules, count, error));

    for (const rule *r = rules; r < rules + count; r++) {
        const json_t *value = json_object_get(group_of(config, r), r->key);
        if (r->applies && value && !json_equal(value, json_object_get(group_of(plain, r), r->key)))
            fm_buffer_print(warnings, "%s%s%s has no effect %s\n", r->group ? r->group : "",
                            r->group ? "." : "", r->key, r->when);
    }
    return FM_OK;
}

static bool is_place(const char *column)
{
    return column && !column[strspn(column, "0123456789")];
}

fm_status fm_idle_keys_warn(fm_buffer *warnings, const fm_experiment *experiment,
                            const fm_data *data, fm_error *error)
{
    const bool trees = fm_experiment_has_trees(experiment);
    const bool has_own = fm_experiment_has_own(experiment);
    const bool ranks = experiment->data.task == FM_RANK;
    const bool is_here = !fm_data_is_on_nodes(&experiment->data);
    const bool images = is_here && !data->train.shape.flat;
    const bool no_columns = is_here && data->columns.count == 0;
    const char *unless_table = images ? "on images" : "on rows of bytes";
    const fm_phrase under = fm_phrase_of("under %s", experiment->algorithm.kind->name);

    const rule rules[] = {
        {NULL, "init", !experiment->plan.has_meme, under.text},
        {NULL, "local_model", !has_own, under.text},
        {NULL, "local_init", !has_own, under.text},
        {"algorithm", "top_k", trees && fm_boost_of(experiment)->learner != FM_LEARNER_VOTING,
         "unless algorithm.learner is voting"},
        {"model", "lambdarank_truncation_level", !ranks, "except in ranking"},
        {"model", "lambdarank_norm", !ranks, "except in ranking"},
        {"eval", "k", !ranks, "except in ranking"},
        {"lr", "warmup", experiment->lr.warmup.rounds == 0, "without lr.warmup.rounds"},
        {"privacy", "delta", !fm_privacy_is_on(&experiment->privacy),
         "without privacy.clip and privacy.noise"},
        {"data", "normalize", trees, "on trees"},
        {"data", "standardize", trees || images, trees ? "on trees" : "on images"},
        {"data", "label",
         is_here && !*data->columns.label.text && !is_place(experiment->data.label),
         "on files that have no column of labels"},
        {"data", "ignore", no_columns, unless_table},
        {"data", "categorical", no_columns, unless_table},
        {"data", "missing", no_columns, unless_table},
        {"data", "csv", images, "on images"},
        {"data", "highest_index", images, "on images"},
        {"data", "images", is_here && !images, "on rows that are not images"},
        {"data", "test_share", data->test.rows > 0 && !data->test_is_share,
         "where there is a test set"},
    };

    fm_buffer_print(warnings, "%s", fm_buffer_text(&experiment->passed_over));
    return warn_by(warnings, experiment, rules, FM_COUNT(rules), error);
}
