#include "data/partition.h"
#include "tests/support/specimen.h"

#include <math.h>
#include <string.h>

enum {
    CLASSES = 10
};

/* Row n is of class n % CLASSES. Starts with only the first six members set. */
typedef struct deal {
    size_t rows;
    size_t nodes;
    double holdout;
    uint64_t seed;
    size_t first_class; /* if set, all rows from this one on are of class 0 */
    bool regression;

    fm_data data;
    fm_data_settings settings;
    fm_partition *partition;
    fm_buffer scratch;
    fm_arena arena;
} deal;

static void deal_cleanup(deal *d)
{
    fm_partition_destroy(d->partition);
    fm_buffer_cleanup(&d->scratch);
    fm_arena_cleanup(&d->arena);
}

static fm_status deal_out(deal *d, const char *partition)
{
    d->data = (fm_data){
        .train.rows = d->rows, .classes = d->regression ? 0 : CLASSES, .regression = d->regression};
    assert_ok(FM_ARENA_NEW(d->data.train.labels, d->rows, &d->arena, &check_error));
    for (uint32_t row = 0; row < d->rows; row++)
        d->data.train.labels[row] = d->first_class && row >= d->first_class ? 0 : row % CLASSES;

    const fm_phrase text = fm_phrase_of("{'source': 'none', 'partition': %s}", partition);
    assert_ok(specimen_options(&d->settings, fm_data_options, &d->arena, text.text));
    d->settings.holdout = d->holdout;
    return fm_partition_create(&d->partition, &d->data, &d->settings, d->nodes, d->seed,
                               &check_error);
}

/* Lasts until the next call. */
static fm_share share_of(deal *d, size_t node)
{
    fm_share share;
    assert_ok(fm_partition_share(&share, &d->scratch, d->partition, node, &check_error));
    assert_int_equal(share.train.count, fm_partition_size(d->partition, node).train);
    assert_int_equal(share.holdout.count, fm_partition_size(d->partition, node).holdout);
    return share;
}

static size_t size_of(deal *d, size_t node)
{
    const fm_share share = share_of(d, node);
    return share.train.count + share.holdout.count;
}

static void mark_once(bool *seen, const deal *d, fm_rows rows)
{
    for (size_t place = 0; place < rows.count; place++) {
        const size_t row = fm_rows_at(rows, place);
        require(row < d->rows && !seen[row]);
        seen[row] = true;
    }
}

static void assert_every_row_once(deal *d)
{
    FM_OWNED_MEMORY bool *seen = NULL;
    assert_ok(FM_NEW(seen, d->rows, &check_error));
    for (size_t node = 1; node <= d->nodes; node++) {
        const fm_share share = share_of(d, node);
        mark_once(seen, d, share.train);
        mark_once(seen, d, share.holdout);
    }
    assert_null(memchr(seen, false, d->rows));
}

static void count_classes(size_t counts[CLASSES], fm_rows rows)
{
    memset(counts, 0, CLASSES * sizeof *counts);
    for (size_t place = 0; place < rows.count; place++)
        counts[fm_rows_at(rows, place) % CLASSES]++;
}

static size_t classes_in(fm_rows rows)
{
    size_t counts[CLASSES];
    size_t classes = 0;
    count_classes(counts, rows);
    for (size_t label = 0; label < CLASSES; label++)
        classes += counts[label] > 0;
    return classes;
}

TEST(every_row_is_dealt_once_even_with_more_nodes_than_rows)
{
    static const char *const kinds[] = {"'sequential'",
                                        "'iid'",
                                        "'dirichlet'",
                                        "'quantity'",
                                        "{'kind': 'dirichlet', 'alpha': 1e-6}",
                                        "{'kind': 'dirichlet', 'alpha': 1e6}"};
    static const size_t sizes[][2] = {{1, 1}, {103, 1}, {103, 7}, {103, 103}, {7, 50}};

    for (size_t kind = 0; kind < FM_COUNT(kinds); kind++) {
        for (size_t i = 0; i < FM_COUNT(sizes); i++) {
            FM_OWNED(deal) d = {sizes[i][0], sizes[i][1], .holdout = 0.3};
            assert_ok(deal_out(&d, kinds[kind]));
            assert_every_row_once(&d);
        }
    }
}

