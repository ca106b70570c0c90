#include "node/mail.h"

#include "algorithms/route.h"
#include "base/hash.h"

#include <stdio.h>
#include <string.h>

/* Seconds. */
static const double LOOK_UP_TIMEOUT = 3;

/*
 * Of the deadline, for a task to wait. The aggregator's clock runs meanwhile, and the rest is left
 * for the task's own work: a dead neighbour must not make a node late.
 */
static const double SHARE_TO_WAIT = 0.5;

static fm_status advertise(fm_url *url, const char *text, fm_error *error)
{
    fm_url_text with_port;
    snprintf(with_port.text, sizeof with_port.text, "%.270s:%u", text, url->first_port);
    if (!fm_url_has_port(url))
        return FM_REFUSE(error, "it is for tcp:// and tls+tcp://");
    if (fm_url_parse_address(url, with_port.text, error) != FM_OK)
        FM_TRY(fm_url_parse_address(url, text, error));

    if (fm_url_is_wildcard(url) || fm_url_leaves_port_open(url))
        return FM_REFUSE(error, "expected what the others dial: a host, or a host and one port");
    return FM_OK;
}

static fm_status open_premises(fm_mail *mail, const fm_office_premises *premises,
                               const char *advertised, fm_error *error)
{
    FM_TRY(fm_office_create(&mail->office, premises, error));
    if (!premises->listen)
        return FM_OK;

    fm_url url;
    FM_TRY(fm_url_parse(&url, fm_office_url(mail->office), error));
    if (advertised)
        FM_TRY_IN(advertise(&url, advertised, error), error, "--advertise %s", advertised);
    mail->url = fm_url_format(&url);
    return FM_OK;
}

fm_status fm_mail_check(fm_phrase *name, const fm_node_daemon_options *options, fm_error *error)
{
    if (options->advertise && !options->listen)
        return FM_REFUSE(error, "--advertise says where others find --listen, which is missing");

    FM_OWNED(fm_mail) trial = {0};
    const fm_office_premises premises = {options->listen, .security = options->security};
    FM_TRY(open_premises(&trial, &premises, options->advertise, error));
    *name = fm_phrase_of("%s", fm_office_name(trial.office));
    return FM_OK;
}

fm_status fm_mail_check_run(const fm_node_daemon_options *options, const fm_experiment *experiment,
                            fm_error *error)
{
    const char *route = experiment->route.kind->name;
    const bool is_shard = fm_node_daemon_is_shard(options);
    if (is_shard && experiment->shards == 0)
        return FM_REFUSE(error, "the run %s has no use for a shard: its route is %s",
                         experiment->name, route);
    if (!options->listen && fm_route_listens(experiment, is_shard))
        return FM_REFUSE(error,
                         "under the route %s other nodes fetch from this one, so it needs "
                         "--listen, such as --listen %s",
                         route,
                         options->security.certs ? "tls+tcp://0.0.0.0:0" : "tcp://127.0.0.1:0");
    return FM_OK;
}

fm_status fm_mail_listen(fm_mail *mail, const fm_node_daemon_options *options,
                         const fm_experiment *experiment, fm_error *error)
{
    if (experiment->slots == 0)
        return FM_OK;

    const bool listens = fm_route_listens(experiment, fm_node_daemon_is_shard(options));
    const fm_office_premises premises = {
        .listen = listens ? options->listen : NULL,
        .security = options->security,
        .limits = options->limits,
        .nodes = experiment->nodes,
        .shards = experiment->shards,
        .log = options->log,
    };
    FM_TRY(open_premises(mail, &premises, options->advertise, error));
    if (listens)
        fm_log_write(options->log, FM_INFO, "listening", NULL, "%s", fm_office_url(mail->office));
    return FM_OK;
}

/* On a link of its own, as any thread may ask, and none does often. */
static fm_status look_up(const void *context, fm_address *address, size_t party, fm_error *error)
{
    const fm_mail *mail = context;
    const fm_message request = {FM_MESSAGE_LOOK_UP, .key.run = mail->badge.run, .to = party,
                                .served = mail->badge.served, .token = mail->badge.token};

    fm_message answer;
    FM_OWNED(fm_link) *link = NULL;
    FM_OWNED(fm_parcel) parcel = {0};
    FM_TRY(fm_link_create(&link, &mail->aggregator, error));
    FM_TRY(fm_link_call(link, &parcel, &request, error));
    FM_TRY(fm_message_decode(&answer, parcel.bytes, error));
    if (answer.type != FM_MESSAGE_ADDRESS)
        return FM_FAIL(error, "the aggregator gives no address%s%s",
                       *answer.fault.reason ? ": " : "", answer.fault.reason);

    FM_OWNED(json_t) *body = NULL;
    FM_TRY_IN(fm_json_parse(&body, answer.payload, error), error, "its address");
    return fm_address_take(address, fm_json_string(body, "name"), fm_json_string(body, "url"),
                           mail->aggregator.url, error);
}

fm_status fm_mail_open(fm_mail *mail, const fm_messenger *messenger, const char *uuid,
                       const fm_experiment *experiment, size_t largest, fm_error *error)
{
    if (!mail->office)
        return FM_OK;

    mail->badge = messenger->courier.badge;
    mail->aggregator = messenger->options;
    mail->aggregator.timeout = LOOK_UP_TIMEOUT;
    mail->aggregator.stop = NULL; /* only a task that is called off may end as stopped */
    mail->aggregator.largest_message = 2 * (size_t)FM_LARGEST_HEAD;

    /* Not the offer's fingerprint, which changes when the run is extended. */
    fm_office_terms terms = {
        .party = mail->badge.served.first,
        .directory = {look_up, mail},
        .folder = mail->folder.data,
        .slots = experiment->slots,
        .largest = largest,
        .patience = SHARE_TO_WAIT * experiment->attendance.deadline,
    };
    FM_TRY(fm_fingerprint(&terms.run, fm_bytes_of(uuid), error));
    return fm_office_open(mail->office, &terms, error);
}

void fm_mail_cleanup(fm_mail *mail)
{
    fm_office_destroy(mail->office);
    fm_buffer_cleanup(&mail->folder);
}
