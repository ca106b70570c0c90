#include "protocol/messenger.h"

#include "base/clock.h"
#include "base/text.h"

fm_status fm_messenger_open(fm_messenger *messenger, fm_error *error)
{
    fm_link *link = NULL;
    FM_TRY(fm_link_create(&link, &messenger->options, error));

    fm_link_destroy(messenger->link);
    messenger->link = link;
    return FM_OK;
}

void fm_messenger_cleanup(fm_messenger *messenger)
{
    fm_parcel_cleanup(&messenger->parcel);
    fm_link_destroy(messenger->link);
    fm_courier_cleanup(&messenger->courier);
}

static fm_status back_off(const fm_messenger *messenger, double since, fm_error *error)
{
    const double pause = fm_clock_back_off(fm_clock_now() - since);
    return fm_clock_sleep(pause, messenger->options.stop, error);
}

static fm_status try_once(fm_messenger *messenger, fm_error *error)
{
    return fm_link_call(messenger->link, &messenger->parcel, &messenger->courier.next, error);
}

/* `error` comes with the last failure. */
static fm_status try_again(fm_messenger *messenger, double since, size_t most_tries,
                           fm_error *error)
{
    fm_status status = FM_FAILED;
    for (size_t tries = 0; status == FM_FAILED && tries < most_tries; tries++) {
        if (fm_clock_now() - since >= messenger->patience)
            break;
        FM_TRY(back_off(messenger, since, error));
        status = try_once(messenger, error);
    }
    return status;
}

/* The first of a node's messengers to be cut off says so, and the last to get through. */
static fm_status sit_out(fm_messenger *messenger, double since, fm_error *error)
{
    atomic_size_t *cut_off = messenger->cut_off;
    messenger->outages++;
    if (cut_off && (*cut_off)++ == 0)
        fm_log_write(messenger->log, FM_WARNING, "outage", NULL, "%s (trying on)", error->message);

    const fm_status status = try_again(messenger, since, SIZE_MAX, error);
    if (cut_off && --*cut_off == 0 && status == FM_OK)
        fm_log_write(messenger->log, FM_INFO, "reached", NULL, "%s answers, after %s",
                     messenger->options.url, fm_text_seconds(fm_clock_now() - since).text);
    return status;
}

static fm_status call(fm_messenger *messenger, fm_error *error)
{
    fm_status status = try_once(messenger, error);
    const double since = fm_clock_now();

    /* One failure is only a connection that has broken. */
    if (status == FM_FAILED)
        status = try_again(messenger, since, 1, error);
    if (status == FM_FAILED)
        status = sit_out(messenger, since, error);
    if (status == FM_FAILED)
        fm_error_prefix(error, "gave up after %s", fm_text_seconds(messenger->patience).text);
    return status;
}

/* An update may have to queue for as long as its round lasts, and the aggregator ends that. */
static bool has_waited_enough(const fm_messenger *messenger, double since)
{
    return messenger->courier.next.type != FM_MESSAGE_UPDATE &&
           fm_clock_now() - since >= messenger->patience;
}

static bool are_alike(const fm_message *a, const fm_message *b)
{
    return a->type == b->type && a->offset == b->offset && a->payload.size == b->payload.size &&
           a->have.size == b->have.size;
}

fm_status fm_messenger_ask(fm_message *answer, fm_messenger *messenger, const fm_message *request,
                           fm_error *error)
{
    FM_TRY(fm_courier_begin(&messenger->courier, request, error));

    for (double welcome = fm_clock_now();;) {
        const fm_message sent = messenger->courier.next;
        fm_courier_step step;
        FM_TRY(call(messenger, error));
        FM_TRY_IN(fm_message_decode(answer, messenger->parcel.bytes, error), error, "%s",
                  messenger->options.url);
        FM_TRY(fm_courier_take(&step, &messenger->courier, answer, error));

        if (step == FM_ANSWERED)
            return FM_OK;
        if (step == FM_SEND_NEXT && !are_alike(&sent, &messenger->courier.next))
            welcome = fm_clock_now();
        else if (has_waited_enough(messenger, welcome))
            return FM_FAIL(error, "gave up after %s: %s", fm_text_seconds(messenger->patience).text,
                           step == FM_SEND_LATER ? answer->fault.reason
                                                 : "the aggregator's answers lead nowhere");
        else
            FM_TRY(back_off(messenger, welcome, error));
    }
}
