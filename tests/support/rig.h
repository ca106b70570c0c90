/*
 * A small experiment, and two ways to run it: by hand with no sockets, or in the simulator.
 *
 * `settings` change it as --set does. They are parted by spaces, and ' stands for ":
 *
 *     "rounds=5 lr.decay={'kind':'step','every':2}"
 */
#ifndef FM_TESTS_RIG_H
#define FM_TESTS_RIG_H

#include "sim/sim.h"
#include "tests/support/sandbox.h"

/* Settings that draw from every random stream there is. */
#define RANDOM_THROUGHOUT                                                                       \
    "nodes=8 nodes_per_round=5 data.partition=dirichlet train.augment={'crop':1,'flip':true} "  \
    "model={'layers':[{'kind':'conv','out':3,'kernel':3},'batchnorm','relu','flatten',"         \
    "'dropout','dense']} overrides=[{'nodes':[2,5],'local_model':'linear','train':{'epochs':2," \
    "'optimizer':'adam'}}] "

/* Settings for trees that rank the table of write_searches, in searches.csv. */
#define RANKING                                                                                    \
    "train=null lr=null model={'kind':'gbdt','min_data_in_leaf':3} data={'source':'searches.csv'," \
    "'task':'rank','query':'qid','weight':'sample_weight','partition':'dirichlet','holdout':0.3} "

/* A test in a sandbox that holds the small experiment. */
#define rigged(test) cmocka_unit_test_setup_teardown(test, rig_enter, sandbox_leave)

/*
 * Writes small.json and its data, quarters/: 3 rounds of FML with a linear model, among 4 nodes
 * that each train on 18 rows in batches of 8 and hold out 6; and 40 test rows.
 */
int rig_enter(void **state);

/* Must not be moved. */
typedef struct word_list {
    char text[2048];
    char *items[64]; /* ends with NULL */
    size_t count;
} word_list;

fm_list split_words(word_list *words, const char *text);

FM_CHECKED fm_status load_experiment(fm_experiment **out, const char *settings);

enum {
    RIG_RUN = 7,
    RIG_MOST_NODES = 16,
};

/* Starts as {0}, and must not be moved. */
typedef struct rig {
    fm_experiment *experiment;
    fm_data *data;
    fm_partition *partition;
    fm_setup *setup;
    fm_pool *pool;

    fm_aggregator *aggregator;
    fm_state states[RIG_MOST_NODES + 1]; /* by node */
    void *desk;
    fm_buffer rows;
    atomic_bool stop;

    /* For a test to set: */
    bool has_strangers; /* before it is opened: nodes come and go, as deployed ones do */
    bool is_deployed;   /* before it is opened, too */
    bool away[RIG_MOST_NODES + 1];
    fm_pool *node_pool; /* borrowed */
    fm_post post;
} rig;

void rig_open(rig *r, const char *settings);

/* Puts an algorithm that is in no table in the experiment's place. */
void rig_open_with(rig *r, const char *settings, const fm_algorithm *algorithm);
void rig_cleanup(rig *r);

/* A new one, in place of any other, from what `states[0]` holds. */
void rig_start_aggregator(rig *r);

/* The report, if that ended the round. */
const fm_round_report *rig_advance(rig *r);
const fm_round_report *rig_wait(rig *r, double seconds);

/* The task of `node`, which must have one waiting. */
fm_message rig_take(rig *r, size_t node);

/* Steps the node that the task is for. The payload lasts until the next step. */
FM_CHECKED fm_status rig_step(fm_message *update, rig *r, const fm_message *task);
fm_message rig_perform(rig *r, fm_message task);
void rig_deliver(rig *r, fm_message update);

/*
 * Takes the node's task, and makes an update in which every weight is `value`. Lasts as a step's.
 */
fm_message rig_update_of(rig *r, size_t node, float value);

/* Of the global model. */
double rig_first_weight(const rig *r);

/* Takes, performs and delivers all that waits for `served`. Returns how many tasks that was. */
size_t rig_serve(rig *r, fm_node_range served);

/* Serves all nodes until the round ends. */
const fm_round_report *rig_finish_round(rig *r);

fm_digest rig_hash(rig *r);

/* Runs the small experiment, or resumes, into runs.db; on one thread unless `options` say more. */
FM_CHECKED fm_status simulate_with(fm_sim_options options, const char *settings);
void simulate(const char *settings);

#endif
