/* Help, flags, and the commands other than `sim`. */
#include "base/file.h"
#include "tests/support/program.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

TEST(every_command_has_help_with_examples)
{
    static const char *const commands[] = {
        "sim",      "sweep",         "runs list", "runs show",   "runs compare",
        "runs sql", "runs annotate", "runs rm",   "runs report", "runs serve",
        "export",   "checkgrad",     "keys"};
    for (size_t i = 0; i < FM_COUNT(commands); i++) {
        const char *name = commands[i];
        assert_contains(output_of(fedmeme(0, "--help")), fm_phrase_of("\n  %s ", name).text);
        assert_contains(output_of(fedmeme(0, "help %s", name)), "Examples:");

        const program *p = fedmeme(0, "%s --help", name);
        assert_contains(output_of(p), fm_phrase_of("Examples:\n  fedmeme %s", name).text);
        assert_string_equal(errors_of(p), "");
    }
}

TEST(no_command_is_an_error_that_lists_them)
{
    const program *p = fedmeme(2, "runs");
    assert_contains(errors_of(p), "runs show");
    assert_string_equal(output_of(p), "");
}

TEST(bad_usage_gets_one_line)
{
    assert_usage_error("smi", "did you mean \"sim\"");
    assert_usage_error("runs lsit", "did you mean \"runs list\"");
    assert_usage_error("sim", "either an EXPERIMENT");
    assert_usage_error("sim small.json --resume 1", "either an EXPERIMENT");
    assert_usage_error("sim small.json other.json", "one argument too many");
    assert_usage_error("sim small.json --thread 2", "did you mean \"--threads\"");
    assert_usage_error("sim small.json --threads", "needs a value");
    assert_usage_error("sim small.json --db --json", "needs a value");
    assert_usage_error("sim small.json --threads 0", "--threads: expected a whole number");
    assert_usage_error("sim small.json --threads=-1", "--threads: expected a whole number");
    assert_usage_error("sim small.json --memory lots", "--memory: expected a size");
    assert_usage_error("sim small.json --checkpoint-every 5m", "expected a number of seconds");
    assert_usage_error("sim small.json --json=yes", "takes no value");
    assert_usage_error("runs show", "RUN is missing");
    assert_usage_error("runs list", "there is no database runs.db");
    assert_false(fm_file_exists("runs.db"));
}

TEST(keys_describes_the_experiment_file)
{
    assert_contains(output_of(fedmeme(0, "keys")), "nodes_per_round");
}

TEST(runs_are_listed_in_order)
{
    simulate("name=first");
    simulate("name=second algorithm=local rounds=2");
    assert_contains(output_of(fedmeme(0, "runs list")), "second");

    FM_OWNED(json_t) *runs = json_of(fedmeme(0, "runs list --json"));
    const json_t *second = json_array_get(runs, 1);
    assert_int_equal(json_array_size(runs), 2);
    assert_int_equal(fm_json_count(second, "run"), 2);
    assert_int_equal(fm_json_count(second, "rounds"), 2);
    assert_string_equal(fm_json_string(second, "algorithm"), "local");
    assert_true(json_is_null(json_object_get(second, "global_accuracy")));
}

TEST(a_run_is_shown_without_its_data)
{
    simulate("rounds=41");
    write_text("quarters/train-images-idx3-ubyte", "gone");

    const char *shown = output_of(fedmeme(0, "runs show 1"));
    assert_contains(shown, "finished after 41 rounds");
    assert_contains(shown, "the first and last 20 of 41");
    assert_contains(shown, query("SELECT model_sha256 FROM runs"));

    FM_OWNED(json_t) *run = json_of(fedmeme(0, "runs show 1 --json"));
    assert_int_equal(json_array_size(json_object_get(run, "by_round")), 41);
    assert_int_equal(json_array_size(json_object_get(run, "by_node")), 4);
    assert_usage_error("runs show 2", "there is no run 2");
}

