#include "cli/completion.h"

#include "algorithms/experiment.h"
#include "algorithms/ramp.h"
#include "algorithms/routes/edges.h"
#include "data/catalog.h"
#include "models/trees/boosting.h"

#include <string.h>

void fm_completion_offer(fm_completion *completion, const char *rest, const char *text,
                         const char *help)
{
    if (strncmp(text, rest, strlen(rest)) != 0)
        return;

    FM_OWNED(fm_buffer) word = {0};
    fm_buffer_print(&word, "%s%s", completion->word, text + strlen(rest));
    completion->failed |= word.failed;

    /* Where kinds share a key, the first one explains it. A shell's words need not be UTF-8. */
    if (!json_object_get(completion->offers, fm_buffer_text(&word)))
        completion->failed |= json_object_set_new_nocheck(completion->offers, fm_buffer_text(&word),
                                                          json_string(help ? help : "")) != 0;
}

void fm_completion_offer_choices(fm_completion *completion, const char *rest,
                                 const char *const *choices)
{
    for (const char *const *choice = choices; choice && *choice; choice++)
        fm_completion_offer(completion, rest, *choice, NULL);
}

void fm_completion_offer_data(fm_completion *completion, const char *rest)
{
    const fm_known_set *set;
    for (size_t i = 0; (set = fm_catalog_at(i)) != NULL; i++)
        fm_completion_offer(completion, rest, set->name, NULL);
}

static const fm_family *family_of(const fm_option *option)
{
    return option->type == &fm_type_model ? &fm_boosting_family : fm_option_family(option);
}

static const fm_option *members_of(const fm_option *option)
{
    return option->type == &fm_type_ramp ? fm_ramp_options : option->members;
}

static void offer_zoo(fm_completion *completion, const char *rest)
{
    fm_error error;
    FM_OWNED(json_t) *zoo = NULL;
    completion->failed |= fm_model_zoo(&zoo, &error) != FM_OK;
    for (void *at = json_object_iter(zoo); at; at = json_object_iter_next(zoo, at))
        fm_completion_offer(completion, rest, json_object_iter_key(at), NULL);
}

static void offer_values(fm_completion *completion, const char *values, const fm_option *option)
{
    /* --vary takes several. */
    const char *comma = strrchr(values, ',');
    const char *rest = comma ? comma + 1 : values;
    const fm_type *type = option->type;
    const fm_family *family = family_of(option);

    fm_completion_offer_choices(completion, rest, option->choices);
    if (type == &fm_type_flag)
        fm_completion_offer_choices(completion, rest, (const char *const[]){"true", "false", NULL});
    if (type == &fm_type_model || type == &fm_type_network)
        offer_zoo(completion, rest);
    if (type == &fm_type_source)
        fm_completion_offer_data(completion, rest);
    for (size_t i = 0; family && family->kinds[i]; i++)
        fm_completion_offer(completion, rest, family->kinds[i]->name, family->kinds[i]->help);

    completion->files |= type == &fm_type_path || type == &fm_type_source || type == &fm_type_edges;
}

/* The kind that the latest earlier KEY=NAME has chosen, or NULL. */
static const fm_kind *chosen_kind(const fm_completion *completion, const char *key, size_t length,
                                  const fm_family *family)
{
    for (size_t at = completion->count; at-- > 0;) {
        const char *word = completion->earlier[at];
        if (strncmp(word, key, length) != 0 || word[length] != '=')
            continue;
        for (const fm_kind *const *kind = family->kinds; *kind; kind++)
            if (strcmp(word + length + 1, (*kind)->name) == 0)
                return *kind;
    }
    return NULL;
}

static void offer_keys(fm_completion *completion, const char *key, const char *rest,
                       const fm_option *options);

/* `rest` follows the option's name and a dot. Any kind may be meant, as the file is not read. */
static void offer_members(fm_completion *completion, const char *key, const char *rest,
                          const fm_option *option)
{
    offer_keys(completion, key, rest, members_of(option));

    const fm_family *family = family_of(option);
    if (!family)
        return;

    const fm_kind *chosen = chosen_kind(completion, key, (size_t)(rest - key) - 1, family);
    for (const fm_kind *const *kind = family->kinds; *kind; kind++)
        if (!chosen || chosen == *kind)
            offer_keys(completion, key, rest, (*kind)->options);
}

/* `rest` is the end of `key` that starts with a name in `options`. */
static void offer_keys(fm_completion *completion, const char *key, const char *rest,
                       const fm_option *options)
{
    for (const fm_option *option = options; option && option->name; option++) {
        const size_t length = strlen(option->name);
        const bool is_named = strncmp(rest, option->name, length) == 0;

        if (is_named && rest[length] == '=') {
            offer_values(completion, rest + length + 1, option);
        } else if (is_named && rest[length] == '.') {
            offer_members(completion, key, rest + length + 1, option);
        } else {
            if (option->type != &fm_type_group)
                fm_completion_offer(completion, rest, fm_phrase_of("%s=", option->name).text,
                                    option->help);
            if (members_of(option) || family_of(option))
                fm_completion_offer(completion, rest, fm_phrase_of("%s.", option->name).text, NULL);
        }
    }
}

void fm_completion_offer_setting(fm_completion *completion, const char *rest)
{
    offer_keys(completion, rest, rest, fm_experiment_options);
}
