/* A round of trees, exchange by exchange, among nodes that forget, leave and talk nonsense. */
#include "algorithms/boost/question.h"
#include "tests/support/orchard.h"

#include <string.h>

static const char *const learners[] = {"algorithm.learner=data", "algorithm.learner=feature",
                                       "algorithm={'learner':'voting','top_k':1}"};

/* Sees each task, and may deal with it in the node's place. */
typedef bool meddler(rig *r, fm_message task, size_t number);

static const fm_round_report *play_round(rig *r, meddler *meddle, size_t *tasks)
{
    const fm_round_report *report;
    while (!(report = rig_advance(r)))
        for (fm_message task; fm_aggregator_take_task(&task, r->aggregator, (fm_node_range){1, 4});)
            if (!meddle(r, task, (*tasks)++))
                rig_deliver(r, rig_perform(r, task));
    return report;
}

static fm_grove grove_of(const rig *r)
{
    fm_grove grove;
    assert_ok(fm_grove_open(&grove, fm_state_read(&r->states[0], FM_STATE_MODEL), &check_error));
    return grove;
}

static bool forget_now_and_then(rig *r, fm_message task, size_t number)
{
    /* Not when it is asked again, which the count of its news tells. */
    fm_reader news = {.rest = task.payload};
    fm_get_bytes(&news, sizeof(fm_version));
    if (number % 7 == 3 && fm_get_u64(&news) == 0)
        fm_state_cleanup(&r->states[task.to]);
    return false;
}

TEST(nodes_that_forget_all_at_any_moment_change_no_tree)
{
    for (size_t i = 0; i < FM_COUNT(learners); i++) {
        FM_OWNED(rig) plain = {0};
        FM_OWNED(rig) forgetful = {0};
        const fm_phrase settings =
            fm_phrase_of("%s model.subsample=0.8 model.subsample_freq=1", learners[i]);
        rig_open(&plain, settings.text);
        rig_open(&forgetful, settings.text);

        for (size_t round = 0, tasks = 0; round < 3; round++) {
            const size_t bytes = rig_finish_round(&plain)->bytes_down;
            const fm_round_report *report = play_round(&forgetful, forget_now_and_then, &tasks);
            assert_true(report->bytes_down > bytes);
            assert_int_equal(report->participants, 4);
            assert_int_equal(report->rejection_count, 0);
        }
        assert_string_equal(rig_hash(&plain).hex, rig_hash(&forgetful).hex);
    }
}

static bool is_third_split_of_node_2(fm_message task)
{
    fm_order_head head;
    fm_reader reader = {.rest = task.payload};
    fm_get_bytes(&reader, sizeof(fm_version));
    fm_get_bytes(&reader, fm_get_u64(&reader));
    FM_GET(&reader, head);
    return task.to == 2 && task.task >= FM_ASK_HISTOGRAMS && head.output == 1 && head.count == 2;
}

static bool cut_one_answer_short(rig *r, fm_message task, size_t number)
{
    (void)number;
    if (!is_third_split_of_node_2(task))
        return false;

    fm_message update = rig_perform(r, task);
    update.payload.size--;
    rig_deliver(r, update);
    return true;
}

TEST(a_tree_starts_again_without_a_node_that_is_lost_while_it_grows)
{
    for (size_t i = 0; i < FM_COUNT(learners); i++) {
        FM_OWNED(rig) r = {0};
        rig_open(&r, fm_phrase_of("%s attendance.quorum=2", learners[i]).text);

        const fm_round_report *report = play_round(&r, cut_one_answer_short, &(size_t){0});
        assert_int_equal(report->participants, 3);
        assert_int_equal(report->rejection_count, 1);
        assert_contains(report->rejections->reason, "misshapen");
        rig_finish_round(&r);

        const size_t lost = i == 1 ? 0 : fm_partition_size(r.partition, 2).train;
        const fm_grove grove = grove_of(&r);
        size_t at = grove.trees_at;
        for (size_t tree = 0; tree < 6; tree++) {
            const fm_stem *stem = fm_grove_next(&grove, &at);
            const fm_bud *sides = fm_stem_branchings(stem)->sides;
            assert_int_equal(stem->root.rows, ORCHARD_ROWS - (tree == 1 || tree == 2 ? lost : 0));
            assert_int_equal(sides[0].rows + sides[1].rows, stem->root.rows);
        }
    }
}

