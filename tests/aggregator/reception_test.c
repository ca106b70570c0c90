#include "tests/aggregator/door.h"
#include "tests/support/specimen.h"

#include <string.h>

static fm_message ask(door *d, fm_message_type type, size_t node)
{
    return door_ask(d, door_request(d, type, node));
}

static fm_standing standing_of(const door *d, size_t node)
{
    return fm_registry_find(&d->reception.registry, node)->standing;
}

/* As they would be if the first round began now. */
static void assert_classes(const door *d, const char *wanted)
{
    FM_OWNED(json_t) *classes = specimen_json(wanted);
    FM_OWNED(json_t) *agreement = json_deep_copy(d->reception.data);
    assert_ok(fm_agreement_settle(agreement, &d->reception.registry, &d->rig.experiment->data,
                                  &check_error));
    assert_true(json_equal(json_object_get(agreement, "classes"), classes));
}

static fm_phrase part_of(fm_message answer, const char *key)
{
    FM_OWNED(json_t) *body = NULL;
    FM_OWNED(fm_buffer) text = {0};
    assert_ok(fm_json_parse(&body, answer.payload, &check_error));
    fm_json_print(&text, json_object_get(body, key));
    return fm_phrase_of("%s", fm_buffer_text(&text));
}

static bool mentions(fm_message answer, const char *word)
{
    return memmem(answer.payload.data, answer.payload.size, word, strlen(word));
}

TEST(open_data_takes_the_first_nodes_shape_and_the_classes_of_all)
{
    FM_OWNED(door) d = {0};
    door_open(&d, "");
    assert_string_equal(part_of(ask(&d, FM_MESSAGE_HELLO, 0), "data").text, "null");

    assert_answer(door_join(&d, "ann", 1, "{'classes': ['10', '2']}"), FM_MESSAGE_WELCOME, "");
    assert_answer(door_join(&d, "bob", 2, "{'classes': ['2', '1']}"), FM_MESSAGE_WELCOME, "");
    assert_classes(&d, "['1', '2', '10']");
    assert_int_equal(d.commits, 2);
    assert_int_equal(fm_registry_find(&d.reception.registry, 2)->rows, 18);
}

TEST(a_node_that_is_turned_away_is_told_why_and_changes_nothing)
{
    FM_OWNED(door) d = {0};
    door_open(&d, "");
    door_join(&d, "ann", 1, NULL);

    static const char *const misfits[][2] = {
        {"{'input': '3x8x8', 'classes': ['7']}", "bob does not fit: the data has rows of 3x8x8"},
        {"{'pixels': false}", "the data holds plain numbers"},
        {"{'train_rows': -1}", "train_rows is not a count"},
        {"{'train_rows': 9223372036854775807}", "train_rows is not a count"},
        {"{'classes': 5}", "damaged"},
    };
    for (size_t i = 0; i < FM_COUNT(misfits); i++)
        assert_answer(door_join(&d, "bob", 2, misfits[i][0]), FM_MESSAGE_REFUSAL, misfits[i][1]);
    assert_answer(door_join(&d, "bob", 1, "{'classes': ['7']}"), FM_MESSAGE_REFUSAL, "ann");
    assert_answer(door_join(&d, "../bob", 2, NULL), FM_MESSAGE_REFUSAL, "name");
    assert_answer(ask(&d, FM_MESSAGE_JOIN, 2), FM_MESSAGE_REFUSAL, "");

    fm_message piece = door_request(&d, FM_MESSAGE_JOIN, 2);
    piece.whole.size = SIZE_MAX;
    assert_answer(door_ask(&d, piece), FM_MESSAGE_REFUSAL, "over the limit");

    assert_classes(&d, "['0', '1']");
    assert_int_equal(fm_registry_census(&d.reception.registry).present, 1);
    assert_int_equal(d.reception.refusals.total, 9);
    assert_int_equal(d.commits, 1);
}

TEST(a_node_that_has_gone_leaves_no_trace_in_open_data)
{
    FM_OWNED(door) d = {0};
    door_open(&d, "");
    door_join(&d, "ann", 1, "{'input': '3x8x8', 'classes': ['7']}");
    assert_answer(door_join(&d, "bob", 2, NULL), FM_MESSAGE_REFUSAL, "bob does not fit");

    fm_registry_expire(&d.reception.registry, 2 * DOOR_LEASE);
    assert_answer(door_join(&d, "bob", 2, NULL), FM_MESSAGE_WELCOME, "");
    assert_answer(ask(&d, FM_MESSAGE_HEARTBEAT, 1), FM_MESSAGE_STALE, "");
    assert_classes(&d, "['0', '1']");
}

