/*
 * The commands in the manual's `sh` and `console` blocks work. Each page gets a folder with small
 * stand-ins for the data and the ready experiments, and its fedmeme commands run there in order.
 *
 * Those that would use the network or take long are only checked: by the program's parser, and with
 * their experiment and its keys. Other programs are never run; the files of ours that they name
 * must exist.
 */
#include "base/file.h"
#include "base/text.h"
#include "tests/docs/pages.h"
#include "tests/support/program.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SIDE = 28,
    TRAIN_ROWS = 3000, /* enough for the most demanding partition */
    TEST_ROWS = 20,
};

static void write_part(const char *part, size_t rows)
{
    FM_OWNED(fm_buffer) images = {0};
    FM_OWNED(fm_buffer) labels = {0};
    for (size_t row = 0; row < rows; row++) {
        fm_put_u8(&labels, row % 10);
        for (size_t pixel = 0; pixel < (size_t)SIDE * SIDE; pixel++)
            fm_put_u8(&images, (row * 31 + pixel * (1 + row % 10)) % 256);
    }
    write_idx(fm_phrase_of("fashion-mnist/%s-images-idx3-ubyte", part).text,
              (const size_t[]){rows, SIDE, SIDE}, 3, images.data);
    write_idx(fm_phrase_of("fashion-mnist/%s-labels-idx1-ubyte", part).text, &rows, 1, labels.data);
}

static void write_shorter(const char *path, const char *original)
{
    FM_OWNED(json_t) *experiment = NULL;
    assert_ok(fm_json_load(&experiment, original, &check_error));
    assert_ok(fm_json_assign(experiment, "rounds=2", &check_error));
    assert_ok(fm_json_assign(experiment, "data.limit=200", &check_error));
    if (json_is_string(json_object_get(experiment, "model")))
        assert_ok(fm_json_assign(experiment, "model=linear", &check_error));
    require(json_dump_file(experiment, path, 0) == 0);
}

/* The page of results takes hours, and its settings may fit only the experiments as they are. */
static bool takes_long(const char *page)
{
    return strcmp(fm_file_name(page), "results.md") == 0;
}

