/*
 * What passes within a run, and what it saves. A tiny run is played by hand, and one thing on its
 * way is replaced: a task, an update, a letter, or a part of a checkpoint. It then goes on, to its
 * end or its first error.
 *
 *     u8 which run, u8 which of its things, and the bytes in that one's place
 */
#include "models/trees/forest_grove.h"
#include "node/node.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/orchard.h"

#include <string.h>

#define NETS                                                                             \
    "nodes=2 rounds=2 lr.base=0.1 data={'source':'./dots','holdout':0.25} model=linear " \
    "train.batch=4 "
#define DEEP "model={'layers':['flatten',{'kind':'dense','out':2},'batchnorm','dense']} "
#define STALE "nodes=3 rounds=3 algorithm=fedavg asynchrony={'kind':'fedbuff','buffer':1} "
#define TREES                                                                                      \
    "nodes=2 rounds=2 data.limit=63 data.test_limit=9 data.holdout=0.2 data.partition=iid "        \
    "model={'kind':'gbdt','num_leaves':3,'max_bin':8,'min_data_in_leaf':2,'min_data_per_group':2}" \
    " "

/* Findings go by the place in this list, so add to its end. */
static const char *const plays[] = {
    NETS DEEP "algorithm={'kind':'fml','head':1} codec=int8 finetune.epochs=1",
    NETS "algorithm=scaffold codec={'kind':'topk','share':0.3} server_optimizer=adam",
    NETS "algorithm=fednova codec=fp16 lr.decay=plateau eval.patience=3",
    NETS "algorithm=ditto merge=median nodes=3",
    NETS "algorithm=fedavg privacy={'clip':1,'noise':1}",
    NETS STALE,
    NETS "algorithm=fml route=gossip nodes=3",
    NETS "algorithm=fedavg route=relay",
    NETS "algorithm=fedavg route={'kind':'servers','shards':2}",
    NETS STALE "asynchrony.staleness=constant route={'kind':'hogwild','groups':2}",
    TREES TWO_CLASSES,
    TREES MASSES "algorithm={'learner':'voting','top_k':1} model.bagging_fraction=0.8 "
                 "model.bagging_freq=1",
    TREES "rounds=1 algorithm.learner=feature",
    TREES GRADES,
    NETS "algorithm=fedavg privacy={'clip':1,'noise':1} name=deployed",
};

enum {
    MOST_PARTIES = 8,
    MOST_SLOTS = 8,
    MOST_TURNS = 200,
    MOST_SEEDS = 60, /* of one run */
};

typedef struct mailbox {
    size_t stamp;
    fm_buffer contents;
} mailbox;

typedef struct stage {
    size_t play;
    bool of_checkpoints;
    bool sows;
    size_t things; /* that have passed */
    size_t chosen;
    fm_bytes replacement;
    bool fits; /* it has the size of what it replaces */
    mailbox boxes[MOST_PARTIES + 1][MOST_PARTIES + 1][MOST_SLOTS];
} stage;

static rig rigs[FM_COUNT(plays)];

/* All seeds of a run cover the same code, and libFuzzer would keep only one. It counts these too.
 */
static uint8_t places[16][64]
    __attribute__((used, aligned(8), section("__libfuzzer_extra_counters")));

static fm_bytes pass(stage *s, fm_bytes thing)
{
    if (s->sows && s->things < MOST_SEEDS) {
        seed_bytes((fm_bytes){(const uint8_t[]){(uint8_t)s->play, (uint8_t)s->things}, 2});
        seed_bytes(thing);
        sow();
    }
    if (s->things++ != s->chosen)
        return thing;

    s->fits = s->replacement.size == thing.size;
    return s->replacement;
}

/* The fields that say which task it is of are checked before it gets here, and so stay. */
static fm_status pass_message(fm_message *message, stage *s)
{
    if (s->of_checkpoints)
        return FM_OK;

    FM_OWNED(fm_buffer) wire = {0};
    assert_ok(fm_message_append(&wire, message, &check_error));
    const fm_bytes passed = pass(s, fm_buffer_bytes(&wire));
    if (passed.data == wire.data)
        return FM_OK;

    const fm_message honest = *message;
    FM_TRY(fm_message_decode(message, passed, &check_error));
    message->type = honest.type;
    message->from = honest.from;
    message->to = honest.to;
    if (honest.type == FM_MESSAGE_UPDATE)
        message->key = honest.key;
    return FM_OK;
}

