#include "base/round_report.h"

fm_score fm_round_pool(const fm_round_report *report, fm_role model, fm_split split)
{
    fm_score_sum sum = {0};
    for (size_t i = 0; i < report->metric_count; i++)
        if (report->metrics[i].score.model == model && report->metrics[i].score.split == split)
            fm_score_sum_add(&sum, report->metrics[i].score);
    return fm_score_sum_mean(&sum, model, split);
}
