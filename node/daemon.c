#include "node/daemon.h"

#include "base/clock.h"
#include "base/file.h"
#include "node/engagement.h"
#include "node/host.h"
#include "protocol/gauges.h"
#include "protocol/name.h"

#include <string.h>

/* All in seconds. */
static const double FAREWELL_TIMEOUT = 3;   /* a node that is told to stop does not dawdle */
static const double LONGEST_HEARTBEAT = 10; /* and so, how long it may work on a task in vain */
static const double LOOK_EVERY = 0.05;      /* at its host */
static const double ASK_AGAIN_AFTER = 2;    /* for a run, when it stays */
static const double LONGEST_SULK = 30;      /* after the same refusal time and again */

/* JSON takes up to this many times its size once it is read. */
static const size_t JSON_GROWTH = 128;

typedef struct daemon_state {
    const fm_node_daemon_options *options;
    size_t memory;
    fm_messenger messenger;
    atomic_size_t cut_off;
    fm_folder folder;
    fm_pool *pool;
    fm_http *http;

    uint64_t ended; /* the stamp of the last run that it saw end */
    fm_host_news news;
    size_t earlier_tasks;
    double heard; /* when the aggregator last answered a heartbeat */
} daemon_state;

static void daemon_state_cleanup(daemon_state *d)
{
    fm_http_destroy(d->http);
    fm_pool_destroy(d->pool);
    fm_folder_cleanup(&d->folder);
    fm_messenger_cleanup(&d->messenger);
}

static fm_status publish(const daemon_state *d, fm_error *error)
{
    const fm_gauge gauges[] = {
        {"node", "This node's number, or 0 while it is in no run.",
         .value = (double)d->messenger.courier.badge.served.first},
        {"node_round", "The round of its last task.", .value = (double)d->news.round},
        {"node_working", "1 while it has a task.", .value = (double)d->news.working},
        {"node_tasks_total", "Tasks done.", .value = (double)(d->earlier_tasks + d->news.tasks)},
        {"node_heard_timestamp_seconds", "When the aggregator last answered.", .value = d->heard},
    };
    return fm_gauges_publish(d->http, gauges, FM_COUNT(gauges), error);
}

static bool is_inside_aggregator(const daemon_state *d)
{
    return strcmp(d->options->url, FM_INNER_URL) == 0;
}

/* An unopened messenger to the aggregator, with the daemon's badge. */
static fm_messenger messenger_for(daemon_state *d, size_t largest_answer)
{
    const fm_node_daemon_options *options = d->options;
    const fm_security security = is_inside_aggregator(d) ? (fm_security){0} : options->security;
    return (fm_messenger){
        .options = {options->url, security, FM_LARGEST_HEAD + FM_PIECE_BYTES, FM_CALL_SECONDS,
                    .stop = options->stop},
        .courier = {d->messenger.courier.badge, FM_PIECE_BYTES, .largest_answer = largest_answer},
        .patience = options->stay ? INFINITY : options->patience,
        .log = options->log,
        .cut_off = &d->cut_off,
    };
}

/* Besides `wanted`, the aggregator may always say STALE or END. */
static fm_status ask_through(fm_message *answer, fm_messenger *messenger, fm_message request,
                             fm_message_type wanted, fm_error *error)
{
    FM_TRY(fm_messenger_ask(answer, messenger, &request, error));
    if (answer->type == wanted ||
        (request.type != FM_MESSAGE_HELLO &&
         (answer->type == FM_MESSAGE_STALE || answer->type == FM_MESSAGE_END)))
        return FM_OK;
    return FM_REFUSE(error, "the aggregator answered a message of type %d with one of type %d",
                     request.type, answer->type);
}

static fm_status ask(fm_message *answer, daemon_state *d, fm_message request,
                     fm_message_type wanted, fm_error *error)
{
    FM_TRY(ask_through(answer, &d->messenger, request, wanted, error));
    d->heard = (double)time(NULL);
    return FM_OK;
}

static fm_status say_farewell(daemon_state *d, const char *reason, fm_error *error)
{
    FM_OWNED(fm_messenger) messenger = messenger_for(d, 0);
    messenger.options.timeout = FAREWELL_TIMEOUT;
    messenger.options.stop = NULL;
    messenger.patience = 0;
    messenger.cut_off = NULL;

    fm_message answer;
    const fm_message leave = fm_message_saying(FM_MESSAGE_LEAVE, reason);
    FM_TRY(fm_messenger_open(&messenger, error));
    return fm_messenger_ask(&answer, &messenger, &leave, error);
}

