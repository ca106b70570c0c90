#include "protocol/listen.h"

#include "protocol/wire.h"

#include <dirent.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_ENDED = 64
};

/* To connect, one must be able to write. */
static const int IPC_MODE = S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP;

FM_DEFINE_CLEANUP(DIR, closedir)

static int bind_handle(fm_listener *l)
{
    int code = 0;
    if (l->url.scheme == FM_SCHEME_IPC)
        code = nng_listener_set_int(l->handle, NNG_OPT_IPC_PERMISSIONS, IPC_MODE);
    if (l->url.scheme == FM_SCHEME_TLS)
        code = nng_listener_set_ptr(l->handle, NNG_OPT_TLS_CONFIG, l->tls->config);
    if (code == 0)
        code = nng_listener_start(l->handle, 0);
    if (code != 0 || !fm_url_has_port(&l->url))
        return code;

    int bound = 0;
    code = nng_listener_get_int(l->handle, NNG_OPT_TCP_BOUND_PORT, &bound);
    if (code == 0)
        l->url.first_port = l->url.last_port = (unsigned)bound;
    return code;
}

static void stop(fm_listener *l)
{
    nng_listener_close(l->handle);
    l->handle = (nng_listener){0};
}

static int try_first_port(fm_listener *l)
{
    int code = nng_listener_create(&l->handle, l->socket, fm_url_format(&l->url).text);
    if (code == 0)
        code = bind_handle(l);
    if (code != 0)
        stop(l);
    return code;
}

fm_status fm_listen_check(int code, fm_error *error)
{
    switch (code) {
    case NNG_EADDRINUSE:
        return FM_FAIL(error, "the address is in use; stop what listens there, or choose another");
    case NNG_EADDRINVAL:
        return FM_FAIL(error, "this host has no such address; name one of its own");
    case NNG_ENOENT:
        return FM_REFUSE(error, "its folder does not exist; create that first");
    case NNG_EPERM:
        return FM_REFUSE(error, "this user may not listen there; choose another address");
    default:
        return fm_wire_check(code, "listen", error);
    }
}

fm_status fm_listener_start(fm_listener *listener, fm_error *error)
{
    /* nng removes what lies at the path if nothing answers there: a dead socket, or any file. */
    fm_url *url = &listener->url;
    struct stat found;
    if (url->scheme == FM_SCHEME_IPC && lstat(url->place, &found) == 0 && !S_ISSOCK(found.st_mode))
        return FM_REFUSE(error,
                         "there is a file at that path that is not a socket; choose another");

    int code = try_first_port(listener);
    while (code == NNG_EADDRINUSE && url->first_port < url->last_port) {
        url->first_port++;
        code = try_first_port(listener);
    }
    FM_TRY(fm_listen_check(code, error));

    listener->bound = fm_url_format(url);
    return FM_OK;
}

void fm_listener_cleanup(fm_listener *listener)
{
    fm_buffer_cleanup(&listener->ended);
    fm_buffer_cleanup(&listener->hopeless);
}

typedef struct census {
    size_t live;
    fm_buffer ended; /* of ino_t */
} census;

static void count_file(census *found, int file, unsigned port)
{
    /* The family and the port lie at the same places in an IPv4 address. */
    struct sockaddr_in6 address = {0};
    socklen_t size = sizeof address;
    if (getsockname(file, (struct sockaddr *)&address, &size) != 0 ||
        (address.sin6_family != AF_INET && address.sin6_family != AF_INET6) ||
        ntohs(address.sin6_port) != port)
        return;

    struct stat facts;
    int listens = 0;
    socklen_t flag_size = sizeof listens;
    if (getpeername(file, (struct sockaddr *)&address, &size) == 0)
        found->live++;
    else if (getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens, &flag_size) == 0 && !listens &&
             fstat(file, &facts) == 0)
        fm_buffer_append(&found->ended, &facts.st_ino, sizeof facts.st_ino);
}

/* Of this process's connections to that port. Only the system knows of them all. */
static census take_census(unsigned port)
{
    census found = {0};
    FM_OWNED(DIR) *files = opendir("/proc/self/fd");
    for (const struct dirent *entry; files && (entry = readdir(files));)
        if (entry->d_name[0] != '.')
            count_file(&found, (int)strtol(entry->d_name, NULL, 10), port);
    return found;
}

static bool lists(const fm_buffer *files, ino_t file)
{
    const ino_t *all = files->data;
    for (size_t i = 0; i < files->size / sizeof *all; i++)
        if (all[i] == file)
            return true;
    return false;
}

/* Those that nng is about to close are not there twice running. */
static size_t count_held(const fm_listener *l, const fm_buffer *ended)
{
    const ino_t *all = ended->data;
    size_t count = 0;
    for (size_t i = 0; i < ended->size / sizeof *all; i++)
        count += lists(&l->ended, all[i]) && !lists(&l->hopeless, all[i]);
    return count;
}

static void listen_again(fm_listener *l, fm_log log, bool first_try)
{
    const int code = try_first_port(l);
    if (code != 0 && first_try)
        fm_log_write(log, FM_ERROR, "listener", NULL, "cannot listen on %s again: %s; still trying",
                     l->bound.text, nng_strerror(code));
}

void fm_listener_tend(fm_listener *listener, fm_log log)
{
    if (listener->url.scheme != FM_SCHEME_TLS)
        return;
    if (listener->handle.id == 0) {
        listen_again(listener, log, false);
        return;
    }

    const census now = take_census(listener->url.first_port);
    const size_t held = count_held(listener, &now.ended);
    fm_buffer_cleanup(&listener->ended);
    listener->ended = now.ended;
    if (held == 0 || (held < MOST_ENDED && now.live > 0))
        return;

    if (now.live > 0)
        fm_log_write(log, FM_WARNING, "listener", NULL,
                     "listening on %s anew, to be rid of %s that dropped in mid-handshake; the "
                     "nodes will dial again",
                     listener->bound.text, fm_text_amount(held, "connection").text);

    fm_buffer_cleanup(&listener->hopeless);
    listener->hopeless = listener->ended;
    listener->ended = (fm_buffer){0};
    stop(listener);
    listen_again(listener, log, true);
}