TEST(sequential_deals_blocks_in_order_with_the_holdout_last)
{
    FM_OWNED(deal) d = {.rows = 14, .nodes = 3, .holdout = 0.4};
    assert_ok(deal_out(&d, "'sequential'"));
    assert_int_equal(size_of(&d, 1), 5);
    assert_int_equal(size_of(&d, 2), 5);
    assert_int_equal(size_of(&d, 3), 4);

    const fm_share share = share_of(&d, 2);
    assert_memory_equal(share.train.indices, ((const uint32_t[]){5, 6, 7}), 3 * sizeof(uint32_t));
    assert_memory_equal(share.holdout.indices, ((const uint32_t[]){8, 9}), 2 * sizeof(uint32_t));
}

static size_t held_out(size_t rows, double holdout)
{
    FM_OWNED(deal) d = {rows, 1, .holdout = holdout};
    assert_ok(deal_out(&d, "'iid'"));
    return share_of(&d, 1).holdout.count;
}

TEST(the_holdout_rounds_down_and_so_leaves_a_row_to_train_on)
{
    assert_int_equal(held_out(9, 0), 0);
    assert_int_equal(held_out(9, 0.2), 1);
    assert_int_equal(held_out(10, 0.2), 2);
    assert_int_equal(held_out(1, 0.999), 0);
    assert_int_equal(held_out(3, nextafter(1, 0)), 2);
}

TEST(iid_deals_equal_blocks_from_all_over_the_file)
{
    FM_OWNED(deal) d = {.rows = 4002, .nodes = 4};
    assert_ok(deal_out(&d, "'iid'"));

    for (size_t node = 1; node <= d.nodes; node++) {
        const fm_rows rows = share_of(&d, node).train;
        double sum = 0;
        for (size_t place = 0; place < rows.count; place++)
            sum += (double)fm_rows_at(rows, place);

        assert_int_equal(rows.count, node <= 2 ? 1001 : 1000);
        assert_near(sum / (double)rows.count, 2000, 130);
    }
}

/* A class's shares p over n nodes have E[sum of p^2] = (alpha + 1) / (n alpha + 1). */
static void assert_skew(double alpha)
{
    enum {
        SEEDS = 40,
        NODES = 8,
        CLASS_ROWS = 1000
    };
    double squares = 0;

    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        FM_OWNED(deal) d = {(size_t)CLASSES * CLASS_ROWS, NODES, .seed = seed};
        assert_ok(deal_out(&d, fm_phrase_of("{'kind': 'dirichlet', 'alpha': %g}", alpha).text));

        for (size_t node = 1; node <= NODES; node++) {
            size_t counts[CLASSES];
            count_classes(counts, share_of(&d, node).train);
            for (size_t label = 0; label < CLASSES; label++)
                squares += pow((double)counts[label] / CLASS_ROWS, 2);
        }
    }

    const double wanted = (alpha + 1) / (NODES * alpha + 1);
    assert_near(squares / (SEEDS * CLASSES), wanted, 0.1 * (wanted - 1.0 / NODES));
}

/* At this alpha a class of 100 rows goes to one node, for which that is its even share. */
TEST(a_capped_node_that_has_its_even_share_gets_no_more)
{
    FM_OWNED(deal) d = {.rows = 1000, .nodes = CLASSES};
    assert_ok(deal_out(&d, "{'kind': 'dirichlet', 'alpha': 1e-6, 'capped': true}"));
    assert_every_row_once(&d);
    for (size_t node = 1; node <= d.nodes; node++)
        assert_int_equal(size_of(&d, node), 100);
}

TEST(dirichlet_skew_follows_alpha)
{
    assert_skew(0.001);
    assert_skew(0.1);
    assert_skew(0.5);
    assert_skew(10);
}

