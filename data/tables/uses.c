#include "data/tables/uses.h"

#include "data/ranking.h"
#include "data/survey.h"

#include <ctype.h>
#include <strings.h>

enum {
    FEWEST_TO_JUDGE = 20, /* values, among which all may differ by chance */
    MOST_NUMBERED_CLASSES = 20,
    MOST_CODES = 100,
    MOST_STRAY_TEXTS = 5, /* different ones, in a column of numbers */
    FEWEST_SITE_ROWS = 5, /* on average */
};

/* In each list the likeliest come first. */
static const char *const CLASS_WORDS[] = {"label", "class", "labels", NULL};
static const char *const LABEL_WORDS[] = {"label",    "target",    "class",    "y",     "labels",
                                          "outcome",  "diagnosis", "survived", "churn", "species",
                                          "response", "relevance", NULL};
static const char *const SITE_WORDS[] = {"site",        "hospital", "clinic",  "centre", "center",
                                         "institution", "facility", "silo",    "client", "node",
                                         "domain",      "school",   "branch",  "store",  "user",
                                         "writer",      "device",   "subject", NULL};
static const char *const QUERY_WORDS[] = {"qid", "query_id", "queryid", "query", NULL};
static const char *const WEIGHT_WORDS[] = {"sample_weight", "sample_weights", "row_weight", NULL};
static const char *const ID_WORDS[] = {"id", "uuid", "guid", NULL};
static const char *const NAMING_WORDS[] = {"id", "name", "code", "no", "nr", "number", NULL};

/* The place of `text` in `words`, in any case; SIZE_MAX if it is none of them. */
static size_t rank_among(const char *const *words, const char *text, size_t length)
{
    for (size_t i = 0; words[i]; i++)
        if (strlen(words[i]) == length && strncasecmp(words[i], text, length) == 0)
            return i;
    return SIZE_MAX;
}

static bool is_among(const char *const *words, const char *text)
{
    return rank_among(words, text, strlen(text)) != SIZE_MAX;
}

static bool is_joint(char letter)
{
    return letter == '_' || letter == ' ' || letter == '-' || letter == '.';
}

/* "id" of "patient_id", "Patient id" and "PatientID", and not of "lipid". */
static const char *last_word(const char *name)
{
    const char *word = name;
    for (const char *at = name; *at; at++)
        if (is_joint(*at) || (islower((unsigned char)at[0]) && isupper((unsigned char)at[1])))
            word = at + 1;
    return word;
}

/* "site" and "SiteID" name a site; "tumour_site" and "user_age" do not. */
static size_t site_rank(const char *name)
{
    const char *word = last_word(name);
    size_t length = is_among(NAMING_WORDS, word) ? (size_t)(word - name) : strlen(name);
    while (length > 0 && is_joint(name[length - 1]))
        length--;
    return rank_among(SITE_WORDS, name, length);
}

/* A few stray texts among numbers are slips, or words for "missing", which the reader refuses. */
static bool is_text(const fm_trait *trait)
{
    return 2 * trait->texts > trait->present ||
           (trait->distinct_texts > MOST_STRAY_TEXTS && !trait->measured);
}

static bool mostly_differs(const fm_trait *trait)
{
    return 2 * trait->distinct > trait->counted;
}

/* Also where some rows lack it, so that those are refused by their lines. */
static void guess_site(fm_use *uses, const fm_traits *traits)
{
    fm_use *best = NULL;
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < traits->count; i++) {
        const fm_trait *trait = &traits->of[i];
        const size_t rank = site_rank(trait->role.name.text);
        const bool divides = (is_text(trait) || !trait->fractions) &&
                             2 * trait->counted > traits->rows && trait->distinct >= 2 &&
                             trait->distinct * FEWEST_SITE_ROWS <= traits->rows;
        if (trait->role.kind == FM_INPUT && divides && rank < best_rank) {
            best = &uses[i];
            best_rank = rank;
        }
    }
    if (best)
        *best = (fm_use){FM_USE_AS_SITE, "by its name"};
}

/* As "Customer No" is, if no value comes twice. Among few rows, that may be chance. */
static bool is_serial_number(const fm_trait *trait)
{
    return is_among(NAMING_WORDS, last_word(trait->role.name.text)) && !trait->fractions &&
           trait->counted >= FEWEST_TO_JUDGE && trait->distinct == trait->counted;
}

/* NULL if the column is fit to be an input. */
static const char *fault_of(const fm_trait *trait, bool named_id)
{
    const bool judged = trait->present >= FEWEST_TO_JUDGE;
    if (trait->present == 0)
        return "it is empty";
    if (trait->long_text)
        return "it is free text";
    if (2 * trait->dates > trait->present)
        return "it holds dates";
    if (is_serial_number(trait) ||
        (named_id && (mostly_differs(trait) || trait->distinct > MOST_CODES)))
        return "it is an identifier";
    if (judged && !trait->jumps)
        return "it counts the rows";
    if (is_text(trait) && judged && mostly_differs(trait))
        return "most of its texts differ";
    if (is_text(trait) && trait->distinct > FM_MOST_ENCODED_CATEGORIES)
        return "it has too many categories";
    return NULL;
}

