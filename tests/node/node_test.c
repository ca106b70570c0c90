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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
