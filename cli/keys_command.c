/* The reference of experiment keys, as Markdown, made from the option tables. */
#include "algorithms/experiment.h"
#include "algorithms/json_schema.h"
#include "cli/parse.h"
#include "models/trees/boosting.h"

enum {
    MOST_FAMILIES = 16
};

/* What has been met so far, so that each is explained once. */
typedef struct seen {
    const fm_family *families[MOST_FAMILIES];
    size_t family_count;
} seen;

static void note_family(seen *so_far, const fm_family *family)
{
    for (size_t i = 0; i < so_far->family_count; i++)
        if (so_far->families[i] == family)
            return;

    FM_ASSERT(so_far->family_count < MOST_FAMILIES);
    so_far->families[so_far->family_count++] = family;
}

static void print_key(seen *so_far, const char *path, const fm_option *option)
{
    const fm_family *family = option->item ? option->item->family : option->family;
    FM_OWNED(fm_buffer) allowed = {0};

    if (option->type == &fm_type_distribution) {
        fm_type_real.describe(option, &allowed);
        fm_buffer_print(&allowed, ", or ");
    }

    if (family) {
        note_family(so_far, family);
        fm_buffer_print(&allowed, "%s[%s](#%s)",
                        option->item ? "a list, each item a kind of " : "a kind of ", family->noun,
                        family->noun);
    } else if (option->members || (option->item && option->item->members)) {
        fm_buffer_print(&allowed, option->item ? "a list of objects" : "an object");
    } else {
        option->type->describe(option, &allowed);
    }

    const char *tick = option->fallback ? "`" : "";
    const char *fallback = option->fallback ? option->fallback : option->required ? "required" : "";
    printf("| `%s` | %s%s%s | %s | %s |\n", path, tick, fallback, tick, fm_buffer_text(&allowed),
           option->help);
}

/* A group with no help of its own is spelled out, key by key. */
static void print_keys(seen *so_far, const char *prefix, const fm_option *options)
{
    for (const fm_option *option = options; option->name; option++) {
        const fm_phrase path = fm_phrase_of("%s%s", prefix, option->name);
        if (option->help)
            print_key(so_far, path.text, option);
        else
            print_keys(so_far, fm_phrase_of("%s.", path.text).text, option->members);

        if (option->item && option->item->members)
            print_keys(so_far, fm_phrase_of("%s.N.", path.text).text, option->item->members);
    }
}

static void print_table(seen *so_far, const fm_option *options)
{
    printf("\n| Key | Default | Value | Meaning |\n|---|---|---|---|\n");
    print_keys(so_far, "", options);
}

static void print_family(seen *so_far, const fm_family *family)
{
    printf("\n## %s\n", family->noun);
    for (const fm_kind *const *kind = family->kinds; *kind; kind++) {
        printf("\n`%s`: %s\n", (*kind)->name, (*kind)->help);
        if ((*kind)->options)
            print_table(so_far, (*kind)->options);
    }
}

static fm_status print_schema(fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_json_schema_print(&text, error));
    fputs(text.data, stdout);
    return FM_OK;
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    if (arguments->json)
        return print_schema(error);

    FM_OWNED(json_t) *zoo = NULL;
    FM_TRY(fm_model_zoo(&zoo, error));

    printf("# The keys of an experiment\n\n"
           "This is what `fedmeme keys` prints. A kind is written as `{\"kind\": NAME, KEY: VALUE, "
           "...}`, or as\n"
           "the bare name for its defaults. An object without `kind` changes only the keys that it "
           "holds.\n"
           "Paths are relative to the experiment file, and `null` counts as not given.\n");

    seen so_far = {0};
    print_table(&so_far, fm_experiment_options);

    printf("\nThe zoo:");
    for (void *at = json_object_iter(zoo); at; at = json_object_iter_next(zoo, at))
        printf(" `%s`%s", json_object_iter_key(at), json_object_iter_next(zoo, at) ? "," : ".");
    printf("\nEach item of `layers` is a kind of [layer](#layer).\n");
    printf("`gbdt` stands for [trees](#trees).\n");
    note_family(&so_far, fm_layer_option.family);
    note_family(&so_far, &fm_boosting_family);

    for (size_t i = 0; i < so_far.family_count; i++)
        print_family(&so_far, so_far.families[i]);
    return FM_OK;
}

static const fm_flag schema_flag = {"--json", STORED_IN(json, switch),
                                    .help = "print a JSON Schema instead, for editors"};

const fm_command fm_command_keys = {
    .name = "keys",
    .summary = "list every key of an experiment file",
    .details = "Lists every key that an experiment file may hold, with its default, its range and "
               "its meaning, as Markdown.",
    .examples = "  fedmeme keys\n"
                "  fedmeme keys | grep -A 12 plateau\n"
                "  fedmeme keys --json > fedmeme.schema.json\n",
    .flags = (const fm_flag *const[]){&schema_flag, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
