/* Merge rules on memes that are made up, and the faults that nodes can be made to have. */
#include "algorithms/faulty.h"
#include "algorithms/merge.h"
#include "base/bits.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

/* Large enough to be shared out among threads. */
#define WIDE "model={'layers':['flatten',{'kind':'dense','out':1000},'batchnorm','dense']} "

enum {
    MOST_MEMBERS = 101
};

/* A round of all nodes, in which node n has n rows, from a global model of ones. */
typedef struct bench {
    fm_experiment *experiment;
    fm_setup *setup;
    fm_pool *pool;
    fm_merge *merge;
    fm_member members[MOST_MEMBERS];
    float *global;
    float *meme;
    double *step;
    fm_arena arena;
} bench;

static void bench_cleanup(bench *b)
{
    fm_merge_destroy(b->merge);
    fm_pool_destroy(b->pool);
    fm_setup_destroy(b->setup);
    fm_experiment_destroy(b->experiment);
    fm_arena_cleanup(&b->arena);
}

static void start_round(bench *b)
{
    const fm_round round = {1, b->members, .member_count = b->experiment->nodes};
    assert_ok(fm_merge_start(b->merge, b->global, &round, &check_error));
}

static void bench_open(bench *b, const char *settings, size_t threads)
{
    fm_error *error = &check_error;
    const fm_schema schema = {fm_shape_image(1, 8, 8), FM_PIXELS, .classes = 4};
    fm_kernels kernels;
    assert_ok(fm_kernels_choose(&kernels, error));
    assert_ok(load_experiment(&b->experiment, settings));
    assert_ok(fm_setup_create(&b->setup, b->experiment, schema, kernels, error));
    assert_ok(fm_pool_create(&b->pool, threads, error));
    assert_ok(
        fm_merge_create(&b->merge, (fm_aggregator_context){b->setup, .pool = b->pool}, error));

    const size_t size = b->setup->sharing.size;
    assert_ok(FM_ARENA_NEW(b->global, size, &b->arena, error));
    assert_ok(FM_ARENA_NEW(b->meme, size, &b->arena, error));
    assert_ok(FM_ARENA_NEW(b->step, size, &b->arena, error));
    for (size_t i = 0; i < size; i++)
        b->global[i] = b->meme[i] = 1;
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        b->members[i] = (fm_member){i + 1, i + 1};
    start_round(b);
}

static void add_meme(bench *b, size_t place)
{
    fm_rejection rejection = {0};
    assert_true(fm_merge_admits(b->merge, &rejection, b->meme));
    fm_merge_add(b->merge, place, b->meme, 1);
}

static void read_span(void *context, size_t span, size_t thread)
{
    const bench *b = context;
    fm_merge_read(b->step + b->setup->sharing.spans[span].offset, b->merge, span, thread);
}

static void finish_round(bench *b)
{
    assert_true(fm_merge_finish(b->merge));
    fm_sharing_run(&b->setup->sharing, b->pool, read_span, b);
}

/* A change to the linear model's first weight, and to its first bias. */
typedef struct point {
    float x;
    float y;
} point;

static const size_t FIRST_BIAS = 256;

/* The points come from the round's last members. */
static void assert_merges(const char *settings, const point *points, size_t count, point wanted)
{
    FM_OWNED(bench) b = {0};
    bench_open(&b, settings, 1);
    for (size_t i = 0; i < count; i++) {
        b.meme[0] = 1 + points[i].x;
        b.meme[FIRST_BIAS] = 1 + points[i].y;
        add_meme(&b, b.experiment->nodes - count + i);
    }

    finish_round(&b);
    assert_near(b.step[0], wanted.x, 1e-7 * fabsf(wanted.x) + 1e-9);
    assert_near(b.step[FIRST_BIAS], wanted.y, 1e-7 * fabsf(wanted.y) + 1e-9);
    assert_near(b.step[1], 0, 0);
}

static const point SCATTER[] = {{100, 3}, {1, -50}, {4, 0}, {2, 7}, {9, 1}};

