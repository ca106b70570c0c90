/*
 * An algorithm that the engine has never heard of. In each round it asks all nodes for their rows,
 * asks nobody anything, and then tells the total to the even nodes, which answer with their number
 * times that total. Both halves write what happens into one trace.
 */
#include "tests/support/rig.h"

enum {
    ASK = FM_TASK_OWN,
    TELL,
};

typedef struct census {
    uint64_t total;
    fm_member even[RIG_MOST_NODES];
    size_t liar; /* the node whose answers are rejected */
    fm_buffer trace;
} census;

static census the_census;

static fm_status create(void **self, fm_aggregator_context context, fm_error *error)
{
    (void)context;
    (void)error;
    *self = &the_census;
    return FM_OK;
}

static void destroy(void *self)
{
    fm_buffer_cleanup(&((census *)self)->trace);
    *(census *)self = (census){0};
}

static fm_status open_exchange(void *self, fm_exchange *exchange, const fm_round *round,
                               fm_error *error)
{
    (void)error;
    census *c = self;
    if (round->exchanges == 0) {
        c->total = 0;
        *exchange = (fm_exchange){ASK, round->members, .member_count = round->member_count};
    } else if (round->exchanges == 1) {
        *exchange = (fm_exchange){.task = ASK};
    } else if (round->exchanges == 2) {
        *exchange = (fm_exchange){TELL, c->even, 0, .payload = {&c->total, sizeof c->total}};
        for (size_t i = 0; i < round->member_count; i++)
            if (round->members[i].node % 2 == 0)
                c->even[exchange->member_count++] = round->members[i];
    }
    return FM_OK;
}

static void accept_update(void *self, fm_rejection *rejection, fm_answer update)
{
    census *c = self;
    const fm_member from = update.from;
    if (from.node == c->liar) {
        fm_reject(rejection, "", "implausible");
        return;
    }

    const size_t answer = fm_get_u64(&(fm_reader){.rest = update.payload});
    c->total += answer == from.rows ? answer : 0;
    fm_buffer_print(&c->trace, "%zu:%zu ", from.node, answer);
}

static fm_status close_exchange(void *self, fm_error *error)
{
    fm_buffer *trace = &((census *)self)->trace;
    fm_buffer_print(trace, "/ ");
    return fm_buffer_check(trace, error);
}

static fm_status create_desk(void **desk, fm_error *error)
{
    *desk = fm_alloc(1, sizeof(uint64_t), error);
    return *desk ? FM_OK : FM_FAILED;
}

static fm_status perform(void *desk, fm_work *work, fm_error *error)
{
    (void)error;
    uint64_t *answer = desk;
    *answer = work->task == ASK ? work->share.train.count
                                : work->node * fm_get_u64(&(fm_reader){.rest = work->payload});
    work->update = (fm_bytes){answer, sizeof *answer};
    return FM_OK;
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    (void)setup;
    (void)member;
    return (fm_needs){0};
}

static const fm_halves HALVES = {
    &(const fm_aggregator_half){create, destroy, open_exchange, accept_update,
                                .close = close_exchange},
    &(const fm_node_half){create_desk, fm_free, perform, .needs = needs},
};

static const fm_algorithm CENSUS = {.kind = {.name = "census"}, FM_OWN_HALVES(HALVES)};

TEST(a_round_may_have_several_exchanges_with_different_nodes)
{
    FM_OWNED(rig) r = {0};
    rig_open_with(&r, "data.limit=10 data.holdout=0", &CENSUS);

    for (size_t round = 1; round <= 2; round++) {
        fm_buffer_clear(&the_census.trace);
        assert_int_equal(rig_finish_round(&r)->round, round);
        assert_string_equal(the_census.trace.data, "1:3 2:3 3:2 4:2 / / 2:20 4:40 / ");
    }
}

TEST(an_answer_to_an_earlier_exchange_is_not_taken_for_a_later_one)
{
    FM_OWNED(rig) r = {0};
    rig_open_with(&r, "nodes=2 data.limit=10 data.holdout=0", &CENSUS);
    rig_advance(&r);
    const fm_message early = rig_perform(&r, rig_take(&r, 2));
    rig_deliver(&r, early);
    rig_serve(&r, (fm_node_range){1, 2});

    rig_advance(&r);
    const fm_message task = rig_take(&r, 2);
    rig_deliver(&r, early);
    assert_null(rig_advance(&r));

    rig_deliver(&r, rig_perform(&r, task));
    assert_non_null(rig_advance(&r));
    assert_string_equal(the_census.trace.data, "2:5 1:5 / / 2:20 / ");
}

TEST(one_rejection_does_not_fail_a_round_that_has_no_training)
{
    FM_OWNED(rig) r = {0};
    rig_open_with(&r, "data.limit=10 data.holdout=0", &CENSUS);
    the_census.liar = 3;

    assert_int_equal(rig_finish_round(&r)->rejection_count, 1);
    assert_string_equal(the_census.trace.data, "1:3 2:3 4:2 / / 2:16 4:32 / ");
}

TEST(an_exchange_in_which_all_are_rejected_fails_the_round)
{
    FM_OWNED(rig) r = {0};
    rig_open_with(&r, "nodes=3 data.limit=9 data.holdout=0", &CENSUS);
    the_census.liar = 2;
    for (int exchange = 0; exchange < 2; exchange++) {
        assert_null(rig_advance(&r));
        rig_serve(&r, (fm_node_range){1, 3});
    }

    const fm_round_report *report;
    assert_failed(fm_aggregator_advance(&report, r.aggregator, 0, &check_error),
                  "every update was rejected (node 2: implausible)");
}

TEST(a_node_that_leaves_after_one_exchange_is_not_waited_for_in_the_next)
{
    FM_OWNED(rig) r = {.has_strangers = true};
    rig_open_with(&r, "data.limit=10 data.holdout=0", &CENSUS);
    rig_advance(&r);
    rig_serve(&r, (fm_node_range){1, 4});
    r.away[4] = true;
    fm_aggregator_excuse(r.aggregator, 4);

    assert_null(rig_advance(&r));
    rig_serve(&r, (fm_node_range){2, 1});
    const fm_round_report *report = rig_advance(&r);
    require(report && report->rejection_count == 1);
    assert_string_equal(report->rejections->reason, "left before it answered");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_round_may_have_several_exchanges_with_different_nodes),
        rigged(an_answer_to_an_earlier_exchange_is_not_taken_for_a_later_one),
        rigged(one_rejection_does_not_fail_a_round_that_has_no_training),
        rigged(an_exchange_in_which_all_are_rejected_fails_the_round),
        rigged(a_node_that_leaves_after_one_exchange_is_not_waited_for_in_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
