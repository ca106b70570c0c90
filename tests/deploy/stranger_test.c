/* A real node, and an aggregator that says whatever the test likes. */
#include "tests/deploy/fleet.h"

#include "base/clock.h"
#include "protocol/pieces.h"
#include "tests/support/specimen.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Far below any model that is offered here, and far above a node under a sanitizer. */
static const size_t MOST_RESIDENT = 400 << 20;

static const char OFFER[] = "{'uuid':'0123456789abcdef0123456789abcdef','run':1,'lease':60,"
                            " 'experiment':{'nodes':1,'model':'linear','data':{'source':'nodes'}},"
                            " 'data':{'input':'1x8x8','pixels':true,'classes':['0','1','2','3']}}";

static const char ZEROS[2 * FM_PIECE_BYTES];

/* Starts as {0}, which is an honest aggregator of a run that has ended, or with some changes. */
typedef struct script {
    const char *offer; /* settings, as in rig.h, that change each of these two */
    const char *welcome;
    fm_message_type asked; /* this type of request gets `answer` */
    fm_message answer;
    const char *node_flags;
} script;

static void print_changed(fm_buffer *body, const char *honest, const char *settings)
{
    word_list words;
    FM_OWNED(json_t) *object = specimen_json(honest);
    assert_ok(
        fm_experiment_edit(object, split_words(&words, settings ? settings : ""), &check_error));
    fm_json_print(body, object);
}

static fm_message answer_by(const script *s, fm_message_type asked, fm_buffer *body)
{
    if (asked == s->asked)
        return s->answer;

    switch (asked) {
    case FM_MESSAGE_HELLO:
        print_changed(body, OFFER, s->offer);
        return (fm_message){FM_MESSAGE_OFFER, .key.run = 1, .payload = fm_buffer_bytes(body)};
    case FM_MESSAGE_JOIN:
        print_changed(body, "{}", s->welcome);
        return (fm_message){FM_MESSAGE_WELCOME, .to = 1, .payload = fm_buffer_bytes(body)};
    case FM_MESSAGE_HEARTBEAT:
        return (fm_message){.type = FM_MESSAGE_WAIT};
    default:
        return (fm_message){.type = FM_MESSAGE_END};
    }
}

static void serve_one(const line *l, const script *s)
{
    fm_caller caller;
    FM_OWNED(fm_parcel) parcel = {0};
    assert_ok(fm_port_receive(l->port, &parcel, &caller, &check_error));
    if (!parcel.owner)
        return;

    fm_message request;
    FM_OWNED(fm_buffer) body = {0};
    assert_ok(fm_message_decode(&request, parcel.bytes, &check_error));
    const fm_message answer = answer_by(s, request.type, &body);
    assert_ok(fm_port_answer(l->port, &caller, &answer, &check_error));
}

/* Until the node logs `event`. Each node has a folder of its own. */
static void play(script s, const char *event)
{
    static size_t plays;
    FM_OWNED(line) l = {0};
    line_open(&l, ANY_TCP);
    start_member(1,
                 "node --connect %s --data shares/node-1.npz --state state-%zu --max-memory 64M %s",
                 l.url.text, ++plays, s.node_flags ? s.node_flags : "");

    const double began = fm_clock_now();
    while (count_events(1, event) + count_events(1, "failed: *") + count_events(1, "ended: *") ==
           0) {
        require(fm_clock_now() < began + PATIENCE);
        serve_one(&l, &s);
    }
    await_event(1, event);
}

static void assert_refuses(script s, const char *reason)
{
    play(s, "failed: *");
    await_failure(1, 2, reason);
    assert_true(program_of(1)->peak_bytes < MOST_RESIDENT);
}

TEST(an_honest_script_is_served_to_its_end)
{
    fleet_open(OVER_TCP, "");
    play((script){0}, "ended: *");
    finish_member(1, 0);
}

TEST(a_path_is_refused_and_never_opened)
{
    static const script scripts[] = {
        {.offer = "experiment.init=bait"},
        {.offer = "experiment.local_init=bait"},
        {.offer = "experiment.data.source=./bait"},
        {.offer = "experiment.data.test=bait"},
        {.offer = "experiment.devices.trace=bait"},
        {.offer = "experiment.model=bait"},
        {.welcome = "override={'nodes':[1],'local_init':'bait'}"},
    };
    fleet_open(OVER_TCP, "");
    write_text("bait", "{\"layers\": [\"flatten\", \"dense\"]}");
    const int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    require(watcher >= 0 && inotify_add_watch(watcher, "bait", IN_OPEN) >= 0);

    for (size_t i = 0; i < FM_COUNT(scripts); i++)
        assert_refuses(scripts[i], "the aggregator's experiment: *");

    struct inotify_event opening;
    assert_true(read(watcher, &opening, sizeof opening) < 0);
    close(watcher);
}

#define WIDE \
    "{'layers':['flatten',{'kind':'dense','out':15000},{'kind':'dense','out':15000},'dense']}"

