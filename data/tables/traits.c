#include "data/tables/traits.h"

#include "data/decimal.h"
#include "data/glossary.h"

#include <ctype.h>

enum {
    MOST_DISTINCT = FM_MOST_CLASSES + 1, /* in a column */
    MOST_KEPT = 1 << 20,                 /* in all columns together, unless that leaves each few */
    FEWEST_DISTINCT = 32,
};

typedef struct memory {
    json_t *values; /* its keys are the distinct ones; NULL once they no longer matter */
    double last;
} memory;

typedef struct scan {
    fm_traits *traits;
    const fm_data_settings *settings;
    fm_csv *csv;
    memory *memories; /* by field */
    size_t most_distinct;
} scan;

static void scan_cleanup(scan *s)
{
    for (size_t i = 0; s->memories && i < s->traits->count; i++)
        json_decref(s->memories[i].values);
    fm_free(s->memories);
    fm_csv_destroy(s->csv);
}

void fm_traits_cleanup(fm_traits *traits)
{
    fm_free(traits->of);
}

/* 2024-01-31, 31.01.2024 or 1/31/24, whatever follows. */
static bool is_date(const char *text)
{
    static const char digits[] = "0123456789";
    const char *first = text + strspn(text, digits);
    if (first == text || !*first || !strchr("-./", *first))
        return false;

    const size_t month = strspn(first + 1, digits);
    return month >= 1 && month <= 2 && first[1 + month] == *first &&
           isdigit((unsigned char)first[2 + month]);
}

static fm_status take(scan *s, size_t field, const char *text, fm_error *error)
{
    fm_trait *trait = &s->traits->of[field];
    memory *seen = &s->memories[field];
    if (fm_is_missing(text, s->settings))
        return FM_OK;

    double number = NAN;
    fm_decimals marks = {.mark = fm_csv_stated_mark(&s->settings->csv)};
    const bool is_plain = fm_decimal_parse(&number, &marks, text);
    const bool is_fraction = is_plain && number != floor(number);
    const bool dated = !is_plain && is_date(text);
    const bool is_text = dated || (!is_plain && !fm_decimal_resembles(text));

    trait->jumps |= !is_plain || (trait->present > 0 && number != seen->last + 1);
    trait->fractions |= is_fraction || (!is_text && !is_plain);
    trait->measured |= is_fraction;
    trait->long_text |= is_text && (strlen(text) >= sizeof(fm_phrase) || strchr(text, '\n'));
    trait->present++;
    trait->texts += is_text;
    trait->dates += dated;
    seen->last = number;

    /* No guess asks how many fractions differ, and they would take most of the time. */
    if (!seen->values || is_fraction)
        return FM_OK;

    if (!json_object_get(seen->values, text)) {
        if (json_object_set_new_nocheck(seen->values, text, json_null()) != 0)
            return FM_FAIL(error, "out of memory");
        trait->distinct++;
        trait->distinct_texts += is_text;
    }
    trait->counted++;
    if (trait->distinct == s->most_distinct || trait->long_text)
        json_decref(FM_MOVE(seen->values));
    return FM_OK;
}

static fm_status begin(scan *s, const char *path, fm_error *error)
{
    const fm_data_settings *settings = s->settings;
    FM_OWNED(fm_classes) classes = {0};
    FM_OWNED(fm_columns) columns = {0};
    const fm_excerpt excerpt = {.files.values = path,
                                .classes = settings->label ? &classes : NULL,
                                .settings = settings,
                                .columns = &columns,
                                .group = fm_group_column(settings)};

    FM_OWNED(fm_heading) heading = {0};
    FM_OWNED(fm_roles) roles = {0};
    FM_TRY(fm_roles_read(&roles, &heading, &s->csv, &excerpt, error));

    FM_TRY(FM_NEW(s->traits->of, heading.width, error));
    FM_TRY(FM_NEW(s->memories, heading.width, error));
    s->traits->count = heading.width;
    s->most_distinct =
        fm_min(fm_max(fm_divide_up(MOST_KEPT, heading.width), FEWEST_DISTINCT), MOST_DISTINCT);
    for (size_t field = 0; field < heading.width; field++) {
        s->traits->of[field].role = roles.of[field];
        s->memories[field].values = json_object();
        if (!s->memories[field].values)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

fm_status fm_traits_read(fm_traits *traits, const char *path, const fm_data_settings *settings,
                         fm_error *error)
{
    FM_OWNED(scan) s = {traits, .settings = settings};
    FM_TRY(begin(&s, path, error));

    for (;; traits->rows++) {
        fm_csv_row row;
        FM_TRY(fm_csv_next(&row, s.csv, error));
        if (row.count == 0)
            return traits->rows > 0 ? FM_OK : FM_REFUSE(error, "%s has no rows", path);
        for (size_t field = 0; field < traits->count; field++)
            FM_TRY(take(&s, field, row.fields[field], error));
    }
}
