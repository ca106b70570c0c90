/* What is a node's own: rows that the aggregator has never seen, its local model, and its folder.
 */
#include "tests/deploy/fleet.h"

#include <stdio.h>
#include <sys/stat.h>

#define ON_NODES "data={'source':'nodes','holdout':0.25} "
#define CLASSES "SELECT json_extract(data, '$.classes') FROM runs"

/* Starts a node on 16 images of that side, which are in turn of two classes. */
static void start_holder(size_t node, size_t side, uint8_t first_class, uint8_t second_class)
{
    uint8_t labels[16];
    uint8_t pixels[16 * 8 * 8];
    for (size_t i = 0; i < sizeof labels; i++)
        labels[i] = i % 2 == 0 ? first_class : second_class;
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * 37);

    const fm_phrase folder = fm_phrase_of("rows-%zu", node);
    (void)mkdir(folder.text, 0777);
    write_idx(fm_phrase_of("%s/train-images-idx3-ubyte", folder.text).text,
              (const size_t[]){sizeof labels, side, side}, 3, pixels);
    write_idx(fm_phrase_of("%s/train-labels-idx1-ubyte", folder.text).text,
              (const size_t[]){sizeof labels}, 1, labels);
    start_node(node, fm_phrase_of("--data %s", folder.text).text);
}

static void open_on_nodes(const char *settings, const char *hub_flags)
{
    fleet_open(OVER_TCP, "");
    write_experiment(settings);
    start_hub(hub_flags);
}

TEST(classes_are_agreed_among_nodes_that_each_hold_some_also_across_a_restart)
{
    open_on_nodes(ON_NODES, "");
    start_holder(1, 8, 10, 7);
    start_holder(2, 8, 2, 2);
    await_event(1, "waiting: *");
    await_event(2, "waiting: *");

    kill_member(HUB);
    start_again(HUB);
    start_holder(3, 8, 7, 5);
    finish_fleet();
    assert_rows(CLASSES, "[\"2\",\"5\",\"7\",\"10\"]");
    assert_rows("SELECT participants FROM rounds", "3 3 3");
    assert_contains(output_of(fedmeme(0, "predict --state state-2 quarters --give probabilities")),
                    "2,5,7,10");
}

TEST(a_node_of_another_shape_or_with_a_late_class_is_told_why)
{
    open_on_nodes(ON_NODES ENDLESS, "--min-nodes 2");
    start_holder(1, 8, 0, 1);
    await_event(1, "waiting: *");
    start_holder(2, 6, 0, 1);
    await_failure(2, 2,
                  "*node-2 does not fit: *rows of 1x6x6, but the run takes 1x8x8*; the run has "
                  "that from node-1, *");

    start_holder(2, 8, 1, 2);
    await_round_of(2);
    start_holder(3, 8, 2, 3);
    await_failure(3, 2, "*node-3 does not fit: *the class \"3\", and the run does not*");
    await_event(HUB, "refused*node-3 does not fit*");

    start_holder(3, 8, 2, 2);
    await_round_of(3);
}

TEST(a_first_node_with_the_wrong_rows_binds_no_one_once_it_has_gone)
{
    open_on_nodes(ON_NODES, "");
    start_holder(1, 6, 8, 9);
    await_event(1, "waiting: *");
    stop_member(1);

    for (size_t node = 1; node <= NODES; node++)
        start_holder(node, 8, 0, 1);
    finish_fleet();
    assert_rows(CLASSES, "[\"0\",\"1\"]");
    assert_int_equal(count_events(HUB, "joined node-2: *"), 1);
}

TEST(a_lost_node_describes_its_data_again_when_it_is_back)
{
    open_on_nodes(ON_NODES "nodes=2 attendance.quorum=all", "--lease " BRIEF);
    start_holder(1, 8, 8, 9);
    await_event(1, "waiting: *");
    signal_member(1, SIGSTOP);
    await_records("SELECT status = 'lost' FROM nodes");

    start_holder(2, 8, 0, 1);
    signal_member(1, SIGCONT);
    finish_member(HUB, 0);
    assert_rows(CLASSES, "[\"0\",\"1\",\"8\",\"9\"]");
}

TEST(a_model_that_does_not_fit_the_nodes_rows_is_refused_without_false_advice)
{
    open_on_nodes(ON_NODES "model=lenet5", "--min-nodes 1");
    start_holder(1, 8, 0, 1);
    await_failure(HUB, 2, "model (lenet5, on rows of 1x8x8): *");
    assert_int_equal(count_events(HUB, "*the same command*"), 0);
}

TEST(a_node_chooses_its_local_model_and_cannot_change_it_within_a_run)
{
    fleet_open(OVER_TCP, ENDLESS);
    start_hub("--min-nodes 2");
    start_node(1, "--local-model mlp");
    start_node(2, "");
    await_round_of(2);
    stop_member(1);
    assert_contains(errors_of(fedmeme(0, "export --state state-1 -o own.safetensors")), "(mlp, ");
    assert_rows("SELECT config LIKE '%mlp%' FROM runs", "0");

    start_node(1, "");
    await_failure(1, 2, "state-1 holds another local model for this run; *");
    start_node(1, "--local-model mlp");
    await_event(1, "trained: *");
}

TEST(a_node_that_cannot_take_part_tells_the_aggregator_why)
{
    fleet_open(OVER_TCP, "");
    start_hub("");
    start_node(1, "--local-model lenet5");
    await_failure(1, 2, "local_model (lenet5, on rows of 1x8x8): *");
    await_event(HUB, "left node-1: node 1 has left: local_model *");
}

TEST(a_lost_state_folder_is_warned_of_on_both_sides)
{
    fleet_open(OVER_TLS, ENDLESS);
    start_hub("");
    start_nodes("");
    await_round_of(NODES);
    stop_member(2);
    require(rename("state-2", "lost") == 0);

    start_again(2);
    await_event(2, "anew: *starts without what it had learnt");
    await_event(HUB, "anew node-2: *what it had learnt by round * is lost");
    await_round_of(NODES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(classes_are_agreed_among_nodes_that_each_hold_some_also_across_a_restart),
        deployed(a_node_of_another_shape_or_with_a_late_class_is_told_why),
        deployed(a_first_node_with_the_wrong_rows_binds_no_one_once_it_has_gone),
        deployed(a_lost_node_describes_its_data_again_when_it_is_back),
        deployed(a_model_that_does_not_fit_the_nodes_rows_is_refused_without_false_advice),
        deployed(a_node_chooses_its_local_model_and_cannot_change_it_within_a_run),
        deployed(a_node_that_cannot_take_part_tells_the_aggregator_why),
        deployed(a_lost_state_folder_is_warned_of_on_both_sides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
