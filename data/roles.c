#include "data/roles.h"

#include "data/glossary.h"

#include <stdlib.h>

/* One assignment of roles. */
typedef struct casting {
    fm_roles *roles;
    const fm_heading *heading;
    const fm_excerpt *excerpt;
    size_t width; /* less the blank fields at the end */
} casting;

void fm_roles_cleanup(fm_roles *roles)
{
    json_decref(roles->by_name);
    json_decref(roles->by_gist);
    fm_arena_cleanup(&roles->arena);
}

/* On one line, and cut to the length of a name between two characters. */
static fm_phrase fit_name(const char *text)
{
    fm_phrase name = fm_phrase_of("%s", text);
    size_t length = strlen(name.text);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        name.text[--length] = '\0';

    for (char *at = name.text; *at; at++)
        if (*at == '\n' || *at == '\t')
            *at = ' ';
    return name;
}

static fm_status index_name(json_t *index, const char *name, size_t field, fm_error *error)
{
    json_t *value = json_integer(json_object_get(index, name) ? -1 : (json_int_t)field);
    return json_object_set_new_nocheck(index, name, value) == 0 ? FM_OK
                                                                : FM_FAIL(error, "out of memory");
}

static fm_status name_field(casting *c, size_t field, fm_error *error)
{
    const fm_csv_field *seen = &c->heading->fields[field];
    const char *text = c->heading->has_header ? seen->first : "";

    /* NumPy writes its header as a comment. */
    if (field == 0 && strncmp(text, "# ", 2) == 0)
        text += 2;
    FM_OWNED(fm_buffer) name = {0};
    FM_TRY(fm_name_decode(&name, text, c->excerpt->settings, error));

    fm_role *role = &c->roles->of[field];
    role->is_named = name.size > 0;
    role->name = role->is_named ? fit_name(name.data) : fm_phrase_of("%zu", field + 1);
    if (role->is_named || *seen->first || seen->numbers + seen->texts > 0)
        c->width = field + 1;
    if (!role->is_named)
        return FM_OK;

    FM_TRY(index_name(c->roles->by_name, role->name.text, field, error));
    return index_name(c->roles->by_gist, fm_name_gist(role->name.text).text, field, error);
}

/* From 1, or 0 if `name` is no place. */
static size_t place_of(const char *name)
{
    return name[strspn(name, "0123456789")] || *name == '0' ? 0 : strtoull(name, NULL, 10);
}

/* By its name, or one with the same gist, or if `by_place`, its place. It may not be there. */
static fm_status search(size_t *field, const casting *c, const char *name, bool by_place,
                        fm_error *error)
{
    const fm_phrase fitted = fit_name(name);
    const json_t *found = json_object_get(c->roles->by_name, fitted.text);
    found = found ? found : json_object_get(c->roles->by_gist, fm_name_gist(fitted.text).text);
    if (json_integer_value(found) < 0)
        return FM_REFUSE(error, "several columns are called \"%s\"; rename all but one",
                         fitted.text);

    const size_t place = by_place && place_of(name) <= c->heading->width ? place_of(name) : 0;
    *field = found ? (size_t)json_integer_value(found) : place > 0 ? place - 1 : FM_NO_FIELD;
    return FM_OK;
}

static fm_status refuse_absent(const casting *c, const char *name, fm_error *error)
{
    if (!c->heading->has_header)
        return FM_REFUSE(error,
                         "there is no column \"%.95s\": the file has %s, and no header unless "
                         "data.csv.header is \"yes\"",
                         name, fm_text_amount(c->width, "column").text);

    FM_OWNED(fm_buffer) names = {0};
    const size_t shown = fm_min(c->width, 12);
    for (size_t i = 0; i < shown; i++)
        fm_buffer_print(&names, "%s\"%.40s\"", i > 0 ? ", " : "", c->roles->of[i].name.text);
    return FM_REFUSE(error, "there is no column \"%.95s\"; the header has %s%s", name,
                     fm_buffer_text(&names), shown < c->width ? ", ..." : "");
}

static fm_status find(size_t *field, const casting *c, const char *name, bool required,
                      fm_error *error)
{
    FM_TRY(search(field, c, name, true, error));
    return required && *field == FM_NO_FIELD ? refuse_absent(c, name, error) : FM_OK;
}

