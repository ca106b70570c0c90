/* What an office does for a task, and how long it waits. */
#include "base/clock.h"
#include "node/office/internal.h"
#include "protocol/pieces.h"

#include <math.h>

/* All in seconds. A quick try takes a tenth of the patience, within these two. */
static const double QUICKEST_TRY = 0.5;
static const double SLOWEST_TRY = 2;
static const double LOOK_EVERY = 0.05; /* at the task's stop */

/* Ends early if there is news. */
static fm_status pause_for(fm_office *office, double seconds, fm_error *error)
{
    if (seconds > 0 && !*office->stop)
        fm_bell_await(&office->fittings.news, fmin(seconds, LOOK_EVERY));
    return *office->stop ? FM_STOP(error) : FM_OK;
}

static fm_status back_off(fm_office *office, size_t party, double longest, fm_error *error)
{
    const double rest = fm_contacts_rest(office->fittings.contacts, party);
    const double end = fm_clock_now() + fmin(rest, longest);
    do
        FM_TRY(pause_for(office, end - fm_clock_now(), error));
    while (fm_clock_now() < end);
    return FM_OK;
}

/* One that the outbox still has for that box is older, and must not follow this one. */
static fm_status deliver(fm_office *office, fm_box box, fm_letter letter, fm_error *error)
{
    fm_boxes *boxes = office->fittings.boxes;
    FM_OWNED(fm_envelope) waiting = {0};
    FM_TRY(fm_boxes_open(&waiting, boxes, box, error));
    FM_TRY(fm_boxes_remove(boxes, box, waiting.serial, error));

    const fm_call call = {FM_MESSAGE_LETTER,
                          {box, letter.stamp, .serial = office->serial},
                          letter.contents,
                          .timeout = FM_CALL_SECONDS,
                          .stop = office->stop};
    size_t stamp;
    fm_status status;
    while ((status = fm_links_call(&stamp, office->links, &call, error)) == FM_FAILED)
        FM_TRY(back_off(office, box.office, INFINITY, error));
    return status;
}

static fm_status send_letter(void *context, fm_box box, fm_letter letter, fm_delivery delivery,
                             fm_error *error)
{
    fm_office *office = context;
    const fm_fittings *fittings = &office->fittings;
    FM_ASSERT(fm_fittings_has_box(fittings, box) && box.writer == fittings->terms.party);
    if (letter.contents.size > fittings->terms.largest)
        return FM_FAIL(error,
                       "a letter of %zu bytes is larger than the %zu that its route foresees",
                       letter.contents.size, fittings->terms.largest);

    office->serial++;
    if (box.office != box.writer)
        return delivery == FM_IN_BACKGROUND
                   ? fm_outbox_add(office->outbox, box, letter, office->serial, error)
                   : deliver(office, box, letter, error);

    FM_TRY(fm_boxes_put(fittings->boxes, box, letter, office->serial, error));
    if (office->counter)
        fm_counter_announce(office->counter, box, letter.stamp);
    return FM_OK;
}

static bool is_here(const fm_office *office, fm_box box)
{
    return box.office == office->fittings.terms.party;
}

/* The seconds that the task may still wait for that party. */
static double patience_with(const fm_office *office, size_t party)
{
    const fm_fittings *fittings = &office->fittings;
    return party == fittings->terms.party || fm_contacts_has_lapsed(fittings->contacts, party)
               ? 0
               : fmax(office->patience, 0);
}

static double quick_try(const fm_office *office)
{
    return fmin(fmax(office->fittings.terms.patience / 10, QUICKEST_TRY), SLOWEST_TRY);
}

/* For a part of the patience. The stamp that it then has may be lower than `least`. */
static fm_status await_stamp(size_t *stamp, fm_office *office, fm_box box, size_t least,
                             fm_error *error)
{
    const double patience = patience_with(office, box.writer);
    if (is_here(office, box)) {
        FM_TRY(fm_boxes_stamp(stamp, office->fittings.boxes, box, error));
        return *stamp < least ? pause_for(office, patience, error) : FM_OK;
    }

    const double longest = fm_fittings_is_shard(&office->fittings, box.office)
                               ? FM_CALL_SECONDS
                               : fmin(patience + quick_try(office), FM_CALL_SECONDS);
    const fm_call call = {FM_MESSAGE_AWAIT,
                          {box, least, .hold = fmin(patience, FM_LONGEST_HOLD)},
                          .timeout = longest,
                          .stop = office->stop};
    return fm_links_call(stamp, office->links, &call, error);
}

