/*
 * Shards by hand, with a post that a test can spoil and slow, and an aggregator that it can crash.
 * Nothing is learnt: node n simply adds n / 16 to each weight that it pulls.
 */
#include "algorithms/routes/servers/layout.h"
#include "algorithms/routes/servers/orders.h"
#include "tests/support/rig.h"

#include <string.h>

#define ADDING "algorithm=adding lr.base=0 data.holdout=0 "
#define SERVERS ADDING "route={'kind':'servers','shards':2} "

enum {
    VALUES = 260, /* of the linear model, which has no padding between them */
    NODES = 4,
    PARTIES = NODES + 3,
    SLOTS = 3,
};

typedef struct box {
    size_t stamp;
    fm_buffer contents;
} box;

/* Must not be moved. */
typedef struct farm {
    rig rig;
    box boxes[PARTIES + 1][PARTIES + 1][SLOTS];
    box on_the_way[PARTIES + 1][PARTIES + 1][SLOTS]; /* sent in the background */
    fm_state checkpoint;
    float first[VALUES];
} farm;

static void add_node(fm_task *task)
{
    for (const fm_slice *s = task->slices; s < task->slices + task->slice_count; s++)
        for (size_t i = 0; i < s->count; i++)
            s->weights[i] += (float)task->node / 16;
}

static void plan_meme(fm_plan *plan, const void *settings)
{
    (void)settings;
    plan->has_meme = true;
}

static fm_status send_letter(void *context, fm_box to, fm_letter letter, fm_delivery delivery,
                             fm_error *error)
{
    farm *f = context;
    require(to.slot < SLOTS);
    box *waiting = &f->on_the_way[to.office][to.writer][to.slot];
    box *b = delivery == FM_IN_BACKGROUND ? waiting : &f->boxes[to.office][to.writer][to.slot];
    waiting->stamp = 0;
    b->stamp = letter.stamp;
    return fm_buffer_assign(&b->contents, letter.contents, error);
}

static fm_status fetch_letter(void *context, fm_letter *letter, fm_buffer *room, fm_box from,
                              size_t least, fm_error *error)
{
    (void)least;
    const box *b = &((farm *)context)->boxes[from.office][from.writer][from.slot];
    FM_TRY(fm_buffer_assign(room, fm_buffer_bytes(&b->contents), error));
    *letter = (fm_letter){b->stamp, fm_buffer_bytes(room)};
    return FM_OK;
}

/* Each letter that is on its way arrives with that chance. */
static void deliver(farm *f, fm_random *random, double chance)
{
    for (size_t office = 1; office <= PARTIES; office++) {
        for (size_t i = 0; i < (size_t)(PARTIES + 1) * SLOTS; i++) {
            box *from = &f->on_the_way[office][i / SLOTS][i % SLOTS];
            box *to = &f->boxes[office][i / SLOTS][i % SLOTS];
            if (from->stamp > 0 && fm_random_uniform(random) < chance) {
                const box arrived = *from;
                *from = (box){.contents = to->contents};
                *to = arrived;
            }
        }
    }
}

static void copy_state(fm_state *copy, const fm_state *original)
{
    fm_state_cleanup(copy);
    *copy = (fm_state){0};
    for (const fm_state_part *p = original->parts; p < original->parts + original->count; p++)
        assert_ok(fm_buffer_assign(fm_state_edit(copy, p->name), fm_buffer_bytes(&p->contents),
                                   &check_error));
}

static void commit(farm *f)
{
    assert_ok(fm_aggregator_save(f->rig.aggregator, &check_error));
    copy_state(&f->checkpoint, &f->rig.states[0]);
}

static void crash_aggregator(farm *f)
{
    fm_aggregator_destroy(FM_MOVE(f->rig.aggregator));
    copy_state(&f->rig.states[0], &f->checkpoint);
    rig_start_aggregator(&f->rig);
}

static const float *global_of(const farm *f)
{
    return fm_state_read(&f->rig.states[0], FM_STATE_MODEL).data;
}

static void farm_open(farm *f, const char *settings)
{
    static const fm_algorithm adding = {
        {.name = "adding", .help = "For a test."}, plan_meme, .finish = add_node};
    assert_ok(fm_algorithm_add(&adding, &check_error));

    f->rig.has_strangers = true;
    f->rig.post = (fm_post){send_letter, fetch_letter, .context = f};
    rig_open(&f->rig, settings);
    memcpy(f->first, global_of(f), sizeof f->first);
}

