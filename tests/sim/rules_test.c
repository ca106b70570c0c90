/* What must hold of the local rules and server optimisers. Their numbers are in tests/fixtures. */
#include "models/model_file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <stdlib.h>
#include <string.h>

#define DEEP "model={'layers':['flatten',{'kind':'dense','out':16},'batchnorm','relu','dense']} "
#define SITES                                                                                \
    "data={'source':'./sites.csv','label':'y','partition':{'kind':'column','name':'site'}} " \
    "nodes=2 rounds=8 model={'layers':[{'kind':'dense','out':8},'tanh','dense']} "

static size_t run_with(const char *common, const char *settings)
{
    FM_OWNED(fm_buffer) all = {0};
    fm_buffer_print(&all, "%s %s", common, settings);
    simulate(fm_buffer_text(&all));
    return (size_t)query_number("SELECT max(id) FROM runs");
}

static void read_export(fm_model_file *file, fm_export_request request)
{
    assert_ok(export_model("runs.db", request, "model.safetensors"));
    assert_ok(fm_model_file_read(file, "model.safetensors", &check_error));
}

/* The largest difference between two exported models. */
static double gap(fm_export_request one, fm_export_request other)
{
    FM_OWNED(fm_model_file) a = {0};
    FM_OWNED(fm_model_file) b = {0};
    read_export(&a, one);
    read_export(&b, other);
    require(a.network->size == b.network->size);

    double largest = 0;
    for (size_t t = 0; t < a.network->tensor_count; t++) {
        const fm_tensor *tensor = &a.network->tensors[t];
        for (size_t i = tensor->offset; i < tensor->offset + tensor->size; i++) {
            require(isfinite(a.weights[i]) && isfinite(b.weights[i]));
            largest = fmax(largest, fabs((double)a.weights[i] - b.weights[i]));
        }
    }
    return largest;
}

static fm_export_request model_of(size_t run, size_t node)
{
    return (fm_export_request){run, .node = node};
}

TEST(rules_come_down_to_simpler_ones)
{
    static const struct {
        const char *common, *rule, *simpler;
        size_t node;
    } cases[] = {
        {DEEP, "algorithm={'kind':'fedprox','mu':0}", "algorithm=fedavg", 0},
        {DEEP, "algorithm={'kind':'fml','beta':1}", "algorithm=fedavg", 0},
        {DEEP, "algorithm={'kind':'fml','alpha':1}", "algorithm=local", 2},
        {DEEP, "algorithm=fednova", "algorithm=fedavg", 0},
        {DEEP "data.partition=dirichlet", "algorithm=ditto", "algorithm=fedavg", 0},
        {DEEP "rounds=1", "algorithm=scaffold", "algorithm=fedavg", 0},
        {DEEP "nodes=1", "algorithm=scaffold", "algorithm=fedavg", 0},
        {DEEP "nodes=1", "algorithm=fedper", "algorithm=fedavg", 1},
        {DEEP "nodes=1", "algorithm=fedbn", "algorithm=fedavg", 1},
        {"data.partition=dirichlet train.batch=100", "algorithm=centralized", "algorithm=fedavg",
         0},
    };

    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        const size_t run = run_with(cases[i].common, cases[i].rule);
        const size_t simpler = run_with(cases[i].common, cases[i].simpler);
        print_message("%s\n", cases[i].rule);
        assert_near(gap(model_of(run, cases[i].node), model_of(simpler, cases[i].node)), 0, 3e-5);
    }
}

/* The first weight after a round in which the four nodes send 1, 2, 3 and 6. */
static double weight_after_round(rig *r)
{
    static const float values[] = {1, 2, 3, 6};
    require(!rig_advance(r));
    for (size_t node = 1; node <= FM_COUNT(values); node++)
        rig_deliver(r, rig_update_of(r, node, values[node - 1]));
    rig_finish_round(r);
    return rig_first_weight(r);
}

TEST(server_sgd_at_rate_1_takes_the_mean_and_at_a_half_goes_half_way)
{
    FM_OWNED(rig) whole = {0};
    FM_OWNED(rig) half = {0};
    rig_open(&whole, "algorithm=fedavg server_optimizer={'kind':'sgd','lr':1}");
    rig_open(&half, "algorithm=fedavg server_optimizer={'kind':'sgd','lr':0.5}");

    const double start = rig_first_weight(&half);
    assert_near(weight_after_round(&whole), 3, 1e-6);
    assert_near(weight_after_round(&half), (start + 3) / 2, 1e-6);
}