static fm_status keep_lease(fm_message_type *dismissal, daemon_state *d, fm_host *host,
                            double lease, fm_error *error)
{
    const double interval = fmin(lease / 3, LONGEST_HEARTBEAT);

    /* A connection that has died in silence must be replaced while the lease still runs. */
    fm_link_set_timeout(d->messenger.link,
                        fmin(fmax(lease / 3, FAREWELL_TIMEOUT), FM_CALL_SECONDS));
    for (double last = fm_clock_now(); *dismissal == FM_MESSAGE_NONE;) {
        FM_TRY(fm_clock_sleep(LOOK_EVERY, d->options->stop, error));
        FM_TRY(fm_host_check(&d->news, host, error));
        FM_TRY(publish(d, error));
        *dismissal = d->news.dismissal;
        if (*dismissal != FM_MESSAGE_NONE || fm_clock_now() - last < interval)
            continue;

        fm_message answer;
        FM_TRY(ask(&answer, d, (fm_message){.type = FM_MESSAGE_HEARTBEAT}, FM_MESSAGE_WAIT, error));
        last = fm_clock_now();
        if (answer.type == FM_MESSAGE_WAIT)
            fm_host_catch_up(host, answer.key);
        else
            *dismissal = answer.type;
    }
    return FM_OK;
}

static fm_status host_node(fm_message_type *dismissal, daemon_state *d, fm_engagement *e,
                           fm_error *error)
{
    fm_host_options options = {
        .messenger = messenger_for(d, e->needs.task),
        .threads = 1,
        .setup = e->setup,
        .partition = e->holding.partition,
        .test = e->holding.data ? &e->holding.data->test : &(const fm_dataset){0},
        .store = e->store,
        .journal = &e->journal,
        .office = e->mail.office,
        .pool = d->pool,
        .log = d->options->log,
    };

    d->earlier_tasks += d->news.tasks;
    d->news = (fm_host_news){0};

    FM_OWNED(fm_host) *host = NULL;
    FM_TRY(fm_host_create(&host, &options, error));
    return keep_lease(dismissal, d, host, e->lease, error);
}

static fm_status fetch_start(fm_message_type *dismissal, daemon_state *d, fm_engagement *e,
                             fm_role model, fm_error *error)
{
    const size_t whose = model == FM_MEME ? 0 : e->node;
    const fm_network *network = fm_setup_blueprint(e->setup, whose)->network;
    if (!network ||
        (model == FM_LOCAL && e->options->local_model && e->experiment->plan.local == FM_ANY_LOCAL))
        return FM_OK;

    fm_message answer;
    FM_OWNED(fm_messenger) messenger = messenger_for(d, fm_network_bytes(network));
    FM_TRY(fm_messenger_open(&messenger, error));
    FM_TRY(ask_through(&answer, &messenger, (fm_message){FM_MESSAGE_FETCH, .task = model},
                       FM_MESSAGE_START, error));
    if (answer.type == FM_MESSAGE_START)
        return fm_setup_set_start(e->setup, whose, answer.payload, error);

    *dismissal = FM_MESSAGE_STALE;
    return FM_OK;
}

static void announce(const daemon_state *d, const fm_engagement *e, bool anew)
{
    const fm_log log = d->options->log;
    const fm_phrase before = e->journal.round > 0
                                 ? fm_phrase_of("; last at work in round %zu", e->journal.round)
                                 : (fm_phrase){0};
    if (fm_node_daemon_is_shard(d->options)) {
        fm_log_write(log, FM_INFO, "joined", NULL, "run %zu (%s) as %s, %s%s",
                     fm_json_count(e->offer, "run"), e->experiment->name,
                     fm_party_title(e->node, e->experiment->nodes).text, d->folder.name.text,
                     before.text);
        return;
    }

    const fm_network *local = fm_setup_blueprint(e->setup, e->node)->network;
    fm_log_write(log, FM_INFO, "joined", NULL,
                 "run %zu (%s) as node %zu, %s, with %s; local model %s; kept as run %zu in %s%s",
                 fm_json_count(e->offer, "run"), e->experiment->name, e->node, d->folder.name.text,
                 fm_text_amount(e->holding.data->train.rows, "row").text,
                 local ? fm_model_title(local->model) : "none", fm_recorder_run(e->recorder),
                 d->folder.path, before.text);

    if (e->experiment->plan.local != FM_ANY_LOCAL && e->options->local_model)
        fm_log_write(log, FM_WARNING, "warning", NULL, "--local-model has no effect under %s",
                     e->experiment->algorithm.kind->name);
    if (anew)
        fm_log_write(log, FM_WARNING, "anew", NULL,
                     "this node was in the run with another state folder, and starts without what "
                     "it had learnt");
}

