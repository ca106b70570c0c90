/* For LD_PRELOAD: fails the allocation of Jansson's whose number, from 1, is in FM_TEST_DOOMED. */
#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>

static size_t doomed;
static atomic_size_t made;

static void *scarce_malloc(size_t size)
{
    return ++made == doomed ? NULL : malloc(size);
}

__attribute__((constructor)) static void install(void)
{
    const char *number = getenv("FM_TEST_DOOMED");
    doomed = number ? strtoull(number, NULL, 10) : 0;
    json_set_alloc_funcs(scarce_malloc, free);
}
