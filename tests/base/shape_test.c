#include "base/shape.h"
#include "tests/support/check.h"

TEST(flat_rows_and_images_are_parsed_and_printed)
{
    fm_shape shape;
    assert_ok(fm_shape_parse(&shape, "784", &check_error));
    assert_true(fm_shape_equal(shape, fm_shape_flat(784)));
    assert_false(fm_shape_equal(shape, fm_shape_image(784, 1, 1)));
    assert_string_equal(fm_shape_text(shape).text, "784");

    assert_ok(fm_shape_parse(&shape, "3x32x24", &check_error));
    assert_true(fm_shape_equal(shape, (fm_shape){.channels = 3, .height = 32, .width = 24}));
    assert_string_equal(fm_shape_text(shape).text, "3x32x24");
}

TEST(anything_else_is_refused)
{
    static const char *const texts[] = {"",   "0",  "28x28", "1x2x3x4", "1x2x3x",    "1x0x3",
                                        "-1", " 1", "1x",    "1,2,3",   "4294967296"};
    for (size_t i = 0; i < FM_COUNT(texts); i++)
        assert_refused(fm_shape_parse(&(fm_shape){0}, texts[i], &check_error), "is not a shape");
}

TEST(a_size_that_overflows_saturates)
{
    assert_int_equal(fm_shape_size(fm_shape_image(3, 4, 5)), 60);
    assert_int_equal(fm_shape_size(fm_shape_image(1U << 31, 1U << 31, 4)), SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat_rows_and_images_are_parsed_and_printed),
        cmocka_unit_test(anything_else_is_refused),
        cmocka_unit_test(a_size_that_overflows_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
