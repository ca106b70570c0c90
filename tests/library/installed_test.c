/*
 * fedmeme as its user gets it: installed into a new prefix, which is then moved, and with the
 * examples built against that by the compiler and pkg-config alone.
 */
#include "base/file.h"
#include "tests/deploy/fleet.h"
#include "tests/support/specimen.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXAMPLES "'" FM_TEST_SOURCE "/examples'"
#define CC "'" FM_TEST_CC "' " FM_TEST_SANITIZE " -std=c11 -Wall -Wextra -Wpedantic -Werror "
#define PKG_CONFIG "'" FM_TEST_PKG_CONFIG "' fedmeme"
#define FEDDYN " --plugin feddyn.so "

/* Holds prefix/ and feddyn.so. The shell knows it as $T, and the library's folder as $LIB. */
static char home[PATH_MAX];

/* Requires success. Yields all that it printed, which lasts until the next call. */
static const char *shell(const char *command)
{
    static char printed[16384];
    FM_OWNED(fm_buffer) script = {0};
    fm_buffer_print(&script, "exec 2>&1; set -e; %s", command);

    FILE *pipe = popen(fm_buffer_text(&script), "r"); /* NOLINT(cert-env33-c): as a user types it */
    require(pipe != NULL);
    printed[fread(printed, 1, sizeof printed - 1, pipe)] = '\0';
    if (pclose(pipe) != 0)
        check_fail(__FILE__, __LINE__, "%.300s failed: %.2000s", command, printed);
    return printed;
}

/* The example, after an edit by sed. */
static void build_plugin(const char *edit, const char *file)
{
    FM_OWNED(fm_buffer) command = {0};
    fm_buffer_print(&command,
                    "sed '%s' " EXAMPLES "/feddyn.c > plugin.c; " CC "-shared -fPIC $(" PKG_CONFIG
                    " --cflags) plugin.c -o %s",
                    edit, file);
    shell(fm_buffer_text(&command));
}

static void set_path(const char *variable, const char *within_home)
{
    FM_OWNED(fm_buffer) path = {0};
    fm_buffer_print(&path, "%s%s", home, within_home);
    require(setenv(variable, fm_buffer_text(&path), 1) == 0);
}

static int install(void **state)
{
    require(sandbox_enter(state) == 0 && getcwd(home, sizeof home));
    set_path("T", "");
    set_path("LIB", "/prefix/" FM_TEST_LIBDIR);
    set_path("PKG_CONFIG_PATH", "/prefix/" FM_TEST_LIBDIR "/pkgconfig");
    unsetenv("LD_LIBRARY_PATH");
    unsetenv("DESTDIR");

    shell("'" FM_TEST_CMAKE "' --install '" FM_TEST_BUILD "' --prefix first; mv first prefix");
    build_plugin("", "feddyn.so");
    return 0;
}

static int uninstall(void **state)
{
    (void)state;
    shell("cd /; rm -r \"$T\"");
    return 0;
}

static int enter_with_plugin(void **state)
{
    const int status = fleet_enter(state);
    shell("cp \"$T/feddyn.so\" .");
    return status;
}

#define plugged(test) cmocka_unit_test_setup_teardown(test, enter_with_plugin, fleet_leave)

TEST(what_is_installed_needs_nothing_of_the_checkout)
{
    const char *libraries = shell("ldd \"$T/prefix/bin/fedmeme\" \"$LIB/libfedmeme.so.0\"");
    assert_contains(libraries, "libnng");
    assert_null(strstr(libraries, "not found"));
    assert_null(strstr(libraries, FM_TEST_SOURCE "/"));

    /* The system may have another nng, which would load just as well. */
    shell("nng() { ldd \"$1\" | sed -n 's/.*libnng.* => \\(.*\\) (.*/\\1/p'; };"
          "cmp \"$(nng '" FM_TEST_PROGRAM "')\" \"$(nng \"$T/prefix/bin/fedmeme\")\";"
          "cmp \"$(nng '" FM_TEST_PROGRAM "')\" \"$(nng \"$LIB/libfedmeme.so\")\"");
    assert_contains(shell("\"$T/prefix/bin/fedmeme\" sim small.json --set algorithm=feddyn" FEDDYN),
                    "Run 1 finished");
}

TEST(the_library_exports_what_the_headers_declare)
{
    shell("sed -En 's/^FM_API [^(]*\\b(fm_[a-z_]+)[(;].*/\\1/p' \"$T\"/prefix/include/fedmeme/*.h"
          " | sort > declared; grep -q fm_type_real declared;"
          "nm -DP --defined-only \"$LIB/libfedmeme.so\" | cut -d ' ' -f 1 | grep -v '^_'"
          " | sort > exported; diff declared exported");
}

