/* What the user sees of a download, on standard error: a line for each step, and a bar. */
#ifndef FM_CLI_FETCHING_H
#define FM_CLI_FETCHING_H

/* Call once, before any command runs: each that reads data may fetch it. */
void fm_fetching_show(void);

#endif
