#include "base/file.h"
#include "data/partition.h"
#include "data/schema.h"
#include "data/split.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    SEED = 5
};

/* Starts as {0}. */
typedef struct job {
    fm_data_settings settings;
    fm_split_report report;
    fm_arena arena;
} job;

static void job_cleanup(job *j)
{
    fm_arena_cleanup(&j->arena);
}

static fm_status split(job *j, const char *section, size_t nodes)
{
    j->settings = (fm_data_settings){0};
    assert_ok(specimen_options(&j->settings, fm_data_options, &j->arena, section));
    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(fm_data_load(&data, &j->settings, &check_error));
    return fm_data_split(&j->report, (fm_split_request){data, &j->settings, nodes, SEED, "out"},
                         &check_error);
}

static void assert_same_rows(fm_rows got, fm_rows wanted)
{
    assert_int_equal(got.count, wanted.count);
    assert_true(fm_shape_equal(got.dataset->shape, wanted.dataset->shape));
    assert_int_equal(got.dataset->encoding, wanted.dataset->encoding);

    const size_t size = fm_dataset_row_bytes(wanted.dataset);
    for (size_t place = 0; place < wanted.count; place++) {
        const size_t a = fm_rows_at(got, place);
        const size_t b = fm_rows_at(wanted, place);
        assert_int_equal(got.dataset->labels[a], wanted.dataset->labels[b]);
        assert_memory_equal((char *)got.dataset->values + a * size,
                            (char *)wanted.dataset->values + b * size, size);
    }
}

/* Goes the way of a deployed node. */
static void assert_node_has(fm_share wanted, size_t node, json_t *schema, const job *j)
{
    FM_OWNED(fm_data) *own = NULL;
    FM_OWNED(fm_partition) *whole = NULL;
    const fm_phrase path = fm_phrase_of("out/node-%zu.npz", node);
    assert_ok(fm_data_probe(path.text, &check_error));
    assert_ok(fm_data_load_own(&own, path.text, &j->settings, NULL, &check_error));

    FM_OWNED(json_t) *offered = fm_schema_write(own);
    assert_ok(fm_schema_admit(schema, offered, false, &check_error));
    assert_ok(fm_data_relabel(own, schema, &check_error));
    assert_ok(fm_partition_create_whole(&whole, own, &j->settings, SEED, &check_error));

    FM_OWNED(fm_buffer) scratch = {0};
    fm_share got;
    assert_ok(fm_partition_share(&got, &scratch, whole, node, &check_error));
    assert_same_rows(got.train, wanted.train);
    assert_same_rows(got.holdout, wanted.holdout);
}

static void assert_as_simulated(const char *section, size_t nodes)
{
    FM_OWNED(job) j = {0};
    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_partition) *partition = NULL;
    assert_ok(split(&j, section, nodes));
    assert_ok(fm_data_load(&data, &j.settings, &check_error));
    assert_ok(fm_partition_create(&partition, data, &j.settings, nodes, SEED, &check_error));

    FM_OWNED(json_t) *schema = fm_schema_write(data);
    FM_OWNED(fm_buffer) scratch = {0};
    for (size_t node = 1; node <= nodes; node++) {
        fm_share share;
        assert_ok(fm_partition_share(&share, &scratch, partition, node, &check_error));
        assert_node_has(share, node, schema, &j);
    }
}

TEST(a_node_has_its_simulated_rows_under_every_partition)
{
    write_quarters("set", 103, 10);
    for (const fm_kind *const *kind = fm_partition_family.kinds; *kind; kind++)
        if (!deals_by_group(*kind))
            assert_as_simulated(
                fm_phrase_of("{'source': 'set', 'holdout': 0.3, 'partition': '%s'}", (*kind)->name)
                    .text,
                5);
}