TEST(the_mean_counts_memes_as_it_is_told)
{
    const point by_rows = {167.0F / 15, -64.0F / 15};
    const point equally = {116.0F / 5, -39.0F / 5};
    assert_merges("nodes=5 algorithm=fml", SCATTER, 5, equally);
    assert_merges("nodes=5 algorithm=fedavg", SCATTER, 5, by_rows);
    assert_merges("nodes=5 merge={'kind':'mean','weights':'rows'}", SCATTER, 5, by_rows);
    assert_merges("nodes=5 algorithm=fedavg merge={'kind':'mean','weights':'equal'}", SCATTER, 5,
                  equally);
}

TEST(the_median_is_of_each_value_by_itself_and_of_the_memes_that_came)
{
    assert_merges("nodes=5 algorithm=fedavg merge=median", SCATTER, 5, (point){4, 1});
    assert_merges("nodes=5 merge=median", SCATTER, 4, (point){3, 1.5F});
    assert_merges("nodes=5 merge=median", SCATTER, 1, SCATTER[0]);
}

TEST(the_trimmed_mean_cuts_its_share_of_the_memes_that_came)
{
    const char *const two_fifths = "nodes=5 merge={'kind':'trimmed_mean','beta':0.4}";
    assert_merges("nodes=5 merge=trimmed_mean", SCATTER, 5, (point){5, 4.0F / 3});
    assert_merges("nodes=5 merge=trimmed_mean", SCATTER, 4, (point){26.75F, -10});
    assert_merges(two_fifths, SCATTER, 5, (point){4, 1});
    assert_merges(two_fifths, SCATTER, 4, (point){3, 1.5F});
}

/*
 * Along a line, at 40, 0, 1, 5, 7, 10 and 14. The squared distances to the nearest add up to
 *
 *     4 others (f = 1):   3890   175   134   70    98    131   315
 *     3 others (f = 2):   2665    75    53   45    49     50   146
 *
 * With 1 other it would be those at 0 and 1 that win, and with 5 the one at 7.
 */
static const point LINE[] = {{0, 40}, {0, 0}, {0, 1}, {0, 5}, {0, 7}, {0, 10}, {0, 14}};

TEST(krum_takes_the_memes_that_are_closest_to_their_neighbours)
{
    assert_merges("nodes=7 merge=krum", LINE, 7, (point){0, 5});
    assert_merges("nodes=7 merge=multi_krum", LINE, 7, (point){0, 37.0F / 6});
    assert_merges("nodes=7 merge={'kind':'multi_krum','m':3}", LINE, 7, (point){0, 22.0F / 3});
    assert_merges("nodes=7 merge={'kind':'multi_krum','f':2,'m':4}", LINE, 7, (point){0, 5.75F});
    assert_merges("nodes=7 merge={'kind':'multi_krum','f':2}", LINE, 7, (point){0, 4.6F});

    /* The two nearest: 17306, 5004, 79, 138 and 111. */
    assert_merges("nodes=5 algorithm=fedavg merge=krum", SCATTER, 5, SCATTER[2]);
}

TEST(krum_makes_do_with_fewer_memes_and_breaks_ties_by_node)
{
    assert_merges("nodes=7 merge=krum", LINE, 5, (point){0, 1});
    assert_merges("nodes=7 merge=krum", LINE, 3, (point){0, 0});
    assert_merges("nodes=7 merge={'kind':'multi_krum','m':6}", LINE, 3, (point){0, 0.5F});
    assert_merges("nodes=7 merge={'kind':'multi_krum','f':2}", LINE, 1, LINE[0]);
}

TEST(clipping_scales_a_whole_change_down_and_never_up)
{
    const point points[] = {{30, -40}, {3, 4}, {0, 1}, {0, 0}};
    assert_merges("algorithm=fedavg merge={'kind':'clip','norm':5}", points, 4,
                  (point){1.5F, 0.25F});
}

TEST(a_hundred_memes_are_merged_as_a_few_are)
{
    /* The squares of 0 to 100, shuffled. Those up to n add up to n (n + 1) (2n + 1) / 6. */
    point points[MOST_MEMBERS];
    for (size_t i = 0; i < MOST_MEMBERS; i++) {
        const float root = (float)(i * 37 % MOST_MEMBERS);
        points[i] = (point){root * root / 4, -root};
    }
    assert_merges("nodes=101 merge=median", points, 101, (point){2500.0F / 4, -50});
    assert_merges("nodes=101 merge=trimmed_mean", points, 101,
                  (point){(173880.0F - 2470) / 61 / 4, -50});

    /* Evenly spaced, all that have 20 on each side are equally close to their 40 nearest. */
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        points[i].x = 0;
    assert_merges("nodes=101 merge={'kind':'multi_krum','f':40}", points, 101, (point){0, -50});
}

