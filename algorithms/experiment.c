#include "algorithms/experiment.h"

#include "algorithms/asynchrony.h"
#include "algorithms/boost/boost.h"
#include "algorithms/boost/dialect.h"
#include "algorithms/combination.h"
#include "algorithms/route.h"
#include "base/file.h"
#include "data/format.h"

#include <stdlib.h>
#include <string.h>

static const size_t USUAL_NODES = 10;

/* What Flower, PFLlib and PyTorch call them. */
static const fm_synonym synonyms[] = {
    {"num_clients", "nodes"},
    {"clients", "nodes"},
    {"clients_per_round", "nodes_per_round"},
    {"join_ratio", "nodes_per_round"},
    {"fraction_fit", "nodes_per_round"},
    {"num_rounds", "rounds"},
    {"global_rounds", "rounds"},
    {"dataset", "data.source"},
    {"strategy", "algorithm"},
    {"local_epochs", "train.epochs"},
    {"batch_size", "train.batch"},
    {"lr", "lr.base"},
    {"learning_rate", "lr.base"},
    {"local_learning_rate", "lr.base"},
    {0},
};

typedef struct overridden_node {
    size_t node;
    size_t profile;
} overridden_node;

static int by_node(const void *a, const void *b)
{
    return fm_compare(((const overridden_node *)a)->node, ((const overridden_node *)b)->node);
}

static fm_status index_overrides(fm_experiment *experiment, fm_error *error)
{
    size_t count = 0;
    for (size_t number = 1; number < fm_experiment_profiles(experiment); number++)
        count += fm_experiment_profile(experiment, number)->nodes.count;

    overridden_node *index;
    FM_TRY(FM_ARENA_NEW(index, count, &experiment->arena, error));
    experiment->overridden = (fm_list){count, index};

    for (size_t number = 1, filled = 0; number < fm_experiment_profiles(experiment); number++) {
        const fm_list nodes = fm_experiment_profile(experiment, number)->nodes;
        for (size_t i = 0; i < nodes.count; i++)
            index[filled++] = (overridden_node){((const size_t *)nodes.items)[i], number};
    }
    qsort(index, count, sizeof *index, by_node);

    for (size_t i = 0; i < count; i++) {
        if (index[i].node > experiment->nodes)
            return FM_REFUSE(error,
                             "overrides.%zu.nodes: there is no node %zu; nodes count from 1 to %zu",
                             index[i].profile - 1, index[i].node, experiment->nodes);
        if (i > 0 && index[i].node == index[i - 1].node)
            return FM_REFUSE(error, "overrides: node %zu is named twice; give it one override",
                             index[i].node);
    }
    return FM_OK;
}

static void complete(fm_experiment *experiment)
{
    if (!experiment->name)
        experiment->name = "experiment";
    if (experiment->common.local_model.layers.count == 0)
        experiment->common.local_model = experiment->model;

    fm_profile *overrides = experiment->overrides.items;
    for (size_t i = 0; i < experiment->overrides.count; i++)
        if (overrides[i].local_model.layers.count == 0)
            overrides[i].local_model = experiment->model;

    fm_algorithm_of(experiment)->plan(&experiment->plan, experiment->algorithm.settings);
    if (fm_route_of(experiment)->plan)
        fm_route_of(experiment)->plan(experiment);
    fm_schedule_complete(&experiment->lr, experiment->counts_steps ? 0 : experiment->rounds,
                         experiment->data.holdout > 0, fm_experiment_criterion(experiment));
    experiment->rounds_asked = experiment->rounds;
    experiment->data.gives_all_to_each = fm_boost_needs_all_rows(experiment);
}

/* What a round costs is known beforehand, so a run with a budget is simply a shorter run. */
static fm_status fit_budget(fm_experiment *experiment, fm_error *error)
{
    const fm_privacy *privacy = &experiment->privacy;
    if (fm_privacy_is_on(privacy))
        experiment->accountant = fm_accountant_of(privacy, fm_experiment_chance(experiment));
    if (privacy->budget == 0)
        return FM_OK;

    experiment->rounds =
        fm_accountant_rounds(&experiment->accountant, privacy->budget, experiment->rounds);
    if (experiment->rounds == 0)
        return FM_REFUSE(error,
                         "privacy.budget: the first round alone spends an epsilon of %.3g; raise "
                         "privacy.noise, or lower nodes_per_round",
                         fm_experiment_epsilon(experiment, 1));
    return FM_OK;
}

