#include "data/downloads/transfer.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/late_library.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <fedmeme/version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The header makes these two macros, which would call the linked functions. */
#undef curl_easy_getinfo
#undef curl_easy_setopt

/* clang-format off */
#define FUNCTIONS(F) \
    F(curl_global_init) F(curl_easy_init) F(curl_easy_setopt) F(curl_easy_perform) \
    F(curl_easy_getinfo) F(curl_easy_strerror) F(curl_easy_cleanup)
/* clang-format on */

static bool start_curl(void);
FM_LATE_LIBRARY("libcurl.so.4", "libcurl4", FUNCTIONS, start_curl);

static bool start_curl(void)
{
    return late.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL = 206,
    HTTP_TIMEOUT = 408,
    HTTP_BAD_RANGE = 416,
    HTTP_TOO_MANY = 429,
    HTTP_FIRST_SERVER_ERROR = 500,
    MOST_REDIRECTS = 10,
};

/* What the headers of the latest answer said. */
typedef struct answer {
    fm_phrase version; /* its ETag, or else the time of its last change */
    size_t first;      /* from Content-Range, as is the next */
    size_t total;
} answer;

typedef struct attempt {
    fm_transfer *transfer;
    CURL *curl;
    int file;
    size_t size;  /* of the file */
    size_t total; /* that it will have; 0 if unknown */
    answer answer;
    bool accepted; /* the answer is the file, and its bytes are being written */
    double last_heard;

    fm_status status; /* why a callback ended the try */
    fm_error *error;

    /* libcurl borrows these. */
    char condition[128];
    struct curl_slist headers;
    char cause[CURL_ERROR_SIZE];
} attempt;

static void attempt_cleanup(attempt *a)
{
    if (a->curl)
        late.curl_easy_cleanup(a->curl);
    if (a->file >= 0)
        close(a->file);
}

#define FAIL_BY(a, whose, ...) ((a)->transfer->fault = (whose), FM_FAIL((a)->error, __VA_ARGS__))

static fm_status fail_to_write(attempt *a)
{
    return FAIL_BY(a, FM_FAULT_HERE, "cannot write %s: %s", a->transfer->path, strerror(errno));
}

static fm_status start_over(attempt *a)
{
    a->size = 0;
    return ftruncate(a->file, 0) == 0 ? FM_OK : fail_to_write(a);
}

/* NULL if the line is another header. */
static const char *value_of(const char *line, const char *name)
{
    const size_t length = strlen(name);
    return strncasecmp(line, name, length) == 0 ? line + length + strspn(line + length, " ") : NULL;
}

static size_t on_header(char *bytes, size_t one, size_t size, void *context)
{
    attempt *a = context;
    char line[128];
    snprintf(line, sizeof line, "%.*s", (int)fm_min(size, sizeof line), bytes);
    line[strcspn(line, "\r\n")] = '\0';

    const char *tag = value_of(line, "ETag:");
    const char *changed = value_of(line, "Last-Modified:");
    const char *range = value_of(line, "Content-Range:");
    if (value_of(line, "HTTP/"))
        a->answer = (answer){0};

    /* A weak tag, which starts with W/, does not promise the same bytes. */
    if (tag && *tag == '"')
        a->answer.version = fm_phrase_of("%s", tag);
    if (changed && !*a->answer.version.text)
        a->answer.version = fm_phrase_of("%s", changed);

    /* Such as "bytes 100-999/1000". */
    if (range && value_of(range, "bytes") && strchr(range, '/')) {
        a->answer.first = strtoull(value_of(range, "bytes"), NULL, 10);
        a->answer.total = strtoull(strchr(range, '/') + 1, NULL, 10);
    }
    return one * size;
}

static fm_status check_size(attempt *a, size_t size)
{
    if (size <= a->transfer->most_bytes)
        return FM_OK;
    FM_TRY(start_over(a));
    return FAIL_BY(a, FM_FAULT_LASTING, "the file is over the limit of %s",
                   fm_text_bytes(a->transfer->most_bytes).text);
}

