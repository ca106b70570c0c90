/* Whole clusters in one process, with a thread for each rank. tests/cli/ starts real ones. */
#include "tests/sim/ranks/loopback.h"
#include "tests/support/combinations.h"
#include "tests/support/orchard.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <signal.h>

#define DOWNPOUR "asynchrony={'kind':'fedbuff','buffer':2} train.steps=2 rounds=8 "

/* 16 nodes with a model of 64 x 100 + 100 + 100 x 4 + 4 floats. */
#define WIDE                                                                \
    "algorithm=fedavg nodes=16 rounds=3 data.holdout=0 data.partition=iid " \
    "model={'layers':['flatten',{'kind':'dense','out':100},'relu','dense']} "
static const double WIDE_BYTES = 6904 * sizeof(float);

/* Starts with its first four fields, of which only `ranks` is needed. */
typedef struct job {
    size_t ranks;
    fm_sim_options options;
    double patience;
    void (*progress)(void *job, double rounds);

    loopback *loopback;
    fm_alarm alarms[MOST_RANKS];
    atomic_size_t followers;
    atomic_size_t unclean; /* the ranks that could not close */
    size_t bytes_out;      /* from rank 0 to rank 1 */
    size_t bytes_back;
} job;

static fm_cluster *join(job *j, size_t rank)
{
    fm_error error;
    fm_cluster *cluster;
    const fm_cluster_options options = {loopback_fabric(j->loopback, rank), &j->alarms[rank],
                                        j->patience > 0 ? j->patience : 100};
    FM_ASSERT(fm_cluster_create(&cluster, options, &error) == FM_OK);
    return cluster;
}

static void leave(job *j, fm_cluster *cluster)
{
    fm_error error;
    j->unclean += fm_cluster_close(cluster, &error) != FM_OK;
}

static void *follow(void *context)
{
    job *j = context;
    fm_sim_options options = j->options;
    options.cluster = join(j, ++j->followers);
    fm_sim_follow(&options);
    leave(j, options.cluster);
    return NULL;
}

static fm_status lead(job *j, fm_cluster *cluster, const char *settings)
{
    word_list words;
    fm_sim_options options = j->options;
    options.run.experiment = options.run.resume ? NULL : "small.json";
    options.run.assignments = split_words(&words, settings);
    options.run.db = "runs.db";
    options.cluster = cluster;

    double seconds;
    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_create(&sim, &options, &check_error));
    const fm_watcher watcher = {j->progress, .context = j, .stop = &j->alarms[0].request};
    return fm_sim_run(&seconds, sim, watcher, &check_error);
}

static fm_status run_job(job *j, const char *settings)
{
    FM_OWNED_MEMORY loopback *l = NULL;
    assert_ok(FM_NEW(l, 1, &check_error));
    l->size = j->ranks;
    pthread_mutex_init(&l->mutex, NULL);
    j->loopback = l;
    j->options.run.threads = fm_max(j->options.run.threads, 1);
    j->options.checkpoint_interval = -1;

    fm_thread threads[MOST_RANKS] = {0};
    for (size_t rank = 1; rank < l->size; rank++)
        assert_ok(fm_thread_start(&threads[rank], follow, j, &check_error));
    fm_cluster *cluster = join(j, 0);
    const fm_status status = lead(j, cluster, settings);
    leave(j, cluster);
    for (size_t rank = 1; rank < l->size; rank++)
        fm_thread_join(&threads[rank]);

    assert_int_equal(j->unclean, l->is_cut ? j->ranks : 0);
    j->bytes_out = l->lanes[0][1].bytes;
    j->bytes_back = l->lanes[1][0].bytes;
    return status;
}

static size_t latest_run(void)
{
    return (size_t)query_number("SELECT max(id) FROM runs");
}

/* On 3 ranks also with threads, and with every state and letter paged out to rank 0. */
static void assert_ranks_change_nothing(const char *settings)
{
    print_message("%s\n", settings);
    simulate(settings);
    const size_t plain = latest_run();

    assert_ok(run_job(&(job){.ranks = 2}, settings));
    assert_same_runs(plain, latest_run());
    assert_ok(run_job(&(job){3, .options = {.run.threads = 2, .memory = 1}}, settings));
    assert_same_runs(plain, latest_run());
}

