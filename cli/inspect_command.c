#include "cli/guessing.h"
#include "cli/heat_map.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "cli/table.h"
#include "data/inspection.h"
#include "data/survey.h"

#include <string.h>

/* Of each table, without --all. */
enum {
    MOST_LINES = 30
};

static const fm_column column_columns[] = {
    {"column", "name", FM_AS_NAME},
    {"kind", "kind", FM_AS_TEXT},
    {"missing", "missing", FM_AS_COUNT},
    {"min", "min", FM_AS_NUMBER},
    {"mean", "mean", FM_AS_NUMBER},
    {"max", "max", FM_AS_NUMBER},
    {"categories", "categories", FM_AS_COUNT},
    {"commonest", "commonest", FM_AS_TEXT},
};

static const fm_column class_columns[] = {
    {"#", "place", FM_AS_COUNT},        {"class", "name", FM_AS_NAME},
    {"training", "train", FM_AS_COUNT}, {"test", "test", FM_AS_COUNT},
    {"share", "share", FM_AS_PERCENT},
};

static void print_extent(const char *label, const json_t *extent)
{
    if (json_is_object(extent))
        fm_print_fact(stdout, label, "from %g to %g, with mean %.4g", fm_json_real(extent, "min"),
                      fm_json_real(extent, "max"), fm_json_real(extent, "mean"));
}

static void print_overview(const json_t *report)
{
    const json_t *columns = json_object_get(report, "columns");
    const size_t classes = json_array_size(json_object_get(report, "classes"));
    const char *label = fm_json_string(report, "label");

    fm_print_plain(stdout, fm_json_string(report, "source"));
    printf("\n");
    fm_print_fact(stdout, "format", "%s", fm_json_string(report, "format"));
    fm_print_fact(stdout, "rows", "%s for the nodes, and %s for the test set",
                  fm_text_count(fm_json_count(report, "train_rows")).text,
                  fm_text_count(fm_json_count(report, "test_rows")).text);

    size_t missing = 0;
    for (size_t i = 0; i < json_array_size(columns); i++)
        missing += fm_json_count(json_array_get(columns, i), "missing");
    if (json_array_size(columns) > 0)
        fm_print_fact(stdout, "inputs", "%s, with %s",
                      fm_text_amount(json_array_size(columns), "column").text,
                      fm_text_amount(missing, "missing value").text);
    else
        fm_print_fact(stdout, "inputs", "%s %s", fm_json_string(report, "shape"),
                      json_is_true(json_object_get(report, "pixels")) ? "pixels" : "numbers");
    print_extent("values", json_object_get(report, "values"));

    const json_t *queries = json_object_get(report, "queries");
    fm_print_fact(stdout, "to predict", "%s%s%s", label, *label ? ", " : "",
                  classes > 0               ? fm_text_amount(classes, "class").text
                  : json_is_object(queries) ? "the order within each query"
                                            : "a number");
    print_extent("labels", json_object_get(report, "target"));
    print_extent("weights", json_object_get(report, "weights"));
    if (json_is_object(queries))
        fm_print_fact(stdout, "queries", "%s for the nodes, and %s for the test set",
                      fm_text_count(fm_json_count(queries, "train")).text,
                      fm_text_count(fm_json_count(queries, "test")).text);
    print_extent("query rows", json_object_get(queries, "rows"));
}

static fm_status print_first(const json_t *list, size_t most, const fm_column *columns,
                             size_t count, fm_error *error)
{
    const size_t size = json_array_size(list);
    if (size == 0)
        return FM_OK;

    FM_OWNED(json_t) *rows = json_array();
    for (size_t i = 0; i < fm_min(size, most); i++)
        if (json_array_append(rows, json_array_get(list, i)) != 0)
            return FM_FAIL(error, "out of memory");

    printf("\n");
    fm_print_table(rows, columns, count);
    if (size > most)
        printf("and %s more; --all shows them\n", fm_text_count(size - most).text);
    return FM_OK;
}

static fm_phrase range_of(const json_t *quantiles)
{
    const size_t min = fm_json_count(quantiles, "min");
    const size_t max = fm_json_count(quantiles, "max");
    if (min == max)
        return fm_phrase_of("%s each", fm_text_count(min).text);
    return fm_phrase_of("%s to %s, median %s", fm_text_count(min).text, fm_text_count(max).text,
                        fm_text_count(fm_json_count(quantiles, "median")).text);
}

static fm_status print_nodes(const json_t *nodes, const char *kind, size_t classes, fm_error *error)
{
    const size_t count = fm_json_count(nodes, "count");
    const size_t surveyed = fm_json_count(nodes, "surveyed");
    const size_t listed = json_array_size(json_object_get(nodes, "listed"));

    printf("\n%s, dealt by %s%s\n", fm_text_amount(count, "node").text, kind,
           surveyed < count ? fm_phrase_of("; of %s of them:", fm_text_count(surveyed).text).text
                            : "");
    fm_print_fact(stdout, "rows", "%s", range_of(json_object_get(nodes, "rows")).text);
    if (classes > 0)
        fm_print_fact(stdout, "classes", "%s", range_of(json_object_get(nodes, "classes")).text);
    fm_print_fact(stdout, "label skew", "%.2f, from 0 for the same mix everywhere to nearly 1",
                  fm_json_real(nodes, "skew"));

    printf("\n");
    FM_TRY(fm_heat_map_print(nodes, classes, error));
    if (listed < count)
        printf("These are %zu of the nodes, evenly spaced; --all shows all.\n", listed);
    return FM_OK;
}

