#include "algorithms/routes/servers/turnout.h"

#include "algorithms/asynchrony.h"
#include "algorithms/course.h"
#include "algorithms/routes/servers/layout.h"

#include <stdlib.h>

typedef struct veto {
    size_t shard;
    fm_rejection why;
} veto;

void fm_turnout_cleanup(fm_turnout *turnout)
{
    fm_buffer_cleanup(&turnout->pushes);
    fm_buffer_cleanup(&turnout->vetoes);
}

fm_list fm_turnout_pushes(const fm_turnout *turnout)
{
    return (fm_list){turnout->pushes.size / sizeof(fm_push), turnout->pushes.data};
}

fm_status fm_turnout_open(fm_turnout *turnout, const fm_round *round, fm_error *error)
{
    fm_buffer_clear(&turnout->vetoes);
    FM_TRY(fm_buffer_resize(&turnout->pushes, round->member_count * sizeof(fm_push), error));
    for (size_t i = 0; i < round->member_count; i++)
        ((fm_push *)turnout->pushes.data)[i] = (fm_push){.member = round->members[i]};
    return FM_OK;
}

/* NULL for a node that is no member. */
static fm_push *push_of(const fm_turnout *turnout, size_t node)
{
    const fm_list pushes = fm_turnout_pushes(turnout);
    return bsearch(&(fm_member){.node = node}, pushes.items, pushes.count, sizeof(fm_push),
                   fm_member_compare);
}

void fm_turnout_add(fm_turnout *turnout, fm_rejection *rejection, fm_answer answer, size_t round)
{
    const fm_member from = answer.from;
    const size_t most = fm_course_steps(fm_setup_training(turnout->setup, from.node), from.rows) +
                        turnout->setup->experiment->plan.head_epochs * from.rows;
    const size_t steps = fm_get_u32(&(fm_reader){.rest = answer.payload});

    if (answer.payload.size != FM_WORKER_PAYLOAD_BYTES)
        fm_reject(rejection, "", "misshapen: %zu bytes, not %d", answer.payload.size,
                  FM_WORKER_PAYLOAD_BYTES);
    else if (steps > most)
        fm_reject(rejection, "", "out of range: %zu steps, in a task of at most %zu", steps, most);
    else if (from.rows > 0)
        *push_of(turnout, from.node) = (fm_push){
            from, round - answer.staleness, fm_get_u32(&(fm_reader){.rest = answer.task}), steps};
}

void fm_turnout_clear(fm_turnout *turnout)
{
    const fm_list pushes = fm_turnout_pushes(turnout);
    for (size_t i = 0; i < pushes.count; i++)
        ((fm_push *)pushes.items)[i].round = 0;
}

void fm_turnout_hear(fm_turnout *turnout, fm_reader *reader, size_t shard)
{
    while (reader->rest.size > 0 && !reader->failed) {
        veto v = {.shard = shard};
        fm_get_veto(reader, &v.why);
        const fm_push *push = turnout->pushes.size > 0 ? push_of(turnout, v.why.node) : NULL;
        reader->failed |= !push || push->round == 0;
        if (!reader->failed)
            fm_buffer_append(&turnout->vetoes, &v, sizeof v);
    }
}

static int by_node_and_shard(const void *a, const void *b)
{
    const veto *left = a;
    const veto *right = b;
    return left->why.node != right->why.node ? fm_compare(left->why.node, right->why.node)
                                             : fm_compare(left->shard, right->shard);
}

/* An asynchronous round is short of nothing: the next push makes the next. */
static fm_status check_quorum(fm_turnout *turnout, const fm_round *round, size_t before,
                              fm_error *error)
{
    const fm_experiment *experiment = turnout->setup->experiment;
    const size_t quorum = fm_min(experiment->attendance.quorum, before);
    const size_t left = round->report->participants;
    if (fm_asynchrony_is_on(experiment) || left >= quorum)
        return FM_OK;

    const fm_rejection *first = &((const veto *)turnout->vetoes.data)->why;
    if (experiment->attendance.if_short == FM_STOP_RUN)
        return FM_FAIL(error,
                       "round %zu: the shards are left with %s, for a quorum of %zu (node %zu: "
                       "%s); change attendance.quorum or attendance.if_short",
                       round->number, fm_text_amount(left, "update").text, quorum, first->node,
                       first->reason);

    fm_turnout_clear(turnout);
    round->report->participants = 0;
    return FM_OK;
}

fm_status fm_turnout_strike(bool *merges_again, fm_turnout *turnout, const fm_round *round,
                            fm_error *error)
{
    veto *vetoes = turnout->vetoes.data;
    const size_t count = turnout->vetoes.size / sizeof *vetoes;
    const size_t before = round->report->participants;
    FM_TRY(fm_buffer_check(&turnout->vetoes, error));

    /* A push to a replica goes to no other shard, and so is left out everywhere already. */
    *merges_again = count > 0 && !fm_layout_of(turnout->setup)->replica;
    if (count == 0)
        return FM_OK;

    qsort(vetoes, count, sizeof *vetoes, by_node_and_shard);
    for (size_t i = 0; i < count; i++) {
        fm_push *push = push_of(turnout, vetoes[i].why.node);
        if (push->round > 0) {
            push->round = 0;
            round->report->participants--;
            fm_buffer_append(round->rejections, &vetoes[i].why, sizeof vetoes[i].why);
        }
    }

    FM_TRY(check_quorum(turnout, round, before, error));
    fm_buffer_clear(&turnout->vetoes);
    return FM_OK;
}

size_t fm_turnout_steps(const fm_turnout *turnout)
{
    const fm_list list = fm_turnout_pushes(turnout);
    const fm_push *pushes = list.items;

    size_t steps = 0;
    for (size_t i = 0; i < list.count; i++)
        steps += pushes[i].round > 0 ? pushes[i].steps : 0;
    return steps;
}
