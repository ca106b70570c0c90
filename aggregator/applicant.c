#include "aggregator/applicant.h"

#include "data/partition.h"
#include "protocol/name.h"
#include "protocol/url.h"

#include <stdio.h>
#include <string.h>

_Static_assert(sizeof((fm_enrolment){0}).url == sizeof(fm_url_text), "an enrolment holds any URL");

fm_phrase fm_applicant_holder(const char *name)
{
    return fm_phrase_of("%.*s", (int)strcspn(name, "/"), name);
}

fm_status fm_applicant_check_name(const fm_caller *caller, const char *name, fm_error *error)
{
    if (*caller->name && strcmp(caller->name, fm_applicant_holder(name).text) != 0)
        return FM_REFUSE(error, "the certificate is %s's, and %s is the identity of another node",
                         caller->name, name);
    return FM_OK;
}

static fm_status read_url(fm_enrolment *applicant, const char *text, fm_error *error)
{
    fm_url url;
    FM_TRY_IN(fm_url_parse(&url, text, error), error, "its office");
    if (fm_url_leaves_port_open(&url))
        return FM_REFUSE(error, "its office must have one port");

    fm_url seen;
    fm_error no_host;
    if (fm_url_is_wildcard(&url) &&
        fm_url_parse_address(&seen, applicant->address, &no_host) == FM_OK &&
        !fm_url_is_loopback(&seen))
        memcpy(url.place, seen.place, sizeof url.place);

    snprintf(applicant->url, sizeof applicant->url, "%s", fm_url_format(&url).text);
    return FM_OK;
}

static size_t training_rows(const json_t *data, const fm_data_settings *settings)
{
    const size_t rows = fm_json_count(data, "train_rows");
    return settings->task == FM_RANK ? rows - fm_min(fm_json_count(data, "holdout_rows"), rows)
                                     : fm_share_size_of(rows, settings->holdout).train;
}

fm_status fm_applicant_read(fm_enrolment *applicant, const json_t *form, const fm_message *request,
                            const fm_caller *caller, const fm_experiment *experiment,
                            fm_error *error)
{
    const char *name = fm_json_string(form, "name");
    FM_TRY(fm_name_check(name, error));
    FM_TRY(fm_applicant_check_name(caller, name, error));

    const json_t *shard = json_object_get(form, "shard");
    *applicant = (fm_enrolment){
        .node = request->to,
        .token = request->token,
        .serial = caller->serial,
        .certified = *caller->name != '\0',
        .rows = shard ? 0 : training_rows(json_object_get(form, "data"), &experiment->data),
        .last_round = fm_json_count(shard, "round"),
        .is_shard = shard != NULL,
    };
    if (shard && experiment->shards == 0)
        return FM_REFUSE(error, "this run has no shards");

    const size_t lodger = fm_json_count(shard, "lodger");
    snprintf(applicant->name, sizeof applicant->name, "%.40s%.21s", name,
             lodger > 0 ? fm_phrase_of("/%zu", lodger).text : "");
    snprintf(applicant->address, sizeof applicant->address, "%s", caller->address);

    const char *url = fm_json_string(form, "url");
    return *url ? read_url(applicant, url, error) : FM_OK;
}
