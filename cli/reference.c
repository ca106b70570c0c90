#include "cli/reference.h"

#include "algorithms/experiment.h"
#include "models/trees/boosting.h"

enum {
    MOST_FAMILIES = 32
};

typedef struct walk {
    const fm_reference_style *style;
    bool failed;

    /* Those that have been met so far, so that each is explained once. */
    const fm_family *families[MOST_FAMILIES];
    size_t family_count;
} walk;

static void refer(walk *w, fm_buffer *out, const fm_family *family)
{
    w->style->refer(out, family->noun);
    for (size_t i = 0; i < w->family_count; i++)
        if (w->families[i] == family)
            return;

    FM_ASSERT(w->family_count < MOST_FAMILIES);
    w->families[w->family_count++] = family;
}

static void print_key(walk *w, const char *path, const fm_option *option)
{
    const fm_family *family = fm_option_family(option->item ? option->item : option);
    FM_OWNED(fm_buffer) allowed = {0};

    if (option->type == &fm_type_distribution) {
        fm_type_real.describe(option, &allowed);
        fm_buffer_print(&allowed, ", or ");
    }

    if (family) {
        fm_buffer_print(&allowed, option->item ? "a list, each item a kind of " : "a kind of ");
        refer(w, &allowed, family);
    } else if (option->members || (option->item && option->item->members)) {
        fm_buffer_print(&allowed, option->item ? "a list of objects" : "an object");
    } else {
        option->type->describe(option, &allowed);
    }

    w->style->key(path, option, fm_buffer_text(&allowed));
    w->failed |= allowed.failed;
}

/* A group with no help of its own is spelled out, key by key. */
static void print_keys(walk *w, const char *prefix, const fm_option *options)
{
    for (const fm_option *option = options; option->name; option++) {
        const fm_phrase path = fm_phrase_of("%s%s", prefix, option->name);
        if (option->help)
            print_key(w, path.text, option);
        else
            print_keys(w, fm_phrase_of("%s.", path.text).text, option->members);

        if (option->item && option->item->members)
            print_keys(w, fm_phrase_of("%s.N.", path.text).text, option->item->members);
    }
}

static void print_table(walk *w, const fm_option *options)
{
    w->style->start_table();
    print_keys(w, "", options);
    if (w->style->end_table)
        w->style->end_table();
}

static void print_family(walk *w, const fm_family *family)
{
    w->style->heading(family->noun);
    for (const fm_kind *const *kind = family->kinds; *kind; kind++) {
        FM_OWNED(fm_buffer) text = {0};
        fm_buffer_print(&text, "`%s`: %s", (*kind)->name, (*kind)->help);
        w->style->paragraph(fm_buffer_text(&text));
        w->failed |= text.failed;

        if ((*kind)->options)
            print_table(w, (*kind)->options);
    }
}

static void print_models(walk *w, json_t *zoo)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "The zoo:");
    for (void *at = json_object_iter(zoo); at; at = json_object_iter_next(zoo, at))
        fm_buffer_print(&text, " `%s`%s", json_object_iter_key(at),
                        json_object_iter_next(zoo, at) ? "," : ".");

    fm_buffer_print(&text, "\nEach item of `layers` is a kind of ");
    refer(w, &text, fm_option_family(&fm_layer_option));
    fm_buffer_print(&text, ".\n`gbdt` stands for ");
    refer(w, &text, &fm_boosting_family);
    fm_buffer_print(&text, ".");

    w->style->paragraph(fm_buffer_text(&text));
    w->failed |= text.failed;
}

fm_status fm_reference_print(const fm_reference_style *style, fm_error *error)
{
    FM_OWNED(json_t) *zoo = NULL;
    FM_TRY(fm_model_zoo(&zoo, error));

    walk w = {.style = style};
    style->paragraph(
        "A kind is written as `{\"kind\": NAME, KEY: VALUE, ...}`, or as the bare name for its "
        "defaults.\n"
        "An object without `kind` changes only the keys that it holds.\n"
        "Paths are relative to the experiment file, and `null` counts as not given.");
    print_table(&w, fm_experiment_options);
    print_models(&w, zoo);

    for (size_t i = 0; i < w.family_count; i++)
        print_family(&w, w.families[i]);
    return w.failed ? FM_FAIL(error, "out of memory") : FM_OK;
}
