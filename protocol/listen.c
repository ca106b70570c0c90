#include "protocol/listen.h"

#include "protocol/wire.h"

#include <sys/stat.h>

/* To connect, one must be able to write. */
static const int IPC_MODE = S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP;

static int start(nng_listener listener, fm_url *url, const fm_tls *tls)
{
    int code = 0;
    if (url->scheme == FM_SCHEME_IPC)
        code = nng_listener_set_int(listener, NNG_OPT_IPC_PERMISSIONS, IPC_MODE);
    if (url->scheme == FM_SCHEME_TLS)
        code = nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, tls->config);
    if (code == 0)
        code = nng_listener_start(listener, 0);
    if (code != 0 || !fm_url_has_port(url))
        return code;

    int bound = 0;
    code = nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &bound);
    url->first_port = url->last_port = (unsigned)bound;
    return code;
}

static int try_first_port(nng_socket socket, fm_url *url, const fm_tls *tls)
{
    nng_listener listener;
    int code = nng_listener_create(&listener, socket, fm_url_format(url).text);
    if (code != 0)
        return code;

    code = start(listener, url, tls);
    if (code != 0)
        nng_listener_close(listener);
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

fm_status fm_listen(nng_socket socket, fm_url *url, const fm_tls *tls, fm_error *error)
{
    /* nng removes what lies at the path if nothing answers there: a dead socket, or any file. */
    struct stat found;
    if (url->scheme == FM_SCHEME_IPC && lstat(url->place, &found) == 0 && !S_ISSOCK(found.st_mode))
        return FM_REFUSE(error,
                         "there is a file at that path that is not a socket; choose another");

    int code = try_first_port(socket, url, tls);
    while (code == NNG_EADDRINUSE && url->first_port < url->last_port) {
        url->first_port++;
        code = try_first_port(socket, url, tls);
    }
    return fm_listen_check(code, error);
}
