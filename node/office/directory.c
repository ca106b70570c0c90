#include "node/office/directory.h"

#include <stdio.h>
#include <string.h>

static fm_status read_url(fm_url_text *out, const char *text, fm_error *error)
{
    fm_url url;
    FM_TRY(fm_url_parse(&url, text, error));
    if (fm_url_leaves_port_open(&url))
        return FM_REFUSE(error, "name the one port that it listens on");
    if (fm_url_is_wildcard(&url))
        return FM_REFUSE(error, "name the host that the others dial, and not all of its addresses");

    *out = fm_url_format(&url);
    return FM_OK;
}

fm_status fm_address_set(fm_address *address, const char *name, const char *url, fm_error *error)
{
    *address = (fm_address){0};
    if (*name)
        FM_TRY(fm_name_check(name, error));
    if (*url)
        FM_TRY_IN(read_url(&address->url, url, error), error, "%.200s", url);

    snprintf(address->name, sizeof address->name, "%s", name);
    return FM_OK;
}

fm_status fm_address_take(fm_address *address, const char *name, const char *url,
                          const char *source, fm_error *error)
{
    if (!*url)
        return fm_address_set(address, name, url, error);

    fm_url office;
    fm_url hub;
    FM_TRY_IN(fm_url_parse(&office, url, error), error, "%.200s", url);
    FM_TRY(fm_url_parse(&hub, source, error));
    if (!fm_url_has_port(&office) && fm_url_has_port(&hub))
        return FM_REFUSE(
            error, "%.200s is not dialled on the word of an aggregator behind a network", url);

    const char *loopback = strchr(office.place, ':') ? "::1" : "127.0.0.1";
    if (fm_url_is_wildcard(&office))
        snprintf(office.place, sizeof office.place, "%s",
                 fm_url_has_port(&hub) ? hub.place : loopback);
    return fm_address_set(address, name, fm_url_format(&office).text, error);
}

static fm_status look_up(const void *context, fm_address *address, size_t party, fm_error *error)
{
    const fm_list *addresses = context;
    if (party < 1 || party > addresses->count)
        return FM_REFUSE(error, "the list has no address for party %zu", party);

    *address = ((const fm_address *)addresses->items)[party - 1];
    return FM_OK;
}

fm_directory fm_directory_of_list(const fm_list *addresses)
{
    return (fm_directory){look_up, addresses};
}
