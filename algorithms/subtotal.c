#include "algorithms/subtotal.h"

#include "algorithms/extras.h"

#include <string.h>

typedef struct subtotal {
    const fm_setup *setup;
    const float *global;
    fm_mean *memes;
    fm_extras extras;
    fm_packer packer;
} subtotal;

FM_DEFINE_CLEANUP(subtotal, fm_subtotal_destroy)

fm_status fm_subtotal_create(void **self, const fm_setup *setup, fm_error *error)
{
    FM_OWNED(subtotal) *s = NULL;
    FM_TRY(FM_NEW(s, 1, error));
    s->setup = setup;
    FM_TRY(fm_mean_create(&s->memes, &setup->sharing, &setup->kernels, NULL, error));
    FM_TRY(fm_extras_open(&s->extras, (fm_aggregator_context){.setup = setup}, error));
    FM_TRY(fm_packer_open(&s->packer, setup, error));

    *self = FM_MOVE(s);
    return FM_OK;
}

void fm_subtotal_destroy(void *self)
{
    subtotal *s = self;
    if (!s)
        return;

    fm_mean_destroy(s->memes);
    fm_extras_cleanup(&s->extras);
    fm_packer_cleanup(&s->packer);
    fm_free(s);
}

fm_status fm_subtotal_start(void *self, fm_bytes terms, fm_bytes task, fm_error *error)
{
    subtotal *s = self;
    fm_subtotal_terms given;
    FM_ASSERT(terms.size == sizeof given && task.size >= fm_sharing_bytes(&s->setup->sharing));
    memcpy(&given, terms.data, sizeof given);

    s->global = task.data;
    fm_mean_start(s->memes, s->global, given.bounds.largest, given.bounds.total);
    return fm_extras_start(&s->extras, &(fm_round){.member_count = given.members}, error);
}

void fm_subtotal_add(void *self, fm_member from, fm_bytes *payload)
{
    subtotal *s = self;
    const fm_setup *setup = s->setup;

    /* The aggregator will find the same fault, and is the one to record it. */
    fm_rejection unsaid = {0};
    fm_update update;
    double factor;
    if (from.rows == 0 || payload->size != fm_update_bytes(setup) ||
        !fm_update_unpack(&update, &s->packer, setup, s->global, *payload) ||
        !fm_mean_admits(s->memes, &unsaid, update.meme) ||
        !fm_extras_admit(&factor, &s->extras, &unsaid, &update))
        return;

    fm_mean_add(s->memes, update.meme, fm_merge_weight(setup->experiment, from),
                factor * fm_merge_clipping(setup, update.meme, s->global));
    if (s->extras.reports)
        fm_mean_add(s->extras.reports, update.report, 1, 1);
    payload->size = setup->experiment->plan.numbers * sizeof *update.numbers;
}

static void append_sums(fm_buffer *sum, const fm_mean *mean)
{
    const fm_bytes sums = fm_mean_sums(mean);
    fm_buffer_append(sum, sums.data, sums.size);
}

void fm_subtotal_take(void *self, fm_buffer *sum)
{
    const subtotal *s = self;
    append_sums(sum, s->memes);
    if (s->extras.reports)
        append_sums(sum, s->extras.reports);
}