TEST(a_copy_of_a_state_folder_displaces_the_process_that_it_was_copied_from)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    fm_registry_find(&d.reception.registry, 1)->token |= UINT64_C(5) << 32;
    assert_answer(ask(&d, FM_MESSAGE_POLL, 1), FM_MESSAGE_REFUSAL, "a copy of this state folder");
}

TEST(settled_data_takes_no_new_class_and_sends_the_nodes_back_for_the_offer)
{
    FM_OWNED(door) d = {0};
    door_open(&d, "");
    door_join(&d, "ann", 1, NULL);
    const fm_message poll = door_request(&d, FM_MESSAGE_POLL, 1);
    assert_answer(door_ask(&d, poll), FM_MESSAGE_NONE, "");

    door_settle(&d);
    assert_answer(door_dispatch(&d), FM_MESSAGE_STALE, "");
    assert_answer(door_ask(&d, poll), FM_MESSAGE_STALE, "");
    assert_answer(door_join(&d, "ann", 1, "{'classes': ['3']}"), FM_MESSAGE_WELCOME, "");
    assert_answer(door_join(&d, "bob", 2, "{'classes': ['4']}"), FM_MESSAGE_REFUSAL, "class \"4\"");
}

TEST(a_node_that_is_unknown_or_has_left_must_join_first)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    fm_message other_folder = door_request(&d, FM_MESSAGE_LEAVE, 1);
    other_folder.token = 9;
    assert_answer(door_ask(&d, other_folder), FM_MESSAGE_STALE, "");
    assert_answer(ask(&d, FM_MESSAGE_POLL, 3), FM_MESSAGE_STALE, "");

    assert_answer(ask(&d, FM_MESSAGE_LEAVE, 1), FM_MESSAGE_END, "");
    assert_int_equal(d.commits, 3);
    assert_answer(ask(&d, FM_MESSAGE_HEARTBEAT, 1), FM_MESSAGE_STALE, "");
    door_join(&d, "n1", 1, NULL);
    assert_answer(ask(&d, FM_MESSAGE_POLL, 1), FM_MESSAGE_TASK, "");
}

TEST(no_node_speaks_for_another)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    fm_message update = door_request(&d, FM_MESSAGE_UPDATE, 1);
    update.from = 2;
    assert_answer(door_ask(&d, update), FM_MESSAGE_REFUSAL, "2 is the identity of another node");

    /* Not even with its token. */
    d.caller = (fm_caller){.name = "n1"};
    assert_answer(door_join(&d, "n2", 2, NULL), FM_MESSAGE_REFUSAL, "the certificate is n1's");
    assert_answer(ask(&d, FM_MESSAGE_POLL, 2), FM_MESSAGE_REFUSAL, "the certificate is n1's");
    assert_answer(ask(&d, FM_MESSAGE_LEAVE, 2), FM_MESSAGE_REFUSAL, "the certificate is n1's");
    assert_int_equal(standing_of(&d, 2), FM_IDLE);
    assert_answer(ask(&d, FM_MESSAGE_POLL, 1), FM_MESSAGE_TASK, "");
}

TEST(a_refusal_does_not_repeat_the_name_that_the_log_has_from_the_certificate)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    d.caller = (fm_caller){.name = "n2"};
    assert_answer(door_join(&d, "n2", 2, "{'input': '3x8x8', 'classes': ['7']}"),
                  FM_MESSAGE_REFUSAL, "this node does not fit");
}

TEST(a_revoked_node_gets_nothing_and_is_not_waited_for)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2 data.holdout=0");
    d.caller = (fm_caller){.name = "n2", .revoked = true};
    assert_answer(ask(&d, FM_MESSAGE_HELLO, 0), FM_MESSAGE_REFUSAL, "n2 has been revoked");
    assert_answer(ask(&d, FM_MESSAGE_LEAVE, 1), FM_MESSAGE_REFUSAL, "revoked");
    assert_answer(ask(&d, FM_MESSAGE_POLL, 2), FM_MESSAGE_REFUSAL, "revoked");
    assert_answer(door_join(&d, "n2", 2, NULL), FM_MESSAGE_REFUSAL, "revoked");
    assert_int_equal(standing_of(&d, 1), FM_IDLE);
    assert_int_equal(standing_of(&d, 2), FM_REVOKED);

    rig_serve(&d.rig, (fm_node_range){1, 1});
    assert_non_null(rig_advance(&d.rig));
}

TEST(a_hasty_caller_is_put_off_and_its_request_is_not_acted_on)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    d.caller.hasty = true;
    assert_answer(ask(&d, FM_MESSAGE_HELLO, 0), FM_MESSAGE_BUSY, "--max-rate");
    assert_answer(ask(&d, FM_MESSAGE_LEAVE, 1), FM_MESSAGE_BUSY, "--max-rate");
    assert_int_equal(standing_of(&d, 1), FM_IDLE);
}

