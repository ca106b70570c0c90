#include "tests/protocol/line.h"

#include "protocol/runtime.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not in the line, as a failed test leaves its port open, and that may go on writing. */
static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
static fm_buffer log_text;

void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void need_network(void)
{
    if (fm_runtime_check(FM_SCHEME_TCP, &check_error) != FM_OK)
        skip();
}

static void write_log(void *context, const fm_log_entry *entry)
{
    (void)context;
    FM_LOCK(&log_mutex);
    fm_buffer_print(&log_text, "%s %s: %s\n", entry->event, entry->peer ? entry->peer : "-",
                    entry->message);
}

static void clear_log(void)
{
    FM_LOCK(&log_mutex);
    fm_buffer_clear(&log_text);
}

size_t times_logged(const char *words)
{
    FM_LOCK(&log_mutex);
    size_t count = 0;
    for (const char *at = fm_buffer_text(&log_text); (at = strstr(at, words)); at++)
        count++;
    return count;
}

void await_log(const line *l, const char *words)
{
    for (int tick = 0; times_logged(words) == 0; tick++) {
        if (tick == TICKS_OF_PATIENCE)
            assert_contains(fm_buffer_text(&log_text), words);
        line_idle(l);
    }
}

fm_status line_try(line *l, const char *url)
{
    if (strncmp(url, "inproc", strlen("inproc")) != 0)
        need_network();
    clear_log();

    fm_port_options options = l->options;
    options.urls = (fm_list){1, &url};
    options.log = (fm_log){write_log, NULL};
    FM_TRY(fm_port_create(&l->port, &options, &check_error));

    l->url = fm_phrase_of("%s", fm_port_url(l->port, 0));
    return FM_OK;
}

void line_open(line *l, const char *url)
{
    assert_ok(line_try(l, url));
}

void line_cleanup(line *l)
{
    fm_port_destroy(FM_MOVE(l->port));
}

void line_idle(const line *l)
{
    FM_OWNED(fm_parcel) parcel = {0};
    fm_caller caller;
    assert_ok(fm_port_receive(l->port, &parcel, &caller, &check_error));
    assert_null(parcel.owner);
}

fm_caller await_request(const line *l, fm_parcel *parcel)
{
    fm_caller caller;
    for (int tick = 0; tick < TICKS_OF_PATIENCE; tick++) {
        assert_ok(fm_port_receive(l->port, parcel, &caller, &check_error));
        if (parcel->owner)
            return caller;
    }
    check_fail(__FILE__, __LINE__, "no request came");
}

fm_caller await_poll(const line *l, size_t from)
{
    FM_OWNED(fm_parcel) parcel = {0};
    const fm_caller caller = await_request(l, &parcel);

    fm_message request;
    assert_ok(fm_message_decode(&request, parcel.bytes, &check_error));
    assert_int_equal(request.from, from);
    return caller;
}

void send_task(const line *l, fm_caller caller, size_t to)
{
    const fm_message task = {FM_MESSAGE_TASK, .to = to, .payload = {"model", 6}};
    assert_ok(fm_port_answer(l->port, &caller, &task, &check_error));
}

fm_status call_try(call *c, const char *url)
{
    if (strncmp(url, "inproc", strlen("inproc")) != 0)
        need_network();

    c->url = fm_phrase_of("%s", url);
    c->options.url = c->url.text;
    c->options.stop = &c->stop;
    if (c->options.timeout == 0)
        c->options.timeout = PATIENCE;
    return fm_link_create(&c->link, &c->options, &check_error);
}

static void *make_call(void *context)
{
    call *c = context;
    c->status = fm_link_call(c->link, &c->answer, &c->request, &c->error);
    return NULL;
}

void call_start(call *c, const char *url, size_t from)
{
    c->request = (fm_message){FM_MESSAGE_POLL, .from = from, .payload = c->payload};
    if (!c->link)
        assert_ok(call_try(c, url));
    assert_ok(fm_thread_start(&c->thread, make_call, c, &check_error));
}

fm_status call_finish(call *c)
{
    fm_thread_join(&c->thread);
    check_error = c->error;
    return c->status;
}

fm_message answer_to(call *c)
{
    fm_message answer;
    assert_ok(call_finish(c));
    assert_ok(fm_message_decode(&answer, c->answer.bytes, &check_error));
    return answer;
}

void call_cleanup(call *c)
{
    fm_parcel_cleanup(&c->answer);
    fm_link_destroy(FM_MOVE(c->link));
}

fm_caller round_trip(const line *l, call *c)
{
    call_start(c, l->url.text, 7);
    const fm_caller caller = await_poll(l, 7);
    send_task(l, caller, 8);
    assert_int_equal(answer_to(c).to, 8);
    return caller;
}

unsigned port_of(const char *url)
{
    return (unsigned)strtoul(strrchr(url, ':') + 1, NULL, 10);
}

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* Its reads and accepts give up, so that no test hangs. */
static int raw_open(void)
{
    const struct timeval patience = {.tv_sec = PATIENCE};
    const int file = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(file >= 0);
    require(setsockopt(file, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    return file;
}

int raw_connect(const char *url)
{
    const struct sockaddr_in address = loopback(port_of(url));
    const int file = raw_open();
    require(connect(file, (const struct sockaddr *)&address, sizeof address) == 0);
    return file;
}

static int raw_bind(unsigned *port)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    const int file = raw_open();
    require(bind(file, (struct sockaddr *)&address, size) == 0);
    require(getsockname(file, (struct sockaddr *)&address, &size) == 0);

    *port = ntohs(address.sin_port);
    return file;
}

int raw_listen(unsigned *port)
{
    const int file = raw_bind(port);
    require(listen(file, 16) == 0);
    return file;
}

int raw_reserve(unsigned *port)
{
    const int file = raw_bind(port);
    require(setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    return file;
}

void raw_send(int file, const void *data, size_t size)
{
    require(send(file, data, size, MSG_NOSIGNAL) == (ssize_t)size);
}

void raw_greet(int file)
{
    char theirs[8];
    raw_send(file, "\0SP\0\0\x30\0\0", 8);
    require(recv(file, theirs, sizeof theirs, MSG_WAITALL) == sizeof theirs);
}

SSL_CTX *foreign_tls(const char *certs)
{
    /* libssl writes to sockets that the other end may have closed. */
    signal(SIGPIPE, SIG_IGN);

    SSL_CTX *context = SSL_CTX_new(TLS_method());
    require(context != NULL);
    if (!certs)
        return context;

    const fm_phrase cert = fm_phrase_of("%s/cert.pem", certs);
    const fm_phrase key = fm_phrase_of("%s/key.pem", certs);
    require(SSL_CTX_use_certificate_file(context, cert.text, SSL_FILETYPE_PEM) == 1);
    require(SSL_CTX_use_PrivateKey_file(context, key.text, SSL_FILETYPE_PEM) == 1);
    return context;
}

/* One that was inherited does not close on exec. */
static bool is_own_socket(int file)
{
    int protocol;
    socklen_t size = sizeof protocol;
    return getsockopt(file, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) == 0 &&
           protocol == IPPROTO_TCP && fcntl(file, F_GETFD) != 0;
}

static size_t count_files(pid_t process, bool only_sockets)
{
    DIR *folder = opendir(fm_phrase_of("/proc/%d/fd", process).text);
    require(folder != NULL);

    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += !only_sockets || is_own_socket((int)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return count;
}

size_t open_files_of(pid_t process)
{
    return count_files(process, false);
}

size_t open_files(void)
{
    return count_files(getpid(), false);
}

size_t open_sockets(void)
{
    return count_files(getpid(), true);
}
