/* Codecs by themselves, and on the way from a node to the global model. */
#include "algorithms/codec.h"
#include "algorithms/update.h"
#include "tests/support/rig.h"

#include <float.h>
#include <string.h>

enum {
    PARAMETERS = 64 * 4 + 4, /* of the small experiment's model */
    MOST_VALUES = 600,
};

typedef struct channel {
    fm_experiment *experiment;
    const fm_codec *codec;
    const void *settings;
    size_t uses;

    float wire[2 * MOST_VALUES];
    float left[MOST_VALUES];
    float received[MOST_VALUES];
} channel;

static void channel_cleanup(channel *c)
{
    fm_experiment_destroy(c->experiment);
}

static void channel_open(channel *c, const char *settings)
{
    assert_ok(load_experiment(&c->experiment, settings));
    c->codec = fm_codec_of(c->experiment->codec);
    c->settings = c->experiment->codec.settings;
}

static void carry(channel *c, const float *values, size_t count)
{
    memcpy(c->left, values, count * sizeof *values);
    c->codec->encode(c->settings, c->wire, c->left, count,
                     fm_random_stream(1, FM_FOR_ROUNDING, 1, ++c->uses));
    assert_true(c->codec->decode(c->settings, c->received, c->wire, count));
}

static uint16_t half_of(channel *c, float value)
{
    uint16_t half;
    carry(c, &value, 1);
    memcpy(&half, c->wire, sizeof half);
    return half;
}

/* As IEEE 754 defines a positive half, with infinity at the next power of two. */
static float value_of(int half)
{
    const int exponent = half / 1024;
    return exponent == 0 ? ldexpf((float)half, -24)
                         : ldexpf((float)(1024 + half % 1024), exponent - 25);
}

TEST(fp16_keeps_every_half_and_rounds_between_them_to_the_nearest_or_the_even)
{
    FM_OWNED(channel) c = {0};
    channel_open(&c, "codec=fp16");

    for (int half = 0; half <= UINT16_MAX; half++) {
        const int size = half % 0x8000;
        const float sign = half == size ? 1 : -1;
        float value;
        assert_true(c.codec->decode(NULL, &value, &(uint16_t){(uint16_t)half}, 1));
        if (size >= 0x7c00) {
            assert_true(size == 0x7c00 ? value == sign * INFINITY : isnan(value));
            continue;
        }

        const float middle = sign * (value_of(size) + value_of(size + 1)) / 2;
        assert_true(value == sign * value_of(size));
        assert_int_equal(half_of(&c, value), half);
        assert_int_equal(half_of(&c, nextafterf(middle, 0)), half);
        assert_int_equal(half_of(&c, middle), half + half % 2);
        assert_int_equal(half_of(&c, nextafterf(middle, sign * INFINITY)), half + 1);
    }
}

TEST(fp16_rounds_as_numpy_does)
{
    static const struct {
        float value;
        uint16_t half;
    } cases[] = {
        {0.1F, 0x2e66},       {-1.0F / 3, 0xb555}, {3.14159274F, 0x4248}, {0.001F, 0x1419},
        {1e-5F, 0x00a8},      {-6e-8F, 0x8001},    {2.9e-8F, 0x0000},     {3e-8F, 0x0001},
        {6.1e-5F, 0x03ff},    {2049, 0x6800},      {2051, 0x6802},        {65504, 0x7bff},
        {65519.996F, 0x7bff}, {65520, 0x7c00},     {-1e10F, 0xfc00},      {1e-30F, 0x0000},
    };
    FM_OWNED(channel) c = {0};
    channel_open(&c, "codec=fp16");
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_int_equal(half_of(&c, cases[i].value), cases[i].half);
}

TEST(int8_is_within_a_unit_of_its_block_and_right_on_average)
{
    static const size_t TRIES = 2000;
    static const float largest[] = {1000, 0, 0.001F};
    FM_OWNED(channel) c = {0};
    channel_open(&c, "codec=int8");

    float values[MOST_VALUES];
    double sums[MOST_VALUES] = {0};
    for (size_t i = 0; i < MOST_VALUES; i++)
        values[i] = largest[i / 256] * cosf((float)(i % 256));

    for (size_t try = 0; try < TRIES; try++) {
        carry(&c, values, MOST_VALUES);
        for (size_t i = 0; i < MOST_VALUES; i++) {
            assert_near(c.received[i], values[i], 1.0001 * largest[i / 256] / 127);
            sums[i] += c.received[i];
        }
    }

    /* One try deviates by half a unit at most, so this is five deviations of the mean. */
    for (size_t i = 0; i < MOST_VALUES; i++)
        assert_near(sums[i] / (double)TRIES, values[i],
                    2.5 / sqrt((double)TRIES) * largest[i / 256] / 127);
}

