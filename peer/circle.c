#include "peer/circle.h"

#include "base/clock.h"
#include "peer/card.h"
#include "protocol/pieces.h"

/* Above any round's, so that a neighbour which has collected it is told from all others. */
static const size_t FAREWELL_STAMP = UINT32_MAX;

/* Seconds between two looks at a neighbour that is held up. */
static const double LOOK_EVERY = 1;

static fm_box box_of(size_t peer, size_t slot)
{
    return (fm_box){peer, peer, slot};
}

static size_t slot_of(size_t round)
{
    return FM_MEME_SLOT + round % 2;
}

static void renew_patience(fm_circle *circle)
{
    circle->post = fm_office_post(circle->office, circle->stop);
    circle->lenient_until = fm_clock_now() + circle->experiment->attendance.deadline;
}

static fm_status put(fm_circle *circle, size_t slot, fm_letter letter, fm_error *error)
{
    return circle->post.send(circle->post.context, box_of(circle->self, slot), letter,
                             FM_BEFORE_RETURNING, error);
}

fm_status fm_circle_open(fm_circle *circle, const json_t *card, size_t meme, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, card);
    FM_TRY(fm_buffer_check(&text, error));

    fm_office_terms terms = {
        .party = circle->self,
        .directory = fm_directory_of_list(&circle->addresses),
        .folder = circle->folder,
        .slots = FM_PEER_SLOTS,
        .public_slots = FM_CARD_SLOT + 1,
        .largest = fm_max(meme, FM_PIECE_BYTES),
        .patience = circle->experiment->attendance.deadline,
    };
    FM_TRY(fm_card_fingerprint(&terms.run, card, error));

    fm_office_destroy(FM_MOVE(circle->office));
    FM_TRY(fm_office_create(&circle->office, &circle->premises, error));
    FM_TRY(fm_office_open(circle->office, &terms, error));

    renew_patience(circle);
    FM_TRY(put(circle, FM_FAREWELL_SLOT, (fm_letter){.stamp = FAREWELL_STAMP}, error));
    return put(circle, FM_CARD_SLOT, (fm_letter){1, fm_buffer_bytes(&text)}, error);
}

void fm_circle_cleanup(fm_circle *circle)
{
    fm_office_destroy(circle->office);
    fm_buffer_cleanup(&circle->room);
}

static bool has_fresh_graphs(const fm_circle *circle)
{
    return fm_topology_is_fresh(fm_gossip_of(circle->experiment)->topology);
}

fm_neighbours fm_circle_acquaintances(const fm_circle *circle)
{
    return has_fresh_graphs(circle)
               ? (fm_neighbours){circle->self, circle->experiment->nodes - 1, .are_all = true}
               : fm_gossip_neighbours(circle->experiment, circle->self, 1);
}

const char *fm_circle_name(const fm_circle *circle, size_t peer)
{
    const char *name = ((const fm_address *)circle->addresses.items)[peer - 1].name;
    return *name ? name : NULL;
}

fm_status fm_circle_glance(size_t *stamp, fm_circle *circle, size_t peer, size_t slot,
                           bool collects, fm_error *error)
{
    return fm_office_look(stamp, collects ? &circle->room : NULL, circle->office,
                          (fm_look){.box = box_of(peer, slot)}, error);
}

/*
 * A peer that has posted its meme and does not move on is waiting for another, which is not held
 * against it. Or else one dead peer would make all others miss each other's deadlines.
 */
static fm_status bear_with(size_t *reached, fm_circle *circle, size_t peer, size_t round,
                           fm_error *error)
{
    FM_TRY(fm_circle_glance(reached, circle, peer, FM_ROUND_SLOT, false, error));
    while (*reached > 0 && *reached < round && fm_clock_now() < circle->lenient_until) {
        size_t posted;
        FM_TRY(fm_circle_glance(&posted, circle, peer, slot_of(*reached), false, error));
        if (posted < *reached)
            return FM_OK;

        const fm_look look = {box_of(peer, FM_ROUND_SLOT), *reached + 1, LOOK_EVERY};
        FM_TRY(fm_office_look(reached, NULL, circle->office, look, error));
    }
    return FM_OK;
}

/* In a graph that stays the same, mixing with them since has shown that they are past it. */
static fm_status await_readers(fm_circle *circle, size_t round, fm_error *error)
{
    const fm_neighbours readers = fm_gossip_neighbours(circle->experiment, circle->self, round);
    for (size_t i = 0; has_fresh_graphs(circle) && i < readers.count; i++) {
        size_t reached;
        fm_letter letter;
        const size_t reader = fm_neighbour(&readers, i);
        if (fm_office_has_missed(circle->office, reader))
            continue;

        FM_TRY(bear_with(&reached, circle, reader, round + 1, error));
        if (reached <= round)
            FM_TRY(circle->post.fetch(circle->post.context, &letter, &circle->room,
                                      box_of(reader, FM_ROUND_SLOT), round + 1, error));
    }
    return FM_OK;
}

