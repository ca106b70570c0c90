/* Offices on loopback, in one process: nodes 1 to 3, and a shard. */
#include "base/file.h"
#include "node/office/boxes.h"
#include "node/office/office.h"
#include "node/office/slip.h"
#include "protocol/pieces.h"
#include "tests/protocol/line.h"

#include <string.h>
#include <unistd.h>

enum {
    NODES = 3,
    SHARD = 4,
    RUN = 77,
    SLOTS = 2,
    LARGE = 2 * FM_PIECE_BYTES + 5,
};

/* Seconds: for a wait that must run out, and for one that must not. */
static const double SHORT = 0.2;
static const double LONG = PATIENCE;

typedef struct party {
    fm_office *office;
    fm_phrase certs;
    fm_phrase folder;
    atomic_bool stop;
    fm_address address;
    atomic_size_t look_ups;
} party;

/* Not the test's own, as a failed assertion skips the test's cleanup. */
static struct {
    party parties[SHARD + 1];
    bool tls;
    fm_office_limits limits;
    fm_buffer log;
    fm_buffer room;
    fm_buffer large;
    int reservation;
    fm_phrase nowhere;
} town;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void write_entry(void *context, const fm_log_entry *entry)
{
    FM_LOCK(&mutex);
    fm_buffer_print(&town.log, "%td %s: %s\n", (party *)context - town.parties, entry->event,
                    entry->message);
}

/* Of lines "PARTY EVENT: MESSAGE". */
static size_t logged(const char *words)
{
    FM_LOCK(&mutex);
    size_t count = 0;
    for (const char *at = fm_buffer_text(&town.log); (at = strstr(at, words)); at++)
        count++;
    return count;
}

static fm_status look_up(const void *context, fm_address *address, size_t number, fm_error *error)
{
    (void)context;
    (void)error;
    FM_LOCK(&mutex);
    town.parties[number].look_ups++;
    *address = town.parties[number].address;
    return FM_OK;
}

static void list_at(size_t number, const char *url)
{
    fm_address address;
    assert_ok(fm_address_set(&address, fm_phrase_of("p%zu", number).text, url, &check_error));
    FM_LOCK(&mutex);
    town.parties[number].address = address;
}

static int enter(void **state)
{
    memset(&town, 0, sizeof town);
    unsigned port;
    town.reservation = raw_reserve(&port);
    town.nowhere = fm_phrase_of("tcp://127.0.0.1:%u", port);
    for (size_t number = 1; number <= SHARD; number++)
        list_at(number, town.nowhere.text);
    return sandbox_enter(state);
}

static void close_office(size_t number)
{
    list_at(number, town.nowhere.text);
    fm_office_destroy(FM_MOVE(town.parties[number].office));
}

static int leave(void **state)
{
    for (size_t number = 1; number <= SHARD; number++)
        close_office(number);
    close(town.reservation);
    fm_buffer_cleanup(&town.log);
    fm_buffer_cleanup(&town.room);
    fm_buffer_cleanup(&town.large);
    return sandbox_leave(state);
}

static void use_tls(void)
{
    town.tls = true;
    make_authority("ca");
    for (size_t number = 1; number <= SHARD; number++)
        issue_node("ca", fm_phrase_of("p%zu", number).text);
}

static void open_with(size_t number, const char *certs, double patience)
{
    need_network();
    party *p = &town.parties[number];
    p->certs = fm_phrase_of("%s", certs);
    p->folder = fm_phrase_of("letters-%zu", number);

    const fm_office_premises premises = {town.tls ? ANY_TLS : ANY_TCP,
                                         {.certs = town.tls ? p->certs.text : NULL},
                                         town.limits,
                                         NODES,
                                         1,
                                         .log = {write_entry, p}};
    const fm_office_terms terms = {RUN,   number, {.look_up = look_up}, p->folder.text,
                                   SLOTS, LARGE,  .patience = patience};
    assert_ok(fm_office_create(&p->office, &premises, &check_error));
    assert_ok(fm_office_open(p->office, &terms, &check_error));
    list_at(number, fm_office_url(p->office));
}

