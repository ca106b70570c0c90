/* Whatever parts the algorithm is made of, real processes give the simulator's bits. */
#include "tests/deploy/likeness.h"
#include "tests/support/combinations.h"

TEST(every_part_gives_the_simulators_result_and_own_models)
{
    for (size_t i = 0; i < deployable_combinations(); i++) {
        print_message("%s\n", combination(i));
        require(fleet_leave(NULL) == 0 && fleet_enter(NULL) == 0);
        combinations_prepare();
        fleet_open(OVER_IPC, combination(i));

        start_hub("");
        start_nodes("");
        finish_fleet();
        assert_like_simulation();
        if (query_number("SELECT count(*) FROM metrics WHERE model = 'local'") > 0)
            assert_like_local_models("");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(every_part_gives_the_simulators_result_and_own_models),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
