#include "cli/saved.h"

#include "node/folder.h"
#include "records/recorder.h"

fm_status fm_saved_open(fm_saved *saved, size_t run, const fm_arguments *arguments, fm_error *error)
{
    FM_TRY(arguments->state ? fm_folder_read(&saved->db, arguments->state, error)
                            : fm_db_create(&saved->db, arguments->db, FM_DB_READING, error));
    if (run == 0)
        FM_TRY(fm_query_last_run(&run, saved->db, FM_ON_NODE, error));
    if (run == 0)
        return FM_REFUSE(error, "the node of %s has not yet been in a run", arguments->state);

    return fm_export_open(&saved->model, saved->db,
                          (fm_export_request){run, arguments->node, arguments->best}, error);
}

void fm_saved_cleanup(fm_saved *saved)
{
    fm_export_cleanup(&saved->model);
    fm_db_destroy(saved->db);
}
