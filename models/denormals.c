#include "models/denormals.h"

#if defined(__x86_64__)

#include <pmmintrin.h>

uint64_t fm_denormals_flush(void)
{
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
}

void fm_denormals_cleanup(const uint64_t *mode)
{
    _mm_setcsr((unsigned)*mode);
}

#elif defined(__aarch64__)

uint64_t fm_denormals_flush(void)
{
    const uint64_t flush_to_zero = 1 << 24;
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode | flush_to_zero));
    return mode;
}

void fm_denormals_cleanup(const uint64_t *mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(*mode));
}

#else

uint64_t fm_denormals_flush(void)
{
    return 0;
}

void fm_denormals_cleanup(const uint64_t *mode)
{
    (void)mode;
}

#endif