static void open_office(size_t number, double patience)
{
    open_with(number, fm_phrase_of("ca/p%zu", number).text, patience);
}

static fm_post task_of(size_t number)
{
    return fm_office_post(town.parties[number].office, &town.parties[number].stop);
}

static fm_box own_box(size_t number)
{
    return (fm_box){number, number, 0};
}

static fm_letter letter_of(size_t stamp, const char *text)
{
    return (fm_letter){stamp, {text, strlen(text)}};
}

static fm_letter large_letter(size_t stamp)
{
    assert_ok(fm_buffer_resize(&town.large, LARGE, &check_error));
    for (size_t i = 0; i < LARGE; i++)
        ((uint8_t *)town.large.data)[i] = (uint8_t)(i % 251 + stamp);
    return (fm_letter){stamp, fm_buffer_bytes(&town.large)};
}

static void post(fm_box box, fm_letter letter, fm_delivery delivery)
{
    const fm_post p = task_of(box.writer);
    assert_ok(p.send(p.context, box, letter, delivery, &check_error));
}

static void publish(size_t number, size_t stamp, const char *text)
{
    post(own_box(number), letter_of(stamp, text), FM_BEFORE_RETURNING);
}

static void assert_same(fm_letter got, fm_letter wanted)
{
    assert_int_equal(got.stamp, wanted.stamp);
    assert_int_equal(got.contents.size, wanted.contents.size);
    require(wanted.contents.size == 0 ||
            memcmp(got.contents.data, wanted.contents.data, wanted.contents.size) == 0);
}

static void assert_fetches(fm_post p, fm_box box, size_t least, fm_letter wanted)
{
    fm_letter got;
    assert_ok(p.fetch(p.context, &got, &town.room, box, least, &check_error));
    assert_same(got, wanted);
}

/* A fetch, or with a letter a send, on a thread of its own. Starts with its first three fields. */
typedef struct errand {
    size_t party;
    fm_box box;
    fm_letter letter; /* of a fetch, the least stamp and then the result */
    fm_thread thread;
    fm_status status;
    fm_error error;
} errand;

static void *run_errand(void *context)
{
    errand *e = context;
    const fm_post p = task_of(e->party);
    e->status =
        e->letter.contents.data
            ? p.send(p.context, e->box, e->letter, FM_BEFORE_RETURNING, &e->error)
            : p.fetch(p.context, &e->letter, &town.room, e->box, e->letter.stamp, &e->error);
    return NULL;
}

static void start(errand *e)
{
    assert_ok(fm_thread_start(&e->thread, run_errand, e, &check_error));
}

static fm_status finish(errand *e)
{
    fm_thread_join(&e->thread);
    check_error = e->error;
    return e->status;
}

static size_t take_look_ups(size_t number)
{
    return atomic_exchange(&town.parties[number].look_ups, 0);
}

TEST(a_fetch_is_held_until_its_letter_is_there)
{
    open_office(1, LONG);
    open_office(2, LONG);
    assert_fetches(task_of(1), own_box(2), 0, (fm_letter){0});
    publish(2, 1, "first");

    errand e = {1, own_box(2), .letter.stamp = 2};
    start(&e);
    nap();
    post((fm_box){2, 2, 1}, letter_of(9, "another slot"), FM_BEFORE_RETURNING);
    publish(2, 2, "second");
    assert_ok(finish(&e));
    assert_same(e.letter, letter_of(2, "second"));

    assert_fetches(task_of(2), own_box(2), 5, letter_of(2, "second"));
    assert_ok(fm_office_await_reader(town.parties[2].office, 1, 2, &check_error));
    assert_int_equal(logged("missed"), 0);
}

TEST(large_letters_pass_under_tls_and_outlast_a_restart_at_another_port)
{
    use_tls();
    open_office(1, LONG);
    open_office(SHARD, LONG);
    const fm_box box = {SHARD, 1, 1};
    post(box, large_letter(3), FM_BEFORE_RETURNING);

    close_office(SHARD);
    open_office(SHARD, LONG);
    assert_fetches(task_of(SHARD), box, 3, large_letter(3));
    assert_fetches(task_of(1), box, 3, large_letter(3));
}

