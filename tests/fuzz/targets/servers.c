/* The two parsers that only a socket reaches, each on a server that is opened here for it. */
#include "base/hash.h"
#include "node/office/office.h"
#include "node/office/slip.h"
#include "protocol/http.h"
#include "protocol/pieces.h"
#include "tests/fuzz/fuzz.h"
#include "tests/protocol/line.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    NODES = 2,
    SHARD = 3,
    RUN = 77,
};

static fm_office *office;
static fm_link *office_link;

static void seed_slip(fm_message message)
{
    message.key.run = RUN;
    message.served = (fm_node_range){1, 1};

    FM_OWNED(fm_buffer) wire = {0};
    assert_ok(fm_message_append(&wire, &message, &check_error));
    seed_bytes(fm_buffer_bytes(&wire));
    seed_text(AND);
}

static void open_slips(void)
{
    static fm_address nowhere[SHARD];
    static const fm_list addresses = {SHARD, nowhere};
    const fm_office_premises premises = {"inproc://office", .nodes = NODES, .shards = 1};
    const fm_office_terms terms = {
        RUN, SHARD, fm_directory_of_list(&addresses), "letters", 2, 100, .public_slots = 1};
    assert_ok(fm_office_create(&office, &premises, &check_error));
    assert_ok(fm_office_open(office, &terms, &check_error));
    assert_ok(fm_link_create(&office_link, &(fm_link_options){premises.listen, .timeout = PATIENCE},
                             &check_error));

    const fm_slip slip = {{SHARD, 1, 1}, 5, .serial = 1};
    const fm_message letter = fm_slip_message(FM_MESSAGE_LETTER, slip, (fm_bytes){"a letter", 8});
    uint64_t fingerprint;
    assert_ok(fm_fingerprint(&fingerprint, letter.payload, &check_error));
    for (size_t most = 4; most <= 8; most += 4) {
        for (size_t at = 0; at < 8; at += most)
            seed_slip(fm_piece_of(&letter, fingerprint, (fm_extent){at, fingerprint}, most));
        seed_slip(fm_slip_message(FM_MESSAGE_AWAIT, slip, (fm_bytes){0}));
        seed_slip(fm_slip_message(FM_MESSAGE_COLLECT, slip, (fm_bytes){0}));
        sow();
    }
}

/* Every slip gets an answer. The boxes stay from input to input. */
static bool take_slips(fm_bytes input)
{
    while (input.size > 0) {
        const fm_bytes part = fuzz_part(&input);
        FM_OWNED_MEMORY void *wire = fuzz_copy(part);
        fm_message message;
        if (!went_well(fm_message_decode(&message, (fm_bytes){wire, part.size}, &check_error)))
            return false;

        /* That is the time for which it asks to be kept waiting. */
        message.rate = message.rate > 0 ? 0 : message.rate;
        FM_OWNED(fm_parcel) parcel = {0};
        assert_ok(fm_link_call(office_link, &parcel, &message, &check_error));
        assert_ok(fm_message_decode(&message, parcel.bytes, &check_error));
        if (message.type == FM_MESSAGE_REFUSAL)
            return false;
    }
    return true;
}

static void close_slips(void)
{
    fm_link_destroy(office_link);
    fm_office_destroy(office);
}

const fuzz_target fuzz_slips = {"slips", open_slips, take_slips, close_slips};

static fm_http *http;

static void open_pages(void)
{
    assert_ok(fm_http_create_for_browsers(&http, "0", &check_error));
    assert_ok(fm_http_publish(http, "/", "a page", &check_error));
    assert_ok(fm_http_publish(http, "/metrics", "figures", &check_error));

    sow_text("metrics?name=value" AND "localhost:9100");
    sow_text("?a" AND "[::1]:80");
    sow_text("metrics" AND "127.0.0.1");
}

/* nng reads the request. What is left to us is its target and its Host, so only those vary. */
static bool take_pages(fm_bytes input)
{
    FM_OWNED(fm_buffer) first = {0};
    FM_OWNED(fm_buffer) second = {0};
    FM_OWNED(fm_buffer) request = {0};
    const char *target = fuzz_text(&first, &input);
    const char *host = fuzz_text(&second, &input);
    fm_buffer_print(&request, "GET /%.*s HTTP/1.1\r\nHost: %.*s\r\n\r\n",
                    (int)fm_min(strcspn(target, " \r\n"), 1000), target,
                    (int)fm_min(strcspn(host, "\r\n"), 1000), host);

    const int file = raw_connect(fm_http_url(http));
    char status[sizeof "HTTP/1.1 200"] = "";
    raw_send(file, request.data, request.size);
    recv(file, status, sizeof status - 1, MSG_WAITALL);

    /* A connection that lingered would use up the ports. */
    setsockopt(file, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(file);
    return strcmp(status, "HTTP/1.1 200") == 0;
}

static void close_pages(void)
{
    fm_http_destroy(http);
}

const fuzz_target fuzz_pages = {"pages", open_pages, take_pages, close_pages};
