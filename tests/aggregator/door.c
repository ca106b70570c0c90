#include "tests/aggregator/door.h"

#include "tests/support/specimen.h"

static fm_status keep_answer(void *wire, const fm_caller *caller, const fm_message *answer,
                             fm_error *error)
{
    (void)caller;
    fm_buffer_clear(wire);
    return fm_message_append(wire, answer, error);
}

static fm_status commit(void *context, fm_error *error)
{
    door *d = context;
    d->commits++;
    return d->disk_is_full ? FM_REFUSE(error, "the disk is full") : FM_OK;
}

void door_open(door *d, const char *settings)
{
    rig_open(&d->rig, settings);
    d->rig.experiment->data.source = "nodes";
    d->reception = (fm_reception){
        .registry = {d->rig.experiment->nodes, .lease = DOOR_LEASE,
                     .shards = d->rig.experiment->shards},
        .experiment = d->rig.experiment,
        .data = specimen_json("{'input': null, 'classes': [], 'open': true, 'nodes': {}}"),
        .uuid = "",
        .piece_bytes = DOOR_PIECE_BYTES,
        .commit = commit,
        .context = d,
    };
    d->board = (fm_switchboard){{keep_answer, &d->wire},
                                .reception = &d->reception,
                                .uploads = {1, .patience = DOOR_LEASE}};
    assert_ok(fm_reception_open(&d->reception, NULL, &check_error));
}

void door_settle(door *d)
{
    json_decref(d->reception.data);
    d->reception.data = fm_schema_write(d->rig.data);
    assert_ok(fm_reception_open(&d->reception, d->rig.setup, &check_error));
}

void door_begin(door *d, const char *settings)
{
    rig *r = &d->rig;
    door_open(d, settings);
    door_settle(d);
    for (size_t node = 1; node <= r->experiment->nodes; node++)
        assert_int_equal(door_join(d, fm_phrase_of("n%zu", node).text, node, NULL).to, node);

    fm_aggregator_destroy(FM_MOVE(r->aggregator));
    fm_state_cleanup(&r->states[0]);
    const fm_aggregator_context context = {r->setup, &r->states[0], &r->data->test,
                                           .pool = r->pool};
    assert_ok(fm_aggregator_create(&r->aggregator, d->reception.stamp,
                                   fm_registry_roster(&d->reception.registry), context,
                                   &check_error));
    d->board.aggregator = r->aggregator;
    d->reception.registry.begun = true;
    assert_null(rig_advance(r));
}

void door_cleanup(door *d)
{
    fm_switchboard_cleanup(&d->board);
    fm_reception_cleanup(&d->reception);
    fm_buffer_cleanup(&d->wire);
    rig_cleanup(&d->rig);
}

fm_message door_request(const door *d, fm_message_type type, size_t node)
{
    return (fm_message){type, .key.run = d->reception.stamp, .from = node, .served = {node, 1},
                        .token = node};
}

fm_status door_send(door *d, fm_message request)
{
    FM_OWNED(fm_buffer) wire = {0};
    assert_ok(fm_message_append(&wire, &request, &check_error));
    fm_buffer_clear(&d->wire);
    return fm_switchboard_take(&d->board, &d->caller, fm_buffer_bytes(&wire), d->now, &check_error);
}

static fm_message last_answer(const door *d)
{
    fm_message answer = {0};
    if (d->wire.size > 0)
        assert_ok(fm_message_decode(&answer, fm_buffer_bytes(&d->wire), &check_error));
    return answer;
}

fm_message door_dispatch(door *d)
{
    fm_buffer_clear(&d->wire);
    assert_ok(fm_switchboard_dispatch(&d->board, d->now, &check_error));
    return last_answer(d);
}

fm_message door_ask(door *d, fm_message request)
{
    assert_ok(door_send(d, request));
    return d->wire.size > 0 ? last_answer(d) : door_dispatch(d);
}

fm_message door_join(door *d, const char *name, size_t node, const char *data)
{
    FM_OWNED(json_t) *described =
        specimen_json("{'input': '1x8x8', 'pixels': true, 'classes': ['0', '1'], 'train_rows': 24, "
                      "'test_rows': 0}");
    if (data)
        json_object_update_new(described, specimen_json(data));

    FM_OWNED(json_t) *body = json_pack("{ss sO}", "name", name, "data", described);
    FM_OWNED(fm_buffer) form = {0};
    fm_json_print(&form, body);

    fm_message join = door_request(d, FM_MESSAGE_JOIN, node);
    join.to = node;
    join.payload = fm_buffer_bytes(&form);
    return door_ask(d, join);
}