static void write_stand_ins(const char *page)
{
    require(mkdir("fashion-mnist", 0777) == 0 && setenv("FEDMEME_DATA", ".", 1) == 0);
    write_part("train", takes_long(page) ? TRAIN_ROWS : 200);
    write_part("t10k", TEST_ROWS);
    require(symlink(FM_TEST_SOURCE "/docs/visits.csv", "visits.csv") == 0);
    require(symlink("visits.csv", "new.csv") == 0 && symlink(FM_TEST_PLUGIN, "feddyn.so") == 0);
    write_shorter("experiment.json", FM_TEST_SOURCE "/experiments/demo.json");
    if (takes_long(page)) {
        require(symlink(FM_TEST_SOURCE "/experiments", "experiments") == 0);
        return;
    }

    glob_t found;
    require(mkdir("experiments", 0777) == 0);
    require(glob(FM_TEST_SOURCE "/experiments/*.json", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        write_shorter(fm_phrase_of("experiments/%s", fm_file_name(found.gl_pathv[i])).text,
                      found.gl_pathv[i]);
    globfree(&found);
}

/* What the reader of a block has by then, by the words that give it away. The first that fits. */
static const struct {
    const char *mention;
    const char *script;
} premises[] = {
    {"trees.txt", "fedmeme sim trees.json"},
    {"new-photos/", "fedmeme sim photos.json; fedmeme export 1 -o model.safetensors"},
    {"new.npz", "fedmeme sim experiment.json; fedmeme data split experiment.json -o ."},
    {"report 1-9", "fedmeme sweep experiments/skewed.json --seeds 1-9 --tag paper"},
    {"fedmeme export 1", "fedmeme sim experiment.json"},
    {"fedmeme sim --resume 1", "fedmeme sim experiment.json"},
};

static void write_own_data(void)
{
    write_text("trees.json",
               "{\"data\": {\"source\": \"visits.csv\", \"label\": \"diagnosis\", "
               "\"ignore\": [\"visit_id\"]}, \"algorithm\": \"boost\", \"rounds\": 2}");
    write_text("photos.json", "{\"data\": {\"source\": \"photos\"}, \"nodes\": 1, \"rounds\": 1}");
    const char *const folders[] = {"photos", "photos/cat", "photos/dog", "new-photos"};
    for (size_t i = 0; i < FM_COUNT(folders); i++) {
        require(mkdir(folders[i], 0777) == 0);
        require(i == 0 || symlink(FM_TEST_SOURCE "/tests/fixtures/pictures/noise.png",
                                  fm_phrase_of("%s/1.png", folders[i]).text) == 0);
    }
    require(symlink("test.npz", "new.npz") == 0);
}

static void run(const command *c)
{
    FM_OWNED(program) p = {0};
    program_start_words(&p, c->words);
    program_wait(&p);
    if (p.status == 0)
        return;

    FM_OWNED(fm_buffer) line = {0};
    for (size_t i = 0; i < c->count; i++)
        fm_buffer_print(&line, "%s ", c->words[i]);
    check_fail(__FILE__, __LINE__, "%s\n%s", fm_buffer_text(&line), errors_of(&p));
}

static bool is_among(const command *c, const char *const *starts)
{
    while (*starts && !command_starts_with(c, *starts))
        starts++;
    return *starts != NULL;
}

static bool uses_network(const command *c)
{
    return is_among(c, (const char *const[]){"fedmeme aggregator", "fedmeme node", "fedmeme shard",
                                             "fedmeme peer", "fedmeme runs serve",
                                             "fedmeme data fetch", NULL});
}

static void check_experiment(const command *c)
{
    FM_OWNED(command) check = {0};
    command_add(&check, "fedmeme");
    command_add(&check, "check");
    command_add(&check, c->words[2]);
    for (size_t i = 3; i + 1 < c->count; i++) {
        if (strcmp(c->words[i], "--set") == 0) {
            command_add(&check, c->words[i]);
            command_add(&check, c->words[i + 1]);
        }
    }
    run(&check);
}

/* The parser reads all that comes before --help. */
static void check_only(command *c)
{
    const char *const take_experiments[] = {"fedmeme sim", "fedmeme aggregator", "fedmeme peer",
                                            NULL};
    if (is_among(c, take_experiments) && c->count > 2 && *c->words[2] != '-')
        check_experiment(c);

    command_add(c, command_starts_with(c, "fedmeme sweep") ? "--dry-run" : "--help");
    run(c);
}

static void check_files_of_ours(const command *c)
{
    static const char *const folders[] = {"scripts/",     "packaging/", "examples/",
                                          "experiments/", "tests/",     ".ci/"};
    for (size_t i = 0; i < c->count; i++) {
        FM_OWNED(fm_buffer) path = {0};
        fm_buffer_print(&path, FM_TEST_SOURCE "/%s", c->words[i]);
        for (size_t j = 0; j < FM_COUNT(folders); j++)
            if (strncmp(c->words[i], folders[j], strlen(folders[j])) == 0 &&
                !fm_file_exists(path.data))
                check_fail(__FILE__, __LINE__, "there is no %s", c->words[i]);
    }
}

/* It runs as one process, without what would start it as many. */
static void drop_launcher(command *c)
{
    if (!is_among(c, (const char *const[]){"mpirun", "srun", NULL}))
        return;
    for (; c->count > 0 && !command_starts_with(c, "fedmeme"); c->count--)
        memmove((void *)c->words, (void *)(c->words + 1), c->count * sizeof *c->words);
}

/* What comes after a command that was only checked would lack its files. */
static void play(const char *script, bool only_checks)
{
    FM_OWNED(command) c = {0};
    while (read_command(&c, &script)) {
        drop_launcher(&c);
        only_checks |= uses_network(&c);
        if (!command_starts_with(&c, "fedmeme"))
            check_files_of_ours(&c);
        else if (only_checks)
            check_only(&c);
        else
            run(&c);
    }
}

static void play_block(const char *block, const char *page)
{
    for (size_t i = 0; i < FM_COUNT(premises); i++) {
        if (strstr(block, premises[i].mention)) {
            unlink("runs.db");
            play(premises[i].script, false);
            break;
        }
    }
    play(block, takes_long(page));
}

static void its_commands_work(void **path)
{
    FM_OWNED(fm_buffer) page = {0};
    write_stand_ins(*path);
    write_own_data();

    read_page(&page, *path);
    char *rest = page.data;
    for (const char *block; (block = next_block(&rest, "sh")) != NULL;)
        play_block(block, *path);

    /* The first line is a command, and docs_test.c compares what the first steps print. */
    read_page(&page, *path);
    rest = (char *)page.data + (fm_text_ends_with(*path, "/starting.md") ? page.size : 0);
    for (const char *block; (block = next_block(&rest, "console")) != NULL;) {
        FM_OWNED(fm_buffer) line = {0};
        require(strncmp(block, "$ ", 2) == 0);
        fm_buffer_print(&line, "%.*s", (int)strcspn(block + 2, "\n"), block + 2);
        play_block(line.data, *path);
    }
}

int main(void)
{
    return test_each_page(its_commands_work);
}