/* Without a memory of the squares, and at the least tau, they are zero as soon as can be. */
TEST(a_step_of_zero_leaves_the_model_as_it_was)
{
    static const char *const settings[] = {
        "server_optimizer={'kind':'adam','beta2':0,'tau':1e-12}",
        "server_optimizer={'kind':'yogi','beta2':0,'tau':1e-12}",
        "server_optimizer={'kind':'adagrad','tau':1e-12}",
        "algorithm=scaffold",
        "algorithm=fednova",
    };

    for (size_t i = 0; i < FM_COUNT(settings); i++) {
        FM_OWNED(rig) r = {0};
        rig_open(&r, fm_phrase_of("lr.base=0 %s", settings[i]).text);
        const fm_digest before = rig_hash(&r);
        for (size_t round = 1; round <= 3; round++)
            assert_int_equal(rig_finish_round(&r)->participants, 4);
        assert_string_equal(rig_hash(&r).hex, before.hex);
    }
}

/* In round 1, the float at `place` in node 1's update is NaN. Returns the model after round 3. */
static fm_digest after_nan_at(const char *settings, size_t place)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_buffer) spoilt = {0};
    rig_open(&r, settings);
    require(!rig_advance(&r));

    fm_message update = rig_perform(&r, rig_take(&r, 1));
    assert_ok(fm_buffer_assign(&spoilt, update.payload, &check_error));
    require(place < spoilt.size / sizeof(float));
    memset((float *)spoilt.data + place, 0xff, sizeof(float));
    update.payload = fm_buffer_bytes(&spoilt);
    rig_deliver(&r, update);

    const fm_round_report *report = rig_finish_round(&r);
    assert_int_equal(report->rejection_count, 1);
    assert_contains(report->rejections[0].reason, "not finite");
    for (size_t round = 2; round <= 3; round++)
        assert_int_equal(rig_finish_round(&r)->participants, 4);
    return rig_hash(&r);
}

/* SCAFFOLD's 272 floats of variate, and FedNova's one double, come before the meme. */
TEST(one_nan_anywhere_in_an_update_keeps_all_of_it_out)
{
    assert_string_equal(after_nan_at("algorithm=scaffold", 5).hex,
                        after_nan_at("algorithm=scaffold", 300).hex);
    assert_string_equal(after_nan_at("algorithm=fednova server_optimizer=yogi", 1).hex,
                        after_nan_at("algorithm=fednova server_optimizer=yogi", 200).hex);
}

static void blow_up_and_recover(const char *algorithm, double rate, const char *reason)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_buffer) settings = {0};
    fm_buffer_print(&settings, DEEP "train.batch=100 train.optimizer=sgd algorithm=%s", algorithm);
    rig_open(&r, fm_buffer_text(&settings));
    const double first = fm_round_pool(rig_finish_round(&r), FM_MEME, FM_TRAIN).loss;

    require(!rig_advance(&r));
    fm_message task = rig_take(&r, 1);
    task.rate = rate;
    rig_deliver(&r, rig_perform(&r, task));
    const fm_round_report *report = rig_finish_round(&r);
    assert_int_equal(report->rejection_count, 1);
    assert_contains(report->rejections[0].reason, reason);

    report = rig_finish_round(&r);
    assert_int_equal(report->participants, 4);
    assert_true(fm_round_pool(report, FM_MEME, FM_TRAIN).loss < first);
}

TEST(a_node_whose_meme_blows_up_once_trains_well_in_the_next_round)
{
    static const char *const algorithms[] = {"scaffold", "fedper", "fedrep", "fedbn"};
    for (size_t i = 0; i < FM_COUNT(algorithms); i++) {
        print_message("%s\n", algorithms[i]);
        blow_up_and_recover(algorithms[i], INFINITY, "not finite");
        blow_up_and_recover(algorithms[i], 1e9, "out of range");
    }
}

/* Two sites, with labels that follow the sign of a + b; or without `names`, 100 + 3a - 2b. */
static void write_sites(const char *const names[4])
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "site,a,b,y\n");
    for (int row = 0; row < 240; row++) {
        const int site = row % 2;
        const int a = row * 7 % 11 - 5;
        const int b = row * 5 % 13 - 6;
        if (abs(a + b) > 1)
            fm_buffer_print(&text, "s%d,%d,%d,%s\n", site, a, b,
                            names ? names[2 * site + (a + b > 0)]
                                  : fm_phrase_of("%d", 100 + 3 * a - 2 * b).text);
    }
    write_text("sites.csv", fm_buffer_text(&text));
}

/* Of both models of both nodes, in the last round. */
static double worst_accuracy(size_t run)
{
    return query_number("SELECT min(accuracy) FROM metrics WHERE run_id = %zu AND round = 8 "
                        "AND split = 'holdout' HAVING count(*) = 4",
                        run);
}

TEST(what_topk_kept_of_a_meme_that_blew_up_is_never_sent)
{
    simulate("algorithm=fedavg codec=topk rounds=6 lr.base=1 "
             "lr.decay={'kind':'milestones','after':[1],'factor':1e-8} "
             "overrides=[{'nodes':[1],'train':{'lr_scale':1e6}}]");
    assert_rows("SELECT round, node FROM rejections", "1|1");
}

