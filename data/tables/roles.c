#include "data/tables/roles.h"

#include "data/tables/casting.h"

void fm_roles_cleanup(fm_roles *roles)
{
    json_decref(roles->by_name);
    json_decref(roles->by_gist);
    fm_arena_cleanup(&roles->arena);
}

/* Only the file that decides the columns must have all that the settings name. */
static fm_status mark_listed(fm_casting *c, fm_error *error)
{
    const fm_data_settings *settings = c->excerpt->settings;
    const bool required = c->roles->inferred && !c->excerpt->test;
    size_t field;
    for (size_t i = 0; i < settings->ignore.count; i++) {
        const char *name = ((const char **)settings->ignore.items)[i];
        FM_TRY_IN(fm_casting_find(&field, c, name, required, error), error, "data.ignore");
        if (field != FM_NO_FIELD)
            c->roles->of[field].kind = FM_IGNORED;
    }
    for (size_t i = 0; i < settings->categorical.count; i++) {
        const char *name = ((const char **)settings->categorical.items)[i];
        FM_TRY_IN(fm_casting_find(&field, c, name, required, error), error, "data.categorical");
        if (field != FM_NO_FIELD)
            c->roles->of[field].is_categorical = true;
    }
    return FM_OK;
}

static fm_status find_kept(fm_casting *c, fm_error *error)
{
    const fm_list names = c->excerpt->settings->keep;
    FM_TRY(FM_ARENA_NEW(c->roles->kept, names.count, &c->roles->arena, error));
    for (size_t i = 0; i < names.count; i++)
        FM_TRY(
            fm_casting_find(&c->roles->kept[i], c, ((const char **)names.items)[i], true, error));
    return FM_OK;
}

/* Test files and nodes' files are dealt to no one, and yet the column is no input there. */
static fm_status cast_group(fm_casting *c, fm_error *error)
{
    const char *name = fm_group_column(c->excerpt->settings);
    if (!name)
        return FM_OK;

    size_t field;
    FM_TRY(fm_casting_find(&field, c, name, c->excerpt->group != NULL, error));
    if (field != FM_NO_FIELD && c->roles->of[field].kind == FM_IGNORED)
        c->roles->of[field].kind = FM_UNUSED;
    c->roles->group = c->excerpt->group ? field : FM_NO_FIELD;
    return fm_casting_give(c, field, FM_GROUP, error);
}

static fm_status add_column(fm_casting *c, size_t field, fm_error *error)
{
    fm_field_role *role = &c->roles->of[field];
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

static fm_status infer_columns(fm_casting *c, fm_error *error)
{
    if (c->excerpt->classes)
        FM_TRY(fm_casting_give_label(c, fm_casting_label_name(c), error));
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

/* The weight or the query. Test rows may lack it, and rows to predict have no use for it. */
static fm_status cast_extra(size_t *field, fm_casting *c, const char *name, fm_role_kind kind,
                            fm_error *error)
{
    const fm_excerpt *excerpt = c->excerpt;
    const bool finds_inputs =
        !fm_columns_are_places(excerpt->columns) || c->width == excerpt->columns->count;
    *field = FM_NO_FIELD;
    if (!name || (!c->roles->inferred && !excerpt->classes && finds_inputs))
        return FM_OK;

    FM_TRY(fm_casting_find(field, c, name, !excerpt->test, error));
    if (*field == FM_NO_FIELD)
        return FM_OK;

    /* Each query may be a site of its own. */
    fm_field_role *role = &c->roles->of[*field];
    if (role->kind == FM_IGNORED || (role->kind == FM_GROUP && kind == FM_QUERY))
        role->kind = FM_UNUSED;
    return fm_casting_give(c, *field, kind, error);
}

static fm_status assign(fm_roles *roles, const fm_heading *heading, const fm_excerpt *excerpt,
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

    fm_casting c = {roles, heading, excerpt, .width = 0};
    for (size_t field = 0; field < heading->width; field++)
        FM_TRY_IN(fm_casting_name(&c, field, error), error, "column %zu", field + 1);
    FM_TRY(mark_listed(&c, error));
    FM_TRY_IN(find_kept(&c, error), error, "--keep");
    FM_TRY_IN(cast_group(&c, error), error, "data.partition");
    FM_TRY_IN(cast_extra(&roles->weight, &c, fm_weight_column(excerpt->settings), FM_WEIGHT, error),
              error, "data.weight");
    FM_TRY_IN(cast_extra(&roles->query, &c, excerpt->settings->query, FM_QUERY, error), error,
              "data.query");
    FM_TRY(roles->inferred ? infer_columns(&c, error) : fm_casting_match(&c, error));

    for (size_t field = c.width; field < heading->width; field++)
        if (roles->of[field].kind == FM_UNUSED)
            roles->of[field].kind = FM_BLANK;
    return FM_OK;
}

fm_status fm_roles_read(fm_roles *roles, fm_heading *heading, fm_csv **csv,
                        const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    const fm_csv_settings *stated = &excerpt->settings->csv;
    const fm_csv_options options = {fm_csv_stated_separator(stated), stated->skip};
    FM_TRY(fm_csv_create(csv, path, options, error));
    FM_TRY(fm_heading_read(heading, *csv, excerpt, error));
    FM_TRY_IN(assign(roles, heading, excerpt, error), error, "%s, line %zu", path, heading->line);
    return FM_OK;
}
