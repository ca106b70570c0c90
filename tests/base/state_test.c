#include "base/state.h"
#include "base/text.h"
#include "tests/support/check.h"

static void put(fm_state *memory, const char *name, const char *text)
{
    fm_buffer *part = fm_state_edit(memory, name);
    fm_buffer_clear(part);
    fm_buffer_print(part, "%s", text);
}

TEST(parts_are_kept_by_name_and_checked_by_size)
{
    FM_OWNED(fm_state) memory = {0};
    put(&memory, "a", "one");
    put(&memory, "b", "two");
    put(&memory, "a", "three");

    assert_string_equal(fm_state_read(&memory, "b").data, "two");
    assert_int_equal(fm_state_read(&memory, "c").size, 0);
    assert_int_equal(memory.count, 2);
    assert_ok(fm_state_expect(&memory, "a", 5, &check_error));
    assert_refused(fm_state_expect(&memory, "a", 4, &check_error), "\"a\" has 5 bytes, not 4");
}

TEST(room_is_bounded_in_parts_and_in_names)
{
    FM_OWNED(fm_state) memory = {0};
    assert_true(fm_state_has_room(&memory, "fifteen-letters"));
    assert_false(fm_state_has_room(&memory, "sixteen-letters!"));

    for (size_t i = 0; i < FM_STATE_PARTS; i++)
        put(&memory, fm_phrase_of("%zu", i).text, "");
    assert_true(fm_state_has_room(&memory, "0"));
    assert_false(fm_state_has_room(&memory, "another"));
}

TEST(only_edited_parts_are_unsaved)
{
    FM_OWNED(fm_state) memory = {0};
    put(&memory, "a", "one");
    put(&memory, "b", "two");
    const size_t both = fm_state_unsaved_bytes(&memory);
    assert_in_range(both, 6, 1000);

    fm_state_mark_saved(&memory);
    assert_int_equal(fm_state_unsaved_bytes(&memory), 0);
    put(&memory, "b", "six");
    assert_int_equal(fm_state_unsaved_bytes(&memory), both / 2);
}

TEST(the_best_model_is_copied_once_and_dropped_when_it_is_beaten)
{
    FM_OWNED(fm_state) memory = {0};
    put(&memory, FM_STATE_MODEL, "good");
    assert_ok(fm_state_set_best_aside(&memory, &check_error));
    put(&memory, FM_STATE_MODEL, "worse");
    assert_ok(fm_state_set_best_aside(&memory, &check_error));
    assert_string_equal(fm_state_read(&memory, FM_STATE_BEST).data, "good");

    fm_state_mark_saved(&memory);
    fm_state_promote_model(&memory);
    assert_int_equal(fm_state_read(&memory, FM_STATE_BEST).size, 0);
    assert_int_not_equal(fm_state_unsaved_bytes(&memory), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_are_kept_by_name_and_checked_by_size),
        cmocka_unit_test(room_is_bounded_in_parts_and_in_names),
        cmocka_unit_test(only_edited_parts_are_unsaved),
        cmocka_unit_test(the_best_model_is_copied_once_and_dropped_when_it_is_beaten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
