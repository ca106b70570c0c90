#include "models/trees/pantry.h"

enum {
    STRIPS_IN_A_JOB = 32
};

static fm_buffer *shelf_of(const fm_pantry *pantry, size_t leaf)
{
    return (fm_buffer *)pantry->shelves.data + leaf;
}

static size_t shelf_count(const fm_pantry *pantry)
{
    return pantry->shelves.size / sizeof(fm_buffer);
}

void fm_pantry_cleanup(fm_pantry *pantry)
{
    for (size_t leaf = 0; leaf < shelf_count(pantry); leaf++)
        fm_buffer_cleanup(shelf_of(pantry, leaf));
    fm_buffer_cleanup(&pantry->shelves);
    fm_buffer_cleanup(&pantry->proposals);
}

size_t fm_pantry_bytes(size_t columns, const fm_boosting *settings)
{
    return columns *
           (settings->num_leaves * settings->max_bin * sizeof(fm_sum) + 2 * sizeof(fm_proposal));
}

fm_status fm_pantry_prepare(fm_pantry *pantry, fm_twins twins, size_t bins, fm_error *error)
{
    for (size_t i = 0; i < twins.count; i++) {
        while (shelf_count(pantry) <= twins.leaves[i]) {
            fm_buffer_append(&pantry->shelves, &(fm_buffer){0}, sizeof(fm_buffer));
            FM_TRY(fm_buffer_check(&pantry->shelves, error));
        }
        FM_TRY(fm_buffer_resize(shelf_of(pantry, twins.leaves[i]), bins * sizeof(fm_sum), error));
    }

    /* The left side keeps the number of the leaf that was split, which is the lower one. */
    if (twins.count == 2 && twins.leaves[0] < twins.leaves[1]) {
        const fm_buffer parent = *shelf_of(pantry, twins.leaves[0]);
        *shelf_of(pantry, twins.leaves[0]) = *shelf_of(pantry, twins.leaves[1]);
        *shelf_of(pantry, twins.leaves[1]) = parent;
    }
    return FM_OK;
}

fm_sum *fm_pantry_at(const fm_pantry *pantry, size_t leaf)
{
    return shelf_of(pantry, leaf)->data;
}

typedef struct job {
    const fm_pantry *pantry;
    const fm_pantry_search *terms;
} job;

static void search_strip(const fm_pantry *pantry, const fm_pantry_search *terms, size_t index)
{
    const fm_strip strip = terms->strips.items[index];
    const size_t start = strip.start - terms->strips.items->start;
    const fm_sum *smaller = fm_pantry_at(pantry, terms->twins.leaves[0]) + start;

    for (size_t twin = 0; twin < terms->twins.count; twin++) {
        fm_sum *bins = fm_pantry_at(pantry, terms->twins.leaves[twin]) + start;
        if (twin == 1 && terms->subtracts)
            fm_histogram_subtract(bins, smaller, strip.bins);

        const fm_sum total = terms->totals[twin];
        ((fm_proposal *)pantry->proposals.data)[twin * terms->strips.count + index] =
            fm_search_has_room(terms->search, total)
                ? fm_search_strip(terms->search, bins, strip, total)
                : (fm_proposal){0};
    }
}

static void search_some(void *context, size_t index, size_t thread)
{
    (void)thread;
    const job *j = context;
    const size_t end = fm_min((index + 1) * STRIPS_IN_A_JOB, j->terms->strips.count);
    for (size_t strip = index * STRIPS_IN_A_JOB; strip < end; strip++)
        search_strip(j->pantry, j->terms, strip);
}

fm_status fm_pantry_find(fm_proposal best[2], fm_pantry *pantry, const fm_pantry_search *terms,
                         fm_error *error)
{
    const size_t count = terms->strips.count;
    const size_t jobs = fm_divide_up(count, STRIPS_IN_A_JOB);
    FM_TRY(fm_buffer_resize(&pantry->proposals, 2 * count * sizeof(fm_proposal), error));
    fm_pool_run(jobs > 1 ? terms->pool : NULL, jobs, search_some, &(job){pantry, terms});

    const fm_proposal *proposals = pantry->proposals.data;
    for (size_t twin = 0; twin < 2; twin++) {
        best[twin] = (fm_proposal){0};
        for (size_t i = 0; twin < terms->twins.count && i < count; i++)
            if (fm_proposal_beats(&proposals[twin * count + i], &best[twin]))
                best[twin] = proposals[twin * count + i];
    }
    return FM_OK;
}
