#include "tests/support/combinations.h"

#include "tests/support/records.h"
#include "tests/support/rig.h"

#include <stdio.h>

#define DEEP "model={'layers':['flatten',{'kind':'dense','out':6},'relu','dropout','dense']} "
#define NORMED "model={'layers':['flatten',{'kind':'dense','out':6},'batchnorm','relu','dense']} "
#define TOPK "codec={'kind':'topk','share':0.1} "
#define FIVE "nodes=6 nodes_per_round=5 "

static const char *const deployable[] = {
    NORMED TOPK "algorithm=scaffold nodes_per_round=2 server_optimizer=adam train.stragglers=0.5",
    NORMED "algorithm=fednova nodes_per_round=2 codec=fp16 train.stragglers=0.5 train.epochs=2 "
           "server_optimizer={'kind':'sgd','momentum':0.9} faulty={'kind':'nan','share':0.4}",
    NORMED "algorithm=fedprox merge=median codec=int8 train.stragglers=0.5 finetune.epochs=1 "
           "faulty={'kind':'flip_sign','share':0.4}",
    DEEP TOPK "algorithm=ditto init=start.safetensors nodes_per_round=2 merge=clip "
              "server_optimizer=yogi train.augment.mixup=0.5 finetune={'epochs':1,'lr':0.01}",
    DEEP "algorithm=fedper init=start.safetensors merge={'kind':'trimmed_mean','beta':0.4} "
         "faulty={'kind':'noise','share':0.4} finetune.epochs=1",
    DEEP TOPK "algorithm=fedrep nodes_per_round=2 server_optimizer=adagrad "
              "faulty={'kind':'flip_labels','share':0.4}",
    NORMED "algorithm=fedbn merge={'kind':'krum','f':0} codec=int8",
    NORMED TOPK "algorithm={'kind':'fml','head':1} nodes_per_round=2 local_model=linear "
                "merge={'kind':'mean','weights':'rows'} train.augment.mixup=1 finetune.epochs=1",
    NORMED TOPK "algorithm=fedavg merge={'kind':'multi_krum','f':0,'m':2}",
};

static const char *const simulated[] = {
    NORMED TOPK FIVE "asynchrony={'kind':'fedbuff','buffer':2,'max_staleness':2} finetune.epochs=1 "
                     "devices={'speed':{'kind':'lognormal','median':1,'sigma':1},'dropout':0.1}",
    DEEP
    "algorithm=fedprox asynchrony=fedasync server_optimizer=adam faulty={'kind':'nan','share':0.4}",
    NORMED "algorithm=centralized train.augment.mixup=1",
    NORMED FIVE "route={'kind':'gossip','topology':'random','start':'different'} algorithm=fedavg "
                "faulty=nan train.stragglers=0.5 finetune.epochs=1",
    DEEP FIVE "route={'kind':'gossip','topology':'small_world'} algorithm={'kind':'fml','head':1} "
              "init=start.safetensors devices={'latency':1,'jitter':1,'dropout':0.2}",
    NORMED FIVE "route={'kind':'relay','order':'shuffled'} algorithm=fedbn faulty=nan",
    NORMED FIVE "merge=multi_krum faulty=noise codec=fp16",
    DEEP TOPK "nodes=6 nodes_per_round=2 privacy={'clip':0.1,'noise':0.5} server_optimizer=adam",
    NORMED "algorithm=fedbn nodes=6 nodes_per_round=1 privacy={'clip':0.1,'noise':0.5} "
           "finetune.epochs=1",
};

void combinations_prepare(void)
{
    FM_OWNED(fm_sim) *sim = NULL;
    word_list words;
    const fm_sim_options options = {
        .run.experiment = "small.json",
        .run.assignments = split_words(&words, DEEP "seed=9 rounds=1"),
        .run.db = "start.db",
        .run.threads = 1,
    };
    double seconds;
    assert_ok(fm_sim_create(&sim, &options, &check_error));
    assert_ok(fm_sim_run(&seconds, sim, (fm_watcher){0}, &check_error));
    assert_ok(export_model("start.db", (fm_export_request){.run = 1}, "start.safetensors"));
}

size_t combination_count(void)
{
    return FM_COUNT(deployable) + FM_COUNT(simulated);
}

size_t deployable_combinations(void)
{
    return FM_COUNT(deployable);
}

const char *combination(size_t index)
{
    static char settings[1024];
    snprintf(settings, sizeof settings,
             "nodes=3 rounds=%d eval.every=2 data.partition=dirichlet %s", COMBINATION_ROUNDS,
             index < FM_COUNT(deployable) ? deployable[index]
                                          : simulated[index - FM_COUNT(deployable)]);
    return settings;
}
