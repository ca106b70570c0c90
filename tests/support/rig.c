#include "tests/support/rig.h"

#include "node/node.h"

#include <string.h>

static const char EXPERIMENT[] = "small.json";

int rig_enter(void **state)
{
    if (sandbox_enter(state) != 0)
        return -1;

    write_quarters("quarters", 96, 40);
    write_text(EXPERIMENT,
               "{\"nodes\": 4, \"rounds\": 3, \"model\": \"linear\", \"train\": {\"batch\": 8},\n"
               " \"lr\": {\"base\": 0.05}, \"data\": {\"source\": \"./quarters\",\n"
               " \"partition\": \"sequential\", \"holdout\": 0.25,\n"
               " \"normalize\": {\"mean\": 0.5, \"std\": 0.25}}}\n");
    return 0;
}

fm_list split_words(word_list *words, const char *text)
{
    require(strlen(text) < sizeof words->text);
    *words = (word_list){0};
    memcpy(words->text, text, strlen(text) + 1);
    for (char *quote = words->text; (quote = strchr(quote, '\''));)
        *quote = '"';

    char *rest = words->text;
    for (char *word; (word = strsep(&rest, " "));) {
        require(words->count + 1 < FM_COUNT(words->items));
        if (*word)
            words->items[words->count++] = word;
    }
    return (fm_list){words->count, words->items};
}

fm_status load_experiment(fm_experiment **out, const char *settings)
{
    word_list words;
    return fm_experiment_load(out, EXPERIMENT, split_words(&words, settings), &check_error);
}

static size_t training_rows(const void *r, size_t node)
{
    return fm_partition_size(((const rig *)r)->partition, node).train;
}

static bool is_present(const void *r, size_t node, double now)
{
    (void)now;
    return !((const rig *)r)->away[node];
}

void rig_start_aggregator(rig *r)
{
    const fm_roster roster = {r, training_rows, .is_present = r->has_strangers ? is_present : NULL};
    const fm_aggregator_context context = {r->setup, &r->states[0], &r->data->test, r->pool,
                                           .is_deployed = r->is_deployed};
    fm_aggregator_destroy(FM_MOVE(r->aggregator));
    assert_ok(fm_aggregator_create(&r->aggregator, RIG_RUN, roster, context, &check_error));
}

void rig_open_with(rig *r, const char *settings, const fm_algorithm *algorithm)
{
    fm_error *error = &check_error;
    assert_ok(load_experiment(&r->experiment, settings));
    fm_experiment *experiment = r->experiment;
    require(fm_experiment_parties(experiment) <= RIG_MOST_NODES);
    if (algorithm) {
        experiment->algorithm = (fm_part){.kind = &algorithm->kind};
        experiment->plan = (fm_plan){0};
    }

    fm_kernels kernels;
    assert_ok(fm_kernels_choose(&kernels, error));
    assert_ok(fm_data_load(&r->data, &experiment->data, error));
    assert_ok(fm_partition_create(&r->partition, r->data, &experiment->data, experiment->nodes,
                                  experiment->seed, error));
    assert_ok(fm_setup_create(&r->setup, experiment, fm_schema_of(r->data), kernels, error));
    assert_ok(fm_pool_create(&r->pool, 1, error));

    rig_start_aggregator(r);
    assert_ok(fm_halves_of(experiment)->node->create_desk(&r->desk, error));
}

void rig_open(rig *r, const char *settings)
{
    rig_open_with(r, settings, NULL);
}

void rig_cleanup(rig *r)
{
    if (r->desk)
        fm_halves_of(r->experiment)->node->destroy_desk(r->desk);
    fm_aggregator_destroy(r->aggregator);
    for (size_t node = 0; node < FM_COUNT(r->states); node++)
        fm_state_cleanup(&r->states[node]);

    fm_buffer_cleanup(&r->rows);
    fm_pool_destroy(r->pool);
    fm_setup_destroy(r->setup);
    fm_partition_destroy(r->partition);
    fm_data_destroy(r->data);
    fm_experiment_destroy(r->experiment);
}

const fm_round_report *rig_wait(rig *r, double seconds)
{
    const fm_round_report *report;
    assert_ok(fm_aggregator_advance(&report, r->aggregator, seconds, &check_error));
    return report;
}

const fm_round_report *rig_advance(rig *r)
{
    return rig_wait(r, 0);
}

fm_message rig_take(rig *r, size_t node)
{
    fm_message task;
    require(fm_aggregator_take_task(&task, r->aggregator, (fm_node_range){node, 1}));
    return task;
}

fm_status rig_step(fm_message *update, rig *r, const fm_message *task)
{
    fm_node node = {
        r->setup,        task->to,         .test = &r->data->test, .state = &r->states[task->to],
        .desk = r->desk, .stop = &r->stop, .pool = r->node_pool,   .post = r->post};
    if (!fm_experiment_is_shard(r->experiment, node.number))
        assert_ok(
            fm_partition_share(&node.share, &r->rows, r->partition, node.number, &check_error));
    return fm_node_step(update, &node, task, &check_error);
}

fm_message rig_perform(rig *r, fm_message task)
{
    fm_message update;
    assert_ok(rig_step(&update, r, &task));
    return update;
}

void rig_deliver(rig *r, fm_message update)
{
    assert_ok(fm_aggregator_receive(r->aggregator, &update, &check_error));
}

fm_message rig_update_of(rig *r, size_t node, float value)
{
    static float weights[256 + 16];
    for (size_t i = 0; i < FM_COUNT(weights); i++)
        weights[i] = value;

    fm_message update = rig_perform(r, rig_take(r, node));
    update.payload = (fm_bytes){weights, sizeof weights};
    return update;
}

double rig_first_weight(const rig *r)
{
    return *(const float *)fm_state_read(&r->states[0], FM_STATE_MODEL).data;
}

size_t rig_serve(rig *r, fm_node_range served)
{
    size_t count = 0;
    for (fm_message task; fm_aggregator_take_task(&task, r->aggregator, served); count++)
        rig_deliver(r, rig_perform(r, task));
    return count;
}

const fm_round_report *rig_finish_round(rig *r)
{
    const fm_round_report *report;
    while (!(report = rig_advance(r)))
        require(rig_serve(r, (fm_node_range){1, fm_experiment_parties(r->experiment)}) > 0);
    return report;
}

fm_digest rig_hash(rig *r)
{
    fm_digest digest;
    assert_ok(fm_aggregator_hash(&digest, r->aggregator, &check_error));
    return digest;
}

fm_status simulate_with(fm_sim_options options, const char *settings)
{
    word_list words;
    options.run.experiment = options.run.resume ? NULL : EXPERIMENT;
    options.run.assignments = split_words(&words, settings);
    options.run.db = "runs.db";
    options.run.threads = fm_max(options.run.threads, 1);
    options.checkpoint_interval = -1;

    FM_OWNED(fm_sim) *sim = NULL;
    double seconds;
    FM_TRY(fm_sim_create(&sim, &options, &check_error));
    return fm_sim_run(&seconds, sim, (fm_watcher){0}, &check_error);
}

void simulate(const char *settings)
{
    assert_ok(simulate_with((fm_sim_options){0}, settings));
}
