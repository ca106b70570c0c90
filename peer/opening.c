/* A peer gets ready, by itself. */
#include "aggregator/agreement.h"
#include "aggregator/resume.h"
#include "algorithms/terms.h"
#include "data/survey.h"
#include "peer/greeting.h"
#include "peer/internal.h"
#include "peer/list.h"
#include "records/queries.h"
#include "records/roll.h"

#include <string.h>

/* The first key that is set and needs someone who sees all nodes; or NULL. */
static const char *key_about_all(const fm_experiment *experiment)
{
    if (experiment->nodes_per_round < experiment->nodes)
        return "nodes_per_round";
    if (experiment->attendance.quorum != 1)
        return "attendance.quorum";
    return fm_schedule_watch(&experiment->lr) == FM_WATCH_HOLDOUT ? "lr.decay.on" : NULL;
}

static fm_status check_experiment(fm_peer *p, fm_error *error)
{
    const fm_experiment *experiment = p->run.experiment;
    const size_t listed = p->addresses.size / sizeof(fm_address);
    if (fm_route_of(experiment) != &fm_route_gossip)
        return FM_REFUSE(error,
                         "route: peers gossip, and the route %s needs `fedmeme aggregator`; use "
                         "that, or --set route=gossip",
                         experiment->route.kind->name);
    if (listed != experiment->nodes)
        return FM_REFUSE(error, "%s lists %s, and the experiment has %s; mend it, or set `nodes`",
                         p->options.peers, fm_text_amount(listed, "peer").text,
                         fm_text_amount(experiment->nodes, "node").text);
    if (p->options.id > listed)
        return FM_REFUSE(error, "--id: there is no node %zu; nodes count from 1 to %zu",
                         p->options.id, listed);
    if (key_about_all(experiment))
        return FM_REFUSE(error,
                         "%s needs an aggregator that sees all nodes, and peers have none; change "
                         "it, or use `fedmeme aggregator`",
                         key_about_all(experiment));
    return FM_OK;
}

/* Tries the address, ahead of any record. */
static fm_status find_premises(fm_peer *p, fm_error *error)
{
    const fm_peer_options *options = &p->options;
    const fm_experiment *experiment = p->run.experiment;
    const fm_address *own = (const fm_address *)p->addresses.data + options->id - 1;
    p->circle = (fm_circle){
        .experiment = experiment,
        .self = options->id,
        .addresses = {experiment->nodes, p->addresses.data},
        .premises = {options->listen ? options->listen : own->url.text, options->security,
                     options->limits, experiment->nodes, .log = options->log},
        .stop = &p->stop,
    };

    FM_OWNED(fm_office) *trial = NULL;
    FM_TRY(fm_office_create(&trial, &p->circle.premises, error));
    if (*fm_office_name(trial) && strcmp(fm_office_name(trial), own->name) != 0)
        return FM_REFUSE(error, "the certificate is %s's, and in %s node %zu is %s",
                         fm_office_name(trial), options->peers, options->id, own->name);
    return FM_OK;
}

/* All that this node's state depends on, so a run goes on until that changes. */
static json_t *essence_of(const fm_experiment *experiment, const void *node)
{
    json_t *terms = json_pack("[oo]", fm_terms_shared(experiment),
                              fm_terms_override(experiment, *(const size_t *)node));
    json_object_del(json_array_get(terms, 0), "rounds");
    json_object_del(json_array_get(terms, 0), "attendance");
    return terms;
}

static fm_status find_run(size_t *number, const fm_peer *p, fm_error *error)
{
    FM_OWNED(json_t) *runs = NULL;
    FM_OWNED(json_t) *wanted = essence_of(p->run.experiment, &p->options.id);
    FM_TRY(fm_query_peer_runs(&runs, p->run.db, p->options.id, error));
    return fm_resume_find(number, runs, wanted, essence_of, &p->options.id, error);
}