static fm_status cast(casting *c, size_t field, fm_role_kind kind, fm_error *error)
{
    static const char *const nouns[] = {
        [FM_INPUT] = "an input",  [FM_LABEL] = "the label", [FM_GROUP] = "the site",
        [FM_IGNORED] = "ignored", [FM_BLANK] = "empty",     [FM_WEIGHT] = "the weight",
        [FM_QUERY] = "the query",
    };
    if (field == FM_NO_FIELD)
        return FM_OK;

    fm_role *role = &c->roles->of[field];
    if (role->kind != FM_UNUSED)
        return FM_REFUSE(error, "the column \"%s\" cannot be both %s and %s", role->name.text,
                         nouns[role->kind], nouns[kind]);
    role->kind = kind;
    return FM_OK;
}

/* Only the file that decides the columns must have all that the settings name. */
static fm_status mark_listed(casting *c, fm_error *error)
{
    const fm_data_settings *settings = c->excerpt->settings;
    const bool required = c->roles->inferred && !c->excerpt->test;
    size_t field;
    for (size_t i = 0; i < settings->ignore.count; i++) {
        const char *name = ((const char **)settings->ignore.items)[i];
        FM_TRY_IN(find(&field, c, name, required, error), error, "data.ignore");
        if (field != FM_NO_FIELD)
            c->roles->of[field].kind = FM_IGNORED;
    }
    for (size_t i = 0; i < settings->categorical.count; i++) {
        const char *name = ((const char **)settings->categorical.items)[i];
        FM_TRY_IN(find(&field, c, name, required, error), error, "data.categorical");
        if (field != FM_NO_FIELD)
            c->roles->of[field].is_categorical = true;
    }
    return FM_OK;
}

static fm_status find_kept(casting *c, fm_error *error)
{
    const fm_list names = c->excerpt->settings->keep;
    FM_TRY(FM_ARENA_NEW(c->roles->kept, names.count, &c->roles->arena, error));
    for (size_t i = 0; i < names.count; i++)
        FM_TRY(find(&c->roles->kept[i], c, ((const char **)names.items)[i], true, error));
    return FM_OK;
}

/* Test files and nodes' files are dealt to no one, and yet the column is no input there. */
static fm_status cast_group(casting *c, fm_error *error)
{
    const fm_grouping *grouping = fm_partition_grouping(c->excerpt->settings);
    if (!grouping || !grouping->column)
        return FM_OK;

    size_t field;
    FM_TRY(find(&field, c, grouping->column, c->excerpt->group != NULL, error));
    if (field != FM_NO_FIELD && c->roles->of[field].kind == FM_IGNORED)
        c->roles->of[field].kind = FM_UNUSED;
    c->roles->group = c->excerpt->group ? field : FM_NO_FIELD;
    return cast(c, field, FM_GROUP, error);
}

static size_t count_unused(const casting *c)
{
    size_t count = 0;
    for (size_t field = 0; field < c->width; field++)
        count += c->roles->of[field].kind == FM_UNUSED;
    return count;
}

/* A column called y is a coordinate if there is one called x. */
static fm_status find_named_label(size_t *field, const casting *c, fm_error *error)
{
    static const char *const names[] = {"label", "target", "class", "y"};
    const size_t count = FM_COUNT(names) - (json_object_get(c->roles->by_gist, "x") != NULL);
    for (size_t i = 0; i < count; i++) {
        FM_TRY(search(field, c, names[i], false, error));
        if (*field != FM_NO_FIELD && c->roles->of[*field].kind == FM_UNUSED)
            return FM_OK;
    }
    *field = FM_NO_FIELD;
    return FM_OK;
}

static fm_status guess_label(size_t *field, const casting *c, fm_error *error)
{
    FM_TRY(find_named_label(field, c, error));
    if (*field != FM_NO_FIELD)
        return FM_OK;

    if (!c->heading->has_header && fm_is_named_for_lightgbm(c->excerpt->files.images))
        for (*field = 0; *field < c->width; ++*field)
            if (c->roles->of[*field].kind == FM_UNUSED)
                return FM_OK;

    for (*field = c->width; (*field)-- > 0;)
        if (c->roles->of[*field].kind == FM_UNUSED)
            return FM_OK;
    return FM_REFUSE(error, "no column is left to be the label");
}

static const char *label_name(const casting *c)
{
    const char *stated = c->excerpt->settings->label;
    return stated                             ? stated
           : *c->excerpt->columns->label.text ? c->excerpt->columns->label.text
                                              : NULL;
}

static fm_status cast_label(casting *c, const char *name, fm_error *error)
{
    size_t *field = &c->roles->label;
    if (name)
        FM_TRY_IN(find(field, c, name, true, error), error, "data.label");
    else
        FM_TRY(guess_label(field, c, error));
    return cast(c, *field, FM_LABEL, error);
}

