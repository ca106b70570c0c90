#include "cli/saved.h"

#include "cli/parse.h"
#include "node/folder.h"
#include "records/queries.h"
#include "records/recorder.h"

#include <string.h>

/* Digits are a node's number, also where sites are named by numbers. */
static fm_status find_node(size_t *node, fm_db *db, size_t run, const char *word, fm_error *error)
{
    FM_OWNED(json_t) *names = NULL;
    FM_TRY(fm_query_node_names(&names, db, run, error));
    if (json_array_size(names) == 0 || word[strspn(word, "0123456789")] == '\0')
        return fm_parse_count(&fm_flag_node, node, word, error);

    fm_guess guess = {.given = word};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = fm_json_string(json_array_get(names, i), "name");
        *node = fm_json_count(json_array_get(names, i), "node");
        if (strcmp(name, word) == 0)
            return FM_OK;
        fm_guess_offer(&guess, name);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, "node");
}

fm_status fm_saved_open(fm_saved *saved, size_t run, const fm_arguments *arguments, fm_error *error)
{
    FM_TRY(arguments->state ? fm_folder_read(&saved->db, arguments->state, error)
                            : fm_db_create(&saved->db, arguments->db, FM_DB_READING, error));
    static const char *const modes[] = {FM_ON_NODE, FM_ON_PEER};
    for (size_t i = 0, asked = run; asked == 0 && i < FM_COUNT(modes); i++) {
        size_t last;
        FM_TRY(fm_query_last_run(&last, saved->db, modes[i], error));
        run = fm_max(run, last);
    }
    if (run == 0)
        return FM_REFUSE(error, "the node of %s has not yet been in a run", arguments->state);

    fm_export_request request = {run, .best = arguments->best, .meme = arguments->meme};
    if (arguments->node)
        FM_TRY_IN(find_node(&request.node, saved->db, run, arguments->node, error), error,
                  "--node");
    FM_TRY(fm_export_open(&saved->model, saved->db, request, error));

    /* In a node's own records, a request for no node is one for that node. */
    if (arguments->node && request.node == 0 && saved->model.node != 0)
        return FM_REFUSE(error,
                         "--node 0: these are the records of node %zu, and have no global model; "
                         "leave out --node for that node's own",
                         saved->model.node);
    return FM_OK;
}

void fm_saved_cleanup(fm_saved *saved)
{
    fm_export_cleanup(&saved->model);
    fm_db_destroy(saved->db);
}