TEST(topk_sends_the_largest_and_of_equals_the_first_and_keeps_the_rest)
{
    const float values[] = {2, -7, 0, -2, 1.9999999F, 2, 2.0000002F, 0.5F};
    FM_OWNED(channel) c = {0};
    channel_open(&c, "codec={'kind':'topk','share':0.5}");

    carry(&c, values, 8);
    assert_memory_equal(c.received, ((float[]){2, -7, 0, -2, 0, 0, 2.0000002F, 0}), sizeof values);
    assert_memory_equal(c.left, ((float[]){0, 0, 0, 0, 1.9999999F, 2, 0, 0.5F}), sizeof values);

    carry(&c, values + 1, 1);
    assert_near(c.received[0], -7, 0);
    carry(&c, (float[8]){[7] = 3}, 8);
    assert_memory_equal(c.received, ((float[8]){[7] = 3}), sizeof values);
}

TEST(what_is_not_finite_never_comes_out_finite)
{
    static const char *const codecs[] = {"codec=fp16", "codec=int8", "codec=topk"};
    static const float poisons[] = {NAN, -NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < FM_COUNT(codecs); i++) {
        FM_OWNED(channel) c = {0};
        channel_open(&c, codecs[i]);
        for (size_t j = 0; j < FM_COUNT(poisons); j++) {
            carry(&c, (float[]){FLT_MAX, 0, poisons[j], 1}, 4);
            require(!isfinite(c.received[2]));
        }
    }
}

/* The gap between all that node 1 has learnt and all that has arrived is what it still holds. */
TEST(what_topk_leaves_out_waits_through_rounds_in_which_its_node_is_not_drawn)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(rig) uncoded = {0};
    FM_OWNED(fm_packer) packer = {0};
    rig_open(&r, "algorithm=fedavg rounds=20 nodes_per_round=1 codec={'kind':'topk','share':0.1}");
    rig_open(&uncoded, "algorithm=fedavg rounds=20 nodes_per_round=1");
    assert_ok(fm_packer_open(&packer, r.setup, &check_error));

    double owed[PARAMETERS] = {0};
    bool came_back = false;
    for (size_t round = 1, last = 0; round <= 20; round++) {
        fm_message task;
        require(!rig_advance(&r));
        if (fm_aggregator_take_task(&task, r.aggregator, (fm_node_range){1, 1})) {
            fm_update sent;
            const fm_message update = rig_perform(&r, task);
            const float *learnt = rig_perform(&uncoded, task).payload.data;
            require(fm_update_unpack(&sent, &packer, r.setup, task.payload.data, update.payload));

            const float *unsent = fm_state_read(&r.states[1], "unsent").data;
            for (size_t i = 0; i < PARAMETERS; i++) {
                owed[i] += (double)learnt[i] - sent.meme[i];
                assert_near(unsent[i], owed[i], 1e-6);
            }
            came_back |= last > 0 && round > last + 1;
            last = round;
            rig_deliver(&r, update);
        }
        rig_finish_round(&r);
    }
    assert_true(came_back);
}

/* Writes `damage` into node 1's payload, at `offset`, and cuts `cut` bytes off its end. */
static void assert_rejected(const char *settings, size_t offset, fm_bytes damage, size_t cut,
                            const char *reason)
{
    FM_OWNED(rig) r = {0};
    FM_OWNED(fm_buffer) payload = {0};
    rig_open(&r, settings);
    require(!rig_advance(&r));

    fm_message update = rig_perform(&r, rig_take(&r, 1));
    assert_ok(fm_buffer_assign(&payload, update.payload, &check_error));
    memcpy((char *)payload.data + offset, damage.data, damage.size);
    update.payload = (fm_bytes){payload.data, payload.size - cut};
    rig_deliver(&r, update);

    const fm_round_report *report = rig_finish_round(&r);
    assert_int_equal(report->participants, 3);
    require(report->rejection_count == 1);
    assert_contains(report->rejections[0].reason, reason);
}

#define BYTES_OF(type, value) ((fm_bytes){&(type){value}, sizeof(type)})

