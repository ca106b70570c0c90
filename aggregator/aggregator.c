/* An aggregator's life: from a checkpoint, and back into one. */
#include "aggregator/machine.h"

#include "algorithms/asynchrony.h"

static const char PROGRESS[] = "progress";

/* What a round that is sealing needs, to go on to its evaluation. */
static void put_sealed_round(fm_buffer *buffer, const fm_aggregator *a)
{
    const fm_member *missed = a->missed.data;
    fm_put_u32(buffer, a->round.exchanges);
    fm_put_u32(buffer, a->missed.size / sizeof *missed);
    for (size_t i = 0; i < a->missed.size / sizeof *missed; i++)
        fm_put_u32(buffer, missed[i].node);
    fm_put_ledger(buffer, &a->ledger);
}

static fm_status get_sealed_round(fm_reader *reader, fm_aggregator *a, fm_error *error)
{
    fm_aggregator_open_round(a);
    a->phase = FM_SEALING;
    a->round.exchanges = fm_get_counter(reader);
    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--)
        fm_buffer_append(&a->missed, &(fm_member){.node = fm_get_u32(reader)}, sizeof(fm_member));
    fm_get_ledger(reader, &a->ledger);
    return fm_buffer_check(&a->missed, error);
}

static fm_status restore(fm_aggregator *a, fm_error *error)
{
    fm_reader reader = {.rest = fm_state_read(a->context.state, PROGRESS)};
    if (a->context.state->count == 0)
        return FM_OK;

    a->finished = fm_get_counter(&reader);
    a->now = fm_get_f64(&reader);
    fm_get_best(&reader, &a->best);
    fm_get_plateau(&reader, &a->plateau);
    FM_TRY(fm_get_backlog(&reader, &a->backlog, a->experiment->nodes, error));
    FM_TRY(fm_get_laggards(&reader, &a->laggards, a->experiment->nodes, error));

    const bool is_sealed = fm_get_u8(&reader);
    reader.failed |= is_sealed && !a->lineup.seals;
    if (is_sealed && !reader.failed)
        FM_TRY(get_sealed_round(&reader, a, error));

    if (reader.failed ||
        (fm_aggregator_has_model(a) && fm_state_read(a->context.state, FM_STATE_MODEL).size == 0))
        return FM_REFUSE(error, "the run's checkpoint is damaged");
    return FM_OK;
}

fm_status fm_aggregator_save(fm_aggregator *a, fm_error *error)
{
    FM_ASSERT(a->phase == FM_BETWEEN_ROUNDS || a->phase == FM_SEALING);

    fm_buffer *buffer = fm_state_edit(a->context.state, PROGRESS);
    fm_buffer_clear(buffer);
    fm_put_u32(buffer, a->finished);
    fm_put_f64(buffer, a->roster.arrival ? a->now : 0);
    fm_put_best(buffer, &a->best);
    fm_put_plateau(buffer, &a->plateau);
    fm_put_backlog(buffer, &a->backlog);
    fm_put_laggards(buffer, &a->laggards, a->roster.arrival != NULL);
    fm_put_u8(buffer, a->phase == FM_SEALING);
    if (a->phase == FM_SEALING)
        put_sealed_round(buffer, a);
    return fm_buffer_check(buffer, error);
}

fm_status fm_aggregator_create(fm_aggregator **out, uint64_t run, fm_roster roster,
                               fm_aggregator_context context, fm_error *error)
{
    FM_OWNED(fm_aggregator) *a = NULL;
    FM_TRY(FM_NEW(a, 1, error));
    *a = (fm_aggregator){run, roster, context, .experiment = context.setup->experiment};
    a->algorithm = fm_halves_of(a->experiment)->aggregator;
    a->lineup = fm_lineup_of(a->experiment, context.is_deployed);

    FM_TRY(restore(a, error));
    FM_TRY(a->algorithm->create(&a->half, context, error));

    *out = FM_MOVE(a);
    return FM_OK;
}

void fm_aggregator_destroy(fm_aggregator *a)
{
    if (!a)
        return;

    a->algorithm->destroy(a->half);
    fm_backlog_cleanup(&a->backlog);
    fm_laggards_cleanup(&a->laggards);
    fm_buffer_cleanup(&a->members);
    fm_buffer_cleanup(&a->missed);
    fm_queue_cleanup(&a->queue);
    fm_ledger_cleanup(&a->ledger);
    fm_free(a);
}

size_t fm_aggregator_finished_rounds(const fm_aggregator *a)
{
    return a->finished;
}

bool fm_aggregator_is_out_of_patience(const fm_aggregator *a)
{
    return fm_best_is_out_of_patience(&a->best, a->experiment);
}

void fm_aggregator_skip_to(fm_aggregator *a, size_t round)
{
    FM_ASSERT(a->phase == FM_BETWEEN_ROUNDS && round > a->finished &&
              round <= a->experiment->rounds);
    a->finished = round - 1;
}

bool fm_aggregator_is_sealing(const fm_aggregator *a)
{
    return a->phase == FM_SEALING;
}

double fm_aggregator_epsilon(const fm_aggregator *a)
{
    return a->ledger.report.epsilon;
}

fm_list fm_aggregator_annexes(const fm_aggregator *a)
{
    return (fm_list){a->laggards.annexes.size / sizeof(fm_state), a->laggards.annexes.data};
}

double fm_aggregator_progress(const fm_aggregator *a)
{
    return (double)a->finished +
           fmin((double)a->trained / (double)fm_asynchrony_buffer(a->experiment), 1);
}

fm_status fm_aggregator_hash(fm_digest *digest, fm_aggregator *a, fm_error *error)
{
    *digest = (fm_digest){0};
    return fm_aggregator_has_model(a) ? a->algorithm->hash(a->half, digest, error) : FM_OK;
}
