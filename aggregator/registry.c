#include "aggregator/registry.h"

#include "protocol/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static fm_enrolment *first_of(const fm_registry *registry)
{
    return registry->enrolments.data;
}

static size_t count_of(const fm_registry *registry)
{
    return registry->enrolments.size / sizeof(fm_enrolment);
}

static int by_node(const void *a, const void *b)
{
    return fm_compare(((const fm_enrolment *)a)->node, ((const fm_enrolment *)b)->node);
}

void fm_registry_cleanup(fm_registry *registry)
{
    fm_buffer_cleanup(&registry->enrolments);
}

fm_enrolment *fm_registry_find(const fm_registry *registry, size_t node)
{
    if (count_of(registry) == 0)
        return NULL;
    return bsearch(&(fm_enrolment){.node = node}, first_of(registry), count_of(registry),
                   sizeof(fm_enrolment), by_node);
}

const fm_enrolment *fm_registry_find_name(const fm_registry *registry, const char *name)
{
    for (size_t i = 0; i < count_of(registry); i++)
        if (strcmp(first_of(registry)[i].name, name) == 0)
            return &first_of(registry)[i];
    return NULL;
}

static bool is_vacant(const fm_registry *registry, const fm_enrolment *holder)
{
    return !holder || (!registry->begun && !fm_enrolment_is_present(holder));
}

static fm_node_range numbers_for(const fm_enrolment *applicant, const fm_registry *registry)
{
    return applicant->is_shard ? (fm_node_range){registry->nodes + 1, registry->shards}
                               : (fm_node_range){1, registry->nodes};
}

/* The lowest that no one has had, or else the lowest vacant one; 0 if there is neither. */
static size_t free_number(const fm_registry *registry, fm_node_range numbers)
{
    const fm_enrolment *all = first_of(registry);
    size_t unused = numbers.first;
    for (size_t i = 0; i < count_of(registry); i++)
        unused += all[i].node == unused;
    if (fm_node_range_has(numbers, unused))
        return unused;

    for (size_t i = 0; i < count_of(registry); i++)
        if (fm_node_range_has(numbers, all[i].node) && is_vacant(registry, &all[i]))
            return all[i].node;
    return 0;
}

static fm_status number_newcomer(fm_enrolment *applicant, const fm_registry *registry,
                                 fm_error *error)
{
    const fm_node_range numbers = numbers_for(applicant, registry);
    const char *role = fm_enrolment_role(applicant);
    if (applicant->node == 0)
        applicant->node = free_number(registry, numbers);
    if (applicant->node == 0)
        return FM_REFUSE(
            error, "the run already has its %s; %s", fm_text_amount(numbers.count, role).text,
            applicant->is_shard
                ? "one that has gone must come back with its own state folder"
                : "to replace one that has gone, use its name, or without TLS, its --id");

    const size_t number = applicant->node - (numbers.first - 1);
    if (!fm_node_range_has(numbers, applicant->node))
        return FM_REFUSE(error, "there is no %s %zu; this run's are 1 to %zu", role, number,
                         numbers.count);

    const fm_enrolment *holder = fm_registry_find(registry, applicant->node);
    if (!is_vacant(registry, holder) && (applicant->certified || fm_enrolment_is_present(holder)))
        return FM_REFUSE(error, "number %zu is the identity of another %s, %s", number, role,
                         holder->name);
    return FM_OK;
}

static fm_status check_return(const fm_enrolment *applicant, const fm_enrolment *known,
                              const fm_registry *registry, fm_error *error)
{
    const fm_phrase title = fm_registry_title(registry, known->node);
    if (applicant->is_shard != known->is_shard)
        return FM_REFUSE(error, "%s is %s in this run, and cannot be a %s; give each its own name",
                         known->name, title.text, fm_enrolment_role(applicant));
    if (applicant->node != 0 && applicant->node != known->node)
        return FM_REFUSE(error, "%s is %s in this run, and cannot be %s %zu", known->name,
                         title.text, fm_enrolment_role(known),
                         applicant->node - (numbers_for(known, registry).first - 1));
    if (fm_token_folder(applicant->token) != fm_token_folder(known->token) &&
        fm_enrolment_is_present(known))
        return FM_REFUSE(error,
                         "%s is here already, with another state folder; stop that one, or if it "
                         "has died, wait out its lease of %s",
                         known->name, fm_text_seconds(registry->lease).text);
    return FM_OK;
}

/* `before` is who last had its name or its number, or NULL. */
static fm_status check_state(const fm_enrolment *applicant, const fm_enrolment *before,
                             const fm_registry *registry, fm_error *error)
{
    if (!before || !before->is_shard || !applicant->is_shard || !registry->begun ||
        (fm_token_folder(before->token) == fm_token_folder(applicant->token) &&
         applicant->last_round >= before->last_round))
        return FM_OK;
    return FM_REFUSE(error,
                     "this state folder lacks what %s held in round %zu, which no one else has; "
                     "start it with its old folder, or begin a new run",
                     fm_registry_title(registry, before->node).text, fm_max(before->last_round, 1));
}

