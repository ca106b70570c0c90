#include "algorithms/routes/servers/tables.h"

#include "algorithms/asynchrony.h"
#include "algorithms/server_optimizer.h"

#include <fnmatch.h>

static const size_t NO_TABLE = SIZE_MAX;

static const fm_option pattern_option = {.type = &fm_type_text};

static const fm_option dense_options[] = {
    {FM_OPTION(fm_dense, tensors, list), .item = &pattern_option, .item_size = sizeof(const char *),
     .help = "names as in a model file, or patterns such as \"*.bias\"; with none, it has all "
             "that no other table names"},
    {FM_OPTION(fm_dense, server_optimizer, part), FM_FAMILY(fm_server_optimizer_family),
     .help = "how a step moves these tensors; unset, the experiment's"},
    {0},
};

const fm_kind fm_table_dense = {
    "dense",
    "Tensors of the model. Laid end to end, they are cut into one equal slice for each shard.",
    dense_options,
    .settings_size = sizeof(fm_dense),
};

const fm_kind fm_table_barrier = {
    .name = "barrier",
    .help = "Holds each worker until all that are alive have pushed, so training is synchronous.",
};

const fm_kind fm_table_global_step = {
    .name = "global_step",
    .help = "Sums the batches of all workers. The schedule under `lr` then counts these, wherever "
            "it speaks of rounds.",
};

static const fm_kind *const kinds[] = {
    &fm_table_dense,
    &fm_table_barrier,
    &fm_table_global_step,
    NULL,
};

const fm_family fm_table_family = {.noun = "table", .kinds = kinds};

size_t fm_tables_count(fm_list tables, const fm_kind *kind)
{
    size_t count = 0;
    for (size_t i = 0; i < tables.count; i++)
        count += ((const fm_part *)tables.items)[i].kind == kind;
    return count;
}

const fm_dense *fm_tables_dense(fm_list tables, size_t index)
{
    const fm_part table = ((const fm_part *)tables.items)[index];
    return table.kind == &fm_table_dense ? table.settings : NULL;
}

/* The first table from `first` on that takes the tensors which no other names. */
static size_t find_remainder(fm_list tables, size_t first)
{
    for (size_t i = first; i < tables.count; i++)
        if (fm_tables_dense(tables, i) && fm_tables_dense(tables, i)->tensors.count == 0)
            return i;
    return NO_TABLE;
}

static fm_status check_counts(fm_list tables, fm_error *error)
{
    if (fm_tables_count(tables, &fm_table_dense) == 0)
        return FM_REFUSE(error, "route.tables: no table holds the model; add \"dense\"");

    const size_t remainder = find_remainder(tables, 0);
    const size_t second = remainder == NO_TABLE ? NO_TABLE : find_remainder(tables, remainder + 1);
    if (second != NO_TABLE)
        return FM_REFUSE(error,
                         "route.tables.%zu.tensors: table %zu already has all that no other "
                         "names; name this one's",
                         second, remainder);

    for (const fm_kind *const *kind = kinds; *kind; kind++)
        if (*kind != &fm_table_dense && fm_tables_count(tables, *kind) > 1)
            return FM_REFUSE(error, "route.tables: there can be only one %s", (*kind)->name);
    return FM_OK;
}

static bool any_inherits_optimizer(fm_list tables)
{
    for (size_t i = 0; i < tables.count; i++)
        if (fm_tables_dense(tables, i) && !fm_tables_dense(tables, i)->server_optimizer.kind)
            return true;
    return false;
}

fm_status fm_tables_check(fm_list tables, const fm_experiment *experiment, fm_error *error)
{
    FM_TRY(check_counts(tables, error));
    if (!any_inherits_optimizer(tables) &&
        !fm_server_optimizer_is_plain(experiment->server_optimizer))
        return FM_REFUSE(error, "server_optimizer: each dense table has its own, so this one would "
                                "move nothing; leave it out");

    const bool has_barrier = fm_tables_count(tables, &fm_table_barrier) > 0;
    if (has_barrier && fm_asynchrony_is_on(experiment))
        return FM_REFUSE(error, "route.tables: a barrier waits for all workers, and asynchrony "
                                "does not; list the tables without it, as in [\"dense\"], or "
                                "leave asynchrony out");
    if (!has_barrier && !fm_asynchrony_is_on(experiment))
        return FM_REFUSE(error, "route.tables: nothing says when a push counts; add \"barrier\", "
                                "or set asynchrony, as to \"fedbuff\"");
    return FM_OK;
}

static fm_status claim(size_t *table_of, size_t table, const char *pattern,
                       const fm_sharing *sharing, fm_error *error)
{
    fm_guess guess = {.given = pattern};
    bool matched = false;
    for (size_t t = 0; t < sharing->tensor_count; t++) {
        const char *name = sharing->tensors[t].name;
        fm_guess_offer(&guess, name);
        if (fnmatch(pattern, name, 0) != 0)
            continue;

        if (table_of[t] != NO_TABLE && table_of[t] != table)
            return FM_REFUSE(error, "%s is in table %zu too; give each tensor one table", name,
                             table_of[t]);
        table_of[t] = table;
        matched = true;
    }
    return matched ? FM_OK : FM_REFUSE_UNKNOWN(error, &guess, "shared tensor");
}

fm_status fm_tables_assign(size_t *table_of, fm_list tables, const fm_sharing *sharing,
                           fm_error *error)
{
    for (size_t t = 0; t < sharing->tensor_count; t++)
        table_of[t] = NO_TABLE;

    for (size_t table = 0; table < tables.count; table++) {
        const fm_dense *dense = fm_tables_dense(tables, table);
        for (size_t i = 0; dense && i < dense->tensors.count; i++)
            FM_TRY_IN(
                claim(table_of, table, ((const char **)dense->tensors.items)[i], sharing, error),
                error, "route.tables.%zu.tensors.%zu", table, i);
    }

    for (size_t t = 0; t < sharing->tensor_count; t++) {
        if (table_of[t] == NO_TABLE)
            table_of[t] = find_remainder(tables, 0);
        if (table_of[t] == NO_TABLE)
            return FM_REFUSE(error,
                             "route.tables: %s is in no table; name it, or add a \"dense\" that "
                             "names no tensors",
                             sharing->tensors[t].name);
    }
    return FM_OK;
}
