#include "algorithms/routes/servers/layout.h"

#include "algorithms/routes/servers/settings.h"
#include "algorithms/routes/servers/tables.h"
#include "algorithms/server_optimizer.h"

#include <string.h>

typedef struct cutter {
    fm_setup *setup;
    fm_list tables;
    size_t *table_of; /* by tensor */
    size_t *starts;   /* of each tensor, in its table */
    size_t *sizes;    /* by table */
} cutter;

static fm_status measure_tables(const cutter *c, size_t shards, fm_error *error)
{
    const fm_sharing *sharing = &c->setup->sharing;
    for (size_t t = 0; t < sharing->tensor_count; t++) {
        c->starts[t] = c->sizes[c->table_of[t]];
        c->sizes[c->table_of[t]] += sharing->tensors[t].size;
    }

    for (size_t table = 0; table < c->tables.count; table++) {
        if (!fm_tables_dense(c->tables, table) || c->sizes[table] >= shards)
            continue;

        const fm_phrase values = fm_text_amount(c->sizes[table], "value");
        const fm_phrase parts = fm_text_amount(shards, "shard");
        if (fm_tables_count(c->tables, &fm_table_dense) == 1)
            return FM_REFUSE(error, "route: the model's %s cannot be cut for %s; use fewer",
                             values.text, parts.text);
        return FM_REFUSE(error,
                         "route.tables.%zu: its %s cannot be cut for %s; use fewer, or join it "
                         "with another table",
                         table, values.text, parts.text);
    }
    return FM_OK;
}

/* The values of tensor `t` that lie in slice `index` of its table's `count`. */
static fm_tensor piece_of(const cutter *c, size_t t, size_t count, size_t index)
{
    const size_t size = c->sizes[c->table_of[t]];
    fm_tensor piece = c->setup->sharing.tensors[t];
    const size_t first = fm_max(c->starts[t], fm_block_start(size, count, index));
    const size_t end = fm_min(c->starts[t] + piece.size, fm_block_start(size, count, index + 1));

    piece.offset += first - c->starts[t];
    piece.size = end > first ? end - first : 0;
    return piece;
}

static fm_status cut(fm_portion *portion, const cutter *c, size_t count, size_t index,
                     fm_error *error)
{
    const size_t tensors = c->setup->sharing.tensor_count;
    size_t pieces = 0;
    size_t values = 0;
    for (size_t t = 0; t < tensors; t++) {
        pieces += piece_of(c, t, count, index).size > 0;
        values += piece_of(c, t, count, index).size;
    }

    FM_TRY(fm_sharing_open(&portion->pieces, &c->setup->arena, pieces, values, error));
    FM_TRY(FM_ARENA_NEW(portion->wholes, pieces, &c->setup->arena, error));
    for (size_t t = 0; t < tensors; t++) {
        const fm_tensor piece = piece_of(c, t, count, index);
        if (piece.size > 0) {
            portion->wholes[portion->pieces.tensor_count] = t;
            fm_sharing_add(&portion->pieces, &piece);
        }
    }
    return FM_OK;
}

static fm_status fill(fm_layout *layout, const cutter *c, fm_error *error)
{
    fm_arena *arena = &c->setup->arena;
    const size_t tensors = c->setup->sharing.tensor_count;
    FM_TRY(FM_ARENA_NEW(layout->optimizers, tensors, arena, error));
    for (size_t t = 0; t < tensors; t++) {
        const fm_part own = fm_tables_dense(c->tables, c->table_of[t])->server_optimizer;
        layout->optimizers[t] = own.kind ? own : c->setup->experiment->server_optimizer;
        layout->optimizer_slots =
            fm_max(layout->optimizer_slots, fm_server_optimizer_slots(layout->optimizers[t]));
    }

    if (fm_hogwild_of(c->setup->experiment)) {
        FM_TRY(FM_ARENA_NEW(layout->replica, 1, arena, error));
        FM_TRY(cut(layout->replica, c, 1, 0, error));
    }

    FM_TRY(FM_ARENA_NEW(layout->owned, layout->shards, arena, error));
    for (size_t shard = 0; shard < layout->shards; shard++) {
        FM_TRY(cut(&layout->owned[shard], c, layout->shards, shard, error));
        const size_t bytes = fm_portion_bytes(fm_layout_held(layout, shard));
        layout->pull_bytes += fm_layout_serves(layout, shard, 1) ? bytes : 0;
        layout->largest_bytes = fm_max(layout->largest_bytes, bytes);
    }
    return FM_OK;
}

fm_status fm_layout_make(fm_setup *setup, fm_list tables, fm_error *error)
{
    FM_OWNED(fm_arena) scratch = {0};
    cutter c = {setup, .tables = tables};
    FM_TRY(FM_ARENA_NEW(c.table_of, setup->sharing.tensor_count, &scratch, error));
    FM_TRY(FM_ARENA_NEW(c.starts, setup->sharing.tensor_count, &scratch, error));
    FM_TRY(FM_ARENA_NEW(c.sizes, tables.count, &scratch, error));
    FM_TRY(fm_tables_assign(c.table_of, tables, &setup->sharing, error));
    FM_TRY(measure_tables(&c, setup->experiment->shards, error));

    fm_layout *layout;
    FM_TRY(FM_ARENA_NEW(layout, 1, &setup->arena, error));
    layout->shards = setup->experiment->shards;
    setup->route = layout;
    return fill(layout, &c, error);
}

void fm_portion_cut(float *values, const fm_portion *portion, const float *model)
{
    const fm_sharing *pieces = &portion->pieces;
    for (size_t p = 0; p < pieces->tensor_count; p++)
        memcpy(values + pieces->tensors[p].offset, model + pieces->origins[p],
               pieces->tensors[p].size * sizeof *model);
}

void fm_portion_paste(float *model, const fm_portion *portion, const float *values)
{
    const fm_sharing *pieces = &portion->pieces;
    for (size_t p = 0; p < pieces->tensor_count; p++)
        memcpy(model + pieces->origins[p], values + pieces->tensors[p].offset,
               pieces->tensors[p].size * sizeof *model);
}

fm_status fm_portion_copy(fm_buffer *out, const fm_portion *portion, const float *model,
                          fm_error *error)
{
    FM_TRY(fm_buffer_zero(out, fm_portion_bytes(portion), error));
    fm_portion_cut(out->data, portion, model);
    return FM_OK;
}
