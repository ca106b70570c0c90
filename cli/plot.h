/* Curves in a terminal, drawn in Braille characters, which have two by four dots. */
#ifndef FM_CLI_PLOT_H
#define FM_CLI_PLOT_H

#include "cli/print.h"
#include "cli/table.h"

/*
 * Draws each of `curves` that has a value in `rounds`, an array of objects in the order of their
 * "round". They stand side by side on one scale, so that they need no colours, `lines` high and in
 * all at most 80 columns wide. With fewer than two rounds there is nothing to draw.
 */
void fm_plot_print(const json_t *rounds, const fm_column *curves, size_t count, size_t lines);

#endif