static void farm_cleanup(farm *f)
{
    for (size_t office = 0; office <= PARTIES; office++) {
        for (size_t i = 0; i < (size_t)(PARTIES + 1) * SLOTS; i++) {
            fm_buffer_cleanup(&f->boxes[office][i / SLOTS][i % SLOTS].contents);
            fm_buffer_cleanup(&f->on_the_way[office][i / SLOTS][i % SLOTS].contents);
        }
    }
    fm_state_cleanup(&f->checkpoint);
    rig_cleanup(&f->rig);
}

static void assert_moved_by(const farm *f, double sixteenths)
{
    for (size_t i = 0; i < VALUES; i++)
        assert_near(global_of(f)[i] - f->first[i], sixteenths / 16, 1e-4);
}

/* Leaves the shards' merges waiting. */
static void push_all(farm *f)
{
    rig *r = &f->rig;
    require(!rig_advance(r));
    if (rig_serve(r, (fm_node_range){NODES + 1, r->experiment->shards}) > 0)
        require(!rig_advance(r));
    require(rig_serve(r, (fm_node_range){1, NODES}) > 0);
    require(!rig_advance(r));
}

TEST(a_table_is_cut_into_balanced_slices_and_a_large_tensor_spans_shards)
{
    FM_OWNED(rig) r = {0};
    rig_open(&r, "route={'kind':'servers','shards':3}");

    FM_OWNED(fm_buffer) found = {0};
    for (size_t shard = 0; shard < 3; shard++) {
        const fm_sharing *pieces = &fm_layout_of(r.setup)->owned[shard].pieces;
        for (size_t p = 0; p < pieces->tensor_count; p++)
            fm_buffer_print(&found, "%zu:%s@%zu+%zu ", shard, pieces->tensors[p].name,
                            pieces->origins[p], pieces->tensors[p].size);
    }
    assert_string_equal(fm_buffer_text(&found),
                        "0:1.weight@0+87 1:1.weight@87+87 2:1.weight@174+82 2:1.bias@256+4 ");
}

/* The mean push is 2.5. With momentum, the moves are 2.5 and 2.5 + 1.25. */
TEST(two_steps_worked_by_hand)
{
    FM_OWNED(farm) f = {0};
    farm_open(&f, SERVERS "server_optimizer.momentum=0.5");
    rig_finish_round(&f.rig);
    assert_moved_by(&f, 2.5);
    rig_finish_round(&f.rig);
    assert_moved_by(&f, 6.25);
}

static void spoil_push(farm *f, size_t node, size_t shard)
{
    ((float *)f->boxes[NODES + shard][node][0].contents.data)[0] = NAN;
}

TEST(a_push_that_one_shard_refuses_counts_on_none)
{
    FM_OWNED(farm) f = {0};
    farm_open(&f, SERVERS);
    push_all(&f);
    spoil_push(&f, 4, 2);
    f.boxes[NODES + 1][2][0].contents.size--;

    const fm_round_report *report = rig_finish_round(&f.rig);
    assert_moved_by(&f, (1 + 3) / 2.0);
    assert_int_equal(report->participants, 2);
    require(report->rejection_count == 2 && report->rejections[1].node == 4);
    assert_string_equal(report->rejections[0].reason,
                        "misshapen: shard 1 has no whole push of round 1");
    assert_string_equal(report->rejections[1].tensor, "1.weight");
    assert_string_equal(report->rejections[1].reason, "not finite");
}

TEST(refusals_that_leave_no_quorum_stop_the_run_or_skip_the_round)
{
    FM_OWNED(farm) skipping = {0};
    farm_open(&skipping, SERVERS "attendance={'quorum':4,'if_short':'skip'}");
    push_all(&skipping);
    spoil_push(&skipping, 2, 1);
    assert_int_equal(rig_finish_round(&skipping.rig)->participants, 0);
    assert_moved_by(&skipping, 0);

    FM_OWNED(farm) f = {0};
    farm_open(&f, SERVERS "attendance.quorum=4");
    push_all(&f);
    spoil_push(&f, 2, 1);
    rig_serve(&f.rig, (fm_node_range){NODES + 1, 2});

    const fm_round_report *report;
    assert_failed(fm_aggregator_advance(&report, f.rig.aggregator, 0, &check_error),
                  "left with 3 updates, for a quorum of 4 (node 2: not finite)");
}

/* Only shard 1 gets to merge the first try at round 2. Then the mean push is 2, without node 4. */
TEST(a_round_that_is_run_again_with_other_workers_is_applied_once)
{
    FM_OWNED(farm) f = {0};
    farm_open(&f, SERVERS "server_optimizer.momentum=0.5");
    rig_finish_round(&f.rig);
    commit(&f);

    push_all(&f);
    assert_int_equal(rig_serve(&f.rig, (fm_node_range){NODES + 1, 1}), 1);
    crash_aggregator(&f);
    f.rig.away[4] = true;

    assert_int_equal(rig_finish_round(&f.rig)->participants, 3);
    assert_moved_by(&f, 2.5 + (2 + 1.25));
}