/*
 * It joins the hindmost neighbour, so that no other has to skip. But peers that keep step are fewer
 * rounds apart than there are nodes, so one that is further ahead is followed in any case.
 */
static fm_status find_pace(size_t *pace, fm_circle *circle, size_t round, fm_error *error)
{
    const fm_neighbours neighbours = fm_gossip_neighbours(circle->experiment, circle->self, round);
    size_t hindmost = SIZE_MAX;
    size_t far = SIZE_MAX;

    for (size_t i = 0; i < neighbours.count; i++) {
        size_t reached;
        FM_TRY(fm_circle_glance(&reached, circle, fm_neighbour(&neighbours, i), FM_ROUND_SLOT,
                                false, error));
        hindmost = reached > 0 ? fm_min(hindmost, reached) : hindmost;
        far = reached > round + circle->experiment->nodes ? fm_min(far, reached) : far;
    }

    *pace = far < SIZE_MAX ? far : hindmost < SIZE_MAX ? hindmost : round;
    return FM_OK;
}

fm_status fm_circle_enter(size_t *round, fm_circle *circle, fm_error *error)
{
    renew_patience(circle);
    if (*round > 2)
        FM_TRY(await_readers(circle, *round - 2, error));

    /* If it had posted this round's meme before a crash, they are right to be one further. */
    size_t posted;
    size_t pace;
    FM_TRY(fm_circle_glance(&posted, circle, circle->self, slot_of(*round), false, error));
    FM_TRY(find_pace(&pace, circle, *round, error));
    if (pace > *round + (posted == *round))
        *round = fm_min(pace, circle->experiment->rounds);
    return put(circle, FM_ROUND_SLOT, (fm_letter){.stamp = *round}, error);
}

static fm_status send_meme(void *context, fm_box box, fm_letter letter, fm_delivery delivery,
                           fm_error *error)
{
    (void)box, (void)delivery;
    return put(context, slot_of(letter.stamp), letter, error);
}

static fm_status fetch_meme(void *context, fm_letter *letter, fm_buffer *room, fm_box box,
                            size_t round, fm_error *error)
{
    fm_circle *circle = context;

    /* It has had its one try, as the round began. */
    *letter = (fm_letter){0};
    if (fm_office_has_missed(circle->office, box.writer))
        return FM_OK;

    size_t reached;
    size_t posted = round;
    FM_TRY(bear_with(&reached, circle, box.writer, round, error));

    /* One that has skipped this round will never post for it. */
    if (reached > round)
        FM_TRY(fm_circle_glance(&posted, circle, box.writer, slot_of(round), false, error));
    const bool has_skipped = posted > 0 && posted < round;
    const size_t wanted = has_skipped ? fm_min(reached, circle->experiment->rounds) : round;
    return circle->post.fetch(circle->post.context, letter, room,
                              box_of(box.writer, slot_of(wanted)), wanted, error);
}

fm_post fm_circle_post(fm_circle *circle)
{
    renew_patience(circle);
    return (fm_post){send_meme, fetch_meme, circle, .may_lag = true};
}

static fm_status take_leave(fm_circle *circle, const fm_neighbours *others, fm_error *error)
{
    size_t stamp;
    for (size_t i = 0; i < others->count; i++)
        FM_TRY(fm_circle_glance(&stamp, circle, fm_neighbour(others, i), FM_FAREWELL_SLOT, true,
                                error));
    return FM_OK;
}

fm_status fm_circle_leave(fm_circle *circle, bool is_repeated, fm_error *error)
{
    const fm_neighbours others = fm_circle_acquaintances(circle);
    renew_patience(circle);
    FM_TRY(put(circle, FM_ROUND_SLOT, (fm_letter){.stamp = circle->experiment->rounds + 1}, error));
    FM_TRY(take_leave(circle, &others, error));

    for (size_t i = 0; i < others.count; i++) {
        size_t card = 1;
        const size_t other = fm_neighbour(&others, i);
        if (is_repeated)
            FM_TRY(fm_circle_glance(&card, circle, other, FM_CARD_SLOT, false, error));
        if (card > 0)
            FM_TRY(fm_office_await_reader(circle->office, other, FAREWELL_STAMP, error));
    }

    /* One that has been restarted meanwhile does not know of the first time. */
    return take_leave(circle, &others, error);
}
