/*
 * A total is a portion. A reply is a portion, and the u64 stamp of the total that it answers.
 *
 * Running statistics are no sums of steps, and added up could take a variance below 0. So a total
 * has their present values, and the owner takes the mean.
 */
#include "algorithms/routes/servers/replica.h"

#include "algorithms/routes/servers/settings.h"

#include <string.h>

enum {
    TOTAL_SLOT,
    REPLY_SLOT,
};

/* With one other shard. */
typedef struct link {
    size_t awaited; /* the stamp of the total that it has not answered, or 0 */
    size_t heard;   /* the stamp of its own latest total */
} link;

typedef struct account {
    size_t spent; /* bytes of the totals sent, and of their replies */
    size_t turn;  /* the owner to write to next */
    link links[];
} account;

/* A view of them, in the order in which they lie. */
typedef struct books {
    float *total;  /* [shared size], as last sent */
    float *unsent; /* [shared size] */
    float *first;  /* [owned size] */
    float *totals; /* [shards][owned size] */
    account *account;
} books;

size_t fm_replica_book_bytes(const fm_layout *layout, size_t shard)
{
    return 2 * fm_portion_bytes(layout->replica) +
           (1 + layout->shards) * fm_portion_bytes(&layout->owned[shard]) + sizeof(account) +
           layout->shards * sizeof(link);
}

static const fm_portion *owned_by(const fm_shard *s)
{
    return &s->layout->owned[s->index];
}

static books books_of(const fm_shard *s)
{
    books b = {.total = s->books};
    b.unsent = b.total + s->held->pieces.size;
    b.first = b.unsent + s->held->pieces.size;
    b.totals = b.first + owned_by(s)->pieces.size;
    b.account = (void *)(b.totals + s->layout->shards * owned_by(s)->pieces.size);
    return b;
}

static float *total_of(const fm_shard *s, size_t group)
{
    return books_of(s).totals + group * owned_by(s)->pieces.size;
}

static size_t reply_bytes(const fm_layout *layout, size_t owner)
{
    return fm_portion_bytes(&layout->owned[owner]) + sizeof(uint64_t);
}

static size_t trip_bytes(const fm_layout *layout, size_t owner)
{
    return fm_portion_bytes(&layout->owned[owner]) + reply_bytes(layout, owner);
}

size_t fm_replica_drain_bytes(const fm_layout *layout)
{
    size_t all = 0;
    size_t least = SIZE_MAX;
    for (size_t owner = 0; owner < layout->shards; owner++) {
        all += trip_bytes(layout, owner);
        least = fm_min(least, trip_bytes(layout, owner));
    }
    return all - least;
}

size_t fm_replica_allowance(const fm_setup *setup, size_t round)
{
    const fm_hogwild *hogwild = fm_hogwild_of(setup->experiment);
    if (hogwild->budget == 0)
        return SIZE_MAX;

    const size_t share = hogwild->budget / hogwild->groups;
    const size_t in_all = fm_multiply(share, setup->experiment->rounds);
    return fm_min(fm_multiply(share, round), in_all - fm_replica_drain_bytes(fm_layout_of(setup)));
}

void fm_replica_start(const fm_shard *s)
{
    const books b = books_of(s);
    memcpy(b.total, s->model, fm_portion_bytes(s->held));
    fm_portion_cut(b.first, owned_by(s), s->model);
    for (size_t group = 0; group < s->layout->shards; group++)
        fm_portion_cut(total_of(s, group), owned_by(s), s->model);
}

/* Moves what is unsent of an owner's slice into the total. */
static void fold(const fm_shard *s, size_t owner)
{
    const books b = books_of(s);
    const fm_sharing *pieces = &s->layout->owned[owner].pieces;
    for (size_t p = 0; p < pieces->tensor_count; p++) {
        const fm_tensor *piece = &pieces->tensors[p];
        for (size_t i = pieces->origins[p]; i < pieces->origins[p] + piece->size; i++) {
            b.total[i] = piece->statistic ? s->model[i] : b.total[i] + b.unsent[i];
            b.unsent[i] = 0;
        }
    }
}

static void adopt(const fm_shard *s, size_t owner, const float *combined)
{
    const fm_sharing *pieces = &s->layout->owned[owner].pieces;
    for (size_t p = 0; p < pieces->tensor_count; p++) {
        const fm_tensor *piece = &pieces->tensors[p];
        const float *unsent = books_of(s).unsent + pieces->origins[p];
        float *model = s->model + pieces->origins[p];
        for (size_t i = 0; i < piece->size; i++)
            model[i] = combined[piece->offset + i] + (piece->statistic ? 0 : unsent[i]);
    }
}

fm_status fm_replica_combine(fm_buffer *out, const fm_shard *s, fm_error *error)
{
    const books b = books_of(s);
    const fm_sharing *pieces = &owned_by(s)->pieces;
    const size_t groups = s->layout->shards;
    const bool sums = fm_hogwild_of(s->work->setup->experiment)->deltas == FM_SUM_OF_DELTAS;
    FM_TRY(fm_buffer_zero(out, fm_sharing_bytes(pieces), error));

    float *combined = out->data;
    for (const fm_tensor *t = pieces->tensors; t < pieces->tensors + pieces->tensor_count; t++) {
        const double share = sums && !t->statistic ? 1 : 1 / (double)groups;
        for (size_t i = t->offset; i < t->offset + t->size; i++) {
            double deltas = 0;
            for (size_t group = 0; group < groups; group++)
                deltas += (double)b.totals[group * pieces->size + i] - b.first[i];
            combined[i] = (float)(b.first[i] + share * deltas);
        }
    }
    return FM_OK;
}

