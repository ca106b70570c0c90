#include "algorithms/experiment.h"
#include "cli/command.h"
#include "cli/print.h"
#include "data/split.h"

static void print_report(const fm_split_report *report, fm_split_request request)
{
    fprintf(stderr, "Wrote %s for %s", fm_text_amount(report->rows, "row").text,
            fm_text_amount(request.nodes, "node").text);
    if (report->test_rows > 0)
        fprintf(stderr, ", and %s as test.npz,",
                fm_text_amount(report->test_rows, "test row").text);
    fprintf(stderr, " to ");
    fm_print_plain(stderr, request.folder);
    fprintf(stderr, ".\n");

    if (report->stale_files > 0)
        fprintf(stderr,
                "Warning: the folder also holds %s from an earlier split, such as %s; remove what "
                "is not to be deployed.\n",
                fm_text_amount(report->stale_files, "file").text, report->stale_name.text);
    if (report->absent_classes > 0 && request.settings->classes.count == 0)
        fprintf(stderr,
                "Warning: the files lack %s of the source; for a deployed run to have the "
                "simulation's model, list all classes in data.classes.\n",
                fm_text_amount(report->absent_classes, "class").text);
}

static fm_status run_split(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_TRY(fm_experiment_load(&experiment, arguments->operand, arguments->set, error));

    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(fm_experiment_load_data(&data, experiment, error));

    fm_split_report report;
    const fm_split_request request = {data, &experiment->data, experiment->nodes, experiment->seed,
                                      arguments->output};
    FM_TRY(fm_data_split(&report, request, error));
    print_report(&report, request);
    return FM_OK;
}

const fm_command fm_command_data_split = {
    .name = "data split",
    .operand = "EXPERIMENT",
    .summary = "write each simulated node's rows as a file",
    .details =
        "Writes DIR/node-1.npz, DIR/node-2.npz, ... with the rows that each node has in a "
        "simulation of EXPERIMENT: as they are stored, in order, and with the holdout at the "
        "end. A test set goes to DIR/test.npz. Each file has the NumPy arrays x and y.",
    .examples = "  fedmeme data split experiments/demo.json -o shares\n"
                "  fedmeme data split experiments/demo.json -o shares --set nodes=3\n",
    .flags = (const fm_flag *const[]){&fm_flag_output_folder, &fm_flag_set, &fm_flag_plugin,
                                      &fm_flag_help, NULL},
    .required = 1,
    .run = run_split,
};
