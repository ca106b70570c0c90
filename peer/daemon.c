/* A peer at work: it meets the others, and runs its rounds. */
#include "aggregator/agreement.h"
#include "base/clock.h"
#include "node/node.h"
#include "peer/card.h"
#include "peer/greeting.h"
#include "peer/internal.h"
#include "protocol/gauges.h"

/* Seconds between two looks at the request to stop. */
static const double LOOK_EVERY = 0.05;

/* Starts with its first two fields. Must not be moved. */
typedef struct shift {
    fm_peer *peer;
    fm_watcher watcher;

    fm_thread lookout;
    atomic_int is_over;

    fm_state state; /* the node's, as are the next two */
    void *desk;
    fm_buffer indices;
    fm_server server;
    size_t bytes;
} shift;

static void shift_cleanup(shift *s)
{
    s->is_over = true;
    fm_thread_join(&s->lookout);

    fm_server_cleanup(&s->server);
    fm_gossip_node.destroy_desk(s->desk);
    fm_buffer_cleanup(&s->indices);
    fm_state_cleanup(&s->state);
}

/* Every finished round is committed, so any request to stop calls off the task under way. */
static void *look_out(void *context)
{
    shift *s = context;
    fm_error unused;
    while (fm_clock_sleep(LOOK_EVERY, &s->is_over, &unused) == FM_OK)
        s->peer->stop = s->watcher.stop && *s->watcher.stop != FM_GO_ON;
    return NULL;
}

static fm_status publish(const shift *s, size_t finished, fm_error *error)
{
    const fm_gauge gauges[] = {
        {"node", "This peer's number.", .value = (double)s->peer->options.id},
        {"rounds_finished", "The last round that it has committed.", .value = (double)finished},
        {"bytes_total", "Of the memes that it has fetched.", (double)s->bytes,
         "direction=\"peer\""},
    };
    return fm_gauges_publish(s->peer->http, gauges, FM_COUNT(gauges), error);
}

static void announce(const fm_peer *p)
{
    const fm_run *run = &p->run;
    const fm_log log = p->options.log;
    fm_log_write(
        log, FM_INFO, "run", NULL, "run %zu in %s: %s, %s, %s, as node %zu of %zu with %s%s",
        fm_recorder_run(run->recorder), run->request.db, run->experiment->name,
        run->experiment->algorithm.kind->name,
        fm_text_amount(run->experiment->rounds, "round").text, p->options.id,
        run->experiment->nodes, fm_text_amount(p->holding.data->train.rows, "row").text,
        run->finished > 0 ? fm_phrase_of("; resumed after round %zu", run->finished).text : "");
    fm_run_log_warnings(run, log);
    if (p->http)
        fm_log_write(log, FM_INFO, "http", NULL, "%s", fm_http_url(p->http));
}

static fm_status settle_data(fm_peer *p, fm_error *error)
{
    FM_OWNED(json_t) *card = NULL;
    FM_TRY(fm_card_create(&card, p->run.experiment, p->rows, false, error));
    FM_TRY(fm_circle_open(&p->circle, card, 0, error));
    fm_log_write(p->options.log, FM_INFO, "waiting", NULL,
                 "for all peers, to agree on the classes or columns of the data");
    FM_TRY(fm_greeting_settle(p->agreement, &p->circle, card, p->options.patience, error));
    return fm_peer_set_up(p, error);
}

/* One that is in the middle of its run has met them before, and waits only as in any round. */
static fm_status meet_others(fm_peer *p, fm_error *error)
{
    fm_run *run = &p->run;
    if (fm_agreement_is_open(p->agreement))
        FM_TRY(settle_data(p, error));
    FM_TRY(fm_recorder_describe(run->recorder, p->agreement, run->init_digest.hex, error));

    FM_OWNED(json_t) *card = NULL;
    FM_TRY(fm_card_create(&card, run->experiment, p->agreement, true, error));
    FM_TRY(fm_circle_open(&p->circle, card, fm_sharing_bytes(&run->setup->sharing), error));
    fm_log_write(p->options.log, FM_INFO, "listening", NULL, "%s", fm_office_url(p->circle.office));
    if (run->finished != fm_json_count(run->resumed, "finished_round") ||
        run->finished == run->experiment->rounds)
        return FM_OK;

    fm_log_write(p->options.log, FM_INFO, "waiting", NULL, "for a neighbour, for up to %s",
                 fm_text_seconds(p->options.patience).text);
    return fm_greeting_await(&p->circle, card, p->options.patience, error);
}

