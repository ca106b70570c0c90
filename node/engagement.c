#include "node/engagement.h"

#include "algorithms/plugin.h"
#include "algorithms/terms.h"
#include "records/queries.h"
#include "records/roll.h"

#include <string.h>

/* The program, its libraries, OpenBLAS and its buffers among them, and the database's cache. */
static const size_t FIXED_BYTES = 24 << 20;

static const char *uuid_of(const fm_engagement *e)
{
    return fm_json_string(e->offer, "uuid");
}

static bool is_shard(const fm_engagement *e)
{
    return fm_node_daemon_is_shard(e->options);
}

static size_t training_rows(const fm_engagement *e)
{
    return is_shard(e) ? 0 : fm_partition_size(e->holding.partition, e->node).train;
}

static fm_status read_terms(fm_experiment **out, const fm_engagement *e, json_t *override,
                            fm_error *error)
{
    const fm_terms terms = {json_object_get(e->offer, "experiment"), override,
                            e->options->local_model};
    FM_TRY_IN(fm_terms_read(out, terms, error), error, "the aggregator's experiment");
    return FM_OK;
}

static fm_status read_offer(fm_engagement *e, fm_bytes offer, fm_error *error)
{
    FM_TRY_IN(fm_json_parse(&e->offer, offer, error), error, "the aggregator's offer");
    e->lease = fm_json_real(e->offer, "lease");

    const char *uuid = uuid_of(e);
    if (!(e->lease >= 0.1) || strlen(uuid) != 32 || uuid[strspn(uuid, "0123456789abcdef")])
        return FM_REFUSE(error, "the aggregator's offer is damaged");
    return FM_OK;
}

static fm_status recall_run(fm_engagement *e, size_t nodes, fm_error *error)
{
    const size_t id = e->options->id;
    e->wanted = id > 0 && is_shard(e) ? nodes + id : id;

    size_t run;
    fm_db *db = e->folder->db;
    FM_TRY(fm_query_run_with_uuid(&run, db, uuid_of(e), error));
    if (run == 0)
        return FM_OK;

    FM_TRY(fm_query_check_state(db, run, error));
    FM_TRY(fm_query_run(&e->record, db, run, error));
    if (fm_json_count(e->record, "checkpoint_round") > 0)
        FM_TRY(fm_roll_read_self(&e->remembered, (fm_roll){db, run}, error));
    if (e->remembered == 0)
        return FM_OK;

    const fm_phrase own = fm_party_title(e->remembered, nodes);
    if (is_shard(e) != (e->remembered > nodes))
        return FM_REFUSE(error, "%s holds the state of %s in this run; give each daemon its own",
                         e->folder->path, own.text);
    if (id != 0 && e->wanted != e->remembered)
        return FM_REFUSE(error, "%s holds the state of %s in this run, and not of %s %zu",
                         e->folder->path, own.text, is_shard(e) ? "shard" : "node", id);
    e->wanted = e->remembered;
    return FM_OK;
}

static fm_status load_rows(json_t **out, fm_engagement *e, const fm_experiment *shared,
                           fm_error *error)
{
    const bool is_settled = fm_engagement_is_settled(e);
    const fm_holding_terms terms = {e->options->data, shared,
                                    is_settled ? json_object_get(e->offer, "data") : e->offer,
                                    is_settled, e->options->log};
    return fm_holding_load(&e->holding, out, terms, error);
}

fm_status fm_engagement_apply(fm_buffer *form, fm_engagement *e, fm_bytes offer, fm_error *error)
{
    FM_OWNED(fm_experiment) *shared = NULL;
    FM_TRY(read_offer(e, offer, error));
    FM_TRY(read_terms(&shared, e, NULL, error));
    FM_TRY(fm_mail_check_run(e->options, shared, error));
    FM_TRY(recall_run(e, shared->nodes, error));

    FM_OWNED(json_t) *particulars = NULL;
    if (is_shard(e))
        particulars =
            json_pack("{sI sI}", "round", (json_int_t)fm_json_count(e->record, "checkpoint_round"),
                      "lodger", (json_int_t)e->options->lodger);
    else
        FM_TRY(load_rows(&particulars, e, shared, error));
    if (fm_engagement_is_settled(e))
        FM_TRY(fm_mail_listen(&e->mail, e->options, shared, error));

    FM_OWNED(json_t) *body =
        json_pack("{ss sO so}", "name", e->folder->name.text, is_shard(e) ? "shard" : "data",
                  particulars, "url", fm_json_text(e->mail.url.text));
    fm_json_print(form, body);
    return fm_buffer_check(form, error);
}

