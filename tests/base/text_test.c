#include "base/text.h"
#include "tests/support/check.h"

#include <string.h>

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

TEST(bytes_take_the_largest_unit_that_fits)
{
    assert_string_equal(fm_text_bytes(1023).text, "1023 B");
    assert_string_equal(fm_text_bytes(1536).text, "1.5 KiB");
    assert_string_equal(fm_text_bytes((size_t)512 << 20).text, "512 MiB");
    assert_string_equal(fm_text_bytes(SIZE_MAX).text, "16.0 EiB");
}

TEST(seconds_round_up_into_the_next_unit)
{
    assert_string_equal(fm_text_seconds(0.25).text, "0.25 s");
    assert_string_equal(fm_text_seconds(9.999).text, "10.0 s");
    assert_string_equal(fm_text_seconds(59.99).text, "1 min 00 s");
    assert_string_equal(fm_text_seconds(200).text, "3 min 20 s");
    assert_string_equal(fm_text_seconds(3599.7).text, "1 h 00 min");
}

static fm_guess guess_among_keys(const char *given)
{
    static const char *const keys[] = {"epochs", "batch", "patch_rate", "lr", "optimizer"};
    fm_guess guess = {.given = given};
    for (size_t i = 0; i < FM_COUNT(keys); i++)
        fm_guess_offer(&guess, keys[i]);
    return guess;
}

TEST(figures_keep_four_digits_and_end_in_no_point)
{
    assert_string_equal(fm_text_figure(0.25).text, "0.2500");
    assert_string_equal(fm_text_figure(207).text, "207.0");
    assert_string_equal(fm_text_figure(999.96).text, "1000");
    assert_string_equal(fm_text_figure(985406.2).text, "985406");
    assert_string_equal(fm_text_figure(1.2e20).text, "1.2e+20");
}

TEST(a_guess_sees_through_typos_case_and_longer_names)
{
    assert_string_equal(guess_among_keys("optimiser").nearest, "optimizer");
    assert_string_equal(guess_among_keys("LR").nearest, "lr");
    assert_string_equal(guess_among_keys("batch_size").nearest, "batch");
    assert_string_equal(guess_among_keys("opt").nearest, "optimizer");
}

TEST(a_very_long_name_leaves_room_for_the_known_ones)
{
    char name[2000] = {0};
    memset(name, 'x', sizeof name - 1);

    const fm_guess guess = guess_among_keys(name);
    assert_refused(FM_REFUSE_UNKNOWN(&check_error, &guess, "key"),
                   "(known: epochs, batch, patch_rate, lr, optimizer)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped_in_thousands),
        cmocka_unit_test(amounts_agree_with_their_nouns),
        cmocka_unit_test(bytes_take_the_largest_unit_that_fits),
        cmocka_unit_test(seconds_round_up_into_the_next_unit),
        cmocka_unit_test(figures_keep_four_digits_and_end_in_no_point),
        cmocka_unit_test(a_guess_sees_through_typos_case_and_longer_names),
        cmocka_unit_test(a_very_long_name_leaves_room_for_the_known_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
