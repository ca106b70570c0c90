#include "tests/sim/faults/aggregator_process.h"

#include <string.h>

static weather *weather_at(const aggregator_process *p)
{
    return p->network->weather;
}

static fm_status send_answer(void *context, const fm_caller *caller, const fm_message *answer,
                             fm_error *error)
{
    (void)error;
    aggregator_process *p = context;
    call c;
    memcpy(&c, caller->route, sizeof c);
    if (p->stage != AGGREGATOR_DOWN)
        network_send(p->network, c, c.node, answer);
    return FM_OK;
}

static fm_status save_roll(void *context, fm_error *error)
{
    aggregator_process *p = context;
    return fm_buffer_assign(&p->roll, fm_buffer_bytes(&p->reception.registry.enrolments), error);
}

static void count_lost_leases(void *counts, const fm_log_entry *entry)
{
    ((size_t *)counts)[LEASE_LOST] += strcmp(entry->event, "lost") == 0;
}

static fm_registry read_roll(const aggregator_process *p)
{
    fm_registry registry = {NODES, seconds_in(LEASE), p->checkpoint.count > 0,
                            .log = {count_lost_leases, weather_at(p)->counts}};
    assert_ok(fm_buffer_assign(&registry.enrolments, fm_buffer_bytes(&p->roll), &check_error));

    fm_enrolment *enrolments = registry.enrolments.data;
    for (size_t i = 0; i < registry.enrolments.size / sizeof *enrolments; i++) {
        enrolments[i].heard = NAN;
        enrolments[i].ready = false;
    }
    return registry;
}

static void start(aggregator_process *p)
{
    const rig *r = p->books->rig;
    p->stage = AGGREGATOR_AWAITING;
    p->uptime = 0;
    p->reception = (fm_reception){
        .registry = read_roll(p),
        .experiment = r->experiment,
        .data = fm_schema_write(r->data),
        .uuid = "",
        .run = RIG_RUN,
        .piece_bytes = PIECE_BYTES,
        .commit = save_roll,
        .context = p,
    };
    p->board = (fm_switchboard){{send_answer, p},
                                .reception = &p->reception,
                                .uploads = {p->upload_slots, .patience = seconds_in(LEASE)}};
    assert_ok(fm_reception_open(&p->reception, p->settled ? r->setup : NULL, &check_error));
}

/* Without a word to anyone. */
static void die(aggregator_process *p, size_t until)
{
    p->stage = AGGREGATOR_DOWN;
    p->asleep_until = until;
    fm_switchboard_cleanup(&p->board);
    fm_aggregator_destroy(p->board.aggregator);
    fm_reception_cleanup(&p->reception);
    fm_state_cleanup(&p->state);
    p->board = (fm_switchboard){0};
    p->reception = (fm_reception){0};
}

static void checkpoint(aggregator_process *p)
{
    assert_ok(save_roll(p, &check_error));
    assert_ok(fm_aggregator_save(p->board.aggregator, &check_error));
    copy_state(&p->checkpoint, &p->state);

    const fm_list annexes = fm_aggregator_annexes(p->board.aggregator);
    require(annexes.count <= FM_COUNT(p->annexes));
    for (size_t i = 0; i < annexes.count; i++)
        copy_state(&p->annexes[i], (const fm_state *)annexes.items + i);
}

static bool has_waited_enough(const aggregator_process *p)
{
    const fm_registry *registry = &p->reception.registry;
    return p->books->rounds == ROUNDS || fm_registry_census(registry).ready == NODES ||
           (registry->begun && p->uptime > LEASE);
}

static void begin(aggregator_process *p)
{
    const rig *r = p->books->rig;
    fm_registry *registry = &p->reception.registry;
    if (!p->settled)
        assert_ok(fm_reception_open(&p->reception, r->setup, &check_error));
    p->settled = true;

    copy_state(&p->state, &p->checkpoint);
    const fm_aggregator_context context = {r->setup, &p->state, &r->data->test, .pool = r->pool};
    assert_ok(fm_aggregator_create(&p->board.aggregator, p->reception.stamp,
                                   fm_registry_roster(registry), context, &check_error));
    const fm_list annexes = fm_aggregator_annexes(p->board.aggregator);
    for (size_t i = 0; i < annexes.count; i++)
        copy_state((fm_state *)annexes.items + i, &p->annexes[i]);

    p->stage = AGGREGATOR_RUNNING;
    p->advanced = p->uptime;
    if (registry->begun)
        return;

    registry->begun = true;
    checkpoint(p);
    audit_first_commit(p->books, &p->checkpoint);
}

