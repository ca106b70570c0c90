#include "algorithms/update.h"

#include "algorithms/codec.h"

#include <string.h>

/* One float for each shared parameter, without padding. */
static const char UNSENT[] = "unsent";

void fm_packer_cleanup(fm_packer *packer)
{
    fm_buffer_cleanup(&packer->change);
    fm_buffer_cleanup(&packer->output);
}

static size_t number_bytes(const fm_setup *setup)
{
    return setup->experiment->plan.numbers * sizeof(double);
}

static size_t report_bytes(const fm_setup *setup)
{
    return setup->experiment->plan.has_report ? fm_sharing_bytes(&setup->sharing) : 0;
}

static size_t meme_bytes(const fm_setup *setup)
{
    const fm_sharing *sharing = &setup->sharing;
    const fm_part codec = setup->experiment->codec;
    if (!fm_codec_of(codec)->encode)
        return fm_sharing_bytes(sharing);
    return sharing->statistics * sizeof(float) +
           fm_codec_of(codec)->bytes(codec.settings, sharing->parameters);
}

size_t fm_update_bytes(const fm_setup *setup)
{
    return number_bytes(setup) + report_bytes(setup) + meme_bytes(setup);
}

static fm_status encode(float *out, fm_packer *packer, const float *meme, fm_sender sender,
                        fm_error *error)
{
    const fm_sharing *sharing = &sender.setup->sharing;
    const fm_part codec = sender.setup->experiment->codec;

    float *change;
    const size_t bytes = sharing->parameters * sizeof *change;
    if (fm_codec_of(codec)->feeds_back) {
        FM_TRY(fm_state_floats(&change, sender.state, UNSENT, sharing->parameters, error));
    } else {
        FM_TRY(fm_buffer_zero(&packer->change, bytes, error));
        change = packer->change.data;
    }

    float *next = change;
    for (const fm_span *span = sharing->spans; span < sharing->spans + sharing->span_count; span++)
        for (size_t i = span->offset; i < span->offset + span->count; i++)
            if (span->tensor->statistic)
                *out++ = meme[i];
            else
                *next++ += meme[i] - sender.global[i];

    fm_codec_of(codec)->encode(codec.settings, out, change, sharing->parameters, sender.random);
    return FM_OK;
}

fm_status fm_update_pack(fm_bytes *payload, fm_packer *packer, const fm_update *update,
                         fm_sender sender, fm_error *error)
{
    const fm_setup *setup = sender.setup;
    const bool encodes = fm_codec_of(setup->experiment->codec)->encode != NULL;
    const size_t before = number_bytes(setup) + report_bytes(setup);
    if (before == 0 && !encodes) {
        *payload = (fm_bytes){update->meme, meme_bytes(setup)};
        return FM_OK;
    }

    FM_TRY(fm_buffer_resize(&packer->output, fm_update_bytes(setup), error));
    *payload = fm_buffer_bytes(&packer->output);

    float *out = packer->output.data;
    memcpy(out, update->numbers, number_bytes(setup));
    if (setup->experiment->plan.has_report)
        memcpy(out + number_bytes(setup) / sizeof *out, update->report, report_bytes(setup));

    out += before / sizeof *out;
    if (encodes)
        return encode(out, packer, update->meme, sender, error);
    memcpy(out, update->meme, meme_bytes(setup));
    return FM_OK;
}

void fm_update_forget(fm_state *state)
{
    const size_t size = fm_state_read(state, UNSENT).size;
    if (size > 0)
        memset(fm_state_edit(state, UNSENT)->data, 0, size);
}

fm_status fm_packer_open(fm_packer *packer, const fm_setup *setup, fm_error *error)
{
    if (!fm_codec_of(setup->experiment->codec)->decode)
        return FM_OK;

    FM_TRY(fm_buffer_resize(&packer->change, setup->sharing.parameters * sizeof(float), error));
    return fm_buffer_zero(&packer->output, fm_sharing_bytes(&setup->sharing), error);
}

static bool decode(fm_packer *packer, const fm_setup *setup, const float *global, const float *in)
{
    const fm_sharing *sharing = &setup->sharing;
    const fm_part codec = setup->experiment->codec;
    if (!fm_codec_of(codec)->decode(codec.settings, packer->change.data, in + sharing->statistics,
                                    sharing->parameters))
        return false;

    const float *change = packer->change.data;
    float *meme = packer->output.data;
    for (const fm_span *span = sharing->spans; span < sharing->spans + sharing->span_count; span++)
        for (size_t i = span->offset; i < span->offset + span->count; i++)
            meme[i] = span->tensor->statistic ? *in++ : global[i] + *change++;
    return true;
}

bool fm_update_unpack(fm_update *update, fm_packer *packer, const fm_setup *setup,
                      const float *global, fm_bytes payload)
{
    FM_ASSERT(payload.size == fm_update_bytes(setup));
    *update = (fm_update){0};
    memcpy(update->numbers, payload.data, number_bytes(setup));
    update->report = (const float *)payload.data + number_bytes(setup) / sizeof(float);
    update->meme = update->report + report_bytes(setup) / sizeof(float);
    if (!fm_codec_of(setup->experiment->codec)->decode)
        return true;

    const float *encoded = update->meme;
    update->meme = packer->output.data;
    return decode(packer, setup, global, encoded);
}
