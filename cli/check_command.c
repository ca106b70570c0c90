#include "cli/command.h"
#include "cli/print.h"
#include "cli/summary.h"
#include "sim/budget.h"

/* Like the next, it gives a new reference, or NULL without memory. */
static json_t *write_model(const char *key, const fm_network *network)
{
    return json_pack("{ss ss sI sI sf}", "key", key, "name", fm_model_title(network->model),
                     "parameters", (json_int_t)network->parameters, "bytes",
                     (json_int_t)fm_network_bytes(network), "flops", network->flops);
}

static json_t *write_models(const fm_setup *setup)
{
    FM_OWNED(json_t) *list = json_array();
    bool failed = setup->global.network &&
                  json_array_append_new(list, write_model("model", setup->global.network)) != 0;

    for (size_t i = 0; i < fm_experiment_profiles(setup->experiment); i++) {
        const fm_network *network = setup->locals[i].network;
        const fm_phrase key =
            i == 0 ? fm_phrase_of("local_model") : fm_phrase_of("overrides.%zu.local_model", i - 1);
        failed |= network && json_array_append_new(list, write_model(key.text, network)) != 0;
    }
    return failed ? NULL : FM_MOVE(list);
}

static void print_models(const json_t *models)
{
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        fm_print_fact(stdout, i == 0 ? "sizes" : "", "%s: %s, and %s flops to train on a row",
                      fm_json_string(model, "key"),
                      fm_text_bytes(fm_json_count(model, "bytes")).text,
                      fm_text_count((size_t)fm_json_real(model, "flops")).text);
    }
}

static void print_needs(fm_budget budget, size_t resident, size_t threads)
{
    fm_print_fact(stdout, "memory",
                  "%s besides the program: %s for data and %s, %s of private state",
                  fm_text_bytes(budget.working + resident).text, fm_text_bytes(budget.working).text,
                  fm_text_amount(threads, "thread").text, fm_text_bytes(resident).text);
    if (resident < budget.state)
        fm_print_fact(stdout, "", "%s more of private state is paged to the database",
                      fm_text_bytes(budget.state - resident).text);
    fm_print_fact(stdout, "disk", "%s to %s", fm_text_bytes(budget.disk_least).text,
                  fm_text_bytes(budget.disk_most).text);
}

static void print_verdict(const char *path, const char *rest)
{
    fm_print_plain(stdout, path);
    printf(" is valid%s.\n", rest);
}

static fm_status check_simulated(const fm_arguments *arguments, fm_error *error)
{
    const fm_sim_options options = {{.experiment = arguments->operand,
                                     .assignments = arguments->set,
                                     .db = arguments->db,
                                     .threads = arguments->threads},
                                    .memory = arguments->memory};
    FM_OWNED(fm_sim) *sim = NULL;
    FM_TRY(fm_sim_prepare(&sim, &options, error));

    const fm_sim_plan *plan = fm_sim_plan_of(sim);
    const fm_budget budget = fm_budget_of(plan);
    const size_t resident = fm_min(plan->memory, budget.state);
    const size_t memory = budget.working + resident;
    FM_OWNED(json_t) *result =
        json_pack("{so so sI sI sI sI}", "experiment", fm_experiment_write(plan->run->experiment),
                  "models", write_models(plan->run->setup), "memory_bytes", (json_int_t)memory,
                  "state_bytes", (json_int_t)budget.state, "least_disk_bytes",
                  (json_int_t)budget.disk_least, "most_disk_bytes", (json_int_t)budget.disk_most);
    if (!result)
        return FM_FAIL(error, "out of memory");

    if (arguments->json) {
        fm_summarize_warnings(stderr, plan->run);
        return fm_print_json(result, error);
    }
    print_verdict(arguments->operand, "");
    fm_summarize_simulation(stdout, plan);
    print_models(json_object_get(result, "models"));
    print_needs(budget, resident, plan->run->threads);
    fm_summarize_warnings(stdout, plan->run);
    return FM_OK;
}

/* The models can be built only if a test set shows their shape, and no column needs a survey. */
static fm_status check_deployed(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_run) run = {{arguments->operand, .assignments = arguments->set},
                            .mode = FM_SIMULATED};
    FM_TRY(fm_run_load(&run, error));
    const fm_data *data = run.data;
    if (data->test.rows > 0 && data->columns.count == 0)
        FM_TRY(fm_run_set_up(&run, error));

    FM_OWNED(json_t) *result =
        json_pack("{so so}", "experiment", fm_experiment_write(run.experiment), "models",
                  run.setup ? write_models(run.setup) : json_array());
    if (!result)
        return FM_FAIL(error, "out of memory");

    if (arguments->json) {
        fm_summarize_warnings(stderr, &run);
        return fm_print_json(result, error);
    }
    print_verdict(arguments->operand, ", as far as can be told without the nodes' rows");
    fm_summarize_experiment(stdout, run.experiment);
    print_models(json_object_get(result, "models"));
    fm_summarize_warnings(stdout, &run);
    return FM_OK;
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_TRY(fm_experiment_load(&experiment, arguments->operand, arguments->set, error));
    return fm_data_is_on_nodes(&experiment->data) ? check_deployed(arguments, error)
                                                  : check_simulated(arguments, error);
}

const fm_command fm_command_check = {
    .name = "check",
    .operand = "EXPERIMENT",
    .summary = "validate an experiment, and say what it will take",
    .details = "Does all that `sim` does before its first round: reads the experiment and its "
               "data, deals the rows and builds the models. Then it prints the settings, the "
               "sizes of the models, and the memory and disk that the run will need. It records "
               "nothing. With --json the settings have every default filled in.",
    .examples = "  fedmeme check experiments/demo.json\n"
                "  fedmeme check experiments/demo.json --set nodes=1000 --set model=cnn\n",
    .flags = (const fm_flag *const[]){&fm_flag_set, &fm_flag_threads, &fm_flag_memory, &fm_flag_db,
                                      &fm_flag_json, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
