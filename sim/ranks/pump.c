#include "sim/ranks/pump.h"

typedef struct envelope {
    uint64_t kind;
    uint64_t call;
    uint64_t size;
} envelope;

typedef struct outgoing {
    struct outgoing *next;
    fm_packet *packet;
    envelope envelope;
    size_t left; /* the first so many transfers are not known to be done */
    fm_pending transfers[];
} outgoing;

typedef struct incoming {
    bool is_under_way;
    size_t from;
    fm_pending transfer;
    envelope envelope;
    fm_packet *packet; /* NULL until the envelope is in */
    size_t asked;      /* bytes of its body */
} incoming;

struct fm_pump {
    fm_fabric fabric;
    outgoing *outgoing;
    incoming incoming;
};

fm_status fm_pump_create(fm_pump **out, fm_fabric fabric, fm_error *error)
{
    FM_ASSERT(fabric.largest_transfer >= sizeof(envelope));
    FM_TRY(FM_NEW(*out, 1, error));
    (*out)->fabric = fabric;
    return FM_OK;
}

static void retire(outgoing **link)
{
    outgoing *sent = *link;
    *link = sent->next;
    fm_packet_destroy(sent->packet);
    fm_free(sent);
}

void fm_pump_destroy(fm_pump *pump)
{
    if (!pump)
        return;

    while (pump->outgoing)
        retire(&pump->outgoing);
    fm_packet_destroy(pump->incoming.packet);
    fm_free(pump);
}

fm_status fm_pump_send(fm_pump *pump, size_t to, fm_packet *packet, fm_error *error)
{
    const fm_fabric *fabric = &pump->fabric;
    const size_t size = packet->body.size;
    const size_t step = fabric->largest_transfer;

    const size_t transfers = 1 + fm_divide_up(size, step);
    outgoing *out = fm_alloc(1, sizeof *out + transfers * sizeof *out->transfers, error);
    if (!out)
        return FM_FAILED;
    out->packet = fm_packet_share(packet);
    out->envelope = (envelope){packet->kind, packet->call, size};
    out->next = pump->outgoing;
    pump->outgoing = out;

    out->transfers[out->left++] =
        fabric->send(fabric->context, to, &out->envelope, sizeof out->envelope);
    for (size_t sent = 0; sent < size; sent += step)
        out->transfers[out->left++] = fabric->send(
            fabric->context, to, (const char *)packet->body.data + sent, fm_min(size - sent, step));
    return FM_OK;
}

static void retire_what_is_sent(fm_pump *pump)
{
    const fm_fabric *fabric = &pump->fabric;
    for (outgoing **link = &pump->outgoing; *link;) {
        outgoing *out = *link;
        while (out->left > 0 && fabric->is_done(fabric->context, out->transfers[out->left - 1]))
            out->left--;

        if (out->left == 0)
            retire(link);
        else
            link = &out->next;
    }
}

static fm_status open_envelope(incoming *in, fm_error *error)
{
    if (in->envelope.kind > FM_PACKET_ANSWER)
        return FM_REFUSE(error, "rank %zu is another program; start the same on all", in->from);

    FM_TRY(fm_packet_create(&in->packet, (fm_packet_kind)in->envelope.kind, error));
    in->packet->from = in->from;
    in->packet->call = in->envelope.call;
    return fm_buffer_resize(&in->packet->body, in->envelope.size, error);
}

fm_status fm_pump_turn(fm_packet **packet, fm_pump *pump, fm_error *error)
{
    const fm_fabric *fabric = &pump->fabric;
    incoming *in = &pump->incoming;
    *packet = NULL;
    retire_what_is_sent(pump);

    if (!in->is_under_way && fabric->probe(fabric->context, &in->from)) {
        in->is_under_way = true;
        in->transfer =
            fabric->receive(fabric->context, in->from, &in->envelope, sizeof in->envelope);
    }

    while (in->is_under_way && fabric->is_done(fabric->context, in->transfer)) {
        if (!in->packet)
            FM_TRY(open_envelope(in, error));

        const size_t size = fm_min(in->envelope.size - in->asked, fabric->largest_transfer);
        if (size == 0) {
            *packet = in->packet;
            *in = (incoming){0};
            break;
        }
        in->transfer = fabric->receive(fabric->context, in->from,
                                       (char *)in->packet->body.data + in->asked, size);
        in->asked += size;
    }
    return FM_OK;
}

bool fm_pump_is_idle(const fm_pump *pump)
{
    return !pump->outgoing && !pump->incoming.is_under_way;
}