TEST(a_run_that_would_pass_the_memory_limit_is_refused_before_any_is_taken)
{
    static const script scripts[] = {
        {.offer = "experiment.model=" WIDE},
        {.offer = "experiment.local_model=" WIDE, .welcome = "start=true"},
        {.welcome = "override={'nodes':[1],'local_model':" WIDE "}"},

        /* Few weights, and much between them. */
        {.offer = "experiment.model={'layers':[{'kind':'conv','out':4000,'kernel':1,'pad':32},"
                  "{'kind':'conv','out':1,'kernel':1},'flatten','dense']}"},
    };
    fleet_open(OVER_TCP, "");
    for (size_t i = 0; i < FM_COUNT(scripts); i++)
        assert_refuses(scripts[i], "the run would take * and this node's limit is 64* MiB");
}

TEST(a_payload_over_what_the_run_needs_is_refused_at_its_first_piece)
{
    static const fm_message_type exchanges[][2] = {{FM_MESSAGE_HELLO, FM_MESSAGE_OFFER},
                                                   {FM_MESSAGE_JOIN, FM_MESSAGE_WELCOME},
                                                   {FM_MESSAGE_FETCH, FM_MESSAGE_START},
                                                   {FM_MESSAGE_POLL, FM_MESSAGE_TASK}};
    fleet_open(OVER_TCP, "");
    for (size_t i = 0; i < FM_COUNT(exchanges); i++) {
        const fm_message piece = {exchanges[i][1], .whole = {1 << 30, 1}, .payload = {ZEROS, 64}};
        const char *welcome = exchanges[i][0] == FM_MESSAGE_FETCH ? "start=true" : "";
        assert_refuses((script){NULL, welcome, exchanges[i][0], .answer = piece},
                       "the aggregator sends 1* GiB, where the limit is *");
    }
}

TEST(an_answer_that_is_too_large_to_read_is_logged_and_ends_the_nodes_patience)
{
    fleet_open(OVER_TCP, "");
    const fm_message task = {FM_MESSAGE_TASK, .to = 1, .payload = {ZEROS, sizeof ZEROS}};
    play((script){.asked = FM_MESSAGE_POLL, task, "--max-wait 0.1"}, "failed: *");
    await_event(1, "outage: *");
    await_failure(1, 1, "gave up after *");
}

TEST(garbage_is_refused)
{
    static const script scripts[] = {
        {.asked = FM_MESSAGE_HELLO, {.type = 99}},
        {.asked = FM_MESSAGE_HELLO, {.type = FM_MESSAGE_END}},
        {.asked = FM_MESSAGE_HELLO, {FM_MESSAGE_OFFER, .payload = {"\xff{", 2}}},
        {.asked = FM_MESSAGE_HELLO, {FM_MESSAGE_OFFER, .payload = {"[]", 2}}},
        {.asked = FM_MESSAGE_JOIN, {FM_MESSAGE_WELCOME, .to = 2, .payload = {"{}", 2}}},
        {.offer = "uuid=../../elsewhere"},
        {.offer = "lease=0"},
        {.offer = "data.classes=7"},
    };
    fleet_open(OVER_TCP, "");
    for (size_t i = 0; i < FM_COUNT(scripts); i++)
        assert_refuses(scripts[i], "*");
}

TEST(a_node_that_stays_refuses_answers_that_make_no_sense_and_lives_on)
{
    script scripts[] = {
        {.asked = FM_MESSAGE_POLL, {.type = FM_MESSAGE_OFFER}},
        {.asked = FM_MESSAGE_POLL, {FM_MESSAGE_TASK, .to = 2}},
        {NULL, "start=true", FM_MESSAGE_FETCH, .answer = {.type = FM_MESSAGE_OFFER}},
    };
    fleet_open(OVER_TCP, "");
    for (size_t i = 0; i < FM_COUNT(scripts); i++) {
        scripts[i].node_flags = "--stay";
        play(scripts[i], "refused: * (trying on)");
        stop_member(1);
    }
}

TEST(answers_that_lead_nowhere_end_the_nodes_patience)
{
    fleet_open(OVER_TCP, "");
    play((script){.asked = FM_MESSAGE_HELLO, {.type = FM_MESSAGE_MORE}, "--max-wait 0.1"},
         "failed: *");
    await_failure(1, 1, "gave up after *answers lead nowhere");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        deployed(an_honest_script_is_served_to_its_end),
        deployed(a_path_is_refused_and_never_opened),
        deployed(a_run_that_would_pass_the_memory_limit_is_refused_before_any_is_taken),
        deployed(a_payload_over_what_the_run_needs_is_refused_at_its_first_piece),
        deployed(an_answer_that_is_too_large_to_read_is_logged_and_ends_the_nodes_patience),
        deployed(garbage_is_refused),
        deployed(a_node_that_stays_refuses_answers_that_make_no_sense_and_lives_on),
        deployed(answers_that_lead_nowhere_end_the_nodes_patience),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