TEST(an_exported_model_passes_checkgrad)
{
    simulate("");
    assert_contains(errors_of(fedmeme(0, "export 1 --node 2 -o node.safetensors")),
                    "node 2's local model after round 3");
    assert_contains(output_of(fedmeme(0, "checkgrad node.safetensors")), "1.weight");
}

TEST(export_refuses_what_it_cannot_do)
{
    simulate("");
    assert_usage_error("export 1", "-o");
    assert_usage_error("export 1 --state . --db runs.db -o m", "give --state or --db");
    assert_usage_error("export one -o model.safetensors", "\"one\"");
    assert_usage_error("export 2 -o model.safetensors", "there is no run 2");
    assert_usage_error("export 1 --node 5 -o model.safetensors", "no node 5");
    assert_usage_error("export 1 -o nowhere/model.safetensors", "nowhere");
    assert_usage_error("export 1 -o ./runs.db", "is a database, or part of one");
    assert_usage_error("export 1 -o runs.db-wal", "is a database, or part of one");
    assert_rows("SELECT status FROM runs", "finished");
}

TEST(no_output_replaces_a_database_or_is_a_file_called_dash)
{
    static const char *const commands[] = {"export 1", "runs report", "predict model quarters",
                                           "init quarters --force"};
    simulate("rounds=1");
    fedmeme(0, "export 1 -o model");
    fedmeme(0, "sim small.json --set rounds=1 --db other");
    for (size_t i = 0; i < FM_COUNT(commands); i++)
        assert_usage_error(fm_phrase_of("%s -o other", commands[i]).text, "other is a database");
    assert_string_equal(query_in("other", "SELECT status FROM runs"), "finished");

    assert_usage_error("export 1 -o small.json", "names another format");
    assert_usage_error("init quarters -o fedmeme.schema.json", "the name of the schema");
    assert_usage_error("export 1 -o -", "cannot go to standard output");
    assert_usage_error("data split small.json -o -", "cannot go to standard output");
    assert_contains(output_of(fedmeme(0, "predict model quarters -o -")), "label\n");
}

TEST(checkgrad_takes_a_name_a_list_of_layers_or_an_experiment)
{
    assert_contains(output_of(fedmeme(0, "checkgrad linear --input 1x4x4")), "Every gradient");
    assert_contains(output_of(fedmeme(0, "checkgrad small.json --input 6")), "1.bias");
    assert_contains(
        output_of(fedmeme(0, "checkgrad {'layers':[{'kind':'dense','out':3},'tanh','dense']} "
                             "--input 5")),
        "2.weight");
    assert_usage_error("checkgrad lenet", "did you mean \"lenet5\"");
    assert_usage_error("checkgrad lenet5 --input 1x4x4", "with --input 1x4x4: layers.0");

    write_text("least.json", "{\"data\": {\"source\": \"./quarters\"}}");
    assert_contains(output_of(fedmeme(0, "checkgrad least.json --input 6")), "Every gradient");
}

TEST(output_that_cannot_be_written_is_a_failure)
{
    FM_OWNED(program) p = {.file_limit = 10, .output_path = "keys.txt"};
    program_start(&p, "keys");
    program_finish(&p, 1);
    assert_contains(errors_of(&p), "cannot write the output");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(every_command_has_help_with_examples),
        rigged(no_command_is_an_error_that_lists_them),
        rigged(bad_usage_gets_one_line),
        rigged(keys_describes_the_experiment_file),
        rigged(runs_are_listed_in_order),
        rigged(a_run_is_shown_without_its_data),
        rigged(an_exported_model_passes_checkgrad),
        rigged(export_refuses_what_it_cannot_do),
        rigged(no_output_replaces_a_database_or_is_a_file_called_dash),
        rigged(checkgrad_takes_a_name_a_list_of_layers_or_an_experiment),
        rigged(output_that_cannot_be_written_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
