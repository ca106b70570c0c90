#include "node/office/counter.h"

#include "base/clock.h"
#include "node/office/slip.h"
#include "protocol/refusals.h"
#include "protocol/uploads.h"

#include <string.h>

/* Seconds. After a fault of its own, such as a lack of memory. */
static const double RECOVERY = 1;

/* Each caller that is not known yet may hold up all others while the directory is asked. */
static const double DOUBTS_A_SECOND = 10;

typedef struct request {
    fm_caller caller;
    fm_message message;
    fm_slip slip;
    size_t party; /* that it says it is from */
    double now;
} request;

typedef struct waiter {
    size_t party;
    fm_caller caller;
    fm_slip slip;
    size_t stamp; /* that the box has */
    double until;
} waiter;

/* A letter that goes in pieces stays open, or a busy writer could keep it from ever arriving. */
typedef struct handout {
    size_t party;
    fm_box box;
    fm_envelope envelope;
    double moved;
} handout;

struct fm_counter {
    fm_fittings *fittings;
    fm_port *port;
    fm_thread thread;
    atomic_int closing;

    /* The thread's own: */
    fm_refusals refusals;
    fm_allowance doubts;
    fm_uploads uploads;
    fm_buffer handouts;
    fm_buffer piece;

    pthread_mutex_t mutex; /* for these, and for answering */
    fm_buffer waiters;
};

/* One that cannot go is lost, as any may be, and the caller asks again. */
static void answer(const fm_counter *counter, const fm_caller *caller, fm_message message)
{
    fm_error unsent;
    if (fm_port_answer(counter->port, caller, &message, &unsent) != FM_OK)
        fm_log_write(counter->fittings->premises.log, FM_ERROR, "office", caller->address, "%s",
                     unsent.message);
}

static fm_message stamped(fm_message_type type, size_t stamp)
{
    return fm_slip_message(type, (fm_slip){.stamp = stamp}, (fm_bytes){0});
}

/* Of all that have what they wait for, or have waited long enough. */
static void answer_waiters(fm_counter *counter, double now)
{
    waiter *all = counter->waiters.data;
    for (size_t i = counter->waiters.size / sizeof *all; i-- > 0;) {
        if (all[i].stamp < all[i].slip.stamp && now < all[i].until)
            continue;

        answer(counter, &all[i].caller, stamped(FM_MESSAGE_STAMP, all[i].stamp));
        counter->waiters.size -= sizeof *all;
        all[i] = all[counter->waiters.size / sizeof *all];
    }
}

void fm_counter_announce(fm_counter *counter, fm_box box, size_t stamp)
{
    FM_LOCK(&counter->mutex);
    waiter *all = counter->waiters.data;
    for (size_t i = 0; i < counter->waiters.size / sizeof *all; i++)
        if (fm_box_same(all[i].slip.box, box))
            all[i].stamp = stamp;
    answer_waiters(counter, fm_clock_now());
}

/* The box is looked into under the mutex, so that no announcement falls in between. */
static fm_status hold(fm_counter *counter, const request *r, fm_error *error)
{
    FM_LOCK(&counter->mutex);
    waiter *all = counter->waiters.data;
    for (size_t i = 0; i < counter->waiters.size / sizeof *all; i++)
        if (all[i].party == r->party)
            all[i].until = r->now;

    waiter one = {r->party, r->caller, r->slip,
                  .until = r->now + fmin(fmax(r->slip.hold, 0), FM_LONGEST_HOLD)};
    FM_TRY(fm_boxes_stamp(&one.stamp, counter->fittings->boxes, r->slip.box, error));
    fm_buffer_append(&counter->waiters, &one, sizeof one);
    return fm_buffer_check(&counter->waiters, error);
}

/* Those that are done with, or given up; or for INFINITY, all. */
static void drop_handouts(fm_counter *counter, double now)
{
    handout *all = counter->handouts.data;
    for (size_t i = counter->handouts.size / sizeof *all; i-- > 0;) {
        if (all[i].envelope.is_open && now - all[i].moved < FM_CALL_SECONDS)
            continue;

        fm_envelope_cleanup(&all[i].envelope);
        counter->handouts.size -= sizeof *all;
        all[i] = all[counter->handouts.size / sizeof *all];
    }
}

static fm_status find_handout(handout **found, fm_counter *counter, size_t party, fm_error *error)
{
    const size_t count = counter->handouts.size / sizeof **found;
    size_t index = 0;
    while (index < count && ((handout *)counter->handouts.data)[index].party != party)
        index++;
    if (index == count)
        fm_buffer_append(&counter->handouts, &(handout){.party = party}, sizeof **found);
    FM_TRY(fm_buffer_check(&counter->handouts, error));

    *found = (handout *)counter->handouts.data + index;
    return FM_OK;
}

