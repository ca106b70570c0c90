#include "models/trees/forest_notes.h"

#include <math.h>
#include <stdlib.h>

enum {
    VERSION = 1,
    MOST_CODES = 1 << 15,
};

/* What a reader of CSV makes of a cell: a number or a truth if it is spelt so, and else NULL. */
static json_t *as_value(const char *name)
{
    FM_OWNED(json_t) *value = json_loads(name, JSON_DECODE_ANY, NULL);
    if (!json_is_number(value) && !json_is_boolean(value))
        return NULL;

    FM_OWNED(fm_buffer) again = {0};
    fm_json_print(&again, value);
    return strcmp(fm_buffer_text(&again), name) == 0 ? FM_MOVE(value) : NULL;
}

/* Negative if there is no such name, or it is no code. */
static json_int_t code_at(const json_t *names, size_t place)
{
    const char *name = json_string_value(json_array_get(names, place));
    FM_OWNED(json_t) *value = name ? as_value(name) : NULL;
    return json_is_integer(value) && json_integer_value(value) < MOST_CODES
               ? json_integer_value(value)
               : -1;
}

/* One more than the last, if they are codes that rise; else 0. */
static size_t count_codes(const json_t *names)
{
    json_int_t last = -1;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_int_t code = code_at(names, i);
        if (code <= last)
            return 0;
        last = code;
    }
    return (size_t)(last + 1);
}

fm_status fm_features_adopt_codes(fm_feature *features, size_t count, json_t *columns,
                                  fm_error *error)
{
    for (size_t i = 0; i < count; i++) {
        json_t *names = json_object_get(json_array_get(columns, i), "categories");
        const size_t codes = features[i].is_categorical ? count_codes(names) : 0;
        if (codes == 0)
            continue;

        for (size_t bin = 0; bin < fm_feature_plain_bins(&features[i]); bin++) {
            float *mark = &features[i].marks[bin];
            *mark = *mark >= 0 && *mark < MOST_CODES ? (float)code_at(names, (size_t)*mark) : -1;
        }

        json_array_clear(names);
        for (size_t code = 0; code < codes; code++)
            if (json_array_append_new(names, json_sprintf("%zu", code)) != 0)
                return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

/* pandas gives a column one type, and its text "7" is not its number 7. */
static json_t *as_pandas_has_them(json_t *names)
{
    FM_OWNED(json_t) *values = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || json_array_append_new(values, as_value(name)) != 0 ||
            json_is_boolean(json_array_get(values, i)) !=
                json_is_boolean(json_array_get(values, 0)))
            return json_incref(names);
    }
    return FM_MOVE(values);
}

/* LightGBM parts names by spaces, and puts them into JSON as they are. */
static fm_phrase as_feature_name(const char *name)
{
    fm_phrase plain = fm_phrase_of("%s", name);
    for (char *at = plain.text; *at; at++)
        if (strchr(" \",:[]{}\\", *at))
            *at = '_';
    return plain;
}

fm_status fm_forest_annotate(fm_forest *forest, fm_model_notes notes, fm_error *error)
{
    FM_ASSERT(!forest->notes && !forest->pandas);
    forest->notes = json_pack("{si sO sO sO}", "version", VERSION, "classes", notes.classes,
                              "preprocessing", notes.preprocessing, "origin", notes.origin);
    forest->pandas = json_array();
    if (!forest->notes || !forest->pandas)
        return FM_FAIL(error, "out of memory");

    const json_t *columns = json_object_get(notes.preprocessing, "columns");
    for (size_t i = 0; i < fm_min(json_array_size(columns), forest->columns); i++) {
        const json_t *column = json_array_get(columns, i);
        FM_TRY(fm_arena_copy_text(&forest->names[i], &forest->arena,
                                  as_feature_name(fm_json_string(column, "name")).text, error));

        json_t *categories = json_object_get(column, "categories");
        if (categories &&
            json_array_append_new(forest->pandas, as_pandas_has_them(categories)) != 0)
            return FM_FAIL(error, "out of memory");
    }
    return FM_OK;
}

static size_t count_marked(const bool *marks, size_t count)
{
    size_t marked = 0;
    for (size_t i = 0; i < count; i++)
        marked += marks[i];
    return marked;
}

/* An ordered category is a number to LightGBM: its place in the list. */
static bool spans_a_list(const char *range, const json_t *lists)
{
    for (size_t i = 0; i < json_array_size(lists); i++) {
        const size_t last = json_array_size(json_array_get(lists, i)) - 1;
        if (strcmp(range, fm_phrase_of("[0:%zu]", last).text) == 0)
            return true;
    }
    return false;
}

