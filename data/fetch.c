#include "data/fetch.h"

#include "base/file.h"
#include "base/hash.h"
#include "data/downloads/cache.h"
#include "data/downloads/download.h"
#include "data/downloads/unpack.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t MOST_URL_BYTES = (size_t)64 << 30;

fm_fetcher *fm_fetcher_usual(void)
{
    static fm_fetcher usual = {.stall = 30, .pause = 1};
    return &usual;
}

bool fm_is_url(const char *text)
{
    const char *rest = text;
    while (isalpha((unsigned char)*rest))
        rest++;
    return rest > text && strncmp(rest, "://", strlen("://")) == 0;
}

bool fm_url_has_login(const char *url)
{
    const char *host = strchrnul(url, ':') + strlen("://");
    return host[strcspn(host, "@/?#")] == '@';
}

static fm_status check_scheme(const char *url, fm_error *error)
{
    if (strncasecmp(url, "http://", strlen("http://")) == 0 ||
        strncasecmp(url, "https://", strlen("https://")) == 0)
        return FM_OK;
    return FM_REFUSE(error, "%s: a URL must start with http:// or https://", url);
}

static fm_status check_allowed(const char *what, const fm_fetcher *fetcher, fm_error *error)
{
    const char *offline = getenv("FEDMEME_OFFLINE");
    if (!fetcher)
        return FM_REFUSE(error, "%s is not on this machine; get it first with `fedmeme data fetch`",
                         what);
    if (offline && *offline && strcmp(offline, "0") != 0)
        return FM_REFUSE(
            error, "%s is not on this machine, and FEDMEME_OFFLINE forbids fetching it", what);
    return FM_OK;
}

static const char *join(fm_buffer *path, const char *folder, const char *name)
{
    fm_buffer_clear(path);
    fm_buffer_print(path, "%s/%s", folder, name);
    return fm_buffer_text(path);
}

/* A copy that someone else put there is taken as it is: Debian's has other checksums. */
static bool find_installed(fm_buffer *folder, const fm_collection *collection)
{
    const char *const homes[] = {getenv("FEDMEME_DATA"), "/usr/share/datasets"};
    for (size_t i = 0; i < FM_COUNT(homes); i++) {
        if (!homes[i] || !*homes[i] || !fm_file_is_folder(join(folder, homes[i], collection->name)))
            continue;

        FM_OWNED(fm_buffer) inner = {0};
        const char *name = collection->inner_folder;
        if (name && fm_file_is_folder(join(&inner, folder->data, name)))
            fm_buffer_print(folder, "/%s", name);
        return true;
    }
    return false;
}

/* A file gets its name only once it has been checked. */
static bool is_complete(const fm_collection *collection, const char *folder)
{
    FM_OWNED(fm_buffer) path = {0};
    for (size_t i = 0;; i++) {
        const char *name = collection->members ? collection->members[i] : collection->files[i].name;
        if (!name || !fm_file_exists(join(&path, folder, name)))
            return !name;
    }
}

static fm_status add_url(fm_download *download, fm_arena *arena, fm_bytes site, const char *folder,
                         const char *name, fm_error *error)
{
    const char *start = site.data;
    FM_OWNED(fm_buffer) url = {0};
    fm_buffer_print(&url, "%.*s/%s%s%s", (int)site.size - (start[site.size - 1] == '/'), start,
                    folder, *folder ? "/" : "", name);
    FM_TRY(fm_buffer_check(&url, error));
    FM_TRY(check_scheme(url.data, error));

    for (size_t i = 0; i < FM_MOST_MIRRORS; i++)
        if (!download->urls[i])
            return fm_arena_copy_text(&download->urls[i], arena, url.data, error);
    return FM_REFUSE(error, "there can be at most %d mirrors", FM_MOST_MIRRORS);
}

static fm_status list_urls(fm_download *download, fm_arena *arena, const fm_collection *collection,
                           const char *name, fm_error *error)
{
    const char *mirrors = getenv("FEDMEME_MIRROR");
    for (const char *at = mirrors ? mirrors : ""; *(at += strspn(at, " "));) {
        const fm_bytes site = {at, strcspn(at, " ")};
        FM_TRY_IN(add_url(download, arena, site, collection->name, name, error), error,
                  "FEDMEME_MIRROR");
        at += site.size;
    }
    if (download->urls[0])
        return FM_OK;

    for (const char *const *site = collection->sites; *site; site++)
        FM_TRY(add_url(download, arena, fm_bytes_of(*site), "", name, error));
    return FM_OK;
}

