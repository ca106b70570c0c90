/* Weights and queries: where they are read from, and that nothing splits a query. */
#include "base/bits.h"
#include "data/schema.h"
#include "data/split.h"
#include "data/survey.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <sys/stat.h>
#include <unistd.h>

#define RANK "'task':'rank',"
#define BY_COLUMNS RANK "'source':'t.csv','query':'q','weight':'w',"

enum {
    QUERIES = 60
};

typedef struct loaded {
    fm_arena arena;
    fm_data_settings settings;
    fm_data *data;
} loaded;

static void loaded_cleanup(loaded *l)
{
    fm_data_destroy(l->data);
    fm_arena_cleanup(&l->arena);
}

static fm_status load(loaded *l, const char *keys)
{
    loaded_cleanup(l);
    *l = (loaded){0};
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "{%s%s}", keys, strstr(keys, "test_share") ? "" : ",'test_share':0");
    assert_ok(specimen_options(&l->settings, fm_data_options, &l->arena, text.data));
    return fm_data_load(&l->data, &l->settings, &check_error);
}

static float first_input(const fm_dataset *dataset, size_t row)
{
    return ((const float *)dataset->values)[row * dataset->shape.channels];
}

/* Each row as its first input, with *weight if there are any, and a bar between queries. */
static void spell(fm_buffer *text, fm_rows rows)
{
    const fm_dataset *d = rows.dataset;
    for (size_t place = 0; place < rows.count; place++) {
        const size_t row = fm_rows_at(rows, place);
        const bool starts =
            place > 0 && d->queries && d->queries[row] != d->queries[fm_rows_at(rows, place - 1)];
        fm_buffer_print(text, "%s%g", starts ? "|" : place > 0 ? " " : "", first_input(d, row));
        if (d->weights)
            fm_buffer_print(text, "*%g", d->weights[row]);
    }
}

static void assert_loads(const char *keys, const char *wanted)
{
    FM_OWNED(loaded) l = {0};
    FM_OWNED(fm_buffer) text = {0};
    assert_ok(load(&l, keys));
    spell(&text, (fm_rows){&l.data->train, NULL, l.data->train.rows});
    assert_string_equal(fm_buffer_text(&text), wanted);
}

static void assert_load_refused(const char *keys, const char *words)
{
    FM_OWNED(loaded) l = {0};
    assert_refused(load(&l, keys), words);
}

TEST(columns_give_weights_and_queries_and_are_no_inputs)
{
    write_text("t.csv", "q,w,x,y\nb,2,1,0\nb,0,2,30\na,0.5,3,1\n");
    assert_loads(BY_COLUMNS "'label':'y'", "1*2 2*0|3*0.5");
    assert_loads("'source':'t.csv','weight':2,'ignore':['q','w']", "1*2 2*0 3*0.5");
    assert_loads(RANK "'source':'t.csv','query':'q'", "2 0|0.5");

    FM_OWNED(loaded) l = {0};
    write_text("plain.csv", "x,y,q\n5,1,a\n");
    assert_ok(load(&l, BY_COLUMNS "'test':'plain.csv'"));
    require(l.data->test.rows == 1 && l.data->test.queries && !l.data->test.weights);
    assert_near(fm_float_from_bits(l.data->train.labels[1]), 30, 0);
}

TEST(lightgbms_files_load_as_they_are)
{
    write_text("b.train", "1\t5\t9\n0\t6\t9\n1\t7\t8\n");
    assert_loads("'source':'b.train'", "5 6 7");
    write_text("b.train.weight", "2\r\n1 \r\n0.25\r\n\r\n");
    assert_loads("'source':'b.train'", "5*2 6*1 7*0.25");
    assert_loads("'source':'b.train','limit':2", "5*2 6*1");
    assert_loads("'source':'b.train','weight':'none'", "5 6 7");

    write_text("r.train", "1 1:5\n0 1:6\n2 1:7\n");
    write_text("r.train.query", "1\n0\n2\n");
    assert_loads(RANK "'source':'r.train'", "5|6 7");
    assert_loads("'source':'r.train'", "5 6 7");
    write_text("r.train", "1 qid:9 1:5\n0 qid:9 1:6\n2 qid:3 1:7\n");
    assert_loads(RANK "'source':'r.train'", "5 6|7");
}