TEST(a_round_that_is_skipped_leaves_no_trees)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, "attendance={'quorum':4,'if_short':'skip'}");
    rig_finish_round(&r);
    assert_int_equal(play_round(&r, cut_one_answer_short, &(size_t){0})->participants, 0);
    assert_int_equal(grove_of(&r).trees, 3);
    rig_finish_round(&r);

    FM_OWNED(rig) unbroken = {0};
    rig_open(&unbroken, "");
    rig_finish_round(&unbroken);
    rig_finish_round(&unbroken);
    assert_string_equal(rig_hash(&r).hex, rig_hash(&unbroken).hex);
}

static fm_bytes garbled(fm_buffer *copy, fm_bytes bytes, size_t number)
{
    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, number);
    assert_ok(fm_buffer_assign(copy, bytes, &check_error));
    for (size_t i = 0; i < 3; i++)
        ((uint8_t *)
             copy->data)[fm_random_below(&random, fm_min(bytes.size, (size_t)64 << 4 * i))] ^=
            (uint8_t)(1 << fm_random_below(&random, 8));
    return fm_buffer_bytes(copy);
}

/* A failure spoils the state, and a host would drop it. */
static bool try_a_garbled_task_first(rig *r, fm_message task, size_t number)
{
    FM_OWNED(fm_buffer) copy = {0};
    fm_message update;
    const fm_message sound = task;
    rig_deliver(r, rig_perform(r, sound));

    task.payload = garbled(&copy, task.payload, number);
    const fm_status status = rig_step(&update, r, &task);
    require(status == FM_OK || status == FM_INVALID);
    fm_state_cleanup(&r->states[task.to]);
    return true;
}

TEST(a_garbled_task_is_answered_or_refused)
{
    for (size_t i = 0, tasks = 0; i < FM_COUNT(learners); i++) {
        FM_OWNED(rig) r = {0};
        rig_open(&r, learners[i]);
        play_round(&r, try_a_garbled_task_first, &tasks);
        assert_int_equal(grove_of(&r).trees, 3);
    }
}

TEST(garbled_answers_never_leave_damaged_trees)
{
    size_t rejected = 0;
    for (size_t trial = 0; trial < 150; trial++) {
        FM_OWNED(rig) r = {0};
        FM_OWNED(fm_buffer) copy = {0};
        rig_open(&r, fm_phrase_of("%s attendance.quorum=1", learners[trial % 3]).text);

        const fm_round_report *report = NULL;
        for (size_t exchange = 0;
             fm_aggregator_advance(&report, r.aggregator, 0, &check_error) == FM_OK && !report;
             exchange++) {
            for (fm_message task;
                 fm_aggregator_take_task(&task, r.aggregator, (fm_node_range){1, 4});) {
                fm_message update = rig_perform(&r, task);
                if (task.to == 1 && exchange >= trial / 3 % 12)
                    update.payload = garbled(&copy, update.payload, trial * 100 + exchange);
                rig_deliver(&r, update);
            }
        }
        rejected += report && report->rejection_count > 0;
        assert_true(grove_of(&r).trees <= 3);
    }
    assert_true(rejected > 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        wooded(nodes_that_forget_all_at_any_moment_change_no_tree),
        wooded(a_tree_starts_again_without_a_node_that_is_lost_while_it_grows),
        wooded(a_round_that_is_skipped_leaves_no_trees),
        wooded(a_garbled_task_is_answered_or_refused),
        wooded(garbled_answers_never_leave_damaged_trees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
