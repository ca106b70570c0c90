#include "base/bytes.h"
#include "tests/support/check.h"

static const char RECORD[] = "\xfe"
                             "\4\3\2\1"
                             "\x08\7\6\5\4\3\2\xf1"
                             "\0\0\0\0\0\0\xf8\x3f"
                             "\2\0\0\0hi";

TEST(numbers_are_written_little_endian)
{
    FM_OWNED(fm_buffer) buffer = {0};
    fm_put_u8(&buffer, 0xfe);
    fm_put_u32(&buffer, 0x01020304);
    fm_put_u64(&buffer, 0xf102030405060708);
    fm_put_f64(&buffer, 1.5);
    fm_put_text(&buffer, "hi");

    assert_int_equal(buffer.size, sizeof RECORD - 1);
    assert_memory_equal(buffer.data, RECORD, sizeof RECORD);
}

TEST(a_reader_yields_zeros_from_where_its_bytes_end)
{
    for (size_t size = 0; size < sizeof RECORD; size++) {
        fm_reader reader = {.rest = {RECORD, size}};
        char text[3] = "xx";

        assert_int_equal(fm_get_u8(&reader), size >= 1 ? 0xfe : 0);
        assert_int_equal(fm_get_u32(&reader), size >= 5 ? 0x01020304 : 0);
        assert_int_equal(fm_get_u64(&reader), size >= 13 ? 0xf102030405060708 : 0);
        assert_near(fm_get_f64(&reader), size >= 21 ? 1.5 : 0, 0);
        fm_get_text(&reader, text, sizeof text);
        assert_string_equal(text, size == 27 ? "hi" : "");
        assert_int_equal(reader.failed, size < 27);
    }
}

TEST(a_text_without_room_for_its_zero_fails_the_reader)
{
    fm_reader reader = {.rest = {"\2\0\0\0hi", 6}};
    char text[2] = "x";
    fm_get_text(&reader, text, sizeof text);
    assert_true(reader.failed);
    assert_string_equal(text, "");
}

TEST(a_growing_buffer_stays_aligned_and_ends_in_a_zero)
{
    FM_OWNED(fm_buffer) buffer = {0};
    assert_string_equal(fm_buffer_text(&buffer), "");

    for (size_t i = 0; i < 1000; i++) {
        fm_buffer_print(&buffer, "%03zu", i);
        assert_int_equal((uintptr_t)buffer.data % FM_ALIGNMENT, 0);
    }
    assert_string_equal(fm_buffer_text(&buffer) + 2994, "998999");

    assert_ok(fm_buffer_resize(&buffer, 7, &check_error));
    assert_string_equal(fm_buffer_text(&buffer), "0000010");
    assert_ok(fm_buffer_zero(&buffer, 9, &check_error));
    assert_memory_equal(buffer.data, (const char[10]){0}, 10);
    assert_ok(fm_buffer_assign(&buffer, (fm_bytes){"new", 2}, &check_error));
    assert_string_equal(fm_buffer_text(&buffer), "ne");
}

TEST(an_append_that_failed_is_remembered_until_the_buffer_is_cleared)
{
    FM_OWNED(fm_buffer) buffer = {0};
    fm_buffer_append(&buffer, "", PTRDIFF_MAX);
    fm_buffer_print(&buffer, "lost");
    assert_int_equal(buffer.size, 0);
    assert_failed(fm_buffer_check(&buffer, &check_error), "out of memory");

    fm_buffer_clear(&buffer);
    assert_ok(fm_buffer_check(&buffer, &check_error));
}

TEST(sizes_that_overflow_are_out_of_memory)
{
    FM_OWNED(fm_buffer) buffer = {0};
    FM_OWNED(fm_arena) arena = {0};
    float *floats;
    assert_failed(fm_buffer_floats(&floats, &buffer, SIZE_MAX / 4 + 2, &check_error), "memory");
    assert_failed(fm_buffer_resize(&buffer, SIZE_MAX, &check_error), "memory");
    assert_null(fm_alloc(SIZE_MAX / 4 + 2, 4, &check_error));
    assert_null(fm_arena_alloc(&arena, 1, SIZE_MAX - 8, &check_error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_little_endian),
        cmocka_unit_test(a_reader_yields_zeros_from_where_its_bytes_end),
        cmocka_unit_test(a_text_without_room_for_its_zero_fails_the_reader),
        cmocka_unit_test(a_growing_buffer_stays_aligned_and_ends_in_a_zero),
        cmocka_unit_test(an_append_that_failed_is_remembered_until_the_buffer_is_cleared),
        cmocka_unit_test(sizes_that_overflow_are_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
