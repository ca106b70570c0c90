/* All that one finished round leaves behind, for the records and for whoever watches. */
#ifndef FM_BASE_ROUND_REPORT_H
#define FM_BASE_ROUND_REPORT_H

#include "base/rejection.h"
#include "base/score.h"

/* A score on its way to the records. */
typedef struct fm_metric {
    size_t node;
    double rate; /* the node's own learning rate for a training score, otherwise NaN */
    fm_score score;
} fm_metric;

/* The arrays are borrowed, and sorted by node. */
typedef struct fm_round_report {
    size_t round;
    double rate;
    size_t participants; /* nodes whose training counted */
    size_t bytes_up;
    size_t bytes_down;
    size_t bytes_peer;   /* between parties, past the aggregator */
    size_t bytes_shards; /* of those, from shard to shard */
    double seconds;
    double virtual_seconds; /* NaN without a virtual clock */
    double epsilon;         /* spent by now; 0 without privacy */
    double staleness;       /* the mean of the updates that counted; NaN without asynchrony */
    double distance;    /* between the nodes' memes, or replicas; NaN where there is one model */
    size_t global_step; /* 0 without such a table */
    size_t best_round;  /* so far; 0 if there is none */
    bool is_out_of_patience; /* and so the round is the last */
    bool has_diverged;       /* and so the run has ended for good */
    const fm_metric *metrics;
    size_t metric_count;
    const fm_rejection *rejections;
    size_t rejection_count;
} fm_round_report;

/* The round's scores of one model and split, pooled over nodes. */
fm_score fm_round_pool(const fm_round_report *report, fm_role model, fm_split split);

#endif