TEST(with_private_heads_nodes_learn_different_tasks)
{
    write_sites((const char *[]){"cat", "dog", "blue", "red"});
    assert_true(worst_accuracy(run_with(SITES, "algorithm={'kind':'fml','head':1}")) > 0.9);
    assert_rows("SELECT json_extract(data, '$.classes') FROM runs",
                "[\"blue\",\"cat\",\"dog\",\"red\"]");

    write_sites((const char *[]){"no", "yes", "yes", "no"});
    assert_true(worst_accuracy(run_with(SITES, "algorithm={'kind':'fml','head':1}")) > 0.9);

    /* One head cannot serve both. */
    run_with(SITES, "algorithm=fml");
    assert_true(query_number("SELECT global_accuracy FROM runs WHERE id = 3") < 0.75);
}

static bool holds(fm_bytes payload, const float *value)
{
    for (size_t at = 0; at < payload.size; at += sizeof *value)
        if (memcmp((const char *)payload.data + at, (const char *)value, sizeof *value) == 0)
            return true;
    return false;
}

/* `part` of the node's state is its meme. The tensors that start with `layer` are private. */
static void assert_stays_home(const char *settings, const char *part, const char *layer,
                              size_t floats)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, settings);
    require(!rig_advance(&r));

    const fm_message task = rig_take(&r, 1);
    const fm_message update = rig_perform(&r, task);
    assert_int_equal(task.payload.size, floats * sizeof(float));
    assert_int_equal(update.payload.size, floats * sizeof(float));

    const fm_network *network = r.setup->global.network;
    const float *meme = fm_state_read(&r.states[1], part).data;
    for (size_t t = 0; t < network->tensor_count; t++) {
        const fm_tensor *tensor = &network->tensors[t];
        const bool is_private = strncmp(tensor->name, layer, strlen(layer)) == 0;
        for (size_t i = tensor->offset; i < tensor->offset + tensor->size; i++)
            assert_int_equal(holds(update.payload, &meme[i]), !is_private);
    }
}

/* The layers have 64 * 16 + 16 floats, 4 * 16, and 16 * 4 + 4 with 12 of padding. */
TEST(private_tensors_are_not_in_the_bytes_that_travel)
{
    assert_stays_home(DEEP "algorithm={'kind':'fml','head':1}", "meme", "4.", 1040 + 64);
    assert_stays_home(DEEP "algorithm=fedper", FM_STATE_MODEL, "4.", 1040 + 64);
    assert_stays_home(DEEP "algorithm=fedrep", FM_STATE_MODEL, "4.", 1040 + 64);
    assert_stays_home(DEEP "algorithm=fedbn", FM_STATE_MODEL, "2.", 1040 + 80);
}

/* The labels' standard deviation is about 11. */
TEST(every_rule_learns_a_regression)
{
    static const char *const settings[] = {
        "algorithm=fedprox train.stragglers=0.5",
        "algorithm=scaffold",
        "algorithm=fednova train.augment.mixup=0.2",
        "algorithm=ditto",
        "algorithm=fedper finetune.epochs=1",
        "algorithm=fedrep",
        "algorithm=fedbn",
        "algorithm=centralized",
        "algorithm={'kind':'fml','head':1,'trust':'right'}",
        "algorithm=fedavg server_optimizer={'kind':'yogi','lr':0.03,'beta1':0.5}",
    };
    write_sites(NULL);

    for (size_t i = 0; i < FM_COUNT(settings); i++) {
        const size_t run =
            run_with(SITES "data.task=regress lr.base=0.005 train.batch=16 train.epochs=2 "
                           "model={'layers':[{'kind':'dense','out':8},'batchnorm','dense']}",
                     settings[i]);
        print_message("%s\n", settings[i]);
        assert_near(query_number("SELECT local_rmse FROM runs WHERE id = %zu", run), 0, 3);
    }
}

TEST(a_straggler_is_recorded_with_the_rows_that_it_got_to)
{
    simulate("algorithm=fedprox train.stragglers=1 rounds=8");
    assert_rows("SELECT DISTINCT samples FROM metrics WHERE split = 'train' ORDER BY 1", "8 16 18");
}

TEST(a_tuned_run_that_is_extended_ends_as_a_longer_one)
{
    static const char *const rules[] = {"algorithm=scaffold", "algorithm=fedper",
                                        "algorithm=ditto"};
    static const char common[] = DEEP "nodes_per_round=1 finetune.epochs=2 rounds=5";

    for (size_t i = 0; i < FM_COUNT(rules); i++) {
        const size_t longer = run_with(common, rules[i]);
        const size_t run = run_with(common, fm_phrase_of("%s rounds=2", rules[i]).text);
        assert_ok(simulate_with((fm_sim_options){.run.resume = run}, "rounds=5"));

        for (size_t node = 1; node <= 4; node++)
            assert_near(gap(model_of(run, node), model_of(longer, node)), 0, 0);
        assert_string_equal(query("SELECT round, node FROM own WHERE run_id IN (%zu, %zu) GROUP BY "
                                  "round, node, model, loss HAVING count(*) <> 2",
                                  run, longer),
                            "");
    }
}

