#include "cli/command.h"
#include "cli/print.h"
#include "cli/table.h"
#include "protocol/authority.h"

#include <stdarg.h>
#include <string.h>

enum {
    AUTHORITY_DAYS = 3650,
    CERTIFICATE_DAYS = 825,
};

static const fm_column columns[] = {
    {"name", "name", FM_AS_NAME},
    {"role", "role", FM_AS_TEXT},
    {"serial", "serial", FM_AS_TEXT},
    {"status", "status", FM_AS_TEXT},
    {"expires (UTC)", "expires_at", FM_AS_MINUTE},
};

/* A line of standard error that may hold paths. */
FM_PRINTF(1) static void say(const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    fm_print_plain(stderr, line);
    fprintf(stderr, "\n");
}

static fm_status init(const fm_arguments *arguments, fm_error *error)
{
    const size_t days = arguments->days > 0 ? arguments->days : AUTHORITY_DAYS;
    FM_TRY(fm_authority_init(arguments->ca, time(NULL), days, error));

    say("Made an authority in %s, valid for %s.", arguments->ca, fm_text_amount(days, "day").text);
    say("Whoever has its ca-key.pem can join a run or pose as the aggregator, so keep that here.");
    return FM_OK;
}

const fm_command fm_command_certs_init = {
    .name = "certs init",
    .summary = "make a certificate authority",
    .details = "Makes the authority that signs the certificates of an aggregator and its nodes, in "
               "a folder that is new or empty. Only `fedmeme certs` needs that folder, so it can "
               "stay on a host of its own.",
    .examples = "  fedmeme certs init\n"
                "  fedmeme certs init --ca /etc/fedmeme/ca --days 1825\n",
    .flags = (const fm_flag *const[]){&fm_flag_ca, &fm_flag_days, &fm_flag_help, NULL},
    .run = init,
};

static fm_status issue(const fm_arguments *arguments, fm_error *error)
{
    const fm_issue_request request = {
        .name = arguments->operand,
        .hosts = arguments->host,
        .days = arguments->days > 0 ? arguments->days : CERTIFICATE_DAYS,
        .folder = arguments->output,
    };

    FM_OWNED(fm_authority) *authority = NULL;
    FM_OWNED(json_t) *issued = NULL;
    FM_TRY(fm_authority_create(&authority, arguments->ca, time(NULL), error));
    FM_TRY(fm_authority_issue(&issued, authority, request, error));

    const char *role = fm_json_string(issued, "role");
    say("Wrote %s: the certificate of %s %s, valid until %.10s.", fm_json_string(issued, "folder"),
        role, request.name, fm_json_string(issued, "expires_at"));
    say("Copy that folder to its host, and give it to `fedmeme %s` with --certs; restart one that "
        "is running.",
        role);
    return FM_OK;
}

const fm_command fm_command_certs_issue = {
    .name = "certs issue",
    .operand = "NAME",
    .summary = "issue a certificate to a node or an aggregator",
    .details =
        "Makes a key and a certificate for NAME, in a folder for --certs: by default NAME in the "
        "authority's. With --host it is an aggregator's, and otherwise a node's or a shard's; "
        "neither can stand "
        "in for the other. It expires with the authority at the latest.\n\n"
        "Nothing is overwritten. To renew, issue the name again into another folder, copy its "
        "files over those in the daemon's --certs, and restart the daemon; a node with --stay that "
        "is being refused reads them by itself. The old "
        "certificate stays valid. To replace a lost key, revoke the name first.",
    .examples = "  fedmeme certs issue hub --host fl.example.org --host 192.0.2.1\n"
                "  fedmeme certs issue clinic-1\n"
                "  fedmeme certs issue clinic-1 -o clinic-1-renewed --days 365\n",
    .flags = (const fm_flag *const[]){&fm_flag_host, &fm_flag_ca, &fm_flag_output_folder,
                                      &fm_flag_days, &fm_flag_help, NULL},
    .run = issue,
};

static bool has_aggregator(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(fm_json_string(json_array_get(rows, i), "role"), "aggregator") == 0)
            return true;
    return false;
}

static fm_status revoke(const fm_arguments *arguments, fm_error *error)
{
    const char *name = arguments->operand;
    FM_OWNED(fm_authority) *authority = NULL;
    FM_OWNED(json_t) *report = NULL;
    FM_TRY(fm_authority_create(&authority, arguments->ca, time(NULL), error));
    FM_TRY(fm_authority_revoke(&report, authority, name, error));

    const json_t *revoked = json_object_get(report, "revoked");
    if (json_array_size(revoked) > 0)
        say("Revoked %s of %s.", fm_text_amount(json_array_size(revoked), "certificate").text,
            name);
    else
        say("Every certificate of %s was revoked already.", name);

    say("Updated crl.pem in %s inside %s.",
        fm_text_amount(json_array_size(json_object_get(report, "updated")), "folder").text,
        arguments->ca);
    say("Copy %s/crl.pem into the --certs folder of the aggregator, and of all nodes and shards "
        "that talk to each other; one that is running reads it within a second.",
        arguments->ca);

    if (has_aggregator(revoked))
        say("Warning: nodes do not check an aggregator against that list, and still trust this "
            "one; "
            "if its key is lost, make a new authority.");
    return FM_OK;
}

const fm_command fm_command_certs_revoke = {
    .name = "certs revoke",
    .operand = "NAME",
    .summary = "revoke a node's certificates",
    .details =
        "Adds every certificate of NAME to the list crl.pem, in the authority's folder and in the "
        "folders inside it. A daemon that has the new list refuses them at once, "
        "on open connections too. A certificate that is issued to NAME later is valid.",
    .examples = "  fedmeme certs revoke clinic-1\n",
    .flags = (const fm_flag *const[]){&fm_flag_ca, &fm_flag_help, NULL},
    .run = revoke,
};

static fm_status list(const fm_arguments *arguments, fm_error *error)
{
    FM_OWNED(fm_authority) *authority = NULL;
    FM_OWNED(json_t) *rows = NULL;
    FM_TRY(fm_authority_create(&authority, arguments->ca, time(NULL), error));
    FM_TRY(fm_authority_list(&rows, authority, error));

    /* A reader that pauses, such as a pager, must not hold up a revocation. */
    fm_authority_destroy(FM_MOVE(authority));

    const fm_style style = fm_arguments_style(arguments);
    if (json_array_size(rows) == 0 && style == FM_STYLE_TABLE)
        return FM_OK;
    return fm_print_rows(rows, columns, FM_COUNT(columns), style, error);
}

const fm_command fm_command_certs_list = {
    .name = "certs list",
    .summary = "list the certificates that were issued",
    .details = "Lists every certificate of the authority, oldest first, as valid, expired or "
               "revoked.",
    .examples = "  fedmeme certs list\n"
                "  fedmeme certs list --ca /etc/fedmeme/ca --json\n",
    .flags =
        (const fm_flag *const[]){&fm_flag_ca, &fm_flag_format, &fm_flag_json, &fm_flag_help, NULL},
    .run = list,
};