static fm_status take_part(fm_message_type *dismissal, daemon_state *d, fm_engagement *e,
                           const fm_message *welcome, fm_error *error)
{
    FM_OWNED(json_t) *terms = NULL;
    FM_TRY_IN(fm_json_parse(&terms, welcome->payload, error), error, "the aggregator's welcome");
    FM_TRY(fm_engagement_set_up(e, welcome->to, json_object_get(terms, "override"), error));
    if (json_is_true(json_object_get(terms, "start")))
        FM_TRY(fetch_start(dismissal, d, e, FM_LOCAL, error));
    if (json_is_true(json_object_get(terms, "first_meme")))
        FM_TRY(fetch_start(dismissal, d, e, FM_MEME, error));
    if (*dismissal != FM_MESSAGE_NONE)
        return FM_OK;

    FM_TRY(fm_engagement_record(e, &d->messenger, error));
    announce(d, e, json_is_true(json_object_get(terms, "anew")));

    const fm_status status = host_node(dismissal, d, e, error);
    if (status == FM_OK && *dismissal == FM_MESSAGE_END)
        return fm_recorder_finish(e->recorder, e->journal.round, NULL, error);
    fm_recorder_abandon(e->recorder, status == FM_OK ? FM_STOPPED : status, error);
    return status;
}

static fm_status await_settling(fm_message_type *dismissal, daemon_state *d, const fm_engagement *e,
                                size_t node, fm_error *error)
{
    const size_t nodes = fm_json_count(json_object_get(e->offer, "experiment"), "nodes");
    fm_log_write(d->options->log, FM_INFO, "waiting", NULL, "as %s, for the others to join",
                 fm_party_title(node, nodes).text);
    fm_message answer;
    do
        FM_TRY(ask(&answer, d, (fm_message){.type = FM_MESSAGE_POLL}, FM_MESSAGE_WAIT, error));
    while (answer.type == FM_MESSAGE_WAIT);

    *dismissal = answer.type;
    return FM_OK;
}

/* From one offer until the aggregator says END or STALE. */
static fm_status engage(fm_message_type *dismissal, daemon_state *d, fm_bytes offer,
                        fm_error *error)
{
    FM_OWNED(fm_engagement) e = {d->options, &d->folder, .memory = d->memory};
    FM_OWNED(fm_buffer) form = {0};
    FM_TRY(fm_engagement_apply(&form, &e, offer, error));

    fm_message answer;
    const fm_message join = {FM_MESSAGE_JOIN, .to = e.wanted, .payload = fm_buffer_bytes(&form)};
    FM_TRY(ask(&answer, d, join, FM_MESSAGE_WELCOME, error));
    if (answer.type != FM_MESSAGE_WELCOME) {
        *dismissal = answer.type;
        return FM_OK;
    }

    d->messenger.courier.badge.served = (fm_node_range){answer.to, 1};
    FM_TRY(publish(d, error));
    const fm_status status = fm_engagement_is_settled(&e)
                                 ? take_part(dismissal, d, &e, &answer, error)
                                 : await_settling(dismissal, d, &e, answer.to, error);

    /* If the aggregator does not hear it, the lease will tell. Its own shards stop only with it. */
    fm_error unheard;
    if (status == FM_OK ? *dismissal == FM_MESSAGE_END : !is_inside_aggregator(d))
        (void)say_farewell(d, status == FM_OK || status == FM_STOPPED ? "" : error->message,
                           &unheard);
    return status;
}

