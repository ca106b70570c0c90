/* Opening a database, and sharing it. */
#include "base/file.h"
#include "base/thread.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"

#include <sys/stat.h>
#include <unistd.h>

static fm_status open_db(fm_db_mode mode)
{
    FM_OWNED(fm_db) *db = NULL;
    return fm_db_create(&db, "runs.db", mode, &check_error);
}

static void assert_refused_and_untouched(const char *words)
{
    FM_OWNED(fm_buffer) before = {0};
    assert_ok(fm_file_read(&before, "runs.db", 1 << 30, &check_error));

    assert_refused(open_db(FM_DB_CREATE), words);
    assert_refused(open_db(FM_DB_EXISTING), words);
    assert_refused(open_db(FM_DB_READING), words);
    assert_file_holds("runs.db", fm_buffer_bytes(&before));
    assert_false(fm_file_exists("runs.db-wal"));
}

TEST(a_new_database_has_the_promised_columns_and_a_version)
{
    assert_refused(open_db(FM_DB_EXISTING), "there is no database");
    assert_ok(open_db(FM_DB_CREATE));

    assert_rows("PRAGMA user_version", "1");
    assert_rows("SELECT id, name, status, algorithm, seed, config, started_at, finished_at, error, "
                "       model_sha256 FROM runs;"
                "SELECT run_id, round, lr, participants, seconds, bytes_up, bytes_down FROM rounds;"
                "SELECT run_id, round, node, model, split, loss, accuracy, samples FROM metrics",
                "");
}

TEST(another_programs_database_is_left_alone)
{
    query("CREATE TABLE runs (id); PRAGMA user_version = 1");
    assert_refused_and_untouched("not a fedmeme database");
}

TEST(a_file_that_is_no_database_is_left_alone)
{
    write_text("runs.db", "round,accuracy\n1,0.5\n");
    assert_refused_and_untouched("not a fedmeme database");

    write_text("runs.db", "1");
    assert_refused_and_untouched("not a fedmeme database");
}

TEST(a_newer_version_is_left_alone)
{
    assert_ok(open_db(FM_DB_CREATE));
    query("PRAGMA user_version = 2");
    assert_refused_and_untouched("version 2");
}

TEST(a_file_that_is_cut_off_anywhere_is_left_alone)
{
    assert_ok(open_db(FM_DB_CREATE));
    const off_t page = (off_t)query_number("PRAGMA page_size");
    const off_t size = (off_t)query_number("PRAGMA page_count") * page;

    const off_t cuts[] = {size - 1, size - page, size / 2 + 7, page, 200};
    for (size_t i = 0; i < FM_COUNT(cuts); i++) {
        require(truncate("runs.db", cuts[i]) == 0);
        assert_refused_and_untouched("cut off");
    }
}

TEST(a_name_that_is_special_to_sqlite_is_only_a_file)
{
    FM_OWNED(fm_db) *db = NULL;
    assert_ok(fm_db_create(&db, ":memory:", FM_DB_CREATE, &check_error));
    assert_true(fm_file_exists(":memory:"));
}

static fm_status write_run(fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_recorder) *recorder = NULL;
    FM_TRY(fm_db_create(&db, "runs.db", FM_DB_CREATE, error));
    FM_TRY(add_run(&recorder, db, error));

    for (size_t round = 1; round <= 20; round++)
        FM_TRY(fm_recorder_add_round(recorder, &(fm_round_report){.round = round}, error));
    return fm_recorder_finish(recorder, 20, NULL, error);
}

static void writer(void *errors, size_t index, size_t thread)
{
    (void)thread;
    fm_error *error = (fm_error *)errors + index;
    if (write_run(error) == FM_OK)
        *error = (fm_error){0};
}

TEST(writers_that_start_together_each_get_a_run_of_their_own)
{
    FM_OWNED(fm_pool) *pool = NULL;
    fm_error errors[4];
    json_object_seed(1);
    assert_ok(fm_pool_create(&pool, FM_COUNT(errors), &check_error));
    fm_pool_run(pool, FM_COUNT(errors), writer, errors);

    for (size_t i = 0; i < FM_COUNT(errors); i++)
        assert_string_equal(errors[i].message, "");
    assert_rows("SELECT id, status, count(*) FROM runs JOIN rounds ON run_id = id GROUP BY id",
                "1|finished|20 2|finished|20 3|finished|20 4|finished|20");
}

/* Root may write anywhere, so it takes another user's rights for the call. */
static fm_status open_without_privilege(fm_db_mode mode)
{
    const uid_t nobody = 65534;
    const bool is_root = geteuid() == 0;
    require(!is_root || setresuid(nobody, nobody, 0) == 0);
    const fm_status status = open_db(mode);
    require(!is_root || setresuid(0, 0, 0) == 0);
    return status;
}

TEST(a_database_can_be_read_where_nothing_can_be_written_and_leaves_no_trace)
{
    assert_ok(open_db(FM_DB_CREATE));

    /* The rights of the folder, and of the file. */
    static const mode_t rights[][2] = {{0555, 0666}, {0777, 0444}};
    for (size_t i = 0; i < FM_COUNT(rights); i++) {
        require(chmod(".", rights[i][0]) == 0 && chmod("runs.db", rights[i][1]) == 0);
        assert_ok(open_without_privilege(FM_DB_READING));
        assert_refused(open_without_privilege(FM_DB_CREATE), "read-only");
        assert_false(fm_file_exists("runs.db-shm"));
    }
}

TEST(a_database_may_have_any_name)
{
    static const char *const names[] = {":memory:", "file:a?mode=ro", "100% #1.db"};
    for (size_t i = 0; i < FM_COUNT(names); i++) {
        FM_OWNED(fm_db) *db = NULL;
        assert_ok(fm_db_create(&db, names[i], FM_DB_CREATE, &check_error));
        assert_true(fm_file_exists(names[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_new_database_has_the_promised_columns_and_a_version),
        sandboxed(another_programs_database_is_left_alone),
        sandboxed(a_file_that_is_no_database_is_left_alone),
        sandboxed(a_newer_version_is_left_alone),
        sandboxed(a_file_that_is_cut_off_anywhere_is_left_alone),
        sandboxed(a_name_that_is_special_to_sqlite_is_only_a_file),
        sandboxed(writers_that_start_together_each_get_a_run_of_their_own),
        sandboxed(a_database_can_be_read_where_nothing_can_be_written_and_leaves_no_trace),
        sandboxed(a_database_may_have_any_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
