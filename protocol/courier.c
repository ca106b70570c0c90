#include "protocol/courier.h"

#include "base/hash.h"
#include "base/text.h"

static const char *whom_of(const fm_courier *courier)
{
    return courier->whom ? courier->whom : "the aggregator";
}

static void send_piece(fm_courier *courier, fm_extent have)
{
    courier->next =
        fm_piece_of(&courier->request, courier->fingerprint, have, courier->piece_bytes);
}

/* A request in pieces opens with an empty one, so that little is wasted if it is not wanted. */
static void knock(fm_courier *courier)
{
    send_piece(courier, (fm_extent){0});
    if (fm_is_piece(&courier->next))
        courier->next.payload.size = 0;
    courier->next.have = courier->assembly.have;
}

static void adopt(fm_courier *courier, fm_message request)
{
    courier->request = request;
    courier->request.served = courier->badge.served;
    courier->request.key.run = courier->badge.run;
    courier->request.token = courier->badge.token;
}

fm_status fm_courier_begin(fm_courier *courier, const fm_message *request, fm_error *error)
{
    adopt(courier, *request);
    courier->assembly.have = (fm_extent){0};
    if (request->payload.size > courier->piece_bytes)
        FM_TRY(fm_fingerprint(&courier->fingerprint, request->payload, error));

    knock(courier);
    return FM_OK;
}

static fm_status take_payload(fm_courier_step *step, fm_courier *courier, fm_message *answer,
                              fm_error *error)
{
    const size_t size = fm_max(answer->whole.size, answer->payload.size);
    if (size > courier->largest_answer)
        return FM_REFUSE(error, "%s sends %s, where the limit is %s", whom_of(courier),
                         fm_text_bytes(size).text, fm_text_bytes(courier->largest_answer).text);

    if (fm_is_piece(answer))
        FM_TRY_IN(fm_assembly_add(&courier->assembly, answer, error), error, "what %s sent",
                  whom_of(courier));
    if (!fm_is_piece(answer)) {
        *step = FM_ANSWERED;
        return FM_OK;
    }

    /* An update that is answered by a task has been dealt with. */
    if (courier->request.type == FM_MESSAGE_UPDATE)
        adopt(courier, (fm_message){.type = FM_MESSAGE_POLL});
    knock(courier);
    return FM_OK;
}

fm_status fm_courier_take(fm_courier_step *step, fm_courier *courier, fm_message *answer,
                          fm_error *error)
{
    *step = FM_SEND_NEXT;
    switch (answer->type) {
    case FM_MESSAGE_REFUSAL:
        return FM_REFUSE(error, "%s refuses: %s", whom_of(courier), answer->fault.reason);
    case FM_MESSAGE_MORE:
        send_piece(courier, answer->have);
        return FM_OK;
    case FM_MESSAGE_BUSY:
        *step = FM_SEND_LATER;
        knock(courier);
        return FM_OK;
    default:
        return take_payload(step, courier, answer, error);
    }
}

void fm_courier_cleanup(fm_courier *courier)
{
    fm_assembly_cleanup(&courier->assembly);
}
