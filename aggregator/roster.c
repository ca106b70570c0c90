#include "aggregator/roster.h"

bool fm_roster_expects(const fm_roster *roster, const fm_experiment *experiment, size_t node,
                       double now)
{
    if (roster->only > 0)
        return node == roster->only;
    return !roster->is_present || experiment->attendance.quorum == FM_QUORUM_ALL ||
           roster->is_present(roster->context, node, now);
}

static size_t count_of(const fm_buffer *members)
{
    return members->size / sizeof(fm_member);
}

fm_status fm_roster_draw(fm_buffer *members, const fm_roster *roster,
                         const fm_experiment *experiment, fm_draw draw, fm_error *error)
{
    const size_t wanted = draw.count;
    fm_random random = fm_random_stream(experiment->seed, FM_FOR_SAMPLING, 0, draw.round);
    fm_buffer_clear(members);

    /* Ever more candidates, so that the cost follows the round and not the population. */
    for (size_t count = 0; count_of(members) < wanted && count < experiment->nodes;) {
        count = fm_min(fm_max(2 * count, wanted), experiment->nodes);
        FM_OWNED_MEMORY uint32_t *candidates = NULL;
        FM_TRY(FM_NEW(candidates, count, error));
        FM_TRY(fm_random_choose(candidates, &random, count, experiment->nodes, error));

        fm_buffer_clear(members);
        for (size_t i = 0; i < count && count_of(members) < wanted; i++) {
            const size_t node = (size_t)candidates[i] + 1;
            if (!fm_roster_expects(roster, experiment, node, draw.now))
                continue;

            const fm_member member = {node, roster->rows(roster->context, node)};
            if (draw.admits(draw.context, member))
                fm_buffer_append(members, &member, sizeof member);
        }
        FM_TRY(fm_buffer_check(members, error));
    }
    return FM_OK;
}

fm_status fm_roster_toss(fm_buffer *members, const fm_roster *roster,
                         const fm_experiment *experiment, fm_random *random, double chance,
                         double now, fm_error *error)
{
    fm_buffer_clear(members);

    /* The gaps between those that are in are geometric, so the cost follows the round here too. */
    for (size_t node = 1;; node++) {
        const double gap = chance < 1 ? floor(log(fm_random_uniform(random)) / log1p(-chance)) : 0;
        if ((double)node + gap > (double)experiment->nodes)
            return fm_buffer_check(members, error);

        node += (size_t)gap;
        if (fm_roster_expects(roster, experiment, node, now))
            fm_buffer_append(members, &(fm_member){node, roster->rows(roster->context, node)},
                             sizeof(fm_member));
    }
}
