#include "base/file.h"
#include "models/model_file.h"
#include "sim/export.h"
#include "tests/support/records.h"
#include "tests/support/rig.h"

/* At this rate accuracy goes up and down, so the best round is seldom the last. */
#define RESTLESS "lr.base=0.5 train.batch=2 "

static fm_status export(fm_export_request request)
{
    return export_model("runs.db", request, "model.safetensors");
}

static fm_digest exported_weights(fm_export_request request)
{
    FM_OWNED(fm_model_file) file = {0};
    fm_digest digest;
    assert_ok(export(request));
    assert_ok(fm_model_file_read(&file, "model.safetensors", &check_error));
    assert_ok(fm_tensors_hash(&digest, file.network->tensors, file.network->tensor_count,
                              file.weights, &check_error));
    return digest;
}

TEST(the_exported_global_model_has_the_recorded_hash)
{
    simulate(RANDOM_THROUGHOUT);
    const fm_digest digest = exported_weights((fm_export_request){.run = 1});
    assert_rows("SELECT model_sha256 FROM runs", digest.hex);
}

TEST(the_best_model_is_that_of_a_run_that_ended_in_the_best_round)
{
    assert_ok(simulate_with((fm_sim_options){.memory = 1}, RESTLESS "rounds=12"));

    for (size_t node = 0; node <= 4; node++) {
        const double best =
            query_number("SELECT round FROM metrics WHERE run_id = 1 AND node = %zu "
                         "AND model <> 'meme' AND split <> 'train' "
                         "ORDER BY accuracy DESC, round LIMIT 1",
                         node);
        simulate(fm_phrase_of(RESTLESS "rounds=%g", best).text);

        const fm_digest wanted = exported_weights((fm_export_request){node + 2, .node = node});
        const fm_digest found = exported_weights((fm_export_request){1, node, .best = true});
        assert_string_equal(found.hex, wanted.hex);
    }
    assert_rows("SELECT max(round < 12) FROM best WHERE run_id = 1 GROUP BY node = 0", "1 1");
}

TEST(under_fedavg_each_node_exports_the_global_model)
{
    simulate("algorithm=fedavg");
    const fm_digest digest = exported_weights((fm_export_request){.run = 1, .node = 3});
    assert_rows("SELECT model_sha256 FROM runs", digest.hex);
}

TEST(a_model_that_does_not_exist_is_refused)
{
    simulate("algorithm=local eval.node_best=false");
    assert_refused(export((fm_export_request){.run = 1}), "no global model");
    assert_refused(export((fm_export_request){.run = 1, .node = 5}), "no node 5");
    assert_refused(export((fm_export_request){1, 1, .best = true}), "eval.node_best");

    simulate("data.holdout=0 rounds=1 nodes=2 nodes_per_round=1");
    const size_t drawn = (size_t)query_number("SELECT max(node) FROM metrics WHERE run_id = 2");
    assert_refused(export((fm_export_request){.run = 2, .node = 3 - drawn}), "was not drawn");
    assert_refused(export((fm_export_request){2, drawn, .best = true}), "no score on a holdout");
    assert_false(fm_file_exists("model.safetensors"));
}

TEST(a_name_that_promises_another_format_is_refused)
{
    const char *const names[] = {"m.pt", "m.pth", "m.pkl", "m.onnx", "m.npz"};
    simulate("rounds=1");
    for (size_t i = 0; i < FM_COUNT(names); i++) {
        assert_refused(export_model("runs.db", (fm_export_request){.run = 1}, names[i]),
                       "end it in .safetensors");
        assert_false(fm_file_exists(names[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(the_exported_global_model_has_the_recorded_hash),
        rigged(the_best_model_is_that_of_a_run_that_ended_in_the_best_round),
        rigged(under_fedavg_each_node_exports_the_global_model),
        rigged(a_model_that_does_not_exist_is_refused),
        rigged(a_name_that_promises_another_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
