#include "tests/surface/c_api.h"

#include "base/options.h"

#include <fedmeme/fedmeme.h>

#define HAS_TYPE(function, ...)                                                     \
    _Static_assert(__builtin_types_compatible_p(__typeof__(function), __VA_ARGS__), \
                   #function " has been released with another type")

HAS_TYPE(fm_output_choice, size_t(const fm_output *, size_t));
HAS_TYPE(fm_loss_supervise, void(const fm_output *, fm_labels, double));
HAS_TYPE(fm_loss_supervise_row, void(const fm_output *, fm_labels, double, size_t));
HAS_TYPE(fm_loss_distill, void(const fm_output *, const fm_output *, double, double));
HAS_TYPE(fm_ramp_at, double(const fm_ramp *, size_t));
HAS_TYPE(fm_plugin_load, fm_status(const char *, fm_error *));
HAS_TYPE(fm_plugin_add, fm_status(const fm_plugin *, fm_error *));
HAS_TYPE(fm_simulation_create,
         fm_status(fm_simulation **, const fm_simulation_options *, fm_error *));
HAS_TYPE(fm_simulation_destroy, void(fm_simulation *));
HAS_TYPE(fm_simulation_run, fm_status(fm_simulation *, fm_error *));
HAS_TYPE(fm_simulation_stop, void(fm_simulation *));
HAS_TYPE(fm_simulation_result, const fm_run_result *(const fm_simulation *));
HAS_TYPE(fm_simulation_export, fm_status(fm_simulation *, size_t, bool, const char *, fm_error *));
HAS_TYPE(fm_trained_load, fm_status(fm_trained **, const char *, fm_error *));
HAS_TYPE(fm_trained_destroy, void(fm_trained *));
HAS_TYPE(fm_trained_signature, const fm_signature *(const fm_trained *));
HAS_TYPE(fm_trained_predict_pixels,
         fm_status(const fm_answers **, fm_trained *, const uint8_t *, size_t, size_t, fm_error *));
HAS_TYPE(fm_trained_predict_numbers,
         fm_status(const fm_answers **, fm_trained *, const float *, size_t, size_t, fm_error *));
HAS_TYPE(fm_trained_predict_cells, fm_status(const fm_answers **, fm_trained *, const char *const *,
                                             const char *const *, size_t, size_t, fm_error *));
HAS_TYPE(*(fm_kind){0}.check, fm_status(const void *, fm_error *));
HAS_TYPE(*(fm_algorithm){0}.plan, void(fm_plan *, const void *));
HAS_TYPE(*(fm_algorithm){0}.teach, void(const fm_task *, const fm_lesson *));
HAS_TYPE(*(fm_algorithm){0}.steer_meme, void(const fm_task *, fm_slice, float *));
HAS_TYPE(*(fm_algorithm){0}.steer_local, void(const fm_task *, fm_slice, float *));
HAS_TYPE(*(fm_algorithm){0}.after_step, void(const fm_task *));
HAS_TYPE(*(fm_algorithm){0}.finish, void(fm_task *));
HAS_TYPE(*(fm_algorithm){0}.weigh, double(const void *, const double *));
HAS_TYPE(*(fm_algorithm){0}.conclude, void(const fm_outcome *, fm_merged));
HAS_TYPE(*(fm_simulation_options){0}.on_round,
         void(fm_simulation *, const fm_round_result *, void *));

typedef struct fact {
    const char *name;
    size_t value;
} fact;

#define MEMBER(type, member) "offset " #type "." #member, offsetof(type, member)
#define SIZE(type) "size " #type, sizeof(type)
#define CONSTANT(name) "constant " #name, name

static const fact facts[] = {
    {MEMBER(fm_error, message)},
    {MEMBER(fm_scale, mean)},
    {MEMBER(fm_scale, std)},
    {MEMBER(fm_output, classes)},
    {MEMBER(fm_output, rows)},
    {MEMBER(fm_output, logits)},
    {MEMBER(fm_output, probabilities)},
    {MEMBER(fm_output, gradient)},
    {MEMBER(fm_output, target)},
    {MEMBER(fm_labels, of)},
    {MEMBER(fm_labels, mixed)},
    {MEMBER(fm_option, name)},
    {MEMBER(fm_option, type)},
    {MEMBER(fm_option, offset)},
    {MEMBER(fm_option, size)},
    {MEMBER(fm_option, help)},
    {MEMBER(fm_option, fallback)},
    {MEMBER(fm_option, required)},
    {MEMBER(fm_option, above_min)},
    {MEMBER(fm_option, below_max)},
    {MEMBER(fm_option, min)},
    {MEMBER(fm_option, max)},
    {MEMBER(fm_option, choices)},
    {MEMBER(fm_option, members)},
    {MEMBER(fm_option, item)},
    {MEMBER(fm_option, item_size)},
    {MEMBER(fm_list, count)},
    {MEMBER(fm_list, items)},
    {MEMBER(fm_ramp, from)},
    {MEMBER(fm_ramp, to)},
    {MEMBER(fm_ramp, rounds)},
    {MEMBER(fm_kind, name)},
    {MEMBER(fm_kind, help)},
    {MEMBER(fm_kind, options)},
    {MEMBER(fm_kind, settings_size)},
    {MEMBER(fm_kind, check)},
    {MEMBER(fm_plan, has_meme)},
    {MEMBER(fm_plan, local)},
    {MEMBER(fm_plan, weighs_by_rows)},
    {MEMBER(fm_plan, pools_rows)},
    {MEMBER(fm_plan, head)},
    {MEMBER(fm_plan, private_layer)},
    {MEMBER(fm_plan, head_epochs)},
    {MEMBER(fm_plan, has_memory)},
    {MEMBER(fm_plan, has_guide)},
    {MEMBER(fm_plan, sends_guide)},
    {MEMBER(fm_plan, has_report)},
    {MEMBER(fm_plan, numbers)},
    {MEMBER(fm_slice, count)},
    {MEMBER(fm_slice, weights)},
    {MEMBER(fm_slice, global)},
    {MEMBER(fm_slice, memory)},
    {MEMBER(fm_slice, guide)},
    {MEMBER(fm_slice, report)},
    {MEMBER(fm_task, settings)},
    {MEMBER(fm_task, seed)},
    {MEMBER(fm_task, node)},
    {MEMBER(fm_task, round)},
    {MEMBER(fm_task, rows)},
    {MEMBER(fm_task, steps)},
    {MEMBER(fm_task, step)},
    {MEMBER(fm_task, rate)},
    {MEMBER(fm_task, reach)},
    {MEMBER(fm_task, slices)},
    {MEMBER(fm_task, slice_count)},
    {MEMBER(fm_task, numbers)},
    {MEMBER(fm_lesson, labels)},
    {MEMBER(fm_lesson, local)},
    {MEMBER(fm_lesson, meme)},
    {MEMBER(fm_outcome, settings)},
    {MEMBER(fm_outcome, round)},
    {MEMBER(fm_outcome, turnout)},
    {MEMBER(fm_outcome, numbers)},
    {MEMBER(fm_merged, count)},
    {MEMBER(fm_merged, step)},
    {MEMBER(fm_merged, global)},
    {MEMBER(fm_merged, guide)},
    {MEMBER(fm_merged, report)},
    {MEMBER(fm_algorithm, kind)},
    {MEMBER(fm_algorithm, plan)},
    {MEMBER(fm_algorithm, teach)},
    {MEMBER(fm_algorithm, steer_meme)},
    {MEMBER(fm_algorithm, steer_local)},
    {MEMBER(fm_algorithm, after_step)},
    {MEMBER(fm_algorithm, finish)},
    {MEMBER(fm_algorithm, weigh)},
    {MEMBER(fm_algorithm, conclude)},
    {MEMBER(fm_plugin, version)},
    {MEMBER(fm_plugin, algorithm)},
    {MEMBER(fm_round_result, round)},
    {MEMBER(fm_round_result, rounds)},
    {MEMBER(fm_round_result, participants)},
    {MEMBER(fm_round_result, rejections)},
    {MEMBER(fm_round_result, seconds)},
    {MEMBER(fm_round_result, train_loss)},
    {MEMBER(fm_round_result, global_accuracy)},
    {MEMBER(fm_round_result, local_accuracy)},
    {MEMBER(fm_round_result, global_rmse)},
    {MEMBER(fm_round_result, local_rmse)},
    {MEMBER(fm_round_result, global_auc)},
    {MEMBER(fm_round_result, local_auc)},
    {MEMBER(fm_round_result, global_ndcg)},
    {MEMBER(fm_round_result, local_ndcg)},
    {MEMBER(fm_round_result, epsilon)},
    {MEMBER(fm_run_result, run)},
    {MEMBER(fm_run_result, rounds)},
    {MEMBER(fm_run_result, seconds)},
    {MEMBER(fm_run_result, virtual_seconds)},
    {MEMBER(fm_run_result, global_accuracy)},
    {MEMBER(fm_run_result, local_accuracy)},
    {MEMBER(fm_run_result, global_rmse)},
    {MEMBER(fm_run_result, local_rmse)},
    {MEMBER(fm_run_result, global_auc)},
    {MEMBER(fm_run_result, local_auc)},
    {MEMBER(fm_run_result, global_ndcg)},
    {MEMBER(fm_run_result, local_ndcg)},
    {MEMBER(fm_run_result, epsilon)},
    {MEMBER(fm_run_result, model_sha256)},
    {MEMBER(fm_run_result, warnings)},
    {MEMBER(fm_simulation_options, size)},
    {MEMBER(fm_simulation_options, experiment)},
    {MEMBER(fm_simulation_options, resume)},
    {MEMBER(fm_simulation_options, assignments)},
    {MEMBER(fm_simulation_options, db)},
    {MEMBER(fm_simulation_options, threads)},
    {MEMBER(fm_simulation_options, memory)},
    {MEMBER(fm_simulation_options, on_round)},
    {MEMBER(fm_simulation_options, context)},
    {MEMBER(fm_signature, takes_pixels)},
    {MEMBER(fm_signature, row_size)},
    {MEMBER(fm_signature, channels)},
    {MEMBER(fm_signature, height)},
    {MEMBER(fm_signature, width)},
    {MEMBER(fm_signature, column_names)},
    {MEMBER(fm_signature, outputs)},
    {MEMBER(fm_signature, class_names)},
    {MEMBER(fm_answers, rows)},
    {MEMBER(fm_answers, values)},
    {MEMBER(fm_answers, classes)},
    {MEMBER(fm_answers, unseen)},

    /* Those that a user lays out, or that go by value. The linker may copy an fm_type into a
       program. */
    {SIZE(fm_error)},
    {SIZE(fm_scale)},
    {SIZE(fm_output)},
    {SIZE(fm_labels)},
    {SIZE(fm_option)},
    {SIZE(fm_list)},
    {SIZE(fm_ramp)},
    {SIZE(fm_kind)},
    {SIZE(fm_slice)},
    {SIZE(fm_merged)},
    {SIZE(fm_algorithm)},
    {SIZE(fm_type)},

    {CONSTANT(FM_OK)},
    {CONSTANT(FM_FAILED)},
    {CONSTANT(FM_INVALID)},
    {CONSTANT(FM_STOPPED)},
    {CONSTANT(FM_NO_LOCAL)},
    {CONSTANT(FM_ANY_LOCAL)},
    {CONSTANT(FM_TWIN_LOCAL)},
    {CONSTANT(FM_NUMBERS)},
};

void list_c_api(fm_buffer *lines)
{
    for (size_t i = 0; i < FM_COUNT(facts); i++)
        fm_buffer_print(lines, "%s %zu\n", facts[i].name, facts[i].value);
}
