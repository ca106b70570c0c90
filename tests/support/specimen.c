#include "tests/support/specimen.h"

#include <string.h>

json_t *specimen_json(const char *text)
{
    FM_OWNED(fm_buffer) quoted = {0};
    for (const char *at = text; *at; at++)
        fm_buffer_append(&quoted, *at == '\'' ? "\"" : at, 1);

    json_t *value;
    assert_ok(fm_json_parse(&value, fm_buffer_bytes(&quoted), &check_error));
    return value;
}

fm_status specimen_options(void *target, const fm_option *options, fm_arena *arena,
                           const char *text)
{
    FM_OWNED(json_t) *object = specimen_json(text);
    fm_reading reading = {.arena = arena, .error = &check_error};
    return fm_options_read(target, options, object, &reading);
}

fm_status specimen_build(specimen *s, const char *model, const char *input, size_t classes)
{
    fm_shape shape;
    assert_ok(fm_shape_parse(&shape, input, &check_error));

    FM_OWNED(json_t) *value = specimen_json(model);
    FM_TRY(fm_model_read(&s->model, &s->arena, value, &check_error));
    FM_TRY(fm_network_create(&s->network, &s->model, shape, classes, &check_error));

    s->weights = specimen_floats(s, s->network->size);
    fm_network_initialize(s->weights, s->network, fm_random_stream(1, FM_FOR_WEIGHTS, 0, 0));
    return FM_OK;
}

void specimen_cleanup(specimen *s)
{
    fm_network_destroy(s->network);
    fm_arena_cleanup(&s->arena);
}

const fm_tensor *specimen_tensor(const specimen *s, const char *name)
{
    for (size_t t = 0; t < s->network->tensor_count; t++)
        if (strcmp(s->network->tensors[t].name, name) == 0)
            return &s->network->tensors[t];
    check_fail(__FILE__, __LINE__, "there is no tensor %s", name);
}

float *specimen_values(const specimen *s, const char *name)
{
    return s->weights + specimen_tensor(s, name)->offset;
}

float *specimen_floats(specimen *s, size_t count)
{
    float *values;
    assert_ok(FM_ARENA_NEW(values, count, &s->arena, &check_error));
    return values;
}

const fm_kernels *specimen_kernels(void)
{
    static fm_kernels kernels;
    assert_ok(fm_kernels_choose(&kernels, &check_error));
    return &kernels;
}
