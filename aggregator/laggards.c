#include "aggregator/laggards.h"

#include <stdlib.h>

static const char PAYLOAD[] = "task";

static size_t slot_count(const fm_laggards *laggards)
{
    return laggards->annexes.size / sizeof(fm_state);
}

static fm_state *annex_at(const fm_laggards *laggards, size_t slot)
{
    return (fm_state *)laggards->annexes.data + slot;
}

/* Its payload has a size, and no data. */
static fm_edition *edition_at(const fm_laggards *laggards, size_t slot)
{
    return (fm_edition *)laggards->editions.data + slot;
}

static const fm_laggard *laggard_at(const fm_laggards *laggards, size_t index)
{
    return (const fm_laggard *)laggards->nodes.data + index;
}

void fm_laggards_cleanup(fm_laggards *laggards)
{
    for (size_t slot = 0; slot < slot_count(laggards); slot++)
        fm_state_cleanup(annex_at(laggards, slot));
    fm_buffer_cleanup(&laggards->nodes);
    fm_buffer_cleanup(&laggards->editions);
    fm_buffer_cleanup(&laggards->annexes);
    fm_buffer_cleanup(&laggards->rounds);
}

const fm_laggard *fm_laggards_find(const fm_laggards *laggards, size_t node)
{
    const size_t count = fm_laggards_count(laggards);
    return count > 0 ? bsearch(&(fm_member){.node = node}, laggards->nodes.data, count,
                               sizeof(fm_laggard), fm_member_compare)
                     : NULL;
}

fm_edition fm_laggards_edition(const fm_laggards *laggards, const fm_laggard *laggard)
{
    fm_edition edition = *edition_at(laggards, laggard->slot);
    edition.payload = fm_state_read(annex_at(laggards, laggard->slot), PAYLOAD);
    return edition;
}

static fm_status add_slot(fm_laggards *laggards, fm_error *error)
{
    fm_buffer_append(&laggards->editions, &(fm_edition){0}, sizeof(fm_edition));
    FM_TRY(fm_buffer_check(&laggards->editions, error));
    fm_buffer_append(&laggards->annexes, &(fm_state){0}, sizeof(fm_state));
    return fm_buffer_check(&laggards->annexes, error);
}

/* Leaves in `rounds` each slot's round, or 0 if it is free. */
static fm_status list_slots(fm_laggards *laggards, fm_error *error)
{
    FM_TRY(fm_buffer_zero(&laggards->rounds, slot_count(laggards) * sizeof(size_t), error));
    for (size_t i = 0; i < fm_laggards_count(laggards); i++) {
        const size_t slot = laggard_at(laggards, i)->slot;
        ((size_t *)laggards->rounds.data)[slot] = edition_at(laggards, slot)->key.round;
    }
    return FM_OK;
}

fm_status fm_laggards_shelve(size_t *slot, fm_laggards *laggards, fm_edition edition,
                             fm_error *error)
{
    FM_TRY(list_slots(laggards, error));
    const size_t *rounds = laggards->rounds.data;
    for (*slot = 0; *slot < slot_count(laggards) && rounds[*slot] != 0;)
        ++*slot;
    if (*slot == slot_count(laggards))
        FM_TRY(add_slot(laggards, error));

    FM_TRY(fm_buffer_assign(fm_state_edit(annex_at(laggards, *slot), PAYLOAD), edition.payload,
                            error));
    edition.payload.data = NULL;
    *edition_at(laggards, *slot) = edition;
    return FM_OK;
}

fm_status fm_laggards_rounds(fm_list *rounds, fm_laggards *laggards, fm_error *error)
{
    FM_TRY(list_slots(laggards, error));
    size_t *items = laggards->rounds.data;

    *rounds = (fm_list){.items = items};
    for (size_t slot = 0; slot < slot_count(laggards); slot++)
        if (items[slot] != 0)
            items[rounds->count++] = items[slot];
    if (rounds->count > 0)
        qsort(items, rounds->count, sizeof *items, fm_compare_sizes);
    return FM_OK;
}

void fm_put_laggards(fm_buffer *buffer, const fm_laggards *laggards, bool keeps_time)
{
    fm_put_u32(buffer, slot_count(laggards));
    for (size_t slot = 0; slot < slot_count(laggards); slot++) {
        const fm_edition *edition = edition_at(laggards, slot);
        fm_put_u32(buffer, edition->key.round);
        fm_put_u32(buffer, edition->key.exchange);
        fm_put_u64(buffer, edition->key.basis);
        fm_put_f64(buffer, edition->rate);
        fm_put_f64(buffer, keeps_time ? edition->set_at : 0);
        fm_put_u64(buffer, edition->payload.size);
    }

    fm_put_u32(buffer, fm_laggards_count(laggards));
    for (size_t i = 0; i < fm_laggards_count(laggards); i++) {
        const fm_laggard *laggard = laggard_at(laggards, i);
        fm_put_u32(buffer, laggard->member.node);
        fm_put_u32(buffer, laggard->member.rows);
        fm_put_u32(buffer, laggard->slot);
        fm_put_u8(buffer, laggard->is_out);
    }
}

static void get_edition(fm_reader *reader, fm_edition *edition)
{
    edition->key.round = fm_get_u32(reader);
    edition->key.exchange = fm_get_u32(reader);
    edition->key.basis = fm_get_u64(reader);
    edition->rate = fm_get_f64(reader);
    edition->set_at = fm_get_f64(reader);
    edition->payload.size = fm_get_u64(reader);
    reader->failed |= edition->key.round == 0 || !(edition->set_at >= 0);
}

fm_status fm_get_laggards(fm_reader *reader, fm_laggards *laggards, size_t nodes, fm_error *error)
{
    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--) {
        FM_TRY(add_slot(laggards, error));
        get_edition(reader, edition_at(laggards, slot_count(laggards) - 1));
    }

    size_t previous = 0;
    for (size_t left = fm_get_u32(reader); left > 0 && !reader->failed; left--) {
        fm_laggard laggard;
        laggard.member.node = fm_get_u32(reader);
        laggard.member.rows = fm_get_u32(reader);
        laggard.slot = fm_get_u32(reader);
        laggard.is_out = fm_get_u8(reader);
        fm_buffer_append(&laggards->nodes, &laggard, sizeof laggard);

        reader->failed |= laggard.member.node <= previous || laggard.member.node > nodes ||
                          laggard.slot >= slot_count(laggards);
        previous = laggard.member.node;
    }
    return fm_buffer_check(&laggards->nodes, error);
}

fm_status fm_laggards_check(const fm_laggards *laggards, fm_error *error)
{
    for (size_t slot = 0; slot < slot_count(laggards); slot++)
        FM_TRY(fm_state_expect(annex_at(laggards, slot), PAYLOAD,
                               edition_at(laggards, slot)->payload.size, error));
    return FM_OK;
}
