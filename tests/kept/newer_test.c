/* A file of a newer version is refused by name, and no byte changes in it or beside it. */
#include "base/file.h"
#include "base/hash.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"

/* Last, as the kernels have a variable called `line`. */
#include "tests/protocol/line.h"

#include <ftw.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#define KEPT FM_TEST_SOURCE "/tests/kept/0.1.0/"

static const char NODE[] = "node --connect ipc://hub.socket --data rows-1.csv --state state-1";
static const char SHARD[] =
    "shard --connect ipc://hub.socket --listen ipc://shard.socket --state state-1";
static const char PEER[] =
    "peer experiment.json --peers peers.txt --id 1 --data node-1.npz --state state-1";
static const char HUB[] = "aggregator experiment.json --listen ipc://hub.socket";

static uint64_t tree_sum;

/* What is in SQLite's -shm file is scratch, which every reader writes to. */
static int add_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)found;
    (void)walk;
    fm_digest contents = {0};
    if (kind == FTW_F && !fm_text_ends_with(path, "-shm"))
        assert_ok(fm_hash_file(&contents, path, &check_error));

    uint64_t fingerprint;
    const fm_phrase entry = fm_phrase_of("%.32s %s", contents.hex, path);
    assert_ok(fm_fingerprint(&fingerprint, fm_bytes_of(entry.text), &check_error));
    tree_sum += fingerprint;
    return 0;
}

/* Of all names and contents. */
static uint64_t sum_of(const char *folder)
{
    tree_sum = 0;
    require(nftw(folder, add_entry, 16, FTW_PHYS) == 0);
    return tree_sum;
}

static void assert_left_alone(const char *folder, const char *arguments, const char *file)
{
    const uint64_t before = sum_of(folder);
    const char *message = errors_of(fedmeme(2, "%s", arguments));
    assert_contains(message, file);
    assert_contains(message, "version 9");
    if (sum_of(folder) != before)
        check_fail(__FILE__, __LINE__, "`%s` has changed something in %s", arguments, folder);
}

static void assert_records_are_left_alone(void)
{
    static const char *const commands[] = {
        "sim mutual.json",
        "sim --resume 3",
        "sweep mutual.json --seeds 1",
        "sweep mutual.json --seeds 1 --dry-run",
        "status",
        "runs list",
        "runs show 1",
        "runs compare",
        "runs report",
        "runs serve --http 127.0.0.1:0",
        "runs sql VALUES(1)",
        "runs annotate 1 --note new",
        "runs rm 1",
        "export 1 -o new.txt",
    };
    for (size_t i = 0; i < FM_COUNT(commands); i++)
        assert_left_alone(".", commands[i], "runs.db");
}

TEST(newer_records)
{
    copy_folder(KEPT "simulated");
    query("PRAGMA user_version = 9");
    assert_records_are_left_alone();
}

TEST(newer_records_with_the_log_that_a_crash_has_left)
{
    sqlite3 *connection;
    copy_folder(KEPT "simulated");
    require(sqlite3_open("runs.db", &connection) == SQLITE_OK);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    require(sqlite3_exec(connection, "PRAGMA user_version = 9", NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(connection);

    require(fm_file_size("runs.db-wal") > 0);
    assert_records_are_left_alone();
}

TEST(a_newer_checkpoint)
{
    copy_folder(KEPT "simulated");
    query("UPDATE runs SET state_version = 9");
    assert_left_alone(".", "sim --resume 3", "run 3 in runs.db");
    assert_left_alone(".", "export 1 -o new.safetensors", "run 1 in runs.db");
    assert_contains(output_of(fedmeme(0, "runs list")), "mutual");
}

TEST(an_aggregators_newer_records_or_checkpoint)
{
    need_network();
    copy_folder(KEPT "deployed");
    query("UPDATE runs SET state_version = 9");
    assert_left_alone(".", HUB, "run 1 in runs.db");

    query("PRAGMA user_version = 9");
    assert_left_alone(".", HUB, "runs.db has");
}

TEST(a_newer_state_folder)
{
    need_network();
    copy_folder(KEPT "deployed");
    query_in("state-1/node.db", "PRAGMA user_version = 9");
    assert_left_alone(".", NODE, "state-1/node.db");
    assert_left_alone(".", SHARD, "state-1/node.db");
    assert_left_alone(".", "export --state state-1 -o new.safetensors", "state-1/node.db");
    assert_left_alone(".", "predict --state state-1 rows-1.csv", "state-1/node.db");
}

/* The folder itself is ours to lock, so the lock that the crash has left would go. */
static void raise_checkpoint_in_folder(void)
{
    query_in("state-1/node.db", "UPDATE runs SET state_version = 9");
    require(unlink("state-1/node.db-run0.lock") == 0);
}

TEST(a_nodes_newer_checkpoint)
{
    need_network();
    copy_folder(KEPT "deployed");
    raise_checkpoint_in_folder();

    FM_OWNED(program) hub = {0};
    program_start(&hub, "%s", HUB);
    program_await(&hub, "ipc://hub.socket");
    assert_left_alone("state-1", NODE, "run 1 in state-1/node.db");
}

TEST(a_peers_newer_checkpoint_or_folder)
{
    need_network();
    copy_folder(KEPT "peers");
    raise_checkpoint_in_folder();
    assert_left_alone("state-1", PEER, "run 1 in state-1/node.db");

    query_in("state-1/node.db", "PRAGMA user_version = 9");
    assert_left_alone("state-1", PEER, "state-1/node.db has");
}

/* Sets the digit after `words`. */
static void raise_version(const char *path, const char *words)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, path, 1 << 20, &check_error));
    char *found = memmem(file.data, file.size, words, strlen(words));
    require(found && found[strlen(words)] == '1');
    found[strlen(words)] = '9';
    write_bytes(path, fm_buffer_bytes(&file));
}

TEST(newer_model_files)
{
    copy_folder(KEPT "simulated");
    raise_version("network.safetensors", "\"fedmeme\": \"");
    raise_version("trees.txt", "fedmeme={\"version\": ");

    assert_left_alone(".", "predict network.safetensors new.csv", "network.safetensors");
    assert_left_alone(".", "eval network.safetensors visits.csv", "network.safetensors");
    assert_left_alone(".", "sim mutual.json --set init=network.safetensors", "network.safetensors");
    assert_left_alone(".", "predict trees.txt new.csv", "trees.txt");
    assert_left_alone(".", "eval trees.txt visits.csv", "trees.txt");
    assert_left_alone(".", "importance trees.txt", "trees.txt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(newer_records),
        sandboxed(newer_records_with_the_log_that_a_crash_has_left),
        sandboxed(a_newer_checkpoint),
        sandboxed(an_aggregators_newer_records_or_checkpoint),
        sandboxed(a_newer_state_folder),
        sandboxed(a_nodes_newer_checkpoint),
        sandboxed(a_peers_newer_checkpoint_or_folder),
        sandboxed(newer_model_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
