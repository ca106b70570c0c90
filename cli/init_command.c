#include "algorithms/json_schema.h"
#include "algorithms/setup.h"
#include "base/file.h"
#include "cli/guessing.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "data/locate.h"
#include "data/survey.h"
#include "records/db.h"

#include <string.h>
#include <sys/stat.h>

static const char SCHEMA_FILE[] = "fedmeme.schema.json";

/* "data/visits.csv.gz" gives "visits.json". */
static void name_after(fm_buffer *out, const char *source)
{
    size_t end = strlen(source);
    while (end > 0 && source[end - 1] == '/')
        end--;

    const char *slash = memrchr(source, '/', end);
    const char *name = slash ? slash + 1 : source;
    const int length = (int)strcspn(name, "./?");
    fm_buffer_print(out, "%.*s%s.json", length, name, length > 0 ? "" : "experiment");
}

/* A relative path is made to start at `folder`, so that the two files can move together. */
static fm_status refer_to(fm_buffer *out, const char *source, const char *folder, fm_error *error)
{
    if (*source == '/' || fm_locate_knows(source) || !fm_file_exists(source) ||
        fm_file_same(folder, "."))
        fm_buffer_print(out, "%s", source);
    else
        FM_TRY(fm_file_relative(out, source, folder, error));
    return fm_buffer_check(out, error);
}

/* So that no file is written that `sim` would refuse. */
static fm_status try_out(fm_starter *starter, fm_error *error)
{
    const fm_experiment *experiment = starter->experiment;
    FM_OWNED(fm_partition) *partition = NULL;
    FM_OWNED(fm_setup) *setup = NULL;
    FM_TRY(fm_partition_create(&partition, starter->data, &experiment->data, experiment->nodes,
                               experiment->seed, error));
    FM_TRY(fm_survey_settle(starter->data, partition, experiment->nodes,
                            experiment->data.standardize, error));
    return fm_setup_create(&setup, experiment, fm_schema_of(starter->data), (fm_kernels){0}, error);
}

static fm_status write_experiment(const char *path, json_t *file, fm_error *error)
{
    FM_OWNED(json_t) *whole = json_pack("{ss+}", "$schema", "./", SCHEMA_FILE);
    if (json_object_update(whole, file) != 0)
        return FM_FAIL(error, "out of memory");

    FM_OWNED(fm_buffer) text = {0};
    fm_json_lay_out(&text, whole);
    FM_TRY(fm_buffer_check(&text, error));
    return fm_file_write(path, fm_buffer_bytes(&text), error);
}

/* Experiments in one folder share it. */
static fm_status write_schema(const char *folder, bool replaces, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&path, "%s/%s", folder, SCHEMA_FILE);
    FM_TRY(fm_buffer_check(&path, error));
    FM_TRY(fm_json_schema_print(&text, error));

    FM_OWNED(fm_buffer) old = {0};
    const bool exists = fm_file_exists(path.data);
    if (exists && fm_file_read(&old, path.data, text.size, error) == FM_OK &&
        strcmp(fm_buffer_text(&old), text.data) == 0)
        return FM_OK;

    if (!exists || replaces)
        FM_TRY(fm_file_write(path.data, fm_buffer_bytes(&text), error));
    fm_print_fact(stdout, "for editors", "%s %s", SCHEMA_FILE,
                  !exists    ? "is written beside it"
                  : replaces ? "is replaced"
                             : "is not this version's, and is kept; --force replaces it");
    return FM_OK;
}

static void print_next_steps(const char *path)
{
    FM_OWNED(fm_buffer) quoted = {0};
    fm_print_quoted(&quoted, path);
    printf("\nIf a guess is wrong, edit the file. Then:\n");
    fm_print_fact(stdout, "fedmeme check", "%s", fm_buffer_text(&quoted));
    fm_print_fact(stdout, "fedmeme sim", "%s", fm_buffer_text(&quoted));
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_buffer) name = {0};
    name_after(&name, arguments->operand);
    FM_TRY(fm_buffer_check(&name, error));

    const char *path = arguments->output ? arguments->output : name.data;
    if (fm_file_same(path, arguments->operand))
        return FM_REFUSE(error, "%s is the data itself; name another file with -o", path);
    if (strcmp(fm_file_name(path), SCHEMA_FILE) == 0)
        return FM_REFUSE(error, "%s is the name of the schema; name another file with -o", path);
    FM_TRY(fm_db_check_output(NULL, path, error));

    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return FM_REFUSE(error, "%s is no plain file; name one with -o, such as first.json", path);
    if (fm_file_exists(path) && !arguments->force)
        return FM_REFUSE(error, "%s exists; name another file with -o, or replace it with --force",
                         path);

    FM_OWNED(fm_buffer) folder = {0};
    FM_OWNED(fm_buffer) source = {0};
    FM_TRY(fm_file_folder(&folder, path, error));
    FM_TRY(refer_to(&source, arguments->operand, folder.data, error));

    fm_starter_request request = fm_guessing_request(arguments);
    request.source = fm_buffer_text(&source);
    request.folder = folder.data;
    FM_OWNED(fm_starter) starter = {0};
    FM_TRY(fm_starter_make(&starter, &request, error));
    FM_TRY(try_out(&starter, error));
    FM_TRY(write_experiment(path, starter.file, error));

    printf("Wrote ");
    fm_print_plain(stdout, path);
    printf(", for %s on %s.\n", fm_text_amount(starter.data->train.rows, "training row").text,
           fm_text_amount(starter.experiment->nodes, "node").text);
    fm_guessing_print(stdout, starter.notes);
    FM_TRY(write_schema(folder.data, arguments->force, error));
    print_next_steps(path);
    return FM_OK;
}

static const fm_flag output_flag = {"--output", "-o", .value = "FILE", STORED_IN(output, target),
                                    .help = "the file to write; by default DATA's name with .json, "
                                            "in this folder"};

static const fm_flag force_flag = {"--force", STORED_IN(force, switch),
                                   .help = "replace files that are there"};

const fm_command fm_command_init = {
    .name = "init",
    .operand = "DATA",
    .summary = "write a first experiment for a data file",
    .details = "Reads DATA, which is anything that data.source can name, and writes an experiment "
               "that runs as it is. It guesses the label, the task, the columns to ignore, a site "
               "column to deal the rows by, and a model, and says why. Beside it goes "
               "fedmeme.schema.json, with which editors complete and check the file.",
    .examples = "  fedmeme init visits.csv\n"
                "  fedmeme init houses.csv --label price --site town -o houses/first.json\n"
                "  fedmeme init fashion-mnist --set nodes=20 --set data.partition=dirichlet\n",
    .flags = (const fm_flag *const[]){&output_flag, &fm_flag_label, &fm_flag_task, &fm_flag_site,
                                      &fm_flag_ignore, &fm_flag_set, &force_flag, &fm_flag_plugin,
                                      &fm_flag_help, NULL},
    .run = run,
};
