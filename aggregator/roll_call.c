#include "aggregator/roll_call.h"

#include <time.h>

enum {
    MOST_NAMED = 8
};

/* Seconds in which no one has come, after which it says again who is missing. */
static const double LULL = 10;

/* "a, b, c and 5 more". Starts as {0}. */
typedef struct name_list {
    fm_buffer text;
    size_t count;
} name_list;

static void name_list_cleanup(name_list *names)
{
    fm_buffer_cleanup(&names->text);
}

typedef bool choice(const fm_enrolment *party, const fm_server *server);

static const fm_registry *registry_of(const fm_server *server)
{
    return &server->board.reception->registry;
}

static void list_names(name_list *names, const fm_server *server, choice *is_chosen)
{
    const fm_buffer *enrolments = &registry_of(server)->enrolments;
    const fm_enrolment *all = enrolments->data;
    for (size_t i = 0; i < enrolments->size / sizeof *all; i++)
        if (is_chosen(&all[i], server) && names->count++ < MOST_NAMED)
            fm_buffer_print(&names->text, "%s%s%s", names->count > 1 ? ", " : "", all[i].name,
                            all[i].standing == FM_REVOKED ? " (revoked)" : "");
    if (names->count > MOST_NAMED)
        fm_buffer_print(&names->text, " and %zu more", names->count - MOST_NAMED);
}

static fm_phrase until(double seconds)
{
    struct tm parts;
    char moment[32];
    const time_t then = time(NULL) + (time_t)fmin(fmax(seconds, 0), UINT32_MAX);
    strftime(moment, sizeof moment, "%FT%TZ", gmtime_r(&then, &parts));
    return fm_phrase_of("until %s (%s)", moment, fm_text_seconds(fmax(seconds, 0)).text);
}

static size_t candidates_in(fm_census census)
{
    return census.enrolled - census.by_standing[FM_REVOKED];
}

static size_t quorum_of(const fm_server *server)
{
    return fm_max(server->board.reception->experiment->attendance.quorum, 1);
}

/* Until a run has begun, the number of a revoked node is free for another. */
static size_t nodes_wanted(const fm_server *server, fm_roll_call call)
{
    const fm_registry *registry = registry_of(server);
    const size_t hoped_for = fm_max(candidates_in(fm_registry_census(registry)), quorum_of(server));
    return registry->begun ? fm_min(call.nodes, hoped_for) : call.nodes;
}

static bool is_ready_node(const fm_enrolment *party, const fm_server *server)
{
    (void)server;
    return !party->is_shard && fm_enrolment_is_ready(party);
}

static bool is_missing_node(const fm_enrolment *party, const fm_server *server)
{
    return !party->is_shard && !fm_enrolment_is_ready(party) &&
           (party->standing != FM_REVOKED ||
            candidates_in(fm_registry_census(registry_of(server))) < quorum_of(server));
}

/* Before the first round, those that are missing have no names yet. */
static void tell_wait(const fm_server *server, fm_roll_call call)
{
    const fm_registry *registry = registry_of(server);
    const size_t ready = fm_registry_census(registry).ready;
    FM_OWNED(name_list) names = {0};
    list_names(&names, server, registry->begun ? is_missing_node : is_ready_node);

    const char *lead = registry->begun ? "; missing: " : "; here: ";
    const bool needs_all = quorum_of(server) == FM_QUORUM_ALL;
    fm_log_write(
        registry->log, FM_INFO, "waiting", NULL, "for %s, %s%s%s; %s sets that time, and %s",
        fm_text_amount(nodes_wanted(server, call) - ready, ready > 0 ? "more node" : "node").text,
        until((call.under_way ? registry->lease : call.patience) - server->now).text,
        names.count > 0 ? lead : "", fm_buffer_text(&names.text),
        call.under_way ? "--lease" : "--max-wait",
        needs_all ? "attendance.quorum asks for all" : "--min-nodes starts with fewer");
}

static void tell_news(const fm_registry *registry, size_t wanted, fm_census now, fm_census before)
{
    if (now.ready != before.ready)
        fm_log_write(registry->log, FM_INFO, "ready", NULL, "%zu of %s", now.ready,
                     fm_text_amount(wanted, "node").text);
    if (now.shards_ready != before.shards_ready)
        fm_log_write(registry->log, FM_INFO, "ready", NULL, "%zu of %s", now.shards_ready,
                     fm_text_amount(registry->shards, "shard").text);
}

static fm_status give_up(const fm_server *server, fm_roll_call call, fm_error *error)
{
    const fm_registry *registry = registry_of(server);
    const fm_census census = fm_registry_census(registry);
    const fm_phrase waited = fm_text_seconds(call.patience);
    if (census.shards_ready < registry->shards)
        return FM_FAIL(error, "after %s, the run still lacks %s; use `fedmeme shard`, or --shards",
                       waited.text, fm_registry_missing_shards(registry).text);
    return FM_FAIL(error, "after %s, %zu of %s have joined; start the others, or use --min-nodes",
                   waited.text, census.ready,
                   fm_text_amount(nodes_wanted(server, call), "node").text);
}

fm_status fm_roll_call_await(fm_server *server, fm_roll_call call, fm_error *error)
{
    fm_registry *registry = &server->board.reception->registry;
    double remind_at = -INFINITY;
    size_t named = SIZE_MAX; /* how many shards were ready when the others were last named */
    for (fm_census census = {0};;) {
        const bool has_nodes = census.ready >= nodes_wanted(server, call) ||
                               (call.under_way && server->now > registry->lease);
        if (has_nodes && census.shards_ready == registry->shards)
            break;
        if (!has_nodes && server->now > remind_at) {
            tell_wait(server, call);
            remind_at = INFINITY;
        }
        if (server->now > call.patience && (has_nodes || !call.under_way))
            return give_up(server, call, error);

        if (has_nodes && named != census.shards_ready) {
            fm_log_write(
                registry->log, FM_INFO, "waiting", NULL, "for %s, %s; --max-wait sets that time",
                fm_registry_missing_shards(registry).text, until(call.patience - server->now).text);
            named = census.shards_ready;
        }

        FM_TRY(fm_server_turn(server, error));
        const fm_census before = census;
        census = fm_registry_census(registry);
        tell_news(registry, nodes_wanted(server, call), census, before);
        if (census.ready != before.ready)
            remind_at = server->now + fmin(LULL, registry->lease / 2);
    }

    fm_registry_expire(registry, server->now);
    return FM_OK;
}

static bool holds_up_round(const fm_enrolment *party, const fm_server *server)
{
    return !fm_enrolment_is_present(party) &&
           fm_aggregator_awaits(server->board.aggregator, party->node);
}

void fm_roll_call_remind(fm_reminder *last, const fm_server *server)
{
    if (!server->board.aggregator)
        return;

    FM_OWNED(name_list) names = {0};
    list_names(&names, server, holds_up_round);

    const fm_wait wait = fm_aggregator_wait(server->board.aggregator);
    const bool is_news = wait.round != last->wait.round || wait.exchange != last->wait.exchange ||
                         wait.for_quorum != last->wait.for_quorum || names.count != last->absent;
    *last = (fm_reminder){wait, names.count};
    if (is_news && (names.count > 0 || wait.for_quorum))
        fm_log_write(registry_of(server)->log, FM_INFO, "waiting", NULL,
                     "in round %zu for %s%s%s, %s; attendance.deadline sets that time", wait.round,
                     wait.for_quorum ? "enough nodes for attendance.quorum" : "",
                     wait.for_quorum && names.count > 0 ? ", such as " : "",
                     fm_buffer_text(&names.text), until(wait.seconds).text);
}
