/* The commands that list, label and remove runs. */
#include "cli/parse.h"
#include "cli/print.h"
#include "cli/ranges.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "records/edits.h"
#include "records/queries.h"

static const fm_column columns[] = {
    {"run", "run", FM_AS_COUNT},
    {"name", "name", FM_AS_TEXT},
    {"status", "status", FM_AS_TEXT},
    {"algorithm", "algorithm", FM_AS_TEXT},
    {"seed", "seed", FM_AS_COUNT},
    {"nodes", "nodes", FM_AS_COUNT},
    {"rounds", "rounds", FM_AS_COUNT},
    {"global", "global_accuracy", FM_AS_PERCENT},
    {"local", "local_accuracy", FM_AS_PERCENT},
    {"global RMSE", "global_rmse", FM_AS_FIGURE},
    {"local RMSE", "local_rmse", FM_AS_FIGURE},
    {"global AUC", "global_auc", FM_AS_FIGURE},
    {"local AUC", "local_auc", FM_AS_FIGURE},
    {"global NDCG", "global_ndcg", FM_AS_FIGURE},
    {"local NDCG", "local_ndcg", FM_AS_FIGURE},
    {"time", "seconds", FM_AS_SECONDS},
    {"started (UTC)", "started_at", FM_AS_MINUTE},
    {"tags", "tags", FM_AS_TEXT},
    {"note", "note", FM_AS_TEXT},
};

static fm_status print_list(fm_db *db, const fm_selection *selection, const fm_arguments *arguments,
                            fm_error *error)
{
    FM_OWNED(json_t) *all = NULL;
    FM_TRY(fm_query_runs(&all, db, error));

    /* Both are in rising order, and runs may have come or gone between the two. */
    FM_OWNED(json_t) *rows = json_array();
    for (size_t i = 0, next = 0; i < json_array_size(all); i++) {
        json_t *row = json_array_get(all, i);
        while (next < selection->count && selection->runs[next] < fm_json_count(row, "run"))
            next++;
        if (next < selection->count && selection->runs[next] == fm_json_count(row, "run") &&
            json_array_append(rows, row) != 0)
            return FM_FAIL(error, "out of memory");
    }

    const fm_style style = fm_arguments_style(arguments);
    if (json_array_size(rows) > 0 || !fm_style_is_for_people(style))
        return fm_print_rows(rows, columns, FM_COUNT(columns), style, error);

    fprintf(stderr, selection->total > 0 ? "No run matches.\n" : "There are no runs.\n");
    return FM_OK;
}

static fm_status list(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_selection) selection = {0};
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    FM_TRY(fm_selection_choose(&selection, db, arguments, error));
    return print_list(db, &selection, arguments, error);
}

const fm_command fm_command_runs_list = {
    .name = "runs list",
    .operand = "[RUN]...",
    .summary = "list the recorded runs",
    .details =
        "Lists the runs in a database. \"global\" is the last global model's accuracy on the "
        "test set, and \"local\" that of the nodes' own models on their holdouts, pooled. A "
        "run that has not ended shows its latest evaluated round.\n\n" FM_SELECTION_HELP,
    .examples = "  fedmeme runs list\n"
                "  fedmeme runs list --algorithm fml --where 'lr.base<0.1' --format csv\n",
    .flags = (const fm_flag *const[]){FM_SELECTION_FLAGS, &fm_flag_db, &fm_flag_format,
                                      &fm_flag_json, &fm_flag_help, NULL},
    .run = list,
};

static const fm_flag all_flag = {"--all", STORED_IN(all, switch),
                                 .help = "every run, when no RUN and no filter is given"};

/* A slip of the hand, or an empty variable in a script, must not change every run. */
static fm_status choose_to_change(fm_selection *selection, fm_db **db,
                                  const fm_arguments *arguments, fm_error *error)
{
    const bool narrowed = arguments->operands.count > 0 || fm_selection_has_filters(arguments);
    if (narrowed == arguments->all)
        return FM_REFUSE(error, "name the runs, by numbers or filters, or else give --all");

    FM_TRY(fm_db_create(db, arguments->db, arguments->dry_run ? FM_DB_READING : FM_DB_EXISTING,
                        error));
    return fm_selection_choose(selection, *db, arguments, error);
}

