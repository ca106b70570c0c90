#include "models/trees/bins.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROWS_AHEAD = 8
};

/* At least `below`, and under `above`. */
static float mark_between(float below, float above)
{
    const float middle = (float)(((double)below + above) / 2);
    return middle < above ? middle : below;
}

/* What is still to be dealt into bins. A heavy cell would fill a bin, and gets one to itself. */
typedef struct dealing {
    size_t heavy; /* the rows that make a cell so */
    size_t rows;  /* of the light cells */
    size_t bins;  /* for those */
} dealing;

static dealing dealing_of(const fm_cell *cells, size_t count, size_t bins)
{
    dealing d = {.bins = bins};
    for (size_t i = 0; i < count; i++)
        d.rows += cells[i].count;

    d.heavy = count <= bins ? 0 : fm_divide_up(d.rows, bins);
    for (size_t i = 0; i < count; i++) {
        if (cells[i].count >= d.heavy) {
            d.rows -= cells[i].count;
            d.bins--;
        }
    }
    return d;
}

/* Returns how many marks it made: one less than the bins. */
static size_t place_marks(float *marks, const fm_sketch *sketch, size_t bins, size_t fewest)
{
    const fm_cell *cells = sketch->cells.data;
    const size_t count = sketch->cells.size / sizeof *cells;
    dealing d = dealing_of(cells, count, bins);

    size_t made = 0;
    size_t filled = 0;
    for (size_t i = 0; i + 1 < count && made + 1 < bins; i++) {
        const bool is_heavy = cells[i].count >= d.heavy;
        const size_t aim = d.rows / fm_max(d.bins, 1);
        filled += cells[i].count;

        const bool is_full =
            is_heavy || filled >= aim || (cells[i + 1].count >= d.heavy && 2 * filled >= aim);
        if (!is_full || filled < fewest)
            continue;

        marks[made++] =
            mark_between(fm_sketch_value(cells[i].high), fm_sketch_value(cells[i + 1].low));
        d.rows -= fm_min(d.rows, filled - (is_heavy ? cells[i].count : 0));
        d.bins -= !is_heavy && d.bins > 0;
        filled = 0;
    }
    return made;
}

static int commonest_first(const void *a, const void *b)
{
    const fm_cell *left = a;
    const fm_cell *right = b;
    return left->count != right->count ? fm_compare(right->count, left->count)
                                       : fm_compare(left->low, right->low);
}

static fm_status pick_categories(fm_feature *feature, const fm_sketch *sketch,
                                 const fm_boosting *settings, fm_error *error)
{
    FM_OWNED(fm_buffer) copy = {0};
    FM_TRY(fm_buffer_assign(&copy, fm_buffer_bytes(&sketch->cells), error));
    fm_cell *cells = copy.data;
    const size_t count = copy.size / sizeof *cells;
    if (count > 0)
        qsort(cells, count, sizeof *cells, commonest_first);

    size_t picked = 0;
    for (; picked < fm_min(count, settings->max_bin - 1) &&
           cells[picked].count >= settings->min_data_in_bin;
         picked++)
        feature->marks[picked] = fm_sketch_value(cells[picked].low);

    qsort(feature->marks, picked, sizeof(float), fm_compare_floats);
    feature->bins = (uint32_t)picked + 1;
    return FM_OK;
}

fm_status fm_feature_make(fm_feature *feature, const fm_sketch *sketch, bool is_categorical,
                          const fm_boosting *settings, fm_error *error)
{
    const fm_cell *cells = sketch->cells.data;
    const size_t count = sketch->cells.size / sizeof *cells;
    *feature = (fm_feature){
        .is_categorical = is_categorical,
        .has_missing = is_categorical || (sketch->missing > 0 && count > 0),
        .least = count > 0 ? fm_sketch_value(cells[0].low) : 0,
        .greatest = count > 0 ? fm_sketch_value(cells[count - 1].high) : 0,
    };
    for (size_t i = 0; i < FM_MOST_BINS; i++)
        feature->marks[i] = INFINITY;
    if (is_categorical)
        return pick_categories(feature, sketch, settings, error);

    const size_t marks =
        place_marks(feature->marks, sketch, settings->max_bin - feature->has_missing,
                    settings->min_data_in_bin);
    feature->bins = (uint32_t)(marks + 1 + feature->has_missing);
    return FM_OK;
}