TEST(each_header_stands_alone_and_cpp_can_use_them)
{
    shell("for name in $(ls \"$T/prefix/include/fedmeme\"); do"
          " printf '#include <fedmeme/%s>\\nint used;\\n' $name > $name.c; done;" CC
          "-fsyntax-only $(" PKG_CONFIG " --cflags) *.h.c");

    write_text("user.cpp", "#include <fedmeme/fedmeme.h>\n"
                           "static fm_algorithm none;\n"
                           "FM_PLUGIN(none);\n"
                           "void drop(fm_trained *model) { fm_trained_destroy(model); }\n");
    const char *symbols =
        shell("'" FM_TEST_CC "' -c -std=c++11 -Wall -Wextra -Wpedantic -Werror $(" PKG_CONFIG
              " --cflags) user.cpp; nm user.o");
    assert_contains(symbols, " fm_plugin_entry\n");
    assert_contains(symbols, "U fm_trained_destroy\n");
}

TEST(the_example_program_trains_and_predicts)
{
    write_text("sky.csv", "cloud,wind,rain\n1,east,no\n9,west,yes\n2,west,no\n8,east,yes\n");
    write_text("sky.json", "{\"data\": {\"source\": \"sky.csv\", \"test\": \"sky.csv\"},"
                           " \"model\": \"linear\", \"nodes\": 1, \"rounds\": 9}");
    write_text("today.csv", "cloud,wind\n7,west\n");
    shell(CC EXAMPLES "/train_and_predict.c $(" PKG_CONFIG " --cflags --libs) -Wl,-rpath,\"$LIB\"");

    const char *printed = shell("./a.out sky.json wind west cloud 7");
    const program *p = fedmeme(0, "predict global.safetensors today.csv --give probabilities");
    const double yes = strtod(strrchr(output_of(p), ',') + 1, NULL);
    assert_contains(printed, "round 9 of 9: loss 0.");
    assert_contains(printed, fm_phrase_of("\nyes %.4f\n", yes).text);
}

static void write_zero_model(const char *path)
{
    FM_OWNED(specimen) s = {0};
    assert_ok(specimen_build(&s, "'linear'", "1", 1));
    memset(s.weights, 0, fm_network_bytes(s.network));
    FM_OWNED(json_t) *none = json_array();
    assert_ok(fm_model_file_write(path, s.network, s.weights, (fm_model_notes){none, none, none},
                                  &check_error));
}

/*
 * The input is 0, so only the bias w learns. Node k has one label y, of -4, 0, 1 and 3, and takes
 * two steps at rate 1/4 on (w - y)^2 - g w + (w - x)^2 / 4. In round 1, node 1 goes from 0 to -2,
 * and on to -2 - (4 - 1) / 4. PyTorch gave these, from that objective and the paper's Algorithm 1:
 *
 *     round  nodes   where they end          h           x
 *     1      1, 4    -2.750000   2.062500    0.085938   -0.515625
 *     2      3, 4     0.526367   1.546875   -0.302124    1.640869
 *     3      3, 4     1.021179   1.866287   -0.252840    1.949413
 *     4      1, 4    -1.668152   1.923964    0.202537   -0.277168
 */
TEST(feddyn_takes_the_steps_of_its_paper)
{
    static const double worked[] = {-0.515625, 1.640869, 1.949413, -0.277168};
    write_zero_model("zero.safetensors");
    write_text("rows.csv", "input,y\n0,-4\n0,0\n0,1\n0,3\n");
    write_text("one.csv", "input,y\n0,0\n");
    write_text("hand.json",
               "{\"data\": {\"source\": \"rows.csv\", \"test\": \"one.csv\", \"task\": \"regress\","
               " \"partition\": \"sequential\", \"holdout\": 0}, \"nodes\": 4, \"rounds\": 1,"
               " \"nodes_per_round\": 2, \"model\": \"linear\", \"init\": \"zero.safetensors\","
               " \"algorithm\": {\"kind\": \"feddyn\", \"alpha\": 0.5}, \"lr\": {\"base\": 0.25},"
               " \"train\": {\"epochs\": 2, \"optimizer\": \"sgd\"}}");

    /* Each round is in a new process, so all that lasts has been through a checkpoint. */
    for (size_t round = 1; round <= FM_COUNT(worked); round++) {
        fedmeme(0, "sim %s --set rounds=%zu" FEDDYN, round > 1 ? "--resume 1" : "hand.json", round);
        fedmeme(0, "export 1 -o x.safetensors" FEDDYN);
        const char *csv = output_of(fedmeme(0, "predict x.safetensors one.csv"));
        assert_near(strtod(strchr(csv, '\n'), NULL), worked[round - 1], 1e-5);
    }
    assert_rows("SELECT node FROM metrics WHERE split = 'train' ORDER BY round, node",
                "1 4 3 4 3 4 1 4");
}

TEST(deployed_it_equals_the_simulation_and_each_node_needs_the_plugin)
{
    fleet_open(OVER_IPC, "");
    write_experiment("algorithm=feddyn nodes_per_round=2 rounds=4");
    start_hub(FEDDYN);
    start_node(1, "");
    await_failure(1, 2, "*the aggregator's experiment: algorithm: *feddyn*needs --plugin*");

    /* Another file that does the same. */
    shell("cp feddyn.so other.so; echo >> other.so");
    start_node(1, "--plugin other.so");
    start_node(2, FEDDYN);
    start_node(3, FEDDYN);
    finish_fleet();
    assert_int_not_equal(count_events(1, "warning: the aggregator's plugin of feddyn is *"), 0);
    assert_int_equal(count_events(2, "warning: *"), 0);

    fedmeme(0, "sim fleet.json" FEDDYN);
    assert_rows("SELECT count(model_sha256), count(DISTINCT model_sha256) FROM runs", "2|1");
}

