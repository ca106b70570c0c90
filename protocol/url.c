#include "protocol/url.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

enum {
    LAST_PORT = 65535,
    LONGEST_PATH = sizeof((struct sockaddr_un){0}).sun_path - 1,
};

static const char *const PREFIXES[] = {
    [FM_SCHEME_INPROC] = "inproc://",
    [FM_SCHEME_IPC] = "ipc://",
    [FM_SCHEME_TCP] = "tcp://",
    [FM_SCHEME_TLS] = "tls+tcp://",
};

static const char HOST_LETTERS[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";

typedef struct addrinfo addrinfo;
FM_DEFINE_CLEANUP(addrinfo, freeaddrinfo)

/* Moves `*text` past the number. */
static bool take_port(unsigned *port, const char **text)
{
    const size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > 5)
        return false;

    *port = (unsigned)strtoul(*text, NULL, 10);
    *text += digits;
    return *port <= LAST_PORT;
}

static bool read_ports(fm_url *url, const char *text)
{
    if (!take_port(&url->first_port, &text))
        return false;

    url->last_port = url->first_port;
    if (*text != '-')
        return *text == '\0';

    text++;
    return take_port(&url->last_port, &text) && *text == '\0' && url->first_port > 0 &&
           url->first_port <= url->last_port;
}

static bool read_host(fm_url *url, const char *text, size_t length)
{
    if (length == 0 || length >= sizeof url->place)
        return false;

    if (text[0] == '[' && text[length - 1] == ']') {
        struct in6_addr address;
        snprintf(url->place, sizeof url->place, "%.*s", (int)length - 2, text + 1);
        return inet_pton(AF_INET6, url->place, &address) == 1;
    }

    snprintf(url->place, sizeof url->place, "%.*s", (int)length, text);
    if (strcmp(url->place, "*") == 0)
        snprintf(url->place, sizeof url->place, "0.0.0.0");
    return url->place[strspn(url->place, HOST_LETTERS)] == '\0';
}

fm_status fm_url_parse_address(fm_url *url, const char *text, fm_error *error)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !read_host(url, text, (size_t)(colon - text)))
        return FM_REFUSE(error, "expected HOST:PORT, such as 127.0.0.1:7000 or [::1]:7000");
    if (!read_ports(url, colon + 1))
        return FM_REFUSE(error, "expected a port up to %d, or a range such as 7000-7010",
                         LAST_PORT);
    return FM_OK;
}

static fm_status read_path(fm_url *url, const char *text, fm_error *error)
{
    if (*text == '\0' || strlen(text) > LONGEST_PATH)
        return FM_REFUSE(error, "expected a path of 1 to %d bytes, the most that a socket's can be",
                         LONGEST_PATH);

    snprintf(url->place, sizeof url->place, "%s", text);
    return FM_OK;
}

fm_status fm_url_parse(fm_url *url, const char *text, fm_error *error)
{
    for (size_t i = 0; i < FM_COUNT(PREFIXES); i++) {
        const size_t length = strlen(PREFIXES[i]);
        if (strncmp(text, PREFIXES[i], length) != 0)
            continue;

        *url = (fm_url){.scheme = (fm_scheme)i};
        return fm_url_has_port(url) ? fm_url_parse_address(url, text + length, error)
                                    : read_path(url, text + length, error);
    }
    return FM_REFUSE(error, "expected tls+tcp://HOST:PORT, tcp://HOST:PORT or ipc://PATH");
}

static fm_url_text format(const char *prefix, const fm_url *url)
{
    fm_url_text out;
    if (!fm_url_has_port(url))
        snprintf(out.text, sizeof out.text, "%s%s", prefix, url->place);
    else if (strchr(url->place, ':'))
        snprintf(out.text, sizeof out.text, "%s[%s]:%u", prefix, url->place, url->first_port);
    else
        snprintf(out.text, sizeof out.text, "%s%s:%u", prefix, url->place, url->first_port);
    return out;
}

fm_url_text fm_url_format(const fm_url *url)
{
    return format(PREFIXES[url->scheme], url);
}

fm_url_text fm_url_format_address(const fm_url *url)
{
    return format("", url);
}

bool fm_url_is_wildcard(const fm_url *url)
{
    return fm_url_has_port(url) &&
           (strcmp(url->place, "0.0.0.0") == 0 || strcmp(url->place, "::") == 0);
}

bool fm_url_is_loopback(const fm_url *url)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, url->place, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, url->place, &six) == 1 &&
           (IN6_IS_ADDR_LOOPBACK(&six) ||
            (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET));
}

static bool is_loopback(const addrinfo *found)
{
    const void *address = found->ai_addr;
    if (found->ai_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    return found->ai_family == AF_INET6 &&
           IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

/* Whether all of the host's addresses are loopback. If so, the host becomes one of them. */
static bool pin_to_loopback(fm_url *url)
{
    FM_OWNED(addrinfo) *all = NULL;
    if (getaddrinfo(url->place, NULL, &(addrinfo){.ai_socktype = SOCK_STREAM}, &all) != 0)
        return false;

    /* IPv4 if there is a choice: "localhost" often lists ::1 on hosts that have IPv6 off. */
    const addrinfo *chosen = all;
    for (const addrinfo *each = all; each; each = each->ai_next) {
        if (!is_loopback(each))
            return false;
        if (chosen->ai_family != AF_INET)
            chosen = each;
    }
    return chosen && getnameinfo(chosen->ai_addr, chosen->ai_addrlen, url->place, sizeof url->place,
                                 NULL, 0, NI_NUMERICHOST) == 0;
}

fm_status fm_url_secure(fm_url *url, bool has_certs, bool insecure, fm_error *error)
{
    if (url->scheme == FM_SCHEME_TLS && !has_certs)
        return FM_REFUSE(error, "TLS needs --certs, with a folder from `fedmeme certs issue`");
    if (url->scheme == FM_SCHEME_TCP && !insecure && !pin_to_loopback(url))
        return FM_REFUSE(error, "beyond loopback, anyone can read, change and join plain TCP; use "
                                "tls+tcp:// with --certs, or accept that with --insecure");
    return FM_OK;
}