static fm_status serve_run(daemon_state *d, fm_error *error)
{
    fm_badge *badge = &d->messenger.courier.badge;
    for (;;) {
        fm_message offer;
        badge->served = (fm_node_range){0};
        fm_link_set_timeout(d->messenger.link, FM_CALL_SECONDS);
        FM_TRY(publish(d, error));
        FM_TRY(ask(&offer, d, (fm_message){.type = FM_MESSAGE_HELLO}, FM_MESSAGE_OFFER, error));
        if (d->ended != 0 && offer.key.run == d->ended)
            return FM_OK;

        fm_message_type dismissal = FM_MESSAGE_NONE;
        badge->run = offer.key.run;
        FM_TRY(engage(&dismissal, d, offer.payload, error));
        if (dismissal == FM_MESSAGE_END) {
            d->ended = badge->run;
            fm_log_write(d->options->log, FM_INFO, "ended", NULL, "the run has ended%s",
                         d->options->stay ? "; waiting for the next" : "");
            return FM_OK;
        }
        FM_TRY(fm_clock_sleep(LOOK_EVERY, d->options->stop, error));
    }
}

/* The cure for a refusal may be a new certificate. */
static fm_status serve_after_refusal(daemon_state *d, fm_error *error)
{
    FM_TRY(fm_messenger_open(&d->messenger, error));

    const char *certified = fm_link_name(d->messenger.link);
    if (*certified && !d->options->name)
        d->folder.name = fm_phrase_of("%s", certified);
    return serve_run(d, error);
}

/* A run that does not fit is waited out like an outage. A failure of the node's own ends it. */
static fm_status stay(daemon_state *d, fm_error *error)
{
    fm_error refusal = {0};
    for (double pause = ASK_AGAIN_AFTER;;) {
        const size_t outages = d->messenger.outages;
        const fm_status status =
            *refusal.message ? serve_after_refusal(d, error) : serve_run(d, error);
        if (status != FM_OK && status != FM_INVALID)
            return status;

        /* The end of an outage is logged, and must not be the last word. */
        const bool again = status == FM_INVALID && strcmp(error->message, refusal.message) == 0;
        if (status == FM_INVALID && (!again || d->messenger.outages != outages))
            fm_log_write(d->options->log, FM_ERROR, "refused", NULL, "%s (trying on)",
                         error->message);
        refusal = status == FM_OK ? (fm_error){0} : *error;
        pause = again ? fmin(2 * pause, LONGEST_SULK) : ASK_AGAIN_AFTER;
        FM_TRY(fm_clock_sleep(pause, d->options->stop, error));
    }
}

static fm_status open_daemon(daemon_state *d, fm_error *error)
{
    const fm_node_daemon_options *options = d->options;
    if (options->data && !fm_file_exists(options->data))
        return FM_REFUSE(error, "--data: there is no file %s", options->data);
    if (options->data)
        FM_TRY_IN(fm_data_probe(options->data, error), error, "--data");
    if (options->name)
        FM_TRY_IN(fm_name_check(options->name, error), error, "--name");

    d->memory = options->memory ? options->memory : fm_memory_limit();
    d->messenger = messenger_for(d, fm_min(d->memory / JSON_GROWTH, FM_PIECE_BYTES));
    FM_TRY(fm_messenger_open(&d->messenger, error));

    fm_phrase office = {0};
    FM_TRY(fm_mail_check(&office, options, error));
    const char *certified = is_inside_aggregator(d) ? office.text : fm_link_name(d->messenger.link);
    FM_TRY(fm_folder_open(&d->folder, options->state,
                          options->name ? options->name
                          : *certified  ? certified
                                        : NULL,
                          error));
    d->messenger.courier.badge.token = d->folder.token;

    if (options->threads > 1)
        FM_TRY(fm_pool_create(&d->pool, options->threads, error));
    if (options->http)
        FM_TRY(fm_http_create(&d->http, options->http, error));
    return publish(d, error);
}

fm_status fm_node_daemon_run(const fm_node_daemon_options *options, fm_error *error)
{
    FM_OWNED(daemon_state) d = {.options = options, .heard = NAN};
    FM_TRY(open_daemon(&d, error));

    if (d.http)
        fm_log_write(options->log, FM_INFO, "http", NULL, "%s", fm_http_url(d.http));
    fm_log_write(options->log, FM_INFO, "dialling", NULL, "%s, as %s", options->url,
                 d.folder.name.text);
    return options->stay ? stay(&d, error) : serve_run(&d, error);
}