static fm_status settle_nodes(fm_experiment *experiment, size_t fallback, fm_error *error)
{
    if (experiment->nodes == 0)
        experiment->nodes = fallback;
    if (experiment->nodes_per_round == 0)
        experiment->nodes_per_round = experiment->nodes;

    if (experiment->nodes_per_round > experiment->nodes)
        return FM_REFUSE(error, "nodes_per_round: %zu is more than the %s that there are",
                         experiment->nodes_per_round,
                         fm_text_amount(experiment->nodes, "node").text);

    FM_TRY(fm_attendance_check(&experiment->attendance, experiment->nodes,
                               experiment->nodes_per_round, error));
    FM_TRY(fm_asynchrony_settle(experiment, error));
    if (fm_route_of(experiment)->settle)
        FM_TRY(fm_route_of(experiment)->settle(experiment, error));
    FM_TRY(fm_combination_check_nodes(experiment, error));
    FM_TRY(fit_budget(experiment, error));
    return index_overrides(experiment, error);
}

static fm_status create(fm_experiment **out, json_t *object, fm_reading reading, fm_error *error)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_TRY(FM_NEW(experiment, 1, error));

    /* That key is for editors, and no part of the experiment. */
    FM_OWNED(json_t) *keys = json_deep_copy(object);
    json_object_del(keys, "$schema");
    fm_dialect_pass_over(&experiment->passed_over, keys);
    FM_TRY(fm_dialect_translate(keys, error));

    reading.synonyms = synonyms;
    reading.arena = &experiment->arena;
    reading.error = error;
    FM_TRY(fm_options_read(experiment, fm_experiment_options, keys, &reading));

    complete(experiment);
    FM_TRY(fm_privacy_check(&experiment->privacy, error));
    FM_TRY(fm_combination_check(experiment, error));
    FM_TRY(fm_devices_check(&experiment->devices, error));
    const fm_data_settings *data = &experiment->data;
    if (experiment->nodes > 0 || !fm_partition_grouping(data) || fm_data_is_on_nodes(data))
        FM_TRY(settle_nodes(experiment, USUAL_NODES, error));

    *out = FM_MOVE(experiment);
    return FM_OK;
}

fm_status fm_experiment_create(fm_experiment **out, json_t *object, const char *folder,
                               fm_error *error)
{
    return create(out, object, (fm_reading){.folder = folder}, error);
}

fm_status fm_experiment_create_foreign(fm_experiment **out, json_t *object, fm_error *error)
{
    return create(out, object, (fm_reading){.foreign = true}, error);
}

static size_t depth_of(const char *assignment)
{
    size_t dots = 0;
    for (const char *at = assignment; *at && *at != '='; at++)
        dots += *at == '.';
    return dots;
}

fm_status fm_experiment_edit(json_t *object, fm_list assignments, fm_error *error)
{
    const char *const *items = assignments.items;
    for (size_t depth = 0, done = 0; done < assignments.count; depth++) {
        for (size_t i = 0; i < assignments.count; i++) {
            if (depth_of(items[i]) != depth)
                continue;
            FM_TRY_IN(fm_json_assign(object, items[i], error), error, "--set %s", items[i]);
            done++;
        }
    }
    return FM_OK;
}

/* Where the file gives a kind options, its bare name looks like no change, and yet drops them. */
static void warn_of_bare_names(fm_buffer *warnings, const char *path, json_t *file, json_t *edited)
{
    const char *name = json_string_value(edited);
    if (name && json_object_size(file) > 1 && strcmp(name, fm_json_string(file, "kind")) == 0)
        fm_buffer_print(warnings, "%s=%s means its defaults, and not the options in the file\n",
                        path, name);

    for (void *at = json_object_iter(file); at; at = json_object_iter_next(file, at)) {
        const char *key = json_object_iter_key(at);
        warn_of_bare_names(warnings, fm_phrase_of("%s%s%s", path, *path ? "." : "", key).text,
                           json_object_iter_value(at), json_object_get(edited, key));
    }
}

