#include "tests/support/records.h"
#include "tests/support/rig.h"

static const char *const algorithms[] = {"fml", "fedavg", "local"};

static void simulate_at_random(fm_sim_options options, const char *algorithm)
{
    FM_OWNED(fm_buffer) settings = {0};
    fm_buffer_print(&settings, RANDOM_THROUGHOUT "rounds=5 eval.every=2 algorithm=%s", algorithm);
    assert_ok(simulate_with(options, fm_buffer_text(&settings)));
}

TEST(threads_change_no_record)
{
    for (size_t i = 0; i < FM_COUNT(algorithms); i++) {
        simulate_at_random((fm_sim_options){.run.threads = 1}, algorithms[i]);
        simulate_at_random((fm_sim_options){.run.threads = 2}, algorithms[i]);
        simulate_at_random((fm_sim_options){.run.threads = 7}, algorithms[i]);
        assert_same_runs(3 * i + 1, 3 * i + 2);
        assert_same_runs(3 * i + 1, 3 * i + 3);
    }
}

TEST(paging_changes_no_record)
{
    for (size_t i = 0; i < FM_COUNT(algorithms); i++) {
        simulate_at_random((fm_sim_options){0}, algorithms[i]);
        simulate_at_random((fm_sim_options){.run.threads = 3, .memory = 1}, algorithms[i]);
        assert_same_runs(2 * i + 1, 2 * i + 2);
    }
}

TEST(another_seed_gives_another_model)
{
    simulate("seed=1");
    simulate("seed=2");
    assert_rows("SELECT count(DISTINCT model_sha256), min(length(model_sha256)) FROM runs", "2|64");
}

TEST(evaluating_changes_no_model)
{
    simulate(RANDOM_THROUGHOUT "eval.every=100 eval.node_best=false");
    simulate(RANDOM_THROUGHOUT "eval.node_test=true");
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
}

TEST(a_meme_that_hears_only_labels_is_fedavg_on_equal_shares)
{
    simulate("algorithm=fedavg");
    simulate("algorithm={'kind':'fml','beta':1}");
    simulate("algorithm=fml");
    assert_rows("SELECT model_sha256 = (SELECT model_sha256 FROM runs WHERE id = 1) FROM runs",
                "1 1 0");
}

TEST(a_local_model_that_hears_only_labels_trains_alone)
{
    simulate(RANDOM_THROUGHOUT "nodes_per_round=8 algorithm=local");
    simulate(RANDOM_THROUGHOUT "nodes_per_round=8 algorithm={'kind':'fml','alpha':1}");
    simulate(RANDOM_THROUGHOUT "nodes_per_round=8 algorithm=fml");
    assert_rows("SELECT sum(a.data = b.data) FROM state AS a JOIN state AS b USING (node, part) "
                "WHERE a.run_id = 1 AND part = 'model' GROUP BY b.run_id",
                "8 8 0");
}

TEST(a_ramp_starts_from_its_first_value_and_then_leaves_it)
{
    simulate("algorithm=fedavg");
    simulate("algorithm={'kind':'fml','beta':{'from':1,'to':0,'rounds':2}}");
    assert_rows("SELECT count(DISTINCT loss) FROM metrics WHERE node = 0 GROUP BY round", "1 2 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(threads_change_no_record),
        rigged(paging_changes_no_record),
        rigged(another_seed_gives_another_model),
        rigged(evaluating_changes_no_model),
        rigged(a_meme_that_hears_only_labels_is_fedavg_on_equal_shares),
        rigged(a_local_model_that_hears_only_labels_trains_alone),
        rigged(a_ramp_starts_from_its_first_value_and_then_leaves_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
