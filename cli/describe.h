/* Settings in words, added to the end of a line. */
#ifndef FM_CLI_DESCRIBE_H
#define FM_CLI_DESCRIBE_H

#include "algorithms/setup.h"

/* "sgd (momentum 0.9)" */
void fm_describe_part(fm_buffer *out, fm_part part);

/* The same for a part with many settings: only `key`, and those that are not at their defaults. */
void fm_describe_changes(fm_buffer *out, fm_part part, const char *key);

/* "clip 1, noise 0.5", less what is unset or off. */
void fm_describe_group(fm_buffer *out, const fm_option *options, const void *settings);

/* `init` is the file of its first weights, or NULL. */
void fm_describe_model(fm_buffer *out, const fm_network *network, const char *init);

void fm_describe_training(fm_buffer *out, const fm_training *train);

#endif
