#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "records/queries.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"

#include <string.h>
#include <unistd.h>

/* One process's hold on run 1. Cleaning it up records nothing, just as a crash. */
typedef struct writer {
    fm_db *db;
    fm_recorder *recorder;
} writer;

static void writer_open(writer *w)
{
    assert_ok(fm_db_create(&w->db, "runs.db", FM_DB_CREATE, &check_error));
    assert_ok(add_run(&w->recorder, w->db, &check_error));
}

static void writer_cleanup(writer *w)
{
    fm_recorder_destroy(w->recorder);
    fm_db_destroy(w->db);
    *w = (writer){0};
}

static void crash_and_resume(writer *w)
{
    FM_OWNED(json_t) *config = json_object();
    writer_cleanup(w);
    assert_ok(fm_db_create(&w->db, "runs.db", FM_DB_EXISTING, &check_error));
    assert_rows("SELECT status FROM runs", "interrupted");
    assert_ok(fm_recorder_claim(&w->recorder, w->db, 1, &check_error));
    assert_ok(fm_recorder_reopen(w->recorder, config, &check_error));
}

static void save_bytes(const writer *w, size_t node, const char *part, fm_bytes bytes)
{
    FM_OWNED(fm_state) state = {0};
    assert_ok(fm_buffer_assign(fm_state_edit(&state, part), bytes, &check_error));
    assert_ok(fm_recorder_save(w->recorder, &(fm_node_state){node, &state}, 1, &check_error));
}

static void save(const writer *w, size_t node, const char *part, const char *text)
{
    save_bytes(w, node, part, fm_bytes_of(text));
}

static fm_phrase load(const writer *w, size_t node, const char *part)
{
    FM_OWNED(fm_state) state = {0};
    assert_ok(fm_recorder_load(w->recorder, &state, node, &check_error));
    return fm_phrase_of("%s", fm_buffer_text(fm_state_edit(&state, part)));
}

static void checkpoint(const writer *w, size_t round)
{
    assert_ok(fm_recorder_checkpoint(w->recorder, round, &check_error));
}

static fm_status add_round(const writer *w, size_t round)
{
    const fm_metric metric = {1, NAN, plain_score(FM_LOCAL, FM_HOLDOUT, NAN, NAN, 0)};
    const fm_rejection rejection = {1, "", "misshapen"};
    const fm_round_report report = {round, .metrics = &metric, .metric_count = 1,
                                    .rejections = &rejection, .rejection_count = 1};
    return fm_recorder_add_round(w->recorder, &report, &check_error);
}

static void make_fail(const char *event)
{
    query("CREATE TRIGGER fault BEFORE %s BEGIN SELECT raise(ABORT, 'a fault'); END", event);
}

TEST(a_round_is_recorded_whole_or_not_at_all)
{
    FM_OWNED(writer) w = {0};
    writer_open(&w);
    assert_ok(add_round(&w, 1));
    make_fail("INSERT ON rejections");
    assert_failed(add_round(&w, 2), "a fault");

    assert_rows("SELECT round FROM rounds", "1");
    assert_rows("SELECT round, model, split, loss, accuracy FROM metrics",
                "1|local|holdout|NULL|NULL");
}

TEST(a_resume_drops_all_that_came_after_the_checkpoint)
{
    FM_OWNED(writer) w = {0};
    writer_open(&w);
    assert_ok(add_round(&w, 1));
    save(&w, 1, "model", "kept");
    checkpoint(&w, 1);

    assert_ok(add_round(&w, 2));
    save(&w, 1, "model", "lost");
    save(&w, 2, "model", "lost");
    assert_string_equal(load(&w, 1, "model").text, "lost");

    crash_and_resume(&w);
    assert_string_equal(load(&w, 1, "model").text, "kept");
    assert_string_equal(load(&w, 2, "model").text, "");
    assert_rows("SELECT round FROM rounds; SELECT round FROM metrics; SELECT round FROM rejections",
                "1 1 1");
}

TEST(a_checkpoint_that_fails_halfway_leaves_the_last_one_whole)
{
    FM_OWNED(writer) w = {0};
    writer_open(&w);
    save(&w, 1, "model", "old");
    checkpoint(&w, 1);

    save(&w, 1, "model", "new");
    make_fail("UPDATE OF checkpoint ON runs");
    assert_failed(fm_recorder_checkpoint(w.recorder, 2, &check_error), "a fault");

    FM_OWNED(fm_snapshot) snapshot = {0};
    assert_ok(fm_query_snapshot(&snapshot, w.db, 1, 1, &check_error));
    assert_int_equal(snapshot.round, 1);
    assert_string_equal(fm_state_read(&snapshot.state, "model").data, "old");
}

