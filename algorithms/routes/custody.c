#include "algorithms/routes/custody.h"

#include "algorithms/asynchrony.h"
#include "algorithms/averaging.h"
#include "algorithms/codec.h"
#include "algorithms/faulty.h"
#include "algorithms/merge_rule.h"
#include "algorithms/server_optimizer.h"

enum {
    HEAD_BYTES = 16 /* of an update, before its complaints, at most */
};

void fm_custody_plan(fm_experiment *experiment)
{
    experiment->nodes_keep_memes = experiment->plan.has_meme;
}

/* The first key that is set and that needs an aggregator with a global model; or NULL. */
static const char *key_about_merging(const fm_experiment *experiment)
{
    if (!fm_merge_is_usual(experiment->merge))
        return "merge";
    if (fm_privacy_is_on(&experiment->privacy))
        return "privacy";
    if (fm_asynchrony_is_on(experiment))
        return "asynchrony";
    return fm_server_optimizer_is_plain(experiment->server_optimizer) ? NULL : "server_optimizer";
}

fm_status fm_custody_settle(fm_experiment *experiment, fm_error *error)
{
    const fm_algorithm *algorithm = fm_algorithm_of(experiment);
    const char *route = experiment->route.kind->name;

    if (!fm_plan_shares_memes(&experiment->plan))
        return FM_REFUSE(error, "route: under %s nodes have no memes to pass on; leave it out",
                         algorithm->kind.name);
    if (fm_algorithm_corrects_merges(experiment))
        return FM_REFUSE(error,
                         "route: %s has the aggregator correct each merge, and under %s that "
                         "merges nothing; choose another algorithm, such as fml or fedavg",
                         algorithm->kind.name, route);
    if (key_about_merging(experiment))
        return FM_REFUSE(error,
                         "%s is about how the aggregator merges memes, and under %s it merges "
                         "none; leave it out",
                         key_about_merging(experiment), route);
    if (fm_codec_of(experiment->codec)->encode)
        return FM_REFUSE(error,
                         "codec: it sends the change from a model that both ends have, and under "
                         "%s they have none in common; leave it out",
                         route);

    experiment->slots = 1;
    return FM_OK;
}

fm_status fm_custody_create_desk(void **out, fm_error *error)
{
    fm_custody_desk *desk;
    FM_TRY(FM_NEW(desk, 1, error));
    *out = desk;
    return fm_averaging_node.create_desk(&desk->inner, error);
}

void fm_custody_destroy_desk(void *self)
{
    fm_custody_desk *desk = self;
    if (!desk)
        return;

    fm_averaging_node.destroy_desk(desk->inner);
    fm_buffer_cleanup(&desk->meme);
    fm_buffer_cleanup(&desk->letter);
    fm_buffer_cleanup(&desk->sums);
    fm_buffer_cleanup(&desk->complaints);
    fm_buffer_cleanup(&desk->update);
    fm_free(desk);
}

/* The meme then lies in FM_STATE_MODEL, with its private part, and otherwise in FM_STATE_SHARED. */
static bool is_own_model(const fm_setup *setup)
{
    return setup->experiment->plan.local == FM_NO_LOCAL;
}

fm_needs fm_custody_needs(const fm_setup *setup, fm_member member)
{
    const size_t meme = fm_sharing_bytes(&setup->sharing);
    const bool is_counted = is_own_model(setup) && fm_plan_keeps_private(&setup->experiment->plan);

    fm_needs needs = fm_averaging_node.needs(setup, member);
    needs.letter = meme;
    needs.boxes = meme * setup->experiment->slots;
    needs.desk += meme + needs.letter;
    needs.state += is_counted ? 0 : meme;
    needs.update = fm_max(meme, HEAD_BYTES + FM_MOST_COMPLAINTS * FM_COMPLAINT_BYTES);
    return needs;
}

/* `weights` are those of a whole network. */
static fm_status take_from(fm_custody_desk *desk, const fm_setup *setup, const float *weights,
                           fm_error *error)
{
    FM_TRY(fm_buffer_resize(&desk->meme, fm_sharing_bytes(&setup->sharing), error));
    fm_sharing_gather(desk->meme.data, &setup->sharing, weights);
    return FM_OK;
}

fm_status fm_custody_take_first(fm_custody_desk *desk, const fm_work *work, fm_error *error)
{
    const fm_setup *setup = work->setup;
    if (setup->global.start)
        return take_from(desk, setup, setup->global.start, error);

    FM_TRY(fm_buffer_zero(&desk->sums, fm_network_bytes(setup->global.network), error));
    fm_setup_draw_global(desk->sums.data, setup);
    return take_from(desk, setup, desk->sums.data, error);
}

static bool has_meme(const fm_work *work)
{
    const char *part = is_own_model(work->setup) ? FM_STATE_MODEL : FM_STATE_SHARED;
    return fm_state_read(work->state, part).size > 0;
}

