/* The keys of an experiment file. */
#include "algorithms/asynchrony.h"
#include "algorithms/codec.h"
#include "algorithms/experiment.h"
#include "algorithms/faulty.h"
#include "algorithms/merge_rule.h"
#include "algorithms/route.h"
#include "algorithms/server_optimizer.h"
#include "models/optimizer.h"

static const fm_option augment_options[] = {
    {FM_OPTION(fm_augmentation, crop, count), .fallback = "0", .min = 0, .max = 1024,
     .help =
         "pad a training image with this many black pixels, and crop it back at a random place"},
    {FM_OPTION(fm_augmentation, flip, flag), .fallback = "false",
     .help = "mirror half of the training images, at random, from left to right"},
    {FM_OPTION(fm_augmentation, mixup, real), .fallback = "0", .min = 0, .max = 1000,
     .help =
         "above 0, blend pairs of rows and their labels by a share drawn from Beta(mixup, mixup)"},
    {0},
};

static const fm_option train_options[] = {
    {FM_OPTION(fm_training, epochs, count), .fallback = "1", .min = 1, .max = 1e6,
     .help = "the passes that a node makes over its rows in a round"},
    {FM_OPTION(fm_training, steps, count), .fallback = "0", .min = 0, .max = 1e9,
     .help = "above 0, a node trains on this many batches in a round instead, and next time goes "
             "on in its rows from there"},
    {FM_OPTION(fm_training, batch, count), .fallback = "32", .min = 1, .max = 1e6,
     .help = "the rows in a batch; a last short batch is trained on"},
    {FM_OPTION(fm_training, shuffle, flag), .fallback = "true",
     .help = "whether each epoch takes the rows in a new order"},
    {FM_OPTION(fm_training, optimizer, part), FM_FAMILY(fm_optimizer_family),
     .fallback = "{\"kind\": \"sgd\", \"momentum\": 0.9, \"weight_decay\": 0.0005}",
     .help = "for each model that a node trains"},
    {FM_OPTION(fm_training, clip, real), .min = 0, .max = 1e9, .above_min = true,
     .help = "scale a model's gradient down to this norm where it is larger"},
    {FM_OPTION(fm_training, lr_scale, real), .fallback = "1", .min = 0, .max = 1e6,
     .help = "what a node multiplies the round's learning rate by; for use in `overrides`"},
    {FM_OPTION(fm_training, stragglers, real), .fallback = "0", .min = 0, .max = 1,
     .help = "the chance that in a round a node stops after a random one of its steps, and sends "
             "what it has"},
    {FM_OPTION(fm_training, augment, group), .members = augment_options},
    {0},
};

static const fm_option finetune_options[] = {
    {FM_OPTION(fm_tuning, epochs, count), .fallback = "0", .min = 0, .max = 1e6,
     .help = "after the last round, every node trains a copy of its own model for this many"},
    {FM_OPTION(fm_tuning, lr, real), .min = 0, .max = 1000, .above_min = true,
     .help = "the learning rate for that; unset, the last round's"},
    {0},
};

static const char *const judges[] = {"test", "holdout", NULL};

static const fm_option eval_options[] = {
    {FM_OPTION(fm_evaluation, every, count), .fallback = "1", .min = 1, .max = 1e9,
     .help = "the rounds between evaluations; the last round is always evaluated"},
    {FM_OPTION(fm_evaluation, node_test, flag), .fallback = "false",
     .help = "also score each node's local model and meme on the whole test set"},
    {FM_OPTION(fm_evaluation, node_best, flag), .fallback = "true",
     .help = "keep each node's best local model, by its holdout"},
    {FM_OPTION(fm_evaluation, k, count), .fallback = "5", .min = 1, .max = 1e4,
     .help = "in ranking, NDCG is of this many rows from the top of each query"},
    {FM_OPTION(fm_evaluation, metric, choice), .choices = fm_criterion_names,
     .help =
         "what the best model goes by; unset, accuracy, in regression rmse, and in ranking ndcg"},
    {FM_OPTION(fm_evaluation, on, choice), .choices = judges,
     .help = "where the best round is found: on the test set, or on the nodes' holdouts, pooled; "
             "unset, the first of these that there is"},
    {FM_OPTION(fm_evaluation, patience, count), .fallback = "0", .min = 0, .max = 1e9,
     .help = "above 0, the run ends after this many evaluations in a row without a better score"},
    {0},
};

static const fm_option node_option = {.type = &fm_type_count, .min = 1, .max = 1e9};

