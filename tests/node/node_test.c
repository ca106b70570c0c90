#include "node/memo.h"
#include "tests/support/rig.h"

static fm_message first_task(rig *r, const char *settings)
{
    rig_open(r, settings);
    rig_advance(r);
    return rig_take(r, 2);
}

TEST(an_update_answers_its_task)
{
    FM_OWNED(rig) r = {0};
    const fm_message task = first_task(&r, "");
    const fm_message update = rig_perform(&r, task);

    assert_int_equal(update.type, FM_MESSAGE_UPDATE);
    assert_int_equal(update.from, 2);
    assert_memory_equal(&update.key, &task.key, sizeof task.key);
    assert_int_equal(update.payload.size, task.payload.size);
    assert_memory_not_equal(update.payload.data, task.payload.data, task.payload.size);
}

TEST(a_node_trains_at_the_rate_in_its_task)
{
    FM_OWNED(rig) r = {0};
    fm_message task = first_task(&r, "");
    task.rate = 0;
    assert_memory_equal(rig_perform(&r, task).payload.data, task.payload.data, task.payload.size);
}

TEST(an_override_scales_that_rate)
{
    FM_OWNED(rig) r = {0};
    const fm_message task = first_task(&r, "overrides=[{'nodes':[2],'train':{'lr_scale':0.5}}]");
    assert_near(rig_perform(&r, task).rate, 0.025, 0);
    assert_near(rig_perform(&r, rig_take(&r, 1)).rate, 0.05, 0);
}

TEST(a_node_does_not_train_twice_for_one_round)
{
    FM_OWNED(rig) r = {0};
    const fm_message task = first_task(&r, "");
    fm_message update = rig_perform(&r, task);
    assert_failed(rig_step(&update, &r, &task), "round 1, after round 1");
}

TEST(a_task_that_makes_no_sense_fails)
{
    FM_OWNED(rig) r = {0};
    fm_message update;
    fm_message task = first_task(&r, "");

    task.payload.size -= 4;
    assert_failed(rig_step(&update, &r, &task), "1084 bytes, not 1088");

    fm_state_cleanup(&r.states[task.to]);
    task.task = 99;
    assert_failed(rig_step(&update, &r, &task), "no task of kind 99");
}

TEST(a_node_reports_that_its_local_model_has_diverged)
{
    FM_OWNED(rig) r = {0};
    fm_message task = first_task(&r, "algorithm=local");
    task.rate = 1e30;

    const fm_message update = rig_perform(&r, task);
    assert_string_equal(update.fault.tensor, "1.weight");
    assert_contains(update.fault.reason, "local model");
}

TEST(state_is_made_on_first_use_and_only_where_there_is_any)
{
    FM_OWNED(rig) fml = {0};
    FM_OWNED(rig) fedavg = {0};
    rig_perform(&fml, first_task(&fml, ""));
    rig_perform(&fedavg, first_task(&fedavg, "algorithm=fedavg"));

    assert_int_equal(fm_state_read(&fml.states[2], FM_STATE_MODEL).size, 1088);
    assert_int_equal(fml.states[1].count, 0);
    assert_int_equal(fedavg.states[2].count, 0);
}

TEST(a_node_with_two_threads_gives_the_same_bits)
{
    FM_OWNED(fm_pool) *pool = NULL;
    assert_ok(fm_pool_create(&pool, 2, &check_error));
    FM_OWNED(rig) one = {0};
    FM_OWNED(rig) two = {.node_pool = pool};
    rig_open(&one, RANDOM_THROUGHOUT);
    rig_open(&two, RANDOM_THROUGHOUT);
    for (int round = 0; round < 3; round++) {
        rig_finish_round(&one);
        rig_finish_round(&two);
    }

    for (size_t node = 0; node <= 8; node++) {
        const fm_bytes wanted = fm_state_read(&one.states[node], FM_STATE_MODEL);
        const fm_bytes model = fm_state_read(&two.states[node], FM_STATE_MODEL);
        assert_int_equal(model.size, wanted.size);
        assert_memory_equal(model.data, wanted.data, wanted.size);
    }
}

