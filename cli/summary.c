#include "cli/summary.h"

#include "algorithms/archive.h"
#include "algorithms/codec.h"
#include "algorithms/faulty.h"
#include "algorithms/merge_rule.h"
#include "algorithms/route.h"
#include "algorithms/server_optimizer.h"
#include "cli/describe.h"
#include "cli/print.h"

#include <string.h>

/* Prints `line` under `label`, and empties it. */
static void put(FILE *stream, const char *label, fm_buffer *line)
{
    fm_print_fact(stream, label, "%s", fm_buffer_text(line));
    fm_buffer_clear(line);
}

static void print_overrides(FILE *stream, const fm_setup *setup)
{
    enum {
        MOST_LINES = 8
    };
    FM_OWNED(fm_buffer) line = {0};
    const size_t count = setup->experiment->overrides.count;

    for (size_t number = 1; number <= fm_min(count, MOST_LINES); number++) {
        const fm_profile *profile = fm_experiment_profile(setup->experiment, number);
        if (setup->locals[number].network) {
            fm_describe_model(&line, setup->locals[number].network, profile->local_init);
            fm_buffer_print(&line, "; ");
        }
        fm_describe_training(&line, &profile->train);

        const fm_list nodes = profile->nodes;
        put(stream,
            (nodes.count == 1 ? fm_phrase_of("node %zu", *(const size_t *)nodes.items)
                              : fm_text_amount(nodes.count, "node"))
                .text,
            &line);
    }
    if (count > MOST_LINES)
        fm_print_fact(stream, "", "and %s",
                      fm_text_amount(count - MOST_LINES, "more override").text);
}

static void print_rate(FILE *stream, const fm_experiment *experiment)
{
    FM_OWNED(fm_buffer) line = {0};
    fm_buffer_print(&line, "%g, ", experiment->lr.base);
    if (experiment->lr.warmup.rounds > 0)
        fm_buffer_print(&line, "warming up for %s, then ",
                        fm_text_amount(experiment->lr.warmup.rounds,
                                       experiment->counts_steps ? "step" : "round")
                            .text);
    fm_describe_part(&line, experiment->lr.decay);
    put(stream, "learning rate", &line);
}

static void print_trees(FILE *stream, const fm_experiment *experiment)
{
    FM_OWNED(fm_buffer) line = {0};
    fm_describe_changes(&line, experiment->algorithm, "learner");
    put(stream, "algorithm", &line);
    fm_describe_changes(&line, experiment->model.trees, "num_leaves");
    put(stream, "model", &line);
}

static void print_models(FILE *stream, const fm_setup *setup)
{
    FM_OWNED(fm_buffer) line = {0};
    if (setup->global.network) {
        fm_describe_model(&line, setup->global.network, setup->experiment->init);
        put(stream, "global model", &line);
    }
    if (setup->locals[0].network) {
        fm_describe_model(&line, setup->locals[0].network, setup->experiment->common.local_init);
        put(stream, "local model", &line);
    }
}

static void print_model_names(FILE *stream, const fm_experiment *experiment)
{
    if (fm_plan_has_global(&experiment->plan))
        fm_print_fact(stream, "global model", "%s", fm_model_title(&experiment->model));
    if (experiment->plan.local != FM_NO_LOCAL)
        fm_print_fact(stream, "local model", "%s", fm_model_title(&experiment->common.local_model));
}

/* `setup` is NULL where the models cannot be built yet. */
static void print_networks(FILE *stream, const fm_experiment *experiment, const fm_setup *setup)
{
    FM_OWNED(fm_buffer) line = {0};
    fm_describe_part(&line, experiment->algorithm);
    put(stream, "algorithm", &line);
    if (setup)
        print_models(stream, setup);
    else
        print_model_names(stream, experiment);

    fm_describe_training(&line, &experiment->common.train);
    put(stream, "training", &line);
    if (setup)
        print_overrides(stream, setup);
}