static fm_status hand_out(fm_message *reply, fm_counter *counter, const request *r, fm_error *error)
{
    handout *h;
    FM_TRY(find_handout(&h, counter, r->party, error));
    fm_envelope *envelope = &h->envelope;
    const fm_extent have = r->message.have;
    const bool goes_on = have.size > 0 && have.size < envelope->size &&
                         have.fingerprint == envelope->fingerprint &&
                         fm_box_same(h->box, r->slip.box);
    if (!goes_on)
        FM_TRY(fm_boxes_open(envelope, counter->fittings->boxes, r->slip.box, error));
    h->box = r->slip.box;
    h->moved = r->now;

    const size_t offset = goes_on ? have.size : 0;
    FM_TRY(fm_envelope_read(&counter->piece, envelope, offset, FM_PIECE_BYTES, error));
    *reply = stamped(FM_MESSAGE_LETTER, envelope->stamp);
    reply->payload = fm_buffer_bytes(&counter->piece);
    reply->offset = offset;
    if (envelope->size > FM_PIECE_BYTES)
        reply->whole = (fm_extent){envelope->size, envelope->fingerprint};

    if (offset + reply->payload.size == envelope->size) {
        fm_contacts_note_collected(counter->fittings->contacts, r->party, envelope->stamp);
        fm_bell_ring(&counter->fittings->news);
        fm_envelope_cleanup(envelope);
    }
    return FM_OK;
}

static fm_status file_letter(fm_message *reply, fm_counter *counter, fm_slip slip,
                             fm_bytes contents, fm_error *error)
{
    fm_fittings *fittings = counter->fittings;
    size_t stamp;
    FM_TRY(fm_boxes_put(fittings->boxes, slip.box, (fm_letter){slip.stamp, contents}, slip.serial,
                        error));
    FM_TRY(fm_boxes_stamp(&stamp, fittings->boxes, slip.box, error));

    fm_counter_announce(counter, slip.box, stamp);
    fm_bell_ring(&fittings->news);
    *reply = stamped(FM_MESSAGE_STAMP, stamp);
    return FM_OK;
}

static fm_status take_in(fm_message *reply, fm_counter *counter, const request *r, fm_error *error)
{
    const fm_fittings *fittings = counter->fittings;
    const size_t size = fm_max(r->message.whole.size, r->message.payload.size);
    if (r->slip.box.writer != r->party || r->party == fittings->terms.party)
        return FM_REFUSE(error, "only %s may fill that box",
                         fm_fittings_title(fittings, r->slip.box.writer).text);
    if (size > fittings->terms.largest)
        return FM_REFUSE(error, "a letter of %s is over this run's limit of %s",
                         fm_text_bytes(size).text, fm_text_bytes(fittings->terms.largest).text);
    if (!fm_is_piece(&r->message))
        return file_letter(reply, counter, r->slip, r->message.payload, error);

    /* A writer's task and its outbox may each have a letter on its way. */
    fm_message letter = r->message;
    letter.from = 2 * r->party + (r->slip.delivery == FM_IN_BACKGROUND);

    const fm_extent *have;
    fm_status status = fm_uploads_add(&have, &counter->uploads, &letter, r->now, error);
    if (status == FM_OK && !have)
        return FM_FAIL(error, "as many letters are on their way as --max-uploads allows");
    if (status == FM_OK && fm_is_piece(&letter)) {
        *reply = (fm_message){FM_MESSAGE_MORE, .have = *have};
        return FM_OK;
    }

    if (status == FM_OK)
        status = file_letter(reply, counter, r->slip, letter.payload, error);
    fm_uploads_release(&counter->uploads, letter.from);
    return status;
}

/* With TLS, a caller is who its certificate says. Without, it is believed. */
static fm_status check_caller(fm_counter *counter, const request *r, fm_error *error)
{
    const fm_fittings *fittings = counter->fittings;
    const char *name = r->caller.name;
    if (r->caller.revoked)
        return FM_REFUSE(error, "the certificate of %s has been revoked", name);
    if (r->caller.hasty)
        return FM_FAIL(error, "more requests a second than --max-rate allows");
    if (!fm_fittings_has_party(fittings, r->party))
        return FM_REFUSE(error, "it is in another run, or has another experiment");
    if (r->message.key.run != fittings->terms.run &&
        (r->slip.box.slot >= fittings->terms.public_slots || r->message.type == FM_MESSAGE_LETTER))
        return FM_REFUSE(error, "%s is in another run than %s, or has another experiment",
                         fm_fittings_title(fittings, r->party).text,
                         fm_fittings_title(fittings, fittings->terms.party).text);
    if (!fittings->premises.security.certs || fm_contacts_knows(fittings->contacts, r->party, name))
        return FM_OK;

    fm_address address;
    const fm_phrase title = fm_fittings_title(fittings, r->party);
    const double burst = (double)fittings->premises.limits.most_connections;
    if (!fm_allowance_take(&counter->doubts, DOUBTS_A_SECOND, burst, r->now))
        return FM_FAIL(error, "too many callers are new here; %s must wait", title.text);
    if (fm_contacts_find(&address, fittings->contacts, r->party, error) != FM_OK) {
        fm_error_prefix(error, "cannot tell who %s is", title.text);
        return FM_FAILED;
    }
    if (strcmp(address.name, name) != 0)
        return FM_REFUSE(error, "the certificate is %s's, who is not %s", name, title.text);
    return FM_OK;
}

