#include "algorithms/idle_keys.h"
#include "tests/support/orchard.h"

static void assert_warnings(const char *settings, const char *wanted)
{
    FM_OWNED(fm_experiment) *e = NULL;
    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_buffer) warnings = {0};
    assert_ok(load_experiment(&e, settings));
    assert_ok(fm_experiment_load_data(&data, e, &check_error));
    assert_ok(fm_idle_keys_warn(&warnings, e, data, &check_error));
    assert_string_equal(fm_buffer_text(&warnings), wanted);
}

TEST(a_key_that_has_an_effect_or_its_default_gets_no_warning)
{
    assert_warnings("", "");
    assert_warnings("algorithm=fedavg local_model=linear eval.k=5 data.standardize=true", "");
    assert_warnings("local_model=mlp init=a local_init=b lr.warmup={'rounds':1,'from':0}", "");
    assert_warnings("data.normalize.std=2 data.images.channels=3", "");
    assert_warnings("privacy={'clip':1,'noise':1,'delta':0.1}", "");
}

TEST(a_key_for_other_settings_is_named_with_the_reason)
{
    assert_warnings(
        "algorithm=fedavg local_model=mlp local_init=a",
        "local_model has no effect under fedavg\nlocal_init has no effect under fedavg\n");
    assert_warnings("algorithm=local init=a", "init has no effect under local\n");
    assert_warnings("data.label=coarse",
                    "data.label has no effect on files that have no column of labels\n");
    assert_warnings("eval.k=3", "eval.k has no effect except in ranking\n");
    assert_warnings("lr.warmup.from=0.1", "lr.warmup has no effect without lr.warmup.rounds\n");
    assert_warnings("privacy.delta=0.1",
                    "privacy.delta has no effect without privacy.clip and privacy.noise\n");
    assert_warnings("data.test_share=0.5",
                    "data.test_share has no effect where there is a test set\n");
    assert_warnings("data.ignore=[1] data.csv.header=true",
                    "data.ignore has no effect on images\ndata.csv has no effect on images\n");
}

TEST(trees_pass_over_what_is_for_networks)
{
    assert_warnings("algorithm={'kind':'boost','learner':'voting','top_k':2}", "");
    assert_warnings("data.test=null data.test_share=0.5", "");
    assert_warnings(GRADES "eval.k=3 model.lambdarank_norm=false", "");

    assert_warnings("algorithm={'kind':'boost','top_k':2}",
                    "algorithm.top_k has no effect unless algorithm.learner is voting\n");
    assert_warnings("model.lambdarank_norm=false",
                    "model.lambdarank_norm has no effect except in ranking\n");
    assert_warnings("data.images.channels=1",
                    "data.images has no effect on rows that are not images\n");
    assert_warnings("train.batch=4 data.normalize.std=2 data.standardize=false",
                    "train has no effect on trees\ndata.normalize has no effect on trees\n"
                    "data.standardize has no effect on trees\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_key_that_has_an_effect_or_its_default_gets_no_warning),
        rigged(a_key_for_other_settings_is_named_with_the_reason),
        wooded(trees_pass_over_what_is_for_networks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
