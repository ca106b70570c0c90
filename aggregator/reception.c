#include "aggregator/reception.h"

#include "aggregator/applicant.h"
#include "algorithms/route.h"
#include "algorithms/terms.h"

#include <string.h>

fm_status fm_reception_open(fm_reception *r, const fm_setup *setup, fm_error *error)
{
    r->setup = setup;
    r->refusals.log = r->registry.log;

    const fm_digest plugin = fm_algorithm_plugin(r->experiment);
    FM_OWNED(json_t) *offer = json_pack(
        "{ss sI sf so sO? sO* sO* ss*}", "uuid", r->uuid, "run", (json_int_t)r->run, "lease",
        r->registry.lease, "experiment", fm_terms_shared(r->experiment), "data",
        setup ? r->data : NULL, "columns", setup ? NULL : json_object_get(r->data, "columns"),
        "label", setup ? NULL : json_object_get(r->data, "label"), "plugin_sha256",
        *plugin.hex ? plugin.hex : NULL);

    fm_buffer_clear(&r->offer);
    fm_json_print(&r->offer, offer);
    FM_TRY(fm_buffer_check(&r->offer, error));
    return fm_fingerprint(&r->stamp, fm_buffer_bytes(&r->offer), error);
}

void fm_reception_cleanup(fm_reception *r)
{
    fm_registry_cleanup(&r->registry);
    json_decref(r->data);
    fm_buffer_cleanup(&r->offer);
    fm_buffer_cleanup(&r->answer);
}

bool fm_reception_dismisses(const fm_reception *r, const fm_enrolment *node)
{
    return r->ended && (!node->is_shard || fm_registry_census(&r->registry).present == 0);
}

void fm_reception_turn_away(fm_reception *r, fm_visit *visit, fm_message_type type,
                            const char *reason)
{
    const fm_caller *caller = visit->caller;
    fm_refusals_add(&r->refusals, visit->now, caller->name, "%s: %s", caller->address, reason);
    visit->answer = fm_message_saying(type, reason);
}

void fm_reception_tend(fm_reception *r, double now)
{
    fm_registry_expire(&r->registry, now);
    fm_refusals_catch_up(&r->refusals, now);
}

static const fm_blueprint *start_of(const fm_reception *r, size_t node)
{
    const fm_blueprint *blueprint =
        r->setup && node <= r->registry.nodes ? fm_setup_blueprint(r->setup, node) : NULL;
    return blueprint && blueprint->start ? blueprint : NULL;
}

/* Where nodes keep their memes, no task brings the first. */
static const fm_blueprint *first_meme_of(const fm_reception *r)
{
    return r->experiment->nodes_keep_memes ? start_of(r, 0) : NULL;
}

/* When the data has been settled, those that are there join again, for the new offer. */
static bool is_news(const fm_registry *registry, const fm_enrolment *applicant)
{
    const fm_enrolment *known = fm_registry_find_name(registry, applicant->name);
    return !fm_enrolment_is_ready(known) || known->token != applicant->token ||
           known->rows != applicant->rows || strcmp(known->url, applicant->url) != 0;
}

static void announce(const fm_registry *registry, const fm_enrolment *node, bool anew)
{
    const fm_phrase rows =
        fm_phrase_of(", with %s to train on", fm_text_amount(node->rows, "row").text);
    fm_log_write(registry->log, FM_INFO, "joined", node->name, "as %s, from %s%s%s%s",
                 fm_registry_title(registry, node->node).text, node->address,
                 node->is_shard ? "" : rows.text, *node->url ? "; listens at " : "", node->url);
    if (anew)
        fm_log_write(registry->log, FM_WARNING, "anew", node->name,
                     "node %zu has a new state folder, so what it had learnt by round %zu is lost",
                     node->node, node->last_round);
}

