/*
 * Each type of option has a function here that lists the forms of its values. A type that has none
 * may hold anything, so that a new type is never an error in someone's editor.
 */
#include "algorithms/json_schema.h"

#include "algorithms/experiment.h"
#include "algorithms/ramp.h"
#include "algorithms/routes/edges.h"
#include "models/trees/boosting.h"

#include <string.h>

typedef struct builder {
    json_t *definitions;
    json_t *zoo;
    bool inherits; /* within an override, whose defaults are the experiment's own values */
    bool failed;
} builder;

/* Like all functions here that return JSON, it gives a new reference, or NULL without memory. */
typedef json_t *former(builder *b, const fm_option *option);

static json_t *schema_of(builder *b, const fm_option *option, bool nullable);

/* These two take over `value`. */
static void set(builder *b, json_t *object, const char *key, json_t *value)
{
    b->failed |= json_object_set_new(object, key, value) != 0;
}

static void append(builder *b, json_t *list, json_t *value)
{
    b->failed |= json_array_append_new(list, value) != 0;
}

/* Of a family, or with `kind`, of one of its kinds. It is part of a URI, so it has no spaces. */
static fm_phrase name_of(const fm_family *family, const char *kind)
{
    fm_phrase name = fm_phrase_of("%s%s%s", family->noun, kind ? "." : "", kind ? kind : "");
    for (char *space; (space = strchr(name.text, ' ')) != NULL;)
        *space = '-';
    return name;
}

static json_t *reference(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/definitions/", name);
}

static json_t *object_of(builder *b, const fm_option *options)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const fm_option *option = options; option && option->name; option++) {
        set(b, properties, option->name, schema_of(b, option, !option->required));
        if (option->required)
            append(b, required, json_string(option->name));
    }

    if (json_array_size(required) == 0)
        json_decref(FM_MOVE(required));
    return json_pack("{ss so so* sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

/* Adds the kind's forms: an object, and the bare name unless it needs settings. */
static void define_kind(builder *b, json_t *forms, const fm_family *family, const fm_kind *kind)
{
    json_t *object = object_of(b, kind->options);
    FM_OWNED(json_t) *name = json_pack("{ss ss}", "const", kind->name, "description", kind->help);
    set(b, json_object_get(object, "properties"), "kind", json_incref(name));

    if (!json_object_get(object, "required"))
        append(b, forms, json_incref(name));
    append(b, forms, reference(name_of(family, kind->name).text));
    set(b, b->definitions, name_of(family, kind->name).text, object);
}

/* It is entered before its kinds are, since a layer can hold layers. */
static void define_family(builder *b, const fm_family *family)
{
    const fm_phrase name = name_of(family, NULL);
    if (b->failed || json_object_get(b->definitions, name.text))
        return;

    const bool inherits = b->inherits;
    b->inherits = false;
    FM_OWNED(json_t) *forms = json_array();
    set(b, b->definitions, name.text, json_pack("{sO}", "anyOf", forms));
    for (const fm_kind *const *kind = family->kinds; *kind; kind++)
        define_kind(b, forms, family, *kind);
    b->inherits = inherits;
}

static json_t *default_of(const fm_option *option)
{
    return option->fallback ? json_loads(option->fallback, JSON_DECODE_ANY, NULL) : NULL;
}

/* An object without a kind changes the settings of the default one, if there is one. */
static json_t *part_form(builder *b, const fm_option *option)
{
    define_family(b, fm_option_family(option));
    json_t *any = reference(name_of(fm_option_family(option), NULL).text);
    if (b->inherits && option->fallback)
        return any;

    FM_OWNED(json_t) *fallback = default_of(option);
    json_t *named = json_pack("{s[s]}", "required", "kind");
    if (!fallback)
        return json_pack("{s[oo]}", "allOf", any, named);

    const char *kind =
        json_is_string(fallback) ? json_string_value(fallback) : fm_json_string(fallback, "kind");
    return json_pack("{so so so}", "if", named, "then", any, "else",
                     reference(name_of(fm_option_family(option), kind).text));
}

static json_t *real_form(const fm_option *option)
{
    return json_pack("{ss sf sf}", "type", "number",
                     option->above_min ? "exclusiveMinimum" : "minimum", option->min,
                     option->below_max ? "exclusiveMaximum" : "maximum", option->max);
}

static json_t *count_form(const fm_option *option)
{
    return json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)option->min, "maximum",
                     (json_int_t)option->max);
}

static json_t *flag_forms(builder *b, const fm_option *option)
{
    (void)b, (void)option;
    return json_pack("[{ss}]", "type", "boolean");
}

static json_t *count_forms(builder *b, const fm_option *option)
{
    (void)b;
    return json_pack("[o]", count_form(option));
}

static json_t *real_forms(builder *b, const fm_option *option)
{
    (void)b;
    return json_pack("[o]", real_form(option));
}

static json_t *text_forms(builder *b, const fm_option *option)
{
    (void)b, (void)option;
    return json_pack("[{ss si}]", "type", "string", "minLength", 1);
}

static json_t *choice_forms(builder *b, const fm_option *option)
{
    json_t *names = json_array();
    for (const char *const *choice = option->choices; *choice; choice++)
        append(b, names, json_string(*choice));
    return json_pack("[{so}]", "enum", names);
}

static json_t *group_forms(builder *b, const fm_option *option)
{
    return json_pack("[o]", object_of(b, option->members));
}

static json_t *override_forms(builder *b, const fm_option *option)
{
    b->inherits = true;
    json_t *forms = group_forms(b, option);
    b->inherits = false;
    return forms;
}

static json_t *list_forms(builder *b, const fm_option *option)
{
    return json_pack("[{ss so}]", "type", "array", "items", schema_of(b, option->item, false));
}

