#include "base/random.h"
#include "protocol/message.h"
#include "tests/support/check.h"

#include <string.h>

static const fm_message UPDATE = {
    .type = FM_MESSAGE_UPDATE,
    .key = {.run = 1, .round = 0x0302, .exchange = 4, .basis = 14},
    .task = 5,
    .from = 6,
    .to = 7,
    .served = {8, 9},
    .token = 15,
    .rate = 0.5,
    .bytes_peer = 24,
    .scores_meme = true,
    .scores = {1,
               {{FM_MEME, FM_HOLDOUT, .loss = 2, .accuracy = 1, .samples = 10, .auc = NAN,
                 .ndcg = NAN}}},
    .fault = {.tensor = "w", .reason = "no"},
    .whole = {20, 21},
    .offset = 17,
    .have = {22, 23},
    .payload = {"xyz", 3},
};

static const char GOLDEN[] = "FMEM\1\0\0\0"                       /* version */
                             "\2\1"                               /* type, flags */
                             "\1\0\0\0\0\0\0\0"                   /* run */
                             "\2\3\0\0\4\0\0\0"                   /* round, exchange */
                             "\16\0\0\0\0\0\0\0"                  /* basis */
                             "\5\0\0\0\6\0\0\0\7\0\0\0"           /* task, from, to */
                             "\10\0\0\0\11\0\0\0"                 /* served */
                             "\17\0\0\0\0\0\0\0"                  /* token */
                             "\0\0\0\0\0\0\xe0\x3f"               /* rate */
                             "\30\0\0\0\0\0\0\0"                  /* bytes by post */
                             "\1\2\1"                             /* one score: model, split */
                             "\0\0\0\0\0\0\0\x40"                 /* loss */
                             "\0\0\0\0\0\0\xf0\x3f"               /* accuracy */
                             "\12\0\0\0"                          /* samples */
                             "\1\0\0\0w\2\0\0\0no"                /* tensor, reason */
                             "\24\0\0\0\0\0\0\0\25\0\0\0\0\0\0\0" /* whole */
                             "\21\0\0\0\0\0\0\0"                  /* offset */
                             "\26\0\0\0\0\0\0\0\27\0\0\0\0\0\0\0" /* have */
                             "\3\0\0\0\0\0\0\0"                   /* payload size */
                             "xyz";

static const size_t GOLDEN_SIZE = sizeof GOLDEN - 1;

static void encode(fm_buffer *wire, const fm_message *message)
{
    assert_ok(fm_message_encode_head(wire, message, &check_error));
    fm_buffer_append(wire, message->payload.data, message->payload.size);
    assert_int_equal(wire->size, fm_message_size(message));
}

static fm_status decode_changed(size_t at, uint8_t value)
{
    uint8_t wire[sizeof GOLDEN];
    memcpy(wire, GOLDEN, sizeof wire);
    wire[at] = value;

    fm_message message;
    return fm_message_decode(&message, (fm_bytes){wire, GOLDEN_SIZE}, &check_error);
}

TEST(the_layout_is_fixed)
{
    FM_OWNED(fm_buffer) wire = {0};
    encode(&wire, &UPDATE);
    assert_int_equal(wire.size, GOLDEN_SIZE);
    assert_memory_equal(wire.data, GOLDEN, GOLDEN_SIZE);
}

TEST(every_type_comes_back_as_it_went_with_its_payload_aligned)
{
    for (fm_message_type type = FM_MESSAGE_POLL; type <= FM_MESSAGE_STALE; type++) {
        fm_message sent = UPDATE;
        sent.type = type;
        sent.scores_meme = type % 2;
        fm_scores_add(&sent.scores, plain_score(FM_LOCAL, FM_TRAIN, NAN, NAN, 0));
        fm_reject(&sent.fault, "w", "%*s", (int)type * 15, "");

        FM_OWNED(fm_buffer) wire = {0};
        FM_OWNED(fm_buffer) again = {0};
        fm_message received;
        encode(&wire, &sent);
        assert_ok(fm_message_decode(&received, fm_buffer_bytes(&wire), &check_error));
        encode(&again, &received);

        assert_int_equal(again.size, wire.size);
        assert_memory_equal(again.data, wire.data, wire.size);
        assert_int_equal((uintptr_t)received.payload.data % 8, 0);
    }
}