TEST(an_archive_has_weights_and_queries_or_their_sizes_for_each_part)
{
    FM_OWNED(loaded) l = {0};
    FM_OWNED(fm_buffer) text = {0};
    assert_int_equal(symlink(FM_TEST_SOURCE "/tests/fixtures/npz/ranked.npz", "r.npz"), 0);
    assert_loads(RANK "'source':'r.npz'", "0|1 2");
    assert_loads(RANK "'source':'r.npz','weight':'w_train'", "0*2|1*0.5 2*1");
    assert_load_refused("'source':'r.npz','weight':'mass'", "no column or array \"mass\"");
    assert_load_refused("'source':'r.npz','weight':'group'", "one weight for each of 3 rows");

    assert_ok(load(&l, RANK "'source':'r.npz','weight':'w'"));
    spell(&text, (fm_rows){&l.data->test, NULL, l.data->test.rows});
    assert_string_equal(text.data, "0*3 1*3|2*4");
}

TEST(each_site_has_queries_of_its_own_and_may_lack_weights)
{
    assert_int_equal(mkdir("sites", 0700), 0);
    write_text("sites/a.svm", "1 qid:1 1:1\n0 qid:1 1:2\n");
    write_text("sites/b.svm", "1 1:3\n0 1:4\n");
    write_text("sites/b.svm.query", "2\n");
    write_text("sites/b.svm.weight", "2\n3\n");
    write_text("sites/c.svm", "1 qid:1 1:5\n");
    assert_loads(RANK "'source':'sites','partition':'files'", "1*1 2*1|3*2 4*3|5*1");
}

TEST(bad_weights_queries_and_relevances_are_refused_by_their_place)
{
    static const char *const tables[][2] = {
        {"a,-1,1,0", "line 2, column \"w\": the weight is -1"},
        {"a,NaN,1,0", "line 2, column \"w\": the weight is missing"},
        {"a,heavy,1,0\na,1,1,0\na,2,1,0", "set data.weight to another column"},
        {"a,0,1,0\na,0,2,1", "all training rows weigh 0"},
        {"a,1,1,0\nb,1,2,1\na,1,3,0", "line 4, column \"q\": the query \"a\" comes back"},
        {"a,1,1,0\nNA,1,2,1", "line 3, column \"q\": the row has no query"},
        {"a,1,1,0\na,1,2,31", "row 2: the label is 31"},
        {"a,1,1,0.5", "row 1: the label is 0.5"},
        {"a,1,1,-1", "row 1: the label is -1"},
    };
    for (size_t i = 0; i < FM_COUNT(tables); i++) {
        write_text("t.csv", fm_phrase_of("q,w,x,y\n%s\n", tables[i][0]).text);
        assert_load_refused(BY_COLUMNS "'label':'y'", tables[i][1]);
    }

    write_text("t.csv", "q,w,x,s,y\na,1,1,north,0\na,1,2,south,1\n");
    assert_load_refused(BY_COLUMNS "'partition':{'kind':'column','name':'s'}", "at two sites");
    assert_load_refused(BY_COLUMNS "'limit':1", "more rows than the limit");
    assert_load_refused("'source':'t.csv','query':'q'", "data.query is for ranking");
    assert_load_refused("'source':'t.csv','weight':'v'", "data.weight: there is no column \"v\"");
    assert_load_refused(RANK "'source':'t.csv'", "t.csv has no queries");
}

