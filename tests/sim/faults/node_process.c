#include "tests/sim/faults/node_process.h"

#include "node/memo.h"
#include "node/node.h"

enum {
    HEARTBEAT = LEASE / 3,
    LONGEST_TASK = 12,
    BACK_OFF = 2,
};

static const fm_message POLL = {.type = FM_MESSAGE_POLL};

static weather *weather_at(const node_process *p)
{
    return p->network->weather;
}

static void hang_up(line *l)
{
    fm_courier_cleanup(&l->courier);
    *l = (line){.courier = {.piece_bytes = PIECE_BYTES, .largest_answer = FM_PIECE_BYTES}};
}

static void ask(node_process *p, line *l, fm_message request)
{
    l->courier.badge = p->badge;
    assert_ok(fm_courier_begin(&l->courier, &request, &check_error));
    l->busy = true;
    l->awaited = 0;
    l->send_at = weather_at(p)->now;
}

/* Whatever was under way is forgotten. */
static void enter(node_process *p, node_stage stage)
{
    p->stage = stage;
    p->task.type = FM_MESSAGE_NONE;
    hang_up(&p->daemon);
    hang_up(&p->host);
}

static void go_down(node_process *p, size_t until)
{
    enter(p, p->told && p->stage == NODE_PARTING ? NODE_EXITED : NODE_DOWN);
    p->asleep_until = until;
}

static bool crashes(node_process *p, event fault)
{
    if (!weather_strikes(weather_at(p), fault, p->number))
        return false;

    go_down(p, weather_outage(weather_at(p), p->number));
    return true;
}

static void greet(node_process *p)
{
    enter(p, NODE_GREETING);
    p->badge = (fm_badge){.token = 1000 + p->number};
    ask(p, &p->daemon, (fm_message){.type = FM_MESSAGE_HELLO});
}

static void join(node_process *p, const fm_message *offer)
{
    FM_OWNED(json_t) *terms = NULL;
    assert_ok(fm_json_parse(&terms, offer->payload, &check_error));
    p->offer_is_settled = json_is_object(json_object_get(terms, "data"));
    p->badge.run = offer->key.run;

    const rig *r = p->books->rig;
    const fm_share_size size = fm_partition_size(r->partition, p->number);
    FM_OWNED(json_t) *form = json_pack("{ss so}", "name", fm_phrase_of("n%zu", p->number).text,
                                       "data", fm_schema_write(r->data));
    json_object_set_new(json_object_get(form, "data"), "train_rows",
                        json_integer((json_int_t)size.train + (json_int_t)size.holdout));
    fm_buffer_clear(&p->form);
    fm_json_print(&p->form, form);

    enter(p, NODE_JOINING);
    ask(p, &p->daemon,
        (fm_message){FM_MESSAGE_JOIN, .to = p->number, .payload = fm_buffer_bytes(&p->form)});
}

static void take_part(node_process *p, const fm_message *welcome)
{
    require(welcome->to == p->number);
    p->badge.served = (fm_node_range){p->number, 1};
    p->heartbeat_at = weather_at(p)->now + HEARTBEAT;
    enter(p, p->offer_is_settled ? NODE_HOSTING : NODE_SETTLING);
    ask(p, p->offer_is_settled ? &p->host : &p->daemon, POLL);
}

static void say_farewell(node_process *p)
{
    enter(p, NODE_PARTING);
    ask(p, &p->daemon, (fm_message){.type = FM_MESSAGE_LEAVE});
}

/* The farewell has been answered, or has had its one try. */
static void part(node_process *p)
{
    go_down(p, p->told ? 0 : weather_outage(weather_at(p), p->number));
}

static void start_task(node_process *p, const fm_message *task)
{
    weather *w = weather_at(p);
    fm_message update;
    require(task->to == p->number);
    if (fm_memo_recall(&update, &p->memos, task->key)) {
        w->counts[TASK_ASKED_AGAIN]++;
        ask(p, &p->host, update);
        return;
    }

    assert_ok(fm_buffer_assign(&p->task_payload, task->payload, &check_error));
    p->task = *task;
    p->task.payload = fm_buffer_bytes(&p->task_payload);
    p->done_at = weather_strikes(w, SLOW_TASK, p->number)
                     ? weather_outage(w, p->number)
                     : w->now + fm_random_below(&w->random, LONGEST_TASK);
}

static void finish_task(node_process *p)
{
    const rig *r = p->books->rig;
    const atomic_bool stop = false;
    FM_OWNED(fm_state) state = {0};
    copy_state(&state, &p->state);
    if (!p->desk)
        assert_ok(fm_halves_of(r->experiment)->node->create_desk(&p->desk, &check_error));

    fm_message update;
    fm_node node = {r->setup, p->number, .state = &state, .desk = p->desk, .stop = &stop};
    assert_ok(fm_partition_share(&node.share, &p->rows, r->partition, p->number, &check_error));
    assert_ok(fm_node_step(&update, &node, &p->task, &check_error));
    if (crashes(p, NODE_CRASH_BEFORE_COMMIT))
        return;

    copy_state(&p->state, &state);
    assert_ok(fm_memo_add(&p->memos, &update, &check_error));
    audit_node_commit(p->books, &p->task, &update, &p->state);
    if (crashes(p, NODE_CRASH_AFTER_COMMIT))
        return;

    p->task.type = FM_MESSAGE_NONE;
    ask(p, &p->host, update);
}

