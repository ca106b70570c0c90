#include "tests/sim/faults/network.h"

#include "tests/support/check.h"

#include <string.h>

void packet_cleanup(packet *p)
{
    fm_buffer_cleanup(&p->wire);
}

static size_t count_of(const network *n)
{
    return n->packets.size / sizeof(packet);
}

void network_tick(network *n)
{
    for (size_t node = 1; node <= NODES; node++)
        if (weather_strikes(n->weather, PARTITION, node))
            n->cut_until[node] = weather_outage(n->weather, node);
}

static void launch(network *n, packet p, const fm_message *message)
{
    assert_ok(fm_message_append(&p.wire, message, &check_error));
    fm_buffer_append(&n->packets, &p, sizeof p);
    assert_ok(fm_buffer_check(&n->packets, &check_error));
}

void network_send(network *n, call c, size_t to, const fm_message *message)
{
    weather *w = n->weather;
    if (w->now < n->cut_until[c.node] || weather_strikes(w, LOSS, c.node))
        return;

    packet p = {c, to, w->now + 1, .serial = ++n->sent};
    if (weather_strikes(w, DELAY, c.node))
        p.due = weather_outage(w, c.node);
    launch(n, p, message);

    if (weather_strikes(w, DUPLICATE, c.node)) {
        p.due = weather_outage(w, c.node);
        launch(n, p, message);
    }
}

static void note_order(network *n, const packet *p)
{
    size_t *latest = &n->latest[p->call.node][p->to != 0];
    n->weather->counts[REORDERING] += p->serial < *latest;
    *latest = fm_max(*latest, p->serial);
}

bool network_receive(packet *p, network *n, size_t to)
{
    packet *packets = n->packets.data;
    for (size_t i = 0; i < count_of(n); i++) {
        if (packets[i].to != to || packets[i].due > n->weather->now)
            continue;

        packet_cleanup(p);
        *p = packets[i];
        n->packets.size -= sizeof *p;
        memmove(&packets[i], &packets[i + 1], (count_of(n) - i) * sizeof *p);
        note_order(n, p);
        return true;
    }
    return false;
}

void network_drop(network *n, size_t to)
{
    FM_OWNED(packet) p = {0};
    while (network_receive(&p, n, to))
        continue;
}

void network_cleanup(network *n)
{
    for (size_t i = 0; i < count_of(n); i++)
        packet_cleanup((packet *)n->packets.data + i);
    fm_buffer_cleanup(&n->packets);
}