static fm_status welcome(fm_reception *r, fm_visit *visit, bool anew, fm_error *error)
{
    const fm_enrolment *node = visit->node;
    FM_OWNED(json_t) *body = json_pack(
        "{so sb sb sb}", "override", fm_terms_override(r->experiment, node->node), "start",
        start_of(r, node->node) != NULL, "first_meme", first_meme_of(r) != NULL, "anew", anew);
    fm_buffer_clear(&r->answer);
    fm_json_print(&r->answer, body);
    visit->answer =
        (fm_message){FM_MESSAGE_WELCOME, .to = node->node, .payload = fm_buffer_bytes(&r->answer)};
    return fm_buffer_check(&r->answer, error);
}

/* The aggregator's own failures are never the caller's fault. */
static fm_status commit(const fm_reception *r, fm_error *error)
{
    return r->commit(r->context, error) == FM_OK ? FM_OK : FM_FAILED;
}

static fm_status join(fm_reception *r, fm_visit *visit, fm_error *error)
{
    FM_OWNED(json_t) *form = NULL;
    fm_enrolment applicant;
    if (fm_is_piece(visit->request))
        return FM_REFUSE(error, "the description of its data is over the limit of %s",
                         fm_text_bytes(FM_PIECE_BYTES).text);
    FM_TRY(fm_json_parse(&form, visit->request->payload, error));
    FM_TRY(
        fm_applicant_read(&applicant, form, visit->request, visit->caller, r->experiment, error));
    if (r->setup && !*applicant.url && fm_route_listens(r->experiment, applicant.is_shard))
        return FM_REFUSE(error, "other parties must reach it in this run; start it with --listen");

    json_t *offered = json_object_get(form, "data");
    if (!applicant.is_shard)
        FM_TRY_IN(fm_agreement_check(r->data, offered, &r->registry, &r->experiment->data, error),
                  error, "%s does not fit", applicant.certified ? "this node" : applicant.name);

    bool anew;
    const bool news = is_news(&r->registry, &applicant);
    FM_TRY(fm_registry_join(&visit->node, &anew, &r->registry, applicant, visit->now, error));
    if (!applicant.is_shard)
        FM_TRY(fm_agreement_note(r->data, visit->node->node, offered, error));
    FM_TRY(commit(r, error));
    if (news)
        announce(&r->registry, visit->node, anew);
    return welcome(r, visit, anew, error);
}

static fm_status leave(fm_reception *r, fm_visit *visit, fm_error *error)
{
    const char *reason = visit->request->fault.reason;
    if (!r->ended || *reason)
        fm_log_write(r->registry.log, *reason ? FM_WARNING : FM_INFO, "left", visit->node->name,
                     "%s has left%s%s", fm_registry_title(&r->registry, visit->node->node).text,
                     *reason ? ": " : "", reason);

    fm_registry_mark(visit->node, r->ended ? FM_FINISHED : FM_LEFT);
    visit->answer.type = FM_MESSAGE_END;
    return commit(r, error);
}

static fm_status send_start(const fm_reception *r, fm_visit *visit, fm_error *error)
{
    const fm_blueprint *blueprint =
        visit->request->task == FM_MEME ? first_meme_of(r) : start_of(r, visit->node->node);
    if (!blueprint)
        return FM_REFUSE(error, "node %zu has no first weights to fetch", visit->node->node);

    const fm_message start = {FM_MESSAGE_START,
                              .payload = {blueprint->start, fm_network_bytes(blueprint->network)}};
    visit->answer =
        fm_piece_of(&start, blueprint->fingerprint, visit->request->have, r->piece_bytes);
    return FM_OK;
}

