/* Parameter servers and Hogwild in the simulator. The route `aggregator` is their judge. */
#include "sim/budget.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <string.h>

#define DEEP "model={'layers':['flatten',{'kind':'dense','out':6},'batchnorm','relu','dense']} "
#define DEVICES "devices={'speed':{'kind':'lognormal','median':0.001,'sigma':1}} "
#define DOWNPOUR "asynchrony={'kind':'fedbuff','buffer':1,'staleness':'constant'} "
#define STEPS "train.steps=2 rounds=12 eval.every=3 "
#define TWO_SHARDS "route={'kind':'servers','shards':2} "
#define NO_BARRIER "route={'kind':'servers','shards':2,'tables':['dense','global_step']} "
#define HOGWILD DOWNPOUR "route={'kind':'hogwild','groups':3} "

/* The linear model has 4 x 64 weights and 4 biases. */
enum {
    WEIGHTS = 256,
    BIASES = 4,
};

static void simulate_both(const char *settings, const char *more)
{
    FM_OWNED(fm_buffer) both = {0};
    fm_buffer_print(&both, "%s %s", settings, more);
    simulate(fm_buffer_text(&both));
}

static size_t latest_run(void)
{
    return (size_t)query_number("SELECT max(id) FROM runs");
}

/* The latest run and that one, in all but their traffic and what they save. */
static void assert_learnt_the_same(size_t run)
{
    static const char *const selections[] = {
        "model_sha256, global_accuracy, local_accuracy FROM runs WHERE id",
        "round, lr, participants, staleness FROM rounds WHERE run_id",
        "round, node, model, split, loss, accuracy, samples FROM metrics WHERE run_id",
        "round, node, tensor, reason FROM rejections WHERE run_id",
    };
    const size_t latest = latest_run();
    for (size_t i = 0; i < FM_COUNT(selections); i++)
        assert_string_equal(query("SELECT * FROM (SELECT %s = %zu EXCEPT SELECT %s = %zu) UNION "
                                  "SELECT * FROM (SELECT %s = %zu EXCEPT SELECT %s = %zu)",
                                  selections[i], run, selections[i], latest, selections[i], latest,
                                  selections[i], run),
                            "");
}

static void assert_shards_change_nothing(const char *settings, const char *tables)
{
    simulate(settings);
    const size_t judge = latest_run();
    for (size_t shards = 1; shards <= 3; shards++) {
        simulate_both(
            settings,
            fm_phrase_of("route={'kind':'servers','shards':%zu,'tables':%s}", shards, tables).text);
        assert_learnt_the_same(judge);
    }
}

TEST(synchronous_training_gives_the_aggregators_bits_on_1_2_and_3_shards)
{
    static const char *const cases[] = {
        RANDOM_THROUGHOUT "rounds=4 eval.every=2 server_optimizer=adam",
        DEEP
        "algorithm=fedavg train.steps=2 train.stragglers=0.5 faulty={'kind':'nan','share':0.3}",
        DEEP "algorithm=fedper merge=median finetune.epochs=1 "
             "faulty={'kind':'noise','share':0.3,'scale':1e6}",
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_shards_change_nothing(cases[i], "['barrier','dense']");
}

/* One weight is large, and the rest so small that the fixed point rounds them. */
static void make_lopsided(fm_task *task)
{
    const fm_slice *weights = &task->slices[0];
    for (size_t i = 0; i < weights->count; i++)
        weights->weights[i] =
            i == 0 ? 1000 : (float)(1e-9 * (double)(i * task->round + task->node));
}

static void plan_meme(fm_plan *plan, const void *settings)
{
    (void)settings;
    plan->has_meme = true;
}

TEST(all_pieces_of_a_tensor_are_summed_at_the_scale_of_the_whole)
{
    static const fm_algorithm lopsided = {
        {.name = "lopsided", .help = "For a test."}, plan_meme, .finish = make_lopsided};
    assert_ok(fm_algorithm_add(&lopsided, &check_error));
    assert_shards_change_nothing("algorithm=lopsided", "['dense','barrier']");
}

TEST(asynchronous_training_gives_the_aggregators_bits_too)
{
    assert_shards_change_nothing(DEEP DEVICES STEPS DOWNPOUR, "['dense']");
    require(query_number("SELECT max(staleness) FROM rounds") > 2);
    assert_shards_change_nothing(STEPS "asynchrony={'kind':'fedasync','max_staleness':2}",
                                 "['dense']");
}

TEST(a_last_round_that_is_skipped_still_brings_the_model_from_the_shards)
{
    const char *settings = "eval.every=100 rounds=3 seed=5 devices.dropout=0.2 "
                           "attendance={'quorum':4,'if_short':'skip'}";
    assert_shards_change_nothing(settings, "['dense','barrier']");
    assert_rows("SELECT max(participants), sum(participants * (round = 3)) FROM rounds", "4|0");
}

/* The global model of a run of the linear model. Returns the round that it is of. */
static size_t read_model(float *weights, size_t run)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_export) model = {0};
    assert_ok(fm_db_create(&db, "runs.db", FM_DB_READING, &check_error));
    assert_ok(fm_export_open(&model, db, (fm_export_request){.run = run}, &check_error));
    memcpy(weights, model.learnt.weights, (WEIGHTS + BIASES) * sizeof *weights);
    return model.round;
}