/* A file whose name is not UTF-8 gives none. */
static void name_after_file(json_t *object, const char *path)
{
    const char *name = fm_file_name(path);
    const size_t length = strlen(name) - (fm_text_ends_with(name, ".json") ? strlen(".json") : 0);
    if (length > 0 && !json_object_get(object, "name"))
        json_object_set_new(object, "name", json_stringn(name, length));
}

fm_status fm_experiment_load(fm_experiment **out, const char *path, fm_list assignments,
                             fm_error *error)
{
    FM_OWNED(json_t) *object = NULL;
    const fm_status status = fm_json_load(&object, path, error);
    if (status == FM_INVALID && fm_file_exists(path) &&
        (fm_is_named_as(path, ".csv") || fm_is_named_as(path, ".npz")))
        return FM_REFUSE(error, "%s is data, and no experiment; `fedmeme init` writes one for it",
                         path);
    FM_TRY(status);
    if (!json_is_object(object))
        return FM_REFUSE(error, "%s: an experiment is a JSON object, in braces", path);

    FM_OWNED(fm_buffer) folder = {0};
    FM_TRY(fm_file_folder(&folder, path, error));
    FM_OWNED(json_t) *edited = json_deep_copy(object);
    if (!edited)
        return FM_FAIL(error, "out of memory");
    FM_TRY(fm_experiment_edit(edited, assignments, error));
    name_after_file(edited, path);

    FM_TRY_IN(fm_experiment_create(out, edited, folder.data, error), error, "%s%s", path,
              assignments.count > 0 ? " with --set" : "");
    warn_of_bare_names(&(*out)->passed_over, "", object, edited);
    return FM_OK;
}

fm_status fm_experiment_count_nodes(fm_experiment *experiment, const fm_data *data, fm_error *error)
{
    return experiment->nodes == 0 ? settle_nodes(experiment, data->groups.count, error) : FM_OK;
}

fm_status fm_experiment_load_data(fm_data **out, fm_experiment *experiment, fm_error *error)
{
    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(fm_data_load(&data, &experiment->data, error));
    FM_TRY(fm_experiment_count_nodes(experiment, data, error));

    *out = FM_MOVE(data);
    return FM_OK;
}

void fm_experiment_destroy(fm_experiment *experiment)
{
    if (!experiment)
        return;

    fm_buffer_cleanup(&experiment->passed_over);
    fm_arena_cleanup(&experiment->arena);
    fm_free(experiment);
}

json_t *fm_experiment_write(const fm_experiment *experiment)
{
    json_t *object = fm_options_write(fm_experiment_options, experiment);
    if (fm_experiment_has_trees(experiment))
        fm_dialect_prune(object);
    return object;
}

fm_status fm_experiment_refresh(json_t **out, json_t *config, fm_error *error)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    if (fm_experiment_create(&experiment, config, NULL, error) == FM_FAILED)
        return FM_FAILED;

    *out = experiment ? fm_experiment_write(experiment) : json_incref(config);
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}

double fm_experiment_epsilon(const fm_experiment *experiment, size_t rounds)
{
    return fm_privacy_is_on(&experiment->privacy)
               ? fm_accountant_epsilon(&experiment->accountant, rounds)
               : 0;
}

size_t fm_experiment_profiles(const fm_experiment *experiment)
{
    return experiment->overrides.count + 1;
}

size_t fm_experiment_profile_of(const fm_experiment *experiment, size_t node)
{
    const overridden_node wanted = {.node = node};
    const overridden_node *found = bsearch(&wanted, experiment->overridden.items,
                                           experiment->overridden.count, sizeof wanted, by_node);
    return found ? found->profile : 0;
}

const fm_profile *fm_experiment_profile(const fm_experiment *experiment, size_t number)
{
    FM_ASSERT(number < fm_experiment_profiles(experiment));
    return number == 0 ? &experiment->common
                       : (const fm_profile *)experiment->overrides.items + number - 1;
}

fm_phrase fm_profile_key(size_t number, const char *key)
{
    return number == 0 ? fm_phrase_of("%s", key)
                       : fm_phrase_of("overrides.%zu.%s", number - 1, key);
}
