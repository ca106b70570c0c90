#include "sim/budget.h"
#include "tests/support/rig.h"

static const fm_budget BUDGET = {.working = 100, .state = 500, .disk_least = 50, .disk_most = 200};

static fm_status fit(size_t memory, fm_room room)
{
    FM_OWNED(fm_buffer) warnings = {0};
    return fm_budget_fit(&memory, &warnings, BUDGET, room, &check_error);
}

static fm_budget budget_of(const char *settings)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, settings);
    const fm_run run = {.experiment = r.experiment, .threads = 1, .setup = r.setup, .data = r.data};
    return fm_budget_of(&(fm_sim_plan){&run, .partition = r.partition});
}

TEST(a_run_that_cannot_fit_is_refused)
{
    assert_refused(fit(0, (fm_room){99, 1000}), "fewer --threads");
    assert_refused(fit(301, (fm_room){400, 1000}), "--memory");
    assert_refused(fit(0, (fm_room){400, 49}), "on the disk");
    assert_ok(fit(300, (fm_room){400, 50}));
}

TEST(memory_that_the_nodes_will_never_use_is_no_obstacle)
{
    assert_ok(fit(1000000, (fm_room){600, 1000}));
}

TEST(private_state_gets_half_of_what_is_left)
{
    FM_OWNED(fm_buffer) warnings = {0};
    size_t memory = 0;
    assert_ok(fm_budget_fit(&memory, &warnings, BUDGET, (fm_room){400, 200}, &check_error));
    assert_int_equal(memory, 150);
    assert_int_equal(warnings.size, 0);
}

TEST(a_disk_that_may_be_too_small_gets_a_warning)
{
    FM_OWNED(fm_buffer) warnings = {0};
    size_t memory = 0;
    assert_ok(fm_budget_fit(&memory, &warnings, BUDGET, (fm_room){400, 199}, &check_error));
    assert_contains(fm_buffer_text(&warnings), "may need up to");
}

TEST(state_is_counted_for_the_nodes_that_can_be_expected_to_train)
{
    /* Weights and momentum, each of 64 x 4 floats and 4 biases padded to 16. */
    const size_t node = sizeof(float) * 2 * (256 + 16);
    assert_int_equal(budget_of("").state, 4 * node);
    assert_int_equal(budget_of("nodes_per_round=2 rounds=2").state, 3 * node);
    assert_int_equal(budget_of("algorithm=fedavg").state, 0);
}

TEST(the_disk_must_hold_a_checkpoint_twice_while_it_passes_through_the_log)
{
    const fm_budget budget = budget_of("model=mlp");
    assert_in_range(budget.disk_least, 2 * budget.state, 3 * budget.state);
    assert_in_range(budget.disk_most, budget.disk_least + 1, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_run_that_cannot_fit_is_refused),
        rigged(memory_that_the_nodes_will_never_use_is_no_obstacle),
        rigged(private_state_gets_half_of_what_is_left),
        rigged(a_disk_that_may_be_too_small_gets_a_warning),
        rigged(state_is_counted_for_the_nodes_that_can_be_expected_to_train),
        rigged(the_disk_must_hold_a_checkpoint_twice_while_it_passes_through_the_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