TEST(each_table_has_its_own_server_optimizer)
{
    simulate("rounds=1 server_optimizer=adam");
    simulate("rounds=1 server_optimizer.lr=0.5");
    simulate("rounds=1 server_optimizer=adam " TWO_SHARDS "route.tables=['dense','barrier',"
             "{'kind':'dense','tensors':['*.bias'],'server_optimizer':{'kind':'sgd','lr':0.5}}]");

    float models[3][WEIGHTS + BIASES];
    for (size_t run = 1; run <= 3; run++)
        read_model(models[run - 1], run);
    assert_memory_equal(models[2], models[0], WEIGHTS * sizeof(float));
    assert_memory_equal(models[2] + WEIGHTS, models[1] + WEIGHTS, BIASES * sizeof(float));
    assert_memory_not_equal(models[0] + WEIGHTS, models[1] + WEIGHTS, BIASES * sizeof(float));
}

TEST(the_shards_start_from_init)
{
    simulate("seed=2");
    assert_ok(export_model("runs.db", (fm_export_request){.run = 1}, "start.safetensors"));
    simulate("init=start.safetensors lr.base=0 " TWO_SHARDS);
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs", "1");
}

/* Node 1 is rejected, node 2 takes 5 steps and the others 2. */
TEST(the_global_step_sums_the_steps_that_count_and_drives_the_rate)
{
    simulate(TWO_SHARDS "route.tables=['dense','barrier','global_step'] rounds=4 train.steps=2 "
                        "overrides=[{'nodes':[2],'train':{'steps':5}}] "
                        "faulty={'kind':'nan','share':0.25} lr={'base':0.04,'warmup':{'rounds':10,"
                        "'from':0},'decay':{'kind':'step','every':20,'factor':0.5}}");
    assert_rows("SELECT global_step, round(lr, 9) FROM rounds", "9|0.0 18|0.036 27|0.04 36|0.02");

    simulate(STEPS DOWNPOUR NO_BARRIER "lr.decay=cosine");
    assert_rows("SELECT global_step, round(lr, 9) FROM rounds WHERE run_id = 2 AND round = 7",
                "14|0.025");
}

/* The slices have 130 values: 130 weights, and 126 with the biases. Each piece is padded to 16. */
TEST(weights_pass_the_aggregator_only_to_be_evaluated)
{
    simulate(TWO_SHARDS "rounds=3 eval.every=3");
    assert_rows("SELECT DISTINCT bytes_peer, bytes_shards FROM rounds", "9216|0");

    simulate(TWO_SHARDS "rounds=3 eval.every=3 model=mlp");
    assert_rows("SELECT bytes_down > 100000, bytes_up > 100000 FROM rounds WHERE run_id = 2",
                "1|0 0|0 0|1");
}

static void stop_in_round_6(void *request, double rounds)
{
    if (rounds > 5)
        *(atomic_int *)request = FM_STOP_SOON;
}

static void simulate_until_stopped(const char *settings)
{
    word_list words;
    fm_sim_options options = {
        .run = {.experiment = "small.json", .db = "runs.db", .threads = 3},
        .memory = 1,
        .checkpoint_interval = 1e9,
    };
    options.run.assignments = split_words(&words, settings);

    FM_OWNED(fm_sim) *sim = NULL;
    double seconds;
    atomic_int request = FM_GO_ON;
    const fm_watcher watcher = {stop_in_round_6, .context = &request, .stop = &request};
    assert_ok(fm_sim_create(&sim, &options, &check_error));
    assert_status(fm_sim_run(&seconds, sim, watcher, &check_error), FM_STOPPED, "stopped");
}