static fm_status add_column(casting *c, size_t field, fm_error *error)
{
    fm_role *role = &c->roles->of[field];
    const fm_csv_field *seen = &c->heading->fields[field];
    const size_t values = seen->numbers + seen->texts;

    /* In the first place, it is the row names that pandas and R write. */
    if (c->heading->has_header && !role->is_named) {
        role->kind = values == 0 ? FM_BLANK : FM_IGNORED;
        if (values == 0 || field == 0)
            return FM_OK;
        return FM_REFUSE(error,
                         "column %zu has values and no name; name it, list %zu in data.ignore, or "
                         "if the header is further down, set data.csv.skip",
                         field + 1, field + 1);
    }

    fm_columns *columns = c->excerpt->columns;
    size_t other;
    if (fm_columns_find(&other, columns, role->name.text))
        return FM_REFUSE(error,
                         "columns %zu and %zu are both called \"%s\"; rename one, or list its "
                         "number in data.ignore",
                         c->roles->inputs[other] + 1, field + 1, role->name.text);

    role->kind = FM_INPUT;
    role->is_undecided = values == 0 && !role->is_categorical;
    c->roles->inputs[columns->count] = field;
    return fm_columns_add(columns, role->name.text,
                          role->is_categorical || seen->texts > seen->numbers, error);
}

static fm_status infer_columns(casting *c, fm_error *error)
{
    if (c->excerpt->classes)
        FM_TRY(cast_label(c, label_name(c), error));
    for (size_t field = 0; field < c->width; field++)
        if (c->roles->of[field].kind == FM_UNUSED)
            FM_TRY(add_column(c, field, error));

    if (c->excerpt->columns->count == 0)
        return FM_REFUSE(error, "there is no column to learn from besides the label; if each row "
                                "has several, set data.csv.separator");
    if (c->excerpt->classes)
        c->excerpt->columns->label = c->roles->of[c->roles->label].name;
    return FM_OK;
}

/* Whether they came from a file without names. */
static bool are_places(const fm_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (place_of(fm_columns_at(columns, i)->name.text) == 0)
            return false;
    return true;
}

/* The weight or the query. Test rows may lack it, and rows to predict have no use for it. */
static fm_status cast_aside(size_t *field, casting *c, const char *name, fm_role_kind kind,
                            fm_error *error)
{
    const fm_excerpt *excerpt = c->excerpt;
    const bool finds_inputs = !are_places(excerpt->columns) || c->width == excerpt->columns->count;
    *field = FM_NO_FIELD;
    if (!name || (!c->roles->inferred && !excerpt->classes && finds_inputs))
        return FM_OK;

    FM_TRY(find(field, c, name, !excerpt->test, error));
    if (*field == FM_NO_FIELD)
        return FM_OK;

    /* Each query may be a site of its own. */
    fm_role *role = &c->roles->of[*field];
    if (role->kind == FM_IGNORED || (role->kind == FM_GROUP && kind == FM_QUERY))
        role->kind = FM_UNUSED;
    return cast(c, *field, kind, error);
}

static fm_status match_by_name(casting *c, fm_error *error)
{
    const fm_columns *columns = c->excerpt->columns;
    const bool by_place = are_places(columns);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = fm_columns_at(columns, i)->name.text;
        size_t *field = &c->roles->inputs[i];
        FM_TRY(search(field, c, name, by_place, error));
        if (*field == FM_NO_FIELD)
            return refuse_absent(c, name, error);
        FM_TRY(cast(c, *field, FM_INPUT, error));
    }
    if (c->excerpt->classes)
        FM_TRY(cast_label(c, label_name(c), error));
    if (!by_place)
        return FM_OK;

    /* With no names to go by, a column too many may have moved all the others. */
    const size_t last = fm_max(c->roles->inputs[columns->count - 1] + 1,
                               label_name(c) ? place_of(label_name(c)) : c->width - 1);
    for (size_t field = last; field < c->width; field++)
        if (c->roles->of[field].kind == FM_UNUSED)
            return FM_REFUSE(error,
                             "the columns go by their places, and column %zu is one too many; "
                             "remove it, or list it in data.ignore",
                             field + 1);
    return FM_OK;
}

static void cast_unused_as_inputs(casting *c)
{
    for (size_t field = 0, i = 0; field < c->width; field++) {
        if (c->roles->of[field].kind == FM_UNUSED) {
            c->roles->of[field].kind = FM_INPUT;
            c->roles->inputs[i++] = field;
        }
    }
}

