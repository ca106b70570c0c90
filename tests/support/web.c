#include "tests/support/web.h"

#include "base/file.h"
#include "base/thread.h"
#include "tests/support/check.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

static struct {
    int listener;
    unsigned port;
    fm_thread thread;

    pthread_mutex_t mutex; /* for the rest */
    web_manner plan[WEB_LONGEST_PLAN];
    size_t served;
    fm_buffer requests;
} web = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static bool send_bytes(int client, const void *data, size_t size)
{
    return send(client, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static void send_head(int client, const char *status, const char *headers)
{
    FM_OWNED(fm_buffer) head = {0};
    fm_buffer_print(&head, "HTTP/1.1 %s\r\nConnection: close\r\n%s\r\n", status, headers);
    send_bytes(client, head.data, head.size);
}

static web_manner note_request(const char *target, size_t first)
{
    FM_LOCK(&web.mutex);
    fm_buffer_print(&web.requests, first > 0 ? "%s@%zu " : "%s ", target, first);
    return web.served < WEB_LONGEST_PLAN ? web.plan[web.served++] : WEB_WELL;
}

static void send_file(int client, const char *request, fm_bytes file, size_t first, web_manner how)
{
    const fm_phrase tag = fm_phrase_of("\"%lx\"", crc32_z(0, file.data, file.size));
    if (how == WEB_NO_RANGE || (strstr(request, "If-Range:") && !strstr(request, tag.text)))
        first = 0;
    if (first > 0 && first >= file.size) {
        send_head(client, "416 No such range", "");
        return;
    }

    const size_t size = file.size - first;
    FM_OWNED(fm_buffer) headers = {0};
    fm_buffer_print(&headers, "ETag: %s\r\nContent-Length: %zu\r\n", tag.text, size);
    if (first > 0)
        fm_buffer_print(&headers, "Content-Range: bytes %zu-%zu/%zu\r\n", first, file.size - 1,
                        file.size);
    send_head(client, first > 0 ? "206 Part" : "200 OK", fm_buffer_text(&headers));
    send_bytes(client, (const char *)file.data + first,
               how == WEB_DROP || how == WEB_STALL ? size / 2 : size);

    char unused;
    if (how == WEB_STALL)
        recv(client, &unused, 1, 0);
}

static void answer(int client, const char *request)
{
    const char *start = request + strlen("GET ");
    const fm_phrase target = fm_phrase_of("%.*s", (int)strcspn(start, " ?"), start);
    const char *range = strstr(request, "Range: bytes=");
    const size_t first = range ? strtoull(range + strlen("Range: bytes="), NULL, 10) : 0;
    const web_manner how = note_request(target.text, first);

    /* A proxy is asked for the whole URL. */
    const char *host = strstr(target.text, "//");
    const fm_phrase path = fm_phrase_of("site%s", host ? strchrnul(host + 2, '/') : target.text);

    static const char zeros[4096];
    FM_OWNED(fm_buffer) file = {0};
    fm_error unused;
    if (how == WEB_BUSY) {
        send_head(client, "503 Busy", "");
    } else if (how == WEB_ENDLESS) {
        send_head(client, "200 OK", "");
        while (send_bytes(client, zeros, sizeof zeros))
            continue;
    } else if (fm_file_read(&file, path.text, SIZE_MAX, &unused) != FM_OK) {
        send_head(client, "404 Not found", "");
    } else if (how == WEB_REDIRECT) {
        send_head(client, "302 Moved", fm_phrase_of("Location: %s\r\n", (char *)file.data).text);
    } else {
        send_file(client, request, fm_buffer_bytes(&file), first, how);
    }
}

static void *serve(__attribute__((unused)) void *context)
{
    for (int client; (client = accept4(web.listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        const struct timeval patience = {.tv_sec = 60};
        setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

        char request[2048] = {0};
        for (size_t size = 0; !strstr(request, "\r\n\r\n") && size + 1 < sizeof request; size++)
            if (recv(client, request + size, 1, 0) != 1)
                break;
        answer(client, request);
        close(client);
    }
    return NULL;
}

void web_start(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    web.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(bind(web.listener, (struct sockaddr *)&address, size) == 0 &&
            listen(web.listener, 8) == 0 &&
            getsockname(web.listener, (struct sockaddr *)&address, &size) == 0);
    web.port = ntohs(address.sin_port);

    web_plan(WEB_WELL);
    assert_ok(fm_thread_start(&web.thread, serve, NULL, &check_error));
    setenv("FEDMEME_MIRROR", web_url("").text, 1);
    unsetenv("FEDMEME_OFFLINE");
}

void web_stop(void)
{
    setenv("FEDMEME_OFFLINE", "1", 1);
    shutdown(web.listener, SHUT_RDWR);
    fm_thread_join(&web.thread);
    close(web.listener);
}

void web_plan_list(const web_manner *manners)
{
    FM_LOCK(&web.mutex);
    memcpy(web.plan, manners, sizeof web.plan);
    web.served = 0;
    fm_buffer_clear(&web.requests);
}

fm_phrase web_url(const char *path)
{
    return fm_phrase_of("http://127.0.0.1:%u/%s", web.port, path);
}

const char *web_requests(void)
{
    FM_LOCK(&web.mutex);
    return fm_buffer_text(&web.requests);
}
