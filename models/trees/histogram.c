#include "models/trees/histogram.h"

#include <limits.h>
#include <string.h>

enum {
    ROWS_AHEAD = 16,
    WORD_BINS = 64,
    FEW_ROWS = FM_MOST_BINS / 4,
};

/*
 * The histograms of one block of columns, by their places in it. Without the padding, equal bins of
 * all columns would lie 4 KiB apart, and rows that are mostly 0 would take three times as long.
 */
typedef struct tray {
    fm_sum bins[FM_BLOCK_COLUMNS][FM_MOST_BINS + FM_ALIGNMENT / sizeof(fm_sum)];
} tray;

fm_status fm_strips_draw(fm_buffer *strips, const fm_feature *features, size_t columns,
                         double share, fm_random random, fm_error *error)
{
    size_t left = 0;
    for (size_t column = 0; column < columns; column++)
        left += features[column].bins > 1;
    size_t wanted = fm_min(left, fm_max((size_t)lround(share * (double)left), 1));

    size_t start = 0;
    fm_buffer_clear(strips);
    for (size_t column = 0; column < columns; column++) {
        const uint32_t bins = features[column].bins;
        if (bins > 1 && fm_random_below(&random, left--) < wanted) {
            fm_buffer_append(strips, &(fm_strip){(uint32_t)column, bins, start}, sizeof(fm_strip));
            start += bins;
            wanted--;
        }
    }
    return fm_buffer_check(strips, error);
}

/* The first strips, as far as they are in one block of columns. */
static fm_strips first_block(fm_strips strips)
{
    size_t count = 0;
    while (count < strips.count &&
           strips.items[count].column / FM_BLOCK_COLUMNS == strips.items->column / FM_BLOCK_COLUMNS)
        count++;
    return fm_strips_from(strips, 0, count);
}

fm_sum fm_leaf_rows_total(fm_leaf_rows leaf)
{
    fm_sum total = {0};
    for (size_t i = 0; i < leaf.count; i++)
        total += fm_sum_of(leaf.slopes[leaf.rows[i]], leaf.rounding);
    return total;
}

/* Training spends most of its time here. Without `places`, it takes the block's first columns. */
static inline __attribute__((always_inline)) void
add_rows(tray *t, fm_binned_column block, const uint8_t *places, size_t count, fm_leaf_rows leaf)
{
    for (size_t at = 0; at < leaf.count; at++) {
        const size_t ahead = leaf.rows[fm_min(at + ROWS_AHEAD, leaf.count - 1)];
        __builtin_prefetch(block.first + ahead * block.stride);
        __builtin_prefetch(leaf.slopes + ahead);

        const uint8_t *row = block.first + leaf.rows[at] * block.stride;
        const fm_sum sum = fm_sum_of(leaf.slopes[leaf.rows[at]], leaf.rounding);
#pragma GCC unroll 16
        for (size_t i = 0; i < FM_BLOCK_COLUMNS; i++) {
            const size_t place = places ? places[i] : i;
            if (i == count)
                break;
            t->bins[place][row[place]] += sum;
        }
    }
}

static size_t place_of(fm_strip strip)
{
    return strip.column % FM_BLOCK_COLUMNS;
}

static void add_block(tray *t, fm_strips strips, fm_leaf_rows leaf)
{
    const fm_binned_column block =
        fm_binned_at(leaf.binned, strips.items->column - place_of(*strips.items));
    uint8_t places[FM_BLOCK_COLUMNS] = {0};
    for (size_t i = 0; i < strips.count; i++)
        places[i] = (uint8_t)place_of(strips.items[i]);

    if (strips.count == FM_BLOCK_COLUMNS)
        add_rows(t, block, NULL, FM_BLOCK_COLUMNS, leaf);
    else if (places[strips.count - 1] < strips.count)
        add_rows(t, block, NULL, strips.count, leaf);
    else
        add_rows(t, block, places, strips.count, leaf);
}

void fm_histogram_build(fm_sum *histogram, fm_strips strips, fm_leaf_rows leaf)
{
    tray t = {0};
    while (strips.count > 0) {
        const fm_strips block = first_block(strips);
        add_block(&t, block, leaf);

        for (const fm_strip *strip = block.items; strip < block.items + block.count; strip++) {
            memcpy(histogram, t.bins[place_of(*strip)], strip->bins * sizeof *histogram);
            memset(t.bins[place_of(*strip)], 0, strip->bins * sizeof *histogram);
            histogram += strip->bins;
        }
        strips = fm_strips_from(strips, block.count, strips.count);
    }
}

fm_sum fm_histogram_total(const fm_sum *histogram, fm_strips strips)
{
    fm_sum total = {0};
    for (size_t bin = 0; bin < strips.items->bins; bin++)
        total += histogram[bin];
    return total;
}

void fm_histogram_subtract(fm_sum *whole, const fm_sum *part, size_t bins)
{
    for (size_t bin = 0; bin < bins; bin++)
        whole[bin] -= part[bin];
}

size_t fm_histogram_packed_bytes(size_t bins)
{
    return fm_divide_up(bins, WORD_BINS) * sizeof(uint64_t) + bins * sizeof(fm_sum);
}

size_t fm_histogram_likely_bytes(fm_strips strips, double rows)
{
    if (strips.count == 0)
        return 0;

    const double bins = (double)fm_strips_span(strips) / (double)strips.count;
    const double used = -bins * expm1(-rows / bins);
    return (size_t)((double)strips.count * (bins / CHAR_BIT + used * sizeof(fm_sum)));
}

