/* Early stopping. Where a run should end is worked out from a longer one that has no patience. */
#include "records/queries.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <stdlib.h>
#include <string.h>

#define RESTLESS "lr.base=0.5 train.batch=2 rounds=40 "
#define TREES RANKING "rounds=40 "

static void simulate_both(const char *settings, const char *more)
{
    FM_OWNED(fm_buffer) all = {0};
    fm_buffer_print(&all, "%s %s", settings, more);
    simulate(all.data);
}

static size_t latest_run(void)
{
    return (size_t)query_number("SELECT max(id) FROM runs");
}

static fm_bytes saved_model(fm_snapshot *snapshot, size_t run, const char *part)
{
    FM_OWNED(fm_db) *db = NULL;
    assert_ok(fm_db_create(&db, "runs.db", FM_DB_READING, &check_error));
    assert_ok(fm_query_snapshot(snapshot, db, run, 0, &check_error));
    return fm_state_read(&snapshot->state, part);
}

/* `merit` is SQL on the table `curves`. Returns the run that ended early. */
static size_t assert_ends_early(const char *settings, const char *merit, size_t patience)
{
    simulate(settings);
    const size_t whole = latest_run();
    size_t best = 0;
    size_t last = 0;
    double mark = -INFINITY;
    for (size_t stale = 0; stale < patience;) {
        require(++last < 40);
        const char *text =
            query("SELECT %s FROM curves WHERE run_id = %zu AND round = %zu", merit, whole, last);
        if (strcmp(text, "NULL") == 0)
            continue;
        const double value = strtod(text, NULL);
        stale = value > mark ? 0 : stale + 1;
        best = value > mark ? last : best;
        mark = fmax(mark, value);
    }

    simulate_both(settings, fm_phrase_of("eval.patience=%zu", patience).text);
    simulate_both(settings, fm_phrase_of("rounds=%zu", best).text);
    assert_string_equal(
        query("SELECT status, max(round), max(best_round), sum(out_of_patience) FROM runs "
              "JOIN rounds ON run_id = id WHERE id = %zu",
              whole + 1),
        fm_phrase_of("finished|%zu|%zu|1", last, best).text);
    require(query_number("SELECT count(%s) FROM curves WHERE run_id = %zu AND round = %zu", merit,
                         whole + 1, last) == 1);

    FM_OWNED(fm_snapshot) early = {0};
    FM_OWNED(fm_snapshot) cut = {0};
    const fm_bytes kept = saved_model(&early, whole + 1, FM_STATE_BEST);
    const fm_bytes wanted = saved_model(&cut, whole + 2, FM_STATE_MODEL);
    require(kept.size > 0 && kept.size == wanted.size && early.best_round == best);
    assert_memory_equal(kept.data, wanted.data, kept.size);
    return whole + 1;
}

TEST(networks_end_by_their_metric_and_keep_the_best_model)
{
    assert_ends_early(RESTLESS, "global_accuracy", 3);
    assert_ends_early(RESTLESS "eval.metric=loss eval.every=2", "-global_loss", 2);
    assert_ends_early(RESTLESS "algorithm=fedavg eval.on=holdout eval.metric=loss", "-local_loss",
                      2);
    assert_ends_early(RESTLESS "algorithm=fedavg route=servers eval.every=2", "global_accuracy", 2);
}

TEST(trees_end_by_the_test_set_or_without_one_by_the_holdouts)
{
    write_searches("searches.csv", 80);
    assert_ends_early(TREES, "global_ndcg", 3);
    assert_ends_early(TREES "data.test_share=0", "local_ndcg", 3);

    FM_OWNED(fm_buffer) table = {0};
    fm_buffer_print(&table, "a,b,y\n");
    for (size_t row = 0; row < 300; row++)
        fm_buffer_print(&table, "%zu,%zu,%d\n", row % 50, row * row % 53,
                        row % 50 + row * row * row % 89 > 70);
    write_text("two.csv", table.data);
    const size_t run =
        assert_ends_early(TREES "data={'source':'two.csv'} eval.metric=auc", "global_auc", 3);
    require(query_number("SELECT round = (SELECT max(best_round) FROM rounds WHERE run_id = %zu) "
                         "FROM best WHERE run_id = %zu AND node = 0",
                         run, run) == 1);
}

