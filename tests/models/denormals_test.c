#include "models/denormals.h"
#include "tests/support/check.h"

#include <float.h>

/* Volatile, so that the processor does the work, and does it here. */
static bool product_is_zero(float a, float b)
{
    const volatile float first = a;
    const volatile float product = first * b;
    return product == 0;
}

TEST(denormals_count_as_zero_going_in_and_coming_out)
{
    const uint64_t mode = fm_denormals_flush();
    const bool going_in = product_is_zero(FLT_TRUE_MIN, 0x1p100F);
    const bool coming_out = product_is_zero(FLT_MIN, 0.5F);
    fm_denormals_cleanup(&mode);

    assert_true(going_in);
    assert_true(coming_out);
}

TEST(the_mode_from_before_comes_back)
{
    const uint64_t mode = fm_denormals_flush();
    fm_denormals_cleanup(&mode);

    assert_false(product_is_zero(FLT_TRUE_MIN, 0x1p100F));
    assert_false(product_is_zero(FLT_MIN, 0.5F));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(denormals_count_as_zero_going_in_and_coming_out),
        cmocka_unit_test(the_mode_from_before_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
