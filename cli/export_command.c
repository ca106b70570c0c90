#include "cli/print.h"
#include "cli/saved.h"

static fm_phrase describe(fm_learnt model)
{
    if (model.forest)
        return fm_phrase_of("%s, in LightGBM's text format",
                            fm_text_amount(model.forest->tree_count, "tree").text);
    return fm_phrase_of("%s, %s, as safetensors", fm_model_title(model.network->model),
                        fm_text_amount(model.network->parameters, "parameter").text);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    size_t number = 0;
    if (arguments->operand)
        FM_TRY(fm_arguments_run(&number, arguments, error));
    else if (!arguments->state)
        return FM_REFUSE(error, "RUN is missing, and only --state can do without it; `fedmeme runs "
                                "list` shows the runs");
    if (arguments->state && fm_arguments_have(arguments, &fm_flag_db))
        return FM_REFUSE(error, "a state folder has a database of its own; give --state or --db");

    FM_OWNED(fm_saved) saved = {0};
    const fm_export *model = &saved.model;
    FM_TRY(fm_saved_open(&saved, number, arguments, error));
    FM_TRY(fm_export_write(model, saved.db, arguments->output, error));

    const char *role = arguments->meme ? "meme" : model->is_tuned ? "tuned model" : "local model";
    fprintf(stderr, "Wrote ");
    fm_print_plain(stderr, arguments->output);
    fprintf(stderr, ": %s after round %zu (%s).\n",
            model->node > 0 ? fm_phrase_of("node %zu's %s", model->node, role).text
                            : "the global model",
            model->round, describe(model->learnt).text);
    if (model->stands_in)
        fprintf(stderr, "Under %s nodes have no models of their own%s.\n",
                model->archive.experiment->algorithm.kind->name,
                arguments->best ? ", so this is the run's best round, and not that node's" : "");
    if (model->diverged)
        fprintf(stderr, "Warning: it has diverged, and is not finite; try --best.\n");
    else if (fm_json_count(model->run, "diverged") && !arguments->best)
        fprintf(stderr,
                "Warning: the run diverged, and the updates of its last round are not in it.\n");
    return FM_OK;
}

const fm_command fm_command_export = {
    .name = "export",
    .operand = "[RUN]",
    .summary = "write a run's model for PyTorch or LightGBM",
    .details =
        "Writes a model of run RUN: a network as safetensors, with the names and shapes of the "
        "equivalent torch.nn.Sequential, and trees as LightGBM's text. A run that has not finished "
        "gives what its last checkpoint holds.\n\n"
        "The best global model is that of the run's best round, by eval.on, and a node's the best "
        "on its holdout. Under fedavg every node's own model is the global one. After `finetune`, "
        "a node's model is its tuned one. Under simulated gossip the global model is the mean of "
        "the nodes' memes.\n\n"
        "With --state it writes a deployed node's local model: of its latest run, or of RUN as "
        "`fedmeme runs list --db DIR/node.db` numbers them. A state folder has no global model, "
        "and no other node's.",
    .examples =
        "  fedmeme export 1 -o global.safetensors\n"
        "  fedmeme export 1 --node 3 --best -o node-3.safetensors\n"
        "  fedmeme export 2 --best -o trees.txt\n"
        "  fedmeme export 1 --db /var/lib/fedmeme/aggregator/runs.db -o global.safetensors\n"
        "  fedmeme export --state /var/lib/fedmeme/node -o local.safetensors\n",
    .flags = (const fm_flag *const[]){&fm_flag_output, &fm_flag_node, &fm_flag_best, &fm_flag_meme,
                                      &fm_flag_db, &fm_flag_model_state, &fm_flag_plugin,
                                      &fm_flag_help, NULL},
    .required = 1,
    .run = run,
};
