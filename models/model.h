/* A model as an experiment describes it: a name in the zoo, {"layers": [...]}, or trees. */
#ifndef FM_MODELS_MODEL_H
#define FM_MODELS_MODEL_H

#include "base/options.h"

typedef struct fm_model {
    const char *name; /* NULL unless it is from the zoo */
    fm_list layers;   /* of fm_part; none while the model is unset */
    fm_part trees;    /* in place of the layers, with settings of fm_boosting */
} fm_model;

extern const fm_type fm_type_network; /* fm_model, without trees */
extern const fm_type fm_type_model;
extern const fm_option fm_model_options[];

/* One item of a list of layers. */
extern const fm_option fm_layer_option;

/* A new object with the zoo's models by name. */
FM_CHECKED fm_status fm_model_zoo(json_t **zoo, fm_error *error);

/* A new description, from a name in the zoo, JSON, or the path of a .json file. */
FM_CHECKED fm_status fm_model_parse(json_t **description, const char *text, fm_error *error);

/* Whether a description is of trees. */
bool fm_model_names_trees(const json_t *value);

/* Reads a network that stands alone, outside any option table. */
FM_CHECKED fm_status fm_model_read(fm_model *model, fm_arena *arena, json_t *value,
                                   fm_error *error);

/* A new {"layers": [...]}, also for a model from the zoo; NULL if memory is short. */
json_t *fm_model_write_layers(const fm_model *model);

static inline const char *fm_model_title(const fm_model *model)
{
    return model->trees.kind ? model->trees.kind->name : model->name ? model->name : "custom";
}

#endif
