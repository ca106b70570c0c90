#include "protocol/http.h"

#include "base/thread.h"
#include "protocol/listen.h"
#include "protocol/wire.h"

#include <arpa/inet.h>
#include <nng/supplemental/http/http.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

FM_DEFINE_CLEANUP(nng_url, nng_url_free)
FM_DEFINE_CLEANUP(nng_http_handler, nng_http_handler_free)
FM_DEFINE_CLEANUP(nng_http_res, nng_http_res_free)

/* Prometheus's text format. To any other client it is plain text. */
static const char PLAIN_TEXT[] = "text/plain; version=0.0.4; charset=utf-8";

/* Nothing is to be cached, taken for another type, or framed or loaded by another site. */
static const char *const HEADERS[][2] = {
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Content-Security-Policy", "frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

typedef struct page {
    struct page *next;
    fm_buffer path;
    fm_buffer text;
    const char *type;
} page;

/* nng's handler owns it, since a request may still be under way when the server is released. */
typedef struct site {
    pthread_mutex_t mutex;
    page *pages;
    bool checks_host;
    fm_url url;
} site;

struct fm_http {
    nng_http_server *server;
    site *site;
    fm_url_text url;
    bool for_browsers;
};

static void page_destroy(page *p)
{
    fm_buffer_cleanup(&p->path);
    fm_buffer_cleanup(&p->text);
    fm_free(p);
}

FM_DEFINE_CLEANUP(page, page_destroy)

static void site_destroy(void *context)
{
    site *s = context;
    while (s->pages) {
        page *first = s->pages;
        s->pages = first->next;
        page_destroy(first);
    }
    pthread_mutex_destroy(&s->mutex);
    fm_free(s);
}

FM_DEFINE_CLEANUP(site, site_destroy)

/* Where the page of that path is linked in, or would be. */
static page **place_of(site *s, const char *path, size_t length)
{
    page **place = &s->pages;
    while (*place &&
           ((*place)->path.size != length || memcmp((*place)->path.data, path, length) != 0))
        place = &(*place)->next;
    return place;
}

/* A stranger can point only a name here, so any address will do, as will a tunnel's port. */
static bool is_own_host(const site *s, const char *header)
{
    const bool bracketed = *header == '[';
    const char *first = header + bracketed;
    fm_url_text host;
    snprintf(host.text, sizeof host.text, "%.*s", (int)strcspn(first, bracketed ? "]" : ":"),
             first);

    struct in6_addr address;
    return inet_pton(bracketed ? AF_INET6 : AF_INET, host.text, &address) == 1 ||
           strcasecmp(host.text, "localhost") == 0 || strcasecmp(host.text, s->url.place) == 0;
}

static int answer(nng_http_res *response, uint16_t status, const char *type, const char *text)
{
    int code = nng_http_res_set_status(response, status);
    if (code == 0)
        code = nng_http_res_set_header(response, "Content-Type", type);
    for (size_t i = 0; code == 0 && i < FM_COUNT(HEADERS); i++)
        code = nng_http_res_set_header(response, HEADERS[i][0], HEADERS[i][1]);
    if (code == 0)
        code = *text ? nng_http_res_copy_data(response, text, strlen(text))
                     : nng_http_res_set_header(response, "Content-Length", "0");
    return code;
}

static int fill(nng_http_res *response, site *s, nng_http_req *request)
{
    FM_LOCK(&s->mutex);
    const char *host = nng_http_req_get_header(request, "Host");
    if (s->checks_host && !(host && is_own_host(s, host)))
        return answer(response, NNG_HTTP_STATUS_FORBIDDEN, PLAIN_TEXT,
                      "this server answers only as localhost, or to its address\n");

    const char *target = nng_http_req_get_uri(request);
    if (!*target)
        target = "/"; /* nng gives the root as no path at all */

    const page *found = *place_of(s, target, strcspn(target, "?"));
    if (!found)
        return answer(response, NNG_HTTP_STATUS_NOT_FOUND, PLAIN_TEXT, "not found\n");
    return answer(response, NNG_HTTP_STATUS_OK, found->type, fm_buffer_text(&found->text));
}

static void serve(nng_aio *aio)
{
    nng_http_req *request = nng_aio_get_input(aio, 0);
    site *s = nng_http_handler_get_data(nng_aio_get_input(aio, 1));

    FM_OWNED(nng_http_res) *response = NULL;
    int code = nng_http_res_alloc(&response);
    if (code == 0)
        code = fill(response, s, request);
    if (code == 0)
        nng_aio_set_output(aio, 0, FM_MOVE(response));
    nng_aio_finish(aio, code);
}

/* One for all paths. nng gives it GET and HEAD, and turns away other methods and any body. */
static fm_status add_handler(fm_http *http, fm_error *error)
{
    FM_OWNED(site) *s = NULL;
    FM_TRY(FM_NEW(s, 1, error));
    pthread_mutex_init(&s->mutex, NULL);

    const char *doing = "set up HTTP";
    FM_OWNED(nng_http_handler) *handler = NULL;
    FM_TRY(fm_wire_check(nng_http_handler_alloc(&handler, "/", serve), doing, error));
    FM_TRY(fm_wire_check(nng_http_handler_set_data(handler, s, site_destroy), doing, error));
    http->site = FM_MOVE(s);

    FM_TRY(fm_wire_check(nng_http_handler_set_tree(handler), doing, error));
    FM_TRY(fm_wire_check(nng_http_handler_collect_body(handler, true, 0), doing, error));
    FM_TRY(fm_wire_check(nng_http_server_add_handler(http->server, handler), doing, error));
    (void)FM_MOVE(handler);
    return FM_OK;
}

static fm_status read_address(fm_url *url, const char *address, fm_error *error)
{
    fm_url_text whole;
    const bool bare = address[strspn(address, "0123456789")] == '\0';
    snprintf(whole.text, sizeof whole.text, "%s%s", bare ? "127.0.0.1:" : "", address);

    *url = (fm_url){.scheme = FM_SCHEME_TCP};
    FM_TRY(fm_url_parse_address(url, whole.text, error));
    if (url->first_port != url->last_port)
        return FM_REFUSE(error, "expected one port, and not a range");
    return FM_OK;
}

static void set_url(fm_http *http, const fm_url *url)
{
    snprintf(http->url.text, sizeof http->url.text, "http://%.280s",
             fm_url_format_address(url).text);
}

static bool is_loopback(const nng_sockaddr *bound)
{
    if (bound->s_family == NNG_AF_INET)
        return ntohl(bound->s_in.sa_addr) >> 24 == IN_LOOPBACKNET;
    return memcmp(bound->s_in6.sa_addr, &in6addr_loopback, sizeof in6addr_loopback) == 0;
}

static fm_status start(fm_http *http, const char *address, fm_error *error)
{
    fm_url url;
    FM_TRY(read_address(&url, address, error));
    set_url(http, &url);

    /* An old nng's faults are in its transports, and only daemons must not start without those. */
    if (!http->for_browsers)
        FM_TRY(fm_runtime_check(url.scheme, error));

    fm_runtime_start(FM_THREADS_MANY);
    FM_OWNED(nng_url) *parsed = NULL;
    FM_TRY(fm_wire_check(nng_url_parse(&parsed, http->url.text), "read the address", error));
    FM_TRY(fm_listen_check(nng_http_server_hold(&http->server, parsed), error));
    FM_TRY(add_handler(http, error));
    FM_TRY(fm_listen_check(nng_http_server_start(http->server), error));

    nng_sockaddr bound;
    FM_TRY(fm_wire_check(nng_http_server_get_addr(http->server, &bound), "find the port", error));
    url.first_port =
        ntohs(bound.s_family == NNG_AF_INET ? bound.s_in.sa_port : bound.s_in6.sa_port);
    set_url(http, &url);

    FM_LOCK(&http->site->mutex);
    http->site->checks_host = http->for_browsers && is_loopback(&bound);
    http->site->url = url;
    return FM_OK;
}

static fm_status create(fm_http **out, const char *address, bool for_browsers, fm_error *error)
{
    FM_OWNED(fm_http) *http = NULL;
    FM_TRY(FM_NEW(http, 1, error));
    http->for_browsers = for_browsers;
    FM_TRY_IN(start(http, address, error), error, "--http %s", address);

    *out = FM_MOVE(http);
    return FM_OK;
}

fm_status fm_http_create(fm_http **out, const char *address, fm_error *error)
{
    return create(out, address, false, error);
}

fm_status fm_http_create_for_browsers(fm_http **out, const char *address, fm_error *error)
{
    return create(out, address, true, error);
}

void fm_http_destroy(fm_http *http)
{
    if (http && http->server)
        nng_http_server_release(http->server);
    fm_free(http);
}

const char *fm_http_url(const fm_http *http)
{
    return http->url.text;
}

fm_status fm_http_publish_as(fm_http *http, const char *path, const char *type, const char *text,
                             fm_error *error)
{
    FM_OWNED(page) *fresh = NULL;
    FM_TRY(FM_NEW(fresh, 1, error));
    FM_TRY(fm_buffer_assign(&fresh->path, fm_bytes_of(path), error));
    FM_TRY(fm_buffer_assign(&fresh->text, fm_bytes_of(text), error));
    fresh->type = type;

    FM_LOCK(&http->site->mutex);
    page **place = place_of(http->site, path, strlen(path));
    FM_OWNED(page) *old = *place;
    fresh->next = old ? old->next : NULL;
    *place = FM_MOVE(fresh);
    return FM_OK;
}

fm_status fm_http_publish(fm_http *http, const char *path, const char *text, fm_error *error)
{
    return fm_http_publish_as(http, path, PLAIN_TEXT, text, error);
}