static fm_status place_of(fm_enrolment **place, fm_registry *registry, size_t node, fm_error *error)
{
    if (!fm_registry_find(registry, node)) {
        fm_buffer_append(&registry->enrolments, &(fm_enrolment){.node = node}, sizeof **place);
        FM_TRY(fm_buffer_check(&registry->enrolments, error));
        qsort(first_of(registry), count_of(registry), sizeof **place, by_node);
    }
    *place = fm_registry_find(registry, node);
    return FM_OK;
}

fm_status fm_registry_join(fm_enrolment **joined, bool *anew, fm_registry *registry,
                           fm_enrolment applicant, double now, fm_error *error)
{
    const fm_enrolment *known = fm_registry_find_name(registry, applicant.name);
    FM_TRY(check_state(&applicant, known, registry, error));
    FM_TRY(known ? check_return(&applicant, known, registry, error)
                 : number_newcomer(&applicant, registry, error));

    applicant.node = known ? known->node : applicant.node;
    const fm_enrolment *before = fm_registry_find(registry, applicant.node);
    FM_TRY(check_state(&applicant, before, registry, error));
    applicant.last_round = before ? before->last_round : 0;
    *anew = before && before->last_round > 0 &&
            fm_token_folder(before->token) != fm_token_folder(applicant.token);
    applicant.heard = now;
    fm_registry_mark(&applicant, FM_IDLE);

    FM_TRY(place_of(joined, registry, applicant.node, error));
    **joined = applicant;
    return FM_OK;
}

void fm_registry_mark(fm_enrolment *node, fm_standing standing)
{
    node->standing = standing;
    node->changed = true;
}

void fm_registry_revoke(const fm_registry *registry, fm_enrolment *node)
{
    if (node->standing == FM_REVOKED)
        return;

    fm_log_write(registry->log, FM_WARNING, "revoked", node->name,
                 "%s is out of the run, until it comes with a new certificate",
                 fm_registry_title(registry, node->node).text);
    fm_registry_mark(node, FM_REVOKED);
}

void fm_registry_hear(const fm_registry *registry, fm_enrolment *node, const char *address,
                      double now)
{
    if (node->standing == FM_LOST) {
        fm_log_write(registry->log, FM_INFO, "back", node->name, "%s is back",
                     fm_registry_title(registry, node->node).text);
        node->standing = FM_IDLE;
    }
    snprintf(node->address, sizeof node->address, "%s", address);
    node->heard = now;
    node->changed = true;
}

void fm_registry_expire(fm_registry *registry, double now)
{
    for (size_t i = 0; i < count_of(registry); i++) {
        fm_enrolment *node = &first_of(registry)[i];
        if (fm_enrolment_is_present(node) && now - fmax(node->heard, 0) > registry->lease) {
            fm_log_write(registry->log, FM_WARNING, "lost", node->name, "%s has been silent for %s",
                         fm_registry_title(registry, node->node).text,
                         fm_text_seconds(registry->lease).text);
            fm_registry_mark(node, FM_LOST);
        }
    }
}

fm_census fm_registry_census(const fm_registry *registry)
{
    fm_census census = {0};
    for (size_t i = 0; i < count_of(registry); i++) {
        const fm_enrolment *node = &first_of(registry)[i];
        if (node->is_shard) {
            census.shards_present += fm_enrolment_is_present(node);
            census.shards_ready += fm_enrolment_is_ready(node);
        } else {
            census.by_standing[node->standing]++;
            census.enrolled++;
            census.present += fm_enrolment_is_present(node);
            census.ready += fm_enrolment_is_ready(node);
        }
    }
    return census;
}

fm_phrase fm_registry_missing_shards(const fm_registry *registry)
{
    FM_OWNED(fm_buffer) names = {0};
    const size_t most_named = 8;
    const size_t missing = registry->shards - fm_registry_census(registry).shards_ready;
    fm_buffer_print(&names, "shard%s", missing == 1 ? "" : "s");

    for (size_t shard = 1, named = 0; shard <= registry->shards && named < most_named; shard++)
        if (!fm_enrolment_is_ready(fm_registry_find(registry, registry->nodes + shard)))
            fm_buffer_print(&names, "%s %zu", named++ > 0 ? "," : "", shard);
    if (missing > most_named)
        fm_buffer_print(&names, " and %zu more", missing - most_named);
    return fm_phrase_of("%s", fm_buffer_text(&names));
}

static size_t rows_of(const void *registry, size_t node)
{
    const fm_enrolment *found = fm_registry_find(registry, node);
    return found ? found->rows : 0;
}

static bool is_present(const void *registry, size_t node, double now)
{
    (void)now;
    const fm_enrolment *found = fm_registry_find(registry, node);
    return found && fm_enrolment_is_present(found);
}

fm_roster fm_registry_roster(const fm_registry *registry)
{
    return (fm_roster){registry, rows_of, .is_present = is_present};
}
