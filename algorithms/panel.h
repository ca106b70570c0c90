/* A round's memes, held side by side for the merge rules that must compare them. */
#ifndef FM_ALGORITHMS_PANEL_H
#define FM_ALGORITHMS_PANEL_H

#include "algorithms/sharing.h"

/* Starts with its first two fields. */
typedef struct fm_panel {
    const fm_sharing *sharing;
    fm_pool *pool;

    const float **memes; /* by seat, or NULL; once closed, those that came, in the seats' order */
    size_t count;
    double *distances; /* [count][count], squared, once measured */
    size_t *order;     /* room for `count` */

    size_t seats;
    float *storage;
    float *columns; /* [threads][seats] */
    fm_arena arena;
} fm_panel;

size_t fm_panel_bytes(const fm_sharing *sharing, size_t seats, bool measures);

/* Leaves every seat empty. */
FM_CHECKED fm_status fm_panel_open(fm_panel *panel, size_t seats, bool measures, fm_error *error);
void fm_panel_cleanup(fm_panel *panel);

/* Copies the meme. */
void fm_panel_seat(fm_panel *panel, size_t seat, const float *meme);
void fm_panel_close(fm_panel *panel);

/* These two once it is closed. The second gives each meme's value at `offset`, in rising order. */
void fm_panel_measure(fm_panel *panel);
const float *fm_panel_sort(const fm_panel *panel, size_t offset, size_t thread);

#endif
