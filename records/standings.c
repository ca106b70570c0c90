#include "records/standings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct mark {
    size_t round; /* 0 if there is no score, or it is undefined */
    size_t samples;
    double score;
} mark;

typedef struct standing {
    mark last;
    mark best;
} standing;

/* The columns of run_scores. */
enum {
    NODE,
    ROUND,
    ACCURACY,
    RMSE,
    SAMPLES
};

static size_t count_of(const fm_standings *standings)
{
    return standings->nodes.size / sizeof(standing);
}

static fm_status reach(standing **found, fm_standings *standings, size_t node, fm_error *error)
{
    const size_t count = count_of(standings);
    if (node >= count) {
        FM_TRY(fm_buffer_resize(&standings->nodes, fm_multiply(node + 1, sizeof **found), error));
        memset((standing *)standings->nodes.data + count, 0, (node + 1 - count) * sizeof **found);
    }
    *found = (standing *)standings->nodes.data + node;
    return FM_OK;
}

/* Rows come in order of round, so the earliest stays the best in a tie. */
static fm_status take_score(void *context, sqlite3_stmt *row, fm_error *error)
{
    fm_standings *standings = context;
    standing *node;
    FM_TRY(reach(&node, standings, (size_t)sqlite3_column_int64(row, NODE), error));

    const int column = sqlite3_column_type(row, ACCURACY) == SQLITE_NULL ? RMSE : ACCURACY;
    node->last = (mark){.samples = (size_t)sqlite3_column_int64(row, SAMPLES)};
    if (column == RMSE && sqlite3_column_type(row, RMSE) == SQLITE_NULL)
        return FM_OK;

    standings->regression = column == RMSE;
    node->last.round = (size_t)sqlite3_column_int64(row, ROUND);
    node->last.score = sqlite3_column_double(row, column);
    const double gain = node->last.score - node->best.score;
    if (node->best.round == 0 || (standings->regression ? gain < 0 : gain > 0))
        node->best = node->last;
    return FM_OK;
}

fm_status fm_standings_read(fm_standings *standings, fm_db *db, size_t run, fm_error *error)
{
    standing *global;
    FM_TRY(reach(&global, standings, 0, error));
    return fm_sql_each(db, FM_SQL("run_scores", FM_INTEGER(run)), take_score, standings, error);
}

void fm_standings_cleanup(fm_standings *standings)
{
    fm_buffer_cleanup(&standings->nodes);
}

static double score_of(mark m)
{
    return m.round > 0 ? m.score : NAN;
}

/* What the nodes' last scores, or their best ones, come to. NaN if there are none. */
typedef struct spread {
    size_t count;
    double pooled;
    double lowest;
    double highest;
    double worst_tenth;
} spread;

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double mean_of_worst_tenth(double *scores, size_t count, bool regression)
{
    qsort(scores, count, sizeof *scores, rising);

    const size_t tenth = fm_divide_up(count, 10);
    double sum = 0;
    for (size_t i = 0; i < tenth; i++)
        sum += scores[regression ? count - 1 - i : i];
    return sum / (double)tenth;
}

static fm_status measure(spread *out, const fm_standings *standings, bool best, fm_error *error)
{
    FM_OWNED_MEMORY double *scores = NULL;
    FM_TRY(FM_NEW(scores, count_of(standings), error));
    *out = (spread){0, NAN, NAN, NAN, NAN};

    const standing *nodes = standings->nodes.data;
    double sum = 0; /* of right answers, or of squared errors */
    double rows = 0;
    for (size_t node = 1; node < count_of(standings); node++) {
        const mark m = best ? nodes[node].best : nodes[node].last;
        if (m.round == 0)
            continue;

        const double samples = (double)m.samples;
        sum += standings->regression ? m.score * m.score * samples : round(m.score * samples);
        rows += samples;
        out->lowest = fmin(out->lowest, m.score);
        out->highest = fmax(out->highest, m.score);
        scores[out->count++] = m.score;
    }

    if (out->count > 0) {
        out->pooled = standings->regression ? sqrt(sum / rows) : sum / rows;
        out->worst_tenth = mean_of_worst_tenth(scores, out->count, standings->regression);
    }
    return FM_OK;
}

static json_t *round_of(mark m)
{
    return m.round > 0 ? json_integer((json_int_t)m.round) : json_null();
}

fm_status fm_standings_summarize(json_t *run, const fm_standings *standings, fm_error *error)
{
    spread last;
    spread best;
    FM_TRY(measure(&last, standings, false, error));
    FM_TRY(measure(&best, standings, true, error));
    const standing *global = standings->nodes.data;

    FM_OWNED(json_t) *lasts =
        json_pack("{so so so}", "global", fm_json_number(score_of(global->last)), "local",
                  fm_json_number(last.pooled), "worst_tenth", fm_json_number(last.worst_tenth));
    FM_OWNED(json_t) *bests =
        json_pack("{so so so so so sI}", "global_round", round_of(global->best), "global",
                  fm_json_number(score_of(global->best)), "local", fm_json_number(best.pooled),
                  "local_lowest", fm_json_number(best.lowest), "local_highest",
                  fm_json_number(best.highest), "nodes", (json_int_t)best.count);

    if (json_object_set(run, "last", lasts) != 0 || json_object_set(run, "best", bests) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static json_t *describe(const standing *s, size_t node, bool regression)
{
    const double last = score_of(s->last);
    const double best = s->best.score;
    return json_pack("{sI sI so so so so so}", "node", (json_int_t)node, "holdout_rows",
                     (json_int_t)s->last.samples, "accuracy",
                     fm_json_number(regression ? NAN : last), "best_accuracy",
                     fm_json_number(regression ? NAN : best), "rmse",
                     fm_json_number(regression ? last : NAN), "best_rmse",
                     fm_json_number(regression ? best : NAN), "best_round", round_of(s->best));
}

fm_status fm_standings_list(json_t **out, const fm_standings *standings, fm_error *error)
{
    FM_OWNED(json_t) *list = json_array();
    if (!list)
        return FM_FAIL(error, "out of memory");

    const standing *nodes = standings->nodes.data;
    for (size_t node = 1; node < count_of(standings); node++)
        if (nodes[node].best.round > 0 &&
            json_array_append_new(list, describe(&nodes[node], node, standings->regression)) != 0)
            return FM_FAIL(error, "out of memory");

    *out = FM_MOVE(list);
    return FM_OK;
}