TEST(a_run_that_was_stopped_exports_the_model_of_its_last_evaluation)
{
    simulate_until_stopped(TWO_SHARDS "rounds=12 eval.every=4");
    simulate("rounds=4");
    float models[2][WEIGHTS + BIASES];
    assert_int_equal(read_model(models[0], 1), 4);
    assert_int_equal(read_model(models[1], 2), 4);
    assert_memory_equal(models[0], models[1], sizeof models[0]);

    simulate_until_stopped(TWO_SHARDS "rounds=12 eval.every=7");
    assert_refused(export_model("runs.db", (fm_export_request){.run = 3}, "model.safetensors"),
                   "stays on its shards until a round is evaluated");
}

TEST(threads_paging_and_a_resume_change_no_record)
{
    static const char *const cases[] = {
        DEEP STEPS TWO_SHARDS "server_optimizer=yogi nodes_per_round=3",
        DEEP STEPS DEVICES DOWNPOUR NO_BARRIER "lr.decay=cosine",
        DEEP STEPS DEVICES HOGWILD "server_optimizer.momentum=0.5",
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        simulate(cases[i]);
        simulate_until_stopped(cases[i]);
        assert_ok(simulate_with((fm_sim_options){.run.resume = 2 * i + 2, .run.threads = 2}, ""));
        assert_same_runs(2 * i + 1, 2 * i + 2);
    }
}

TEST(replicas_drift_apart_and_agree_once_traffic_stops)
{
    simulate(DEEP STEPS DEVICES HOGWILD);
    assert_rows("SELECT round, distance > 0 FROM rounds WHERE distance NOT NULL",
                "3|1 6|1 9|1 12|0");

    assert_ok(simulate_with((fm_sim_options){.run.resume = 1}, "rounds=18"));
    assert_rows("SELECT distance > 0 FROM rounds WHERE round IN (15, 18)", "1 0");
}

/* In one round, with a group for each node, the deltas are the memes' changes. */
TEST(the_owners_add_the_groups_deltas_or_take_their_mean)
{
    const char *one_round = "rounds=1 asynchrony={'kind':'fedbuff','buffer':4}";
    simulate_both(one_round, "server_optimizer.lr=4");
    simulate_both(one_round, "route={'kind':'hogwild','groups':4,'deltas':'sum'}");
    simulate(one_round);
    simulate_both(one_round, "route={'kind':'hogwild','groups':4}");

    for (size_t run = 1; run <= 3; run += 2) {
        float wanted[WEIGHTS + BIASES];
        float found[WEIGHTS + BIASES];
        read_model(wanted, run);
        read_model(found, run + 1);
        for (size_t i = 0; i < FM_COUNT(found); i++)
            assert_near(found[i], wanted[i], 1e-6);
    }
}

/* Two slices of 576 bytes, so a total and its reply take 1,160, and the drain twice that. */
TEST(traffic_between_replicas_stays_within_its_budget)
{
    static const size_t budgets[] = {78, 300, 700};
    const char *settings = "train.steps=1 rounds=30 eval.every=10 route=hogwild " DOWNPOUR;
    simulate(settings);
    require(query_number("SELECT sum(bytes_shards) FROM rounds") > 30 * 1000);

    for (size_t i = 0; i < FM_COUNT(budgets); i++) {
        simulate_both(settings, fm_phrase_of("route.budget=%zu", budgets[i]).text);
        const double most = query_number("SELECT max(sent / round) FROM (SELECT round, total("
                                         "bytes_shards) OVER (ORDER BY round) AS sent FROM rounds "
                                         "WHERE run_id = %zu)",
                                         i + 2);
        require(most <= (double)budgets[i] && most > 0.75 * (double)budgets[i]);
    }
    assert_rows("SELECT distance FROM rounds WHERE round = 30", "0.0 0.0 0.0 0.0");
    assert_rows("SELECT round, bytes_shards FROM rounds WHERE run_id = 2 AND bytes_shards > 0",
                "30|2320");
}

