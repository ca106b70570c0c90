#include "algorithms/course.h"
#include "models/optimizer.h"
#include "tests/support/records.h"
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
    fm_work work = {r->setup,   FM_TASK_TRAIN,          .node = 1,
                    .round = 1, .state = &r->states[1], .stop = &r->stop};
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

/* FedProx's stragglers do a share of their work that is drawn evenly. */
TEST(a_straggler_stops_after_any_of_its_steps_alike)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_desk) desk = {0};
    rig_open(&r, SETTINGS " train.stragglers=0.3");
    fm_work work = open_work(&desk, &r);

    double shares[STEPS + 1] = {0};
    for (work.round = 1; work.round <= 10000; work.round++) {
        const size_t steps = fm_course_of_round(&work).task.steps;
        require(steps >= 1 && steps <= STEPS);
        shares[steps] += 1e-4;
    }
    for (size_t steps = 1; steps <= STEPS; steps++)
        assert_near(shares[steps], steps < STEPS ? 0.05 : 0.75, 0.015);
}

static double last_mix;

static void note_mix(const fm_task *task, const fm_lesson *lesson)
{
    (void)task;
    last_mix = lesson->labels.mixed;
    fm_loss_supervise(lesson->meme, lesson->labels, 1);
}

static double mix_of_first_step(fm_desk *desk, const fm_work *work)
{
    static const fm_algorithm spy = {.teach = note_mix};
    fm_course course = fm_course_of_round(work);
    course.algorithm = &spy;
    course.meme = &desk->meme;
    assert_ok(fm_course_run(&course, desk, 0, 1, &check_error));
    return last_mix;
}

/* The mean of min(x, 1 - x), integrated by hand over Beta(1/2, 1/2), Beta(1, 1) and Beta(2, 2). */
TEST(mixup_draws_its_share_from_the_beta_distribution)
{
    const double cases[][2] = {{0.5, 0.5 - 1 / M_PI}, {1, 0.25}, {2, 5.0 / 16}};
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(rig) r = {0};
        FM_OWNED(fm_desk) desk = {0};
        rig_open(&r, fm_phrase_of("algorithm=fedavg train.augment.mixup=%g", cases[i][0]).text);
        fm_work work = open_work(&desk, &r);

        double mean = 0;
        for (work.round = 1; work.round <= 2000; work.round++)
            mean += mix_of_first_step(&desk, &work) / 2000;
        assert_near(mean, cases[i][1], 0.012);
    }
}

/* Row n is of class n % 4, and a batch of 8 pairs it with row 7 - n. */
TEST(mixup_blends_the_rows_and_their_labels_by_one_share)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_desk) desk = {0};
    FM_OWNED(fm_batch) plain = {0};
    rig_open(&r, "algorithm=fedavg train.shuffle=false train.augment.mixup=4");
    const fm_work work = open_work(&desk, &r);
    assert_ok(fm_batch_open(&plain, r.setup, 8, &check_error));
    fm_batch_fill(&plain, work.share.train, 0, NULL, (fm_random){0});

    const double mix = mix_of_first_step(&desk, &work);
    const fm_output *output = &desk.meme.output;
    require(mix > 0.05);

    for (size_t row = 0; row < 8; row++) {
        for (size_t line = 0; line < 64 * plain.rows; line += plain.rows)
            assert_near(desk.batch.input[line + row],
                        (1 - mix) * plain.input[line + row] + mix * plain.input[line + 7 - row],
                        1e-6);
        for (size_t label = 0; label < 4; label++) {
            const double wanted = (1 - mix) * (label == row % 4) + mix * (label == (7 - row) % 4);
            assert_near(output->gradient[label * 8 + row],
                        (output->probabilities[label * 8 + row] - wanted) / 8, 1e-7);
        }
    }
}

/* An epoch is 3 batches, so rounds of 2 end inside epochs. */
TEST(rounds_of_steps_go_on_where_the_last_one_stopped)
{
    simulate("algorithm=local rounds=6 train.steps=2");
    simulate("algorithm=local rounds=1 train.steps=12");
    simulate("algorithm=local rounds=6 train.steps=2 train.shuffle=false");
    simulate("algorithm=local rounds=4 train.shuffle=false");
    assert_rows("SELECT group_concat(run_id) FROM state WHERE node = 1 AND part = 'model' "
                "GROUP BY data ORDER BY 1",
                "1,2 3,4");
}

/* At a rate of 0, the loss of a batch depends only on its rows. */
TEST(each_epoch_of_steps_has_every_row_once_and_in_a_new_order)
{
    simulate("algorithm=local lr.base=0 rounds=6 train.steps=1");
    assert_rows("SELECT samples FROM metrics WHERE node = 1 AND split = 'train'", "8 8 2 8 8 2");
    assert_rows("SELECT count(DISTINCT loss) FROM metrics WHERE node = 1 AND split = 'train'", "6");
    assert_near(query_number("SELECT sum(iif(round > 3, -1, 1) * loss * samples) FROM metrics "
                             "WHERE node = 1 AND split = 'train'"),
                0, 1e-4);
}

TEST(steps_do_not_go_with_epochs)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    assert_refused(load_experiment(&experiment, "train.steps=2 overrides=[{'nodes':[1],'train':"
                                                "{'epochs':3}}]"),
                   "overrides.0.train.steps: a round is either 2 steps or 3 epochs");
    assert_refused(load_experiment(&experiment, "train.steps=2 algorithm=fedrep"), "whole epochs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(training_that_stops_at_any_step_and_goes_on_gives_the_same_bits),
        rigged(training_gives_up_when_it_is_told_to_stop),
        rigged(a_straggler_stops_after_any_of_its_steps_alike),
        rigged(mixup_draws_its_share_from_the_beta_distribution),
        rigged(mixup_blends_the_rows_and_their_labels_by_one_share),
        rigged(rounds_of_steps_go_on_where_the_last_one_stopped),
        rigged(each_epoch_of_steps_has_every_row_once_and_in_a_new_order),
        rigged(steps_do_not_go_with_epochs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
