/* How a table is dealt to nodes, and how it is encoded by what they hold. */
#include "data/schema.h"
#include "data/survey.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <sys/stat.h>

/*
 * With site c held out, x is 2, 4, 4, 4, 5, 5, 7 and 9: mean 5, and standard deviation 2. Of y
 * there are four 10s, a 20 and four 30s: mean 20, and variance 800 / 9.
 */
static const char SITES[] = "site,x,flat,tint,y\n"
                            "b,2,3,red,10\n"
                            "a,4,3,blue,10\n"
                            "c,100,4,green,1000\n"
                            "b,4,3,,30\n"
                            "b,,3,red,20\n"
                            "a,4,3,red,30\n"
                            "b,5,3,red,10\n"
                            "b,5,3,amber,30\n"
                            "a,7,3,red,10\n"
                            "b,9,3,red,30\n";

#define BY_SITE \
    "'source':'t.csv','holdout':0,'partition':{'kind':'column','name':'site','test':'c'}"

typedef struct dealt {
    fm_arena arena;
    fm_data_settings settings;
    fm_data *data;
    fm_partition *partition;
    size_t nodes;
} dealt;

static void dealt_cleanup(dealt *d)
{
    fm_partition_destroy(d->partition);
    fm_data_destroy(d->data);
    fm_arena_cleanup(&d->arena);
}

static fm_status deal(dealt *d, size_t nodes, const char *keys)
{
    dealt_cleanup(d);
    *d = (dealt){.nodes = nodes};

    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "{%s}", keys);
    assert_ok(specimen_options(&d->settings, fm_data_options, &d->arena, text.data));
    FM_TRY(fm_data_load(&d->data, &d->settings, &check_error));
    return fm_partition_create(&d->partition, d->data, &d->settings, nodes, 1, &check_error);
}

static void settle(dealt *d)
{
    FM_OWNED(json_t) *schema = fm_schema_write(d->data);
    FM_OWNED(fm_survey) *survey = NULL;
    assert_ok(fm_survey_create(&survey, schema, &check_error));
    assert_ok(fm_survey_add_nodes(survey, d->partition, d->nodes, &check_error));
    assert_ok(fm_survey_conclude(schema, survey, d->settings.standardize, &check_error));
    assert_ok(fm_data_relabel(d->data, schema, &check_error));
}

static const float *row_of(const fm_dataset *dataset, size_t row)
{
    return (const float *)dataset->values + row * dataset->columns->count;
}

/* As numbers with a space before each. */
static void assert_encodes(const fm_dataset *dataset, size_t row, const char *wanted)
{
    float input[8];
    FM_OWNED(fm_buffer) text = {0};
    require(fm_columns_width(dataset->columns) <= FM_COUNT(input));
    fm_columns_encode(input, dataset->columns, row_of(dataset, row));
    for (size_t i = 0; i < fm_columns_width(dataset->columns); i++)
        fm_buffer_print(&text, " %g", input[i]);
    assert_string_equal(fm_buffer_text(&text), wanted);
}

/* Of the first column, where it has a value. */
static double sum_of(fm_rows rows)
{
    double sum = 0;
    for (size_t place = 0; place < rows.count; place++)
        sum += fmax(*row_of(rows.dataset, fm_rows_at(rows, place)), 0);
    return sum;
}

static double sum_at(const dealt *d, size_t node)
{
    FM_OWNED(fm_buffer) scratch = {0};
    fm_share share;
    assert_ok(fm_partition_share(&share, &scratch, d->partition, node, &check_error));
    return sum_of(share.train) + sum_of(share.holdout);
}

static double sum_of_test(const dealt *d)
{
    return sum_of((fm_rows){&d->data->test, NULL, d->data->test.rows});
}