const fm_option fm_override_options[] = {
    {FM_OPTION(fm_profile, nodes, list), .required = true, .item = &node_option,
     .item_size = sizeof(size_t), .help = "the nodes that it is for"},
    {FM_OPTION(fm_profile, local_model, network),
     .help = "their local model; they then start without the common `local_init`"},
    {FM_OPTION(fm_profile, local_init, path), .help = "their local model's first weights"},
    {FM_OPTION(fm_profile, train, group), .members = train_options,
     .help = "the keys of `train` that differ for them"},
    {0},
};

/* An override starts as a copy of the common profile, which the table has read by then. */
static fm_status read_override(const fm_option *option, fm_reading *reading, json_t *value,
                               void *target)
{
    fm_profile *profile = target;
    *profile = ((const fm_experiment *)reading->root)->common;

    json_t *model = json_object_get(value, "local_model");
    if (model && !json_is_null(model))
        profile->local_init = NULL;
    return fm_type_group.read(option, reading, value, target);
}

static json_t *write_override(const fm_option *option, const void *source)
{
    return fm_type_group.write(option, source);
}

static void describe_override(const fm_option *option, fm_buffer *out)
{
    fm_type_group.describe(option, out);
}

static const fm_type override_type = {read_override, write_override, describe_override};
static const fm_option override_option = {.type = &override_type, .members = fm_override_options};

#define COMMON_OPTION(field, type_name) \
    .name = #field, .type = &fm_type_##type_name, .offset = offsetof(fm_experiment, common.field)

const fm_option fm_experiment_options[] = {
    {FM_OPTION(fm_experiment, name, text),
     .help = "what the run is listed as; unset, the file's name"},
    {FM_OPTION(fm_experiment, seed, count), .fallback = "1", .min = 0, .max = 1e15,
     .help = "decides every random draw"},
    {FM_OPTION(fm_experiment, nodes, count), .min = 1, .max = 1e9,
     .help = "how many nodes there are; unset, 10, or one for each site where the partition goes "
             "by a column or by file"},
    {FM_OPTION(fm_experiment, nodes_per_round, count), .min = 1, .max = 1e9,
     .help = "how many are drawn at random for each round; unset, all"},
    {FM_OPTION(fm_experiment, rounds, count), .fallback = "10", .min = 1, .max = 1e9,
     .help = "how many rounds to run"},
    {FM_OPTION(fm_experiment, attendance, group), .members = fm_attendance_options},
    {FM_OPTION(fm_experiment, data, group), .required = true, .members = fm_data_options},
    {FM_OPTION(fm_experiment, algorithm, part), .fallback = "\"fml\"",
     FM_FAMILY(fm_algorithm_family), .help = "what nodes train and send"},
    {FM_OPTION(fm_experiment, route, part), .fallback = "\"aggregator\"",
     FM_FAMILY(fm_route_family), .help = "where memes go"},
    {FM_OPTION(fm_experiment, asynchrony, part), .fallback = "\"none\"",
     FM_FAMILY(fm_asynchrony_family),
     .help = "whether a round goes on while some nodes still train"},
    {FM_OPTION(fm_experiment, merge, part), .fallback = "\"mean\"", FM_FAMILY(fm_merge_family),
     .help = "how a round's memes become one step"},
    {FM_OPTION(fm_experiment, server_optimizer, part), .fallback = "\"sgd\"",
     FM_FAMILY(fm_server_optimizer_family), .help = "how that step moves the global model"},
    {FM_OPTION(fm_experiment, codec, part), .fallback = "\"none\"", FM_FAMILY(fm_codec_family),
     .help = "how memes travel to the aggregator"},
    {FM_OPTION(fm_experiment, privacy, group), .members = fm_privacy_options},
    {FM_OPTION(fm_experiment, model, model), .fallback = "\"mlp\"",
     .help = "the global model, and so every node's meme"},
    {FM_OPTION(fm_experiment, init, path),
     .help = "a safetensors file with the global model's first weights; unset, random"},
    {COMMON_OPTION(local_model, network), .help = "each node's private model; unset, as `model`"},
    {COMMON_OPTION(local_init, path),
     .help =
         "a safetensors file with the local models' first weights; unset, random for each node"},
    {COMMON_OPTION(train, group), .members = train_options},
    {FM_OPTION(fm_experiment, overrides, list), .fallback = "[]", .item = &override_option,
     .item_size = sizeof(fm_profile), .help = "other settings for some nodes"},
    {FM_OPTION(fm_experiment, lr, group), .members = fm_schedule_options},
    {FM_OPTION(fm_experiment, finetune, group), .members = finetune_options},
    {FM_OPTION(fm_experiment, eval, group), .members = eval_options},
    {FM_OPTION(fm_experiment, devices, group), .members = fm_devices_options},
    {FM_OPTION(fm_experiment, faulty, part), .fallback = "\"none\"", FM_FAMILY(fm_fault_family),
     .help = "makes some nodes misbehave, to try `merge` on"},
    {0},
};