bool fm_engagement_is_settled(const fm_engagement *e)
{
    return json_is_object(json_object_get(e->offer, "data"));
}

/*
 * Besides the desk and the state: the best model, the first weights, and the update in the journal
 * with the copy that is made as it grows.
 */
static fm_status check_memory(const fm_engagement *e, fm_error *error)
{
    const fm_dataset *rows = e->holding.data ? &e->holding.data->train : NULL;
    const double data =
        rows ? (double)rows->rows * (double)(fm_dataset_row_bytes(rows) + 4 * sizeof(uint32_t)) : 0;
    const size_t letters =
        e->mail.office ? fm_office_memory(e->mail.office, e->node, e->needs.letter) : 0;
    const double bytes = (double)FIXED_BYTES + data + (double)letters +
                         (double)(e->needs.desk + e->needs.cache) + 3 * (double)e->needs.state +
                         2 * (double)e->needs.update;

    if (bytes > (double)e->memory)
        return FM_REFUSE(error, "the run would take %s of memory, and this node's limit is %s",
                         fm_text_bytes((size_t)fmin(bytes, 0x1p62)).text,
                         fm_text_bytes(e->memory).text);
    return FM_OK;
}

static fm_status read_schema(fm_schema *schema, fm_engagement *e, fm_error *error)
{
    json_t *agreed = json_object_get(e->offer, "data");
    if (is_shard(e))
        return fm_schema_read(schema, agreed, error);

    FM_TRY(fm_data_relabel(e->holding.data, agreed, error));
    *schema = fm_schema_of(e->holding.data);
    return FM_OK;
}

fm_status fm_engagement_set_up(fm_engagement *e, size_t node, json_t *override, fm_error *error)
{
    e->node = node;
    FM_TRY(read_terms(&e->experiment, e, override, error));
    if (node < 1 || node > fm_experiment_parties(e->experiment) ||
        is_shard(e) != fm_experiment_is_shard(e->experiment, node) ||
        (e->remembered != 0 && node != e->remembered))
        return FM_REFUSE(error, "the aggregator calls this node %zu, which it cannot be", node);
    if (e->experiment->eval.node_test)
        return FM_REFUSE(error,
                         "the aggregator asks for scores on a test set, and nodes have none");

    fm_kernels kernels;
    FM_TRY(fm_kernels_choose(&kernels, error));
    fm_schema schema;
    FM_TRY(read_schema(&schema, e, error));
    FM_TRY(fm_setup_create(&e->setup, e->experiment, schema, kernels, error));

    const fm_member member = {node, training_rows(e)};
    e->needs = fm_halves_of(e->experiment)->node->needs(e->setup, member);
    return check_memory(e, error);
}

static json_t *own_model(const json_t *config)
{
    const json_t *override = json_array_get(json_object_get(config, "overrides"), 0);
    return json_object_get(override ? override : config, "local_model");
}

static fm_status reopen(fm_engagement *e, const json_t *config, fm_error *error)
{
    FM_OWNED(json_t) *recorded = NULL;
    FM_TRY(fm_experiment_refresh(&recorded, json_object_get(e->record, "config"), error));

    const bool has_model = e->remembered != 0 && fm_experiment_has_own(e->experiment);
    if (has_model && !json_equal(own_model(config), own_model(recorded)))
        return FM_REFUSE(error,
                         "%s holds another local model for this run; give the same --local-model "
                         "as before, or a new --state",
                         e->folder->path);
    if (strcmp(fm_json_string(e->record, "data_sha256"), e->holding.digest.hex) != 0)
        fm_log_write(e->options->log, FM_WARNING, "warning", NULL,
                     "%s has changed since this node joined the run, so its holdout may now have "
                     "rows that were trained on",
                     e->options->data);

    FM_TRY(fm_recorder_claim(&e->recorder, e->folder->db, fm_json_count(e->record, "run"), error));
    return fm_recorder_reopen(e->recorder, config, error);
}

