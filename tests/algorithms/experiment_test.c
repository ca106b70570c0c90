#include "algorithms/terms.h"
#include "tests/support/rig.h"
#include "tests/support/specimen.h"

#include <string.h>
#include <sys/stat.h>

static fm_experiment *loaded(const char *settings)
{
    fm_experiment *experiment;
    assert_ok(load_experiment(&experiment, settings));
    return experiment;
}

static fm_status load(const char *settings)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    return load_experiment(&experiment, settings);
}

TEST(only_the_source_is_required)
{
    FM_OWNED(fm_experiment) *e = NULL;
    write_text("bare.json", "{\"data\": {\"source\": \"mnist\"}}");
    assert_ok(fm_experiment_load(&e, "bare.json", (fm_list){0}, &check_error));

    assert_string_equal(e->name, "bare");
    assert_string_equal(e->algorithm.kind->name, "fml");
    assert_int_equal(e->data.task, FM_CLASSIFY);
    assert_int_equal(e->eval.every, 1);
    assert_refused(load("data={}"), "data.source");
}

TEST(some_defaults_follow_other_keys)
{
    FM_OWNED(fm_experiment) *e = loaded("nodes=7 model=lenet5 overrides=[{'nodes':[1]}]");
    assert_int_equal(e->nodes_per_round, 7);
    assert_string_equal(fm_model_title(&e->common.local_model), "lenet5");
    assert_string_equal(fm_model_title(&fm_experiment_profile(e, 1)->local_model), "lenet5");
}

TEST(a_part_that_is_named_as_an_algorithm_is_shown_its_key)
{
    assert_refused(load("algorithm=fedbuff"), "algorithm: \"fedbuff\" is a kind of `asynchrony`");
    assert_refused(load("algorithm={'kind':'hogwild'}"), "set route to hogwild");
    assert_refused(load("algorithm=FedYogi"), "set server_optimizer to yogi");
    assert_null(strstr(check_error.message, "did you mean"));

    assert_refused(load("algorithm=feddyn"), "one of your own needs --plugin");
    assert_refused(load("merge=gossip"), "unknown merge");
    assert_null(strstr(check_error.message, "--plugin"));
}

TEST(paths_start_at_the_file)
{
    FM_OWNED(fm_experiment) *e = NULL;
    require(mkdir("inner", 0777) == 0);
    write_text("inner/e.json", "{\"data\": {\"source\": \"mnist\"}, \"init\": \"w.safetensors\"}");
    assert_ok(fm_experiment_load(&e, "inner/e.json", (fm_list){0}, &check_error));

    assert_int_equal(e->init[0], '/');
    assert_true(fm_text_ends_with(e->init, "/inner/w.safetensors"));
}

TEST(a_config_reads_back_as_itself)
{
    static const char *const settings[] = {
        "",
        (RANDOM_THROUGHOUT),
        "algorithm.kind=fml algorithm.alpha={'from':1,'to':0.1,'rounds':3} lr.decay=cosine",
        "lr.decay={'kind':'milestones','after':[1,2]} train.optimizer=adamw train.clip=0.1",
        "local_init=a.safetensors overrides=[{'nodes':[1],'local_model':'mlp'},{'nodes':[2]}]",
        "train.clip=1 overrides=[{'nodes':[1],'train':{'clip':null}}] lr.decay=plateau",
    };
    for (size_t i = 0; i < FM_COUNT(settings); i++) {
        FM_OWNED(fm_experiment) *first = loaded(settings[i]);
        FM_OWNED(json_t) *config = fm_experiment_write(first);
        FM_OWNED(fm_buffer) text = {0};
        fm_json_print(&text, config);

        FM_OWNED(json_t) *parsed = NULL;
        FM_OWNED(fm_experiment) *second = NULL;
        assert_ok(fm_json_parse(&parsed, fm_buffer_bytes(&text), &check_error));
        assert_ok(fm_experiment_create(&second, parsed, NULL, &check_error));

        FM_OWNED(json_t) *again = fm_experiment_write(second);
        assert_true(json_equal(config, again));
    }
}

