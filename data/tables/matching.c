/* Finds the fields of columns that are known already: those of a training file, or of a model. */
#include "data/glossary.h"
#include "data/tables/casting.h"

static size_t count_unused(const fm_casting *c)
{
    size_t count = 0;
    for (size_t field = 0; field < c->width; field++)
        count += c->roles->of[field].kind == FM_UNUSED;
    return count;
}

/* From 1, or 0 unless the label goes by its place. */
static size_t label_place(const fm_casting *c)
{
    const char *name = fm_casting_label_name(c);
    return name ? fm_field_place(name) : 0;
}

static fm_status match_by_name(fm_casting *c, fm_error *error)
{
    const fm_columns *columns = c->excerpt->columns;
    const bool by_place = fm_columns_are_places(columns);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = fm_columns_at(columns, i)->name.text;
        size_t *field = &c->roles->inputs[i];
        FM_TRY(fm_casting_search(field, c, name, by_place, error));
        if (*field == FM_NO_FIELD)
            return fm_casting_refuse_absent(c, name, error);
        FM_TRY(fm_casting_give(c, *field, FM_INPUT, error));
    }
    if (c->excerpt->classes)
        FM_TRY(fm_casting_give_label(c, fm_casting_label_name(c), error));
    if (!by_place)
        return FM_OK;

    /* With no names to go by, a column too many may have moved all the others. */
    const size_t last = fm_max(c->roles->inputs[columns->count - 1] + 1,
                               fm_casting_label_name(c) ? label_place(c) : c->width - 1);
    for (size_t field = last; field < c->width; field++)
        if (c->roles->of[field].kind == FM_UNUSED)
            return FM_REFUSE(error,
                             "the columns go by their places, and column %zu is one too many; "
                             "remove it, or list it in data.ignore",
                             field + 1);
    return FM_OK;
}

static void cast_unused_as_inputs(fm_casting *c)
{
    for (size_t field = 0, i = 0; field < c->width; field++) {
        if (c->roles->of[field].kind == FM_UNUSED) {
            c->roles->of[field].kind = FM_INPUT;
            c->roles->inputs[i++] = field;
        }
    }
}

/* For a file without a header, which has the columns in their order and perhaps the label. */
static fm_status match_in_order(fm_casting *c, fm_error *error)
{
    const fm_columns *columns = c->excerpt->columns;
    if (!fm_columns_are_places(columns) && !c->excerpt->settings->csv.header)
        return FM_REFUSE(error,
                         "expected a header with the column \"%s\"; if there is none, and the "
                         "columns are in the order of the training data, set data.csv.header to "
                         "false",
                         fm_columns_at(columns, 0)->name.text);

    const size_t unused = count_unused(c);
    if (unused == columns->count + 1 && !label_place(c) && !fm_columns_are_places(columns))
        return FM_REFUSE(error,
                         "it has one column more than the %zu inputs, and no header to tell which; "
                         "give its place as data.label, or list it in data.ignore",
                         columns->count);
    if (unused == columns->count + 1)
        FM_TRY(fm_casting_give_label(c, label_place(c) ? fm_casting_label_name(c) : NULL, error));
    else if (unused != columns->count || c->excerpt->classes)
        return FM_REFUSE(error, "it has %s, and %zu are expected besides the label",
                         fm_text_amount(unused, "column").text, columns->count);

    cast_unused_as_inputs(c);
    return FM_OK;
}

static bool has_any_name(const fm_casting *c)
{
    const fm_columns *columns = c->excerpt->columns;
    for (size_t i = 0; i < columns->count; i++)
        if (json_object_get(c->roles->by_gist,
                            fm_name_gist(fm_columns_at(columns, i)->name.text).text))
            return true;
    return false;
}

/* Under a header, no column is taken for the label by its place alone. */
static fm_status cast_foreign_label(fm_casting *c, fm_error *error)
{
    if (fm_casting_label_name(c))
        return fm_casting_give_label(c, fm_casting_label_name(c), error);
    if (!c->heading->has_header) {
        c->excerpt->columns->label = fm_phrase_of("%zu", c->excerpt->settings->foreign_label);
        return fm_casting_give_label(c, fm_casting_label_name(c), error);
    }

    FM_TRY(fm_casting_find_named_label(&c->roles->label, c, error));
    if (c->roles->label == FM_NO_FIELD)
        return FM_REFUSE(error,
                         "it has none of the model's column names, and one column more; name "
                         "that one in data.label or data.ignore");
    return fm_casting_give(c, c->roles->label, FM_LABEL, error);
}

static fm_status match_foreign(fm_casting *c, fm_error *error)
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

fm_status fm_casting_match(fm_casting *c, fm_error *error)
{
    if (c->excerpt->settings->foreign_label > 0 && !has_any_name(c))
        return match_foreign(c, error);

    const fm_columns *columns = c->excerpt->columns;
    const bool only_inputs = !c->excerpt->classes && count_unused(c) == columns->count;
    return c->heading->has_header || (fm_columns_are_places(columns) && !only_inputs)
               ? match_by_name(c, error)
               : match_in_order(c, error);
}