TEST(export_gives_the_best_model_by_the_holdouts)
{
    const size_t run =
        assert_ends_early(RESTLESS "algorithm=fedavg eval.on=holdout", "local_accuracy", 3);
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_export) best = {0};
    assert_ok(fm_db_create(&db, "runs.db", FM_DB_READING, &check_error));
    assert_ok(fm_export_open(&best, db, (fm_export_request){run, .best = true}, &check_error));
    assert_near((double)best.round,
                query_number("SELECT max(round) FROM rounds WHERE run_id = %zu", run + 1), 0);
}

static fm_status resume(size_t run, const char *settings)
{
    return simulate_with((fm_sim_options){.run.resume = run, .run.threads = 2}, settings);
}

TEST(patience_outlasts_a_resume_and_then_the_run_stays_ended)
{
    simulate(RESTLESS "eval.patience=4 eval.metric=loss");
    const double last = query_number("SELECT max(round) FROM rounds");
    require(last < 40);

    simulate_both(RESTLESS "eval.patience=4 eval.metric=loss",
                  fm_phrase_of("rounds=%g", last - 2).text);
    assert_ok(resume(2, "rounds=40"));
    assert_same_runs(1, 2);

    query("UPDATE runs SET finished_at = 'then'");
    assert_ok(resume(2, ""));
    assert_refused(resume(2, "rounds=50"), "ended by eval.patience");
    assert_rows("SELECT finished_at FROM runs", "then then");

    /* As after a crash between its last checkpoint and its end. */
    query("UPDATE runs SET status = 'interrupted' WHERE id = 2");
    assert_ok(resume(2, ""));
    assert_same_runs(1, 2);
}

TEST(nodes_tune_their_models_in_the_round_that_ends_early)
{
    simulate(RESTLESS "algorithm=fedavg eval.patience=2 finetune.epochs=1");
    assert_rows("SELECT count(*), round < 40, round = (SELECT max(round) FROM rounds) "
                "FROM metrics WHERE model = 'tuned'",
                "4|1|1");
}

TEST(what_cannot_be_gone_by_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"eval.metric=rmse", "classes have no rmse"},
        {"eval.metric=ndcg", "classes have no ndcg"},
        {"eval.metric=auc", "eval.metric: auc is for two classes"},
        {"lr.decay={'kind':'plateau','metric':'auc'}", "lr.decay.metric: auc is for two"},
        {"train=null model=gbdt eval.metric=auc", "the data has 4"},
        {"data.task=regress eval.metric=accuracy", "regression has no accuracy"},
        {RANKING "eval.metric=loss", "ranking has no loss"},
        {RANKING "data.test_share=0 data.holdout=0 eval.patience=1", "neither"},
        {RANKING "data.test_share=0 eval.on=test", "there is no test set"},
        {"algorithm=local eval.on=test", "no global model"},
        {"eval.on=holdout data.holdout=0", "no holdout"},
        {"eval.on=holdout privacy={'clip':1,'noise':1}", "privacy does not cover"},
        {"algorithm=fedavg route=hogwild asynchrony=fedbuff eval.patience=1", "cannot end early"},
    };
    write_searches("searches.csv", 20);
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_refused(simulate_with((fm_sim_options){0}, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(networks_end_by_their_metric_and_keep_the_best_model),
        rigged(trees_end_by_the_test_set_or_without_one_by_the_holdouts),
        rigged(export_gives_the_best_model_by_the_holdouts),
        rigged(patience_outlasts_a_resume_and_then_the_run_stays_ended),
        rigged(nodes_tune_their_models_in_the_round_that_ends_early),
        rigged(what_cannot_be_gone_by_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