/* For a file without a header, which has the columns in their order and perhaps the label. */
static fm_status match_in_order(casting *c, fm_error *error)
{
    const fm_columns *columns = c->excerpt->columns;
    if (!are_places(columns) && !c->excerpt->settings->csv.header)
        return FM_REFUSE(error,
                         "expected a header with the column \"%s\"; if there is none, and the "
                         "columns are in the order of the training data, set data.csv.header to "
                         "\"no\"",
                         fm_columns_at(columns, 0)->name.text);

    const size_t unused = count_unused(c);
    if (unused == columns->count + 1)
        FM_TRY(
            cast_label(c, label_name(c) && place_of(label_name(c)) ? label_name(c) : NULL, error));
    else if (unused != columns->count || c->excerpt->classes)
        return FM_REFUSE(error, "it has %s, and %zu are expected besides the label",
                         fm_text_amount(unused, "column").text, columns->count);

    cast_unused_as_inputs(c);
    return FM_OK;
}

static bool has_any_name(const casting *c)
{
    const fm_columns *columns = c->excerpt->columns;
    for (size_t i = 0; i < columns->count; i++)
        if (json_object_get(c->roles->by_gist,
                            fm_name_gist(fm_columns_at(columns, i)->name.text).text))
            return true;
    return false;
}

/* Under a header, no column is taken for the label by its place alone. */
static fm_status cast_foreign_label(casting *c, fm_error *error)
{
    if (label_name(c))
        return cast_label(c, label_name(c), error);
    if (!c->heading->has_header) {
        c->excerpt->columns->label = fm_phrase_of("%zu", c->excerpt->settings->foreign_label);
        return cast_label(c, label_name(c), error);
    }

    FM_TRY(find_named_label(&c->roles->label, c, error));
    if (c->roles->label == FM_NO_FIELD)
        return FM_REFUSE(error,
                         "it has none of the model's column names, and one column more; name "
                         "that one in data.label or data.ignore");
    return cast(c, c->roles->label, FM_LABEL, error);
}

static fm_status match_foreign(casting *c, fm_error *error)
{
    const size_t wanted = c->excerpt->columns->count;
    const size_t unused = count_unused(c);
    if (unused == wanted + 1)
        FM_TRY(cast_foreign_label(c, error));
    else if (unused != wanted || c->excerpt->classes)
        return FM_REFUSE(error,
                         "it has none of the model's column names, such as \"%s\", and %s where "
                         "the model takes %zu besides the label%s",
                         fm_columns_at(c->excerpt->columns, 0)->name.text,
                         fm_text_amount(unused, "column").text, wanted,
                         unused > wanted ? "; list the others in data.ignore" : "");
    cast_unused_as_inputs(c);
    return FM_OK;
}

static fm_status match_columns(casting *c, fm_error *error)
{
    if (c->excerpt->settings->foreign_label > 0 && !has_any_name(c))
        return match_foreign(c, error);

    const fm_columns *columns = c->excerpt->columns;
    const bool only_inputs = !c->excerpt->classes && count_unused(c) == columns->count;
    return c->heading->has_header || (are_places(columns) && !only_inputs)
               ? match_by_name(c, error)
               : match_in_order(c, error);
}

fm_status fm_roles_assign(fm_roles *roles, const fm_heading *heading, const fm_excerpt *excerpt,
                          fm_error *error)
{
    const size_t given = excerpt->columns->count;
    *roles = (fm_roles){.label = FM_NO_FIELD,
                        .group = FM_NO_FIELD,
                        .inferred = given == 0,
                        .by_name = json_object(),
                        .by_gist = json_object()};
    FM_TRY(FM_ARENA_NEW(roles->of, heading->width, &roles->arena, error));
    FM_TRY(FM_ARENA_NEW(roles->inputs, fm_max(heading->width, given), &roles->arena, error));

    casting c = {roles, heading, excerpt, .width = 0};
    for (size_t field = 0; field < heading->width; field++)
        FM_TRY_IN(name_field(&c, field, error), error, "column %zu", field + 1);
    FM_TRY(mark_listed(&c, error));
    FM_TRY_IN(find_kept(&c, error), error, "--keep");
    FM_TRY_IN(cast_group(&c, error), error, "data.partition");
    FM_TRY_IN(cast_aside(&roles->weight, &c, fm_weight_column(excerpt->settings), FM_WEIGHT, error),
              error, "data.weight");
    FM_TRY_IN(cast_aside(&roles->query, &c, excerpt->settings->query, FM_QUERY, error), error,
              "data.query");
    FM_TRY(roles->inferred ? infer_columns(&c, error) : match_columns(&c, error));

    for (size_t field = c.width; field < heading->width; field++)
        if (roles->of[field].kind == FM_UNUSED)
            roles->of[field].kind = FM_BLANK;
    return FM_OK;
}
