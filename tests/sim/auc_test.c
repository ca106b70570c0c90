/* The AUC of networks. What it should be is counted pair by pair, from what `predict` gives. */
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <stdlib.h>

/* Of two nodes with 200 rows each, the second holds out the rows from 300 on. */
#define TWO_CLASSES                                                                      \
    "nodes=2 algorithm=fedavg data={'source':'all.csv','test':'test.csv','holdout':0.5," \
    "'partition':'sequential'} "

enum {
    MOST_ROWS = 150 /* over two batches */
};

static bool is_ill(size_t row)
{
    return row % 10 + row * row * row % 17 > 17;
}

/* Rows repeat after 70, so some answers tie. */
static void write_table(const char *path, size_t first, size_t count)
{
    FM_OWNED(fm_buffer) table = {0};
    fm_buffer_print(&table, "a,b,y\n");
    for (size_t row = first; row < first + count; row++)
        fm_buffer_print(&table, "%zu,%zu,%d\n", row % 10, row % 7, is_ill(row));
    write_text(path, table.data);
}

static void write_tables(void)
{
    write_table("all.csv", 0, 400);
    write_table("test.csv", 400, MOST_ROWS);
}

static double share_of_ordered_pairs(size_t first, size_t count)
{
    double odds[MOST_ROWS];
    write_table("asked.csv", first, count);
    char *at = strchr(output_of(fedmeme(0, "predict model asked.csv --give scores")), '\n');
    for (size_t i = 0; i < count; i++) {
        const double well = strtod(at + 1, &at);
        odds[i] = strtod(at + 1, &at) - well;
    }

    double pairs = 0;
    double ordered = 0;
    for (size_t ill = 0; ill < count; ill++) {
        for (size_t well = 0; well < count; well++) {
            if (!is_ill(first + ill) || is_ill(first + well))
                continue;
            pairs++;
            ordered += (odds[ill] > odds[well]) + 0.5 * (odds[ill] == odds[well]);
        }
    }
    return ordered / pairs;
}

TEST(two_classes_have_an_auc_on_the_test_set_and_the_holdouts)
{
    write_tables();
    simulate(TWO_CLASSES);
    fedmeme(0, "export 1 -o model");

    const double tested = query_number("SELECT global_auc FROM runs");
    FM_OWNED(json_t) *result = json_of(fedmeme(0, "eval model test.csv --json"));
    assert_near(tested, share_of_ordered_pairs(400, MOST_ROWS), 1e-15);
    assert_near(tested, fm_json_real(result, "auc"), 1e-15);
    assert_near(query_number("SELECT auc FROM own WHERE node = 2 AND round = 3"),
                share_of_ordered_pairs(300, 100), 1e-15);
    assert_rows("SELECT count(auc) FROM metrics WHERE split = 'train'", "0");
}

TEST(it_is_the_same_on_any_number_of_threads)
{
    write_tables();
    for (size_t threads = 1; threads <= 3; threads++)
        assert_ok(simulate_with((fm_sim_options){.run.threads = threads},
                                TWO_CLASSES "algorithm=fml eval.node_test=true"));
    assert_rows("SELECT DISTINCT count(auc), count(DISTINCT auc) FROM metrics "
                "WHERE split != 'train' GROUP BY round, node, model, split",
                "3|1");
}

TEST(the_best_round_and_the_rate_can_go_by_it)
{
    write_tables();
    simulate(TWO_CLASSES "rounds=12 lr.base=2 eval.metric=auc "
                         "lr.decay={'kind':'plateau','on':'test','patience':1}");
    assert_near(query_number("SELECT round FROM best WHERE node = 0"),
                query_number("SELECT round FROM curves ORDER BY global_auc DESC, round LIMIT 1"),
                0);
    assert_rows("SELECT min(lr) < max(lr) FROM metrics", "1");
}

TEST(more_classes_have_none)
{
    simulate("");
    assert_rows("SELECT count(auc) FROM metrics", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(two_classes_have_an_auc_on_the_test_set_and_the_holdouts),
        rigged(it_is_the_same_on_any_number_of_threads),
        rigged(the_best_round_and_the_rate_can_go_by_it),
        rigged(more_classes_have_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
