#include "tests/sim/faults/audit.h"

#include "algorithms/asynchrony.h"
#include "algorithms/averaging.h"
#include "algorithms/merge_rule.h"
#include "algorithms/server_optimizer.h"
#include "algorithms/update.h"

#include <string.h>

/* The halves of an algorithm have no room for a context of the test's. */
static struct {
    audit *books;
    const fm_aggregator_half *real;
    fm_aggregator_half half;
    fm_halves halves;
    fm_algorithm algorithm;
} watch;

static uint64_t fingerprint_of(fm_bytes bytes)
{
    uint64_t fingerprint;
    assert_ok(fm_fingerprint(&fingerprint, bytes, &check_error));
    return fingerprint;
}

uint64_t model_fingerprint(const fm_state *state)
{
    return fingerprint_of(fm_state_read(state, FM_STATE_MODEL));
}

uint64_t report_fingerprint(const fm_round_report *report)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "%zu %a %zu %zu %zu %zu", report->round, report->rate,
                    report->participants, report->bytes_up, report->bytes_down,
                    report->rejection_count);

    for (const fm_metric *m = report->metrics; m < report->metrics + report->metric_count; m++)
        fm_buffer_print(&text, ", %zu %a %d %d %a %a %zu", m->node, m->rate, m->score.model,
                        m->score.split, m->score.loss, m->score.accuracy, m->score.samples);
    return fingerprint_of(fm_buffer_bytes(&text));
}

void copy_state(fm_state *to, const fm_state *from)
{
    fm_state_cleanup(to);
    for (const fm_state_part *part = from->parts; part < from->parts + from->count; part++)
        assert_ok(fm_buffer_assign(fm_state_edit(to, part->name), fm_buffer_bytes(&part->contents),
                                   &check_error));
}

static size_t rows_of(const audit *books, size_t node)
{
    return fm_partition_size(books->rig->partition, node).train;
}

static fm_status open_watched(void *self, fm_exchange *exchange, const fm_round *round,
                              fm_error *error)
{
    audit *books = watch.books;
    require(round->number == books->rounds + 1);
    if (round->exchanges == 0) {
        memset(books->accepted, 0, sizeof books->accepted);
        memset(books->sums, 0, sizeof books->sums);
        books->weight = 0;
    }
    return watch.real->open(self, exchange, round, error);
}

/* The books can work out only that model. Any other is judged against a run without faults. */
static bool is_plain_mean(const audit *books)
{
    const fm_experiment *experiment = books->rig->experiment;
    return fm_update_bytes(books->rig->setup) == MODEL_FLOATS * sizeof(float) &&
           !fm_asynchrony_is_on(experiment) && fm_merge_is_usual(experiment->merge) &&
           fm_server_optimizer_is_plain(experiment->server_optimizer);
}

/* A guide may follow it. */
static uint64_t model_in(const audit *books, fm_bytes task)
{
    const fm_bytes model = {task.data, fm_sharing_bytes(&books->rig->setup->sharing)};
    require(task.size >= model.size);
    return fingerprint_of(model);
}

static void accept_watched(void *self, fm_rejection *rejection, fm_answer answer)
{
    audit *books = watch.books;
    const size_t round = books->rounds + 1 - answer.staleness;
    require(answer.staleness <= fm_asynchrony_bound(books->rig->experiment));
    require(!books->accepted[answer.from.node] && round > books->merged[answer.from.node]);
    require(model_in(books, answer.task) == books->models[round - 1]);
    require(books->trained[round][answer.from.node]);
    require(fingerprint_of(answer.payload) == books->updates[round][answer.from.node]);
    books->accepted[answer.from.node] = round;

    const bool by_rows = strcmp(watch.algorithm.kind.name, "fedavg") == 0;
    const double weight = by_rows ? (double)rows_of(books, answer.from.node) : 1;
    for (size_t i = 0; is_plain_mean(books) && i < MODEL_FLOATS; i++)
        books->sums[i] += weight * ((const float *)answer.payload.data)[i];
    books->weight += weight;

    watch.real->accept(self, rejection, answer);
}