static fm_status fetch_file(const fm_collection *collection, const fm_remote_file *file,
                            const char *folder, const fm_fetcher *fetcher, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_OWNED(fm_arena) arena = {0};
    fm_download download = {.sha256 = file->sha256,
                            .path = join(&path, folder, file->name),
                            .most_bytes = collection->most_bytes};
    FM_TRY(fm_buffer_check(&path, error));
    FM_TRY(list_urls(&download, &arena, collection, file->name, error));

    FM_OWNED(fm_turn) turn = {0};
    FM_TRY(fm_turn_take(&turn, download.path, fetcher, error));
    if (collection->members && is_complete(collection, folder))
        return FM_OK;
    if (!fm_download_is_done(&download))
        FM_TRY(fm_download_run(&download, fetcher, error));
    if (!collection->members)
        return FM_OK;

    fm_log_write(fetcher->log, FM_INFO, "unpacking", NULL, "Unpacking %s", file->name);
    FM_TRY(fm_unpack((fm_unpacking){download.path, folder, collection->members,
                                    collection->most_bytes, fetcher->stop},
                     error));
    unlink(download.path);
    return FM_OK;
}

fm_status fm_fetch_collection(fm_buffer *folder, const fm_collection *collection, const char *into,
                              const fm_fetcher *fetcher, fm_error *error)
{
    if (!into && find_installed(folder, collection))
        return fm_buffer_check(folder, error);

    /* In a folder of the user's, files of these names may be another set's, and are checked. */
    FM_TRY(into ? fm_buffer_assign(folder, fm_bytes_of(into), error)
                : fm_cache_path(folder, collection->name, error));
    if (!into && is_complete(collection, folder->data))
        return FM_OK;

    FM_TRY(check_allowed(collection->name, fetcher, error));
    for (const fm_remote_file *file = collection->files; file->name; file++)
        FM_TRY(fetch_file(collection, file, folder->data, fetcher, error));
    return FM_OK;
}

/* In a folder named by the URL's hash, and under the URL's own name, which tells the format. */
static fm_status place_in_cache(fm_buffer *path, const char *url, fm_error *error)
{
    enum {
        HASH_DIGITS = 16,
        LONGEST_NAME = 64,
    };
    fm_digest digest;
    FM_TRY(fm_hash(&digest, &(fm_bytes){url, strlen(url)}, 1, error));
    FM_TRY(fm_cache_path(path, fm_phrase_of("urls/%.*s/", HASH_DIGITS, digest.hex).text, error));

    const char *end = url + strcspn(url, "?");
    const char *name = end;
    while (name[-1] != '/' && end - name < LONGEST_NAME)
        name--;

    /* So that it is neither empty, hidden nor "..". */
    if (name == end || *name == '.')
        fm_buffer_print(path, "file");
    for (; name < end; name++)
        fm_buffer_append(path, isalnum((unsigned char)*name) || strchr(".-", *name) ? name : "_",
                         1);
    return fm_buffer_check(path, error);
}

/* Cuts the fragment off `url`. */
static fm_status find_checksum(const char **sha256, char *url, fm_error *error)
{
    static const char KEY[] = "#sha256=";
    char *fragment = strchrnul(url, '#');
    if (*fragment && strncmp(fragment, KEY, strlen(KEY)) != 0)
        return FM_REFUSE(error, "%s: only sha256=HEX may follow a # in a URL", url);
    if (*fragment && *sha256 && strcasecmp(*sha256, fragment + strlen(KEY)) != 0)
        return FM_REFUSE(error, "two different checksums are given; leave out one");
    if (*fragment)
        *sha256 = fragment + strlen(KEY);
    *fragment = '\0';

    const size_t digits = sizeof(fm_digest) - 1;
    if (*sha256 &&
        (strlen(*sha256) != digits || strspn(*sha256, "0123456789abcdefABCDEF") != digits))
        return FM_REFUSE(error, "\"%s\" is no SHA-256, which has 64 hexadecimal digits", *sha256);
    return FM_OK;
}

/* A download takes the place of what is there, and does not write into it. */
static fm_status place_at(fm_buffer *path, const char *into, fm_error *error)
{
    struct stat found;
    if (fm_text_ends_with(into, "/") || (stat(into, &found) == 0 && !S_ISREG(found.st_mode)))
        return FM_REFUSE(error, "%s is not a regular file; name the file to write", into);
    return fm_buffer_assign(path, fm_bytes_of(into), error);
}

fm_status fm_fetch_url(fm_buffer *path, const char *url, const char *sha256, const char *into,
                       const fm_fetcher *fetcher, fm_error *error)
{
    FM_OWNED(fm_buffer) bare = {0};
    FM_TRY(check_scheme(url, error));
    FM_TRY(fm_buffer_assign(&bare, fm_bytes_of(url), error));
    FM_TRY(find_checksum(&sha256, bare.data, error));
    FM_TRY(into ? place_at(path, into, error) : place_in_cache(path, bare.data, error));

    /* Nothing but a checksum says that a file of the user's is the one at this URL. */
    const fm_download download = {{bare.data}, sha256, path->data, MOST_URL_BYTES};
    const bool can_tell = !into || sha256;
    if (can_tell && fm_download_is_done(&download))
        return FM_OK;

    FM_OWNED(fm_turn) turn = {0};
    FM_TRY(check_allowed(bare.data, fetcher, error));
    FM_TRY(fm_turn_take(&turn, download.path, fetcher, error));
    return can_tell && fm_download_is_done(&download) ? FM_OK
                                                      : fm_download_run(&download, fetcher, error);
}
