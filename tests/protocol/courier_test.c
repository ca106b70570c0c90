/* Payloads in pieces, and the courier that carries them. */
#include "protocol/courier.h"
#include "tests/support/check.h"

/* The start of the SHA-256 of "abc", from FIPS 180. */
static const uint64_t ABC = 0xba7816bf8f01cfea;

static fm_message abc(fm_message_type type)
{
    return (fm_message){type, .payload = {"abc", 3}};
}

/* Of two bytes at most. */
static fm_message piece_at(fm_message_type type, size_t offset)
{
    const fm_message whole = abc(type);
    return fm_piece_of(&whole, ABC, (fm_extent){offset, ABC}, 2);
}

static void assert_payload(fm_message message, const char *wanted, size_t size)
{
    assert_int_equal(message.payload.size, size);
    assert_memory_equal(message.payload.data, wanted, size);
}

static fm_message added(fm_assembly *assembly, fm_message piece)
{
    assert_ok(fm_assembly_add(assembly, &piece, &check_error));
    return piece;
}

static fm_courier courier_with(fm_message request)
{
    fm_courier courier = {{{4, 1}, 5, 6}, .piece_bytes = 2, .largest_answer = 3};
    assert_ok(fm_courier_begin(&courier, &request, &check_error));
    return courier;
}

static fm_message take(fm_courier *courier, fm_message answer, fm_courier_step wanted)
{
    fm_courier_step step;
    assert_ok(fm_courier_take(&step, courier, &answer, &check_error));
    assert_int_equal(step, wanted);
    return answer;
}

static fm_status try_answer(fm_message answer)
{
    FM_OWNED(fm_courier) courier = courier_with((fm_message){.type = FM_MESSAGE_POLL});
    fm_courier_step step;
    return fm_courier_take(&step, &courier, &answer, &check_error);
}

TEST(a_piece_follows_what_the_receiver_has_or_else_starts_over)
{
    const fm_message whole = abc(FM_MESSAGE_TASK);
    assert_int_equal(fm_piece_of(&whole, ABC, (fm_extent){1, ABC}, 3).whole.size, 0);
    assert_payload(piece_at(FM_MESSAGE_TASK, 0), "ab", 2);
    assert_payload(piece_at(FM_MESSAGE_TASK, 1), "bc", 2);
    assert_payload(piece_at(FM_MESSAGE_TASK, 2), "c", 1);

    assert_payload(piece_at(FM_MESSAGE_TASK, 3), "ab", 2);
    assert_payload(piece_at(FM_MESSAGE_TASK, SIZE_MAX), "ab", 2);
    assert_payload(fm_piece_of(&whole, ABC, (fm_extent){2, ABC + 1}, 2), "ab", 2);
}

TEST(an_assembly_takes_only_the_next_piece)
{
    FM_OWNED(fm_assembly) assembly = {0};
    added(&assembly, piece_at(FM_MESSAGE_TASK, 2));
    assert_int_equal(assembly.have.size, 0);
    added(&assembly, piece_at(FM_MESSAGE_TASK, 0));
    added(&assembly, piece_at(FM_MESSAGE_TASK, 0));
    added(&assembly, piece_at(FM_MESSAGE_TASK, 1));
    assert_int_equal(assembly.have.size, 2);

    const fm_message whole = added(&assembly, piece_at(FM_MESSAGE_TASK, 2));
    assert_false(fm_is_piece(&whole));
    assert_payload(whole, "abc", 3);
    assert_int_equal(added(&assembly, piece_at(FM_MESSAGE_TASK, 2)).whole.size, 3);
}

TEST(a_piece_that_claims_another_size_or_fingerprint_starts_afresh)
{
    const fm_extent others[] = {{4, ABC}, {3, ABC + 1}};
    for (size_t i = 0; i < FM_COUNT(others); i++) {
        FM_OWNED(fm_assembly) assembly = {0};
        added(&assembly, piece_at(FM_MESSAGE_TASK, 0));
        fm_message last = piece_at(FM_MESSAGE_TASK, 2);
        last.whole = others[i];
        added(&assembly, last);
        assert_int_equal(assembly.have.size, 0);
    }
}

TEST(a_large_request_knocks_and_then_sends_what_it_is_asked_for)
{
    FM_OWNED(fm_courier) courier = courier_with(abc(FM_MESSAGE_UPDATE));
    assert_int_equal(courier.next.payload.size, 0);
    assert_int_equal(courier.next.whole.fingerprint, ABC);
    assert_true(courier.next.served.first == 4 && courier.next.key.run == 5 &&
                courier.next.token == 6);

    take(&courier, (fm_message){FM_MESSAGE_MORE, .have = {2, ABC}}, FM_SEND_NEXT);
    assert_payload(courier.next, "c", 1);
    take(&courier, (fm_message){FM_MESSAGE_MORE, .have = {SIZE_MAX, ABC}}, FM_SEND_NEXT);
    assert_payload(courier.next, "ab", 2);
    take(&courier, (fm_message){.type = FM_MESSAGE_BUSY}, FM_SEND_LATER);
    assert_int_equal(courier.next.payload.size, 0);
    take(&courier, (fm_message){.type = FM_MESSAGE_WAIT}, FM_ANSWERED);
}

TEST(the_rest_of_a_task_is_polled_for_without_the_update_that_it_answered)
{
    FM_OWNED(fm_courier) courier = courier_with(abc(FM_MESSAGE_UPDATE));
    take(&courier, piece_at(FM_MESSAGE_TASK, 0), FM_SEND_NEXT);
    take(&courier, (fm_message){.type = FM_MESSAGE_BUSY}, FM_SEND_LATER);
    assert_int_equal(courier.next.type, FM_MESSAGE_POLL);
    assert_int_equal(courier.next.have.size, 2);
    assert_int_equal(courier.next.token, 6);
    assert_false(fm_is_piece(&courier.next));

    assert_payload(take(&courier, piece_at(FM_MESSAGE_TASK, 2), FM_ANSWERED), "abc", 3);
}

TEST(an_answer_that_is_too_large_damaged_or_a_refusal_is_an_error)
{
    const fm_bytes abd = {"abd", 3};
    assert_refused(try_answer((fm_message){FM_MESSAGE_TASK, .payload = {"abcd", 4}}), "the limit");
    assert_refused(try_answer((fm_message){FM_MESSAGE_TASK, .whole.size = SIZE_MAX}), "the limit");
    assert_refused(try_answer((fm_message){FM_MESSAGE_TASK, .whole = {3, ABC}, .payload = abd}),
                   "what the aggregator sent: damaged");
    assert_refused(try_answer((fm_message){FM_MESSAGE_REFUSAL, .fault.reason = "no room"}),
                   "the aggregator refuses: no room");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_piece_follows_what_the_receiver_has_or_else_starts_over),
        cmocka_unit_test(an_assembly_takes_only_the_next_piece),
        cmocka_unit_test(a_piece_that_claims_another_size_or_fingerprint_starts_afresh),
        cmocka_unit_test(a_large_request_knocks_and_then_sends_what_it_is_asked_for),
        cmocka_unit_test(the_rest_of_a_task_is_polled_for_without_the_update_that_it_answered),
        cmocka_unit_test(an_answer_that_is_too_large_damaged_or_a_refusal_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