/* FM_INVALID becomes a refusal, and any other failure BUSY. Leaves `reply` alone to hold it. */
static fm_status take(fm_message *reply, fm_counter *counter, request *r, fm_bytes wire,
                      fm_error *error)
{
    const fm_fittings *fittings = counter->fittings;
    FM_TRY(fm_message_decode(&r->message, wire, error));
    const fm_message_type type = r->message.type;
    if (type != FM_MESSAGE_AWAIT && type != FM_MESSAGE_COLLECT && type != FM_MESSAGE_LETTER)
        return FM_REFUSE(error, "this is the office of %s, and no aggregator",
                         fm_fittings_title(fittings, fittings->terms.party).text);

    r->slip = fm_slip_of(&r->message);
    r->party = r->message.served.first;
    FM_TRY(check_caller(counter, r, error));
    if (r->slip.box.office != fittings->terms.party || !fm_fittings_has_box(fittings, r->slip.box))
        return FM_REFUSE(error, "this is the office of %s, which has no such box",
                         fm_fittings_title(fittings, fittings->terms.party).text);

    fm_contacts_hear(fittings->contacts, r->party, 0);
    if (type == FM_MESSAGE_AWAIT)
        return hold(counter, r, error);
    return (type == FM_MESSAGE_COLLECT ? hand_out : take_in)(reply, counter, r, error);
}

static fm_status turn(fm_counter *counter, fm_error *error)
{
    request r = {0};
    FM_OWNED(fm_parcel) parcel = {0};
    FM_TRY(fm_port_receive(counter->port, &parcel, &r.caller, error));
    r.now = fm_clock_now();

    fm_message reply = {0};
    const fm_status status = parcel.owner ? take(&reply, counter, &r, parcel.bytes, error) : FM_OK;
    if (status != FM_OK) {
        reply = fm_message_saying(status == FM_INVALID ? FM_MESSAGE_REFUSAL : FM_MESSAGE_BUSY,
                                  error->message);
        fm_refusals_add(&counter->refusals, r.now, r.caller.address, "%s", error->message);
    }
    drop_handouts(counter, r.now);
    fm_refusals_catch_up(&counter->refusals, r.now);

    FM_LOCK(&counter->mutex);
    if (reply.type != FM_MESSAGE_NONE)
        answer(counter, &r.caller, reply);
    answer_waiters(counter, r.now);
    return FM_OK;
}

static void *work(void *context)
{
    fm_counter *counter = context;
    while (!counter->closing) {
        fm_error error;
        if (turn(counter, &error) == FM_OK)
            continue;

        fm_log_write(counter->fittings->premises.log, FM_ERROR, "office", NULL, "%s (trying on)",
                     error.message);
        if (fm_clock_sleep(RECOVERY, &counter->closing, &error) != FM_OK)
            break;
    }
    return NULL;
}

FM_DEFINE_CLEANUP(fm_counter, fm_counter_destroy)

fm_status fm_counter_create(fm_counter **out, fm_fittings *fittings, fm_port *port, fm_error *error)
{
    FM_OWNED(fm_counter) *counter = NULL;
    FM_TRY(FM_NEW(counter, 1, error));
    pthread_mutex_init(&counter->mutex, NULL);
    counter->fittings = fittings;
    counter->port = port;
    counter->refusals.log = fittings->premises.log;
    counter->uploads =
        (fm_uploads){fittings->premises.limits.most_uploads, .patience = FM_CALL_SECONDS};

    FM_TRY(fm_thread_start(&counter->thread, work, counter, error));
    *out = FM_MOVE(counter);
    return FM_OK;
}

void fm_counter_destroy(fm_counter *counter)
{
    if (!counter)
        return;

    counter->closing = true;
    fm_thread_join(&counter->thread);

    drop_handouts(counter, INFINITY);
    fm_uploads_cleanup(&counter->uploads);
    fm_buffer_cleanup(&counter->handouts);
    fm_buffer_cleanup(&counter->piece);
    fm_buffer_cleanup(&counter->waiters);
    pthread_mutex_destroy(&counter->mutex);
    fm_free(counter);
}
