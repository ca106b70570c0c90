#include "cli/command.h"
#include "cli/print.h"
#include "sim/export.h"

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    fm_export_request request = {
        .node = arguments->node, .best = arguments->best, .path = arguments->output};
    FM_TRY(fm_arguments_run(&request.run, arguments, error));
    if (!request.path)
        return FM_REFUSE(error, "name the file to write with -o, such as -o model.safetensors");

    FM_OWNED(fm_db) *db = NULL;
    fm_exported exported;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(fm_export(&exported, db, request, error));

    fprintf(stderr, "Wrote ");
    fm_print_plain(stderr, request.path);
    fprintf(stderr, ": %s after round %zu (%s, %s).\n",
            exported.node > 0 ? fm_phrase_of("node %zu's local model", exported.node).text
                              : "the global model",
            exported.round, exported.model.text,
            fm_text_amount(exported.parameters, "parameter").text);
    if (exported.diverged)
        fprintf(stderr, "Warning: it has diverged, and is not finite; try --best.\n");
    return FM_OK;
}

const fm_command fm_command_export = {
    .name = "export",
    .operand = "RUN",
    .summary = "write a run's model as a safetensors file",
    .details =
        "Writes a model of run RUN, with the names and shapes of the equivalent "
        "torch.nn.Sequential. A run that has not finished gives what its last checkpoint holds.\n\n"
        "The best global model is the best on the test set, and a node's the best on its holdout. "
        "Under fedavg every node's own model is the global one.",
    .examples = "  fedmeme export 1 -o global.safetensors\n"
                "  fedmeme export 1 --node 3 --best -o node-3.safetensors\n",
    .flags = (const fm_flag *const[]){&fm_flag_output, &fm_flag_node, &fm_flag_best, &fm_flag_db,
                                      &fm_flag_help, NULL},
    .run = run,
};