TEST(empty_shares_flat_rows_floats_and_any_labels_come_through)
{
    static const char *const names[] = {"plain", "flat", "f8-fortran", "negative", "words"};
    for (size_t i = 0; i < FM_COUNT(names); i++) {
        FM_OWNED(fm_buffer) section = {0};
        fm_buffer_print(&section, "{'source': '%s/tests/fixtures/npz/%s.npz', 'holdout': 0.5}",
                        FM_TEST_SOURCE, names[i]);
        assert_as_simulated(fm_buffer_text(&section), 1);
        assert_as_simulated(fm_buffer_text(&section), 4);
    }
}

TEST(the_test_set_serves_an_aggregator_without_the_source)
{
    FM_OWNED(job) j = {0};
    write_quarters("set", 20, 10);
    assert_ok(split(&j, "{'source': 'set', 'test_limit': 7}", 2));

    FM_OWNED(fm_data) *wanted = NULL;
    FM_OWNED(fm_data) *got = NULL;
    assert_ok(fm_data_load(&wanted, &j.settings, &check_error));
    assert_ok(fm_data_load(&got, &(fm_data_settings){.source = "nodes", .test = "out/test.npz"},
                           &check_error));
    assert_same_rows((fm_rows){&got->test, NULL, got->test.rows},
                     (fm_rows){&wanted->test, NULL, 7});
}

TEST(a_split_gives_the_same_bytes_in_any_time_zone)
{
    FM_OWNED(job) j = {0};
    FM_OWNED(fm_buffer) first = {0};
    write_quarters("set", 20, 0);
    assert_ok(split(&j, "{'source': 'set', 'test_share': 0}", 2));
    assert_ok(fm_file_read(&first, "out/node-2.npz", SIZE_MAX, &check_error));
    assert_memory_equal((char *)first.data + 10, "\0\x60\x21\0", 4); /* noon, 1 January 1980 */

    setenv("TZ", "EAST-13", 1);
    assert_ok(split(&j, "{'source': 'set', 'test_share': 0}", 2));
    assert_file_holds("out/node-2.npz", fm_buffer_bytes(&first));
    assert_false(fm_file_exists("out/test.npz"));
}

TEST(files_left_from_an_earlier_split_and_lost_classes_are_reported)
{
    FM_OWNED(job) j = {0};
    write_quarters("set", 20, 4);
    write_quarters("untested", 20, 0);
    assert_ok(split(&j, "{'source': 'set'}", 4));
    write_text("out/node-07.npz", "not ours");
    assert_int_equal(j.report.absent_classes, 0);

    assert_ok(split(&j, "{'source': 'set'}", 3));
    assert_int_equal(j.report.stale_files, 1);
    assert_string_equal(j.report.stale_name.text, "node-4.npz");

    assert_ok(split(&j, "{'source': 'untested', 'limit': 3}", 4));
    assert_string_equal(j.report.stale_name.text, "test.npz");
    assert_int_equal(j.report.absent_classes, 1);
}

TEST(a_split_never_replaces_its_own_input)
{
    FM_OWNED(job) j = {0};
    write_quarters("set", 20, 4);
    assert_ok(split(&j, "{'source': 'set'}", 2));
    assert_refused(split(&j, "{'source': 'out/../out/node-2.npz'}", 3),
                   "out/node-2.npz is the experiment's own");
    assert_refused(split(&j, "{'source': 'set', 'test': 'out/test.npz'}", 3),
                   "out/test.npz is the");
    assert_false(fm_file_exists("out/node-3.npz"));
}

TEST(a_split_that_the_disk_cannot_hold_writes_nothing)
{
    const size_t nodes = 1000000000;
    const size_t file_bytes = (size_t)20000 * 64;
    if (fm_file_room(".") >= nodes * file_bytes)
        skip();

    FM_OWNED(job) j = {0};
    write_quarters("set", 20000, 4);
    assert_failed(
        split(&j, "{'source': 'set', 'partition': {'kind': 'sample', 'rows': 20000}}", nodes),
        "would run out at node-");
    assert_false(fm_file_exists("out/node-1.npz"));
}

