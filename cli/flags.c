#include "cli/parse.h"

const fm_flag fm_flag_help = {"--help", "-h", STORED_IN(help, switch), .help = "show this text"};

const fm_flag fm_flag_set = {
    "--set", .value = "KEY=VALUE", STORED_IN(set, another), .repeats = true,
    .help =
        "change a key of the experiment, by its dotted path, to JSON or a bare string; may repeat"};

const fm_flag fm_flag_plugin = {"--plugin", .value = "FILE.so", STORED_IN(plugin, another),
                                .repeats = true,
                                .help = "load an algorithm of your own; may repeat"};

const fm_flag fm_flag_resume = {
    "--resume", .value = "RUN",    STORED_IN(resume, count),
    .min = 1,   .max = UINT32_MAX, .help = "go on with a run from its last checkpoint"};

const fm_flag fm_flag_threads = {
    "--threads",
    .value = "N",
    STORED_IN(threads, count),
    .min = 1,
    .max = 1024,
    .help = "threads to work on, by default one for each processor; never changes a result"};

const fm_flag fm_flag_memory = {
    "--memory", .value = "SIZE", STORED_IN(memory, size),
    .help = "memory for the nodes' private state, past which it is paged to the database; by "
            "default half of what the rest of the run leaves"};

const fm_flag fm_flag_checkpoint_every = {"--checkpoint-every", .value = "SECONDS",
                                          .fallback = "auto", STORED_IN(checkpoint_every, interval),
                                          .help = "the least time between checkpoints; auto is 10, "
                                                  "or 40 times what one takes if that is more"};

const fm_flag fm_flag_db = {"--db", .value = "FILE", .fallback = "runs.db", STORED_IN(db, text),
                            .help = "the database of runs"};

const fm_flag fm_flag_json = {"--json", STORED_IN(json, switch),
                              .help = "print the result as one line of JSON"};

const fm_flag fm_flag_node = {
    "--node", .value = "N", STORED_IN(node, text), .max = UINT32_MAX,
    .help = "that node's own model, by its number or its site's name; by default node 0's, the "
            "global model"};

const fm_flag fm_flag_best = {"--best", STORED_IN(best, switch),
                              .help = "the model with the best score, and not the last one"};

const fm_flag fm_flag_meme = {
    "--meme", STORED_IN(meme, switch),
    .help = "under gossip or a relay, the meme that the node keeps, and not its local model"};

const fm_flag fm_flag_output = {"--output", "-o", .value = "FILE", STORED_IN(output, target),
                                .help = "the file to write"};

const fm_flag fm_flag_input = {"--input", .value = "SHAPE", .fallback = "1x28x28",
                               STORED_IN(input, shape),
                               .help = "the shape of a row, such as 784 or 3x32x32"};

const fm_flag fm_flag_classes = {"--classes",
                                 .value = "N",
                                 .fallback = "10",
                                 STORED_IN(classes, count),
                                 .min = 2,
                                 .max = 65536,
                                 .help = "the number of classes"};

const fm_flag fm_flag_batch = {"--batch",
                               .value = "N",
                               .fallback = "5",
                               STORED_IN(batch, count),
                               .min = 1,
                               .max = 4096,
                               .help = "the rows in the batch"};

const fm_flag fm_flag_seed = {"--seed",
                              .value = "N",
                              .fallback = "1",
                              STORED_IN(seed, count),
                              .min = 0,
                              .max = UINT32_MAX,
                              .help = "decides the random weights and rows"};

const fm_flag fm_flag_output_folder = {"--output", "-o", .value = "DIR", STORED_IN(output, target),
                                       .help = "the folder to write to"};

static const char *const answers[] = {"labels", "probabilities", "scores",
                                      "leaves", "contributions", NULL};

const fm_flag fm_flag_give = {"--give",
                              .value = "WHAT",
                              .fallback = "labels",
                              STORED_IN(give, text),
                              .choices = answers,
                              .help = "labels, probabilities, scores (the raw outputs), or of "
                                      "trees, leaves or contributions (SHAP values)"};

const fm_flag fm_flag_ca = {"--ca", .value = "DIR", .fallback = "ca", STORED_IN(ca, text),
                            .help = "the folder of the certificate authority"};

const fm_flag fm_flag_host = {"--host", .value = "NAME", STORED_IN(host, another), .repeats = true,
                              .help = "a name or address that nodes dial, which makes it an "
                                      "aggregator's certificate; may repeat"};

const fm_flag fm_flag_days = {
    "--days",
    .value = "N",
    STORED_IN(days, count),
    .min = 1,
    .max = 36500,
    .help = "how long it is valid; by default 3650 for an authority, and 825 for a certificate"};

fm_status fm_arguments_run(size_t *run, const fm_arguments *arguments, fm_error *error)
{
    FM_TRY_IN(fm_parse_count(&fm_flag_resume, run, arguments->operand, error), error, "RUN");
    return FM_OK;
}