static void print_columns(FILE *stream, const json_t *data)
{
    const json_t *columns = json_object_get(data, "columns");
    size_t categorical = 0;
    for (size_t i = 0; i < json_array_size(columns); i++)
        categorical += json_object_get(json_array_get(columns, i), "categories") != NULL;

    const char *label = fm_json_string(data, "label");
    if (json_array_size(columns) > 0)
        fm_print_fact(stream, "columns", "%zu of numbers and %zu of categories%s%s",
                      json_array_size(columns) - categorical, categorical,
                      *label ? "; the label is " : "", label);
}

/* Those that are not as usual. */
static void print_other_parts(FILE *stream, const fm_experiment *experiment)
{
    const struct {
        const char *label;
        fm_part part;
        bool is_set;
    } parts[] = {
        {"route", experiment->route, fm_route_of(experiment) != &fm_route_aggregator},
        {"merge", experiment->merge, !fm_merge_is_usual(experiment->merge)},
        {"server", experiment->server_optimizer,
         !fm_server_optimizer_is_plain(experiment->server_optimizer)},
        {"codec", experiment->codec, fm_codec_of(experiment->codec)->encode != NULL},
        {"faulty", experiment->faulty, fm_faulty_is_set(experiment->faulty)},
    };

    FM_OWNED(fm_buffer) line = {0};
    for (size_t i = 0; i < FM_COUNT(parts); i++) {
        if (parts[i].is_set) {
            fm_describe_part(&line, parts[i].part);
            put(stream, parts[i].label, &line);
        }
    }
    if (fm_privacy_is_on(&experiment->privacy)) {
        fm_describe_group(&line, fm_privacy_options, &experiment->privacy);
        fm_buffer_print(&line, "; epsilon %.4g after %s",
                        fm_experiment_epsilon(experiment, experiment->rounds),
                        fm_text_amount(experiment->rounds, "round").text);
        put(stream, "privacy", &line);
    }
    if (experiment->finetune.epochs > 0)
        fm_print_fact(stream, "finetune", "%s on each node",
                      fm_text_amount(experiment->finetune.epochs, "epoch").text);
}

static void print_rounds(FILE *stream, const fm_experiment *experiment)
{
    FM_OWNED(fm_buffer) line = {0};
    fm_buffer_print(&line, "%s", fm_text_count(experiment->nodes).text);
    if (experiment->data.gives_all_to_each) {
        fm_buffer_print(&line, ", each with all rows");
    } else if (!fm_data_is_on_nodes(&experiment->data)) {
        fm_buffer_print(&line, ", dealt by ");
        fm_describe_part(&line, experiment->data.partition);
    }
    fm_buffer_print(&line, ", holding out %g%%", 100 * experiment->data.holdout);
    put(stream, "nodes", &line);

    fm_print_fact(stream, "rounds", "%s of %s each, evaluated every %s; seed %zu",
                  fm_text_count(experiment->rounds).text,
                  fm_text_amount(experiment->nodes_per_round, "node").text,
                  experiment->eval.every == 1
                      ? "round"
                      : fm_text_amount(experiment->eval.every, "round").text,
                  experiment->seed);
    if (experiment->eval.patience > 0)
        fm_print_fact(stream, "patience", "%s without a better %s",
                      fm_text_amount(experiment->eval.patience, "evaluation").text,
                      fm_criterion_title(fm_experiment_criterion(experiment)));
    if (fm_devices_are_set(&experiment->devices)) {
        fm_describe_group(&line, fm_devices_options, &experiment->devices);
        put(stream, "devices", &line);
        fm_describe_group(&line, fm_attendance_options, &experiment->attendance);
        put(stream, "attendance", &line);
    }
}

static void print_experiment(FILE *stream, const fm_experiment *experiment, const fm_setup *setup)
{
    print_rounds(stream, experiment);
    if (fm_experiment_has_trees(experiment))
        print_trees(stream, experiment);
    else
        print_networks(stream, experiment, setup);
    print_rate(stream, experiment);
    print_other_parts(stream, experiment);
}

