#include "node/folder.h"

#include "base/file.h"
#include "base/json.h"
#include "protocol/message.h"
#include "protocol/name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DATABASE[] = "node.db";
static const char IDENTITY[] = "identity.json";

static fm_status path_to(fm_buffer *joined, const char *folder, const char *file, fm_error *error)
{
    fm_buffer_print(joined, "%s/%s", folder, file);
    return fm_buffer_check(joined, error);
}

fm_status fm_folder_make(const char *path, fm_error *error)
{
    FM_OWNED(fm_buffer) above = {0};
    for (const char *slash = path; (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
        FM_TRY(fm_buffer_assign(&above, (fm_bytes){path, (size_t)(slash - path)}, error));
        (void)mkdir(above.data, 0777);
    }

    if (mkdir(path, 0700) != 0 && !fm_file_is_folder(path))
        return FM_REFUSE(error, "cannot make the folder %s: %s", path, strerror(errno));
    if (access(path, W_OK | X_OK) != 0)
        return FM_REFUSE(error, "cannot write to the folder %s: %s", path, strerror(errno));
    return FM_OK;
}

/* Two nodes on one host, or on hosts of one image, must not come out the same. */
static fm_phrase make_name(void)
{
    char host[256] = {0};
    fm_error unfit;
    (void)gethostname(host, sizeof host - 1);
    host[fm_min(strcspn(host, "."), 32)] = '\0';
    return fm_phrase_of("%s-%06" PRIx32, fm_name_check(host, &unfit) == FM_OK ? host : "node",
                        fm_token_half() & 0xffffff);
}

static fm_status make_identity(const char *path, const char *name, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "{\"name\": \"%s\", \"token\": \"%08" PRIx32 "\"}\n",
                    name ? name : make_name().text, fm_token_half());
    FM_TRY(fm_buffer_check(&text, error));
    return fm_file_write(path, fm_buffer_bytes(&text), error);
}

static fm_status open_identity(fm_folder *folder, const char *name, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_TRY(path_to(&path, folder->path, IDENTITY, error));
    if (!fm_file_exists(path.data))
        FM_TRY(make_identity(path.data, name, error));

    FM_OWNED(json_t) *identity = NULL;
    FM_TRY(fm_json_load(&identity, path.data, error));
    FM_TRY_IN(fm_name_check(fm_json_string(identity, "name"), error), error, "%s",
              fm_buffer_text(&path));

    char *end;
    const char *token = fm_json_string(identity, "token");
    folder->name = fm_phrase_of("%s", name ? name : fm_json_string(identity, "name"));
    folder->token = (uint64_t)fm_token_half() << 32 | (uint32_t)strtoul(token, &end, 16);
    if (end == token || *end)
        return FM_REFUSE(error, "%s has no token; restore it, or remove it", fm_buffer_text(&path));
    return FM_OK;
}

fm_status fm_folder_database(fm_buffer *database, const char *path, fm_error *error)
{
    return path_to(database, path, DATABASE, error);
}

fm_status fm_folder_open(fm_folder *folder, const char *path, const char *name, fm_error *error)
{
    folder->path = path;
    FM_OWNED(fm_buffer) database = {0};
    FM_TRY(fm_folder_database(&database, path, error));
    FM_TRY(fm_folder_make(path, error));

    /* First, as its version is the folder's, and a newer folder must stay as it is. */
    FM_TRY(fm_db_create(&folder->db, database.data, FM_DB_CREATE, error));

    /* There is no run 0, so its claim can stand for the whole folder. */
    FM_TRY(fm_db_claim(&folder->claim, folder->db, 0, error));
    if (!folder->claim.held)
        return FM_REFUSE(
            error, "another process is using the state folder %s; give each node its own", path);
    return open_identity(folder, name, error);
}

void fm_folder_cleanup(fm_folder *folder)
{
    fm_db_destroy(folder->db);
    fm_claim_cleanup(&folder->claim);
}

fm_status fm_folder_read(fm_db **db, const char *path, fm_error *error)
{
    FM_OWNED(fm_buffer) database = {0};
    FM_TRY(fm_folder_database(&database, path, error));
    if (!fm_file_exists(database.data))
        return FM_REFUSE(error, "%s is not a node's state folder: it has no %s", path, DATABASE);
    return fm_db_create(db, database.data, FM_DB_READING, error);
}
