#include "peer/greeting.h"

#include "aggregator/accord.h"
#include "base/clock.h"
#include "peer/card.h"

/* All in seconds. */
static const double SHORTEST_PAUSE = 0.02;
static const double LONGEST_PAUSE = 0.4;
static const double LINGER = 1; /* before it gives up, so that the others can read why */

/* Starts with its first three fields. */
typedef struct canvass {
    fm_circle *circle;
    const json_t *card;
    fm_neighbours others;

    json_t *logged; /* by node: how it was last found to differ */

    /* Of the last round of visits: */
    json_t *settled; /* the description on a card that agrees */
    json_t *rows;    /* a list of what the other cards that agree say */
    size_t differing;
    fm_error difference; /* the first */
    size_t missing;      /* the first node that is neither */
} canvass;

static void canvass_cleanup(canvass *c)
{
    json_decref(c->logged);
    json_decref(c->settled);
    json_decref(c->rows);
}

/* Its office then refuses this peer in turn, and logs that. */
static fm_status note_difference(canvass *c, size_t peer, fm_error *difference, fm_error *error)
{
    const char *name = fm_circle_name(c->circle, peer);
    const fm_phrase key = fm_phrase_of("%zu", peer);
    fm_error_prefix(difference, "node %zu%s is in another run", peer,
                    name ? fm_phrase_of(" (%s)", name).text : "");
    c->difference = c->differing++ == 0 ? *difference : c->difference;

    FM_OWNED(json_t) *text = fm_json_text(difference->message);
    if (json_equal(json_object_get(c->logged, key.text), text))
        return FM_OK;
    if (json_object_set(c->logged, key.text, text) != 0)
        return FM_FAIL(error, "out of memory");

    size_t stamp;
    fm_log_write(c->circle->premises.log, FM_ERROR, "refused", name, "%s", difference->message);
    return fm_circle_glance(&stamp, c->circle, peer, FM_ROUND_SLOT, false, error);
}

static fm_status visit(canvass *c, size_t peer, fm_error *error)
{
    size_t stamp;
    FM_TRY(fm_circle_glance(&stamp, c->circle, peer, FM_CARD_SLOT, true, error));
    if (stamp == 0) {
        c->missing = c->missing ? c->missing : peer;
        return FM_OK;
    }

    fm_error difference;
    FM_OWNED(json_t) *card = NULL;
    if (fm_json_parse(&card, fm_buffer_bytes(&c->circle->room), &difference) != FM_OK ||
        fm_card_compare(c->card, card, &difference) != FM_OK)
        return note_difference(c, peer, &difference, error);

    json_t *rows = json_object_get(card, "rows");
    if (!c->settled && json_is_object(json_object_get(card, "data")))
        c->settled = json_incref(json_object_get(card, "data"));
    return !rows || json_array_append(c->rows, rows) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

static fm_status visit_all(canvass *c, fm_error *error)
{
    c->differing = 0;
    c->missing = 0;
    json_array_clear(c->rows);
    for (size_t i = 0; i < c->others.count; i++)
        FM_TRY(visit(c, fm_neighbour(&c->others, i), error));
    return FM_OK;
}

static fm_status linger(fm_status status, fm_error *error)
{
    if (status == FM_INVALID)
        FM_TRY(fm_clock_sleep(LINGER, NULL, error));
    return status;
}

/* Until a card is settled; or if `takes_rows`, until all agree. */
static fm_status go_round(canvass *c, bool takes_rows, double patience, fm_error *error)
{
    c->logged = json_object();
    c->rows = json_array();
    if (!c->logged || !c->rows)
        return FM_FAIL(error, "out of memory");

    for (const double began = fm_clock_now(); c->others.count > 0;) {
        FM_TRY(visit_all(c, error));
        if (c->settled || (takes_rows && json_array_size(c->rows) == c->others.count))
            break;

        const double waited = fm_clock_now() - began;
        if (c->differing == c->others.count || (c->differing > 0 && waited > patience))
            return linger(FM_REFUSE(error,
                                    "%s; give all peers the same experiment and kind of data",
                                    c->difference.message),
                          error);
        if (waited > patience)
            return FM_FAIL(error, "after %s, node %zu is not ready; start it, or mend the list",
                           fm_text_seconds(patience).text,
                           c->missing ? c->missing : fm_neighbour(&c->others, 0));
        FM_TRY(fm_clock_sleep(fmin(SHORTEST_PAUSE + waited / 4, LONGEST_PAUSE), NULL, error));
    }
    return FM_OK;
}

/* `all` is what each node says, in their order. */
static fm_status settle_with(json_t *accord, const json_t *all, const fm_data_settings *settings,
                             fm_error *error)
{
    FM_OWNED(fm_registry) registry = {.nodes = json_array_size(all)};
    for (size_t node = 1; node <= registry.nodes; node++) {
        json_t *rows = json_array_get(all, node - 1);
        const fm_status status = fm_accord_check(accord, rows, &registry, settings, error);
        if (status != FM_OK && registry.nodes > 1)
            fm_error_prefix(error, "node %zu does not fit the nodes before it", node);
        FM_TRY(status);

        FM_TRY(fm_accord_note(accord, node, rows, error));
        fm_buffer_append(&registry.enrolments, &(fm_enrolment){.node = node}, sizeof(fm_enrolment));
        FM_TRY(fm_buffer_check(&registry.enrolments, error));
    }
    return fm_accord_settle(accord, &registry, settings, error);
}

fm_status fm_greeting_settle(json_t *accord, fm_circle *circle, const json_t *card, double patience,
                             fm_error *error)
{
    const fm_experiment *experiment = circle->experiment;
    FM_OWNED(canvass) c = {circle, card,
                           .others = {circle->self, experiment->nodes - 1, .are_all = true}};
    FM_TRY(go_round(&c, true, patience, error));

    if (c.settled) {
        json_object_clear(accord);
        return json_object_update(accord, c.settled) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
    }
    if (json_array_insert(c.rows, circle->self - 1, json_object_get(card, "rows")) != 0)
        return FM_FAIL(error, "out of memory");
    return linger(settle_with(accord, c.rows, &experiment->data, error), error);
}

fm_status fm_greeting_settle_alone(json_t *accord, json_t *rows, const fm_experiment *experiment,
                                   fm_error *error)
{
    FM_OWNED(json_t) *all = json_pack("[O]", rows);
    if (!all)
        return FM_FAIL(error, "out of memory");
    return settle_with(accord, all, &experiment->data, error);
}

fm_status fm_greeting_await(fm_circle *circle, const json_t *card, double patience, fm_error *error)
{
    FM_OWNED(canvass) c = {circle, card, .others = fm_circle_acquaintances(circle)};
    return go_round(&c, false, patience, error);
}