static fm_status accept_whole(attempt *a)
{
    curl_off_t length = -1;
    late.curl_easy_getinfo(a->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    a->total = length > 0 ? (size_t)length : 0;
    FM_TRY(start_over(a));

    const char *version = a->answer.version.text;
    return fm_file_write(a->transfer->version_path, fm_bytes_of(version), a->error);
}

static fm_status refuse_code(attempt *a, long code)
{
    /* What is here is then no start of the server's file, or nothing can be added to it. */
    const bool misfit = code == HTTP_BAD_RANGE || code == HTTP_PARTIAL;
    if (misfit)
        FM_TRY(start_over(a));

    const bool passing =
        misfit || code == HTTP_TIMEOUT || code == HTTP_TOO_MANY || code >= HTTP_FIRST_SERVER_ERROR;
    return FAIL_BY(a, passing ? FM_FAULT_PASSING : FM_FAULT_LASTING,
                   "the server answered with HTTP status %ld", code);
}

/* Before the first byte is written. A server is free to ignore the range and send it all. */
static fm_status accept_answer(attempt *a)
{
    long code = 0;
    late.curl_easy_getinfo(a->curl, CURLINFO_RESPONSE_CODE, &code);
    if (code == HTTP_OK)
        FM_TRY(accept_whole(a));
    else if (code == HTTP_PARTIAL && a->answer.first == a->size && a->answer.total > 0)
        a->total = a->answer.total;
    else
        return refuse_code(a, code);

    FM_TRY(check_size(a, a->total));
    const size_t room = fm_file_room(a->transfer->path);
    if (a->total > a->size && a->total - a->size > room)
        return FAIL_BY(a, FM_FAULT_HERE, "%s needs %s more, and its disk has only %s free",
                       a->transfer->path, fm_text_bytes(a->total - a->size).text,
                       fm_text_bytes(room).text);

    a->accepted = true;
    a->transfer->resumed = a->size > 0;
    return FM_OK;
}

static fm_status take_bytes(attempt *a, const char *bytes, size_t size)
{
    if (!a->accepted)
        FM_TRY(accept_answer(a));
    FM_TRY(check_size(a, a->size + size));

    for (const char *end = bytes + size; bytes < end;) {
        const ssize_t written = write(a->file, bytes, (size_t)(end - bytes));
        if (written < 0)
            return fail_to_write(a);
        bytes += written;
    }
    a->size += size;
    a->last_heard = fm_clock_now();
    return FM_OK;
}

static size_t on_bytes(char *bytes, size_t one, size_t size, void *context)
{
    attempt *a = context;
    a->status = take_bytes(a, bytes, one * size);
    return a->status == FM_OK ? one * size : 0;
}

/* libcurl calls it at least once a second, from the name's lookup to the last byte. */
static int on_tick(void *context, __attribute__((unused)) curl_off_t to_get,
                   __attribute__((unused)) curl_off_t got,
                   __attribute__((unused)) curl_off_t to_send,
                   __attribute__((unused)) curl_off_t sent)
{
    attempt *a = context;
    const fm_fetcher *fetcher = a->transfer->fetcher;
    if (a->status != FM_OK)
        return 1;

    if (fetcher->stop && *fetcher->stop != 0)
        a->status = FM_STOP(a->error);
    else if (fm_clock_now() - a->last_heard > fetcher->stall)
        a->status = FAIL_BY(a, FM_FAULT_PASSING, "nothing came for %s",
                            fm_text_seconds(fetcher->stall).text);
    else if (fetcher->progress && a->size > 0 && a->accepted)
        fetcher->progress(a->size, a->total);
    return a->status != FM_OK;
}

#define SET(a, option, value) \
    (late.curl_easy_setopt((a)->curl, CURLOPT_##option, value) == CURLE_OK)

/* Redirects too. Without a checksum, only TLS vouches for the bytes, and may not be given up. */
static bool limit_protocols(attempt *a)
{
    const bool secure = !a->transfer->checked && value_of(a->transfer->url, "https:");
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    return SET(a, PROTOCOLS_STR, secure ? "https" : "http,https");
#else
    return SET(a, PROTOCOLS, (long)(secure ? CURLPROTO_HTTPS : CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

/* As OpenSSL's own tools do. libcurl reads no such variable, and a company's proxy may need it. */
static bool choose_authorities(attempt *a)
{
    const char *file = getenv("SSL_CERT_FILE");
    return !file || !*file || (SET(a, CAINFO, file) && SET(a, CAPATH, NULL));
}

static bool ask_for_rest(attempt *a)
{
    FM_OWNED(fm_buffer) version = {0};
    fm_error unused;
    if (!a->transfer->checked) {
        if (fm_file_read(&version, a->transfer->version_path, sizeof(fm_phrase), &unused) !=
                FM_OK ||
            version.size == 0)
            return true;

        snprintf(a->condition, sizeof a->condition, "If-Range: %s", fm_buffer_text(&version));
        a->headers.data = a->condition;
        if (!SET(a, HTTPHEADER, &a->headers))
            return false;
    }
    return SET(a, RANGE, fm_phrase_of("%zu-", a->size).text);
}

static fm_status prepare(attempt *a)
{
    a->file = open(a->transfer->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    const off_t size = a->file >= 0 ? lseek(a->file, 0, SEEK_END) : -1;
    if (size < 0)
        return fail_to_write(a);
    a->size = (size_t)size;

    a->curl = late.curl_easy_init();
    const bool ready = a->curl && SET(a, URL, a->transfer->url) && limit_protocols(a) &&
                       choose_authorities(a) && SET(a, FOLLOWLOCATION, 1L) &&
                       SET(a, MAXREDIRS, (long)MOST_REDIRECTS) &&
                       SET(a, USERAGENT, "fedmeme/" FM_VERSION) && SET(a, NOSIGNAL, 1L) &&
                       SET(a, ERRORBUFFER, a->cause) && SET(a, NOPROGRESS, 0L) &&
                       SET(a, HEADERFUNCTION, on_header) && SET(a, HEADERDATA, a) &&
                       SET(a, WRITEFUNCTION, on_bytes) && SET(a, WRITEDATA, a) &&
                       SET(a, XFERINFOFUNCTION, on_tick) && SET(a, XFERINFODATA, a) &&
                       (a->size == 0 || ask_for_rest(a));
    return ready ? FM_OK : FM_FAIL(a->error, "libcurl could not be set up");
}

static fm_status judge(attempt *a, CURLcode code)
{
    FM_TRY(a->status);
    if (code == CURLE_UNSUPPORTED_PROTOCOL)
        return FAIL_BY(a, FM_FAULT_LASTING,
                       "only http and https are followed, and from https to http only with a "
                       "checksum (%s)",
                       a->cause);
    if (code != CURLE_OK) {
        const bool lasting = code == CURLE_URL_MALFORMAT || code == CURLE_TOO_MANY_REDIRECTS ||
                             code == CURLE_PEER_FAILED_VERIFICATION ||
                             code == CURLE_SSL_CACERT_BADFILE;
        return FAIL_BY(a, lasting ? FM_FAULT_LASTING : FM_FAULT_PASSING, "%s",
                       *a->cause ? a->cause : late.curl_easy_strerror(code));
    }

    if (!a->accepted)
        FM_TRY(accept_answer(a));
    if (a->size < a->total)
        return FAIL_BY(a, FM_FAULT_PASSING, "the server sent only a part of the file");
    return fsync(a->file) == 0 ? FM_OK : fail_to_write(a);
}

fm_status fm_transfer_run(fm_transfer *transfer, fm_error *error)
{
    transfer->resumed = false;
    transfer->fault = FM_FAULT_HERE;
    FM_TRY(fm_late_library_load(&library, error));

    FM_OWNED(attempt) a = {transfer, .file = -1, .last_heard = fm_clock_now(), .error = error};
    FM_TRY(prepare(&a));

    const CURLcode code = late.curl_easy_perform(a.curl);
    if (transfer->fetcher->progress)
        transfer->fetcher->progress(0, 0);
    return judge(&a, code);
}
