#include "peer/card.h"

#include "algorithms/terms.h"
#include "base/hash.h"

#include <string.h>

enum {
    LONGEST_VALUE = 80,
    SHOWN_DIGEST = 16,
};

static fm_status add_value(json_t *terms, const char *path, const json_t *value, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, value);
    FM_TRY(fm_buffer_check(&text, error));

    fm_digest digest;
    FM_TRY(fm_hash(&digest, &(fm_bytes){text.data, text.size}, 1, error));
    json_t *shown = text.size <= LONGEST_VALUE
                        ? json_string(text.data)
                        : json_sprintf("a long one with the digest %.*s", SHOWN_DIGEST, digest.hex);
    return json_object_set_new(terms, path, shown) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status add_members(json_t *terms, const char *path, json_t *object, fm_error *error)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        const fm_phrase key =
            fm_phrase_of("%s%s%s", path, *path ? "." : "", json_object_iter_key(at));
        FM_TRY(json_is_object(value) ? add_members(terms, key.text, value, error)
                                     : add_value(terms, key.text, value, error));
    }
    return FM_OK;
}

/* A peer's local model and its patience are its own affair, and so is how it reads its file. */
static fm_status add_experiment(json_t *terms, const fm_experiment *experiment, fm_error *error)
{
    static const char *const of_its_file[] = {"label",      "ignore",     "csv",      "limit",
                                              "test_limit", "test_share", "partition"};
    FM_OWNED(json_t) *shared = fm_terms_shared(experiment);
    json_object_del(shared, "local_model");
    json_object_del(shared, "attendance");
    for (size_t i = 0; i < FM_COUNT(of_its_file); i++)
        json_object_del(json_object_get(shared, "data"), of_its_file[i]);

    fm_digest init;
    if (experiment->init)
        FM_TRY_IN(fm_hash_file(&init, experiment->init, error), error, "init");
    json_t *start = experiment->init ? json_sprintf("sha256 %s", init.hex) : json_null();
    if (json_object_set_new(shared, "init", start) != 0)
        return FM_FAIL(error, "out of memory");
    return add_members(terms, "", shared, error);
}

static fm_status add_data(json_t *terms, const json_t *description, fm_error *error)
{
    static const char *const keys[] = {"input",   "pixels", "classes",
                                       "columns", "target", "ranking"};
    for (size_t i = 0; i < FM_COUNT(keys); i++) {
        const json_t *value = json_object_get(description, keys[i]);
        FM_TRY(add_value(terms, fm_phrase_of("the data's %s", keys[i]).text,
                         value ? value : json_null(), error));
    }
    return FM_OK;
}

fm_status fm_card_create(json_t **out, const fm_experiment *experiment, json_t *description,
                         bool is_settled, fm_error *error)
{
    FM_OWNED(json_t) *terms = json_object();
    FM_TRY(add_experiment(terms, experiment, error));
    if (is_settled)
        FM_TRY(add_data(terms, description, error));

    *out = json_pack("{sO sO}", "terms", terms, is_settled ? "data" : "rows", description);
    return *out ? FM_OK : FM_FAIL(error, "out of memory");
}

fm_status fm_card_fingerprint(uint64_t *fingerprint, const json_t *card, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, json_object_get(card, "terms"));
    FM_TRY(fm_buffer_check(&text, error));
    return fm_fingerprint(fingerprint, fm_buffer_bytes(&text), error);
}

static const char *value_in(const json_t *terms, const char *key)
{
    return json_object_get(terms, key) ? fm_json_string(terms, key) : "unset";
}

/* Of the keys in `keys`. */
static fm_status compare_at(json_t *keys, const json_t *own, const json_t *other, fm_error *error)
{
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        const char *key = json_object_iter_key(at);
        if (strcmp(value_in(own, key), value_in(other, key)) != 0)
            return FM_REFUSE(error, "%.80s: %.80s there, and %s here", key, value_in(other, key),
                             value_in(own, key));
    }
    return FM_OK;
}

/* The terms of a card that is not settled are a part of those of one that is. */
fm_status fm_card_compare(const json_t *own, const json_t *other, fm_error *error)
{
    json_t *own_terms = json_object_get(own, "terms");
    json_t *other_terms = json_object_get(other, "terms");
    const bool own_is_settled = json_object_get(own, "data") != NULL;
    const bool other_is_settled = json_object_get(other, "data") != NULL;
    if (!json_is_object(other_terms))
        return FM_REFUSE(error, "its card is damaged");

    if (other_is_settled || !own_is_settled)
        FM_TRY(compare_at(own_terms, own_terms, other_terms, error));
    if (own_is_settled || !other_is_settled)
        FM_TRY(compare_at(other_terms, own_terms, other_terms, error));
    return FM_OK;
}
