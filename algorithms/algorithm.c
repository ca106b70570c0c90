/* The algorithms by name. A new one is a file of its own, and a line here. */
#include "algorithms/algorithm.h"

extern const fm_algorithm fm_algorithm_fml;
extern const fm_algorithm fm_algorithm_fedavg;
extern const fm_algorithm fm_algorithm_local;

static const fm_kind *const kinds[] = {
    &fm_algorithm_fml.kind,
    &fm_algorithm_fedavg.kind,
    &fm_algorithm_local.kind,
    NULL,
};

const fm_family fm_algorithm_family = {"algorithm", kinds};
