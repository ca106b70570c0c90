#include "node/journal.h"

#include "algorithms/algorithm.h"

fm_status fm_journal_open(fm_journal *journal, fm_error *error)
{
    return fm_recorder_load(journal->recorder, &journal->memos, 0, error);
}

void fm_journal_cleanup(fm_journal *journal)
{
    fm_state_cleanup(&journal->memos);
}

bool fm_journal_recall(fm_message *update, const fm_journal *journal, const fm_message *task)
{
    /* A shard's task can be done again, and must be: another try may have replaced its outcome. */
    if (!fm_experiment_is_shard(journal->experiment, task->to) &&
        fm_memo_recall(update, &journal->memos, task->key)) {
        fm_log_write(journal->log, FM_INFO, "resent", NULL,
                     "round %zu: asked again, and answered as before", task->key.round);
        return true;
    }

    if (task->key.round < journal->round)
        fm_log_write(journal->log, FM_WARNING, "rewound", NULL,
                     "the aggregator has gone back from round %zu to %zu, as to a backup; the "
                     "local model goes on as it is",
                     journal->round, task->key.round);
    return false;
}

static fm_status record(const fm_journal *journal, const fm_message *task, const fm_message *update,
                        fm_error *error)
{
    fm_metric metrics[FM_COUNT(update->scores.items)];
    for (size_t i = 0; i < update->scores.count; i++) {
        const fm_score score = update->scores.items[i];
        metrics[i] = (fm_metric){update->from, score.split == FM_TRAIN ? update->rate : NAN, score};
    }

    const fm_round_report report = {
        .round = task->key.round,
        .rate = task->rate,
        .participants = task->task == FM_TASK_TRAIN,
        .bytes_up = journal->pending.bytes_up,
        .bytes_down = journal->pending.bytes_down,
        .bytes_peer = journal->pending.bytes_peer,
        .seconds = journal->pending.seconds,
        .virtual_seconds = NAN,
        .staleness = NAN,
        .distance = NAN,
        .metrics = metrics,
        .metric_count = update->scores.count,
    };
    return fm_recorder_add_round(journal->recorder, &report, error);
}

static fm_status commit(fm_journal *journal, size_t round, fm_error *error)
{
    FM_TRY(fm_recorder_save(journal->recorder, &(fm_node_state){0, &journal->memos}, 1, error));
    FM_TRY(fm_store_save(journal->store, error));

    journal->round = round;
    return fm_recorder_checkpoint(journal->recorder, round, error);
}

static const char *event_of(const fm_node_half *half, size_t task)
{
    for (size_t i = 0; half->events && half->events[i]; i++)
        if (task == FM_TASK_OWN + i)
            return half->events[i];

    return task == FM_TASK_TRAIN      ? "trained"
           : task == FM_TASK_EVALUATE ? "evaluated"
           : task == FM_TASK_TUNE     ? "tuned"
                                      : "answered";
}

static void log_task(fm_log log, const fm_node_half *half, const fm_message *update, double seconds)
{
    FM_OWNED(fm_buffer) line = {0};
    fm_buffer_print(&line, "round %zu, in %s", update->key.round, fm_text_seconds(seconds).text);
    for (size_t i = 0; i < update->scores.count; i++) {
        const fm_score *score = &update->scores.items[i];
        if (score->samples > 0)
            fm_buffer_print(&line, "; %s %s %s", fm_role_name(score->model),
                            fm_split_name(score->split), fm_score_text(*score).text);
    }

    fm_log_write(log, FM_INFO, event_of(half, update->task), NULL, "%s", fm_buffer_text(&line));
    if (*update->fault.reason)
        fm_log_write(log, FM_WARNING, "diverged", NULL, "tensor %s: %s", update->fault.tensor,
                     update->fault.reason);
}

fm_status fm_journal_add(fm_journal *journal, const fm_message *task, const fm_message *update,
                         double seconds, fm_error *error)
{
    fm_round_report *pending = &journal->pending;
    pending->bytes_up += fm_message_size(update);
    pending->bytes_down += fm_message_size(task);
    pending->bytes_peer += update->bytes_peer;
    pending->seconds += seconds;

    const fm_node_half *half = fm_halves_of(journal->experiment)->node;
    if (half->is_stateless && update->scores.count == 0 && !*update->fault.reason)
        return FM_OK;

    FM_TRY(record(journal, task, update, error));
    if (!half->is_stateless)
        FM_TRY(fm_memo_add(&journal->memos, update, error));
    FM_TRY(commit(journal, task->key.round, error));

    log_task(journal->log, half, update, pending->seconds);
    *pending = (fm_round_report){0};
    return FM_OK;
}