static void print_change(const char *verb, const fm_selection *selection)
{
    FM_OWNED(fm_buffer) numbers = {0};
    fm_ranges_print(&numbers, selection->runs, selection->count);
    if (selection->count == 0)
        fprintf(stderr, "No run matches.\n");
    else
        fprintf(stderr, "%s run%s %s.\n", verb, selection->count > 1 ? "s" : "",
                fm_buffer_text(&numbers));
}

static fm_status annotate(const fm_arguments *arguments, fm_error *error)
{
    const fm_annotation change = {arguments->note, arguments->add_tag, arguments->remove_tag};
    if (!change.note && change.tags.count == 0 && change.untags.count == 0)
        return FM_REFUSE(error, "give --note, --add-tag or --remove-tag");

    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_selection) selection = {0};
    FM_TRY(choose_to_change(&selection, &db, arguments, error));
    FM_TRY(fm_edit_annotate(db, selection.runs, selection.count, change, error));
    print_change("Annotated", &selection);
    return FM_OK;
}

static const fm_flag add_tag_flag = {"--add-tag", .value = "TAG", STORED_IN(add_tag, tag),
                                     .repeats = true, .help = "a tag to give; may repeat"};

static const fm_flag remove_tag_flag = {"--remove-tag", .value = "TAG",
                                        STORED_IN(remove_tag, another), .repeats = true,
                                        .help = "a tag to take away; may repeat"};

const fm_command fm_command_runs_annotate = {
    .name = "runs annotate",
    .operand = "[RUN]...",
    .summary = "give runs a note or tags",
    .details = "Changes the note and the tags of runs, also while they are running. An empty note "
               "removes it.\n\n" FM_SELECTION_HELP,
    .examples = "  fedmeme runs annotate 3 --note 'the rate was too high'\n"
                "  fedmeme runs annotate --where nodes=20 --add-tag paper --remove-tag draft\n",
    .flags =
        (const fm_flag *const[]){&fm_flag_note, &add_tag_flag, &remove_tag_flag, FM_SELECTION_FLAGS,
                                 &all_flag, &fm_flag_db, &fm_flag_help, NULL},
    .run = annotate,
};

static fm_status remove_runs(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_db) *db = NULL;
    FM_OWNED(fm_selection) selection = {0};
    FM_TRY(choose_to_change(&selection, &db, arguments, error));
    if (selection.idle_exception && selection.count > 0)
        return FM_REFUSE(
            error,
            "--where %s spares nothing, since no run has that value; correct it, or leave it out",
            selection.idle_exception);
    if (arguments->dry_run)
        return print_list(db, &selection, arguments, error);

    FM_TRY(fm_edit_remove(db, selection.runs, selection.count, error));
    print_change("Removed", &selection);

    size_t freed;
    FM_TRY(fm_edit_shrink(&freed, db, error));
    if (freed > 0)
        fprintf(stderr, "That freed %s.\n", fm_text_bytes(freed).text);
    return FM_OK;
}

const fm_command fm_command_runs_rm = {
    .name = "runs rm",
    .operand = "[RUN]...",
    .summary = "remove runs, with their metrics and models",
    .details =
        "Removes runs for good, and gives their room back to the disk. If one of them is "
        "running, none is removed. Their numbers are never used again.\n\n" FM_SELECTION_HELP,
    .examples = "  fedmeme runs rm 3 5-9\n"
                "  fedmeme runs rm --status failed --dry-run\n",
    .flags = (const fm_flag *const[]){FM_SELECTION_FLAGS, &all_flag, &fm_flag_dry_run, &fm_flag_db,
                                      &fm_flag_help, NULL},
    .run = remove_runs,
};