TEST(min_rows_holds_for_a_thousand_nodes_and_keeps_them_skewed)
{
    static const size_t minimums[] = {10, 40, 60};
    for (size_t i = 0; i < FM_COUNT(minimums); i++) {
        FM_OWNED(deal) d = {.rows = 60000, .nodes = 1000};
        assert_ok(deal_out(
            &d, fm_phrase_of("{'kind': 'dirichlet', 'alpha': 0.1, 'min_rows': %zu}", minimums[i])
                    .text));
        assert_every_row_once(&d);

        size_t classes = 0;
        for (size_t node = 1; node <= d.nodes; node++) {
            assert_in_range(size_of(&d, node), minimums[i], d.rows);
            classes += classes_in(share_of(&d, node).train);
        }
        assert_in_range(classes, d.nodes, 5 * d.nodes);
    }
}

/* Drawing again until it holds would never end: nearly every draw leaves half the nodes short. */
TEST(min_rows_is_met_where_no_draw_would_meet_it)
{
    static const char *const kinds[] = {"dirichlet", "quantity"};
    for (size_t i = 0; i < FM_COUNT(kinds); i++) {
        FM_OWNED(deal) d = {.rows = 40000, .nodes = 1000};
        assert_ok(deal_out(
            &d, fm_phrase_of("{'kind': '%s', 'alpha': 1e-6, 'min_rows': 40}", kinds[i]).text));
        for (size_t node = 1; node <= d.nodes; node++)
            assert_int_equal(size_of(&d, node), 40);
    }
}

TEST(quantity_skews_the_sizes_by_alpha_and_needs_no_classes)
{
    enum {
        SEEDS = 400,
        NODES = 8,
        ROWS = 1000
    };
    double squares = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        FM_OWNED(deal) d = {ROWS, NODES, .seed = seed, .regression = true};
        assert_ok(deal_out(&d, "{'kind': 'quantity', 'alpha': 0.5}"));
        for (size_t node = 1; node <= NODES; node++) {
            squares += pow((double)size_of(&d, node) / ROWS, 2);
            if (size_of(&d, node) > 200)
                assert_int_equal(classes_in(share_of(&d, node).train), CLASSES);
        }
    }
    assert_near(squares / SEEDS, (0.5 + 1) / (NODES * 0.5 + 1), 0.02);
}

static void assert_holds_classes(size_t nodes, size_t per_node, uint64_t seed)
{
    FM_OWNED(deal) d = {1003, nodes, .seed = seed};
    assert_ok(deal_out(&d, fm_phrase_of("{'kind': 'classes', 'per_node': %zu}", per_node).text));
    assert_every_row_once(&d);

    size_t first_part[CLASSES] = {0};
    for (size_t node = 1; node <= nodes; node++) {
        size_t counts[CLASSES];
        count_classes(counts, share_of(&d, node).train);
        assert_int_equal(classes_in(share_of(&d, node).train), per_node);
        assert_int_not_equal(counts[(node - 1) % CLASSES], 0);

        for (size_t label = 0; label < CLASSES; label++) {
            first_part[label] = first_part[label] ? first_part[label] : counts[label];
            if (counts[label] > 0)
                assert_in_range(first_part[label] - counts[label], 0, 1);
        }
    }
}

TEST(classes_gives_each_node_just_so_many_and_shares_each_evenly)
{
    static const size_t requests[][2] = {{10, 1}, {10, 3}, {5, 2}, {4, 3}, {1, 10}, {37, 9}};
    for (size_t i = 0; i < FM_COUNT(requests); i++)
        for (uint64_t seed = 0; seed < 5; seed++)
            assert_holds_classes(requests[i][0], requests[i][1], seed);
}

TEST(a_small_class_goes_to_no_more_nodes_than_it_has_rows)
{
    FM_OWNED(deal) d = {.rows = 500, .nodes = 100, .first_class = 20};
    assert_ok(deal_out(&d, "{'kind': 'classes', 'per_node': 1}"));
    assert_every_row_once(&d);
    for (size_t node = 1; node <= d.nodes; node++)
        assert_int_not_equal(size_of(&d, node), 0);

    FM_OWNED(deal) pairs = {.rows = 500, .nodes = 100, .first_class = 20};
    assert_refused(deal_out(&pairs, "'classes'"), "the small classes have too few rows");
}

