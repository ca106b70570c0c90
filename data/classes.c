#include "data/classes.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const size_t LONGEST_NAME = sizeof(fm_phrase) - 1;

void fm_classes_cleanup(fm_classes *classes)
{
    fm_buffer_cleanup(&classes->names);
    json_decref(classes->numbers);
}

bool fm_classes_find(uint32_t *number, const fm_classes *classes, const char *name)
{
    const json_t *found = json_object_get(classes->numbers, name);
    *number = (uint32_t)json_integer_value(found);
    return found != NULL;
}

static bool has_control(fm_bytes name)
{
    const uint8_t *bytes = name.data;
    for (size_t i = 0; i < name.size; i++) {
        /* U+0080 to U+009F are controls too. */
        const bool wide = i > 0 && bytes[i - 1] == 0xc2 && bytes[i] < 0xa0;
        if (bytes[i] < ' ' || bytes[i] == 0x7f || wide)
            return true;
    }
    return false;
}

static const char *noun_of(const fm_classes *classes)
{
    return classes->noun ? classes->noun : "class";
}

static fm_status check_name(const fm_classes *classes, fm_bytes name, fm_error *error)
{
    if (name.size == 0 || name.size > LONGEST_NAME)
        return FM_REFUSE(error, "a %s name must be 1 to %zu bytes long", noun_of(classes),
                         LONGEST_NAME);

    FM_OWNED(json_t) *as_utf8 = json_stringn(name.data, name.size);
    if (!as_utf8 || has_control(name))
        return FM_REFUSE(error, "a %s name must be UTF-8 without control characters",
                         noun_of(classes));
    return FM_OK;
}

fm_status fm_classes_add(fm_classes *classes, fm_bytes name, fm_error *error)
{
    FM_TRY(check_name(classes, name, error));
    fm_phrase phrase = {{0}};
    memcpy(phrase.text, name.data, name.size);

    uint32_t number;
    if (fm_classes_find(&number, classes, phrase.text))
        return FM_REFUSE(error, "the %s \"%s\" is listed twice", noun_of(classes), phrase.text);
    if (classes->count == FM_MOST_CLASSES)
        return FM_REFUSE(error, "there can be at most %s",
                         fm_text_amount(FM_MOST_CLASSES, noun_of(classes)).text);

    if (!classes->numbers)
        classes->numbers = json_object();
    fm_buffer_append(&classes->names, &phrase, sizeof phrase);
    FM_TRY(fm_buffer_check(&classes->names, error));

    json_t *next = json_integer((json_int_t)classes->count);
    if (json_object_set_new(classes->numbers, phrase.text, next) != 0)
        return FM_FAIL(error, "out of memory");
    classes->count++;
    return FM_OK;
}

fm_status fm_classes_read(fm_classes *classes, const json_t *list, fm_error *error)
{
    if (!json_is_array(list))
        return FM_REFUSE(error, "the classes are not a list");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *name = json_array_get(list, i);
        if (!json_is_string(name))
            return FM_REFUSE(error, "a %s name must be a text", noun_of(classes));
        FM_TRY(fm_classes_add(
            classes, (fm_bytes){json_string_value(name), json_string_length(name)}, error));
    }
    return FM_OK;
}

json_t *fm_classes_write(const fm_phrase *names, size_t count)
{
    FM_OWNED(json_t) *list = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, json_string(names[i].text)) != 0)
            return NULL;
    return FM_MOVE(list);
}

typedef struct sort_key {
    long double value;
    fm_phrase name;
} sort_key;

/* Only decimal numbers: strtold would also take "nan", "infinity" and "0xf". */
static bool read_number(long double *value, const char *name)
{
    char *end;
    *value = strtold(name, &end);
    return !*end && !name[strspn(name, "0123456789+-.eE")];
}

/* Names of one value, such as "1" and "1.0", fall back on their bytes. */
static int compare_keys(const void *first, const void *second)
{
    const sort_key *a = first;
    const sort_key *b = second;
    const int order = (a->value > b->value) - (a->value < b->value);
    return order != 0 ? order : strcmp(a->name.text, b->name.text);
}

fm_status fm_classes_sort(fm_classes *classes, fm_error *error)
{
    fm_phrase *names = classes->names.data;
    FM_OWNED_MEMORY sort_key *keys = NULL;
    FM_TRY(FM_NEW(keys, classes->count, error));

    bool all_numbers = true;
    for (size_t i = 0; i < classes->count; i++) {
        keys[i].name = names[i];
        all_numbers = all_numbers && read_number(&keys[i].value, names[i].text);
    }
    for (size_t i = 0; i < classes->count && !all_numbers; i++)
        keys[i].value = 0;
    qsort(keys, classes->count, sizeof *keys, compare_keys);

    for (size_t i = 0; i < classes->count; i++) {
        names[i] = keys[i].name;
        json_integer_set(json_object_get(classes->numbers, names[i].text), (json_int_t)i);
    }
    memset(classes->small, 0, sizeof classes->small);
    return FM_OK;
}

fm_status fm_classes_take_text(uint32_t *number, fm_classes *classes, const char *label, size_t row,
                               fm_error *error)
{
    if (classes->regression)
        return FM_REFUSE(error, "the label of row %zu is a text, and data.task needs a number",
                         row + 1);
    if (fm_classes_find(number, classes, label))
        return FM_OK;

    const fm_bytes name = {label, strlen(label)};
    FM_TRY_IN(check_name(classes, name, error), error, "the label of row %zu", row + 1);
    if (classes->fixed_by)
        return FM_REFUSE(error, "row %zu has the label \"%s\", which is not in %s", row + 1, label,
                         classes->fixed_by);

    *number = (uint32_t)classes->count;
    FM_TRY_IN(fm_classes_add(classes, name, error), error, "the label of row %zu", row + 1);
    return FM_OK;
}

fm_status fm_classes_take_number(uint32_t *number, fm_classes *classes, long double label,
                                 size_t row, fm_error *error)
{
    if (classes->regression && fabsl(label) <= FLT_MAX) {
        *number = fm_float_to_bits((float)label);
        return FM_OK;
    }
    if (!(fabsl(label) < 0x1p64L))
        return FM_REFUSE(error, "row %zu has the label %.9Lg; correct it or drop the row", row + 1,
                         label);
    if (label != floorl(label))
        return FM_REFUSE(
            error,
            "row %zu has the label %.9Lg; expected a whole number, unless data.task is \"regress\"",
            row + 1, label);

    /* Most labels are small, and spelling one out takes longer than reading its image. */
    const bool is_small = label >= 0 && label <= UINT8_MAX;
    if (is_small && classes->small[(size_t)label] > 0) {
        *number = classes->small[(size_t)label] - 1;
        return FM_OK;
    }

    /* Adding 0 turns -0 into 0. */
    FM_TRY(
        fm_classes_take_text(number, classes, fm_phrase_of("%.0Lf", label + 0).text, row, error));
    if (is_small)
        classes->small[(size_t)label] = *number + 1;
    return FM_OK;
}

fm_status fm_classes_take_float(uint32_t *number, fm_classes *classes, float label, size_t row,
                                fm_error *error)
{
    if (!classes->regression && fabsf(label) >= 0x1p24F)
        return FM_REFUSE(error, "row %zu has the label %.0f; expected one between -2^24 and 2^24",
                         row + 1, label);
    return fm_classes_take_number(number, classes, label, row, error);
}
