#include "algorithms/boost/boost.h"

#include "algorithms/goal.h"

static const char *const learners[] = {"data", "voting", "feature", NULL};

static const fm_option options[] = {
    {FM_OPTION(fm_boost, learner, choice), .choices = learners, .fallback = "\"data\"",
     .help = "whether nodes send all histograms, vote on which to send, or each have all rows and "
             "search some of the columns"},
    {FM_OPTION(fm_boost, top_k, count), .fallback = "20", .min = 1, .max = 1e6,
     .help = "under `voting`, the columns that a node votes for; twice as many win"},
    {0},
};

static void plan(fm_plan *plan, const void *settings)
{
    (void)settings;
    *plan = (fm_plan){.has_meme = true};
}

static const fm_halves halves = {&fm_boost_aggregator, &fm_boost_node};

const fm_algorithm fm_algorithm_boost = {
    .kind = {"boost",
             "Grows the [trees](#trees) of the model `gbdt` from sums over all nodes' rows. A "
             "round is an iteration.",
             options, .settings_size = sizeof(fm_boost)},
    .plan = plan,
    FM_OWN_HALVES(halves),
};

fm_status fm_boost_fit(fm_setup *setup, fm_error *error)
{
    setup->goal = fm_schema_goal(setup->schema);
    if (setup->goal != FM_GOAL_BINARY && fm_boosting_of(setup->experiment)->scale_pos_weight != 1)
        return FM_REFUSE(error, "model.scale_pos_weight: that is for two classes; weigh rows with "
                                "data.weight");

    if (setup->schema.values > FM_MOST_BOOSTED_COLUMNS)
        return FM_REFUSE(error, "model: trees take rows of up to %s values, and these have %s",
                         fm_text_count(FM_MOST_BOOSTED_COLUMNS).text,
                         fm_text_count(setup->schema.values).text);
    return FM_OK;
}

fm_grove_head fm_boost_head(const fm_setup *setup)
{
    return (fm_grove_head){(uint32_t)setup->schema.values,
                           setup->goal == FM_GOAL_MULTICLASS ? (uint32_t)setup->schema.classes : 1};
}

fm_inputs fm_boost_inputs(fm_rows rows)
{
    const fm_dataset *dataset = rows.dataset;
    return (fm_inputs){dataset->values, dataset->encoding == FM_PIXELS,
                       fm_shape_size(dataset->shape), rows.indices, rows.count};
}

void fm_boost_warn(fm_buffer *warnings, const fm_experiment *experiment, const fm_columns *columns)
{
    const size_t most = fm_boosting_of(experiment)->max_bin - 1;
    for (size_t i = 0; i < columns->count; i++) {
        const fm_table_column *column = fm_columns_at(columns, i);
        if (column->categories && column->categories->count > most)
            fm_buffer_print(warnings,
                            "the column \"%s\" has %zu categories, and by model.max_bin all but "
                            "the commonest %zu count as missing\n",
                            column->name.text, column->categories->count, most);
    }
}