/* A try asks the directory at most twice, so more look-ups than that are a wait. */
TEST(silent_peers_share_one_deadline_and_cost_no_other_until_they_are_heard)
{
    open_office(1, 3 * SHORT);
    fm_post task = task_of(1);
    assert_fetches(task, own_box(2), 1, (fm_letter){0});
    assert_fetches(task, own_box(3), 1, (fm_letter){0});
    assert_true(take_look_ups(2) > 2);
    assert_in_range(take_look_ups(3), 1, 2);

    assert_fetches(task_of(1), own_box(2), 2, (fm_letter){0});
    assert_in_range(take_look_ups(2), 0, 2);
    assert_int_equal(logged("1 missed: node 2 has not answered in time"), 1);
    assert_int_equal(logged("1 outage: node 2: "), 1);

    open_office(2, LONG);
    assert_fetches(task_of(2), own_box(1), 0, (fm_letter){0});
    assert_int_equal(logged("1 back: node 2 is heard from"), 1);
}

TEST(a_peer_that_is_behind_gives_its_old_letter_and_is_awaited_again_once_it_moves)
{
    open_office(1, SHORT);
    open_office(2, LONG);
    publish(2, 1, "old");

    /* A busy machine may make it look silent at first. */
    fm_letter got = {0};
    for (size_t tries = 0; got.stamp == 0; tries++) {
        const fm_post p = task_of(1);
        require(tries < 100);
        assert_ok(p.fetch(p.context, &got, &town.room, own_box(2), 5, &check_error));
    }
    assert_same(got, letter_of(1, "old"));
    assert_true(logged("1 missed: node 2 is behind") > 0);

    const size_t returns = logged("1 back: node 2");
    publish(2, 2, "newer");
    for (size_t tries = 0; got.stamp != 2; tries++) {
        const fm_post p = task_of(1);
        require(tries < 100);
        assert_ok(p.fetch(p.context, &got, &town.room, own_box(2), 5, &check_error));
    }
    assert_true(logged("1 back: node 2") > returns);
}

TEST(a_shard_waits_for_a_writer_once_and_keeps_what_it_has)
{
    open_office(1, LONG);
    open_office(SHARD, SHORT);
    const fm_box box = {SHARD, 1, 0};
    post(box, letter_of(1, "push"), FM_BEFORE_RETURNING);

    assert_fetches(task_of(SHARD), box, 2, letter_of(1, "push"));
    assert_fetches(task_of(SHARD), box, 3, letter_of(1, "push"));
    assert_int_equal(logged("4 missed: node 1 is behind"), 1);
    assert_int_equal(logged("4 back"), 0);
}

TEST(a_shard_that_is_down_is_waited_for_past_the_deadline_or_until_the_task_is_called_off)
{
    open_office(1, 0.001);
    errand push = {1, {SHARD, 1, 0}, .letter = letter_of(1, "push")};
    start(&push);
    eventually(town.parties[SHARD].look_ups > 3);
    open_office(SHARD, LONG);
    assert_ok(finish(&push));
    assert_int_equal(logged("1 reached: shard 1 answers"), 1);

    close_office(SHARD);
    errand pull = {1, own_box(SHARD), .letter.stamp = 1};
    start(&pull);
    eventually(logged("1 outage: shard 1: ") == 2);
    town.parties[1].stop = true;
    assert_status(finish(&pull), FM_STOPPED, "");
}

TEST(a_letter_in_the_background_outlasts_its_sender_and_then_leaves_its_disk)
{
    open_office(1, LONG);
    const fm_box box = {SHARD, 1, 0};
    post(box, letter_of(1, "replaced"), FM_IN_BACKGROUND);
    post(box, large_letter(2), FM_IN_BACKGROUND);
    close_office(1);
    assert_true(fm_file_exists("letters-1/4-1-0"));

    open_office(SHARD, LONG);
    open_office(1, LONG);
    assert_fetches(task_of(SHARD), box, 1, large_letter(2));
    eventually(!fm_file_exists("letters-1/4-1-0"));
}

