/* One seed, one result: a deployed run gives the simulator's bits. */
#include "tests/deploy/likeness.h"

/* Among three nodes, with a draw from every random stream. */
#define VARIED                                                                                \
    "rounds=6 nodes_per_round=2 eval.every=2 data.partition=dirichlet "                       \
    "train.augment={'crop':1,'flip':true} lr.decay={'kind':'plateau','factor':0.9} "          \
    "model={'layers':[{'kind':'conv','out':3,'kernel':3},'batchnorm','relu','flatten',"       \
    "'dropout','dense']} overrides=[{'nodes':[2],'local_model':'linear','train':{'epochs':2," \
    "'optimizer':'adam'}}] "

/* 2.6 MiB, and so three pieces. */
#define LARGE "rounds=2 model={'layers':['flatten',{'kind':'dense','out':10000},'relu','dense']} "

static void run_like_simulation(const char *hub_flags, const char *node_flags)
{
    start_hub(hub_flags);
    start_nodes(node_flags);
    finish_fleet();
    assert_like_simulation();
}

TEST(fml_over_tcp_gives_the_simulators_result_and_local_models)
{
    fleet_open(OVER_TCP, VARIED);
    run_like_simulation("--tag pilot --note first", "");
    assert_like_local_models("");
    assert_like_local_models("--best");
    assert_rows("SELECT id, tag, note FROM runs JOIN tags ON run_id = id", "1|pilot|first");

    FM_OWNED(json_t) *result = json_of(program_of(HUB));
    assert_string_equal(fm_json_string(result, "status"), "finished");
    assert_int_equal(fm_json_count(result, "rounds"), 6);
    assert_rows("SELECT model_sha256 FROM runs WHERE id = 2",
                fm_json_string(result, "model_sha256"));
    assert_rows("SELECT name, status FROM nodes",
                "node-1|finished node-2|finished node-3|finished");
}

TEST(fml_over_tls_on_two_threads_gives_the_simulators_result)
{
    fleet_open(OVER_TLS, VARIED);
    run_like_simulation("--threads 2", "--threads 2");
    assert_like_local_models("");
}

TEST(fedavg_over_ipc_gives_the_simulators_result)
{
    fleet_open(OVER_IPC, VARIED "algorithm=fedavg");
    run_like_simulation("", "");
}

TEST(training_alone_gives_the_simulators_local_models)
{
    fleet_open(OVER_TCP, VARIED "algorithm=local");
    run_like_simulation("", "");
    assert_like_local_models("");
}

TEST(nodes_may_start_first_and_then_predict_by_themselves)
{
    fleet_open(OVER_TLS, "");
    start_nodes("");
    for (size_t node = 1; node <= NODES; node++)
        await_event(node, "outage: *nothing listens there*");
    start_hub("");
    finish_fleet();
    assert_like_simulation();

    fedmeme(0, "export 2 --node 2 -o local.safetensors");
    fedmeme(0, "predict --state state-2 quarters --give probabilities -o deployed.csv");
    const program *p = fedmeme(0, "predict local.safetensors quarters --give probabilities");
    assert_file_holds("deployed.csv", fm_buffer_bytes(&p->printed[0]));
}

TEST(a_node_without_rows_takes_part_as_in_the_simulator)
{
    fleet_open(OVER_TCP, "data.limit=2");
    run_like_simulation("", "");
    assert_rows("SELECT train_rows FROM nodes", "1 1 0");
}

TEST(large_models_and_first_weights_cross_in_pieces_one_upload_at_a_time)
{
    fleet_open(OVER_TLS, LARGE "rounds=1 seed=2");
    fedmeme(0, "sim fleet.json --db earlier.db");
    fedmeme(0, "export 1 --db earlier.db -o global.safetensors");
    fedmeme(0, "export 1 --db earlier.db --node 1 -o first.safetensors");
    fedmeme(0, "export 1 --db earlier.db --node 2 -o second.safetensors");

    plan_run(LARGE "init=global.safetensors local_init=first.safetensors "
                   "overrides=[{'nodes':[3],'local_init':'second.safetensors'}]");
    run_like_simulation("--max-uploads 1", "");
    assert_like_local_models("");
    assert_true(query_number("SELECT min(bytes_up) FROM rounds") > NODES * (2 << 20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(fml_over_tcp_gives_the_simulators_result_and_local_models),
        deployed(fml_over_tls_on_two_threads_gives_the_simulators_result),
        deployed(fedavg_over_ipc_gives_the_simulators_result),
        deployed(training_alone_gives_the_simulators_local_models),
        deployed(nodes_may_start_first_and_then_predict_by_themselves),
        deployed(a_node_without_rows_takes_part_as_in_the_simulator),
        deployed(large_models_and_first_weights_cross_in_pieces_one_upload_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