static void warn_of_columns(const json_t *report)
{
    const json_t *columns = json_object_get(report, "columns");
    const size_t rows = fm_json_count(report, "train_rows") + fm_json_count(report, "test_rows");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        const size_t categories = fm_json_count(column, "categories");
        if (categories > FM_MOST_ENCODED_CATEGORIES || categories > fm_max(rows / 2, MOST_LINES))
            fm_print_fact(
                stdout, "warning", "%s has %s; if it is an identifier, list it in data.ignore",
                fm_json_string(column, "name"), fm_text_amount(categories, "category").text);
    }
}

static void warn(const json_t *report)
{
    const json_t *classes = json_object_get(report, "classes");
    size_t untrained = 0;
    for (size_t i = 0; i < json_array_size(classes); i++)
        untrained += fm_json_count(json_array_get(classes, i), "train") == 0;

    warn_of_columns(report);
    if (untrained > 0)
        fm_print_fact(stdout, "warning", "%s with no training rows",
                      fm_text_amount(untrained, "class").text);

    const size_t empty = fm_json_count(json_object_get(report, "nodes"), "empty");
    if (empty > 0)
        fm_print_fact(stdout, "warning", "%s with no rows", fm_text_amount(empty, "node").text);
}

static fm_status print_report(const json_t *report, const char *kind, size_t most, fm_error *error)
{
    const json_t *classes = json_object_get(report, "classes");
    const json_t *guesses = json_object_get(report, "guesses");
    print_overview(report);
    warn(report);
    if (json_array_size(guesses) > 0) {
        printf("\nGuessed, as `fedmeme init` would\n");
        fm_guessing_print(stdout, guesses);
    }

    FM_TRY(print_first(json_object_get(report, "columns"), most, column_columns,
                       FM_COUNT(column_columns), error));
    FM_TRY(print_first(classes, most, class_columns, FM_COUNT(class_columns), error));
    return print_nodes(json_object_get(report, "nodes"), kind, json_array_size(classes), error);
}

/* An experiment from a file is a starter with no guesses. */
static fm_status load(fm_starter *starter, const fm_arguments *arguments, fm_error *error)
{
    const fm_starter_request request = fm_guessing_request(arguments);
    if (!fm_text_ends_with(arguments->operand, ".json"))
        return fm_starter_make(starter, &request, error);

    if (arguments->label || arguments->task || arguments->site || arguments->ignore.count > 0)
        return FM_REFUSE(error, "--label, --task, --site and --ignore are for a data file; change "
                                "an experiment with --set, as in --set data.label=price");

    FM_TRY(fm_experiment_load(&starter->experiment, arguments->operand, arguments->set, error));
    if (fm_data_is_on_nodes(&starter->experiment->data))
        return FM_REFUSE(error, "data.source: only deployed nodes have the rows; inspect a node's "
                                "file instead");
    return fm_experiment_load_data(&starter->data, starter->experiment, error);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_starter) starter = {0};
    FM_TRY(load(&starter, arguments, error));

    const fm_experiment *experiment = starter.experiment;
    FM_OWNED(fm_partition) *partition = NULL;
    FM_TRY(fm_partition_create(&partition, starter.data, &experiment->data, experiment->nodes,
                               experiment->seed, error));

    const size_t most = arguments->all ? SIZE_MAX : MOST_LINES;
    const fm_spread_request request = {partition, starter.data, experiment->nodes, most,
                                       arguments->json ? SIZE_MAX : FM_HEAT_MAP_BINS};
    FM_OWNED(json_t) *report = NULL;
    FM_OWNED(json_t) *nodes = NULL;
    FM_TRY(fm_inspect_data(&report, starter.data, &experiment->data, error));
    FM_TRY(fm_inspect_spread(&nodes, request, error));
    if (json_object_set(report, "nodes", nodes) != 0 ||
        json_object_set(report, "guesses", starter.notes ? starter.notes : json_null()) != 0)
        return FM_FAIL(error, "out of memory");

    return arguments->json
               ? fm_print_json(report, error)
               : print_report(report, experiment->data.partition.kind->name, most, error);
}

static const fm_flag all_flag = {"--all", STORED_IN(all, switch),
                                 .help = "list every column, class and node, and not only 30"};

const fm_command fm_command_data_inspect = {
    .name = "data inspect",
    .operand = "FILE",
    .summary = "show what was read, and each node's classes",
    .details = "Shows the format, rows, columns, missing values and classes of some data, and a "
               "heat map of each node's classes, or in regression, of ranges of its labels.\n\n"
               "A FILE that ends in .json is an experiment. Anything else is data, and is read "
               "and dealt as by the experiment that `fedmeme init` would write for it.",
    .examples = "  fedmeme data inspect visits.csv\n"
                "  fedmeme data inspect experiments/demo.json --set data.partition=classes\n",
    .flags = (const fm_flag *const[]){&fm_flag_label, &fm_flag_task, &fm_flag_site, &fm_flag_ignore,
                                      &fm_flag_set, &all_flag, &fm_flag_json, &fm_flag_plugin,
                                      &fm_flag_help, NULL},
    .run = run,
};
