#include "peer/greeting.h"

#include "aggregator/agreement.h"
#include "base/clock.h"
#include "peer/card.h"

/* All in seconds. */
static const double SHORTEST_PAUSE = 0.02;
static const double LONGEST_PAUSE = 0.4;
static const double LINGER = 1; /* before it gives up, so that the others can read why */

/* Calls on the others, for their cards. Starts with its first three fields. */
typedef struct visits {
    fm_circle *circle;
    const json_t *card;
    fm_neighbours others;

    json_t *logged; /* by node: how it was last found to differ */

    /* Of the last time round: */
    json_t *settled; /* the description on a card that agrees */
    json_t *rows;    /* a list of what the other cards that agree say */
    size_t differing;
    fm_error difference; /* the first */
    size_t missing;      /* the first node that is neither */
} visits;

static void visits_cleanup(visits *v)
{
    json_decref(v->logged);
    json_decref(v->settled);
    json_decref(v->rows);
}

/* Its office then refuses this peer in turn, and logs that. */
static fm_status note_difference(visits *v, size_t peer, fm_error *difference, fm_error *error)
{
    const char *name = fm_circle_name(v->circle, peer);
    const fm_phrase key = fm_phrase_of("%zu", peer);
    fm_error_prefix(difference, "node %zu%s is in another run", peer,
                    name ? fm_phrase_of(" (%s)", name).text : "");
    v->difference = v->differing++ == 0 ? *difference : v->difference;

    FM_OWNED(json_t) *text = fm_json_text(difference->message);
    if (json_equal(json_object_get(v->logged, key.text), text))
        return FM_OK;
    if (json_object_set(v->logged, key.text, text) != 0)
        return FM_FAIL(error, "out of memory");

    size_t stamp;
    fm_log_write(v->circle->premises.log, FM_ERROR, "refused", name, "%s", difference->message);
    return fm_circle_glance(&stamp, v->circle, peer, FM_ROUND_SLOT, false, error);
}

static fm_status visit(visits *v, size_t peer, fm_error *error)
{
    size_t stamp;
    FM_TRY(fm_circle_glance(&stamp, v->circle, peer, FM_CARD_SLOT, true, error));
    if (stamp == 0) {
        v->missing = v->missing ? v->missing : peer;
        return FM_OK;
    }

    fm_error difference;
    FM_OWNED(json_t) *card = NULL;
    if (fm_json_parse(&card, fm_buffer_bytes(&v->circle->room), &difference) != FM_OK ||
        fm_card_compare(v->card, card, &difference) != FM_OK)
        return note_difference(v, peer, &difference, error);

    json_t *rows = json_object_get(card, "rows");
    if (!v->settled && json_is_object(json_object_get(card, "data")))
        v->settled = json_incref(json_object_get(card, "data"));
    return !rows || json_array_append(v->rows, rows) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status visit_all(visits *v, fm_error *error)
{
    v->differing = 0;
    v->missing = 0;
    json_array_clear(v->rows);
    for (size_t i = 0; i < v->others.count; i++)
        FM_TRY(visit(v, fm_neighbour(&v->others, i), error));
    return FM_OK;
}

static fm_status linger(fm_status status, fm_error *error)
{
    if (status == FM_INVALID)
        FM_TRY(fm_clock_sleep(LINGER, NULL, error));
    return status;
}

/* Until a card is settled; or if `takes_rows`, until all agree. */
static fm_status go_round(visits *v, bool takes_rows, double patience, fm_error *error)
{
    v->logged = json_object();
    v->rows = json_array();
    if (!v->logged || !v->rows)
        return FM_FAIL(error, "out of memory");

    for (const double began = fm_clock_now(); v->others.count > 0;) {
        FM_TRY(visit_all(v, error));
        if (v->settled || (takes_rows && json_array_size(v->rows) == v->others.count))
            break;

        const double waited = fm_clock_now() - began;
        if (v->differing == v->others.count || (v->differing > 0 && waited > patience))
            return linger(FM_REFUSE(error,
                                    "%s; give all peers the same experiment and kind of data",
                                    v->difference.message),
                          error);
        if (waited > patience)
            return FM_FAIL(error, "after %s, node %zu is not ready; start it, or mend the list",
                           fm_text_seconds(patience).text,
                           v->missing ? v->missing : fm_neighbour(&v->others, 0));
        FM_TRY(fm_clock_sleep(fmin(SHORTEST_PAUSE + waited / 4, LONGEST_PAUSE), NULL, error));
    }
    return FM_OK;
}

/* `all` is what each node says, in their order. */
static fm_status settle_with(json_t *agreement, const json_t *all, const fm_data_settings *settings,
                             fm_error *error)
{
    FM_OWNED(fm_registry) registry = {.nodes = json_array_size(all)};
    for (size_t node = 1; node <= registry.nodes; node++) {
        json_t *rows = json_array_get(all, node - 1);
        const fm_status status = fm_agreement_check(agreement, rows, &registry, settings, error);
        if (status != FM_OK && registry.nodes > 1)
            fm_error_prefix(error, "node %zu does not fit the nodes before it", node);
        FM_TRY(status);

        FM_TRY(fm_agreement_note(agreement, node, rows, error));
        fm_buffer_append(&registry.enrolments, &(fm_enrolment){.node = node}, sizeof(fm_enrolment));
        FM_TRY(fm_buffer_check(&registry.enrolments, error));
    }
    return fm_agreement_settle(agreement, &registry, settings, error);
}

fm_status fm_greeting_settle(json_t *agreement, fm_circle *circle, const json_t *card,
                             double patience, fm_error *error)
{
    const fm_experiment *experiment = circle->experiment;
    FM_OWNED(visits) v = {circle, card,
                          .others = {circle->self, experiment->nodes - 1, .are_all = true}};
    FM_TRY(go_round(&v, true, patience, error));

    if (v.settled) {
        json_object_clear(agreement);
        return json_object_update(agreement, v.settled) == 0 ? FM_OK
                                                             : FM_FAIL(error, "out of memory");
    }
    if (json_array_insert(v.rows, circle->self - 1, json_object_get(card, "rows")) != 0)
        return FM_FAIL(error, "out of memory");
    return linger(settle_with(agreement, v.rows, &experiment->data, error), error);
}

fm_status fm_greeting_settle_alone(json_t *agreement, json_t *rows, const fm_experiment *experiment,
                                   fm_error *error)
{
    FM_OWNED(json_t) *all = json_pack("[O]", rows);
    if (!all)
        return FM_FAIL(error, "out of memory");
    return settle_with(agreement, all, &experiment->data, error);
}

fm_status fm_greeting_await(fm_circle *circle, const json_t *card, double patience, fm_error *error)
{
    FM_OWNED(visits) v = {circle, card, .others = fm_circle_acquaintances(circle)};
    return go_round(&v, false, patience, error);
}
