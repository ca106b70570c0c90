#include "tests/deploy/fleet.h"

#include "base/clock.h"
#include "base/file.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double DEADLINE_SECONDS = 60;
static const size_t SHOWN_BYTES = 1500; /* of each log, when a test fails */

typedef struct daemon_process {
    program program;
    fm_buffer command;
    fm_phrase log_path;
    FILE *log;
    fm_buffer events; /* the lines read so far, each with a zero at its end */
} daemon_process;

/* Not the test's own, as a failed assertion skips the test's cleanup. */
static struct {
    transport over;
    fm_phrase url;
    int reservation;
    daemon_process members[MOST_MEMBERS];
} fleet;

static void add_event(daemon_process *d, const char *text)
{
    FM_OWNED(json_t) *entry = json_loads(text, 0, NULL);
    if (!*fm_json_string(entry, "time") || !*fm_json_string(entry, "level")) {
        FM_OWNED(fm_buffer) log = {0};
        assert_ok(fm_file_read(&log, d->log_path.text, SIZE_MAX, &check_error));
        fprintf(stderr, "%.8000s\n", strstr(fm_buffer_text(&log), text));
        check_fail(__FILE__, __LINE__, "%s has a line that is no event", d->log_path.text);
    }

    const char *peer = fm_json_string(entry, "peer");
    fm_buffer_print(&d->events, "%s%s%s: %s", fm_json_string(entry, "event"), *peer ? " " : "",
                    peer, fm_json_string(entry, "message"));
    fm_put_u8(&d->events, 0);
}

static void read_log(daemon_process *d)
{
    char text[4096];
    clearerr(d->log);
    while (fgets(text, sizeof text, d->log)) {
        if (feof(d->log)) {
            require(fseek(d->log, -(long)strlen(text), SEEK_CUR) == 0);
            return;
        }
        add_event(d, text);
    }
}

/* Pass NULL for the first. */
static const char *next_event(const daemon_process *d, const char *event)
{
    const char *first = d->events.data;
    const size_t at = event ? (size_t)(event - first) + strlen(event) + 1 : 0;
    return at < d->events.size ? first + at : NULL;
}

static _Noreturn void fail_with_logs(size_t member, const char *what, const char *detail)
{
    for (daemon_process *d = fleet.members; d < fleet.members + MOST_MEMBERS; d++) {
        if (d->log)
            read_log(d);
        for (const char *event = NULL; (event = next_event(d, event));)
            if ((size_t)(event - (const char *)d->events.data) + SHOWN_BYTES > d->events.size)
                fprintf(stderr, "%s: %s\n", d->log_path.text, event);
    }
    check_fail(__FILE__, __LINE__, "member %zu %s %s", member, what, detail);
}

static void forget_life(daemon_process *d)
{
    program_cleanup(&d->program);
    fm_buffer_cleanup(&d->events);
    if (d->log)
        fclose(FM_MOVE(d->log));
}

int fleet_enter(void **state)
{
    memset(&fleet, 0, sizeof fleet);
    fleet.reservation = -1;
    return rig_enter(state);
}

int fleet_leave(void **state)
{
    for (daemon_process *d = fleet.members; d < fleet.members + MOST_MEMBERS; d++) {
        forget_life(d);
        fm_buffer_cleanup(&d->command);
    }
    if (fleet.reservation >= 0)
        close(fleet.reservation);
    return sandbox_leave(state);
}

static unsigned reserve_port(void)
{
    unsigned port;
    fleet.reservation = raw_reserve(&port);
    return port;
}

/* Making a link dials nothing. */
static void skip_without_sound_nng(void)
{
    FM_OWNED(fm_link) *link = NULL;
    if (fm_link_create(&link, &(fm_link_options){.url = "ipc://unused"}, &check_error) != FM_OK)
        print_message("%s\n", check_error.message);
    need_network();
}

void fleet_open(transport over, const char *settings)
{
    skip_without_sound_nng();
    fleet.over = over;
    fleet.url = over == OVER_IPC ? fm_phrase_of("ipc://hub.socket")
                                 : fm_phrase_of("%stcp://127.0.0.1:%u",
                                                over == OVER_TLS ? "tls+" : "", reserve_port());
    if (over == OVER_TLS) {
        make_authority("ca");
        for (size_t node = 1; node <= NODES; node++)
            issue_node("ca", fm_phrase_of("node-%zu", node).text);
    }
    plan_run(settings);
}

void write_experiment(const char *settings)
{
    word_list words;
    FM_OWNED(json_t) *experiment = NULL;
    assert_ok(fm_json_load(&experiment, "small.json", &check_error));
    require(json_object_set_new(experiment, "nodes", json_integer(NODES)) == 0);
    assert_ok(fm_experiment_edit(experiment, split_words(&words, settings), &check_error));
    require(json_dump_file(experiment, "fleet.json", 0) == 0);
}

void plan_run(const char *settings)
{
    write_experiment(settings);
    fedmeme(0, "data split fleet.json -o shares");
}