static fm_status collect(size_t *stamp, fm_buffer *room, fm_office *office, fm_box box,
                         fm_error *error)
{
    const fm_fittings *fittings = &office->fittings;
    if (is_here(office, box)) {
        FM_OWNED(fm_envelope) envelope = {0};
        FM_TRY(fm_boxes_open(&envelope, fittings->boxes, box, error));
        *stamp = envelope.stamp;
        return fm_envelope_read(room, &envelope, 0, SIZE_MAX, error);
    }

    /* It has just answered, so it gets time for its pieces even if the task has none left. */
    const double longest =
        fm_fittings_is_shard(fittings, box.office)
            ? FM_CALL_SECONDS
            : fmin(fittings->terms.patience + quick_try(office), FM_CALL_SECONDS);
    const fm_call call = {
        FM_MESSAGE_COLLECT, {.box = box}, .room = room, .timeout = longest, .stop = office->stop};
    return fm_links_call(stamp, office->links, &call, error);
}

/* Until the letter is there, or is not worth waiting for. */
static fm_status await_letter(fm_office *office, fm_box box, size_t least, fm_error *error)
{
    fm_contacts *contacts = office->fittings.contacts;
    size_t stamp;
    do {
        const double began = fm_clock_now();
        FM_TRY(await_stamp(&stamp, office, box, least, error));
        office->patience -= fm_clock_now() - began;
        fm_contacts_hear(contacts, box.writer, stamp);

        /* An office that answers at once, and not when it should, must not keep this one busy. */
        const double early = began + LOOK_EVERY - fm_clock_now();
        if (stamp < least && early > 0 && !is_here(office, box) &&
            patience_with(office, box.writer) > 0) {
            FM_TRY(pause_for(office, early, error));
            office->patience -= early;
        }
    } while (stamp < least && patience_with(office, box.writer) > 0);

    if (stamp < least && box.writer != office->fittings.terms.party)
        fm_contacts_miss(contacts, box.writer, FM_BEHIND);
    return FM_OK;
}

static fm_status try_fetch(size_t *stamp, fm_buffer *room, fm_office *office, fm_box box,
                           size_t least, fm_error *error)
{
    /* A node is asked for its stamp in any case, as that is the try that can be quick. */
    if (least > 0 || !fm_fittings_is_shard(&office->fittings, box.office))
        FM_TRY(await_letter(office, box, least, error));
    return collect(stamp, room, office, box, error);
}

static fm_status fetch_letter(void *context, fm_letter *letter, fm_buffer *room, fm_box box,
                              size_t least, fm_error *error)
{
    fm_office *office = context;
    FM_ASSERT(fm_fittings_has_box(&office->fittings, box));
    const double until = fm_clock_now() + office->patience;

    for (;;) {
        const fm_status status = try_fetch(&letter->stamp, room, office, box, least, error);
        letter->contents = fm_buffer_bytes(room);
        if (status != FM_FAILED || is_here(office, box))
            return status;

        if (fm_fittings_is_shard(&office->fittings, box.office)) {
            FM_TRY(back_off(office, box.office, INFINITY, error));
            continue;
        }

        office->patience = until - fm_clock_now();
        if (patience_with(office, box.office) == 0) {
            fm_contacts_miss(office->fittings.contacts, box.office, FM_SILENT);
            *letter = (fm_letter){0};
            return FM_OK;
        }
        FM_TRY(back_off(office, box.office, office->patience, error));
        office->patience = until - fm_clock_now();
    }
}

fm_post fm_office_post(fm_office *office, const atomic_bool *stop)
{
    office->stop = stop;
    office->patience = office->fittings.terms.patience;
    return (fm_post){send_letter, fetch_letter, office, .may_lag = true};
}

fm_status fm_office_look(size_t *stamp, fm_buffer *room, fm_office *office, fm_look look,
                         fm_error *error)
{
    FM_ASSERT(fm_fittings_has_box(&office->fittings, look.box));
    if (*office->stop)
        return FM_STOP(error);
    if (is_here(office, look.box))
        return room ? collect(stamp, room, office, look.box, error)
                    : fm_boxes_stamp(stamp, office->fittings.boxes, look.box, error);

    const fm_call call = {room ? FM_MESSAGE_COLLECT : FM_MESSAGE_AWAIT,
                          {look.box, look.least, .hold = look.hold},
                          .room = room,
                          .timeout = look.hold + quick_try(office),
                          .stop = office->stop};
    const fm_status status = fm_links_call(stamp, office->links, &call, error);
    if (status == FM_OK)
        fm_contacts_hear(office->fittings.contacts, look.box.writer, *stamp);
    else
        *stamp = 0;
    return status == FM_FAILED ? FM_OK : status;
}

bool fm_office_has_missed(const fm_office *office, size_t party)
{
    return fm_contacts_has_lapsed(office->fittings.contacts, party);
}

fm_status fm_office_await_reader(fm_office *office, size_t reader, size_t least, fm_error *error)
{
    while (fm_contacts_collected(office->fittings.contacts, reader) < least &&
           patience_with(office, reader) > 0) {
        const double began = fm_clock_now();
        FM_TRY(pause_for(office, office->patience, error));
        office->patience -= fm_clock_now() - began;
    }
    return FM_OK;
}