static fm_status open_folder(fm_peer *p, fm_error *error)
{
    fm_run *run = &p->run;
    FM_TRY(fm_folder_open(&p->folder, p->options.state, fm_circle_name(&p->circle, p->options.id),
                          error));
    run->db = FM_MOVE(p->folder.db);

    size_t number;
    FM_TRY(find_run(&number, p, error));
    FM_OWNED(json_t) *found = NULL;
    if (number > 0)
        FM_TRY(fm_query_run(&found, run->db, number, error));

    /* One that never met the others may have had the wrong data. */
    if (fm_json_count(found, "checkpoint") == 0)
        return FM_OK;

    FM_TRY(fm_run_take_over(run, number, error));
    return fm_resume_check_rounds(run->resumed, run->experiment->rounds, error);
}

fm_status fm_peer_set_up(fm_peer *p, fm_error *error)
{
    FM_TRY_IN(fm_data_relabel(p->holding.data, p->agreement, error), error, "%s", p->options.data);
    return fm_run_set_up_as_agreed(&p->run, p->agreement, error);
}

/* Others must have a say where the classes are not known, or a table has to be surveyed. */
static bool can_settle_alone(const fm_peer *p)
{
    return p->run.experiment->data.classes.count > 0 && !fm_survey_is_needed(p->rows);
}

static fm_status describe_data(fm_peer *p, fm_error *error)
{
    fm_run *run = &p->run;
    FM_TRY(fm_run_describe(&p->agreement, run, error));

    const fm_holding_terms terms = {p->options.data, run->experiment, p->agreement,
                                    !fm_agreement_is_open(p->agreement), p->options.log};
    FM_TRY(fm_holding_load(&p->holding, &p->rows, terms, error));
    run->data_digest = p->holding.digest;

    if (fm_agreement_is_open(p->agreement) && can_settle_alone(p))
        FM_TRY_IN(fm_greeting_settle_alone(p->agreement, p->rows, run->experiment, error), error,
                  "%s", p->options.data);
    return fm_agreement_is_open(p->agreement) ? FM_OK : fm_peer_set_up(p, error);
}

static fm_status record(fm_peer *p, fm_error *error)
{
    fm_run *run = &p->run;
    FM_TRY(fm_run_record(run, p->agreement, error));
    const size_t number = fm_recorder_run(run->recorder);
    FM_TRY(fm_db_files(&p->letters, run->db, number, error));
    p->circle.folder = p->letters.data;

    const fm_enrolment self = {p->options.id,
                               .rows = fm_partition_size(p->holding.partition, 1).train};
    return fm_roll_write_self((fm_roll){run->db, number}, p->folder.name.text, self, error);
}

fm_status fm_peer_create(fm_peer **out, const fm_peer_options *options, fm_error *error)
{
    FM_OWNED(fm_peer) *p = NULL;
    FM_TRY(FM_NEW(p, 1, error));
    p->options = *options;
    FM_TRY_IN(fm_peer_list_read(&p->addresses, options->peers, options->security, error), error,
              "--peers");
    FM_TRY_IN(fm_data_probe(options->data, error), error, "--data");
    FM_TRY(fm_folder_database(&p->database, options->state, error));

    p->run = (fm_run){{options->experiment, .assignments = options->assignments,
                       .db = p->database.data, .threads = options->threads},
                      .mode = FM_ON_PEER};
    FM_TRY(fm_run_load(&p->run, error));
    FM_TRY(check_experiment(p, error));
    FM_TRY(find_premises(p, error));
    FM_TRY(open_folder(p, error));
    FM_TRY(describe_data(p, error));
    if (options->http)
        FM_TRY(fm_http_create(&p->http, options->http, error));
    FM_TRY(record(p, error));

    *out = FM_MOVE(p);
    return FM_OK;
}

void fm_peer_destroy(fm_peer *p)
{
    if (!p)
        return;

    fm_circle_cleanup(&p->circle);
    fm_http_destroy(p->http);
    json_decref(p->rows);
    json_decref(p->agreement);
    fm_holding_cleanup(&p->holding);
    fm_run_cleanup(&p->run);
    fm_folder_cleanup(&p->folder);
    fm_buffer_cleanup(&p->letters);
    fm_buffer_cleanup(&p->database);
    fm_buffer_cleanup(&p->addresses);
    fm_free(p);
}

const fm_run *fm_peer_run_of(const fm_peer *p)
{
    return &p->run;
}