static mailbox *find_box(stage *s, fm_box box)
{
    const fm_experiment *experiment = rigs[s->play].experiment;
    const fm_node_range parties = {1, fm_experiment_parties(experiment)};
    require(parties.count <= MOST_PARTIES && experiment->slots <= MOST_SLOTS);
    require(fm_node_range_has(parties, box.office) && fm_node_range_has(parties, box.writer));
    require(box.slot < experiment->slots);
    return &s->boxes[box.office][box.writer][box.slot];
}

static fm_status send_letter(void *context, fm_box to, fm_letter letter, fm_delivery delivery,
                             fm_error *error)
{
    (void)delivery;
    stage *s = context;
    mailbox *box = find_box(s, to);
    box->stamp = letter.stamp;
    return fm_buffer_assign(&box->contents,
                            s->of_checkpoints ? letter.contents : pass(s, letter.contents), error);
}

static fm_status fetch_letter(void *context, fm_letter *letter, fm_buffer *room, fm_box from,
                              size_t least, fm_error *error)
{
    (void)least;
    const mailbox *box = find_box(context, from);
    FM_TRY(fm_buffer_assign(room, fm_buffer_bytes(&box->contents), error));
    *letter = (fm_letter){box->stamp, fm_buffer_bytes(room)};
    return FM_OK;
}

/* As if it were saved and loaded. */
static void pass_state(fm_state *state, stage *s)
{
    fm_state loaded = {0};
    for (size_t i = 0; i < state->count; i++) {
        const fm_state_part *part = &state->parts[i];
        assert_ok(fm_buffer_assign(fm_state_edit(&loaded, part->name),
                                   pass(s, fm_buffer_bytes(&part->contents)), &check_error));
    }
    fm_state_cleanup(state);
    *state = loaded;
}

static size_t training_rows(const void *r, size_t node)
{
    return fm_partition_size(((const rig *)r)->partition, node).train;
}

static fm_status start(rig *r)
{
    const fm_halves *halves = fm_halves_of(r->experiment);
    halves->node->destroy_desk(FM_MOVE(r->desk));
    assert_ok(halves->node->create_desk(&r->desk, &check_error));

    const fm_aggregator_context context = {r->setup, &r->states[0], &r->data->test, r->pool,
                                           .is_deployed =
                                               strcmp(r->experiment->name, "deployed") == 0};
    return fm_aggregator_create(&r->aggregator, RIG_RUN, (fm_roster){r, .rows = training_rows},
                                context, &check_error);
}

static void export_grove(const rig *r)
{
    fm_grove grove;
    FM_OWNED(fm_forest) forest = {0};
    if (went_well(
            fm_grove_open(&grove, fm_state_read(&r->states[0], FM_STATE_MODEL), &check_error)))
        went_well(fm_forest_from_grove(&forest, &grove, r->setup->goal, 1, &check_error));
}

static fm_status resume(rig *r, stage *s)
{
    FM_TRY(fm_aggregator_save(r->aggregator, &check_error));
    fm_state annexes[MOST_PARTIES] = {0};
    const fm_list saved = fm_aggregator_annexes(r->aggregator);
    require(saved.count <= MOST_PARTIES);
    for (size_t i = 0; i < saved.count; i++) {
        annexes[i] = ((fm_state *)saved.items)[i];
        ((fm_state *)saved.items)[i] = (fm_state){0};
        pass_state(&annexes[i], s);
    }

    fm_aggregator_destroy(FM_MOVE(r->aggregator));
    for (size_t party = 0; party <= MOST_PARTIES; party++)
        pass_state(&r->states[party], s);
    if (fm_experiment_has_trees(r->experiment))
        export_grove(r);

    const fm_status status = start(r);
    const fm_list wanted = status == FM_OK ? fm_aggregator_annexes(r->aggregator) : (fm_list){0};
    for (size_t i = 0; i < saved.count; i++) {
        if (i < wanted.count)
            ((fm_state *)wanted.items)[i] = annexes[i];
        else
            fm_state_cleanup(&annexes[i]);
    }
    return status;
}

static fm_status serve(rig *r, stage *s, fm_message task)
{
    fm_message update;
    FM_TRY(pass_message(&task, s));
    FM_TRY(rig_step(&update, r, &task));
    FM_TRY(pass_message(&update, s));
    return fm_aggregator_receive(r->aggregator, &update, &check_error);
}