TEST(rows_are_encoded_by_the_training_rows_of_all_nodes)
{
    FM_OWNED(dealt) d = {0};
    write_text("t.csv", SITES);
    assert_ok(deal(&d, 2, BY_SITE ",'task':'regress'"));
    settle(&d);

    /* x, flat, and then amber, blue and red. No node has green. */
    assert_encodes(&d.data->train, 0, " -1.5 0 0 0 1");
    assert_encodes(&d.data->train, 1, " -0.5 0 0 1 0");
    assert_encodes(&d.data->train, 2, " -0.5 0 0 0 0");
    assert_encodes(&d.data->train, 3, " 0 0 0 0 1");
    assert_encodes(&d.data->test, 0, " 47.5 1 0 0 0");
    assert_near(d.data->target.mean, 20, 1e-12);
    assert_near(d.data->target.std, sqrt(800.0 / 9), 1e-12);

    assert_ok(deal(&d, 2, BY_SITE ",'task':'regress','standardize':false"));
    settle(&d);
    assert_encodes(&d.data->train, 0, " 2 3 0 0 1");
    assert_near(d.data->target.mean, 20, 1e-12);
}

TEST(a_holdout_has_no_part_in_the_statistics_and_a_large_mean_does_no_harm)
{
    FM_OWNED(dealt) d = {0};
    write_text("t.csv", "x,y\n16000001,a\n0,b\n16000003,a\n0,b");
    assert_ok(
        deal(&d, 2, "'source':'t.csv','test_share':0,'holdout':0.5,'partition':'sequential'"));
    settle(&d);
    assert_encodes(&d.data->train, 0, " -1");
    assert_encodes(&d.data->train, 2, " 1");
}

static fm_status add_words(fm_survey *survey, const char *words)
{
    FM_OWNED(json_t) *written = specimen_json(words);
    return fm_survey_add_written(survey, written, &check_error);
}

TEST(a_node_tells_three_numbers_a_column_and_only_the_categories_that_it_trains_on)
{
    FM_OWNED(dealt) d = {0};
    write_text("t.csv", SITES);
    assert_ok(deal(&d, 2, BY_SITE));

    FM_OWNED(json_t) *schema = fm_schema_write(d.data);
    FM_OWNED(json_t) *bare = specimen_json("{'name': 'tint', 'categories': []}");
    assert_true(json_equal(json_array_get(json_object_get(schema, "columns"), 2), bare));

    FM_OWNED(fm_survey) *survey = NULL;
    assert_ok(fm_survey_create(&survey, schema, &check_error));
    assert_ok(fm_survey_add_rows(survey, (fm_rows){&d.data->train, NULL, 2}, &check_error));
    assert_ok(add_words(survey, "[[2, 7, 8], [0, 0, 0], ['pink', 'red'], [0, 0, 0]]"));

    /* 2 and 4 of its own, and 5 and 9. */
    FM_OWNED(json_t) *written = fm_survey_write(survey);
    FM_OWNED(json_t) *wanted = specimen_json(
        "[[4.0, 5.0, 26.0], [2.0, 3.0, 0.0], ['red', 'blue', 'pink'], [0.0, 0.0, 0.0]]");
    assert_true(json_equal(written, wanted));

    assert_refused(add_words(survey, "[[2, 7, 8]]"), "damaged");
    assert_refused(add_words(survey, "[[2, 7, -1], [0, 0, 0], [], [0, 0, 0]]"), "damaged");
    assert_refused(add_words(survey, "[[2, 7, 8], [0, 0, 0], [1], [0, 0, 0]]"), "must be a text");
}

TEST(a_column_deals_the_rows_and_one_value_may_be_the_test_set)
{
    FM_OWNED(dealt) d = {0};
    write_text("t.csv", SITES);
    assert_ok(deal(&d, 2, BY_SITE));
    assert_near(sum_at(&d, 1), 15, 0);
    assert_near(sum_at(&d, 2), 25, 0);
    assert_near(sum_of_test(&d), 100, 0);

    assert_ok(
        deal(&d, 2, "'source':'t.csv','test_share':0,'partition':{'kind':'column','name':1}"));
    assert_near(sum_at(&d, 1), 115, 0);

    assert_refused(deal(&d, 3, BY_SITE), "2 sites, which is too few for 3 nodes");
    assert_refused(deal(&d, 2, BY_SITE ",'test':'t.csv'"), "there is a test set already");
    assert_refused(
        deal(&d, 2, "'source':'t.csv','partition':{'kind':'column','name':'site','test':'cc'}"),
        "unknown site \"cc\"; did you mean \"c\"?");
    assert_refused(deal(&d, 2, "'source':'t.csv','partition':{'kind':'column','name':'tint'}"),
                   "line 5, column \"tint\": the site is empty");
}

