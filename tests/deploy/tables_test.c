/* Nodes that each hold a CSV file agree on how to encode it, and get the simulator's model. */
#include "tests/deploy/likeness.h"

#define TABLE                                                                                      \
    "data={'source':'all.csv','test':'test.csv','partition':'sequential','holdout':0.25,'ignore':" \
    "['id']} "
#define ON_NODES "data={'source':'nodes','partition':'sequential','holdout':0.25,'ignore':['id']} "
#define REGRESS "data.task=regress "

enum {
    ROWS = 24 /* of each node */
};

/* Each node has its own range of x, a tint of its own, and only some of the labels. */
static void add_rows(fm_buffer *text, size_t node, bool european)
{
    const char gap = european ? ';' : ',';
    const char *const tints[] = {"grey", "",
                                 (const char *[]){"pink", "red", "blue", "amber"}[node]};
    for (size_t i = 0; i < ROWS; i++)
        fm_buffer_print(text, "p%zu%c%zu%c%zu5%c%s%c%zu\n", node * ROWS + i, gap, node * 10 + i % 7,
                        european ? ',' : '.', i % 10, gap, tints[i % 3], gap,
                        10 * (node % 3 + i % 2));
}

/* Node 2 saves as a German spreadsheet does, and the test set is node 0. */
static void write_tables(void)
{
    FM_OWNED(fm_buffer) all = {0};
    fm_buffer_print(&all, "id,x,tint,dose\n");
    for (size_t node = 0; node <= NODES; node++) {
        FM_OWNED(fm_buffer) own = {0};
        fm_buffer_print(&own, node == 2 ? "Ward 2\r\nid;x;tint;dose\r\n" : "id,x,tint,dose\n");
        add_rows(&own, node, node == 2);
        write_text(node == 0 ? "test.csv" : fm_phrase_of("%zu.csv", node).text, own.data);
        if (node > 0)
            add_rows(&all, node, false);
    }
    write_text("all.csv", all.data);
}

static void start_holder(size_t node)
{
    start_node(node, fm_phrase_of("--data %zu.csv", node).text);
}

static void open_with(const char *settings)
{
    write_tables();
    fleet_open(OVER_TCP, "");
    write_experiment(settings);
    start_hub("");
}

/* In another order than that of their numbers, in which their statistics are merged. */
static void run_holders(void)
{
    start_holder(3);
    await_event(3, "waiting: *");
    start_holder(2);
    start_holder(1);
    finish_fleet();
}

TEST(classification_from_csv_files_gives_the_simulators_result)
{
    open_with(TABLE);
    run_holders();
    assert_like_simulation();
    assert_like_local_models("");
}

TEST(a_network_of_two_classes_has_the_simulators_auc)
{
    FM_OWNED(fm_buffer) all = {0};
    fm_buffer_print(&all, "id,x,ill\n");
    for (size_t node = 0; node <= NODES; node++) {
        FM_OWNED(fm_buffer) own = {0};
        fm_buffer_print(&own, "id,x,ill\n");
        for (size_t i = node * ROWS; i < (node + 1) * ROWS; i++) {
            const fm_phrase row = fm_phrase_of("p%zu,%zu,%zu\n", i, i % 7 + i % 2, i % 2);
            fm_buffer_print(&own, "%s", row.text);
            fm_buffer_print(&all, "%s", node > 0 ? row.text : "");
        }
        write_text(node == 0 ? "test.csv" : fm_phrase_of("%zu.csv", node).text, own.data);
    }
    write_text("all.csv", all.data);

    fleet_open(OVER_TCP, "");
    write_experiment(TABLE "eval.metric=auc ");
    start_hub("");
    run_holders();
    assert_like_simulation();
    assert_rows("SELECT count(global_auc), count(local_auc) FROM runs", "2|2");
}

TEST(regression_with_rows_only_on_nodes_gives_the_simulators_model)
{
    open_with(ON_NODES REGRESS);
    run_holders();

    write_experiment(TABLE REGRESS);
    fedmeme(0, "sim fleet.json");
    assert_rows(
        "SELECT count(*), count(DISTINCT model_sha256), count(DISTINCT local_rmse) FROM runs",
        "2|1|1");
    assert_rows("SELECT json_extract(data, '$.columns[1].categories') FROM runs WHERE id = 1",
                "[\"amber\",\"blue\",\"grey\",\"red\"]");
    assert_contains(output_of(fedmeme(0, "eval --state state-2 2.csv")), " on 24 rows.");
}

TEST(the_files_of_a_split_give_the_simulators_result)
{
    write_tables();
    fleet_open(OVER_TCP, TABLE REGRESS "data.partition=iid");
    start_hub("");
    start_nodes("");
    finish_fleet();
    assert_like_simulation();
}

TEST(a_node_reads_the_runs_label_and_not_the_column_that_deals_rows)
{
    open_with(ON_NODES "nodes=2 data.partition={'kind':'column','name':'site'}");
    write_text("1.csv", "id,x,dose,site\na,1,5,north\nb,2,7,north\n");
    start_holder(1);
    await_event(1, "waiting: *");

    write_text("2.csv", "id,x,ward\na,1,5\nb,2,7\n");
    start_holder(2);
    await_failure(2, 2, "*another label column than the run's, \"dose\"*");
    write_text("2.csv", "id,x,dose\na,1,5\nb,2,7\n");
    start_holder(2);
    finish_member(HUB, 0);
    assert_rows(
        "SELECT json_array_length(data, '$.columns'), json_extract(data, '$.label') FROM runs",
        "1|dose");
}

TEST(a_node_with_more_columns_takes_the_label_that_the_aggregator_has)
{
    open_with(ON_NODES "nodes=1 data.test=test.csv data.classes=[0,10]");
    write_text("1.csv", "dose,tint,x,ward\n0,red,1,7\n10,red,2,8\n");
    start_holder(1);
    finish_member(HUB, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(classification_from_csv_files_gives_the_simulators_result),
        deployed(a_network_of_two_classes_has_the_simulators_auc),
        deployed(regression_with_rows_only_on_nodes_gives_the_simulators_model),
        deployed(the_files_of_a_split_give_the_simulators_result),
        deployed(a_node_reads_the_runs_label_and_not_the_column_that_deals_rows),
        deployed(a_node_with_more_columns_takes_the_label_that_the_aggregator_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