bool fm_feature_is_sound(const fm_feature *feature)
{
    if (feature->is_categorical > feature->has_missing || feature->has_missing > 1 ||
        feature->bins > FM_MOST_BINS ||
        feature->bins < 1U + (feature->has_missing && !feature->is_categorical))
        return false;

    const size_t marks = fm_feature_plain_bins(feature) - !feature->is_categorical;
    for (size_t i = 0; i < FM_MOST_BINS; i++) {
        const float mark = feature->marks[i];
        if (i < marks ? !isfinite(mark) || (i > 0 && mark <= feature->marks[i - 1])
                      : mark != INFINITY)
            return false;
    }
    return true;
}

size_t fm_feature_bin(const fm_feature *feature, float value)
{
    if (isnan(value) && feature->has_missing)
        return feature->bins - 1;
    value = fabsf(value) > FM_NEARLY_ZERO ? value : 0;

    size_t bin = 0;
    for (size_t step = FM_MOST_BINS / 2; step > 0; step /= 2)
        bin += step * (feature->marks[bin + step - 1] < value);
    return feature->is_categorical && feature->marks[bin] != value ? feature->bins - 1 : bin;
}

/* Bytes have so few values that each is looked up once. */
static void fill_from_bytes(uint8_t *bins, const fm_inputs *inputs, const fm_feature *features,
                            size_t first, size_t width)
{
    uint8_t table[FM_BLOCK_COLUMNS][UINT8_MAX + 1];
    for (size_t i = 0; i < width; i++)
        for (size_t value = 0; value <= UINT8_MAX; value++)
            table[i][value] = (uint8_t)fm_feature_bin(&features[first + i], (float)value);

    for (size_t row = 0; row < inputs->rows; row++) {
        const uint8_t *values = (const uint8_t *)inputs->values + fm_inputs_start(inputs, row);
        for (size_t i = 0; i < width; i++)
            bins[row * width + i] = table[i][values[first + i]];
    }
}

static void fill_from_floats(uint8_t *bins, const fm_inputs *inputs, const fm_feature *features,
                             size_t first, size_t width)
{
    const float *block = (const float *)inputs->values + first;
    for (size_t row = 0; row < inputs->rows; row++) {
        const float *values = block + fm_inputs_start(inputs, row);
        __builtin_prefetch(block +
                           fm_inputs_start(inputs, fm_min(row + ROWS_AHEAD, inputs->rows - 1)));
        for (size_t i = 0; i < width; i++)
            bins[row * width + i] = (uint8_t)fm_feature_bin(&features[first + i], values[i]);
    }
}

fm_status fm_binned_fill(fm_binned *binned, const fm_inputs *inputs, const fm_feature *features,
                         fm_error *error)
{
    FM_TRY(fm_buffer_resize(&binned->bins, fm_multiply(inputs->rows, inputs->columns), error));
    binned->rows = inputs->rows;
    binned->columns = inputs->columns;

    for (size_t first = 0; inputs->rows > 0 && first < inputs->columns; first += FM_BLOCK_COLUMNS) {
        uint8_t *bins = (uint8_t *)binned->bins.data + first * inputs->rows;
        const size_t width = fm_min(FM_BLOCK_COLUMNS, inputs->columns - first);
        (inputs->has_bytes ? fill_from_bytes : fill_from_floats)(bins, inputs, features, first,
                                                                 width);
    }
    return FM_OK;
}
