#include "cli/summary.h"

#include "algorithms/archive.h"
#include "algorithms/codec.h"
#include "algorithms/faulty.h"
#include "algorithms/merge_rule.h"
#include "algorithms/server_optimizer.h"
#include "cli/print.h"
#include "records/queries.h"

#include <math.h>
#include <string.h>

static void describe_value(fm_buffer *out, json_t *value);

/* "a 1, b 2", less what is unset or off. */
static void describe_members(fm_buffer *out, json_t *object)
{
    const char *joint = "";
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (strcmp(key, "kind") == 0 || json_is_null(value) || json_is_false(value))
            continue;

        fm_buffer_print(out, "%s%s%s", joint, key, json_is_true(value) ? "" : " ");
        if (!json_is_true(value))
            describe_value(out, value);
        joint = ", ";
    }
}

/* "sgd (momentum 0.9)" */
static void describe_value(fm_buffer *out, json_t *value)
{
    if (json_is_string(value)) {
        fm_buffer_print(out, "%s", json_string_value(value));
    } else if (json_is_real(value)) {
        fm_buffer_print(out, "%g", json_real_value(value));
    } else if (!json_is_object(value)) {
        fm_json_print(out, value);
    } else {
        const char *kind = fm_json_string(value, "kind");
        const bool has_more = json_object_size(value) > (*kind != '\0');
        fm_buffer_print(out, "%s%s%s", kind, *kind && has_more ? " " : "", has_more ? "(" : "");
        describe_members(out, value);
        fm_buffer_print(out, "%s", has_more ? ")" : "");
    }
}

static void describe_part(fm_buffer *out, fm_part part)
{
    FM_OWNED(json_t) *value = fm_type_part.write(NULL, &part);
    describe_value(out, value);
}

static void describe_group(fm_buffer *out, const fm_option *options, const void *settings)
{
    FM_OWNED(json_t) *value = fm_options_write(options, settings);
    describe_members(out, value);
}

static void describe_model(fm_buffer *out, const fm_network *network, const char *init)
{
    fm_buffer_print(out, "%s, %s", fm_model_title(network->model),
                    fm_text_amount(network->parameters, "parameter").text);
    if (init)
        fm_buffer_print(out, ", from %s", init);
}

static void describe_training(fm_buffer *out, const fm_training *train)
{
    fm_buffer_print(out, "%s, batch %zu, ", fm_text_amount(train->epochs, "epoch").text,
                    train->batch);
    describe_part(out, train->optimizer);
    if (train->clip > 0)
        fm_buffer_print(out, ", clipped to %g", train->clip);
    if (train->lr_scale != 1)
        fm_buffer_print(out, ", rate times %g", train->lr_scale);
    if (train->augment.crop > 0)
        fm_buffer_print(out, ", cropped by %zu", train->augment.crop);
    if (train->augment.mixup > 0)
        fm_buffer_print(out, ", mixup %g", train->augment.mixup);
    if (train->stragglers > 0)
        fm_buffer_print(out, ", stragglers %g", train->stragglers);
    fm_buffer_print(out, "%s%s", train->augment.flip ? ", flipped" : "",
                    train->shuffle ? "" : ", in order");
}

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
            describe_model(&line, setup->locals[number].network, profile->local_init);
            fm_buffer_print(&line, "; ");
        }
        describe_training(&line, &profile->train);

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
                        fm_text_amount(experiment->lr.warmup.rounds, "round").text);
    describe_part(&line, experiment->lr.decay);
    put(stream, "learning rate", &line);
}

