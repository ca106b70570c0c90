/* Messages, a part for each: as an aggregator takes them, and as a node does. */
#include "protocol/courier.h"
#include "tests/aggregator/door.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum {
    PIECE_BYTES = 16,
    MOST_MESSAGES = 16,
};

static const char WORDS[] = "forty bytes, which go in three pieces...";

static void seed_message(fm_message message)
{
    FM_OWNED(fm_buffer) wire = {0};
    assert_ok(fm_message_append(&wire, &message, &check_error));
    seed_bytes(fm_buffer_bytes(&wire));
    seed_text(AND);
}

static void seed_in_pieces(fm_message message, size_t most)
{
    uint64_t fingerprint;
    assert_ok(fm_fingerprint(&fingerprint, message.payload, &check_error));
    for (size_t at = 0; at < message.payload.size; at += most)
        seed_message(fm_piece_of(&message, fingerprint, (fm_extent){at, fingerprint}, most));
}

static void open_answers(void)
{
    seed_message((fm_message){FM_MESSAGE_MORE, .have = {PIECE_BYTES, 1}});
    seed_message((fm_message){FM_MESSAGE_BUSY, .fault.reason = "later"});
    seed_message((fm_message){FM_MESSAGE_WAIT,
                              .scores = {1, {plain_score(FM_LOCAL, FM_HOLDOUT, 1, 0.5, 8)}}});
    sow();
    seed_in_pieces((fm_message){FM_MESSAGE_TASK, .payload = {WORDS, strlen(WORDS)}}, PIECE_BYTES);
    sow();
}

/* What is read can be written again, and is safe to show. */
static void check_message(const fm_message *message, size_t size)
{
    FM_OWNED(fm_buffer) wire = {0};
    assert_ok(fm_message_append(&wire, message, &check_error));
    require(wire.size == fm_message_size(message) && wire.size <= size);
    for (const char *at = message->fault.reason; *at; at++)
        require(*at >= ' ' && *at <= '~');
}

static bool take_answers(fm_bytes input)
{
    FM_OWNED(fm_courier) courier = {.piece_bytes = PIECE_BYTES, .largest_answer = 1000};
    const fm_message request = {FM_MESSAGE_UPDATE, .payload = {WORDS, strlen(WORDS)}};
    assert_ok(fm_courier_begin(&courier, &request, &check_error));

    for (fm_courier_step step = FM_SEND_NEXT; step != FM_ANSWERED;) {
        const fm_bytes part = fuzz_part(&input);
        FM_OWNED_MEMORY void *wire = fuzz_copy(part);
        fm_message answer;
        if (!went_well(fm_message_decode(&answer, (fm_bytes){wire, part.size}, &check_error)))
            return false;
        check_message(&answer, part.size);

        if (!went_well(fm_courier_take(&step, &courier, &answer, &check_error)))
            return false;
        check_message(&courier.next, SIZE_MAX);
        require(answer.payload.size <= courier.largest_answer);
    }
    return true;
}

const fuzz_target fuzz_answers = {"answers", open_answers, .take = take_answers};

/* The first byte chooses among these. */
static const struct {
    const char *settings;
    bool has_begun;
} runs[] = {
    {"nodes=2 algorithm=fedavg data.limit=8", true},
    {"nodes=2 data.limit=8", false},
    {"nodes=2 algorithm=fedavg data.limit=8 route=servers", false},
};

static void open_door(door *d, size_t run)
{
    (runs[run].has_begun ? door_begin : door_open)(d, runs[run].settings);
}

static void seed_join(size_t node, const char *form)
{
    seed_message(
        (fm_message){FM_MESSAGE_JOIN, .to = node, .token = node, .payload = {form, strlen(form)}});
}

static void sow_round(void)
{
    FM_OWNED(door) d = {0};
    open_door(&d, 0);
    seed_text("0");
    for (size_t node = 1; node <= 2; node++) {
        seed_message(door_request(&d, FM_MESSAGE_POLL, node));
        fm_message update = rig_perform(&d.rig, rig_take(&d.rig, node));
        update.served = (fm_node_range){node, 1};
        update.token = node;
        seed_in_pieces(update, node == 1 ? DOOR_PIECE_BYTES : update.payload.size);
    }
    seed_message(door_request(&d, FM_MESSAGE_HEARTBEAT, 1));
    seed_message(door_request(&d, FM_MESSAGE_LEAVE, 2));
    sow();
}

#define ROWS                                                                                     \
    "\"data\":{\"input\":\"1x8x8\",\"pixels\":true,\"classes\":[\"0\",\"1\"],\"train_rows\":24," \
    "\"test_rows\":0}"

static void open_requests(void)
{
    require(sandbox_leave(NULL) == 0 && rig_enter(NULL) == 0);
    sow_round();

    seed_text("1");
    seed_message((fm_message){.type = FM_MESSAGE_HELLO});
    seed_join(1, "{\"name\":\"a\"," ROWS "}");
    seed_join(2, "{\"name\":\"b\"," ROWS "}");
    seed_message((fm_message){FM_MESSAGE_POLL, .served = {1, 1}, .token = 1});
    sow();

    seed_text("2");
    seed_join(1, "{\"name\":\"a\",\"url\":\"\"," ROWS "}");
    seed_join(3, "{\"name\":\"s\",\"url\":\"tcp://*:7\",\"shard\":{\"round\":0,\"lodger\":1}}");
    seed_message((fm_message){FM_MESSAGE_LOOK_UP, .to = 3, .served = {1, 1}, .token = 1});
    sow();
}

/* The stamp is a hash, which no mutation would find. */
static bool send_request(door *d, fm_bytes part)
{
    FM_OWNED_MEMORY void *wire = fuzz_copy(part);
    const fm_bytes exact = {wire, part.size};
    fm_message request;
    if (went_well(fm_message_decode(&request, exact, &check_error))) {
        request.key.run = d->reception.stamp;
        assert_ok(door_send(d, request));
    } else {
        assert_ok(fm_switchboard_take(&d->board, &d->caller, exact, d->now, &check_error));
    }
    fm_message answer;
    if (went_well(fm_message_decode(&answer, fm_buffer_bytes(&d->wire), &check_error)) &&
        answer.type == FM_MESSAGE_REFUSAL)
        went_well(FM_REFUSE(&check_error, "%s", answer.fault.reason));
    door_dispatch(d);

    const fm_round_report *report;
    return !d->board.aggregator ||
           went_well(fm_aggregator_advance(&report, d->board.aggregator, 0, &check_error));
}

static bool take_requests(fm_bytes input)
{
    fm_reader reader = {.rest = input};
    FM_OWNED(door) d = {.caller.address = "127.0.0.1:40312"};
    open_door(&d, fm_get_u8(&reader) % FM_COUNT(runs));

    for (size_t i = 0; i < MOST_MESSAGES && reader.rest.size > 0; i++) {
        if (!send_request(&d, fuzz_part(&reader.rest)))
            return false;
        d.now += DOOR_LEASE / 8.0;
    }
    if (fm_agreement_is_open(d.reception.data))
        went_well(fm_agreement_settle(d.reception.data, &d.reception.registry,
                                      &d.rig.experiment->data, &check_error));
    return d.reception.refusals.total == 0;
}

const fuzz_target fuzz_requests = {"requests", open_requests, .take = take_requests};
