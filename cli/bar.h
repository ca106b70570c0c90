/* A line of progress on standard error, each drawn over the last. */
#ifndef FM_CLI_BAR_H
#define FM_CLI_BAR_H

#include "base/text.h"

/* Starts as {0}. */
typedef struct fm_bar {
    bool is_shown;
    double drawn; /* when it last was */
} fm_bar;

/* Whether standard error is a terminal that can take a line back. */
bool fm_bar_is_possible(void);

/* Whether it is time to draw it again. */
bool fm_bar_is_due(const fm_bar *bar);

/* "[###---]  50%", for a share from 0 to 1. */
fm_phrase fm_bar_gauge(double share);

void fm_bar_draw(fm_bar *bar, fm_phrase line);
void fm_bar_clear(fm_bar *bar);

#endif