TEST(classes_meets_a_request_that_leaves_no_row_to_spare)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        FM_OWNED(deal) d = {300, 50, .seed = seed};
        assert_ok(deal_out(&d, "{'kind': 'classes', 'per_node': 6}"));
        assert_every_row_once(&d);
        for (size_t node = 1; node <= d.nodes; node++)
            assert_int_equal(classes_in(share_of(&d, node).train), 6);
    }
}

TEST(classes_and_dirichlet_say_why_they_cannot_deal)
{
    static const struct {
        size_t nodes;
        const char *partition;
        const char *words;
    } cases[] = {
        {3, "'classes'", "cannot cover all 10; raise nodes to 5 or per_node to 4"},
        {3, "{'kind': 'classes', 'per_node': 11}", "the rows have only 10"},
        {51, "'classes'", "100 rows cannot give 51 nodes 2 classes each"},
        {1000000000, "'dirichlet'", "10,000,000,000 draws"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(deal) d = {100, .nodes = cases[i].nodes};
        assert_refused(deal_out(&d, cases[i].partition), cases[i].words);
    }
}

TEST(shards_give_a_node_few_classes_and_its_holdout_the_same_ones)
{
    FM_OWNED(deal) d = {.rows = 2000, .nodes = 20, .holdout = 0.3};
    assert_ok(deal_out(&d, "'label_shards'"));
    assert_every_row_once(&d);

    size_t mixed = 0;
    for (size_t node = 1; node <= d.nodes; node++) {
        const fm_share share = share_of(&d, node);
        assert_int_equal(share.train.count, 70);
        assert_in_range(classes_in(share.train), 1, 2);
        assert_int_equal(classes_in(share.holdout), classes_in(share.train));
        mixed += classes_in(share.train) == 2;
    }
    assert_in_range(mixed, 14, 20);
}

TEST(uneven_shards_lose_no_row)
{
    FM_OWNED(deal) d = {.rows = 103, .nodes = 7};
    assert_ok(deal_out(&d, "{'kind': 'label_shards', 'per_node': 3}"));
    assert_every_row_once(&d);
    for (size_t node = 1; node <= d.nodes; node++)
        assert_in_range(size_of(&d, node), 3 * 4, 3 * 5);
}

TEST(sample_draws_distinct_rows_for_any_of_a_billion_nodes_in_any_order)
{
    FM_OWNED(deal) d = {.rows = 30, .nodes = 1000000000};
    assert_ok(deal_out(&d, "{'kind': 'sample', 'rows': 20}"));
    assert_int_equal(size_of(&d, d.nodes), 20);

    uint32_t last[20];
    memcpy(last, share_of(&d, d.nodes).train.indices, sizeof last);
    mark_once((bool[30]){0}, &d, share_of(&d, d.nodes).train);
    assert_memory_not_equal(share_of(&d, 1).train.indices, last, sizeof last);
    assert_memory_equal(share_of(&d, d.nodes).train.indices, last, sizeof last);
}

static fm_status deal_hundred_rows(const char *partition)
{
    FM_OWNED(deal) d = {.rows = 100, .nodes = 10};
    return deal_out(&d, partition);
}

TEST(impossible_requests_are_refused_and_the_tightest_are_met)
{
    assert_ok(deal_hundred_rows("{'kind': 'dirichlet', 'min_rows': 10}"));
    assert_ok(deal_hundred_rows("{'kind': 'label_shards', 'per_node': 10}"));
    assert_ok(deal_hundred_rows("{'kind': 'sample', 'rows': 100}"));

    assert_refused(deal_hundred_rows("{'kind': 'dirichlet', 'min_rows': 11}"),
                   "data.partition: 100 rows cannot give 10 nodes 11 each");
    assert_refused(deal_hundred_rows("{'kind': 'label_shards', 'per_node': 11}"),
                   "100 rows cannot be cut into 110 shards");
    assert_refused(deal_hundred_rows("{'kind': 'sample', 'rows': 101}"),
                   "cannot draw 101 rows from 100");
}

static bool same_first_node(const char *partition, uint64_t seed, uint64_t other_seed)
{
    FM_OWNED(deal) a = {500, 5, .seed = seed};
    FM_OWNED(deal) b = {500, 5, .seed = other_seed};
    assert_ok(deal_out(&a, partition));
    assert_ok(deal_out(&b, partition));

    const fm_rows rows = share_of(&a, 1).train;
    const fm_rows other = share_of(&b, 1).train;
    return rows.count == other.count &&
           memcmp(rows.indices, other.indices, rows.count * sizeof *rows.indices) == 0;
}

TEST(the_seed_decides_every_kind_but_sequential)
{
    for (const fm_kind *const *kind = fm_partition_family.kinds; *kind; kind++) {
        if (deals_by_group(*kind))
            continue;

        const fm_phrase name = fm_phrase_of("'%s'", (*kind)->name);
        assert_true(same_first_node(name.text, 1, 1));
        assert_int_equal(same_first_node(name.text, 1, 2), strcmp(name.text, "'sequential'") == 0);
    }
}

TEST(each_node_of_rotated_has_one_domain_and_all_rows_are_dealt)
{
    FM_OWNED(deal) d = {103, .nodes = 5};
    assert_ok(deal_out(&d, "{'kind': 'rotated', 'angles': [0, 45]}"));

    bool seen[103] = {0};
    for (size_t node = 1; node <= 5; node++) {
        const fm_rows rows = share_of(&d, node).train;
        for (size_t i = 0; i < rows.count; i++) {
            assert_int_equal(rows.indices[i] % 2, (node - 1) % 2);
            assert_false(seen[rows.indices[i]]);
            seen[rows.indices[i]] = true;
        }
    }
    assert_null(memchr(seen, false, sizeof seen));

    FM_OWNED(deal) few = {103, .nodes = 4};
    assert_refused(deal_out(&few, "'rotated'"), "5 angles need as many nodes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_node_of_rotated_has_one_domain_and_all_rows_are_dealt),
        cmocka_unit_test(every_row_is_dealt_once_even_with_more_nodes_than_rows),
        cmocka_unit_test(sequential_deals_blocks_in_order_with_the_holdout_last),
        cmocka_unit_test(the_holdout_rounds_down_and_so_leaves_a_row_to_train_on),
        cmocka_unit_test(iid_deals_equal_blocks_from_all_over_the_file),
        cmocka_unit_test(a_capped_node_that_has_its_even_share_gets_no_more),
        cmocka_unit_test(dirichlet_skew_follows_alpha),
        cmocka_unit_test(min_rows_holds_for_a_thousand_nodes_and_keeps_them_skewed),
        cmocka_unit_test(min_rows_is_met_where_no_draw_would_meet_it),
        cmocka_unit_test(quantity_skews_the_sizes_by_alpha_and_needs_no_classes),
        cmocka_unit_test(classes_gives_each_node_just_so_many_and_shares_each_evenly),
        cmocka_unit_test(a_small_class_goes_to_no_more_nodes_than_it_has_rows),
        cmocka_unit_test(classes_meets_a_request_that_leaves_no_row_to_spare),
        cmocka_unit_test(classes_and_dirichlet_say_why_they_cannot_deal),
        cmocka_unit_test(shards_give_a_node_few_classes_and_its_holdout_the_same_ones),
        cmocka_unit_test(uneven_shards_lose_no_row),
        cmocka_unit_test(sample_draws_distinct_rows_for_any_of_a_billion_nodes_in_any_order),
        cmocka_unit_test(impossible_requests_are_refused_and_the_tightest_are_met),
        cmocka_unit_test(the_seed_decides_every_kind_but_sequential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
