/*
 * The thin layer under the kernels in this folder, which are compiled once for each set.
 *
 * Arithmetic and comparisons are the compiler's own vector operators. All that differs between
 * sets is here: the width, the size of the register tiles, and five small functions.
 *
 * The build defines FM_SET as the set's name. Without an instruction set of its own, a set has
 * FM_LANES lanes of plain C: 4 for the portable one, or 16 to test AVX-512's shapes anywhere.
 */
#ifndef FM_MODELS_KERNELS_VECTOR_H
#define FM_MODELS_KERNELS_VECTOR_H

#include "models/kernels/kernels.h"

#include <string.h>

#if defined(FM_LANES)
#define FM_PLAIN_VECTORS
#elif defined(__AVX512F__)
#include <immintrin.h>
#define FM_LANES 16
#else
#include <immintrin.h>
#define FM_LANES 8
#endif

/* The tiles fill the registers: 16 of them, or 32 with AVX-512. */
#define FM_STRIP_ROWS 6
#define FM_STRIP_VECTORS (FM_LANES == 16 ? 4 : 2)
#define FM_DOT_ROWS (FM_LANES == 16 ? 6 : 3)
#define FM_DOT_COLUMNS 4

#define FM_JOIN(name, set) name##_##set
#define FM_JOIN_EXPANDED(name, set) FM_JOIN(name, set)
#define FM_IN_SET(name) FM_JOIN_EXPANDED(name, FM_SET)

/*
 * For functions whose loops must unroll around arguments that are constant in the caller. A
 * sanitizer would take minutes to instrument all the copies, and learn nothing more from them.
 */
#ifdef FM_SANITIZED
#define FM_INLINE static inline
#define FM_UNROLL
#else
#define FM_INLINE static inline __attribute__((always_inline))
#define FM_UNROLL _Pragma("GCC unroll 16")
#endif

typedef float fm_vector __attribute__((vector_size(FM_LANES * sizeof(float))));
typedef int32_t fm_mask __attribute__((vector_size(FM_LANES * sizeof(float))));
typedef float fm_quad __attribute__((vector_size(4 * sizeof(float))));

/* Four of the eight lanes of two quads. */
#ifdef __clang__
#define FM_QUAD_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
typedef int32_t fm_quad_places __attribute__((vector_size(sizeof(fm_quad))));
#define FM_QUAD_PICK(a, b, ...) __builtin_shuffle(a, b, (fm_quad_places){__VA_ARGS__})
#endif

/*
 * fm_vector_fma(a, b, c)                a * b + c
 * fm_vector_select(mask, a, b)          a where the mask is set, and b elsewhere
 * fm_vector_load_few(from, count)       fewer floats than lanes; the other lanes are zero
 * fm_vector_store_few(to, v, count)
 * fm_vector_sums(v)                     the sums of the lanes of four vectors
 */
#if defined(FM_PLAIN_VECTORS)

FM_INLINE fm_vector fm_vector_fma(fm_vector a, fm_vector b, fm_vector c)
{
    return a * b + c;
}

FM_INLINE fm_vector fm_vector_select(fm_mask mask, fm_vector a, fm_vector b)
{
    return (fm_vector)((mask & (fm_mask)a) | (~mask & (fm_mask)b));
}

FM_INLINE fm_vector fm_vector_load_few(const float *from, size_t count)
{
    fm_vector v = {0};
    for (size_t i = 0; i < count; i++)
        v[i] = from[i];
    return v;
}

FM_INLINE void fm_vector_store_few(float *to, fm_vector v, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = v[i];
}

FM_INLINE fm_quad fm_vector_sums(const fm_vector v[4])
{
    fm_quad sums = {0};
    for (size_t i = 0; i < FM_LANES; i++)
        sums += (fm_quad){v[0][i], v[1][i], v[2][i], v[3][i]};
    return sums;
}

#else

FM_INLINE fm_quad fm_sums_of_eight(__m256 a, __m256 b, __m256 c, __m256 d)
{
    const __m256 ab = _mm256_unpacklo_ps(a, b) + _mm256_unpackhi_ps(a, b);
    const __m256 cd = _mm256_unpacklo_ps(c, d) + _mm256_unpackhi_ps(c, d);
    const __m256 abcd = _mm256_shuffle_ps(ab, cd, 0x44) + _mm256_shuffle_ps(ab, cd, 0xee);
    return _mm256_castps256_ps128(abcd) + _mm256_extractf128_ps(abcd, 1);
}

#if FM_LANES == 16

FM_INLINE fm_vector fm_vector_fma(fm_vector a, fm_vector b, fm_vector c)
{
    return _mm512_fmadd_ps(a, b, c);
}

FM_INLINE fm_vector fm_vector_select(fm_mask mask, fm_vector a, fm_vector b)
{
    return _mm512_mask_blend_ps(_mm512_movepi32_mask((__m512i)mask), b, a);
}

FM_INLINE fm_vector fm_vector_load_few(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

FM_INLINE void fm_vector_store_few(float *to, fm_vector v, size_t count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
}

FM_INLINE __m256 fm_fold_halves(fm_vector v)
{
    return _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1);
}

FM_INLINE fm_quad fm_vector_sums(const fm_vector v[4])
{
    return fm_sums_of_eight(fm_fold_halves(v[0]), fm_fold_halves(v[1]), fm_fold_halves(v[2]),
                            fm_fold_halves(v[3]));
}

#else

FM_INLINE fm_vector fm_vector_fma(fm_vector a, fm_vector b, fm_vector c)
{
    return _mm256_fmadd_ps(a, b, c);
}

FM_INLINE fm_vector fm_vector_select(fm_mask mask, fm_vector a, fm_vector b)
{
    return _mm256_blendv_ps(b, a, (fm_vector)mask);
}

FM_INLINE fm_vector fm_vector_load_few(const float *from, size_t count)
{
    const fm_mask lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    return _mm256_maskload_ps(from, (__m256i)(lanes < (int32_t)count));
}

/* In pieces, because AMD's masked store is microcoded. */
FM_INLINE void fm_vector_store_few(float *to, fm_vector v, size_t count)
{
    __m128 piece = _mm256_castps256_ps128(v);
    if (count & 4) {
        _mm_storeu_ps(to, piece);
        piece = _mm256_extractf128_ps(v, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), (__m128i)piece);
        piece = _mm_movehl_ps(piece, piece);
    }
    if (count & 1)
        _mm_store_ss(to + (count & 6), piece);
}

FM_INLINE fm_quad fm_vector_sums(const fm_vector v[4])
{
    return fm_sums_of_eight(v[0], v[1], v[2], v[3]);
}

#endif
#endif

/* Subtracting zero changes no float, so this compiles to a bare broadcast. */
FM_INLINE fm_vector fm_vector_of(float value)
{
    return value - (fm_vector){0};
}

/* Takes at most `count` floats: the loops that call these pass what they have left. */
FM_INLINE fm_vector fm_vector_load(const float *from, size_t count)
{
    if (count < FM_LANES)
        return fm_vector_load_few(from, count);

    fm_vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

FM_INLINE void fm_vector_store(float *to, fm_vector v, size_t count)
{
    if (count < FM_LANES)
        fm_vector_store_few(to, v, count);
    else
        memcpy(to, &v, sizeof v);
}

#endif
