/* JSON and networks, written out in a test. In the texts, ' stands for ". */
#ifndef FM_TESTS_SPECIMEN_H
#define FM_TESTS_SPECIMEN_H

#include "data/settings.h"
#include "models/network.h"
#include "tests/support/check.h"

/* A new reference. */
json_t *specimen_json(const char *text);

/* Reads `text` into the zeroed `target`, with relative paths left as they are. */
FM_CHECKED fm_status specimen_options(void *target, const fm_option *options, fm_arena *arena,
                                      const char *text);

/* Whether a kind of partition needs data that comes in groups. */
static inline bool deals_by_group(const fm_kind *kind)
{
    fm_grouping settings = {0};
    return fm_partition_grouping(&(fm_data_settings){.partition = {kind, &settings}}) != NULL;
}

/* A network with its first weights. Starts as {0}, and must not be moved once it is built. */
typedef struct specimen {
    fm_model model;
    fm_network *network;
    float *weights;
    fm_arena arena;
} specimen;

/* `model` is as in an experiment, and `input` is "784" or "1x28x28". Fills check_error. */
FM_CHECKED fm_status specimen_build(specimen *s, const char *model, const char *input,
                                    size_t classes);
void specimen_cleanup(specimen *s);

const fm_tensor *specimen_tensor(const specimen *s, const char *name);
float *specimen_values(const specimen *s, const char *name);

/* Zeros that last as long as the specimen. */
float *specimen_floats(specimen *s, size_t count);

/* The fastest set, unless FEDMEME_KERNELS names another. */
const fm_kernels *specimen_kernels(void);

#endif
