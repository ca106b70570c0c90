/* A node's half of the relay. */
#include "algorithms/routes/custody.h"
#include "algorithms/routes/onlooker.h"
#include "algorithms/routes/relay.h"
#include "base/clock.h"

/* Seconds between two tries, which only a deployed node can need. */
static const double PAUSE = 0.1;

bool fm_trail_read(fm_trail *trail, fm_bytes bytes, const fm_experiment *experiment)
{
    fm_reader reader = {.rest = bytes};
    for (trail->count = 0; reader.rest.size > 0 && trail->count < FM_TRAIL_LENGTH; trail->count++) {
        fm_holder *holder = &trail->holders[trail->count];
        holder->node = (uint32_t)fm_get_u32(&reader);
        holder->round = (uint32_t)fm_get_u32(&reader);
        reader.failed |= holder->node > experiment->nodes;
    }
    return trail->count > 0 && reader.rest.size == 0 && !reader.failed;
}

typedef struct search {
    size_t place;  /* past the trail's end if no meme was found */
    bool may_come; /* a holder could not be reached */
} search;

static fm_status follow(search *s, fm_custody_desk *desk, fm_work *work, const fm_trail *trail,
                        fm_error *error)
{
    fm_buffer_clear(&desk->complaints);
    for (*s = (search){0}; s->place < trail->count; s->place++) {
        const fm_holder holder = trail->holders[s->place];
        if (holder.node == 0)
            return fm_custody_take_first(desk, work, error);

        /* Its box may hold the outcome of this very task, from before a crash. */
        if (holder.node == work->node && work->state->count > 0)
            return fm_custody_take_kept(desk, work, error);

        fm_complaint finding;
        FM_TRY(fm_custody_fetch(&finding, desk, work, holder.node, holder.round, NULL, error));
        if (finding.flaw == FM_SOUND)
            return fm_buffer_assign(&desk->meme, fm_buffer_bytes(&desk->letter), error);

        fm_put_complaint(&desk->complaints, finding);
        s->may_come |= finding.flaw == FM_ABSENT && holder.node != work->node;
    }
    return *work->stop ? FM_STOP(error) : FM_OK;
}

/*
 * With all holders away it tries until its turn is called off. An answer would be given again
 * whenever it is asked again, also once they are back.
 */
static fm_status take_over(size_t *place, fm_custody_desk *desk, fm_work *work, fm_error *error)
{
    fm_trail trail;
    if (!fm_trail_read(&trail, work->payload, work->setup->experiment))
        return FM_FAIL(error, "the task's trail is damaged");

    search s;
    FM_TRY(follow(&s, desk, work, &trail, error));
    while (s.place == trail.count && s.may_come && work->post.may_lag) {
        FM_TRY(fm_clock_sleep(PAUSE, NULL, error));
        FM_TRY(follow(&s, desk, work, &trail, error));
    }

    *place = s.place;
    if (s.place == trail.count)
        fm_reject(&work->fault, "", "none of the last nodes has left it a sound meme");
    return FM_OK;
}

static fm_status perform(void *self, fm_work *work, fm_error *error)
{
    fm_custody_desk *desk = self;
    if (work->task != FM_TASK_TRAIN && work->task != FM_TASK_SHOW)
        return fm_custody_judge(desk, work, error);

    size_t place;
    FM_TRY(take_over(&place, desk, work, error));
    if (*work->fault.reason)
        return FM_OK;
    if (work->task == FM_TASK_SHOW) {
        work->update = fm_buffer_bytes(&desk->meme);
        return FM_OK;
    }

    FM_TRY(fm_custody_train(desk, work, error));
    fm_buffer_clear(&desk->update);
    fm_put_u8(&desk->update, place);
    return fm_custody_answer(desk, work, error);
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    fm_needs total = fm_custody_needs(setup, member);
    total.task = FM_TRAIL_LENGTH * sizeof(fm_holder);
    total.desk += fm_network_bytes(setup->global.network);
    return total;
}

static const char *const events[] = {"showed", NULL};

const fm_node_half fm_relay_node = {fm_custody_create_desk, fm_custody_destroy_desk, perform,
                                    .needs = needs, .events = events};