static fm_status serve_task(void *context, fm_error *error)
{
    shift *s = context;
    fm_peer *p = s->peer;
    fm_message task;
    if (!fm_aggregator_take_task(&task, p->run.aggregator, (fm_node_range){p->options.id, 1}))
        return FM_OK;

    fm_node node = {p->run.setup,
                    task.to,
                    .test = &p->run.data->test,
                    .state = &s->state,
                    .desk = s->desk,
                    .stop = &p->stop,
                    .pool = p->run.threads > 1 ? p->run.pool : NULL,
                    .post = fm_circle_post(&p->circle)};
    FM_TRY(fm_partition_share(&node.share, &s->indices, p->holding.partition, task.to, error));

    fm_message update;
    FM_TRY(fm_node_step(&update, &node, &task, error));
    s->bytes += update.bytes_peer;
    return fm_aggregator_receive(p->run.aggregator, &update, error);
}

static fm_status save_node(void *context, fm_error *error)
{
    shift *s = context;
    return fm_recorder_save(s->peer->run.recorder, &(fm_node_state){s->peer->options.id, &s->state},
                            1, error);
}

static size_t training_rows(const void *peer, size_t node)
{
    return fm_partition_size(((const fm_peer *)peer)->holding.partition, node).train;
}

static fm_status start_engine(shift *s, fm_error *error)
{
    fm_peer *p = s->peer;
    fm_run *run = &p->run;
    FM_TRY(fm_run_begin(run, fm_recorder_run(run->recorder),
                        (fm_roster){p, training_rows, .only = p->options.id}, error));
    FM_TRY(fm_recorder_load(run->recorder, &s->state, p->options.id, error));
    FM_TRY(fm_gossip_node.create_desk(&s->desk, error));

    s->server = (fm_server){
        .board = {.aggregator = run->aggregator},
        .recorder = run->recorder,
        .state = &run->state,
        .keeper = {serve_task, save_node, .context = s},
        .watcher = s->watcher,
    };
    fm_server_open(&s->server);
    return run->resumed ? FM_OK : fm_server_checkpoint(&s->server, error);
}

static fm_status run_round(shift *s, fm_error *error)
{
    fm_peer *p = s->peer;
    const size_t next = fm_aggregator_finished_rounds(p->run.aggregator) + 1;
    size_t round = next;
    FM_TRY(fm_circle_enter(&round, &p->circle, error));
    if (round > next)
        fm_log_write(p->options.log, FM_WARNING, "skipped", NULL,
                     "from round %zu to %zu, to catch up with its neighbours", next, round);

    fm_aggregator_skip_to(p->run.aggregator, round);
    FM_TRY(fm_server_run(&s->server, round, error));
    FM_TRY(fm_server_checkpoint(&s->server, error));
    return publish(s, round, error);
}

static fm_status work(double *seconds, shift *s, fm_error *error)
{
    fm_peer *p = s->peer;
    FM_TRY(fm_thread_start(&s->lookout, look_out, s, error));
    FM_TRY(publish(s, p->run.finished, error));
    FM_TRY(meet_others(p, error));
    FM_TRY(start_engine(s, error));

    const double began = fm_clock_now();
    fm_status status = FM_OK;
    while (status == FM_OK &&
           fm_aggregator_finished_rounds(p->run.aggregator) < p->run.experiment->rounds)
        status = run_round(s, error);
    *seconds = fm_clock_now() - began;
    FM_TRY(status);

    fm_log_write(p->options.log, FM_INFO, "ending", NULL,
                 "staying until the neighbours have finished too");
    FM_TRY(fm_circle_leave(&p->circle, p->run.finished == p->run.experiment->rounds, error));
    return fm_server_finish(&s->server, error);
}

fm_status fm_peer_run(double *seconds, fm_peer *p, fm_watcher watcher, fm_error *error)
{
    *seconds = 0;
    announce(p);
    if (!fm_run_has_work_left(&p->run)) {
        fm_log_write(
            p->options.log, FM_INFO, "ended", NULL,
            "this run has finished; raise `rounds` to go on, or for a new one change `name`");
        return FM_OK;
    }

    FM_OWNED(shift) s = {p, .watcher = watcher};
    const fm_status status = work(seconds, &s, error);
    if (status != FM_OK)
        fm_recorder_abandon(p->run.recorder, status, error);
    if (status == FM_STOPPED)
        fm_error_set(error, "stopped; the same command goes on");
    return status;
}