fm_status fm_custody_take_kept(fm_custody_desk *desk, const fm_work *work, fm_error *error)
{
    const fm_setup *setup = work->setup;
    if (is_own_model(setup)) {
        float *first;
        if (!has_meme(work))
            FM_TRY(fm_setup_open_model(&first, work->state, setup, work->node, error));
        FM_TRY(fm_state_expect(work->state, FM_STATE_MODEL, fm_network_bytes(setup->global.network),
                               error));
        return take_from(desk, setup, fm_state_read(work->state, FM_STATE_MODEL).data, error);
    }
    if (!has_meme(work))
        return fm_custody_take_first(desk, work, error);

    FM_TRY(fm_state_expect(work->state, FM_STATE_SHARED, fm_sharing_bytes(&setup->sharing), error));
    return fm_buffer_assign(&desk->meme, fm_state_read(work->state, FM_STATE_SHARED), error);
}

fm_status fm_custody_start_apart(fm_custody_desk *desk, const fm_work *work, fm_error *error)
{
    const fm_setup *setup = work->setup;
    if (has_meme(work) || (is_own_model(setup) && fm_setup_blueprint(setup, work->node)->start))
        return FM_OK;

    /* Round 0's stream is the local model's. */
    FM_TRY(fm_buffer_zero(&desk->sums, fm_network_bytes(setup->global.network), error));
    fm_network_initialize(desk->sums.data, setup->global.network,
                          fm_random_stream(setup->experiment->seed, FM_FOR_WEIGHTS, work->node, 1));
    FM_TRY(take_from(desk, setup, desk->sums.data, error));
    return fm_custody_keep(work, desk->meme.data, error);
}

fm_status fm_custody_keep(const fm_work *work, const float *meme, fm_error *error)
{
    const fm_setup *setup = work->setup;
    if (!is_own_model(setup))
        return fm_buffer_assign(fm_state_edit(work->state, FM_STATE_SHARED),
                                (fm_bytes){meme, fm_sharing_bytes(&setup->sharing)}, error);

    float *weights;
    FM_TRY(fm_setup_open_model(&weights, work->state, setup, work->node, error));
    fm_sharing_scatter(weights, &setup->sharing, meme);
    return FM_OK;
}

static fm_box box_of(size_t node)
{
    return (fm_box){.office = node, .writer = node};
}

fm_status fm_custody_train(fm_custody_desk *desk, fm_work *work, fm_error *error)
{
    const fm_bytes before = fm_buffer_bytes(&desk->meme);
    work->payload = before;
    FM_TRY(fm_averaging_node.perform(desk->inner, work, error));

    /* A node without rows has no update, and nor has one whose training failed. */
    const fm_bytes after = work->update.size > 0 ? work->update : before;
    const fm_complaint finding = fm_complaint_about(work->setup, work->node, after, before.data);
    const fm_bytes kept = finding.flaw == FM_SOUND ? after : before;
    work->update = (fm_bytes){0};

    /* One that is made to misbehave does not own up. */
    const bool hides =
        fm_work_is_faulty(work) && fm_faulty_spoils_memes(work->setup->experiment->faulty);
    if (finding.flaw != FM_SOUND && !hides)
        fm_complaint_explain(&work->fault, work->setup, finding);

    FM_TRY(fm_custody_keep(work, kept.data, error));
    return fm_work_send(work, box_of(work->node), (fm_letter){work->round, hides ? after : kept},
                        FM_BEFORE_RETURNING, error);
}

fm_status fm_custody_fetch(fm_complaint *finding, fm_custody_desk *desk, fm_work *work, size_t node,
                           size_t round, const float *base, fm_error *error)
{
    fm_letter letter;
    FM_TRY(fm_work_fetch(&letter, &desk->letter, work, box_of(node), round, error));
    *finding = letter.stamp < round ? (fm_complaint){node, .flaw = FM_ABSENT}
                                    : fm_complaint_about(work->setup, node, letter.contents, base);
    return FM_OK;
}

fm_status fm_custody_answer(fm_custody_desk *desk, fm_work *work, fm_error *error)
{
    FM_ASSERT(desk->update.size <= HEAD_BYTES);
    FM_TRY(fm_buffer_check(&desk->complaints, error));
    fm_buffer_append(&desk->update, desk->complaints.data, desk->complaints.size);
    work->update = fm_buffer_bytes(&desk->update);
    return fm_buffer_check(&desk->update, error);
}

fm_status fm_custody_judge(fm_custody_desk *desk, fm_work *work, fm_error *error)
{
    if (is_own_model(work->setup)) {
        FM_TRY(fm_custody_take_kept(desk, work, error));
        work->payload = fm_buffer_bytes(&desk->meme);
    }
    return fm_averaging_node.perform(desk->inner, work, error);
}