static json_t *part_forms(builder *b, const fm_option *option)
{
    return json_pack("[o]", part_form(b, option));
}

static json_t *column_forms(builder *b, const fm_option *option)
{
    json_t *forms = text_forms(b, option);
    append(b, forms, json_pack("{ss}", "type", "integer"));
    return forms;
}

static json_t *classes_forms(builder *b, const fm_option *option)
{
    return json_pack("[{ss si s{so}}]", "type", "array", "minItems", 2, "items", "anyOf",
                     column_forms(b, option));
}

static json_t *sites_forms(builder *b, const fm_option *option)
{
    json_t *forms = column_forms(b, option);
    append(b, forms,
           json_pack("{ss si s{so}}", "type", "array", "minItems", 1, "items", "anyOf",
                     column_forms(b, option)));
    return forms;
}

static json_t *edges_forms(builder *b, const fm_option *option)
{
    json_t *forms = text_forms(b, option);
    append(b, forms,
           json_pack("{ss s{ss si si s{ss si}}}", "type", "array", "items", "type", "array",
                     "minItems", 2, "maxItems", 2, "items", "type", "integer", "minimum", 1));
    return forms;
}

static json_t *quorum_forms(builder *b, const fm_option *option)
{
    (void)b;
    return json_pack("[{ss} o]", "const", "all", count_form(option));
}

static json_t *distribution_forms(builder *b, const fm_option *option)
{
    return json_pack("[oo]", real_form(option), part_form(b, option));
}

static json_t *ramp_forms(builder *b, const fm_option *option)
{
    (void)option;
    return json_pack("[oo]", real_form(&(fm_option){.max = 1}), object_of(b, fm_ramp_options));
}

static json_t *network_forms(builder *b, const fm_option *option)
{
    (void)option;
    FM_OWNED(json_t) *names = json_array();
    for (void *at = json_object_iter(b->zoo); at; at = json_object_iter_next(b->zoo, at))
        append(b, names, json_string(json_object_iter_key(at)));

    json_t *by_kind = json_pack("{ss s{s{sO}} s[s] sb}", "type", "object", "properties", "kind",
                                "enum", names, "required", "kind", "additionalProperties", false);
    set(b, b->definitions, "model",
        json_pack("{s[{sO} o o]}", "anyOf", "enum", names, by_kind,
                  object_of(b, fm_model_options)));
    return json_pack("[o]", reference("model"));
}

static json_t *model_forms(builder *b, const fm_option *option)
{
    json_t *forms = network_forms(b, option);
    append(b, forms, part_form(b, &(fm_option){FM_FAMILY(fm_boosting_family)}));
    return forms;
}

static const struct {
    const fm_type *type;
    former *forms;
} formers[] = {
    {&fm_type_flag, flag_forms},     {&fm_type_count, count_forms},
    {&fm_type_real, real_forms},     {&fm_type_text, text_forms},
    {&fm_type_path, text_forms},     {&fm_type_source, text_forms},
    {&fm_type_choice, choice_forms}, {&fm_type_group, group_forms},
    {&fm_type_list, list_forms},     {&fm_type_part, part_forms},
    {&fm_type_column, column_forms}, {&fm_type_classes, classes_forms},
    {&fm_type_quorum, quorum_forms}, {&fm_type_distribution, distribution_forms},
    {&fm_type_ramp, ramp_forms},     {&fm_type_model, model_forms},
    {&fm_type_edges, edges_forms},   {&fm_type_network, network_forms},
    {&fm_type_maybe, flag_forms},    {&fm_type_sites, sites_forms},
};

static former *former_of(const fm_option *option)
{
    if (option->members == fm_override_options)
        return override_forms;
    for (size_t i = 0; i < FM_COUNT(formers); i++)
        if (formers[i].type == option->type)
            return formers[i].forms;
    return NULL;
}

/* A lone form stands for itself, which gives editors better messages than a choice does. */
static void add_forms(builder *b, json_t *schema, json_t *forms, bool nullable)
{
    json_t *first = json_array_get(forms, 0);
    json_t *type = json_object_get(first, "type");
    if (json_array_size(forms) == 1 && (type || !nullable)) {
        b->failed |= json_object_update(schema, first) != 0;
        if (nullable)
            set(b, schema, "type", json_pack("[Os]", type, "null"));
        return;
    }

    if (nullable)
        append(b, forms, json_pack("{ss}", "type", "null"));
    set(b, schema, "anyOf", json_incref(forms));
}

static json_t *schema_of(builder *b, const fm_option *option, bool nullable)
{
    json_t *schema = json_pack("{ss* so*}", "description", option->help, "default",
                               b->inherits ? NULL : default_of(option));
    former *forms_of = former_of(option);
    if (forms_of) {
        FM_OWNED(json_t) *forms = forms_of(b, option);
        add_forms(b, schema, forms, nullable);
    }
    return schema;
}

fm_status fm_json_schema_print(fm_buffer *out, fm_error *error)
{
    FM_OWNED(json_t) *zoo = NULL;
    FM_TRY(fm_model_zoo(&zoo, error));

    FM_OWNED(json_t) *definitions = json_object();
    builder b = {definitions, .zoo = zoo};
    FM_OWNED(json_t) *body = object_of(&b, fm_experiment_options);
    set(&b, json_object_get(body, "properties"), "$schema",
        json_pack("{ss ss}", "description", "where an editor finds this schema; fedmeme ignores it",
                  "type", "string"));
    set(&b, body, "definitions", json_incref(definitions));

    FM_OWNED(json_t) *schema =
        json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                  "A fedmeme experiment");
    if (b.failed || json_object_update(schema, body) != 0)
        return FM_FAIL(error, "out of memory");

    fm_json_lay_out(out, schema);
    return fm_buffer_check(out, error);
}