static void print_learning(FILE *stream, const fm_setup *setup)
{
    const fm_experiment *experiment = setup->experiment;
    FM_OWNED(fm_buffer) line = {0};

    describe_part(&line, experiment->algorithm);
    put(stream, "algorithm", &line);
    if (setup->global.network) {
        describe_model(&line, setup->global.network, experiment->init);
        put(stream, "global model", &line);
    }
    if (setup->locals[0].network) {
        describe_model(&line, setup->locals[0].network, experiment->common.local_init);
        put(stream, "local model", &line);
    }
    describe_training(&line, &experiment->common.train);
    put(stream, "training", &line);
    print_overrides(stream, setup);
    print_rate(stream, experiment);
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
        {"merge", experiment->merge, !fm_merge_is_usual(experiment->merge)},
        {"server", experiment->server_optimizer,
         !fm_server_optimizer_is_plain(experiment->server_optimizer)},
        {"codec", experiment->codec, fm_codec_of(experiment->codec)->encode != NULL},
        {"faulty", experiment->faulty, fm_faulty_is_set(experiment->faulty)},
    };

    FM_OWNED(fm_buffer) line = {0};
    for (size_t i = 0; i < FM_COUNT(parts); i++) {
        if (parts[i].is_set) {
            describe_part(&line, parts[i].part);
            put(stream, parts[i].label, &line);
        }
    }
    if (fm_privacy_is_on(&experiment->privacy)) {
        const fm_accountant accountant =
            fm_accountant_of(&experiment->privacy, fm_experiment_chance(experiment));
        describe_group(&line, fm_privacy_options, &experiment->privacy);
        fm_buffer_print(&line, "; epsilon %.4g after %s",
                        fm_accountant_epsilon(&accountant, experiment->rounds),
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
    if (!fm_data_is_on_nodes(&experiment->data)) {
        fm_buffer_print(&line, ", dealt by ");
        describe_part(&line, experiment->data.partition);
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
    if (fm_devices_are_set(&experiment->devices)) {
        describe_group(&line, fm_devices_options, &experiment->devices);
        put(stream, "devices", &line);
        describe_group(&line, fm_attendance_options, &experiment->attendance);
        put(stream, "attendance", &line);
    }
}

static void print_settings(FILE *stream, const fm_setup *setup, const json_t *data)
{
    const fm_experiment *experiment = setup->experiment;
    fm_print_fact(stream, "data", "%s: %s training and %s test rows of %s, %s",
                  experiment->data.source, fm_text_count(fm_json_count(data, "train_rows")).text,
                  fm_text_count(fm_json_count(data, "test_rows")).text,
                  fm_shape_text(setup->schema.input).text,
                  setup->schema.classes > 0 ? fm_text_amount(setup->schema.classes, "class").text
                                            : "regression");
    print_columns(stream, data);
    print_rounds(stream, experiment);
    print_learning(stream, setup);
    print_other_parts(stream, experiment);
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
    FM_OWNED(fm_buffer) line = {0};
    print_rounds(stream, experiment);
    describe_part(&line, experiment->algorithm);
    put(stream, "algorithm", &line);
    fm_print_fact(stream, "model", "%s", fm_model_title(&experiment->model));
    fm_print_fact(stream, "local_model", "%s", fm_model_title(&experiment->common.local_model));
    describe_training(&line, &experiment->common.train);
    put(stream, "training", &line);
    print_rate(stream, experiment);
}

void fm_summarize_warnings(FILE *stream, const fm_run *run)
{
    for (const char *line = fm_buffer_text(&run->warnings); *line; line += strcspn(line, "\n") + 1)
        fm_print_fact(stream, "warning", "%.*s", (int)strcspn(line, "\n"), line);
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

/* An accuracy, or in regression an RMSE. */
static fm_phrase result_of(const json_t *object, const char *key, bool regression)
{
    const double value = fm_json_real(object, key);
    return regression && isfinite(value) ? fm_text_figure(value) : fm_print_percent(value);
}

void fm_summarize_scores(FILE *stream, const json_t *run)
{
    const json_t *last = json_object_get(run, "last");
    const json_t *best = json_object_get(run, "best");
    const bool rmse = fm_query_regresses(run);

    if (isfinite(fm_json_real(best, "global")))
        fm_print_fact(stream, "global", "%s%s on the test set; best %s, in round %zu",
                      rmse ? "RMSE " : "", result_of(last, "global", rmse).text,
                      result_of(best, "global", rmse).text, fm_json_count(best, "global_round"));

    if (isfinite(fm_json_real(best, "local")))
        fm_print_fact(stream, "local", "%s%s on the holdouts; best %s, with %s from %s to %s",
                      rmse ? "RMSE " : "", result_of(last, "local", rmse).text,
                      result_of(best, "local", rmse).text,
                      fm_text_amount(fm_json_count(best, "nodes"), "node").text,
                      result_of(best, "local_lowest", rmse).text,
                      result_of(best, "local_highest", rmse).text);

    if (isfinite(fm_json_real(run, "epsilon")))
        fm_print_fact(
            stream, "epsilon", "%.4g, at a delta of %g", fm_json_real(run, "epsilon"),
            fm_json_real(json_object_get(json_object_get(run, "config"), "privacy"), "delta"));

    if (fm_json_count(run, "rejections") > 0)
        fm_print_fact(stream, "rejected", "%s; the table `rejections` says why",
                      fm_text_amount(fm_json_count(run, "rejections"), "update").text);
}

void fm_summarize_results(FILE *stream, const json_t *run)
{
    fm_summarize_scores(stream, run);
    if (*fm_json_string(run, "model_sha256"))
        fm_print_fact(stream, "model_sha256", "%s", fm_json_string(run, "model_sha256"));
}
