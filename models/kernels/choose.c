#include "models/kernels/sets.h"

#include <stdlib.h>
#include <string.h>

typedef struct candidate {
    fm_kernels kernels;
    bool (*runs_here)(void); /* NULL: everywhere */
    fm_status (*load)(const char **variant, fm_error *error);
} candidate;

#ifdef __x86_64__
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}
#endif

static const candidate candidates[] = {
#ifdef __x86_64__
    {{"avx512", NULL, &fm_products_avx512, &fm_elements_avx512}, has_avx512, NULL},
    {{"avx2", NULL, &fm_products_avx2, &fm_elements_avx2}, has_avx2, NULL},
#endif
    {{"openblas", NULL, &fm_products_openblas, &fm_elements_portable}, NULL, fm_openblas_load},
    {{"naive", NULL, &fm_products_naive, &fm_elements_portable}, NULL, NULL},
};

static bool runs_here(const candidate *set)
{
    return !set->runs_here || set->runs_here();
}

static fm_status take(fm_kernels *kernels, const candidate *set, fm_error *error)
{
    if (!runs_here(set))
        return FM_REFUSE(error, "this processor cannot run the %s kernels", set->kernels.name);

    *kernels = set->kernels;
    return set->load ? set->load(&kernels->variant, error) : FM_OK;
}

const char *fm_kernels_name(size_t index)
{
    return index < FM_COUNT(candidates) ? candidates[index].kernels.name : NULL;
}

fm_status fm_kernels_find(fm_kernels *kernels, const char *name, fm_error *error)
{
    fm_guess guess = {.given = name};
    for (size_t i = 0; i < FM_COUNT(candidates); i++) {
        if (strcmp(candidates[i].kernels.name, name) == 0)
            return take(kernels, &candidates[i], error);
        fm_guess_offer(&guess, candidates[i].kernels.name);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, "kernel set");
}

fm_status fm_kernels_choose(fm_kernels *kernels, fm_error *error)
{
    const char *wanted = getenv("FEDMEME_KERNELS");
    if (wanted && *wanted) {
        FM_TRY_IN(fm_kernels_find(kernels, wanted, error), error, "FEDMEME_KERNELS");
        return FM_OK;
    }

    const candidate *set = candidates;
    while (!runs_here(set))
        set++;
    return take(kernels, set, error);
}

fm_phrase fm_kernels_title(const fm_kernels *kernels)
{
    return kernels->variant ? fm_phrase_of("%s (%s)", kernels->name, kernels->variant)
                            : fm_phrase_of("%s", kernels->name);
}
