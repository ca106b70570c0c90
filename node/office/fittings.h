/* What the parts of an open office share. All of it outlives them. */
#ifndef FM_NODE_OFFICE_FITTINGS_H
#define FM_NODE_OFFICE_FITTINGS_H

#include "base/thread.h"
#include "node/office/boxes.h"
#include "node/office/contacts.h"

typedef struct fm_fittings {
    fm_office_premises premises;
    fm_office_terms terms;
    fm_boxes *boxes;
    fm_contacts *contacts;
    fm_bell news; /* for the task: a letter has come, or one has been collected */
} fm_fittings;

static inline fm_phrase fm_fittings_title(const fm_fittings *fittings, size_t party)
{
    return fm_party_title(party, fittings->premises.nodes);
}

static inline bool fm_fittings_is_shard(const fm_fittings *fittings, size_t party)
{
    return party > fittings->premises.nodes;
}

static inline bool fm_fittings_has_party(const fm_fittings *fittings, size_t party)
{
    return party >= 1 && party <= fittings->premises.nodes + fittings->premises.shards;
}

static inline bool fm_fittings_has_box(const fm_fittings *fittings, fm_box box)
{
    return fm_fittings_has_party(fittings, box.office) &&
           fm_fittings_has_party(fittings, box.writer) && box.slot < fittings->terms.slots &&
           (box.office == box.writer || fm_fittings_is_shard(fittings, box.office));
}

#endif
