#include "cli/command.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static fm_status parse_switch(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    *(bool *)target = true;
    return text ? FM_REFUSE(error, "it takes no value") : FM_OK;
}

static fm_status parse_text(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    *(const char **)target = text;
    return *text ? FM_OK : FM_REFUSE(error, "%s is empty", flag->value);
}

/* The list has room for every word of the command line. */
static fm_status parse_another(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    fm_list *list = target;
    return parse_text(flag, (const char **)list->items + list->count++, text, error);
}

static fm_status parse_count(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    char *end;
    const size_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || count < flag->min || count > flag->max)
        return FM_REFUSE(error, "expected a whole number from %zu to %s, not \"%s\"", flag->min,
                         fm_text_count(flag->max).text, text);
    *(size_t *)target = count;
    return FM_OK;
}

static fm_status parse_seconds(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    char *end;
    const double seconds = strtod(text, &end);
    if (strcmp(text, "auto") == 0)
        *(double *)target = -1;
    else if (isdigit((unsigned char)*text) && !*end)
        *(double *)target = seconds;
    else
        return FM_REFUSE(error, "expected a number of seconds or \"auto\", not \"%s\"", text);
    return FM_OK;
}

static fm_status parse_size(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    static const char units[] = "KMGT";

    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    end += toupper((unsigned char)*end) == 'B';

    if (!isdigit((unsigned char)*text) || *end || bytes < 1 || bytes > 0x1p60)
        return FM_REFUSE(error, "expected a size such as 512M or 4G, not \"%s\"", text);
    *(size_t *)target = (size_t)bytes;
    return FM_OK;
}

static fm_status parse_shape(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    return fm_shape_parse(target, text, error);
}

#define STORED_IN(field, parser) .offset = offsetof(fm_arguments, field), .parse = parser

const fm_flag fm_flag_help = {"--help", "-h", STORED_IN(help, parse_switch),
                              .help = "show this text"};

const fm_flag fm_flag_set = {
    "--set", .value = "KEY=VALUE", STORED_IN(set, parse_another),
    .help =
        "change a key of the experiment, by its dotted path, to JSON or a bare string; may repeat"};

const fm_flag fm_flag_resume = {
    "--resume", .value = "RUN",    STORED_IN(resume, parse_count),
    .min = 1,   .max = UINT32_MAX, .help = "go on with a run from its last checkpoint"};

const fm_flag fm_flag_threads = {
    "--threads",
    .value = "N",
    STORED_IN(threads, parse_count),
    .min = 1,
    .max = 1024,
    .help = "threads to work on, by default one for each processor; never changes a result"};

const fm_flag fm_flag_memory = {
    "--memory", .value = "SIZE", STORED_IN(memory, parse_size),
    .help = "memory for the nodes' private state, past which it is paged to the database; by "
            "default half of what the rest of the run leaves"};

const fm_flag fm_flag_checkpoint_every = {"--checkpoint-every", .value = "SECONDS",
                                          .fallback = "auto",
                                          STORED_IN(checkpoint_every, parse_seconds),
                                          .help = "the least time between checkpoints; auto is 10, "
                                                  "or 40 times what one takes if that is more"};

const fm_flag fm_flag_db = {"--db", .value = "FILE", .fallback = "runs.db",
                            STORED_IN(db, parse_text), .help = "the database of runs"};

const fm_flag fm_flag_json = {"--json", STORED_IN(json, parse_switch),
                              .help = "print the result as one line of JSON"};

const fm_flag fm_flag_node = {"--node",
                              .value = "N",
                              STORED_IN(node, parse_count),
                              .min = 0,
                              .max = UINT32_MAX,
                              .help =
                                  "that node's own model; by default node 0's, the global model"};

const fm_flag fm_flag_best = {"--best", STORED_IN(best, parse_switch),
                              .help = "the model with the best accuracy, and not the last one"};

const fm_flag fm_flag_output = {"--output", "-o", .value = "FILE", STORED_IN(output, parse_text),
                                .help = "the file to write"};

const fm_flag fm_flag_input = {"--input", .value = "SHAPE", .fallback = "1x28x28",
                               STORED_IN(input, parse_shape),
                               .help = "the shape of a row, such as 784 or 3x32x32"};

const fm_flag fm_flag_classes = {"--classes",
                                 .value = "N",
                                 .fallback = "10",
                                 STORED_IN(classes, parse_count),
                                 .min = 2,
                                 .max = 65536,
                                 .help = "the number of classes"};

const fm_flag fm_flag_batch = {"--batch",
                               .value = "N",
                               .fallback = "5",
                               STORED_IN(batch, parse_count),
                               .min = 1,
                               .max = 4096,
                               .help = "the rows in the batch"};

const fm_flag fm_flag_seed = {"--seed",
                              .value = "N",
                              .fallback = "1",
                              STORED_IN(seed, parse_count),
                              .min = 0,
                              .max = UINT32_MAX,
                              .help = "decides the random weights and rows"};

fm_status fm_arguments_run(size_t *run, const fm_arguments *arguments, fm_error *error)
{
    FM_TRY_IN(parse_count(&fm_flag_resume, run, arguments->operand, error), error, "RUN");
    return FM_OK;
}