TEST(a_round_without_memes_has_no_step)
{
    FM_OWNED(bench) b = {0};
    bench_open(&b, "merge=median", 1);
    add_meme(&b, 0);
    start_round(&b);
    assert_false(fm_merge_finish(b.merge));
}

/* Of 6 of the 7 members. */
static void merge_at_random(bench *b, size_t stride)
{
    for (size_t i = 1; i < 7; i++) {
        const size_t place = i * stride % 7;
        fm_random random = fm_random_stream(1, FM_FOR_CHECKING, place, 0);
        fm_random_fill(b->meme, &random, b->setup->sharing.size, 1, 1);
        add_meme(b, place);
    }
    finish_round(b);
}

TEST(arrival_order_and_threads_change_no_bit)
{
    static const char *const settings[] = {
        WIDE "nodes=7 merge=median", WIDE "nodes=7 merge=trimmed_mean",
        WIDE "nodes=7 merge=krum",   WIDE "nodes=7 merge=multi_krum",
        WIDE "nodes=7 merge=clip",   WIDE "nodes=7 algorithm=fedbn privacy={'clip':1,'noise':1}",
    };
    for (size_t i = 0; i < FM_COUNT(settings); i++) {
        FM_OWNED(bench) one = {0};
        FM_OWNED(bench) other = {0};
        bench_open(&one, settings[i], 1);
        bench_open(&other, settings[i], 3);
        merge_at_random(&one, 1);
        merge_at_random(&other, 4);

        assert_true(one.step[0] != 0);
        assert_memory_equal(one.step, other.step, one.setup->sharing.size * sizeof *one.step);
    }
}

/* The root of the mean square of the parameters, after a fault on a change of 0.5 in all. */
static double spoilt_change(const char *settings, double centre)
{
    FM_OWNED(bench) b = {0};
    bench_open(&b, settings, 1);
    const fm_sharing *sharing = &b.setup->sharing;
    for (size_t i = 0; i < sharing->size; i++)
        b.meme[i] = 1.5F;
    fm_faulty_spoil_meme(b.experiment->faulty, b.meme, b.global, sharing,
                         fm_random_stream(1, FM_FOR_FAULTS, 1, 1));

    double squares = 0;
    for (const fm_span *span = sharing->spans; span < sharing->spans + sharing->span_count; span++)
        for (size_t i = span->offset; i < span->offset + span->count; i++)
            if (span->tensor->statistic)
                assert_near(b.meme[i], 1.5, 0);
            else
                squares += pow(b.meme[i] - 1 - centre, 2);
    return sqrt(squares / (double)sharing->parameters);
}

TEST(a_fault_spoils_the_parameters_as_it_says_and_leaves_the_statistics)
{
    assert_near(spoilt_change(WIDE "nodes=5 faulty={'kind':'flip_sign','scale':4}", -2), 0, 0);
    assert_near(spoilt_change(WIDE "nodes=5 faulty={'kind':'noise','scale':3}", 0.5), 3, 0.03);
    assert_near(spoilt_change(WIDE "nodes=5 faulty=flip_labels", 0.5), 0, 0);
    assert_true(isnan(spoilt_change(WIDE "nodes=5 faulty=nan", 0.5)));
}

TEST(flipped_labels_are_classes_reversed_or_numbers_mirrored)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    assert_ok(load_experiment(&experiment, "nodes=5 faulty=flip_labels"));

    uint32_t classes[] = {0, 1, 2, 4};
    fm_faulty_spoil_labels(experiment->faulty, classes, 4, (fm_schema){.classes = 5});
    assert_memory_equal(classes, ((uint32_t[]){4, 3, 2, 0}), sizeof classes);

    uint32_t number = fm_float_to_bits(7);
    fm_faulty_spoil_labels(experiment->faulty, &number, 1, (fm_schema){.target = {10, 2}});
    assert_near(fm_float_from_bits(number), 13, 0);
}

