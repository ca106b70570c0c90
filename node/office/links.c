#include "node/office/links.h"

#include "base/clock.h"
#include "protocol/courier.h"

#include <string.h>

enum {
    MOST_IDLE = 64,
    MOST_RESTARTS = 3, /* of a letter in pieces, in one try */
};

/* Seconds. A link would dial anew after so long anyway. */
static const double LONGEST_IDLE = 20;

/* Its link borrows from it, so it is never moved. */
typedef struct line {
    size_t party;
    fm_phrase title;
    fm_address address;
    fm_link *link;
    double used;
} line;

struct fm_links {
    const fm_fittings *fittings;
    pthread_mutex_t mutex;
    line *idle[MOST_IDLE]; /* with gaps */
};

static void line_destroy(line *l)
{
    if (l)
        fm_link_destroy(l->link);
    fm_free(l);
}

FM_DEFINE_CLEANUP(line, line_destroy)

fm_status fm_links_create(fm_links **out, const fm_fittings *fittings, fm_error *error)
{
    FM_TRY(FM_NEW(*out, 1, error));
    (*out)->fittings = fittings;
    pthread_mutex_init(&(*out)->mutex, NULL);
    return FM_OK;
}

void fm_links_destroy(fm_links *links)
{
    if (!links)
        return;

    for (size_t i = 0; i < MOST_IDLE; i++)
        line_destroy(links->idle[i]);
    pthread_mutex_destroy(&links->mutex);
    fm_free(links);
}

void fm_links_tidy(fm_links *links)
{
    FM_LOCK(&links->mutex);
    for (size_t i = 0; i < MOST_IDLE; i++)
        if (links->idle[i] && fm_clock_now() - links->idle[i]->used > LONGEST_IDLE)
            line_destroy(FM_MOVE(links->idle[i]));
}

static bool are_alike(const fm_address *a, const fm_address *b)
{
    return strcmp(a->url.text, b->url.text) == 0 && strcmp(a->name, b->name) == 0;
}

static line *take_idle(fm_links *links, size_t party, const fm_address *address)
{
    FM_LOCK(&links->mutex);
    for (size_t i = 0; i < MOST_IDLE; i++)
        if (links->idle[i] && links->idle[i]->party == party &&
            are_alike(&links->idle[i]->address, address))
            return FM_MOVE(links->idle[i]);
    return NULL;
}

/* Into a gap, or else in place of the one that has been idle longest. */
static void give_back(fm_links *links, line *l)
{
    FM_LOCK(&links->mutex);
    line **place = links->idle;
    for (size_t i = 1; i < MOST_IDLE && *place; i++)
        if (!links->idle[i] || links->idle[i]->used < (*place)->used)
            place = &links->idle[i];

    line_destroy(*place);
    l->used = fm_clock_now();
    *place = l;
}

static fm_status line_create(line **out, const fm_fittings *fittings, size_t party,
                             const fm_address *address, fm_error *error)
{
    if (!*address->url.text)
        return FM_FAIL(error, "it has no address now; is it running?");

    FM_OWNED(line) *l = NULL;
    FM_TRY(FM_NEW(l, 1, error));
    *l = (line){party, fm_fittings_title(fittings, party), .address = *address};

    const fm_link_options options = {l->address.url.text, fittings->premises.security,
                                     FM_LARGEST_HEAD + FM_PIECE_BYTES,
                                     .party = {l->title.text, l->address.name}};
    FM_TRY(fm_link_create(&l->link, &options, error));
    *out = FM_MOVE(l);
    return FM_OK;
}

static size_t progress_of(const fm_message *next)
{
    return next->have.size + (next->payload.size > 0 ? next->offset + next->payload.size : 0);
}

/* Until all pieces have gone or come. The answer's payload lies in the courier or the parcel. */
static fm_status carry(fm_message *answer, fm_parcel *parcel, fm_courier *courier, const line *l,
                       fm_error *error)
{
    for (size_t restarts = 0; restarts <= MOST_RESTARTS;) {
        fm_courier_step step;
        const size_t before = progress_of(&courier->next);
        FM_TRY(fm_link_call(l->link, parcel, &courier->next, error));
        FM_TRY_IN(fm_message_decode(answer, parcel->bytes, error), error, "%s",
                  l->address.url.text);
        FM_TRY(fm_courier_take(&step, courier, answer, error));

        if (step == FM_ANSWERED)
            return FM_OK;
        if (step == FM_SEND_LATER)
            return FM_FAIL(error, "it is busy: %s", answer->fault.reason);
        restarts += progress_of(&courier->next) <= before;
    }
    return FM_FAIL(error, "its answers lead nowhere");
}

static fm_status converse(size_t *stamp, const fm_office_terms *terms, const line *l,
                          const fm_call *call, fm_error *error)
{
    const bool collects = call->type == FM_MESSAGE_COLLECT;
    const fm_message request = fm_slip_message(call->type, call->slip, call->contents);
    FM_OWNED(fm_courier) courier = {{{terms->party, 1}, terms->run, call->slip.serial},
                                    FM_PIECE_BYTES,
                                    collects ? terms->largest : 0,
                                    .whom = l->title.text};
    fm_link_set_timeout(l->link, call->timeout);
    fm_link_set_give_up(l->link, call->stop);

    fm_message answer;
    FM_OWNED(fm_parcel) parcel = {0};
    FM_TRY(fm_courier_begin(&courier, &request, error));
    FM_TRY(carry(&answer, &parcel, &courier, l, error));
    if (answer.type != (collects ? FM_MESSAGE_LETTER : FM_MESSAGE_STAMP))
        return FM_FAIL(error, "it answered a message of type %d with one of type %d", call->type,
                       answer.type);

    *stamp = fm_slip_of(&answer).stamp;
    return collects ? fm_buffer_assign(call->room, answer.payload, error) : FM_OK;
}

static fm_status call_at(size_t *stamp, fm_links *links, const fm_address *address,
                         const fm_call *call, fm_error *error)
{
    const size_t party = call->slip.box.office;
    line *l = take_idle(links, party, address);
    if (!l)
        FM_TRY(line_create(&l, links->fittings, party, address, error));

    const fm_status status = converse(stamp, &links->fittings->terms, l, call, error);
    give_back(links, l);
    return status;
}

static fm_status note(fm_contacts *contacts, size_t party, fm_status status, const fm_error *cause)
{
    if (status == FM_OK)
        fm_contacts_reach(contacts, party);
    else if (status != FM_STOPPED)
        fm_contacts_fail(contacts, party, cause);
    return status == FM_INVALID ? FM_FAILED : status;
}

fm_status fm_links_call(size_t *stamp, fm_links *links, const fm_call *call, fm_error *error)
{
    fm_contacts *contacts = links->fittings->contacts;
    const size_t party = call->slip.box.office;

    fm_address address;
    fm_status status = fm_contacts_find(&address, contacts, party, error);
    if (status != FM_OK)
        return note(contacts, party, status, error);
    status = note(contacts, party, call_at(stamp, links, &address, call, error), error);

    /* A party that has only moved has not failed. */
    fm_address latest;
    fm_error unfound;
    if (status == FM_FAILED && fm_contacts_find(&latest, contacts, party, &unfound) == FM_OK &&
        !are_alike(&latest, &address))
        status = note(contacts, party, call_at(stamp, links, &latest, call, error), error);
    return status;
}