/* Its one input counts the rows, and its label is `first` in one half and b in the other. */
static void write_halves(const char *path, char first, size_t rows)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "x,label\n");
    for (size_t row = 0; row < rows; row++)
        fm_buffer_print(&text, "%zu,%c\n", row, 2 * row < rows ? first : 'b');
    write_text(path, text.data);
}

/* A deployed node and its rows. Starts as {0}. */
typedef struct holder {
    job job;
    fm_data *data;
    fm_partition *partition;
    fm_buffer scratch;
    fm_share share;
} holder;

static void holder_cleanup(holder *h)
{
    fm_buffer_cleanup(&h->scratch);
    fm_partition_destroy(h->partition);
    fm_data_destroy(h->data);
    job_cleanup(&h->job);
}

static void hold(holder *h, const char *path, const char *section)
{
    fm_data_settings *settings = &h->job.settings;
    assert_ok(specimen_options(settings, fm_data_options, &h->job.arena, section));
    assert_ok(fm_data_load_own(&h->data, path, settings, NULL, &check_error));
    assert_ok(fm_partition_create_whole(&h->partition, h->data, settings, SEED, &check_error));
    assert_ok(fm_partition_share(&h->share, &h->scratch, h->partition, 1, &check_error));
}

TEST(a_node_shuffles_its_own_table_as_the_partition_files_does)
{
    require(mkdir("sites", 0777) == 0);
    write_halves("sites/a.csv", 'a', 30);
    write_halves("sites/b.csv", 'a', 100);
    FM_OWNED(holder) h = {0};
    hold(&h, "sites/b.csv", "{'source': 'nodes'}");

    size_t firsts = 0;
    for (size_t place = 0; place < h.share.holdout.count; place++)
        firsts += h.data->train.labels[fm_rows_at(h.share.holdout, place)] == 0;
    assert_in_range(firsts, 4, 16);
    assert_false(fm_share_is_sorted(h.share, h.data));

    /* A split keeps the simulator's order, and a node keeps the split's. */
    FM_OWNED(job) j = {0};
    FM_OWNED(holder) simulated = {0};
    assert_ok(split(&j, "{'source': 'sites', 'partition': 'files', 'test_share': 0}", 2));
    hold(&simulated, "out/node-2.npz", "{'source': 'nodes'}");
    assert_same_rows(h.share.train, simulated.share.train);
    assert_same_rows(h.share.holdout, simulated.share.holdout);
}

TEST(rows_that_keep_their_order_are_known_to_be_sorted)
{
    static const char *const in_order = "{'source': 'nodes', 'partition': 'sequential'}";
    FM_OWNED(holder) sorted = {0};
    write_halves("t.csv", 'c', 100);
    hold(&sorted, "t.csv", in_order);
    assert_int_equal(fm_rows_at(sorted.share.holdout, 0), 80);
    assert_true(fm_share_is_sorted(sorted.share, sorted.data));

    FM_OWNED(holder) one_class = {0};
    write_halves("t.csv", 'b', 100);
    hold(&one_class, "t.csv", in_order);
    assert_false(fm_share_is_sorted(one_class.share, one_class.data));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_node_has_its_simulated_rows_under_every_partition),
        sandboxed(empty_shares_flat_rows_floats_and_any_labels_come_through),
        sandboxed(the_test_set_serves_an_aggregator_without_the_source),
        sandboxed(a_split_gives_the_same_bytes_in_any_time_zone),
        sandboxed(files_left_from_an_earlier_split_and_lost_classes_are_reported),
        sandboxed(a_split_never_replaces_its_own_input),
        sandboxed(a_split_that_the_disk_cannot_hold_writes_nothing),
        sandboxed(a_node_shuffles_its_own_table_as_the_partition_files_does),
        sandboxed(rows_that_keep_their_order_are_known_to_be_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
