#include "peer/list.h"

#include "data/lines.h"

#include <string.h>

static const char BLANKS[] = " \t";

static fm_status check_unique(const fm_buffer *addresses, const fm_address *address,
                              fm_error *error)
{
    const fm_address *all = addresses->data;
    for (size_t i = 0; i < addresses->size / sizeof *all; i++)
        if (strcmp(all[i].url.text, address->url.text) == 0 ||
            (*address->name && strcmp(all[i].name, address->name) == 0))
            return FM_REFUSE(error, "node %zu has the same address or name", i + 1);
    return FM_OK;
}

/* Making a link dials nothing. */
static fm_status check_link(const fm_address *address, fm_security security, fm_error *error)
{
    if (security.certs && !*address->name)
        return FM_REFUSE(error, "under TLS, the name in its certificate must follow the URL");

    FM_OWNED(fm_link) *link = NULL;
    const fm_link_options options = {address->url.text, security, .party = {"it", address->name}};
    return fm_link_create(&link, &options, error);
}

typedef struct listing {
    fm_buffer *addresses;
    fm_security security;
} listing;

static fm_status read_line(void *context, fm_line line, fm_error *error)
{
    const listing *l = context;
    char *rest;
    line.text[strcspn(line.text, "#")] = '\0';
    const char *url = strtok_r(line.text, BLANKS, &rest);
    if (!url)
        return FM_OK;

    const char *name = strtok_r(NULL, BLANKS, &rest);
    if (name && strtok_r(NULL, BLANKS, &rest))
        return FM_REFUSE(error, "expected a URL, and after it at most a name");

    fm_address address;
    FM_TRY(fm_address_set(&address, name ? name : "", url, error));
    FM_TRY(check_unique(l->addresses, &address, error));
    FM_TRY(check_link(&address, l->security, error));
    fm_buffer_append(l->addresses, &address, sizeof address);
    return fm_buffer_check(l->addresses, error);
}

fm_status fm_peer_list_read(fm_buffer *addresses, const char *path, fm_security security,
                            fm_error *error)
{
    return fm_lines_visit(path, read_line, &(listing){addresses, security}, error);
}