TEST(an_experiment_cannot_name_a_plugin)
{
    assert_usage_error("sim small.json --set plugin=feddyn.so", "unknown key");
    assert_usage_error("sim small.json --set algorithm=./feddyn.so", "needs --plugin");
}

TEST(a_file_that_is_no_sound_plugin_is_refused)
{
    static const char *const cases[][2] = {
        {"s/^FM_PLUGIN.*/const void *kept = \\&feddyn;/", "the plugin bad.so: it has no entry"},
        {"s/^FM_PLUGIN.*/const fm_plugin fm_plugin_entry = {0, \\&feddyn};/", "for version 0 of"},
        {"s/\"feddyn\"/\"fedavg\"/", "there is an algorithm called fedavg already"},
        {"s/double alpha/float alpha/", "feddyn: the option alpha: its field has 4 bytes"},
        {"s/(void)settings/void absent(const void *); absent(settings)/", "symbol: absent"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        build_plugin(cases[i][0], "bad.so");
        assert_usage_error("keys --plugin bad.so", cases[i][1]);
    }
    shell("head -c 2000 feddyn.so > cut.so");
    assert_usage_error("keys --plugin cut.so", "the plugin cut.so: the file is cut short");
    assert_usage_error("keys --plugin none.so", "none.so");
    assert_usage_error("keys --plugin small.json", "the plugin small.json: it does not load");
}

TEST(a_run_knows_the_build_of_its_plugin)
{
    static const char sweep[] = "sweep small.json --vary algorithm=fedavg,feddyn" FEDDYN;
    fedmeme(0, "%s", sweep);
    assert_contains(errors_of(fedmeme(0, "%s", sweep)), "run 2, already finished");
    assert_contains(query("SELECT build FROM runs WHERE id = 2"),
                    shell("printf %.64s \"$(sha256sum feddyn.so)\""));
    assert_null(strstr(errors_of(fedmeme(0, "sim --resume 2 --set rounds=3" FEDDYN)), "changed"));

    build_plugin("s/outcome->turnout/0.5/", "feddyn.so");
    assert_contains(errors_of(fedmeme(0, "%s", sweep)), "run 1, already finished");
    assert_rows("SELECT algorithm FROM runs", "fedavg feddyn feddyn");
    assert_contains(errors_of(fedmeme(0, "sim --resume 2 --set rounds=4" FEDDYN)),
                    "the plugin of feddyn has changed");
}

TEST(the_advice_after_a_stop_names_the_plugin)
{
    FM_OWNED(program) p = {0};
    program_start(&p, "sim small.json --set algorithm=feddyn --set " ENDLESS FEDDYN);
    program_await(&p, "loss");
    program_signal(&p, SIGTERM);
    program_finish(&p, STOPPED);
    assert_contains(errors_of(&p), "fedmeme sim --resume 1 --plugin feddyn.so");
}

TEST(commands_use_the_plugin_or_ask_for_it)
{
    fedmeme(0, "sim small.json --set algorithm=feddyn" FEDDYN);
    assert_contains(output_of(fedmeme(0, "keys" FEDDYN)), "`feddyn`: Each node's loss");
    assert_contains(output_of(fedmeme(0, "keys --json" FEDDYN)), "algorithm.feddyn");
    assert_contains(output_of(fedmeme(0, "runs show 1" FEDDYN)), "alpha 0.1");
    assert_contains(output_of(fedmeme(0, "runs show 1")), "give its --plugin");
    assert_contains(output_of(fedmeme(0, "check small.json --set algorithm=feddyn" FEDDYN)),
                    "feddyn");
    fedmeme(0, "runs compare 1");
    fedmeme(0, "runs report -o report.html");

    assert_usage_error("check small.json --set algorithm=feddyn", "needs --plugin");
    assert_usage_error("export 1 -o model", "needs --plugin");
    assert_usage_error("sim --resume 1", "needs --plugin");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        plugged(what_is_installed_needs_nothing_of_the_checkout),
        sandboxed(the_library_exports_what_the_headers_declare),
        sandboxed(each_header_stands_alone_and_cpp_can_use_them),
        sandboxed(the_example_program_trains_and_predicts),
        plugged(feddyn_takes_the_steps_of_its_paper),
        plugged(deployed_it_equals_the_simulation_and_each_node_needs_the_plugin),
        plugged(an_experiment_cannot_name_a_plugin),
        plugged(a_file_that_is_no_sound_plugin_is_refused),
        plugged(a_run_knows_the_build_of_its_plugin),
        plugged(the_advice_after_a_stop_names_the_plugin),
        plugged(commands_use_the_plugin_or_ask_for_it),
    };
    return cmocka_run_group_tests(tests, install, uninstall);
}