static void end_round(aggregator_process *p, const fm_round_report *report)
{
    weather *w = weather_at(p);
    if (weather_strikes(w, AGGREGATOR_CRASH_BEFORE_COMMIT, 0)) {
        die(p, weather_outage(w, 0));
        return;
    }

    checkpoint(p);
    audit_round_commit(p->books, report, &p->checkpoint);
    w->counts[UPDATE_LATE] += report->rejection_count;
    w->counts[UPDATE_STALE] += report->staleness > 0;
    w->counts[ROUND_SKIPPED] += report->participants == 0;
}

/* A run that stops for want of nodes is started again, as its operator would. */
static void stop_short(aggregator_process *p)
{
    weather *w = weather_at(p);
    assert_contains(check_error.message, "bring nodes back");
    assert_ok(save_roll(p, &check_error));
    w->counts[ROUND_SHORT]++;
    w->troubled[0] = fm_max(w->troubled[0], w->now);
    die(p, w->now + 1);
}

static void play(aggregator_process *p)
{
    while (p->stage == AGGREGATOR_RUNNING) {
        if (fm_aggregator_finished_rounds(p->board.aggregator) == ROUNDS) {
            p->reception.ended = true;
            p->stage = AGGREGATOR_ENDING;
            return;
        }

        const fm_round_report *report;
        const double elapsed = seconds_in(p->uptime - p->advanced);
        p->advanced = p->uptime;
        if (fm_aggregator_advance(&report, p->board.aggregator, elapsed, &check_error) != FM_OK)
            stop_short(p);
        else if (report)
            end_round(p, report);
        else
            return;
    }
}

/* Takes one request at most, and says whether there may be another. */
static bool turn(aggregator_process *p)
{
    if (p->stage == AGGREGATOR_AWAITING && has_waited_enough(p))
        begin(p);
    play(p);
    if (p->stage == AGGREGATOR_ENDING && fm_registry_census(&p->reception.registry).present == 0)
        p->stage = AGGREGATOR_EXITED;
    if (p->stage == AGGREGATOR_DOWN || p->stage == AGGREGATOR_EXITED)
        return false;

    const double now = seconds_in(p->uptime);
    assert_ok(fm_switchboard_dispatch(&p->board, now, &check_error));
    FM_OWNED(packet) request = {0};
    if (!network_receive(&request, p->network, 0))
        return false;

    fm_caller caller = {.size = sizeof request.call};
    memcpy(caller.route, &request.call, sizeof request.call);
    assert_ok(
        fm_switchboard_take(&p->board, &caller, fm_buffer_bytes(&request.wire), now, &check_error));
    require(fm_uploads_count(&p->board.uploads) <= p->upload_slots);
    require(p->reception.refusals.total == 0);
    return true;
}

void aggregator_process_tick(aggregator_process *p)
{
    weather *w = weather_at(p);
    if (p->stage == AGGREGATOR_DOWN || p->stage == AGGREGATOR_EXITED)
        network_drop(p->network, 0);
    if (w->now < p->asleep_until || p->stage == AGGREGATOR_EXITED)
        return;

    if (p->stage == AGGREGATOR_DOWN)
        start(p);
    if (++p->uptime % TICKS_A_SECOND == 0)
        assert_ok(save_roll(p, &check_error));
    while (turn(p))
        continue;

    if (p->stage == AGGREGATOR_DOWN || p->stage == AGGREGATOR_EXITED)
        return;
    if (weather_strikes(w, AGGREGATOR_CRASH, 0))
        die(p, weather_outage(w, 0));
    else if (weather_strikes(w, AGGREGATOR_PAUSE, 0))
        p->asleep_until = weather_outage(w, 0);
}

void aggregator_process_cleanup(aggregator_process *p)
{
    die(p, 0);
    fm_state_cleanup(&p->checkpoint);
    for (size_t i = 0; i < FM_COUNT(p->annexes); i++)
        fm_state_cleanup(&p->annexes[i]);
    fm_buffer_cleanup(&p->roll);
}
