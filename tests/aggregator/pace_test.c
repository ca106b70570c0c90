#include "aggregator/pace.h"
#include "tests/support/check.h"

TEST(the_users_interval_holds_whatever_the_cost)
{
    const fm_pace every_round = fm_pace_start(0, 100);
    const fm_pace each_minute = fm_pace_start(60, 100);
    assert_true(fm_pace_is_due(&every_round, 1000000000000, 100));
    assert_false(fm_pace_is_due(&each_minute, 0, 159));
    assert_true(fm_pace_is_due(&each_minute, 0, 160));
}

TEST(cheap_checkpoints_are_ten_seconds_apart)
{
    const fm_pace pace = fm_pace_start(-1, 100);
    assert_false(fm_pace_is_due(&pace, 1000, 109));
    assert_true(fm_pace_is_due(&pace, 1000, 110));
}

TEST(costly_checkpoints_wait_forty_times_as_long_as_they_will_take)
{
    fm_pace pace = fm_pace_start(-1, 0);
    fm_pace_note(&pace, 1000000000, 98, 100);

    assert_false(fm_pace_is_due(&pace, 1000000000, 179));
    assert_true(fm_pace_is_due(&pace, 1000000000, 181));
    assert_false(fm_pace_is_due(&pace, 2000000000, 259));
    assert_true(fm_pace_is_due(&pace, 2000000000, 261));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_interval_holds_whatever_the_cost),
        cmocka_unit_test(cheap_checkpoints_are_ten_seconds_apart),
        cmocka_unit_test(costly_checkpoints_wait_forty_times_as_long_as_they_will_take),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
