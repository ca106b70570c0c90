#include "records/roll.h"

#include "records/sql.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const standings[FM_STANDINGS] = {"idle", "working", "lost",
                                                    "left", "revoked", "finished"};

static fm_status write_one(fm_roll roll, const fm_enrolment *one, double now, fm_error *error)
{
    const fm_sql set =
        FM_SQL("set_node", FM_INTEGER(roll.run), FM_INTEGER(one->node), FM_TEXT(one->name),
               FM_TEXT(standings[one->standing]), FM_TEXT(one->address), FM_INTEGER(one->rows),
               FM_INTEGER(one->last_round), FM_INTEGER(one->token), FM_REAL(now - one->heard),
               FM_TEXT(fm_enrolment_role(one)), FM_TEXT(one->url), FM_INTEGER(one->serial));
    return fm_sql_run(roll.db, set, error);
}

fm_status fm_roll_write(fm_roll roll, fm_buffer *enrolments, double now, bool durably,
                        fm_error *error)
{
    fm_enrolment *all = enrolments->data;
    const size_t count = enrolments->size / sizeof *all;

    size_t first = 0;
    while (first < count && !all[first].changed)
        first++;
    if (first == count)
        return FM_OK;

    FM_LOCK(&roll.db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, roll.db, durably ? FM_WRITING_DURABLY : FM_WRITING,
                                error));
    for (size_t i = first; i < count; i++)
        if (all[i].changed)
            FM_TRY(write_one(roll, &all[i], now, error));
    FM_TRY(fm_transaction_commit(&transaction, error));

    for (size_t i = first; i < count; i++)
        all[i].changed = false;
    return FM_OK;
}

fm_status fm_roll_write_self(fm_roll roll, const char *name, fm_enrolment self, fm_error *error)
{
    snprintf(self.name, sizeof self.name, "%s", name);
    self.heard = NAN;

    FM_LOCK(&roll.db->mutex);
    FM_OWNED(fm_transaction) transaction = {0};
    FM_TRY(fm_transaction_begin(&transaction, roll.db, FM_WRITING, error));
    FM_TRY(fm_sql_run(roll.db, FM_SQL("forget_nodes", FM_INTEGER(roll.run)), error));
    FM_TRY(write_one(roll, &self, 0, error));
    return fm_transaction_commit(&transaction, error);
}

fm_status fm_roll_read_self(size_t *node, fm_roll roll, fm_error *error)
{
    FM_LOCK(&roll.db->mutex);
    return fm_sql_integers(node, 1, roll.db, FM_SQL("read_nodes", FM_INTEGER(roll.run)), error);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static fm_status read_one(void *enrolments, sqlite3_stmt *row, fm_error *error)
{
    fm_enrolment one = {
        .node = (size_t)sqlite3_column_int64(row, 0),
        .rows = (uint32_t)sqlite3_column_int64(row, 4),
        .last_round = (size_t)sqlite3_column_int64(row, 5),
        .token = (uint64_t)sqlite3_column_int64(row, 6),
        .serial = strtoull(text_at(row, 9), NULL, 16),
        .is_shard = strcmp(text_at(row, 7), "shard") == 0,
        .heard = NAN,
    };
    snprintf(one.name, sizeof one.name, "%s", text_at(row, 1));
    snprintf(one.address, sizeof one.address, "%s", text_at(row, 3));
    snprintf(one.url, sizeof one.url, "%s", text_at(row, 8));
    while (one.standing < FM_FINISHED && strcmp(standings[one.standing], text_at(row, 2)) != 0)
        one.standing++;

    fm_buffer_append(enrolments, &one, sizeof one);
    return fm_buffer_check(enrolments, error);
}

fm_status fm_roll_read(fm_buffer *enrolments, fm_roll roll, fm_error *error)
{
    FM_LOCK(&roll.db->mutex);
    return fm_sql_each(roll.db, FM_SQL("read_nodes", FM_INTEGER(roll.run)), read_one, enrolments,
                       error);
}