/* The file has pandas' lists in the order of their columns, but does not say which those are. */
static fm_status find_listed(bool *listed, const fm_forest *forest, fm_error *error)
{
    const size_t lists = json_array_size(forest->pandas);
    if (lists == 0)
        return FM_OK;

    for (size_t i = 0; i < forest->columns; i++)
        listed[i] = *forest->ranges[i] != '[' && strcmp(forest->ranges[i], "none") != 0;
    for (const char *at = forest->declared; *at >= '0' && *at <= '9';) {
        char *end;
        const size_t column = strtoull(at, &end, 10);
        if (column < forest->columns)
            listed[column] = true;
        at = end + (*end == ',');
    }

    if (count_marked(listed, forest->columns) < lists)
        for (size_t i = 0; i < forest->columns; i++)
            listed[i] |= spans_a_list(forest->ranges[i], forest->pandas);
    if (count_marked(listed, forest->columns) != lists)
        return FM_REFUSE(error,
                         "it does not show which columns the lists in pandas_categorical are "
                         "of; remove that line, and give each category as its number");
    return FM_OK;
}

/* As the cell of a CSV file would be named. */
static json_t *name_category(json_t *value)
{
    if (json_is_string(value))
        return json_incref(value);

    const double number = json_real_value(value);
    if (json_is_real(value) && number == floor(number) && fabs(number) < 0x1p53)
        return json_sprintf("%.0f", number + 0);

    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, value);
    return text.failed ? NULL : json_string(text.data);
}

static json_t *write_column(const char *feature, const json_t *list)
{
    /* A name is cut to fit, between two characters. */
    fm_phrase name = fm_phrase_of("%s", feature);
    for (size_t end = strlen(name.text); end > 0 && (feature[end] & 0xc0) == 0x80;)
        name.text[--end] = '\0';
    if (!list)
        return json_pack("{so sf sf}", "name", fm_json_text(name.text), "mean", 0.0, "std", 1.0);

    FM_OWNED(json_t) *categories = json_array();
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_array_append_new(categories, name_category(json_array_get(list, i))) != 0)
            return NULL;
    return json_pack("{so sO}", "name", fm_json_text(name.text), "categories", categories);
}

static size_t count_classes(const fm_forest *forest)
{
    return forest->goal == FM_GOAL_BINARY       ? 2
           : forest->goal == FM_GOAL_MULTICLASS ? forest->outputs
                                                : 0;
}

static fm_status infer_notes(fm_model_notes *notes, const fm_forest *forest, fm_error *error)
{
    FM_OWNED_MEMORY bool *listed = NULL;
    FM_TRY(FM_NEW(listed, forest->columns, error));
    FM_TRY(find_listed(listed, forest, error));

    FM_OWNED(json_t) *columns = json_array();
    notes->classes = json_array();
    notes->preprocessing = json_pack("{sO}", "columns", columns);
    bool failed = !notes->classes || !notes->preprocessing;
    for (size_t i = 0; i < count_classes(forest); i++)
        failed |= json_array_append_new(notes->classes, json_sprintf("%zu", i)) != 0;

    for (size_t i = 0, lists = 0; i < forest->columns; i++) {
        const json_t *list = listed[i] ? json_array_get(forest->pandas, lists++) : NULL;
        failed |= json_array_append_new(columns, write_column(forest->names[i], list)) != 0;
    }
    return failed ? FM_FAIL(error, "out of memory") : FM_OK;
}

fm_status fm_forest_notes(fm_model_notes *notes, const fm_forest *forest, fm_error *error)
{
    if (!forest->notes)
        return infer_notes(notes, forest, error);

    const size_t version = fm_json_count(forest->notes, "version");
    if (version != VERSION)
        return FM_REFUSE(error,
                         "its line \"fedmeme=\" is of version %zu, and this fedmeme reads version "
                         "%d; upgrade",
                         version, VERSION);

    *notes = (fm_model_notes){json_incref(json_object_get(forest->notes, "classes")),
                              json_incref(json_object_get(forest->notes, "preprocessing")),
                              json_incref(json_object_get(forest->notes, "origin"))};
    if (json_array_size(notes->classes) != count_classes(forest))
        return FM_REFUSE(error, "its classes do not fit its objective; export it again");
    return FM_OK;
}