static void catch_up(node_process *p, fm_task_key key)
{
    p->heartbeat_at = weather_at(p)->now + HEARTBEAT;
    if (p->task.type == FM_MESSAGE_NONE || !fm_task_key_before(p->task.key, key))
        return;

    weather_at(p)->counts[TASK_GIVEN_UP]++;
    p->task.type = FM_MESSAGE_NONE;
    ask(p, &p->host, POLL);
}

static void take_answer(node_process *p, line *l, const fm_message *answer)
{
    const fm_message_type type = answer->type;
    if (p->stage == NODE_PARTING) {
        part(p);
    } else if (p->stage == NODE_GREETING) {
        require(type == FM_MESSAGE_OFFER);
        join(p, answer);
    } else if (type == FM_MESSAGE_STALE) {
        greet(p);
    } else if (type == FM_MESSAGE_END) {
        require(p->books->rounds == ROUNDS);
        p->told = true;
        say_farewell(p);
    } else if (p->stage == NODE_JOINING) {
        require(type == FM_MESSAGE_WELCOME);
        take_part(p, answer);
    } else if (type == FM_MESSAGE_TASK) {
        require(l == &p->host);
        start_task(p, answer);
    } else {
        require(type == FM_MESSAGE_WAIT);
        if (l->courier.request.type == FM_MESSAGE_HEARTBEAT)
            catch_up(p, answer->key);
        else
            ask(p, l, POLL);
    }
}

static void take_packet(node_process *p, const packet *arrived)
{
    weather *w = weather_at(p);
    line *l = arrived->call.number == p->host.awaited ? &p->host : &p->daemon;
    if (arrived->call.number != l->awaited)
        return;

    fm_message answer;
    fm_courier_step step;
    assert_ok(fm_message_decode(&answer, fm_buffer_bytes(&arrived->wire), &check_error));
    require(answer.payload.size <= PIECE_BYTES || answer.type != FM_MESSAGE_TASK);
    assert_ok(fm_courier_take(&step, &l->courier, &answer, &check_error));

    w->counts[NO_UPLOAD_SLOT] += step == FM_SEND_LATER;
    l->awaited = 0;
    l->send_at = w->now + (step == FM_SEND_LATER ? BACK_OFF : 0);
    l->busy = step != FM_ANSWERED;
    if (step == FM_ANSWERED)
        take_answer(p, l, &answer);
}

static void send_if_due(node_process *p, line *l)
{
    const size_t now = weather_at(p)->now;
    if (!l->busy || now < l->send_at)
        return;
    if (p->stage == NODE_PARTING && l->awaited != 0) {
        part(p);
        return;
    }

    require(l->courier.next.payload.size <= PIECE_BYTES);
    l->awaited = ++p->calls;
    l->send_at = now + CALL_TIMEOUT;
    network_send(p->network, (call){p->number, l->awaited}, 0, &l->courier.next);
}

static bool is_running(const node_process *p)
{
    return p->stage != NODE_DOWN && p->stage != NODE_EXITED;
}

static void work(node_process *p)
{
    const size_t now = weather_at(p)->now;
    FM_OWNED(packet) arrived = {0};
    while (network_receive(&arrived, p->network, p->number))
        take_packet(p, &arrived);

    if (p->task.type == FM_MESSAGE_TASK && now >= p->done_at)
        finish_task(p);
    if (p->stage == NODE_HOSTING && !p->daemon.busy && now >= p->heartbeat_at)
        ask(p, &p->daemon, (fm_message){.type = FM_MESSAGE_HEARTBEAT});
    send_if_due(p, &p->daemon);
    send_if_due(p, &p->host);
}

void node_process_tick(node_process *p)
{
    weather *w = weather_at(p);
    if (!is_running(p))
        network_drop(p->network, p->number);
    if (w->now < p->asleep_until || p->stage == NODE_EXITED)
        return;

    if (p->stage == NODE_DOWN)
        greet(p);
    work(p);
    if (!is_running(p) || crashes(p, NODE_CRASH))
        return;

    if (weather_strikes(w, NODE_PAUSE, p->number))
        p->asleep_until = weather_outage(w, p->number);
    else if (p->stage >= NODE_SETTLING && !p->told && weather_strikes(w, NODE_LEAVE, p->number))
        say_farewell(p);
}

void node_process_cleanup(node_process *p)
{
    enter(p, NODE_EXITED);
    if (p->desk)
        fm_halves_of(p->books->rig->experiment)->node->destroy_desk(p->desk);
    fm_state_cleanup(&p->state);
    fm_state_cleanup(&p->memos);
    fm_buffer_cleanup(&p->form);
    fm_buffer_cleanup(&p->task_payload);
    fm_buffer_cleanup(&p->rows);
}