const char *fleet_url(void)
{
    return fleet.url.text;
}

static daemon_process *process_of(size_t member)
{
    require(member < MOST_MEMBERS);
    return &fleet.members[member];
}

void start_again(size_t member)
{
    daemon_process *d = process_of(member);
    require(d->program.pid == 0);
    forget_life(d);

    d->log_path = fm_phrase_of("log-%zu", member);
    d->log = fopen(d->log_path.text, "w+e");
    require(d->log != NULL);
    d->program = (program){.errors_path = d->log_path.text};
    program_start(&d->program, "%s --log json", fm_buffer_text(&d->command));
}

void start_member(size_t member, const char *format, ...)
{
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);

    fm_buffer_clear(&process_of(member)->command);
    fm_buffer_print(&process_of(member)->command, "%s", command);
    start_again(member);
}

void start_hub(const char *flags)
{
    start_member(HUB, "aggregator %s --listen %s %s --threads 1 --json %s",
                 strstr(flags, "--resume") ? "" : "fleet.json", fleet_url(),
                 fleet.over == OVER_TLS ? "--certs ca/hub" : "", flags);
}

void start_node(size_t node, const char *flags)
{
    start_member(node,
                 "node --connect %s %snode-%zu --id %zu --data shares/node-%zu.npz "
                 "--state state-%zu %s",
                 fleet_url(), fleet.over == OVER_TLS ? "--certs ca/" : "--name ", node, node, node,
                 node, flags);
}

void start_nodes(const char *flags)
{
    for (size_t node = 1; node <= NODES; node++)
        start_node(node, flags);
}

program *program_of(size_t member)
{
    return &process_of(member)->program;
}

void signal_member(size_t member, int number)
{
    program_signal(program_of(member), number);
}

int await_end(size_t member)
{
    program *p = program_of(member);
    for (const double began = fm_clock_now(); !program_has_ended(p); nap())
        if (fm_clock_now() > began + DEADLINE_SECONDS)
            fail_with_logs(member, "does not", "end");

    program_wait(p);
    read_log(process_of(member));
    return p->status;
}

void finish_member(size_t member, int status)
{
    const int got = await_end(member);
    if (got != status)
        fail_with_logs(member, "ended with", fm_phrase_of("%d, not %d", got, status).text);
}

void kill_member(size_t member)
{
    signal_member(member, SIGKILL);
    finish_member(member, -SIGKILL);
}

void stop_member(size_t member)
{
    signal_member(member, SIGTERM);
    finish_member(member, STOPPED);
}

void finish_fleet(void)
{
    for (size_t member = HUB; member <= NODES; member++)
        finish_member(member, 0);
}

/* The first after `event` that matches, or NULL. */
static const char *next_match(const daemon_process *d, const char *event, const char *pattern)
{
    while ((event = next_event(d, event)) && fnmatch(pattern, event, 0) != 0)
        continue;
    return event;
}

size_t count_events(size_t member, const char *pattern)
{
    size_t count = 0;
    read_log(process_of(member));
    for (const char *event = NULL; (event = next_match(process_of(member), event, pattern));)
        count++;
    return count;
}

const char *await_event(size_t member, const char *pattern)
{
    daemon_process *d = process_of(member);
    for (const double began = fm_clock_now();; nap()) {
        const bool ended = d->program.pid == 0 || program_has_ended(&d->program);
        read_log(d);

        const char *event = next_match(d, NULL, pattern);
        if (event)
            return strstr(event, ": ") + 2;
        if (ended || fm_clock_now() > began + DEADLINE_SECONDS)
            fail_with_logs(member, ended ? "ended without" : "does not log", pattern);
    }
}

void await_failure(size_t member, int status, const char *pattern)
{
    finish_member(member, status);
    if (fnmatch(pattern, await_event(member, "failed: *"), 0) != 0)
        fail_with_logs(member, "did not fail with", pattern);
}

void await_records(const char *format, ...)
{
    char condition[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(condition, sizeof condition, format, arguments);
    va_end(arguments);

    await_event(HUB, "listening: *");
    for (const double began = fm_clock_now();; nap()) {
        const bool ended = program_of(HUB)->pid == 0 || program_has_ended(program_of(HUB));
        if (query_number("SELECT (%s) IS TRUE", condition) != 0)
            return;
        if (ended || fm_clock_now() > began + DEADLINE_SECONDS)
            fail_with_logs(HUB, "does not record", condition);
    }
}

size_t committed_rounds(void)
{
    return (size_t)query_number("SELECT checkpoint_round FROM runs ORDER BY id DESC LIMIT 1");
}

void await_round_of(size_t participants)
{
    await_event(HUB, "listening: *");
    await_records("SELECT 1 FROM rounds WHERE run_id = (SELECT max(id) FROM runs) AND round > %zu "
                  "AND participants = %zu",
                  committed_rounds() + 1, participants);
}
