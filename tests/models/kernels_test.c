/* Every kernel of every set, through its table. Needs no files, so it runs under an emulator. */
#include "models/kernels/sets.h"
#include "tests/models/trial.h"

#include <stdio.h>
#include <stdlib.h>

extern const fm_product_kernels fm_products_wide;
extern const fm_element_kernels fm_elements_wide;

static void find_sets(void)
{
    size_t count = 0;
    trial_sets[count++] = (fm_kernels){"wide", NULL, &fm_products_wide, &fm_elements_wide};

    for (size_t i = 0; fm_kernels_name(i); i++) {
        fm_kernels set;
        FM_ASSERT(count + 1 < FM_COUNT(trial_sets));
        if (fm_kernels_find(&set, fm_kernels_name(i), &check_error) == FM_OK)
            trial_sets[count++] = set;
        else
            printf("Skipping %s: %s\n", fm_kernels_name(i), check_error.message);
    }

    for (const fm_kernels *set = trial_sets; set->name; set++) {
        printf("Testing %s\n", fm_kernels_title(set).text);
    }
}

TEST(the_environment_chooses_the_set)
{
    fm_kernels set;
    setenv("FEDMEME_KERNELS", "naive", 1);
    assert_ok(fm_kernels_choose(&set, &check_error));
    assert_ptr_equal(set.products, &fm_products_naive);

    setenv("FEDMEME_KERNELS", "niave", 1);
    assert_refused(fm_kernels_choose(&set, &check_error),
                   "FEDMEME_KERNELS: unknown kernel set \"niave\"; did you mean \"naive\"?");
}

TEST(the_default_is_the_first_set_that_runs)
{
    fm_kernels set;
    unsetenv("FEDMEME_KERNELS");
    assert_ok(fm_kernels_choose(&set, &check_error));
    assert_string_equal(set.name, trial_sets[1].name);
}

int main(void)
{
    const struct CMUnitTest choice[] = {
        cmocka_unit_test(the_environment_chooses_the_set),
        cmocka_unit_test(the_default_is_the_first_set_that_runs),
    };

    find_sets();
    int failures = cmocka_run_group_tests(choice, NULL, NULL);
    failures += try_elements();
    failures += try_pooling();
    failures += try_steps();
    failures += try_products();
    return failures;
}