static void print_settings(FILE *stream, const fm_setup *setup, const json_t *data)
{
    const fm_experiment *experiment = setup->experiment;
    fm_print_fact(stream, "data", "%s: %s training and %s test rows of %s, %s",
                  experiment->data.source, fm_text_count(fm_json_count(data, "train_rows")).text,
                  fm_text_count(fm_json_count(data, "test_rows")).text,
                  fm_shape_text(fm_setup_input(setup)).text,
                  setup->schema.classes > 0 ? fm_text_amount(setup->schema.classes, "class").text
                  : setup->schema.ranking   ? "ranking"
                                            : "regression");
    print_columns(stream, data);
    print_experiment(stream, experiment, setup);
}

static void print_shares(FILE *stream, const fm_sim_plan *plan)
{
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    size_t empty = 0;
    for (size_t node = 1; node <= plan->run->experiment->nodes; node++) {
        const size_t rows = fm_partition_size(plan->partition, node).train;
        fewest = fm_min(fewest, rows);
        most = fm_max(most, rows);
        empty += rows == 0;
    }

    fm_print_fact(
        stream, "shares", "%s%s%s to train on%s", fewest < most ? fm_text_count(fewest).text : "",
        fewest < most ? " to " : "", fm_text_amount(most, "row").text,
        empty > 0 ? fm_phrase_of("; %s with none", fm_text_amount(empty, "node").text).text : "");
}

void fm_summarize_simulation(FILE *stream, const fm_sim_plan *plan)
{
    FM_OWNED(json_t) *data = fm_schema_write(plan->run->data);
    print_settings(stream, plan->run->setup, data);
    print_shares(stream, plan);
}

void fm_summarize_experiment(FILE *stream, const fm_experiment *experiment)
{
    print_experiment(stream, experiment, NULL);
}

void fm_summarize_warnings(FILE *stream, const fm_run *run)
{
    for (fm_text_line line = {.rest = fm_buffer_text(&run->warnings)}; fm_text_next_line(&line);)
        fm_print_fact(stream, "warning", "%.*s", line.length, line.start);
}

void fm_summarize_plan(const fm_sim_plan *plan)
{
    const fm_run *run = plan->run;
    fprintf(stderr, "Run %zu in ", fm_recorder_run(run->recorder));
    fm_print_plain(stderr, run->request.db);
    fprintf(stderr, ": ");
    fm_print_plain(stderr, run->experiment->name);
    fprintf(stderr, "%s\n",
            run->finished > 0 ? fm_phrase_of(", resumed after round %zu", run->finished).text : "");

    fm_summarize_simulation(stderr, plan);
    if (plan->cluster)
        fm_print_fact(stderr, "cluster", "%zu ranks with %s in all; rank 0 has %s",
                      plan->slices.ranks, fm_text_amount(plan->threads, "thread").text,
                      fm_text_amount(fm_slices_size(&plan->slices, 0), "node").text);
    fm_print_fact(stderr, "machine", "%s, %s kernels, up to %s of private state in memory",
                  fm_text_amount(run->threads, "thread").text, run->kernels_title.text,
                  fm_text_bytes(plan->memory).text);
    fm_summarize_warnings(stderr, run);
    fprintf(stderr, "\n");
}

fm_status fm_summarize_settings(const json_t *run, fm_error *error)
{
    const json_t *data = json_object_get(run, "data");
    if (json_is_true(json_object_get(data, "open"))) {
        fm_print_fact(stdout, "data", "on the nodes, which have yet to agree on it");
        return FM_OK;
    }

    const char *algorithm = fm_json_string(run, "algorithm");
    if (!fm_algorithm_is_known(algorithm)) {
        fm_print_fact(stdout, "algorithm", "%s; give its --plugin to see the settings", algorithm);
        return FM_OK;
    }

    FM_OWNED(fm_archive) archive = {0};
    FM_TRY(fm_archive_open(&archive, run, error));
    print_settings(stdout, archive.setup, data);
    return FM_OK;
}
