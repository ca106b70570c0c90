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

void fm_journal_note(fm_journal *journal, const fm_message *task, const fm_message *update,
                     double seconds)
{
    fm_round_report *pending = &journal->pending;
    pending->bytes_up += fm_message_size(update);
    pending->bytes_down += fm_message_size(task);
    pending->bytes_peer += update->bytes_peer;
    pending->seconds += seconds;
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

fm_status fm_journal_commit(fm_journal *journal, const fm_message *task, const fm_message *update,
                            bool keeps_update, fm_error *error)
{
    FM_TRY(record(journal, task, update, error));
    journal->pending = (fm_round_report){0};
    if (keeps_update)
        FM_TRY(fm_memo_add(&journal->memos, update, error));
    FM_TRY(fm_recorder_save(journal->recorder, &(fm_node_state){0, &journal->memos}, 1, error));
    FM_TRY(fm_store_save(journal->store, error));

    journal->round = task->key.round;
    return fm_recorder_checkpoint(journal->recorder, journal->round, error);
}
