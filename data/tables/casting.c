#include "data/tables/casting.h"

#include "data/glossary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

static char on_one_line(char letter)
{
    return (char)(letter == '\n' || letter == '\t' ? ' ' : letter);
}

/* One that is too long is cut between two characters, and ends in a checksum of the whole. */
static fm_phrase fit_name(const char *text)
{
    fm_phrase name = {""};
    uLong checksum = 0;
    size_t length = 0;
    for (; text[length]; length++) {
        const char letter = on_one_line(text[length]);
        checksum = crc32(checksum, (const Bytef *)&letter, 1);
        if (length + 1 < sizeof name.text)
            name.text[length] = letter;
    }
    if (length < sizeof name.text)
        return name;

    size_t kept = sizeof name.text - sizeof "~01234567";
    while (kept > 0 && (text[kept] & 0xc0) == 0x80)
        kept--;
    snprintf(name.text + kept, sizeof name.text - kept, "~%08" PRIx32, (uint32_t)checksum);
    return name;
}

static fm_status index_name(json_t *index, const char *name, size_t field, fm_error *error)
{
    json_t *value = json_integer(json_object_get(index, name) ? -1 : (json_int_t)field);
    return json_object_set_new_nocheck(index, name, value) == 0 ? FM_OK
                                                                : FM_FAIL(error, "out of memory");
}

fm_status fm_casting_name(fm_casting *c, size_t field, fm_error *error)
{
    const fm_csv_field *seen = &c->heading->fields[field];
    const char *text = c->heading->has_header ? seen->first : "";

    /* NumPy writes its header as a comment. */
    if (field == 0 && strncmp(text, "# ", 2) == 0)
        text += 2;
    FM_OWNED(fm_buffer) name = {0};
    FM_TRY(fm_name_decode(&name, text, c->excerpt->settings, error));

    fm_field_role *role = &c->roles->of[field];
    role->is_named = name.size > 0;
    role->name = role->is_named ? fit_name(name.data) : fm_phrase_of("%zu", field + 1);
    if (role->is_named || *seen->first || seen->numbers + seen->texts > 0)
        c->width = field + 1;
    if (!role->is_named)
        return FM_OK;

    FM_TRY(index_name(c->roles->by_name, role->name.text, field, error));
    return index_name(c->roles->by_gist, fm_name_gist(role->name.text).text, field, error);
}

size_t fm_field_place(const char *name)
{
    return name[strspn(name, "0123456789")] || *name == '0' ? 0 : strtoull(name, NULL, 10);
}

fm_status fm_casting_search(size_t *field, const fm_casting *c, const char *name, bool by_place,
                            fm_error *error)
{
    const fm_phrase fitted = fit_name(name);
    const json_t *found = json_object_get(c->roles->by_name, fitted.text);
    found = found ? found : json_object_get(c->roles->by_gist, fm_name_gist(fitted.text).text);
    if (json_integer_value(found) < 0)
        return FM_REFUSE(error, "several columns are called \"%s\"; rename all but one",
                         fitted.text);

    const size_t place =
        by_place && fm_field_place(name) <= c->heading->width ? fm_field_place(name) : 0;
    *field = found ? (size_t)json_integer_value(found) : place > 0 ? place - 1 : FM_NO_FIELD;
    return FM_OK;
}

fm_status fm_casting_refuse_absent(const fm_casting *c, const char *name, fm_error *error)
{
    if (!c->heading->has_header)
        return FM_REFUSE(error,
                         "there is no column \"%.95s\": the file has %s, and no header unless "
                         "data.csv.header is true",
                         name, fm_text_amount(c->width, "column").text);

    FM_OWNED(fm_buffer) names = {0};
    const size_t shown = fm_min(c->width, 12);
    for (size_t i = 0; i < shown; i++)
        fm_buffer_print(&names, "%s\"%.40s\"", i > 0 ? ", " : "", c->roles->of[i].name.text);
    return FM_REFUSE(error, "there is no column \"%.95s\"%s; the header has %s%s", name,
                     strchr(name, ',') ? " (for several columns, repeat the flag)" : "",
                     fm_buffer_text(&names), shown < c->width ? ", ..." : "");
}

fm_status fm_casting_find(size_t *field, const fm_casting *c, const char *name, bool required,
                          fm_error *error)
{
    FM_TRY(fm_casting_search(field, c, name, true, error));
    return required && *field == FM_NO_FIELD ? fm_casting_refuse_absent(c, name, error) : FM_OK;
}

fm_status fm_casting_give(fm_casting *c, size_t field, fm_role_kind kind, fm_error *error)
{
    static const char *const nouns[] = {
        [FM_INPUT] = "an input",  [FM_LABEL] = "the label", [FM_GROUP] = "the site",
        [FM_IGNORED] = "ignored", [FM_BLANK] = "empty",     [FM_WEIGHT] = "the weight",
        [FM_QUERY] = "the query",
    };
    if (field == FM_NO_FIELD)
        return FM_OK;

    fm_field_role *role = &c->roles->of[field];
    if (role->kind != FM_UNUSED)
        return FM_REFUSE(error, "the column \"%s\" cannot be both %s and %s", role->name.text,
                         nouns[role->kind], nouns[kind]);
    role->kind = kind;
    return FM_OK;
}

bool fm_columns_are_places(const fm_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (fm_field_place(fm_columns_at(columns, i)->name.text) == 0)
            return false;
    return true;
}

/* A column called y is a coordinate if there is one called x. */
fm_status fm_casting_find_named_label(size_t *field, const fm_casting *c, fm_error *error)
{
    static const char *const names[] = {"label", "target", "class", "y"};
    const size_t count = FM_COUNT(names) - (json_object_get(c->roles->by_gist, "x") != NULL);
    for (size_t i = 0; i < count; i++) {
        FM_TRY(fm_casting_search(field, c, names[i], false, error));
        if (*field != FM_NO_FIELD && c->roles->of[*field].kind == FM_UNUSED)
            return FM_OK;
    }
    *field = FM_NO_FIELD;
    return FM_OK;
}

static fm_status guess_label(size_t *field, const fm_casting *c, fm_error *error)
{
    FM_TRY(fm_casting_find_named_label(field, c, error));
    if (*field != FM_NO_FIELD)
        return FM_OK;

    if (!c->heading->has_header && fm_is_named_for_lightgbm(c->excerpt->files.values))
        for (*field = 0; *field < c->width; ++*field)
            if (c->roles->of[*field].kind == FM_UNUSED)
                return FM_OK;

    for (*field = c->width; (*field)-- > 0;)
        if (c->roles->of[*field].kind == FM_UNUSED)
            return FM_OK;
    return FM_REFUSE(error, "no column is left to be the label");
}

const char *fm_casting_label_name(const fm_casting *c)
{
    const char *stated = c->excerpt->settings->label;
    const char *found = c->excerpt->columns->label.text;

    /* A place is one in the first file, and others may have another order. */
    const bool is_outdated = stated && fm_field_place(stated) > 0 && c->heading->has_header;
    return *found && (!stated || is_outdated) ? found : stated;
}

fm_status fm_casting_give_label(fm_casting *c, const char *name, fm_error *error)
{
    size_t *field = &c->roles->label;
    if (name)
        FM_TRY_IN(fm_casting_find(field, c, name, true, error), error, "data.label");
    else
        FM_TRY(guess_label(field, c, error));
    return fm_casting_give(c, *field, FM_LABEL, error);
}
