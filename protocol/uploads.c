#include "protocol/uploads.h"

typedef struct slot {
    size_t node;
    fm_task_key key;
    double moved; /* when it last grew */
    size_t size;  /* by then */
    fm_assembly assembly;
} slot;

size_t fm_uploads_count(const fm_uploads *uploads)
{
    return uploads->slots.size / sizeof(slot);
}

static slot *find(const fm_uploads *uploads, size_t node)
{
    slot *slots = uploads->slots.data;
    for (size_t i = 0; i < fm_uploads_count(uploads); i++)
        if (slots[i].node == node)
            return &slots[i];
    return NULL;
}

void fm_uploads_release(fm_uploads *uploads, size_t node)
{
    slot *own = find(uploads, node);
    if (!own)
        return;

    fm_assembly_cleanup(&own->assembly);
    *own = ((slot *)uploads->slots.data)[fm_uploads_count(uploads) - 1];
    uploads->slots.size -= sizeof *own;
}

void fm_uploads_keep(fm_uploads *uploads,
                     bool (*is_wanted)(const void *context, size_t node, fm_task_key key),
                     const void *context)
{
    const slot *slots = uploads->slots.data;
    for (size_t i = fm_uploads_count(uploads); i-- > 0;)
        if (!is_wanted(context, slots[i].node, slots[i].key))
            fm_uploads_release(uploads, slots[i].node);
}

static void release_one_stalled(fm_uploads *uploads, double now)
{
    const slot *slots = uploads->slots.data;
    for (size_t i = 0; i < fm_uploads_count(uploads); i++) {
        if (now - slots[i].moved > uploads->patience) {
            fm_uploads_release(uploads, slots[i].node);
            return;
        }
    }
}

/* NULL if there is no room, or no memory. */
static slot *claim(fm_uploads *uploads, size_t node, double now)
{
    if (!find(uploads, node) && fm_uploads_count(uploads) == uploads->most)
        release_one_stalled(uploads, now);
    if (!find(uploads, node) && fm_uploads_count(uploads) < uploads->most)
        fm_buffer_append(&uploads->slots, &(slot){node, .moved = now}, sizeof(slot));
    return find(uploads, node);
}

fm_status fm_uploads_add(const fm_extent **have, fm_uploads *uploads, fm_message *piece, double now,
                         fm_error *error)
{
    slot *own = claim(uploads, piece->from, now);
    *have = own ? &own->assembly.have : NULL;
    if (!own)
        return fm_buffer_check(&uploads->slots, error);

    own->key = piece->key;
    FM_TRY(fm_assembly_add(&own->assembly, piece, error));
    if (own->assembly.have.size > own->size) {
        own->size = own->assembly.have.size;
        own->moved = now;
    }
    return FM_OK;
}

void fm_uploads_cleanup(fm_uploads *uploads)
{
    slot *slots = uploads->slots.data;
    for (size_t i = 0; i < fm_uploads_count(uploads); i++)
        fm_assembly_cleanup(&slots[i].assembly);
    fm_buffer_cleanup(&uploads->slots);
}
