/*
 * All targets behind libFuzzer, which passes over flags that start with two dashes:
 *
 *     fuzzer                                        lists the targets
 *     fuzzer --target=NAME [--sow=FOLDER] ARGUMENT...     where paths must be absolute
 */
#include "base/text.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *target;

static const char *value_of(char **arguments, const char *flag)
{
    for (; *arguments; arguments++)
        if (strncmp(*arguments, flag, strlen(flag)) == 0)
            return *arguments + strlen(flag);
    return "";
}

static void write_seeds(const char *folder, fm_list seeds)
{
    for (size_t i = 0; i < seeds.count; i++) {
        FM_OWNED(fm_buffer) path = {0};
        fm_buffer_print(&path, "%s/seed-%zu", folder, i);
        write_bytes(fm_buffer_text(&path), ((const fm_bytes *)seeds.items)[i]);
    }
}

static void close_target(void)
{
    fuzz_close(target);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count;
    const char *name = value_of(*arguments, "--target=");
    for (size_t i = 0; fuzz_targets[i]; i++) {
        if (!*name)
            puts(fuzz_targets[i]->name);
        if (strcmp(fuzz_targets[i]->name, name) == 0)
            target = fuzz_targets[i];
    }
    if (!target && *name)
        fprintf(stderr, "there is no target %s; run this with no arguments for a list\n", name);
    if (!target)
        exit(*name ? 2 : 0);

    /* A failed assertion is then a crash, with its stack. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const fm_list seeds = fuzz_open(target);
    atexit(close_target);
    if (*value_of(*arguments, "--sow="))
        write_seeds(value_of(*arguments, "--sow="), seeds);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->take((fm_bytes){data, size});
    return 0;
}