static fm_use guess_input(const fm_trait *trait)
{
    const bool named_id = is_among(ID_WORDS, last_word(trait->role.name.text));
    const char *fault = fault_of(trait, named_id);
    if (fault)
        return (fm_use){FM_USE_NOT, fault};
    if (is_text(trait) && trait->texts < trait->present)
        return (fm_use){FM_USE_AS_CATEGORIES, "it mixes numbers and texts"};
    if (named_id && !is_text(trait) && !trait->fractions)
        return (fm_use){FM_USE_AS_CATEGORIES, "its numbers are names"};
    return (fm_use){FM_USE_AS_SET, NULL};
}

/* A column called y is a coordinate if there is one called x. */
static size_t label_rank(const char *name, const fm_traits *traits)
{
    for (size_t i = 0; strcasecmp(name, "y") == 0 && i < traits->count; i++)
        if (strcasecmp(traits->of[i].role.name.text, "x") == 0)
            return SIZE_MAX;
    return rank_among(LABEL_WORDS, name, strlen(name));
}

static void guess_label(fm_use *uses, const fm_traits *traits)
{
    fm_use *named = NULL;
    fm_use *last = NULL;
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < traits->count; i++) {
        if (traits->of[i].role.kind != FM_INPUT || uses[i].kind >= FM_USE_AS_SITE)
            continue;

        const size_t rank = label_rank(traits->of[i].role.name.text, traits);
        named = rank < best_rank ? &uses[i] : named;
        best_rank = fm_min(best_rank, rank);
        last = uses[i].kind != FM_USE_NOT ? &uses[i] : last;
    }

    if (named)
        *named = (fm_use){FM_USE_AS_LABEL, "by its name"};
    else if (last && last == &uses[traits->count - 1])
        *last = (fm_use){FM_USE_AS_LABEL, "it is the last column"};
    else if (last)
        *last = (fm_use){FM_USE_AS_LABEL, "it is the last column that could be"};
}

/* A column that is just called "weight" is more often an input. */
static fm_use *guess_by_name(fm_use *uses, const fm_traits *traits, const char *const *words,
                             fm_use_kind kind)
{
    for (size_t i = 0; i < traits->count; i++) {
        const fm_trait *trait = &traits->of[i];
        const bool fits =
            kind == FM_USE_AS_QUERY ? !trait->fractions || is_text(trait) : !is_text(trait);
        if (trait->role.kind == FM_INPUT && fits && is_among(words, trait->role.name.text)) {
            uses[i] = (fm_use){kind, "by its name"};
            return &uses[i];
        }
    }
    return NULL;
}

static bool has_relevances(const fm_use *uses, const fm_traits *traits)
{
    for (size_t i = 0; i < traits->count; i++) {
        const fm_trait *trait = &traits->of[i];
        if (trait->role.kind == FM_LABEL || uses[i].kind == FM_USE_AS_LABEL)
            return !is_text(trait) && !trait->fractions && trait->distinct <= FM_RELEVANCES;
    }
    return false;
}

void fm_uses_guess(fm_use *uses, const fm_traits *traits, fm_open_uses open)
{
    for (size_t i = 0; i < traits->count; i++)
        if (traits->of[i].role.kind == FM_INPUT && !traits->of[i].role.is_categorical)
            uses[i] = guess_input(&traits->of[i]);
    if (open.site)
        guess_site(uses, traits);
    if (open.weight)
        guess_by_name(uses, traits, WEIGHT_WORDS, FM_USE_AS_WEIGHT);
    fm_use *query = open.query ? guess_by_name(uses, traits, QUERY_WORDS, FM_USE_AS_QUERY) : NULL;

    if (open.label && open.label_first && traits->of[0].role.kind == FM_INPUT &&
        !traits->of[0].role.is_named)
        uses[0] = (fm_use){FM_USE_AS_LABEL, "it is the first column, as LightGBM has it"};
    else if (open.label)
        guess_label(uses, traits);

    const fm_trait *queries = query ? &traits->of[query - uses] : NULL;
    if (query && (!has_relevances(uses, traits) || mostly_differs(queries)))
        *query = guess_input(queries);
}

bool fm_uses_regresses(const char **reason, const fm_trait *label)
{
    const bool texts = is_text(label) || label->role.is_categorical;
    const bool few = label->distinct <= MOST_NUMBERED_CLASSES;
    const bool named = is_among(CLASS_WORDS, label->role.name.text) && !mostly_differs(label);

    *reason = texts                  ? "the labels are texts or categories"
              : label->fractions     ? "the labels have fractions"
              : label->distinct <= 2 ? "the labels are two whole numbers"
              : few ? "the labels are a few whole numbers; if they are amounts, give --task regress"
              : named ? "the labels are whole numbers, and their column is called so"
                      : "the labels are many different numbers";
    return !texts && (label->fractions || !(few || named));
}