static bool is_draining(const fm_shard *s)
{
    return s->work->task != FM_TASK_MERGE;
}

static fm_status write_to(const fm_shard *s, size_t other, size_t slot, const fm_buffer *contents,
                          fm_error *error)
{
    fm_work *work = s->work;
    const fm_box box = {fm_shard_party(work->setup->experiment, other), work->node, slot};
    FM_TRY(fm_buffer_check(contents, error));
    return fm_work_send(work, box, (fm_letter){work->round, fm_buffer_bytes(contents)},
                        is_draining(s) ? FM_BEFORE_RETURNING : FM_IN_BACKGROUND, error);
}

/* Leaves a stamp of 0 if there is nothing to be read yet. A drain's letters are there by now. */
static fm_status read_from(fm_letter *letter, const fm_shard *s, size_t other, size_t slot,
                           fm_error *error)
{
    fm_work *work = s->work;
    const fm_box box = {work->node, fm_shard_party(work->setup->experiment, other), slot};
    FM_TRY(fm_work_fetch(letter, &s->desk->letter, work, box, 0, error));
    if (is_draining(s) && letter->stamp != work->round)
        return FM_FAIL(error, "the last letter of shard %zu has not come", other + 1);
    if (!is_draining(s) && letter->stamp >= work->round)
        letter->stamp = 0;

    const size_t size =
        slot == TOTAL_SLOT ? fm_portion_bytes(owned_by(s)) : reply_bytes(s->layout, other);
    if (letter->stamp > 0 && letter->contents.size != size)
        return FM_FAIL(error, "shard %zu sent %zu bytes, not %zu", other + 1, letter->contents.size,
                       size);
    return FM_OK;
}

/* In turn, and as far as the allowance goes. A replica pays for the reply too. */
static fm_status send_totals(const fm_shard *s, fm_error *error)
{
    const books b = books_of(s);
    account *a = b.account;
    for (size_t left = s->layout->shards; left > 0; left--) {
        const size_t owner = a->turn % s->layout->shards;
        if (owner != s->index && (is_draining(s) || a->links[owner].awaited == 0)) {
            const size_t spent = a->spent + trip_bytes(s->layout, owner);
            if (spent > s->order.allowance && !is_draining(s))
                break;

            fold(s, owner);
            FM_TRY(fm_portion_copy(&s->desk->values, &s->layout->owned[owner], b.total, error));
            FM_TRY(write_to(s, owner, TOTAL_SLOT, &s->desk->values, error));
            a->links[owner].awaited = s->work->round;
            a->spent = spent;
        }
        a->turn = owner + 1;
    }
    return FM_OK;
}

/* As the owner of a slice, which its own replica reaches without the post. */
static fm_status answer_totals(const fm_shard *s, fm_error *error)
{
    const books b = books_of(s);
    fold(s, s->index);
    fm_portion_cut(total_of(s, s->index), owned_by(s), b.total);

    bool is_owed[FM_MOST_SHARDS] = {0};
    for (size_t group = 0; group < s->layout->shards; group++) {
        fm_letter letter = {0};
        if (group != s->index)
            FM_TRY(read_from(&letter, s, group, TOTAL_SLOT, error));
        if (letter.stamp == 0 || (letter.stamp <= b.account->links[group].heard && !is_draining(s)))
            continue;

        memcpy(total_of(s, group), letter.contents.data, letter.contents.size);
        b.account->links[group].heard = letter.stamp;
        is_owed[group] = true;
    }

    fm_buffer *reply = &s->desk->values;
    FM_TRY(fm_replica_combine(reply, s, error));
    adopt(s, s->index, reply->data);
    for (size_t group = 0; group < s->layout->shards; group++) {
        if (is_owed[group]) {
            FM_TRY(fm_buffer_resize(reply, fm_portion_bytes(owned_by(s)), error));
            fm_put_u64(reply, b.account->links[group].heard);
            FM_TRY(write_to(s, group, REPLY_SLOT, reply, error));
        }
    }
    return FM_OK;
}

static fm_status take_replies(const fm_shard *s, fm_error *error)
{
    link *links = books_of(s).account->links;
    for (size_t owner = 0; owner < s->layout->shards; owner++) {
        fm_letter letter = {0};
        if (links[owner].awaited > 0)
            FM_TRY(read_from(&letter, s, owner, REPLY_SLOT, error));
        if (letter.stamp == 0)
            continue;

        fm_reader reader = {.rest = letter.contents};
        const fm_bytes combined = fm_get_bytes(&reader, fm_portion_bytes(&s->layout->owned[owner]));
        if (fm_get_u64(&reader) >= links[owner].awaited) {
            adopt(s, owner, combined.data);
            links[owner].awaited = 0;
        }
    }
    return FM_OK;
}

fm_status fm_replica_reconcile(const fm_shard *s, const float *before, fm_error *error)
{
    float *unsent = books_of(s).unsent;
    for (size_t i = 0; i < s->held->pieces.size; i++)
        unsent[i] += s->model[i] - before[i];

    /* The drain follows, whose letters have this round's stamp. */
    if (s->order.is_last)
        return FM_OK;

    FM_TRY(answer_totals(s, error));
    FM_TRY(take_replies(s, error));
    return send_totals(s, error);
}

fm_status fm_replica_drain(const fm_shard *s, fm_error *error)
{
    return s->work->task == FM_TASK_FLUSH    ? send_totals(s, error)
           : s->work->task == FM_TASK_SETTLE ? answer_totals(s, error)
                                             : take_replies(s, error);
}
