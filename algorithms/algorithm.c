/* The algorithms by name. A new one is a file in rules/, and two lines here. */
#include "algorithms/algorithm.h"

#include "algorithms/route.h"

#include <string.h>

enum {
    MOST_ALGORITHMS = 64
};

extern const fm_algorithm fm_algorithm_fml;
extern const fm_algorithm fm_algorithm_fedavg;
extern const fm_algorithm fm_algorithm_local;
extern const fm_algorithm fm_algorithm_centralized;
extern const fm_algorithm fm_algorithm_fedprox;
extern const fm_algorithm fm_algorithm_scaffold;
extern const fm_algorithm fm_algorithm_fednova;
extern const fm_algorithm fm_algorithm_ditto;
extern const fm_algorithm fm_algorithm_fedper;
extern const fm_algorithm fm_algorithm_fedrep;
extern const fm_algorithm fm_algorithm_fedbn;
extern const fm_algorithm fm_algorithm_boost;

/* Those that are added take the free places. */
static const fm_kind *kinds[MOST_ALGORITHMS + 1] = {
    &fm_algorithm_fml.kind,         &fm_algorithm_fedavg.kind,  &fm_algorithm_local.kind,
    &fm_algorithm_centralized.kind, &fm_algorithm_fedprox.kind, &fm_algorithm_scaffold.kind,
    &fm_algorithm_fednova.kind,     &fm_algorithm_ditto.kind,   &fm_algorithm_fedper.kind,
    &fm_algorithm_fedrep.kind,      &fm_algorithm_fedbn.kind,   &fm_algorithm_boost.kind,
};

static fm_digest plugins[MOST_ALGORITHMS + 1]; /* by place in `kinds` */

/* What the papers call algorithms, and here is a part that goes with one. */
static const struct {
    const char *name;
    const char *key;
    const char *value;
} other_parts[] = {
    {"fedbuff", "asynchrony", "fedbuff"},
    {"fedasync", "asynchrony", "fedasync"},
    {"gossip", "route", "gossip"},
    {"relay", "route", "relay"},
    {"hogwild", "route", "hogwild"},
    {"fedadam", "server_optimizer", "adam"},
    {"fedyogi", "server_optimizer", "yogi"},
    {"fedadagrad", "server_optimizer", "adagrad"},
    {"fedavgm", "server_optimizer", "sgd, with a momentum such as 0.9"},
};

static void hint(const char *name, fm_error *error)
{
    for (size_t i = 0; i < FM_COUNT(other_parts); i++) {
        if (strcasecmp(name, other_parts[i].name) == 0) {
            fm_error_set(error,
                         "\"%s\" is a kind of `%s`, which goes beside an algorithm such as fedavg; "
                         "set %s to %s",
                         name, other_parts[i].key, other_parts[i].key, other_parts[i].value);
            return;
        }
    }

    const fm_error cause = *error;
    fm_error_set(error, "%s (one of your own needs --plugin)", cause.message);
}

const fm_family fm_algorithm_family = {"algorithm", kinds, hint};

const fm_halves *fm_halves_of(const fm_experiment *experiment)
{
    const fm_halves *own = fm_algorithm_halves(fm_algorithm_of(experiment));
    return own ? own : &fm_route_of(experiment)->halves;
}

bool fm_algorithm_corrects_merges(const fm_experiment *experiment)
{
    const fm_algorithm *algorithm = fm_algorithm_of(experiment);
    return experiment->plan.has_guide || fm_plan_has_extras(&experiment->plan) ||
           algorithm->weigh || algorithm->conclude;
}

bool fm_algorithm_is_known(const char *name)
{
    for (const fm_kind *const *kind = kinds; *kind; kind++)
        if (strcmp((*kind)->name, name) == 0)
            return true;
    return false;
}

fm_status fm_algorithm_enter(const fm_algorithm *algorithm, fm_digest plugin, fm_error *error)
{
    size_t count = 0;
    for (; kinds[count]; count++)
        if (kinds[count] == &algorithm->kind)
            return FM_OK;
    if (fm_algorithm_is_known(algorithm->kind.name))
        return FM_REFUSE(error, "there is an algorithm called %s already; choose another name",
                         algorithm->kind.name);
    if (count == MOST_ALGORITHMS)
        return FM_REFUSE(error, "there is no room for more than %d algorithms", MOST_ALGORITHMS);

    kinds[count] = &algorithm->kind;
    plugins[count] = plugin;
    return FM_OK;
}

fm_digest fm_algorithm_plugin(const fm_experiment *experiment)
{
    size_t place = 0;
    while (kinds[place] && kinds[place] != experiment->algorithm.kind)
        place++;
    return plugins[place];
}
