/* The program under a real mpirun, on this machine. tests/sim/ranks_test.c goes into depth. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PROGRAM "'" FM_TEST_PROGRAM "'"
#define SETS(rounds) "--set nodes=5 --set route=gossip --set rounds=" #rounds

/* Every rank notes its process, and takes any variables that a test has written for it. */
static const char RANK_SCRIPT[] = "rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\n"
                                  "echo $$ > pid-$rank\n"
                                  "program=" PROGRAM "\n"
                                  "if [ -e env-$rank ]; then . ./env-$rank; fi\n"
                                  "exec \"$program\" \"$@\"\n";

/* Shared memory and loopback only, any number of ranks, and no waiting before a job is ended. */
static int confine_open_mpi(void **state)
{
    static const char *const variables[][2] = {
        {"OMPI_MCA_plm", "isolated"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"HWLOC_COMPONENTS", "-gl,-opencl"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    };
    (void)state;
    for (size_t i = 0; i < FM_COUNT(variables); i++)
        setenv(variables[i][0], variables[i][1], 1);
    return 0;
}

/* It leaves by a long jump, so it comes before anything is owned. */
static void skip_without_mpi(void)
{
    if (!*FM_TEST_MPIEXEC) {
        print_message("this build has no MPI\n");
        skip();
    }
}

static void launch(program *p, size_t ranks, const char *arguments)
{
    static char launcher[256];
    snprintf(launcher, sizeof launcher, "%s -n %zu sh rank.sh", FM_TEST_MPIEXEC, ranks);
    write_text("rank.sh", RANK_SCRIPT);
    program_cleanup(p);
    *p = (program){.launcher = launcher};
    program_start(p, "%s", arguments);
}

static void signal_rank(size_t rank, int number)
{
    FM_OWNED(fm_buffer) pid = {0};
    assert_ok(fm_file_read(&pid, fm_phrase_of("pid-%zu", rank).text, 64, &check_error));
    const long process = strtol(fm_buffer_text(&pid), NULL, 10);
    require(process > 1 && kill((pid_t)process, number) == 0);
}

static size_t occurrences(const char *text, const char *words)
{
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static void assert_says_once(const program *p, const char *words)
{
    assert_contains(errors_of(p), words);
    assert_int_equal(occurrences(errors_of(p), "fedmeme: "), 1);
}

TEST(one_two_and_three_ranks_give_one_run_each_with_the_same_bits)
{
    skip_without_mpi();
    FM_OWNED(program) p = {0};
    for (size_t ranks = 1; ranks <= 3; ranks++) {
        launch(&p, ranks, "sim small.json --json --set algorithm=scaffold --set model=mlp");
        program_finish(&p, 0);

        assert_int_equal(occurrences(output_of(&p), "\n"), 1);
        assert_int_equal(occurrences(errors_of(&p), "round 3/3"), 1);
        assert_int_equal(query_number("SELECT count(*) FROM runs"), ranks);
        assert_same_runs(1, ranks);
    }
    assert_contains(errors_of(&p), "3 ranks with ");
}

static size_t checkpoint_round(void)
{
    return (size_t)query_number("SELECT checkpoint_round FROM runs WHERE id = 1");
}

TEST(a_run_goes_on_to_the_same_bits_after_a_killed_rank_and_after_a_signal)
{
    skip_without_mpi();
    FM_OWNED(program) p = {0};
    launch(&p, 3, "sim small.json --checkpoint-every 0 --memory 1 " SETS(1000000));
    program_await(&p, " 2/1000000");
    signal_rank(2, SIGKILL);
    program_wait(&p);
    assert_int_not_equal(p.status, 0);
    assert_true(checkpoint_round() > 0);

    launch(&p, 2, "sim --resume 1");
    program_await(&p, "/1000000");
    signal_rank(1, SIGINT);
    program_finish(&p, 130);
    assert_says_once(&p, "to go on: fedmeme sim --resume 1");

    const size_t rounds = checkpoint_round() + 2;
    fedmeme(0, "sim --resume 1 --set rounds=%zu", rounds);
    fedmeme(0, "sim small.json " SETS() "%zu", rounds);
    assert_same_runs(1, 2);
}

TEST(the_signal_that_mpirun_passes_on_stops_with_a_checkpoint)
{
    skip_without_mpi();
    FM_OWNED(program) p = {0};
    launch(&p, 2, "sim small.json " SETS(1000000));
    program_await(&p, " 2/1000000");
    program_signal(&p, SIGUSR1);
    program_finish(&p, 143);
    assert_rows("SELECT status, checkpoint_round >= 2 FROM runs", "interrupted|1");
}

TEST(ranks_that_differ_are_refused_before_anything_is_recorded)
{
    skip_without_mpi();
    FM_OWNED(program) p = {0};
    write_text("env-1", "export FEDMEME_KERNELS=naive");
    launch(&p, 2, "sim small.json");
    program_finish(&p, 2);
    assert_says_once(&p, "differs from rank 0 in its kernels, with naive against ");

    /* As on two machines that each have their own copy. */
    require(mkdir("first", 0777) == 0 && mkdir("second", 0777) == 0);
    write_quarters("first/mnist", 96, 40);
    write_quarters("second/mnist", 92, 40);
    write_text("env-0", "export FEDMEME_DATA=first");
    write_text("env-1", "export FEDMEME_DATA=second");
    launch(&p, 2, "sim small.json --set data.source=mnist");
    program_finish(&p, 2);
    assert_says_once(&p, "differs from rank 0 in its data");
    assert_false(fm_file_exists("runs.db"));
}

/* Runs it to the end, and requires that status. */
static void run_script(program *p, int status, const char *script)
{
    write_text("script.sh", script);
    program_cleanup(p);
    *p = (program){.launcher = "/bin/sh -e"};
    program_start(p, "script.sh");
    program_finish(p, status);
}

TEST(an_installed_program_finds_its_module_after_a_move)
{
    skip_without_mpi();
    FM_OWNED(program) p = {0};
    run_script(&p, 0,
               "'" FM_TEST_CMAKE "' --install '" FM_TEST_BUILD "' --prefix first; mv first moved");

    write_text("env-1", "program=moved/bin/fedmeme");
    launch(&p, 2, "sim small.json");
    program_finish(&p, 0);
    assert_contains(errors_of(&p), "2 ranks with ");
}

/* These need no MPI: the variables are those that the launchers set. */
TEST(other_commands_refuse_to_run_once_for_each_rank)
{
    FM_OWNED(program) p = {0};
    run_script(&p, 2, "SLURM_STEP_NUM_TASKS=4 " PROGRAM " sweep small.json");
    assert_says_once(&p, "`sweep` would run 4 times");
    assert_false(fm_file_exists("runs.db"));

    run_script(&p, 0, "SLURM_STEP_NUM_TASKS=4 FEDMEME_MPI=0 " PROGRAM " sim small.json");
    run_script(&p, 0, "SLURM_NTASKS=4 " PROGRAM " runs list");
}

TEST(without_the_module_several_ranks_are_refused)
{
    FM_OWNED(program) p = {0};
    run_script(&p, 2, "cp " PROGRAM " copy; OMPI_COMM_WORLD_SIZE=2 ./copy sim small.json");
    assert_says_once(&p, "one of 2 ranks, but built without MPI");
    assert_false(fm_file_exists("runs.db"));
}

TEST(a_process_that_no_launcher_has_started_loads_no_mpi)
{
    FM_OWNED(program) p = {0};
    run_script(&p, 0, "LD_DEBUG=files " PROGRAM " sim small.json 2>&1 | grep -o 'file=[^ ]*'");
    assert_contains(output_of(&p), "file=libc.so");
    assert_int_equal(occurrences(output_of(&p), "mpi.so"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(one_two_and_three_ranks_give_one_run_each_with_the_same_bits),
        rigged(a_run_goes_on_to_the_same_bits_after_a_killed_rank_and_after_a_signal),
        rigged(the_signal_that_mpirun_passes_on_stops_with_a_checkpoint),
        rigged(ranks_that_differ_are_refused_before_anything_is_recorded),
        rigged(an_installed_program_finds_its_module_after_a_move),
        rigged(other_commands_refuse_to_run_once_for_each_rank),
        rigged(without_the_module_several_ranks_are_refused),
        rigged(a_process_that_no_launcher_has_started_loads_no_mpi),
    };
    return cmocka_run_group_tests(tests, confine_open_mpi, NULL);
}
