/* Gossip and the relay among real nodes, which find each other through the registry. */
#include "tests/deploy/likeness.h"
#include "tests/support/combinations.h"

#define LISTEN "--listen tcp://127.0.0.1:0"
#define DEEP "model={'layers':['flatten',{'kind':'dense','out':6},'relu','dropout','dense']} "

/* Run 1 is the deployed one, and has no global model. */
static void assert_simulated_alike(void)
{
    static const char *const selections[] = {
        "round, participants, bytes_up, bytes_down, bytes_peer, distance FROM rounds WHERE",
        "round, node, model, split, loss, accuracy FROM metrics WHERE node > 0 AND",
        "round, node, tensor, reason FROM rejections WHERE",
    };
    fedmeme(0, "sim fleet.json --threads 1");
    for (size_t i = 0; i < FM_COUNT(selections); i++) {
        FM_OWNED(fm_buffer) wanted = {0};
        fm_buffer_print(&wanted, "%s", query("SELECT %s run_id = 2", selections[i]));
        assert_string_equal(query("SELECT %s run_id = 1", selections[i]), fm_buffer_text(&wanted));
    }

    assert_like_local_models("");
    assert_like_local_models("--meme");
    assert_rows("SELECT model_sha256 IS NULL, global_accuracy IS NULL FROM runs", "1|1 0|0");
    assert_rows("SELECT count(*) FROM state WHERE run_id = 1 AND part = 'model'", "0");
}

static void deploy(transport over, const char *settings, const char *flags)
{
    fleet_open(over, settings);
    start_hub("");
    start_nodes(flags);
    finish_fleet();
    assert_int_equal(count_events(1, "answered: *"), 0);
}

TEST(gossip_gives_the_simulators_bits_from_files_that_only_the_aggregator_has)
{
    combinations_prepare();
    write_text("edges.txt", "1 3\n3 2\n");
    deploy(OVER_TLS,
           DEEP "init=start.safetensors route=gossip faulty={'kind':'nan','share':0.4} "
                "route.topology={'kind':'edges','edges':'edges.txt'}",
           "--listen tls+tcp://127.0.0.1:0");
    assert_simulated_alike();
    assert_usage_error("export 1 -o model.safetensors", "--meme` on any node");
}

TEST(a_relay_gives_the_simulators_bits_and_says_where_it_ended)
{
    deploy(OVER_TCP, "route=relay algorithm=fedavg", LISTEN);
    assert_simulated_alike();
    assert_usage_error("export 1 -o model.safetensors", "node 3, which had the meme last");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(gossip_gives_the_simulators_bits_from_files_that_only_the_aggregator_has),
        deployed(a_relay_gives_the_simulators_bits_and_says_where_it_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
