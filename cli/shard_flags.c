#include "cli/shard_flags.h"

#include "cli/signals.h"

#include <string.h>

static fm_status choose_url(fm_url_text *out, const fm_arguments *arguments, const char *own,
                            fm_error *error)
{
    const char *text = arguments->shard_listen ? arguments->shard_listen : own;
    if (!text)
        return FM_REFUSE(error, "--shards: say where they listen, with --shard-listen");

    fm_url url;
    FM_TRY_IN(fm_url_parse(&url, text, error), error, "%s", text);
    if (!arguments->shard_listen) {
        url.first_port = 0;
        *out = fm_url_format(&url);
        return FM_OK;
    }

    const size_t ports = url.last_port - url.first_port + 1;
    if (url.first_port > 0 && ports < arguments->shards)
        return FM_REFUSE(error, "--shard-listen has %s for %s; give port 0, or a range",
                         fm_text_amount(ports, "port").text,
                         fm_text_amount(arguments->shards, "shard").text);
    snprintf(out->text, sizeof out->text, "%s", text);
    return FM_OK;
}

/* Of HOST or HOST:PORT. That port is the daemon's own. */
static const char *host_of(fm_url_text *room, const char *advertised)
{
    fm_url url;
    fm_error no_port;
    if (!advertised || fm_url_parse_address(&url, advertised, &no_port) != FM_OK)
        return advertised;

    snprintf(room->text, sizeof room->text, "%.*s", (int)(strrchr(advertised, ':') - advertised),
             advertised);
    return room->text;
}

fm_status fm_shard_flags_read(fm_shard_flags *flags, const fm_arguments *arguments, const char *own,
                              fm_log log, fm_error *error)
{
    flags->options = (fm_node_daemon_options){
        .security = {arguments->certs, arguments->insecure},
        .name = arguments->name,
        .listen = flags->listen.text,
        .advertise = host_of(&flags->advertise, arguments->advertise),
        .limits = {.most_uploads = arguments->max_uploads, .most_rate = arguments->max_rate},
        .threads = 1,
        .memory = arguments->memory,
        .patience = arguments->max_wait,
        .stay = arguments->stay,
        .log = log,
        .stop = fm_signals_request(),
    };
    if (arguments->shards == 0)
        return arguments->shard_listen
                   ? FM_REFUSE(error, "--shard-listen is for --shards, which is missing")
                   : FM_OK;

    FM_TRY(choose_url(&flags->listen, arguments, own, error));
    FM_TRY_IN(fm_inner_shards_check(&flags->options, error), error, "--shards");
    return FM_OK;
}
