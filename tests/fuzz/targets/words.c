/* Short texts: addresses and names, and the lists of peers, edges and devices. */
#include "algorithms/routes/edges.h"
#include "base/shape.h"
#include "peer/list.h"
#include "sim/trace.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/certs.h"

#include <string.h>

static void open_addresses(void)
{
    sow_text("tcp://127.0.0.1:7000" AND "alice:4f2e09c1d37a55b8" AND "tcp://localhost:1");
    sow_text("tls+tcp://[::1]:7000-7010" AND "ward-3" AND "tls+tcp://hub.example:7700");
    sow_text("tcp://*:7" AND "a" AND "tcp://[fe80::1]:9");
    sow_text("ipc:///run/a.sock" AND "1x28x28" AND "ipc://b");
    sow_text("inproc://aggregator" AND "784" AND "localhost:80");
}

static void check_url(fm_url url)
{
    fm_url again;
    assert_ok(fm_url_parse(&again, fm_url_format(&url).text, &check_error));
    require(again.scheme == url.scheme && again.first_port == url.first_port);
    assert_string_equal(again.place, url.place);

    if (went_well(fm_url_secure(&url, false, false, &check_error)))
        require(!fm_url_has_port(&url) || fm_url_is_loopback(&url));
}

/* Nothing is dialled or looked up. */
static bool take_addresses(fm_bytes input)
{
    FM_OWNED(fm_buffer) first = {0};
    FM_OWNED(fm_buffer) second = {0};
    FM_OWNED(fm_buffer) third = {0};
    const char *text = fuzz_text(&first, &input);
    const char *name = fuzz_text(&second, &input);
    const char *source = fuzz_text(&third, &input);

    fm_identity identity;
    fm_shape shape;
    fm_address address;
    fm_url url = {.scheme = FM_SCHEME_TCP};
    if (went_well(fm_identity_parse(&identity, name, &check_error)))
        assert_ok(fm_name_check(identity.name, &check_error));
    if (went_well(fm_shape_parse(&shape, name, &check_error)))
        require(fm_shape_size(shape) > 0);
    if (went_well(fm_url_parse_address(&url, source, &check_error)))
        check_url(url);
    went_well(fm_address_take(&address, name, text, source, &check_error));

    if (!went_well(fm_url_parse(&url, text, &check_error)))
        return false;
    check_url(url);
    return true;
}

const fuzz_target fuzz_addresses = {"addresses", open_addresses, .take = take_addresses};

enum {
    NODES = 3
};

static void open_lists(void)
{
    make_authority("ca");
    issue_node("ca", "ward-3");
    sow_text("node,time,online,speed,bandwidth,uplink,latency,dropout\n"
             "1,0,1,2.5,10,1,0.1,0\n1,30,0,,,,,\n3,5,1,1e-3,0,0,2,0.5\n");
    sow_text("node;speed;\n2;1,5;\n3;7;\n");
    sow_text("from,to\n1,2\n2 3 # a comment\n\n3;1\r\n");
    sow_text("tcp://127.0.0.1:7701\n# a comment\n\ntcp://[::1]:7702 b\nipc:///run/c\n");
    sow_text("tls+tcp://ward-3.example:7701 ward-3\ntls+tcp://ward-4.example:7701 ward-4 # c\n");
}

static bool reads_as_trace(const char *path)
{
    FM_OWNED(fm_trace) *trace = NULL;
    if (!went_well(fm_trace_create(&trace, path, NODES, &check_error)))
        return false;

    for (size_t node = 1; node <= NODES; node++) {
        for (double time = 0; isfinite(time);) {
            const double until = fm_trace_at(trace, node, time).until;
            require(until > time);
            time = until;
        }
    }
    return true;
}

static bool reads_as_edges(const char *path)
{
    FM_OWNED(fm_arena) arena = {0};
    FM_OWNED(json_t) *value = json_string(path);
    const fm_option option = {.type = &fm_type_edges};
    fm_reading reading = {.arena = &arena, .error = &check_error};
    fm_list edges = {0};
    if (!went_well(fm_type_edges.read(&option, &reading, value, &edges)))
        return false;

    for (size_t i = 0; i < edges.count; i++) {
        const fm_edge edge = ((const fm_edge *)edges.items)[i];
        require(edge.from > 0 && edge.to > 0 && edge.from != edge.to);
    }
    return true;
}

static bool reads_as_peers(const char *path, fm_security security)
{
    FM_OWNED(fm_buffer) addresses = {0};
    return went_well(fm_peer_list_read(&addresses, path, security, &check_error));
}

static bool take_lists(fm_bytes input)
{
    fuzz_file("list", &input);
    const bool readings[] = {
        reads_as_trace("list"),
        reads_as_edges("list"),
        reads_as_peers("list", (fm_security){0}),
        reads_as_peers("list", (fm_security){.certs = "ca/ward-3"}),
    };
    return memchr(readings, true, sizeof readings) != NULL;
}

const fuzz_target fuzz_lists = {"lists", open_lists, .take = take_lists};