TEST(checkpoints_keep_what_has_not_changed_and_do_not_pile_up)
{
    FM_OWNED(writer) w = {0};
    writer_open(&w);
    save(&w, 1, "best", "early");
    save(&w, 2, "best", "emptied");
    for (size_t round = 1; round <= 5; round++) {
        save(&w, 1, "model", fm_phrase_of("round-%zu", round).text);
        checkpoint(&w, round);
        save(&w, 2, "best", "");
    }

    crash_and_resume(&w);
    assert_rows("SELECT node, part, data FROM state ORDER BY node, part",
                "1|best|early 1|model|round-5 2|best|");
    assert_string_equal(load(&w, 1, "best").text, "early");
}

TEST(parts_over_a_chunk_come_back_whole_as_they_grow_and_shrink)
{
    static float values[700000];
    static const size_t sizes[] = {(1 << 20) + 1, sizeof values, 2 << 20, 1 << 20, 3};
    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    FM_OWNED(writer) w = {0};
    writer_open(&w);

    for (size_t i = 0; i < FM_COUNT(sizes); i++) {
        fm_random_fill(values, &random, FM_COUNT(values), 0, 1);
        save_bytes(&w, 1, "model", (fm_bytes){values, sizes[i]});
        if (i % 2 == 0)
            checkpoint(&w, i + 1);

        FM_OWNED(fm_state) loaded = {0};
        assert_ok(fm_recorder_load(w.recorder, &loaded, 1, &check_error));
        assert_int_equal(fm_state_read(&loaded, "model").size, sizes[i]);
        assert_memory_equal(fm_state_read(&loaded, "model").data, values, sizes[i]);
    }
}

TEST(a_part_with_a_chunk_missing_is_refused)
{
    static char zeros[3 << 20];
    FM_OWNED(writer) w = {0};
    writer_open(&w);

    for (size_t chunk = 0; chunk < 2; chunk++) {
        FM_OWNED(fm_state) loaded = {0};
        save_bytes(&w, 1, "model", (fm_bytes){zeros, sizeof zeros});
        query("DELETE FROM state WHERE start = %zu", chunk << 20);
        assert_refused(fm_recorder_load(w.recorder, &loaded, 1, &check_error), "damaged");
    }
}

TEST(a_run_has_one_writer_under_any_name_of_its_database)
{
    FM_OWNED(writer) first = {0};
    FM_OWNED(writer) second = {0};
    writer_open(&first);
    require(symlink("runs.db", "alias.db") == 0);

    assert_ok(fm_db_create(&second.db, "alias.db", FM_DB_EXISTING, &check_error));
    assert_rows("SELECT status FROM runs", "running");
    assert_refused(fm_recorder_claim(&second.recorder, second.db, 1, &check_error),
                   "still running");

    writer_cleanup(&first);
    assert_false(fm_file_exists("runs.db-run1.lock"));
    assert_ok(fm_recorder_claim(&second.recorder, second.db, 1, &check_error));
}

TEST(a_failed_run_keeps_its_error_and_its_checkpoint)
{
    FM_OWNED(writer) w = {0};
    writer_open(&w);
    save(&w, 1, "model", "old");
    checkpoint(&w, 1);
    save(&w, 1, "model", "new");

    fm_recorder_abandon(w.recorder, FM_FAILED, &(fm_error){.message = "diverged"});
    assert_rows("SELECT status, error, data FROM (SELECT id, status, error FROM runs), state",
                "failed|diverged|old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_round_is_recorded_whole_or_not_at_all),
        sandboxed(a_resume_drops_all_that_came_after_the_checkpoint),
        sandboxed(a_checkpoint_that_fails_halfway_leaves_the_last_one_whole),
        sandboxed(checkpoints_keep_what_has_not_changed_and_do_not_pile_up),
        sandboxed(parts_over_a_chunk_come_back_whole_as_they_grow_and_shrink),
        sandboxed(a_part_with_a_chunk_missing_is_refused),
        sandboxed(a_run_has_one_writer_under_any_name_of_its_database),
        sandboxed(a_failed_run_keeps_its_error_and_its_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