TEST(an_override_inherits_what_it_does_not_name)
{
    FM_OWNED(fm_experiment) *e =
        loaded("train.epochs=3 local_init=a.safetensors overrides=[{'nodes':[4,2],"
               "'train':{'batch':5}},{'nodes':[3],'local_model':'mlp'}]");
    const fm_profile *slow = fm_experiment_profile(e, fm_experiment_profile_of(e, 2));
    const fm_profile *strong = fm_experiment_profile(e, fm_experiment_profile_of(e, 3));

    assert_int_equal(fm_experiment_profile_of(e, 1), 0);
    assert_int_equal(fm_experiment_profile_of(e, 4), 1);
    assert_int_equal(slow->train.batch, 5);
    assert_int_equal(slow->train.epochs, 3);
    assert_contains(slow->local_init, "a.safetensors");
    assert_int_equal(strong->train.batch, 8);
    assert_null(strong->local_init);
}

TEST(an_override_of_the_optimizer_leaves_the_common_one_alone)
{
    FM_OWNED(fm_experiment) *e =
        loaded("overrides=[{'nodes':[1],'train':{'optimizer':{'momentum':0.5}}}]");
    FM_OWNED(json_t) *common = fm_type_part.write(NULL, &e->common.train.optimizer);
    FM_OWNED(json_t) *own = fm_type_part.write(NULL, &fm_experiment_profile(e, 1)->train.optimizer);

    assert_near(fm_json_real(common, "momentum"), 0.9, 0);
    assert_near(fm_json_real(own, "momentum"), 0.5, 0);
    assert_near(fm_json_real(own, "weight_decay"), 0.0005, 0);
}

TEST(settings_apply_in_order_as_json_or_as_bare_strings)
{
    FM_OWNED(fm_experiment) *e =
        loaded("rounds=5 rounds=6 name=a=b train.shuffle=false overrides=[{'nodes':[1]}] "
               "overrides.0.nodes.0=3");
    assert_int_equal(e->rounds, 6);
    assert_string_equal(e->name, "a=b");
    assert_false(e->common.train.shuffle);
    assert_int_equal(fm_experiment_profile_of(e, 3), 1);
}

