/* Hosts and an aggregator's switchboard, over nng. */
#include "aggregator/server.h"
#include "base/clock.h"
#include "node/host.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

static const double DEADLINE_SECONDS = 60;

enum {
    HOSTS = 2
};

/* Each host has four of the rig's eight nodes. */
typedef struct federation {
    rig rig;
    fm_db *db;
    fm_recorder *recorder;
    const char *urls[1];
    fm_server server;
    fm_store *stores[HOSTS];
    fm_host *hosts[HOSTS];
} federation;

static fm_status check_first_host(void *f, fm_error *error)
{
    fm_host_news news;
    return fm_host_check(&news, ((federation *)f)->hosts[0], error);
}

static void federation_open(federation *f, const char *url)
{
    fm_error *error = &check_error;
    rig_open(&f->rig, RANDOM_THROUGHOUT);
    assert_ok(fm_db_create(&f->db, "runs.db", FM_DB_CREATE, error));
    assert_ok(add_run(&f->recorder, f->db, error));

    f->urls[0] = url;
    f->server = (fm_server){.board.aggregator = f->rig.aggregator,
                            .keeper = {check_first_host, .context = f}};
    assert_ok(fm_port_create(&f->server.port, &(fm_port_options){.urls = {1, f->urls}}, error));
    fm_server_open(&f->server);

    for (size_t i = 0; i < HOSTS; i++) {
        assert_ok(fm_store_create(&f->stores[i], fm_shelf_of(f->recorder), SIZE_MAX, error));
        const fm_badge badge = {{1 + 4 * i, 4}, .run = RIG_RUN};
        const fm_host_options options = {
            .messenger = {.options = {url, .timeout = DEADLINE_SECONDS},
                          .courier = {badge, SIZE_MAX, .largest_answer = SIZE_MAX}},
            .threads = 2,
            .setup = f->rig.setup,
            .partition = f->rig.partition,
            .test = &f->rig.data->test,
            .store = f->stores[i],
        };
        assert_ok(fm_host_create(&f->hosts[i], &options, error));
    }
}

static void federation_cleanup(federation *f)
{
    fm_server_cleanup(&f->server);
    for (size_t i = 0; i < HOSTS; i++) {
        fm_host_destroy(f->hosts[i]);
        fm_store_destroy(f->stores[i]);
    }
    fm_port_destroy(f->server.port);
    fm_recorder_destroy(f->recorder);
    fm_db_destroy(f->db);
    rig_cleanup(&f->rig);
}

TEST(two_hosts_over_the_wire_give_the_bits_of_nodes_stepped_by_hand)
{
    FM_OWNED(rig) by_hand = {0};
    FM_OWNED(federation) f = {0};
    rig_open(&by_hand, RANDOM_THROUGHOUT);
    federation_open(&f, "inproc://two-hosts");

    const double deadline = fm_clock_now() + DEADLINE_SECONDS;
    for (int round = 0; round < 3; round++) {
        while (!rig_advance(&f.rig)) {
            require(fm_clock_now() < deadline);
            assert_ok(fm_server_turn(&f.server, &check_error));
        }
        rig_finish_round(&by_hand);
        assert_string_equal(rig_hash(&f.rig).hex, rig_hash(&by_hand).hex);
    }
}

/* Answers every request with `answer`, until the first host has failed. */
static fm_status provoke(federation *f, fm_message answer)
{
    const double deadline = fm_clock_now() + DEADLINE_SECONDS;
    fm_status status;
    while ((status = check_first_host(f, &check_error)) == FM_OK) {
        FM_OWNED(fm_parcel) parcel = {0};
        fm_caller caller;
        require(fm_clock_now() < deadline);
        assert_ok(fm_port_receive(f->server.port, &parcel, &caller, &check_error));
        if (parcel.owner)
            assert_ok(fm_port_answer(f->server.port, &caller, &answer, &check_error));
    }
    return status;
}

TEST(a_host_refuses_a_task_for_a_node_that_it_does_not_serve)
{
    FM_OWNED(federation) f = {0};
    federation_open(&f, "inproc://stray-task");
    assert_refused(provoke(&f, (fm_message){FM_MESSAGE_TASK, .task = FM_TASK_TRAIN, .to = 9}),
                   "the aggregator sent its task");
}

TEST(a_host_passes_on_the_reason_for_a_refusal)
{
    FM_OWNED(federation) f = {0};
    federation_open(&f, "inproc://refusal");
    assert_refused(provoke(&f, (fm_message){FM_MESSAGE_REFUSAL, .fault = {.reason = "too old"}}),
                   "refuses: too old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(two_hosts_over_the_wire_give_the_bits_of_nodes_stepped_by_hand),
        rigged(a_host_refuses_a_task_for_a_node_that_it_does_not_serve),
        rigged(a_host_passes_on_the_reason_for_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
