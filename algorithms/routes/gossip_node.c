/* A node's half of gossip. */
#include "algorithms/routes/custody.h"
#include "algorithms/routes/gossip.h"

static void add_pull(double *restrict sums, const float *restrict other, const float *restrict own,
                     size_t count, double weight)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * ((double)other[i] - own[i]);
}

/* Says whether its meme is now in `desk->letter`. */
static fm_status hear_from(bool *heard, fm_custody_desk *desk, fm_work *work, size_t neighbour,
                           fm_error *error)
{
    const fm_experiment *experiment = work->setup->experiment;
    const bool has_trained = fm_gossip_roll_has(work->payload, neighbour);

    fm_complaint finding = {neighbour, .flaw = FM_ABSENT};
    if (has_trained)
        FM_TRY(
            fm_custody_fetch(&finding, desk, work, neighbour, work->round, desk->meme.data, error));

    /* Where only some nodes are drawn, it is no news that one was not. */
    if (has_trained || experiment->nodes_per_round == experiment->nodes)
        fm_put_complaint(&desk->complaints, finding);
    *heard = finding.flaw == FM_SOUND;
    return *work->stop ? FM_STOP(error) : FM_OK;
}

/* Leaves the change of the meme in `desk->sums`, and the distances in `desk->update`. */
static fm_status sum_pulls(fm_custody_desk *desk, fm_work *work, fm_error *error)
{
    const fm_experiment *experiment = work->setup->experiment;
    const fm_sharing *sharing = &work->setup->sharing;
    const fm_neighbours neighbours = fm_gossip_neighbours(experiment, work->node, work->round);
    FM_TRY(fm_buffer_zero(&desk->sums, sharing->size * sizeof(double), error));

    double squares = 0;
    size_t terms = 0;
    for (size_t i = 0; i < neighbours.count; i++) {
        bool heard;
        const size_t neighbour = fm_neighbour(&neighbours, i);
        FM_TRY(hear_from(&heard, desk, work, neighbour, error));
        if (!heard)
            continue;

        const size_t degree = fm_gossip_neighbours(experiment, neighbour, work->round).count;
        add_pull(desk->sums.data, desk->letter.data, desk->meme.data, sharing->size,
                 1 / (double)(1 + fm_max(neighbours.count, degree)));
        squares += fm_sharing_gap(sharing, desk->letter.data, desk->meme.data);
        terms++;
    }

    fm_put_f64(&desk->update, squares);
    fm_put_u32(&desk->update, terms);
    return FM_OK;
}

static fm_status mix(fm_custody_desk *desk, fm_work *work, fm_error *error)
{
    const size_t roll = fm_gossip_roll_bytes(work->setup->experiment);
    if (work->payload.size != 0 && work->payload.size != roll)
        return FM_FAIL(error, "the task's roll has %zu bytes, not %zu", work->payload.size, roll);
    if (work->state->count == 0) {
        fm_reject(&work->fault, "", "absent: it has lost its meme since it trained");
        return FM_OK;
    }

    fm_buffer_clear(&desk->update);
    fm_buffer_clear(&desk->complaints);
    FM_TRY(fm_custody_take_kept(desk, work, error));
    FM_TRY(sum_pulls(desk, work, error));

    float *meme = desk->meme.data;
    const double *sums = desk->sums.data;
    for (size_t i = 0; i < work->setup->sharing.size; i++)
        meme[i] = (float)(meme[i] + sums[i]);
    FM_TRY(fm_custody_keep(work, meme, error));
    return fm_custody_answer(desk, work, error);
}

static fm_status perform(void *self, fm_work *work, fm_error *error)
{
    fm_custody_desk *desk = self;
    if (work->task == FM_TASK_MIX)
        return mix(desk, work, error);
    if (fm_gossip_of(work->setup->experiment)->start == FM_START_APART)
        FM_TRY(fm_custody_start_apart(desk, work, error));
    if (work->task != FM_TASK_TRAIN && work->task != FM_TASK_SHOW)
        return fm_custody_judge(desk, work, error);

    FM_TRY(fm_custody_take_kept(desk, work, error));
    if (work->task == FM_TASK_TRAIN)
        return fm_custody_train(desk, work, error);

    work->update = fm_buffer_bytes(&desk->meme);
    return FM_OK;
}

static fm_needs needs(const fm_setup *setup, fm_member member)
{
    fm_needs total = fm_custody_needs(setup, member);
    total.task = fm_gossip_roll_bytes(setup->experiment);
    total.desk += total.task + setup->sharing.size * sizeof(double);
    return total;
}

static const char *const events[] = {"showed", "mixed", NULL};

const fm_node_half fm_gossip_node = {fm_custody_create_desk, fm_custody_destroy_desk, perform,
                                     .needs = needs, .events = events};