TEST(what_is_missing_or_contradictory_is_named_before_anything_starts)
{
    static const char *const cases[][2] = {
        {TWO_SHARDS DOWNPOUR, "route.tables: a barrier waits for all workers"},
        {NO_BARRIER, "route.tables: nothing says when a push counts"},
        {TWO_SHARDS "route.tables=['barrier']", "no table holds the model"},
        {TWO_SHARDS "route.tables=['dense','barrier','barrier']", "only one barrier"},
        {TWO_SHARDS "route.tables=['dense','barier']", "did you mean \"barrier\""},
        {TWO_SHARDS "route.tables=['dense','barrier','dense']",
         "tables.2.tensors: table 0 already"},
        {TWO_SHARDS "route.tables=[{'kind':'dense','tensors':['1.bias']},'barrier']",
         "1.weight is in no table"},
        {TWO_SHARDS "route.tables=[{'kind':'dense','tensors':['1.*']},'barrier',"
                    "{'kind':'dense','tensors':['*.bias']}]",
         "route.tables.2.tensors.0: 1.bias is in table 0 too"},
        {TWO_SHARDS "route.tables=[{'kind':'dense','tensors':['1.bais']},'barrier']",
         "did you mean \"1.bias\""},
        {TWO_SHARDS "route.shards=261", "260 values cannot be cut for 261 shards"},
        {TWO_SHARDS "route.tables=[{'kind':'dense','tensors':['*']},'dense','barrier']",
         "route.tables.1: its 0 values cannot"},
        {TWO_SHARDS "server_optimizer=adam route.tables=[{'kind':'dense','server_optimizer':'sgd'},"
                    "'barrier']",
         "each dense table has its own"},
        {TWO_SHARDS "codec=int8", "codec: it encodes whole memes"},
        {TWO_SHARDS "merge=clip", "merge: clip measures whole memes"},
        {TWO_SHARDS "privacy={'clip':1,'noise':1}", "privacy: it clips whole memes"},
        {TWO_SHARDS "algorithm=local", "no memes to push"},
        {TWO_SHARDS "algorithm=scaffold", "scaffold has a step of its own"},
        {NO_BARRIER DOWNPOUR "lr.decay=cosine", "lr.decay.rounds: under a global_step"},
        {NO_BARRIER DOWNPOUR "lr.decay=plateau lr.warmup.rounds=2", "lr.warmup: under a"},
        {"route=hogwild", "asynchrony: under hogwild"},
        {HOGWILD "nodes=2", "2 nodes cannot make 3 groups"},
        {HOGWILD "merge=median", "each group sees only its own"},
        {DOWNPOUR "rounds=30 route={'kind':'hogwild','budget':77}", "raise it to 78 or more"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_refused(simulate_with((fm_sim_options){0}, cases[i][0]), cases[i][1]);
    assert_rows("SELECT count(*) FROM sqlite_master", "0");
}

TEST(the_plan_for_memory_counts_the_shards_and_the_letters)
{
    static const char *const cases[] = {TWO_SHARDS, DOWNPOUR NO_BARRIER, HOGWILD};
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings, "algorithm=fedavg model=mlp rounds=8 train.steps=1 %s",
                        cases[i]);
        simulate(fm_buffer_text(&settings));
        const double saved = query_number(
            "SELECT total(length(data)) FROM state WHERE run_id = %zu AND node > 0", i + 1);

        word_list words;
        FM_OWNED(fm_sim) *sim = NULL;
        fm_sim_options options = {.run = {.experiment = "small.json", .db = "runs.db"}};
        options.run.assignments = split_words(&words, fm_buffer_text(&settings));
        assert_ok(fm_sim_prepare(&sim, &options, &check_error));
        assert_near((double)fm_budget_of(fm_sim_plan_of(sim)).state / saved, 1.1, 0.11);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(synchronous_training_gives_the_aggregators_bits_on_1_2_and_3_shards),
        rigged(all_pieces_of_a_tensor_are_summed_at_the_scale_of_the_whole),
        rigged(asynchronous_training_gives_the_aggregators_bits_too),
        rigged(a_last_round_that_is_skipped_still_brings_the_model_from_the_shards),
        rigged(each_table_has_its_own_server_optimizer),
        rigged(the_shards_start_from_init),
        rigged(the_global_step_sums_the_steps_that_count_and_drives_the_rate),
        rigged(weights_pass_the_aggregator_only_to_be_evaluated),
        rigged(a_run_that_was_stopped_exports_the_model_of_its_last_evaluation),
        rigged(threads_paging_and_a_resume_change_no_record),
        rigged(replicas_drift_apart_and_agree_once_traffic_stops),
        rigged(the_owners_add_the_groups_deltas_or_take_their_mean),
        rigged(traffic_between_replicas_stays_within_its_budget),
        rigged(what_is_missing_or_contradictory_is_named_before_anything_starts),
        rigged(the_plan_for_memory_counts_the_shards_and_the_letters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