TEST(side_files_must_fit_their_rows)
{
    static const char *const sides[][3] = {
        {"r.svm.query", "1\n1\n", "add up to 2 rows, but the data has 3"},
        {"r.svm.query", "2\n2\n", "add up to 4 rows, but the data has 3"},
        {"r.svm.query", "1.5\n1.5\n", "r.svm.query, line 1: expected the number of rows"},
        {"r.svm.weight", "1\n2\n", "has 2 weights, but"},
        {"r.svm.weight", "1\n2\n3\n4\n", "has 4 weights, but"},
        {"r.svm.weight", "1\n-2\n3\n", "r.svm.weight, line 2: the weight is -2"},
        {"r.svm.weight", "1,2,3\n", "expected one number"},
    };
    write_text("r.svm", "1 1:5\n0 1:6\n2 1:7\n");
    for (size_t i = 0; i < FM_COUNT(sides); i++) {
        write_text("r.svm.query", "3\n");
        write_text(sides[i][0], sides[i][1]);
        assert_load_refused(RANK "'source':'r.svm'", sides[i][2]);
    }
}

/* Query n has 1 + n % 5 rows, whose input is n. */
static void write_queries(void)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "q,w,x,site,y\n");
    for (size_t n = 0; n < QUERIES; n++)
        for (size_t row = 0; row <= n % 5; row++)
            fm_buffer_print(&text, "q%zu,%zu,%zu,%zu,%zu\n", n, 1 + row, n, n % 4, row * n % 4);
    write_text("t.csv", text.data);
}

/* Counts each query in `seen`, and returns how many there are. */
static size_t assert_whole_queries(size_t seen[QUERIES], fm_rows rows)
{
    size_t count = 0;
    for (size_t place = 0; place < rows.count; count++) {
        const size_t n = (size_t)first_input(rows.dataset, fm_rows_at(rows, place));
        require(n < QUERIES && seen[n]++ == 0 && place + n % 5 < rows.count);
        for (size_t row = 0; row <= n % 5; row++, place++) {
            assert_near(first_input(rows.dataset, fm_rows_at(rows, place)), (double)n, 0);
            assert_near(rows.dataset->weights[fm_rows_at(rows, place)], 1 + (double)row, 0);
        }
    }
    return count;
}

static const char *const PARTITIONS[] = {
    "'iid'",
    "'sequential'",
    "'dirichlet'",
    "'quantity'",
    "'label_shards'",
    "'classes'",
    "{'kind':'column','name':'site'}",
};

static void load_dealt_by(loaded *l, const char *partition)
{
    FM_OWNED(fm_buffer) keys = {0};
    fm_buffer_print(&keys, BY_COLUMNS "'test_share':0.2,'holdout':0.25,'partition':%s", partition);
    assert_ok(load(l, keys.data));
}

TEST(no_partition_holdout_or_test_share_splits_a_query)
{
    write_queries();
    FM_OWNED(loaded) l = {0};
    FM_OWNED(fm_buffer) scratch = {0};
    for (size_t i = 0; i < FM_COUNT(PARTITIONS); i++) {
        load_dealt_by(&l, PARTITIONS[i]);
        FM_OWNED(fm_partition) *partition = NULL;
        assert_ok(fm_partition_create(&partition, l.data, &l.settings, 4, 1, &check_error));

        size_t seen[QUERIES] = {0};
        size_t total =
            assert_whole_queries(seen, (fm_rows){&l.data->test, NULL, l.data->test.rows});
        assert_int_equal(total, 12);
        for (size_t node = 1; node <= 4; node++) {
            fm_share share;
            assert_ok(fm_partition_share(&share, &scratch, partition, node, &check_error));
            const size_t trained = assert_whole_queries(seen, share.train);
            const size_t held = assert_whole_queries(seen, share.holdout);
            assert_int_equal(held, (trained + held) / 4);
            total += trained + held;
        }
        assert_int_equal(total, QUERIES);
    }

    FM_OWNED(fm_partition) *partition = NULL;
    load_dealt_by(&l, "'sample'");
    assert_refused(fm_partition_create(&partition, l.data, &l.settings, 4, 1, &check_error),
                   "a query is never split");
}