/* The port of one that has left may be anyone's by now. */
static fm_status send_address(fm_reception *r, fm_visit *visit, fm_error *error)
{
    if (r->experiment->slots == 0)
        return FM_REFUSE(error, "the nodes of this run have no business with each other");

    const fm_enrolment *party = fm_registry_find(&r->registry, visit->request->to);
    FM_OWNED(json_t) *body =
        json_pack("{ss ss}", "name", party ? fm_applicant_holder(party->name).text : "", "url",
                  party && !fm_enrolment_has_left(party) ? party->url : "");
    fm_buffer_clear(&r->answer);
    fm_json_print(&r->answer, body);
    visit->answer = (fm_message){FM_MESSAGE_ADDRESS, .payload = fm_buffer_bytes(&r->answer)};
    return fm_buffer_check(&r->answer, error);
}

/* While the data is open, one that was lost may since have been overruled, and so joins again. */
static bool must_join(const fm_reception *r, const fm_enrolment *node)
{
    return fm_enrolment_has_left(node) ||
           (node->standing == FM_LOST && fm_agreement_is_open(r->data));
}

static fm_status take_from_member(fm_reception *r, fm_visit *visit, fm_error *error)
{
    const fm_message *request = visit->request;
    fm_enrolment *node = fm_registry_find(&r->registry, request->served.first);
    const bool known = node && fm_token_folder(node->token) == fm_token_folder(request->token);
    if (known)
        FM_TRY(fm_applicant_check_name(visit->caller, node->name, error));
    if (!known || must_join(r, node)) {
        visit->answer.type = FM_MESSAGE_STALE;
        return FM_OK;
    }

    if (node->token != request->token)
        return FM_REFUSE(error,
                         "another process has joined as %s, from a copy of this state folder; give "
                         "each node a new folder of its own",
                         node->name);
    if (request->type == FM_MESSAGE_UPDATE && request->from != node->node)
        return FM_REFUSE(error, "%s is node %zu, and %zu is the identity of another node",
                         node->name, node->node, request->from);

    visit->node = node;
    node->serial = visit->caller->serial;
    fm_registry_hear(&r->registry, node, visit->caller->address, visit->now);
    if (request->type == FM_MESSAGE_LEAVE)
        return leave(r, visit, error);
    if (request->type == FM_MESSAGE_FETCH)
        return send_start(r, visit, error);
    if (request->type == FM_MESSAGE_LOOK_UP)
        return send_address(r, visit, error);

    node->ready = true;
    return FM_OK;
}

/* No round should wait for a node that will never be let in again. */
static fm_status expel(fm_reception *r, fm_visit *visit, fm_error *error)
{
    fm_enrolment *node = fm_registry_find(&r->registry, visit->request->served.first);
    if (node && node->token == visit->request->token &&
        strcmp(fm_applicant_holder(node->name).text, visit->caller->name) == 0) {
        fm_registry_revoke(&r->registry, node);
        visit->node = node;
    }
    return FM_REFUSE(error, "the certificate of %s has been revoked", visit->caller->name);
}

static fm_status take(fm_reception *r, fm_visit *visit, fm_error *error)
{
    const fm_message *request = visit->request;
    if (visit->caller->revoked)
        return expel(r, visit, error);

    if (visit->caller->hasty) {
        fm_reception_turn_away(r, visit, FM_MESSAGE_BUSY,
                               "more requests a second than --max-rate allows");
    } else if (request->type == FM_MESSAGE_HELLO) {
        visit->answer = (fm_message){FM_MESSAGE_OFFER, .key.run = r->stamp,
                                     .payload = fm_buffer_bytes(&r->offer)};
    } else if (request->key.run != r->stamp && request->type != FM_MESSAGE_LEAVE) {
        visit->answer.type = FM_MESSAGE_STALE;
    } else {
        return request->type == FM_MESSAGE_JOIN ? join(r, visit, error)
                                                : take_from_member(r, visit, error);
    }
    return FM_OK;
}

fm_status fm_reception_take(fm_reception *r, fm_visit *visit, fm_error *error)
{
    const fm_status status = take(r, visit, error);
    if (status != FM_INVALID)
        return status;

    fm_reception_turn_away(r, visit, FM_MESSAGE_REFUSAL, error->message);
    return FM_OK;
}
