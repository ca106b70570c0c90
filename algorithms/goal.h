/* Where data/ meets models/: what is to be learnt from some data. */
#ifndef FM_ALGORITHMS_GOAL_H
#define FM_ALGORITHMS_GOAL_H

#include "data/schema.h"
#include "models/truth.h"

static inline fm_goal fm_schema_goal(fm_schema schema)
{
    if (schema.classes > 0)
        return schema.classes == 2 ? FM_GOAL_BINARY : FM_GOAL_MULTICLASS;
    return schema.ranking ? FM_GOAL_RANKING : FM_GOAL_REGRESSION;
}

#endif