TEST(a_message_of_any_other_length_is_refused)
{
    fm_message message;
    for (size_t size = 0; size <= GOLDEN_SIZE + 1; size++)
        if (size != GOLDEN_SIZE)
            assert_refused(fm_message_decode(&message, (fm_bytes){GOLDEN, size}, &check_error),
                           size < 8 ? "not a fedmeme message" : "malformed");
}

TEST(another_version_is_refused_by_number)
{
    assert_refused(decode_changed(4, 42), "version 42 came to a peer of version 1");
    assert_refused(decode_changed(0, 'G'), "not a fedmeme message");
}

TEST(an_unknown_type_flag_model_or_split_is_refused)
{
    assert_refused(decode_changed(8, 0), "malformed");
    assert_refused(decode_changed(8, FM_MESSAGE_LETTER + 1), "malformed");
    assert_refused(decode_changed(9, 2), "malformed");
    assert_refused(decode_changed(79, FM_ROLES), "malformed");
    assert_refused(decode_changed(80, FM_SPLITS), "malformed");
}

TEST(a_piece_lies_within_its_whole)
{
    assert_ok(decode_changed(128, 17));
    assert_refused(decode_changed(128, 18), "malformed");
    assert_refused(decode_changed(135, 255), "malformed");
    assert_refused(decode_changed(112, 0), "malformed");
}

TEST(a_peers_words_come_out_printable)
{
    fm_message message = UPDATE;
    fm_reject(&message.fault, "a\nb", "\033[2J\xff");

    FM_OWNED(fm_buffer) wire = {0};
    encode(&wire, &message);
    assert_ok(fm_message_decode(&message, fm_buffer_bytes(&wire), &check_error));
    assert_string_equal(message.fault.tensor, "a?b");
    assert_string_equal(message.fault.reason, "?[2J?");
}

TEST(a_model_cannot_be_scored_twice_on_one_split)
{
    fm_message message = UPDATE;
    message.scores.items[message.scores.count++] = message.scores.items[0];

    FM_OWNED(fm_buffer) wire = {0};
    encode(&wire, &message);
    assert_refused(fm_message_decode(&message, fm_buffer_bytes(&wire), &check_error), "malformed");
}

TEST(a_mutated_message_is_refused_or_stays_within_its_bytes)
{
    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    size_t refused = 0;

    for (int trial = 0; trial < 20000; trial++) {
        uint8_t wire[sizeof GOLDEN - 1];
        memcpy(wire, GOLDEN, sizeof wire);
        for (size_t left = 1 + fm_random_below(&random, 3); left > 0; left--)
            wire[fm_random_below(&random, sizeof wire)] = (uint8_t)fm_random_bits(&random);

        fm_message message;
        if (fm_message_decode(&message, (fm_bytes){wire, sizeof wire}, &check_error) != FM_OK) {
            refused++;
            continue;
        }
        assert_int_equal(fm_message_size(&message), sizeof wire);
        assert_ptr_equal((const uint8_t *)message.payload.data + message.payload.size,
                         wire + sizeof wire);
    }
    assert_in_range(refused, 1000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_fixed),
        cmocka_unit_test(a_piece_lies_within_its_whole),
        cmocka_unit_test(a_peers_words_come_out_printable),
        cmocka_unit_test(every_type_comes_back_as_it_went_with_its_payload_aligned),
        cmocka_unit_test(a_message_of_any_other_length_is_refused),
        cmocka_unit_test(another_version_is_refused_by_number),
        cmocka_unit_test(an_unknown_type_flag_model_or_split_is_refused),
        cmocka_unit_test(a_model_cannot_be_scored_twice_on_one_split),
        cmocka_unit_test(a_mutated_message_is_refused_or_stays_within_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
