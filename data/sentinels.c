#include "data/sentinels.h"

#include "data/decimal.h"

fm_status fm_sentinels_read(fm_sentinels *sentinels, const fm_data_settings *settings,
                            fm_error *error)
{
    const char *const *words = settings->missing.items;
    FM_TRY(FM_NEW(sentinels->numbers, settings->missing.count, error));
    for (size_t i = 0; i < settings->missing.count; i++)
        if (fm_decimal_parse(&sentinels->numbers[sentinels->count], &(fm_decimals){0}, words[i]))
            sentinels->count++;
    return FM_OK;
}

void fm_sentinels_cleanup(fm_sentinels *sentinels)
{
    fm_free(sentinels->numbers);
}

void fm_sentinels_screen_floats(const fm_sentinels *sentinels, float *values, size_t count)
{
    for (size_t i = 0; i < sentinels->count; i++) {
        const float sentinel = (float)sentinels->numbers[i];
        for (size_t at = 0; at < count; at++)
            values[at] = values[at] == sentinel ? NAN : values[at];
    }
}