static void remember(fm_state *memos, size_t round, size_t exchange, const char *letter)
{
    const fm_message update = {FM_MESSAGE_UPDATE, .key = {1, round, exchange, 9},
                               .payload = {letter, 1}};
    assert_ok(fm_memo_add(memos, &update, &check_error));
}

/* The letters that it has for the round's first three exchanges. */
static fm_phrase recalled(const fm_state *memos, size_t round, uint64_t basis)
{
    fm_phrase letters = {"---"};
    fm_message update;
    for (size_t exchange = 0; exchange < 3; exchange++)
        if (fm_memo_recall(&update, memos, (fm_task_key){2, round, exchange, basis}))
            letters.text[exchange] = *(const char *)update.payload.data;
    return letters;
}

TEST(memos_hold_the_latest_round_whatever_the_offer_but_only_for_the_same_payload)
{
    FM_OWNED(fm_state) memos = {0};
    assert_string_equal(recalled(&memos, 1, 9).text, "---");
    remember(&memos, 1, 0, "a");
    remember(&memos, 1, 2, "c");
    assert_string_equal(recalled(&memos, 1, 9).text, "a-c");
    assert_string_equal(recalled(&memos, 1, 8).text, "---");

    remember(&memos, 2, 1, "e");
    assert_string_equal(recalled(&memos, 1, 9).text, "---");
    assert_string_equal(recalled(&memos, 2, 9).text, "-e-");
}

TEST(the_last_training_outlasts_the_evaluations_of_later_rounds)
{
    FM_OWNED(fm_state) memos = {0};
    fm_message training = {FM_MESSAGE_UPDATE, .key = {1, 1, 0, 9}, .task = FM_TASK_TRAIN,
                           .payload = {"t", 1}};
    assert_ok(fm_memo_add(&memos, &training, &check_error));
    remember(&memos, 4, 1, "e");
    remember(&memos, 6, 1, "f");
    assert_string_equal(recalled(&memos, 1, 9).text, "t--");
    assert_string_equal(recalled(&memos, 4, 9).text, "---");

    training.key.round = 7;
    assert_ok(fm_memo_add(&memos, &training, &check_error));
    assert_string_equal(recalled(&memos, 1, 9).text, "---");
}

TEST(an_exchange_that_is_done_anew_drops_its_old_memo_and_the_later_ones)
{
    FM_OWNED(fm_state) memos = {0};
    remember(&memos, 1, 0, "a");
    remember(&memos, 1, 1, "b");
    remember(&memos, 1, 2, "c");
    remember(&memos, 1, 1, "x");
    assert_string_equal(recalled(&memos, 1, 9).text, "ax-");
}

TEST(a_damaged_memo_is_not_recalled_and_the_next_replaces_it)
{
    FM_OWNED(fm_state) memos = {0};
    remember(&memos, 1, 0, "a");
    remember(&memos, 1, 1, "b");
    memos.parts[0].contents.size--;
    assert_string_equal(recalled(&memos, 1, 9).text, "a--");

    remember(&memos, 1, 2, "c");
    assert_string_equal(recalled(&memos, 1, 9).text, "a-c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(an_update_answers_its_task),
        rigged(a_node_trains_at_the_rate_in_its_task),
        rigged(an_override_scales_that_rate),
        rigged(a_node_does_not_train_twice_for_one_round),
        rigged(a_task_that_makes_no_sense_fails),
        rigged(a_node_reports_that_its_local_model_has_diverged),
        rigged(state_is_made_on_first_use_and_only_where_there_is_any),
        rigged(a_node_with_two_threads_gives_the_same_bits),
        rigged(memos_hold_the_latest_round_whatever_the_offer_but_only_for_the_same_payload),
        rigged(the_last_training_outlasts_the_evaluations_of_later_rounds),
        rigged(an_exchange_that_is_done_anew_drops_its_old_memo_and_the_later_ones),
        rigged(a_damaged_memo_is_not_recalled_and_the_next_replaces_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