typedef struct logged {
    size_t lines;
    fm_phrase last;
} logged;

static void note_entry(void *context, const fm_log_entry *entry)
{
    logged *log = context;
    log->lines += strcmp(entry->event, "refused") == 0;
    log->last = fm_phrase_of("%s", entry->message);
}

TEST(a_flood_of_refusals_is_counted_in_full_and_logged_in_part)
{
    FM_OWNED(door) d = {.caller.revoked = true};
    logged log = {0};
    door_open(&d, "");
    d.reception.refusals.log = (fm_log){note_entry, &log};
    for (int i = 0; i < 200; i++)
        ask(&d, FM_MESSAGE_HELLO, 0);
    assert_int_equal(log.lines, 50);
    assert_int_equal(d.reception.refusals.total, 200);

    d.now += 6;
    assert_ok(fm_switchboard_dispatch(&d.board, d.now, &check_error));
    assert_string_equal(log.last.text, "150 more, too many to log");
}

TEST(refusals_that_never_end_take_a_line_in_five_seconds)
{
    FM_OWNED(door) d = {.caller.revoked = true};
    logged log = {0};
    door_open(&d, "");
    d.reception.refusals.log = (fm_log){note_entry, &log};
    for (int second = 0; second <= 1002; second++) {
        d.now = second;
        ask(&d, FM_MESSAGE_HELLO, 0);
    }
    assert_int_equal(log.lines, 50 + 1000 / 5);
}

TEST(what_cannot_be_committed_stops_the_aggregator_and_is_not_answered)
{
    FM_OWNED(door) d = {0};
    door_begin(&d, "nodes=2");
    d.disk_is_full = true;
    assert_failed(door_send(&d, door_request(&d, FM_MESSAGE_LEAVE, 1)), "the disk is full");
    assert_int_equal(d.wire.size, 0);
}

TEST(a_node_hears_of_no_path_and_of_no_override_but_its_own)
{
    FM_OWNED(door) d = {0};
    door_open(&d, "init=secret local_init=secret devices.trace=secret "
                  "overrides=[{'nodes':[2,3],'local_init':'secret','train':{'batch':7777}}]");
    door_settle(&d);

    const fm_message offer = ask(&d, FM_MESSAGE_HELLO, 0);
    assert_true(mentions(offer, "fml"));
    assert_false(mentions(offer, "secret") || mentions(offer, "quarters") ||
                 mentions(offer, "7777"));
    assert_string_equal(part_of(door_join(&d, "ann", 1, NULL), "override").text, "null");

    const fm_message welcome = door_join(&d, "bob", 2, NULL);
    assert_true(mentions(welcome, "7777"));
    assert_false(mentions(welcome, "secret"));
    assert_contains(part_of(welcome, "override").text, "[2]");
}

TEST(first_weights_are_fetched_in_pieces_by_the_nodes_that_have_any)
{
    FM_OWNED(door) d = {0};
    const float weights[272] = {[271] = 5};
    door_begin(&d, "nodes=2 overrides=[{'nodes':[2]}]");
    assert_ok(
        fm_setup_set_start(d.rig.setup, 2, (fm_bytes){weights, sizeof weights}, &check_error));
    assert_answer(ask(&d, FM_MESSAGE_FETCH, 1), FM_MESSAGE_REFUSAL, "no first weights");
    assert_string_equal(part_of(door_join(&d, "n2", 2, NULL), "start").text, "true");

    fm_message fetch = door_request(&d, FM_MESSAGE_FETCH, 2);
    fetch.have = (fm_extent){800, door_ask(&d, fetch).whole.fingerprint};
    const fm_message last = door_ask(&d, fetch);
    assert_int_equal(last.payload.size, 288);
    assert_memory_equal(last.payload.data, weights + 200, 288);
}

/* A run of two nodes and two shards, whatever its route. */
static void open_with_shards(door *d)
{
    door_open(d, "nodes=2");
    d->rig.experiment->shards = d->reception.registry.shards = 2;
    d->rig.experiment->slots = 1;
    door_settle(d);
    assert_int_equal(door_join(d, "n1", 1, NULL).to, 1);
}

/* In `form`, ' stands for ". */
static fm_message join_as(door *d, size_t party, const char *address, const char *form)
{
    FM_OWNED(json_t) *body = specimen_json(form);
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, body);
    snprintf(d->caller.address, sizeof d->caller.address, "%s", address);

    fm_message join = door_request(d, FM_MESSAGE_JOIN, party);
    join.payload = fm_buffer_bytes(&text);
    return door_ask(d, join);
}

