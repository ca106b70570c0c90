#include "tests/deploy/likeness.h"

#include "base/file.h"

static size_t latest(const char *mode)
{
    return (size_t)query_number("SELECT max(id) FROM runs WHERE mode = '%s'", mode);
}

static void assert_within(const char *selection, size_t run, size_t other)
{
    const char *extra =
        query("SELECT %s = %zu EXCEPT SELECT %s = %zu LIMIT 1", selection, run, selection, other);
    if (*extra)
        check_fail(__FILE__, __LINE__, "only run %zu has %.200s: %s", run, extra, selection);
}

void assert_like_simulation(void)
{
    static const char *const selections[] = {
        "status, model_sha256, global_accuracy, local_accuracy FROM runs WHERE id",
        "round, lr, participants, bytes_up, bytes_down, best_round FROM rounds WHERE run_id",
        "round, node, model, split, loss, accuracy, samples, lr FROM metrics WHERE run_id",
        "round, node, model, split, auc, ndcg, weight FROM metrics WHERE run_id",
        "round, node, reason FROM rejections WHERE run_id",
        "part, start, data FROM state WHERE node = 0 AND run_id",
    };
    fedmeme(0, "sim fleet.json --threads 1");

    const size_t run = latest(FM_DEPLOYED);
    const size_t simulation = latest(FM_SIMULATED);
    require(query_number("SELECT count(*) FROM metrics WHERE run_id = %zu", run) > 0);
    for (size_t i = 0; i < FM_COUNT(selections); i++) {
        assert_within(selections[i], run, simulation);
        assert_within(selections[i], simulation, run);
    }
}

/* All that follows a safetensors file's header, which names the run that it came from. */
static fm_bytes read_tensors(fm_buffer *file, const char *path)
{
    assert_ok(fm_file_read(file, path, SIZE_MAX, &check_error));
    fm_reader reader = {.rest = fm_buffer_bytes(file)};
    fm_get_bytes(&reader, fm_get_u64(&reader));
    require(!reader.failed && reader.rest.size > 0);
    return reader.rest;
}

void assert_same_weights(const char *path, const char *other)
{
    FM_OWNED(fm_buffer) file = {0};
    FM_OWNED(fm_buffer) other_file = {0};
    const fm_bytes got = read_tensors(&file, path);
    const fm_bytes wanted = read_tensors(&other_file, other);
    assert_int_equal(got.size, wanted.size);
    assert_memory_equal(got.data, wanted.data, wanted.size);
}

void assert_like_local_models(const char *export_flags)
{
    for (size_t node = 1; node <= NODES; node++) {
        fedmeme(0, "export %zu --node %zu -o simulated.safetensors %s", latest(FM_SIMULATED), node,
                export_flags);
        fedmeme(0, "export --state state-%zu -o deployed.safetensors %s", node, export_flags);
        assert_same_weights("deployed.safetensors", "simulated.safetensors");
    }
}
