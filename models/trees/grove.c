#include "models/trees/grove.h"

#include <math.h>

_Static_assert(sizeof(fm_feature) % sizeof(double) == 0 && sizeof(fm_branching) == 96,
               "a grove has no padding, so that equal trees have equal bytes");

void fm_stem_leaves(fm_bud *leaves, const fm_stem *stem)
{
    const fm_branching *branchings = fm_stem_branchings(stem);
    leaves[0] = stem->root;
    for (size_t n = 0; n < stem->count; n++) {
        leaves[branchings[n].cut.leaf] = branchings[n].sides[0];
        leaves[n + 1] = branchings[n].sides[1];
    }
}

bool fm_cut_is_sound(const fm_cut *cut, const fm_feature *feature)
{
    const size_t plain = fm_feature_plain_bins(feature);
    const size_t allowed = feature->is_categorical ? plain : feature->bins;

    for (size_t bin = 0; bin < FM_MOST_BINS; bin++) {
        const bool follows_gap =
            !feature->is_categorical && bin > 0 && bin < plain && !fm_cut_goes_left(cut, bin - 1);
        if (fm_cut_goes_left(cut, bin) && (bin >= allowed || follows_gap))
            return false;
    }
    return true;
}

static void check_tree(fm_reader *reader, size_t columns)
{
    const fm_stem *stem = fm_get_bytes(reader, sizeof *stem).data;
    reader->failed = reader->failed || stem->count >= FM_MOST_LEAVES || !isfinite(stem->root.value);

    for (size_t n = 0; !reader->failed && n < stem->count; n++) {
        const fm_branching *b = fm_get_bytes(reader, sizeof *b).data;
        reader->failed = reader->failed || b->cut.leaf > n || b->cut.column >= columns ||
                         !isfinite(b->sides[0].value) || !isfinite(b->sides[1].value);
    }
}

static fm_status refuse(fm_error *error)
{
    return FM_REFUSE(error, "the trees are damaged");
}

static bool read_head(fm_grove *grove, fm_bytes bytes)
{
    fm_reader reader = {.rest = bytes};
    grove->columns = fm_get_u32(&reader);
    grove->outputs = fm_get_u32(&reader);
    grove->features = fm_get_bytes(&reader, grove->columns * sizeof(fm_feature)).data;
    grove->starts = fm_get_bytes(&reader, grove->outputs * sizeof(double)).data;
    grove->trees_at = bytes.size - reader.rest.size;
    return !reader.failed;
}

fm_status fm_grove_open(fm_grove *grove, fm_bytes bytes, fm_error *error)
{
    *grove = (fm_grove){0};
    bool is_sound = read_head(grove, bytes);
    for (size_t i = 0; is_sound && i < grove->columns; i++)
        is_sound = fm_feature_is_sound(&grove->features[i]);
    for (size_t i = 0; is_sound && i < grove->outputs; i++)
        is_sound = isfinite(grove->starts[i]);

    grove->bytes.size = grove->trees_at;
    return is_sound ? fm_grove_extend(grove, bytes, error) : refuse(error);
}

fm_status fm_grove_extend(fm_grove *grove, fm_bytes bytes, fm_error *error)
{
    fm_reader reader = {.rest = bytes};
    fm_get_bytes(&reader, grove->bytes.size);
    reader.failed |= !read_head(grove, bytes);
    grove->bytes = bytes;

    for (; !reader.failed && reader.rest.size > 0; grove->trees++)
        check_tree(&reader, grove->columns);

    const size_t odd = grove->outputs > 0 ? grove->trees % grove->outputs : grove->trees;
    return reader.failed || odd > 0 ? refuse(error) : FM_OK;
}

const fm_stem *fm_grove_next(const fm_grove *grove, size_t *at)
{
    if (*at == grove->bytes.size)
        return NULL;

    const fm_stem *stem = (const void *)((const char *)grove->bytes.data + *at);
    *at += sizeof *stem + stem->count * sizeof(fm_branching);
    return stem;
}

size_t fm_grove_bytes(fm_grove_head head, const fm_boosting *settings, size_t rounds)
{
    const size_t tree = sizeof(fm_stem) + (settings->num_leaves - 1) * sizeof(fm_branching);
    return sizeof head + head.columns * sizeof(fm_feature) + head.outputs * sizeof(double) +
           fm_min(fm_multiply(fm_multiply(rounds, head.outputs), tree), PTRDIFF_MAX / 8);
}