static void assert_address(door *d, size_t party, const char *name, const char *url)
{
    fm_message request = door_request(d, FM_MESSAGE_LOOK_UP, 1);
    request.to = party;
    FM_OWNED(json_t) *address = NULL;
    assert_ok(fm_json_parse(&address, door_ask(d, request).payload, &check_error));
    assert_string_equal(fm_json_string(address, "name"), name);
    assert_string_equal(fm_json_string(address, "url"), url);
}

TEST(an_office_is_found_at_the_host_that_it_was_seen_at_until_it_leaves)
{
    FM_OWNED(door) d = {0};
    open_with_shards(&d);
    assert_answer(join_as(&d, 3, "", "{'name': 's', 'shard': {}}"), FM_MESSAGE_REFUSAL, "--listen");
    assert_answer(join_as(&d, 3, "", "{'name': 's', 'shard': {}, 'url': 'tcp://a:0'}"),
                  FM_MESSAGE_REFUSAL, "one port");
    assert_address(&d, 3, "", "");

    const char *form = "{'name': 's', 'shard': {}, 'url': 'tcp://0.0.0.0:81'}";
    assert_int_equal(join_as(&d, 3, "192.0.2.7:40000", form).to, 3);
    assert_address(&d, 3, "s", "tcp://192.0.2.7:81");
    assert_int_equal(join_as(&d, 3, "127.0.0.1:40000", form).to, 3);
    assert_address(&d, 3, "s", "tcp://0.0.0.0:81");

    assert_answer(door_ask(&d, door_request(&d, FM_MESSAGE_LEAVE, 3)), FM_MESSAGE_END, "");
    assert_address(&d, 3, "s", "");
    assert_answer(door_ask(&d, door_request(&d, FM_MESSAGE_LOOK_UP, 2)), FM_MESSAGE_STALE, "");
}

TEST(a_shard_inside_a_node_has_its_certificate_and_stays_until_the_last_node_has_left)
{
    FM_OWNED(door) d = {0};
    open_with_shards(&d);
    const char *form = "{'name': 'n1', 'shard': {'lodger': 1}, 'url': 'tls+tcp://n1.example:81'}";
    snprintf(d.caller.name, sizeof d.caller.name, "n2");
    assert_answer(join_as(&d, 3, "", form), FM_MESSAGE_REFUSAL, "the certificate is n2's");
    snprintf(d.caller.name, sizeof d.caller.name, "n1");
    assert_int_equal(join_as(&d, 3, "", form).to, 3);
    assert_address(&d, 3, "n1", "tls+tcp://n1.example:81");

    d.reception.ended = true;
    assert_answer(door_ask(&d, door_request(&d, FM_MESSAGE_HEARTBEAT, 3)), FM_MESSAGE_WAIT, "");
    assert_answer(door_ask(&d, door_request(&d, FM_MESSAGE_POLL, 3)), FM_MESSAGE_NONE, "");
    assert_answer(door_ask(&d, door_request(&d, FM_MESSAGE_LEAVE, 1)), FM_MESSAGE_END, "");
    assert_answer(door_dispatch(&d), FM_MESSAGE_END, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(open_data_takes_the_first_nodes_shape_and_the_classes_of_all),
        rigged(a_node_that_is_turned_away_is_told_why_and_changes_nothing),
        rigged(a_node_that_has_gone_leaves_no_trace_in_open_data),
        rigged(a_copy_of_a_state_folder_displaces_the_process_that_it_was_copied_from),
        rigged(settled_data_takes_no_new_class_and_sends_the_nodes_back_for_the_offer),
        rigged(a_node_that_is_unknown_or_has_left_must_join_first),
        rigged(no_node_speaks_for_another),
        rigged(a_refusal_does_not_repeat_the_name_that_the_log_has_from_the_certificate),
        rigged(a_revoked_node_gets_nothing_and_is_not_waited_for),
        rigged(a_hasty_caller_is_put_off_and_its_request_is_not_acted_on),
        rigged(a_flood_of_refusals_is_counted_in_full_and_logged_in_part),
        rigged(refusals_that_never_end_take_a_line_in_five_seconds),
        rigged(what_cannot_be_committed_stops_the_aggregator_and_is_not_answered),
        rigged(a_node_hears_of_no_path_and_of_no_override_but_its_own),
        rigged(first_weights_are_fetched_in_pieces_by_the_nodes_that_have_any),
        rigged(an_office_is_found_at_the_host_that_it_was_seen_at_until_it_leaves),
        rigged(a_shard_inside_a_node_has_its_certificate_and_stays_until_the_last_node_has_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
