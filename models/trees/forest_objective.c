/* What a forest's raw scores mean, by the name of its objective. */
#include "models/trees/forest.h"

#include <math.h>
#include <stdlib.h>

typedef struct meaning {
    const char *name;
    fm_goal goal;
    fm_link_function link;
} meaning;

static const meaning meanings[] = {
    {"regression", FM_GOAL_REGRESSION, FM_LINK_NONE},
    {"regression_l1", FM_GOAL_REGRESSION, FM_LINK_NONE},
    {"huber", FM_GOAL_REGRESSION, FM_LINK_NONE},
    {"fair", FM_GOAL_REGRESSION, FM_LINK_NONE},
    {"quantile", FM_GOAL_REGRESSION, FM_LINK_NONE},
    {"mape", FM_GOAL_REGRESSION, FM_LINK_NONE},
    {"poisson", FM_GOAL_REGRESSION, FM_LINK_EXP},
    {"gamma", FM_GOAL_REGRESSION, FM_LINK_EXP},
    {"tweedie", FM_GOAL_REGRESSION, FM_LINK_EXP},
    {"cross_entropy_lambda", FM_GOAL_REGRESSION, FM_LINK_SOFTPLUS},
    {"cross_entropy", FM_GOAL_BINARY, FM_LINK_SIGMOID},
    {"binary", FM_GOAL_BINARY, FM_LINK_SIGMOID},
    {"multiclass", FM_GOAL_MULTICLASS, FM_LINK_SOFTMAX},
    {"multiclassova", FM_GOAL_MULTICLASS, FM_LINK_SIGMOID},
    {"lambdarank", FM_GOAL_RANKING, FM_LINK_NONE},
    {"rank_xendcg", FM_GOAL_RANKING, FM_LINK_NONE},
};

static fm_status find_meaning(meaning *found, const char *name, size_t outputs, fm_error *error)
{
    if (!*name || strcmp(name, "custom") == 0) {
        *found = outputs > 1 ? (meaning){name, FM_GOAL_MULTICLASS, FM_LINK_SOFTMAX}
                             : (meaning){name, FM_GOAL_REGRESSION, FM_LINK_NONE};
        return FM_OK;
    }

    fm_guess guess = {.given = name};
    for (size_t i = 0; i < FM_COUNT(meanings); i++) {
        *found = meanings[i];
        if (strcmp(found->name, name) == 0)
            return FM_OK;
        fm_guess_offer(&guess, found->name);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, "objective");
}

fm_status fm_forest_set_objective(fm_forest *forest, const char *objective, fm_error *error)
{
    const fm_phrase name = fm_phrase_of("%.*s", (int)strcspn(objective, " "), objective);
    meaning found;
    FM_TRY(find_meaning(&found, name.text, forest->outputs, error));
    if ((found.goal == FM_GOAL_MULTICLASS) != (forest->outputs > 1))
        return FM_REFUSE(error, "the objective %s does not go with %s a round", name.text,
                         fm_text_amount(forest->outputs, "tree").text);

    const char *slope = strstr(objective, " sigmoid:");
    forest->goal = found.goal;
    forest->link =
        found.link == FM_LINK_NONE && strstr(objective, " sqrt") ? FM_LINK_SQUARE : found.link;
    forest->slope =
        slope && found.link == FM_LINK_SIGMOID ? strtod(slope + strlen(" sigmoid:"), NULL) : 1;
    if (!(forest->slope > 0 && isfinite(forest->slope)))
        return FM_REFUSE(error, "the objective's sigmoid must be a number above 0");
    return fm_arena_copy_text(&forest->objective, &forest->arena, objective, error);
}

static void scale(double *scores, const fm_forest *forest)
{
    const size_t rounds = forest->averages ? fm_max(forest->tree_count / forest->outputs, 1) : 1;
    for (size_t i = 0; i < forest->outputs; i++)
        scores[i] = scores[i] / (double)rounds * forest->slope;
}

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static void softmax(double *scores, size_t count)
{
    double top = scores[0];
    for (size_t i = 1; i < count; i++)
        top = fmax(top, scores[i]);

    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        scores[i] = exp(scores[i] - top);
        sum += scores[i];
    }
    for (size_t i = 0; i < count; i++)
        scores[i] /= sum;
}

void fm_forest_apply_link(double *scores, const fm_forest *forest)
{
    scale(scores, forest);
    switch (forest->link) {
    case FM_LINK_NONE:
        break;
    case FM_LINK_SIGMOID:
        for (size_t i = 0; i < forest->outputs; i++)
            scores[i] = 1 / (1 + exp(-scores[i]));
        break;
    case FM_LINK_SOFTMAX:
        softmax(scores, forest->outputs);
        break;
    case FM_LINK_EXP:
        *scores = exp(*scores);
        break;
    case FM_LINK_SOFTPLUS:
        *scores = softplus(*scores);
        break;
    case FM_LINK_SQUARE:
        *scores *= fabs(*scores);
        break;
    }
}

void fm_forest_meet_goal(double *scores, const fm_forest *forest)
{
    if (forest->goal == FM_GOAL_REGRESSION) {
        fm_forest_apply_link(scores, forest);
        return;
    }

    /* Where each class has a probability of its own, the logits are the logarithms of those. */
    scale(scores, forest);
    if (forest->goal == FM_GOAL_MULTICLASS && forest->link == FM_LINK_SIGMOID)
        for (size_t i = 0; i < forest->outputs; i++)
            scores[i] = -softplus(-scores[i]);
}
