/*
 * The momentum of a unit that has stopped firing decays into denormal floats, which cost some
 * processors a hundred cycles each. Arithmetic on models therefore takes them as zero.
 */
#ifndef FM_MODELS_DENORMALS_H
#define FM_MODELS_DENORMALS_H

#include <stdint.h>

/* Flushes denormals in this thread until the end of the enclosing block. */
#define FM_FLUSH_DENORMALS                                                             \
    __attribute__((cleanup(fm_denormals_cleanup), unused)) const uint64_t float_mode = \
        fm_denormals_flush()

uint64_t fm_denormals_flush(void);
void fm_denormals_cleanup(const uint64_t *mode);

#endif
