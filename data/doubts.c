#include "data/doubts.h"

#include "base/file.h"
#include "data/format.h"
#include "data/layout.h"

static void warn_of_test_sites(fm_buffer *warnings, const fm_classes *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        const char *name = fm_classes_names(sites)[i].text;
        if (fm_is_named_as_test(name)) {
            fm_buffer_print(warnings,
                            "the site \"%s\" is trained on; to test on it, name it in "
                            "data.partition.test\n",
                            name);
            return;
        }
    }
}

static fm_status warn_of_unlearnt_classes(fm_buffer *warnings, const fm_data *data, fm_error *error)
{
    FM_OWNED_MEMORY bool *is_learnt = NULL;
    FM_TRY(FM_NEW(is_learnt, data->classes, error));
    for (size_t row = 0; row < data->train.rows; row++)
        is_learnt[data->train.labels[row]] = true;

    size_t count = 0;
    uint32_t example = 0;
    for (size_t row = 0; row < data->test.rows; row++)
        if (!is_learnt[data->test.labels[row]] && count++ == 0)
            example = data->test.labels[row];
    if (count > 0)
        fm_buffer_print(warnings, "no training row has the class of %s, such as \"%s\"\n",
                        fm_text_amount(count, "test row").text, data->class_names[example].text);
    return FM_OK;
}

fm_status fm_doubts_warn(fm_buffer *warnings, const fm_data *data, const fm_data_settings *settings,
                         fm_error *error)
{
    if (fm_data_is_on_nodes(settings))
        return FM_OK;

    const fm_excerpt test = {{.values = settings->test}, .test = true};
    if (settings->test && fm_file_size(settings->test) > 0 &&
        fm_file_same(settings->test, settings->source) && !fm_excerpt_is_second_part(&test))
        fm_buffer_print(warnings, "data.test is data.source, so the test rows are trained on\n");
    if (fm_data_is_by_file(settings))
        warn_of_test_sites(warnings, &data->groups);
    return data->regression ? FM_OK : warn_of_unlearnt_classes(warnings, data, error);
}