TEST(an_unknown_name_is_refused_with_its_path_and_the_nearest_known_one)
{
    static const char *const cases[][3] = {
        {"round=3", "\"round\"", "rounds"},
        {"lr.warmup.form=0", "lr.warmup", "from"},
        {"algorithm=fedavgg", "algorithm", "fedavg"},
        {"train.optimizer=adm", "train.optimizer", "adam"},
        {"model={'layers':['flaten']}", "model.layers.0", "flatten"},
        {"overrides=[{'nodes':[1],'train':{'epoch':2}}]", "overrides.0.train", "epochs"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        assert_refused(load(cases[i][0]), cases[i][1]);
        assert_contains(check_error.message, fm_phrase_of("did you mean \"%s\"", cases[i][2]).text);
    }
}

TEST(a_key_of_another_place_or_tool_is_shown_its_path)
{
    assert_refused(load("mu=0.1"), "did you mean algorithm.mu (of fedprox)?");
    assert_refused(load("epochs=2"), "did you mean train.epochs or finetune.epochs?");
    assert_refused(load("algorithm.mu=0.1"), "it is an option of fedprox");
    assert_refused(load("train.lr=0.1"), "did you mean lr.base?");
    assert_refused(load("num_clients=5"), "did you mean nodes?");
}

TEST(an_option_holds_whether_it_is_set_before_its_kind_or_after)
{
    FM_OWNED(fm_experiment) *e = loaded("algorithm.mu=0.25 algorithm=fedprox");
    FM_OWNED(json_t) *config = fm_experiment_write(e);
    assert_true(fm_json_real(json_object_get(config, "algorithm"), "mu") == 0.25);
    assert_refused(load("algorithm.nonsense=1 algorithm=fedprox"), "nonsense");
}

TEST(a_value_out_of_range_is_refused_with_its_path)
{
    assert_refused(load("nodes=0"), "nodes: ");
    assert_refused(load("train.batch=2.5"), "train.batch: ");
    assert_refused(load("lr.base=-1"), "lr.base: ");
    assert_refused(load("algorithm={'kind':'fml','alpha':1.5}"), "algorithm.alpha: ");
    assert_refused(load("algorithm={'kind':'fml','beta':{'from':1}}"), "algorithm.beta");
}

TEST(keys_that_contradict_each_other_are_refused)
{
    assert_refused(load("nodes_per_round=5"), "nodes_per_round: 5 is more than the 4 nodes");
    assert_refused(load("overrides=[{'nodes':[5]}]"), "overrides.0.nodes: there is no node 5");
    assert_refused(load("overrides=[{'nodes':[1]},{'nodes':[1]}]"), "node 1 is named twice");
    assert_refused(load("data.holdout=0 lr.decay={'kind':'plateau','on':'node'}"), "no holdout");
    assert_refused(load("algorithm=local lr.decay={'kind':'plateau','on':'test'}"), "no global");
}

TEST(a_node_reads_its_terms_as_the_experiment_with_its_own_override_and_choice)
{
    FM_OWNED(fm_experiment) *whole =
        loaded("overrides=[{'nodes':[2,3],'local_model':'mlp','train':{'epochs':5}}] "
               "init=a local_init=b data.test=c");
    FM_OWNED(json_t) *shared = fm_terms_shared(whole);
    FM_OWNED(json_t) *override = fm_terms_override(whole, 2);
    FM_OWNED(json_t) *choice = json_string("cnn");

    FM_OWNED(fm_experiment) *given = NULL;
    FM_OWNED(fm_experiment) *chosen = NULL;
    assert_ok(fm_terms_read(&given, (fm_terms){shared, override, NULL}, &check_error));
    assert_ok(fm_terms_read(&chosen, (fm_terms){shared, override, choice}, &check_error));

    assert_int_equal(fm_experiment_profile_of(given, 2), 1);
    assert_int_equal(fm_experiment_profile_of(given, 3), 0);
    assert_string_equal(fm_model_title(&fm_experiment_profile(given, 1)->local_model), "mlp");
    assert_string_equal(fm_model_title(&fm_experiment_profile(chosen, 1)->local_model), "cnn");
    assert_string_equal(fm_model_title(&chosen->model), "linear");
    assert_int_equal(fm_experiment_profile(chosen, 1)->train.epochs, 5);
}

static fm_status read_terms(const char *assignment, const char *override)
{
    FM_OWNED(fm_experiment) *whole = loaded("");
    FM_OWNED(json_t) *shared = fm_terms_shared(whole);
    FM_OWNED(json_t) *own = specimen_json(override);
    assert_ok(fm_json_assign(shared, assignment, &check_error));

    FM_OWNED(fm_experiment) *read = NULL;
    return fm_terms_read(&read, (fm_terms){shared, own, NULL}, &check_error);
}

TEST(terms_that_name_a_file_are_refused)
{
    static const char *const keys[] = {"init", "local_init", "data.source", "data.test",
                                       "devices.trace"};
    for (size_t i = 0; i < FM_COUNT(keys); i++)
        assert_refused(read_terms(fm_phrase_of("%s=small.json", keys[i]).text, "null"),
                       "a peer may not name a file");
    assert_refused(read_terms("seed=1", "{'nodes': [1], 'local_init': 'small.json'}"),
                   "a peer may not name a file");
    assert_refused(read_terms("model=small.json", "null"), "model");
    assert_refused(read_terms("local_model=small.json", "null"), "local_model");
    assert_ok(read_terms("seed=1", "{'nodes': [1]}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(only_the_source_is_required),
        rigged(some_defaults_follow_other_keys),
        rigged(a_part_that_is_named_as_an_algorithm_is_shown_its_key),
        rigged(paths_start_at_the_file),
        rigged(a_config_reads_back_as_itself),
        rigged(an_override_inherits_what_it_does_not_name),
        rigged(an_override_of_the_optimizer_leaves_the_common_one_alone),
        rigged(settings_apply_in_order_as_json_or_as_bare_strings),
        rigged(an_unknown_name_is_refused_with_its_path_and_the_nearest_known_one),
        rigged(a_key_of_another_place_or_tool_is_shown_its_path),
        rigged(an_option_holds_whether_it_is_set_before_its_kind_or_after),
        rigged(a_value_out_of_range_is_refused_with_its_path),
        rigged(keys_that_contradict_each_other_are_refused),
        rigged(a_node_reads_its_terms_as_the_experiment_with_its_own_override_and_choice),
        rigged(terms_that_name_a_file_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