TEST(the_result_of_a_tuned_run_is_that_of_the_tuned_models)
{
    simulate(DEEP "algorithm=fedper rounds=1 lr.base=0.0001 finetune={'epochs':5,'lr':0.05}");
    assert_near(query_number("SELECT local_accuracy FROM runs"),
                query_number("SELECT avg(accuracy) FROM metrics WHERE model = 'tuned'"), 1e-12);
    assert_rows("SELECT round, model FROM best WHERE node = 2", "2|tuned");
    assert_contains(output_of(fedmeme(0, "runs show 1")), "Round 2 is the fine-tuning");
    assert_contains(errors_of(fedmeme(0, "export 1 --node 2 -o m")), "node 2's tuned model");

    const fm_export_request best = {1, .node = 2, .best = true};
    assert_near(gap(best, model_of(1, 2)), 0, 0);
}

/* At this rate accuracy goes up and down, and tuning at a far higher one only does harm. */
TEST(the_best_private_model_has_the_shared_layers_of_its_round)
{
    static const char common[] = DEEP "algorithm=fedper lr.base=0.3 train.batch=3";
    run_with(common, "rounds=8 finetune={'epochs':1,'lr':10}");
    require(query_number("SELECT min(round) FROM best") < 8);

    for (size_t node = 1; node <= 4; node++) {
        const double round =
            query_number("SELECT round FROM best WHERE run_id = 1 AND node = %zu", node);
        const size_t shorter = run_with(common, fm_phrase_of("rounds=%g", round).text);
        const fm_export_request best = {1, .node = node, .best = true};
        assert_near(gap(best, model_of(shorter, node)), 0, 0);
    }
    assert_refused(export_model("runs.db", model_of(1, 0), "model.safetensors"),
                   "no whole global model");
}

TEST(a_rule_refuses_what_has_no_meaning_under_it)
{
    static const char *const cases[][2] = {
        {"algorithm=fedper", "a private head of 1 leaves nothing to share"},
        {DEEP "algorithm={'kind':'fml','head':3}", "the model has 3 layers with weights"},
        {"algorithm=fedbn", "keeps batchnorm layers private, and the model has none"},
        {DEEP "algorithm=ditto local_model=linear", "has the layers of `model`"},
        {DEEP "algorithm=fedrep overrides=[{'nodes':[2],'local_model':'linear'}]",
         "has the layers of `model`"},
        {DEEP "algorithm=fedper lr.decay={'kind':'plateau','on':'test'}", "no global model"},
        {"algorithm=local server_optimizer=adam", "server_optimizer: under local"},
        {"algorithm=centralized server_optimizer={'kind':'sgd','lr':2}", "no memes to merge"},
        {"algorithm=centralized nodes_per_round=2", "trains on all rows in each round"},
        {"algorithm=centralized finetune.epochs=1", "finetune: under centralized"},
        {"algorithm=centralized faulty={'kind':'flip_labels','share':0.5}", "faulty: under"},
        {"algorithm=scaffold merge=median", "send more than their memes"},
        {"algorithm=fednova privacy={'clip':1,'noise':1}", "send more than their memes"},
        {"finetune.lr=0.1", "no effect without finetune.epochs"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_refused(simulate_with((fm_sim_options){0}, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(rules_come_down_to_simpler_ones),
        rigged(server_sgd_at_rate_1_takes_the_mean_and_at_a_half_goes_half_way),
        rigged(a_step_of_zero_leaves_the_model_as_it_was),
        rigged(one_nan_anywhere_in_an_update_keeps_all_of_it_out),
        rigged(a_node_whose_meme_blows_up_once_trains_well_in_the_next_round),
        rigged(what_topk_kept_of_a_meme_that_blew_up_is_never_sent),
        rigged(with_private_heads_nodes_learn_different_tasks),
        rigged(private_tensors_are_not_in_the_bytes_that_travel),
        rigged(every_rule_learns_a_regression),
        rigged(a_straggler_is_recorded_with_the_rows_that_it_got_to),
        rigged(a_tuned_run_that_is_extended_ends_as_a_longer_one),
        rigged(the_result_of_a_tuned_run_is_that_of_the_tuned_models),
        rigged(the_best_private_model_has_the_shared_layers_of_its_round),
        rigged(a_rule_refuses_what_has_no_meaning_under_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
