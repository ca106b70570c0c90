#include "algorithms/panel.h"

#include <stdlib.h>
#include <string.h>

/* Up to so many values, insertion beats qsort and its calls. */
static const size_t FEW = 64;

size_t fm_panel_bytes(const fm_sharing *sharing, size_t seats, bool measures)
{
    const size_t each = fm_sharing_bytes(sharing) + (measures ? seats * sizeof(double) : 0);
    return fm_min(fm_multiply(seats, each), SIZE_MAX / 4);
}

/* Each thread's is on cache lines of its own. */
static size_t column_floats(size_t seats)
{
    return fm_round_up(seats, FM_ALIGNMENT / sizeof(float));
}

static fm_status make_room(fm_panel *panel, size_t seats, bool measures, fm_error *error)
{
    fm_arena *arena = &panel->arena;
    const size_t threads = fm_pool_size(panel->pool);
    fm_arena_cleanup(arena);
    panel->seats = 0;

    FM_TRY(FM_ARENA_NEW(panel->memes, seats, arena, error));
    FM_TRY(FM_ARENA_NEW(panel->order, seats, arena, error));
    FM_TRY(FM_ARENA_NEW(panel->distances, measures ? seats * seats : 0, arena, error));
    FM_TRY(FM_ARENA_NEW(panel->storage, seats * panel->sharing->size, arena, error));
    FM_TRY(FM_ARENA_NEW(panel->columns, threads * column_floats(seats), arena, error));
    panel->seats = seats;
    return FM_OK;
}

fm_status fm_panel_open(fm_panel *panel, size_t seats, bool measures, fm_error *error)
{
    if (seats > panel->seats)
        FM_TRY(make_room(panel, seats, measures, error));

    panel->count = seats;
    for (size_t seat = 0; seat < seats; seat++)
        panel->memes[seat] = NULL;
    return FM_OK;
}

void fm_panel_cleanup(fm_panel *panel)
{
    fm_arena_cleanup(&panel->arena);
}

void fm_panel_seat(fm_panel *panel, size_t seat, const float *meme)
{
    FM_ASSERT(seat < panel->count && !panel->memes[seat]);
    panel->memes[seat] = memcpy(panel->storage + seat * panel->sharing->size, meme,
                                fm_sharing_bytes(panel->sharing));
}

void fm_panel_close(fm_panel *panel)
{
    const size_t seats = panel->count;
    panel->count = 0;
    for (size_t seat = 0; seat < seats; seat++)
        if (panel->memes[seat])
            panel->memes[panel->count++] = panel->memes[seat];
}

static void measure_from(void *context, size_t one, size_t thread)
{
    (void)thread;
    const fm_panel *panel = context;
    const size_t count = panel->count;

    panel->distances[one * count + one] = 0;
    for (size_t other = one + 1; other < count; other++)
        panel->distances[one * count + other] = panel->distances[other * count + one] =
            fm_sharing_gap(panel->sharing, panel->memes[one], panel->memes[other]);
}

void fm_panel_measure(fm_panel *panel)
{
    fm_pool_run(panel->pool, panel->count, measure_from, panel);
}

const float *fm_panel_sort(const fm_panel *panel, size_t offset, size_t thread)
{
    float *column = panel->columns + thread * column_floats(panel->seats);
    for (size_t i = 0; i < panel->count; i++) {
        const float value = panel->memes[i][offset];
        size_t place = i;
        for (; panel->count <= FEW && place > 0 && column[place - 1] > value; place--)
            column[place] = column[place - 1];
        column[place] = value;
    }

    if (panel->count > FEW)
        qsort(column, panel->count, sizeof *column, fm_compare_floats);
    return column;
}
