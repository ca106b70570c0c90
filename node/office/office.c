/* An office, put together and taken apart. */
#include "node/office/internal.h"
#include "protocol/pieces.h"

enum {
    USUAL_UPLOADS = 16
};

/* Seconds. The other end hangs up long before. */
static const double IDLE_CONNECTION = 120;

static fm_status open_port(fm_office *office, fm_error *error)
{
    fm_office_premises *premises = &office->fittings.premises;
    const fm_port_options options = {
        .urls = {1, &premises->listen},
        .security = premises->security,
        .largest_message = FM_LARGEST_HEAD + FM_PIECE_BYTES,
        .most_connections = premises->limits.most_connections,
        .most_rate = premises->limits.most_rate,
        .idle_seconds = IDLE_CONNECTION,
        .log = premises->log,
        .is_office = true,
    };
    return fm_port_create(&office->port, &options, error);
}

fm_status fm_office_create(fm_office **out, const fm_office_premises *premises, fm_error *error)
{
    FM_OWNED(fm_office) *office = NULL;
    FM_TRY(FM_NEW(office, 1, error));
    fm_bell_init(&office->fittings.news);
    office->fittings.premises = *premises;

    fm_office_limits *limits = &office->fittings.premises.limits;
    if (limits->most_connections == 0)
        limits->most_connections = 3 * (premises->nodes + premises->shards) + 16;
    if (limits->most_uploads == 0)
        limits->most_uploads = USUAL_UPLOADS;
    if (premises->listen)
        FM_TRY(open_port(office, error));

    *out = FM_MOVE(office);
    return FM_OK;
}

void fm_office_destroy(fm_office *office)
{
    if (!office)
        return;

    fm_outbox_destroy(office->outbox);
    fm_links_destroy(office->links);
    fm_counter_destroy(office->counter);
    fm_port_destroy(office->port);
    fm_contacts_destroy(office->fittings.contacts);
    fm_boxes_destroy(office->fittings.boxes);
    fm_bell_cleanup(&office->fittings.news);
    fm_free(office);
}

const char *fm_office_url(const fm_office *office)
{
    return office->port ? fm_port_url(office->port, 0) : NULL;
}

const char *fm_office_name(const fm_office *office)
{
    return office->port ? fm_port_name(office->port) : "";
}

/* One that the task fetches, one that the outbox sends, and those that come in pieces. */
size_t fm_office_memory(const fm_office *office, size_t party, size_t largest)
{
    const fm_office_premises *premises = &office->fittings.premises;
    const bool assembles = party > premises->nodes && largest > FM_PIECE_BYTES;
    const size_t uploads = fm_min(premises->limits.most_uploads, 2 * premises->nodes);
    return fm_multiply(largest, 2 + (assembles ? uploads : 0));
}

fm_status fm_office_open(fm_office *office, const fm_office_terms *terms, fm_error *error)
{
    fm_fittings *fittings = &office->fittings;
    FM_ASSERT(!fittings->boxes && fm_fittings_has_party(fittings, terms->party));
    fittings->terms = *terms;
    office->serial = (uint64_t)fm_token_half() << 32;

    FM_TRY(fm_boxes_create(&fittings->boxes, terms->folder, error));
    FM_TRY(fm_contacts_create(&fittings->contacts, &fittings->premises, terms->directory, error));
    FM_TRY(fm_links_create(&office->links, fittings, error));
    FM_TRY(fm_outbox_create(&office->outbox, fittings, office->links, error));
    return office->port ? fm_counter_create(&office->counter, fittings, office->port, error)
                        : FM_OK;
}