static bool has_ended(const rig *r)
{
    return fm_aggregator_finished_rounds(r->aggregator) >= r->experiment->rounds ||
           fm_aggregator_is_out_of_patience(r->aggregator);
}

static fm_status take_turns(rig *r, stage *s)
{
    const fm_node_range all = {1, fm_experiment_parties(r->experiment)};
    FM_TRY(start(r));
    for (size_t turn = 0; !has_ended(r); turn++) {
        if (turn == MOST_TURNS)
            return FM_FAIL(&check_error, "it waits for an update that was spoilt");

        const fm_round_report *report;
        fm_message task;
        FM_TRY(fm_aggregator_advance(&report, r->aggregator, 0, &check_error));
        const bool may_save = report || fm_aggregator_is_sealing(r->aggregator);
        if (may_save && s->of_checkpoints)
            FM_TRY(resume(r, s));
        if (!may_save && fm_aggregator_take_task(&task, r->aggregator, all))
            FM_TRY(serve(r, s, task));
    }
    return FM_OK;
}

static void clear(rig *r, stage *s)
{
    fm_aggregator_destroy(FM_MOVE(r->aggregator));
    for (size_t party = 0; party <= MOST_PARTIES; party++) {
        fm_state_cleanup(&r->states[party]);
        for (size_t i = 0; i < (size_t)(MOST_PARTIES + 1) * MOST_SLOTS; i++)
            fm_buffer_cleanup(&s->boxes[party][i / MOST_SLOTS][i % MOST_SLOTS].contents);
    }
}

static fm_status play(stage *s)
{
    rig *r = &rigs[s->play];
    r->post = (fm_post){send_letter, fetch_letter, .context = s};
    clear(r, s);
    const fm_status status = take_turns(r, s);
    clear(r, s);
    return status;
}

static void open_plays(bool networks, bool trees, bool of_checkpoints)
{
    uint8_t values[24 * 4];
    for (size_t i = 0; i < sizeof values; i++)
        values[i] = (uint8_t)(i * i * 37);
    orchard_write();
    write_quarters("dots", 0, 4);
    write_idx("dots/train-images-idx3-ubyte", (const size_t[]){24, 2, 2}, 3, values);
    write_idx("dots/t10k-images-idx3-ubyte", (const size_t[]){4, 2, 2}, 3, values);
    for (size_t i = 0; i < 24; i++)
        values[i] = i % 4;
    write_idx("dots/train-labels-idx1-ubyte", (const size_t[]){24}, 1, values);

    for (size_t i = 0; i < FM_COUNT(plays); i++) {
        if (strstr(plays[i], "gbdt") ? trees : networks) {
            rig_open(&rigs[i], plays[i]);
            assert_ok(play(&(stage){i, of_checkpoints, true, .chosen = SIZE_MAX}));
        }
    }
}

static bool take(fm_bytes input, bool of_checkpoints)
{
    fm_reader reader = {.rest = input};
    stage s = {fm_get_u8(&reader), .of_checkpoints = of_checkpoints};
    s.chosen = fm_get_u8(&reader);
    if (s.play >= FM_COUNT(plays) || !rigs[s.play].experiment)
        return false;

    FM_OWNED_MEMORY void *exact = fuzz_copy(reader.rest);
    s.replacement = (fm_bytes){exact, reader.rest.size};
    const bool is_accepted = went_well(play(&s));
    if (is_accepted && s.fits)
        places[s.play % FM_COUNT(places)][s.chosen % FM_COUNT(*places)] = 1;
    return is_accepted;
}

static void close_plays(void)
{
    for (size_t i = 0; i < FM_COUNT(rigs); i++) {
        rig_cleanup(&rigs[i]);
        rigs[i] = (rig){0};
    }
}

static void open_network_payloads(void)
{
    open_plays(true, false, false);
}

static void open_tree_payloads(void)
{
    open_plays(false, true, false);
}

static void open_checkpoints(void)
{
    open_plays(true, true, true);
}

static bool take_payloads(fm_bytes input)
{
    return take(input, false);
}

static bool take_checkpoints(fm_bytes input)
{
    return take(input, true);
}

const fuzz_target fuzz_network_payloads = {"network_payloads", open_network_payloads, take_payloads,
                                           close_plays};
const fuzz_target fuzz_tree_payloads = {"tree_payloads", open_tree_payloads, take_payloads,
                                        close_plays};
const fuzz_target fuzz_checkpoints = {"checkpoints", open_checkpoints, take_checkpoints,
                                      close_plays};