static fm_message request_of(fm_message_type type, size_t from, fm_box box)
{
    fm_message request = fm_slip_message(type, (fm_slip){box, .stamp = 1}, (fm_bytes){0});
    request.key.run = RUN;
    request.served = (fm_node_range){from, 1};
    return request;
}

/* By hand, with that bundle, to the office of `number`. The payload lasts until the next call. */
static fm_status ask(fm_message *answer, const char *certs, size_t number, fm_message request)
{
    const fm_address *address = &town.parties[number].address;
    const fm_link_options options = {address->url.text,
                                     {.certs = certs},
                                     .timeout = LONG,
                                     .party = {"that party", address->name}};
    FM_OWNED(fm_link) *link = NULL;
    FM_OWNED(fm_parcel) parcel = {0};
    FM_TRY(fm_link_create(&link, &options, &check_error));
    FM_TRY(fm_link_call(link, &parcel, &request, &check_error));
    FM_TRY(fm_buffer_assign(&town.room, parcel.bytes, &check_error));
    FM_TRY(fm_message_decode(answer, fm_buffer_bytes(&town.room), &check_error));
    if (answer->type == FM_MESSAGE_REFUSAL)
        return FM_REFUSE(&check_error, "%s", answer->fault.reason);
    return answer->type == FM_MESSAGE_BUSY ? FM_FAIL(&check_error, "%s", answer->fault.reason)
                                           : FM_OK;
}

TEST(an_office_refuses_other_runs_boxes_writers_and_sizes)
{
    open_office(1, LONG);
    open_office(SHARD, LONG);
    fm_message answer;
    fm_message request = request_of(FM_MESSAGE_COLLECT, 2, own_box(1));
    assert_ok(ask(&answer, NULL, 1, request));
    assert_refused(ask(&answer, NULL, SHARD, request), "office of shard 1, which has no such box");
    request.task = SLOTS;
    assert_refused(ask(&answer, NULL, 1, request), "no such box");
    request.key.run++;
    assert_refused(ask(&answer, NULL, 1, request), "another run");
    assert_refused(ask(&answer, NULL, 1, request_of(FM_MESSAGE_COLLECT, SHARD + 1, own_box(1))),
                   "another run");
    assert_refused(ask(&answer, NULL, 1, request_of(FM_MESSAGE_HELLO, 2, own_box(1))),
                   "no aggregator");

    assert_refused(ask(&answer, NULL, 1, request_of(FM_MESSAGE_LETTER, 2, (fm_box){1, 2, 0})),
                   "no such box");
    assert_refused(ask(&answer, NULL, 1, request_of(FM_MESSAGE_LETTER, 1, own_box(1))),
                   "only node 1 may fill");
    assert_refused(
        ask(&answer, NULL, SHARD, request_of(FM_MESSAGE_LETTER, 2, (fm_box){SHARD, 1, 0})),
        "only node 1 may fill");

    request = request_of(FM_MESSAGE_LETTER, 2, (fm_box){SHARD, 2, 0});
    request.whole.size = LARGE + 1;
    assert_refused(ask(&answer, NULL, SHARD, request), "over this run's limit");
    assert_fetches(task_of(SHARD), (fm_box){SHARD, 1, 0}, 0, (fm_letter){0});
    assert_int_equal(logged(" refused: "), 9);
}

TEST(an_office_refuses_a_newer_protocol_by_number)
{
    /* The length, the request's number, and the start that all versions share. */
    static const char request[] = "\0\0\0\0\0\0\0\x0c\x80\0\0\1FMEM\x09\0\0\0";
    open_office(1, LONG);
    const int file = raw_connect(town.parties[1].address.url.text);
    raw_greet(file);
    raw_send(file, request, sizeof request - 1);

    char answer;
    require(read(file, &answer, 1) == 1);
    close(file);
    assert_int_equal(logged("protocol version 9 came to a peer of version 1"), 1);
}