TEST(a_shard_that_has_lost_its_state_says_so)
{
    FM_OWNED(farm) f = {0};
    farm_open(&f, SERVERS);
    rig_finish_round(&f.rig);
    push_all(&f);
    fm_state_cleanup(&f.rig.states[NODES + 2]);
    f.rig.states[NODES + 2] = (fm_state){0};

    fm_message update;
    const fm_message task = rig_take(&f.rig, NODES + 2);
    assert_failed(rig_step(&update, &f.rig, &task), "its state has no model for round 2");
}

TEST(a_shard_refuses_an_order_that_is_cut_short_anywhere)
{
    FM_OWNED(farm) f = {0};
    farm_open(&f, SERVERS);
    push_all(&f);

    /* An order for fewer pushes is still an order. */
    fm_message task = rig_take(&f.rig, NODES + 1);
    size_t taken = 0;
    while (task.payload.size-- > 0) {
        fm_message update;
        taken += rig_step(&update, &f.rig, &task) == FM_OK;
    }
    assert_int_equal(taken, NODES);
}

/* Nodes 1 and 4 are one group, and the other two each have their own. */
static double sum_of_deltas(const bool *away)
{
    const double first_group = away[1] ? 4 : away[4] ? 1 : 2.5;
    return first_group + (away[2] ? 0 : 2) + (away[3] ? 0 : 3);
}

/* Each try is with all nodes but one, which may be none. */
static const fm_round_report *try_round(farm *f, fm_random *random)
{
    memset(f->rig.away, 0, sizeof f->rig.away);
    f->rig.away[fm_random_below(random, NODES + 1)] = true;
    deliver(f, random, 0.4);
    return rig_finish_round(&f->rig);
}

TEST(late_letters_and_rounds_that_are_run_again_lose_no_delta_and_double_none)
{
    for (size_t seed = 1; seed <= 10; seed++) {
        FM_OWNED(farm) f = {0};
        fm_random random = fm_random_stream(seed, FM_FOR_CHECKING, 0, 0);
        farm_open(&f, ADDING "rounds=20 asynchrony={'kind':'fedbuff','buffer':4} "
                             "route={'kind':'hogwild','groups':3,'deltas':'sum'}");

        double wanted = 0;
        const fm_round_report *report = NULL;
        for (size_t round = 1; round <= 20; round++) {
            for (report = try_round(&f, &random); fm_random_uniform(&random) < 0.4;) {
                crash_aggregator(&f);
                report = try_round(&f, &random);
            }
            commit(&f);
            wanted += sum_of_deltas(f.rig.away);
        }

        assert_moved_by(&f, wanted);
        assert_near(report->distance, 0, 0);
    }
}

/* In each round, nodes 1 and 2 take each weight of their replicas a sixteenth further apart. */
TEST(replicas_learn_of_each_other_in_the_background)
{
    FM_OWNED(farm) f = {0};
    fm_random random = {0};
    farm_open(&f, ADDING "nodes=4 rounds=40 asynchrony={'kind':'fedbuff','buffer':4} "
                         "route={'kind':'hogwild','deltas':'sum'}");
    f.rig.away[3] = f.rig.away[4] = true;

    const double one_round = sqrt(VALUES) / 16;
    for (size_t round = 1; round <= 10; round++)
        assert_near(rig_finish_round(&f.rig)->distance, (double)round * one_round, 1e-3);

    double distance = 0;
    for (size_t round = 11; round <= 20; round++) {
        deliver(&f, &random, 1);
        distance = rig_finish_round(&f.rig)->distance;
    }
    require(distance < 4 * one_round);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(a_table_is_cut_into_balanced_slices_and_a_large_tensor_spans_shards),
        rigged(two_steps_worked_by_hand),
        rigged(a_push_that_one_shard_refuses_counts_on_none),
        rigged(refusals_that_leave_no_quorum_stop_the_run_or_skip_the_round),
        rigged(a_round_that_is_run_again_with_other_workers_is_applied_once),
        rigged(a_shard_that_has_lost_its_state_says_so),
        rigged(a_shard_refuses_an_order_that_is_cut_short_anywhere),
        rigged(late_letters_and_rounds_that_are_run_again_lose_no_delta_and_double_none),
        rigged(replicas_learn_of_each_other_in_the_background),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
