#include "protocol/messenger.h"

#include "base/clock.h"
#include "base/text.h"

static const double SHORTEST_PAUSE = 0.02;
static const double LONGEST_PAUSE = 3;

fm_status fm_messenger_open(fm_messenger *messenger, fm_error *error)
{
    return fm_link_create(&messenger->link, &messenger->options, error);
}

void fm_messenger_cleanup(fm_messenger *messenger)
{
    fm_parcel_cleanup(&messenger->parcel);
    fm_link_destroy(messenger->link);
    fm_courier_cleanup(&messenger->courier);
}

/* Pauses grow with the wait so far, and so never add more than a quarter to it. */
static fm_status back_off(const fm_messenger *messenger, double since, fm_error *error)
{
    const double pause = fmin(fmax((fm_clock_now() - since) / 4, SHORTEST_PAUSE), LONGEST_PAUSE);
    return fm_clock_sleep(pause, messenger->options.stop, error);
}

static fm_status call(fm_messenger *messenger, fm_error *error)
{
    const char *url = messenger->options.url;
    double since = 0;

    for (size_t tries = 0;; tries++) {
        const fm_status status =
            fm_link_call(messenger->link, &messenger->parcel, &messenger->courier.next, error);
        if (status == FM_OK && tries > 1)
            fm_log_write(messenger->log, FM_INFO, "reached", NULL, "%s answers, after %s", url,
                         fm_text_seconds(fm_clock_now() - since).text);
        if (status != FM_FAILED)
            return status;

        /* One failure is only a connection that has broken. */
        if (tries == 0)
            since = fm_clock_now();
        if (tries == 1)
            fm_log_write(messenger->log, FM_WARNING, "outage", NULL, "%s; trying on",
                         error->message);

        if (fm_clock_now() - since >= messenger->patience) {
            fm_error_prefix(error, "gave up after %s", fm_text_seconds(messenger->patience).text);
            return status;
        }
        FM_TRY(back_off(messenger, since, error));
    }
}

fm_status fm_messenger_ask(fm_message *answer, fm_messenger *messenger, const fm_message *request,
                           fm_error *error)
{
    FM_TRY(fm_courier_begin(&messenger->courier, request, error));

    for (double welcome = fm_clock_now();;) {
        fm_courier_step step;
        FM_TRY(call(messenger, error));
        FM_TRY_IN(fm_message_decode(answer, messenger->parcel.bytes, error), error, "%s",
                  messenger->options.url);
        FM_TRY(fm_courier_take(&step, &messenger->courier, answer, error));

        if (step == FM_ANSWERED)
            return FM_OK;
        if (step == FM_SEND_NEXT)
            welcome = fm_clock_now();
        else if (fm_clock_now() - welcome >= messenger->patience)
            return FM_FAIL(error, "gave up after %s: %s", fm_text_seconds(messenger->patience).text,
                           answer->fault.reason);
        else
            FM_TRY(back_off(messenger, welcome, error));
    }
}