const fm_algorithm *audit_watch(audit *books, const fm_algorithm *algorithm)
{
    watch.books = books;
    watch.real = &fm_averaging_aggregator;
    watch.half = *watch.real;
    watch.half.open = open_watched;
    watch.half.accept = accept_watched;
    watch.algorithm = *algorithm;
    watch.halves = (fm_halves){&watch.half, &fm_averaging_node};
    watch.algorithm.reserved[0] = &watch.halves;
    return &watch.algorithm;
}

/* A local model's optimiser counts its steps, in the last bytes of its state. */
static void check_steps(const audit *books, size_t node, const fm_state *state)
{
    size_t trainings = 0;
    for (size_t round = 1; round <= ROUNDS; round++)
        trainings += books->trained[round][node];

    uint64_t steps;
    const fm_bytes optimizer = fm_state_read(state, "optimizer");
    require(optimizer.size >= sizeof steps);
    memcpy(&steps, (const char *)optimizer.data + optimizer.size - sizeof steps, sizeof steps);

    const size_t batch = books->rig->experiment->common.train.batch;
    require(steps == trainings * fm_divide_up(rows_of(books, node), batch));
}

void audit_node_commit(audit *books, const fm_message *task, const fm_message *update,
                       const fm_state *state)
{
    const size_t round = task->key.round;
    if (task->task != FM_TASK_TRAIN)
        return;

    require(round <= books->rounds + 1);
    require(!books->trained[round][task->to]);
    require(model_in(books, task->payload) == books->models[round - 1]);
    books->trained[round][task->to] = true;
    books->updates[round][task->to] = fingerprint_of(update->payload);

    if (fm_experiment_has_own(books->rig->experiment))
        check_steps(books, task->to, state);
}

void audit_first_commit(audit *books, const fm_state *state)
{
    books->models[0] = model_fingerprint(state);
}

/* Exactly the accepted have a training score, and no other update of theirs was turned down. */
static size_t count_accepted(const audit *books, const fm_round_report *report)
{
    const fm_role trained = fm_experiment_has_own(books->rig->experiment) ? FM_LOCAL : FM_MEME;
    size_t scores[NODES + 1] = {0};
    for (const fm_metric *m = report->metrics; m < report->metrics + report->metric_count; m++)
        scores[m->node] += m->score.model == trained && m->score.split == FM_TRAIN;

    size_t count = 0;
    for (size_t node = 1; node <= NODES; node++) {
        require(scores[node] == (books->accepted[node] > 0));
        count += scores[node];
    }

    for (size_t i = 0; i < report->rejection_count; i++) {
        const char *reason = report->rejections[i].reason;
        if (!strstr(reason, "left before"))
            assert_contains(reason, "late: ");
    }
    return count;
}

static void check_mean(const audit *books, const fm_state *state)
{
    const fm_bytes model = fm_state_read(state, FM_STATE_MODEL);
    require(model.size ==
            (books->rig->experiment->plan.has_meme ? MODEL_FLOATS * sizeof(float) : 0));
    for (size_t i = 0; is_plain_mean(books) && i < MODEL_FLOATS; i++)
        assert_near(((const float *)model.data)[i], books->sums[i] / books->weight, 1e-7);
}

void audit_round_commit(audit *books, const fm_round_report *report, const fm_state *state)
{
    const fm_experiment *experiment = books->rig->experiment;
    const size_t quorum = fm_min(experiment->attendance.quorum, fm_asynchrony_buffer(experiment));
    const size_t accepted = count_accepted(books, report);
    require(report->round == books->rounds + 1);
    require(accepted <= fm_asynchrony_buffer(experiment));

    if (accepted >= quorum) {
        require(report->participants == accepted);
        check_mean(books, state);
    } else {
        require(experiment->attendance.if_short == FM_SKIP_ROUND && report->participants == 0);
        require(model_fingerprint(state) == books->models[books->rounds]);
    }

    for (size_t node = 1; node <= NODES; node++)
        books->merged[node] = fm_max(books->merged[node], books->accepted[node]);
    books->rounds++;
    books->models[books->rounds] = model_fingerprint(state);
    books->reports[books->rounds] = report_fingerprint(report);
}