/* Without a branch: an empty sum is written too, and the next goes over it. Returns the end. */
static uint8_t *pack_strip(uint8_t *words, const fm_sum *sums, size_t bins)
{
    uint8_t *end = words + fm_divide_up(bins, WORD_BINS) * sizeof(uint64_t);
    for (size_t first = 0; first < bins; first += WORD_BINS, words += sizeof(uint64_t)) {
        uint64_t word = 0;
        for (size_t i = 0; i < fm_min(WORD_BINS, bins - first); i++) {
            const uint64_t is_used = sums[first + i][1] != 0;
            memcpy(end, &sums[first + i], sizeof *sums);
            end += is_used * sizeof *sums;
            word |= is_used << i;
        }
        memcpy(words, &word, sizeof word);
    }
    return end;
}

/* Points `end` at room for the strips, after what the buffer has. */
static fm_status make_room(uint8_t **end, fm_buffer *packed, fm_strips strips, fm_error *error)
{
    const size_t before = packed->size;
    size_t most = before;
    for (size_t i = 0; i < strips.count; i++)
        most += fm_histogram_packed_bytes(strips.items[i].bins);
    FM_TRY(fm_buffer_resize(packed, most, error));

    *end = (uint8_t *)packed->data + before;
    return FM_OK;
}

fm_status fm_histogram_pack(fm_buffer *packed, const fm_sum *histogram, fm_strips strips,
                            fm_error *error)
{
    uint8_t *end;
    FM_TRY(make_room(&end, packed, strips, error));
    for (size_t i = 0; i < strips.count; i++)
        end = pack_strip(end, histogram + (strips.items[i].start - strips.items->start),
                         strips.items[i].bins);
    return fm_buffer_resize(packed, (size_t)(end - (uint8_t *)packed->data), error);
}

/* The same as pack_strip, by going through a few rows and not through all bins. Leaves zeros. */
static uint8_t *drain_strip(uint8_t *words, fm_sum *sums, fm_strip strip, fm_leaf_rows leaf)
{
    const fm_binned_column column = fm_binned_at(leaf.binned, strip.column);
    uint64_t used[FM_MOST_BINS / WORD_BINS] = {0};
    for (size_t i = 0; i < leaf.count; i++) {
        const size_t bin = column.first[leaf.rows[i] * column.stride];
        used[bin / WORD_BINS] |= UINT64_C(1) << bin % WORD_BINS;
    }

    const size_t count = fm_divide_up(strip.bins, WORD_BINS);
    uint8_t *end = words + count * sizeof *used;
    for (size_t w = 0; w < count; w++, sums += WORD_BINS) {
        memcpy(words + w * sizeof *used, &used[w], sizeof *used);
        for (uint64_t word = used[w]; word != 0; word &= word - 1, end += sizeof *sums) {
            memcpy(end, &sums[__builtin_ctzll(word)], sizeof *sums);
            sums[__builtin_ctzll(word)] = (fm_sum){0};
        }
    }
    return end;
}

fm_status fm_histogram_pack_leaf(fm_buffer *packed, fm_strips strips, fm_leaf_rows leaf,
                                 fm_error *error)
{
    uint8_t *end;
    FM_TRY(make_room(&end, packed, strips, error));

    tray t = {0};
    while (strips.count > 0) {
        const fm_strips block = first_block(strips);
        add_block(&t, block, leaf);

        for (const fm_strip *strip = block.items; strip < block.items + block.count; strip++) {
            fm_sum *sums = t.bins[place_of(*strip)];
            if (leaf.count <= FEW_ROWS) {
                end = drain_strip(end, sums, *strip, leaf);
            } else {
                end = pack_strip(end, sums, strip->bins);
                memset(sums, 0, strip->bins * sizeof *sums);
            }
        }
        strips = fm_strips_from(strips, block.count, strips.count);
    }
    return fm_buffer_resize(packed, (size_t)(end - (uint8_t *)packed->data), error);
}

void fm_histogram_check(fm_strips strips, fm_reader *reader)
{
    for (size_t i = 0; i < strips.count && !reader->failed; i++) {
        size_t used = 0;
        for (size_t first = 0; first < strips.items[i].bins; first += WORD_BINS) {
            const uint64_t word = fm_get_u64(reader);
            const size_t left = strips.items[i].bins - first;
            reader->failed |= left < WORD_BINS && word >> left != 0;
            used += (size_t)__builtin_popcountll(word);
        }
        fm_get_bytes(reader, used * sizeof(fm_sum));
    }
}

void fm_histogram_add(fm_sum *histogram, fm_strips strips, fm_reader *reader)
{
    const uint8_t *next = reader->rest.data;
    for (size_t i = 0; i < strips.count; i++) {
        const uint8_t *words = next;
        const size_t count = fm_divide_up(strips.items[i].bins, WORD_BINS);
        fm_sum *sums = histogram + (strips.items[i].start - strips.items->start);
        next += count * sizeof(uint64_t);

        for (size_t w = 0; w < count; w++, sums += WORD_BINS) {
            uint64_t word;
            memcpy(&word, words + w * sizeof word, sizeof word);
            for (; word != 0; word &= word - 1, next += sizeof(fm_sum)) {
                fm_sum sum;
                memcpy(&sum, next, sizeof sum);
                sums[__builtin_ctzll(word)] += sum;
            }
        }
    }
    fm_get_bytes(reader, (size_t)(next - (const uint8_t *)reader->rest.data));
}
