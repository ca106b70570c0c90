#include "data/sites.h"

#include "data/rows.h"

fm_status fm_sites_mark(bool *marks, const fm_data *data, const char *name, fm_error *error)
{
    uint32_t number;
    if (!fm_classes_find(&number, &data->groups, name)) {
        fm_guess guess = {.given = name};
        for (size_t i = 0; i < data->groups.count; i++)
            fm_guess_offer(&guess, fm_classes_names(&data->groups)[i].text);
        return FM_REFUSE_UNKNOWN(error, &guess, "site");
    }

    bool has_rows = false;
    for (size_t row = 0; row < data->train.rows; row++)
        if (data->train.groups[row] == number)
            marks[row] = has_rows = true;
    return has_rows ? FM_OK
                    : FM_REFUSE(error, "the site \"%s\" has no training rows; name another", name);
}

fm_status fm_sites_narrow(fm_data *data, const fm_data_settings *settings, fm_error *error)
{
    const fm_grouping *grouping = fm_partition_grouping(settings);
    if (!grouping || grouping->only.count == 0)
        return FM_OK;
    if (fm_data_is_on_nodes(settings))
        return FM_REFUSE(error, "data.partition.only: with the source \"nodes\", the sites are "
                                "those that join; leave it out");

    const char *const *names = grouping->only.items;
    FM_OWNED_MEMORY bool *stays = NULL;
    FM_TRY(FM_NEW(stays, data->train.rows, error));
    for (size_t i = 0; i < grouping->only.count; i++)
        FM_TRY_IN(fm_sites_mark(stays, data, names[i], error), error, "data.partition.only");

    fm_dataset_keep(&data->train, stays);
    return FM_OK;
}