TEST(a_damaged_payload_is_rejected_and_the_round_goes_on)
{
    assert_rejected("codec=fp16", 0, BYTES_OF(uint16_t, 0), 2, "518 bytes, not 520");
    assert_rejected("codec=fp16", 6, BYTES_OF(uint16_t, 0x7c01), 0, "not finite");
    assert_rejected("codec=fp16", 6, BYTES_OF(uint16_t, 0x7bff), 0, "out of range");
    assert_rejected("codec=int8", 4, BYTES_OF(float, INFINITY), 0, "not finite");
    assert_rejected("codec=int8", 4, BYTES_OF(float, -0.001F), 0, "not what int8 writes");
    assert_rejected("codec=int8", 9, BYTES_OF(int8_t, -128), 0, "not what int8 writes");
    assert_rejected("codec=topk", 8, BYTES_OF(uint32_t, PARAMETERS), 0, "not what topk writes");
    assert_rejected("codec=topk", 8, BYTES_OF(uint32_t, 0), 0, "not what topk writes");
    assert_rejected("codec=topk", 4, BYTES_OF(float, NAN), 0, "not finite");
}

static size_t bytes_on_the_wire(const fm_message *message)
{
    FM_OWNED(fm_buffer) wire = {0};
    assert_ok(fm_message_append(&wire, message, &check_error));
    return wire.size;
}

TEST(the_recorded_bytes_are_those_on_the_wire)
{
    static const struct {
        const char *settings;
        size_t payload;
    } cases[] = {
        {"codec=none", 1088}, /* each tensor is padded to 64 bytes */
        {"codec=fp16", 520},
        {"codec=int8", 260 + 8},
        {"codec={'kind':'topk','share':0.1}", 208},
        {"codec=fp16 algorithm=scaffold", 1088 + 520},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(rig) r = {0};
        rig_open(&r, cases[i].settings);

        size_t up = 0;
        size_t down = 0;
        const fm_round_report *report;
        while (!(report = rig_advance(&r))) {
            for (size_t node = 1; node <= 4; node++) {
                const fm_message task = rig_take(&r, node);
                const fm_message update = rig_perform(&r, task);
                assert_int_equal(update.payload.size,
                                 task.task == FM_TASK_TRAIN ? cases[i].payload : 0);
                down += bytes_on_the_wire(&task);
                up += bytes_on_the_wire(&update);
                rig_deliver(&r, update);
            }
        }
        assert_int_equal(report->bytes_up, up);
        assert_int_equal(report->bytes_down, down);
    }
}

#define WITH_STATISTICS "model={'layers':['flatten',{'kind':'dense','out':5},'batchnorm','dense']} "

TEST(parameters_arrive_within_their_codecs_error_and_statistics_exactly)
{
    static const struct {
        const char *settings;
        double error;
    } cases[] = {
        {WITH_STATISTICS "codec=fp16", 1e-4},
        {WITH_STATISTICS "codec=int8", 2e-3},
        {WITH_STATISTICS "codec={'kind':'topk','share':1}", 2e-7},
    };
    FM_OWNED(rig) uncoded = {0};
    rig_open(&uncoded, WITH_STATISTICS);
    rig_finish_round(&uncoded);
    const float *wanted = fm_state_read(&uncoded.states[0], FM_STATE_MODEL).data;

    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(rig) r = {0};
        rig_open(&r, cases[i].settings);
        rig_finish_round(&r);

        const fm_sharing *sharing = &r.setup->sharing;
        const float *got = fm_state_read(&r.states[0], FM_STATE_MODEL).data;
        for (const fm_span *s = sharing->spans; s < sharing->spans + sharing->span_count; s++)
            for (size_t at = s->offset; at < s->offset + s->count; at++)
                assert_near(got[at], wanted[at], s->tensor->statistic ? 0 : cases[i].error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(fp16_keeps_every_half_and_rounds_between_them_to_the_nearest_or_the_even),
        rigged(fp16_rounds_as_numpy_does),
        rigged(int8_is_within_a_unit_of_its_block_and_right_on_average),
        rigged(topk_sends_the_largest_and_of_equals_the_first_and_keeps_the_rest),
        rigged(what_is_not_finite_never_comes_out_finite),
        rigged(what_topk_leaves_out_waits_through_rounds_in_which_its_node_is_not_drawn),
        rigged(a_damaged_payload_is_rejected_and_the_round_goes_on),
        rigged(the_recorded_bytes_are_those_on_the_wire),
        rigged(parameters_arrive_within_their_codecs_error_and_statistics_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