#define ONLY(sites)                                                                               \
    "'source':'t.csv','holdout':0,'partition':{'kind':'column','name':1,'test':'c','only':" sites \
    "}"

TEST(only_the_named_sites_are_trained_on)
{
    FM_OWNED(dealt) d = {0};
    write_text("t.csv", SITES);
    assert_ok(deal(&d, 1, ONLY("'b'")));
    assert_int_equal(d.data->train.rows, 6);
    assert_near(sum_at(&d, 1), 25, 0);
    assert_near(sum_of_test(&d), 100, 0);

    assert_ok(deal(&d, 2, ONLY("['b','a']")));
    assert_near(sum_at(&d, 1), 15, 0);
    assert_near(sum_at(&d, 2), 25, 0);

    assert_refused(deal(&d, 1, ONLY("['a','bb']")), "only: unknown site \"bb\"");
    assert_refused(deal(&d, 1, ONLY("'c'")), "the site \"c\" has no training rows");
}

TEST(files_deal_the_rows_and_one_may_be_the_test_set)
{
    require(mkdir("sites", 0777) == 0);
    write_text("sites/10.csv", "x,tint,y\n1,red,a\n2,red,b");
    write_text("sites/9.tsv.gz", "y\tTint\tx\nc\tblue\t4");
    write_text("sites/far.csv", "tint;x;y\npink;8,5;a");

    FM_OWNED(dealt) d = {0};
    assert_ok(
        deal(&d, 2, "'source':'sites','holdout':0,'partition':{'kind':'files','test':'far'}"));
    assert_near(sum_at(&d, 1), 4, 0);
    assert_near(sum_at(&d, 2), 3, 0);
    assert_near(sum_of_test(&d), 8.5, 0);
    assert_int_equal(d.data->classes, 3);

    write_text("sites/near.csv", "x,y\n1,a");
    assert_refused(deal(&d, 2, "'source':'sites','partition':'files'"),
                   "sites/near.csv, line 1: there is no column \"tint\"");
}

TEST(a_share_is_the_test_set_where_there_is_no_other)
{
    /* Powers of two, so that a sum tells which rows are in it. */
    FM_OWNED(fm_buffer) text = {0};
    for (int i = 0; i < 20; i++)
        fm_buffer_print(&text, "%d,%d\n", 1 << i, i % 2);
    write_text("t.csv", text.data);

    FM_OWNED(dealt) d = {0};
    assert_ok(deal(&d, 1, "'source':'t.csv'"));
    assert_int_equal(__builtin_popcount((unsigned)sum_of_test(&d)), 4);
    assert_near(sum_at(&d, 1) + sum_of_test(&d), (1 << 20) - 1, 0);
    assert_true(sum_of_test(&d) != 15 && sum_of_test(&d) != 15 << 16);

    assert_ok(deal(&d, 1, "'source':'t.csv','test_share':0.5"));
    assert_int_equal(d.data->test.rows, 10);
    assert_ok(deal(&d, 1, "'source':'t.csv','test':'t.csv'"));
    assert_int_equal(d.data->train.rows, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(rows_are_encoded_by_the_training_rows_of_all_nodes),
        sandboxed(a_holdout_has_no_part_in_the_statistics_and_a_large_mean_does_no_harm),
        sandboxed(a_node_tells_three_numbers_a_column_and_only_the_categories_that_it_trains_on),
        sandboxed(a_column_deals_the_rows_and_one_value_may_be_the_test_set),
        sandboxed(only_the_named_sites_are_trained_on),
        sandboxed(files_deal_the_rows_and_one_may_be_the_test_set),
        sandboxed(a_share_is_the_test_set_where_there_is_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
