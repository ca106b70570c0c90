#include "base/state.h"

#include <string.h>

/* `state->count` if there is no such part. */
static size_t place_of(const fm_state *state, const char *name)
{
    size_t place = 0;
    while (place < state->count && strcmp(state->parts[place].name, name) != 0)
        place++;
    return place;
}

fm_bytes fm_state_read(const fm_state *state, const char *name)
{
    const size_t place = place_of(state, name);
    return place < state->count ? fm_buffer_bytes(&state->parts[place].contents) : (fm_bytes){0};
}

bool fm_state_has_room(const fm_state *state, const char *name)
{
    return place_of(state, name) < FM_STATE_PARTS && strlen(name) < sizeof state->parts->name;
}

fm_buffer *fm_state_edit(fm_state *state, const char *name)
{
    FM_ASSERT(fm_state_has_room(state, name));

    const size_t place = place_of(state, name);
    fm_state_part *part = &state->parts[place];
    if (place == state->count) {
        memcpy(part->name, name, strlen(name) + 1);
        state->count++;
    }
    part->changed = true;
    return &part->contents;
}

fm_status fm_state_expect(const fm_state *state, const char *name, size_t size, fm_error *error)
{
    const size_t found = fm_state_read(state, name).size;
    if (found != size)
        return FM_REFUSE(error, "the saved state is damaged: its \"%s\" has %zu bytes, not %zu",
                         name, found, size);
    return FM_OK;
}

fm_status fm_state_floats(float **floats, fm_state *state, const char *name, size_t count,
                          fm_error *error)
{
    fm_buffer *part = fm_state_edit(state, name);
    if (part->size == 0)
        FM_TRY(fm_buffer_zero(part, count * sizeof **floats, error));

    *floats = part->data;
    return fm_state_expect(state, name, count * sizeof **floats, error);
}

size_t fm_state_count(const fm_state *state, const char *name)
{
    return fm_get_u64(&(fm_reader){.rest = fm_state_read(state, name)});
}

fm_status fm_state_set_count(fm_state *state, const char *name, size_t count, fm_error *error)
{
    return fm_buffer_assign(fm_state_edit(state, name), (fm_bytes){&count, sizeof count}, error);
}

void fm_state_promote_model(fm_state *state)
{
    if (fm_state_read(state, FM_STATE_BEST).size > 0)
        fm_buffer_cleanup(fm_state_edit(state, FM_STATE_BEST));
}

fm_status fm_state_set_best_aside(fm_state *state, fm_error *error)
{
    if (fm_state_read(state, FM_STATE_BEST).size > 0)
        return FM_OK;
    return fm_buffer_assign(fm_state_edit(state, FM_STATE_BEST),
                            fm_state_read(state, FM_STATE_MODEL), error);
}

size_t fm_state_bytes(const fm_state *state)
{
    size_t bytes = 0;
    for (size_t i = 0; i < state->count; i++)
        bytes += state->parts[i].contents.capacity;
    return bytes;
}

size_t fm_state_unsaved_bytes(const fm_state *state)
{
    size_t bytes = 0;
    for (size_t i = 0; i < state->count; i++)
        bytes +=
            state->parts[i].changed ? sizeof(fm_state_part) + state->parts[i].contents.size : 0;
    return bytes;
}

void fm_state_mark_saved(fm_state *state)
{
    for (size_t i = 0; i < state->count; i++)
        state->parts[i].changed = false;
}

void fm_state_cleanup(fm_state *state)
{
    for (size_t i = 0; i < state->count; i++)
        fm_buffer_cleanup(&state->parts[i].contents);
    if (state->cache.contents)
        state->cache.destroy(state->cache.contents);
    *state = (fm_state){0};
}
