#include "base/text.h"
#include "tests/support/check.h"

TEST(counts_are_grouped_in_thousands)
{
    assert_string_equal(fm_text_count(999).text, "999");
    assert_string_equal(fm_text_count(1000).text, "1,000");
    assert_string_equal(fm_text_count(11003040).text, "11,003,040");
}

TEST(amounts_agree_with_their_nouns)
{
    assert_string_equal(fm_text_amount(1, "node").text, "1 node");
    assert_string_equal(fm_text_amount(0, "node").text, "0 nodes");
    assert_string_equal(fm_text_amount(10, "class").text, "10 classes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped_in_thousands),
        cmocka_unit_test(amounts_agree_with_their_nouns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