static fm_status add(fm_engagement *e, const json_t *config, fm_error *error)
{
    const fm_phrase kernels = fm_kernels_title(&e->setup->kernels);
    FM_OWNED(json_t) *data = e->holding.data ? fm_schema_write(e->holding.data)
                                             : json_incref(json_object_get(e->offer, "data"));
    const fm_build_fact build = fm_plugin_build_fact(e->experiment);
    const fm_run_facts facts = {
        .name = e->experiment->name,
        .algorithm = e->experiment->algorithm.kind->name,
        .seed = e->experiment->seed,
        .config = config,
        .build = build.text,
        .kernels = kernels.text,
        .data = data,
        .data_sha256 = e->holding.digest.hex,
        .init_sha256 = "",
        .mode = FM_ON_NODE,
        .uuid = uuid_of(e),
        .criterion = fm_experiment_criterion(e->experiment),
    };
    return fm_recorder_create(&e->recorder, e->folder->db, &facts, error);
}

static fm_status enrol(const fm_engagement *e, fm_error *error)
{
    const fm_enrolment self = {e->node, .rows = training_rows(e), .is_shard = is_shard(e)};
    const fm_roll roll = {e->folder->db, fm_recorder_run(e->recorder)};
    return fm_roll_write_self(roll, e->folder->name.text, self, error);
}

/* Neither is refused: one source gives another file with each compiler and processor. */
static void warn_of_plugin(const fm_engagement *e)
{
    const char *name = e->experiment->algorithm.kind->name;
    const fm_build_fact build = fm_plugin_build_fact(e->experiment);
    const fm_digest own = fm_algorithm_plugin(e->experiment);

    if (e->record && fm_plugin_differs(fm_json_string(e->record, "build"), build.text))
        fm_log_write(e->options->log, FM_WARNING, "warning", NULL,
                     "the plugin of %s has changed since this node joined the run", name);
    if (strcmp(fm_json_string(e->offer, "plugin_sha256"), own.hex) != 0)
        fm_log_write(e->options->log, FM_WARNING, "warning", NULL,
                     "the aggregator's plugin of %s is another file than this node's; both must "
                     "be built from the same source",
                     name);
}

fm_status fm_engagement_record(fm_engagement *e, const fm_messenger *messenger, fm_error *error)
{
    warn_of_plugin(e);
    FM_OWNED(json_t) *config = fm_experiment_write(e->experiment);
    FM_TRY(e->record ? reopen(e, config, error) : add(e, config, error));
    FM_TRY(enrol(e, error));

    FM_TRY(fm_store_create(&e->store, fm_shelf_of(e->recorder), SIZE_MAX, error));
    e->journal = (fm_journal){e->experiment, e->recorder, e->store, e->options->log,
                              .round = fm_json_count(e->record, "checkpoint_round")};
    FM_TRY(fm_journal_open(&e->journal, error));

    FM_TRY(fm_db_files(&e->mail.folder, e->folder->db, fm_recorder_run(e->recorder), error));
    return fm_mail_open(&e->mail, messenger, uuid_of(e), e->experiment, e->needs.letter, error);
}

void fm_engagement_cleanup(fm_engagement *e)
{
    fm_mail_cleanup(&e->mail);
    fm_journal_cleanup(&e->journal);
    fm_store_destroy(e->store);
    fm_recorder_destroy(e->recorder);
    fm_setup_destroy(e->setup);
    fm_experiment_destroy(e->experiment);
    json_decref(e->record);
    fm_holding_cleanup(&e->holding);
    json_decref(e->offer);
}
