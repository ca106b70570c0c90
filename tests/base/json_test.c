#include "base/json.h"
#include "tests/support/specimen.h"

#include <math.h>

static void assert_prints(json_t *made, const char *wanted)
{
    FM_OWNED(json_t) *value = made;
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, value);
    assert_string_equal(fm_buffer_text(&text), wanted);
}

TEST(numbers_print_with_the_fewest_digits_that_read_back)
{
    assert_prints(json_real(0.1), "0.1");
    assert_prints(json_real(1.0 / 3), "0.3333333333333333");
    assert_prints(json_real(0.1 + 0.2), "0.30000000000000004");
}

TEST(what_json_cannot_hold_is_replaced)
{
    assert_prints(fm_json_number(NAN), "null");
    assert_prints(fm_json_number(-INFINITY), "null");
    assert_prints(fm_json_text("caf\xe9"), "\"caf?\"");
    assert_prints(fm_json_text("caf\xc3\xa9"), "\"caf\xc3\xa9\"");
}

static fm_status parse(const char *text)
{
    FM_OWNED(json_t) *value = NULL;
    return fm_json_parse_text(&value, text, &check_error);
}

TEST(broken_text_is_refused_with_the_reason)
{
    assert_refused(parse("{\n\"a\": 1,\n}"), "broken JSON at line 3, column 1");
    assert_refused(parse("{\"a\": 1, \"a\": 2}"), "duplicate");
    assert_refused(parse(""), "found nothing");
    assert_refused(parse("\xff\xfe{"), "UTF-16");
    assert_ok(parse("\xef\xbb\xbf{}"));
}

static void assert_assigns(const char *before, const char *assignment, const char *after)
{
    FM_OWNED(json_t) *root = specimen_json(before);
    FM_OWNED(json_t) *wanted = specimen_json(after);
    assert_ok(fm_json_assign(root, assignment, &check_error));
    assert_true(json_equal(root, wanted));
}

TEST(an_assigned_value_is_json_or_else_a_bare_string)
{
    assert_assigns("{'a': 1}", "a=[2, true]", "{'a': [2, true]}");
    assert_assigns("{}", "a=\"10\"", "{'a': '10'}");
    assert_assigns("{}", "a=10 x=y", "{'a': '10 x=y'}");
    assert_assigns("{}", "a=", "{'a': ''}");
}

TEST(a_path_goes_through_objects_lists_and_bare_kinds)
{
    assert_assigns("{'a': {'x': 1}}", "a.b.c=2", "{'a': {'x': 1, 'b': {'c': 2}}}");
    assert_assigns("{'a': [1, {'b': 2}]}", "a.1.b=3", "{'a': [1, {'b': 3}]}");
    assert_assigns("{'a': 'sgd'}", "a.momentum=0.9", "{'a': {'kind': 'sgd', 'momentum': 0.9}}");
    assert_assigns("{'a': ['conv']}", "a.0.out=4", "{'a': [{'kind': 'conv', 'out': 4}]}");
}

static void assert_assignment_refused(const char *assignment, const char *words)
{
    FM_OWNED(json_t) *root = specimen_json("{'list': [1, 2]}");
    FM_OWNED(json_t) *before = json_deep_copy(root);
    assert_refused(fm_json_assign(root, assignment, &check_error), words);
    assert_true(json_equal(root, before));
}

TEST(a_bad_assignment_is_refused_and_changes_nothing)
{
    assert_assignment_refused("rounds", "expected KEY=VALUE");
    assert_assignment_refused("=1", "empty part");
    assert_assignment_refused("a.b..c=1", "empty part");
    assert_assignment_refused("list.2=1", "\"2\" is no place in a list of 2");
    assert_assignment_refused("list.-1=1", "no place");
    assert_assignment_refused("list.first=1", "no place");
    assert_assignment_refused("absent.0.a=1", "no list for place 0");
    assert_assignment_refused("a={broken", "broken JSON");
    assert_assignment_refused("a=\xff", "the value is not UTF-8");
    assert_assignment_refused("\xff=1", "the key is not UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_with_the_fewest_digits_that_read_back),
        cmocka_unit_test(what_json_cannot_hold_is_replaced),
        cmocka_unit_test(broken_text_is_refused_with_the_reason),
        cmocka_unit_test(an_assigned_value_is_json_or_else_a_bare_string),
        cmocka_unit_test(a_path_goes_through_objects_lists_and_bare_kinds),
        cmocka_unit_test(a_bad_assignment_is_refused_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