TEST(only_the_first_nodes_are_faulty_and_nan_never_reaches_the_model)
{
    simulate("algorithm=fedavg rounds=1");
    simulate("algorithm=fedavg rounds=1 faulty={'kind':'flip_labels','share':0.5}");
    assert_rows("SELECT node FROM metrics WHERE split = 'train' GROUP BY node "
                "HAVING count(DISTINCT loss) = 2",
                "1 2");

    simulate("algorithm=fedavg rounds=1 faulty={'kind':'nan','share':0.5}");
    assert_rows("SELECT node, reason FROM rejections", "1|not finite 2|not finite");
    assert_rows("SELECT participants FROM rounds WHERE run_id = 3", "2");
    assert_rows("SELECT loss < 10 FROM metrics WHERE run_id = 3 AND node = 0", "1");
}

TEST(robust_rules_learn_where_a_faulty_node_ruins_the_mean)
{
    static const char *const rules[] = {"mean", "median",     "trimmed_mean",
                                        "krum", "multi_krum", "{'kind':'clip','norm':0.3}"};
    for (size_t i = 0; i < FM_COUNT(rules); i++) {
        FM_OWNED(fm_buffer) settings = {0};
        fm_buffer_print(&settings,
                        "algorithm=fedavg nodes=5 rounds=15 data.partition=iid "
                        "faulty={'kind':'flip_sign','scale':20} merge=%s",
                        rules[i]);
        simulate(fm_buffer_text(&settings));
        const double accuracy =
            query_number("SELECT global_accuracy FROM runs WHERE id = %zu", i + 1);
        assert_true(i == 0 ? accuracy < 0.3 : accuracy > 0.5);
    }
}

TEST(combinations_without_a_meaning_are_refused)
{
    static const char *const cases[][2] = {
        {"merge=krum", "krum needs 5 nodes in a round, not 4"},
        {"nodes=9 merge={'kind':'multi_krum','f':2,'m':8}", "needs 10 nodes"},
        {"merge=trimmed_mean", "trimmed_mean needs 5 nodes"},
        {"nodes=3 merge={'kind':'trimmed_mean','beta':0.3}", "needs 4 nodes"},
        {"nodes_per_round=2 merge=median", "median needs 3 nodes"},
        {"algorithm=scaffold merge=median", "merge: under scaffold nodes send more"},
        {"algorithm=fednova merge=clip", "merge: under fednova nodes send more"},
        {"algorithm=local merge=median", "merge: under local there are no memes"},
        {"algorithm=local merge={'kind':'mean','weights':'rows'}", "merge: under local"},
        {"algorithm=local codec=fp16", "codec: under local"},
        {"algorithm=local nodes=5 faulty=nan", "faulty: under local"},
        {"algorithm=centralized codec=int8", "codec: under centralized"},
        {"faulty=noise", "less than one node"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_experiment) *experiment = NULL;
        assert_refused(load_experiment(&experiment, cases[i][0]), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(the_mean_counts_memes_as_it_is_told),
        rigged(the_median_is_of_each_value_by_itself_and_of_the_memes_that_came),
        rigged(the_trimmed_mean_cuts_its_share_of_the_memes_that_came),
        rigged(krum_takes_the_memes_that_are_closest_to_their_neighbours),
        rigged(krum_makes_do_with_fewer_memes_and_breaks_ties_by_node),
        rigged(clipping_scales_a_whole_change_down_and_never_up),
        rigged(a_hundred_memes_are_merged_as_a_few_are),
        rigged(a_round_without_memes_has_no_step),
        rigged(arrival_order_and_threads_change_no_bit),
        rigged(a_fault_spoils_the_parameters_as_it_says_and_leaves_the_statistics),
        rigged(flipped_labels_are_classes_reversed_or_numbers_mirrored),
        rigged(only_the_first_nodes_are_faulty_and_nan_never_reaches_the_model),
        rigged(robust_rules_learn_where_a_faulty_node_ruins_the_mean),
        rigged(combinations_without_a_meaning_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
