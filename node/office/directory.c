#include "node/office/directory.h"

#include <stdio.h>

static fm_status read_url(fm_url_text *out, const char *text, fm_error *error)
{
    fm_url url;
    FM_TRY(fm_url_parse(&url, text, error));
    if (fm_url_has_port(&url) && (url.first_port == 0 || url.first_port != url.last_port))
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
