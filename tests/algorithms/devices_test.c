#include "tests/support/rig.h"

#include <math.h>

enum {
    DRAWS = 100000
};

static fm_status load(const char *settings)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    return load_experiment(&experiment, settings);
}

/* The share of speeds at or below `bound` must be `wanted`, within four standard errors. */
static void assert_share_up_to(const char *speed, double bound, double wanted)
{
    FM_OWNED(fm_experiment) *e = NULL;
    assert_ok(load_experiment(&e, fm_phrase_of("devices.speed=%s", speed).text));

    double count = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        const fm_random random = fm_random_stream(1, FM_FOR_DEVICES, i, 0);
        count += fm_distribution_draw(&e->devices.speed, random) <= bound;
    }
    assert_near(count / DRAWS, wanted, 4 * sqrt(wanted * (1 - wanted) / DRAWS));
}

TEST(draws_follow_their_distribution)
{
    assert_share_up_to("2", 2, 1);
    assert_share_up_to("2", 1.999, 0);
    assert_share_up_to("{'kind':'lognormal','median':2,'sigma':0.5}", 2, 0.5);
    assert_share_up_to("{'kind':'lognormal','median':2,'sigma':0.5}", 2 * exp(0.5), 0.841345);
    assert_share_up_to("{'kind':'uniform','min':1,'max':5}", 2, 0.25);
    assert_share_up_to("{'kind':'uniform','min':1,'max':5}", 5, 1);
    assert_share_up_to("{'kind':'exponential','mean':3}", 6, 1 - exp(-2));
    assert_share_up_to("{'kind':'choice','values':[1,9,1,4]}", 1, 0.5);
    assert_share_up_to("{'kind':'choice','values':[1,9,1,4]}", 4, 0.75);
}

TEST(no_tail_leaves_the_range)
{
    assert_share_up_to("{'kind':'lognormal','median':1e-6,'sigma':10}", 0.999e-6, 0);
    assert_share_up_to("{'kind':'lognormal','median':1e9,'sigma':10}", 1e9, 1);
}

TEST(a_value_out_of_range_is_refused_wherever_it_is_written)
{
    assert_refused(load("devices.speed=0"), "devices.speed: expected a number from 1e-06 to 1e+09, "
                                            "or a kind of distribution (lognormal, ");
    assert_refused(load("devices.latency=-1"), "devices.latency: expected");
    assert_refused(load("devices.uplink=[1,2]"), "devices.uplink: expected a number");
    assert_refused(load("devices.speed={'kind':'choice','values':[1,0]}"), "not of 0");
    assert_refused(load("devices.speed={'kind':'uniform','min':0,'max':1}"), "not of 0");
    assert_refused(load("devices.latency={'kind':'exponential','mean':1e7}"), "not of 1e+07");
    assert_refused(load("devices.dropout=10"), "devices.dropout: expected a number from 0 to 1");
    assert_ok(load("devices.latency={'kind':'uniform','min':0,'max':1}"));
}

TEST(settings_that_are_wrong_together_are_refused)
{
    assert_refused(load("devices.speed={'kind':'uniform','min':2,'max':1}"), "swap them");
    assert_refused(load("devices.speed={'kind':'choice','values':[]}"), "values is empty");
    assert_refused(load("devices.speed=lognormal"), "devices.speed.median: this key is required");
    assert_refused(load("devices.speed=normal"), "did you mean \"lognormal\"");
    assert_refused(load("devices.churn.online=60"), "devices.churn.offline: this key is required");
    assert_refused(load("devices.churn.offline=60"), "devices.churn.online: this key is required");
}

TEST(devices_read_back_as_they_were_written)
{
    FM_OWNED(fm_experiment) *first = NULL;
    assert_ok(load_experiment(
        &first, "devices={'speed':{'kind':'uniform','min':1,'max':3},'bandwidth':0.1,'latency':0,"
                "'uplink':{'kind':'choice','values':[1,2]},'jitter':0.2,'dropout':0.3,"
                "'churn':{'online':5,'offline':7},'trace':'t.csv'}"));

    FM_OWNED(json_t) *config = fm_experiment_write(first);
    FM_OWNED(fm_experiment) *second = NULL;
    assert_ok(fm_experiment_create(&second, config, NULL, &check_error));
    FM_OWNED(json_t) *again = fm_experiment_write(second);
    assert_true(json_equal(config, again));

    const fm_devices *devices = &second->devices;
    const fm_random random = {.key = 1};
    assert_near(fm_distribution_draw(&devices->speed, random),
                fm_distribution_draw(&first->devices.speed, random), 0);
    assert_near(fm_distribution_draw(&devices->bandwidth, random), 0.1, 0);
    assert_near(devices->churn.offline, 7, 0);
    assert_true(devices->trace[0] == '/' && fm_text_ends_with(devices->trace, "/t.csv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(draws_follow_their_distribution),
        rigged(no_tail_leaves_the_range),
        rigged(a_value_out_of_range_is_refused_wherever_it_is_written),
        rigged(settings_that_are_wrong_together_are_refused),
        rigged(devices_read_back_as_they_were_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