TEST(ranks_change_no_record_of_any_combination)
{
    combinations_prepare();
    for (size_t i = 0; i < combination_count(); i++)
        assert_ranks_change_nothing(combination(i));
}

TEST(a_rank_adds_up_its_nodes_histograms_and_changes_no_tree)
{
    orchard_write();
    simulate("nodes=16 data.partition=iid rounds=12");
    job two = {.ranks = 2};
    assert_ok(run_job(&two, "nodes=16 data.partition=iid rounds=12"));
    assert_same_runs(1, 2);

    /* Rank 1 has half of the nodes. */
    assert_true((double)two.bytes_back <
                query_number("SELECT sum(bytes_up) / 3 FROM rounds WHERE run_id = 1"));

    /* With no memory, every node forgets all after each task. */
    simulate("");
    assert_ok(run_job(&(job){3, .options.memory = 1}, ""));
    assert_rows("SELECT count(DISTINCT model_sha256) FROM runs WHERE id > 2", "1");
}

TEST(ranks_change_no_record_with_devices_rejections_or_shards)
{
    static const char *const cases[] = {
        RANDOM_THROUGHOUT "attendance={'extra':2,'quorum':1,'deadline':9} faulty=nan "
                          "devices={'speed':0.0002,'latency':0.5,'jitter':0.5,'dropout':0.2}",
        "nodes=8 nodes_per_round=3 attendance={'extra':4,'quorum':1} algorithm=scaffold "
        "faulty={'kind':'flip_sign','share':0.4,'scale':1e9}",
        "nodes=8 data.limit=6 data.holdout=0 algorithm=fednova",
        "algorithm=local",
        "route={'kind':'servers','shards':2} train.steps=2",
        DOWNPOUR "route={'kind':'servers','shards':4,'tables':['dense','global_step']}",
        DOWNPOUR "route={'kind':'hogwild','groups':3}",
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_ranks_change_nothing(cases[i]);
    assert_true(query_number("SELECT count(*) FROM rejections WHERE reason LIKE 'out of%%'") > 0);
}

TEST(a_rank_gets_one_model_an_exchange_and_sends_one_sum_a_round)
{
    job summed = {2, .options.run.threads = 2};
    assert_ok(run_job(&summed, WIDE));
    assert_near((double)summed.bytes_out / WIDE_BYTES, 3, 0.6);
    assert_near((double)summed.bytes_back / WIDE_BYTES, 3 * 2, 0.6);
    assert_near(query_number("SELECT sum(bytes_up) FROM rounds") / WIDE_BYTES, 3 * 16, 0.6);

    job whole = {.ranks = 2};
    assert_ok(run_job(&whole, WIDE "merge=median"));
    assert_near((double)whole.bytes_out / WIDE_BYTES, 3, 0.6);
    assert_near((double)whole.bytes_back / WIDE_BYTES, 3 * 8, 0.6);
}

/* The one shard is on rank 1. The difference leaves out what the last checkpoint moves. */
TEST(a_rank_pulls_from_a_shard_once_a_round_for_all_its_nodes)
{
    job shorter = {.ranks = 2};
    job longer = {.ranks = 2};
    assert_ok(run_job(&shorter, WIDE "route={'kind':'servers','shards':1} eval.every=100"));
    assert_ok(run_job(&longer, WIDE "route={'kind':'servers','shards':1} eval.every=100 rounds=6"));
    assert_near((double)(longer.bytes_back - shorter.bytes_back) / WIDE_BYTES, 3, 0.6);
}

static void assert_slices(const char *settings, size_t ranks, const char *wanted)
{
    word_list words;
    FM_OWNED(fm_sim) *sim = NULL;
    const fm_run_request request = {"small.json", .assignments = split_words(&words, settings)};
    assert_ok(fm_sim_prepare(&sim, &(fm_sim_options){.run = request}, &check_error));

    FM_OWNED(fm_slices) slices = {0};
    const fm_sim_plan *plan = fm_sim_plan_of(sim);
    assert_ok(fm_slices_cut(&slices, ranks, plan->run->setup, plan->partition, &check_error));

    FM_OWNED(fm_buffer) owners = {0};
    for (size_t party = 1; party <= fm_experiment_parties(plan->run->experiment); party++)
        fm_buffer_print(&owners, "%zu", fm_slices_owner(&slices, party));
    assert_string_equal(fm_buffer_text(&owners), wanted);
}

TEST(slices_hold_equal_work)
{
    assert_slices("nodes=6", 3, "012012");
    assert_slices("nodes=2", 4, "01");
    assert_slices("nodes=5 overrides=[{'nodes':[1],'local_model':'mlp'}]", 3, "01212");
    assert_slices("nodes=4 route={'kind':'servers','shards':3}", 2, "0101101");
    assert_slices("nodes=64 data.limit=64 data.holdout=0", 2,
                  "0011001100110011001100110011001100110011001100110011001100110011");
}

static void signal_last_rank(void *context, double rounds)
{
    job *j = context;
    fm_alarm *alarm = &j->alarms[j->ranks - 1];
    if (rounds > 1 && alarm->request == FM_GO_ON) {
        alarm->signal = SIGINT;
        alarm->request = FM_STOP_SOON;
    }
}

static fm_status resume_on(size_t ranks, size_t rounds)
{
    job j = {ranks, .options.run.resume = 1};
    return run_job(&j, fm_phrase_of("rounds=%zu", rounds).text);
}

static void assert_resumes_on(size_t ranks, const char *settings)
{
    const size_t rounds = (size_t)query_number("SELECT checkpoint_round + 3 FROM runs");
    assert_ok(resume_on(ranks, rounds));

    FM_OWNED(fm_buffer) unbroken = {0};
    fm_buffer_print(&unbroken, "%s rounds=%zu", settings, rounds);
    simulate(fm_buffer_text(&unbroken));
    assert_same_runs(1, 2);
}

TEST(a_signal_to_any_rank_stops_all_and_any_number_go_on)
{
    job j = {3, .progress = signal_last_rank};
    assert_status(run_job(&j, RANDOM_THROUGHOUT "route=gossip rounds=1000000"), FM_STOPPED, "stop");
    assert_int_equal(j.alarms[0].signal, SIGINT);
    assert_rows("SELECT status, checkpoint_round > 0 FROM runs", "interrupted|1");
    assert_resumes_on(MOST_RANKS, RANDOM_THROUGHOUT "route=gossip");
}

static void cut_the_fabric(void *context, double rounds)
{
    if (rounds > 1)
        ((job *)context)->loopback->is_cut = true;
}

TEST(ranks_that_lose_each_other_give_up)
{
    job j = {2, .patience = 1, .progress = cut_the_fabric};
    assert_failed(run_job(&j, "rounds=1000000"), "rank 1 has been silent for 1");
    assert_rows("SELECT status FROM runs", "failed");
    assert_resumes_on(2, "");
}

TEST(a_failure_on_another_rank_ends_all_and_is_told_by_rank_0)
{
    simulate("");
    query("UPDATE state SET data = x'00' WHERE node = 3 AND part = 'progress'");

    assert_refused(resume_on(3, 4), "node 3: its saved state is damaged");
    assert_contains(query("SELECT status, error FROM runs"), "failed|rank 2, on ");
}

TEST(a_failure_on_rank_0_ends_all)
{
    assert_refused(run_job(&(job){.ranks = 3}, "nodes=0"), "nodes");
    assert_failed(run_job(&(job){.ranks = 3}, "faulty={'kind':'nan','share':1}"), "diverged");
    assert_ok(export_model("runs.db", (fm_export_request){1, .node = 3}, "local.safetensors"));
}

TEST(a_finished_run_has_nothing_for_the_ranks_to_do)
{
    simulate("");
    assert_ok(resume_on(2, 3));
    assert_rows("SELECT status, count(*) FROM runs JOIN rounds ON run_id = id", "finished|3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(ranks_change_no_record_of_any_combination),
        rigged(a_rank_adds_up_its_nodes_histograms_and_changes_no_tree),
        rigged(ranks_change_no_record_with_devices_rejections_or_shards),
        rigged(a_rank_gets_one_model_an_exchange_and_sends_one_sum_a_round),
        rigged(a_rank_pulls_from_a_shard_once_a_round_for_all_its_nodes),
        rigged(slices_hold_equal_work),
        rigged(a_signal_to_any_rank_stops_all_and_any_number_go_on),
        rigged(ranks_that_lose_each_other_give_up),
        rigged(a_failure_on_another_rank_ends_all_and_is_told_by_rank_0),
        rigged(a_failure_on_rank_0_ends_all),
        rigged(a_finished_run_has_nothing_for_the_ranks_to_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
