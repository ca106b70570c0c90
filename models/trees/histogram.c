#include "models/trees/histogram.h"

#include <limits.h>
#include <string.h>

enum {
    ROWS_AHEAD = 12,
    WORD_BINS = 64,
};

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

size_t fm_strips_in_block(fm_strips strips)
{
    size_t count = 0;
    while (count < strips.count &&
           strips.items[count].column / FM_BLOCK_COLUMNS == strips.items->column / FM_BLOCK_COLUMNS)
        count++;
    return count;
}

fm_sum fm_leaf_rows_total(fm_leaf_rows leaf)
{
    fm_sum total = {0};
    for (size_t i = 0; i < leaf.count; i++)
        total += leaf.sums[leaf.rows[i]];
    return total;
}

/* Most of the time of training is spent here. */
static void build_block(fm_sum *histogram, fm_strips strips, fm_leaf_rows leaf)
{
    const fm_binned_column block = fm_binned_at(leaf.binned, strips.items->column);
    fm_sum *bins[FM_BLOCK_COLUMNS];
    uint8_t places[FM_BLOCK_COLUMNS];
    for (size_t i = 0; i < strips.count; i++) {
        bins[i] = histogram + (strips.items[i].start - strips.items->start);
        places[i] = (uint8_t)(strips.items[i].column - strips.items->column);
    }
    const bool has_gaps = places[strips.count - 1] >= strips.count;

    for (size_t at = 0; at < leaf.count; at++) {
        const size_t ahead = leaf.rows[fm_min(at + ROWS_AHEAD, leaf.count - 1)];
        __builtin_prefetch(block.first + ahead * block.stride);
        __builtin_prefetch(leaf.sums + ahead);

        const uint8_t *row = block.first + leaf.rows[at] * block.stride;
        const fm_sum sum = leaf.sums[leaf.rows[at]];
        if (has_gaps) {
#pragma GCC unroll 4
            for (size_t i = 0; i < strips.count; i++)
                bins[i][row[places[i]]] += sum;
        } else {
#pragma GCC unroll 4
            for (size_t i = 0; i < strips.count; i++)
                bins[i][row[i]] += sum;
        }
    }
}

void fm_histogram_build(fm_sum *histogram, fm_strips strips, fm_leaf_rows leaf)
{
    while (strips.count > 0) {
        const fm_strips block = fm_strips_from(strips, 0, fm_strips_in_block(strips));
        memset(histogram, 0, fm_strips_span(block) * sizeof *histogram);
        build_block(histogram, block, leaf);

        histogram += fm_strips_span(block);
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

fm_status fm_histogram_pack(fm_buffer *packed, const fm_sum *histogram, fm_strips strips,
                            fm_error *error)
{
    const size_t before = packed->size;
    size_t most = before;
    for (size_t i = 0; i < strips.count; i++)
        most += fm_histogram_packed_bytes(strips.items[i].bins);
    FM_TRY(fm_buffer_resize(packed, most, error));

    uint8_t *end = (uint8_t *)packed->data + before;
    for (size_t i = 0; i < strips.count; i++)
        end = pack_strip(end, histogram + (strips.items[i].start - strips.items->start),
                         strips.items[i].bins);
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
