#include "algorithms/terms.h"

#include "data/partition.h"

json_t *fm_terms_shared(const fm_experiment *experiment)
{
    FM_OWNED(json_t) *shared = fm_experiment_write(experiment);
    json_t *data = json_object_get(shared, "data");

    json_object_del(shared, "overrides");
    json_object_del(shared, "init");
    json_object_del(shared, "local_init");
    json_object_del(shared, "devices");
    json_object_del(data, "test");
    json_object_del(data, "classes");

    /*
     * A node's file may still have the column that the rows were dealt by, which is no input. And
     * under "sequential" it keeps its order.
     */
    json_object_del(json_object_get(data, "partition"), "test");
    if (!fm_group_column(&experiment->data) && !fm_partition_is_sequential(&experiment->data))
        json_object_del(data, "partition");
    return json_object_set_new(data, "source", json_string("nodes")) == 0 ? FM_MOVE(shared) : NULL;
}

json_t *fm_terms_override(const fm_experiment *experiment, size_t node)
{
    const size_t number = fm_experiment_profile_of(experiment, node);
    if (number == 0)
        return json_null();

    fm_profile own = *fm_experiment_profile(experiment, number);
    own.nodes = (fm_list){1, &node};
    own.local_init = NULL;
    return fm_options_write(fm_override_options, &own);
}

fm_status fm_terms_read(fm_experiment **out, fm_terms terms, fm_error *error)
{
    if (!json_is_object(terms.shared))
        return FM_REFUSE(error, "it is not a JSON object");

    FM_OWNED(json_t) *object = json_deep_copy(terms.shared);
    FM_OWNED(json_t) *override =
        json_is_object(terms.override) ? json_deep_copy(terms.override) : NULL;
    bool failed = json_object_set_new(object, "overrides", json_pack("[O*]", override)) != 0;
    if (terms.local_model) {
        failed |= json_object_set(object, "local_model", terms.local_model) != 0;
        json_object_del(override, "local_model");
    }
    if (failed)
        return FM_FAIL(error, "out of memory");

    return fm_experiment_create_foreign(out, object, error);
}
