#include "protocol/runtime.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

/* Before 1.10.1, and again in 1.12, a peer that drops in mid-transfer makes nng leak and hang. */
#define IS_SOUND(major, minor, patch) \
    ((major) == 1 && ((minor) == 11 || ((minor) == 10 && (patch) >= 1)))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static fm_subscription *subscriptions;

void fm_subscription_start(fm_subscription *subscription)
{
    FM_LOCK(&mutex);
    subscription->next = subscriptions;
    subscriptions = subscription;
}

void fm_subscription_stop(fm_subscription *subscription)
{
    FM_LOCK(&mutex);
    fm_subscription **place = &subscriptions;
    while (*place && *place != subscription)
        place = &(*place)->next;
    if (*place)
        *place = subscription->next;
}

/* nng asks the system each time, and a connection that has ended has no peer. */
bool fm_runtime_has_ended(nng_pipe pipe)
{
    nng_sockaddr peer;
    return nng_pipe_get_addr(pipe, NNG_OPT_REMADDR, &peer) != 0;
}

static fm_status refuse_version(const char *version, fm_error *error)
{
    return FM_REFUSE(error,
                     "nng %s leaks and hangs when a peer drops, so only the simulator may use it; "
                     "install nng 1.10.1 to 1.11, or put micromamba, mamba or conda on PATH, then "
                     "remove build/ and run scripts/setup",
                     version);
}

#if IS_SOUND(NNG_MAJOR_VERSION, NNG_MINOR_VERSION, NNG_PATCH_VERSION)

enum {
    MOST_ERROR_CODES = 64
};

/* The number that follows `label`, or 0. */
static uint32_t number_after(const char *line, const char *label)
{
    const char *found = strstr(line, label);
    return found ? (uint32_t)strtoul(found + strlen(label), NULL, 10) : 0;
}

/* The error whose text ends the line. */
static int code_in(const char *line)
{
    for (int code = 1; code < MOST_ERROR_CODES; code++)
        if (fm_text_ends_with(line, nng_strerror(code)))
            return code;
    return NNG_EINTERNAL;
}

static fm_notice_kind handshake_failure(const char *line)
{
    if (strstr(line, "No client certification"))
        return FM_NOTICE_NO_CERTIFICATE;
    if (strstr(line, "Certificate verification failed"))
        return FM_NOTICE_UNTRUSTED;
    if (strstr(line, "Processing of the Certificate handshake message failed"))
        return FM_NOTICE_WRONG_ROLE;
    return strstr(line, "fatal alert") ? FM_NOTICE_REJECTED : FM_NOTICE_GARBLED;
}

/* False for a line that is of no interest. */
static bool read_notice(fm_notice *notice, const char *topic, const char *line)
{
    *notice = (fm_notice){0};
    if (strcmp(topic, "NNG-TLS-HANDSHAKE") == 0) {
        notice->kind = handshake_failure(line);
    } else if (strcmp(topic, "NNG-CONN-FAIL") == 0) {
        notice->kind = FM_NOTICE_DIAL_FAILED;
        notice->code = code_in(line);
    } else if (strcmp(topic, "NNG-RCVMAX") == 0) {
        notice->kind = FM_NOTICE_OVERSIZE;
        notice->pipe = number_after(line, "pipe<");
    } else {
        notice->kind = FM_NOTICE_STALLED;
        return strcmp(topic, "NNG-ACCEPT-FAIL") == 0 && code_in(line) == NNG_ETIMEDOUT;
    }
    return true;
}

static void read_log(nng_log_level level, nng_log_facility facility, const char *topic,
                     const char *line)
{
    (void)level;
    (void)facility;
    fm_notice notice;
    if (!topic || !read_notice(&notice, topic, line))
        return;

    const uint32_t socket = number_after(line, "socket<");
    FM_LOCK(&mutex);
    for (fm_subscription *subscription = subscriptions; subscription;
         subscription = subscription->next)
        if (socket == 0 ? subscription->tls : socket == subscription->socket.id)
            subscription->hear(subscription->context, &notice);
}

void fm_runtime_start(fm_threads threads)
{
    static bool started;
    FM_LOCK(&mutex);
    if (started)
        return;
    started = true;

    /* Timeouts are few, and so are names to look up. */
    nng_init_set_parameter(NNG_INIT_NUM_EXPIRE_THREADS, 1);
    nng_init_set_parameter(NNG_INIT_NUM_RESOLVER_THREADS, 1);
    if (threads == FM_THREADS_FEW) {
        nng_init_set_parameter(NNG_INIT_NUM_TASK_THREADS, 2);
        nng_init_set_parameter(NNG_INIT_NUM_POLLER_THREADS, 1);
    }

    nng_log_set_logger(read_log);
    nng_log_set_level(NNG_LOG_WARN);
}

/* The library that was loaded need not be the one whose header was compiled. */
fm_status fm_runtime_check(fm_scheme scheme, fm_error *error)
{
    const char *rest = nng_version();
    unsigned long parts[3];
    for (size_t i = 0; i < FM_COUNT(parts); i++) {
        char *end;
        parts[i] = strtoul(rest, &end, 10);
        rest = end + (*end == '.');
    }

    if (scheme == FM_SCHEME_INPROC || IS_SOUND(parts[0], parts[1], parts[2]))
        return FM_OK;
    return refuse_version(nng_version(), error);
}

fm_status fm_runtime_peer(fm_identity *peer, nng_pipe pipe, fm_error *error)
{
    *peer = (fm_identity){0};
    bool verified = false;
    if (nng_pipe_get_bool(pipe, NNG_OPT_TLS_VERIFIED, &verified) == NNG_ENOTSUP)
        return FM_OK;

    char *common_name = NULL;
    if (!verified || nng_pipe_get_string(pipe, NNG_OPT_TLS_PEER_CN, &common_name) != 0 ||
        !common_name)
        return FM_REFUSE(error, "it has no verified name");

    const fm_status status = fm_identity_parse(peer, common_name, error);
    nng_strfree(common_name);
    return status;
}

#else

void fm_runtime_start(fm_threads threads)
{
    (void)threads;
}

fm_status fm_runtime_check(fm_scheme scheme, fm_error *error)
{
    const fm_phrase version =
        fm_phrase_of("%d.%d.%d", NNG_MAJOR_VERSION, NNG_MINOR_VERSION, NNG_PATCH_VERSION);
    return scheme == FM_SCHEME_INPROC ? FM_OK : refuse_version(version.text, error);
}

fm_status fm_runtime_peer(fm_identity *peer, nng_pipe pipe, fm_error *error)
{
    (void)pipe;
    (void)error;
    *peer = (fm_identity){0};
    return FM_OK;
}

#endif