TEST(letters_in_pieces_take_turns)
{
    town.limits.most_uploads = 1;
    open_office(SHARD, LONG);
    for (size_t writer = 1; writer <= 2; writer++) {
        fm_message answer;
        fm_message knock = request_of(FM_MESSAGE_LETTER, writer, (fm_box){SHARD, writer, 0});
        knock.whole = (fm_extent){LARGE, 1};
        assert_status(ask(&answer, NULL, SHARD, knock), writer == 1 ? FM_OK : FM_FAILED,
                      "--max-uploads");
    }
}

TEST(a_letter_that_is_replaced_on_its_way_arrives_as_it_was)
{
    open_office(1, LONG);
    post(own_box(1), large_letter(1), FM_BEFORE_RETURNING);

    fm_message answer;
    fm_message request = request_of(FM_MESSAGE_COLLECT, 2, own_box(1));
    FM_OWNED(fm_assembly) assembly = {0};
    for (size_t piece = 0; piece < 3; piece++) {
        request.have = assembly.have;
        assert_ok(ask(&answer, NULL, 1, request));
        assert_ok(fm_assembly_add(&assembly, &answer, &check_error));
        publish(1, 2 + piece, "later");
    }
    assert_same((fm_letter){fm_slip_of(&answer).stamp, answer.payload}, large_letter(1));
}

TEST(under_tls_a_caller_is_who_its_certificate_says_until_that_is_revoked)
{
    use_tls();
    issue_node("ca", "outsider");
    open_office(1, LONG);

    fm_message answer;
    const fm_message request = request_of(FM_MESSAGE_COLLECT, 2, own_box(1));
    assert_ok(ask(&answer, "ca/p2", 1, request));
    assert_refused(ask(&answer, "ca/p3", 1, request), "is p3's, who is not node 2");
    assert_refused(ask(&answer, "ca/outsider", 1, request), "who is not node 2");

    make_authority("other");
    issue_node("other", "p2");
    assert_refused(ask(&answer, "other/p2", 1, request), "not from our CA");

    revoke_name("ca", "p2");
    close_office(1);
    open_office(1, LONG);
    assert_refused(ask(&answer, "ca/p2", 1, request), "the certificate of p2 has been revoked");
}

TEST(nothing_is_sent_to_an_office_with_another_name_or_a_revoked_one)
{
    use_tls();
    open_with(SHARD, "ca/p3", LONG);

    fm_message answer;
    const fm_message request = request_of(FM_MESSAGE_LETTER, 1, (fm_box){SHARD, 1, 0});
    assert_refused(ask(&answer, "ca/p1", SHARD, request), "is p3's, and that party is p4");

    close_office(SHARD);
    open_office(SHARD, LONG);
    revoke_name("ca", "p4");
    assert_refused(ask(&answer, "ca/p1", SHARD, request), "the certificate of p4 has been revoked");
    assert_fetches(task_of(SHARD), (fm_box){SHARD, 1, 0}, 0, (fm_letter){0});
}

TEST(an_office_does_not_pass_for_an_aggregator)
{
    use_tls();
    open_office(1, LONG);

    FM_OWNED(fm_link) *link = NULL;
    FM_OWNED(fm_parcel) parcel = {0};
    const fm_link_options options = {
        town.parties[1].address.url.text, {.certs = "ca/p2"}, .timeout = LONG};
    assert_ok(fm_link_create(&link, &options, &check_error));
    assert_refused(
        fm_link_call(link, &parcel, &(fm_message){.type = FM_MESSAGE_HELLO}, &check_error),
        "the aggregator's certificate");
}

