#include "node/office/contacts.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>
#include <string.h>

typedef struct contact {
    fm_address address;
    bool is_found; /* the address is the directory's, and nothing has failed since */
    double looked; /* when it was last asked for */

    size_t failures; /* in a row */
    double first_failure;
    double last_failure;

    fm_lapse lapse;
    size_t written; /* the highest stamp, as is the next */
    size_t collected;
} contact;

struct fm_contacts {
    const fm_office_premises *premises;
    fm_directory directory;

    pthread_mutex_t mutex;
    contact **all; /* by party; each is made when it is first needed */
    contact spare; /* stands in, blank, if memory is short */
};

static size_t count_of(const fm_office_premises *premises)
{
    return premises->nodes + premises->shards + 1;
}

fm_status fm_contacts_create(fm_contacts **out, const fm_office_premises *premises,
                             fm_directory directory, fm_error *error)
{
    FM_OWNED_MEMORY contact **all = NULL;
    FM_TRY(FM_NEW(all, count_of(premises), error));
    FM_TRY(FM_NEW(*out, 1, error));

    **out = (fm_contacts){premises, directory, .all = FM_MOVE(all)};
    pthread_mutex_init(&(*out)->mutex, NULL);
    return FM_OK;
}

void fm_contacts_destroy(fm_contacts *contacts)
{
    if (!contacts)
        return;

    for (size_t party = 0; party < count_of(contacts->premises); party++)
        fm_free(contacts->all[party]);
    pthread_mutex_destroy(&contacts->mutex);
    fm_free(contacts->all);
    fm_free(contacts);
}

static contact *contact_of(fm_contacts *contacts, size_t party)
{
    FM_ASSERT(party > 0 && party < count_of(contacts->premises));
    fm_error no_memory;
    if (contacts->all[party] || FM_NEW(contacts->all[party], 1, &no_memory) == FM_OK)
        return contacts->all[party];

    contacts->spare = (contact){0};
    return &contacts->spare;
}

static fm_phrase title_of(const fm_contacts *contacts, size_t party)
{
    return fm_party_title(party, contacts->premises->nodes);
}

static const char *peer_of(const contact *c)
{
    return *c->address.name ? c->address.name : NULL;
}

static double pause_of(const contact *c)
{
    return c->failures > 1 ? fm_clock_back_off(c->last_failure - c->first_failure) : 0;
}

/* Gives what is known, and says whether it is time to ask for better. */
static bool recall(fm_address *address, fm_contacts *contacts, size_t party)
{
    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    const double now = fm_clock_now();
    *address = c->address;
    if (c->is_found || (*c->address.url.text && now < c->looked + pause_of(c)))
        return false;

    c->looked = now;
    return true;
}

fm_status fm_contacts_find(fm_address *address, fm_contacts *contacts, size_t party,
                           fm_error *error)
{
    if (!recall(address, contacts, party))
        return FM_OK;

    /* While the directory is away, the old address is the best there is. */
    fm_address found;
    const fm_directory *directory = &contacts->directory;
    const fm_status status = directory->look_up(directory->context, &found, party, error);
    if (status != FM_OK)
        return *address->url.text ? FM_OK : status;

    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    *address = c->address = found;
    c->is_found = *found.name || *found.url.text;
    return FM_OK;
}

bool fm_contacts_knows(fm_contacts *contacts, size_t party, const char *name)
{
    FM_LOCK(&contacts->mutex);
    return *name && strcmp(contact_of(contacts, party)->address.name, name) == 0;
}

void fm_contacts_reach(fm_contacts *contacts, size_t party)
{
    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    if (c->failures > 1)
        fm_log_write(contacts->premises->log, FM_INFO, "reached", peer_of(c),
                     "%s answers at %s, after %s", title_of(contacts, party).text,
                     c->address.url.text, fm_text_seconds(fm_clock_now() - c->first_failure).text);
    c->failures = 0;
    c->is_found = true;
}

void fm_contacts_fail(fm_contacts *contacts, size_t party, const fm_error *cause)
{
    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    c->is_found = false;
    c->last_failure = fm_clock_now();
    if (++c->failures == 1)
        c->first_failure = c->last_failure;

    /* One failure is only a connection that has broken. */
    if (c->failures == 2)
        fm_log_write(contacts->premises->log, FM_WARNING, "outage", peer_of(c),
                     "%s: %s (trying on)", title_of(contacts, party).text, cause->message);
}

double fm_contacts_rest(fm_contacts *contacts, size_t party)
{
    FM_LOCK(&contacts->mutex);
    const contact *c = contact_of(contacts, party);
    return fmax(c->last_failure + pause_of(c) - fm_clock_now(), 0);
}

void fm_contacts_hear(fm_contacts *contacts, size_t party, size_t stamp)
{
    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    if (c->lapse == FM_SILENT || (c->lapse == FM_BEHIND && stamp > c->written)) {
        fm_log_write(contacts->premises->log, FM_INFO, "back", peer_of(c),
                     "%s is heard from, and is waited for again", title_of(contacts, party).text);
        c->lapse = FM_NO_LAPSE;
    }
    c->written = fm_max(c->written, stamp);
}

void fm_contacts_miss(fm_contacts *contacts, size_t party, fm_lapse lapse)
{
    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    if (c->lapse == FM_NO_LAPSE)
        fm_log_write(contacts->premises->log, FM_WARNING, "missed", peer_of(c),
                     "%s %s; it is not waited for again until it is heard from",
                     title_of(contacts, party).text,
                     lapse == FM_SILENT ? "has not answered in time" : "is behind");
    c->lapse = lapse;
}

bool fm_contacts_has_lapsed(fm_contacts *contacts, size_t party)
{
    FM_LOCK(&contacts->mutex);
    return contact_of(contacts, party)->lapse != FM_NO_LAPSE;
}

void fm_contacts_note_collected(fm_contacts *contacts, size_t party, size_t stamp)
{
    FM_LOCK(&contacts->mutex);
    contact *c = contact_of(contacts, party);
    c->collected = fm_max(c->collected, stamp);
}

size_t fm_contacts_collected(fm_contacts *contacts, size_t party)
{
    FM_LOCK(&contacts->mutex);
    return contact_of(contacts, party)->collected;
}
