/*
 * Class names, numbered in the order of their coming, and found by name in constant time.
 *
 * A class is known by its name alone: the number 7 in one file and the text "7" in another are the
 * same class. A name is 1 to 95 bytes of UTF-8 without control characters, so it is safe to show.
 * The names of columns, categories and groups are kept in the same way.
 */
#ifndef FM_DATA_CLASSES_H
#define FM_DATA_CLASSES_H

#include "base/scale.h"
#include "base/text.h"

enum {
    FM_MOST_CLASSES = 1 << 16
};

/* Starts as {0}. */
typedef struct fm_classes {
    size_t count;
    const char *noun;     /* what messages call one, unless that is "class" */
    bool regression;      /* there are no classes: a label holds the bits of a float */
    const char *fixed_by; /* if set, no label adds a class, and a refusal names this as the cause */

    fm_buffer names;     /* of fm_phrase */
    json_t *numbers;     /* by name */
    uint32_t small[256]; /* one more than the number of these labels, once they have been met */
} fm_classes;

void fm_classes_cleanup(fm_classes *classes);

static inline const fm_phrase *fm_classes_names(const fm_classes *classes)
{
    return classes->names.data;
}

bool fm_classes_find(uint32_t *number, const fm_classes *classes, const char *name);

/* Refuses a name that is unfit, is there already, or is one too many. */
FM_CHECKED fm_status fm_classes_add(fm_classes *classes, fm_bytes name, fm_error *error);

/* Adds each name in a JSON list, which may come from anyone. */
FM_CHECKED fm_status fm_classes_read(fm_classes *classes, const json_t *list, fm_error *error);

/* A new list; NULL if memory is short. */
json_t *fm_classes_write(const fm_phrase *names, size_t count);

/* Numbers the classes anew: in the order of their values if all are numbers, and else bytewise. */
FM_CHECKED fm_status fm_classes_sort(fm_classes *classes, fm_error *error);

/* For readers: the class of the label in `row`, which counts from 0. A new label is a new class. */
FM_CHECKED fm_status fm_classes_take_text(uint32_t *number, fm_classes *classes, const char *label,
                                          size_t row, fm_error *error);

/* The same for a label that must be a whole number. A long double holds any of 64 bits exactly. */
FM_CHECKED fm_status fm_classes_take_number(uint32_t *number, fm_classes *classes,
                                            long double label, size_t row, fm_error *error);

/* The same for one that was read as a float, and so is refused where it may have been rounded. */
FM_CHECKED fm_status fm_classes_take_float(uint32_t *number, fm_classes *classes, float label,
                                           size_t row, fm_error *error);

#endif
