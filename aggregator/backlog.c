#include "aggregator/backlog.h"

#include <stdlib.h>

static size_t count_of(const fm_backlog *backlog)
{
    return backlog->entries.size / sizeof(fm_backlog_entry);
}

static int by_node_then_round(const void *a, const void *b)
{
    const fm_backlog_entry *left = a;
    const fm_backlog_entry *right = b;
    const int order = fm_member_compare(&left->member, &right->member);
    return order != 0 ? order : fm_compare(left->round, right->round);
}

static void tidy(fm_backlog *backlog)
{
    fm_backlog_entry *entries = backlog->entries.data;
    const size_t count = count_of(backlog);
    if (count > 0)
        qsort(entries, count, sizeof *entries, by_node_then_round);

    backlog->settled = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || entries[i + 1].member.node != entries[i].member.node)
            entries[backlog->settled++] = entries[i];
    backlog->entries.size = backlog->settled * sizeof *entries;
}

fm_status fm_backlog_add(fm_backlog *backlog, fm_member member, size_t round,
                         const fm_scores *scores, fm_error *error)
{
    fm_backlog_entry entry = {.member = member, .round = round};
    for (size_t i = 0; i < scores->count; i++)
        if (scores->items[i].model == FM_MEME && scores->items[i].split != FM_TRAIN)
            entry.held[entry.held_count++] = scores->items[i];

    /* Tidying whenever it has doubled keeps both its size and the time spent on it linear. */
    if (count_of(backlog) > 2 * backlog->settled)
        tidy(backlog);

    fm_buffer_append(&backlog->entries, &entry, sizeof entry);
    return fm_buffer_check(&backlog->entries, error);
}

const fm_backlog_entry *fm_backlog_list(fm_backlog *backlog, size_t *count)
{
    tidy(backlog);
    *count = count_of(backlog);
    return backlog->entries.data;
}

void fm_backlog_keep(fm_backlog *backlog, bool (*stays)(const void *context, size_t node),
                     const void *context)
{
    fm_backlog_entry *entries = backlog->entries.data;
    backlog->settled = 0;
    for (size_t i = 0; i < count_of(backlog); i++)
        if (stays(context, entries[i].member.node))
            entries[backlog->settled++] = entries[i];
    backlog->entries.size = backlog->settled * sizeof *entries;
}

void fm_backlog_cleanup(fm_backlog *backlog)
{
    fm_buffer_cleanup(&backlog->entries);
}

void fm_put_backlog(fm_buffer *buffer, fm_backlog *backlog)
{
    size_t count;
    const fm_backlog_entry *entries = fm_backlog_list(backlog, &count);
    fm_put_u32(buffer, count);

    for (size_t i = 0; i < count; i++) {
        fm_scores scores = {0};
        for (size_t held = 0; held < entries[i].held_count; held++)
            fm_scores_add(&scores, entries[i].held[held]);

        fm_put_u32(buffer, entries[i].member.node);
        fm_put_u32(buffer, entries[i].member.rows);
        fm_put_u32(buffer, entries[i].round);
        fm_put_scores(buffer, &scores);
    }
}

fm_status fm_get_backlog(fm_reader *reader, fm_backlog *backlog, size_t nodes, fm_error *error)
{
    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--) {
        fm_member member;
        fm_scores scores;
        member.node = fm_get_u32(reader);
        member.rows = fm_get_u32(reader);
        const size_t round = fm_get_u32(reader);
        fm_get_scores(reader, &scores);

        reader->failed |= member.node < 1 || member.node > nodes;
        FM_TRY(fm_backlog_add(backlog, member, round, &scores, error));
    }
    return FM_OK;
}