TEST(a_box_drops_a_letter_that_was_overtaken_and_reports_damage)
{
    const uint64_t process = (uint64_t)1 << 32;
    const fm_box box = own_box(1);
    size_t stamp;
    FM_OWNED(fm_boxes) *boxes = NULL;
    assert_ok(fm_boxes_create(&boxes, "letters", &check_error));

    assert_ok(fm_boxes_put(boxes, box, letter_of(6, "sixth"), process + 2, &check_error));
    assert_ok(fm_boxes_put(boxes, box, letter_of(5, "held up"), process + 1, &check_error));
    assert_ok(fm_boxes_stamp(&stamp, boxes, box, &check_error));
    assert_int_equal(stamp, 6);

    assert_ok(fm_boxes_put(boxes, box, letter_of(4, "run again"), process + 3, &check_error));
    assert_ok(fm_boxes_put(boxes, box, letter_of(3, "restarted"), 1, &check_error));
    assert_ok(fm_boxes_stamp(&stamp, boxes, box, &check_error));
    assert_int_equal(stamp, 3);

    require(truncate("letters/1-1-0", 35) == 0);
    assert_failed(fm_boxes_stamp(&stamp, boxes, box, &check_error), "letters/1-1-0 is damaged");
}

TEST(a_list_is_a_directory_of_addresses_that_can_be_dialled)
{
    fm_address all[2];
    assert_refused(fm_address_set(all, "a/b", "", &check_error), "cannot be a name");
    assert_refused(fm_address_set(all, "", "tcp://127.0.0.1:0", &check_error), "the one port");
    assert_refused(fm_address_set(all, "", "tcp://*:7000", &check_error), "name the host");
    assert_ok(fm_address_set(&all[1], "bob", "tcp://[::1]:7000", &check_error));

    fm_address found;
    const fm_list list = {2, all};
    const fm_directory d = fm_directory_of_list(&list);
    assert_ok(d.look_up(d.context, &found, 2, &check_error));
    assert_string_equal(found.url.text, "tcp://[::1]:7000");
    assert_string_equal(found.name, "bob");
    assert_refused(d.look_up(d.context, &found, 3, &check_error), "no address for party 3");
}

#define in_town(test) cmocka_unit_test_setup_teardown(test, enter, leave)

TEST(an_aggregators_word_names_its_own_host_by_a_wildcard_and_no_path_from_afar)
{
    fm_address a;
    const char *far = "tls+tcp://hub.example:7700";
    assert_ok(fm_address_take(&a, "", "tls+tcp://0.0.0.0:81", far, &check_error));
    assert_string_equal(a.url.text, "tls+tcp://hub.example:81");
    assert_ok(fm_address_take(&a, "", "tcp://[::]:81", "ipc://hub", &check_error));
    assert_string_equal(a.url.text, "tcp://[::1]:81");
    assert_ok(fm_address_take(&a, "", "ipc://peer", "ipc://hub", &check_error));
    assert_refused(fm_address_take(&a, "", "ipc://peer", far, &check_error), "is not dialled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_town(a_fetch_is_held_until_its_letter_is_there),
        in_town(large_letters_pass_under_tls_and_outlast_a_restart_at_another_port),
        in_town(silent_peers_share_one_deadline_and_cost_no_other_until_they_are_heard),
        in_town(a_peer_that_is_behind_gives_its_old_letter_and_is_awaited_again_once_it_moves),
        in_town(a_shard_waits_for_a_writer_once_and_keeps_what_it_has),
        in_town(
            a_shard_that_is_down_is_waited_for_past_the_deadline_or_until_the_task_is_called_off),
        in_town(a_letter_in_the_background_outlasts_its_sender_and_then_leaves_its_disk),
        in_town(an_office_refuses_other_runs_boxes_writers_and_sizes),
        in_town(an_office_refuses_a_newer_protocol_by_number),
        in_town(letters_in_pieces_take_turns),
        in_town(a_letter_that_is_replaced_on_its_way_arrives_as_it_was),
        in_town(under_tls_a_caller_is_who_its_certificate_says_until_that_is_revoked),
        in_town(nothing_is_sent_to_an_office_with_another_name_or_a_revoked_one),
        in_town(an_office_does_not_pass_for_an_aggregator),
        in_town(a_box_drops_a_letter_that_was_overtaken_and_reports_damage),
        in_town(a_list_is_a_directory_of_addresses_that_can_be_dialled),
        in_town(an_aggregators_word_names_its_own_host_by_a_wildcard_and_no_path_from_afar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
