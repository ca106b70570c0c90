/* What is meant by an unknown key: a slip of the hand, another tool's word, or a key elsewhere. */
#include "base/options.h"

#include "base/text.h"

enum {
    SLIP = 1,    /* edits */
    DEEPEST = 3, /* layers hold layers, so a search needs an end */
    MOST_PLACES = 3,
};

typedef struct search {
    const char *key;
    const char *path;  /* where it was given */
    const char *owner; /* another kind that has it there */
    size_t count;
    fm_phrase paths[MOST_PLACES];
    fm_buffer places; /* "algorithm.mu (of fedprox) or ..." */
} search;

static void search_cleanup(search *s)
{
    fm_buffer_cleanup(&s->places);
}

/* Kinds may share a key, and then the first stands for all. */
static void add_place(search *s, fm_phrase path, const char *kind)
{
    for (size_t i = 0; i < s->count; i++)
        if (strcmp(s->paths[i].text, path.text) == 0)
            return;
    if (s->count == MOST_PLACES)
        return;

    fm_buffer_print(&s->places, "%s%s%s", s->count > 0 ? " or " : "", path.text,
                    kind ? fm_phrase_of(" (of %s)", kind).text : "");
    s->paths[s->count++] = path;
}

static void look_in(search *s, const fm_option *options, const char *above, const char *kind,
                    size_t depth)
{
    for (const fm_option *option = options; option && option->name && depth < DEEPEST; option++) {
        const fm_phrase path = fm_phrase_of("%s%s%s", above, *above ? "." : "", option->name);
        if (!s->owner && strcmp(path.text, s->path) == 0)
            s->owner = kind;
        if (strcmp(option->name, s->key) == 0)
            add_place(s, path, kind);

        if (option->type == &fm_type_group)
            look_in(s, option->members, path.text, kind, depth + 1);
        if (option->type != &fm_type_part)
            continue;
        for (const fm_kind *const *each = fm_option_family(option)->kinds; *each; each++)
            look_in(s, (*each)->options, path.text, (*each)->name, depth + 1);
    }
}

static void look_elsewhere(search *s, const fm_reading *reading)
{
    for (const fm_synonym *other = reading->synonyms; other && other->word; other++) {
        if (strcmp(other->word, s->key) == 0) {
            fm_buffer_print(&s->places, "%s", other->path);
            return;
        }
    }
    look_in(s, reading->options, "", NULL, 0);
}

fm_status fm_options_refuse_key(const fm_option *options, const char *key, fm_reading *reading)
{
    fm_guess guess = {.given = key};
    for (const fm_option *option = options; option->name; option++)
        fm_guess_offer(&guess, option->name);

    FM_OWNED(search) s = {key, .path = reading->path};
    if (!guess.nearest || guess.distance > SLIP)
        look_elsewhere(&s, reading);
    if (s.places.size == 0)
        return FM_REFUSE_UNKNOWN(reading->error, &guess, "key");

    const char *known = *guess.known ? guess.known : "none";
    if (s.owner)
        return FM_REFUSE(reading->error,
                         "unknown key \"%s\"; it is an option of %s (known here: %s)", key, s.owner,
                         known);
    return FM_REFUSE(reading->error, "unknown key \"%s\"; did you mean %s? (known here: %s)", key,
                     fm_buffer_text(&s.places), known);
}
