#include "data/tables/variety.h"

#include "data/decimal.h"

static bool is_too_varied(const fm_classes *names, size_t rows, double share)
{
    return names->count > 30 && (double)names->count > share * (double)rows;
}

/* Numbers are taken for categories if a word for "missing" is in most of the rows. */
static fm_status check_categories(const fm_table_column *column, size_t rows, fm_error *error)
{
    const fm_classes *categories = column->categories;
    const char *word = "";
    size_t numbers = 0;
    for (size_t i = 0; i < categories->count; i++) {
        const char *name = fm_classes_names(categories)[i].text;
        const bool is_number = fm_decimal_resembles(name);
        numbers += is_number;
        word = is_number || *word ? word : name;
    }

    if (numbers >= 10 && 2 * numbers > categories->count)
        return FM_REFUSE(
            error,
            "the column \"%s\" has %zu different numbers, and also \"%s\"; list that in "
            "data.missing, or the column in data.categorical",
            column->name.text, numbers, word);
    if (is_too_varied(categories, rows, 0.8))
        return FM_REFUSE(error,
                         "the column \"%s\" has %zu different texts in %zu rows, as identifiers "
                         "and dates do; list it in data.ignore, or in data.categorical",
                         column->name.text, categories->count, rows);
    return FM_OK;
}

fm_status fm_variety_check(const fm_excerpt *excerpt, const fm_roles *roles, size_t rows,
                           fm_error *error)
{
    const size_t kept = fm_min(rows, excerpt->limit);
    for (size_t i = 0; i < excerpt->columns->count; i++) {
        const fm_table_column *column = fm_columns_at(excerpt->columns, i);
        if (column->categories && !roles->of[roles->inputs[i]].is_categorical)
            FM_TRY(check_categories(column, kept, error));
    }

    const fm_classes *classes = excerpt->classes;
    if (classes && !classes->fixed_by && !roles->of[roles->label].is_categorical &&
        is_too_varied(classes, rows, 0.4))
        return FM_REFUSE(error,
                         "the label \"%s\" has %zu different values in %zu rows; set data.task to "
                         "\"regress\", or data.label to another column, or list this one in "
                         "data.categorical",
                         excerpt->columns->label.text, classes->count, rows);
    return FM_OK;
}