TEST(limits_keep_whole_queries)
{
    write_queries();
    assert_loads(BY_COLUMNS "'limit':5", "0*1|1*1 1*2");
    assert_loads(BY_COLUMNS "'limit':6", "0*1|1*1 1*2|2*1 2*2 2*3");

    FM_OWNED(loaded) l = {0};
    for (size_t limit = 5; limit < 12; limit++) {
        size_t seen[QUERIES] = {0};
        FM_OWNED(fm_buffer) keys = {0};
        fm_buffer_print(&keys, BY_COLUMNS "'test_share':0.5,'test_limit':%zu", limit);
        assert_ok(load(&l, keys.data));
        assert_in_range(l.data->test.rows, limit - 4, limit);
        assert_whole_queries(seen, (fm_rows){&l.data->test, NULL, l.data->test.rows});
    }
}

static void spell_share(fm_buffer *text, const fm_partition *partition, size_t node)
{
    FM_OWNED(fm_buffer) scratch = {0};
    fm_share share;
    assert_ok(fm_partition_share(&share, &scratch, partition, node, &check_error));
    spell(text, share.train);
    fm_buffer_print(text, " and ");
    spell(text, share.holdout);
}

TEST(a_node_with_a_file_from_split_has_the_share_of_a_simulated_one)
{
    write_queries();
    FM_OWNED(loaded) l = {0};
    FM_OWNED(fm_partition) *dealt = NULL;
    fm_split_report report;
    load_dealt_by(&l, "'dirichlet'");
    assert_ok(fm_partition_create(&dealt, l.data, &l.settings, 4, 1, &check_error));
    assert_ok(
        fm_data_split(&report, (fm_split_request){l.data, &l.settings, 4, 1, "out"}, &check_error));

    for (size_t node = 1; node <= 4; node++) {
        FM_OWNED(fm_data) *own = NULL;
        FM_OWNED(fm_partition) *whole = NULL;
        const fm_phrase path = fm_phrase_of("out/node-%zu.npz", node);
        assert_ok(fm_data_load_own(&own, path.text, &l.settings, NULL, &check_error));
        assert_ok(fm_partition_create_whole(&whole, own, &l.settings, 1, &check_error));

        FM_OWNED(fm_buffer) simulated = {0};
        FM_OWNED(fm_buffer) deployed = {0};
        spell_share(&simulated, dealt, node);
        spell_share(&deployed, whole, node);
        assert_string_equal(deployed.data, simulated.data);
    }
}

TEST(a_schema_tells_ranking_from_regression_and_leaves_relevances_unscaled)
{
    write_queries();
    FM_OWNED(loaded) ranked = {0};
    FM_OWNED(loaded) regressed = {0};
    FM_OWNED(fm_partition) *partition = NULL;
    load_dealt_by(&ranked, "'iid'");
    assert_ok(load(&regressed, "'task':'regress','source':'t.csv','ignore':['q','w']"));
    assert_ok(fm_partition_create(&partition, ranked.data, &ranked.settings, 2, 1, &check_error));
    assert_ok(fm_survey_settle(ranked.data, partition, 2, true, &check_error));

    FM_OWNED(json_t) *run = fm_schema_write(ranked.data);
    FM_OWNED(json_t) *offered = fm_schema_write(regressed.data);
    fm_schema schema;
    assert_ok(fm_schema_read(&schema, run, &check_error));
    require(schema.ranking && schema.target.mean == 0 && schema.target.std == 1);
    assert_refused(fm_schema_admit(run, offered, false, &check_error), "another task");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(columns_give_weights_and_queries_and_are_no_inputs),
        sandboxed(lightgbms_files_load_as_they_are),
        sandboxed(each_site_has_queries_of_its_own_and_may_lack_weights),
        sandboxed(bad_weights_queries_and_relevances_are_refused_by_their_place),
        sandboxed(side_files_must_fit_their_rows),
        sandboxed(no_partition_holdout_or_test_share_splits_a_query),
        sandboxed(limits_keep_whole_queries),
        sandboxed(a_node_with_a_file_from_split_has_the_share_of_a_simulated_one),
        sandboxed(a_schema_tells_ranking_from_regression_and_leaves_relevances_unscaled),
        sandboxed(an_archive_has_weights_and_queries_or_their_sizes_for_each_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
