#include "algorithms/course.h"
#include "models/optimizer.h"
#include "tests/support/rig.h"

/* Node 1 trains its meme for 2 epochs of 18 rows, in batches of 8, 8 and 2. */
#define SETTINGS                                                                          \
    RANDOM_THROUGHOUT "nodes=4 nodes_per_round=4 overrides=[] data.partition=sequential " \
                      "algorithm=fedavg train.epochs=2 train.augment.mixup=1"

enum {
    STEPS = 6
};

static fm_work open_work(fm_desk *desk, rig *r)
{
    fm_error *error = &check_error;
    fm_work work = {r->setup, FM_TASK_TRAIN, .node = 1, .round = 1, .stop = &r->stop};
    assert_ok(fm_partition_share(&work.share, &r->rows, r->partition, 1, error));

    const fm_network *network = r->setup->global.network;
    const fm_part part = r->experiment->common.train.optimizer;
    const size_t slots = fm_optimizer_slots(part) * fm_network_bytes(network);
    assert_ok(
        fm_buffer_assign(&desk->meme_weights, fm_state_read(r->states, FM_STATE_MODEL), error));
    assert_ok(fm_buffer_zero(&desk->meme_state, slots, error));

    const fm_optimizer optimizer = {
        .part = part,
        .kernels = &r->setup->kernels,
        .weights = desk->meme_weights.data,
        .state = desk->meme_state.data,
        .size = network->size,
        .rate = 0.05,
    };
    assert_ok(fm_learner_open_to_train(&desk->meme, network, optimizer, 0, 8, error));
    return work;
}

static fm_status train(fm_desk *desk, const fm_work *work, size_t first, size_t end)
{
    fm_course course = fm_course_of_round(work);
    course.meme = &desk->meme;
    return fm_course_run(&course, desk, first, end, &check_error);
}

TEST(training_that_stops_at_any_step_and_goes_on_gives_the_same_bits)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_desk) unbroken = {0};
    rig_open(&r, SETTINGS);
    const fm_work whole = open_work(&unbroken, &r);
    const fm_buffer *wanted = &unbroken.meme_weights;
    assert_int_equal(fm_course_of_round(&whole).task.steps, STEPS);
    assert_ok(train(&unbroken, &whole, 0, STEPS));

    for (size_t pause = 0; pause < STEPS; pause++) {
        FM_OWNED(fm_desk) desk = {0};
        const fm_work work = open_work(&desk, &r);
        assert_ok(train(&desk, &work, 0, pause));
        assert_memory_not_equal(desk.meme_weights.data, wanted->data, wanted->size);

        /* Another node may use the desk meanwhile. */
        assert_ok(fm_buffer_zero(&desk.order, desk.order.size, &check_error));
        assert_ok(train(&desk, &work, pause, STEPS));
        assert_memory_equal(desk.meme_weights.data, wanted->data, wanted->size);
    }
}

TEST(training_gives_up_when_it_is_told_to_stop)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_desk) desk = {0};
    rig_open(&r, SETTINGS);
    const fm_work work = open_work(&desk, &r);

    r.stop = true;
    assert_status(train(&desk, &work, 0, STEPS), FM_STOPPED, "stopped");
    assert_int_equal(desk.meme.tally.rows, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(training_that_stops_at_any_step_and_goes_on_gives_the_same_bits),
        rigged(training_gives_up_when_it_is_told_to_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
