#include "algorithms/experiment.h"
#include "cli/command.h"
#include "cli/print.h"
#include "models/checkgrad.h"
#include "models/model_file.h"

#include <string.h>

/* An experiment file stands for its model. */
static fm_status describe_model(json_t **out, const char *operand, fm_error *error)
{
    FM_OWNED(json_t) *given = NULL;
    FM_TRY(fm_model_parse(&given, operand, error));

    FM_OWNED(json_t) *config = NULL;
    if (json_object_get(given, "data"))
        FM_TRY(fm_experiment_refresh(&config, given, error));

    json_t *inner = json_object_get(config ? config : given, "model");
    *out = json_incref(inner ? inner : given);
    return FM_OK;
}

static fm_status open_model(fm_model_file *file, const fm_arguments *arguments, fm_error *error)
{
    const char *operand = arguments->operand;
    if (*operand != '{' && strpbrk(operand, "./") && !fm_text_ends_with(operand, ".json")) {
        FM_TRY(fm_model_file_read(file, operand, error));
        return file->network ? FM_OK
                             : FM_REFUSE(error, "%s holds trees, which have no gradients", operand);
    }

    FM_OWNED(json_t) *description = NULL;
    FM_TRY(describe_model(&description, operand, error));
    FM_TRY(fm_model_read(&file->model, &file->arena, description, error));
    FM_TRY_IN(fm_network_create(&file->network, &file->model, arguments->input, arguments->classes,
                                error),
              error, "with --input %s", fm_shape_text(arguments->input).text);

    FM_TRY(FM_ARENA_NEW(file->weights, file->network->size, &file->arena, error));
    fm_network_initialize(file->weights, file->network,
                          fm_random_stream(arguments->seed, FM_FOR_WEIGHTS, 0, 0));
    return FM_OK;
}

static void print_check(void *context, const fm_gradient_check *check)
{
    (void)context;
    printf("%-24s %12s %12.3e %10.1e  %s\n", check->tensor->name,
           fm_text_count(check->tensor->size).text, check->norm, check->mismatch,
           check->mismatch <= FM_CHECKGRAD_TOLERANCE ? "ok" : "WRONG");
    fflush(stdout);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    fm_kernels kernels;
    FM_OWNED(fm_model_file) file = {0};
    FM_TRY(fm_kernels_choose(&kernels, error));
    FM_TRY(open_model(&file, arguments, error));

    printf("%-24s %12s %12s %10s\n", "tensor", "values", "gradient", "mismatch");
    FM_TRY(fm_checkgrad(file.network, &kernels, file.weights, arguments->batch, arguments->seed,
                        print_check, NULL, error));
    printf("Every gradient is within %g of finite differences, on the %s kernels.\n",
           FM_CHECKGRAD_TOLERANCE, fm_kernels_title(&kernels).text);
    return FM_OK;
}

const fm_command fm_command_checkgrad = {
    .name = "checkgrad",
    .operand = "MODEL",
    .summary = "compare a model's gradients with finite differences",
    .details =
        "Compares the gradient of every tensor with finite differences of the loss, on a batch of "
        "random rows, and fails if any differs by more than 0.001 of its norm.\n\n"
        "MODEL is a name in the zoo; {\"layers\": [...]}, as it is or in a JSON file; an "
        "experiment file, for its model and not its data; or a .safetensors file from `export`, "
        "which brings its own weights, input and classes. FEDMEME_KERNELS chooses the kernels to "
        "check.",
    .examples = "  fedmeme checkgrad lenet5\n"
                "  fedmeme checkgrad '{\"layers\": [{\"kind\": \"dense\", \"out\": 8}, \"tanh\", "
                "\"dense\"]}' --input 20\n"
                "  FEDMEME_KERNELS=openblas fedmeme checkgrad cnn --input 3x32x32 --classes 100\n",
    .flags = (const fm_flag *const[]){&fm_flag_input, &fm_flag_classes, &fm_flag_batch,
                                      &fm_flag_seed, &fm_flag_help, NULL},
    .run = run,
};
